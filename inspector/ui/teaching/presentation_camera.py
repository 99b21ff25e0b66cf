"""Camera moves for presentations and replays."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from inspector.drawing.emphasis import SceneItem
from inspector.drawing.painter import Rect
from inspector.drawing.picture import Picture
from inspector.layout import metrics
from inspector.ui.canvas.camera import MIN_READABLE_SCALE, Camera, Viewport
from inspector.ui.canvas.scene_view import MIN_SHRINK, SceneView
from inspector.ui.teaching.framing import class_scale
from inspector.ui.teaching.presentation_style import screen_scale

_STEP_MARGIN = 70
_MARGIN = 12
_HEADROOM = 16


class PresentationCamera:
    """Enlarges the view for a presentation, and keeps each step of a replay in it."""

    def __init__(self, canvas: SceneView) -> None:
        self.is_enlarged = False
        self._canvas = canvas
        self._chosen_scale = 0.0
        """The last zoom that was chosen here. Any other is the presenter's, and is kept."""

    def reset(self) -> None:
        """Go to the usual zoom for a presentation, or for the window."""
        self._frame(self._canvas.selection, None if self.is_enlarged else (MIN_READABLE_SCALE, 1))

    def refit(self) -> None:
        """Zoom to suit the canvas's current size."""
        usual = MIN_READABLE_SCALE, max(self._canvas.viewport().scale, 1)
        self._frame(self._canvas.selection, None if self.is_enlarged else usual)

    def follow_resize(self, *, is_replaying: bool) -> None:
        is_own_zoom = self._canvas.viewport().scale == self._chosen_scale
        if is_own_zoom if self.is_enlarged else is_replaying:
            self.refit()

    def show_overview(self) -> None:
        self._frame((), None)

    def show(self, item: SceneItem) -> None:
        """Centre an item, at the size of a presentation."""
        self._frame([item], None)

    def follow(self, step: SceneItem) -> None:
        """Bring a step into view with a margin, so that the next few steps need no move."""
        camera, picture = self._canvas.camera, self._canvas.picture
        if camera is None or picture is None:
            return
        scale, whole = camera.viewport.scale, Rect(0, 0, camera.scene.width, camera.scene.height)
        wanted = (
            picture.rect(step).expanded(_STEP_MARGIN).intersected(whole),
            self._subject(camera, [step]),
        )
        is_in_view = all(map(camera.shows, wanted))
        if self.is_enlarged and scale == self._chosen_scale:
            if not is_in_view or scale != self._class_scale(camera):
                self.show(step)
        elif scale < MIN_READABLE_SCALE:
            self._canvas.ensure_visible(step)
        elif not is_in_view:
            self._frame([step], (scale, scale))

    def _frame(self, items: Sequence[SceneItem], limits: tuple[float, float] | None) -> None:
        """Centre the items or the top. Without limits, the zoom is that of a presentation."""

        def aim(camera: Camera) -> Viewport:
            if limits:
                scale = min(max(_fitting_scale(camera), limits[0]), limits[1])
            else:
                scale = self._class_scale(camera, is_overview=not items)
                scale = self._shrunk_for_path(camera, items, scale)
            zoomed = replace(camera, viewport=camera.viewport._replace(scale=scale))
            viewport = zoomed.centred_on(self._subject(zoomed, items))
            if not limits:
                self._chosen_scale = viewport.scale
            return viewport

        self._canvas.aim_at(aim)

    def _class_scale(self, camera: Camera, *, is_overview: bool = False) -> float:
        room, screen = (camera.width, camera.height - _HEADROOM), screen_scale(self._canvas)
        return class_scale(camera.scene, *room, is_overview=is_overview, screen=screen)

    def _shrunk_for_path(self, camera: Camera, items: Sequence[SceneItem], scale: float) -> float:
        """A slightly smaller zoom, if that is all it takes to show the highlighted path."""
        if not (items and (picture := self._canvas.picture)):
            return scale
        path = self._with_path(picture, items[0]).expanded(_MARGIN + 1)
        fitting = min(camera.width / path.width, camera.height / path.height)
        return fitting if scale * MIN_SHRINK <= fitting < scale else scale

    def _subject(self, camera: Camera, items: Sequence[SceneItem]) -> Rect:
        """The first item, and with it the highlighted path if all of that fits."""
        if not (items and (picture := self._canvas.picture)):
            return _start_of(camera)
        own, both = picture.rect(items[0]), self._with_path(picture, items[0])
        room = camera.area.expanded(-_MARGIN)
        return both if both.width <= room.width and both.height <= room.height else own

    def _with_path(self, picture: Picture, item: SceneItem) -> Rect:
        path = picture.scene.boxes.rects[list(self._canvas.emphasis.path.boxes)]
        rects = np.vstack([picture.rect(item), path])
        return Rect(*rects[:, :2].min(axis=0).tolist(), *rects[:, 2:].max(axis=0).tolist())


def _fitting_scale(camera: Camera) -> float:
    scene = camera.scene
    return min(camera.width / max(scene.width, 1), camera.height / (scene.height + _HEADROOM))


def _start_of(camera: Camera) -> Rect:
    """The middle one of the boxes that come first, since a wide graph's top may be mostly empty."""
    rects, along = camera.scene.boxes.rects, int(not camera.scene.is_left_to_right)
    if not len(rects):
        return Rect(0, 0, 0, 0)
    first = rects[rects[:, along] <= rects[:, along].min() + metrics.BOX_HEIGHT]
    return Rect(*first[np.argsort(first[:, 1 - along])[len(first) // 2]].tolist())
