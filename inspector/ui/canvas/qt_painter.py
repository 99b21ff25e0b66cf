"""The `Painter` of the window, of PNG and of PDF."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from math import ceil

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import (
    QBrush,
    QColor,
    QFont,
    QFontDatabase,
    QFontMetricsF,
    QGuiApplication,
    QImage,
    QPaintDevice,
    QPainter,
    QPainterPath,
    QPen,
)

from inspector.drawing.painter import Align, Font, Painter, Point, Rect, Stroke, TextSpan
from inspector.drawing.theme import Colour

_SAMPLE = "transpose.24 dot_general"
_MONO_FAMILIES = ("Menlo", "Consolas", "DejaVu Sans Mono", "Liberation Mono")
_DASHES = (5, 3)
_MAX_CACHE_BYTES = 16 << 20


@contextmanager
def painting(device: QPaintDevice, cache: ImageCache | None = None) -> Iterator[QtPainter]:
    with QPainter(device) as qt:
        qt.setRenderHint(QPainter.RenderHint.Antialiasing)
        yield QtPainter(qt, cache)


class ImageCache:
    """Small drawings that are expensive to make, kept as images."""

    def __init__(self) -> None:
        self._images: dict[Hashable, QImage] = {}
        self._bytes = 0

    def get(
        self, key: Hashable, size: Rect, scale: float, draw: Callable[[Painter, Rect], None]
    ) -> QImage:
        image = self._images.get((key, size, scale))
        if image is None:
            image = blank_image(size.width * scale, size.height * scale)
            with painting(image) as painter:
                painter.qt.scale(scale, scale)
                draw(painter, size)
            if self._bytes > _MAX_CACHE_BYTES:
                self._images, self._bytes = {}, 0
            self._images[key, size, scale] = image
            self._bytes += image.sizeInBytes()
        return image


def blank_image(width: float, height: float) -> QImage:
    size = max(ceil(width), 1), max(ceil(height), 1)
    image = QImage(*size, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(Qt.GlobalColor.transparent)
    return image


class QtPainter:
    """Implements `Painter` with a `QPainter`."""

    def __init__(self, qt: QPainter, cache: ImageCache | None = None) -> None:
        self.qt = qt
        self._cache = cache

    def rect(
        self, rect: Rect, fill: Colour | None, stroke: Stroke | None = None, radius: float = 0
    ) -> None:
        if fill and stroke and not stroke.dashed and stroke.width > 1:
            # Qt fills twice in less time than it strokes once with a wide pen.
            self.rect(rect, stroke.colour, None, radius)
            self.rect(rect.expanded(-stroke.width), fill, None, max(radius - stroke.width, 0))
            return
        self.qt.setPen(pen(stroke))
        self.qt.setBrush(brush(fill))
        area = _qt_rect(rect.expanded(-stroke.width / 2) if stroke else rect)
        if radius:
            self.qt.drawRoundedRect(area, radius, radius)
        else:
            self.qt.drawRect(area)

    def fade(self, rect: Rect, colour: Colour, opacity: float) -> None:
        translucent = QColor(colour)
        translucent.setAlphaF(opacity)
        self.qt.fillRect(_qt_rect(rect), translucent)

    def polygon(self, points: Sequence[Point], fill: Colour) -> None:
        self.qt.setPen(pen(None))
        self.qt.setBrush(brush(fill))
        self.qt.drawConvexPolygon([QPointF(x, y) for x, y in points])

    def lines(self, segments: Sequence[tuple[Point, Point]], stroke: Stroke) -> None:
        self.qt.setPen(pen(stroke))
        self.qt.drawLines([QLineF(a[0], a[1], b[0], b[1]) for a, b in segments])

    def curve(self, points: Sequence[Point], stroke: Stroke) -> None:
        path = QPainterPath()
        path.moveTo(points[0][0], points[0][1])
        for a, b, c in zip(points[1::3], points[2::3], points[3::3], strict=True):
            path.cubicTo(a[0], a[1], b[0], b[1], c[0], c[1])
        self.qt.strokePath(path, pen(stroke))

    def text(self, x: float, y: float, spans: Sequence[TextSpan], align: Align) -> None:
        widths = [text_width(span.text, span.font) for span in spans]
        x -= align.value * sum(widths)
        baseline = round(y + _cap_height(spans[0].font) / 2)
        for (text, font, colour), width in zip(spans, widths, strict=True):
            self.qt.setFont(_font(font))
            self.qt.setPen(_text_pen(colour))
            self.qt.drawText(QPointF(x, baseline), text)
            x += width

    def measure(self, text: str, font: Font) -> float:
        return text_width(text, font)

    def draw_cached(self, rect: Rect, key: Hashable, draw: Callable[[Painter, Rect], None]) -> None:
        if self._cache is None:
            draw(self, rect)
            return
        scale = self.qt.deviceTransform().m11()
        image = self._cache.get(key, Rect(0, 0, rect.width, rect.height), scale, draw)
        place = QRectF(rect.left, rect.top, image.width() / scale, image.height() / scale)
        self.qt.drawImage(place, image)


@lru_cache(maxsize=1 << 15)
def text_width(text: str, font: Font) -> float:
    return _metrics(font).horizontalAdvance(text)


@lru_cache(maxsize=1 << 10)
def pen(stroke: Stroke | None) -> QPen:
    if stroke is None:
        return QPen(Qt.PenStyle.NoPen)
    made = QPen(brush(stroke.colour), stroke.width)
    made.setCapStyle(Qt.PenCapStyle.FlatCap)
    if stroke.dashed:
        made.setDashPattern([length / stroke.width for length in _DASHES])
    return made


@lru_cache(maxsize=1 << 10)
def _text_pen(colour: Colour) -> QPen:
    return pen(Stroke(colour))


@lru_cache(maxsize=1 << 13)
def brush(colour: Colour | None) -> QBrush:
    return QBrush(QColor(colour)) if colour else QBrush()


@lru_cache(maxsize=64)
def _font(font: Font) -> QFont:
    """The system's font, a size smaller if it is wider than layout allows for."""
    made = QFont(QGuiApplication.font())
    if font.mono:
        fixed = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        made.setFamilies([*_MONO_FAMILIES, fixed.family()])
        made.setStyleHint(QFont.StyleHint.Monospace)
    made.setWeight(QFont.Weight.DemiBold if font.bold else QFont.Weight.Normal)
    made.setUnderline(font.underline)
    # Hinted widths do not grow in step with the zoom.
    made.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    made.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
    made.setPixelSize(round(font.size))
    if QFontMetricsF(made).horizontalAdvance(_SAMPLE) > 0.96 * font.char_width * len(_SAMPLE):
        made.setPixelSize(round(font.size) - (not font.mono))
    return made


@lru_cache(maxsize=64)
def _metrics(font: Font) -> QFontMetricsF:
    return QFontMetricsF(_font(font))


@lru_cache(maxsize=64)
def _cap_height(font: Font) -> float:
    return _metrics(font).capHeight()


def _qt_rect(rect: Rect) -> QRectF:
    left, top, right, bottom = rect
    return QRectF(left, top, right - left, bottom - top)
