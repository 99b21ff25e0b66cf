"""Puts the legend, the minimap and the breadcrumb in the canvas's corners, out of the way."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from itertools import product
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from PySide6.QtWidgets import QWidget

from inspector.drawing.layers import overlapping
from inspector.drawing.painter import Rect
from inspector.layout.scene import NONE, Floats, Scene
from inspector.ui.canvas.camera import Camera, Viewport
from inspector.ui.canvas.overlays import Breadcrumb, LegendBox, Minimap

_INSET = 12
_CLEARANCE = 6
"""Pixels between an overlay and the selection, which its ring takes."""


class _Corner(NamedTuple):
    is_right: bool
    is_bottom: bool


_LEGEND_CORNERS = tuple(map(_Corner, (False, True, False, True), (True, False, False, True)))
"""Best first."""
_MINIMAP_CORNERS = (_LEGEND_CORNERS[-1], *_LEGEND_CORNERS[:-1])


class OverlayLayout:
    """Positions, shows and hides the canvas's overlays.

    Neither the legend nor the minimap ever covers the selection. Each goes to another corner, and
    is hidden while no corner is free, or while the canvas is too short for it.
    """

    def __init__(
        self, canvas: QWidget, legend: LegendBox, minimap: Minimap, breadcrumb: Breadcrumb
    ) -> None:
        self.wants_legend = self.wants_minimap = True
        self.root_name = ""
        self.selection: Floats = np.empty((0, 4))
        """The rectangles of the scene that must stay uncovered."""
        self._canvas = canvas
        self._legend = legend
        self._minimap = minimap
        self._breadcrumb = breadcrumb
        self._corners: dict[QWidget, _Corner] = {
            legend: _LEGEND_CORNERS[0],
            minimap: _MINIMAP_CORNERS[0],
        }

    def arrange(self, camera: Camera | None) -> None:
        """Each overlay keeps its corner while the user pans, unless the selection comes there."""
        self._breadcrumb.move(_INSET, _INSET - 4)
        self._breadcrumb.setVisible(camera is not None and self._needs_breadcrumb(camera))
        if camera is None:
            self._legend.hide()
            self._minimap.hide()
            return
        self._minimap.show_area(camera.area)
        taken, wanted = camera.projection.of_rows(self.selection), self._wanted(camera)
        for overlay, corner in self._corners.items():
            if overlay is self._minimap and self._minimap.is_dragged:
                continue
            free = [one for one in _LEGEND_CORNERS if self._is_free(overlay, one, taken)]
            if is_shown := overlay in wanted and bool(free):
                if corner not in free:
                    shown = _shown_rects(camera)
                    self._corners[overlay] = min(free, key=partial(self._covered, shown, overlay))
                rect = self._rect(overlay, self._corners[overlay])
                overlay.move(round(rect.left), round(rect.top))
                taken = np.vstack([taken, rect])
            overlay.setVisible(is_shown)

    def show_scope(self, scene: Scene, outline: int) -> None:
        crumbs = []
        while outline != NONE:
            crumbs.append((outline, scene.outlines.titles[outline]))
            outline = int(scene.outlines.parents[outline])
        if self.root_name:
            crumbs.append((NONE, self.root_name))
        self._breadcrumb.show_crumbs(crumbs[::-1], self._canvas.width() - 4 * _INSET)

    def choose_corners(self, camera: Camera, *, may_pan: bool) -> Viewport:
        """Put the overlays where they hide least, and return the view that goes with that."""
        wanted = self._wanted(camera)
        cameras = [camera, *(self._panned_aside(camera) if may_pan and wanted else ())]
        # Of equals the first is taken, so an overlay moves only if the view does, or for a gain.
        orders = [
            usual if may_pan else (self._corners[overlay], *usual)
            for overlay, usual in zip(
                self._corners, (_LEGEND_CORNERS, _MINIMAP_CORNERS), strict=True
            )
        ]
        choices = []
        for one in cameras:
            shown = _shown_rects(one)
            legend, minimap = (
                {c: self._covered(shown, overlay, c) if overlay in wanted else 0 for c in order}
                for overlay, order in zip(self._corners, orders, strict=True)
            )
            choices += [
                (legend[first] + minimap[second], one, first, second)
                for first, second in product(legend, minimap)
                if first != second or len(wanted) < 2
            ]
        _, camera, self._corners[self._legend], self._corners[self._minimap] = min(
            choices, key=itemgetter(0)
        )
        return camera.viewport

    def _needs_breadcrumb(self, camera: Camera) -> bool:
        """The name of the root alone is not worth hiding a box for."""
        crumb = self._breadcrumb
        pixels = Rect.from_size(crumb.x(), crumb.y(), crumb.width(), crumb.height())
        area = camera.projection.rect_to_scene(pixels)
        return len(crumb.crumbs) > 1 or not len(overlapping(camera.scene.boxes.rects, area))

    def _wanted(self, camera: Camera) -> list[QWidget]:
        needs_map = self.wants_minimap and not camera.shows_whole
        wishes = (self._legend, self.wants_legend), (self._minimap, needs_map)
        return [overlay for overlay, is_wished in wishes if is_wished and self._fits(overlay)]

    def _fits(self, overlay: QWidget) -> bool:
        return overlay.height() + self._breadcrumb.height() + 2 * _INSET <= self._canvas.height()

    def _is_free(self, overlay: QWidget, corner: _Corner, taken: Floats) -> bool:
        return not len(overlapping(taken, self._rect(overlay, corner).expanded(_CLEARANCE)))

    def _panned_aside(self, camera: Camera) -> list[Camera]:
        """Views that leave room for the legend at either side, with the same boxes all in view."""
        shown, (x, y, scale) = _shown_rects(camera), camera.viewport
        if not len(shown):
            return []
        left, right = shown[:, 0].min(), camera.width - shown[:, 2].max()
        if min(left, right) < 0:
            return []
        room = self._legend.width() + 2 * _INSET
        shifts = min(room - left, right - _INSET), -min(room - right, left - _INSET)
        return [
            replace(camera, viewport=Viewport(x - float(by) / scale, y, scale)) for by in shifts
        ]

    def _covered(self, shown: Floats, overlay: QWidget, corner: _Corner) -> int:
        """The area of those rectangles that an overlay would hide in a corner."""
        area = self._rect(overlay, corner)
        sides = np.minimum(shown[:, 2:], area[2:]) - np.maximum(shown[:, :2], area[:2])
        return int(sides.clip(0).prod(axis=1).sum())

    def _rect(self, overlay: QWidget, corner: _Corner) -> Rect:
        """The pixels that an overlay would take in a corner."""
        room = self._canvas.size() - overlay.size()
        below_breadcrumb = _INSET + (0 if corner.is_right else self._breadcrumb.height())
        left = room.width() - _INSET if corner.is_right else _INSET
        top = room.height() - _INSET if corner.is_bottom else below_breadcrumb
        return Rect.from_size(left, top, overlay.width(), overlay.height())


def _shown_rects(camera: Camera) -> Floats:
    """In pixels, the boxes and the labels that are level with the view."""
    level = camera.area._replace(left=0, right=camera.scene.width)
    tables = camera.scene.boxes.rects, camera.scene.labels.rects.reshape(-1, 4)
    rects = np.concatenate([table[overlapping(table, level)] for table in tables])
    return camera.projection.of_rows(rects)
