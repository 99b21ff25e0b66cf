"""Departures in how parameters, optimizer state and caches are stored.

Each function yields the likeliest first.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from statistics import median

from inspector.graph.model_paths import without_numbers
from inspector.passes.sharding import codes
from inspector.passes.sharding.plans.departure import (
    Departure,
    largest_first,
    name_group,
    quote_layout,
)
from inspector.passes.sharding.plans.model import ShardedModel, names_of
from inspector.passes.sharding.plans.peers import Peers
from inspector.passes.sharding.plans.recognition import TENSOR_STRATEGIES, Plan, Strategy
from inspector.sharding.costs import buffer_of
from inspector.sharding.mesh import num_shards
from inspector.sharding.partition_spec import format_spec
from inspector.sharding.sharding import DimAxes
from inspector.sharding.short_text import format_axes
from inspector.wording import counted, format_bytes

LARGE_BYTES = 64 << 20
_NEGLIGIBLE = 0.01
"""The share of the optimizer state, or of the traffic, that is not worth a warning."""


def split_layers(model: ShardedModel, plan: Plan) -> Iterator[Departure]:
    """Stacked layers that are split along the dimension which a loop steps through."""
    split = {
        weight.value: (weight, dim)
        for weight in (*model.parameters, *model.caches)
        if model.axes(weight.value)
        for dim in weight.uses.stacks
        if names_of(model.axes(weight.value, [dim]))
    }
    slices = {node for weight, dim in split.values() for node in weight.uses.stacks[dim]}
    ledger = model.analysis.ledger
    cost = sum(entry.total for entry in ledger.entries if entry.node in slices)
    if cost <= _NEGLIGIBLE * ledger.total:
        return
    peers = Peers(model, plan)
    fixes = largest_first(model, {v: peers.moved_off(*found) for v, found in split.items()})
    first, (weight, dim) = next(iter(fixes)), split[next(iter(fixes))]
    axes = format_axes(model.mesh, model.axes(first, [dim]))
    yield Departure(
        codes.LAYERS_SPLIT,
        fixes,
        "the stack of layers is split",
        f"{name_group(model, [*fixes])} is split over `{axes}` along dimension {dim}, which "
        f"indexes its {weight.buffer.shape[dim]:,} layers. Each layer must be fetched from the "
        f"devices that hold it, which costs {format_bytes(cost)} per device.",
        f"Split a dimension within the layer: {_give(model, fixes)}.",
    )


def transposed_specs(model: ShardedModel, plan: Plan) -> Iterator[Departure]:
    """Matrices that have a tensor-parallel axis on other features than their peers do."""
    groups: dict[tuple[object, str, int, int], list[tuple[float, int]]] = {}
    transfers = (
        t.transfer for t in model.analysis.traffic if t.transfer.code is not codes.REDUCTION
    )
    moved = {axis.name for transfer in transfers for move in transfer.moves for axis in move.axes}
    tensor_axes = sorted(plan.axes(*TENSOR_STRATEGIES) & moved)
    matrices = [w for w in model.parameters if w.is_matrix and not w.is_table]
    peers = Peers(model, plan)
    for axis, weight in ((axis, weight) for axis in tensor_axes for weight in matrices):
        if (old := model.dim_with(weight.value, axis)) is None:
            continue
        shape, layout = weight.buffer.shape, model.layout(weight.value)
        free = (dim for dim in range(len(shape)) if dim not in weight.uses.stacks)
        shares = {dim: peers.share(weight, dim, axis) for dim in free}
        new = max(shares, key=lambda dim: (shares[dim], shape[dim]))
        margin = shares[new] - shares.get(old, 1)
        if margin > 0 and shares[new] >= 0.5 and _divides(shape, _swapped(layout, old, new)):
            key = (shape, layout), axis, old, new
            groups.setdefault(key, []).append((margin, weight.value))
    for (_, axis, old, new), group in sorted(groups.items(), key=lambda item: -max(item[1])[0]):
        yield _transposed(model, peers, [value for _, value in group], axis, old, new)


def _transposed(
    model: ShardedModel, peers: Peers, values: list[int], axis: str, old: int, new: int
) -> Departure:
    layout, names = model.layout(values[0]), model.analysis.job.names
    fixes = dict.fromkeys(values, _swapped(layout, old, new))
    peer = peers.example(values[0], new, axis)
    reason = f"related weights do not use `{axis}` on dimension {old}"
    if peer is not None:
        reason = (
            f"`{names.short(peer)}`, which shares its dimension {new}, splits that over `{axis}`"
        )
    return Departure(
        codes.TRANSPOSED,
        fixes,
        f"the spec of `{names.short(values[0])}` is transposed",
        f"{name_group(model, values)} is {quote_layout(model.mesh, layout)}, but {reason}. "
        "Activations or weights must move wherever it is used.",
        f"Swap dimensions {min(old, new)} and {max(old, new)}: {_give(model, fixes)}.",
        is_certain=False,
    )


def odd_specs(model: ShardedModel, plan: Plan) -> Iterator[Departure]:
    """Parameters that are split otherwise than most of their namesakes in the other layers."""
    names, namesakes = model.analysis.job.names, dict[object, list[int]]()
    for weight in model.parameters:
        if name := names.model_name(weight.value):
            namesakes.setdefault((without_numbers(name), weight.buffer), []).append(weight.value)
    for values in namesakes.values():
        ((usual, count),) = Counter(map(model.layout, values)).most_common(1)
        odd = [value for value in values if model.layout(value) != usual]
        if 0 < len(odd) < count:
            fixes = dict.fromkeys(odd, usual)
            yield Departure(
                codes.ODD_SPEC,
                fixes,
                f"`{names.short(odd[0])}` is not split like the other layers",
                f"{name_group(model, odd)} is {quote_layout(model.mesh, model.layout(odd[0]))}, "
                f"but in {count:,} other layers it is {quote_layout(model.mesh, usual)}.",
                f"Split it like them: {_give(model, fixes)}.",
                is_certain=False,
            )


def unsplit_parameters(model: ShardedModel, plan: Plan) -> Iterator[Departure]:
    """Large matrices that are replicated, in a plan that splits the others."""
    matrices = [weight for weight in model.parameters if weight.is_matrix]
    split = [model.size(w.value) for w in matrices if names_of(model.axes(w.value))]
    if not (split and plan.axes(Strategy.FSDP, *TENSOR_STRATEGIES)):
        return
    least = min(LARGE_BYTES, median(split)) if plan.axes(Strategy.FSDP) else LARGE_BYTES
    whole = [w for w in matrices if not names_of(model.axes(w.value))]
    if not (large := [weight for weight in whole if model.size(weight.value) >= least]):
        return
    peers = Peers(model, plan)
    fixes = largest_first(model, {w.value: peers.usual_layout(w) for w in large})
    total = format_bytes(sum(map(model.size, fixes)))
    yield Departure(
        codes.REPLICATED,
        fixes,
        f"`{model.analysis.job.names.short(next(iter(fixes)))}` is replicated",
        f"{name_group(model, [*fixes])} is replicated, though the plan splits "
        f"{counted(len(split), 'other matrix', 'other matrices')}. "
        f"Each of {model.mesh.size:,} devices holds all {total}.",
        f"Split it like them: {_give(model, fixes)}.",
    )


def stray_optimizer_state(model: ShardedModel, plan: Plan) -> Iterator[Departure]:
    """State that lacks a split of its parameter's. To be split further, as in ZeRO, is in order."""
    job, types = model.analysis.job, model.analysis.graph.types
    owners = {s: p for s, p in job.inputs.owners.items() if model.shape(s) == model.shape(p)}

    def follows(state: int) -> bool:
        pairs = zip(model.layout(state), model.layout(owners[state]), strict=True)
        return all(names_of(own) >= names_of(wanted) for own, wanted in pairs)

    fixes = largest_first(model, {s: model.layout(p) for s, p in owners.items() if not follows(s)})
    if sum(map(model.size, fixes)) <= _NEGLIGIBLE * sum(map(model.size, owners)):
        return
    first = next(iter(fixes))
    held = sum(buffer_of(types[state]).tile_bytes(model.layout(state)) for state in fixes)
    needed = sum(buffer_of(types[state]).tile_bytes(layout) for state, layout in fixes.items())
    own = quote_layout(model.mesh, model.layout(first)) if model.axes(first) else "replicated"
    memory = (
        f"Each device holds {format_bytes(held)} where {format_bytes(needed)} would be enough, and "
    )
    yield Departure(
        codes.STRAY_STATE,
        fixes,
        "the optimizer state is not sharded like its parameters",
        f"{name_group(model, [*fixes])} is {own}, but its parameter "
        f"`{job.names.short(owners[first])}` is {quote_layout(model.mesh, fixes[first])}. "
        f"{memory if held > needed else 'So '}every update moves data between the two shardings.",
        "Give the optimizer state the shardings of its parameters, in both `in_shardings` and "
        "`out_shardings`.",
    )


