"""All that `rewrite` may use of the batch pass. An import-linter contract holds it to this."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

from inspector.graph.dims import Dim
from inspector.graph.types import Shape
from inspector.ops.factors.rule import Layout, Rule
from inspector.ops.families.indexing import Column, IndexedAxis
from inspector.passes.batch import BATCH, codes
from inspector.passes.batch.analysis import analyse
from inspector.passes.batch.backward.hardcoded_sizes import (
    HardcodedSize,
    hardcoded_size,
    is_static_axis,
)
from inspector.passes.batch.facts import NO_AXIS, BatchAxis, Fault
from inspector.passes.batch.forward.factors import (
    BatchFactor,
    project_from_factor,
    project_to_factor,
    through_reshape,
)
from inspector.passes.batch.forward.merged_axes import split_axes
from inspector.passes.batch.result import BatchResult
from inspector.passes.batch.sound import run_sound_policy, sound_result
from inspector.passes.batch.start.inputs import batch_symbols, declared_size, named_axes
from inspector.passes.job import Job

__all__ = [
    "BATCH", "NO_AXIS", "AxesByIndex", "BatchAxis", "BatchFacts", "BatchResult", "Fault",
    "HardcodedSize", "codes", "declared_size", "is_static_axis", "run_sound_policy",
]  # fmt: skip

AxesByIndex: TypeAlias = dict[int, BatchAxis]


class BatchFacts:
    """The analysis of a job whose options name its batched inputs."""

    def __init__(self, job: Job) -> None:
        self._job, self._input_axes = job, (axes := named_axes(job))
        self._analysis = analyse(job, axes, {})
        self._propagation = propagation = self._analysis.propagation
        self._rules, self._transfers = job.rules, propagation.transfers
        self.graph = propagation.graph
        """The symbolic-batch graph, if there is one. Its nodes and values are the job's."""
        self.names = job.names
        self.faults = propagation.faults
        self.axes = {v: f for v, f in enumerate(propagation.facts) if isinstance(f, BatchAxis)}
        """By value, the batch axis that it has from the batched inputs."""
        self.symbols = batch_symbols(job, axes)
        """The file's own names for the batch size."""
        self.declared_size = declared_size(job, axes)

    def result(self) -> BatchResult:
        """What the pass reports of the job."""
        if self._job.waivers or self._job.pins:
            return run_sound_policy(self._job)
        return sound_result(self._job, self._analysis, self._input_axes)

    def depends_on_batch(self, value: int) -> bool:
        """Whether it is computed from the rows or from the batch size."""
        return self._propagation.facts[value] is not None

    def shape(self, value: int) -> Shape:
        """The value's shape, with the batch axis in terms of the batch size."""
        return self._transfers.sizes.shape(value)

    def uniform_operands(self) -> dict[int, AxesByIndex]:
        """By node, the unbatched inputs that line up with the batch, and on which axis."""
        constraints = self._propagation.constraints.items()
        return {node: {c.operand: c.batch for c in listed} for node, listed in constraints}

    def resized_with(self, value: int, batch: BatchAxis) -> tuple[AxesByIndex, AxesByIndex] | None:
        """The axes of its op's operands and results that must be resized with this one.

        None if the op does not allow it.
        """
        graph, node = self.graph, self.graph.producer[value]
        kind, index = graph.ops[node].kind, value - graph.outputs[node].start
        rule = None if kind == "parameter" else self._rules.rule(node)
        if rule is None or rule.shape_operands:
            return None
        shapes = [graph.types[v].shape or () for v in (*graph.data_inputs(node), value)]
        if rule.keeps_order:
            before = through_reshape(batch, shapes[-1], shapes[0])
            # An axis of size 1 that a reshape adds would otherwise stretch its neighbour.
            is_lost = before and before.size == 1 and before.multiplier not in (1, batch.multiplier)
            return ({0: before}, {}) if before and before.axis >= 0 and not is_lost else None
        factor = project_to_factor(rule, rule.results[index], batch)
        if factor and (factor.id not in rule.marks or kind == "iota"):
            return _axes_of(rule, rule.operands, factor), _axes_of(rule, rule.results, factor)
        if kind == "concatenate" and batch.size != 1:
            pieces = split_axes(batch, [shape[batch.axis] for shape in shapes[:-1]])
            return None if pieces is None else (dict(enumerate(pieces)), {})
        return None

    def hardcoded_size(self, node: int, fault: Fault) -> HardcodedSize | None:
        """The literal size that causes a fault, if changing it would fix the fault."""
        return hardcoded_size(self._propagation, node, fault)

    def unnumbered_axes(self, node: int) -> Sequence[IndexedAxis]:
        """What a gather or a scatter indexes, unless it has row numbers for the batch axis."""
        is_numbered = node in self._transfers.lookups.by_node
        return () if is_numbered else self._transfers.row_numbers.indexed_axes(node)

    def holds_row_numbers(self, value: int, batch: BatchAxis) -> bool:
        """Whether each element is its own index along this axis."""
        return self._transfers.row_numbers.match(value, batch).is_position

    def row_bounds(self, compare: int, batch: BatchAxis) -> Sequence[tuple[Dim, int]]:
        """For a check that index vectors are `<=` their last valid values, each column's bound.

        With each comes the size of the axis, if the column holds row numbers, and else None.
        """
        graph, matcher = self.graph, self._transfers.row_numbers
        is_upper = graph.ops[compare].attributes.get("direction") == "LE"
        forms = (
            is_upper and self._transfers.lookups.by_node and matcher.bounds_check(compare, batch)
        )
        limits, axis = graph.inputs[compare][-1], len(self.shape(graph.inputs[compare][0])) - 1
        bounds = (matcher.match(limits, None, Column(axis, i)) for i, _ in enumerate(forms or ()))
        ends = [end for bound in bounds if isinstance(end := bound.offset.point, int)]
        sizes = [form.rows.extent if form.rows else None for form in forms or ()]
        return list(zip(sizes, ends, strict=True)) if len(ends) == len(sizes) else ()


def _axes_of(rule: Rule, layouts: Sequence[Layout], factor: BatchFactor) -> AxesByIndex:
    found = enumerate(project_from_factor(rule, layout, factor) for layout in layouts)
    return {index: batch for index, batch in found if batch}
