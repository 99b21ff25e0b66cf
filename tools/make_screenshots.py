"""Takes the manual's screenshots again from the real window, and joins them for the README."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from PIL import Image

from benchmarks.graphs import RECIPES
from inspector.files.bundled import EXAMPLES
from inspector.model.queries.opening import DocumentSource
from inspector.model.state.session import Session
from inspector.model.teaching.lesson_file import shipped_lessons
from inspector.model.worker.context import Run
from inspector.ui.application import take_screenshot

IMAGES = Path(__file__).resolve().parent.parent / "docs" / "images"
FRAME_MS = 4500


def analysed(graph: Path, pass_name: str) -> Session:
    session = Session()
    session.open(DocumentSource(str(graph)), Run(pass_name, {}))
    return session


def one_fault_in_many_layers() -> Session:
    session = Session()
    session.open(DocumentSource("transformer.hlo", RECIPES["faulty_10k.hlo"]()), Run("batch", {}))
    return session


def at_lesson_page(lesson: str, page: int) -> Session:
    session = Session()
    session.lesson.start(shipped_lessons()[lesson])
    session.client.wait()
    session.lesson.turn(page - 1)
    return session


def capture(session: Session, path: Path) -> Image.Image:
    take_screenshot(session, path)
    with Image.open(path) as taken:
        return taken.convert("RGB")


def in_one_palette(images: list[Image.Image]) -> list[Image.Image]:
    """A palette makes a picture a third of the size, and an animated PNG has only one."""
    width, height = images[0].size
    stacked = Image.new("RGB", (width, height * len(images)))
    for number, image in enumerate(images):
        stacked.paste(image, (0, number * height))
    # This method keeps the colours of small areas, such as tiles.
    reduced = stacked.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=1)
    return [reduced.crop((0, top, width, top + height)) for top in range(0, stacked.height, height)]


def main() -> None:
    scenes = {
        "batch": one_fault_in_many_layers,
        "sharding": partial(analysed, EXAMPLES / "sharding/accidental_all_gather.mlir", "sharding"),
        "fusion": partial(analysed, EXAMPLES / "fusion/blocked.relax", "fusion"),
        "lesson": partial(at_lesson_page, "propagation", page=5),
    }
    paths = [IMAGES / f"{name}.png" for name in scenes]
    images = [
        capture(make_session(), path)
        for make_session, path in zip(scenes.values(), paths, strict=True)
    ]
    first, *rest = in_one_palette(images)
    for frame, path in zip([first, *rest], paths, strict=True):
        frame.save(path, optimize=True)
    first.save(IMAGES / "tour.png", save_all=True, append_images=rest, duration=FRAME_MS)


if __name__ == "__main__":
    main()
