"""The shardings that propagation starts from, and the axes that are dropped at its end."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from inspector.passes.sharding.annotations.manual import (
    boundary_values,
    manual_axis_names,
    manual_boundaries,
    manual_values,
)
from inspector.passes.sharding.annotations.reading import Annotations
from inspector.passes.sharding.propagation.dataflow import DataFlow, Site
from inspector.passes.sharding.propagation.op_rules import is_constraint
from inspector.sharding.mesh import AxisList, merge_sub_axes, num_shards
from inspector.sharding.sharding import REPLICATED, DimSharding, Sharding, ShardingKind

_UNKNOWN = replace(REPLICATED, kind=ShardingKind.UNKNOWN)


def initial_shardings(annotations: Annotations, dataflow: DataFlow) -> list[Sharding]:
    """Each slot's sharding, with one `DimSharding` for each dimension whatever its kind."""
    types = annotations.graph.types
    ranks = [len(types[value].shape or ()) for value in dataflow.values]
    unsharded = {rank: _normalized(_UNKNOWN, rank, True) for rank in set(ranks)}
    shardings = [unsharded[rank] for rank in ranks]
    for slot in _closed_by_header(annotations):
        shardings[slot] = _normalized(REPLICATED, ranks[slot], False)
    for value, manual in manual_values(annotations).items():
        shardings[value] = _normalized(manual, ranks[value], manual.kind is not ShardingKind.MANUAL)
    for slot, sharding in annotations.shardings.items():
        if annotations.rank(slot) is not None:
            annotated = _normalized(sharding, ranks[slot], sharding.kind is ShardingKind.UNKNOWN)
            inherited = shardings[slot].manual if annotations.manual_inputs else ()
            shardings[slot] = _reserve(annotated, "manual", inherited)
    for node in manual_boundaries(annotations):
        names = manual_axis_names(annotations.graph.ops[node])
        for slot, _, _ in boundary_values(annotations, node):
            axes = tuple(axis for axis in shardings[slot].mesh.axes if axis.name in names)
            shardings[slot] = _reserve(shardings[slot], "replicated", axes)
    return shardings


def annotated_root(annotations: Annotations) -> int | None:
    """The entry function's one result, if only the op that makes it has a Shardy annotation.

    XLA takes that for the annotation of the function's result, and leaves the op open.
    """
    graph, results = annotations.graph, annotations.graph.entry.results
    if (
        not annotations.is_shardy
        or len(results) != 1
        or annotations.results[0] in annotations.shardings
    ):
        return None
    root, op = results[0], graph.op_of(results[0])
    is_own = (
        "sdy.sharding" in op.attributes.written and op.operands and root not in annotations.pinned
    )
    return (
        root
        if is_own and root in annotations.shardings and annotations.shardings[root].axes
        else None
    )


def constraints_to_apply(
    annotations: Annotations, dataflow: DataFlow, shardings: list[Sharding]
) -> Iterator[Site]:
    """The closed constraints that are copied to their operand, which has no other annotation."""
    by_operand: dict[int, list[Site]] = {}
    for site in (*dataflow.sites, *dataflow.dead_sites):
        target, op = site.slots[-1], site.rule.op
        if target in annotations.shardings and (
            is_constraint(op) if op else target in annotations.manual_inputs.get(site.node, ())
        ):
            by_operand.setdefault(site.slots[0], []).append(site)
    graph = annotations.graph
    for slot, sites in by_operand.items():
        wanted = {shardings[site.slots[-1]] for site in sites}
        is_free = slot not in annotations.shardings and all(d.is_open for d in shardings[slot].dims)
        is_edge = graph.forwards[graph.producer[dataflow.values[slot]]]
        is_closed = not any(dim.is_open for sharding in wanted for dim in sharding.dims)
        if is_free and is_closed and not is_edge and len(wanted) == 1:
            yield sites[0]


def drop_non_divisible_axes(
    sharding: Sharding, shape: tuple[int, ...], full_axes_only: bool
) -> Sharding:
    """Keep only the axes of an entry argument or result that its caller can lay out."""

    def kept(axes: AxisList, size: int) -> AxisList:
        for index, axis in enumerate(axes):
            is_sub_axis = not sharding.mesh.is_full_axis(axis)
            if (full_axes_only and is_sub_axis) or size % num_shards(axes[: index + 1]):
                return axes[:index]
        return axes

    dims = zip(sharding.dims, shape, strict=True)
    new_dims = (d._replace(axes=kept(d.axes, size)) if d.is_open else d for d, size in dims)
    return replace(sharding, dims=tuple(new_dims))


@cache
def _normalized(sharding: Sharding, rank: int, is_open: bool) -> Sharding:
    """The sharding with a `DimSharding` for each dimension, and without axes of size 1."""
    dims = []
    for dim in sharding.dims or [DimSharding(is_open=is_open)] * rank:
        axes = merge_sub_axes(axis for axis in dim.axes if axis.size > 1)
        dims.append(DimSharding(axes, dim.is_open, dim.priority if axes or dim.is_open else None))
    is_unsharded = sharding.kind in (ShardingKind.UNKNOWN, ShardingKind.REPLICATED)
    kind = ShardingKind.TILED if is_unsharded else sharding.kind
    return replace(sharding, dims=tuple(dims), kind=kind, shard_group="")


def _reserve(sharding: Sharding, field: str, axes: AxisList) -> Sharding:
    """Add those of the axes that the sharding does not use to its `manual` or `replicated`."""
    if not axes:
        return sharding
    free = sharding.mesh.unused_axes((*sharding.axes, *sharding.reserved_axes))
    added = tuple(axis for axis in axes if axis in free)
    if field == "manual":
        return replace(sharding, manual=sharding.manual + added)
    return replace(sharding, replicated=sharding.replicated + added)


def _closed_by_header(annotations: Annotations) -> Iterator[int]:
    """The parameters and results that the module's header does not let XLA shard."""
    graph = annotations.graph
    for name, slots in (("parameters", graph.entry.parameters), ("output", annotations.results)):
        key = f"allow_spmd_sharding_propagation_to_{name}"
        default = "true" if annotations.is_shardy else graph.module.defaults.get(key, "true")
        text = graph.module.attributes.get(key, default)
        allowed = ["true" in word for word in text.split(",")]
        for index, slot in enumerate(slots):
            if not allowed[index if len(allowed) == len(slots) else 0]:
                yield slot
