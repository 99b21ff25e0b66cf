"""A chart of stacked amounts of memory over a program, against a limit."""

from __future__ import annotations

from itertools import accumulate, groupby

from inspector.drawing.figures.figure import LINE_HEIGHT
from inspector.drawing.painter import SMALL, Align, Painter, Point, Rect, Stroke, TextSpan
from inspector.drawing.text import draw_text
from inspector.drawing.theme import Colour, Theme, mix
from inspector.passes.exhibits import ChartLayer, MemoryChart, Tone
from inspector.wording import format_bytes

HEIGHT = 190
_AXIS_WIDTH = 58
_LEGEND_WIDTH = 250
_SAMPLE = 10
_HEADROOM = 1.08
_NEAR_LIMIT = 4
"""A limit more than this many times the peak would flatten the chart, so it is only named."""
_BOLD = SMALL._replace(bold=True)


class StackedChart:
    """The layers as steps, with the legend beside them. What it highlights is a moment."""

    def __init__(
        self, chart: MemoryChart, theme: Theme, height: int = HEIGHT, origin: Point = (0, 0)
    ) -> None:
        self._origin = origin
        self._chart, self._theme, self._height = chart, theme, height
        self._totals, self._visible = chart.totals, chart.visible_layers
        self._peak = chart.peak_moment
        highest, limit = max(self._totals[self._peak], 1), chart.limit
        self._shows_limit = limit is not None and limit <= _NEAR_LIMIT * highest
        self._top = _HEADROOM * max(highest, (limit or 0) if self._shows_limit else 0)

    def draw(self, painter: Painter, width: float, highlighted: int | None) -> None:
        plot = self._plot(width)
        self._draw_axis(painter, plot)
        tops = accumulate(
            (layer.amounts for layer in self._chart.layers),
            lambda below, amounts: [a + b for a, b in zip(below, amounts, strict=True)],
        )
        for layer, top in reversed(list(zip(self._chart.layers, tops, strict=True))):
            outline: list[Point] = [(plot.left, plot.bottom)]
            stop = 0
            for amount, moments in groupby(top):
                start, stop, y = stop, stop + len(list(moments)), self._y(plot, amount)
                outline += [(self._x(plot, start), y), (self._x(plot, stop), y)]
            painter.polygon([*outline, (plot.right, plot.bottom)], self._colour(layer))
        self._draw_stretches(painter, plot)
        self._draw_limit(painter, plot)
        moment = self._peak if highlighted is None else highlighted
        x = self._x(plot, moment + 0.5)
        painter.lines([((x, plot.top), (x, plot.bottom))], Stroke(self._theme.chrome.text))
        self._draw_legend(painter, plot.right + 14, self._origin[0] + width, moment)

    def moment_at(self, x: float, width: float) -> int | None:
        plot = self._plot(width)
        is_inside = plot.left <= x < plot.right
        return int((x - plot.left) / plot.width * len(self._totals)) if is_inside else None

    def _plot(self, width: float) -> Rect:
        right = max(width - _LEGEND_WIDTH, _AXIS_WIDTH + 40)
        plot = Rect(_AXIS_WIDTH, LINE_HEIGHT / 2, right, self._height - LINE_HEIGHT - 4)
        return plot.translated(*self._origin)

    def _x(self, plot: Rect, moment: float) -> float:
        return plot.left + plot.width * moment / len(self._totals)

    def _y(self, plot: Rect, amount: float) -> float:
        return plot.bottom - plot.height * amount / self._top

    def _colour(self, layer: ChartLayer) -> Colour:
        """Neighbours alternate in strength, so that hue is not all that tells them apart."""
        swatch = self._theme.swatch(Tone.SERIES, layer.colour)
        return mix(swatch.fill, swatch.stroke, 0.3 if layer.colour % 2 else 0.62)

    def _draw_axis(self, painter: Painter, plot: Rect) -> None:
        chrome = self._theme.chrome
        step = 1 << max(int(self._top / 2.2).bit_length() - 1, 0)
        for amount in range(0, int(self._top) + 1, step):
            y = self._y(plot, amount)
            painter.lines([((plot.left - 4, y), (plot.right, y))], Stroke(chrome.border))
            span = TextSpan(format_bytes(amount), SMALL, chrome.muted)
            draw_text(painter, plot.left - 7, y, [span], align=Align.RIGHT)

    def _draw_stretches(self, painter: Painter, plot: Rect) -> None:
        muted, y = self._theme.chrome.muted, plot.bottom + 3
        for start, stop, label in self._chart.stretches:
            left, right = self._x(plot, start) + 1, self._x(plot, stop) - 1
            painter.lines([((left, y), (right, y))], Stroke(muted, 2))
            span = TextSpan(label, SMALL, muted)
            draw_text(painter, (left + right) / 2, y + 10, [span], right - left, Align.CENTRE)
        if not self._chart.stretches:
            span = TextSpan("kernels in execution order", SMALL, muted)
            draw_text(painter, plot.centre[0], y + 10, [span], plot.width, Align.CENTRE)

    def _draw_limit(self, painter: Painter, plot: Rect) -> None:
        theme, limit = self._theme, self._chart.limit
        if limit is None:
            return
        is_exceeded = self._totals[self._peak] > limit
        colour = theme.swatch(Tone.FAULT).stroke if is_exceeded else theme.chrome.text
        text = f"{self._chart.limit_label}: {format_bytes(limit)}"
        y = self._y(plot, limit) if self._shows_limit else plot.top
        if self._shows_limit:
            painter.lines([((plot.left, y), (plot.right, y))], Stroke(colour, 2, dashed=True))
        else:
            text += ", off the chart"
        width = painter.measure(text, _BOLD)
        tag = Rect.from_size(plot.left + 6, y - LINE_HEIGHT / 2, width + 10, LINE_HEIGHT)
        painter.rect(tag, theme.chrome.window, Stroke(colour), 4)
        draw_text(painter, tag.left + 5, y, [TextSpan(text, _BOLD, colour)])

    def _draw_legend(self, painter: Painter, left: float, right: float, moment: int) -> None:
        """Each layer's bytes at the moment, in the order in which they are stacked."""
        chrome = self._theme.chrome

        def row(number: int, x: float, label: str, amount: int, is_total: bool) -> float:
            y = self._origin[1] + (number + 0.5) * (LINE_HEIGHT + 2)
            font = _BOLD if is_total else SMALL
            size = TextSpan(format_bytes(amount), font, chrome.text)
            taken = draw_text(painter, right - 4, y, [size], align=Align.RIGHT)
            draw_text(painter, x, y, [TextSpan(label, font, chrome.text)], right - x - taken - 10)
            return y

        row(0, left, "At the peak" if moment == self._peak else "Here", self._totals[moment], True)
        for number, layer in enumerate(reversed(self._visible), 1):
            y = row(number, left + _SAMPLE + 5, layer.label, layer.amounts[moment], False)
            sample = Rect.from_size(left, y - _SAMPLE / 2, _SAMPLE, _SAMPLE)
            painter.rect(sample, self._colour(layer), None, 2)
