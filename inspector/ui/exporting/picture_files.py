"""Writes a picture in the format that a file's name asks for. Only PNG and PDF load Qt."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from inspector.errors import OptionError
from inspector.files.saving import STANDARD_STREAM, save
from inspector.ui.system import require_qt

if TYPE_CHECKING:
    from inspector.drawing.picture import Picture


class PictureFormat(NamedTuple):
    """A file format that a picture can be saved in."""

    title: str
    encode: Callable[[Picture], bytes | str]


def _svg(picture: Picture) -> str:
    from inspector.drawing.svg import scene_svg

    return scene_svg(picture)


def _dot(picture: Picture) -> str:
    from inspector.drawing.dot import scene_dot

    return scene_dot(picture)


def _png(picture: Picture) -> bytes:
    require_qt()
    from inspector.ui.exporting.painting import picture_png

    return picture_png(picture)


def _pdf(picture: Picture) -> bytes:
    require_qt()
    from inspector.ui.exporting.painting import picture_pdf

    return picture_pdf(picture)


FORMATS = {
    ".png": PictureFormat("PNG image", _png),
    ".svg": PictureFormat("SVG drawing", _svg),
    ".pdf": PictureFormat("PDF document", _pdf),
    ".dot": PictureFormat("Graphviz graph", _dot),
}


def format_of(path: Path) -> PictureFormat:
    if str(path) == STANDARD_STREAM:
        return FORMATS[".svg"]
    if (found := FORMATS.get(path.suffix.lower())) is None:
        raise OptionError(
            f"the format of {path} is not known. End its name in one of {', '.join(FORMATS)}."
        )
    return found


def save_picture(picture: Picture, path: Path) -> None:
    save(path, format_of(path).encode(picture))
