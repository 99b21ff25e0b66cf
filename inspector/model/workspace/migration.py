"""Carries the view of a version 1 workspace over to the scopes that a graph has now.

Those scopes have other names and other bounds, so the view is matched by the ops that it showed.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

import numpy as np

from inspector.graph.names import Names
from inspector.layout.composition.visible import VisibleBoxes
from inspector.layout.grouping.version_1 import Version1Grouper
from inspector.layout.scene import NONE, BoxKind
from inspector.layout.state import ViewState
from inspector.layout.tree.file_scopes import GENERATED, ScopeKind
from inspector.layout.tree.scopes import ROOT, ItemsByScope
from inspector.layout.view import ViewTree
from inspector.model.workspace.file_format import SavedViewport
from inspector.passes.result import Result

_LINES = re.compile(r"/lines (\d{1,9})–(\d{1,9})$")
_MAX_PART_SIZE = 128
"""A larger part showed further parts, and not its ops."""
_MAJORITY = 0.6
_SCREEN = 900
"""Pixels. A picture no larger than this was most likely seen whole."""


class ViewMigration:
    """One stored view, as it was and as it is now."""

    def __init__(self, tree: ViewTree, names: Names, open_scopes: Collection[str]) -> None:
        self._new = tree
        self._old = ViewTree(tree.graph, names, Version1Grouper)
        self._old_state = self._old.with_open_scopes(open_scopes)
        self._nodes = np.flatnonzero(tree.box_graph.is_box[: tree.uses.node_count])
        self._by_old_scope = ItemsByScope(self._old.scopes, self._nodes)
        self._lost_paths = set(open_scopes).difference(self._old.scopes.paths)
        self.state = self._matching_state()
        """It shows every op that was shown, and every scope of the file's that was."""

    def viewport(self, saved: SavedViewport, result: Result | None) -> SavedViewport:
        """A viewport that has in its middle the op that the saved one had."""
        old, new = self._old.scene(self._old_state, result), self._new.scene(self.state, result)
        boxes = np.flatnonzero((old.boxes.nodes != NONE) & (old.boxes.kinds != BoxKind.STUB))
        is_whole = max(old.width, old.height, new.width, new.height) * saved.zoom <= _SCREEN
        if is_whole or not len(boxes):
            return saved
        offsets = (saved.x * old.width, saved.y * old.height) - old.boxes.centres[boxes]
        nearest = int(np.abs(offsets).sum(axis=1).argmin())
        box = new.box_of_node[old.boxes.nodes[boxes[nearest]]]
        x, y = new.boxes.centres[box].tolist()
        return SavedViewport(x / new.width, y / new.height, saved.zoom)

    def _matching_state(self) -> ViewState:
        old, new, graph = self._old.scopes, self._new.scopes, self._new.graph
        visible = VisibleBoxes(
            old, self._old.scope_names, self._old.box_graph, self._old_state, None
        )
        is_activation = self._new.features.is_activation
        weights = {graph.producer[v] for v in graph.entry.parameters if not is_activation[v]}
        ops = [
            item for item in visible.items.tolist() if item < len(graph.ops) and item not in weights
        ]
        holders = set(new.of_item[[*ops, *self._ops_of_lost_parts()]].tolist())
        holders.update(
            new.parents[self._counterpart(box.scope)]
            for box in visible.collapsed
            if old.kinds[box.scope] not in GENERATED
        )
        stacks = set()
        for outline in visible.outlines:
            scope = self._counterpart(outline.scope)
            if ScopeKind.STACK is old.kinds[outline.scope] is new.kinds[scope]:
                stacks.add(scope)
            holders.add(scope)
        around = {scope for holder in holders for scope in new.ancestry(holder)}
        opened = {scope for scope in around if new.kinds[scope] is not ScopeKind.STACK} | stacks
        return self._new.with_open_scopes(new.paths[scope] for scope in opened - {ROOT})

    def _ops_of_lost_parts(self) -> Iterator[int]:
        """A reader that knows more ops may have moved a part's bounds, but its name has them."""
        ops = self._new.graph.ops
        for found in filter(None, map(_LINES.search, self._lost_paths)):
            lines = range(int(found[1]), int(found[2]) + 1)
            nodes = [node for node in self._nodes.tolist() if (ops[node].line or 0) in lines]
            yield from nodes if len(nodes) <= _MAX_PART_SIZE else ()

    def _counterpart(self, scope: int) -> int:
        """The scope that now holds most of what an old one did, and is nearest to it in size."""
        new = self._new.scopes
        homes = np.sort(new.of_item[self._by_old_scope.within(scope)])
        for candidate in new.ancestry(int(homes[len(homes) // 2]) if len(homes) else ROOT):
            first, last = homes.searchsorted((candidate, new.ends[candidate]))
            is_all = last - first == len(homes)
            parent = new.parents[candidate]
            fits_better = parent != NONE and not is_all and new.boxes[parent] <= len(homes)
            if last - first >= _MAJORITY * len(homes) and not fits_better:
                return candidate
        return ROOT
