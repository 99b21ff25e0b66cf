"""Converts shardings to another mesh, and finds a mesh that many tile assignments share."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from inspector.sharding.errors import ShardingError
from inspector.sharding.iota import StridedDim, as_strided
from inspector.sharding.mesh import AxisList, AxisRef, Mesh, mesh_of
from inspector.sharding.sharding import Sharding

_MOST_ORDERS_TRIED = 8


def convert_to_mesh(sharding: Sharding, mesh: Mesh) -> Sharding | None:
    """The sharding on `mesh` that puts the same tiles on the same devices, if there is one."""
    found = _strided_dims(sharding, mesh.devices)
    if found is None:
        return None
    try:
        *dims, manual, unreduced = (
            tuple(axis for dim in strided for axis in _to_axes(dim, mesh)) for strided in found
        )
        new_dims = (old._replace(axes=axes) for old, axes in zip(sharding.dims, dims, strict=True))
        kind, group = sharding.kind, sharding.shard_group
        return Sharding(mesh, tuple(new_dims), (), manual, unreduced, kind, group)
    except ShardingError:
        return None


def common_meshes(shardings: Iterable[Sharding]) -> dict[Sharding, Sharding]:
    """Convert tile assignments to as few meshes as can be found, with axes `a`, `b` and so on."""
    remaining = list(dict.fromkeys(shardings))
    converted: dict[Sharding, Sharding] = {}
    names = (chr(ord("a") + i % 26) + str(i // 26 or "") for i in range(1 << 30))
    while remaining:
        orders = [sorted(remaining[0].mesh.devices), *(s.mesh.devices for s in remaining)]
        tried = dict.fromkeys(map(tuple, orders[:_MOST_ORDERS_TRIED]))
        fits = (_compatible_strides(remaining, order) for order in tried)
        order, strides, compatible = max(fits, key=lambda fit: len(fit[2]))
        sizes = [major // minor for major, minor in pairwise(sorted(strides, reverse=True))]
        mesh = mesh_of([(next(names), size) for size in sizes], order, is_named=False)
        for sharding in compatible or remaining[:1]:
            converted[sharding] = convert_to_mesh(sharding, mesh) or sharding
        remaining = [sharding for sharding in remaining if sharding not in converted]
    return converted


def resize_to_mesh(sharding: Sharding, mesh: Mesh) -> Sharding:
    """The sharding with the same axis names, on a mesh where they may have other sizes."""

    def resize(axes: AxisList) -> AxisList:
        return tuple(
            mesh.axis(a.name, None if sharding.mesh.is_full_axis(a) else (a.pre_size, a.size))
            for a in axes
        )

    return replace(
        sharding,
        mesh=mesh,
        dims=tuple(dim._replace(axes=resize(dim.axes)) for dim in sharding.dims),
        replicated=resize(sharding.replicated),
        manual=resize(sharding.manual),
        unreduced=resize(sharding.unreduced),
    )


def _compatible_strides(
    shardings: Sequence[Sharding], order: Sequence[int]
) -> tuple[Sequence[int], set[int], list[Sharding]]:
    """The device order, the strides that split it into axes, and the shardings that fit those."""
    strides, compatible = {1, len(order)}, []
    for sharding in shardings:
        if (found := _strided_dims(sharding, order)) is not None:
            more = {bound for strided in found for s, size in strided for bound in (s, s * size)}
            if all(major % minor == 0 for minor, major in pairwise(sorted(strides | more))):
                strides |= more
                compatible.append(sharding)
    return order, strides, compatible


def _strided_dims(sharding: Sharding, order: Sequence[int]) -> list[list[StridedDim]] | None:
    """Each dimension's axes, then the manual and the unreduced ones, as strides into `order`."""
    if sorted(order) != sorted(sharding.mesh.devices):
        return None
    position = {device: index for index, device in enumerate(order)}
    found = []
    for axes in (*(dim.axes for dim in sharding.dims), sharding.manual, sharding.unreduced):
        shards = sharding.mesh.devices_by_shard(axes)
        firsts = [min(map(position.__getitem__, shard)) for shard in shards]
        if (strided := as_strided(firsts)) is None:
            return None
        offsets = [0] * len(order)
        for stride, size in strided:
            offsets = [offset + p // stride % size * stride for p, offset in enumerate(offsets)]
        pairs = zip(shards, firsts, strict=True)
        if any(offsets[position[device]] != first for shard, first in pairs for device in shard):
            return None
        found.append(strided)
    return found


def _to_axes(dim: StridedDim, mesh: Mesh) -> Iterator[AxisRef]:
    top = dim.stride * dim.size
    for axis in mesh.axes:
        stride = mesh.strided_dim(axis).stride
        low, high = max(stride, dim.stride), min(stride * axis.size, top)
        if low < high:
            if high % low or low % stride or stride * axis.size % high:
                raise ShardingError("the mesh's axes do not divide the grid")
            yield AxisRef(axis.name, stride * axis.size // high, high // low)
