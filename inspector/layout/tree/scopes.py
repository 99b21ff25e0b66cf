"""The finished tree of scopes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import chain
from typing import NamedTuple, Protocol

import numpy as np

from inspector.graph.names import Names
from inspector.layout.arrays import ints
from inspector.layout.metrics import ROWS_PER_SCREEN
from inspector.layout.placement.diagram import longest_path
from inspector.layout.scene import NONE, Ints
from inspector.layout.tree.file_scopes import ScopeKind, ScopeNode, file_scopes
from inspector.layout.tree.members import Wiring, items_of, set_members
from inspector.layout.tree.op_counts import op_counts

ROOT = 0
SMALL_GRAPH = 80
"""A graph of no more boxes than this is shown whole, unless it is very long."""
_MIN_LONG_GRAPH, _FEW_OPS = 48, 100
_MAX_SMALL_ROWS = 2 * ROWS_PER_SCREEN
_FEW_JUMPS = 4
"""A loop of basic blocks has this many with no other branch in it."""
_FEW_INPUTS_OR_OUTPUTS = 6
"""More outputs than this stay beside their producers, and more unused inputs get a scope."""
_MAX_DISPLAY_PATH_LENGTH = 200
"""Calls may nest thousands deep."""


class Grouper(Protocol):
    """Adds scopes to those that a large graph's file gives, and puts each one's in order."""

    def tidy(self, root: ScopeNode) -> None: ...

    def group(self, root: ScopeNode) -> None: ...

    def group_inputs(self, names: dict[int, str]) -> list[ScopeNode]: ...


class ScopeTree:
    """A graph's scopes, as lists by id. They are numbered in preorder, so a subtree is a range."""

    def __init__(self, wiring: Wiring, names: Names, grouper: Grouper) -> None:
        uses, box_graph = wiring.uses, wiring.box_graph
        root, beside, self.is_large = _build_tree(wiring, names, grouper)
        scope_nodes: list[ScopeNode] = []
        self.parents: list[int] = []
        self.children: list[list[int]] = []
        pending = [(root, NONE)]
        while pending:
            scope_node, parent = pending.pop()
            scope = len(scope_nodes)
            scope_nodes.append(scope_node)
            self.parents.append(parent)
            self.children.append([])
            if parent != NONE:
                self.children[parent].append(scope)
            pending += [(child, scope) for child in reversed(scope_node.children)]

        self.titles = [scope_node.title for scope_node in scope_nodes]
        self.details = [scope_node.detail for scope_node in scope_nodes]
        self.kinds = [scope_node.kind for scope_node in scope_nodes]
        self.ends = list(range(1, len(scope_nodes) + 1))
        """By scope, the first scope after it that is not inside it."""
        for scope in reversed(range(len(scope_nodes))):
            if self.children[scope]:
                self.ends[scope] = self.ends[self.children[scope][-1]]

        of_item = np.full(uses.item_count, ROOT)
        counts = ints(len(scope_node.items) for scope_node in scope_nodes)
        listed = ints(chain.from_iterable([scope_node.items for scope_node in scope_nodes]))
        of_item[listed] = np.repeat(np.arange(len(scope_nodes)), counts)
        of_item[list(beside)] = of_item[list(beside.values())]
        self.of_item: Ints = of_item[box_graph.owner]
        self.own_boxes: list[int] = self._count(self.of_item[box_graph.is_box]).tolist()
        self.boxes: list[int] = self.totals(self.of_item[box_graph.is_box]).tolist()
        self.ops: list[int] = self.totals(
            np.repeat(self.of_item[: uses.node_count], op_counts(wiring.graph))
        ).tolist()
        self.ops[ROOT] += len(wiring.graph.module.declarations)
        self.node_count = uses.node_count
        self.products: list[int] = self.totals(self.of_item[wiring.is_heavy]).tolist()

    def __len__(self) -> int:
        return len(self.titles)

    def is_stack(self, scope: int) -> bool:
        return self.kinds[scope] is ScopeKind.STACK

    def heading(self, scope: int) -> str:
        title, count = self.titles[scope], len(self.children[scope])
        return f"{title} ×{count}" if self.is_stack(scope) else title

    @cached_property
    def unused(self) -> list[int]:
        return [scope for scope in self.children[ROOT] if self.kinds[scope] is ScopeKind.UNUSED]

    @cached_property
    def paths(self) -> list[str]:
        """By scope, the titles down to it: `/layer_3/mlp`. The second of one name ends in `#2`."""
        paths, seen = [""], Counter[str]()
        for title, parent in zip(self.titles[1:], self.parents[1:], strict=True):
            path = f"{paths[parent]}/{title}"
            seen[path] += 1
            paths.append(f"{path}#{seen[path]}" if seen[path] > 1 else path)
        return paths

    def display_paths(self, name_of: Callable[[int], str]) -> list[str]:
        """By scope, the path to show to users: `layer_3/mlp`, without the stack."""
        paths = [""]
        for scope in range(1, len(self)):
            step = "" if self.is_stack(scope) else f"/{name_of(scope)}"
            path = (paths[self.parents[scope]] + step).lstrip("/")
            paths.append(path[-_MAX_DISPLAY_PATH_LENGTH:])
        return paths

    def nodes_in(self, first: int, last: int) -> Ints:
        """The nodes in a run of sibling scopes, at any depth."""
        homes = self.of_item[: self.node_count]
        return np.flatnonzero((first <= homes) & (homes < self.ends[last]))

    def scopes_around(self, item: int) -> list[int]:
        """The scopes that hold an item, outermost first."""
        return list(self.ancestry(int(self.of_item[item])))[::-1]

    def ancestry(self, scope: int) -> Iterator[int]:
        """Yield a scope and then those around it."""
        while scope != NONE:
            yield scope
            scope = self.parents[scope]

    def totals(self, scopes: Ints) -> Ints:
        """By scope, how many of `scopes` are it or inside it."""
        before = np.concatenate([[0], np.cumsum(self._count(scopes))])
        totals: Ints = before[self.ends] - before[:-1]
        return totals

    def first_inside(self, items: Ints) -> Ints:
        """By scope, the first of `items`, in their order, that is inside it; or else `NONE`."""
        own = np.full(len(self) + 1, len(items))
        np.minimum.at(own, self.of_item[items], np.arange(len(items)))
        subtrees = np.column_stack([np.arange(len(self)), self.ends]).ravel()
        firsts: Ints = np.append(items, NONE)[np.minimum.reduceat(own, subtrees)[::2]]
        return firsts

    def _count(self, scopes: Ints) -> Ints:
        return np.bincount(scopes, minlength=len(self))


