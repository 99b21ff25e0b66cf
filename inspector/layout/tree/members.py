"""The members of a scope, which are its own boxes and its child scopes, and their graph."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property, reduce
from itertools import chain
from operator import or_
from typing import NamedTuple, TypeAlias, TypeGuard

import numpy as np

from inspector.graph.instances import Instances
from inspector.layout.arrays import distinct, grouped, ints, ranges
from inspector.layout.placement.diagram import acyclic_order
from inspector.layout.scene import NONE, Flags, Ints
from inspector.layout.tree.box_graph import BoxGraph, UseGraph
from inspector.layout.tree.features import HEAVY, Feature, OpFeatures
from inspector.layout.tree.file_scopes import ScopeKind, ScopeNode

Member: TypeAlias = int | ScopeNode


class Block(NamedTuple):
    """Members of a `MemberGraph` that belong together, by index."""

    title: str
    members: list[int]


def size_of(member: Member) -> int:
    return member.size if isinstance(member, ScopeNode) else 1


def position_of(member: Member) -> float:
    return member.position if isinstance(member, ScopeNode) else member


def has_kind(member: Member, *kinds: ScopeKind) -> TypeGuard[ScopeNode]:
    return isinstance(member, ScopeNode) and member.kind in kinds


def items_of(member: Member) -> list[int]:
    if isinstance(member, int):
        return [member]
    if not member.children:
        return member.items
    return list(chain.from_iterable([scope.items for scope in member.descendants()]))


def items_and_owners(members: Sequence[Member]) -> tuple[Ints, Ints]:
    """The items in some members, and for each the index of its member."""
    items: list[int] = []
    counts = np.ones(len(members), dtype=np.int64)
    for index, member in enumerate(members):
        if isinstance(member, int):
            items.append(member)
        else:
            items += (inside := items_of(member))
            counts[index] = len(inside)
    return ints(items), np.repeat(np.arange(len(members)), counts)


def members_of(scope: ScopeNode) -> list[Member]:
    """In the file's order."""
    return sorted([*scope.items, *scope.children], key=position_of)


def set_members(scope: ScopeNode, members: Iterable[Member]) -> ScopeNode:
    scope.items, scope.children = [], []
    for member in members:
        if isinstance(member, int):
            scope.items.append(member)
        else:
            scope.children.append(member)
    scope.measure()
    return scope


def add_members(scope: ScopeNode, members: Iterable[Member]) -> ScopeNode:
    return set_members(scope, [*scope.items, *scope.children, *members])


def without_names(members: Iterable[Member]) -> list[Member]:
    """The boxes, calls and loops that are left when the named scopes are taken away."""
    found: list[Member] = []
    pending = list(members)
    while pending:
        member = pending.pop()
        if has_kind(member, ScopeKind.NAMED):
            pending += [*member.items, *member.children]
        else:
            found.append(member)
    return found


class Wiring:
    """A graph's boxes, indexed so that the graph of any few of them is quickly made."""

    def __init__(
        self, graph: Instances, uses: UseGraph, box_graph: BoxGraph, features: OpFeatures
    ) -> None:
        self.graph = graph
        self.uses = uses
        self.box_graph = box_graph
        self.features = features
        self.is_heavy = (features.bits & HEAVY) != 0
        self.tails, self.heads, self.values = box_graph.tails, box_graph.heads, box_graph.values
        """The edges, but for those that go back round a loop."""
        if not (is_forward := self.tails < self.heads).all():
            self.tails, self.heads = self.tails[is_forward], self.heads[is_forward]
            self.values = self.values[is_forward]
        self._counts = np.bincount(self.heads, minlength=uses.item_count)
        self._starts = np.cumsum(self._counts) - self._counts
        self._owner = np.full(uses.item_count, NONE)

    def edges_into(self, items: Ints) -> Ints:
        return ranges(self._starts[items], self._counts[items])

    def owners(self, items: Ints, owners: Ints, wanted: Ints) -> Ints:
        """The owner of each `wanted` item, if it is one of `items`."""
        self._owner[items] = owners
        found: Ints = self._owner[wanted]
        self._owner[items] = NONE
        return found


