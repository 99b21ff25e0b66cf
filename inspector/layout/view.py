"""The view tree, which is the interface of this package."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from inspector.graph.instances import Instances
from inspector.graph.names import Names
from inspector.graph.types import Leaf
from inspector.layout.arrays import ints
from inspector.layout.captions import CaptionBuilder
from inspector.layout.composition.result_index import ResultIndex
from inspector.layout.composition.scene_builder import SceneBuilder
from inspector.layout.composition.visible import VisibleBoxes
from inspector.layout.elision import elide
from inspector.layout.grouping.grouper import ScopeGrouper
from inspector.layout.names import DisplayNames
from inspector.layout.outline import Outline, make_outline
from inspector.layout.overview import overview, used_boxes, whole
from inspector.layout.scene import NONE, BoxKind, Highlight, Scene
from inspector.layout.state import ViewState
from inspector.layout.summaries import ScopeSummaries
from inspector.layout.tree.box_graph import BoxGraph, UseGraph
from inspector.layout.tree.features import op_features
from inspector.layout.tree.file_scopes import ScopeKind
from inspector.layout.tree.members import Wiring
from inspector.layout.tree.scopes import ROOT, Grouper, ScopeTree
from inspector.passes.result import Result
from inspector.progress import Progress, silent

_MAX_WHOLE = 120
_SHORT_PATH = 40
"""A view of no more nodes than this opens every scope that they are in."""


class ViewTree:
    """A graph's scopes. It keeps no view of its own: each method takes a state or a scene."""

    def __init__(
        self, graph: Instances, names: Names, grouper: Callable[[Wiring], Grouper] = ScopeGrouper
    ) -> None:
        self.graph = graph
        self.uses = UseGraph(graph, names)
        self.box_graph = self.uses.box_graph()
        self.features = op_features(graph, self.uses, self.box_graph)
        wiring = Wiring(graph, self.uses, self.box_graph, self.features)
        self.scopes = ScopeTree(wiring, names, grouper(wiring))
        self.summaries = ScopeSummaries(self.scopes, wiring, names)
        self.scope_names = DisplayNames(self.scopes, self.summaries)
        self._names = names
        self._result_index: ResultIndex | None = None

    # States.

    def initial(self) -> ViewState:
        """A small graph whole, or an overview of a large one."""
        return overview(self.scopes, self.box_graph)

    def reveal(self, state: ViewState, node: int, result: Result | None = None) -> ViewState:
        """Make a node a box or a chip. `result` is needed only if its groups may be collapsed."""
        groups = self.index_of(result).groups if result and state.collapsed_groups else ()
        members = {node, int(self.box_graph.owner[node])}
        around = {index for index, group in enumerate(groups) if members & set(group.nodes)}
        return replace(
            self._opened(state, self.scopes.scopes_around(node)),
            collapsed_groups=state.collapsed_groups - around,
            only=state.only and state.only | {node},
            revealed=None if self.box_graph.is_box[node] else node,
        )

    def toggle(self, state: ViewState, scope: int) -> ViewState:
        """Open a scope, a stack or a group if it is closed, and close it if it is open."""
        scopes = self.scopes
        if scope >= len(scopes):
            return replace(state, collapsed_groups=state.collapsed_groups ^ {scope - len(scopes)})
        if scope <= ROOT:
            return state
        if scope in state.opened:
            unstacked = state.unstacked.difference(scopes.children[scope])
            return replace(state, opened=state.opened - {scope}, unstacked=unstacked)
        state = self._opened(state, scopes.ancestry(scope))
        return replace(state, opened=state.opened | {scope})

    def expand_all(self, state: ViewState) -> ViewState:
        return ViewState(frozenset(range(1, len(self.scopes))), only=state.only)

    def whole_if_small(self, state: ViewState) -> ViewState:
        """Open everything, in a graph that is just large enough to open on an overview."""
        is_middling = self.scopes.is_large and used_boxes(self.scopes) <= _MAX_WHOLE
        return replace(state, opened=whole(self.scopes).opened) if is_middling else state

    def collapse_all(self, state: ViewState) -> ViewState:
        return ViewState(collapsed_groups=state.collapsed_groups, only=state.only)

    def collapse_groups(
        self, state: ViewState, result: Result | None, collapsed: bool
    ) -> ViewState:
        count = len(self.index_of(result).groups) if result and collapsed else 0
        return replace(state, collapsed_groups=frozenset(range(count)))

    def only(self, state: ViewState, nodes: Iterable[int] | None) -> ViewState:
        """Leave out all other nodes; or, given none, bring them back."""
        only = frozenset(nodes or ())
        if len(only) <= _SHORT_PATH:
            state = self._opened(
                state, (s for node in only for s in self.scopes.scopes_around(node))
            )
        return replace(state, only=only or None)

    def neighbours(self, *nodes: int) -> set[int]:
        """The nodes, and the boxes that share an edge with them."""
        box_graph = self.box_graph
        chips = self.uses.producer[box_graph.chip_values]
        tails, heads = (
            np.append(box_graph.tails, chips),
            np.append(box_graph.heads, box_graph.chip_users),
        )
        near = np.zeros(self.uses.item_count, dtype=bool)
        near[list(nodes)] = near[box_graph.owner[list(nodes)]] = True
        near[np.append(heads[near[tails]], box_graph.tails[near[box_graph.heads]])] = True
        return set(np.flatnonzero(near[: self.uses.node_count]).tolist())

    def open_scopes(self, state: ViewState) -> tuple[str, ...]:
        """The paths of the open scopes, which stay valid when the ids change."""
        return tuple(path for scope, path in enumerate(self.scopes.paths) if scope in state.opened)

    def with_open_scopes(self, names: Iterable[str]) -> ViewState:
        wanted = set(names)
        opened = frozenset(s for s, path in enumerate(self.scopes.paths) if path in wanted)
        return replace(self._opened(ViewState(), opened), opened=opened - {ROOT})

    def _opened(self, state: ViewState, scopes: Iterable[int]) -> ViewState:
        """Open those scopes. A stack stays closed, and the one layer is shown outside it."""
        kinds, parents = self.scopes.kinds, self.scopes.parents
        opened = {s for s in scopes if s != ROOT and kinds[s] is not ScopeKind.STACK}
        unstacked = {scope for scope in opened if kinds[parents[scope]] is ScopeKind.STACK}
        return replace(state, opened=state.opened | opened, unstacked=state.unstacked | unstacked)

    # Scenes.

    def scene(
        self,
        state: ViewState,
        result: Result | None = None,
        progress: Progress = silent,
        retyped: Mapping[int, Leaf] | None = None,
        left_to_right: bool = False,
    ) -> Scene:
        """Lay out a view. `retyped` has types to show in place of the graph's own, by value."""
        captions = CaptionBuilder(self.graph, self._names, self.scopes, retyped or {})
        result_index = self.index_of(result) if result else None
        revealed = state.revealed if (state.revealed or 0) < self.uses.node_count else None
        box_graph = self._box_graph_for(revealed, result_index)
        visible = VisibleBoxes(self.scopes, self.scope_names, box_graph, state, result_index)
        chip = None if revealed is None else next(iter(self.graph.outputs[revealed]), None)
        builder = SceneBuilder(
            self.uses, box_graph, self.features, self.summaries, captions, visible, result_index
        )
        return builder.build(chip, left_to_right, progress)

    def index_of(self, result: Result) -> ResultIndex:
        """The index of a result. The last one is cached."""
        if self._result_index is None or self._result_index.result is not result:
            self._result_index = ResultIndex(result, self.scopes, self.uses, self.box_graph)
        return self._result_index

    def _box_graph_for(self, revealed: int | None, result_index: ResultIndex | None) -> BoxGraph:
        nodes, values = (result_index.nodes, result_index.values) if result_index else (set(), [])
        is_box = self.box_graph.is_box
        nodes = nodes if revealed is None else nodes | {revealed}
        hidden = [node for node in nodes if not (is_box[node] or node in self._chip_nodes)]
        values = [value for value in values if not is_box[self.uses.producer[value]]]
        return self.uses.box_graph(hidden, values) if hidden or values else self.box_graph

    @cached_property
    def _chip_nodes(self) -> set[int]:
        return set(self.uses.producer[self.box_graph.chip_values].tolist())

    def highlight(
        self, scene: Scene, values: Sequence[int], resultless_nodes: Sequence[int] = ()
    ) -> Highlight:
        """The rows to highlight for a path of values, and for the nodes on it that have none."""
        path = ints(values)
        shown = self.box_graph.shown[path]
        nodes = self.uses.producer[path]
        # A shared constant belongs to its first user, which need not be on the path.
        is_chip = ~self.box_graph.is_box[self.uses.producer[shown]]
        boxes = scene.box_of_node[nodes]
        is_own_box = (boxes != NONE) & (np.append(scene.boxes.nodes, NONE)[boxes] == nodes)
        boxes = np.unique(boxes[(boxes != NONE) & (is_own_box | ~is_chip | is_chip.all())])
        boxes = np.setdiff1d(np.append(boxes, scene.box_of_node[ints(resultless_nodes)]), NONE)
        edges = scene.edges
        is_stub = scene.boxes.kinds == BoxKind.STUB
        tails, heads = np.isin(edges.tails, boxes), np.isin(edges.heads, boxes)
        is_cut = np.isin(edges.values, shown) & (is_stub[edges.tails] | is_stub[edges.heads])
        chips = np.isin(scene.chips.values, shown) & np.isin(scene.chips.boxes, boxes)
        is_on_path = (tails & heads) | (is_cut & (tails | heads))
        return Highlight(boxes, np.flatnonzero(chips), np.flatnonzero(is_on_path))

    # The outline.

    def outline(self, result: Result | None = None) -> Outline:
        nodes = np.flatnonzero(self.box_graph.is_box[: self.uses.node_count])
        return make_outline(self.scopes, self.scope_names, nodes, result.findings if result else ())

    def breadcrumb(self, node: int) -> list[tuple[int, str]]:
        """The scopes around a node, outermost first."""
        return self.way_to(int(self.scopes.of_item[node]))

    def way_to(self, scope: int) -> list[tuple[int, str]]:
        """A scope, after those around it. A layer's name says which stack it is in."""
        named = [s for s in self.scopes.ancestry(scope) if not self.scopes.is_stack(s)]
        return [(s, elide(self.scope_names.name(s))) for s in reversed(named)]
