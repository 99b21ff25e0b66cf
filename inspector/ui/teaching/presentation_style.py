"""The sizes of text in presentation mode."""

from __future__ import annotations

import re

from PySide6.QtWidgets import QWidget

from inspector.files.bundled import RESOURCES

_SCREEN_WIDTH, _SCREEN_HEIGHT = 1280, 720
"""The screen that the sizes are given for."""


def screen_scale(widget: QWidget) -> float:
    """How much to enlarge a presentation, so that it looks the same on a screen of more pixels."""
    screen = widget.screen().size()
    return max(min(screen.width() / _SCREEN_WIDTH, screen.height() / _SCREEN_HEIGHT), 1)


def presentation_style(widget: QWidget) -> str:
    """The style sheet, with its sizes scaled for the widget's screen."""
    sheet = (RESOURCES / "presentation.qss").read_text(encoding="utf-8")
    scale = screen_scale(widget)
    return re.sub(r"\d+(?=px)", lambda size: str(round(int(size[0]) * scale)), sheet)
