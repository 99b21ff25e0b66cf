"""The outline panel."""

from __future__ import annotations

from functools import partial

from PySide6.QtWidgets import QTreeWidgetItem

from inspector.drawing.theme import Theme
from inspector.layout.elision import elide
from inspector.layout.outline import Outline
from inspector.model.events import Observable
from inspector.model.queries.details import Details
from inspector.model.queries.place import GraphPlace
from inspector.model.state.lists import ROWS_AT_A_TIME
from inspector.model.state.replay import Replay
from inspector.model.state.selection import Selection
from inspector.passes.exhibits import Category
from inspector.ui.kit.rows import ListRow, RowItem, RowList
from inspector.ui.kit.styling import SEVERITY_TONES
from inspector.wording import counted

_TOP = -1
_MAX_TITLE_LENGTH = 80


class OutlineTree(RowList):
    """The scopes, with counts of their findings. Items are made only when their parent opens."""

    def __init__(
        self,
        outline: Observable[Outline | None],
        selection: Selection,
        replay: Replay,
        theme: Observable[Theme],
    ) -> None:
        super().__init__("Outline", theme, max_rows=11)
        self.setRootIsDecorated(True)
        self._selection = selection
        self._outline: Outline | None = None
        self._items: dict[int, RowItem] = {}
        self._scope_of: dict[RowItem, int] = {}
        self.itemExpanded.connect(self._fill)
        self._is_midway = replay.is_midway
        outline.watch(self._show)
        self._is_midway.connect(lambda _: self._show(self._outline))
        selection.details.connect(self._follow)

    def _show(self, outline: Outline | None) -> None:
        self.clear()
        self._outline, self._items, self._scope_of = outline, {}, {}
        if outline:
            self._add_children(outline, self.invisibleRootItem(), _TOP)
        if first := self.topLevelItem(0):
            first.setExpanded(True)
        self._follow(self._selection.details.value)
        self.fit_height()

    def _fill(self, item: RowItem) -> None:
        if self._outline and not item.childCount():
            self._add_children(self._outline, item, self._scope_of[item])
            self.fit_height()

    def _add_children(self, outline: Outline, holder: QTreeWidgetItem, parent: int) -> None:
        """Add the next batch, in place of the row that offered it."""
        if holder.childCount():
            holder.takeChild(holder.childCount() - 1)
        waiting = outline.children(parent)[holder.childCount() :]
        holder.addChildren([self._item(outline, scope) for scope in waiting[:ROWS_AT_A_TIME]])
        if (left := len(waiting) - ROWS_AT_A_TIME) > 0:
            more = partial(self._add_children, outline, holder, parent)
            holder.addChild(RowItem(ListRow("", more, note=f"{left:,} more")))

    def _item(self, outline: Outline, scope: int) -> RowItem:
        title, node = elide(outline.titles[scope], _MAX_TITLE_LENGTH), int(outline.nodes[scope])
        row = ListRow(
            title,
            partial(self._selection.go, GraphPlace(node)) if node >= 0 else None,
            tip=f"{title}: {counted(outline.ops[scope], 'op')}",
        )
        if (severity := outline.severities.get(scope)) and not self._is_midway.value:
            row = row._replace(
                tag=f"{outline.findings[scope]:,}",
                category=Category("", SEVERITY_TONES[severity]),
                tip=f"{row.tip}, {counted(outline.findings[scope], 'finding')}",
            )
        item = self._items[scope] = RowItem(row)
        self._scope_of[item] = scope
        if scope in outline.parents:
            item.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)
        return item

    def _follow(self, details: Details | None) -> None:
        """Open the tree down to the selected node's scope."""
        parents = self._outline.parents if self._outline else ()
        # The details of a graph that has been read again come before its outline.
        way = [scope for scope in details.scopes if scope < len(parents)][-1:] if details else []
        while way and (parent := int(parents[way[-1]])) != _TOP:
            way.append(parent)
        self.clearSelection()
        for scope in reversed(way):
            if item := self._items.get(scope):
                item.setExpanded(item.isExpanded() or scope != way[0])
                self.setCurrentItem(item)
