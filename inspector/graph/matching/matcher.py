"""Pairs the ops of two versions of a graph, by structure and scope and never by name.

Ops that are one of a kind in both versions anchor the match. It grows from them along the edges,
and stops at each edit. What lies between edits is lined up in order, as lines of text would be.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import TypeAlias

from inspector.graph.instances import Instances
from inspector.graph.matching.alignment import align
from inspector.graph.matching.keys import MatchKeys, keys_of
from inspector.progress import Progress, silent

Key: TypeAlias = Callable[[MatchKeys], Sequence[int]]
Pair: TypeAlias = tuple[int, int]

_CONE: Key = attrgetter("cone_hashes")
_SCOPED_KIND: Key = attrgetter("scoped_kinds")
_SIGNATURE: Key = attrgetter("signatures")
_KIND: Key = attrgetter("kinds")


@dataclass(frozen=True, slots=True)
class Matching:
    """Each node's partner in the other version, if it has one."""

    forwards: Sequence[int | None]
    """By node of the earlier version, its partner in the later one."""
    backwards: Sequence[int | None]

    @property
    def added(self) -> list[int]:
        """The nodes that only the later version has."""
        return [node for node, partner in enumerate(self.backwards) if partner is None]

    @property
    def removed(self) -> list[int]:
        """The nodes that only the earlier version has."""
        return [node for node, partner in enumerate(self.forwards) if partner is None]


def match(before: Instances, after: Instances, progress: Progress = silent) -> Matching:
    if before is after or _are_wired_alike(before, after):
        return Matching(range(len(before.ops)), range(len(after.ops)))
    progress("Matching ops", 0)
    matcher = _Matcher(*keys_of(before, after))
    for number, (find, keys, along) in enumerate(_ROUNDS, 1):
        progress("Matching ops", number / len(_ROUNDS))
        if None in matcher.forwards and None in matcher.backwards:
            joined = matcher.join(find(matcher, *keys))
            matcher.grow(joined if along is _SCOPED_KIND else matcher.matched(), along)
    return Matching(matcher.forwards, matcher.backwards)


def _are_wired_alike(before: Instances, after: Instances) -> bool:
    """Whether they differ at most in names, types and attributes, as most reviewed pairs do."""
    return (
        before.inputs == after.inputs
        and before.entry.results == after.entry.results
        and [op.opcode for op in before.ops] == [op.opcode for op in after.ops]
    )


class _Matcher:
    def __init__(self, before: MatchKeys, after: MatchKeys) -> None:
        self._sides = (before, after)
        self.forwards: list[int | None] = [None] * len(before.kinds)
        self.backwards: list[int | None] = [None] * len(after.kinds)

    def join(self, pairs: Iterable[Pair]) -> list[Pair]:
        """Match those pairs of which both nodes are still free, and return them."""
        joined = []
        for old, new in pairs:
            if self.forwards[old] is None and self.backwards[new] is None:
                self.forwards[old], self.backwards[new] = new, old
                joined.append((old, new))
        return joined

    def grow(self, seeds: list[Pair], key: Key) -> None:
        """Extend matches along edges. Operands go first, since users have no order to go by."""
        upwards, downwards = list(seeds), list(seeds)
        while upwards or downwards:
            joined = self.join(
                self._operands(*upwards.pop(), key)
                if upwards
                else self._users(*downwards.pop(), key)
            )
            upwards += joined
            downwards += joined

    # Each of these finds pairs among the nodes that are still free.

    def unique(self, *keys: Key) -> Iterable[Pair]:
        old, new = (_singles(free) for free in self._free(keys))
        return [(node, new[key]) for key, node in old.items() if key in new]

    def in_order(self, *keys: Key) -> Iterable[Pair]:
        free = self._free(keys)
        shared = set(free[0].values()) & set(free[1].values())
        old, new = ([node for node, key in side.items() if key in shared] for side in free)
        pairs = align([free[0][node] for node in old], [free[1][node] for node in new])
        return [(old[i], new[j]) for i, j in pairs]

    def outputs(self, key: Key) -> Iterable[Pair]:
        old, new = (side.graph.entry.results for side in self._sides)
        return self._producers(old, new, key) if len(old) == len(new) else ()

    def matched(self) -> list[Pair]:
        return [(old, new) for old, new in enumerate(self.forwards) if new is not None]

    def _free(self, keys: Sequence[Key]) -> list[dict[int, int]]:
        """For each version, the key of each free node."""
        return [
            {
                node: hash(key)
                for node, key in enumerate(zip(*(key(side) for key in keys), strict=True))
                if partners[node] is None
            }
            for side, partners in zip(self._sides, (self.forwards, self.backwards), strict=True)
        ]

    def _operands(self, old: int, new: int, key: Key) -> Iterable[Pair]:
        first, second = self._sides[0].graph.inputs[old], self._sides[1].graph.inputs[new]
        return self._producers(first, second, key) if len(first) == len(second) else ()

    def _producers(self, old: Sequence[int], new: Sequence[int], key: Key) -> Iterable[Pair]:
        before, after = self._sides
        first, second = key(before), key(after)
        for old_value, new_value in zip(old, new, strict=False):
            a, b = before.graph.producer[old_value], after.graph.producer[new_value]
            if first[a] == second[b]:
                yield a, b

    def _users(self, old: int, new: int, key: Key) -> Iterable[Pair]:
        """Pair the users whose keys are unique in both versions."""
        first = _singles(_free_users(self._sides[0], old, self.forwards, key))
        if not first:
            return ()
        second = _singles(_free_users(self._sides[1], new, self.backwards, key))
        return [(node, second[role]) for role, node in first.items() if role in second]


_ROUNDS: Sequence[tuple[Callable[..., Iterable[Pair]], Sequence[Key], Key]] = (
    (_Matcher.unique, (_CONE, _SCOPED_KIND), _SCOPED_KIND),
    (_Matcher.unique, (_SCOPED_KIND, _SIGNATURE), _SCOPED_KIND),
    (_Matcher.unique, (_CONE,), _SCOPED_KIND),
    (_Matcher.outputs, (_SCOPED_KIND,), _SCOPED_KIND),
    (_Matcher.in_order, (_CONE, _SCOPED_KIND), _SCOPED_KIND),
    (_Matcher.in_order, (_SCOPED_KIND, _SIGNATURE), _SCOPED_KIND),
    (_Matcher.in_order, (_SCOPED_KIND,), _SCOPED_KIND),
    # A scope may have been renamed, so at last the same op in the same position will do.
    (_Matcher.outputs, (_SIGNATURE,), _KIND),
    (_Matcher.in_order, (_CONE,), _SCOPED_KIND),
)
"""How to find pairs, what they must share, and what their neighbours must. Surest first."""


def _free_users(
    side: MatchKeys, node: int, partners: Sequence[int | None], key: Key
) -> dict[int, int]:
    graph, keys = side.graph, key(side)
    return {
        user: hash((keys[user], offset))
        for offset, value in enumerate(graph.outputs[node])
        for user in graph.users[value]
        if partners[user] is None
    }


def _singles(keys: dict[int, int]) -> dict[int, int]:
    """By key, the node that alone has it."""
    if len(keys) < 2:
        return {key: node for node, key in keys.items()}
    counts = Counter(keys.values())
    return {key: node for node, key in keys.items() if counts[key] == 1}
