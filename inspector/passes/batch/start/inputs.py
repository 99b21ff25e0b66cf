"""Reads the batch axes that the user gives, with `--batch` and `--pin`."""

from __future__ import annotations

import re
from collections.abc import Mapping

from inspector.errors import OptionError
from inspector.graph.dims import BATCH_SIZE, Dim, Symbolic, divide_exactly
from inspector.passes.batch import BATCH
from inspector.passes.batch.facts import BatchAxis
from inspector.passes.job import Job

Axes = Mapping[int, int]
"""The batch axis, by value."""

_INPUTS_LISTED = 8
_PLAIN_NAME = re.compile(r"[A-Za-z_][\w.\[\]]*")


def named_axes(job: Job) -> dict[int, int]:
    axes: dict[int, int] = {}
    for text in job.texts(BATCH):
        name, _, axis = text.rpartition(":")
        if not name or not re.fullmatch(r"\s*-?\d{1,9}\s*", axis):
            raise OptionError(f"--batch takes INPUT:AXIS, such as 0:0 or tokens:0, not `{text}`.")
        value = _find_input(job, name.strip())
        checked = _checked_axis(job, value, int(axis), f"--batch {text}")
        if axes.setdefault(value, checked) != checked:
            raise OptionError(f"--batch gives `{job.names.short(value)}` two batch axes.")
    return axes


def pinned_axes(job: Job) -> dict[int, int | None]:
    pins: dict[int, int | None] = {}
    for value, text in job.pins.items():
        option = f"--pin {job.names.short(value)}={text}"
        if not (match := re.fullmatch(r"none|(?:axis\s*)?(-?\d{1,9})", text)):
            raise OptionError(f"{option}: the batch pass takes an axis, such as 0, or `none`.")
        pins[value] = _checked_axis(job, value, int(match[1]), option) if match[1] else None
    return pins


def extents(job: Job, axes: Axes) -> dict[int, Dim]:
    """By value, the size of its batch axis."""
    return {value: (job.graph.types[value].shape or ())[axis] for value, axis in axes.items()}


def declared_size(job: Job, axes: Axes) -> int | None:
    """The smallest fixed extent, if there is one. A larger one is a merged axis."""
    fixed = (size for size in extents(job, axes).values() if isinstance(size, int))
    return min(fixed, default=None)


def batch_symbols(job: Job, axes: Axes) -> set[str]:
    """The file's own names for the batch size."""
    sizes = extents(job, axes).values()
    return {size.name for size in sizes if isinstance(size, Symbolic) and size.name}


def batch_axes(job: Job, axes: Axes) -> dict[int, BatchAxis]:
    """Each input's fact."""
    sizes, size = extents(job, axes), declared_size(job, axes)
    if size is None or not all(isinstance(extent, int) for extent in sizes.values()):
        return {
            value: BatchAxis(axis, BATCH_SIZE, 1, divide_exactly(sizes[value], BATCH_SIZE) or 1)
            for value, axis in axes.items()
        }
    found = {}
    for value, axis in axes.items():
        inner = divide_exactly(sizes[value], size)
        if inner is None:
            each = ", ".join(f"{sizes[v]} in `{job.names.short(v)}`" for v in axes)
            raise OptionError(f"the batch axes have incompatible sizes: {each}.")
        found[value] = BatchAxis(axis, size, 1, inner)
    return found


def are_one_batch(job: Job, axes: Axes) -> bool:
    """Whether the values have these axes, with sizes that one batch could give them."""
    shapes = {value: job.graph.types[value].shape or () for value in axes}
    if not all(0 <= axis < len(shapes[value]) for value, axis in axes.items()):
        return False
    fixed = [size for value, axis in axes.items() if isinstance(size := shapes[value][axis], int)]
    return 0 not in fixed and not any(size % min(fixed) for size in fixed)


def batch_options(job: Job, axes: Axes) -> dict[str, tuple[str, ...]]:
    """The options that name these inputs, by position only if the model gives them no name.

    A workspace keeps them, and a position goes to another input when the model gains a weight.
    """
    chosen = ((at, value) for at, value in enumerate(job.graph.entry.parameters) if value in axes)
    return {BATCH.name: tuple(f"{_own_name(job, v) or at}:{axes[v]}" for at, v in chosen)}


def _own_name(job: Job, value: int) -> str:
    name = job.names.model_name(value)
    return name if _PLAIN_NAME.fullmatch(name) and job.names.input_counts[name] == 1 else ""


def _find_input(job: Job, name: str) -> int:
    inputs, names = job.graph.entry.parameters, job.names
    if name.isascii() and name.isdigit() and int(name) < len(inputs):
        return inputs[int(name)]
    for text_of in (
        names.short,
        names.local,
        lambda value: job.graph.op_of(value).origin.name,
        lambda value: job.graph.written(value)[0].name,
        lambda value: re.sub(r"\.\d+$", "", job.graph.written(value)[0].name),
    ):
        found = [value for value in inputs if text_of(value) in (name, name.removeprefix("%"))]
        if len(found) == 1:
            return found[0]
    # Weights are many, and are named by their whole path in the model.
    shortest = sorted(enumerate(map(names.short, inputs)), key=lambda pair: len(pair[1]))
    listed = [f"{i} `{short}`" for i, short in sorted(shortest[:_INPUTS_LISTED])]
    if len(inputs) > _INPUTS_LISTED:
        listed.append(f"and {len(inputs) - _INPUTS_LISTED:,} more")
    known = f"The inputs are {', '.join(listed)}." if inputs else "The graph has no inputs."
    raise OptionError(f"--batch names `{name}`, which is not an input. {known}")


def _checked_axis(job: Job, value: int, axis: int, option: str) -> int:
    type_ = job.graph.types[value]
    rank = len(type_.shape or ())
    if not -rank <= axis < rank:
        raise OptionError(
            f"{option}: `{job.names.short(value)}` is `{type_}`, with no axis {axis}."
        )
    return axis % rank
