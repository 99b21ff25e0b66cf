"""Paints a lesson as a PDF of slides. It needs no display."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QRectF
from PySide6.QtGui import QAbstractTextDocumentLayout, QColor, QFont, QPalette, QTextDocument

from inspector.drawing.compaction import compacted
from inspector.drawing.figures import figure_of, stacked_chart
from inspector.drawing.layers import VisibleRows, draw_scene
from inspector.drawing.page import Keys
from inspector.drawing.painter import Rect, Stroke
from inspector.drawing.picture import Picture
from inspector.drawing.style import PictureStyle
from inspector.drawing.theme import Colour, Theme
from inspector.model.queries.place import shorten
from inspector.model.queries.slides import Slide
from inspector.model.state import picking
from inspector.model.teaching.lesson import Lesson
from inspector.passes.exhibits import CodeBlock, Devices, Exhibit, Prose, Table, Tiles
from inspector.ui.canvas.camera import clamp_centre
from inspector.ui.canvas.qt_painter import QtPainter, painting
from inspector.ui.exporting.painting import open_buffer, pdf_writer
from inspector.ui.kit import markup
from inspector.ui.teaching.captions import caption_markup
from inspector.ui.teaching.framing import CAPTION_PIXELS, class_scale

_WIDTH, _HEIGHT = 1280, 720
_TITLE = Rect(24, 18, 1160, 62)
_NUMBER = Rect(1180, 28, 1256, 62)
_GRAPH = Rect(24, 66, 870, 650)
_STATUS = Rect(24, 658, 870, 710)
_WORDS = Rect(892, 66, 1256, 708)
_GAP = 14
_MIN_FIGURES_SHARE = 0.4
"""Of the column of words, what a long caption must leave to the figures and the legend."""
_MAX_SCALE = 1.9
_FIGURE_SCALE = 1.2
_MAX_TABLE_ROWS = 8
_MAX_LISTING = 1200


class _TextBlock(NamedTuple):
    """One item of a column, which draws itself at the origin."""

    height: float
    draw: Callable[[QtPainter], object]


def slides_pdf(lesson: Lesson, slides: Sequence[Slide]) -> bytes:
    buffer = open_buffer()
    writer = pdf_writer(buffer, lesson.title, _WIDTH, _HEIGHT)
    with painting(writer) as painter:
        for number, slide in enumerate(slides, 1):
            if number > 1:
                writer.newPage()
            _draw_slide(painter, lesson, slide, f"{number} / {len(slides)}")
    return bytes(buffer.data().data())


def _draw_slide(painter: QtPainter, lesson: Lesson, slide: Slide, number: str) -> None:
    path = picking.joined(slide.highlights)
    picture = Picture(compacted(slide.scene), slide.colouring, path=path, fault=slide.is_fault)
    picture = PictureStyle().apply(picture)
    theme, chrome = picture.theme, picture.theme.chrome
    for area, rich, size, colour in (
        (_TITLE, f"<b>{markup.sentence(lesson.title)}</b>", 28, chrome.text),
        (_NUMBER, f'<div align="right">{number}</div>', 15, chrome.muted),
        (_STATUS, markup.sentence(slide.status), 16, chrome.muted),
    ):
        _draw_column(painter, area, [_text(rich, size, colour, area.width)])

    texts = (slide.text, chrome.text), (slide.answer, chrome.link)
    words = [
        _text(caption_markup(lesson, text), CAPTION_PIXELS, colour, _WORDS.width)
        for text, colour in texts
        if text
    ]
    bottom = _WORDS.top + min(_height(words), _WORDS.height * (1 - _MIN_FIGURES_SHARE))
    _draw_column(painter, _WORDS._replace(bottom=bottom), words)
    # The legend is in the same corner of every slide.
    rest, keys = _WORDS._replace(top=bottom + _GAP), Keys(picture, painter.measure)
    figures = [block for exhibit in slide.exhibits for block in _exhibit(exhibit, theme)]
    gap = _TextBlock(
        max(rest.height - _height(figures) - keys.height - 2 * _GAP, -_GAP), lambda _: None
    )
    legend = _TextBlock(keys.height, lambda painter: keys.draw(painter, 0, 0))
    _draw_column(painter, rest, [*figures, gap, legend])

    area = _GRAPH
    if slide.chart:
        area = area._replace(bottom=area.bottom - stacked_chart.HEIGHT - _GAP)
        chart = stacked_chart.StackedChart(slide.chart, theme)
        with _moved(painter, area.left, area.bottom + _GAP):
            chart.draw(painter, area.width, None)
    _draw_graph(painter, area, picture, slide)


def _draw_graph(painter: QtPainter, area: Rect, picture: Picture, slide: Slide) -> None:
    scene, items = picture.scene, picking.items_of(picture.scene, slide.place)
    scale = min(area.width / max(scene.width, 1), area.height / max(scene.height, 1), _MAX_SCALE)
    x, y = scene.width / 2, scene.height / 2
    if focus := picking.items_of(scene, slide.focus):
        scale = class_scale(scene, area.width, area.height, is_overview=not items)
        x, y = picture.rect(focus[0]).centre
        x = clamp_centre(x, 0, scene.width, area.width / scale)
        y = clamp_centre(y, 0, scene.height, area.height / scale)
    seen = Rect.from_centre(x, y, area.width / scale, area.height / scale)
    with _moved(painter, area.left - seen.left * scale, area.top - seen.top * scale, scale):
        painter.qt.setClipRect(QRectF(seen.left, seen.top, seen.width, seen.height))
        emphasis = replace(picture.emphasis, selection=tuple(items))
        draw_scene(painter, picture, VisibleRows.of(scene, seen), emphasis)
    painter.rect(area, None, Stroke(picture.theme.chrome.border))


def _exhibit(exhibit: Exhibit, theme: Theme) -> Iterator[_TextBlock]:
    text = partial(_text, size=15, colour=theme.chrome.text, width=_WORDS.width)
    if exhibit.title:
        yield text(f"<b>{markup.sentence(exhibit.title)}</b>", colour=theme.chrome.muted)
    if isinstance(exhibit, Tiles | Devices):
        figure, width = figure_of(exhibit, theme), _WORDS.width / _FIGURE_SCALE

        def draw(painter: QtPainter) -> None:
            with _moved(painter, 0, 0, _FIGURE_SCALE):
                figure.draw(painter, width, None)

        yield _TextBlock(figure.height(width) * _FIGURE_SCALE, draw)
    elif isinstance(exhibit, Prose):
        yield text(markup.sentence(exhibit.text))
    elif isinstance(exhibit, CodeBlock):
        yield text(markup.listing(shorten(exhibit.text, _MAX_LISTING)), size=13)
    elif isinstance(exhibit, Table):
        yield text(_table_markup(exhibit), size=13)


def _table_markup(table: Table) -> str:
    rows = [table.header, *table.rows[:_MAX_TABLE_ROWS]]
    cells = ("".join(f"<td>{markup.sentence(cell)}</td>" for cell in row) for row in rows)
    hidden = len(table.rows) - _MAX_TABLE_ROWS
    more = f"And {hidden:,} more." if hidden > 0 else ""
    return f'<table cellspacing="6">{"".join(f"<tr>{row}</tr>" for row in cells)}</table>{more}'


def _text(rich: str, size: int, colour: Colour, width: float) -> _TextBlock:
    font = QFont()
    font.setPixelSize(size)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    document = QTextDocument(documentMargin=0, defaultFont=font, useDesignMetrics=True)
    document.setHtml(rich)
    document.setTextWidth(width)
    context = QAbstractTextDocumentLayout.PaintContext()
    context.palette.setColor(QPalette.ColorRole.Text, QColor(colour))
    return _TextBlock(
        document.size().height(),
        lambda painter: document.documentLayout().draw(painter.qt, context),
    )


def _height(blocks: Sequence[_TextBlock]) -> float:
    return sum(block.height + _GAP for block in blocks) - _GAP


def _draw_column(painter: QtPainter, area: Rect, blocks: Sequence[_TextBlock]) -> None:
    """Draw blocks one under another, smaller if that is the only way for all of them to fit."""
    with _moved(painter, area.left, area.top, min(area.height / max(_height(blocks), 1), 1)):
        for block in blocks:
            block.draw(painter)
            painter.qt.translate(0, block.height + _GAP)


@contextmanager
def _moved(painter: QtPainter, x: float, y: float, scale: float = 1) -> Iterator[None]:
    painter.qt.save()
    painter.qt.translate(x, y)
    painter.qt.scale(scale, scale)
    yield
    painter.qt.restore()
