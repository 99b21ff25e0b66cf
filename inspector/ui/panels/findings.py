"""The findings panel."""

from __future__ import annotations

import re
from functools import partial

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, QSize, Qt, QTimer, Signal
from PySide6.QtWidgets import QWidget

from inspector.drawing.theme import Theme
from inspector.layout.scene import Flags
from inspector.model.events import Observable
from inspector.model.queries.cards import Card, Topic
from inspector.model.queries.changes import Changes
from inspector.model.queries.outcome import Outcome
from inspector.model.queries.replay import ReplayFrame
from inspector.model.state.lists import CardList
from inspector.model.state.session import Session
from inspector.passes.findings import Severity
from inspector.passes.registry import passes
from inspector.ui.kit.option_controls import with_control_names
from inspector.ui.kit.widgets import (
    ScrollColumn,
    add,
    caption,
    column,
    filter_field,
    heading,
    link_button,
    refilling,
    restyle,
    row,
    tab_bar,
)
from inspector.ui.panels.card import CardWidget
from inspector.ui.whatif.changes import ChangeList

FILTER_FROM, FILTER_CHANGES_FROM = 3, 12
"""A shorter list is read more quickly than it is filtered."""

CHANGES_TAB = len(Topic)
_MARGIN, _SCROLL_BAR = 12, 10
_HOW_TO_TRY = re.compile(r" ?To try it: `[^`]*`\.")
"""The flags for a command line, for which a card has a button."""


