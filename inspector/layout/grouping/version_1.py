"""Scopes as they were grouped and named when workspaces were of version 1.

Such a workspace lists its open scopes by names like `block 3` and `lines 5–11`, so these rules must
stay as they are, for `model.workspace.migration` to tell which ops it showed.
"""

from __future__ import annotations

from itertools import pairwise

from inspector.layout.grouping import stacking
from inspector.layout.grouping.stretches import FEW_NAMED, PART_LENGTH, StretchFinder
from inspector.layout.tree.file_scopes import ScopeKind, ScopeNode
from inspector.layout.tree.members import (
    Member,
    Wiring,
    add_members,
    items_of,
    members_of,
    set_members,
)

_MAX_MAJOR_MEMBERS, _MAX_MEMBERS, _MEMBERS_PER_SCREEN = 32, 128, 12
_MAX_UNGROUPED, _MIN_SIZE_TO_CUT = 80, 100


class Version1Grouper:
    """Stacks numbered scopes and repeated runs of ops, and cuts what is left into parts."""

    def __init__(self, wiring: Wiring) -> None:
        self._graph = wiring.graph
        self._stretches = StretchFinder(wiring.graph, wiring.box_graph)

    def tidy(self, root: ScopeNode) -> None:
        """Every scope of the file was kept, with the name that it had there."""

    def group_inputs(self, names: dict[int, str]) -> list[ScopeNode]:
        return []

    def group(self, root: ScopeNode) -> None:
        pending = [root] if root.size > _MAX_UNGROUPED else []
        while pending:
            scope = pending.pop()
            if scope.kind is not ScopeKind.STACK and scope.size >= stacking.MIN_STACK_SIZE:
                self._group_one(scope, root.size)
            pending += scope.children
        root.sort()

    def _group_one(self, scope: ScopeNode, total: int) -> None:
        is_major = 4 * scope.size > total
        limit = _MAX_MAJOR_MEMBERS if is_major else _MAX_MEMBERS
        set_members(scope, _stack_numbered(members_of(scope)))
        if len(members_of(scope)) > limit:
            set_members(scope, self._stack_repeats(members_of(scope)))
        members = members_of(scope)
        large = sorted(child.size for child in scope.children if child.size > PART_LENGTH)
        hides_large = (
            len(members) > _MEMBERS_PER_SCREEN and 2 * sum(large[-FEW_NAMED:]) > scope.size
        )
        if (len(members) > limit or (is_major and hides_large)) and total > _MIN_SIZE_TO_CUT:
            parts = ((part, self._part(members[part])) for part in self._stretches.parts(members))
            set_members(scope, stacking.replace_slices(members, parts))

    def _stack_repeats(self, members: list[Member]) -> list[Member]:
        stacks, count = [], 0
        for cuts in self._stretches.repeats(members):
            blocks = [_block(members[a:b], count + n) for n, (a, b) in enumerate(pairwise(cuts))]
            stacks.append((slice(cuts[0], cuts[-1]), stacking.stack_of(blocks)))
            count += len(blocks)
        return stacking.replace_slices(members, stacks)

    def _part(self, members: list[Member]) -> ScopeNode:
        part = set_members(ScopeNode(ScopeKind.PART, stacking.shared_name(members)), members)
        first, last = members[0], members[-1]
        if part.title:
            return part
        if isinstance(first, ScopeNode) and isinstance(last, ScopeNode) and not part.items:
            part.title = f"{first.title} … {last.title}"
        else:
            ends = (max(items_of(member)) for member in (first, last))
            lines = sorted(self._line(item, max(part.items, default=item)) for item in ends)
            part.title = f"lines {lines[0]}–{lines[1]}" if lines[0] else "part"
        return part

    def _line(self, node: int, sibling: int) -> int:
        """The line of a node, or of the call that holds it in its sibling's function."""
        graph = self._graph
        around = (n for n in graph.callers(node) if graph.frame_of[n] is graph.frame_of[sibling])
        return graph.ops[next(around, node)].line or 0


def _block(members: list[Member], number: int) -> ScopeNode:
    if len(members) == 1 and isinstance(members[0], ScopeNode):
        return members[0]
    title = stacking.shared_name(members) or f"block {number}"
    return set_members(ScopeNode(ScopeKind.PART, title), members)


def _stack_numbered(members: list[Member]) -> list[Member]:
    grouped = dict(enumerate(members))
    for run in stacking.numbered_runs(members):
        layers = [layer for index in run if isinstance(layer := grouped.pop(index), ScopeNode)]
        gaps = [range(earlier + 1, later) for earlier, later in pairwise(run)]
        if 2 * sum(map(bool, gaps)) > len(gaps):
            for layer, gap in zip(layers, gaps, strict=False):
                ops = [grouped.pop(index) for index in gap if isinstance(members[index], int)]
                add_members(layer, ops)
        grouped[run[0]] = stacking.stack_of(layers)
    return list(grouped.values())
