import subprocess
import sys

import pytest
from PySide6.QtGui import QColor, QImage

from inspector.drawing.theme import load_theme
from inspector.errors import InspectorError
from inspector.passes.exhibits import Tone
from inspector.ui.launch import launch
from inspector.ui.system import require_qt, wanted_platforms
from tests.support.sessions import CENTRED


@pytest.fixture
def graph(tmp_path):
    path = tmp_path / "graph.hlo"
    path.write_text(CENTRED)
    return path


def test_a_screenshot_waits_for_the_colours(qapp, graph, tmp_path):
    assert launch([graph], pass_name="batch", screenshot=tmp_path / "shot.png") == 0
    image = QImage(str(tmp_path / "shot.png"))
    x = image.width() * 9 // 20
    middle = {image.pixelColor(x, y).rgb() for y in range(150, image.height() - 200)}
    assert QColor(load_theme().swatch(Tone.FAULT).fill).rgb() in middle


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_screenshot_whose_name_is_not_unicode(qapp, graph, tmp_path):
    assert launch([graph], screenshot=(shot := tmp_path / "mod\udce8le.png")) == 0
    assert shot.read_bytes().startswith(b"\x89PNG")
    assert set(tmp_path.iterdir()) == {graph, shot}


def test_a_screenshot_with_a_bad_option_raises_and_writes_nothing(qapp, graph, tmp_path):
    options = {"batch": ("nobody:0",)}
    with pytest.raises(InspectorError, match="nobody"):
        launch([graph], pass_name="batch", options=options, screenshot=tmp_path / "shot.png")
    assert list(tmp_path.iterdir()) == [graph]


@pytest.mark.parametrize(
    ("environment", "platforms"),
    [
        ({}, []),
        ({"DISPLAY": ":0"}, ["xcb"]),
        ({"DISPLAY": ":0", "WAYLAND_DISPLAY": "wayland-0"}, ["wayland", "xcb"]),
        ({"QT_QPA_PLATFORM": "xcb"}, []),
        ({"QT_QPA_PLATFORM": "vnc"}, ["vnc"]),
    ],
)
def test_only_platforms_with_a_display_are_tried(monkeypatch, environment, platforms):
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr("os.environ", environment)
    assert wanted_platforms() == platforms


def test_without_a_display_the_other_commands_are_named(monkeypatch, graph):
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr("os.environ", {})
    with pytest.raises(InspectorError, match=r"no display.*render"):
        launch([graph])


def test_a_missing_library_is_named_with_the_packages_to_install(monkeypatch):
    def fail(name):
        raise ImportError("libEGL.so.1: cannot open shared object file: No such file or directory")

    monkeypatch.setattr("inspector.ui.system.import_module", fail)
    with pytest.raises(
        InspectorError, match=r"libEGL\.so\.1 is missing.*apt-get install .*libegl1"
    ):
        require_qt()


def test_the_first_picture_waits_for_no_library_that_it_does_not_use(graph, tmp_path):
    code = (
        "import sys; from inspector.cli import run; "
        "assert run(sys.argv[1:]) == 0; print(*sys.modules)"
    )
    command = [sys.executable, "-c", code, graph, "--screenshot", tmp_path / "shot.png"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "PySide6.QtWidgets" in loaded
    assert {"networkx", "onnx", "pygraphviz", "numpy.ma"}.isdisjoint(loaded)
    panels = {name.removeprefix("inspector.ui.panels.") for name in loaded}
    assert {"chart", "parameters", "source", "tables"}.isdisjoint(panels)
