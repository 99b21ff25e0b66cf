"""Finds the loops that are written as branches between basic blocks."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable
from itertools import groupby

from inspector.layout.blocks import naming
from inspector.layout.tree.file_scopes import ScopeKind, ScopeNode
from inspector.layout.tree.members import (
    Member,
    Wiring,
    has_kind,
    items_of,
    members_of,
    position_of,
    set_members,
)

_PLAIN_LOOP_BRANCHES = 2
"""A loop that is only a condition and a body has this many."""


def gather_loops(wiring: Wiring, root: ScopeNode) -> None:
    """Put the basic blocks between a label and a branch back to it in a scope of their own."""
    starts = {branch: block for branch, block in wiring.uses.jumps if block < branch}
    for scope in root.descendants() if starts else ():
        _gather(
            wiring, scope, {starts[item]: item for item in sorted(scope.items) if item in starts}
        )


def _gather(wiring: Wiring, scope: ScopeNode, ends: dict[int, int]) -> None:
    for start in sorted(ends, key=lambda start: ends[start] - start):
        members = members_of(scope)
        inside = [one for one in members if start <= position_of(one) <= ends[start]]
        label = wiring.graph.ops[start].attributes["label"]
        loop = ScopeNode(ScopeKind.CONTROL, f"loop ^{label}")
        if set_members(loop, _basic_blocks(wiring, inside)).size:
            taken = set(inside)
            set_members(scope, [*(one for one in members if one not in taken), loop])


def _basic_blocks(wiring: Wiring, members: list[Member]) -> list[Member]:
    """A scope for each basic block of a loop, if the loop has branches within it."""
    ops = wiring.graph.ops
    branches = [m for m in members if isinstance(m, int) and "successors" in ops[m].attributes]
    if len(branches) <= _PLAIN_LOOP_BRANCHES:
        return members
    inner_loops: list[Member] = [
        m for m in members if has_kind(m, ScopeKind.CONTROL) and m.caller is None
    ]
    rest = (member for member in members if member not in inner_loops)
    runs = groupby(rest, lambda member: bisect_left(branches, position_of(member)))
    return [*inner_loops, *(_basic_block(wiring, run) for _, run in runs)]


def _basic_block(wiring: Wiring, members: Iterable[Member]) -> ScopeNode:
    """Named by its label, if the graph has that, and by the opcodes before its branch."""
    block, ops = set_members(ScopeNode(ScopeKind.PART, ""), members), wiring.graph.ops
    labels = [f"^{ops[n].attributes['label']}" for n in block.items if ops[n].opcode == "block"]
    work = [
        item
        for item in items_of(block)
        if ops[item].opcode != "block" and "successors" not in ops[item].attributes
    ]
    opcodes = naming.after_ops(wiring.graph, wiring.features, work) if work else ""
    block.title = ": ".join(filter(None, (*labels, opcodes))) or "branch"
    return block