class MemberGraph:
    """Some members and the edges between them. Unless they form a cycle, edges point onwards."""

    def __init__(self, wiring: Wiring, members: Sequence[Member]) -> None:
        self.wiring = wiring
        self._items, owners = items_and_owners(members)
        edges = wiring.edges_into(self._items)
        tails, heads = (
            wiring.owners(self._items, owners, ends[edges]) for ends in (wiring.tails, wiring.heads)
        )
        is_between = (tails != heads) & (tails != NONE)
        pairs = distinct(tails[is_between] * len(members) + heads[is_between])
        sources, targets = np.divmod(pairs, len(members))
        positions = list(map(position_of, members))
        if (tails <= heads).all() and positions == sorted(positions):
            self.members, order = list(members), np.arange(len(members))
        else:
            arrows = list(zip(sources.tolist(), targets.tolist(), strict=True))
            order = ints(acyclic_order(positions, arrows))
            self.members = [members[n] for n in np.argsort(order).tolist()]
        index = np.append(order, NONE)
        self._owners = index[owners]
        is_entering = tails != heads
        self.edge_tails: Ints = index[tails[is_entering]]
        """With the next two, every read of a value from another member, or from outside (-1)."""
        self.edge_heads: Ints = index[heads[is_entering]]
        self.edge_values: Ints = wiring.values[edges[is_entering]]
        self._sources, self._targets = index[sources], index[targets]
        self.has_cycle = bool((self._sources > self._targets).any())

    def __len__(self) -> int:
        return len(self.members)

    @cached_property
    def before(self) -> list[list[int]]:
        """By member, those that it reads."""
        return grouped(self._sources, self._targets, len(self))

    @cached_property
    def after(self) -> list[list[int]]:
        return grouped(self._targets, self._sources, len(self))

    @cached_property
    def features(self) -> list[int]:
        bits = np.zeros(len(self), dtype=np.int64)
        np.bitwise_or.at(bits, self._owners, self.wiring.features.bits[self._items])
        listed: list[int] = bits.tolist()
        return listed

    @cached_property
    def products(self) -> list[int]:
        heavy = self._owners[self.wiring.is_heavy[self._items]]
        counts: list[int] = np.bincount(heavy, minlength=len(self)).tolist()
        return counts

    @cached_property
    def is_active(self) -> list[bool]:
        return [bits & Feature.ACTIVE != 0 for bits in self.features]

    @cached_property
    def is_outer_activation(self) -> Flags:
        """By read, whether it is of an activation that no member makes."""
        is_activation = self.wiring.features.is_activation[self.edge_values]
        is_outer: Flags = is_activation & (self.edge_tails == NONE)
        return is_outer

    @cached_property
    def outputs(self) -> list[tuple[int, int]]:
        """Each member that makes one of the graph's outputs, with that value."""
        wiring = self.wiring
        edges = wiring.edges_into(np.arange(wiring.uses.node_count, wiring.uses.item_count))
        return self._owned(wiring.tails[edges], wiring.values[edges])

    @cached_property
    def weights(self) -> list[tuple[int, int]]:
        """Each member that reads an input which is no activation, with that value."""
        wiring, box_graph = self.wiring, self.wiring.box_graph
        is_weight = np.zeros(len(wiring.graph.types), dtype=bool)
        is_weight[wiring.graph.entry.parameters] = True
        is_weight &= ~wiring.features.is_activation & wiring.uses.holds_floats
        readers = np.append(box_graph.chip_users, wiring.heads)
        values = np.append(box_graph.chip_values, wiring.values)
        return self._owned(readers[is_weight[values]], values[is_weight[values]])

    def features_in(self, members: Iterable[int]) -> int:
        return reduce(or_, map(self.features.__getitem__, members), 0)

    def products_in(self, members: Iterable[int]) -> int:
        return sum(map(self.products.__getitem__, members))

    def reads_activation(self, members: Iterable[int]) -> bool:
        """An op that takes an activation's shape does, though it is not active itself."""
        return not self._activation_readers.isdisjoint(members)

    @cached_property
    def _activation_readers(self) -> set[int]:
        return set(self.edge_heads[self.wiring.features.is_activation[self.edge_values]].tolist())

    def upstream(self, members: Iterable[int]) -> set[int]:
        """Those members, and all that they depend on."""
        return _closure(members, self.before)

    def downstream(self, members: Iterable[int]) -> set[int]:
        return _closure(members, self.after)

    def _owned(self, items: Ints, values: Ints) -> list[tuple[int, int]]:
        owners = self.wiring.owners(self._items, self._owners, items)
        is_inside = owners != NONE
        return list(zip(owners[is_inside].tolist(), values[is_inside].tolist(), strict=True))


def _closure(starts: Iterable[int], neighbours: list[list[int]]) -> set[int]:
    found = set(starts)
    pending = list(found)
    while pending:
        for other in neighbours[pending.pop()]:
            if other not in found:
                found.add(other)
                pending.append(other)
    return found
