"""Which boxes and outlines a view state leaves in view, before any has a size or a place."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from inspector.layout.arrays import ints
from inspector.layout.composition.result_index import ResultIndex
from inspector.layout.composition.stacks import similar_runs
from inspector.layout.names import DisplayNames
from inspector.layout.scene import NONE, BoxKind, Flags, Ints
from inspector.layout.state import ViewState
from inspector.layout.tree.box_graph import BoxGraph
from inspector.layout.tree.file_scopes import ScopeKind
from inspector.layout.tree.scopes import ROOT, ScopeTree
from inspector.passes.exhibits import Group


class CollapsedBox(NamedTuple):
    """A box that stands for a scope, a stack or a group."""

    kind: BoxKind
    scope: int
    title: str
    detail: str
    ops: int


class OpenScope(NamedTuple):
    """An open scope or group, which is drawn as an outline."""

    scope: int
    title: str
    parent: int
    group: int = NONE


class VisibleBoxes:
    """The boxes and outlines of a view. The boxes are the `collapsed` ones and then the `items`."""

    def __init__(
        self,
        scopes: ScopeTree,
        names: DisplayNames,
        box_graph: BoxGraph,
        state: ViewState,
        result_index: ResultIndex | None,
    ) -> None:
        self._scopes = scopes
        self._names = names
        self._state = state
        self._layer_comparer = result_index.layer_comparer if result_index else None
        groups = result_index.groups if result_index else ()
        self.collapsed: list[CollapsedBox] = []
        self.outlines: list[OpenScope] = []
        self._collapsed_outlines: list[int] = []
        self._box_of_scope = np.full(len(scopes), NONE)
        self._outline_of_scope = np.full(len(scopes), NONE)

        scope_of_item = result_index.scope_of_item if result_index else scopes.of_item
        kept = _kept(box_graph, state.only, scopes.node_count)
        self._walk(scopes.totals(scope_of_item[kept]).tolist())
        self.box_of_item: Ints = np.where(kept, self._box_of_scope[scope_of_item], NONE)
        outline_of_item = self._outline_of_scope[scope_of_item]
        self._add_groups(groups, kept & (self.box_of_item == NONE), outline_of_item)
        self.items: Ints = np.flatnonzero(kept & (self.box_of_item == NONE))
        self.box_of_item[self.items] = len(self.collapsed) + np.arange(len(self.items))
        self.box_outlines: Ints = np.append(
            ints(self._collapsed_outlines), outline_of_item[self.items]
        )
        if groups:
            self._drop_empty_outlines()

    def __len__(self) -> int:
        return len(self.box_outlines)

    def is_unused(self, box: CollapsedBox) -> bool:
        return box.kind is BoxKind.SCOPE and self._scopes.kinds[box.scope] is ScopeKind.UNUSED

    def _walk(self, counts: list[int]) -> None:
        scopes, opened = self._scopes, self._state.opened
        pending = [(child, NONE) for child in reversed(scopes.children[ROOT])]
        while pending:
            scope, outline = pending.pop()
            if not counts[scope]:
                continue
            inner = scopes.children[scope]
            if scope in opened:
                self.outlines.append(OpenScope(scope, self._names.name(scope), outline))
                outline = self._outline_of_scope[scope] = len(self.outlines) - 1
            elif scopes.kinds[scope] is ScopeKind.STACK:
                inner = self._collapse_runs(scope, outline, counts)
            else:
                title = self._names.title(scope)
                box = CollapsedBox(BoxKind.SCOPE, scope, title, "", scopes.ops[scope])
                self._box_of_scope[scope : scopes.ends[scope]] = self._add_collapsed(box, outline)
                continue
            pending += [(child, outline) for child in reversed(inner)]

    def _collapse_runs(self, stack: int, outline: int, counts: list[int]) -> list[int]:
        """Collapse each run of similar layers, and return the layers that stand alone."""
        scopes = self._scopes
        layers = scopes.children[stack]
        keys = self._layer_comparer.keys(stack) if self._layer_comparer else None
        runs = similar_runs(layers, keys, self._state.unstacked)
        alone = []
        for whole_run in runs:
            run = [layer for layer in whole_run if counts[layer]]
            if len(run) < 2:
                alone += run
                continue
            title, detail = self._names.title(stack), ""
            if len(run) < len(layers):
                title = f"{scopes.titles[stack]} ×{len(run)}"
                detail = _number_range(scopes.titles[run[0]], scopes.titles[run[-1]])
            ops = sum(scopes.ops[layer] for layer in run)
            box = CollapsedBox(BoxKind.STACK, stack, title, detail, ops)
            self._box_of_scope[run[0] : scopes.ends[run[-1]]] = self._add_collapsed(box, outline)
        return alone

    def _add_collapsed(self, box: CollapsedBox, outline: int) -> int:
        self.collapsed.append(box)
        self._collapsed_outlines.append(outline)
        return len(self.collapsed) - 1

    def _add_groups(self, groups: Sequence[Group], is_loose: Flags, outlines: Ints) -> None:
        """Draw each group round those of its nodes that are in view, whatever their scopes."""
        loose = set(np.flatnonzero(is_loose).tolist())
        for index, group in enumerate(groups):
            if not (members := [node for node in group.nodes if node in loose]):
                continue
            loose.difference_update(members)
            parent = self._common_outline(set(outlines[members].tolist()))
            scope = len(self._scopes) + index
            if index in self._state.collapsed_groups:
                box = CollapsedBox(BoxKind.GROUP, scope, group.name, "", len(group.nodes))
                self.box_of_item[members] = self._add_collapsed(box, parent)
            else:
                outlines[members] = len(self.outlines)
                self.outlines.append(OpenScope(scope, group.name, parent, index))

    def _common_outline(self, outlines: set[int]) -> int:
        while len(outlines) > 1:
            outlines.remove(innermost := max(outlines))
            outlines.add(self.outlines[innermost].parent)
        return outlines.pop()

    def _drop_empty_outlines(self) -> None:
        """Groups may have taken all that an open scope held."""
        used = set(self.box_outlines.tolist())
        for row in reversed(range(len(self.outlines))):
            if row in used:
                used.add(self.outlines[row].parent)
        rows = sorted(used - {NONE})
        moved = {NONE: NONE} | {row: new for new, row in enumerate(rows)}
        outlines = (self.outlines[row] for row in rows)
        self.outlines = [outline._replace(parent=moved[outline.parent]) for outline in outlines]
        self.box_outlines = ints(moved[row] for row in self.box_outlines.tolist())


def _number_range(first: str, last: str) -> str:
    """`(1–42)`, for `layer_1` and `layer_42`."""
    numbers = zip(re.findall(r"\d+", first), re.findall(r"\d+", last), strict=False)
    return next((f"({low}–{high})" for low, high in numbers if low != high), "")


def _kept(box_graph: BoxGraph, only: frozenset[int] | None, node_count: int) -> Flags:
    """The boxes of those nodes, and the outputs that they make."""
    if only is None:
        return box_graph.is_box
    kept = np.zeros_like(box_graph.is_box)
    kept[box_graph.owner[ints(node for node in only if 0 <= node < node_count)]] = True
    kept[box_graph.heads[kept[box_graph.tails] & (box_graph.heads >= node_count)]] = True
    return kept
