"""Decides how to fix each node that has a hardcoded batch size."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from inspector.graph.dims import BATCH_SIZE, Dim, Size, divide_exactly, multiply
from inspector.graph.types import Shape, Tensor
from inspector.ops.families.indexing import IndexedAxis
from inspector.ops.values import AbstractValue
from inspector.passes.batch.interface import (
    BatchAxis,
    BatchFacts,
    Fault,
    HardcodedSize,
    codes,
    is_static_axis,
)
from inspector.readers.onnx.protos import NodeProto
from inspector.rewrite.onnx.constants import ConstantEvaluator
from inspector.rewrite.onnx.expressions import (
    Expression,
    OpExpression,
    constant,
    element,
    integers,
    onnx_op,
    size_from_shapes,
    vector,
)
from inspector.rewrite.onnx.rows import Progression, as_type, merged, repeated, row_numbers
from inspector.rewrite.onnx.storage import StoredModel


class NewInput(NamedTuple):
    """A change of one of a node's inputs."""

    place: int
    expression: Expression


class NodeFix(NamedTuple):
    """A change to one node."""

    node: int
    change: NewInput | OpExpression
    """A new input, or a replacement for the whole node."""
    traced: int | None
    """The batch size that was hardcoded, if it can be told."""


class UnfixableError(Exception):
    """A hardcoded size cannot be fixed. The message says why, as a clause."""


