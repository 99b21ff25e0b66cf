"""Infers the batched inputs from their names, shapes and uses."""

from __future__ import annotations

from collections.abc import Sequence

from inspector.graph.dims import Dim
from inspector.graph.types import Shape, Tensor, element_kind
from inspector.ops.definition import Trait
from inspector.ops.registry import has_trait
from inspector.passes.batch import codes
from inspector.passes.batch.analysis import BatchAnalysis
from inspector.passes.batch.start import naming
from inspector.passes.batch.start.inputs import Axes, are_one_batch
from inspector.passes.batch.start.uses import ApparentRole, UseClassifier
from inspector.passes.job import Job

_HAVE_A_BATCH_DIMENSION = ("convolution", "layer")


def infer_axes(job: Job) -> dict[int, int]:
    """The main input, and the others that are used as data of the same batch size."""
    heuristics = _InputHeuristics(job)
    shapes = {value: heuristics.shape(value) for value in job.graph.entry.parameters}
    inputs = [value for value, shape in shapes.items() if shape and 0 not in shape]
    if named := naming.named_batch_axes({value: shapes[value] for value in inputs}):
        return named
    candidates = [
        v for v in inputs if heuristics.role_by_name(v) is not ApparentRole.WEIGHT
    ] or inputs
    if not candidates:
        return {}
    main = max(candidates, key=heuristics.score)
    axes = {main: heuristics.axis_of(main)}
    before_main = UseClassifier(job, main)
    peers = (
        v for v in candidates if v != main and heuristics.is_peer(v, main, axes[main], before_main)
    )
    return axes | dict.fromkeys(peers, 0)


def inputs_aligned_with_batch(job: Job, analysis: BatchAnalysis, axes: Axes) -> dict[int, int]:
    """Inputs that line up with the batch row for row, as a mask or a cache does."""
    heuristics, found = _InputHeuristics(job), dict[int, int]()
    sizes = {batch.size for batch in analysis.propagation.given.values() if batch}
    others = set(job.graph.entry.parameters).difference(axes)
    for fault in analysis.propagation.faults.values():
        if fault.code is codes.HARDCODED_BATCH and fault.chain:
            value, batch = fault.chain[-1]
            lines_up = value in others and batch.outer == 1 and batch.size in sizes
            is_data = lines_up and heuristics.role_by_name(value) is not ApparentRole.WEIGHT
            if is_data and are_one_batch(job, {**axes, **found, value: batch.axis}):
                found[value] = batch.axis
    return found


def _open_batch_axis(shape: Shape, open_axes: Sequence[int]) -> int:
    """An open axis may be a length or a height, beside a batch that is fixed, most often at 1."""
    unnamed = [axis for axis in open_axes if not naming.is_length(shape[axis])]
    if shape[0] == 1 or 0 in unnamed:
        return 0
    if 0 in open_axes:  # Time comes first.
        return int(len(shape) > 1 and (shape[1] == 1 or 1 in unnamed))
    return next(iter(unnamed), 0)


