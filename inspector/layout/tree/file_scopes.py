"""The scopes that a file itself gives: its calls, loops and branches, and the names of its ops."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from inspector.graph.instances import Frame, Instances
from inspector.graph.ir import Op
from inspector.graph.names import Names
from inspector.graph.scope_paths import scope_path
from inspector.layout.arrays import find_roots, grouped, ints
from inspector.layout.scene import NONE, Flags, Ints
from inspector.layout.tree.box_graph import BoxGraph, UseGraph
from inspector.layout.tree.paths import end_of_path

FIRST_BRANCH = "branch 0"
_MIN_NAMED_SHARE = 0.25
"""If fewer ops than this have a name, the names say nothing of the model's structure."""


class ScopeKind(Enum):
    """Where a scope comes from."""

    NAMED = auto()
    BODY = auto()
    """A function or a region."""
    CONTROL = auto()
    """A loop or a conditional, around its bodies."""
    STACK = auto()
    """A run of similar scopes, such as a model's layers."""
    PART = auto()
    """Found from the ops: a recognised or repeated block, or a stretch of a very long scope."""
    STAGE = auto()
    """The blocks of a convolutional network that work on one size of image."""
    UNUSED = auto()
    """Functions that nothing calls, or inputs that nothing reads."""


GENERATED = ScopeKind.STACK, ScopeKind.PART, ScopeKind.STAGE
"""The kinds that a file does not have."""


@dataclass(slots=True, eq=False)
class ScopeNode:
    """A mutable scope, used while the tree is being built."""

    kind: ScopeKind
    title: str
    items: list[int] = field(default_factory=list)
    children: list[ScopeNode] = field(default_factory=list)
    size: int = 0
    """The boxes in it and below it."""
    position: float = 0
    """The mean id of those boxes, which orders scopes much as the file does."""
    is_wrapper: bool = False
    """It is a region that only runs what it holds, as an executor's island does."""
    caller: int | None = None
    """The call, the loop or the conditional that it is."""
    detail: str = ""
    """What it was recognised as, if its title comes from the file."""
    fingerprint: int | None = None
    """A hash of its contents, once the grouper has needed one."""

    def add(self, kind: ScopeKind, title: str) -> ScopeNode:
        self.children.append(child := ScopeNode(kind, title))
        return child

    def measure(self) -> None:
        """Set `size` and `position` from those of the children."""
        size, total = len(self.items), float(sum(self.items))
        for child in self.children:
            size, total = size + child.size, total + child.position * child.size
        self.size, self.position, self.fingerprint = size, total / (size or 1), None

    def sort(self) -> None:
        """Put the children of every scope in it in the file's order."""
        for scope in self.descendants():
            if scope.children:
                scope.children.sort(key=attrgetter("position"))

    def descendants(self) -> list[ScopeNode]:
        """Itself and all below it, each before its children."""
        found = [self]
        for parent in found:
            found += parent.children
        return found


def file_scopes(
    graph: Instances, names: Names, uses: UseGraph, box_graph: BoxGraph, left_out: list[int]
) -> list[ScopeNode]:
    """The tree of the entry function, then those of the functions that nothing calls."""
    frame_scopes = {frame: ScopeNode(ScopeKind.BODY, frame.function.name) for frame in graph.frames}
    frames = _Frames.of(graph)
    is_box = box_graph.is_box[: uses.node_count].copy()
    scopes, scope_of = _named_scopes(graph, _nameable(graph, uses, frames, is_box), frame_scopes)
    if scopes:
        scope_of = _place_unnamed(graph, uses, frames, scope_of)
    used = set(scopes)
    scope_of = np.where(scope_of == NONE, len(scopes) + frames.of_node, scope_of)
    scopes += [_skip_shared_prefix(frame_scope, used) for frame_scope in frame_scopes.values()]
    callers = sorted(graph.bodies)
    for node, around in zip(callers, scope_of[callers].tolist(), strict=True):
        scopes.append(_add_bodies(graph, names, node, scopes[around], frame_scopes))
    scope_of[callers] = range(len(scopes) - len(callers), len(scopes))
    is_box[left_out] = False
    _add_items(scopes, scope_of, np.flatnonzero(is_box))
    roots = [frame_scope for frame, frame_scope in frame_scopes.items() if frame.parent is None]
    for root in roots:
        for parent in reversed(root.descendants()):
            _simplify(parent)
    return roots


class _Frames(NamedTuple):
    """A graph's frames, by their indices."""

    of_node: Ints
    callers: Ints

    @classmethod
    def of(cls, graph: Instances) -> _Frames:
        indices = {frame: index for index, frame in enumerate(graph.frames)}
        callers = ints(NONE if frame.caller is None else frame.caller for frame in graph.frames)
        return cls(ints(map(indices.__getitem__, graph.frame_of)), callers)


def _nameable(graph: Instances, uses: UseGraph, frames: _Frames, is_box: Flags) -> Ints:
    """The nodes whose names say which scope they are in."""
    is_drawn = is_box.copy()
    is_drawn[list(graph.bodies)] = True
    # The ops of a fusion have names from all over the model.
    is_fused = np.append(uses.of_kind("fusion"), False)[frames.callers[frames.of_node]]
    return np.flatnonzero(is_drawn & ~is_fused & ~uses.of_kind("parameter")[: len(is_box)])


