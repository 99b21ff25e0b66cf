"""Puts the legend, the minimap and the breadcrumb in the canvas's corners, out of the way."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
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


_LEGEND_CORNERS = (_Corner(False, True), _Corner(True, False), _Corner(False, False))
"""Best first. The fourth is the minimap's."""
_MINIMAP_CORNERS = (_Corner(True, True), *_LEGEND_CORNERS)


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
        self._legend_corner = _LEGEND_CORNERS[0]

    def arrange(self, camera: Camera | None) -> None:
        legend, minimap = self._legend, self._minimap
        self._breadcrumb.move(_INSET, _INSET - 4)
        self._breadcrumb.setVisible(camera is not None)
        if camera is None:
            legend.hide()
            minimap.hide()
            return
        taken = camera.projection.of_rows(self.selection)
        corners = self._legend_corners(camera, taken)
        if self._place(legend, corners if self.wants_legend else (), taken):
            self._legend_corner = corners[0]
            taken = np.vstack([taken, self._rect(legend, corners[0])])
        minimap.show_area(camera.area)
        whole = Rect(0, 0, camera.scene.width, camera.scene.height).expanded(-_INSET)
        is_wanted = self.wants_minimap and not camera.shows(whole)
        if not minimap.is_dragged:
            self._place(minimap, _MINIMAP_CORNERS if is_wanted else (), taken)

    def show_scope(self, scene: Scene, outline: int) -> None:
        crumbs = []
        while outline != NONE:
            crumbs.append((outline, scene.outlines.titles[outline]))
            outline = int(scene.outlines.parents[outline])
        if self.root_name:
            crumbs.append((NONE, self.root_name))
        self._breadcrumb.show_crumbs(crumbs[::-1], self._canvas.width() - 4 * _INSET)

    def place_legend(self, camera: Camera) -> Viewport:
        """Give the legend the corner where it hides least, and return the view that goes with it.

        It stays there while the user pans, unless the selection comes that way.
        """
        choices = [(camera, corner) for corner in _LEGEND_CORNERS]
        if self.wants_legend:
            choices += [(self._shifted_away(camera, corner), corner) for corner in _LEGEND_CORNERS]
        camera, self._legend_corner = min(choices, key=lambda one: self._covered_area(*one))
        return camera.viewport

    def dodge(self, camera: Camera) -> None:
        """Move the legend, which has grown, if it would hide less in another corner."""
        corners = (self._legend_corner, *_LEGEND_CORNERS)
        self._legend_corner = min(corners, key=partial(self._covered_area, camera))

    def _legend_corners(self, camera: Camera, taken: Floats) -> Sequence[_Corner]:
        """The corner that the legend has if that is free, or else the free ones, best first."""
        if self._is_free(self._legend, self._legend_corner, taken):
            return [self._legend_corner]
        free = (one for one in _MINIMAP_CORNERS if self._is_free(self._legend, one, taken))
        return sorted(free, key=partial(self._covered_area, camera))

    def _place(self, overlay: QWidget, corners: Sequence[_Corner], taken: Floats) -> bool:
        """Show an overlay in the first of those corners that is free, and say if there was one."""
        corner = next((one for one in corners if self._is_free(overlay, one, taken)), None)
        if corner:
            overlay.move(*map(round, self._rect(overlay, corner)[:2]))
        overlay.setVisible(corner is not None)
        return corner is not None

    def _is_free(self, overlay: QWidget, corner: _Corner, taken: Floats) -> bool:
        fits = overlay.height() + self._breadcrumb.height() + 2 * _INSET <= self._canvas.height()
        rect = self._rect(overlay, corner).expanded(_CLEARANCE)
        return fits and not len(overlapping(taken, rect))

    def _shifted_away(self, camera: Camera, corner: _Corner) -> Camera:
        """The camera moved so that any spare width is on the legend's side."""
        _, y, scale = camera.viewport
        x, spare = camera.scene.width / 2, camera.width - camera.scene.width * scale
        if spare <= 0:
            return camera
        shift = min(spare, self._legend.width() + _INSET) / 2 / scale
        return replace(
            camera, viewport=Viewport(x + (shift if corner.is_right else -shift), y, scale)
        )

    def _covered_area(self, camera: Camera, corner: _Corner) -> float:
        area = camera.projection.rect_to_scene(self._rect(self._legend, corner))
        parts = camera.scene.boxes.rects, camera.scene.labels.rects
        rects = np.concatenate([part[overlapping(part, area)] for part in parts])
        sides = np.minimum(rects[:, 2:], area[2:]) - np.maximum(rects[:, :2], area[:2])
        return float(sides.prod(axis=1).sum())

    def _rect(self, overlay: QWidget, corner: _Corner) -> Rect:
        """The pixels that an overlay would take in a corner."""
        room = self._canvas.size() - overlay.size()
        below_breadcrumb = _INSET + (0 if corner.is_right else self._breadcrumb.height())
        left = room.width() - _INSET if corner.is_right else _INSET
        top = room.height() - _INSET if corner.is_bottom else below_breadcrumb
        return Rect.from_size(left, top, overlay.width(), overlay.height())
