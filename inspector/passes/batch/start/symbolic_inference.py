"""Infers the types of a resizable graph again, with a symbolic batch size."""

from __future__ import annotations

from inspector.graph.dims import (
    BATCH_SIZE,
    Dim,
    Symbolic,
    mentions_batch,
    multiply,
)
from inspector.graph.ir import Module
from inspector.ops.definition import OpDef
from inspector.ops.inference import Inference, Inferred, Values
from inspector.ops.shapes import replaced
from inspector.ops.values import AbstractValue
from inspector.passes.batch.facts import Choices
from inspector.passes.batch.start.hardcoded_batch import (
    TracedBatch,
    with_paired_rows,
    without_hardcoded_batch,
)
from inspector.passes.batch.start.inputs import Axes, declared_size
from inspector.passes.batch.start.symbolic import SET_ASIDE, renamed
from inspector.passes.job import Job


class SymbolicBatchInference(Inference):
    """Infers the types again from inputs whose batch is open, as if no op had it as a literal."""

    def __init__(
        self, untyped: Module, job: Job, axes: Axes, trusts_wildcards: bool, choices: Choices
    ) -> None:
        super().__init__(untyped, job.limits, job.progress)
        declared = {v: AbstractValue.of(job.graph.types[v]) for v in job.graph.entry.parameters}
        sizes = {value: x.size(axes[value]) for value, x in declared.items() if value in axes}
        rows = declared_size(job, {value: axes[value] for value in sizes})
        self._traced = TracedBatch(rows, trusts_wildcards, choices)
        self._names = {**SET_ASIDE} | {
            str(size): BATCH_SIZE for size in sizes.values() if isinstance(size, Symbolic)
        }
        self.inputs = []
        for value, x in declared.items():
            opened = {axes[value]: _open_size(sizes[value], rows)} if value in axes else {}
            shape = x.shape and replaced(renamed(x.shape, SET_ASIDE), opened)
            self.inputs.append(x.with_shape(shape))

    def evaluate(self, definition: OpDef, operands: Values) -> Inferred:
        definition, notes = without_hardcoded_batch(definition, operands, self._traced)
        inferred = super().evaluate(definition, with_paired_rows(definition, operands))
        inferred.attributes.update(notes)
        return inferred

    def recorded(self, value: AbstractValue, operands: Values) -> AbstractValue:
        """An axis has the batch if it has the traced size, just where an operand has the batch."""
        shape = renamed(value.dims, self._names)
        batched = (x.shape for x in operands if x.shape and BATCH_SIZE in x.shape)
        axis = next((other.index(BATCH_SIZE) for other in batched), len(shape))
        is_batch = axis < len(shape) and shape[axis] in (self._traced.size, None)
        if is_batch and not any(map(mentions_batch, shape)):
            shape = replaced(shape, {axis: BATCH_SIZE})
        return value.with_shape(shape)


def _open_size(size: Dim, rows: int | None) -> Dim:
    """An axis that is longer than the batch has several elements for each row."""
    each = size // rows if isinstance(size, int) and rows else 1
    return multiply(BATCH_SIZE, each or 1)
