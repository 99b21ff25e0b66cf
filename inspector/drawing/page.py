"""A whole picture as it is exported: its title, any chart, its legend and its scene."""

from __future__ import annotations

from inspector.drawing.figures import stacked_chart
from inspector.drawing.layers import VisibleRows, draw_scene
from inspector.drawing.legend import Legend
from inspector.drawing.painter import TITLE, Measure, Painter, Rect, TextSpan
from inspector.drawing.picture import Picture
from inspector.drawing.text import draw_text
from inspector.layout.metrics import MARGIN
from inspector.wording import printable

_TITLE_HEIGHT = 28
_MAX_TITLE_WIDTH = 900
_CHART_WIDTH = 820


class ExportPage:
    """A scene in its own coordinates, with the legend to its left and the title above it."""

    def __init__(self, picture: Picture, measure: Measure) -> None:
        self.picture = picture
        self._legend = Legend(picture)
        self._legend_size = self._legend.size(measure)
        self._title_width = min(measure(printable(picture.title), TITLE), _MAX_TITLE_WIDTH)
        self._chart_height = stacked_chart.HEIGHT + 2 * MARGIN if picture.chart else 0
        self._heading_width = max(self._title_width, _CHART_WIDTH if picture.chart else 0)
        self.bounds = self.bounds_for(picture.scene.width, picture.scene.height)

    def bounds_for(self, width: float, height: float) -> Rect:
        """The bounds of a page on which the scene has that size."""
        legend_width, legend_height = self._legend_size
        left = -(legend_width + MARGIN) if legend_width else 0
        return Rect(
            left,
            -self._chart_height - (_TITLE_HEIGHT if self.picture.title else 0),
            round(max(width, left + self._heading_width + 2 * MARGIN)),
            round(max(height, legend_height + 2 * MARGIN)),
        )

    def draw(self, painter: Painter) -> None:
        picture = self.picture
        painter.rect(self.bounds, picture.theme.chrome.canvas)
        draw_scene(painter, picture, VisibleRows.of(picture.scene, self.bounds), picture.emphasis)
        self.draw_captions(painter)

    def draw_captions(self, painter: Painter) -> None:
        left = self.bounds.left + MARGIN
        span = TextSpan(self.picture.title, TITLE, self.picture.theme.chrome.text)
        draw_text(painter, left, self.bounds.top + MARGIN, [span], _MAX_TITLE_WIDTH)
        self._legend.draw(painter, left, MARGIN)
        if chart := self.picture.chart:
            panel = Rect.from_size(left, MARGIN - self._chart_height, _CHART_WIDTH, 0)
            panel = panel._replace(bottom=0)
            painter.rect(panel, self.picture.theme.chrome.window, radius=8)
            origin = (panel.left, panel.top + MARGIN / 2)
            figure = stacked_chart.StackedChart(chart, self.picture.theme, origin=origin)
            figure.draw(painter, _CHART_WIDTH - MARGIN / 2, None)
