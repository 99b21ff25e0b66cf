"""Shardings that the user gives. They take the place of the file's annotations."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from inspector.errors import OptionError
from inspector.passes.findings import Choice, Options
from inspector.passes.job import PIN, Job
from inspector.passes.sharding.annotations.devices import assign_meshes, main_mesh
from inspector.passes.sharding.annotations.followers import followers
from inspector.passes.sharding.annotations.reading import Annotations, with_unspecified_dims
from inspector.sharding.errors import ShardingError
from inspector.sharding.mesh import Mesh
from inspector.sharding.sharding import DimSharding, Sharding, closed_sharding
from inspector.sharding.short_text import format_short
from inspector.sharding.spellings import read_sharding
from inspector.wording import shell_word

PINS_COME_TOO_LATE = (
    "Your pins change nothing, because XLA has already partitioned this module. Pin the lowered "
    "one instead."
)
_MOST_CHOICES = 24


def read_pins(job: Job, annotations: Annotations) -> Annotations:
    pins, count, meshes = {}, annotations.device_count, annotations.meshes
    for value, text in job.pins.items():
        if _is_factored_state(job, value):
            continue
        try:
            spelt, rank = text.partition("unspecified_dims")[0], annotations.rank(value) or 0
            sharding = read_sharding(spelt, meshes, job.limits, rank)
            if not isinstance(sharding, Sharding):
                raise ShardingError("it is a tuple; pin each of its leaves")
            count = count or (sharding.mesh.size if sharding.mesh.shape else None)
            sharding.validate(annotations.rank(value), count)
            pins[value] = with_unspecified_dims(sharding, rank, text)
        except ShardingError as error:
            name = job.names.short(value)
            raise OptionError(f"`{name}` cannot be pinned as `{text}`: {error}.") from None
    converted = assign_meshes(pins.values(), main_mesh(annotations))
    pins = {value: converted.get(sharding, sharding) for value, sharding in pins.items()}
    added = (s.mesh for s in pins.values() if s.mesh.shape and s.mesh not in meshes.values())
    meshes = meshes | {str(mesh): mesh for mesh in added}
    return with_pins(job, replace(annotations, device_count=count, meshes=meshes), pins)


def _is_factored_state(job: Job, value: int) -> bool:
    """State of another shape than its parameter, which that parameter's pattern matches too."""
    if value not in job.graph.entry.parameters or len(job.pins) == 1:
        return False
    owner, types = job.inputs.owners.get(value, value), job.graph.types
    return types[owner].shape != types[value].shape and job.pins.get(owner) == job.pins[value]


def with_pins(job: Job, annotations: Annotations, pins: Mapping[int, Sharding]) -> Annotations:
    """The annotations with these pins. A pin on a returned value also annotates that result."""
    values = annotations.values
    returned = {slot: pins[values[slot]] for slot in annotations.results if values[slot] in pins}
    slots = {**pins, **followers(job, annotations, pins), **returned}
    return replace(
        annotations,
        shardings=annotations.shardings | slots,
        pinned=annotations.pinned.union(slots),
        invalid=annotations.invalid.difference(slots),
        errors=dict(annotations.errors),
    )


def pin_options(job: Job, value: int, text: str | None) -> Options:
    """The job's pin option, with this value's pin replaced, or removed if `text` is None."""
    if text is not None:
        return added_pins(job, {value: text})
    return {PIN.name: tuple(pin for pin in job.texts(PIN) if value not in _targets(job, pin))}


def added_pins(job: Job, texts: Mapping[int, str]) -> Options:
    """The job's pin option with these pins, in place of any that they leave without effect."""
    kept = (pin for pin in job.texts(PIN) if not texts.keys() >= {*_targets(job, pin)})
    return {PIN.name: (*kept, *spelt_pins(job, texts))}


def spelt_pins(job: Job, texts: Mapping[int, str]) -> list[str]:
    """As few `VALUE=FACT` as patterns allow."""
    by_text: dict[str, list[int]] = {}
    for value, text in texts.items():
        by_text.setdefault(text, []).append(value)
    patterns = job.inputs.paths.patterns
    return [f"{name}={text}" for text, values in by_text.items() for name in patterns(values)]


def pin_flags(pins: Iterable[str]) -> str:
    """The pins as they are typed in a shell."""
    return " ".join(f"--pin {shell_word(pin)}" for pin in pins)


def _targets(job: Job, pin: str) -> list[int]:
    return job.inputs.paths.find(pin.partition("=")[0].strip())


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
