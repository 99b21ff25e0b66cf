"""Lists and trees of one-line rows."""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from PySide6.QtCore import (
    QEvent,
    QModelIndex,
    QPersistentModelIndex,
    QPoint,
    QRect,
    QSignalBlocker,
    QSize,
    Qt,
)
from PySide6.QtGui import QColor, QFont, QFontMetrics, QHelpEvent, QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import (
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
)

from inspector.drawing.theme import Colour, Theme
from inspector.model.events import Observable
from inspector.passes.exhibits import Category, Tone
from inspector.ui.kit import markup
from inspector.ui.kit.styling import code_font

ROW_HEIGHT = 22
_GAP = 6
_KEY = re.compile(r"\w+")
_MIN_TEXT_WIDTH = 44
"""What a long tag leaves for the text, whose end may then be all that shows."""
_MIN_NOTE_WIDTH = 100
"""A note that has less room than this is shown whole or not at all."""
_ONE_LINE = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine
_MARKED = QStyle.StateFlag.State_Selected | QStyle.StateFlag.State_MouseOver
_MARKED |= QStyle.StateFlag.State_HasFocus
"""Only in these states does the style draw anything behind a row."""
_Elide = Qt.TextElideMode
_Index = QModelIndex | QPersistentModelIndex


class ListRow(NamedTuple):
    """The contents of one row, and what clicking it does."""

    text: str
    action: Callable[[], object] | None = None
    note: str = ""
    """Muted, after the text."""
    tag: str = ""
    """At the right, on a pill if its `category` has a colour."""
    category: Category | None = None
    menu: Callable[[QPoint], object] | None = None
    """Opened, at a place on the screen, by a click on the tag or by the space bar."""
    tip: str = ""
    is_code: bool = False
    """Its text, or its note if it has no text, is a name, and is cut short as a path is."""

    @property
    def name(self) -> str:
        return (self.text or self.note) if self.is_code else ""

    @property
    def accessible_text(self) -> str:
        return " ".join(filter(None, (self.text, self.note, self.tag)))


class RowItem(QTreeWidgetItem):
    """The tree item that holds a `ListRow`."""

    def __init__(self, row: ListRow) -> None:
        super().__init__()
        self.row = row
        self.distinct = 0, 0
        """The span of its text that tells it from the most similar row."""
        self.setData(0, Qt.ItemDataRole.AccessibleTextRole, row.accessible_text)


class RowList(QTreeWidget):
    """A list or a tree that is as tall as its rows, up to a limit."""

    def __init__(self, name: str, theme: Observable[Theme], max_rows: int) -> None:
        super().__init__()
        self._max_rows = max_rows
        self._pressed_x = 0.0
        self.setAccessibleName(name)
        self.setHeaderHidden(True)
        self.setUniformRowHeights(True)
        self.setRootIsDecorated(False)
        self.setIndentation(12)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setItemDelegate(_RowDelegate(self, theme))
        self.itemClicked.connect(self._click)
        self.itemExpanded.connect(lambda _: self.fit_height())
        self.itemCollapsed.connect(lambda _: self.fit_height())

    def set_rows(self, rows: list[ListRow]) -> None:
        """Replace the rows. A list that grows stays where it was."""
        self.set_items(list(map(RowItem, rows)), keep_position=len(rows) > self.topLevelItemCount())

    def set_items(self, items: list[RowItem], *, keep_position: bool) -> None:
        """Replace the rows, and show their children."""
        position = self.verticalScrollBar().value()
        self.clear()
        self.addTopLevelItems(items)
        _find_distinct_spans([one for item in items for one in _with_children(item)])
        with QSignalBlocker(self):
            self.expandAll()
        self.fit_height()
        self.doItemsLayout()
        self.verticalScrollBar().setValue(position if keep_position else 0)

    def fit_height(self) -> None:
        count, item = 0, self.topLevelItem(0)
        while item and count < self._max_rows:
            count, item = count + 1, self.itemBelow(item)
        self.setFixedHeight(count * ROW_HEIGHT)

    def viewportEvent(self, event: QEvent) -> bool:
        """A tooltip is made when it is asked for: few are, and it is most of a row's cost."""
        if isinstance(event, QHelpEvent) and isinstance(item := self.itemAt(event.pos()), RowItem):
            item.setToolTip(0, markup.tooltip(item.row.tip or item.row.accessible_text))
        return super().viewportEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_x = event.position().x()
        super().mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        item = self.currentItem()
        if isinstance(item, RowItem) and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._act(item, on_tag=False)
        elif isinstance(item, RowItem) and event.key() == Qt.Key.Key_Space:
            self._act(item, on_tag=True)
        else:
            super().keyPressEvent(event)

    def _click(self, item: RowItem) -> None:
        from_right = self.viewport().width() - self._pressed_x
        self._act(item, on_tag=from_right < _tag_width(item.row, self.font()) + _GAP)

    def _act(self, item: RowItem, on_tag: bool) -> None:
        if on_tag and item.row.menu:
            corner = self.visualItemRect(item).bottomRight()
            corner -= QPoint(_tag_width(item.row, self.font()), 0)
            item.row.menu(self.viewport().mapToGlobal(corner))
        elif item.row.action:
            item.row.action()


