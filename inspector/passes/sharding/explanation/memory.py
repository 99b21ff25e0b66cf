"""Findings about wasted memory. Each is reported where it starts, not wherever it propagates."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from inspector.graph.dims import ceil_div
from inspector.graph.model_paths import without_numbers
from inspector.graph.types import Leaf
from inspector.passes.findings import Code, Finding, Severity
from inspector.passes.input_roles import InputRole
from inspector.passes.sharding import codes
from inspector.passes.sharding.analysis import ShardingAnalysis
from inspector.passes.sharding.explanation.formatter import ShardingFormatter
from inspector.passes.sharding.plans.review import PlanReview
from inspector.passes.sharding.plans.stored import LARGE_BYTES
from inspector.sharding.costs import buffer_of, static_shape
from inspector.sharding.sharding import Sharding, ShardingKind
from inspector.wording import counted, format_bytes


def memory_findings(analysis: ShardingAnalysis, review: PlanReview | None) -> Iterator[Finding]:
    """With a plan, only inputs and annotated values count: the rest follow from it."""
    shardings = analysis.propagation.shardings
    if analysis.is_partitioned or not any(sharding.axes for sharding in shardings):
        return
    fmt, graph = ShardingFormatter(analysis), analysis.graph
    devices = counted(analysis.annotations.device_count or 1, "device")
    replicated = _first_wasteful(analysis, _is_large_replicated)
    uneven = _first_wasteful(analysis, _padded_dims)
    if review:
        roles, fixed = analysis.job.inputs.roles, review.fixed
        data = (value for value in replicated if roles.get(value) is InputRole.DATA)
        replicated = [value for value in data if review.plan.batch_axes and not fixed.axes(value)]
        changed = {value for departure, _ in review.departures for value in departure.fixes}
        annotated = (v for v in uneven if v in analysis.annotations.shardings and v not in changed)
        uneven = [v for v in annotated if roles.get(v) is not InputRole.OPTIMIZER_STATE]
    for value, *others in _like_values(analysis, replicated):
        whole = format_bytes(buffer_of(graph.types[value]).tile_bytes())
        message = f"{fmt.name(value)} is replicated: each of {devices} holds all {whole} of it."
        yield _warning(analysis, codes.REPLICATED, value, others, message)
    for value, *others in _like_values(analysis, uneven):
        slot, type_ = analysis.dataflow.slot_of[value], graph.types[value]
        sharding = analysis.propagation.sharding(slot)
        dim = _padded_dims(type_, sharding)[0]
        size, shards = static_shape(type_.shape)[dim], sharding.shard_counts(0)[dim]
        padded = ceil_div(size, shards) * shards
        percent = 100 * (padded - size) // padded
        message = (
            f"Dimension {dim} of {fmt.name(value)} has size {size:,} and is split {shards:,} ways "
            f"over {fmt.axes(slot, dim)}, so it is padded to {padded:,} and "
            f"{percent or 'under 1'}% is wasted. The split comes from "
            f"{fmt.annotation(analysis.causes.of(slot, dim).origin)}."
        )
        yield _warning(analysis, codes.PADDED, value, others, message)


def _warning(
    analysis: ShardingAnalysis, code: Code, value: int, others: list[int], message: str
) -> Finding:
    producer = analysis.graph.producer
    return Finding(
        code,
        Severity.WARNING,
        producer[value],
        message,
        code.fix,
        [value],
        consequence=f"The same is true of {counted(len(others), 'similar value')}."
        if others
        else "",
        value=value,
        copies=[producer[other] for other in others],
    )


def _like_values(analysis: ShardingAnalysis, values: list[int]) -> list[list[int]]:
    """Group the values that differ only in the number of their layer."""
    graph, groups = analysis.graph, dict[object, list[int]]()
    for value in values:
        name = without_numbers(graph.op_of(value).origin.name)
        key = name or value, graph.types[value], analysis.sharding_ids[value]
        groups.setdefault(key, []).append(value)
    return list(groups.values())


def _first_wasteful(
    analysis: ShardingAnalysis, is_wasteful: Callable[[Leaf, Sharding], object]
) -> list[int]:
    """The wasteful values that have no wasteful operand, the largest first."""
    graph, shardings = analysis.graph, analysis.propagation.shardings
    distinct = set(zip(graph.types, analysis.sharding_ids, strict=True))
    wasteful = {(t, s) for t, s in distinct if s is not None and is_wasteful(t, shardings[s])}
    keys = zip(graph.types, analysis.sharding_ids, strict=True) if wasteful else ()
    values = {v for v, key in enumerate(keys) if key in wasteful} - analysis.dataflow.constants
    starts = [v for v in values if not any(d < v and d in values for d in graph.dependencies(v))]
    return sorted(starts, key=lambda value: (-buffer_of(graph.types[value]).tile_bytes(), value))


def _is_large_replicated(type_: Leaf, sharding: Sharding) -> bool:
    is_replicated = sharding.kind is ShardingKind.TILED and not (sharding.axes or sharding.manual)
    return is_replicated and buffer_of(type_).tile_bytes() >= LARGE_BYTES


def _padded_dims(type_: Leaf, sharding: Sharding) -> list[int]:
    """The unevenly sharded dimensions, except those of size 1, which nobody can round up."""
    dims = enumerate(zip(static_shape(type_.shape), sharding.shard_counts(0), strict=False))
    return [dim for dim, (size, shards) in dims if size > 1 and size % shards]
