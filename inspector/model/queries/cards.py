"""Findings and rejected propagations as pages of cards. Similar ones share a card."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

from inspector.files.source_files import file_name
from inspector.model.queries.outcome import place_of_finding
from inspector.model.queries.place import GraphPlace, scope_of
from inspector.model.worker.context import Run, WorkerContext
from inspector.passes.findings import Choice, Code, Severity
from inspector.progress import REPORT_EVERY, Progress
from inspector.report.places import source_of

if TYPE_CHECKING:
    from inspector.passes.result import Result

MIN_TO_GROUP = 3
"""Two similar findings are easier to read on two cards."""
MAX_LAYERS = 2000
_NAMES_COMPARED = 100
_NUMBER = re.compile(r"\d+")
_NAME = re.compile(r"`[^`]*`")


class Topic(Enum):
    """Which list a card is in."""

    CONFLICTS = auto()
    REJECTED = auto()


class Card(NamedTuple):
    """A finding or a rejected propagation, as the side panel shows it."""

    code: Code
    severity: Severity
    message: str
    place: GraphPlace
    source: str = ""
    """The model's line, or else the file's."""
    scope: str = ""
    consequence: str = ""
    help: str = ""
    remedy: Choice | None = None
    rule: str = ""
    """A `--rule` for the user to complete, if the op is unknown."""
    number: int = 0
    """Among the result's findings, or among its rejected propagations."""
    position: int = 0
    """Its index among the similar ones that share the card."""
    total: int = 1
    is_per_layer: bool = False
    """Each is in a scope of its own, and the names of those differ only in their numbers."""


class CardPage(NamedTuple):
    """The first cards that match a filter."""

    cards: list[Card]
    total: int
    """How many cards match, shown or not."""


def page(context: WorkerContext, run: Run, topic: Topic, words: str, limit: int) -> CardPage:
    cards = _index(context, run, topic)
    groups = cards.groups(words, context.progress)
    return CardPage([_card(context, cards, group, 0) for group in groups[:limit]], len(groups))


def prepare_filter(context: WorkerContext, run: Run, topic: Topic) -> None:
    _index(context, run, topic).texts(context.progress)


def similar_card(
    context: WorkerContext, run: Run, topic: Topic, words: str, row: int, position: int
) -> Card:
    """Another of the entries that share the card in `row`."""
    cards = _index(context, run, topic)
    group = cards.groups(words, context.progress)[row]
    return _card(context, cards, group, position % len(group))


def card_of_finding(
    context: WorkerContext, run: Run, words: str, finding: int
) -> tuple[int, Card] | None:
    """The row of the card that a finding shares, and that card showing the finding."""
    cards = _index(context, run, Topic.CONFLICTS)
    for row, group in enumerate(cards.groups(words, context.progress)):
        if finding in group:
            return row, _card(context, cards, group, group.index(finding))
    return None


def _index(context: WorkerContext, run: Run, topic: Topic) -> _CardIndex:
    make = _FindingCards if topic is Topic.CONFLICTS else _RejectionCards
    return context.latest(make, context.result(run))


def _split_if_small(group: list[int]) -> list[list[int]]:
    return [group] if len(group) >= MIN_TO_GROUP else [[index] for index in group]


def _card(context: WorkerContext, cards: _CardIndex, group: list[int], position: int) -> Card:
    number = group[position]
    card = cards.card(number)._replace(number=number, position=position, total=len(group))
    if card.place.node is None:
        return card
    nodes = [node for node in map(cards.node, group[:MAX_LAYERS]) if node is not None]
    is_per_layer = len(nodes) == len(group) and _is_per_layer(context, nodes)
    return card._replace(scope=scope_of(context, card.place.node), is_per_layer=is_per_layer)


