"""Follows an axis of an op's result back to its operands."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache

from inspector.graph import dims
from inspector.graph.dims import Size
from inspector.ops.definition import Trait
from inspector.ops.factors.rule import Layout, Rule
from inspector.ops.families.indexing import Column
from inspector.ops.registry import has_trait
from inspector.ops.rulebook import RuleBook
from inspector.ops.shapes import replaced
from inspector.passes.batch.facts import BatchAxis
from inspector.passes.batch.forward import merged_axes
from inspector.passes.batch.forward.factors import (
    project_from_factor,
    project_to_factor,
    through_reshape,
)
from inspector.passes.batch.forward.size_folding import SizeFolder


class OperandAxes:
    """Says which elements of the operands a row, or a column, of a result is made from."""

    def __init__(self, rules: RuleBook, sizes: SizeFolder) -> None:
        self.graph = sizes.graph
        self.rules = rules
        self.sizes = sizes

    def of(self, value: int, batch: BatchAxis) -> Mapping[int, BatchAxis | None] | None:
        """By data operand, where it has this axis, or None if every row reads it alike.

        None if the op does not keep the rows apart.
        """
        graph, node = self.graph, self.graph.producer[value]
        rule, op, inputs = self.rules.rule(node), graph.ops[node], graph.inputs[node]
        layout = rule.results[value - graph.outputs[node].start] if rule else ()
        if rule is None or not 0 <= batch.axis < len(layout):
            return None
        if rule.keeps_order:
            shape = self.sizes.shape(value)
            if not isinstance(shape[batch.axis], Size):
                shape = replaced(shape, {batch.axis: batch.extent})
            before = through_reshape(batch, shape, self.sizes.shape(inputs[0]))
            return before and {0: before._replace(order=batch.order)}
        if (by_factor := _along_factor(rule, layout, batch)) is not None:
            return by_factor
        if op.kind == "concatenate" and len(set(map(graph.original, inputs))) == 1:
            copy = merged_axes.before_tile(batch, self.sizes.shape(inputs[0])[batch.axis], None)
            return copy and dict.fromkeys(range(len(inputs)))
        if op.kind in ("tile", "repeat"):
            length, count = self.sizes.shape(inputs[0])[batch.axis], op.attributes["repeats"]
            undo = merged_axes.before_tile if op.kind == "tile" else merged_axes.before_repeat
            return undo(batch, length, count[batch.axis])
        return None

    def column(self, value: int, column: Column | None, operand: int) -> Column | None:
        """The column of an operand that holds all that this part of the value is made from."""
        node = self.graph.producer[value]
        if column and isinstance(width := self.sizes.shape(value)[column.axis], int):
            at = (self.of(value, BatchAxis(column.axis, width)) or {}).get(operand)
            if at and at.multiplier == 1:
                return Column(at.axis, column.position)
        return None if operand else self._picked_column(node, value, column)

    def _picked_column(self, node: int, value: int, column: Column | None) -> Column | None:
        """The one position along an axis that a slice, a split or a constant index takes."""
        graph, op = self.graph, self.graph.ops[node]
        if not has_trait(op, Trait.READS_PART | Trait.GATHER):
            return None
        named, shape = op.attributes, self.sizes.shape(value)
        before, result = self.sizes.shape(graph.inputs[node][0]), value - graph.outputs[node].start
        axis, position = named.get("dimension"), column.position if column else 0
        if op.kind == "subscript" and len(named["dropped"]) == 1:
            axis, position = named["dropped"][0], 0
        elif op.kind == "slice":
            cut = (a for a, size in enumerate(shape) if size != before[a] and size == 1)
            axis = column.axis if column else next(cut, None)
        if axis is None:
            return None
        is_one = column.axis == axis if column else shape[axis : axis + 1] == (1,)
        index: dims.Dim = None
        if op.kind == "unstack":
            index = result
        elif op.kind in ("slice", "subscript"):
            index = dims.add(named["starts"][axis], dims.multiply(named["strides"][axis], position))
        elif op.kind == "split" and is_one:
            index = dims.total([*named["sizes"][:result], position])
        elif op.kind == "take" and (picks := self.sizes.fold(graph.inputs[node][1])):
            is_listed = is_one and len(shape) == len(before)
            index = picks[0] if len(picks) == 1 else picks[position] if is_listed else None
        length = before[axis]
        is_known = isinstance(index, int) and isinstance(length, int) and length > 0
        return Column(axis, index % length) if is_known else None


@lru_cache(maxsize=4096)
def _along_factor(
    rule: Rule, layout: Layout, batch: BatchAxis
) -> Mapping[int, BatchAxis | None] | None:
    """Where each data operand has the factor that holds the batch. None if that is marked."""
    factor = project_to_factor(rule, layout, batch)
    if factor is None or factor.id in rule.marks:
        return None
    data = ((i, own) for i, own in enumerate(rule.operands) if i not in rule.shape_operands)
    found = {index: project_from_factor(rule, own, factor) for index, own in data}
    return {index: at and at._replace(order=batch.order) for index, at in found.items()}
