"""Reads a sharding in whichever syntax it is written in."""

from __future__ import annotations

import re
from collections.abc import Mapping

from inspector.limits import DEFAULT_LIMITS, Limits
from inspector.sharding.errors import ShardingError
from inspector.sharding.hlo_text import read_hlo
from inspector.sharding.mesh import Mesh
from inspector.sharding.partition_spec import is_partition_spec, read_partition_spec
from inspector.sharding.sharding import REPLICATED, Sharding
from inspector.sharding.shardy_text import read_shardy
from inspector.sharding.short_text import read_short

_ESCAPE = re.compile(rb"\\(?:([0-9a-fA-F]{2})|(.))", re.DOTALL)
_CONTROLS = {b"n": b"\n", b"t": b"\t"}


def read_sharding(
    text: str,
    meshes: Mapping[str, Mesh] | None = None,
    limits: Limits = DEFAULT_LIMITS,
    rank: int = 0,
) -> Sharding | tuple[Sharding, ...]:
    """One sharding, or one for each leaf of a tuple or each result of an op.

    `meshes` are by name. The short form `[data, -]` and a `PartitionSpec` are read on the first
    of them, and the latter is filled up to `rank` dimensions.
    """
    text, meshes = text.strip(), meshes or {}
    if text.startswith('"'):
        data = _unescaped(text[1:].removesuffix('"'))
        if not data.startswith((b"{", b"#sdy")):
            return _read_serialized(data, limits)
        text = data.decode(errors="replace")
    if re.match(r"#|<|\[\s*[<#]", text):
        return read_shardy(text, meshes.get, limits)
    if not (text.startswith("[") or is_partition_spec(text)):
        return read_hlo(text if text.startswith("{") else f"{{{text}}}", limits)
    if not meshes:
        raise ShardingError("there is no mesh whose axes it could name; give one with --mesh")
    mesh = next(iter(meshes.values()))
    return read_short(text, mesh) if text.startswith("[") else read_partition_spec(text, mesh, rank)


def format_serialized(data: bytes) -> str:
    """A serialized `OpSharding` as MLIR writes it, which `read_sharding` reads."""
    return '"' + "".join(f"\\{byte:02X}" for byte in data) + '"'


def _unescaped(text: str) -> bytes:
    def byte(escape: re.Match[bytes]) -> bytes:
        return bytes([int(escape[1], 16)]) if escape[1] else _CONTROLS.get(escape[2], escape[2])

    return _ESCAPE.sub(byte, text.encode(errors="replace"))


def _read_serialized(data: bytes, limits: Limits) -> Sharding | tuple[Sharding, ...]:
    if not data:
        return REPLICATED
    from inspector.sharding.op_sharding import read_bytes  # protobuf is slow to import.

    return read_bytes(data, limits)
