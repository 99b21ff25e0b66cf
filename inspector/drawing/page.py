"""A whole picture as it is exported: its title, any chart, its keys and its scene."""

from __future__ import annotations

import textwrap

from inspector.drawing.device_key import DeviceKey
from inspector.drawing.figures import stacked_chart
from inspector.drawing.layers import VisibleRows, draw_scene
from inspector.drawing.legend import Legend
from inspector.drawing.painter import TITLE, Measure, Painter, Rect, TextSpan
from inspector.drawing.picture import Picture
from inspector.drawing.text import draw_text
from inspector.layout.metrics import MARGIN
from inspector.wording import printable

_TITLE_FONT = TITLE._replace(size=18, char_width=TITLE.char_width * 18 / TITLE.size)
_TITLE_LINE_HEIGHT = 26
_MIN_TITLE_WIDTH = 560
_MAX_TITLE_LINES = 4
_CHART_WIDTH = 820
_KEY_GAP = 10


class Keys:
    """A picture's legend, and under it the key to its devices."""

    def __init__(self, picture: Picture, measure: Measure) -> None:
        self._legend, self._devices = Legend(picture), DeviceKey(picture)
        legend_width, legend_height = self._legend.size(measure)
        devices_width, devices_height = self._devices.size(measure)
        self._devices_top = legend_height + _KEY_GAP
        self.width = max(legend_width, devices_width)
        self.height = self._devices_top + devices_height if devices_height else legend_height

    def draw(self, painter: Painter, left: float, top: float) -> None:
        self._legend.draw(painter, left, top)
        self._devices.draw(painter, left, top + self._devices_top)


class ExportPage:
    """A scene in its own coordinates, with its keys to its left and the title above it."""

    def __init__(self, picture: Picture, measure: Measure) -> None:
        self.picture = picture
        self._keys = Keys(picture, measure)
        room = max(self._keys.width + picture.scene.width, _MIN_TITLE_WIDTH)
        self._title = textwrap.wrap(
            printable(picture.title),
            int(room / _TITLE_FONT.char_width),
            max_lines=_MAX_TITLE_LINES,
            placeholder="…",
        )
        title_width = max((measure(line, _TITLE_FONT) for line in self._title), default=0)
        self._chart_height = stacked_chart.HEIGHT + 2 * MARGIN if picture.chart else 0
        self._heading_width = max(title_width, _CHART_WIDTH if picture.chart else 0)
        self.bounds = self.bounds_for(picture.scene.width, picture.scene.height)

    def bounds_for(self, width: float, height: float) -> Rect:
        """The bounds of a page on which the scene has that size."""
        left = -(self._keys.width + MARGIN) if self._keys.width else 0
        title_height = len(self._title) * _TITLE_LINE_HEIGHT + MARGIN / 2 if self._title else 0
        return Rect(
            left,
            -self._chart_height - round(title_height),
            round(max(width, left + self._heading_width + 2 * MARGIN)),
            round(max(height, self._keys.height + 2 * MARGIN)),
        )

    def draw(self, painter: Painter) -> None:
        picture = self.picture
        if not picture.is_transparent:
            painter.rect(self.bounds, picture.theme.chrome.canvas)
        draw_scene(painter, picture, VisibleRows.of(picture.scene, self.bounds), picture.emphasis)
        self.draw_captions(painter)

    def draw_captions(self, painter: Painter) -> None:
        left = self.bounds.left + MARGIN
        for number, line in enumerate(self._title):
            span = TextSpan(line, _TITLE_FONT, self.picture.theme.chrome.text)
            draw_text(painter, left, self.bounds.top + MARGIN + number * _TITLE_LINE_HEIGHT, [span])
        self._keys.draw(painter, left, MARGIN)
        if chart := self.picture.chart:
            panel = Rect.from_size(left, MARGIN - self._chart_height, _CHART_WIDTH, 0)
            panel = panel._replace(bottom=0)
            painter.rect(panel, self.picture.theme.chrome.window, radius=8)
            origin = (panel.left, panel.top + MARGIN / 2)
            figure = stacked_chart.StackedChart(chart, self.picture.theme, origin=origin)
            figure.draw(painter, _CHART_WIDTH - MARGIN / 2, None)
