"""Finds nodes and scopes by any name that the window shows, or by shape or source line."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum, auto
from functools import cache, cached_property
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from inspector.graph.outputs import output_name
from inspector.layout.arrays import ints
from inspector.layout.scene import NONE, Ints
from inspector.model.queries.details import describe
from inspector.model.queries.place import GraphPlace, path_of, shorten
from inspector.model.worker.context import WorkerContext
from inspector.progress import REPORT_EVERY, Progress
from inspector.wording import counted

if TYPE_CHECKING:
    from inspector.graph.ir import Op
    from inspector.graph.names import Names
    from inspector.layout.view import ViewTree

_MAX_SCOPE_NAMES = 8
_MAX_PATH_LENGTH = 200
"""Calls may nest thousands deep."""
_SCOPES_AT_A_TIME = 256
_CROSSED_SHAPE = re.compile(r"\d+([x×]\d+)+")
_SPACED_SHAPE = re.compile(r"\[[^\]]*|\b\d+(, \d+)+\b")
_RUN = re.compile(r"×\d+|\(\d+–\d+\)")
"""What a box says of the layers in it, which may be only some of those of its stack."""


class Hit(NamedTuple):
    """One node, or one scope, that matches a search."""

    place: GraphPlace
    name: str
    opcode: str
    type: str
    """For a scope, what its closed box says after its name."""
    scope: str

    def is_at(self, place: GraphPlace) -> bool:
        if place.scope is None:
            return place.source is None and GraphPlace(place.node) == self.place
        return place.scope == self.place.scope


class SearchTerms(NamedTuple):
    """What the user typed: words that must all occur, or one regular expression."""

    text: str = ""
    is_pattern: bool = False


class Hits(NamedTuple):
    """Some consecutive hits of a search, and how many there are."""

    terms: SearchTerms
    shown: list[Hit]
    total: int
    start: int = 0
    """The position of the first that is shown."""
    problem: str = ""
    """Why the regular expression is not valid."""

    @property
    def stop(self) -> int:
        return self.start + len(self.shown)

    def at(self, position: int) -> Hit | None:
        return self.shown[position - self.start] if self.start <= position < self.stop else None


class _Rank(IntEnum):
    """Why something is a hit, in the order in which hits are listed."""

    SCOPE_NAME = auto()
    NODE_NAME = auto()
    OPCODE = auto()
    SCOPE_PHRASE = auto()
    """Its box says those very words, in that order."""
    SCOPE = auto()
    OP = auto()
    CONSTANT = auto()
    """Or any other node that has no box of its own."""


def prepare(context: WorkerContext) -> None:
    if _index(context).nodes:
        # The first details make indexes of their own, for which the first hit would wait.
        with context.interrupter.allowed():
            describe(context, None, GraphPlace(0))


def search(context: WorkerContext, terms: SearchTerms, start: int, stop: int) -> Hits:
    """A page of the hits, the best first. Of equally good ones, those of one scope are together."""
    index, tree = _index(context), context.tree
    words = [] if terms.is_pattern else _words(terms.text)
    try:
        with context.interrupter.allowed():  # A regular expression can take any time.
            scopes, nodes = _matching(index, terms, words)
    except (re.error, OverflowError, RecursionError) as error:
        return Hits(terms, [], 0, problem=str(error))
    found, parents = ints(nodes), ints(map(tree.scopes.parents.__getitem__, scopes))
    ranks = np.append(index.scope_ranks(scopes, words), index.node_ranks(found, words))
    holders = np.append(parents, tree.scopes.of_item[found])
    rows = _ordered(ranks, holders, len(tree.scopes))[start:stop].tolist()
    paths = {holder: path_of(context, holder) for holder in set(holders[rows].tolist())}
    shown = [
        _scope_hit(tree, scopes[row], index.node_of_scope[scopes[row]], paths[holders[row]])
        if row < len(scopes)
        else _node_hit(context, nodes[row - len(scopes)], paths[holders[row]])
        for row in rows
    ]
    return Hits(terms, shown, len(ranks), start)


def _words(text: str) -> list[str]:
    joined = _SPACED_SHAPE.sub(lambda shape: shape[0].replace(", ", ","), text.lower())
    return [_normal(word) for word in joined.split() if word != "·"]


def _normal(word: str) -> str:
    """People type `%5` and `8x64` for what the index spells `5` and `8,64`."""
    return re.sub("[x×]", ",", word) if _CROSSED_SHAPE.fullmatch(word) else word.lstrip("%@")


def _matching(
    index: _Index, terms: SearchTerms, words: list[str]
) -> tuple[Sequence[int], Sequence[int]]:
    """The scopes and the nodes. A scope's own box must say at least one of the words."""
    if terms.is_pattern:
        find = re.compile(terms.text, re.IGNORECASE | re.MULTILINE).search
        index.add_purposes(find)
        return (
            [scope for scope, label in enumerate(index.labels) if label and find(label)],
            [node for node, entry in enumerate(index.nodes) if find(entry)],
        )
    index.add_purposes(lambda purpose: any(word.rstrip(",") in purpose.split() for word in words))
    ends = {word.rpartition("/")[2] for word in words} - {""}
    scopes = sorted({scope for end in ends for scope in _containing(index.labels, [end])})
    texts = [index.scopes[scope] for scope in scopes]
    rows = set(_containing(texts, words))
    if (plain := [word for word in words if not _RUN.fullmatch(word)]) != words:
        rows.update(row for row in _containing(texts, plain) if index.is_stack(scopes[row]))
    return [scopes[row] for row in sorted(rows)], _containing(index.nodes, words)


