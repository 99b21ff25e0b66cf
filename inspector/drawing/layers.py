"""Draws a part of a scene in full detail, back to front."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from inspector.drawing import marks
from inspector.drawing.boxes import draw_box, draw_halo
from inspector.drawing.edges import draw_edge, draw_label
from inspector.drawing.emphasis import Emphasis, ItemKind, SceneItem
from inspector.drawing.painter import DETAIL, Painter, Rect, Stroke, TextSpan
from inspector.drawing.picture import Picture
from inspector.drawing.text import draw_text
from inspector.drawing.theme import Colour, mix
from inspector.layout import metrics
from inspector.layout.scene import NONE, Floats, Ints, Scene
from inspector.passes.exhibits import Tone

DIMMING = 0.36
"""How far everything but a highlighted path fades into the background."""

_OUTLINE_RADIUS = 10
_OVERHANG = 24
"""How far a halo, a tag or a stack's cards may stick out of a rectangle."""


class VisibleRows(NamedTuple):
    """The rows of each table that reach into an area."""

    area: Rect
    outlines: Ints
    edges: Ints
    labels: Ints
    boxes: Ints

    @classmethod
    def of(cls, scene: Scene, area: Rect) -> VisibleRows:
        area = area.expanded(_OVERHANG)
        return cls(area, *(overlapping(rects, area) for rects in _tables(scene)))

    def within(self, scene: Scene, parts: Iterable[Rect]) -> VisibleRows:
        """Only the rows that reach into some part of the area."""
        areas = [part.expanded(_OVERHANG) for part in parts]

        def kept(rects: Floats, rows: Ints) -> Ints:
            shown, is_kept = rects.reshape(-1, 4)[rows], np.zeros(len(rows), bool)
            for area in areas:
                is_kept[overlapping(shown, area)] = True
            return rows[is_kept]

        return VisibleRows(self.area, *map(kept, _tables(scene), self[1:]))


def _tables(scene: Scene) -> tuple[Floats, ...]:
    return scene.outlines.rects, scene.edges.bounds, scene.labels.rects, scene.boxes.rects


def overlapping(rects: Floats, area: Rect) -> Ints:
    rects = rects.reshape(-1, 4)
    # Graphs are tall, so the first test leaves little for the second.
    rows = np.flatnonzero((rects[:, 1] <= area.bottom) & (rects[:, 3] >= area.top))
    return rows[(rects[:, 0][rows] <= area.right) & (rects[:, 2][rows] >= area.left)]


def draw_scene(
    painter: Painter, picture: Picture, visible: VisibleRows, emphasis: Emphasis
) -> None:
    outlines, edges, boxes = (t.tolist() for t in (visible.outlines, visible.edges, visible.boxes))
    for outline in outlines:
        _draw_outline(painter, picture, outline, visible.area, emphasis)
    front_edges, front_boxes = _foreground(picture, visible, emphasis)
    labels = visible.labels.tolist()
    labelled = picture.scene.labels.edges
    haloed = emphasis.inputs.boxes | emphasis.users.boxes | emphasis.active.boxes
    haloed |= emphasis.traced.boxes

    def draw(edges: Sequence[int], labels: Sequence[int], boxes: Sequence[int]) -> None:
        for box in haloed.intersection(boxes):
            draw_halo(painter, picture, box, emphasis)
        for edge in edges:
            draw_edge(painter, picture, edge, emphasis)
        for label in labels:
            draw_label(painter, picture, label)
        for box in boxes:
            draw_box(painter, picture, box, emphasis)

    draw(
        [edge for edge in edges if edge not in front_edges],
        [label for label in labels if labelled[label] not in front_edges],
        [box for box in boxes if box not in front_boxes],
    )
    if dimming := _dimming(picture, emphasis):
        painter.fade(visible.area, picture.theme.chrome.canvas, dimming)
    draw(
        sorted(front_edges, key=lambda edge: (edge in emphasis.traced.edges, edge)),
        [label for label in labels if labelled[label] in front_edges],
        sorted(front_boxes),
    )
    for outline in outlines:
        _draw_outline_title(painter, picture, outline, emphasis)


def outline_colours(picture: Picture, outline: int) -> tuple[Colour, Colour]:
    """The fill and the border."""
    chrome, swatch = picture.theme.chrome, picture.outline_swatch(outline)
    if swatch is None:
        return chrome.scope, chrome.scope_border
    return mix(chrome.scope, swatch.fill, 0.4), swatch.stroke


def _dimming(picture: Picture, emphasis: Emphasis) -> float:
    return DIMMING if emphasis.path.boxes and not picture.is_transparent else 0


def _foreground(
    picture: Picture, visible: VisibleRows, emphasis: Emphasis
) -> tuple[set[int], set[int]]:
    """The visible edges and boxes that are drawn last, and never dimmed."""
    edges, boxes = set(visible.edges.tolist()), set(visible.boxes.tolist())
    active = emphasis.active
    front_edges, front_boxes = edges & active.edges, boxes & active.boxes
    front_boxes.update(np.intersect1d(picture.faults, visible.boxes, assume_unique=True).tolist())
    for rows in (emphasis.path, emphasis.inputs, emphasis.users, emphasis.traced):
        front_edges |= edges & rows.edges
        front_boxes |= boxes & rows.boxes
    # The communication into a foreground box matters as much as the box.
    costly = (edge for edge in edges if picture.edge_tones.get(edge) is Tone.WARNING)
    front_edges.update(edge for edge in costly if picture.scene.edges.heads[edge] in front_boxes)
    return front_edges, front_boxes


def _draw_outline(
    painter: Painter, picture: Picture, outline: int, area: Rect, emphasis: Emphasis
) -> None:
    item = SceneItem(ItemKind.OUTLINE, outline)
    fill, border = outline_colours(picture, outline)
    stroke = (
        Stroke(picture.theme.chrome.accent, 2) if item in emphasis.selection else Stroke(border)
    )
    parent = int(picture.scene.outlines.parents[outline])
    is_filled = parent != NONE and outline_colours(picture, parent)[0] == fill
    # An outline can be millions of pixels tall, and would cost accordingly.
    painter.rect(
        picture.rect(item).intersected(area), None if is_filled else fill, stroke, _OUTLINE_RADIUS
    )


def _draw_outline_title(
    painter: Painter, picture: Picture, outline: int, emphasis: Emphasis
) -> None:
    item, chrome = SceneItem(ItemKind.OUTLINE, outline), picture.theme.chrome
    rect, swatch = picture.rect(item), picture.outline_swatch(outline)
    text_colour = (
        chrome.accent if item == emphasis.hovered else swatch.strong if swatch else chrome.muted
    )
    x, y = rect.left + metrics.PADDING, rect.top + metrics.TITLE_MIDDLE
    span = TextSpan(picture.scene.outlines.titles[outline], DETAIL, text_colour)
    max_width = rect.width - 2 * metrics.PADDING - metrics.MARKER_WIDTH
    # Edges pass behind a title, not through it.
    width = metrics.MARKER_WIDTH + min(painter.measure(span.text, DETAIL), max_width)
    dimming = _dimming(picture, emphasis)
    background = mix(outline_colours(picture, outline)[0], chrome.canvas, dimming)
    painter.fade(Rect.from_size(x - 2, y - 8, width + 4, 16), background, 0.85)
    marks.triangle(painter, x, y, text_colour, is_open=True)
    draw_text(painter, x + metrics.MARKER_WIDTH, y, [span], max_width)
