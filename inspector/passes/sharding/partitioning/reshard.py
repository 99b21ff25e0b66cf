"""The steps that reshard a value, in the order in which XLA's `ReshardNoCache` tries them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from inspector.sharding.costs import CollectiveKind
from inspector.sharding.mesh import AxisList, AxisRef, Mesh, merge_sub_axes, num_shards
from inspector.sharding.prefixes import dividing_prefix, has_prefix, prefix_avoiding, remove_prefix
from inspector.sharding.sharding import DimAxes


class DeviceGroup(NamedTuple):
    """Devices that share their coordinates along the `outer` axes of a mesh."""

    mesh: Mesh
    outer: AxisList = ()

    @property
    def size(self) -> int:
        return self.mesh.size // num_shards(self.outer)

    def unused(self, dims: Iterable[AxisList]) -> AxisList:
        """The axes along which the group holds copies of a value that is split so."""
        return self.mesh.unused_axes(chain(self.outer, *dims))

    def contains(self, axes: AxisList, part: AxisList) -> bool:
        """Whether all of `part` is among `axes`, in any order."""
        return self.unused([axes, part]) == self.unused([axes])

    def within(self, axes: Iterable[AxisRef]) -> DeviceGroup:
        return DeviceGroup(self.mesh, (*self.outer, *axes))


class ReshardStep(NamedTuple):
    """One collective, or a local slice."""

    kind: CollectiveKind | None
    axes: AxisList
    after: DimAxes
    is_last_resort: bool = False
    """It is the all-gather of XLA's "involuntary full rematerialization"."""


Route = list[ReshardStep]


def shard_counts(dims: Iterable[AxisList]) -> list[int]:
    return [num_shards(axes) for axes in dims]