class FindingsPanel(QWidget):
    """A tab for each list that the pass can have, and one for the changes in a comparison.

    An empty list takes no room below its tab, and with no tab to show the panel is hidden.
    """

    rule_requested = Signal(str)
    source_requested = Signal()
    resized = Signal()

    def __init__(self, session: Session, theme: Observable[Theme]) -> None:
        super().__init__()
        self._session = session
        self._theme = theme
        self.cards: list[CardWidget] = []
        self.tabs = tab_bar("Lists of findings", [""] * (CHANGES_TAB + 1))
        self.changes = ChangeList(session.selection, session.comparison, theme)
        self.changes.resized.connect(self.resized)
        self._topic = Topic.CONFLICTS
        self._had_tabs = False
        self.filter = filter_field("Filter the findings", self._filter)
        self.filter.installEventFilter(self)
        self._list = ScrollColumn("Findings", margin=_MARGIN, spacing=8)
        self._note = caption("")
        """Why a list that has entries shows none."""
        self._top = top = column(None, self.tabs, self.filter, self._note, spacing=6)
        top.setContentsMargins(12, 0, 12, 2)
        column(self, top, self._list, self.changes, spacing=0).setAlignment(
            Qt.AlignmentFlag.AlignTop
        )
        for topic in Topic:
            session.cards[topic].page.connect(partial(self._on_page, topic))
        self.tabs.currentChanged.connect(lambda _: self._switch())
        session.analysis.outcome.watch(self._show_outcome)
        session.comparison.changes.watch(self._show_changes)
        session.comparison.list_requested.connect(lambda _: self.tabs.setCurrentIndex(CHANGES_TAB))
        session.replay.frame.connect(self._follow_replay)
        session.replay.is_midway.connect(lambda _: self._show())
        session.selection.place.connect(lambda _: self._mark())
        session.selection.details.connect(lambda _: self._mark())
        theme.watch(lambda _: self._show())

    @property
    def card_list(self) -> CardList:
        return self._session.cards[self._topic]

    @property
    def _is_on_changes(self) -> bool:
        return self.tabs.currentIndex() == CHANGES_TAB

    @property
    def has_tabs(self) -> bool:
        return any(map(self.tabs.isTabVisible, range(self.tabs.count())))

    @property
    def is_empty(self) -> bool:
        """Whether there is no list below the tabs."""
        return self._list.isHidden() and self.changes.isHidden()

    def sizeHint(self) -> QSize:
        """Tall enough for every card."""
        inside = self._list.widget()
        assert inside
        if self._is_on_changes:
            return QSize(self.width(), self._header_height + self.changes.sizeHint().height())
        cards = 0 if self.is_empty else inside.heightForWidth(self.width() - _SCROLL_BAR)
        return QSize(self.width(), self._header_height + cards + 4)

    def first_card_height(self) -> int:
        """The height at which all of the first card is in sight."""
        if self._is_on_changes or self.is_empty or not self.cards:
            return 0
        width = self.width() - 2 * _MARGIN - _SCROLL_BAR
        return self._header_height + self.cards[0].heightForWidth(width) + _MARGIN + 4

    @property
    def _header_height(self) -> int:
        return self._top.sizeHint().height()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusIn and not self._is_on_changes:
            self.card_list.prepare_filter()
        return False

    def _show_outcome(self, outcome: Outcome | None) -> None:
        self._show_tabs()
        if outcome and outcome.first and not self._is_on_changes:
            self.tabs.setCurrentIndex(0)
        self._switch()

    @property
    def _titles(self) -> tuple[str, str]:
        """By topic, the pass's name for that list, or nothing if it has no such list."""
        if (outcome := self._session.analysis.outcome.value) is None:
            return "", ""
        shown = passes()[outcome.run.pass_name]
        return shown.findings_title, shown.rejections_title

    def _show_tabs(self) -> None:
        """Show those that apply, and stay on the current one if it still does."""
        are_shown = [*map(bool, self._titles), self._session.comparison.changes.value is not None]
        current = self.tabs.currentIndex()
        with QSignalBlocker(self.tabs):
            for index, is_shown in enumerate(are_shown):
                self.tabs.setTabVisible(index, is_shown)
            if any(are_shown):
                is_kept = self._had_tabs and current >= 0 and are_shown[current]
                self.tabs.setCurrentIndex(current if is_kept else are_shown.index(True))
        self._had_tabs = any(are_shown)
        self._show_counts()

    def _show_counts(self) -> None:
        outcome = self._session.analysis.outcome.value
        counts: tuple[int | None, ...] = None, None
        if outcome:  # Notes come last, and are counted only if there is nothing else.
            counts = outcome.conflict_count or outcome.finding_count, outcome.rejection_count
        for index, (topic, whole) in enumerate(zip(Topic, counts, strict=True)):
            count = (
                whole if (shown := self._shown_in_replay(topic)) is None else shown[:whole].sum()
            )
            is_notes = topic is Topic.CONFLICTS and outcome and whole and not outcome.conflict_count
            title = "Notes" if is_notes else self._titles[index]
            self.tabs.setTabText(index, title + ("" if count is None else f"  {count:,}"))

    def _shown_in_replay(self, topic: Topic) -> Flags | None:
        """Which entries the replay has reached, or None if it is off or at its end."""
        frame = self._session.replay.frame.value
        if frame is None or frame.is_last:
            return None
        return frame.findings_shown if topic is Topic.CONFLICTS else frame.rejections_shown

    def _follow_replay(self, frame: ReplayFrame | None) -> None:
        if frame and frame.severity and frame.place:
            topic = Topic.REJECTED if frame.place.finding is None else Topic.CONFLICTS
            self.tabs.setCurrentIndex(list(Topic).index(topic))
        self._sync_with_replay()

    def _sync_with_replay(self) -> None:
        """In a replay, a card appears with its step."""
        self._show_counts()
        shown, page = self._shown_in_replay(self._topic), self.card_list.page.value
        for widget, card in zip(self.cards, page.cards if page else (), strict=False):
            widget.setVisible(shown is None or bool(shown[card.number]))
        if not self._is_awaited:
            self._show_emptiness(is_midway=shown is not None)
        if shown is not None:
            QTimer.singleShot(0, self, self.resized.emit)

    def _show_emptiness(self, *, is_midway: bool) -> None:
        page, is_empty = self.card_list.page.value, all(map(QWidget.isHidden, self.cards))
        has_more = page is not None and page.total > len(page.cards)
        self._list.setVisible(not self._is_on_changes and (has_more or not is_empty))
        note = "Nothing matches the filter." if self.card_list.words and not self.cards else ""
        self._note.setText(note or ("The replay has not reached any yet." if is_midway else ""))
        self._note.setVisible(is_empty and not self._is_on_changes and bool(self._note.text()))

    @property
    def _is_awaited(self) -> bool:
        """Were the list to shrink until its cards come, all below it would jump up and back."""
        has_outcome = self._session.analysis.outcome.value is not None
        return has_outcome and self.card_list.page.value is None and not self._is_on_changes

    def _show_changes(self, changes: Changes | None) -> None:
        self.tabs.setTabText(CHANGES_TAB, f"Changes  {changes.total:,}" if changes else "")
        was_on_changes = self._is_on_changes
        self._show_tabs()
        if was_on_changes or self._is_on_changes:
            self._switch()

    def _filter(self, words: str) -> None:
        if self._is_on_changes:
            self.changes.words = words
            self._show()
        else:
            self.card_list.filter(words)

    def _switch(self) -> None:
        is_on_rejections = self.tabs.currentIndex() == list(Topic).index(Topic.REJECTED)
        self._topic = Topic.REJECTED if is_on_rejections else Topic.CONFLICTS
        self.changes.setVisible(self._is_on_changes)
        self.filter.setText(self.changes.words if self._is_on_changes else self.card_list.words)
        if self.card_list.page.value is None:
            self.card_list.load()
        self._show()

    def _on_page(self, topic: Topic, _: object) -> None:
        if topic is self.card_list.topic:
            self._show()

    def _show(self) -> None:
        if self._is_on_changes:
            changes = self._session.comparison.changes.value
            self.changes.show_changes(changes)
            is_long = changes is not None and len(changes.shown) >= FILTER_CHANGES_FROM
            self.filter.setVisible(is_long or bool(self.changes.words))
            self._show_emptiness(is_midway=False)
        else:
            self._show_cards()
        if not self._is_awaited:
            QTimer.singleShot(0, self, self.resized.emit)

    def _show_cards(self) -> None:
        card_list, page = self.card_list, self.card_list.page.value
        self.filter.setVisible(bool(card_list.words or (page and page.total >= FILTER_FROM)))
        with refilling(self._list.body):
            self.cards = [self._card(card, n) for n, card in enumerate(page.cards if page else ())]
            add(self._list.body, *self.cards)
            kinds = [card.severity is Severity.NOTE for card in page.cards] if page else []
            if self._topic is Topic.CONFLICTS and any(kinds) and not all(kinds):
                self._list.body.insertWidget(kinds.index(True), notes := heading("Notes"))
                notes.setHidden(self._session.replay.is_midway.value)
            self._sync_with_replay()
            if page and page.total > len(page.cards):
                more = f"Show more ({page.total - len(page.cards):,} left)"
                add(self._list.body, row(link_button(more, card_list.show_more), None))
            self._mark()

    def _card(self, card: Card, number: int) -> CardWidget:
        step_similar = partial(self.card_list.step_similar, number)
        if run := self._session.analysis.shown:
            message, fix = (with_control_names(t, run.pass_name) for t in (card.message, card.help))
            card = card._replace(
                message=message, help=_HOW_TO_TRY.sub("", fix) if card.remedy else fix
            )
        return CardWidget(
            card,
            self._session.analysis,
            self._session.selection,
            self._theme.value,
            step_similar,
            self.rule_requested.emit,
            self.source_requested.emit,
        )

    def _mark(self) -> None:
        current = self.card_list.current
        for number, card in enumerate(self.cards):
            restyle(card, "current", number == current)
        QTimer.singleShot(0, self, self._scroll_to_current)

    def _scroll_to_current(self) -> None:
        current = self.card_list.current
        if current is not None and current < len(self.cards):
            card = self.cards[current]
            self._list.ensureVisible(0, card.geometry().bottom(), 0, 6)
            self._list.ensureVisible(0, card.y(), 0, 6)
