"""Gives a large graph the structure that its file lacks: phases, blocks, layers and stacks.

Each crowded scope is grouped by what its ops do. Only where nothing is recognised is it cut by the
pattern of its opcodes, and only a very large one into even parts.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from inspector.layout.blocks import naming, phases
from inspector.layout.blocks.ends import ends
from inspector.layout.blocks.layers import index_arithmetic, layers
from inspector.layout.blocks.skips import skip_blocks
from inspector.layout.grouping import alike, stacking
from inspector.layout.grouping.cycles import cycles, without_cycles
from inspector.layout.grouping.loops import gather_loops
from inspector.layout.grouping.ports import group_inputs
from inspector.layout.grouping.stretches import StretchFinder
from inspector.layout.grouping.tidying import finish_titles, tidy
from inspector.layout.scene import Ints
from inspector.layout.tree.file_scopes import GENERATED, ScopeKind, ScopeNode
from inspector.layout.tree.members import (
    Block,
    Member,
    MemberGraph,
    Wiring,
    add_members,
    has_kind,
    items_of,
    position_of,
    set_members,
    size_of,
    without_names,
)

_CROWDED = 12
"""More members than this do not fit on a screen."""
_FEW_MAJOR_MEMBERS = 8
"""What a scope that holds much of the graph should have, to be opened in the overview."""
_MAX_MAJOR_MEMBERS, _MAX_MEMBERS = 32, 128
"""With more, repeated runs of ops are stacked though nothing in them is recognised."""
_MAX_UNCUT = 300
_MAX_UNTIDIED = 32
"""Boxes. With no more, there is room to outline every call and region."""
_MAX_TRUNKS = 4
_NEAR = 64


class ScopeGrouper:
    """Groups the members of crowded scopes into new scopes."""

    def __init__(self, wiring: Wiring) -> None:
        self._wiring = wiring
        self._stretches = StretchFinder(wiring.graph, wiring.box_graph)
        self._fingerprints = _fingerprints(wiring).data
        self._products = int(wiring.is_heavy.sum())
        self._backward: set[ScopeNode] = set()
        self._in_loop: set[ScopeNode] = set()
        self._unchanged: set[object] = set()
        self._plans: dict[object, _GroupingPlan] = {}
        self._is_fixed = wiring.uses.of_kind("parameter", "while").tobytes()
        """By item. A loop's state and result stay in the loop's own scope."""

    def tidy(self, root: ScopeNode) -> None:
        if root.size > _MAX_UNTIDIED:
            tidy(self._wiring.graph, root)
        gather_loops(self._wiring, root)

    def group_inputs(self, names: dict[int, str]) -> list[ScopeNode]:
        return group_inputs(names)

    def group(self, root: ScopeNode) -> None:
        for scope in reversed(root.descendants()):
            self._fingerprint(scope)
        pending = [root]
        while pending:
            scope = pending.pop()
            if scope.title == phases.BACKWARD:
                self._backward.update(scope.descendants())
            if scope.kind is ScopeKind.CONTROL and scope not in self._in_loop:
                self._in_loop.update(scope.descendants() if self._is_loop(scope) else ())
            may_change = scope.children or len(scope.items) > _CROWDED
            if may_change and scope.kind not in (ScopeKind.STACK, ScopeKind.STAGE):
                self._group_or_repeat(scope, root.size)
            pending += scope.children
        finish_titles(root)

    def _is_loop(self, scope: ScopeNode) -> bool:
        return scope.caller is not None and self._wiring.graph.ops[scope.caller].kind == "while"

    def _group_or_repeat(self, scope: ScopeNode, total: int) -> None:
        """Works out the grouping of a model's first layer, and repeats it in all the others."""
        key = scope.title in phases.PHASES, self._fingerprint(scope)
        if key in self._unchanged:
            return
        members: list[Member] = [*scope.items, *scope.children]
        if plan := self._plans.get(key):
            set_members(scope, plan.applied(members))
            return
        children = scope.children
        sizes = [child.size for child in children]
        self._group_one(scope, total)
        if 2 * scope.size > total or sizes != [child.size for child in children]:
            return  # No other can be like it, or one of its children was changed.
        if scope.children == children:
            self._unchanged.add(key)
        elif plan := _GroupingPlan.of(scope, {one: n for n, one in enumerate(members)}):
            self._plans[key] = plan

    def _fingerprint(self, scope: ScopeNode) -> int:
        """A hash that is equal for scopes of the same ops, wired and named alike inside."""
        if scope.fingerprint is None:
            children = [
                (child.kind is ScopeKind.NAMED and child.title, self._fingerprint(child))
                for child in scope.children
            ]
            items = map(self._fingerprints.__getitem__, scope.items)
            scope.fingerprint = hash((scope.kind is ScopeKind.PART, *items, *children))
        return scope.fingerprint

    def _group_one(self, scope: ScopeNode, total: int) -> None:
        fixed = sorted(item for item in scope.items if self._is_fixed[item])
        free: list[Member] = [item for item in scope.items if not self._is_fixed[item]]
        free = sorted([*free, *scope.children], key=position_of)
        if len(free) < 2:
            return
        graph = MemberGraph(self._wiring, free)
        if graph.has_cycle:
            graph = MemberGraph(self._wiring, without_cycles(graph))
        is_major = 4 * scope.size > total or 5 * sum(graph.products) > self._products > 0
        if 5 * scope.size > 4 * total and scope.kind is not ScopeKind.PART:
            graph = self._regrouped(graph, phases.phases(graph), _phase)
        graph = self._with(graph, alike.stack_numbered(graph))
        if len(graph) > (_FEW_MAJOR_MEMBERS if is_major else _CROWDED):
            graph = self._recognised(graph, is_major)
        if is_major and (scope.kind is not ScopeKind.PART or scope.title in phases.PHASES):
            found = ends(graph, scope in self._backward, scope in self._in_loop)
            graph = self._regrouped(graph, found, self._part)
        members = graph.members
        if len(members) > (_MAX_MAJOR_MEMBERS if is_major else _MAX_MEMBERS):
            members = self._stack_repeats(members)
        if len(members) > _MAX_UNCUT:
            members = self._cut_into_parts(members)
        if len(members) > 1 or has_kind(members[0], ScopeKind.STACK, ScopeKind.NAMED):
            set_members(scope, [*fixed, *members])

    def _recognised(self, graph: MemberGraph, is_major: bool) -> MemberGraph:
        has_products = any(graph.products)
        if not has_products and len(graph.outputs) > 2:
            has_names = any(has_kind(member, ScopeKind.NAMED) for member in graph.members)
            atoms = MemberGraph(self._wiring, without_names(graph.members)) if has_names else graph
            if found := phases.updates(atoms):
                graph = self._regrouped(atoms, found, self._part)
                return self._with(graph, alike.stack_updates(graph))
        if not has_products and len(graph) > _MAX_UNCUT:
            return graph
        if not has_products:
            graph = self._regrouped(graph, index_arithmetic(graph), self._part)
        blocks: set[Member] = set()
        for _ in range(_MAX_TRUNKS if has_products else 0):
            found = skip_blocks(graph, _indices(graph, blocks))
            found = [block for block in found if len(block.members) > 1]
            # A scope that is one block, as an attention module is, needs no other box round it.
            inside = sum(graph.products_in(block.members) for block in found)
            if not found or (len(found) == 1 and not blocks and 2 * inside >= sum(graph.products)):
                break
            before, graph = set(graph.members), self._regrouped(graph, found, self._part)
            blocks.update(member for member in graph.members if member not in before)

        def extended(title: str, members: list[Member]) -> Member:
            block = next((m for m in members if isinstance(m, ScopeNode) and m in blocks), None)
            return self._part(title, members) if block is None else _merged_into(block, members)

        graph = self._regrouped(graph, layers(graph, _indices(graph, blocks)), extended)
        if len(graph) > _FEW_MAJOR_MEMBERS and is_major:
            graph = self._with(graph, alike.group_stages(graph))
        return self._with(graph, alike.stack_blocks(graph, range(len(graph))))

    def _regrouped(
        self, graph: MemberGraph, blocks: list[Block], make: Callable[[str, list[Member]], Member]
    ) -> MemberGraph:
        """The graph with each block as one member, but for those that would close a cycle."""
        made = {
            make(title, [graph.members[index] for index in indices]): indices
            for title, indices in blocks
            if len(indices) > 1
        }
        while made:
            taken = {index for indices in made.values() for index in indices}
            loose = (one for index, one in enumerate(graph.members) if index not in taken)
            regrouped = MemberGraph(self._wiring, [*loose, *made])
            if not regrouped.has_cycle:
                return regrouped
            for cycle in cycles(regrouped):
                del made[min((one for one in cycle if one in made), key=size_of)]
        return graph

    def _with(self, graph: MemberGraph, members: list[Member]) -> MemberGraph:
        return graph if len(members) == len(graph) else MemberGraph(self._wiring, members)

    def _part(self, title: str, members: Sequence[Member]) -> ScopeNode:
        """A scope named as its members are, or else for what they do, or else by their opcodes."""
        part = set_members(ScopeNode(ScopeKind.PART, title), members)
        part.title = title or naming.after_ops(
            self._wiring.graph, self._wiring.features, items_of(part)
        )
        if name := stacking.shared_name(members):
            part.title, part.detail = name, part.title
        if title in naming.SIDE_INPUTS:
            part.position = 0  # Before all blocks, so that it parts no run of them.
        return part

    def _stack_repeats(self, members: list[Member]) -> list[Member]:
        runs = list(self._stretches.repeats(members))
        # Among a few hundred ops, a few short runs are no pattern that a reader would care for.
        if len(members) <= _MAX_UNCUT and 2 * sum(run[-1] - run[0] for run in runs) < len(members):
            return members
        stacks = []
        for cuts in runs:
            title = self._part("", members[cuts[0] : cuts[1]]).title
            units = [alike.unit_of(members[a:b], title) for a, b in pairwise(cuts)]
            stacks.append((slice(cuts[0], cuts[-1]), stacking.stack_of(units)))
        return stacking.replace_slices(members, stacks)

    def _cut_into_parts(self, members: list[Member]) -> list[Member]:
        parts = [(part, self._part("", members[part])) for part in self._stretches.parts(members)]
        for number, (_, part) in enumerate(parts if len(parts) > 1 else (), 1):
            part.title = f"part {number}: {part.title}"
        return stacking.replace_slices(members, parts)


