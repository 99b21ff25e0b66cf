"""The findings panel."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QObject, QSize, Qt, QTimer, Signal
from PySide6.QtWidgets import QHBoxLayout, QWidget

from inspector.drawing.theme import Theme
from inspector.layout.elision import elide
from inspector.layout.scene import Flags
from inspector.model.events import Observable
from inspector.model.queries.cards import Card, Topic
from inspector.model.queries.changes import Changes
from inspector.model.queries.outcome import Outcome
from inspector.model.queries.replay import ReplayFrame
from inspector.model.state.analysis import AnalysisState
from inspector.model.state.lists import CardList
from inspector.model.state.selection import Selection
from inspector.model.state.session import Session
from inspector.ui.kit import markup
from inspector.ui.kit.option_controls import with_control_names
from inspector.ui.kit.styling import SEVERITY_MARKS, SEVERITY_TONES
from inspector.ui.kit.widgets import (
    Clickable,
    ScrollColumn,
    add,
    button,
    caption,
    column,
    filter_field,
    label,
    link_button,
    passive_label,
    refilling,
    restyle,
    row,
    tab_bar,
)
from inspector.ui.whatif.changes import ChangeList

FILTER_FROM, FILTER_CHANGES_FROM = 3, 12
"""A shorter list is read more quickly than it is filtered."""

CHANGES_TAB = len(Topic)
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
        self._list = ScrollColumn("Findings", spacing=8)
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
        above = self.tabs.sizeHint().height() + sum(
            40 for extra in (self.filter, self._replay_note) if not extra.isHidden()
        )
        if self._is_on_changes:
            return QSize(self.width(), above + self.changes.sizeHint().height())
        return QSize(self.width(), above + inside.heightForWidth(self.width()) + 4)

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
        counts = (outcome.finding_count, outcome.rejection_count) if outcome else (None, None)
        for index, (topic, whole) in enumerate(zip(Topic, counts, strict=True)):
            count = whole if (shown := self._shown_in_replay(topic)) is None else shown.sum()
            is_notes = topic is Topic.CONFLICTS and outcome and whole and not outcome.has_warnings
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
            card = card._replace(message=message, help=fix)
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


class CardWidget(Clickable):
    """One card, with its buttons."""

    def __init__(
        self,
        card: Card,
        analysis: AnalysisState,
        selection: Selection,
        theme: Theme,
        step_similar: Callable[[int], object],
        write_rule: Callable[[str], object],
        show_source: Callable[[], object],
    ) -> None:
        name = f"{card.severity}: {card.code.title}"
        super().__init__("card", name, partial(selection.go, card.place))
        self.setProperty("tone", str(SEVERITY_TONES[card.severity]))
        self.setAccessibleDescription(card.message)

        def follow_source(_: str) -> None:
            selection.go(card.place)
            show_source()

        body = column(self, self._title(card, theme, follow_source), margin=9)
        add(body, passive_label(markup.sentence(card.message)))
        if card.consequence:
            add(body, passive_label(markup.sentence(card.consequence), "muted"))
        if card.help:
            add(body, passive_label(f"<b>Fix.</b> {markup.sentence(card.help)}"))
        footer = row(spacing=2)
        if remedy := card.remedy:
            apply = partial(analysis.change, remedy.options)
            add(footer, button("Try it", apply, tip=remedy.label))
        if card.rule:
            add(footer, button("Write its rule…", partial(write_rule, card.rule)))
        if footer.count() or card.total > 1:
            footer.addStretch()
            add(footer, *_stepper(card, step_similar))
            add(body, footer)

    def _title(self, card: Card, theme: Theme, on_link: Callable[[str], None]) -> QHBoxLayout:
        colour = theme.swatch(SEVERITY_TONES[card.severity]).strong
        mark = markup.coloured(SEVERITY_MARKS[card.severity], colour)
        unit = "&nbsp;layers" if card.is_per_layer else ""
        times = f" ×{card.total:,}{unit}" if card.total > 1 else ""
        muted = markup.coloured(times, theme.chrome.muted)
        title = passive_label(f"{mark} <b>{markup.escape(card.code.title)}</b>{muted}")
        where = markup.coloured(markup.code(elide(card.source, 20)), theme.chrome.link)
        is_python = ".py" in card.source
        source = (
            label(markup.link(where, 0), on_link=on_link) if is_python else passive_label(where)
        )
        source.setWordWrap(False)
        source.setMinimumWidth(0)
        source.setAlignment(Qt.AlignmentFlag.AlignTop)
        title.setToolTip(markup.tooltip(f"`{card.code.name}`: {card.code.meaning}"))
        layout = row(title, source)
        layout.setStretch(0, 1)
        return layout


def _stepper(card: Card, step_similar: Callable[[int], object]) -> list[QWidget]:
    if card.total == 1:
        return []
    position = caption(f"{card.position + 1:,} of {card.total:,}")
    position.setToolTip(markup.tooltip(f"In {card.scope}"))
    earlier = link_button("◂", partial(step_similar, -1), tip="Previous similar finding")
    later = link_button("▸", partial(step_similar, 1), tip="Next similar finding")
    earlier.setAccessibleName("Previous similar finding")
    later.setAccessibleName("Next similar finding")
    return [earlier, position, later]
