"""Recognises `x[arange(B), labels]`, in which the iota only makes row i read row i."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from inspector.graph.dims import Dim, Size, divide_exactly, multiply
from inspector.graph.instances import Instances
from inspector.graph.types import element_kind
from inspector.ops.definition import Trait
from inspector.ops.registry import kinds_with
from inspector.ops.rulebook import RuleBook
from inspector.passes.batch.facts import BatchAxis, Fact
from inspector.passes.batch.forward.factors import through_reshape
from inspector.passes.batch.forward.size_folding import SizeFolder

Column: TypeAlias = tuple[int, int]
"""An axis and an index along it."""

MOVERS = kinds_with(Trait.MOVES_DATA) | {"concatenate"}
"""The ops that only move or convert elements, so that row numbers stay row numbers."""

_MAX_STEPS = 64


class IotaAxis(NamedTuple):
    """An axis along which each element is its own index, or that of the axis's middle factor."""

    axis: int
    outer: Dim = 1
    inner: Dim = 1

    @property
    def is_whole(self) -> bool:
        return self.outer == self.inner == 1

    def size(self, extent: Dim) -> Dim:
        """The number of indices, on an axis of this size."""
        return divide_exactly(extent, multiply(self.outer, self.inner))

    def numbers_rows(self, batch: BatchAxis) -> bool:
        """Whether its indices are the row numbers, or run over the whole batch axis."""
        is_batch = (self.outer, self.inner) == (batch.outer, batch.inner)
        return self.axis == batch.axis and (self.is_whole or is_batch)

    def overlaps(self, other: IotaAxis, extent: Dim) -> bool:
        ends = (multiply(iota.outer, iota.size(extent)) for iota in (self, other))
        is_apart = any(map(divide_exactly, (other.outer, self.outer), ends))
        return self == other or (self.axis == other.axis and not is_apart)


def index_operand(graph: Instances, node: int) -> int:
    """Which input of a gather or a scatter is the indices."""
    return len(graph.outputs[node])


