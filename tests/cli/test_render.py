import re

import pytest
from PySide6.QtGui import QImage

from inspector.cli import run
from inspector.drawing.theme import load_theme
from inspector.files.bundled import EXAMPLES

SHARDED = [str(EXAMPLES / "sharding" / "megatron_mlp.mlir"), "--run", "sharding"]
FAULTY = [str(EXAMPLES / "batch" / "softmax_over_batch.mlir"), "--run", "batch"]


@pytest.fixture
def render(qapp, tmp_path):
    def render(suffix, *arguments):
        path = tmp_path / f"out{suffix}"
        assert run(["render", *arguments, "-o", str(path)]) == 0
        return QImage(str(path)) if suffix == ".png" else path.read_text()

    return render


def texts(svg):
    return re.findall(r">([^<]*)</tspan>", svg)


@pytest.mark.parametrize(("flags", "argb"), [([], 0xFFFFFFFF), (["--transparent"], 0)])
def test_the_background_is_white_or_transparent_even_beside_a_fault(render, flags, argb):
    image = render(".png", *FAULTY, *flags)
    assert {image.pixel(1, 1), image.pixel(image.width() - 2, image.height() - 2)} == {argb}


def test_graphviz_is_told_of_a_transparent_background(render):
    assert 'bgcolor="transparent"' in render(".dot", *FAULTY, "--transparent")


def test_the_title_can_be_replaced_or_left_out(render):
    untitled = texts(render(".svg", *SHARDED, "--no-title"))
    assert any("megatron_mlp" in text for text in texts(render(".svg", *SHARDED)))
    assert not any("megatron_mlp" in text for text in untitled)
    assert {*texts(render(".svg", *SHARDED, "--title", "<Mine>"))} - {*untitled} == {"&lt;Mine&gt;"}


def test_a_long_title_is_wrapped(render):
    svg = render(".svg", *SHARDED, "--title", "word " * 30)
    assert " ".join(texts(svg)).count("word") == 30


def test_tiles_have_a_key_with_each_devices_colour(render):
    svg = render(".svg", *SHARDED)
    key = svg.partition("The device that holds a tile")[2]
    cells = re.findall(r'fill="(#\w+)"/>\n<text[^\n]*>(\d+)</tspan>', key)
    assert cells == [(load_theme().device(device), str(device)) for device in range(8)]
    assert "holds a tile" not in render(".svg", *FAULTY)


def test_a_graph_can_be_laid_out_across_the_page(render):
    down, across = (render(".png", *SHARDED, *flags) for flags in ([], ["--left-to-right"]))
    assert across.width() > down.width()
    assert across.height() < down.height()
