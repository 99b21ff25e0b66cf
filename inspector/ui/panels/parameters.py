"""The pane under the graph that shows a model's parameters."""

from __future__ import annotations

from fnmatch import fnmatchcase

from PySide6.QtCore import QEvent, QPoint, QSize, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QKeyEvent, QKeySequence, QPixmap, QResizeEvent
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

_HEIGHT = 250
_WINDOW_SHARE = 0.25
"""The most of a short window's height that the table starts with."""
_PICTURE = QSize(26, 16)
_BYTES_WIDTH = 66
_ROWS_SHOWN_OPEN = 120
_NAME, _SHAPE, _SPEC, _HELD, _STATE, _STATE_HELD = range(6)


class ParameterPane(QWidget):
    """The tree of parameters, with its filter. It is hidden while the result has none."""

    export_requested = Signal()

    def __init__(
        self,
        analysis: AnalysisState,
        selection: Selection,
        is_withheld: Observable[bool],
        theme: Observable[Theme],
    ) -> None:
        """`is_withheld` is set during a replay, whose ending the table would give away."""
        super().__init__()
        self.setAccessibleName("Parameters")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._analysis, self._is_withheld = analysis, is_withheld
        self.tree = ParameterView(selection, theme)
        self.filter = filter_field("Filter the parameters", self.tree.set_filter)
        self.filter.setPlaceholderText("Filter by name, pattern or spec")
        export = link_button("Export as CSV…", self.export_requested.emit)
        top = row(caption("Parameters"), self.filter, None, export, spacing=12)
        top.setContentsMargins(10, 4, 6, 0)
        top.setStretch(1, 2)
        column(self, top, self.tree, spacing=2)
        self.setFocusProxy(self.tree)
        is_withheld.connect(self._show)
        theme.connect(self._show)
        analysis.outcome.watch(self._show)

    def sizeHint(self) -> QSize:
        height = min(_HEIGHT * magnification(self), _WINDOW_SHARE * self.window().height())
        return QSize(0, round(height))

    def _show(self, _: object) -> None:
        outcome = self._analysis.outcome.value
        exhibit = parameters_in(outcome.overview) if outcome else None
        self.setVisible(exhibit is not None and not self._is_withheld.value)
        self.tree.set_rows(list(exhibit.rows) if exhibit else [])
        self.tree.set_filter(self.filter.text())


class ParameterView(QTreeWidget):
    """A click on an array selects it in the graph, and the selection is followed here."""

    def __init__(self, selection: Selection, theme: Observable[Theme]) -> None:
        super().__init__()
        self._selection, self._theme = selection, theme
        self._rows: dict[QTreeWidgetItem, ParameterRow] = {}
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
        self.itemClicked.connect(self._go)
        self.itemActivated.connect(self._go)
        selection.place.connect(self._follow)

    def set_rows(self, rows: list[ParameterRow]) -> None:
        self._rows, self._pictures = {}, {}
        self.clear()
        parents: list[QTreeWidgetItem] = []
        for each in rows:
            item = self._item(each)
            del parents[each.depth :]
            (parents[-1].addChild if parents else self.addTopLevelItem)(item)
            parents.append(item)
            self._rows[item] = each

    def set_filter(self, words: str) -> None:
        """Show the arrays that match and the way to them; or, without words, an outline."""
        needed: set[QTreeWidgetItem] = set()
        for item, each in reversed(self._rows.items()):
            if not words.strip() or (each.names and _is_match(words, each)) or item in needed:
                needed.update(filter(None, [item, item.parent()]))
        sections = [item for item, each in self._rows.items() if each.depth == 0]
        is_short = sum(each.depth > 0 for each in self._rows.values()) <= _ROWS_SHOWN_OPEN
        for item, each in self._rows.items():
            item.setHidden(item not in needed)
            is_open = item is sections[0] or (is_short and each.depth > 0)
            item.setExpanded(bool(words.strip()) or is_open)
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
        needs_room = is_narrow and any(each.is_state_flagged for each in self._rows.values())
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
        return None if item is None else self._rows[item]

    def _item(self, each: ParameterRow) -> QTreeWidgetItem:
        item, theme = QTreeWidgetItem(list(map(markup.visible, each.cells))), self._theme.value
        item.setSizeHint(_HELD, QSize(_BYTES_WIDTH, ROW_HEIGHT))
        lines = [f"`{name}`" for name in each.names]
        item.setToolTip(_NAME, markup.tooltip("\n".join([*lines, each.shape])))
        for index, tiles in ((_SPEC, each.tiles), (_STATE, each.state_tiles)):
            if tiles:
                item.setIcon(index, self._picture(tiles))
                item.setToolTip(index, markup.tooltip(tiles.title))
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
        if nodes := self._rows[item].nodes:
            self._selection.go(GraphPlace(nodes[0]))

    def _follow(self, place: GraphPlace | None) -> None:
        current = self._row_of(self.currentItem())
        if place is None or place.node is None or (current and place.node in current.nodes):
            return
        found = (item for item, each in self._rows.items() if place.node in each.nodes)
        if (item := next(found, None)) and not item.isHidden():
            self.setCurrentItem(item)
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
