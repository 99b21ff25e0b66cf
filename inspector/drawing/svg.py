"""Pictures and exhibits as SVG. It has no ids, scripts or links, so any page can hold several."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from html import escape
from unicodedata import east_asian_width

from inspector.drawing.figures import figure_of, stacked_chart
from inspector.drawing.page import ExportPage
from inspector.drawing.painter import Align, Font, Painter, Point, Rect, Stroke, TextSpan
from inspector.drawing.picture import Picture
from inspector.drawing.theme import Colour, Theme
from inspector.drawing.tiles import draw_thumbnail
from inspector.passes.exhibits import Devices, MemoryChart, Tiles
from inspector.wording import printable

_SANS = "Inter,'Segoe UI','Helvetica Neue',Roboto,'Liberation Sans',Arial,sans-serif"
_MONO = "ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace"
_ANCHORS = {
    Align.LEFT: "",
    Align.CENTRE: ' text-anchor="middle"',
    Align.RIGHT: ' text-anchor="end"',
}
_SANS_SCALE = 0.93
"""The reader's font is not known. At this size the widest common one still fits."""
_BASELINE = 0.35
"""From the middle of a line down to its baseline, in font sizes."""


def scene_svg(picture: Picture) -> str:
    painter = SvgPainter()
    page = ExportPage(picture, painter.measure)
    page.draw(painter)
    return painter.document(page.bounds, picture.title or "Graph")


def exhibit_svg(exhibit: Tiles | Devices, theme: Theme, width: int = 420) -> str:
    painter, figure = SvgPainter(), figure_of(exhibit, theme)
    bounds = Rect(0, 0, width, figure.height(width))
    painter.rect(bounds, theme.chrome.window)
    figure.draw(painter, width, None)
    return painter.document(bounds, exhibit.title)


def thumbnail_svg(tiles: Tiles, theme: Theme) -> str:
    painter, bounds = SvgPainter(), Rect(0, 0, 28, 18)
    draw_thumbnail(painter, bounds, tiles, theme, None)
    return painter.document(bounds, tiles.title)


def chart_svg(chart: MemoryChart, theme: Theme, width: int = 860) -> str:
    painter, bounds = SvgPainter(), Rect(0, 0, width, stacked_chart.HEIGHT)
    painter.rect(bounds, theme.chrome.window)
    stacked_chart.StackedChart(chart, theme).draw(painter, width, None)
    return painter.document(bounds, chart.title)


class SvgPainter:
    """The `Painter` that writes SVG elements."""

    def __init__(self) -> None:
        self._elements: list[str] = []

    def document(self, bounds: Rect, title: str) -> str:
        left, top, width, height = map(_number, (*bounds[:2], bounds.width, bounds.height))
        head = (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="{left} {top} {width} {height}" font-family="{_SANS}" role="img">'
            f"<title>{escape(printable(title))}</title>"
        )
        return "\n".join([head, *self._elements, "</svg>\n"])

    def rect(
        self, rect: Rect, fill: Colour | None, stroke: Stroke | None = None, radius: float = 0
    ) -> None:
        place = _place(rect.expanded(-stroke.width / 2) if stroke else rect)
        corner = f' rx="{_number(radius)}"' if radius else ""
        self._elements.append(f'<rect {place}{corner} fill="{fill or "none"}"{_stroke(stroke)}/>')

    def fade(self, rect: Rect, colour: Colour, opacity: float) -> None:
        self._elements.append(f'<rect {_place(rect)} fill="{colour}" fill-opacity="{opacity}"/>')

    def polygon(self, points: Sequence[Point], fill: Colour) -> None:
        self._elements.append(f'<polygon points="{_points(points)}" fill="{fill}"/>')

    def lines(self, segments: Sequence[tuple[Point, Point]], stroke: Stroke) -> None:
        self._path("".join(f"M{_points(segment)}" for segment in segments), stroke)

    def curve(self, points: Sequence[Point], stroke: Stroke) -> None:
        self._path(f"M{_points(points[:1])}C{_points(points[1:])}", stroke)

    def text(self, x: float, y: float, spans: Sequence[TextSpan], align: Align) -> None:
        baseline = y + _BASELINE * spans[0].font.size
        body = "".join(
            f'<tspan fill="{colour}"{_font(font)}>{escape(text)}</tspan>'
            for text, font, colour in spans
        )
        place = f'x="{_number(x)}" y="{_number(baseline)}"{_ANCHORS[align]}'
        self._elements.append(f'<text {place} xml:space="preserve">{body}</text>')

    def measure(self, text: str, font: Font) -> float:
        wide = 0 if text.isascii() else sum(east_asian_width(c) in "WF" for c in text)
        return (len(text) + wide) * font.char_width

    def draw_cached(self, rect: Rect, key: Hashable, draw: Callable[[Painter, Rect], None]) -> None:
        draw(self, rect)

    def _path(self, data: str, stroke: Stroke) -> None:
        self._elements.append(f'<path d="{data}" fill="none"{_stroke(stroke)}/>')


def _number(number: float) -> str:
    return f"{number:.2f}".rstrip("0").rstrip(".")


def _points(points: Iterable[Point]) -> str:
    return " ".join(f"{_number(x)},{_number(y)}" for x, y in points)


def _place(rect: Rect) -> str:
    x, y, width, height = map(_number, (*rect[:2], max(rect.width, 0), max(rect.height, 0)))
    return f'x="{x}" y="{y}" width="{width}" height="{height}"'


def _stroke(stroke: Stroke | None) -> str:
    if stroke is None:
        return ""
    dashes = ' stroke-dasharray="5 3"' if stroke.dashed else ""
    return f' stroke="{stroke.colour}" stroke-width="{_number(stroke.width)}"{dashes}'


def _font(font: Font) -> str:
    return "".join(
        (
            f' font-size="{_number(font.size * (1 if font.mono else _SANS_SCALE))}"',
            f' font-family="{_MONO}"' if font.mono else "",
            ' font-weight="600"' if font.bold else "",
            ' text-decoration="underline"' if font.underline else "",
        )
    )
