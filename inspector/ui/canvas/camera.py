"""Which part of a scene is on screen, and where each command moves that to."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from inspector.drawing.layers import overlapping
from inspector.drawing.painter import Rect
from inspector.layout import metrics
from inspector.layout.scene import Floats, Scene

MIN_READABLE_SCALE = 0.72
"""The least scale at which every label can be read with ease."""
MAX_SCALE = 4.0

_READING_SCALE = 0.9
_MIN_OPENING_SCALE = 0.6
"""Titles can still be read, and the whole of a model says more than its top at full size."""
_MIN_SMALL_SCALE = 0.5
"""A small scene is shown whole at an even smaller scale."""
_MIN_TITLE_SCALE = 0.38
"""A small scene opens whole even if that leaves room for nothing but its boxes' titles."""
_HEADROOM = 14
"""Pixels above a scene's top that are left to the breadcrumb."""
_FIT_MARGIN = 10
_SCROLL_MARGIN = 40
"""Pixels between the window's edge and what is brought into view."""


class Viewport(NamedTuple):
    """A position and a zoom."""

    x: float
    y: float
    """The point of the scene that is in the middle."""
    scale: float


class Projection(NamedTuple):
    """From the scene to pixels."""

    scale_x: float
    scale_y: float
    shift_x: float
    shift_y: float

    def of_rows(self, rows: Floats) -> Floats:
        """Projects rectangles or segments: rows of two points."""
        projected: Floats = rows * (self[:2] * 2) + self[2:] * 2
        return projected

    def of_rect(self, rect: Rect) -> Rect:
        return Rect(*self.to_pixels(*rect[:2]), *self.to_pixels(*rect[2:]))

    def to_pixels(self, x: float, y: float) -> tuple[float, float]:
        return x * self.scale_x + self.shift_x, y * self.scale_y + self.shift_y

    def to_scene(self, x: float, y: float) -> tuple[float, float]:
        return (x - self.shift_x) / self.scale_x, (y - self.shift_y) / self.scale_y

    def rect_to_scene(self, pixels: Rect) -> Rect:
        return Rect(*self.to_scene(*pixels[:2]), *self.to_scene(*pixels[2:]))


