import os
import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtGui import QImage

from inspector.drawing.picture import Picture
from inspector.drawing.theme import load_theme
from inspector.errors import InspectorError
from inspector.passes.exhibits import Tone
from inspector.ui.exporting import painting
from inspector.ui.exporting.picture_files import save_picture
from tests.support import made_scenes as scenes
from tests.support.pixels import count_of

FAULT = load_theme().swatch(Tone.FAULT)


@pytest.fixture
def picture(qapp):
    scene = scenes.model_scene()
    return Picture(scene, scenes.model_colouring(scene), title="model")


@pytest.mark.parametrize(
    ("name", "start"),
    [("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF"), ("a.svg", b"<svg"), ("a.dot", b"digraph")],
)
def test_the_suffix_chooses_the_format(picture, tmp_path, name, start):
    save_picture(picture, tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)


def test_the_legend_is_beside_the_graph(picture):
    image = painting.picture_image(picture)
    legend = image.copy(0, 0, image.width() - 2 * int(picture.scene.width), image.height())
    assert 0 < count_of(FAULT.fill, legend) < 2000 < count_of(FAULT.fill, image)


def test_a_vast_graph_gives_an_image_of_bounded_size_that_shows_its_fault(qapp):
    scene = scenes.grid_scene(10_000, 2)
    colouring = scenes.plain_paint(
        scene, [scenes.FAULT if row == 9000 else 0 for row in range(20_000)]
    )
    image = painting.picture_image(Picture(scene, colouring))
    assert image.height() < 16_384
    assert count_of(FAULT.stroke, image.copy(0, 1000, image.width(), 15_000)) > 40


@pytest.mark.parametrize(
    ("name", "cause"), [("a.gif", "End its name in"), ("no/a.png", "cannot be")]
)
def test_a_bad_name_is_refused_with_its_cause(picture, tmp_path, name, cause):
    with pytest.raises(InspectorError, match=cause):
        save_picture(picture, tmp_path / name)


def test_neither_a_display_nor_an_application_is_needed(tmp_path):
    script = (
        "import sys, pathlib, tests.support.made_scenes as scenes;"
        "import inspector.ui.exporting.painting as painting;"
        "from inspector.ui.exporting.picture_files import save_picture;"
        "save_picture(painting.Picture(scenes.model_scene()), pathlib.Path(sys.argv[1]))"
    )
    unset = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    env = {name: value for name, value in os.environ.items() if name not in unset}
    command = [sys.executable, "-c", script, tmp_path / "a.png"]
    subprocess.run(command, check=True, env=env, cwd=Path(__file__).parents[3])
    assert QImage(str(tmp_path / "a.png")).height() == 2 * scenes.model_scene().height