class _GroupingPlan(NamedTuple):
    """How a scope's members were grouped, by their places among its items and children."""

    scope: ScopeNode
    members: list[int | _GroupingPlan]

    @classmethod
    def of(cls, scope: ScopeNode, places: dict[Member, int]) -> _GroupingPlan | None:
        """None if one of the file's own scopes was changed."""
        planned: list[int | _GroupingPlan] = []
        members: list[Member] = [*scope.items, *scope.children]
        for member in members:
            if member in places:
                planned.append(places[member])
            elif has_kind(member, *GENERATED) and (plan := cls.of(member, places)):
                planned.append(plan)
            else:
                return None
        return cls(scope, planned)

    def applied(self, members: list[Member]) -> list[Member]:
        return [
            members[one] if isinstance(one, int) else set_members(one.blank(), one.applied(members))
            for one in self.members
        ]

    def blank(self) -> ScopeNode:
        return ScopeNode(self.scope.kind, self.scope.title, detail=self.scope.detail)


def _phase(title: str, members: list[Member]) -> Member:
    """If the file has a scope for most of the phase, the rest joins that."""
    largest = max(members, key=size_of)
    if has_kind(largest, ScopeKind.NAMED) and largest.title == title:
        return _merged_into(largest, members)
    return set_members(ScopeNode(ScopeKind.PART, title), members)


def _merged_into(host: ScopeNode, members: list[Member]) -> ScopeNode:
    """A copy of one of those members, with the others inside it."""
    return add_members(replace(host), (one for one in members if one is not host))


def _fingerprints(wiring: Wiring) -> Ints:
    """By item, a number for its kind, its features and how far back its near operands are."""
    distances = wiring.heads - wiring.tails
    operands = np.bincount(
        wiring.heads, np.where(distances < _NEAR, distances**2, 0), wiring.uses.item_count
    )
    prints: Ints = wiring.features.bits + wiring.uses.kinds * 1009
    return prints + operands.astype(np.int64) * 1_000_003


def _indices(graph: MemberGraph, members: set[Member]) -> set[int]:
    return {index for index, member in enumerate(graph.members) if member in members}
