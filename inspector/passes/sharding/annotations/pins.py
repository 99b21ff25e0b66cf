"""Shardings that the user gives. They take the place of the file's annotations."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

from inspector.errors import OptionError
from inspector.graph.donation import donors
from inspector.passes.findings import Choice, Options
from inspector.passes.job import PIN, Job
from inspector.passes.sharding.annotations.devices import assign_meshes, main_mesh
from inspector.passes.sharding.annotations.reading import Annotations, with_unspecified_dims
from inspector.sharding.errors import ShardingError
from inspector.sharding.mesh import Mesh
from inspector.sharding.sharding import DimSharding, Sharding, closed_sharding
from inspector.sharding.short_text import format_short
from inspector.sharding.spellings import read_sharding

_MOST_CHOICES = 24


def read_pins(job: Job, annotations: Annotations) -> Annotations:
    pins, count, meshes = {}, annotations.device_count, annotations.meshes
    for value, text in job.pins.items():
        try:
            sharding = read_sharding(text.partition("unspecified_dims")[0], meshes, job.limits)
            if not isinstance(sharding, Sharding):
                raise ShardingError("it is a tuple; pin each of its leaves")
            count = count or (sharding.mesh.size if sharding.mesh.shape else None)
            sharding.validate(annotations.rank(value), count)
            pins[value] = with_unspecified_dims(sharding, annotations.rank(value) or 0, text)
        except ShardingError as error:
            name = job.names.short(value)
            raise OptionError(f"`{name}` cannot be pinned as `{text}`: {error}.") from None
    converted = assign_meshes(pins.values(), main_mesh(annotations))
    pins = {value: converted.get(sharding, sharding) for value, sharding in pins.items()}
    added = (s.mesh for s in pins.values() if s.mesh.shape and s.mesh not in meshes.values())
    meshes = meshes | {str(mesh): mesh for mesh in added}
    return with_pins(replace(annotations, device_count=count, meshes=meshes), pins)


def with_pins(annotations: Annotations, pins: Mapping[int, Sharding]) -> Annotations:
    """The annotations with these pins. A pin on a returned value also annotates that result.

    So does one on a donated argument, since the result takes its buffer.
    """
    values, results = annotations.values, annotations.results
    donated = donors(annotations.graph).items() if pins else ()
    successors = {results[position]: pins[value] for position, value in donated if value in pins}
    returned = {slot: pins[values[slot]] for slot in results if values[slot] in pins}
    slots = {**pins, **successors, **returned}
    return replace(
        annotations,
        shardings=annotations.shardings | slots,
        pinned=annotations.pinned.union(slots),
        invalid=annotations.invalid.difference(slots),
        errors=dict(annotations.errors),
    )


def pin_options(job: Job, value: int, text: str | None) -> Options:
    """The job's pin option, with this value's pin replaced, or removed if `text` is None."""
    pins = job.pins | {value: text}
    return {PIN.name: tuple(f"{job.names.unique(v)}={pin}" for v, pin in pins.items() if pin)}


def pin_choices(job: Job, value: int, current: Sharding, mesh: Mesh) -> list[Choice]:
    texts = dict.fromkeys(map(format_short, _alternatives(job, value, current, mesh)))
    texts.pop(format_short(current), None)
    choices = [Choice(text, pin_options(job, value, text)) for text in list(texts)[:_MOST_CHOICES]]
    if value in job.pins:
        choices.insert(0, Choice("remove the pin", pin_options(job, value, None)))
    return choices


def _alternatives(job: Job, value: int, current: Sharding, mesh: Mesh) -> Iterator[Sharding]:
    """The replicated sharding, and the current one with one axis dropped, added or moved."""
    shape = job.graph.types[value].shape or ()
    unsharded = [DimSharding()] * len(shape)
    yield Sharding(mesh, tuple(unsharded))
    for axis in (axis for axis in mesh.axes if axis.size > 1):
        dims = (current.mesh == mesh and current.dims) or unsharded
        rest = [tuple(a for a in dim.axes if a.name != axis.name) for dim in dims]
        for target in (*(dim for dim, size in enumerate(shape) if size != 1), None):
            moved = ((*axes, axis) if dim == target else axes for dim, axes in enumerate(rest))
            yield closed_sharding(mesh, moved)
