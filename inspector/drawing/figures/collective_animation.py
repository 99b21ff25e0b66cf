"""A collective, drawn as tiles that move from each device's operand to the devices' results.

In round `r` every device sends one tile to the device `r` places after it in its group. An
all-reduce is a reduce-scatter followed by an all-gather. This shows which data goes where; a real
runtime chooses its own schedule.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

from inspector.drawing.figures.figure import LINE_HEIGHT, FigureHit, group_key
from inspector.drawing.painter import SMALL, Align, Painter, Rect, Stroke, TextSpan
from inspector.drawing.text import draw_centred_text, draw_text
from inspector.drawing.theme import DEVICE_TEXT, Theme
from inspector.passes.exhibits import Devices, Tone
from inspector.sharding.costs import CollectiveKind

MAX_DEVICES = 16
"""On a larger grid only the first group is drawn, and a larger group cannot be played."""

_MAX_COLUMNS = 4
_MAX_CELL_WIDTH = 150
_TILE_HEIGHT = 24
_PADDING = 4
_CELL_HEIGHT = LINE_HEIGHT + 2 * (_TILE_HEIGHT + _PADDING) + _PADDING
_MOVING_SHARE = 0.8
"""Tiles rest for the remainder of each round."""


class TileSlot(NamedTuple):
    """One of the equal parts of a device's operand or result."""

    device: int
    is_result: bool
    part: int = 0
    term: int | None = None
    """Its place in a sum, which is drawn as one stripe for each device of the group."""


class TileMove(NamedTuple):
    """A copy of some of one device's data."""

    origin: int
    """The device whose operand the data comes from, which gives it its colour."""
    source: TileSlot
    target: TileSlot
    round: int


def can_animate(exhibit: Devices) -> bool:
    drawn = sum(map(len, _rows_drawn(exhibit)))
    has_moves = bool(exhibit.groups or exhibit.arrows)
    return exhibit.collective is not None and has_moves and drawn <= MAX_DEVICES


def tile_moves(kind: CollectiveKind, group: Sequence[int]) -> Iterator[TileMove]:
    """The moves within one group. A permute's group is a source and its target."""
    if kind in (CollectiveKind.COLLECTIVE_PERMUTE, CollectiveKind.COLLECTIVE_BROADCAST):
        for target in group[1:] if kind is CollectiveKind.COLLECTIVE_PERMUTE else group:
            yield TileMove(group[0], TileSlot(group[0], False), TileSlot(target, True), 0)
        return
    size = len(group)
    for (i, sender), (j, receiver) in product(enumerate(group), repeat=2):
        turn = (j - i) % size
        source = TileSlot(sender, False, i if kind is CollectiveKind.ALL_GATHER else j)
        if kind in (CollectiveKind.ALL_GATHER, CollectiveKind.ALL_TO_ALL):
            yield TileMove(sender, source, TileSlot(receiver, True, i), turn)
        else:
            yield TileMove(sender, source, TileSlot(receiver, True, j, term=i), turn)
        if kind is CollectiveKind.ALL_REDUCE and turn:
            for term, origin in enumerate(group):
                total = TileSlot(sender, True, i, term)
                yield TileMove(origin, total, total._replace(device=receiver), size - 1 + turn)


@dataclass(frozen=True)
class TileTraffic:
    """The devices that are drawn, and all the moves between them."""

    exhibit: Devices

    @cached_property
    def rows(self) -> list[Sequence[int]]:
        return _rows_drawn(self.exhibit)

    @cached_property
    def cells(self) -> dict[int, tuple[int, int]]:
        """Each device's row and column."""
        return {d: (r, c) for r, row in enumerate(self.rows) for c, d in enumerate(row)}

    @cached_property
    def moves(self) -> list[TileMove]:
        assert self.exhibit.collective
        groups = [g for g in self.exhibit.groups or self.exhibit.arrows if g[0] in self.cells]
        return [move for group in groups for move in tile_moves(self.exhibit.collective, group)]

    @cached_property
    def rounds(self) -> int:
        return 1 + max(move.round for move in self.moves)

    @cached_property
    def parts(self) -> int:
        return 1 + max(move.target.part for move in self.moves)

    @cached_property
    def group_of(self) -> dict[int, int]:
        return {d: number for number, group in enumerate(self.exhibit.groups) for d in group}

    @property
    def headings(self) -> list[str]:
        exhibit, place = self.exhibit, ""
        if len(self.cells) < len(self.group_of):
            place = f"group 0 of {len(exhibit.groups):,}"
        elif len(self.rows) > 1 and tuple(self.rows) == exhibit.rows:
            place = f"↓ {exhibit.row_label}   → {exhibit.column_label}"
        lines = f"{place}    operand above, result below".lstrip(), group_key(len(exhibit.groups))
        return [line for line in lines if line]

    def describe(self, time: float) -> str:
        """What is happening then."""
        kind = self.exhibit.collective
        if time >= self.rounds:
            return _ENDINGS[kind] if kind else ""
        if kind is CollectiveKind.ALL_REDUCE:
            is_summing = time < self.parts
            return "Reduce-scatter: each device sums one part." if is_summing else _SHARING
        return "A tile has the colour of the device that it came from."


