"""The lists beside the graph. Each holds only as many rows as the user has asked to see."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from inspector.model.events import Observable
from inspector.model.queries import search
from inspector.model.queries.cards import (
    Card,
    CardPage,
    Topic,
    card_of_finding,
    page,
    prepare_filter,
    similar_card,
)
from inspector.model.queries.details import Details
from inspector.model.queries.outcome import Ports, ports
from inspector.model.queries.search import Hits, SearchTerms
from inspector.model.state.selection import Selection
from inspector.model.worker.client import RequestSlot, WorkerClient
from inspector.model.worker.context import Run

CARDS_AT_A_TIME = 10
HITS_AT_FIRST = 30
PORTS_AT_FIRST = 6
ROWS_AT_A_TIME = 100


class CardList:
    """The loaded cards of one topic, with their filter."""

    def __init__(self, client: WorkerClient, selection: Selection, topic: Topic) -> None:
        self.topic = topic
        self.page: Observable[CardPage | None] = Observable(None)
        """None if no pass has run, or if nobody has looked at this list since one did."""
        self.words = ""
        self._selection = selection
        self._request = RequestSlot(client, "Listing findings")
        self._like_request = RequestSlot(client)
        self._filter_request = RequestSlot(client, "Preparing to filter")
        self._run: Run | None = None
        self._limit = CARDS_AT_A_TIME
        if topic is Topic.CONFLICTS:
            selection.details.connect(self._follow)

    @property
    def current(self) -> int | None:
        """The row of the selected card."""
        place, cards = self._selection.place.value, self.page.value.cards if self.page.value else []
        places = [card.place for card in cards]
        details = self._selection.details.value
        if details and details.place == place and details.finding is not None:
            findings = [one.finding for one in places]
            return findings.index(details.finding) if details.finding in findings else None
        return places.index(place) if place in places else None

    def show_result(self, run: Run | None) -> None:
        self._run, self._limit = run, CARDS_AT_A_TIME
        self._request.cancel()
        self._like_request.cancel()
        self._filter_request.cancel()
        self.page.set(None)

    def load(self, then: Callable[[], object] = lambda: None) -> None:
        def show(loaded: CardPage) -> None:
            self.page.set(loaded)
            then()

        if self._run:
            self._like_request.cancel()
            self._request.send(show, page, self._run, self.topic, self.words, self._limit)

    def prepare_filter(self) -> None:
        """Have the worker make the text to search before the user starts typing."""
        if self._run:
            self._filter_request.send(lambda _: None, prepare_filter, self._run, self.topic)

    def filter(self, words: str) -> None:
        self.words, self._limit = words, CARDS_AT_A_TIME
        self.load()

    def show_more(self, then: Callable[[], object] = lambda: None) -> None:
        self._limit += CARDS_AT_A_TIME
        self.load(then)

    def step(self, step: int) -> None:
        """Go to the next (1) or the previous (-1) card, wrapping round."""
        if not (self.page.value and self.page.value.cards):
            return
        if self.page.value.total == 1 and self.current == 0:
            self.step_similar(0, step)
            return
        row = min(step, 0) if self.current is None else self.current + step
        if len(self.page.value.cards) <= row < self.page.value.total:
            self.show_more(lambda: self._go(row))
        else:
            self._go(row)

    def step_similar(self, row: int, step: int) -> None:
        """Show the next or the previous of the entries that share a card, and go to it."""
        if not (self._run and (shown := self.page.value)):
            return

        def show(card: Card) -> None:
            self._replace((row, card))
            self._selection.go(card.place)

        position = shown.cards[row].position + step
        self._like_request.send(
            show, similar_card, self._run, self.topic, self.words, row, position
        )

    def _follow(self, details: Details | None) -> None:
        """Make a shared card show the finding at the selected node."""
        is_hidden = self.page.value is not None and self.current is None
        if self._run and details and details.finding is not None and is_hidden:
            finding = details.finding
            self._like_request.send(self._replace, card_of_finding, self._run, self.words, finding)

    def _replace(self, turned: tuple[int, Card] | None) -> None:
        shown = self.page.value
        if turned and shown and turned[0] < len(shown.cards):
            row, card = turned
            self.page.set(shown._replace(cards=[*shown.cards[:row], card, *shown.cards[row + 1 :]]))

    def _go(self, row: int) -> None:
        if self.page.value:
            self._selection.go(self.page.value.cards[row % len(self.page.value.cards)].place)


class PortList:
    """The loaded rows of the graph's inputs, or of its outputs."""

    def __init__(self, client: WorkerClient, are_inputs: bool) -> None:
        self.ports: Observable[Ports | None] = Observable(None)
        self._are_inputs = are_inputs
        self._request = RequestSlot(client)
        self._run: Run | None = None
        self._limit = PORTS_AT_FIRST

    def show_result(self, run: Run | None) -> None:
        self._run, self._limit = run, PORTS_AT_FIRST
        self._load()

    def show_more(self) -> None:
        self._limit += ROWS_AT_A_TIME
        self._load()

    def _load(self) -> None:
        self._request.send(self.ports.set, ports, self._run, self._are_inputs, self._limit)


