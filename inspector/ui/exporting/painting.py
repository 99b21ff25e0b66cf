"""Paints a picture as PNG or PDF. It needs no display."""

from __future__ import annotations

from math import sqrt

from PySide6.QtCore import QBuffer, QMarginsF, QSizeF
from PySide6.QtGui import QColor, QImage, QImageWriter, QPageSize, QPdfWriter
from PySide6.QtWidgets import QApplication

from inspector.drawing.emphasis import Emphasis
from inspector.drawing.layers import VisibleRows
from inspector.drawing.page import ExportPage
from inspector.drawing.painter import Rect
from inspector.drawing.picture import Picture
from inspector.errors import InspectorError
from inspector.ui.canvas.batches import MAX_SIDE
from inspector.ui.canvas.camera import Projection
from inspector.ui.canvas.low_detail import LowDetailRenderer
from inspector.ui.canvas.qt_painter import ImageCache, blank_image, painting, text_width

MAX_PIXELS = 24_000_000

_SHARP_SCALE = 2.0
_DETAILED_SCALE = 0.4
_POINTS_PER_INCH = 72
_MAX_PAGE_SIDE = 14_400
"""Points. PDF readers open no longer side."""


def picture_image(picture: Picture, max_pixels: int = MAX_PIXELS) -> QImage:
    """The picture at twice its size on screen, or as near to that as an image's limits allow."""
    _start_qt()
    page = ExportPage(picture, text_width)
    width, height = page.bounds.width, page.bounds.height
    scale = min(_SHARP_SCALE, sqrt(max_pixels / (width * height)), MAX_SIDE / max(width, height))
    if scale < _DETAILED_SCALE:
        return _low_detail_image(page, scale)
    image = _background(picture, int(width * scale), int(height * scale))
    with painting(image, ImageCache()) as painter:
        painter.qt.scale(scale, scale)
        painter.qt.translate(-page.bounds.left, -page.bounds.top)
        page.draw(painter)
    return image


def _low_detail_image(page: ExportPage, scale: float) -> QImage:
    """The image of a scene too large for its text to be read. The legend keeps its size."""
    picture, scene = page.picture, page.picture.scene
    pixels = Rect(0, 0, round(scene.width * scale), round(scene.height * scale))
    bounds = page.bounds_for(pixels.width, pixels.height)
    image = _background(picture, bounds.width, bounds.height)
    emphasis = Emphasis() if picture.is_transparent else picture.emphasis
    projection, low_detail = Projection(scale, scale, 0, 0), LowDetailRenderer(picture)
    visible = VisibleRows.of(scene, page.bounds)
    with painting(image) as painter:
        painter.qt.translate(-bounds.left, -bounds.top)
        low_detail.draw(painter, projection, pixels, visible, emphasis)
        low_detail.draw_titles(painter, projection, pixels, visible)
        page.draw_captions(painter)
    return image


def _background(picture: Picture, width: float, height: float) -> QImage:
    image = blank_image(width, height)
    if not picture.is_transparent:
        image.convertTo(QImage.Format.Format_RGB32)
        image.fill(QColor(picture.theme.chrome.canvas))
    return image


def picture_png(picture: Picture) -> bytes:
    buffer = open_buffer()
    writer = QImageWriter(buffer, b"png")
    if not writer.write(picture_image(picture)):
        raise InspectorError(f"The picture could not be made: {writer.errorString()}.")
    return bytes(buffer.data().data())


def picture_pdf(picture: Picture) -> bytes:
    _start_qt()
    page, buffer = ExportPage(picture, text_width), open_buffer()
    bounds = page.bounds
    scale = min(1.0, _MAX_PAGE_SIDE / max(bounds.width, bounds.height))
    writer = pdf_writer(buffer, picture.title, bounds.width * scale, bounds.height * scale)
    with painting(writer) as painter:
        painter.qt.scale(scale, scale)
        painter.qt.translate(-bounds.left, -bounds.top)
        page.draw(painter)
    return bytes(buffer.data().data())


def pdf_writer(buffer: QBuffer, title: str, width: float, height: float) -> QPdfWriter:
    """A writer whose pages have that size in points, and no margins."""
    _start_qt()
    size = QSizeF(max(width, 3), max(height, 3))
    writer = QPdfWriter(buffer)
    writer.setTitle(title)
    writer.setResolution(_POINTS_PER_INCH)
    writer.setPageSize(
        QPageSize(size, QPageSize.Unit.Point, "", QPageSize.SizeMatchPolicy.ExactMatch)
    )
    writer.setPageMargins(QMarginsF())
    return writer


def open_buffer() -> QBuffer:
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    return buffer


def _start_qt() -> None:
    """Fonts need an application. PySide keeps it alive."""
    if QApplication.instance() is None:
        QApplication(["graph-inspector", "-platform", "offscreen"])
