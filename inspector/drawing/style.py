"""The choices that suit an exported picture to a slide."""

from __future__ import annotations

from dataclasses import replace
from functools import cache
from typing import NamedTuple

from inspector.drawing.picture import Picture
from inspector.drawing.theme import Theme, load_theme


class PictureStyle(NamedTuple):
    """The theme, the background and the title of an exported picture."""

    theme: str = "light"
    is_transparent: bool = False
    title: str | None = None
    """None keeps the picture's own title, and an empty one leaves it out."""

    def apply(self, picture: Picture) -> Picture:
        title = picture.title.replace("`", "") if self.title is None else self.title
        theme = _on_plain_background(self.theme)
        return replace(picture, theme=theme, title=title, is_transparent=self.is_transparent)


@cache
def _on_plain_background(name: str) -> Theme:
    """The light theme's canvas is grey, which would show as a box on a white slide."""
    theme = load_theme(name)
    return replace(theme, chrome=replace(theme.chrome, canvas=theme.chrome.window))
