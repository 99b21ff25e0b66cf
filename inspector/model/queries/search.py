"""Finds nodes and scopes by any name that the window shows, or by shape or source line."""

from __future__ import annotations

import gc
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from inspector.layout.arrays import ints
from inspector.layout.scene import Ints
from inspector.model.queries.details import describe
from inspector.model.queries.place import GraphPlace, path_of, shorten
from inspector.model.queries.search_index import Rank, SearchIndex, Test
from inspector.model.worker.context import Run, WorkerContext
from inspector.wording import counted

if TYPE_CHECKING:
    from inspector.layout.view import ViewTree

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


def prepare(context: WorkerContext) -> None:
    if _index(context).nodes:
        # The first hits and details make indexes of their own, for which the user would wait.
        search(context, SearchTerms("a"), range(1), None)
        with context.interrupter.allowed():
            describe(context, None, GraphPlace(0))
        gc.collect(1)  # Or the collector would go through all of that at the first hit.


def search(context: WorkerContext, terms: SearchTerms, page: range, run: Run | None) -> Hits:
    """A page of the hits, the best first. Of equally good ones, those of one scope are together."""
    index, tree = _index(context), context.tree
    words = [] if terms.is_pattern else _words(terms.text)
    all_groups = tree.index_of(context.result(run)).groups if run else ()
    try:
        with context.interrupter.allowed():  # A regular expression can take any time.
            tests = _tests(terms, words)
            if terms.is_pattern:
                index.add_purposes(lambda purpose: _passing(tests, [purpose], [0]))
            else:
                index.add_purposes(lambda purpose: _names_purpose(words, purpose))
            scopes, nodes = _matching_scopes(index, tests, words), index.nodes_with(tests)
            names = [group.name.lower() for group in all_groups]
            groups = _passing(tests, names, range(len(names)))
    except (re.error, OverflowError, RecursionError) as error:
        return Hits(terms, [], 0, problem=str(error))
    ends = ints(max(all_groups[group].nodes) for group in groups)
    parents = ints(map(tree.scopes.parents.__getitem__, scopes))
    holders = np.concatenate([parents, tree.scopes.of_item[nodes], tree.scopes.of_item[ends]])
    ranked = index.scope_ranks(scopes, words), index.node_ranks(nodes, words)
    ranks = np.concatenate([*ranked, np.full(len(groups), Rank.SCOPE)])
    rows = _ordered(ranks, holders, len(tree.scopes))[page.start : page.stop].tolist()
    paths = {holder: path_of(context, holder) for holder in set(holders[rows].tolist())}

    def hit(row: int, path: str) -> Hit:
        if row < len(scopes):
            return _scope_hit(tree, scopes[row], index.node_of_scope[scopes[row]], path)
        if (row := row - len(scopes)) < len(nodes):
            return _node_hit(context, int(nodes[row]), path)
        group = all_groups[number := groups[row - len(nodes)]]
        place = GraphPlace(max(group.nodes), scope=len(tree.scopes) + number)
        return Hit(place, group.name, "", counted(len(group.nodes), "op"), path)

    return Hits(terms, [hit(row, paths[holders[row]]) for row in rows], len(ranks), page.start)


def _words(text: str) -> list[str]:
    joined = _SPACED_SHAPE.sub(lambda shape: shape[0].replace(", ", ","), text.lower())
    return [_normal(word) for word in joined.split() if word != "·"]


def _names_purpose(words: list[str], purpose: str) -> bool:
    return any(word.rstrip(",") in purpose.split() for word in words)


def _normal(word: str) -> str:
    """People type `%5` and `8x64` for what the index spells `5` and `8,64`."""
    return re.sub("[x×]", ",", word) if _CROSSED_SHAPE.fullmatch(word) else word.lstrip("%@")


def _tests(terms: SearchTerms, words: list[str]) -> list[Test]:
    """The longest word is tried first, since it tends to leave the fewest texts."""
    if not terms.is_pattern:
        return list(map(_containing, sorted(words, key=len, reverse=True)))
    find = re.compile(terms.text, re.IGNORECASE | re.MULTILINE).search
    return [lambda texts, rows: [row for row in rows if find(texts[row])]]


def _containing(word: str) -> Test:
    return lambda texts, rows: [row for row in rows if word in texts[row]]


def _passing(tests: Iterable[Test], texts: Sequence[str], rows: Iterable[int]) -> list[int]:
    for test in tests:
        rows = test(texts, rows)
    return list(rows)


def _matching_scopes(index: SearchIndex, tests: list[Test], words: list[str]) -> list[int]:
    """A scope's own box must say at least one of the words."""
    every = range(len(index.labels))
    if not words:
        return _passing(tests, index.labels, filter(index.labels.__getitem__, every))
    rows = set(_passing(tests, index.scopes, every))
    if (plain := [word for word in words if not _RUN.fullmatch(word)]) != words:
        rows.update(filter(index.is_stack, _passing(map(_containing, plain), index.scopes, every)))
    ends = {word.rpartition("/")[2] for word in words} - {""}
    return sorted({scope for end in ends for scope in _containing(end)(index.labels, rows)})


def _ordered(ranks: Ints, holders: Ints, scope_count: int) -> Ints:
    """The rows by rank, and then by the first row of that rank in the same scope."""
    groups = ranks * scope_count + holders
    firsts = np.full((max(Rank) + 1) * scope_count, len(groups))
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


def _index(context: WorkerContext) -> SearchIndex:
    index = context.latest(SearchIndex, context.tree, context.document.names)
    index.complete(context.progress)
    return index
