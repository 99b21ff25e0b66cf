"""XLA's `OpSharding` message, as a real protobuf class. Importing this imports protobuf."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from google.protobuf.message import DecodeError

from inspector.files.protos import message_classes
from inspector.limits import DEFAULT_LIMITS, Limits
from inspector.sharding.errors import ShardingError
from inspector.sharding.iota import IotaAssignment
from inspector.sharding.mesh import AxisList, Mesh, mesh_of
from inspector.sharding.sharding import (
    EMPTY_MESH,
    REPLICATED,
    DimSharding,
    Sharding,
    ShardingKind,
    maximal,
)
from inspector.sharding.tile_assignment import TileAssignment, from_tile_assignment

ENUMS = {
    "OpSharding.Type": "REPLICATED MAXIMAL TUPLE OTHER MANUAL UNKNOWN UNREDUCED",
    "OpSharding.ShardGroupType": "AS LIKE",
}
MESSAGES = {
    "OpSharding": """type=1:OpSharding.Type tile_assignment_dimensions=3* tile_assignment_devices=4*
        tuple_shardings=5:OpSharding* replicate_on_last_tile_dim=6:bool
        last_tile_dims=8:OpSharding.Type* iota_reshape_dims=9* iota_transpose_perm=10:int32*
        is_shard_group=11:bool shard_group_id=12 shard_group_type=13:OpSharding.ShardGroupType
        named_sharding=14:NamedSharding""",
    "NamedSharding": """mesh=2:Mesh dim_shardings=3:DimSharding* replicated_axes=4:AxisRef*
        unreduced_axes=5:AxisRef* manual_axes=7:AxisRef*""",
    "DimSharding": "axes=1:AxisRef* is_closed=2:bool",
    "Mesh": "axes=1:MeshAxis* device_ids=2* iota_transform=3:Iota",
    "MeshAxis": "name=1:bytes size=2",
    "Iota": "reshape_dims=1* transpose_perm=2:int32*",
    "AxisRef": "mesh_axis_index=1 sub_axis_info=2:SubAxis",
    "SubAxis": "pre_size=1 size=2",
}

OpSharding: Any = message_classes("xla", MESSAGES, ENUMS)["OpSharding"]
"""It has TensorFlow's field names and constants, such as `OpSharding.OTHER`."""

_KINDS = {
    getattr(OpSharding, "OTHER" if kind is ShardingKind.TILED else kind.name): kind
    for kind in ShardingKind
}


def read_bytes(data: bytes, limits: Limits = DEFAULT_LIMITS) -> Sharding | tuple[Sharding, ...]:
    """Read a serialized `OpSharding`: one sharding, or a tuple's as one for each leaf."""
    try:
        message = OpSharding.FromString(data)
    except DecodeError:
        raise ShardingError("its bytes are not an OpSharding message") from None
    if message.type == OpSharding.TUPLE:
        return tuple(from_message(leaf, limits) for leaf in message.tuple_shardings)
    return from_message(message, limits)


def from_message(message: Any, limits: Limits = DEFAULT_LIMITS) -> Sharding:
    """Convert an `OpSharding` that is not a tuple."""
    kind = _kind(message.type)
    if message.HasField("named_sharding"):
        sharding = _named(message.named_sharding, limits)
    elif kind is ShardingKind.TILED:
        sharding = from_tile_assignment(_tile_assignment(message, limits), limits)
    elif kind is not ShardingKind.MAXIMAL:
        sharding = Sharding(EMPTY_MESH, kind=kind)
    elif len(message.tile_assignment_devices) == 1:
        sharding = maximal(message.tile_assignment_devices[0])
    else:
        raise ShardingError("a maximal sharding must list exactly one device")
    if not message.is_shard_group:
        return sharding
    relation = "like" if message.shard_group_type == OpSharding.LIKE else "as"
    return replace(sharding, shard_group=f"shard_{relation} {message.shard_group_id}")


def _kind(number: int) -> ShardingKind:
    if number not in _KINDS:
        raise ShardingError(f"a sharding of type {number} is not allowed here")
    return _KINDS[number]


def _tile_assignment(message: Any, limits: Limits) -> TileAssignment:
    iota = IotaAssignment(tuple(message.iota_reshape_dims), tuple(message.iota_transpose_perm))
    devices = iota.devices(limits) if iota.reshape_dims else tuple(message.tile_assignment_devices)
    replicated = (ShardingKind.REPLICATED,) if message.replicate_on_last_tile_dim else ()
    subgroups = tuple(map(_kind, message.last_tile_dims)) or replicated
    return TileAssignment(tuple(message.tile_assignment_dimensions), devices, subgroups)


def _named(message: Any, limits: Limits) -> Sharding:
    order = message.mesh.iota_transform
    iota = IotaAssignment(tuple(order.reshape_dims), tuple(order.transpose_perm))
    devices = iota.devices(limits) if iota.reshape_dims else tuple(message.mesh.device_ids)
    shape = ((axis.name.decode(errors="replace"), axis.size) for axis in message.mesh.axes)
    mesh = mesh_of(shape, devices, limits=limits)
    if not mesh.shape:
        return maximal(devices[0]) if devices else REPLICATED
    dims = tuple(
        DimSharding(_axes(mesh, dim.axes), not dim.is_closed) for dim in message.dim_shardings
    )
    sets = (message.replicated_axes, message.manual_axes, message.unreduced_axes)
    replicated, manual, unreduced = (_axes(mesh, references) for references in sets)
    kind = ShardingKind.TILED if dims else ShardingKind.REPLICATED
    return Sharding(mesh, dims, replicated, manual, unreduced, kind)


def _axes(mesh: Mesh, references: Any) -> AxisList:
    names = {index: axis.name for index, axis in enumerate(mesh.axes)}
    return tuple(
        mesh.axis(
            names.get(axis.mesh_axis_index, f"number {axis.mesh_axis_index}"),
            (part.pre_size, part.size) if (part := axis.sub_axis_info).size else None,
        )
        for axis in references
    )