class _InputHeuristics:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._graph = job.graph
        self._holds_weights = job.graph.module.holds_weights or job.graph.module.is_resizable
        self._uses = UseClassifier(job)
        self._names: dict[int, str] = {}
        self.shape = self._uses.shape
        self._output_shapes = {s for v in job.graph.entry.results if (s := self.shape(v))}
        self._leading_sizes = {shape[0] for shape in self._output_shapes}

    def _name(self, value: int) -> str:
        if value not in self._names:
            written = self._graph.written(value)[0]
            self._names[value] = self._job.names.model_name(value) or written.name
        return self._names[value]

    def role_by_name(self, value: int) -> ApparentRole:
        return naming.role_of(self._name(value), self._graph.types[value], self._holds_weights)

    def _is_cache(self, value: int) -> bool:
        return naming.is_cache(self._name(value), self._graph.types[value])

    def score(self, value: int) -> int:
        shape = self.shape(value)
        is_dynamic = any(not isinstance(size, int) for size in shape)
        leads_output = shape[0] in self._leading_sizes
        are_tokens = self._are_tokens(value)
        is_first = value == self._graph.entry.parameters[0]
        use = max(
            self._uses.of(value).role, ApparentRole.UNCLEAR if are_tokens else ApparentRole.WEIGHT
        )
        by_type = 8 * is_dynamic + 4 * are_tokens + 2 * leads_output
        return by_type + 4 * self.role_by_name(value) + 3 * use + is_first

    def _are_tokens(self, value: int) -> bool:
        """Whether it is a matrix of wide integers. Quantised weights are narrow."""
        type_ = self._graph.types[value]
        dtype = type_.dtype if isinstance(type_, Tensor) else ""
        is_wide = element_kind(dtype) == "integer" and dtype.endswith(("32", "64"))
        return is_wide and len(self.shape(value)) > 1

    def axis_of(self, value: int) -> int:
        """The first axis, unless it is evidently time or features and another is not."""
        shape = self.shape(value)
        open_axes = [axis for axis, size in enumerate(shape) if not isinstance(size, int)]
        if self._uses.of(value).role is not ApparentRole.DATA:
            for axis in open_axes[1:] if open_axes else range(1, len(shape)):
                role, node = self._uses.of(value, axis)
                kind = "" if node is None else self._graph.ops[node].kind
                if role is ApparentRole.DATA and kind in _HAVE_A_BATCH_DIMENSION:
                    return axis
        if open_axes:
            return _open_batch_axis(shape, open_axes)
        shared = [a for a in (0, 1) if a < len(shape) and self._in_every_output(shape[a])]
        if shared == [1]:
            is_second = (
                len(shape) > 2 or self._is_column_major(value) or self._uses.is_recurrent(value)
            )
        else:
            is_second = 1 in shared and self._uses.is_recurrent(value)
        return int(is_second and shape[0] != 1)

    def _is_column_major(self, value: int) -> bool:
        """Whether it is the `x` of `w @ x`, whose first axis is contracted, so not the batch."""
        graph, (role, node) = self._graph, self._uses.of(value)
        if node is None or role is not ApparentRole.WEIGHT:
            return False
        if not has_trait(graph.ops[node], Trait.CONTRACTION):
            return False
        left = graph.original(graph.inputs[node][0])
        return left in graph.entry.parameters and self.role_by_name(left) is ApparentRole.WEIGHT

    def is_peer(self, value: int, main: int, axis: int, before_main: UseClassifier) -> bool:
        """Whether the value is batched along with the main input."""
        size = self.shape(main)[axis]
        leading = self.shape(value)[0]
        # Keys and values may be stacked in one cache, so only its use shows which axis it is.
        is_ambiguous = size != 1 and self.shape(value)[:2] == (size, size)
        if is_ambiguous and self._is_cache(value) and not naming.is_half(self._name(value)):
            return False
        # A model that holds its own weights has nothing but data for inputs.
        if self._holds_weights:
            fits = leading == size or not (isinstance(leading, int) or isinstance(size, int))
            is_row = len(self.shape(value)) > 1 or self.role_by_name(value) is ApparentRole.DATA
            return fits and self.axis_of(value) == 0 and (is_row or size != 1)
        if leading != size:
            return False
        is_clearly_data = self.role_by_name(value) is ApparentRole.DATA or self._are_tokens(value)
        if is_clearly_data or self._is_cache(value) or not isinstance(size, int):
            return True
        role = before_main.of(value).role
        if role is ApparentRole.DATA or (size == 1 and self._is_single_row(value, main)):
            return True
        may_line_up = role is ApparentRole.UNCLEAR and axis == 0 and size != 1
        return may_line_up and before_main.lines_up_with_main(value)

    def _is_single_row(self, value: int, main: int) -> bool:
        """At batch size 1: whether it is a label or a mask, or has the main input's type."""
        type_ = self._graph.types[value]
        is_label = isinstance(type_, Tensor) and element_kind(type_.dtype) != "float"
        return is_label or type_ == self._graph.types[main]

    def _in_every_output(self, size: Dim) -> bool:
        return bool(self._output_shapes) and all(size in s[:2] for s in self._output_shapes)
