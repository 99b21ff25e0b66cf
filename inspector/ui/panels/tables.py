"""Widgets for a result's tables."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QDialog, QStackedWidget, QTableView, QWidget

from inspector.drawing.theme import Theme
from inspector.model.queries.place import GraphPlace, shorten
from inspector.passes.exhibits import Table
from inspector.ui.kit import markup
from inspector.ui.kit.rows import ROW_HEIGHT
from inspector.ui.kit.widgets import (
    add,
    column,
    filter_field,
    label,
    link_button,
    matches,
    row,
    tab_bar,
)
from inspector.wording import natural_order

PREVIEW_ROWS = 5
PANEL_CHARACTERS = 28
"""A table wider than this is set as one paragraph to a row."""
MAX_CELL = 120
_Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()


class TablePreview(QWidget):
    """A table's first rows, for a narrow panel."""

    def __init__(self, table: Table, theme: Theme, go: Callable[[GraphPlace], object]) -> None:
        super().__init__()
        self._table = table
        self._muted = theme.chrome.muted
        self._go = go
        rows = [[shorten(cell, MAX_CELL) for cell in cells] for cells in table.rows[:PREVIEW_ROWS]]
        columns = zip_longest(table.header, *rows, fillvalue="")
        is_narrow = sum(max(map(len, cells)) for cells in columns) <= PANEL_CHARACTERS
        self.text = label(on_link=lambda number: self._follow(int(number)))
        self.text.setText(self._grid(rows) if is_narrow else self._paragraphs(rows))
        layout = column(self, self.text, spacing=0)
        if table.regroupings or len(table.rows) > PREVIEW_ROWS:
            text = "Group and sort…" if table.regroupings else f"All {len(table.rows):,} rows…"
            add(layout, row(link_button(text, self._show_whole), None))

    def _cells(self, number: int, cells: Sequence[str]) -> list[str]:
        """As rich text. The first is a link, if the row leads anywhere."""
        rich = [markup.sentence(cell) for cell in cells]
        if rich and self._table.nodes and self._table.nodes[number] is not None:
            rich[0] = markup.link(rich[0], number)
        return rich

    def _header(self) -> list[str]:
        return [markup.coloured(markup.sentence(name), self._muted) for name in self._table.header]

    def _grid(self, rows: list[list[str]]) -> str:
        lines = [self._header(), *(self._cells(*numbered) for numbered in enumerate(rows))]
        cell = '<td style="padding: 0 10px 3px 0">'
        body = "".join(f"<tr>{cell}{cell.join(cells)}</tr>" for cells in lines if cells)
        return f'<table cellspacing="0">{body}</table>'

    def _paragraphs(self, rows: list[list[str]]) -> str:
        def paragraph(number: int, cells: list[str]) -> str:
            named = list(zip_longest(self._header(), self._cells(number, cells), fillvalue=""))
            rest = ", ".join(f"{name}&nbsp;{cell}" for name, cell in named[1:] if cell)
            if self._table.captions:
                caption = markup.sentence(shorten(self._table.captions[number], MAX_CELL))
                rest = markup.coloured(caption, self._muted)
            is_wide = len(cells[0]) > PANEL_CHARACTERS
            title = named[0][1].replace("_", "_\u200b") if is_wide else named[0][1]
            return f'<p style="margin: 0 0 6px 0; line-height: 16px">{title}<br>{rest}</p>'

        return "".join(paragraph(*numbered) for numbered in enumerate(rows))

    def _follow(self, number: int) -> None:
        if self._table.nodes and (node := self._table.nodes[number]) is not None:
            self._go(GraphPlace(node))

    def _show_whole(self) -> None:
        # As its child, it goes when the preview does, and never outlives the graph that it is of.
        TableWindow(self, self._table, self._go).show()


class TableWindow(QDialog):
    """A whole table with a filter and its regroupings, in a window of its own."""

    def __init__(self, parent: QWidget, table: Table, go: Callable[[GraphPlace], object]) -> None:
        super().__init__(parent)
        self.setWindowTitle(markup.visible(table.title.replace("`", "")))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(760, 440)
        tables = (table, *table.regroupings)
        self._views = [TableView(each, go) for each in tables]
        self._pages = QStackedWidget()
        for view in self._views:
            self._pages.addWidget(view)
        self.groupings = tab_bar("Group by", [f"By {each.header[0]}" for each in tables])
        self.groupings.currentChanged.connect(self._pages.setCurrentIndex)
        self.filter = filter_field("Filter the rows", self._set_filter)
        column(self, self.groupings, self.filter, self._pages, margin=12, spacing=8)
        self.groupings.setVisible(bool(table.regroupings))

    @property
    def view(self) -> TableView:
        return self._views[self._pages.currentIndex()]

    def _set_filter(self, words: str) -> None:
        for view in self._views:
            view.rows.set_filter(words)


class TableView(QTableView):
    """A whole table, whose rows lead to their nodes."""

    def __init__(self, table: Table, go: Callable[[GraphPlace], object]) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self._table, self._go = table, go
        self.rows = _TableModel(table, self)
        self.setAccessibleName(table.title)
        self.setModel(self.rows)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(ROW_HEIGHT)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setResizeContentsPrecision(50)
        header.setStretchLastSection(True)
        header.setSortIndicator(-1, Qt.SortOrder.DescendingOrder)  # The pass's own order, at first.
        self.setSortingEnabled(True)
        self._is_measured = False
        self.clicked.connect(self._follow)
        self.activated.connect(self._follow)

    def showEvent(self, event: QShowEvent) -> None:
        """Measuring the cells is slow, and most tables are on tabs that are never opened."""
        if not self._is_measured:
            self._is_measured = True
            self.resizeColumnsToContents()
        super().showEvent(event)

    def _follow(self, index: QModelIndex) -> None:
        nodes = self._table.nodes
        if nodes and (node := nodes[self.rows.numbers[index.row()]]) is not None:
            self._go(GraphPlace(node))


class _TableModel(QAbstractTableModel):
    def __init__(self, table: Table, parent: QWidget) -> None:
        super().__init__(parent)
        self._table = table
        self.numbers = list(range(len(table.rows)))
        """The table's rows that pass the filter, in the order shown."""
        self._order = self.numbers

    def set_filter(self, words: str) -> None:
        self.beginResetModel()
        self.numbers = [n for n in self._order if matches(words, self._table.rows[n])]
        self.endResetModel()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        if column < 0:
            return
        table, shown = self._table, set(self.numbers)
        keys: Sequence[Any] = table.amounts.get(column) or [
            natural_order("".join(cells[column : column + 1]).replace(",", ""))
            for cells in table.rows
        ]
        is_descending = order is Qt.SortOrder.DescendingOrder
        self.beginResetModel()
        self._order = sorted(self._order, key=keys.__getitem__, reverse=is_descending)
        self.numbers = [number for number in self._order if number in shown]
        self.endResetModel()

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return len(self.numbers)

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return max(map(len, [self._table.header, *self._table.rows[:1]]))

    def data(self, index: _Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        cells = self._table.rows[self.numbers[index.row()]]
        if role == Qt.ItemDataRole.DisplayRole and index.column() < len(cells):
            return markup.visible(shorten(cells[index.column()].replace("`", ""), MAX_CELL))
        return None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        is_named = role == Qt.ItemDataRole.DisplayRole and section < len(self._table.header)
        return self._table.header[section] if is_named else None
