"""Questions about a scene: what is at a point, what is next to an item, and what it is called."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf

import numpy as np

from inspector.drawing.boxes import COLLAPSED
from inspector.drawing.emphasis import NO_ROWS, ItemKind, RowSets, SceneItem
from inspector.drawing.layers import overlapping
from inspector.drawing.painter import Rect
from inspector.drawing.picture import Picture
from inspector.drawing.splines import flattened
from inspector.layout import metrics
from inspector.layout.scene import NONE, BoxKind, Family, Floats, Ints, Scene
from inspector.wording import counted

_EDGE_STEPS = 16
_MAX_EDGES = 4000
"""Among more edges than this under the pointer, nobody means a particular one."""


def footprint(picture: Picture, items: Sequence[SceneItem]) -> Floats:
    """Rectangles that cover the items: an edge by points along it, and an outline by its title."""
    parts = [np.empty((0, 4))]
    for item in items:
        if item.kind is ItemKind.EDGE:
            _, points = flattened(picture.scene.edges, np.array([item.row]), _EDGE_STEPS)
            parts.append(np.tile(points.reshape(-1, 2), 2))
        else:
            parts.append(np.array([landmark(picture, item)]))
    return np.concatenate(parts)


def landmark(picture: Picture, item: SceneItem) -> Rect:
    """What must be on the screen for an item to be seen: an outline's title, or an edge's head."""
    if item.kind is ItemKind.OUTLINE:
        return toggle_handle(picture, item)
    if item.kind is ItemKind.EDGE:
        x, y = picture.spline(item.row)[-1]
        return Rect(x, y, x, y)
    return picture.rect(item)


def first_box(picture: Picture, outline: SceneItem) -> SceneItem | None:
    """The box with which an outline's contents begin."""
    scene = picture.scene
    inside = overlapping(scene.boxes.rects, picture.rect(outline))
    inside = inside[scene.boxes.kinds[inside] != BoxKind.STUB]
    starts = scene.boxes.rects[inside, int(not scene.is_left_to_right)]
    return SceneItem(ItemKind.BOX, int(inside[starts.argmin()])) if len(inside) else None


def item_at(picture: Picture, x: float, y: float, tolerance: float) -> SceneItem | None:
    """The item at a point, or an edge within `tolerance`. An outline counts only at its title."""
    scene, point = picture.scene, Rect(x, y, x, y)
    for box in overlapping(scene.boxes.rects, point)[-1:].tolist():
        chips = (SceneItem(ItemKind.CHIP, chip) for chip in picture.chips_of(box))
        return next(
            (c for c in chips if picture.rect(c).contains(x, y)), SceneItem(ItemKind.BOX, box)
        )
    for label in overlapping(scene.labels.rects, point)[-1:].tolist():
        return SceneItem(ItemKind.EDGE, int(scene.labels.edges[label]))
    outline = outline_at(scene, x, y)
    if outline != NONE and toggle_handle(picture, SceneItem(ItemKind.OUTLINE, outline)).contains(
        x, y
    ):
        return SceneItem(ItemKind.OUTLINE, outline)
    if tolerance > metrics.ROW_GAP / 2:
        # From far off, boxes are too small to hit, and edges too many to choose from.
        near = overlapping(scene.boxes.rects, point.expanded(tolerance))
        return SceneItem(ItemKind.BOX, nearest_box(scene, near, x, y)) if len(near) else None
    return _edge_at(scene, x, y, tolerance)


def outline_at(scene: Scene, x: float, y: float) -> int:
    """The innermost outline at a point."""
    around = overlapping(scene.outlines.rects, Rect(x, y, x, y))
    return int(around[-1]) if len(around) else NONE


def toggle_handle(picture: Picture, item: SceneItem) -> Rect:
    """Where one click opens a collapsed box or closes an outline."""
    rect, width = picture.rect(item), float(metrics.PADDING + metrics.MARKER_WIDTH)
    if item.kind is ItemKind.OUTLINE:
        width += len(picture.scene.outlines.titles[item.row]) * metrics.DETAIL_CHAR_WIDTH
    return Rect.from_size(rect.left, rect.top, width, metrics.OUTLINE_HEADER - 2)


