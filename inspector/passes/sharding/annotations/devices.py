"""Resolves the number of devices and the meshes, and validates each annotation against them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable

from inspector.errors import OptionError
from inspector.passes.job import Job
from inspector.passes.sharding import DEVICES, MESH
from inspector.passes.sharding.annotations.manual import is_shard_boundary
from inspector.passes.sharding.annotations.reading import Annotations
from inspector.sharding.errors import ShardingError
from inspector.sharding.hlo_text import format_hlo
from inspector.sharding.mesh import Mesh, mesh_of
from inspector.sharding.mesh_conversion import common_meshes, convert_to_mesh, resize_to_mesh
from inspector.sharding.sharding import Sharding, ShardingKind
from inspector.sharding.short_text import read_short_mesh


def resolve_devices(job: Job, annotations: Annotations) -> None:
    """Set the device count, drop the invalid shardings, and put the most used mesh first."""
    stated = _partitions(job)
    annotations.device_count = stated or _implied_count(annotations) or job.integer(DEVICES)
    job.limits.check("devices", annotations.device_count or 0)
    _validate(annotations, is_stated=stated is not None)
    converted = assign_meshes(annotations.shardings.values(), main_mesh(annotations))
    _rewrite(annotations, lambda sharding: converted.get(sharding, sharding))
    if text := job.text(MESH):
        try:
            _apply_mesh_option(annotations, read_short_mesh(text, job.limits), job)
        except ShardingError as error:
            raise OptionError(f"--mesh `{text}` cannot be used: {error}.") from None


def main_mesh(annotations: Annotations) -> Mesh | None:
    return next((mesh for mesh in annotations.meshes.values() if mesh.shape), None)


def assign_meshes(shardings: Iterable[Sharding], mesh: Mesh | None) -> dict[Sharding, Sharding]:
    """Convert tile assignments to this mesh where possible, and the rest to generated meshes."""
    unnamed = dict.fromkeys(sharding for sharding in shardings if not sharding.mesh.is_named)
    converted = {s: new for s in unnamed if mesh and (new := convert_to_mesh(s, mesh))}
    return converted | common_meshes(s for s in unnamed if s not in converted)


def _partitions(job: Job) -> int | None:
    """The module's partition count, unless it is 1, which exporters write if they do not know."""
    attributes = job.graph.module.attributes
    text = attributes.get("num_partitions") or attributes.get("mhlo.num_partitions", "")
    count = re.match(r"[0-9]{1,18}", text)
    return int(count[0]) if count and int(count[0]) > 1 else None


def _implied_count(annotations: Annotations) -> int | None:
    """The size of the largest named mesh, or else the commonest size of a tile assignment."""
    meshes = [*annotations.meshes.values(), *(s.mesh for s in annotations.shardings.values())]
    named = [mesh.size for mesh in meshes if mesh.shape and mesh.is_named]
    sizes = Counter(mesh.size for mesh in meshes if not mesh.is_named)
    return max(named, default=None) or max(sizes, key=lambda n: (sizes[n], n), default=None)


def _validate(annotations: Annotations, is_stated: bool) -> None:
    def error_of(sharding: Sharding, rank: int | None) -> ShardingError | None:
        """Shardy lets a module have meshes of several sizes, until it states a count."""
        mesh = sharding.mesh
        is_free = not is_stated and mesh.is_named and mesh.shape
        try:
            sharding.validate(rank, mesh.size if is_free else annotations.device_count)
        except ShardingError as error:
            return error
        return None

    for name, mesh in list(annotations.meshes.items()):
        if error := error_of(Sharding(mesh), None):
            del annotations.meshes[name]
            annotations.add_mesh_error(name, error)
    errors: dict[tuple[int, int | None], ShardingError | None] = {}
    for slot, sharding in list(annotations.shardings.items()):
        key = id(sharding), annotations.rank(slot)
        if key not in errors:
            errors[key] = error_of(sharding, annotations.rank(slot))
        if sharding.mesh.name in annotations.errors:
            del annotations.shardings[slot]
            annotations.invalid.add(slot)
        elif errors[key]:
            annotations.invalidate(slot, errors[key])


def _rewrite(annotations: Annotations, change: Callable[[Sharding], Sharding]) -> None:
    distinct = {id(sharding): sharding for sharding in annotations.shardings.values()}
    changed = {key: change(sharding) for key, sharding in distinct.items()}
    annotations.shardings = {slot: changed[id(s)] for slot, s in annotations.shardings.items()}
    used = Counter(s.mesh for s in changed.values() if s.mesh.shape)
    declared = {name: change(Sharding(mesh)).mesh for name, mesh in annotations.meshes.items()}
    unnamed = {str(mesh): mesh for mesh in used if mesh not in declared.values()}
    ranked = sorted((declared | unnamed).items(), key=lambda m: (-used[m[1]], not m[1].shape))
    annotations.meshes = dict(ranked)


def _apply_mesh_option(annotations: Annotations, requested: Mesh, job: Job) -> None:
    sizes = dict(requested.shape)
    old = main_mesh(annotations)
    if old and not sizes.keys().isdisjoint(dict(old.shape)):
        mesh = mesh_of((dict(old.shape) | sizes).items(), (), old.name, limits=job.limits)
        if mesh.shape != old.shape and (
            annotations.manual_inputs or any(map(is_shard_boundary, job.graph.ops))
        ):
            raise ShardingError("the shapes inside a manual computation fix the mesh's size")
        _rewrite(annotations, lambda s: resize_to_mesh(s, mesh) if s.mesh == old else s)
    else:
        mesh = requested
        _rewrite(annotations, lambda s: _require_conversion(requested, s))
        annotations.meshes = {"mesh": requested} | annotations.meshes
    annotations.device_count = mesh.size
    for sharding in set(annotations.shardings.values()):
        sharding.validate(None, mesh.size)


def _require_conversion(mesh: Mesh, sharding: Sharding) -> Sharding:
    if sharding.kind is ShardingKind.MAXIMAL or not sharding.mesh.shape:
        return sharding
    if new := convert_to_mesh(sharding, mesh):
        return new
    text = format_hlo(sharding)
    raise ShardingError(
        f"it has no axis of the file's {sharding.mesh}, and cannot express `{text}`"
    )