def misplaced_caches(model: ShardedModel, plan: Plan) -> Iterator[Departure]:
    """Caches that are not split like the batch and the heads that are written into them."""
    peers = Peers(model, plan)
    usual = {cache.value: peers.activation_layout(cache) for cache in model.caches}
    fixes = {
        value: layout
        for value, layout in usual.items()
        if layout != model.layout(value)
        and num_shards(axis for axes in layout for axis in axes) >= num_shards(model.axes(value))
    }
    if fixes:
        first = next(iter(fixes))
        yield Departure(
            codes.CACHE_SPLIT,
            fixes,
            f"the cache is {'split on the wrong dimension' if model.axes(first) else 'replicated'}",
            f"The cache {name_group(model, [*fixes])} is "
            f"{quote_layout(model.mesh, model.layout(first))}, but the batch and the weights "
            f"cause its entries to be computed as {quote_layout(model.mesh, fixes[first])}. Data "
            "moves at every step.",
            f"Split it like its entries: {_give(model, fixes)}.",
            is_certain=False,
        )


def _give(model: ShardedModel, fixes: dict[int, DimAxes]) -> str:
    value, layout = next(iter(fixes.items()))
    rest = ", and so on" if len({*fixes.values()}) > 1 else ""
    return (
        f"`{format_spec(model.mesh, layout)}` for `{model.analysis.job.names.short(value)}`{rest}"
    )


def _swapped(layout: DimAxes, first: int, second: int) -> DimAxes:
    other = {first: second, second: first}
    return tuple(layout[other.get(dim, dim)] for dim in range(len(layout)))


def _divides(shape: tuple[int, ...], layout: DimAxes) -> bool:
    return all(size % num_shards(axes) == 0 for size, axes in zip(shape, layout, strict=True))
