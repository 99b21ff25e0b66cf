"""Finds a graph's open sizes, and gives them the values of `--size`."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache

from inspector.errors import OptionError
from inspector.graph.dims import Dim, substitute, symbols_in
from inspector.graph.instances import Instances
from inspector.graph.types import Leaf, Tensor, tensor
from inspector.ops.expansion import expand
from inspector.ops.inference import Inference
from inspector.ops.values import AbstractValue
from inspector.passes.cost import SIZE
from inspector.passes.job import Job

UNNAMED = "?"
"""Stands for every size that has no name."""
UNRANKED = "*"


@cache
def open_sizes(type_: Leaf) -> tuple[str, ...]:
    if not isinstance(type_, Tensor):
        return ()
    if type_.shape is None:
        return (UNRANKED,)
    names = (name for size in type_.shape for name in (symbols_in(size) if size else ()))
    return tuple(dict.fromkeys([*names, UNNAMED] if None in type_.shape else names))


def given_sizes(job: Job) -> dict[str, int]:
    """A number alone is for each of the inputs' open sizes that is not given by name."""
    sizes: dict[str, int] = {}
    for text in job.texts(SIZE):
        found = re.fullmatch(r"\s*(?:(.+?)\s*=\s*)?([1-9][0-9]{0,11})\s*", text)
        if found is None:
            raise OptionError(
                f"--size takes N or NAME=N, with N a whole number above 0, not `{text}`."
            )
        if not (found[1] or _sizes_of_inputs(job.graph)):
            raise OptionError(f"--size `{text}` has nothing to set: the inputs' sizes are static.")
        names = [found[1]] if found[1] else sorted(_sizes_of_inputs(job.graph) - sizes.keys())
        sizes |= dict.fromkeys(names, int(found[2]))
    known = {name for type_ in set(job.graph.types) for name in open_sizes(type_)} if sizes else ()
    for name in sizes:
        if name not in known or name == UNRANKED:
            others = ", ".join(f"`{each}`" for each in sorted({*known} - {UNRANKED})[:12])
            hint = (
                f"Its dynamic dimensions are {others}."
                if others
                else "All its dimensions are static."
            )
            raise OptionError(f"--size names `{name}`, but the graph has no such size. {hint}")
    return sizes


def _sizes_of_inputs(graph: Instances) -> set[str]:
    inputs = (graph.types[value] for value in graph.entry.parameters)
    return {name for type_ in inputs for name in open_sizes(type_)} - {UNRANKED}


def with_sizes(job: Job, sizes: Mapping[str, int]) -> Job:
    """The job on a graph with the same nodes and values, whose types have these sizes."""
    if not sizes:
        return job

    def size_of(size: Dim) -> Dim:
        return sizes.get(UNNAMED) if size is None else substitute(size, sizes)

    @cache
    def sized(type_: Leaf) -> Leaf:
        if not isinstance(type_, Tensor) or type_.shape is None:
            return type_
        return tensor(type_.dtype, tuple(map(size_of, type_.shape)))

    graph = _inferred_again(job, [sized(job.graph.types[v]) for v in job.graph.entry.parameters])
    return replace(job, graph=replace(graph, types=list(map(sized, graph.types))))


def _inferred_again(job: Job, inputs: list[Leaf]) -> Instances:
    """Where types follow from the inputs', numbers may settle what symbols left unknown."""
    untyped = job.graph.module.untyped
    if untyped is None:
        return job.graph
    module = Inference(untyped, job.limits, job.progress).run(list(map(AbstractValue.of, inputs)))
    graph = expand(module, job.limits, job.progress)
    return graph if graph.outputs == job.graph.outputs else job.graph
