"""Shardings as JAX's users write them: `P("fsdp", None)`."""

from __future__ import annotations

import re

from inspector.sharding.mesh import AxisRef, Mesh, merge_sub_axes
from inspector.sharding.sharding import (
    DimAxes,
    DimSharding,
    Sharding,
    ShardingKind,
    closed_sharding,
)
from inspector.sharding.short_text import format_short
from inspector.sharding.tokens import Tokens

_OPENING = re.compile(r"(?:^|\b(?:P|PS|PartitionSpec)\s*)(?=\()")
"""Without a name it is a plain tuple, as torch_xla's `mark_sharding` takes."""


def is_partition_spec(text: str) -> bool:
    return not text.startswith(("{", "[", "<", "#", '"')) and _OPENING.search(text) is not None


def read_partition_spec(text: str, mesh: Mesh, rank: int = 0) -> Sharding:
    """Read a spec, alone or inside a `NamedSharding(…)`. Dimensions that it omits are not split."""
    opening = _OPENING.search(text)
    start = opening.end() if opening else 0
    tokens = Tokens(re.sub(r",\s*\)", ")", text[start:]))

    def axis() -> AxisRef:
        return tokens.axis(mesh)

    def dim_sharding() -> DimSharding:
        if tokens.take("None"):
            return DimSharding()
        if tokens.peek().endswith("UNCONSTRAINED"):
            tokens.name()
            return DimSharding(is_open=True)
        is_several = tokens.peek() in ("(", "[")
        axes = tokens.enclosed(tokens.peek(), axis) if is_several else [axis()]
        return DimSharding(merge_sub_axes(axes))

    dims = tokens.enclosed("(", dim_sharding)
    if "(" not in text[:start]:
        tokens.expect_end()
    return Sharding(mesh, (*dims, *(DimSharding() for _ in range(len(dims), rank))))


def format_partition_spec(sharding: Sharding) -> str | None:
    """None if no spec says the same, as for a part of an axis or a value on one device."""
    is_plain = sharding.kind in (ShardingKind.TILED, ShardingKind.REPLICATED)
    if not is_plain or not all(map(sharding.mesh.is_full_axis, sharding.axes)):
        return None
    entries = []
    for axes in sharding.dim_axes if sharding.axes else ():
        names = ", ".join(f'"{axis.name}"' for axis in axes)
        entries.append(f"({names})" if len(axes) > 1 else names or "None")
    return f"P({', '.join(entries)})"


def format_spec(mesh: Mesh, dim_axes: DimAxes) -> str:
    """A `PartitionSpec` if the mesh's axes have the user's names, and otherwise the short form."""
    sharding = closed_sharding(mesh, dim_axes)
    return (mesh.is_named and format_partition_spec(sharding)) or format_short(sharding)
