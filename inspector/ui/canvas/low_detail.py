"""Draws a zoomed-out scene as blocks of colour and straight lines, in batches.

Nothing is ever less than a pixel, a colour covers neutral, and a fault is ringed on top of all.
"""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property

import numpy as np
from PySide6.QtGui import QPainter

from inspector.drawing.emphasis import Change, Emphasis, ItemKind
from inspector.drawing.layers import DIMMING, VisibleRows, outline_colours, overlapping
from inspector.drawing.painter import SMALL, Rect, Stroke, TextSpan
from inspector.drawing.picture import Picture
from inspector.drawing.splines import flattened
from inspector.drawing.text import draw_centred_text, draw_text
from inspector.drawing.theme import Colour, Swatch, mix
from inspector.layout import metrics
from inspector.layout.scene import NONE, BoxKind, Floats, Ints
from inspector.passes.exhibits import Category, Tone
from inspector.ui.canvas import scene_queries
from inspector.ui.canvas.batches import draw_lines, fill_rects, frame_rects, group_by_style
from inspector.ui.canvas.camera import Projection
from inspector.ui.canvas.qt_painter import QtPainter

_ORDER = (
    Tone.NEUTRAL,
    Tone.BROKEN,
    Tone.SERIES,
    Tone.MESH_AXES,
    Tone.HEAT,
    Tone.UNKNOWN,
    Tone.WARNING,
    Tone.FAULT,
)
_FONT = SMALL._replace(size=10)
_BORDERED_HEIGHT = 7
_TITLED_HEIGHT = 11
"""The pixels of height from which a box has a border, and a title."""
_MAX_TITLES = 400
_MAX_OUTLINE_TITLES = 60
_MAX_EDGES = 6000
_MAX_LINE_PIXELS = 600_000
"""Pixels of line in a frame."""
_MAX_CURVES = 400
_MAX_RINGS = 300
_TINY_WIDTH = 12
_MIN_SCENE_WIDTH = 16
_MARGIN = 16


