"""How large a graph is shown to a class, in a presentation or on a slide."""

from __future__ import annotations

from inspector.layout import metrics
from inspector.layout.scene import Scene
from inspector.ui.canvas.camera import MIN_READABLE_SCALE

CAPTION_PIXELS = 18
"""As in `presentation.qss`."""
_CAPTION_SCALE = CAPTION_PIXELS / metrics.TITLE_FONT
"""The zoom at which a node's title is as large as a caption."""
_MIN_SCALE, _MAX_SCALE = 1.05, 1.9
"""The whole graph, or its whole width, is shown if that needs a zoom between these."""


def class_scale(
    scene: Scene, width: float, height: float, *, is_overview: bool, screen: float = 1
) -> float:
    """The zoom for an area: that of the captions, unless one near it leaves less out of view.

    In an overview there is nothing to point at, so the whole graph matters more than large text.
    `screen` is how much larger than usual everything is.
    """
    across = width / max(scene.width, 1) / screen
    whole = min(across, height / max(scene.height, 1) / screen)
    if whole >= (MIN_READABLE_SCALE if is_overview else _MIN_SCALE):
        return screen * min(whole, _MAX_SCALE)
    return screen * (min(across, _CAPTION_SCALE) if across >= _MIN_SCALE else _CAPTION_SCALE)
