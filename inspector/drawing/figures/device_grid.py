"""A mesh, or replicas by partitions, with a collective's groups or a permute's arrows."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from math import hypot, isqrt

from inspector.drawing import marks
from inspector.drawing.figures.figure import LINE_HEIGHT, FigureHit, format_ids, group_key
from inspector.drawing.painter import DETAIL, SMALL, Painter, Rect, Stroke, TextSpan
from inspector.drawing.text import draw_centred_lines, draw_text
from inspector.drawing.theme import DEVICE_TEXT, Colour, Theme, mix
from inspector.drawing.tiles import FADING, draw_ring, inset_by_gap
from inspector.passes.exhibits import Devices, Tone

_MAX_LINE_LENGTH = 16
"""A single row or column of more devices than this is wrapped."""
_MAX_CELL_WIDTH = 72
_MAX_GRID_HEIGHT = 300
_MAX_ARROWS = 256


class DeviceGrid:
    """The `Figure` of a `Devices` exhibit."""

    def __init__(self, exhibit: Devices, theme: Theme) -> None:
        self._exhibit = exhibit
        self._theme = theme
        self._group_of = {d: number for number, group in enumerate(exhibit.groups) for d in group}
        self._position_of = _positions(exhibit.rows)
        self._rows, directions = _arranged(exhibit)
        self._headings = [line for line in (directions, group_key(len(exhibit.groups))) if line]
        self._columns = max(map(len, self._rows), default=1) or 1
        named = {*self._group_of, *chain(*exhibit.arrows)}
        # Devices that are named but do not exist get rows of their own, as faults.
        self._rows += _wrapped(sorted(named - self._position_of.keys()), self._columns)
        self._cell_of = _positions(self._rows)

    def height(self, width: float) -> int:
        return round(self._top + len(self._rows) * self._cell_size(width)[1]) + 1

    def draw(self, painter: Painter, width: float, highlighted: int | None) -> None:
        for number, heading in enumerate(self._headings):
            span = TextSpan(heading, SMALL, self._theme.chrome.muted)
            draw_text(painter, 0, (number + 0.5) * LINE_HEIGHT, [span], width)
        area = Rect(0, self._top, width, self.height(width))
        painter.draw_cached(area, "cells", self._draw_cells)
        arrows = self._exhibit.arrows
        if highlighted is not None and highlighted in self._cell_of:
            arrows = tuple(pair for pair in arrows if highlighted in pair)
            group = (
                self._exhibit.groups[self._group_of[highlighted]]
                if highlighted in self._group_of
                else ()
            )
            painter.fade(area, self._theme.chrome.window, FADING)
            for device in sorted({highlighted, *group, *chain(*arrows)}):
                self._draw_cell(painter, device, area)
            draw_ring(painter, self._cell(highlighted, area), self._theme, 2)
        for source, target in arrows[:: -(-len(arrows) // _MAX_ARROWS) or 1]:
            exists = source in self._position_of and target in self._position_of
            colour = self._theme.chrome.text if exists else self._theme.swatch(Tone.FAULT).stroke
            route = _route(self._cell(source, area), self._cell(target, area))
            marks.arrow(painter, route, Stroke(colour, 1.2))

    def hit_test(self, x: float, y: float, width: float) -> FigureHit | None:
        cell_width, cell_height = self._cell_size(width)
        row, column = int((y - self._top) // cell_height), int(x // cell_width)
        if 0 <= row < len(self._rows) and 0 <= column < len(self._rows[row]):
            device = self._rows[row][column]
            return FigureHit(device, "\n".join(self._describe(device)))
        return None

    @property
    def _top(self) -> int:
        return LINE_HEIGHT * len(self._headings) + 2 if self._headings else 0

    def _cell_size(self, width: float) -> tuple[float, float]:
        cell_width = min(max(width, 1) / self._columns, _MAX_CELL_WIDTH)
        tallest = 56 if self._exhibit.arrows else 40
        return cell_width, min(
            tallest, max(cell_width * 1.5, 8), _MAX_GRID_HEIGHT / (len(self._rows) or 1)
        )

    def _cell(self, device: int, area: Rect) -> Rect:
        across, down = self._cell_size(area.width)
        # Arrows need room between the cells.
        gap = (
            min(across, down) * 0.4 if self._exhibit.arrows else 3 if min(across, down) > 12 else 1
        )
        row, column = self._cell_of[device]
        return inset_by_gap(
            Rect.from_size(column * across, area.top + row * down, across, down), gap
        )

    def _draw_cells(self, painter: Painter, area: Rect) -> None:
        for device in self._cell_of:
            self._draw_cell(painter, device, area)

    def _draw_cell(self, painter: Painter, device: int, area: Rect) -> None:
        rect, (fill, stroke, text_colour) = self._cell(device, area), self._colours(device)
        is_large = min(rect.width, rect.height) > 10
        painter.rect(rect, fill, stroke if is_large else None, 3 if is_large else 0)
        if not is_large:
            return
        lines = [TextSpan(str(device), DETAIL if rect.width > 30 else SMALL, text_colour)]
        if device in self._group_of and rect.height > 2 * LINE_HEIGHT:
            lines.append(TextSpan(f"g{self._group_of[device]}", SMALL, self._theme.chrome.muted))
        if all(painter.measure(span.text, span.font) <= rect.width for span in lines):
            draw_centred_lines(painter, rect.centre, lines, 14)

    def _colours(self, device: int) -> tuple[Colour, Stroke | None, Colour]:
        """A cell's fill, border and text colour."""
        theme, chrome = self._theme, self._theme.chrome
        if device not in self._position_of:
            fault = theme.swatch(Tone.FAULT)
            return fault.fill, Stroke(fault.stroke, dashed=True), fault.strong
        if not self._exhibit.groups:
            return theme.device(device), None, DEVICE_TEXT
        group = self._group_of.get(device)
        if group is None:
            return chrome.raised, Stroke(chrome.border), chrome.muted
        swatch = theme.swatch(Tone.SERIES, group)
        return mix(swatch.fill, swatch.stroke, 0.15), Stroke(swatch.stroke), chrome.text

    def _describe(self, device: int) -> list[str]:
        exhibit = self._exhibit
        if device not in self._position_of:
            return [f"There is no device {device}."]
        place = zip(
            (exhibit.row_label, exhibit.column_label), self._position_of[device], strict=True
        )
        lines = [f"Device {device}", ", ".join(f"{name} {index}" for name, index in place if name)]
        if (group := self._group_of.get(device)) is not None:
            lines.append(f"Group {group}: {format_ids(exhibit.groups[group], 16)}")
        lines += [f"Sends to {target}" for source, target in exhibit.arrows if source == device]
        lines += [
            f"Receives from {source}" for source, target in exhibit.arrows if target == device
        ]
        return [line for line in lines if line]


