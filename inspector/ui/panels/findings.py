"""The findings panel."""

from __future__ import annotations

import re
from functools import partial

from PySide6.QtCore import QEvent, QObject, QSize, QTimer, Signal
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
from inspector.ui.kit import markup
from inspector.ui.kit.option_controls import with_control_names
from inspector.ui.kit.widgets import (
    ScrollColumn,
    add,
    column,
    filter_field,
    heading,
    label,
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
_NOTHING = {
    Topic.CONFLICTS: "The pass found no conflicts.",
    Topic.REJECTED: "No propagation was rejected.",
}


class FindingsPanel(QWidget):
    """The tabs of Conflicts, Rejected propagations and Changes."""

    rule_requested = Signal(str)
    source_requested = Signal()
    resized = Signal()

    def __init__(self, session: Session, theme: Observable[Theme]) -> None:
        super().__init__()
        self._session = session
        self._theme = theme
        self.cards: list[CardWidget] = []
        self.tabs = tab_bar("Lists of findings", [*(topic.value for topic in Topic), ""])
        self.changes = ChangeList(session.selection, session.comparison, theme)
        self._topic = Topic.CONFLICTS
        self.filter = filter_field("Filter the findings", self._filter)
        self.filter.installEventFilter(self)
        self._list = ScrollColumn("Findings", margin=_MARGIN, spacing=8)
        self._replay_note = label("The replay has not reached any yet.", "muted")
        top = column(None, self.tabs, self.filter, self._replay_note, spacing=6)
        top.setContentsMargins(12, 0, 12, 2)
        column(self, top, self._list, self.changes, spacing=0)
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

    def sizeHint(self) -> QSize:
        """Tall enough for every card."""
        inside = self._list.widget()
        assert inside
        if self._is_on_changes:
            return QSize(self.width(), self._header_height + self.changes.sizeHint().height())
        cards = inside.heightForWidth(self.width() - _SCROLL_BAR)
        return QSize(self.width(), self._header_height + cards + 4)

    def first_card_height(self) -> int:
        """The height at which all of the first card is in sight."""
        if self._is_on_changes or not self.cards:
            return 0
        width = self.width() - 2 * _MARGIN - _SCROLL_BAR
        return self._header_height + self.cards[0].heightForWidth(width) + _MARGIN + 4

    @property
    def _header_height(self) -> int:
        extras = (extra for extra in (self.filter, self._replay_note) if not extra.isHidden())
        return self.tabs.sizeHint().height() + sum(40 for _ in extras)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusIn and not self._is_on_changes:
            self.card_list.prepare_filter()
        return False

    def _show_outcome(self, outcome: Outcome | None) -> None:
        self._show_counts()
        if outcome and outcome.first and not self._is_on_changes:
            self.tabs.setCurrentIndex(0)
        self._switch()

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
            title = "Notes" if is_notes else topic.value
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
        self._replay_note.setVisible(shown is not None and all(map(QWidget.isHidden, self.cards)))
        if shown is not None:
            QTimer.singleShot(0, self, self.resized.emit)

    def _show_changes(self, changes: Changes | None) -> None:
        if changes is None and self._is_on_changes:
            self.tabs.setCurrentIndex(0)
        self.tabs.setTabVisible(CHANGES_TAB, changes is not None)
        self.tabs.setTabText(CHANGES_TAB, f"Changes  {changes.total:,}" if changes else "")
        if self._is_on_changes:
            self._show()

    def _filter(self, words: str) -> None:
        if self._is_on_changes:
            self.changes.words = words
            self._show()
        else:
            self.card_list.filter(words)

    def _switch(self) -> None:
        self._topic = (
            Topic.CONFLICTS if self._is_on_changes else list(Topic)[self.tabs.currentIndex()]
        )
        self._list.setVisible(not self._is_on_changes)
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
        else:
            self._show_cards()
        is_awaited = self._session.analysis.outcome.value and self.card_list.page.value is None
        # Were it to shrink until the cards come, all below it would jump up and back.
        if self._is_on_changes or not is_awaited:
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
            elif not self.cards and self._replay_note.isHidden():
                add(self._list.body, label(markup.escape(self._why_empty()), "muted"))
            self._mark()

    def _why_empty(self) -> str:
        if self._session.analysis.outcome.value is None:
            return "Run a pass to see its findings here."
        if self.card_list.page.value is None:
            return ""
        return (
            "Nothing matches the filter."
            if self.card_list.words
            else _NOTHING[self.card_list.topic]
        )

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