def _containing(texts: Sequence[str], words: list[str]) -> list[int]:
    """The longest word is tried first, since it tends to leave the fewest texts."""
    first, *others = sorted(words, key=len, reverse=True) or [""]
    rows = [row for row, text in enumerate(texts) if first in text]
    for word in others:
        rows = [row for row in rows if word in texts[row]]
    return rows


def _ordered(ranks: Ints, holders: Ints, scope_count: int) -> Ints:
    """The rows by rank, and then by the first row of that rank in the same scope."""
    groups = ranks * scope_count + holders
    firsts = np.full((max(_Rank) + 1) * scope_count, len(groups))
    np.minimum.at(firsts, groups, np.arange(len(groups)))
    return np.argsort(ranks * len(groups) + firsts[groups], kind="stable")


def _scope_hit(tree: ViewTree, scope: int, node: int, path: str) -> Hit:
    name, detail = tree.scope_names.name(scope), tree.summaries.detail(scope)
    rest = ["" if name.endswith(detail) else detail, counted(tree.scopes.ops[scope], "op")]
    return Hit(GraphPlace(node, scope=scope), name, "", ", ".join(filter(None, rest)), path)


def _node_hit(context: WorkerContext, node: int, path: str) -> Hit:
    op = context.document.graph.ops[node]
    types = shorten(", ".join(str(result.type) for result in op.results), 80)
    name = context.document.names.short_of_node(node)
    return Hit(GraphPlace(node), name, op.short_opcode, types, path)


def _index(context: WorkerContext) -> _Index:
    index = context.latest(_Index, context.tree, context.document.names)
    index.complete(context.progress)
    return index


