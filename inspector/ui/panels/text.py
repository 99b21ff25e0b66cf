"""The file's text. Only what is on the screen is fetched and painted."""

from __future__ import annotations

from PySide6.QtCore import QPointF, QRect, QSize, Qt
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QFontMetricsF,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QShowEvent,
    QTextLayout,
)
from PySide6.QtWidgets import QAbstractScrollArea, QApplication

from inspector.drawing.theme import Colour, Theme
from inspector.model.events import Observable
from inspector.model.queries.details import Details
from inspector.model.queries.opening import DocumentSource
from inspector.model.queries.syntax import graph_spans
from inspector.model.queries.text import Excerpt
from inspector.model.state.editor import EditorState
from inspector.model.state.opener import Opened, OpenedDocument
from inspector.model.state.selection import Selection
from inspector.model.state.text_buffer import TextBuffer
from inspector.passes.findings import Severity
from inspector.ui.kit import markup
from inspector.ui.kit.styling import SEVERITY_TONES, code_font
from inspector.ui.kit.syntax import format_ranges
from inspector.ui.kit.widgets import popup_menu

LINE_HEIGHT = 19
MARGIN = 12
_CONTEXT_BEFORE, _CONTEXT_AFTER = 4, 30
"""Characters to keep in view before and after the start of the selected name."""
_STEPS = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}


def mark_colour(details: Details | None, theme: Theme) -> Colour:
    """The band behind the selection's lines."""
    if details and details.severity and details.severity is not Severity.NOTE:
        return theme.swatch(SEVERITY_TONES[details.severity]).fill
    return theme.chrome.selection