def box_of(scene: Scene, item: SceneItem) -> int:
    """The box that an item is, is in, or leads to."""
    if item.kind is ItemKind.OUTLINE:
        return NONE
    tables = {ItemKind.CHIP: scene.chips.boxes, ItemKind.EDGE: scene.edges.heads}
    return item.row if item.kind is ItemKind.BOX else int(tables[item.kind][item.row])


def nearest_box(scene: Scene, boxes: Ints, x: float, y: float) -> int:
    rects = scene.boxes.rects[boxes]
    offsets = (rects[:, :2] + rects[:, 2:]) / 2 - (x, y)
    return int(boxes[np.argmin(np.abs(offsets).sum(axis=1))])


def neighbours(scene: Scene, selection: Sequence[SceneItem]) -> tuple[RowSets, RowSets]:
    """The inputs and the users of what is selected."""
    if not selection:
        return NO_ROWS, NO_ROWS
    edges = scene.edges
    # As integers even if empty, or `isin` would sort them, and first import all of `numpy.ma`.
    boxes, chosen, chips = (
        np.array([item.row for item in selection if item.kind is part], np.int64)
        for part in (ItemKind.BOX, ItemKind.EDGE, ItemKind.CHIP)
    )
    incoming = np.append(np.flatnonzero(np.isin(edges.heads, boxes)), chosen)
    outgoing = np.append(np.flatnonzero(np.isin(edges.tails, boxes)), chosen)
    readers = scene.chips.boxes[np.isin(scene.chips.values, scene.chips.values[chips])]
    users = frozenset([*edges.heads[outgoing].tolist(), *readers.tolist()])
    return (
        RowSets(frozenset(edges.tails[incoming].tolist()), edges=frozenset(incoming.tolist())),
        RowSets(users, edges=frozenset(outgoing.tolist())),
    )


def traced(scene: Scene, item: SceneItem | None) -> RowSets:
    """The edges to bring out while the pointer is on a box or an edge, and that edge's ends."""
    edges = scene.edges
    if item and item.kind is ItemKind.EDGE:
        ends = int(edges.tails[item.row]), int(edges.heads[item.row])
        return RowSets(frozenset(ends), edges=frozenset([item.row]))
    if item and item.kind is ItemKind.BOX:
        touching = np.flatnonzero((edges.tails == item.row) | (edges.heads == item.row))
        return RowSets(edges=frozenset(touching.tolist()))
    return NO_ROWS


def step(picture: Picture, item: SceneItem, right: int, down: int) -> SceneItem | None:
    """Against the edges to an input, along them to a user, or sideways within the rank."""
    scene, box = picture.scene, box_of(picture.scene, item)
    if box == NONE:
        return first_box(picture, item)
    along, sideways = (right, down) if scene.is_left_to_right else (down, right)
    if item.kind is not ItemKind.BOX:
        backwards = item.kind is ItemKind.EDGE and along < 0
        return SceneItem(ItemKind.BOX, int(scene.edges.tails[item.row]) if backwards else box)
    rect, edges = picture.rect(item), scene.edges
    if along:
        choices = edges.heads[edges.tails == box] if along > 0 else edges.tails[edges.heads == box]
    else:
        axis = int(scene.is_left_to_right)
        beside = list(rect)
        beside[axis::2] = (rect[axis + 2], inf) if sideways > 0 else (0, rect[axis])
        choices = overlapping(scene.boxes.rects, Rect(*beside))
        choices = choices[scene.boxes.kinds[choices] != BoxKind.STUB]
    choices = choices[choices != box]
    return (
        SceneItem(ItemKind.BOX, nearest_box(scene, choices, *rect.centre)) if len(choices) else None
    )


