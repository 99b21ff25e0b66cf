"""The pin editor's switches: one for each axis of the mesh on each dimension of the value."""

from __future__ import annotations

from collections.abc import Sequence

from inspector.passes.pinning import PinButton, PinForm, SwitchRow
from inspector.sharding.hlo_text import format_hlo
from inspector.sharding.mesh import AxisRef, Mesh
from inspector.sharding.sharding import Sharding, closed_sharding
from inspector.sharding.short_text import format_short

_SUBJECT = "sharding"


def sharding_form(shape: Sequence[object], current: Sharding | None, mesh: Mesh | None) -> PinForm:
    if mesh is None:
        hint = "Give a mesh in the toolbar, or type a sharding such as `{devices=[2,1]<=[2]}`."
        return PinForm(_SUBJECT, (), "", hint)
    is_on_mesh = current is not None and current.mesh == mesh and bool(current.dims)
    dim_axes = [dim.axes for dim in current.dims] if current and is_on_mesh else [()] * len(shape)

    def switch(dim: int, axis: AxisRef) -> PinButton:
        """A switch that takes the axis off this dimension, or moves it here as the most minor."""
        is_on = any(part.name == axis.name for part in dim_axes[dim])
        rest = [tuple(part for part in axes if part.name != axis.name) for axes in dim_axes]
        rest[dim] += () if is_on else (axis,)
        return PinButton(axis.name, format_short(closed_sharding(mesh, rest)), is_on)

    rows = [
        SwitchRow(f"dim {dim}: {size}", [switch(dim, axis) for axis in mesh.axes if axis.size > 1])
        for dim, size in enumerate("?" if size is None else size for size in shape)
    ]
    if current and current.axes and not is_on_mesh:
        return PinForm(_SUBJECT, rows, format_hlo(current))
    return PinForm(_SUBJECT, rows, format_short(closed_sharding(mesh, dim_axes)))
