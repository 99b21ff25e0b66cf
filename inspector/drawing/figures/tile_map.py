"""The large view of a value's tiles, with index ranges, devices and bytes."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from math import inf, prod

from inspector.drawing.figures.figure import LINE_HEIGHT, FigureHit, format_ids
from inspector.drawing.painter import DETAIL, SMALL, SMALL_MONO, Align, Painter, Rect, TextSpan
from inspector.drawing.text import draw_centred_lines, draw_text
from inspector.drawing.theme import DEVICE_TEXT, Theme
from inspector.drawing.tiles import (
    FADING,
    TileCell,
    TileGrid,
    TileSlice,
    draw_highlighted_tile,
    draw_tile,
)
from inspector.wording import counted, format_bytes

_Ticks = list[tuple[float, str]]

_GAP = 3
_TOP = 2 * LINE_HEIGHT + 2


@dataclass(frozen=True, slots=True)
class TileMap:
    """The `Figure` of a `Tiles` exhibit."""

    view: TileSlice
    theme: Theme

    def height(self, width: float) -> int:
        return round(self._area(width).bottom) + LINE_HEIGHT + 6

    def draw(self, painter: Painter, width: float, highlighted: int | None) -> None:
        highlighted_view, area = self.view.through_device(highlighted), self._area(width)
        view = highlighted_view or self.view
        grid = TileGrid(view, area)
        rest = tuple(p for d, p in enumerate(view.at) if d not in (view.down, view.across))
        painter.draw_cached(area, rest, partial(self._draw_tiles, view))
        if highlighted is not None:
            painter.fade(area, self.theme.chrome.window, FADING)
            if highlighted_view:
                draw_highlighted_tile(painter, grid.selected_tile(), highlighted, self.theme, 2)
                self._label(painter, grid.selected_tile())
        self._column_ticks(painter, area, self._ticks(view.across, grid.columns))
        self._row_ticks(painter, area, self._ticks(view.down, grid.rows))
        muted, y = self.theme.chrome.muted, area.bottom + LINE_HEIGHT / 2 + 4
        draw_text(painter, 0, LINE_HEIGHT / 2, [TextSpan(_orientation(view), SMALL, muted)], width)
        draw_text(painter, 0, y, [TextSpan(self._summary(), SMALL, muted)], width)

    def hit_test(self, x: float, y: float, width: float) -> FigureHit | None:
        tile = TileGrid(self.view, self._area(width)).tile_at(x, y)
        if tile is None:
            return None
        noun = "Device" if len(tile.holders) == 1 else "Devices"
        held = f"{noun} {format_ids(tile.holders, 16)}" if tile.holders else "No device"
        text = "\n".join(filter(None, (held, _format_ranges(tile), self._size(tile.ranges))))
        return FigureHit(tile.holders[0] if tile.holders else None, text)

    def _draw_tiles(self, view: TileSlice, painter: Painter, area: Rect) -> None:
        for tile in TileGrid(view, area):
            draw_tile(painter, tile, _GAP, self.theme)
            self._label(painter, tile)

    def _area(self, width: float) -> Rect:
        view = self.view
        digits = 0 if view.down is None else len(str(view.tiles.shape[view.down]))
        left = round(digits * SMALL_MONO.char_width) + 5 if digits else 0
        rows = 1 if view.down is None else view.tiles.pieces[view.down]
        height = min(max(rows * 58, 72), max(width - left, 120), 300)
        top = LINE_HEIGHT if view.across is None else _TOP
        return Rect(left, top, max(width, left + 1), top + round(height))

    def _size(self, ranges: Iterable[range]) -> str:
        elements = prod(map(len, ranges))
        return (
            format_bytes(-(-elements * self.view.tiles.element_bits // 8)) if elements else "empty"
        )

    def _summary(self) -> str:
        tiles = self.view.tiles
        even = all(
            size % pieces == 0 for size, pieces in zip(tiles.shape, tiles.pieces, strict=True)
        )
        count, copies = len(tiles.holders), max(map(len, tiles.holders))
        size = self._size(tiles.ranges(dimension)[0] for dimension in range(len(tiles.shape)))
        text = f"{counted(count, 'tile')} of {'' if even else 'up to '}{size}"
        return f"{text}, replicated on {copies:,} devices" if copies > 1 else text

    def _label(self, painter: Painter, tile: TileCell) -> None:
        """As many of its devices, its size and its ranges as fit."""
        rect = tile.rect
        if rect.height < LINE_HEIGHT - 3 or rect.width < 12:
            return
        is_faint = tile.empty or not tile.holders
        text_colour = self.theme.chrome.muted if is_faint else DEVICE_TEXT
        max_width = rect.width - _GAP - 2 - (_GAP if len(tile.holders) > 1 else 0)
        font = DETAIL if rect.height >= 24 and rect.width >= 36 else SMALL
        names = [format_ids(tile.holders, limit) for limit in (8, 4, 2, 1)]
        name = next((text for text in names if painter.measure(text, font) <= max_width), None)
        if name is None:
            return
        extras = (
            TextSpan(self._size(tile.ranges), SMALL, text_colour),
            TextSpan(_format_ranges(tile), SMALL, text_colour),
        )
        fitting = [
            span for span in extras if 0 < painter.measure(span.text, span.font) <= max_width
        ]
        lines = [TextSpan(name, font, text_colour), *fitting]
        room = max(1, int((rect.height - _GAP) // LINE_HEIGHT))
        draw_centred_lines(painter, rect.centre, lines[:room], LINE_HEIGHT)

    def _ticks(self, dimension: int | None, borders: list[float]) -> _Ticks:
        """Each cut's position and index, up to the end of the last piece that holds anything."""
        if dimension is None:
            return []
        indices = [0, *(piece.stop for piece in self.view.tiles.ranges(dimension) if piece)]
        return list(zip(borders, map(str, indices), strict=False))

    def _column_ticks(self, painter: Painter, area: Rect, ticks: _Ticks) -> None:
        widest = painter.measure(ticks[-1][1], SMALL_MONO) if ticks else 0
        for x, text in _thinned(ticks, 1.5 * widest + 4):
            half = painter.measure(text, SMALL_MONO) / 2
            centre = min(max(x, area.left + half), area.right - half - 1)
            span = TextSpan(text, SMALL_MONO, self.theme.chrome.muted)
            draw_text(painter, centre, area.top - LINE_HEIGHT / 2, [span], inf, Align.CENTRE)

    def _row_ticks(self, painter: Painter, area: Rect, ticks: _Ticks) -> None:
        for y, text in _thinned(ticks, 1.4 * LINE_HEIGHT):
            middle = min(max(y, area.top + 6), area.bottom - 6)
            span = TextSpan(text, SMALL_MONO, self.theme.chrome.muted)
            draw_text(painter, area.left - 3, middle, [span], inf, Align.RIGHT)


def _format_ranges(tile: TileCell) -> str:
    formatted = ", ".join(f"{piece.start}:{piece.stop}" for piece in tile.ranges)
    return f"[{formatted}]" if formatted else ""


def _orientation(view: TileSlice) -> str:
    """The slice as a subscript, with arrows for the two dimensions shown: `[0:4, ↓, →]`."""
    arrows = {view.down: "↓", view.across: "→"}
    if len(view.at) <= 2:
        shown = [f"{arrows[d]} dimension {d}" for d in range(len(view.at))]
        return "   ".join(shown) or "a scalar"
    pieces = (view.tiles.ranges(dimension)[piece] for dimension, piece in enumerate(view.at))
    parts = [arrows.get(d) or f"{piece.start}:{piece.stop}" for d, piece in enumerate(pieces)]
    return f"slice [{', '.join(parts)}]"


def _thinned(ticks: _Ticks, distance: float) -> _Ticks:
    """Every second tick, or fourth and so on, so that they are that far apart; and the last."""
    step = 1
    while step < len(ticks) - 1 and ticks[step][0] - ticks[0][0] < distance:
        step *= 2
    kept = [tick for tick in ticks[:-1:step] if ticks[-1][0] - tick[0] >= distance]
    return kept + ticks[-1:]