@dataclass(frozen=True, slots=True)
class Camera:
    """A viewport on a scene in a widget of some size. Each move returns a new viewport."""

    scene: Scene
    width: int
    height: int
    viewport: Viewport

    @property
    def projection(self) -> Projection:
        """Shifts by whole pixels, so that borders stay sharp while panning."""
        x, y, scale = self.viewport
        shift = round(self.width / 2 - x * scale), round(self.height / 2 - y * scale)
        return Projection(scale, scale, *shift)

    @property
    def area(self) -> Rect:
        x, y, scale = self.viewport
        return Rect.from_centre(x, y, self.width / scale, self.height / scale)

    def shows(self, rect: Rect) -> bool:
        return self.area.intersected(rect) == rect

    @property
    def shows_whole(self) -> bool:
        """Some of the scene's margin may be out of view."""
        whole = Rect(0, 0, self.scene.width, self.scene.height)
        return self.shows(whole.expanded(-metrics.MARGIN / 2))

    def fitted(self) -> Viewport:
        width, height = max(self.scene.width, 1), max(self.scene.height, 1)
        # A scene's own margin shrinks with it, and would leave no room for a ring round a fault.
        across, down = self.width, self.height - _HEADROOM
        whole = min(1.0, max(across, 1) / width, max(down, 1) / height)
        margin = 2 * max(_FIT_MARGIN - metrics.MARGIN * whole, 0)
        scale = min(whole, max(across - margin, 1) / width, max(down - margin, 1) / height)
        return Viewport(width / 2, (height - _HEADROOM / scale) / 2, scale)

    @property
    def can_show_whole(self) -> bool:
        """Whether the scene can be read when it is fitted."""
        return self._fits(_MIN_SMALL_SCALE)

    def _fits(self, min_small_scale: float) -> bool:
        is_small = len(self.scene.boxes) <= metrics.SMALL_SCENE
        return self.fitted().scale >= (min_small_scale if is_small else _MIN_OPENING_SCALE)

    def initial(self) -> Viewport:
        """The whole scene if it is readable at that size, or else where it starts."""
        if self._fits(_MIN_TITLE_SCALE) or not len(self.scene.boxes):
            return self.fitted()
        # Most of a small graph says more than its first few boxes at full size.
        max_scale = MIN_READABLE_SCALE if len(self.scene.boxes) <= 2 * metrics.SMALL_SCENE else 1.0
        return self._at_start_of(Rect(0, 0, self.scene.width, self.scene.height), max_scale)

    def opening(self, outline: Rect) -> Viewport:
        """Bring a scope into view: whole if it is readable so, or else where it starts."""
        if self.shows(outline):
            return self.viewport
        scale, margin = self.viewport.scale, 2 * _SCROLL_MARGIN
        fit = min((self.width - margin) / outline.width, (self.height - margin) / outline.height)
        if fit < min(scale, _MIN_OPENING_SCALE):
            return self._at_start_of(outline, MIN_READABLE_SCALE)
        zoomed = replace(self, viewport=self.viewport._replace(scale=min(scale, fit)))
        return self._within_scene(zoomed.including(outline))

    def _at_start_of(self, rect: Rect, max_scale: float) -> Viewport:
        """The first boxes in a rectangle, with its whole breadth if that can be read."""
        along = int(not self.scene.is_left_to_right)
        across, sides = 1 - along, (self.width, self.height)
        fit = sides[across] / (rect.width, rect.height)[across]
        scale = min(max_scale, fit if fit >= _MIN_OPENING_SCALE else _READING_SCALE)
        rects = self.scene.boxes.rects[overlapping(self.scene.boxes.rects, rect)]
        middle = rect.centre[across]
        if fit < scale and len(rects):
            first = rects[rects[:, along] <= rects[:, along].min() + sides[along] / scale / 2]
            middles = np.sort(first[:, across] + first[:, 2 + across]) / 2
            middle = float(middles[len(middles) // 2])
        start = rect[along] + (sides[along] / 2 - _SCROLL_MARGIN) / scale
        x, y = (middle, start) if along else (start, middle)
        return self._within_scene(Viewport(x, y, scale))

    def centred_on(self, rect: Rect, lower: float = 0, *, must_fit: bool = False) -> Viewport:
        """Centre a rectangle, or the start of a long one, at a readable size.

        `lower` is how far below the middle it goes, as a share of the height. With `must_fit`, a
        narrow canvas shows all of its width, at a smaller size.
        """
        scale = self.viewport.scale
        if scale < _READING_SCALE:
            fitted, across = self.fitted(), self.width / max(self.scene.width, 1)
            if fitted.scale >= _MIN_OPENING_SCALE:
                return fitted
            scale = min(1.0, across) if across >= MIN_READABLE_SCALE else 1.0
        scale = min(scale, self._scale_across(rect)) if must_fit else scale
        x, y = rect.centre
        if self.scene.is_left_to_right and rect.width * scale > self.width:
            x = rect.left + (self.width / 2 - _SCROLL_MARGIN) / scale
        spare = self.height - rect.height * scale
        above = spare / 2 if 0 <= spare < 2 * _SCROLL_MARGIN else _SCROLL_MARGIN
        y = min(y - lower * self.height / scale, rect.top + (self.height / 2 - above) / scale)
        return self._within_scene(Viewport(x, y, scale))

    def widened_for(self, rect: Rect) -> Camera:
        """This camera, zoomed out if a rectangle is wider than the view."""
        scale = min(self.viewport.scale, self._scale_across(rect))
        return replace(self, viewport=self.viewport._replace(scale=scale))

    def _scale_across(self, rect: Rect) -> float:
        return max((self.width - 2 * _FIT_MARGIN) / max(rect.width, 1), _MIN_SMALL_SCALE)

    def including(self, rect: Rect) -> Viewport:
        """The least move that brings a rectangle into view, or else its top left corner."""
        if self.shows(rect):
            return self.viewport
        x, y, scale = self.viewport
        inner = self.area.expanded(-_SCROLL_MARGIN / scale)
        if inner.width < rect.width <= self.area.width:
            x = rect.centre[0]
        else:
            x += min(max(0, rect.right - inner.right), rect.left - inner.left)
        y += min(max(0, rect.bottom - inner.bottom), rect.top - inner.top)
        return Viewport(x, y, scale)

    def panned(self, right: float, down: float) -> Viewport:
        """Moves the picture by that many pixels."""
        x, y, scale = self.viewport
        return self.clamped(Viewport(x - right / scale, y - down / scale, scale))

    def zoomed(self, factor: float, pixel_x: float, pixel_y: float) -> Viewport:
        """Zoom, keeping the point under that pixel where it is."""
        x, y, old = self.viewport
        new = min(max(old * factor, min(self.fitted().scale / 2, old)), MAX_SCALE)
        change = 1 / old - 1 / new
        x, y = x + (pixel_x - self.width / 2) * change, y + (pixel_y - self.height / 2) * change
        return self.clamped(Viewport(x, y, new))

    def clamped(self, viewport: Viewport) -> Viewport:
        """Keeps some of the scene on screen, so that it cannot be lost."""
        x, y, scale = viewport
        reach_x, reach_y = (
            max(side / 2 - 2 * _SCROLL_MARGIN, 0) / scale for side in (self.width, self.height)
        )
        x = min(max(x, -reach_x), self.scene.width + reach_x)
        return Viewport(x, min(max(y, -reach_y), self.scene.height + reach_y), scale)

    def _within_scene(self, viewport: Viewport) -> Viewport:
        """Moves so as to waste no room beyond the scene's borders."""
        x, y, scale = viewport
        x = clamp_centre(x, 0, self.scene.width, self.width / scale)
        y = clamp_centre(y, -_HEADROOM / scale, self.scene.height, self.height / scale)
        return Viewport(x, y, scale)


def clamp_centre(centre: float, start: float, stop: float, span: float) -> float:
    """The nearest centre for a view of that span that wastes no room outside `start` to `stop`."""
    if stop - start <= span:
        return (start + stop) / 2
    return min(max(centre, start + span / 2), stop - span / 2)