def _named_scopes(
    graph: Instances, nodes: Ints, frame_scopes: dict[Frame, ScopeNode]
) -> tuple[list[ScopeNode], Ints]:
    """The scopes that the names of those nodes give, and by node an index among them."""
    indices: dict[tuple[Frame, str], int] = {}
    found = []
    ops, frame_of = graph.ops, graph.frame_of
    name_of: Callable[[Op], str] = attrgetter("origin_name")
    if len({frame.function for frame in frame_scopes}) < len(frame_scopes):
        name_of = cache(name_of)  # Some function is called more than once.
    location = frame = None
    index = NONE
    for node in nodes.data:
        # One line of the model often makes several ops in a row.
        if (op := ops[node]).location != location or frame_of[node] is not frame:
            location, frame = op.location, frame_of[node]
            folder, slash, _ = name_of(op).rpartition("/")
            index = indices.setdefault((frame, folder), len(indices)) if slash else NONE
        found.append(index)
    scope_of = np.full(len(ops), NONE)
    if len(found) - found.count(NONE) < _MIN_NAMED_SHARE * len(found):
        return [], scope_of
    scope_of[nodes] = ints(found)

    scopes = []
    by_title: dict[tuple[ScopeNode, str], ScopeNode] = {}
    for frame, folder in indices:
        scope = frame_scopes[frame]
        for title in scope_path(folder):
            if (child := by_title.get((scope, title))) is None:
                child = by_title[scope, title] = scope.add(ScopeKind.NAMED, title)
            scope = child
        scopes.append(scope)
    return scopes, scope_of


def _skip_shared_prefix(parent: ScopeNode, used: set[ScopeNode]) -> ScopeNode:
    """Every name in a loop's body starts with the path to the loop, which adds no scope."""
    while len(parent.children) == 1 and parent not in used:
        (parent,) = parent.children
    return parent


def _place_unnamed(graph: Instances, uses: UseGraph, frames: _Frames, scope_of: Ints) -> Ints:
    """Put each op that has no name beside its first user, or else beside what it reads."""
    nodes = np.arange(uses.node_count)
    readers = nodes.copy()
    reads = np.flatnonzero(uses.readers < uses.node_count)[::-1]
    readers[uses.producer[uses.values[reads]]] = uses.readers[reads]
    callers = frames.callers[frames.of_node[readers]]
    is_in_body = (callers != NONE) & (frames.of_node[callers] == frames.of_node)
    scope_of = _inherited(scope_of, frames, np.where(is_in_body, callers, readers), np.greater)
    producers = nodes.copy()
    for node in np.flatnonzero(scope_of == NONE).tolist():
        if operands := graph.inputs[node]:
            producers[node] = graph.producer[operands[0]]
    return _inherited(scope_of, frames, producers, np.less)


def _inherited(scope_of: Ints, frames: _Frames, neighbours: Ints, is_onward: np.ufunc) -> Ints:
    """Give each node without a scope that of its neighbour, if they are in the same frame."""
    nodes = np.arange(len(scope_of))
    follows = (scope_of == NONE) & (frames.of_node[neighbours] == frames.of_node)
    follows &= is_onward(neighbours, nodes) | (scope_of[neighbours] != NONE)  # Never round a loop.
    inherited: Ints = scope_of[find_roots(np.where(follows, neighbours, nodes))]
    return inherited


def _add_items(scopes: list[ScopeNode], scope_of: Ints, nodes: Ints) -> None:
    """Give each scope its nodes, in order. A scope may be listed more than once."""
    firsts: dict[ScopeNode, int] = {}
    owners = ints(firsts.setdefault(scope, len(firsts)) for scope in scopes)[scope_of[nodes]]
    for scope, items in zip(firsts, grouped(nodes, owners, len(firsts)), strict=True):
        scope.items = items


def _add_bodies(
    graph: Instances,
    names: Names,
    node: int,
    scope: ScopeNode,
    frame_scopes: dict[Frame, ScopeNode],
) -> ScopeNode:
    """Add a node's bodies to its scope, and return the scope that its own box is in."""
    op, bodies = graph.ops[node], graph.bodies[node]
    name = end_of_path(names.short_of_node(node), scope.title)
    title = name if op.short_opcode in name else f"{op.short_opcode} {name}"
    if len(bodies) == 1:
        frame_scope = frame_scopes[bodies[0]]
        if op.kind == "fusion" or bodies[0].function.is_region:
            frame_scope.title = title
        frame_scope.is_wrapper = op.kind == "call" and bodies[0].function.is_region
        frame_scope.caller = node
        scope.children.append(frame_scope)
        return frame_scope
    whole = scope.add(ScopeKind.CONTROL, title)
    whole.caller = node
    for index, body in enumerate(bodies):
        is_loop = op.kind == "while" and index < 2
        frame_scopes[body].title = ("condition", "body")[index] if is_loop else f"branch {index}"
        whole.children.append(frame_scopes[body])
    return whole


def _simplify(parent: ScopeNode) -> None:
    """Drop the scopes that would hold one thing or none. Those below are already simplified."""
    children = []
    for child in parent.children:
        is_optional = child.kind is ScopeKind.NAMED or child.is_wrapper
        if is_optional and len(child.items) == child.size == 1:
            parent.items += child.items
        elif child.size:
            children.append(child)
    parent.children = children
    if len(children) == 1 and not parent.items:
        (only,) = children
        # The author's name for a call says more than the name of the function that it calls.
        if parent.kind is ScopeKind.NAMED and only.kind is not ScopeKind.BODY:
            parent.title += f"/{only.title}"
        if ScopeKind.NAMED in (parent.kind, only.kind):
            parent.items, parent.children = only.items, only.children
    parent.measure()
