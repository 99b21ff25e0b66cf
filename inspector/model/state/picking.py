"""Translates between what is picked in a picture and places in the graph."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from inspector.drawing.emphasis import ItemKind, SceneItem
from inspector.layout.scene import NONE, BoxKind, Highlight, Ints, Scene
from inspector.model.queries.place import GraphPlace

_WHOLE_NODES = (BoxKind.OP, BoxKind.INPUT)


def place_of(scene: Scene, items: Sequence[SceneItem]) -> GraphPlace | None:
    places = [place for item in items if (place := _place_of_item(scene, item))]
    nodes = list(dict.fromkeys(place.node for place in places if place.source is None))
    return GraphPlace(nodes[0], partner=nodes[1]) if len(nodes) > 1 else next(iter(places), None)


def items_of(scene: Scene, place: GraphPlace | None) -> list[SceneItem]:
    """What stands for a place: itself, or else the collapsed box that it is in."""
    if place is None or place.node is None:
        return []
    if box := item_of_box(scene, place):
        return [box]
    found = [item_of_node(scene, node) for node in (place.node, place.partner) if node is not None]
    if place.source is not None:
        edges, head = scene.edges, scene.box_of_node[place.node]
        is_it = (edges.values == place.source) & (
            (edges.targets == place.node) | (edges.heads == head)
        )
        found = [_first(ItemKind.EDGE, np.flatnonzero(is_it)) or found[0]]
    return list(filter(None, found))


def item_of_node(scene: Scene, node: int) -> SceneItem | None:
    box = int(scene.box_of_node[node]) if node < len(scene.box_of_node) else NONE
    chip = None if _is_box(scene, node) else _first(ItemKind.CHIP, _rows(scene.chips.nodes, node))
    return chip or (None if box == NONE else SceneItem(ItemKind.BOX, box))


def item_of_box(scene: Scene, place: GraphPlace) -> SceneItem | None:
    """If a place is a box that the scene shows, that box, or its outline if it is open."""
    if place.scope is None or place.node is None or place.node >= len(scene.box_of_node):
        return None
    if (box := int(scene.box_of_node[place.node])) == NONE:
        return None
    if scene.boxes.scopes[box] == place.scope:
        return SceneItem(ItemKind.BOX, box)
    outline = int(scene.boxes.parents[box])
    while outline != NONE and scene.outlines.scopes[outline] != place.scope:
        outline = int(scene.outlines.parents[outline])
    return None if outline == NONE else SceneItem(ItemKind.OUTLINE, outline)


def place_around(scene: Scene, node: int) -> GraphPlace:
    """The collapsed box that hides a node, or else the node."""
    item = item_of_node(scene, node)
    is_hidden = item is not None and scope_of(scene, item) is not None
    return (_place_of_item(scene, item) if item and is_hidden else None) or GraphPlace(node)


def with_result(scene: Scene, place: GraphPlace) -> GraphPlace:
    """A collapsed box as a click would select it, which includes the value that leaves it."""
    item = item_of_box(scene, place)
    return (item and _place_of_item(scene, item)) or place


def item_of_scope(scene: Scene, scope: int) -> SceneItem | None:
    closed = _first(ItemKind.BOX, _rows(scene.boxes.scopes, scope))
    return _first(ItemKind.OUTLINE, _rows(scene.outlines.scopes, scope)) or closed


def scope_of(scene: Scene, item: SceneItem) -> int | None:
    """The scope that opening or closing the item would toggle, if any."""
    table = {ItemKind.BOX: scene.boxes.scopes, ItemKind.OUTLINE: scene.outlines.scopes}.get(
        item.kind
    )
    return None if table is None or table[item.row] == NONE else int(table[item.row])


def collapsed_title(scene: Scene, node: int) -> str:
    """The title of the collapsed box that hides a node, if one does."""
    item = item_of_node(scene, node)
    return scene.boxes.titles[item.row] if item and scope_of(scene, item) is not None else ""


def is_stub(scene: Scene, item: SceneItem) -> bool:
    return item.kind is ItemKind.BOX and scene.boxes.kinds[item.row] == BoxKind.STUB


def shows(scene: Scene, node: int) -> bool:
    """Whether the node has a box or a chip of its own."""
    return _is_box(scene, node) or node in scene.chips.nodes


def joined(paths: Sequence[Highlight]) -> Highlight | None:
    """One highlight with the rows of them all."""
    tables = zip(*((path.boxes, path.chips, path.edges) for path in paths), strict=True)
    return Highlight(*map(np.concatenate, tables)) if paths else None


def _is_box(scene: Scene, node: int) -> bool:
    box = scene.box_of_node[node] if node < len(scene.box_of_node) else NONE
    boxes = scene.boxes
    return bool(box != NONE and boxes.nodes[box] == node and boxes.kinds[box] in _WHOLE_NODES)


def _place_of_item(scene: Scene, item: SceneItem) -> GraphPlace | None:
    if item.kind is ItemKind.OUTLINE:
        return None
    if item.kind is ItemKind.EDGE:
        edges = scene.edges
        value, target = int(edges.values[item.row]), int(edges.targets[item.row])
        if target == NONE:
            return _place_of_item(scene, SceneItem(ItemKind.BOX, int(edges.heads[item.row])))
        return None if value == NONE else GraphPlace(target, source=value)
    table = scene.boxes if item.kind is ItemKind.BOX else scene.chips
    node, value = int(table.nodes[item.row]), int(table.values[item.row])
    scope = scope_of(scene, item)
    if scope is not None and node == NONE:  # Nothing leaves the box, so any node in it will do.
        node = int(next(iter(_rows(scene.box_of_node, item.row)), NONE))
    return None if node == NONE else GraphPlace(node, None if value == NONE else value, scope=scope)


def _rows(column: Ints, wanted: int) -> Ints:
    return np.flatnonzero(column == wanted)


def _first(part: ItemKind, rows: Ints) -> SceneItem | None:
    return SceneItem(part, int(rows[0])) if len(rows) else None