class Fixer:
    """Finds the fixes for the faults of the symbolic-batch graph."""

    def __init__(self, facts: BatchFacts, stored: StoredModel) -> None:
        self._facts = facts
        self._graph = facts.graph
        self._constants = ConstantEvaluator(facts.graph, stored)

    def fixes(self, node: int, fault: Fault) -> list[NodeFix]:
        """Empty if the fault is not just a hardcoded size."""
        graph = self._graph
        if fault.code in (codes.PICKED, codes.REDUCED) and (lookup := self._lookup(node)):
            return [lookup]
        if fault.code is codes.PICKED and (split := self._even_split(node)):
            return [split]
        if fault.code is not codes.HARDCODED_BATCH:
            return []
        if hardcoded := self._facts.hardcoded_size(node, fault):
            return [self._literal(hardcoded, fault)]
        if fault.chain and is_static_axis(graph, *fault.chain[-1]):
            return self._tensor(node, fault.chain)
        if graph.ops[node].attributes.get("squeezes_any"):
            return [NodeFix(node, self._squeeze(node), None)]
        return []

    def _lookup(self, node: int) -> NodeFix | None:
        """Restore the `arange(batch)` of `x[arange(batch), i]`, which an exporter has folded.

        In a model that declares no batch size, `x[[0, 1]]` means just that.
        """
        graph, facts, rows = self._graph, self._facts, self._facts.declared_size
        indexed = facts.unnumbered_axes(node) if rows else ()
        if not (rows and indexed):
            return None
        data, indices = graph.inputs[node][0], graph.inputs[node][indexed[0].operand]
        if at := facts.axes.get(data):
            own = next((each for each in indexed if each.axis == at.axis and at.outer == 1), None)
        else:  # A scatter into a constant.
            own = next((each for each in indexed if self._shape(data)[each.axis] == rows), None)
        stride = at.inner if at else 1
        if own is None or self._counts_rows(indices) or not isinstance(stride, Size):
            return None
        if rows == 1:
            expression = self._with_row_numbers(node, indices, own, stride)
        else:
            expression = self._continued(node, indices, rows)
        return NodeFix(node, NewInput(own.operand, expression), rows) if expression else None

    def _counts_rows(self, indices: int) -> bool:
        """Whether the indices, or a term of their sum, come from the batch size already."""
        graph, facts = self._graph, self._facts
        terms = graph.inputs[graph.producer[indices]] if graph.op_of(indices).kind == "add" else ()
        return any(facts.depends_on_batch(v) and v not in facts.axes for v in (indices, *terms))

    def _with_row_numbers(
        self, node: int, indices: int, own: IndexedAxis, stride: Size
    ) -> Expression | None:
        """Indices into the only row there was, moved to each row in turn."""
        shape, at = self._shape(indices), self._facts.axes.get(indices)
        axes = [a for a in range(len(shape)) if not (own.column and own.column.axis == a)]
        if not axes or (at and (at.outer != 1 or not isinstance(at.inner, Size))):
            return None
        axis = at.axis if at else next((a for a in axes if shape[a] == 1), axes[0])
        each = at.inner if at else shape[axis]
        if not isinstance(each, Size):
            return None
        dtype = np.dtype(AbstractValue.of(self._graph.types[indices]).dtype)
        count, step = self._sizes(node, multiply(BATCH_SIZE, each)), self._sizes(node, stride)
        numbers, step = row_numbers(count, axis, len(shape), dtype), as_type(step, dtype)
        offsets: Expression = self._name(indices)
        if each != 1:
            numbers = onnx_op("Div", numbers, as_type(self._sizes(node, each), dtype))
        if each != 1 and not at:
            copies = [self._size(node, BATCH_SIZE) if a == axis else 1 for a in range(len(shape))]
            offsets = onnx_op("Tile", offsets, vector(copies))
        if stride != 1:
            numbers = onnx_op("Mul", numbers, step)
        if own.column and (width := shape[own.column.axis]) != 1 and isinstance(width, int):
            numbers = onnx_op(
                "Mul", numbers, constant(np.eye(width, dtype=dtype)[own.column.position])
            )
        elif stride != 1 or not at:  # A negative index counts from the end of its own row.
            offsets = onnx_op("Mod", offsets, step)
        return onnx_op("Add", offsets, numbers)

    def _continued(self, node: int, indices: int, rows: int) -> Expression | None:
        """Constant indices that grow evenly from row to row, for any number of rows."""
        if (array := self._constants.of(indices)) is None:
            return None
        for axis, extent in enumerate(array.shape):
            if extent and not extent % rows:
                apart = (*array.shape[:axis], rows, extent // rows, *array.shape[axis + 1 :])
                progression = Progression.of(array.reshape(apart), axis)
                if progression and progression.step.any():
                    batch = BatchAxis(axis, BATCH_SIZE, 1, extent // rows)
                    return self._expanded(node, indices, batch, rows)
        return None

    def _even_split(self, node: int) -> NodeFix | None:
        """Make a `Split` of concatenated batches an even one, which needs no sizes."""
        graph, op = self._graph, self._graph.ops[node]
        at = self._facts.axes.get(graph.inputs[node][0]) if op.opcode == "Split" else None
        if not (at and at.axis == op.attributes.get("dimension")):
            return None
        size, *others = {self._shape(value)[at.axis] for value in graph.outputs[node]}
        count, data = len(op.location.output), self._name(graph.inputs[node][0])
        if others or not (rows := _rows(multiply(size, count), at.extent)):
            return None
        return NodeFix(node, onnx_op("Split", data, axis=at.axis, num_outputs=count), rows)

    def _squeeze(self, node: int) -> OpExpression:
        """Name the axes of a `Squeeze`, which would otherwise drop a batch of 1 too."""
        data = self._name(self._graph.inputs[node][0])
        axes = self._graph.ops[node].attributes["dimensions"]
        return onnx_op("Squeeze", data, integers(axes)) if axes else onnx_op("Identity", data)

    def _literal(self, hardcoded: HardcodedSize, fault: Fault) -> NodeFix:
        """Give the node a new shape operand, since others may share the one that it has."""
        graph, node, literal = self._graph, hardcoded.node, hardcoded.attribute
        sizes = dict(literal.fixed)
        extent: Dim = sizes[literal.element]
        if fault.chain:
            extent = fault.chain[-1][1].extent
            # One row can stand for all only where nothing else sees how many there are.
            if any(self._is_shared(value) for value, _ in fault.chain) and isinstance(extent, Size):
                sizes[literal.element] = extent
        elif isinstance(extent, int):
            extent = self._shape(graph.outputs[node][0])[literal.element - len(literal.sizes)]
        proto = graph.ops[node].location
        place = [place for place, name in enumerate(proto.input) if name][literal.operand]
        items = [
            self._size(node, sizes[index])
            if index in sizes
            else (old if isinstance(old, int) else element(proto.input[place], index))
            for index, old in enumerate(literal.sizes)
        ]
        traced = _rows(literal.sizes[literal.element], extent)
        return NodeFix(node, NewInput(place, vector(items)), traced)

    def _tensor(self, node: int, chain: Sequence[tuple[int, BatchAxis]]) -> list[NodeFix]:
        """Replace a tensor with a fixed number of rows by one row, expanded."""
        graph, origin = self._graph, chain[-1][0]
        if graph.op_of(origin).kind in ("parameter", "rng"):
            return []
        step = next(step for step, claim in enumerate(chain) if is_static_axis(graph, *claim))
        value, batch = chain[step]
        if self._shape(value)[batch.axis] != 1 or batch.multiplier != 1:
            step, (value, batch) = len(chain) - 1, chain[-1]
        user = self._node_in_file(graph.producer[chain[step - 1][0]] if step else node)
        name, shape = self._name(value), self._shape(value)
        rows = _rows(shape[batch.axis], batch.extent)
        places = [p for p, read in enumerate(graph.ops[user].location.input) if read == name]
        if not (rows and places):
            raise UnfixableError(f"`{name}` cannot be expanded where it is read")
        expression = self._expanded(user, value, batch, rows)
        return [NodeFix(user, NewInput(place, expression), rows) for place in places]

    def _expanded(self, user: int, value: int, batch: BatchAxis, rows: int) -> Expression:
        name, shape, axis = self._name(value), self._shape(value), batch.axis
        is_merged = batch.multiplier != 1
        middle = (batch.outer, rows, batch.inner) if is_merged else (rows,)
        apart, at = (*shape[:axis], *middle, *shape[axis + 1 :]), axis + is_merged
        sizes = [size for size in apart if isinstance(size, int)]
        if (is_merged or rows > 1) and len(sizes) < len(apart):
            raise UnfixableError(
                f"`{name}` has a fixed number of rows, and other axes that are dynamic"
            )
        count = self._sizes(user, BATCH_SIZE)
        if rows > 1:
            expanded = self._progression(value, sizes, at).rows(count, at)
        else:
            row = onnx_op("Reshape", name, integers(sizes)) if is_merged else name
            expanded = repeated(row, count, at, len(apart))
        return merged(expanded, sizes, axis, len(middle)) if is_merged else expanded

    def _progression(self, value: int, sizes: Sequence[int], axis: int) -> Progression:
        """Rows that are numbered are only of use as indices, which the batch pass will check."""
        name, array = self._name(value), self._constants.of(value)
        if array is None or array.size != math.prod(sizes):
            raise UnfixableError(f"`{name}` has {sizes[axis]} rows, which may differ")
        if (progression := Progression.of(array.reshape(sizes), axis)) is None:
            raise UnfixableError(f"the {sizes[axis]} rows of `{name}` differ")
        return progression

    def _sizes(self, node: int, size: Dim) -> Expression:
        """A size as a vector of one element."""
        assert isinstance(size, Size)
        return vector([self._size(node, size)])

    def _size(self, node: int, size: Size) -> int | Expression:
        """An expression for a size, from the enclosing function's inputs or else the node's own."""
        if isinstance(size, int):
            return size
        graph, frame = self._graph, self._graph.frame_of[node]
        while frame.function.is_region and frame.parent:
            frame = frame.parent
        own = (v for v in graph.inputs[node] if self._name(v) in graph.ops[node].location.input)
        tensors = [
            (self._name(value), self._shape(value))
            for value in (*frame.parameters, *own)
            if isinstance(type_ := graph.types[value], Tensor) and "<" not in type_.dtype
        ]
        if expression := size_from_shapes(size, tensors):
            return expression
        name = self._facts.names.short_of_node(node)
        raise UnfixableError(f"`{name}` needs the size `{size}`, which no value in its scope has")

    def _node_in_file(self, node: int) -> int:
        """The node, or its caller if it is a parameter or an op that the file only implies."""
        graph = self._graph
        while not isinstance(graph.ops[node].location, NodeProto):
            if (caller := graph.frame_of[node].caller) is None:
                raise UnfixableError("a fixed size is read in a way that cannot be edited")
            node = caller
        return node

    def _is_shared(self, value: int) -> bool:
        return len(self._graph.users[value]) > 1 or value in self._graph.entry.results

    def _name(self, value: int) -> str:
        return self._graph.written(value)[0].name

    def _shape(self, value: int) -> Shape:
        return self._graph.types[value].shape or ()


def _rows(fixed: Dim, extent: Dim) -> int | None:
    """The batch size at which an axis has this fixed size."""
    rows = divide_exactly(fixed, divide_exactly(extent, BATCH_SIZE))
    return rows if isinstance(rows, int) and rows > 0 else None
