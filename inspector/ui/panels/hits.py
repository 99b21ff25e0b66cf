"""The list of search hits."""

from __future__ import annotations

from functools import partial
from itertools import groupby

from PySide6.QtWidgets import QWidget

from inspector.drawing.theme import Theme
from inspector.model.events import Observable
from inspector.model.queries.search import Hit, Hits, SearchTerms
from inspector.model.state.lists import Search
from inspector.ui.kit import markup
from inspector.ui.kit.rows import ListRow, RowItem, RowList
from inspector.ui.kit.widgets import column, heading, label
from inspector.wording import counted

_PATTERN_SIGNS = frozenset("*|^$\\+")


class HitsSection(QWidget):
    """The hits, each under its scope."""

    def __init__(self, search: Search, theme: Observable[Theme]) -> None:
        super().__init__()
        self._search = search
        self._items: dict[int, RowItem] = {}
        self._terms: SearchTerms | None = None
        self._heading = heading("")
        self._advice = label(style="muted")
        self.rows = RowList("Search results", theme, max_rows=14)
        self.rows.setRootIsDecorated(True)
        column(self, self._heading, self._advice, self.rows)
        search.hits.watch(self._show)
        self.rows.verticalScrollBar().actionTriggered.connect(self._load_at_end)
        search.position.connect(lambda _: self._mark())

    def _show(self, hits: Hits | None) -> None:
        earlier_terms, self._terms = self._terms, hits and hits.terms
        self.setVisible(hits is not None)
        if hits is None:
            return
        self._advice.setText(markup.sentence(advice := _advice(hits)))
        self._advice.setVisible(bool(advice))
        rows = list(enumerate(hits.shown, hits.start))
        self._items = {position: RowItem(self._row(position, hit)) for position, hit in rows}
        items = []
        if hits.start:
            earlier = ListRow("", self._search.show_earlier, note=f"{hits.start:,} earlier")
            items.append(RowItem(earlier))
        for scope, inside in groupby(rows, lambda row: row[1].scope):
            positions = [position for position, _ in inside]
            go = partial(self._search.go, positions[0])
            items.append(holder := RowItem(ListRow("", go, note=scope, is_code=True)))
            holder.addChildren([self._items[position] for position in positions])
        if left := hits.total - hits.stop:
            items.append(RowItem(ListRow("", self._search.show_more, note=f"{left:,} more")))
        self.rows.set_items(items, keep_position=hits.terms == earlier_terms)
        self._mark(may_scroll=hits.terms != earlier_terms)

    def _load_at_end(self) -> None:
        if (bar := self.rows.verticalScrollBar()).sliderPosition() == bar.maximum():
            self._search.show_more()

    def _row(self, position: int, hit: Hit) -> ListRow:
        go = partial(self._search.go, position)
        if hit.place.scope is not None:
            tip = f"`{hit.name}` {hit.type}\nin {hit.scope}"
            return ListRow(hit.name, go, note=hit.type, tip=tip)
        return ListRow(
            hit.name,
            go,
            note=hit.type if hit.opcode in hit.name else hit.opcode,
            tip=f"`{hit.name}` {hit.opcode} `{hit.type}`\nin {hit.scope}",
            is_code=True,
        )

    def _mark(self, *, may_scroll: bool = True) -> None:
        hits, position = self._search.hits.value, self._search.position.value
        total = counted(hits.total, "hit") if hits and hits.total else "No matches"
        self._heading.setText(total if position is None else f"{position + 1:,} of {total}")
        self.rows.clearSelection()
        if position in self._items:
            self._items[position].setSelected(True)
            if may_scroll:
                self.rows.setCurrentItem(self._items[position])


def _advice(hits: Hits) -> str:
    if hits.problem:
        return f"This is not a valid regular expression: {hits.problem}."
    if not (hits.total or hits.terms.is_pattern or _PATTERN_SIGNS.isdisjoint(hits.terms.text)):
        return "For a regular expression, press `.*` in the search field."
    return ""
