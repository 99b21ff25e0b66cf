"""The pane under the graph that shows a model's parameters."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from PySide6.QtCore import QEvent, QPoint, QSize, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QIcon, QKeyEvent, QKeySequence, QPixmap, QResizeEvent
from PySide6.QtWidgets import QApplication, QSizePolicy, QTreeWidget, QTreeWidgetItem, QWidget

from inspector.drawing.painter import Rect
from inspector.drawing.theme import Theme
from inspector.drawing.tiles import draw_thumbnail
from inspector.graph.model_paths import model_path
from inspector.model.events import Observable
from inspector.model.queries.place import GraphPlace
from inspector.model.state.analysis import AnalysisState
from inspector.model.state.selection import Selection
from inspector.passes.exhibits import ParameterRow, ParameterTree, Tiles, Tone, parameters_in
from inspector.ui.canvas.qt_painter import blank_image, painting
from inspector.ui.kit import markup
from inspector.ui.kit.rows import ROW_HEIGHT
from inspector.ui.kit.styling import magnification
from inspector.ui.kit.widgets import (
    caption,
    column,
    filter_field,
    link_button,
    matches,
    popup_menu,
    row,
)
from inspector.wording import printable

_HEIGHT = 200
_WINDOW_SHARE = 0.23
"""The most of a short window's height that the table starts with."""
_PICTURE = QSize(26, 16)
_BYTES_SIZE = QSize(66, ROW_HEIGHT)
_ROWS_SHOWN_OPEN = 120
_MATCHES_SHOWN_OPEN = 500
_TOP = -1
_ROW = Qt.ItemDataRole.UserRole
_NAME, _SHAPE, _SPEC, _HELD, _STATE, _STATE_HELD = range(6)


class ParameterPane(QWidget):
    """The tree of parameters, with its filter."""

    export_requested = Signal()

    def __init__(
        self,
        parent: QWidget,
        analysis: AnalysisState,
        selection: Selection,
        theme: Observable[Theme],
    ) -> None:
        super().__init__(parent)
        self.setAccessibleName("Parameters")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._analysis = analysis
        self.tree = ParameterView(selection, theme)
        self.filter = filter_field("Filter the parameters", self.tree.set_filter)
        self.filter.setPlaceholderText("Filter by name, pattern or spec")
        export = link_button("Export as CSV…", self.export_requested.emit)
        top = row(caption("Parameters"), self.filter, None, export, spacing=12)
        top.setContentsMargins(10, 4, 6, 0)
        top.setStretch(1, 2)
        column(self, top, self.tree, spacing=2)
        self.setFocusProxy(self.tree)
        theme.connect(self._show)
        analysis.outcome.watch(self._show)

    def sizeHint(self) -> QSize:
        height = min(_HEIGHT * magnification(self), _WINDOW_SHARE * self.window().height())
        return QSize(0, round(height))

    def _show(self, _: object) -> None:
        outcome = self._analysis.outcome.value
        exhibit = parameters_in(outcome.overview) if outcome else None
        self.tree.set_rows(exhibit.rows if exhibit else ())
        self.tree.set_filter(self.filter.text())


