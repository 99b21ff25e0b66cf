"""Finds nodes by any name that the window shows, or by shape or source line."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache, partial
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from inspector.graph.outputs import output_name
from inspector.model.queries.details import describe
from inspector.model.queries.place import GraphPlace, scope_of, shorten
from inspector.model.worker.context import WorkerContext
from inspector.progress import REPORT_EVERY

if TYPE_CHECKING:
    from inspector.layout.tree.scopes import ScopeTree
    from inspector.model.document import Document

_MAX_SCOPE_TITLES = 8
_CROSSED_SHAPE = re.compile(r"\d+([x×]\d+)+")


class Hit(NamedTuple):
    """One node that matches a search."""

    place: GraphPlace
    name: str
    opcode: str
    type: str
    scope: str


class SearchTerms(NamedTuple):
    """What the user typed: words that must all occur, or one regular expression."""

    text: str = ""
    is_pattern: bool = False


class Hits(NamedTuple):
    """The first hits of a search, and how many there are."""

    terms: SearchTerms
    shown: list[Hit]
    """Within each page, those of one scope are together."""
    total: int
    problem: str = ""
    """Why the regular expression is not valid."""


def prepare(context: WorkerContext) -> None:
    if context.cached(_Index).complete(context):
        # The first details make indexes of their own, for which the first hit would wait.
        with context.interrupter.allowed():
            describe(context, None, GraphPlace(0))


def search(context: WorkerContext, terms: SearchTerms, start: int, stop: int) -> Hits:
    """A page of the nodes that match: those with that very name first, then in graph order."""
    entries = context.cached(_Index).complete(context)
    try:
        with context.interrupter.allowed():  # A regular expression can take any time.
            nodes = _matching(entries, terms)
    except (re.error, OverflowError, RecursionError) as error:
        return Hits(terms, [], 0, str(error))
    exact = _normal(terms.text.lower().partition(" ")[0]) + "\n"
    named = [node for node in nodes if entries[node].startswith(exact)][:stop]
    by_scope: dict[str, list[Hit]] = {}
    paths: dict[int, str] = {}
    for node in list(dict.fromkeys([*named, *nodes[:stop]]))[start:stop]:
        if (scope := int(context.tree.scopes.of_item[node])) not in paths:
            paths[scope] = scope_of(context, node)
        hit = _hit(context, node, paths[scope])
        by_scope.setdefault(hit.scope, []).append(hit)
    return Hits(terms, [hit for hits in by_scope.values() for hit in hits], len(nodes))


def _matching(entries: Sequence[str], terms: SearchTerms) -> Sequence[int]:
    if terms.is_pattern:
        find = re.compile(terms.text, re.IGNORECASE | re.MULTILINE).search
        return [node for node, entry in enumerate(entries) if find(entry)]
    nodes: Sequence[int] = range(len(entries))
    for word in map(_normal, terms.text.lower().replace(", ", ",").split()):
        nodes = [node for node in nodes if word in entries[node]]
    return nodes


def _normal(word: str) -> str:
    """People type `%5` and `8x64` for what the index spells `5` and `8,64`."""
    return re.sub("[x×]", ",", word) if _CROSSED_SHAPE.fullmatch(word) else word.lstrip("%@")


def _hit(context: WorkerContext, node: int, scope: str) -> Hit:
    op = context.document.graph.ops[node]
    types = shorten(", ".join(str(result.type) for result in op.results), 80)
    name = context.document.names.short_of_node(node)
    return Hit(GraphPlace(node), name, op.short_opcode, types, scope)


class _Index:
    """A text for each node, with one name on each line. It survives a cancellation half made."""

    def __init__(self, document: Document) -> None:
        self._graph = graph = document.graph
        self._names = document.names
        self._entries: list[str] = []
        self._format = cache(str)
        self._output_names: dict[int, list[str]] = {}
        for index, value in enumerate(graph.entry.results):
            producer = graph.producer[graph.original(value)]
            self._output_names.setdefault(producer, []).append(output_name(graph, index))

    def complete(self, context: WorkerContext) -> list[str]:
        from inspector.layout.captions import CaptionBuilder

        total, scopes = len(self._graph.ops), context.tree.scopes
        captions = CaptionBuilder(self._graph, self._names, scopes, {})
        scope_names = cache(partial(_scope_names, scopes))
        while (start := len(self._entries)) < total:
            nodes = range(start, min(start + REPORT_EVERY, total))
            around = map(scope_names, scopes.of_item[nodes].tolist())
            self._entries += map(self._entry, nodes, map(captions.detail, nodes), around)
            context.progress("Preparing to search", start / total)
        return self._entries

    def _entry(self, node: int, detail: str, scope_names: str) -> str:
        op = self._graph.ops[node]
        origin, shown = op.origin, self._names.short_of_node(node)
        written = op.results[0].name if op.results else op.opcode
        names = (
            shown.lstrip("%"),
            shown,
            written,
            f"{self._graph.frame_of[node].function.name}/{written}",
            *self._output_names.get(node, ()),
            op.opcode,
            op.short_opcode,
            detail,
            *[self._format(result.type) for result in op.results],
            origin.name,
            scope_names,
            origin.source,
        )
        return "\n".join(filter(None, dict.fromkeys(names))).lower()


def _scope_names(scopes: ScopeTree, scope: int) -> str:
    """A scope's path, and its own and the nearest other titles as the outline has them."""
    nearest = islice(scopes.ancestry(scope), _MAX_SCOPE_TITLES)
    return "\n".join([scopes.display_paths[scope], *(scopes.heading(s) for s in nearest if s)])
