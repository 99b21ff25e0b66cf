"""The texts that a search looks through, and how well each kind of match ranks."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum, auto
from functools import cache, cached_property
from itertools import islice
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from inspector.graph.outputs import output_name
from inspector.layout.arrays import ints
from inspector.layout.scene import NONE, Ints
from inspector.progress import REPORT_EVERY, Progress

if TYPE_CHECKING:
    from inspector.graph.ir import Op
    from inspector.graph.names import Names
    from inspector.layout.view import ViewTree

Test: TypeAlias = Callable[[Sequence[str], Iterable[int]], list[int]]
"""Given some texts and which of them to look at, it returns the rows of those that match."""

_MAX_SCOPE_NAMES = 8
_SCOPES_AT_A_TIME = 256


class Rank(IntEnum):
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


class SearchIndex:
    """Texts to search, with one name on each line. It survives a cancellation half made."""

    def __init__(self, tree: ViewTree, names: Names) -> None:
        from inspector.layout.captions import CaptionBuilder
        from inspector.layout.tree.features import HEAVY

        self.nodes: list[str] = []
        """By node, its own names. Those of the scopes around it are in `_around`."""
        self.labels: list[str] = []
        """By scope, what its own box says, if it has one."""
        self.scopes: list[str] = []
        """By scope, its label and the names of the scopes around it."""
        self._paths = tree.scopes.display_paths(tree.scope_names.name)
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
            entries = list(map(self._entry, nodes))
            self._hashes[nodes, 0] = [hash(entry.partition("\n")[0]) for entry in entries]
            self._hashes[nodes, 1] = [hash(ops[node].short_opcode.lower()) for node in nodes]
            self.nodes += entries
            progress("Preparing to search", start / total)

    def nodes_with(self, tests: Iterable[Test]) -> Ints:
        """Those that pass every test, by their own names or by those of their scopes."""
        found, homes = np.arange(len(self.nodes)), self._tree.scopes.of_item
        for test in tests:
            scopes = np.flatnonzero(np.bincount(homes[found]))
            by_scope = np.zeros(len(self._around), dtype=bool)
            by_scope[test(self._around, scopes.tolist())] = True
            passes = np.zeros(len(self.nodes), dtype=bool)
            passes[found] = by_scope[homes[found]]
            passes[test(self.nodes, found[~passes[found]].tolist())] = True
            found = np.flatnonzero(passes)
        return found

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
        find_phrase = cache(re.compile(rf"(?<!\w){re.escape(phrase)}(?!\w)").search)

        def rank(scope: int) -> Rank:
            if phrase in self._exact_names[scope]:
                return Rank.SCOPE_NAME
            return Rank.SCOPE_PHRASE if find_phrase(self.labels[scope]) else Rank.SCOPE

        return ints(map(rank, scopes))

    def node_ranks(self, nodes: Ints, words: list[str]) -> Ints:
        ranks = np.where(self._tree.box_graph.is_box[nodes], Rank.OP, Rank.CONSTANT)
        names, opcodes = self._hashes[nodes].T
        for word in words:
            ranks[opcodes == hash(word.rpartition(".")[2])] = Rank.OPCODE
        if words:
            ranks[names == hash(words[0])] = Rank.NODE_NAME
        return ranks

    def _add_scope(self, scope: int) -> None:
        scopes, names = self._tree.scopes, self._tree.scope_names
        around = label = ""
        exact: set[str] = set()
        if scope:
            title, name = names.title(scope), names.name(scope)
            nearest = islice(scopes.ancestry(scope), _MAX_SCOPE_NAMES)
            around = _lines([self._paths[scope], *(names.name(one) for one in nearest if one)])
            if self.node_of_scope[scope] != NONE:
                detail = self._tree.summaries.detail(scope)
                label = _lines([title, detail, detail and f"{title} · {detail}"])
                spellings = scopes.titles[scope], title, name.replace(" · ", " ")
                exact = {one.lower() for one in spellings}
        self._around.append(around)
        self._exact_names.append(exact)
        self.labels.append(label)
        self.scopes.append(f"{label}\n{around}")

    def _entry(self, node: int) -> str:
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
            origin.source,
        )
        return _lines(names)


def _lines(names: Iterable[str | None]) -> str:
    return "\n".join(filter(None, dict.fromkeys(names))).lower()
