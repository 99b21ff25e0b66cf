"""Compares a value between two runs: a row that is in both batches must get the same result."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from inspector.running.inputs import Row
from inspector.running.plan import Array, RowLayout, ValueDifference


class Tolerance(NamedTuple):
    """How far floating-point results may differ from rounding alone."""

    relative: float
    absolute: float = 0.0


EXACT = Tolerance(0.0)


def compare(
    values: tuple[Array, Array],
    batches: tuple[Sequence[Row], Sequence[Row]],
    layout: RowLayout | None,
    tolerance: Tolerance,
) -> ValueDifference | None:
    """With no `layout`, the value agrees if it is unchanged, or agrees along any one axis."""
    before, after = values
    whole = compare_whole(before, after, tolerance)
    if layout is None and whole is None:
        return None
    found = []
    for candidate in [layout] if layout else map(RowLayout, range(before.ndim)):
        first, second = (_rows(v, candidate, len(b)) for v, b in zip(values, batches, strict=True))
        if first is None or second is None:
            continue
        places = {row: place for place, row in enumerate(batches[1])}
        differences = (
            difference._replace(row=place, shapes=(before.shape, after.shape))
            for place, row in enumerate(batches[0])
            if row in places
            and (difference := compare_whole(first[place], second[places[row]], tolerance))
        )
        if (first_difference := next(differences, None)) is None:
            return None
        found.append(first_difference)
    # Along an axis that only happens to be a multiple of the batch, the pieces are not rows.
    is_plain = layout or len(batches[0]) in before.shape
    return found[0] if found and is_plain else whole


def _rows(value: Array, layout: RowLayout, count: int) -> Array | None:
    """The value with its rows on a new first axis; None if it cannot be cut into so many."""
    if layout.axis >= value.ndim:
        return None
    extent = value.shape[layout.axis]
    outer = layout.outer or extent // (count * (layout.inner or 1))
    if not outer or extent % (outer * count):
        return None
    moved = np.moveaxis(value, layout.axis, 0)
    return moved.reshape(outer, count, extent // (outer * count), *moved.shape[1:]).swapaxes(0, 1)


def compare_whole(a: Array, b: Array, tolerance: Tolerance) -> ValueDifference | None:
    shapes = a.shape, b.shape
    if a.shape != b.shape:
        return ValueDifference(None, None, shapes)
    if a.dtype.kind in "OSU":
        return None if np.array_equal(a, b) else ValueDifference(None, 1.0, shapes)
    is_exact = not is_float(a)
    a, b = (x.astype(np.complex128 if x.dtype.kind == "c" else np.float64) for x in (a, b))
    differs = (a != b) & ~(np.isnan(a) & np.isnan(b))
    if not differs.any():
        return None
    gaps = np.nan_to_num(abs(a - b), nan=np.inf, posinf=np.inf)
    if not is_exact:
        # The median, since a mask's huge negative values would hide any difference.
        sizes = np.nan_to_num(np.abs(a), posinf=0)
        typical = np.median(sizes[sizes > 0]) if sizes.any() else 0.0
        differs &= gaps > tolerance.relative * (sizes + typical) + tolerance.absolute
    if not differs.any():
        return None
    return ValueDifference(None, float(gaps[differs].max()), shapes, float(differs.mean()))


def is_float(value: Array) -> bool:
    """NumPy knows `bfloat16` and its like only as opaque types."""
    return value.dtype.kind not in "biuOSU"
