"""Puts the legend, the minimap and the breadcrumb in the canvas's corners, out of the way."""

from __future__ import annotations

from collections.abc import Iterator
from enum import IntEnum
from itertools import islice, product
from typing import NamedTuple, Protocol

import numpy as np
from PySide6.QtCore import QSize
from PySide6.QtWidgets import QWidget

from inspector.drawing.boxes import TAG_OVERHANG
from inspector.drawing.emphasis import Emphasis, RowSets, SceneItem
from inspector.drawing.layers import overlapping
from inspector.drawing.painter import Rect
from inspector.drawing.picture import Picture
from inspector.drawing.splines import flattened
from inspector.layout.arrays import ints
from inspector.layout.scene import NONE, Colouring, Floats, Scene
from inspector.ui.canvas.camera import Camera, Viewport
from inspector.ui.canvas.overlays import Breadcrumb, LegendBox, Minimap
from inspector.ui.canvas.scene_queries import first_box, footprint

_INSET = 12
_CLEARANCE = 6
"""Pixels between an overlay and the selection, which its ring takes."""
_MAX_COMPARED = 500
"""Of more boxes than this, a sample is enough to find the emptiest corner."""
_EDGE_STEPS = 4
_NEIGHBOUR_WEIGHT = 20
"""How much worse it is to hide a pixel of the selection's neighbours than one of another box."""
_MIN_ROOMY_WIDTH = 560
"""A narrower canvas has no room for an overlay beside a column of boxes."""
_MAX_ROOMY_SHARE = 0.2
"""Nor has a canvas of whose area the overlay would take more than this."""


class _Corner(IntEnum):
    BOTTOM_LEFT = 0
    TOP_RIGHT = 1
    TOP_LEFT = 2
    BOTTOM_RIGHT = 3


_LEGEND_ORDER = (_Corner.BOTTOM_LEFT, _Corner.TOP_RIGHT, _Corner.TOP_LEFT, _Corner.BOTTOM_RIGHT)
_MINIMAP_ORDER = (_Corner.BOTTOM_RIGHT, _Corner.BOTTOM_LEFT, _Corner.TOP_RIGHT, _Corner.TOP_LEFT)
"""The corners that each prefers, among those that hide equally much."""


class _Spot(NamedTuple):
    """A corner for an overlay, and how much it would hide there."""

    corner: _Corner
    hidden: int
    rank: int
    """Its place in the overlay's order of preference."""


class _Arrangement(NamedTuple):
    """A spot for each overlay, after the view has been panned by `shift` pixels."""

    shift: float
    legend: _Spot
    minimap: _Spot

    @property
    def drawbacks(self) -> tuple[int, bool, int]:
        """The worst first: hiding the graph, moving the view, and corners that are less liked."""
        legend, minimap = self.legend, self.minimap
        return legend.hidden + minimap.hidden, self.shift != 0, legend.rank + minimap.rank


class _Canvas(Protocol):
    emphasis: Emphasis

    @property
    def colouring(self) -> Colouring | None: ...

    def size(self) -> QSize: ...