def _with_children(item: RowItem) -> list[RowItem]:
    children = (item.child(index) for index in range(item.childCount()))
    return [item, *(child for child in children if isinstance(child, RowItem))]


def _find_distinct_spans(items: list[RowItem]) -> None:
    """Of paths that end alike, as `mu.up.kernel` and `nu.up.kernel` do, the last key to differ."""
    keys = {item: list(_KEY.finditer(item.row.name))[::-1] for item in items if item.row.is_code}
    backwards = {item: [key[0] for key in found] for item, found in keys.items()}
    shared = dict.fromkeys(keys, 0)
    for pair in pairwise(sorted(keys, key=backwards.__getitem__)):
        first, second = (backwards[item] for item in pair)
        count = next((n for n, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), 0)
        for item in pair:
            shared[item] = max(shared[item], count)
    for item, count in shared.items():
        item.distinct = keys[item][count].span() if count else (0, 0)


def elided_path(item: RowItem, metrics: QFontMetrics, width: int) -> str:
    """As much of the end of a path as fits, after the key that tells it from similar ones."""
    text, (start, stop) = item.row.name, item.distinct
    if not stop or metrics.horizontalAdvance(f"…{text[start:]}") <= width:
        return metrics.elidedText(text, _Elide.ElideLeft, width)
    head = f"{'…' if start else ''}{text[start:stop]}"
    room = width - metrics.horizontalAdvance(head)
    return head + metrics.elidedText(text[stop:], _Elide.ElideLeft, room)


def _tag_text(row: ListRow) -> str:
    return markup.visible(row.tag) + (" ▾" if row.menu else "")


def _tag_width(row: ListRow, font: QFont) -> int:
    padding = 2 * _GAP if _has_pill(row) else 0
    return QFontMetrics(font).horizontalAdvance(_tag_text(row)) + padding + 1 if row.tag else 0


def _has_pill(row: ListRow) -> bool:
    return row.category is not None and row.category.tone not in (Tone.NEUTRAL, Tone.BROKEN)


class _RowDelegate(QStyledItemDelegate):
    def __init__(self, rows: RowList, theme: Observable[Theme]) -> None:
        super().__init__(rows)
        self._rows = rows
        self._theme = theme

    def sizeHint(self, option: QStyleOptionViewItem, index: _Index) -> QSize:
        return QSize(0, ROW_HEIGHT)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: _Index) -> None:
        if option.state & _MARKED:
            super().paint(painter, option, index)
        item = self._rows.itemFromIndex(index)
        assert isinstance(item, RowItem)
        row, chrome = item.row, self._theme.value.chrome
        space = option.rect.adjusted(2, 0, -1, 0)
        painter.save()
        plain = self._rows.font()
        font = code_font(plain.pixelSize()) if row.is_code else plain
        metrics = QFontMetrics(font)
        if row.tag:
            spare = space.width() - metrics.horizontalAdvance(row.text) - 2
            width = min(_tag_width(row, plain), max(spare, space.width() - _MIN_TEXT_WIDTH))
            self._paint_tag(painter, row, space.adjusted(space.width() - width, 2, 0, -2))
            space.adjust(0, 0, -width - 2, 0)
        text = elided_path(item, metrics, space.width()) if row.name and row.text else row.text
        used = _draw_elided(painter, space, text, font, chrome.text)
        space.adjust(used + _GAP if used else 0, 0, 0, 0)
        note, metrics = row.note, self._rows.fontMetrics()
        if row.is_code and not row.text:
            note = elided_path(item, metrics, space.width())
        if space.width() >= min(metrics.horizontalAdvance(note), _MIN_NOTE_WIDTH):
            _draw_elided(painter, space, note, plain, chrome.muted)
        painter.restore()

    def _paint_tag(self, painter: QPainter, row: ListRow, pill: QRect) -> None:
        theme = self._theme.value
        text_colour = theme.chrome.muted
        if row.category and _has_pill(row):
            swatch = theme.of(row.category)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(swatch.strong))
            painter.drawRoundedRect(pill, pill.height() / 2, pill.height() / 2)
            text_colour, pill = swatch.on_strong, pill.adjusted(_GAP, 0, -_GAP, 0)
        _draw_elided(painter, pill, _tag_text(row), self._rows.font(), text_colour)


def _draw_elided(painter: QPainter, space: QRect, text: str, font: QFont, colour: Colour) -> int:
    """Write as much as fits, and return its width."""
    if not text:
        return 0
    metrics = QFontMetrics(font)
    if (width := metrics.horizontalAdvance(text := markup.visible(text))) > space.width():
        text = metrics.elidedText(text, _Elide.ElideMiddle, space.width())
        width = metrics.horizontalAdvance(text)
    painter.setFont(font)
    painter.setPen(QColor(colour))
    painter.drawText(space, _ONE_LINE, text)
    return width
