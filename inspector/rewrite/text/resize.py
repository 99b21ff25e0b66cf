"""Changes the sizes in a graph in which each op is needed at one size only."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial

from inspector.graph.attributes import MAX_LITERAL_ELEMENTS
from inspector.graph.dims import Dim
from inspector.graph.ir import Op
from inspector.graph.types import Tensor, tensor
from inspector.passes.batch.interface import BatchAxis, BatchFacts
from inspector.rewrite.errors import RewriteError
from inspector.rewrite.sizes import Scale
from inspector.rewrite.text.editor import NewOp, Shapes, TextEditor, sizes_of
from inspector.rewrite.text.plan import ResizePlan
from inspector.rewrite.text.uses import Use

_GROUP_COUNTS = {
    "feature_group_count": ("input_feature_dim", "kernel_input_dim", 1),
    "batch_group_count": ("input_batch_dim", "output_batch_dim", -1),
}
"""Each is an axis of the image over an axis of another tensor: the kernel or the result."""


class Resizer:
    """Edits the types, attributes and constants that depend on the batch size."""

    def __init__(
        self, plan: ResizePlan, facts: BatchFacts, scale: Scale, editor: TextEditor
    ) -> None:
        self._graph = plan.graph
        self._batch_axes = plan.batch_axes
        self._facts = facts
        self._scale = scale
        self._editor = editor
        self._attribute_editors: dict[str, Callable[[int, int], None]] = {
            "slice": self._slice,
            "pad": self._pad,
            "dynamic_slice": self._dynamic_slice,
            "gather": self._gather,
            "convolution": self._convolution,
            "compare": self._bounds_check,
        }

    def run(self) -> None:
        graph, editor, batch_axes = self._graph, self._editor, self._batch_axes
        shapes = self._shapes()
        for op, (node, *_) in graph.nodes_of.items():
            editor.retype_op(op, shapes)
            inputs, outputs = graph.inputs[node], graph.outputs[node]
            if op.kind == "constant" and outputs and outputs[0] in batch_axes:
                self._constant(op, outputs[0])
            elif inputs and inputs[0] in batch_axes and op.kind in self._attribute_editors:
                self._attribute_editors[op.kind](node, batch_axes[inputs[0]].axis)
        for function in dict.fromkeys(frame.function for frame in graph.frames):
            editor.retype_function(function, shapes)

    def _shapes(self) -> Shapes:
        graph = self._graph
        return {
            result: [self._shape(value) for value in values]
            for node, *_ in graph.nodes_of.values()
            for result, values in graph.results_of(node)
            if any(value in self._batch_axes for value in values)
        }

    def _shape(self, value: int) -> Sequence[Dim]:
        shape = list(self._graph.types[value].shape or ())
        if batch := self._batch_axes.get(value):
            if not shape:
                line, type_ = self._graph.op_of(value).line, self._graph.types[value]
                raise RewriteError(f"the type `{type_}` on line {line} has no size to change")
            shape[batch.axis] = self._scaled(shape[batch.axis], self._graph.op_of(value))
        return shape

    def _scaled(self, extent: Dim, op: Op) -> int:
        scaled = self._scale.of(extent)
        if not isinstance(scaled, int):
            raise RewriteError(
                f"the size {extent} on line {op.line} would not be a whole number at a batch of "
                f"{self._scale.new}"
            )
        return scaled

    # Attributes. Each is given a node whose first operand changes size, and the axis that does.

    def _slice(self, node: int, axis: int) -> None:
        graph = self._graph
        op, old = graph.ops[node], sizes_of(graph.types[graph.inputs[node][0]])[axis]
        start, limit, stride = (op.attributes[n][axis] for n in ("starts", "limits", "strides"))
        new = self._scaled(old, op)
        if graph.outputs[node][0] not in self._batch_axes:
            # It picks rows, so no output depends on it. It only has to stay within bounds.
            if limit > new >= limit - start:
                self._editor.set_element(op, "starts", axis, new - (limit - start))
                self._editor.set_element(op, "limits", axis, new)
        elif stride == 1:
            self._scale_elements(op, axis, "starts", "limits")
        else:
            # It takes the same part of every row, so its bounds keep their distance from the ends.
            self._editor.set_element(op, "limits", axis, limit + new - old)

    def _pad(self, node: int, axis: int) -> None:
        self._scale_elements(self._graph.ops[node], axis, "lows", "highs")

    def _scale_elements(self, op: Op, axis: int, *names: str) -> None:
        for name in names:
            if old := op.attributes[name][axis]:
                self._editor.set_element(op, name, axis, self._scaled(old, op))

    def _dynamic_slice(self, node: int, axis: int) -> None:
        op, result = self._graph.ops[node], self._graph.outputs[node][0]
        if result in self._batch_axes:
            size = self._scaled(self._batch_axes[result].extent, op)
            self._editor.set_element(op, "sizes", axis, size)

    def _gather(self, node: int, axis: int) -> None:
        op, result = self._graph.ops[node], self._graph.outputs[node][0]
        absent = (*op.attributes["collapsed_slice_dims"], *op.attributes["operand_batching_dims"])
        at = self._batch_axes.get(result)
        if axis not in absent and at and at.axis in op.attributes["offset_dims"]:
            self._editor.set_element(op, "sizes", axis, self._scaled(at.extent, op))

    def _convolution(self, node: int, axis: int) -> None:
        op = self._graph.ops[node]
        tensors = (*self._graph.inputs[node], *self._graph.outputs[node])
        for name, (whole, part, other) in _GROUP_COUNTS.items():
            is_own = tensors[other] in self._batch_axes
            is_per_group = is_own and self._batch_axes[tensors[other]].axis == op.attributes[part]
            if axis == op.attributes[whole] and not is_per_group:
                self._editor.set_number(op, name, self._scaled(op.attributes[name], op))

    # Constants.

    def _constant(self, op: Op, value: int) -> None:
        sizes = [size for size in self._shape(value) if isinstance(size, int)]
        batch = self._batch_axes[value]
        if self._facts.holds_row_numbers(value, batch):
            rewrite = partial(_row_numbers, self._scaled(batch.extent, op))
        else:
            rewrite = partial(_repeat_rows, op, batch, self._scaled(batch.size, op))
        self._editor.set_literal(op, sizes, rewrite)

    def _bounds_check(self, node: int, axis: int) -> None:
        """Indexing may check that row numbers are at most the last row's, which changes."""
        op, indices = self._graph.ops[node], self._graph.inputs[node][0]
        if columns := self._facts.row_bounds(node, self._batch_axes[indices]):
            bounds = [self._scaled(rows, op) - 1 if rows else bound for rows, bound in columns]
            type_, shape = self._graph.types[indices], tuple(self._shape(indices))
            assert isinstance(type_, Tensor)
            constant = NewOp("constant", tensor(type_.dtype, shape[-1:]), bounds)
            broadcast = NewOp("broadcast", tensor(type_.dtype, shape), [len(shape) - 1])
            self._editor.insert_before(Use(op, 1), [constant, broadcast])


def _row_numbers(rows: int, words: Sequence[str]) -> list[str]:
    return [str(row) for row in range(rows)]


def _repeat_rows(op: Op, batch: BatchAxis, rows: int, words: Sequence[str]) -> list[str]:
    """The elements lie in blocks, each of which is the old number of equal rows."""
    assert isinstance(batch.size, int) and isinstance(batch.inner, int)
    if len(words) // batch.size * rows > MAX_LITERAL_ELEMENTS:
        raise RewriteError(f"the constant on line {op.line} would be too large to write out")
    run = batch.inner * math.prod(sizes_of(op.results[0].type)[batch.axis + 1 :])
    starts = range(0, len(words), run * batch.size)
    return [word for start in starts for word in [*words[start : start + run]] * rows]
