"""Cuts a sequence of members where few values cross, for scopes in which nothing is recognised."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from inspector.graph.instances import Instances
from inspector.layout.arrays import ints
from inspector.layout.grouping.repeats import RepeatedRun, find_repeats
from inspector.layout.grouping.stacking import MIN_STACK_SIZE, title_pattern
from inspector.layout.scene import NONE, Ints
from inspector.layout.tree.box_graph import BoxGraph
from inspector.layout.tree.file_scopes import ScopeKind, ScopeNode
from inspector.layout.tree.members import Member, has_kind, items_and_owners, size_of

PART_LENGTH = 24
FEW_NAMED = 4
_MIN_BLOCK_SIZE = 6
_MAX_PARTS = 10


class StretchFinder:
    """Finds the repeated runs of ops among some members, and even parts of them."""

    def __init__(self, graph: Instances, box_graph: BoxGraph) -> None:
        self._graph = graph
        self._tokens: dict[object, int] = {}
        self._repeats: dict[bytes, list[RepeatedRun]] = {}
        self._last_reader = np.arange(len(box_graph.is_box))
        np.maximum.at(self._last_reader, box_graph.tails, box_graph.heads)

    def repeats(self, members: Sequence[Member]) -> Iterator[range]:
        """For each run, the places at which its blocks start, and where the last one ends."""
        tokens = ints(map(self._token, members))
        if (key := tokens.tobytes()) not in self._repeats:
            self._repeats[key] = find_repeats(tokens)
        widths = self._cut_widths(members)
        for start, stop, period in self._repeats[key]:
            if sum(map(size_of, members[start:stop])) < MIN_STACK_SIZE:
                continue
            if sum(map(size_of, members[start : start + period])) < _MIN_BLOCK_SIZE:
                continue
            # Start each block where the fewest values are live, which is where a layer starts.
            second = widths[start + period : start + 2 * period]
            first = start + int(second.argmin()) if stop - start >= 3 * period else start
            yield range(first, stop + 1, period)

    def parts(self, members: Sequence[Member]) -> Iterator[slice]:
        """The stretches between the large members and a few named ones, which stay in view."""
        widths = self._cut_widths(members)
        large = max(sum(map(size_of, members)) / (2 * _MAX_PARTS), PART_LENGTH)
        named = [index for index, one in enumerate(members) if has_kind(one, ScopeKind.NAMED)]
        kept = [index for index, member in enumerate(members) if size_of(member) > large]
        if kept and len(named) <= FEW_NAMED:
            kept = sorted({*kept, *named})
        # Beside large members, a stretch is one part however long; it is cut when it is visited.
        length = len(members) if kept else max(PART_LENGTH, len(members) // _MAX_PARTS)
        for before, stop in pairwise([-1, *kept, len(members)]):
            cuts = pairwise(_narrow_cuts(widths, before + 1, stop, length))
            yield from (slice(a, b) for a, b in cuts if 3 <= b - a < len(members))

    def _token(self, member: Member) -> int:
        if isinstance(member, ScopeNode):
            key: object = (title_pattern(member.title), member.size)
        else:
            key = self._graph.ops[member].opcode
        return self._tokens.setdefault(key, len(self._tokens))

    def _cut_widths(self, members: Sequence[Member]) -> Ints:
        """For the gap before each member, how many earlier members are read after it."""
        items, owners = items_and_owners(members)
        order = np.argsort(items)
        readers = self._last_reader[items]
        found = order[np.minimum(np.searchsorted(items, readers, sorter=order), len(items) - 1)]
        last = np.arange(len(members))
        np.maximum.at(last, owners, np.where(items[found] == readers, owners[found], NONE))
        ended = np.cumsum(np.bincount(last, minlength=len(members)))
        return np.concatenate([[0], np.arange(1, len(members) + 1) - ended])


def _narrow_cuts(widths: Ints, start: int, stop: int, length: int) -> list[int]:
    """Cut a stretch about every `length` members, at the narrowest place nearby."""
    count = max(round((stop - start) / length), 1)
    reach = (stop - start) // count // 3
    evenly = (start + (stop - start) * n // count for n in range(1, count))
    inner = (at - reach + int(widths[at - reach : at + reach + 1].argmin()) for at in evenly)
    return [start, *inner, stop]
