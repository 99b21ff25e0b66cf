"""Finds the largest batch that fits, by scaling the buffers that have the batch dimension."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np

from inspector.graph.instances import Instances
from inspector.ops.factors.rule import Mark, Rule
from inspector.passes.batch import BATCH
from inspector.passes.cost.estimate.device import DeviceEstimate
from inspector.passes.findings import Verdict
from inspector.passes.input_roles import InputRole
from inspector.passes.job import RULE, Job
from inspector.sharding.costs import static_shape

ValueDim: TypeAlias = tuple[int, int]


class BatchLimit(NamedTuple):
    """The largest size that the batch dimension of an input can have."""

    value: int
    axis: int
    size: int
    """The present one."""
    largest: int
    """0 if not even the smallest batch fits."""
    step: int
    """It is a multiple of this, since the dimension is split as many ways."""


def batch_limit(
    job: Job, estimate: DeviceEstimate, roles: Mapping[int, InputRole]
) -> BatchLimit | None:
    """None if it is not clear which buffers grow with the batch. `job` has the file's own sizes."""
    graph, hardware = estimate.graph, estimate.hardware
    has_tiles = any(graph.ops[node].kind == "manual_computation" for node in graph.bodies)
    if hardware is None or has_tiles or estimate.program.is_compiled:
        return None
    seeds = _seeds(job, graph, roles)
    if not seeds:
        return None
    value, axis = seeds[0]
    if not (size := _size(graph, value, axis)):
        return None
    dims = _spread(estimate.analysis.job, seeds, size) if size > 1 else set(seeds)
    powers = Counter(value for value, _ in dims)
    if _is_cut_up(graph, dims):
        return None
    if any(role is not InputRole.DATA and value in powers for value, role in roles.items()):
        return None
    sharding = estimate.analysis.sharding(value)
    step = sharding.shard_counts(axis + 1)[axis] if sharding else 1
    program = estimate.program
    sizes = np.array(program.bytes, np.float64)
    exponents = np.array([powers.get(value, 0) for value in program.graph_value])

    def peak_at(count: int) -> int:
        return estimate.frugal_memory.peak_with(sizes * (count * step / size) ** exponents)

    counts = _round_numbers()
    if (fitting := bisect_right(counts, hardware.capacity, key=peak_at)) == len(counts):
        return None
    return BatchLimit(value, axis, size, counts[fitting - 1] * step if fitting else 0, step)


def _round_numbers() -> list[int]:
    """Those of three significant digits, since an estimate is not good for more."""
    return [*range(1, 100), *(n * 10**zeros for zeros in range(10) for n in range(100, 1000))]


def _is_cut_up(graph: Instances, dims: set[ValueDim]) -> bool:
    """Whether a loop takes one piece of the batch at a time, so that its length would change."""
    for node in graph.entry.nodes:
        if graph.ops[node].kind == "dynamic_slice" and graph.inputs[node] and graph.outputs[node]:
            whole, piece = graph.inputs[node][0], graph.outputs[node][0]
            sizes = zip(
                graph.types[whole].shape or (), graph.types[piece].shape or (), strict=False
            )
            if any(a != b and (whole, dim) in dims for dim, (a, b) in enumerate(sizes)):
                return True
    return False


def _seeds(job: Job, graph: Instances, roles: Mapping[int, InputRole]) -> list[ValueDim]:
    """Dimensions that have the batch, an input's first.

    A leading size above 1 can be followed as it is. Anything less plain takes the batch pass.
    """
    data = (value for value, role in roles.items() if role is InputRole.DATA)
    shapes = {value: shape for value in data if (shape := job.graph.types[value].shape)}
    leading = {shape[0] for shape in shapes.values()}
    is_plain = len(leading) == 1 and all(isinstance(size, int) and size > 1 for size in leading)
    if is_plain and not job.texts(BATCH):
        return [(value, 0) for value in sorted(shapes, key=lambda value: len(shapes[value]))]
    from inspector.passes.batch.interface import run_sound_policy

    options = {name: job.options[name] for name in (BATCH.name, RULE.name) if name in job.options}
    result = run_sound_policy(Job(job.graph, job.names, options, job.limits, job.progress))
    axes = {v: axis for v in range(len(graph.types)) if (axis := result.marked_axis(v)) is not None}
    inputs = [(value, axes[value]) for value in graph.entry.parameters if value in axes]
    if not inputs or result.verdict is Verdict.ACCEPTED:
        return [*inputs, *axes.items()] if inputs else []
    # A loss mixes the rows, but a training step can still be traced at another size.
    return [(value, axis) for value, axis in inputs if _size(graph, value, axis) > 1]


def _size(graph: Instances, value: int, axis: int) -> int:
    return static_shape(graph.types[value].shape)[axis]


def _spread(job: Job, seeds: Iterable[ValueDim], size: int) -> set[ValueDim]:
    """All the dimensions that share a factor with these, forwards and backwards."""
    graph, found = job.graph, set(seeds)
    pending = list(found)
    while pending:
        value, dim = pending.pop()
        for node in (graph.producer[value], *graph.users[value]):
            for reached in _across(job, node, value, dim, size):
                if reached not in found:
                    found.add(reached)
                    pending.append(reached)
    return found


def _across(job: Job, node: int, value: int, dim: int, size: int) -> Iterator[ValueDim]:
    graph = job.graph
    if graph.forwards[node]:
        sources = graph.sources(value) if graph.producer[value] == node else ()
        yield from ((copy, dim) for copy in (*sources, *graph.copies(value, node)))
    elif graph.inputs[node] and (rule := job.rules.rule(node)):
        tensors = (*graph.inputs[node], *graph.outputs[node])
        for position, tensor in enumerate(tensors):
            if tensor == value:
                yield from ((tensors[t], d) for t, d in _sharing(rule, position, dim, size))


@cache
def _sharing(rule: Rule, tensor: int, dim: int, size: int) -> list[tuple[int, int]]:
    """The tensors and dimensions with the batch's factor: the one of its size, else the major."""
    layouts = (*rule.operands, *rule.results)
    factors = layouts[tensor][dim] if dim < len(layouts[tensor]) else ()
    factor = next((f for f in factors if rule.sizes[f] == size), next(iter(factors), None))
    if factor is None or rule.marks.get(factor) is Mark.BLOCKED:
        return []
    return [(t, d) for t, own in enumerate(layouts) for d, fs in enumerate(own) if factor in fs]