def next_part(picture: Picture, item: SceneItem) -> SceneItem:
    """The next in the cycle of a box, its chips and the edges into it."""
    box = box_of(picture.scene, item)
    if box == NONE:
        return item
    incoming = np.flatnonzero(picture.scene.edges.heads == box).tolist()
    parts = [
        SceneItem(ItemKind.BOX, box),
        *(SceneItem(ItemKind.CHIP, chip) for chip in picture.chips_of(box)),
        *(SceneItem(ItemKind.EDGE, edge) for edge in incoming),
    ]
    return parts[(parts.index(item) + 1) % len(parts)]


def describe(picture: Picture, item: SceneItem) -> str:
    """A few lines of plain text, for a tooltip or a screen reader."""
    lines = _DESCRIBERS[item.kind](picture, item.row)
    return "\n".join(line for line in lines if line)


def _describe_box(picture: Picture, box: int) -> list[str]:
    boxes, colouring = picture.scene.boxes, picture.colouring
    lines = [
        str(picture.first_line(box)),
        boxes.types[box],
        boxes.notes[box],
        "" if boxes.families[box] == NONE else Family(int(boxes.families[box])).label,
    ]
    if colouring:
        count = int(colouring.boxes.findings[box])
        lines.append(
            _fact(picture, int(colouring.boxes.categories[box]), colouring.boxes.badges[box])
        )
        lines.append(counted(count, "finding") if count else "")
    if int(boxes.kinds[box]) in COLLAPSED:
        lines.append("Double-click to open.")
    elif boxes.kinds[box] == BoxKind.STUB:
        lines.append("Click to go to the other end of this edge.")
    return lines


def _describe_chip(picture: Picture, chip: int) -> list[str]:
    facts = picture.colouring.chips if picture.colouring else None
    fact = _fact(picture, int(facts.categories[chip]), facts.badges[chip]) if facts else ""
    return [picture.scene.chips.texts[chip], fact]


def _describe_edge(picture: Picture, edge: int) -> list[str]:
    scene = picture.scene
    tail, head = (scene.boxes.titles[ends[edge]] for ends in (scene.edges.tails, scene.edges.heads))
    count = int(scene.edges.counts[edge])
    rejected = picture.colouring is not None and picture.colouring.rejected[edge]
    return [
        f"{tail} → {head}",
        counted(count, "value") if count > 1 else "",
        *(scene.labels.texts[label] for label in np.flatnonzero(scene.labels.edges == edge)),
        "A propagation was rejected here. Click to see why." if rejected else "",
    ]


def _describe_outline(picture: Picture, outline: int) -> list[str]:
    return [picture.scene.outlines.titles[outline], "Click to close."]


_DESCRIBERS = {
    ItemKind.BOX: _describe_box,
    ItemKind.CHIP: _describe_chip,
    ItemKind.EDGE: _describe_edge,
    ItemKind.OUTLINE: _describe_outline,
}


def _fact(picture: Picture, category: int, badge: str) -> str:
    label = picture.categories[category].label
    return label if badge in label else f"{label}: {badge}" if label else badge


def _edge_at(scene: Scene, x: float, y: float, tolerance: float) -> SceneItem | None:
    edges = scene.edges
    near = overlapping(edges.bounds, Rect(x, y, x, y).expanded(tolerance))
    if not 0 < len(near) <= _MAX_EDGES:
        return None
    owners, joints = flattened(edges, near, _EDGE_STEPS)
    curves = joints - (x, y)
    ends, chords = curves[:, :-1], np.diff(curves, axis=1)
    along = -(ends * chords).sum(axis=2) / np.maximum((chords**2).sum(axis=2), 1e-9)
    distances = np.linalg.norm(ends + along.clip(0, 1)[..., None] * chords, axis=2).min(axis=1)
    best = np.argmin(distances)
    return SceneItem(ItemKind.EDGE, int(owners[best])) if distances[best] <= tolerance else None