_SHARING = "All-gather: each device sends its sum to the others."
_ENDINGS = {
    CollectiveKind.ALL_GATHER: "Each device has every tile of its group.",
    CollectiveKind.ALL_REDUCE: "Each device has the whole sum, drawn as stripes.",
    CollectiveKind.ALL_TO_ALL: "Each device has one tile from each in its group.",
    CollectiveKind.REDUCE_SCATTER: "Each device has one part of the sum, drawn as stripes.",
    CollectiveKind.COLLECTIVE_PERMUTE: "Each target has the operand of its source.",
    CollectiveKind.COLLECTIVE_BROADCAST: "Each device has the operand of the first in its group.",
}


@dataclass(frozen=True, slots=True)
class CollectiveAnimation:
    """The `Figure` of a collective at one moment."""

    traffic: TileTraffic
    theme: Theme
    time: float = 0
    """In rounds."""

    def height(self, width: float) -> int:
        return self._top + len(self.traffic.rows) * _CELL_HEIGHT + LINE_HEIGHT + 2

    @property
    def _top(self) -> int:
        return LINE_HEIGHT * len(self.traffic.headings) + 2

    def draw(self, painter: Painter, width: float, highlighted: int | None) -> None:
        traffic, chrome = self.traffic, self.theme.chrome
        for number, heading in enumerate(traffic.headings):
            span = TextSpan(heading, SMALL, chrome.muted)
            draw_text(painter, 0, (number + 0.5) * LINE_HEIGHT, [span], width)
        for device in traffic.cells:
            self._draw_device(painter, device, width, device == highlighted)
        for slot in dict.fromkeys(m.source for m in traffic.moves if not m.source.is_result):
            self._draw_tile(painter, self._rect(slot, width), slot.device)
        # Later rounds are drawn last, so the tiles that are moving pass over those at rest.
        for move in sorted(traffic.moves, key=lambda move: move.round):
            if self.time > move.round:
                ends = self._rect(move.source, width), self._rect(move.target, width)
                share = min((self.time - move.round) / _MOVING_SHARE, 1)
                self._draw_tile(painter, rect := _between(*ends, share), move.origin)
                if share < 1:
                    painter.rect(rect, None, Stroke(chrome.muted, 0.5))
        footer = TextSpan(traffic.describe(self.time), SMALL, chrome.text)
        draw_text(painter, 0, self.height(width) - LINE_HEIGHT / 2, [footer], width)

    def hit_test(self, x: float, y: float, width: float) -> FigureHit | None:
        hits = (d for d in self.traffic.cells if self._cell(d, width).contains(x, y))
        return next((FigureHit(device, f"Device {device}") for device in hits), None)

    def _cell(self, device: int, width: float) -> Rect:
        row, column = self.traffic.cells[device]
        across = min(width / max(map(len, self.traffic.rows)), _MAX_CELL_WIDTH)
        top = self._top + row * _CELL_HEIGHT
        return Rect.from_size(column * across, top, across - _PADDING, _CELL_HEIGHT - _PADDING)

    def _rect(self, slot: TileSlot, width: float) -> Rect:
        cell, parts = self._cell(slot.device, width), self.traffic.parts
        across = (cell.width - 2 * _PADDING + 1) / parts
        top = cell.top + LINE_HEIGHT + (_TILE_HEIGHT + _PADDING if slot.is_result else 0)
        down = _TILE_HEIGHT if slot.term is None else _TILE_HEIGHT / parts
        left = cell.left + _PADDING + slot.part * across
        return Rect.from_size(left, top + (slot.term or 0) * down, across - 1, down)

    def _draw_device(self, painter: Painter, device: int, width: float, is_marked: bool) -> None:
        cell, chrome = self._cell(device, width), self.theme.chrome
        group = self.traffic.group_of.get(device)
        border = chrome.edge if group is None else self.theme.swatch(Tone.SERIES, group).stroke
        painter.rect(cell, chrome.raised, Stroke(border, 2 if is_marked else 1), 3)
        name, y = TextSpan(f"device {device}", SMALL, chrome.text), cell.top + LINE_HEIGHT / 2
        used = draw_text(painter, cell.left + _PADDING, y, [name], cell.width) + 3 * _PADDING
        tag = TextSpan(f"g{group}", SMALL, border)
        if group is not None and used + painter.measure(tag.text, SMALL) <= cell.width:
            draw_text(painter, cell.right - _PADDING, y, [tag], align=Align.RIGHT)

    def _draw_tile(self, painter: Painter, rect: Rect, origin: int) -> None:
        painter.rect(rect, self.theme.device(origin))
        name = TextSpan(str(origin), SMALL, DEVICE_TEXT)
        if rect.height >= LINE_HEIGHT and painter.measure(name.text, SMALL) <= rect.width:
            draw_centred_text(painter, rect.centre, name, rect.width)


def _rows_drawn(exhibit: Devices) -> list[Sequence[int]]:
    """The grid's own rows where they are short enough, so that it looks like the mesh."""
    rows = exhibit.rows
    if sum(map(len, rows)) > MAX_DEVICES and exhibit.groups:
        rows = exhibit.groups[:1]
    if all(len(row) == 1 for row in rows):
        rows = (tuple(row[0] for row in rows),)
    return [row[i : i + _MAX_COLUMNS] for row in rows for i in range(0, len(row), _MAX_COLUMNS)]


def _between(start: Rect, end: Rect, share: float) -> Rect:
    eased = share * share * (3 - 2 * share)
    return Rect(*(a + (b - a) * eased for a, b in zip(start, end, strict=True)))