class ParameterView(QTreeWidget):
    """A click on an array selects it in the graph, and the selection is followed here.

    A large model has thousands of rows, so a row's item is made only when its parent opens.
    """

    def __init__(self, selection: Selection, theme: Observable[Theme]) -> None:
        super().__init__()
        self._selection, self._theme = selection, theme
        self._rows: Sequence[ParameterRow] = ()
        self._parents: list[int] = []
        self._children: dict[int, list[int]] = {}
        """By row, those that pass the filter."""
        self._items: dict[int, QTreeWidgetItem] = {}
        self._pictures: dict[Tiles, QIcon] = {}
        self._whole_width = 0
        self.setAccessibleName("Tree of parameters")
        self.setHeaderLabels(list(ParameterTree.HEADER))
        self.setUniformRowHeights(True)
        self.setIndentation(14)
        self.setIconSize(_PICTURE)
        self.setAllColumnsShowFocus(True)
        self.header().setStretchLastSection(False)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._offer_menu)
        self.itemExpanded.connect(lambda item: self._add_children(item, item.data(_NAME, _ROW)))
        self.itemClicked.connect(self._go)
        self.itemActivated.connect(self._go)
        selection.place.connect(self._follow)

    def set_rows(self, rows: Sequence[ParameterRow]) -> None:
        """Replace the rows. They are shown by `set_filter`."""
        self._rows, self._parents, self._pictures = rows, [], {}
        ancestors = [_TOP]
        for index, each in enumerate(rows):
            del ancestors[each.depth + 1 :]
            self._parents.append(ancestors[-1])
            ancestors.append(index)

    def set_filter(self, words: str) -> None:
        """Show the arrays that match and the way to them; or, without words, an outline."""
        rows, words = self._rows, words.strip()
        shown: Sequence[int] = range(len(rows))
        if words:
            found = (i for i, each in enumerate(rows) if each.names and _is_match(words, each))
            shown = sorted({ancestor for index in found for ancestor in self._way_to(index)})
        self.clear()
        self._items, self._children = {}, defaultdict(list)
        for index in shown:
            self._children[self._parents[index]].append(index)
        self._add_children(self.invisibleRootItem(), _TOP)
        if words:
            opened = shown[:_MATCHES_SHOWN_OPEN]
        elif len(rows) - len(self._children[_TOP]) <= _ROWS_SHOWN_OPEN:
            opened = [index for index in shown if index == 0 or rows[index].depth > 0]
        else:
            opened = [0]
        for index in opened:
            self._item_of(index).setExpanded(True)
        self.scrollToTop()
        self._follow(self._selection.place.value)
        for index in range(self.columnCount()):
            self.showColumn(index)
            self.resizeColumnToContents(index)
        self._whole_width = self.header().length()
        self._fit_columns()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_columns()

    def _fit_columns(self) -> None:
        """In a narrow pane the shapes make way for optimizer state that a warning is about."""
        is_narrow = self._whole_width > self.width()
        needs_room = is_narrow and any(each.is_state_flagged for each in self._rows)
        self.setColumnHidden(_SHAPE, needs_room)

    def event(self, event: QEvent) -> bool:
        """Copying takes the row's spec, and not what the window's own command would."""
        is_copy = isinstance(event, QKeyEvent) and event.matches(QKeySequence.StandardKey.Copy)
        if not (is_copy and (current := self._row_of(self.currentItem()))):
            return super().event(event)
        QApplication.clipboard().setText(current.spec)
        event.accept()
        return True

    def _row_of(self, item: QTreeWidgetItem | None) -> ParameterRow | None:
        return None if item is None else self._rows[item.data(_NAME, _ROW)]

    def viewportEvent(self, event: QEvent) -> bool:
        """Tooltips are made when they are asked for, since they would be most of a row's cost."""
        if isinstance(event, QHelpEvent) and (item := self.itemAt(event.pos())):
            each = self._rows[item.data(_NAME, _ROW)]
            lines = [*(f"`{name}`" for name in each.names), each.shape]
            item.setToolTip(_NAME, markup.tooltip("\n".join(lines)))
            for index, tiles in ((_SPEC, each.tiles), (_STATE, each.state_tiles)):
                item.setToolTip(index, markup.tooltip(tiles.title if tiles else ""))
        return super().viewportEvent(event)

    def _way_to(self, index: int) -> Iterator[int]:
        """A row, and then its ancestors."""
        while index != _TOP:
            yield index
            index = self._parents[index]

    def _item_of(self, index: int) -> QTreeWidgetItem:
        for ancestor in reversed([*self._way_to(self._parents[index])]):
            self._add_children(self._items[ancestor], ancestor)
        return self._items[index]

    def _add_children(self, holder: QTreeWidgetItem, parent: int) -> None:
        if not holder.childCount():
            holder.addChildren([self._new_item(index) for index in self._children[parent]])

    def _new_item(self, number: int) -> QTreeWidgetItem:
        each, theme = self._rows[number], self._theme.value
        item = self._items[number] = QTreeWidgetItem(list(map(printable, each.cells)))
        item.setData(_NAME, _ROW, number)
        item.setSizeHint(_HELD, _BYTES_SIZE)
        if self._children.get(number):
            item.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)
        for index, tiles in ((_SPEC, each.tiles), (_STATE, each.state_tiles)):
            if tiles:
                item.setIcon(index, self._picture(tiles))
        warning = QColor(theme.swatch(Tone.WARNING).strong)
        flags = {(_NAME, _SPEC): each.is_flagged, (_STATE, _STATE_HELD): each.is_state_flagged}
        for (marked, coloured), is_flagged in flags.items():
            if is_flagged:
                item.setText(marked, f"{item.text(marked)} ▲")
                item.setForeground(marked, warning)
                item.setForeground(coloured, warning)
        if not each.names:
            item.setForeground(_SHAPE, QColor(theme.chrome.muted))
        return item

    def _picture(self, tiles: Tiles) -> QIcon:
        tiles = replace(tiles, title="")  # Most arrays have the same picture as some other.
        if tiles not in self._pictures:
            scale, (width, height) = self.devicePixelRatio(), _PICTURE.toTuple()
            image = blank_image(width * scale, height * scale)
            with painting(image) as painter:
                painter.qt.scale(scale, scale)
                draw_thumbnail(painter, Rect(0, 0, width, height), tiles, self._theme.value, None)
            pixmap = QPixmap.fromImage(image)
            self._pictures[tiles] = icon = QIcon(pixmap)
            icon.addPixmap(pixmap, QIcon.Mode.Selected)  # Qt would tint the devices' colours.
        return self._pictures[tiles]

    def _go(self, item: QTreeWidgetItem) -> None:
        if (each := self._row_of(item)) and each.nodes:
            self._selection.go(GraphPlace(each.nodes[0]))

    def _follow(self, place: GraphPlace | None) -> None:
        current = self._row_of(self.currentItem())
        if place is None or place.node is None or (current and place.node in current.nodes):
            return
        index = next((i for i, each in enumerate(self._rows) if place.node in each.nodes), None)
        if index is not None and index in self._children[self._parents[index]]:
            self.setCurrentItem(item := self._item_of(index))
            self.scrollToItem(item, QTreeWidget.ScrollHint.PositionAtCenter)

    def _offer_menu(self, position: QPoint) -> None:
        each = self._row_of(self.itemAt(position))
        if each and each.names:
            menu, clipboard = popup_menu(self), QApplication.clipboard()
            menu.addAction("Copy the PartitionSpec", lambda: clipboard.setText(each.spec))
            menu.addAction("Copy the name", lambda: clipboard.setText(each.names[0]))
            menu.popup(self.viewport().mapToGlobal(position))


def _is_match(words: str, each: ParameterRow) -> bool:
    """By a pin's pattern, or by words of the row and of its arrays' whole names."""
    dotted = [".".join(model_path(name)) for name in each.names]
    if "*" in words:
        pattern = ".".join(model_path(words.strip()))
        return any(fnmatchcase(name.removesuffix(".value"), pattern) for name in dotted)
    return matches(words, [*each.names, *dotted, *each.cells])