class ItemsByScope:
    """Some items, sorted so that those in any scope are quickly found."""

    def __init__(self, scopes: ScopeTree, items: Ints) -> None:
        self._ends = scopes.ends
        self._items = items[np.argsort(scopes.of_item[items], kind="stable")]
        self._scopes = scopes.of_item[self._items]

    def within(self, scope: int) -> list[int]:
        start, stop = self._scopes.searchsorted((scope, self._ends[scope]))
        items: list[int] = self._items[start:stop].tolist()
        return items


class _Tree(NamedTuple):
    root: ScopeNode
    beside: dict[int, int]
    """The inputs and outputs that are in the scope of another item, each with that item."""
    is_large: bool


def _build_tree(wiring: Wiring, names: Names, grouper: Grouper) -> _Tree:
    graph, uses, box_graph = wiring.graph, wiring.uses, wiring.box_graph
    producers = dict.fromkeys(graph.producer[value] for value in graph.entry.parameters)
    inputs = [node for node in producers if box_graph.is_box[node]]
    root, *uncalled = file_scopes(graph, names, uses, box_graph, inputs)
    uncalled = _gathered(uncalled)
    is_large = _is_large(root, wiring, len(inputs) + len(graph.entry.results))
    for top in (root, *uncalled):
        top.sort()
        grouper.tidy(top)
        if top.size > SMALL_GRAPH or (top is root and is_large):
            grouper.group(top)
    root.children += uncalled

    beside = _weights_by_reader(wiring, inputs) if is_large else {}
    unused = sorted(ints(inputs)[~np.isin(ints(inputs), box_graph.tails, kind="table")].tolist())
    if is_large:
        apart = sorted(set(inputs).difference(beside, unused))
        root.children[:0] = grouper.group_inputs({n: names.short_of_node(n) for n in apart})
    if len(unused) > _FEW_INPUTS_OR_OUTPUTS:
        root.add(ScopeKind.UNUSED, f"{len(unused):,} unused inputs").items = unused
    if len(graph.entry.results) > _FEW_INPUTS_OR_OUTPUTS:
        last = box_graph.heads >= uses.node_count
        made = dict(
            zip(box_graph.heads[last].tolist(), box_graph.tails[last].tolist(), strict=True)
        )
        unchanged = [item for item in range(uses.node_count, uses.item_count) if item not in made]
        if len(unchanged) > 1:
            root.add(ScopeKind.UNUSED, f"{len(unchanged):,} unchanged outputs").items = unchanged
        beside |= made if 2 * len(made) > _FEW_INPUTS_OR_OUTPUTS else {}
    return _Tree(root, beside, is_large)


def _gathered(uncalled: list[ScopeNode]) -> list[ScopeNode]:
    """One scope for the functions that nothing calls, or none if they have no boxes."""
    title = f"{len(uncalled)} functions that nothing calls"
    holder = set_members(ScopeNode(ScopeKind.UNUSED, title), (top for top in uncalled if top.size))
    if len(holder.children) == 1:
        holder = holder.children[0]
        holder.kind, holder.title = ScopeKind.UNUSED, f"{holder.title} (not called)"
    return [holder] if holder.size else []


def _is_large(root: ScopeNode, wiring: Wiring, ports: int) -> bool:
    """Whether it opens on an overview. So does a small one that is long, and has parts to show."""
    if root.size + ports > SMALL_GRAPH:
        return True
    named = [child.size for child in root.children if child.kind is ScopeKind.NAMED]
    has_parts = len(named) > 1 and 2 * sum(named) >= root.size and len(wiring.graph.ops) > _FEW_OPS
    has_layers = root.size > _MIN_LONG_GRAPH and wiring.is_heavy.any()
    edges = wiring.edges_into(ints(items_of(root)))
    rows = longest_path(wiring.tails[edges], wiring.heads[edges])
    has_blocks = len(wiring.uses.jumps) > _FEW_JUMPS and rows > ROWS_PER_SCREEN
    return has_blocks or (bool(has_parts or has_layers) and rows > _MAX_SMALL_ROWS)


def _weights_by_reader(wiring: Wiring, inputs: list[int]) -> dict[int, int]:
    """The inputs that are boxes though they are used as weights, each with its only reader."""
    reads = np.isin(wiring.tails, inputs) & ~wiring.features.is_activation[wiring.values]
    reads &= np.bincount(wiring.tails)[wiring.tails] == 1
    reads &= wiring.heads < wiring.uses.node_count
    return dict(zip(wiring.tails[reads].tolist(), wiring.heads[reads].tolist(), strict=True))