def deal(axes: Iterable[AxisRef], counts: Iterable[int]) -> DimAxes | None:
    """Give each dimension its number of shards, from the front of the axes. None if they fail."""
    dims, rest = [], list(axes)
    for count in counts:
        taken: list[AxisRef] = []
        for axis in rest:
            taken += dividing_prefix((axis,), count // num_shards(taken))
        if num_shards(taken) != count:
            return None
        majors = {axis[:2]: axis for axis in taken}
        left = (remove_prefix((a,), (majors[a[:2]],)) if a[:2] in majors else (a,) for a in rest)
        rest = list(chain(*left))
        dims.append(merge_sub_axes(taken))
    return tuple(dims)


def route(old: DimAxes, new: DimAxes, group: DeviceGroup, may_swap: bool = True) -> Route:
    """Without `may_swap`, an all-to-all is found only after some other step."""
    found = _efficient_route(old, new, group, may_swap)
    if found is not None:
        return found
    whole: DimAxes = ((),) * len(old)
    return [_gather(old, whole)._replace(is_last_resort=True), _slice(whole, new)]


def _efficient_route(
    old: DimAxes, new: DimAxes, group: DeviceGroup, may_swap: bool = True
) -> Route | None:
    before, after = shard_counts(old), shard_counts(new)
    if before == after:
        return _permutes(old, new)
    if may_swap and (swaps := _swaps(before, after)):
        return _all_to_alls(old, new, swaps)
    if _divides(before, after):
        return _by_slicing(old, new, group)
    if _divides(after, before):
        return _by_gathering(old, new, group)
    for via in _through_shifted_grid(old, new, group):
        return route(old, via, group) + route(via, new, group)
    found = _by_splitting_a_dimension(old, new, group)
    for via in _with_other_replication(old, new, group) if found is None else ():
        if (rest := _efficient_route(via, new, group)) is not None:
            return route(old, via, group) + rest
    return _within_equal_dimensions(old, new, group) if found is None else found


def _divides(coarse: Sequence[int], fine: Sequence[int]) -> bool:
    return not any(map(int.__mod__, fine, coarse))


def _permutes(old: DimAxes, new: DimAxes) -> Route:
    """The permute that puts the same tiles on other devices, if they are on others."""
    moved = (axis for a, b in zip(old, new, strict=True) if a != b for axis in (*a, *b))
    axes = tuple(dict.fromkeys(moved))
    return [ReshardStep(CollectiveKind.COLLECTIVE_PERMUTE, axes, new)] if axes else []


def _gather(old: DimAxes, new: DimAxes) -> ReshardStep:
    return ReshardStep(CollectiveKind.ALL_GATHER, tuple(chain(*map(remove_prefix, old, new))), new)


def _slice(old: DimAxes, new: DimAxes) -> ReshardStep:
    return ReshardStep(None, tuple(chain(*map(remove_prefix, new, old))), new)


def _refined(coarse: DimAxes, fine: DimAxes, group: DeviceGroup) -> DimAxes | None:
    """A layout with the shard counts of `fine` that local slices of `coarse` give."""
    if all(map(has_prefix, fine, coarse)):
        return fine
    ratios = map(int.__floordiv__, shard_counts(fine), shard_counts(coarse))
    added = deal(group.unused(coarse), ratios)
    return added and tuple(map(merge_sub_axes, map(chain, coarse, added)))


def _by_slicing(old: DimAxes, new: DimAxes, group: DeviceGroup) -> Route | None:
    """`ReshardFromPartialReplicateWithDynamicSlice`."""
    via = _refined(old, new, group)
    return None if via is None else [_slice(old, via), *_permutes(via, new)]


def _by_gathering(old: DimAxes, new: DimAxes, group: DeviceGroup) -> Route | None:
    """`ReshardToPartialReplicateWithAllGather`."""
    via = _refined(new, old, group)
    return None if via is None else [*_permutes(old, via), _gather(via, new)]


def _swaps(before: list[int], after: list[int]) -> list[tuple[int, int]]:
    """Pairs of dimensions that exchange their shard counts: one with more, and one with fewer."""
    if sorted(before) != sorted(after):
        return []
    counts, swaps = list(before), []
    while wrong := [dim for dim, count in enumerate(counts) if count != after[dim]]:
        target = min(reversed(wrong), key=counts.__getitem__)
        sources = [dim for dim in wrong if counts[dim] == after[target]]
        if after[target] % counts[target]:
            return []
        is_useful = (lambda n: n > 1) if counts[target] == 1 else counts[target].__eq__
        source = next((dim for dim in sources if is_useful(after[dim])), sources[-1])
        counts[source], counts[target] = counts[target], counts[source]
        swaps.append((source, target))
    return swaps


def _all_to_alls(old: DimAxes, new: DimAxes, swaps: list[tuple[int, int]]) -> Route | None:
    """`ReshardWithAllToAll`. Swaps among different dimensions are made by one collective."""
    dims, steps, busy = list(old), Route(), set[int]()
    for source, target in swaps:
        kept = dividing_prefix(dims[source], num_shards(dims[target]))
        if num_shards(kept) != num_shards(dims[target]):
            return None
        moved = remove_prefix(dims[source], kept)
        dims[source], dims[target] = kept, merge_sub_axes(dims[target] + moved)
        if steps and busy.isdisjoint((source, target)):
            moved = steps.pop().axes + moved
        busy |= {source, target}
        steps.append(ReshardStep(CollectiveKind.ALL_TO_ALL, moved, tuple(dims)))
    return steps + _permutes(tuple(dims), new)


def _through_shifted_grid(old: DimAxes, new: DimAxes, group: DeviceGroup) -> Iterator[DimAxes]:
    """The halfway layout between `[a, b]` and `[-, a]`: `ReshardPartialReplicateWithAllToAll`."""
    for tiled, partial in ((old, new), (new, old)):
        copies = group.unused(partial)
        if copies and tiled[-1] and (*partial, copies) == ((), *tiled):
            yield (*tiled[:-1], ())


def _by_splitting_a_dimension(old: DimAxes, new: DimAxes, group: DeviceGroup) -> Route | None:
    """See a dimension as two, so that part of its axes move: `PatternMatchMergeOrSplitSharding`."""
    before, after = shard_counts(old), shard_counts(new)
    if math.prod(before) != math.prod(after):
        return None
    changed = [(d, a, b) for d, (a, b) in enumerate(zip(before, after, strict=True)) if a != b]
    emptied = [(a, b) for _, a, b in changed if 1 in (a, b)]
    shared = [(d, a, b) for d, a, b in changed if min(a, b) > 1 and max(a, b) % min(a, b) == 0]
    paired = (item for item in shared if any(item[1] * a == item[2] * b for a, b in emptied))
    for dim, a, b in chain(paired, (item for item in shared if item[1] > item[2])):
        halves = [deal(axes[dim], (min(a, b), n // min(a, b))) for axes, n in ((old, a), (new, b))]
        if not (halves[0] and halves[1]):
            return None
        steps = _efficient_route(
            (*old[:dim], *halves[0], *old[dim + 1 :]),
            (*new[:dim], *halves[1], *new[dim + 1 :]),
            group,
        )
        steps = steps and [step._replace(after=_joined(step.after, dim)) for step in steps]
        return steps and steps + _permutes(steps[-1].after, new)
    return None


def _joined(dims: DimAxes, dim: int) -> DimAxes:
    return (*dims[:dim], merge_sub_axes(dims[dim] + dims[dim + 1]), *dims[dim + 2 :])


def _with_other_replication(old: DimAxes, new: DimAxes, group: DeviceGroup) -> Iterator[DimAxes]:
    """`old` with one dimension gathered or sliced, so that it has as many copies as `new`."""
    have, want = group.unused(old), num_shards(group.unused(new))
    for dim, axes in enumerate(old):
        if axes and num_shards(axes) * num_shards(have) == want:
            yield (*old[:dim], (), *old[dim + 1 :])
            return
        if have and want == 1 and not axes and num_shards(new[dim]) % num_shards(have) == 0:
            yield (*old[:dim], have, *old[dim + 1 :])
            return


def _within_equal_dimensions(old: DimAxes, new: DimAxes, group: DeviceGroup) -> Route | None:
    """Reshard inside the groups that the dimensions with unchanged shard counts make."""
    kept = [a if num_shards(a) == num_shards(b) else () for a, b in zip(old, new, strict=True)]
    if not any(kept):
        return None
    source, target = (
        tuple(() if same else axes for same, axes in zip(kept, dims, strict=True))
        for dims in (old, new)
    )
    inner = group.within(chain(*kept))
    aligned = avoiding(target, inner, source)
    if aligned is None:
        return None
    steps = [
        step._replace(after=tuple(map(tuple.__add__, kept, step.after)))
        for step in route(source, aligned, inner)
    ]
    return steps + _permutes(steps[-1].after, new)


def avoiding(dims: DimAxes, group: DeviceGroup, model: DimAxes) -> DimAxes | None:
    """The layout if it fits in the group, or else one with its shard counts on `model`'s axes.

    This is what `AlignGroupsWith` does to the sharding inside each group.
    """
    if all(prefix_avoiding(axes, group.outer) == axes for axes in dims):
        return dims
    return deal(chain(*model, group.unused(model)), shard_counts(dims))
