"""A tensor on its way through the partitioner, like XLA's `PartitionedHlo`."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple, TypeAlias

from inspector.passes.sharding.partitioning.reshard import DeviceGroup, ReshardStep, avoiding, route
from inspector.sharding.costs import BufferShape, CollectiveKind
from inspector.sharding.mesh import AxisList, merge_sub_axes, num_shards
from inspector.sharding.prefixes import prefix_avoiding, remove_prefix
from inspector.sharding.sharding import DimAxes

Label: TypeAlias = Hashable
"""Names a dimension as einsum does. Dimensions of an op's tensors correspond if they share one."""
AxesByLabel: TypeAlias = Mapping[Label, AxisList]


class Move(NamedTuple):
    """One collective on a tensor, or a local slice of it."""

    kind: CollectiveKind | None
    axes: AxisList
    bytes: int
    """What one device receives."""
    source: DimAxes
    target: DimAxes
    is_last_resort: bool = False
    """It is the all-gather of XLA's "involuntary full rematerialization"."""
    outer: AxisList = ()
    """The axes along which the devices were already grouped when XLA made it."""


@dataclass(frozen=True, slots=True)
class PartitionedTensor:
    """How a group of devices holds a tensor, and the moves that brought it there.

    The partitioner splits the devices into groups along the axes on which an op's tensors agree,
    and then solves the smaller problem inside a group.
    """

    buffer: BufferShape
    labels: tuple[Label, ...]
    group: DeviceGroup
    outer_dims: DimAxes
    """The axes that split the tensor between groups."""
    dims: DimAxes
    """The axes that split it further, inside a group."""
    moves: tuple[Move, ...] = ()

    @property
    def layout(self) -> DimAxes:
        return self._whole(self.dims)

    @property
    def by_label(self) -> dict[Label, AxisList]:
        return dict(zip(self.labels, self.dims, strict=True))

    @property
    def tiles(self) -> int:
        return num_shards(chain(*self.dims))

    @property
    def copies(self) -> AxisList:
        """The axes along which the group holds copies."""
        return self.group.unused(self.dims)

    @property
    def tile_bytes(self) -> int:
        return self.buffer.tile_bytes(self.layout)

    @property
    def group_bytes(self) -> int:
        return self.buffer.tile_bytes(self.outer_dims)

    def size(self, label: Label) -> int:
        return self.buffer.shape[self.labels.index(label)]

    def only(self, labels: Iterable[Label]) -> dict[Label, AxisList]:
        own = self.by_label
        return {label: own[label] for label in labels if label in own}

    def axes(self, labels: Iterable[Label]) -> AxisList:
        return tuple(chain(*self.only(labels).values()))

    def shards(self, labels: Iterable[Label]) -> int:
        return num_shards(self.axes(labels))

    def without(self, labels: Iterable[Label]) -> DimAxes:
        return self.laid_out(self.by_label | dict.fromkeys(labels, ()))

    def laid_out(self, axes: AxesByLabel) -> DimAxes:
        """This tensor's dimensions with the axes that their labels have in `axes`."""
        return tuple(axes.get(label, ()) for label in self.labels)

    def aligned(self, axes: AxesByLabel, model: PartitionedTensor) -> DimAxes | None:
        """The layout with these axes on these dimensions, and its shard counts on the others."""
        rest = avoiding(
            self.without(axes), self.group.within(chain(*axes.values())), model.without(axes)
        )
        return None if rest is None else tuple(map(tuple.__add__, self.laid_out(axes), rest))

    # Each of these gives the tensor after a change.

    def assuming(self, dims: DimAxes) -> PartitionedTensor:
        """The tensor as if it had this layout, as a result does that is yet to be computed."""
        return replace(self, dims=dims)

    def resharded(self, dims: DimAxes, may_swap: bool = True) -> PartitionedTensor:
        tensor = self
        for step in route(self.dims, dims, self.group, may_swap):
            made = _moves(self.buffer, step, tensor.layout, self._whole(step.after))
            moves = tuple(move._replace(outer=self.group.outer) for move in made)
            tensor = replace(tensor, dims=step.after, moves=tensor.moves + moves)
        return tensor

    def retiled(self, dims: DimAxes) -> PartitionedTensor:
        """Reshard between an op's own layout and one that a handler has made as a tile assignment.

        Between that and Shardy's named axes XLA finds no all-to-all if there are copies, and falls
        back on an involuntary full rematerialization.
        """
        is_named = self.group.mesh.is_named and not self.group.outer
        return self.resharded(dims, may_swap=not (is_named and self.copies))

    def like(self, other: PartitionedTensor) -> PartitionedTensor:
        return self.resharded(self.laid_out(other.by_label))

    def replicated(self) -> PartitionedTensor:
        return self.resharded(self.laid_out({}))

    def exchanged(self, kind: CollectiveKind, axes: AxisList, part: int) -> PartitionedTensor:
        """After a collective on `part` bytes of each tile, which leaves the layout as it is."""
        size = kind.received(part, num_shards(axes))
        move = Move(kind, axes, size, self.layout, self.layout)
        return replace(self, moves=(*self.moves, move)) if size else self

    def all_reduced(self, axes: AxisList) -> PartitionedTensor:
        return self.exchanged(CollectiveKind.ALL_REDUCE, axes, self.tile_bytes)

    def inside(self, axes: AxesByLabel) -> PartitionedTensor:
        """The tensor in one of the groups that these axes make. It has them, or has copies."""
        outer = self.laid_out(axes)
        group, dims = self.group.within(chain(*axes.values())), map(remove_prefix, self.dims, outer)
        return replace(self, group=group, outer_dims=self._whole(outer), dims=tuple(dims))

    def outside(self, parent: PartitionedTensor) -> PartitionedTensor:
        """The reverse of `inside`, which was called on `parent`."""
        dims = tuple(map(remove_prefix, self.layout, parent.outer_dims))
        return replace(parent, dims=dims, moves=self.moves)

    def _whole(self, dims: DimAxes) -> DimAxes:
        return tuple(map(merge_sub_axes, map(chain, self.outer_dims, dims)))


def _moves(buffer: BufferShape, step: ReshardStep, old: DimAxes, new: DimAxes) -> Iterator[Move]:
    kind, axes = step.kind, step.axes
    if kind is CollectiveKind.ALL_GATHER:
        # Where most tiles are only padding, each device writes its part into zeros to be summed.
        via = tuple(
            b if size and 2 * size <= num_shards(a) else a
            for size, a, b in zip(buffer.shape, old, new, strict=True)
        )
        if summed := tuple(chain(*map(remove_prefix, old, via))):
            size = CollectiveKind.ALL_REDUCE.received(buffer.tile_bytes(via), num_shards(summed))
            yield Move(CollectiveKind.ALL_REDUCE, summed, size, old, via)
            old, axes = via, tuple(chain(*map(remove_prefix, via, new)))
    if axes:
        size = kind.received(buffer.tile_bytes(old), num_shards(axes)) if kind else 0
        yield Move(kind, axes, size, old, new, step.is_last_resort)


def merged(first: DimAxes, second: DimAxes) -> DimAxes:
    """`first`, with what it can take of `second` on its whole dimensions."""
    used = tuple(chain(*first))
    pairs = zip(first, second, strict=True)
    return tuple(own or prefix_avoiding(other, used) for own, other in pairs)