class RowNumberMatcher:
    """Traces a value back to an iota, or to a constant range."""

    def __init__(self, graph: Instances, rules: RuleBook, sizes: SizeFolder) -> None:
        self._graph = graph
        self._rules = rules
        self._sizes = sizes

    def indexed_axes(self, node: int, fact: Fact) -> Iterator[tuple[int, IotaAxis]]:
        """Yield each operand axis that a gather or a scatter indexes with an iota, and the iota.

        `fact` is that of the indices.
        """
        graph, named = self._graph, self._graph.ops[node].attributes
        if "start_index_map" not in named:
            return
        inputs, vector_axis = graph.inputs[node], named["index_vector_dim"]
        indices = inputs[index_operand(graph, node)]
        columns = range(len(named["start_index_map"]))
        iotas = [self.match(indices, (vector_axis, column)) for column in columns]
        operand = self._sizes.shape(inputs[0])
        slices = graph.outputs[node][0] if graph.ops[node].kind == "gather" else inputs[-1]
        absent = (*named["collapsed_slice_dims"], *named["operand_batching_dims"])
        windows = zip(
            (a for a in range(len(operand)) if a not in absent), named["offset_dims"], strict=True
        )
        wide = {axis for axis, dim in windows if self._sizes.shape(slices)[dim] != 1}
        for axis, iota in zip(named["start_index_map"], iotas, strict=True):
            if operand[axis] == 1 and isinstance(fact, BatchAxis) and fact.extent == 1:
                yield axis, IotaAxis(fact.axis)  # In a batch of one, the iota is folded to a 0.
            elif iota and iota.axis != vector_axis and axis not in wide:
                extent = self._sizes.shape(indices)[iota.axis]
                sizes = {iota.size(extent), operand[axis]}
                fits = iota.is_whole if None in sizes else len(sizes) == 1
                if fits and sum(iota.overlaps(other, extent) for other in iotas if other) == 1:
                    yield axis, iota

    def match_rows(self, value: int, batch: BatchAxis) -> IotaAxis | None:
        """The value's iota axis, if its indices are the row numbers of this batch axis."""
        iota = self.match(value)
        return iota if iota and iota.numbers_rows(batch) else None

    def match(self, value: int, column: Column | None = None, steps: int = 0) -> IotaAxis | None:
        """The iota axis of the value, or of one column of it; None if it has none."""
        graph = self._graph
        value = graph.original(value)
        op, inputs = graph.op_of(value), graph.inputs[graph.producer[value]]
        dtype = getattr(graph.types[value], "dtype", "")
        if steps > _MAX_STEPS or element_kind(dtype) != "integer":
            return None
        if op.kind != "constant" and self._rules.rule(graph.producer[value]) is None:
            return None
        if op.kind == "iota":
            return IotaAxis(op.attributes["dimension"])
        if op.kind == "constant":
            return self._match_range(value)
        if op.kind == "select" and len(inputs) == 3:
            # Indexing wraps negative indices round, and a row number is never negative.
            never_wraps = self._is_always_false(inputs[0])
            return self.match(inputs[2], column, steps + 1) if never_wraps else None
        if op.kind == "concatenate":
            return self._match_concatenation(
                inputs[: op.attributes.get("data_count")],
                op.attributes.get("dimension"),
                column,
                steps,
            )
        if op.kind not in MOVERS or not inputs:
            return None
        return self._match_moved(value, inputs[0], column, steps)

    def is_bounds_check(self, node: int, rows: Dim) -> bool:
        """Whether a compare only asks if indices lie in range, which row numbers always do."""
        op, inputs = self._graph.ops[node], self._graph.inputs[node]
        bound = self.broadcast_constant(inputs[-1])
        if op.kind != "compare" or not bound:
            return False
        if op.attributes.get("direction") in ("GE", "LT") and set(bound) == {0}:
            return True
        last = rows - 1 if isinstance(rows, int) else None
        return op.attributes.get("direction") == "LE" and bound[0] == last

    def _match_concatenation(
        self, pieces: tuple[int, ...], axis: int | None, column: Column | None, steps: int
    ) -> IotaAxis | None:
        if column is None or column[0] != axis:
            return None
        index = column[1]
        for piece in pieces:
            size = self._sizes.shape(piece)[axis]
            if not isinstance(size, int):
                return None
            if index < size:
                iota = self.match(piece, (axis, index), steps + 1)
                return iota if iota and iota.axis != axis else None
            index -= size
        return None

    def _match_moved(
        self, result: int, operand: int, column: Column | None, steps: int
    ) -> IotaAxis | None:
        targets = self._axis_map(result, operand)
        sources = {target: source for source, target in targets.items()}
        if column and column[0] in sources:
            column = sources[column[0]], column[1]
        elif column:
            before = self._through_reshape(IotaAxis(column[0]), result, operand, is_backwards=True)
            column = (before.axis, column[1]) if before and before.is_whole else None
        iota = self.match(operand, column, steps + 1)
        if iota and iota.axis in targets:
            return iota._replace(axis=targets[iota.axis])
        return iota and self._through_reshape(iota, result, operand)

    def _through_reshape(
        self, iota: IotaAxis, result: int, operand: int, is_backwards: bool = False
    ) -> IotaAxis | None:
        """Where a factor goes in a reshape or a bitcast that merges or splits axes."""
        if self._graph.op_of(result).kind not in ("reshape", "bitcast"):
            return None
        sides = self._major_to_minor(result, operand)
        before, after = sides[::-1] if is_backwards else sides
        size = iota.size(before.get(iota.axis))
        if not isinstance(size, Size) or size == 1:
            return None
        start = BatchAxis(list(before).index(iota.axis), size, iota.outer, iota.inner)
        end = through_reshape(start, tuple(before.values()), tuple(after.values()))
        return end and IotaAxis(list(after)[end.axis], end.outer, end.inner)

    def _major_to_minor(self, result: int, operand: int) -> list[dict[int, Dim]]:
        """The operand's and the result's sizes by axis, major first: for a bitcast, in memory."""
        named, sides = self._graph.op_of(result).attributes, []
        for side, value in (("operand", operand), ("result", result)):
            shape = self._sizes.shape(value)
            order = named.get(f"{side}_order", ())[::-1] or range(len(shape))
            sides.append({axis: shape[axis] for axis in order})
        return sides

    def _axis_map(self, result: int, operand: int) -> dict[int, int]:
        """The result axis of each operand axis that the op neither merges nor splits."""
        op = self._graph.op_of(result)
        before, after = self._sizes.shape(operand), self._sizes.shape(result)
        dimensions = op.attributes.get("dimensions", ())
        if op.kind == "transpose":
            return {source: target for target, source in enumerate(dimensions)}
        if op.kind == "broadcast":
            return {s: t for s, t in enumerate(dimensions) if before[s] != 1 or after[t] == 1}
        sources, targets = (
            [axis for axis, size in side.items() if size != 1]
            for side in self._major_to_minor(result, operand)
        )
        if before == after and op.kind != "bitcast":
            sources = targets = list(range(len(before)))
        is_whole = [before[axis] for axis in sources] == [after[axis] for axis in targets]
        return dict(zip(sources, targets, strict=True)) if is_whole else {}

    def _match_range(self, value: int) -> IotaAxis | None:
        literal = self._graph.op_of(value).attributes.get("literal")
        long_axes = [axis for axis, size in enumerate(self._sizes.shape(value)) if size != 1]
        elements = literal.elements if literal and len(long_axes) == 1 else None
        is_range = elements and len(elements) > 1 and list(elements) == list(range(len(elements)))
        return IotaAxis(long_axes[0]) if is_range else None

    def _is_always_false(self, predicate: int) -> bool:
        node = self._graph.producer[self._graph.original(predicate)]
        op, inputs = self._graph.ops[node], self._graph.inputs[node]
        return set(self.broadcast_constant(predicate) or ()) == {0} or (
            op.kind == "compare"
            and op.attributes.get("direction") == "LT"
            and set(self.broadcast_constant(inputs[-1]) or ()) == {0}
            and self.match(inputs[0], steps=_MAX_STEPS - 4) is not None
        )

    def broadcast_constant(self, value: int) -> tuple[Dim, ...] | None:
        graph = self._graph
        value = graph.original(value)
        while graph.op_of(value).kind in ("broadcast", "reshape", "convert"):
            if not (inputs := graph.inputs[graph.producer[value]]):
                break
            value = graph.original(inputs[0])
        literal = graph.op_of(value).attributes.get("literal")
        if literal and literal.elements and set(literal.elements) == {0}:
            return (0,)
        return self._sizes.fold(value)
