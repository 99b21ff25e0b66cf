"""Exhibits as lines of text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice, product

from inspector.passes.exhibits import (
    CodeBlock,
    Devices,
    Exhibit,
    MemoryChart,
    ParameterTree,
    Prose,
    Table,
    Tiles,
)
from inspector.wording import format_bytes

_MAX_ROWS = 16
_BAR_WIDTH = 40


def exhibit_lines(exhibit: Exhibit) -> list[str]:
    """Its contents, without its title."""
    match exhibit:
        case Prose() | CodeBlock():
            return exhibit.text.splitlines()
        case Table():
            return columns([exhibit.header, *exhibit.rows], limit=2 * _MAX_ROWS)
        case Tiles():
            rows = list(islice(_tile_rows(exhibit), _MAX_ROWS + 1))
            return columns(rows, unlisted=len(exhibit.holders) + 1 - len(rows))
        case Devices():
            return _device_lines(exhibit)
        case ParameterTree():
            return _parameter_lines(exhibit)
        case MemoryChart():
            return _peak_lines(exhibit)


def columns(rows: Sequence[Sequence[str]], limit: int = _MAX_ROWS, unlisted: int = 0) -> list[str]:
    """Align rows in columns. `unlisted` counts further rows, which the caller has left out."""
    shown = rows[: limit + 1]
    more = len(rows) - len(shown) + unlisted
    widths = [max(map(len, column)) for column in zip(*shown, strict=False)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in shown]
    return [*lines, f"and {more:,} more"] if more > 0 else lines


def _parameter_lines(tree: ParameterTree) -> list[str]:
    """The first section whole, and the totals of the others."""
    first, *others = tree.sections
    rows = [*first[: 2 * _MAX_ROWS], *(section[0] for section in others)]
    cells = [("  " * row.depth + row.label, *row.cells[1:]) for row in rows]
    return columns([tree.HEADER, *cells], len(cells), unlisted=max(len(first) - 2 * _MAX_ROWS, 0))


def _peak_lines(chart: MemoryChart) -> list[str]:
    """A bar for each layer at the peak."""
    moment = chart.peak_moment
    peak = max(chart.totals[moment], 1)
    amounts = ((layer.label, layer.amounts[moment]) for layer in chart.visible_layers)
    rows = [
        (label, format_bytes(n), "#" * round(_BAR_WIDTH * n / peak)) for label, n in amounts if n
    ]
    return [f"The peak is at {chart.moments[moment].place}.", *columns(rows)]


def _tile_rows(tiles: Tiles) -> Iterator[tuple[str, str]]:
    yield "tile", "devices"
    cuts = [tiles.ranges(dim) for dim in range(len(tiles.shape))]
    for ranges, holders in zip(product(*cuts), tiles.holders, strict=False):
        tile = ", ".join(f"{piece.start}:{piece.stop}" for piece in ranges)
        yield f"[{tile}]" + ("" if all(ranges) else " (empty)"), _format_devices(holders)


def _device_lines(devices: Devices) -> list[str]:
    if devices.arrows:
        return columns([(str(source), "->", str(target)) for source, target in devices.arrows])
    if devices.groups:
        return columns([(f"group {i}", _format_devices(g)) for i, g in enumerate(devices.groups)])
    axes = [
        f"{label} {way}"
        for label, way in ((devices.row_label, "down"), (devices.column_label, "across"))
        if label
    ]
    grid = columns([[str(device) for device in row[:_MAX_ROWS]] for row in devices.rows])
    return [", ".join(axes), *grid] if axes else grid


def _format_devices(devices: Sequence[int]) -> str:
    more = f", ... ({len(devices):,} in all)" if len(devices) > _MAX_ROWS else ""
    return ", ".join(map(str, devices[:_MAX_ROWS])) + more
