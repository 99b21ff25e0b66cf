"""What is said of a selected box: a scope, a stack of layers or a group, open or closed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from inspector.layout.scene import NONE, BoxKind, Ints, Scene
from inspector.wording import counted, listed

if TYPE_CHECKING:
    from inspector.layout.view import ViewTree
    from inspector.passes.result import Result

_MAX_LISTED = 6


class BoxSummary(NamedTuple):
    """A box's name and contents."""

    title: str
    subtitle: str
    sentences: list[str]
    """What it holds."""
    total: str
    """What the pass says of all that together."""
    first_node: int
    scopes: list[int]
    """Those around it, outermost first, and then itself."""


def summarise(
    tree: ViewTree, result: Result | None, scene: Scene | None, scope: int, node: int
) -> BoxSummary | None:
    """Summarise the box of that id around a node. None if it is a group of another result."""
    scopes = tree.scopes
    if scope >= len(scopes):
        return _of_group(tree, result, scope - len(scopes), node) if result else None
    title, members, parts = tree.scope_names.title(scope), [scope], scopes.children[scope]
    if layers := _stacked_layers(tree, scene, scope, node):
        title, members, parts = f"{scopes.titles[scope]} ×{len(layers)}", layers, layers
    nodes = scopes.nodes_in(members[0], members[-1])
    ops = counted(sum(scopes.ops[member] for member in members), "op")
    around = "/".join(name for _, name in tree.way_to(scopes.parents[scope])[1:])
    return BoxSummary(
        " · ".join(filter(None, [title, tree.summaries.detail(scope)])),
        f"{ops}, in {around}" if around else ops,
        [*_parts(tree, parts), *_opcodes(tree, nodes)],
        _total(result, nodes),
        next(iter(nodes[tree.box_graph.is_box[nodes]][:1].tolist()), node),
        list(scopes.ancestry(scope))[::-1],
    )


def _of_group(tree: ViewTree, result: Result, index: int, node: int) -> BoxSummary | None:
    groups = tree.index_of(result).groups
    if index >= len(groups) or node not in groups[index].nodes:
        return None
    name, nodes = groups[index].name, np.array(groups[index].nodes)
    sentences, total = _opcodes(tree, nodes), _total(result, nodes)
    scopes = tree.scopes.scopes_around(node)
    return BoxSummary(name, counted(len(nodes), "op"), sentences, total, int(nodes.min()), scopes)


def _stacked_layers(tree: ViewTree, scene: Scene | None, stack: int, node: int) -> list[int]:
    """The layers in a closed stack's box. Layers that differ are drawn apart from the others."""
    if scene is None or (box := scene.box_of_node[node]) == NONE:
        return []
    if scene.boxes.kinds[box] != BoxKind.STACK or scene.boxes.scopes[box] != stack:
        return []
    nodes = np.flatnonzero(scene.box_of_node == box)
    counts = tree.scopes.totals(tree.scopes.of_item[nodes[tree.box_graph.is_box[nodes]]])
    return [layer for layer in tree.scopes.children[stack] if counts[layer]]


def _parts(tree: ViewTree, parts: Sequence[int]) -> list[str]:
    scopes = tree.scopes
    if not parts:
        return []
    if scopes.is_stack(scopes.parents[parts[0]]):
        return [f"It holds `{scopes.titles[parts[0]]}` to `{scopes.titles[parts[-1]]}`."]
    counts = Counter(map(scopes.heading, parts))
    return [f"It holds {_tally(counts.items())}."]


def _opcodes(tree: ViewTree, nodes: Ints) -> list[str]:
    ops = tree.graph.ops
    drawn = nodes[tree.box_graph.is_box[nodes]].tolist()
    counts = Counter(ops[node].short_opcode for node in drawn)
    return [f"Its ops include {_tally(counts.most_common(_MAX_LISTED))}."] if counts else []


def _tally(counts: Iterable[tuple[str, int]]) -> str:
    texts = [f"`{name}` ×{count:,}" if count > 1 else f"`{name}`" for name, count in counts]
    return listed(texts, _MAX_LISTED)


def _total(result: Result | None, nodes: Ints) -> str:
    """The badge that the box has when it is closed, if that is about all of its ops."""
    if result is None:
        return ""
    appearance = result.scope_appearance(members := nodes.tolist())
    badge = appearance.badge if appearance else result.scope_badge(members)
    return f"As a whole: {badge}." if badge else ""