class Search:
    """The search words, and one unbroken stretch of their hits."""

    def __init__(self, client: WorkerClient, selection: Selection) -> None:
        self.hits: Observable[Hits | None] = Observable(None)
        self.position: Observable[int | None] = Observable(None)
        """Which of all the hits is selected."""
        self.terms = SearchTerms()
        self._selection = selection
        self._request = RequestSlot(client)
        self._pattern_request = RequestSlot(client, "Searching")
        self._index_request = RequestSlot(client, "Preparing to search")
        selection.place.connect(self._follow)

    def prepare(self) -> None:
        """Have the worker make its index before the user starts typing."""
        self._index_request.send(lambda _: None, search.prepare)

    def find(self, text: str, is_pattern: bool = False) -> None:
        self.terms = SearchTerms(text.strip(), is_pattern)
        self.position.set(None)
        self._load(range(HITS_AT_FIRST))

    def show_more(self, then: Callable[[], object] = lambda: None) -> None:
        if (hits := self._current) and hits.stop < hits.total:
            self._load(range(hits.stop, hits.stop + ROWS_AT_A_TIME), then, beside=hits)

    def show_earlier(self, then: Callable[[], object] = lambda: None) -> None:
        if (hits := self._current) and hits.start:
            self._load(range(hits.start)[-ROWS_AT_A_TIME:], then, beside=hits)

    def step(self, step: int) -> None:
        """Go to the next (1) or the previous (-1) hit, wrapping round."""
        if (hits := self._current) is None:
            if self.terms.text:
                self._load(range(HITS_AT_FIRST), partial(self.step, step))
            return
        if not hits.total:
            return
        here = self.position.value
        position = (min(step, 0) if here is None else here + step) % hits.total
        go = partial(self.go, position)
        if hits.start <= position < hits.stop:
            go()
        elif position == hits.stop:
            self.show_more(go)
        elif position == hits.start - 1:
            self.show_earlier(go)
        else:
            self._load(
                range(position + 1)[-HITS_AT_FIRST:] if position else range(HITS_AT_FIRST), go
            )

    def go(self, position: int) -> None:
        """Select one of the loaded hits, and bring it into view."""
        if (hits := self.hits.value) and (hit := hits.at(position)):
            self._selection.go(hit.place)

    @property
    def _current(self) -> Hits | None:
        """The hits, unless they are still those of earlier terms."""
        hits = self.hits.value
        return hits if hits and hits.terms == self.terms else None

    def _follow(self, _: object = None) -> None:
        """Keep the position at the selection."""
        hits, place = self._current, self._selection.place.value
        rows = enumerate(hits.shown, hits.start) if hits and place else ()
        self.position.set(next((n for n, hit in rows if place and hit.is_at(place)), None))

    def _load(
        self, rows: range, then: Callable[[], object] = lambda: None, beside: Hits | None = None
    ) -> None:
        """Load a page, in place of the loaded hits or `beside` them."""

        def show(page: Hits) -> None:
            if beside:
                first, second = (page, beside) if page.start < beside.start else (beside, page)
                page = first._replace(shown=first.shown + second.shown)
            self.hits.set(page)
            self._follow()
            then()

        self._request.cancel()
        self._pattern_request.cancel()
        if self.terms.text:
            # Only a long job can be cancelled, and only a short one is answered during a pass.
            request = self._pattern_request if self.terms.is_pattern else self._request
            request.send(show, search.search, self.terms, rows, self._selection.run)
        else:
            self.hits.set(None)
