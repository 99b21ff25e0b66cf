"""Builds the symbolic-batch graph: the same nodes and values, with `batch` as the batch size.

The analysis runs on it, so that the batch size is never mistaken for another size, even if it is 1.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from inspector.graph.attributes import Attributes
from inspector.graph.dims import (
    BATCH_SIZE,
    Dim,
    Symbolic,
    mentions_batch,
    multiply,
    substitute,
    symbol,
)
from inspector.graph.instances import Instances
from inspector.graph.ir import Module
from inspector.graph.types import Tensor, tensor
from inspector.ops.definition import OpDef
from inspector.ops.expansion import expand
from inspector.ops.inference import Inference, Inferred, Values
from inspector.ops.shapes import replaced
from inspector.ops.values import AbstractValue
from inspector.passes.batch.start.hardcoded_batch import (
    Choices,
    TracedBatch,
    with_paired_rows,
    without_hardcoded_batch,
)
from inspector.passes.batch.start.inputs import Axes
from inspector.passes.job import Job

_SET_ASIDE: Mapping[str, Dim] = {str(BATCH_SIZE): symbol(f"{BATCH_SIZE}'")}
"""An axis that the file calls `batch` is not the batch unless it was chosen."""


def with_symbolic_batch(
    job: Job, axes: Axes, trusts_wildcards: bool = False, choices: Choices | None = None
) -> Job:
    """The job on the symbolic-batch graph; or the same job, if all shapes are static."""
    graph = job.graph
    if graph.module.untyped and not axes.keys().isdisjoint(graph.entry.parameters):
        inference = _SymbolicBatchInference(
            graph.module.untyped, job, axes, trusts_wildcards, choices or {}
        )
        return replace(job, graph=expand(inference.run(inference.inputs), job.limits, job.progress))
    if names := batch_symbols(job, axes):
        return replace(
            job, graph=_renamed_graph(graph, {**_SET_ASIDE, **dict.fromkeys(names, BATCH_SIZE)})
        )
    return job


def batch_symbols(job: Job, axes: Axes) -> set[str]:
    """The file's own names for the batch size."""
    sizes = ((job.graph.types[value].shape or ())[axis] for value, axis in axes.items())
    return {size.name for size in sizes if isinstance(size, Symbolic) and size.name}


class _SymbolicBatchInference(Inference):
    """Infers the types again from inputs whose batch is open, as if no op had it as a literal."""

    def __init__(
        self, untyped: Module, job: Job, axes: Axes, trusts_wildcards: bool, choices: Choices
    ) -> None:
        super().__init__(untyped, job.limits, job.progress)
        declared = {v: AbstractValue.of(job.graph.types[v]) for v in job.graph.entry.parameters}
        sizes = {value: x.size(axes[value]) for value, x in declared.items() if value in axes}
        rows = min((size for size in sizes.values() if isinstance(size, int)), default=None)
        self._traced = TracedBatch(rows, trusts_wildcards, choices)
        self._names = {**_SET_ASIDE} | {
            str(size): BATCH_SIZE for size in sizes.values() if isinstance(size, Symbolic)
        }
        self.inputs = [
            x.with_shape(
                x.shape
                and replaced(
                    _renamed(x.shape, _SET_ASIDE),
                    {axes[value]: _open_size(sizes[value], rows)} if value in axes else {},
                )
            )
            for value, x in declared.items()
        ]

    def evaluate(self, definition: OpDef, operands: Values) -> Inferred:
        definition, notes = without_hardcoded_batch(definition, operands, self._traced)
        inferred = super().evaluate(definition, with_paired_rows(definition, operands))
        inferred.attributes.update(notes)
        return inferred

    def recorded(self, value: AbstractValue, operands: Values) -> AbstractValue:
        """An axis has the batch if it has the traced size, just where an operand has the batch."""
        shape = _renamed(value.dims, self._names)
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


def _renamed_graph(graph: Instances, names: Mapping[str, Dim]) -> Instances:
    @cache
    def renamed(attributes: Attributes) -> Attributes:
        return attributes.with_canonical({k: _renamed(v, names) for k, v in attributes.items()})

    types = {type_: _renamed(type_, names) for type_ in set(graph.types)}
    ops = {op: replace(op, attributes=renamed(op.attributes)) for op in dict.fromkeys(graph.ops)}
    return replace(graph, types=[types[t] for t in graph.types], ops=[ops[op] for op in graph.ops])


def _renamed(sizes: Any, names: Mapping[str, Dim]) -> Any:
    """A size, a shape or a type with its variables replaced. Anything else stays as it is."""
    if isinstance(sizes, Tensor):
        return tensor(sizes.dtype, _renamed(sizes.shape, names))
    if type(sizes) is tuple:
        return tuple(_renamed(size, names) for size in sizes)
    return substitute(sizes, names)
