"""The one type that every syntax for a sharding is read into."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from inspector.sharding.errors import ShardingError
from inspector.sharding.mesh import AxisList, Mesh, num_shards, require_distinct
from inspector.wording import counted

DimAxes = tuple[AxisList, ...]
"""The axes of each dimension."""


class ShardingKind(StrEnum):
    """The kinds of sharding, named as in HLO. All but `TILED` fit a value of any rank."""

    TILED = "tiled"
    REPLICATED = "replicated"
    MAXIMAL = "maximal"
    """One device, which is the whole mesh, holds everything."""
    MANUAL = "manual"
    """The value's shape is already one device's part."""
    UNREDUCED = "unreduced"
    """Each device holds a term of a sum."""
    UNKNOWN = "unknown"


class DimSharding(NamedTuple):
    """The axes that shard one dimension."""

    axes: AxisList = ()
    is_open: bool = False
    """Propagation may add more minor axes."""
    priority: int | None = None


@dataclass(frozen=True)
class Sharding:
    """How a value is distributed over a mesh. It is replicated along the axes left unmentioned."""

    mesh: Mesh
    dims: tuple[DimSharding, ...] = ()
    replicated: AxisList = ()
    """Axes that propagation may not add."""
    manual: AxisList = ()
    """Along these, each device has data of its own, of the value's shape."""
    unreduced: AxisList = ()
    kind: ShardingKind = ShardingKind.TILED
    shard_group: str = ""
    """HLO's `shard_as 3` or `shard_like 3`: the values in one group are sharded alike."""

    def __post_init__(self) -> None:
        require_distinct(self.mesh, (*self.axes, *self.reserved_axes))
        if any(dim.priority is not None and not (dim.axes or dim.is_open) for dim in self.dims):
            raise ShardingError("a dimension that is closed and not split cannot have a priority")

    @cached_property
    def axes(self) -> AxisList:
        """The axes that shard its dimensions, in the dimensions' order."""
        return tuple(axis for dim in self.dims for axis in dim.axes)

    @property
    def reserved_axes(self) -> AxisList:
        """The axes that cannot be added to a dimension."""
        return (*self.replicated, *self.manual, *self.unreduced)

    @property
    def sharded_dims(self) -> list[int]:
        return [index for index, dim in enumerate(self.dims) if dim.axes]

    @cached_property
    def dim_axes(self) -> DimAxes:
        return tuple(dim.axes for dim in self.dims)

    def shard_counts(self, rank: int) -> tuple[int, ...]:
        return tuple(num_shards(dim.axes) for dim in self.dims) or (1,) * rank

    def validate(self, rank: int | None, device_count: int | None) -> None:
        """Raise unless it fits a value of this rank on this many devices, where those are known."""
        if self.kind is ShardingKind.TILED and rank is not None and rank != len(self.dims):
            dims = counted(len(self.dims), "dimension")
            raise ShardingError(f"it describes {dims}, but the value has {rank}")
        if device_count is None:
            return
        if self.mesh.shape and self.mesh.size not in (device_count, int(self.mesh.is_named)):
            raise ShardingError(
                f"it spreads over {self.mesh.size:,} devices, but the module has {device_count:,}"
            )
        if (last := max(self.mesh.device_ids, default=0)) >= device_count:
            raise ShardingError(f"it names device {last}, but the last is {device_count - 1}")


EMPTY_MESH = Mesh()
REPLICATED = Sharding(EMPTY_MESH, kind=ShardingKind.REPLICATED)


def closed_sharding(mesh: Mesh, dim_axes: Iterable[AxisList]) -> Sharding:
    """A sharding with these axes on its dimensions, to which propagation may add none."""
    return Sharding(mesh, tuple(map(DimSharding, dim_axes)))


def maximal(device: int) -> Sharding:
    if device < 0:
        raise ShardingError(f"there is no device {device}")
    return Sharding(Mesh(device_ids=(device,)), kind=ShardingKind.MAXIMAL)
