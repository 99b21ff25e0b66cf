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
    substitute,
    symbol,
)
from inspector.graph.instances import Instances
from inspector.graph.types import Tensor, tensor
from inspector.ops.expansion import expand
from inspector.passes.batch.facts import Choices
from inspector.passes.batch.start.inputs import Axes, batch_symbols
from inspector.passes.job import Job

SET_ASIDE: Mapping[str, Dim] = {str(BATCH_SIZE): symbol(f"{BATCH_SIZE}'")}
"""An axis that the file calls `batch` is not the batch unless it was chosen."""


def with_symbolic_batch(
    job: Job, axes: Axes, trusts_wildcards: bool = False, choices: Choices | None = None
) -> Job:
    """The job on the symbolic-batch graph; or the same job, if all shapes are static."""
    graph = job.graph
    if graph.module.untyped and not axes.keys().isdisjoint(graph.entry.parameters):
        from inspector.passes.batch.start.symbolic_inference import SymbolicBatchInference

        inference = SymbolicBatchInference(
            graph.module.untyped, job, axes, trusts_wildcards, choices or {}
        )
        return replace(job, graph=expand(inference.run(inference.inputs), job.limits, job.progress))
    if names := batch_symbols(job, axes):
        return replace(
            job, graph=_renamed_graph(graph, {**SET_ASIDE, **dict.fromkeys(names, BATCH_SIZE)})
        )
    return job


def _renamed_graph(graph: Instances, names: Mapping[str, Dim]) -> Instances:
    @cache
    def copied(attributes: Attributes) -> Attributes:
        return attributes.with_canonical({k: renamed(v, names) for k, v in attributes.items()})

    types = {type_: renamed(type_, names) for type_ in set(graph.types)}
    ops = {op: replace(op, attributes=copied(op.attributes)) for op in dict.fromkeys(graph.ops)}
    return replace(graph, types=[types[t] for t in graph.types], ops=[ops[op] for op in graph.ops])


def renamed(sizes: Any, names: Mapping[str, Dim]) -> Any:
    """A size, a shape or a type with its variables replaced. Anything else stays as it is."""
    if isinstance(sizes, Tensor):
        return tensor(sizes.dtype, renamed(sizes.shape, names))
    if type(sizes) is tuple:
        return tuple(renamed(size, names) for size in sizes)
    return substitute(sizes, names)
