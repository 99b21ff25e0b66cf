"""Finds the loops that are written as branches between basic blocks."""

from __future__ import annotations

from inspector.graph.instances import Instances
from inspector.graph.ir import UNKNOWN_KIND
from inspector.layout.tree.file_scopes import ScopeKind, ScopeNode
from inspector.layout.tree.members import members_of, position_of, set_members


def gather_loops(graph: Instances, scope: ScopeNode) -> None:
    """Put the basic blocks between a label and a branch back to it in a scope of their own."""
    ops = graph.ops
    unknown = [node for node in scope.items if ops[node].kind == UNKNOWN_KIND]
    starts = {ops[node].attributes.get("label"): node for node in unknown}
    ends = {
        label: node
        for node in unknown
        for label in ops[node].attributes.get("successors", ())
        if starts.get(label, node) < node
    }
    for label in sorted(ends, key=lambda label: ends[label] - starts[label]):
        members = members_of(scope)
        inside = [one for one in members if starts[label] <= position_of(one) <= ends[label]]
        loop = set_members(ScopeNode(ScopeKind.CONTROL, f"loop ^{label}"), inside)
        if loop.size:
            taken = set(inside)
            set_members(scope, [*(one for one in members if one not in taken), loop])