def _is_per_layer(context: WorkerContext, nodes: list[int]) -> bool:
    """Their scopes all differ, and the names of a sample differ only in their numbers."""
    if len(set(context.tree.scopes.of_item[nodes].tolist())) < len(nodes):
        return False
    sample = nodes[:: len(nodes) // _NAMES_COMPARED + 1]
    names = {scope_of(context, node) for node in sample}
    return len(names) == len(sample) and len({_NUMBER.sub("", name) for name in names}) == 1


class _CardIndex(ABC):
    def __init__(self, result: Result, size: int) -> None:
        self.result = result
        self._size = size
        self._groups: dict[str, list[list[int]]] = {}
        # By entry, and kept: the user filters again at every key.
        self._texts: list[str] = []
        self._group_ids: list[int] = []

    @abstractmethod
    def card(self, index: int) -> Card: ...

    @abstractmethod
    def node(self, index: int) -> int | None: ...

    @abstractmethod
    def similarity_key(self, index: int) -> Hashable:
        """Equal for entries that are the same thing in different layers."""

    def groups(self, words: str, progress: Progress) -> list[list[int]]:
        if words not in self._groups:
            group_ids = self._assign_groups(progress)
            groups: dict[int, list[int]] = defaultdict(list)
            for index in self._matching(words.lower().split(), progress):
                groups[group_ids[index]].append(index)
            self._groups = {
                words: [part for group in groups.values() for part in _split_if_small(group)]
            }
        return self._groups[words]

    def texts(self, progress: Progress) -> list[str]:
        """The text that a filter searches, by entry. After a cancellation, it resumes."""
        while (start := len(self._texts)) < self._size:
            self._texts += map(self._text, range(start, min(start + REPORT_EVERY, self._size)))
            progress("Listing findings", start / self._size)
        return self._texts

    def _assign_groups(self, progress: Progress) -> list[int]:
        if not self._group_ids:
            firsts: dict[Hashable, int] = {}
            indices = self._indices(progress)
            self._group_ids = [firsts.setdefault(self.similarity_key(i), i) for i in indices]
        return self._group_ids

    def _matching(self, words: list[str], progress: Progress) -> Sequence[int]:
        texts = self.texts(progress) if words else []
        indices: Sequence[int] = range(self._size)
        for word in words:
            indices = [index for index in indices if word in texts[index]]
        return indices

    def _indices(self, progress: Progress) -> Iterator[int]:
        for index in range(self._size):
            if index % REPORT_EVERY == 0:
                progress("Listing findings", index / self._size)
            yield index

    def _text(self, index: int) -> str:
        card = self.card(index)
        node = card.place.node
        origin = "" if node is None else self.result.graph.ops[node].origin.name
        parts = (card.code.name, card.code.title, card.severity, card.message, card.source, origin)
        return " ".join(parts).lower()

    def _signature(self, node: int | None) -> Hashable:
        if node is None:
            return None
        op = self.result.graph.ops[node]
        origin = op.origin
        types = tuple(result.type for result in op.results)
        return op.opcode, types, origin.file, origin.line, _NUMBER.sub("", origin.name)

    def _source(self, node: int | None, line: int | None = None) -> str:
        if source := source_of(self.result.graph, node):
            return file_name(source)
        line = line or (None if node is None else self.result.graph.ops[node].line)
        return f"line {line}" if line else ""


class _FindingCards(_CardIndex):
    def __init__(self, result: Result) -> None:
        super().__init__(result, len(result.findings))

    def card(self, index: int) -> Card:
        finding = self.result.findings[index]
        return Card(
            finding.code,
            finding.severity,
            finding.message,
            place_of_finding(self.result, index),
            self._source(finding.node, finding.line),
            consequence=finding.consequence,
            help=finding.help,
            remedy=finding.remedy,
            rule=finding.draft_rule if finding.undecided else "",
        )

    def node(self, index: int) -> int | None:
        return self.result.findings[index].node

    def similarity_key(self, index: int) -> Hashable:
        finding = self.result.findings[index]
        wording = _NAME.sub("", finding.message)
        return finding.code.name, finding.severity, wording, self._signature(finding.node)


class _RejectionCards(_CardIndex):
    def __init__(self, result: Result) -> None:
        super().__init__(result, len(result.rejected))

    def card(self, index: int) -> Card:
        rejection = self.result.rejected[index]
        return Card(
            rejection.code,
            Severity.NOTE,
            self.result.explain(rejection),
            GraphPlace(rejection.target, source=rejection.source),
            self._source(rejection.target),
        )

    def node(self, index: int) -> int:
        return self.result.rejected[index].target

    def similarity_key(self, index: int) -> Hashable:
        source, target, code, _ = self.result.rejected[index]
        graph = self.result.graph
        return code.name, graph.op_of(source).opcode, graph.types[source], self._signature(target)
