"""A mesh arranges devices along named axes."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeAlias, TypeVar

from inspector.limits import DEFAULT_LIMITS, Limits
from inspector.sharding.errors import ShardingError
from inspector.sharding.iota import StridedDim, strided_offsets

T = TypeVar("T")


class AxisRef(NamedTuple):
    """A mesh axis, or Shardy's sub-axis: the middle of the axis as `[pre_size, size, rest]`."""

    name: str
    pre_size: int
    size: int

    @property
    def next_pre_size(self) -> int:
        """The `pre_size` of the sub-axis that follows this one."""
        return self.pre_size * self.size

    def conflicts_with(self, other: AxisRef) -> bool:
        """Whether one sharding cannot use both: they overlap, or split the axis incompatibly."""
        major, minor = (self, other) if self.pre_size <= other.pre_size else (other, self)
        return self.name == other.name and (
            minor.pre_size % major.next_pre_size != 0 or self == other
        )

    def split(self, size: int) -> tuple[AxisRef, AxisRef]:
        """Split into a major sub-axis of this size and the minor rest."""
        return self._replace(size=size), AxisRef(self.name, self.pre_size * size, self.size // size)


AxisList: TypeAlias = tuple[AxisRef, ...]
"""Major first."""


def num_shards(axes: Iterable[AxisRef]) -> int:
    return math.prod(axis.size for axis in axes)


def merge_sub_axes(axes: Iterable[AxisRef]) -> AxisList:
    """The axes, with consecutive sub-axes of one axis merged."""
    joined: list[AxisRef] = []
    for axis in axes:
        if joined and joined[-1].name == axis.name and joined[-1].next_pre_size == axis.pre_size:
            joined[-1] = joined[-1]._replace(size=joined[-1].size * axis.size)
        else:
            joined.append(axis)
    return tuple(joined)


@dataclass(frozen=True)
class Mesh:
    """Devices arranged along named axes. Make one with `mesh_of`.

    As in Shardy, a mesh without axes is maximal if it lists a device, and otherwise is the empty
    mesh, which is compatible with any other.
    """

    shape: tuple[tuple[str, int], ...] = ()
    device_ids: tuple[int, ...] = ()
    """In row-major order. Empty if they count from 0."""
    name: str = field(default="", compare=False)
    is_named: bool = True
    """False if the axes' names were generated for a tile assignment."""

    @cached_property
    def axes(self) -> AxisList:
        return tuple(AxisRef(name, 1, size) for name, size in self.shape)

    @cached_property
    def size(self) -> int:
        return num_shards(self.axes)

    @property
    def devices(self) -> Sequence[int]:
        return self.device_ids or range(self.size)

    def axis(self, name: str, part: tuple[int, int] | None = None) -> AxisRef:
        """The axis `name`, or its sub-axis `(pre_size, size)`."""
        full = dict(self.shape).get(name)
        if full is None:
            existing = f"only {self}" if self.shape else "nor any other"
            raise ShardingError(f"the mesh has no axis `{name}`, {existing}")
        pre_size, size = part or (1, full)
        if part and (pre_size < 1 or size < 2 or full % (pre_size * size)):
            raise ShardingError(f"`{name}` has size {full}, so it has no part ({pre_size}){size}")
        return AxisRef(name, pre_size, size)

    def is_full_axis(self, axis: AxisRef) -> bool:
        return (axis.name, axis.size) in self.shape

    def format_axis(self, axis: AxisRef, quote: str = "") -> str:
        part = "" if self.is_full_axis(axis) else f":({axis.pre_size}){axis.size}"
        return f"{quote}{axis.name}{quote}{part}"

    def strided_dim(self, axis: AxisRef) -> StridedDim:
        """The axis as a strided dimension of the list of devices."""
        start = next(i for i, full in enumerate(self.axes) if full.name == axis.name)
        return StridedDim(num_shards(self.axes[start:]) // axis.next_pre_size, axis.size)

    def unused_axes(self, used: Iterable[AxisRef]) -> AxisList:
        """The axes and sub-axes that `used` leaves out."""
        parts, unused = sorted(used), []
        for full in self.axes:
            pre_size = 1
            for part in (*(p for p in parts if p.name == full.name), AxisRef("", full.size, 1)):
                if part.pre_size > pre_size:
                    unused.append(AxisRef(full.name, pre_size, part.pre_size // pre_size))
                pre_size = max(pre_size, part.next_pre_size)
        return tuple(unused)

    def devices_along(self, axes: Iterable[AxisRef]) -> list[int]:
        """The devices along these axes in row-major order, at index 0 of all other axes."""
        devices = self.devices
        return [
            devices[position] for position in strided_offsets(list(map(self.strided_dim, axes)))
        ]

    def devices_by_shard(self, axes: AxisList) -> tuple[tuple[int, ...], ...]:
        """For each shard of a dimension that has these axes, the devices that hold it."""
        return _rows(
            self.devices_along((*axes, *self.unused_axes(axes))), self.size // num_shards(axes)
        )

    def replica_groups(self, axes: AxisList) -> tuple[tuple[int, ...], ...]:
        """The groups of a collective over these axes: devices that differ only along them."""
        return _rows(self.devices_along((*self.unused_axes(axes), *axes)), num_shards(axes))

    def axes_spanned(self, groups: Iterable[Sequence[int]]) -> tuple[str, ...]:
        """The axes along which the members of some group differ. Empty if one is off the mesh."""
        position = {device: index for index, device in enumerate(self.devices)}
        rows = [[position.get(device, -1) for device in group] for group in groups]
        if any(-1 in row for row in rows):
            return ()
        return tuple(
            axis.name
            for axis, (stride, size) in zip(
                self.axes, map(self.strided_dim, self.axes), strict=True
            )
            if any(len({index // stride % size for index in row}) > 1 for row in rows)
        )

    def __str__(self) -> str:
        return " × ".join(f"{name}={size}" for name, size in self.shape)


def mesh_of(
    shape: Iterable[tuple[str, int]],
    devices: Sequence[int] = (),
    name: str = "",
    *,
    is_named: bool = True,
    limits: Limits = DEFAULT_LIMITS,
) -> Mesh:
    """Validate a mesh and make it."""
    shape = tuple(shape)
    if names := repeated(name for name, _ in shape):
        raise ShardingError(f"the mesh has two axes named `{names[0]}`")
    if any(size < 1 for _, size in shape):
        raise ShardingError("an axis or a dimension of the devices has a size below 1")
    count = math.prod(size for _, size in shape)
    limits.check("devices", count)
    if devices and len(devices) != count:
        raise ShardingError(f"it has room for {count:,} devices, but lists {len(devices):,}")
    if repeats := repeated(devices):
        raise ShardingError(f"device {repeats[0]} is listed twice")
    if min(devices, default=0) < 0:
        raise ShardingError(f"there is no device {min(devices)}")
    is_iota = bool(shape) and list(devices) == list(range(count))
    return Mesh(shape, () if is_iota else tuple(devices), name, is_named)


def require_distinct(mesh: Mesh, axes: Sequence[AxisRef]) -> None:
    for index, axis in enumerate(axes):
        for other in filter(axis.conflicts_with, axes[:index]):
            if other == axis:
                raise ShardingError(f"it uses `{mesh.format_axis(axis)}` twice")
            raise ShardingError(
                f"`{mesh.format_axis(other)}` and `{mesh.format_axis(axis)}` overlap"
            )


def repeated(items: Iterable[T]) -> list[T]:
    return [item for item, count in Counter(items).items() if count > 1]


def _rows(devices: Sequence[int], length: int) -> tuple[tuple[int, ...], ...]:
    return tuple(tuple(devices[i : i + length]) for i in range(0, len(devices), length))
