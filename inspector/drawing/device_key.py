"""The key to the colours of tiles, for a reader who cannot point at one to see its devices."""

from __future__ import annotations

from math import ceil

from inspector.drawing.legend import LABEL_FONT
from inspector.drawing.painter import SMALL, Measure, Painter, Rect, Stroke, TextSpan
from inspector.drawing.picture import Picture
from inspector.drawing.text import draw_centred_text, draw_text
from inspector.drawing.theme import DEVICE_TEXT
from inspector.drawing.tiles import TileCell, draw_tile

_HEADING = "The device that holds a tile"
_PADDING = 10
_ROW = 19
_CELL_WIDTH, _CELL_HEIGHT = 25, 16
_COLUMNS = 8
_MAX_DEVICES = 32


class DeviceKey:
    """A box with the colour of each device that a picture's tiles show."""

    def __init__(self, picture: Picture) -> None:
        self._theme = picture.theme
        columns = (picture.colouring.boxes, picture.colouring.chips) if picture.colouring else ()
        layouts = {tiles.holders for facts in columns for tiles in facts.thumbnails.values()}
        replicated = {tiles for tiles in layouts if len(tiles) == 1 and len(tiles[0]) > 1}
        held = {holders for tiles in layouts - replicated for holders in tiles if holders}
        self._devices = sorted({holders[0] for holders in held})
        self._notes: list[tuple[str, TileCell | None]] = []
        if (hidden := len(self._devices) - _MAX_DEVICES) > 0:
            self._notes.append((f"and {hidden:,} more", None))
            del self._devices[_MAX_DEVICES:]
        if shared := min((holders for holders in held if len(holders) > 1), default=None):
            self._notes.append(("other devices hold copies", _sample(shared, is_whole=False)))
        if replicated:
            self._notes.append(("replicated", _sample(min(replicated)[0], is_whole=True)))

    def size(self, measure: Measure) -> tuple[int, int]:
        if not (self._devices or self._notes):
            return 0, 0
        widths = (
            measure(_HEADING, LABEL_FONT),
            min(len(self._devices), _COLUMNS) * _CELL_WIDTH,
            *(measure(label, LABEL_FONT) + _CELL_WIDTH + 5 for label, _ in self._notes),
        )
        rows = 1 + ceil(len(self._devices) / _COLUMNS) + len(self._notes)
        return round(max(widths)) + 2 * _PADDING, rows * _ROW + _PADDING + 4

    def draw(self, painter: Painter, left: float, top: float) -> None:
        width, height = self.size(painter.measure)
        if not width:
            return
        theme, chrome = self._theme, self._theme.chrome
        frame = Rect.from_size(left, top, width, height)
        painter.rect(frame, chrome.window, Stroke(chrome.border), 8)
        cell = Rect.from_size(left + _PADDING, top + _PADDING - 2, _CELL_WIDTH - 3, _CELL_HEIGHT)
        draw_text(
            painter, cell.left, cell.centre[1], [TextSpan(_HEADING, LABEL_FONT, chrome.muted)]
        )
        for number, device in enumerate(self._devices):
            row, column = divmod(number, _COLUMNS)
            rect = cell.translated(column * _CELL_WIDTH, (row + 1) * _ROW)
            painter.rect(rect, theme.device(device), None, 2)
            span = TextSpan(str(device), SMALL, DEVICE_TEXT)
            draw_centred_text(painter, rect.centre, span, _CELL_WIDTH)
        for row, (label, tile) in enumerate(self._notes, 1 + ceil(len(self._devices) / _COLUMNS)):
            rect = cell.translated(0, row * _ROW)
            if tile:
                draw_tile(painter, tile._replace(rect=rect), 0, theme)
            span = TextSpan(label, LABEL_FONT, chrome.text)
            draw_text(painter, rect.right + 8, rect.centre[1], [span])


def _sample(holders: tuple[int, ...], *, is_whole: bool) -> TileCell:
    return TileCell(Rect(0, 0, 0, 0), (), holders, is_whole)
