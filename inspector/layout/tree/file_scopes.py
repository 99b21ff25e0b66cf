"""The scopes that a file itself gives: its calls, loops and branches, and the names of its ops."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, auto
from operator import attrgetter

import numpy as np

from inspector.graph.instances import Frame, Instances
from inspector.graph.names import Names
from inspector.graph.scope_paths import scope_path
from inspector.layout.scene import NONE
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
    graph: Instances, names: Names, uses: UseGraph, box_graph: BoxGraph, left_out: set[int]
) -> list[ScopeNode]:
    """The tree of the entry function, then those of the functions that nothing calls."""
    frame_scopes = {frame: ScopeNode(ScopeKind.BODY, frame.function.name) for frame in graph.frames}
    is_box = box_graph.is_box.tolist()
    scopes = _named_scopes(graph, is_box, frame_scopes)
    if any(scopes):
        _place_unnamed(graph, uses, scopes)
    used = set(scopes)
    bases = {
        frame: _skip_shared_prefix(frame_scope, used) for frame, frame_scope in frame_scopes.items()
    }
    for node, (scope, frame) in enumerate(zip(scopes, graph.frame_of, strict=True)):
        scope = scope or bases[frame]
        if node in graph.bodies:
            scope = _add_bodies(graph, names, node, scope, frame_scopes)
        if is_box[node] and node not in left_out:
            scope.items.append(node)
    roots = [frame_scope for frame, frame_scope in frame_scopes.items() if frame.parent is None]
    for root in roots:
        for parent in reversed(root.descendants()):
            _simplify(parent)
    return roots


def _named_scopes(
    graph: Instances, is_box: list[bool], frame_scopes: dict[Frame, ScopeNode]
) -> list[ScopeNode | None]:
    scopes: list[ScopeNode | None] = [None] * len(graph.ops)
    by_folder: dict[tuple[Frame, str], ScopeNode] = {}
    by_title: dict[tuple[ScopeNode, str], ScopeNode] = {}
    # The ops of a fusion have names from all over the model.
    fused = {
        b for n, bodies in graph.bodies.items() if graph.ops[n].kind == "fusion" for b in bodies
    }
    candidates = 0
    location: object = None
    frame_before = scope = None
    for node, (op, frame) in enumerate(zip(graph.ops, graph.frame_of, strict=True)):
        if not (is_box[node] or op.bodies) or op.kind == "parameter" or frame in fused:
            continue
        candidates += 1
        # One line of the model often makes several ops in a row.
        if op.location is None or op.location != location or frame is not frame_before:
            location, frame_before = op.location, frame
            folder, slash, _ = op.locate(location).name.rpartition("/")
            scope = by_folder.get((frame, folder)) if slash else None
            if slash and scope is None:
                scope = frame_scopes[frame]
                for title in scope_path(folder):
                    if (scope, title) not in by_title:
                        by_title[scope, title] = scope.add(ScopeKind.NAMED, title)
                    scope = by_title[scope, title]
                by_folder[frame, folder] = scope
        scopes[node] = scope
    is_informative = len(scopes) - scopes.count(None) >= _MIN_NAMED_SHARE * candidates
    return scopes if is_informative else [None] * len(scopes)


def _skip_shared_prefix(parent: ScopeNode, used: set[ScopeNode | None]) -> ScopeNode:
    """Every name in a loop's body starts with the path to the loop, which adds no scope."""
    while len(parent.children) == 1 and parent not in used:
        (parent,) = parent.children
    return parent


def _place_unnamed(graph: Instances, uses: UseGraph, scopes: list[ScopeNode | None]) -> None:
    """Put each op that has no name beside its first user, or else beside what it reads."""
    first_reader = np.full(uses.item_count, NONE)
    reads = np.flatnonzero(uses.readers < uses.node_count)[::-1]
    first_reader[uses.producer[uses.values[reads]]] = uses.readers[reads]
    readers = first_reader.tolist()
    frame_of = graph.frame_of
    unnamed = [node for node, scope in enumerate(scopes) if scope is None]
    for node in reversed(unnamed):
        reader = readers[node]
        if reader != NONE and frame_of[reader].parent is frame_of[node]:
            reader = frame_of[reader].caller
        if reader != NONE and frame_of[reader] is frame_of[node]:
            scopes[node] = scopes[reader]
    for node in unnamed:
        if scopes[node] is None and graph.inputs[node]:
            producer = graph.producer[graph.inputs[node][0]]
            scopes[node] = scopes[producer] if frame_of[producer] is frame_of[node] else None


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