class TextPanel(QAbstractScrollArea):
    """A read-only view of the text, whose scroll bars count lines and characters."""

    def __init__(
        self,
        opened: OpenedDocument,
        text: TextBuffer,
        selection: Selection,
        editor: EditorState,
        theme: Observable[Theme],
    ) -> None:
        super().__init__()
        self._text = text
        self._selection = selection
        self._editor = editor
        self._theme = theme
        self._source: DocumentSource | None = None
        self._line_count = 0
        self._widest = 0
        self._cursor = 0
        """The line last clicked, or reached with the arrow keys."""
        self._character = QFontMetricsF(code_font()).horizontalAdvance("0")
        self.setAccessibleName("The file's text")
        self.horizontalScrollBar().setSingleStep(4)
        opened.watch(self._reset)
        text.excerpt.connect(self._show)
        selection.details.connect(self._follow)

    def sizeHint(self) -> QSize:
        return QSize(400, 7 * LINE_HEIGHT)

    @property
    def visible_lines(self) -> range:
        first = self.verticalScrollBar().value() + 1
        last = min(first + self.viewport().height() // LINE_HEIGHT, self._line_count)
        return range(first, last + 1)

    @property
    def current_line(self) -> int:
        return self._cursor or self.visible_lines.start

    @property
    def marked_lines(self) -> range:
        details = self._selection.details.value
        return details.lines if details else range(0)

    @property
    def _visible_columns(self) -> range:
        first = self.horizontalScrollBar().value()
        return range(first, first + int(self.viewport().width() / self._character) + 1)

    @property
    def _gutter(self) -> int:
        return round(len(str(self._line_count)) * self._character) + MARGIN

    def _reset(self, opened: Opened | None) -> None:
        """Another file opens at its entry function. One that is read again stays where it was."""
        self._line_count, self._widest = opened.contents.line_count if opened else 0, 0
        self._fit()
        if opened and opened.source != self._source:
            self._cursor = 0
            self.verticalScrollBar().setValue(opened.contents.entry_line - 1)
        self._source = opened.source if opened else None

    def _fit(self) -> None:
        lines = self.viewport().height() // LINE_HEIGHT
        columns = int((self.viewport().width() - self._gutter - 2 * MARGIN) / self._character)
        self.verticalScrollBar().setRange(0, max(self._line_count - lines, 0))
        self.verticalScrollBar().setPageStep(lines)
        self.horizontalScrollBar().setRange(0, max(self._widest - columns, 0))
        self.horizontalScrollBar().setPageStep(columns)
        self._fetch()

    def _fetch(self) -> None:
        self._text.fetch(self.visible_lines, self._visible_columns)
        self.viewport().update()

    def _show(self, excerpt: Excerpt | None) -> None:
        if excerpt and excerpt.widest > self._widest:
            self._widest = excerpt.widest
            self._fit()
        self.viewport().update()

    def _follow(self, details: Details | None) -> None:
        if details and details.lines and self._cursor not in details.lines:
            self._cursor = details.lines.start
            if self._cursor not in self.visible_lines[1:-2]:
                self._centre()
        if details and details.column not in self._visible_columns[:-_CONTEXT_AFTER]:
            self._widest = max(self._widest, details.column + len(self._visible_columns))
            self._fit()
            self.horizontalScrollBar().setValue(details.column - _CONTEXT_BEFORE)
        self.viewport().update()

    def _centre(self) -> None:
        bar = self.verticalScrollBar()
        bar.setValue(self._cursor - 1 - (bar.pageStep() - 1) // 2)

    def _go(self, line: int) -> None:
        if 1 <= line <= self._line_count:
            self._cursor = line
            self._selection.go_to_line(line)
            if line not in self.visible_lines[:-1] and line != self._line_count:
                self._centre()
            self.viewport().update()

    def _line_at(self, y: float) -> int:
        return self.visible_lines.start + int(y // LINE_HEIGHT)

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        self._fetch()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def showEvent(self, event: QShowEvent) -> None:
        """A tab that was opened behind another has only now got its size."""
        self._fit()
        if self.marked_lines and self._cursor not in self.visible_lines[:-1]:
            self._centre()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._go(self._line_at(event.position().y()))
        else:
            event.ignore()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._editor.open()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        ends = {Qt.Key.Key_Home: 1, Qt.Key.Key_End: self._line_count}
        key = Qt.Key(event.key())
        if key in _STEPS:
            self._go(self._cursor + _STEPS[key])
        elif key in ends:
            self.verticalScrollBar().setValue(ends[key] - 1)
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        line, copy = self._line_at(event.pos().y()), QApplication.clipboard().setText
        menu = popup_menu(self)
        menu.addAction("Copy line", lambda: self._text.request_lines(range(line, line + 1), copy))
        menu.addAction("Edit the text", self._editor.open)
        menu.popup(event.globalPos())

    def paintEvent(self, event: QPaintEvent) -> None:
        chrome, gutter, width = self._theme.value.chrome, self._gutter, self.viewport().width()
        details = self._selection.details.value
        middle = Qt.AlignmentFlag.AlignVCenter
        with QPainter(self.viewport()) as painter:
            painter.setFont(code_font())
            for position, line in enumerate(self.visible_lines):
                band = QRect(0, position * LINE_HEIGHT, width, LINE_HEIGHT)
                if line in self.marked_lines:
                    painter.fillRect(band, QColor(mark_colour(details, self._theme.value)))
                elif line == self._cursor and self.hasFocus():
                    painter.fillRect(band, QColor(chrome.hover))
                painter.setPen(QColor(chrome.muted))
                number = band.adjusted(0, 0, gutter - width, 0)
                painter.drawText(number, middle | Qt.AlignmentFlag.AlignRight, str(line))
                painter.setPen(QColor(chrome.text))
                text = markup.visible(self._text.line(line, self._visible_columns))
                self._draw_code(painter, band.adjusted(gutter + MARGIN, 0, 0, 0), text)

    def _draw_code(self, painter: QPainter, band: QRect, text: str) -> None:
        layout = QTextLayout(text, code_font(), self.viewport())
        layout.setFormats(format_ranges(text, graph_spans(text), self._theme.value))
        layout.beginLayout()
        line = layout.createLine()
        layout.endLayout()
        layout.draw(painter, QPointF(band.left(), band.top() + (LINE_HEIGHT - line.height()) / 2))