class OverlayLayout:
    """Positions, shows and hides the canvas's overlays.

    No overlay ever covers the selection or another overlay. The legend and the minimap each go to
    another corner, and are hidden while none is free. They also keep clear of the selection's
    neighbours and edges, if some corner allows it. In a cramped canvas they are shown only if they
    hide nothing at all.
    """

    def __init__(
        self, canvas: _Canvas, legend: LegendBox, minimap: Minimap, breadcrumb: Breadcrumb
    ) -> None:
        self.wants_legend = self.wants_minimap = True
        self.root_name = ""
        self._selection: Floats = np.empty((0, 4))
        self._neighbourhood: Floats = np.empty((0, 4))
        """The rectangles of the scene that must stay uncovered, and those that should."""
        self._opened: Floats = np.empty((0, 4))
        """The title and the first box of a scope that has just been opened."""
        self._crowded_out: list[QWidget] = []
        self._canvas = canvas
        self._legend = legend
        self._minimap = minimap
        self._breadcrumb = breadcrumb
        breadcrumb.move(_INSET, _INSET - 4)
        self._corners: dict[QWidget, int] = {legend: _LEGEND_ORDER[0], minimap: _MINIMAP_ORDER[0]}

    def follow_selection(self, picture: Picture) -> None:
        emphasis = self._canvas.emphasis
        self._selection = footprint(picture, emphasis.selection)
        self._neighbourhood = _rects_over(picture.scene, emphasis.inputs, emphasis.users)

    def follow_opening(self, picture: Picture, outline: SceneItem | None) -> None:
        start = [outline, first_box(picture, outline)] if outline else []
        self._opened = footprint(picture, list(filter(None, start)))

    def arrange(self, camera: Camera | None) -> None:
        """Each overlay keeps its corner while the user pans, unless the selection comes there."""
        if camera is None:
            for overlay in (self._breadcrumb, *self._corners):
                overlay.hide()
            return
        self._minimap.show_area(camera.area)
        taken, near = map(camera.projection.of_rows, (self._selection, self._neighbourhood))
        self._breadcrumb.setVisible(self._needs_breadcrumb(camera, taken))
        wanted = [overlay for overlay in self._wanted(camera) if overlay not in self._crowded_out]
        if self._minimap.is_dragged:
            taken = np.vstack([taken, _pixels(self._minimap)])
        for overlay, corner in self._corners.items():
            if overlay is self._minimap and self._minimap.is_dragged:
                continue
            rects = self._rects(overlay)
            free = _free_corners(rects, taken, near) if overlay in wanted else []
            if free:
                if corner not in free:
                    costs = _hidden(rects[free], _shown_rects(camera), near)
                    self._corners[overlay] = free[costs.argmin()]
                rect = rects[self._corners[overlay]]
                overlay.move(*map(int, rect[:2]))
                taken = np.vstack([taken, rect])
            overlay.setVisible(bool(free))

    def show_scope(self, scene: Scene, outline: int) -> None:
        crumbs = []
        while outline != NONE:
            crumbs.append((outline, scene.outlines.titles[outline]))
            outline = int(scene.outlines.parents[outline])
        if self.root_name:
            crumbs.append((NONE, self.root_name))
        self._breadcrumb.show_crumbs(crumbs[::-1], self._canvas.size().width() - 4 * _INSET)

    def choose_corners(self, camera: Camera, *, may_pan: bool) -> Viewport:
        """Put the overlays where they hide least, and return the view that goes with that."""
        wanted, shown = self._wanted(camera), _shown_rects(camera)
        path = _rects_over(camera.scene, self._canvas.emphasis.path)
        precious = self._selection, self._neighbourhood, self._opened, path
        near = camera.projection.of_rows(np.vstack(precious))
        titles = map(camera.projection.of_rows, (self._selection, self._opened))
        uncropped = np.vstack([shown, *titles])

        def spots(overlay: QWidget, order: tuple[_Corner, ...], shift: float) -> Iterator[_Spot]:
            if not may_pan:  # In a view that stays still, so does an overlay that can.
                order = tuple(sorted(order, key=lambda corner: corner != self._corners[overlay]))
            rects = self._rects(overlay) - (shift, 0, shift, 0)
            hidden = _hidden(rects, shown, near) if overlay in wanted else np.zeros(len(rects))
            return (_Spot(corner, round(hidden[corner]), n) for n, corner in enumerate(order))

        arrangements = (
            _Arrangement(shift, legend, minimap)
            for shift in (0, *(self._shifts(uncropped) if may_pan else ()))
            for legend, minimap in product(
                spots(self._legend, _LEGEND_ORDER, shift),
                spots(self._minimap, _MINIMAP_ORDER, shift),
            )
            if legend.corner != minimap.corner or len(wanted) < len(self._corners)
        )
        best = min(arrangements, key=lambda arrangement: arrangement.drawbacks)
        chosen = {self._legend: best.legend, self._minimap: best.minimap}
        self._corners = {overlay: spot.corner for overlay, spot in chosen.items()}
        self._crowded_out = [
            overlay
            for overlay, spot in chosen.items()
            if self._is_cramped(overlay) and (spot.hidden or overlay not in wanted)
        ]
        x, y, scale = camera.viewport
        is_of_use = any(overlay not in self._crowded_out for overlay in wanted)
        return Viewport(x - best.shift / scale, y, scale) if is_of_use else camera.viewport

    def _needs_breadcrumb(self, camera: Camera, selection: Floats) -> bool:
        """It never hides the selection or a tagged box, and the root's name alone hides no box."""
        crumb, canvas = self._breadcrumb, self._canvas
        pixels = _pixels(crumb)
        if len(selection) and len(overlapping(selection, pixels)):
            return False
        area = camera.projection.rect_to_scene(pixels)
        area = area._replace(bottom=area.bottom + TAG_OVERHANG)
        under = overlapping(camera.scene.boxes.rects, area)
        if len(crumb.crumbs) <= 1:
            return not len(under)
        has_findings = canvas.colouring and canvas.colouring.boxes.findings[under].any()
        return not has_findings and canvas.emphasis.changed.keys().isdisjoint(under.tolist())

    def _wanted(self, camera: Camera) -> list[QWidget]:
        needs_map = self.wants_minimap and not camera.shows_whole
        wishes = (self._legend, self.wants_legend), (self._minimap, needs_map)
        return [overlay for overlay, is_wished in wishes if is_wished and self._fits(overlay)]

    def _fits(self, overlay: QWidget) -> bool:
        room = self._canvas.size() - overlay.size()
        return min(room.width(), room.height() - self._breadcrumb.height()) >= 2 * _INSET

    def _is_cramped(self, overlay: QWidget) -> bool:
        width, height = self._canvas.size().width(), self._canvas.size().height()
        is_large = overlay.width() * overlay.height() > _MAX_ROOMY_SHARE * width * height
        return is_large or width < _MIN_ROOMY_WIDTH

    def _shifts(self, shown: Floats) -> tuple[float, ...]:
        """The pans, in pixels, that make room for the legend at either side and crop no box."""
        if not len(shown):
            return ()
        left, right = shown[:, 0].min(), self._canvas.size().width() - shown[:, 2].max()
        room = self._legend.width() + 2 * _INSET
        shifts = min(room - left, right - _INSET), -min(room - right, left - _INSET)
        return shifts if min(left, right) >= 0 else ()

    def _rects(self, overlay: QWidget) -> Floats:
        """By corner, the pixels that an overlay would take there."""
        room = self._canvas.size() - overlay.size()
        right, bottom = room.width() - _INSET, room.height() - _INSET
        below_breadcrumb = _INSET + self._breadcrumb.height()
        is_beside = right > self._breadcrumb.geometry().right() + _CLEARANCE
        top = _INSET if is_beside else below_breadcrumb
        corners = (_INSET, bottom), (right, top), (_INSET, below_breadcrumb), (right, bottom)
        width, height = overlay.width(), overlay.height()
        return np.array([(x, y, x + width, y + height) for x, y in corners], float)


