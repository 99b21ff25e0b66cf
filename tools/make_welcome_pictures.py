"""Draws the pictures of the welcome page again, from the graphs that they open."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from inspector.api import check, load
from inspector.drawing.layers import VisibleRows, draw_scene
from inspector.drawing.painter import Rect
from inspector.drawing.picture import Picture
from inspector.drawing.theme import THEME_NAMES, load_theme
from inspector.files.bundled import examples
from inspector.model.queries.slides import lesson_slides
from inspector.model.state import picking
from inspector.model.teaching.lesson_file import shipped_lessons
from inspector.model.worker.context import WorkerContext
from inspector.ui.canvas.qt_painter import painting
from inspector.ui.frame.welcome import FEATURED_EXAMPLES, PICTURE_SIZE, PICTURES

SCALE = 1.5
"""This makes a picture twice the size of its card, for screens of high density."""
CENTRES = {
    "softmax_over_batch": ("%1", 0, -85),
    "accidental_all_gather": ("%1", 0, -27),
    "add_exp_squeeze": ("grown", -23, -7),
}
"""The value that each example's picture is centred on, and an offset from it."""


def subjects() -> Iterator[tuple[str, Picture, Rect]]:
    """Each picture's name and scene, and a rectangle at its centre."""
    for example in examples():
        if (name := example.path.stem) in FEATURED_EXAMPLES:
            graph, (value, right, down) = load(example.path), CENTRES[name]
            result = check(graph, example.pass_name, **example.options).result
            picture = graph.pictures.overview(result)
            node = result.graph.producer[result.names.find(value)]
            item = picking.item_of_node(picture.scene, node)
            yield name, picture, picture.rect(item).translated(right, down)
    name, lesson = next(iter(shipped_lessons().items()))
    slide = next(slide for slide in lesson_slides(WorkerContext(), lesson)[2:] if slide.place)
    picture = Picture(
        slide.scene, slide.colouring, path=picking.joined(slide.highlights), fault=False
    )
    yield name, picture, picture.rect(picking.items_of(slide.scene, slide.place)[0])


def draw(picture: Picture, centre: Rect) -> QImage:
    area = Rect.from_centre(*centre.centre, PICTURE_SIZE.width(), PICTURE_SIZE.height())
    image = QImage(PICTURE_SIZE * SCALE, QImage.Format.Format_RGB32)
    with painting(image) as painter:
        painter.qt.scale(SCALE, SCALE)
        painter.qt.translate(-area.left, -area.top)
        painter.rect(area.expanded(1), picture.theme.chrome.canvas)
        draw_scene(painter, picture, VisibleRows.of(picture.scene, area), picture.emphasis)
    return image


def main() -> None:
    QApplication(["make_welcome_pictures", "-platform", "offscreen"])
    PICTURES.mkdir(exist_ok=True)
    for name, picture, centre in subjects():
        for theme in THEME_NAMES:
            image = draw(replace(picture, theme=load_theme(theme)), centre)
            image.save(str(PICTURES / f"{name}-{theme}.png"))


if __name__ == "__main__":
    main()