class _Index:
    """Texts to search, with one name on each line. It survives a cancellation half made."""

    def __init__(self, tree: ViewTree, names: Names) -> None:
        from inspector.layout.captions import CaptionBuilder
        from inspector.layout.tree.features import HEAVY

        self.nodes: list[str] = []
        self.labels: list[str] = []
        """By scope, what its own box says, if it has one."""
        self.scopes: list[str] = []
        """By scope, its label and the names of the scopes around it."""
        self._paths: list[str] = []
        self._around: list[str] = []
        self._exact_names: list[set[str]] = []
        self.is_stack = tree.scopes.is_stack
        self._tree = tree
        self._graph = graph = tree.graph
        self._names = names
        self._captions = CaptionBuilder(graph, names, tree.scopes, {})
        self._undescribed: list[int] = np.flatnonzero(tree.features.bits & HEAVY).tolist()
        self._details: dict[Op, str] = {}
        """A function's ops are nodes once for each call."""
        self._format = cache(str)
        self._hashes = np.zeros((len(graph.ops), 2), dtype=np.int64)
        """By node, those of its name and of its opcode, so that all are compared at once."""
        self._output_names: dict[int, list[str]] = {}
        for index, value in enumerate(graph.entry.results):
            producer = graph.producer[graph.original(value)]
            self._output_names.setdefault(producer, []).append(output_name(graph, index))

    def complete(self, progress: Progress) -> None:
        scopes, ops, total = self._tree.scopes, self._graph.ops, len(self._graph.ops)
        while (start := len(self.scopes)) < len(scopes):
            for scope in range(start, min(start + _SCOPES_AT_A_TIME, len(scopes))):
                self._add_scope(scope)
            progress("Preparing to search", 0)
        while (start := len(self.nodes)) < total:
            nodes = range(start, min(start + REPORT_EVERY, total))
            around = map(self._around.__getitem__, scopes.of_item[nodes].tolist())
            entries = list(map(self._entry, nodes, around))
            self._hashes[nodes, 0] = [hash(entry.partition("\n")[0]) for entry in entries]
            self._hashes[nodes, 1] = [hash(ops[node].short_opcode.lower()) for node in nodes]
            self.nodes += entries
            progress("Preparing to search", start / total)

    def add_purposes(self, is_wanted: Callable[[str], object]) -> None:
        """What each product is for takes long to work out, so it waits for a search that asks."""
        from inspector.layout.blocks.projections import PURPOSES

        is_asked = any(map(is_wanted, PURPOSES))
        while is_asked and self._undescribed:
            node = self._undescribed[-1]
            if purpose := self._tree.summaries.purpose(node):
                self.nodes[node] += f"\n{purpose}"
            self._undescribed.pop()

    @cached_property
    def node_of_scope(self) -> list[int]:
        """By scope, the node that stands for it: its last, and if possible one that is a box."""
        is_box = self._tree.box_graph.is_box[: len(self._graph.ops)]
        nodes: list[int] = self._tree.scopes.first_inside(
            np.argsort(is_box, kind="stable")[::-1]
        ).tolist()
        return nodes

    def scope_ranks(self, scopes: Sequence[int], words: list[str]) -> Ints:
        phrase = " ".join(words)
        find_phrase = re.compile(rf"(?<!\w){re.escape(phrase)}(?!\w)").search

        def rank(scope: int) -> _Rank:
            if phrase in self._exact_names[scope]:
                return _Rank.SCOPE_NAME
            return _Rank.SCOPE_PHRASE if find_phrase(self.labels[scope]) else _Rank.SCOPE

        return ints(map(rank, scopes))

    def node_ranks(self, nodes: Ints, words: list[str]) -> Ints:
        ranks = np.where(self._tree.box_graph.is_box[nodes], _Rank.OP, _Rank.CONSTANT)
        names, opcodes = self._hashes[nodes].T
        ranks[np.isin(opcodes, [hash(word.rpartition(".")[2]) for word in words])] = _Rank.OPCODE
        ranks[np.isin(names, list(map(hash, words[:1])))] = _Rank.NODE_NAME
        return ranks

    def _add_scope(self, scope: int) -> None:
        scopes, names = self._tree.scopes, self._tree.scope_names
        path = around = label = ""
        exact: set[str] = set()
        if scope:
            title, name = names.title(scope), names.name(scope)
            step = "" if scopes.is_stack(scope) else f"/{name}"
            path = (self._paths[scopes.parents[scope]] + step).lstrip("/")[-_MAX_PATH_LENGTH:]
            nearest = islice(scopes.ancestry(scope), _MAX_SCOPE_NAMES)
            around = _lines([path, *(names.name(one) for one in nearest if one)])
            if self.node_of_scope[scope] != NONE:
                detail = self._tree.summaries.detail(scope)
                label = _lines([title, detail, detail and f"{title} · {detail}"])
                spellings = scopes.titles[scope], title, name.replace(" · ", " ")
                exact = {one.lower() for one in spellings}
        self._paths.append(path)
        self._around.append(around)
        self._exact_names.append(exact)
        self.labels.append(label)
        self.scopes.append(f"{label}\n{around}")

    def _entry(self, node: int, scope_names: str) -> str:
        op = self._graph.ops[node]
        origin, shown = op.origin, self._names.short_of_node(node)
        written = op.results[0].name if op.results else op.opcode
        if (detail := self._details.get(op)) is None:
            detail = self._details[op] = self._captions.detail(node)
        names = (
            shown.lstrip("%"),
            shown,
            written,
            f"{self._graph.frame_of[node].function.name}/{written}",
            *self._output_names.get(node, ()),
            op.opcode,
            op.short_opcode,
            detail,
            detail.replace("×", ","),
            *[self._format(result.type) for result in op.results],
            origin.name,
            scope_names,
            origin.source,
        )
        return _lines(names)


def _lines(names: Iterable[str | None]) -> str:
    return "\n".join(filter(None, dict.fromkeys(names))).lower()