def _pixels(overlay: QWidget) -> Rect:
    return Rect.from_size(overlay.x(), overlay.y(), overlay.width(), overlay.height())


def _rects_over(scene: Scene, *rows: RowSets) -> Floats:
    """Rectangles that cover some boxes, and the edges between them piece by piece."""
    if not (edges := frozenset[int]().union(*(some.edges for some in rows))):
        return np.empty((0, 4))
    _, points = flattened(scene.edges, ints(islice(edges, _MAX_COMPARED)), _EDGE_STEPS)
    ends = points[:, :-1], points[:, 1:]
    pieces = np.concatenate([np.minimum(*ends), np.maximum(*ends)], axis=2).reshape(-1, 4)
    boxes = ints(islice((box for some in rows for box in some.boxes), _MAX_COMPARED))
    return np.vstack([scene.boxes.rects[boxes], pieces])


def _free_corners(rects: Floats, taken: Floats, near: Floats) -> list[int]:
    """Those that cover nothing `taken`, and if any can, nothing `near` either."""
    corners = list(range(len(rects)))
    if len(taken):
        corners = np.flatnonzero(_covered(rects, taken, _CLEARANCE) == 0).tolist()
    if len(near):
        covered = _covered(rects, near, _CLEARANCE)
        return [corner for corner in corners if not covered[corner]] or corners
    return corners


def _covered(areas: Floats, rects: Floats, margin: float = 0) -> Floats:
    """How much of the rectangles each area overlaps, once they have grown by a margin."""
    starts = np.maximum(areas[..., None, :2], rects[:, :2] - margin)
    stops = np.minimum(areas[..., None, 2:], rects[:, 2:] + margin)
    covered: Floats = np.maximum(stops - starts, 0).prod(axis=-1).sum(axis=-1)
    return covered


def _hidden(areas: Floats, shown: Floats, near: Floats) -> Floats:
    """The cost of putting an overlay in each area."""
    return _covered(areas, shown) + _NEIGHBOUR_WEIGHT * _covered(areas, near, _CLEARANCE)


def _shown_rects(camera: Camera) -> Floats:
    """In pixels, the boxes and the labels that are level with the view."""
    level = camera.area._replace(left=0, right=camera.scene.width)
    tables = camera.scene.boxes.rects, camera.scene.labels.rects.reshape(-1, 4)
    rects = np.concatenate([table[overlapping(table, level)] for table in tables])
    return camera.projection.of_rows(rects[:: len(rects) // _MAX_COMPARED + 1])