class LowDetailRenderer:
    """Draws one picture at any small scale."""

    def __init__(self, picture: Picture) -> None:
        self.picture = picture
        self._chrome = picture.theme.chrome
        keys = list(map(_style, picture.categories, picture.swatches))
        self._styles = sorted(set(keys))
        self._style_numbers = np.array([self._styles.index(key) for key in keys])
        self._box_styles = self._style_numbers[picture.box_categories]

    def draw(
        self,
        painter: QtPainter,
        projection: Projection,
        pixels: Rect,
        visible: VisibleRows,
        emphasis: Emphasis,
    ) -> None:
        """Draw into the area `pixels`. `visible` is what projects into it."""
        painter.qt.save()
        painter.qt.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        target = _RenderTarget(painter, projection, pixels)
        self._outlines(target, visible.outlines)
        self._edges(
            target, visible.edges, Stroke(mix(self._chrome.edge, self._chrome.canvas, 0.2), 0)
        )
        self._labels(target, visible.labels)
        self._boxes(target, visible.boxes)
        if emphasis.path.boxes:
            painter.fade(pixels, self._chrome.canvas, DIMMING)
            colour = self.picture.path_colour(emphasis.fault)
            self._edges(target, _among(emphasis.path.edges, visible.edges), Stroke(colour, 0))
            self._boxes(target, _among(emphasis.path.boxes, visible.boxes))
        self._marks(target, visible, emphasis)
        painter.qt.restore()

    def draw_titles(
        self, painter: QtPainter, projection: Projection, pixels: Rect, visible: VisibleRows
    ) -> None:
        """Draw titles at a fixed size, wherever there is room."""
        target, boxes = _RenderTarget(painter, projection, pixels), self.picture.scene.boxes
        is_large = metrics.BOX_HEIGHT * projection.scale_y >= _TITLED_HEIGHT
        if is_large and len(visible.boxes) <= _MAX_TITLES:
            rows = visible.boxes[boxes.kinds[visible.boxes] != BoxKind.STUB]
            for box, place in zip(
                rows, projection.of_rows(boxes.rects[rows]).tolist(), strict=True
            ):
                rect, text = Rect(*place), boxes.opcodes[box] or boxes.titles[box]
                draw_centred_text(
                    painter, rect.centre, TextSpan(text, _FONT, self._chrome.text), rect.width - 6
                )
        self._outline_titles(target, visible)

    def _blocks(self, target: _RenderTarget, boxes: Ints) -> Ints:
        """The boxes in whole pixels, widened if the scene would be too thin to see."""
        scene = self.picture.scene
        spread = round(max(_MIN_SCENE_WIDTH - scene.width * target.projection.scale_x, 0) / 2)
        blocks: Ints = target.blocks(scene.boxes.rects, boxes) + np.array((-spread, 0, spread, 0))
        return blocks

    def _boxes(self, target: _RenderTarget, boxes: Ints) -> None:
        rects = self._blocks(target, boxes)
        bordered = metrics.BOX_HEIGHT * target.projection.scale_y >= _BORDERED_HEIGHT
        for style, blocks in group_by_style(rects, self._box_styles[boxes]):
            _, fill, border = self._styles[style]
            fill_rects(target.qt, blocks, border)
            if bordered:
                fill_rects(target.qt, blocks, fill, grow=-1)

    def _outlines(self, target: _RenderTarget, outlines: Ints) -> None:
        picture = self.picture
        rects = target.blocks(picture.scene.outlines.rects, outlines)
        large = np.minimum(rects[:, 2] - rects[:, 0], rects[:, 3] - rects[:, 1]) >= 10
        outlines, rects = outlines[large], rects[large]
        categories = (
            picture.colouring.outlines[outlines] if picture.colouring else np.full(len(rects), NONE)
        )
        styles = np.unique(self._style_numbers[categories], return_index=True)
        for style, first in zip(*styles, strict=True):
            fill, border = outline_colours(picture, outlines[first])
            alike = rects[self._style_numbers[categories] == style]
            fill_rects(target.qt, alike, fill)
            frame_rects(target.qt, alike, border)

    def _outline_titles(self, target: _RenderTarget, visible: VisibleRows) -> None:
        """Put each title at or beside its outline's top, where it hides no box and no title."""
        scene, outlines = self.picture.scene, visible.outlines
        rects = target.projection.of_rows(scene.outlines.rects[outlines])
        is_large = (
            (rects[:, 2] - rects[:, 0] > 50) & (rects[:, 3] - rects[:, 1] > 40) & (rects[:, 1] > 0)
        )
        if not is_large.any():
            return
        taken = target.projection.of_rows(scene.boxes.rects[visible.boxes])
        for row in np.flatnonzero(is_large)[:_MAX_OUTLINE_TITLES]:
            rect, title = Rect(*rects[row].tolist()), scene.outlines.titles[outlines[row]]
            width = min(target.painter.measure(title, _FONT), rect.width - 8)
            lefts = (rect.left + 3, rect.left - width - 7, rect.right + 3)
            tabs = (Rect.from_size(left, rect.top - 3, width + 4, 11) for left in lefts)
            if tab := next((tab for tab in tabs if not len(overlapping(taken, tab))), None):
                taken = np.vstack([taken, tab])
                target.painter.rect(tab, self._chrome.scope, None, 3)
                span = TextSpan(title, _FONT, self._chrome.muted)
                draw_text(target.painter, tab.left + 2, tab.centre[1], [span], width)

    def _edges(self, target: _RenderTarget, edges: Ints, stroke: Stroke) -> None:
        """The more edges there are, the straighter; and only a sample, if they are too many."""
        table = self.picture.scene.edges
        edges = edges[:: len(edges) // _MAX_EDGES + 1]
        _, joints = flattened(table, edges, 6 if len(edges) <= _MAX_CURVES else 1)
        chords = np.concatenate((joints[:, :-1], joints[:, 1:]), axis=2).reshape(-1, 4)
        segments = target.projection.of_rows(chords)
        shown = target.clipped(segments)
        lengths = np.abs(shown[:, :2] - shown[:, 2:]).max(axis=1, initial=0)
        segments = segments[lengths >= 0.5]
        draw_lines(target.qt, segments[:: int(lengths.sum()) // _MAX_LINE_PIXELS + 1], stroke)

    def _labels(self, target: _RenderTarget, labels: Ints) -> None:
        rects = target.blocks(self.picture.scene.labels.rects, labels)
        for tone, blocks in group_by_style(rects, self._label_tones[labels]):
            fill_rects(target.qt, blocks, self.picture.theme.swatch(_ORDER[tone]).stroke)

    def _marks(self, target: _RenderTarget, visible: VisibleRows, emphasis: Emphasis) -> None:
        picture, chrome = self.picture, self._chrome
        touched = emphasis.inputs.edges | emphasis.users.edges
        self._edges(
            target, _among(touched - emphasis.path.edges, visible.edges), Stroke(chrome.text, 0)
        )
        self._edges(target, _among(emphasis.traced.edges, visible.edges), Stroke(chrome.accent, 0))
        selected = [scene_queries.box_of(picture.scene, item) for item in emphasis.selection]
        rings: tuple[tuple[Collection[int] | Ints, Colour, int], ...] = (
            *((emphasis.boxes_with(change), change.colour(picture.theme), 2) for change in Change),
            (picture.warnings, picture.theme.swatch(Tone.WARNING).stroke, 2),
            (picture.faults, picture.theme.swatch(Tone.FAULT).stroke, 2),
            (selected, chrome.text, 4),
        )
        for rows, colour, distance in rings:
            boxes = _among(rows, visible.boxes)
            rects = self._blocks(target, boxes)
            for _, blocks in group_by_style(rects, np.zeros_like(boxes)):
                if len(blocks) > _MAX_RINGS:
                    fill_rects(target.qt, blocks, colour)
                else:
                    frame_rects(target.qt, _ring_around(blocks, distance), colour, 2)
        if opened := [item.row for item in emphasis.selection if item.kind is ItemKind.OUTLINE]:
            blocks = target.blocks(picture.scene.outlines.rects, _among(opened, visible.outlines))
            frame_rects(target.qt, blocks, chrome.text, 2)

    @cached_property
    def _label_tones(self) -> Ints:
        return np.array([_ORDER.index(tone) for tone in self.picture.scene.labels.tones], np.int64)


class _RenderTarget:
    def __init__(self, painter: QtPainter, projection: Projection, pixels: Rect) -> None:
        self.painter = painter
        self.qt = painter.qt
        self.projection = projection
        self._limits = pixels.expanded(_MARGIN)

    def clipped(self, rows: Floats) -> Floats:
        return rows.clip(self._limits[:2] * 2, self._limits[2:] * 2)

    def blocks(self, table: Floats, rows: Ints) -> Ints:
        """Those rectangles in whole pixels, each at least 2 by 1."""
        rects = self.projection.of_rows(table.reshape(-1, 4).take(rows, axis=0))
        blocks = self.clipped(rects).astype(np.int64)
        np.maximum(blocks[:, 2], blocks[:, 0] + 2, out=blocks[:, 2])
        np.maximum(blocks[:, 3], blocks[:, 1] + 1, out=blocks[:, 3])
        return blocks


def _style(category: Category, swatch: Swatch) -> tuple[int, Colour, Colour]:
    """A category's place in the order of drawing, its fill and its border."""
    share = {Tone.NEUTRAL: 0.0, Tone.BROKEN: 0.35}.get(category.tone, 0.12)
    return _ORDER.index(category.tone), mix(swatch.fill, swatch.stroke, share), swatch.stroke


def _ring_around(blocks: Ints, distance: int) -> Ints:
    """The rings around blocks. That of a tiny block is further out, so that it is noticed."""
    reach = distance + np.where(blocks[:, 2:3] - blocks[:, :1] < _TINY_WIDTH, 3, 0)
    rings: Ints = blocks + reach * np.array((-1, -1, 1, 1))
    return rings


def _among(rows: Collection[int] | Ints, visible: Ints) -> Ints:
    wanted = rows if isinstance(rows, np.ndarray) else np.fromiter(rows, np.int64, len(rows))
    return wanted[np.isin(wanted, visible, kind="table")] if len(wanted) else wanted