def _arranged(exhibit: Devices) -> tuple[list[list[int]], str]:
    """The rows to draw, and what their directions mean. A single column is laid on its side."""
    rows = [list(row) for row in exhibit.rows]
    devices = [device for row in rows for device in row]
    if len(rows) not in (1, len(devices)):
        labels = (("↓", exhibit.row_label), ("→", exhibit.column_label))
        return rows, "   ".join(f"{arrow} {label}" for arrow, label in labels if label)
    label = exhibit.column_label if len(rows) == 1 else exhibit.row_label
    columns = len(devices)
    if columns > _MAX_LINE_LENGTH:
        columns = max(8, 1 << (isqrt(columns) - 1).bit_length())
    return _wrapped(devices, columns or 1), f"→ {label}" if label else ""


def _positions(rows: Sequence[Sequence[int]]) -> dict[int, tuple[int, int]]:
    return {
        device: (row, column)
        for row, devices in enumerate(rows)
        for column, device in enumerate(devices)
    }


def _wrapped(devices: list[int], columns: int) -> list[list[int]]:
    return [devices[start : start + columns] for start in range(0, len(devices), columns)]


def _route(source: Rect, target: Rect) -> list[list[float]]:
    """A curve between two cells. It bows to its left, so that a swap is two arrows."""
    (x0, y0), (x1, y1) = source.centre, target.centre
    if source == target:
        rise = source.height * 0.55
        return [
            [x0 - 6, source.top],
            [x0 - 14, source.top - rise],
            [x0 + 14, source.top - rise],
            [x0 + 6, source.top],
        ]
    dx, dy = marks.direction((x0, y0), (x1, y1))
    size = min(source.width, source.height)
    neighbours = hypot(x1 - x0, y1 - y0) < 1.9 * max(source.width, source.height)
    border = min(source.width / (abs(dx) or 1e-9), source.height / (abs(dy) or 1e-9)) / 2 / size
    side, bow, inset, pull = (0.2, 0.25, border, 0.2) if neighbours else (0.5, 0.85, 0.1, 0.4)

    def beside(x: float, y: float, along: float, out: float) -> list[float]:
        return [x + (dx * along + dy * out) * size, y + (dy * along - dx * out) * size]

    return [
        beside(x0, y0, inset, side),
        beside(x0, y0, inset + pull, bow),
        beside(x1, y1, -inset - pull, bow),
        beside(x1, y1, -inset, side),
    ]
