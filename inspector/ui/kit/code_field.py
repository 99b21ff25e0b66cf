"""A field for code."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from PySide6.QtCore import QEvent, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTextBlock,
    QTextCursor,
    QTextFormat,
)
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit, QWidget

from inspector.drawing.theme import Colour, Theme
from inspector.model.events import Observable
from inspector.model.queries.syntax import SyntaxToken, graph_spans
from inspector.ui.kit.styling import code_font
from inspector.ui.kit.syntax import format_ranges

MARGIN = 12
_MAX_COLOURED = 2000
"""Characters of one line."""


class CodeField(QPlainTextEdit):
    """An editor with line numbers, syntax colours, and a coloured band behind any line."""

    escaped = Signal()
    number_clicked = Signal(int)

    def __init__(self, theme: Observable[Theme]) -> None:
        super().__init__()
        self.setObjectName("code")
        self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.setTabChangesFocus(True)
        self.setFont(code_font())
        self._theme = theme
        self._gutter = _Gutter(self, theme)
        self.blockCountChanged.connect(self._fit_gutter)
        self.updateRequest.connect(lambda *_: self._gutter.update())

    @property
    def line(self) -> int:
        return self.textCursor().blockNumber() + 1

    def go_to(self, line: int) -> None:
        block = self.document().findBlockByNumber(line - 1)
        if block.isValid() and line != self.line:
            cursor = QTextCursor(block)
            cursor.setPosition(block.position() + len(block.text()) - len(block.text().lstrip()))
            self.setTextCursor(cursor)
            self.centerCursor()

    def replace_text(self, text: str) -> None:
        """Replace the text as one step that can be undone, without moving the view."""
        line, top = self.line, self.verticalScrollBar().value()
        cursor = self.textCursor()
        cursor.select(QTextCursor.SelectionType.Document)
        cursor.insertText(text)
        self.go_to(line)
        self.verticalScrollBar().setValue(top)

    def mark(self, bands: Mapping[int, Colour]) -> None:
        """Set the bands' colours, by line."""
        marks = []
        for line, colour in bands.items():
            mark = QTextEdit.ExtraSelection()
            mark.cursor = QTextCursor(self.document().findBlockByNumber(line - 1))
            mark.format.setBackground(QColor(colour))
            mark.format.setProperty(QTextFormat.Property.FullWidthSelection, True)
            marks.append(mark)
        self.setExtraSelections(marks)

    def visible_blocks(self) -> Iterator[tuple[QTextBlock, QRectF]]:
        block = self.firstVisibleBlock()
        while block.isValid():
            place = self.blockBoundingGeometry(block).translated(self.contentOffset())
            if place.top() > self.height():
                return
            yield block, place
            block = block.next()

    def spans_of(self, block: QTextBlock) -> Sequence[SyntaxToken]:
        return graph_spans(block.text()[:_MAX_COLOURED])

    def is_active(self, line: int) -> bool:
        """Whether a line's number is to stand out."""
        return False

    def paintEvent(self, event: QPaintEvent) -> None:
        # A `QSyntaxHighlighter` would colour the whole text at once, and freeze on a long one.
        theme = self._theme.value
        for block, _ in self.visible_blocks():
            state = hash((block.text(), theme)) % (1 << 31)
            if block.userState() != state:
                block.setUserState(state)
                block.layout().setFormats(format_ranges(block.text(), self.spans_of(block), theme))
        super().paintEvent(event)

    def _fit_gutter(self) -> None:
        width = self.fontMetrics().horizontalAdvance(str(self.blockCount())) + 2 * MARGIN
        self.setViewportMargins(width, 0, 0, 0)
        self._gutter.setGeometry(0, self.contentsRect().top(), width, self.viewport().height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_gutter()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange and self.isVisible():
            self._fit_gutter()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.escaped.emit()
        else:
            super().keyPressEvent(event)


class _Gutter(QWidget):
    def __init__(self, field: CodeField, theme: Observable[Theme]) -> None:
        super().__init__(field)
        self._field = field
        self._theme = theme

    def mousePressEvent(self, event: QMouseEvent) -> None:
        cursor = self._field.cursorForPosition(event.position().toPoint())
        self._field.number_clicked.emit(cursor.blockNumber() + 1)

    def paintEvent(self, event: QPaintEvent) -> None:
        field, chrome = self._field, self._theme.value.chrome
        with QPainter(self) as painter:
            painter.setFont(field.font())
            for block, place in field.visible_blocks():
                line = block.blockNumber() + 1
                cell = QRect(0, round(place.top()), self.width() - MARGIN, round(place.height()))
                if is_active := field.is_active(line):
                    painter.fillRect(cell.adjusted(0, 0, MARGIN // 3, 0), QColor(chrome.selection))
                painter.setPen(QColor(chrome.link if is_active else chrome.muted))
                painter.drawText(cell, Qt.AlignmentFlag.AlignRight, str(line))
