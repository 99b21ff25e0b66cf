"""Puts the legend, the minimap and the breadcrumb in the canvas's corners, out of the way."""

from __future__ import annotations

from itertools import islice
from typing import Protocol

import numpy as np
from PySide6.QtCore import QSize
from PySide6.QtWidgets import QWidget

from inspector.drawing.boxes import TAG_OVERHANG
from inspector.drawing.emphasis import Emphasis
from inspector.drawing.layers import overlapping
from inspector.drawing.painter import Rect
from inspector.drawing.picture import Picture
from inspector.drawing.splines import flattened
from inspector.layout.arrays import ints
from inspector.layout.scene import NONE, Colouring, Floats, Ints, Scene
from inspector.ui.canvas.camera import Camera, Viewport
from inspector.ui.canvas.overlays import Breadcrumb, LegendBox, Minimap
from inspector.ui.canvas.scene_queries import footprint

_INSET = 12
_CLEARANCE = 6
"""Pixels between an overlay and the selection, which its ring takes."""
_MAX_COMPARED = 500
"""Of more boxes than this, a sample is enough to find the emptiest corner."""
_EDGE_STEPS = 4
_NEIGHBOUR_WEIGHT = 20
"""How much worse it is to hide a pixel of the selection's neighbours than one of another box."""
_LEGEND_RANKS, _MINIMAP_RANKS = np.array((0, 1, 2, 3)), np.array((1, 2, 3, 0))
"""By corner, which to prefer among those that hide equally much.

The corners are the bottom left, the top right, the top left and the bottom right.
"""


class _Canvas(Protocol):
    emphasis: Emphasis

    @property
    def colouring(self) -> Colouring | None: ...

    def size(self) -> QSize: ...


class OverlayLayout:
    """Positions, shows and hides the canvas's overlays.

    Neither the legend nor the minimap ever covers the selection. Each goes to another corner, and
    is hidden while no corner is free, or while the canvas is too short for it. They also keep clear
    of the selection's neighbours and edges, if some corner allows it.
    """

    def __init__(
        self, canvas: _Canvas, legend: LegendBox, minimap: Minimap, breadcrumb: Breadcrumb
    ) -> None:
        self.wants_legend = self.wants_minimap = True
        self.root_name = ""
        self._selection: Floats = np.empty((0, 4))
        self._neighbourhood: Floats = np.empty((0, 4))
        """The rectangles of the scene that must stay uncovered, and those that should."""
        self._canvas = canvas
        self._legend = legend
        self._minimap = minimap
        self._breadcrumb = breadcrumb
        self._corners: dict[QWidget, int] = {legend: 0, minimap: 3}

    def follow_selection(self, picture: Picture) -> None:
        emphasis = self._canvas.emphasis
        self._selection = footprint(picture, emphasis.selection)
        self._neighbourhood = _neighbourhood(picture.scene, emphasis)

    def arrange(self, camera: Camera | None) -> None:
        """Each overlay keeps its corner while the user pans, unless the selection comes there."""
        self._breadcrumb.move(_INSET, _INSET - 4)
        self._breadcrumb.setVisible(camera is not None and self._needs_breadcrumb(camera))
        if camera is None:
            self._legend.hide()
            self._minimap.hide()
            return
        self._minimap.show_area(camera.area)
        taken, near = map(camera.projection.of_rows, (self._selection, self._neighbourhood))
        wanted = self._wanted(camera)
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
        near = camera.projection.of_rows(self._neighbourhood)
        shifts = np.array([0, *(self._shifts(shown) if may_pan else ())])

        def costs(overlay: QWidget, ranks: Ints) -> Floats:
            """By shift and corner. Unless the view may move, the current corner wins a tie."""
            ranks = ranks if may_pan else ranks + 4 * (np.arange(4) != self._corners[overlay])
            rects = self._rects(overlay) - shifts[:, None, None] * np.array((1, 0, 1, 0))
            hidden = _hidden(rects, shown, near) * (overlay in wanted)
            return 100 * hidden.round() + ranks

        legend, minimap = costs(self._legend, _LEGEND_RANKS), costs(self._minimap, _MINIMAP_RANKS)
        # Any pan costs more than a worse rank does.
        total = legend[:, :, None] + minimap[:, None, :] + 50 * (shifts != 0)[:, None, None]
        if len(wanted) == len(self._corners):
            total[:, range(4), range(4)] = np.inf
        shift, *corners = map(int, np.unravel_index(total.argmin(), total.shape))
        self._corners = dict(zip(self._corners, corners, strict=True))
        x, y, scale = camera.viewport
        return Viewport(x - float(shifts[shift]) / scale, y, scale)

    def _needs_breadcrumb(self, camera: Camera) -> bool:
        """It never hides a box that is tagged, and the name of the root alone hides no box."""
        crumb, canvas = self._breadcrumb, self._canvas
        pixels = Rect.from_size(crumb.x(), crumb.y(), crumb.width(), crumb.height())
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
        needed = overlay.height() + self._breadcrumb.height() + 2 * _INSET
        return needed <= self._canvas.size().height()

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
        corners = (_INSET, bottom), (right, _INSET), (_INSET, below_breadcrumb), (right, bottom)
        width, height = overlay.width(), overlay.height()
        return np.array([(x, y, x + width, y + height) for x, y in corners], float)


def _neighbourhood(scene: Scene, emphasis: Emphasis) -> Floats:
    """The selection's neighbours, and the pieces of the edges that lead to them."""
    if not (edges := emphasis.inputs.edges | emphasis.users.edges):
        return np.empty((0, 4))
    _, points = flattened(scene.edges, ints(islice(edges, _MAX_COMPARED)), _EDGE_STEPS)
    ends = points[:, :-1], points[:, 1:]
    pieces = np.concatenate([np.minimum(*ends), np.maximum(*ends)], axis=2).reshape(-1, 4)
    boxes = ints(islice(emphasis.inputs.boxes | emphasis.users.boxes, _MAX_COMPARED))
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
