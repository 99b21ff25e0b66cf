from math import prod
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector.drawing.figures import figure_of
from inspector.drawing.figures.figure import format_ids
from inspector.drawing.painter import Rect
from inspector.drawing.svg import exhibit_svg
from inspector.drawing.theme import load_theme
from inspector.drawing.tiles import TileGrid, TileSlice
from inspector.passes.exhibits import Devices, Tone
from tests.support.made_scenes import tiles

THEME = load_theme()
AREA = Rect(0, 0, 300, 200)
MESH = ((0, 1, 2, 3), (4, 5, 6, 7))

cuts = st.lists(st.tuples(st.integers(0, 20), st.integers(1, 4)), max_size=4)
values = st.builds(
    lambda cuts, copies: tiles([size for size, _ in cuts], [k for _, k in cuts], copies),
    cuts,
    st.integers(1, 3),
)


def texts(exhibit):
    svg = ElementTree.fromstring(exhibit_svg(exhibit, THEME))
    return ["".join(text.itertext()) for text in svg.findall("{*}text")]


@given(values)
def test_a_slice_covers_its_area_and_each_tile_is_found_where_it_is_drawn(value):
    grid = TileGrid(TileSlice.of(value), AREA)
    assert sum(tile.rect.width * tile.rect.height for tile in grid) == pytest.approx(300 * 200)
    assert all(grid.tile_at(*tile.rect.centre) == tile for tile in grid)


@given(values)
def test_the_tiles_of_all_devices_hold_each_element_once_per_copy(value):
    devices = [device for holders in value.holders for device in holders]
    held = [
        TileGrid(TileSlice.of(value).through_device(device), AREA).selected_tile()
        for device in devices
    ]
    assert all(device in tile.holders for device, tile in zip(devices, held, strict=True))
    elements = sum(prod(map(len, tile.ranges)) for tile in held)
    assert elements == prod(value.shape) * len(value.holders[0])


@given(values)
def test_any_value_is_drawn_with_its_count_of_tiles(value):
    assert texts(value)[-1].startswith(f"{len(value.holders)} tile")


def test_the_dimensions_that_are_cut_are_those_shown():
    view = TileSlice.of(tiles((8, 8, 8, 8), (2, 1, 4, 1)))
    assert (view.down, view.across) == (0, 2)


def test_tiles_show_devices_bytes_and_ranges():
    assert set(texts(tiles((4096, 1024), (2, 1), copies=4))) >= {
        *("0–3", "4–7", "8 MiB", "[2048:4096, 0:1024]", "2048"),
        "2 tiles of 8 MiB, replicated on 4 devices",
    }


def test_uneven_and_empty_tiles_are_exact():
    shown = texts(tiles((5,), (4,)))
    assert {"[4:5]", "4 B", "empty", "4 tiles of up to 8 B"} <= set(shown)


def test_thousands_of_tiles_along_one_dimension_make_a_small_picture():
    assert len(exhibit_svg(tiles((65536, 8), (4096, 1)), THEME)) < 20_000


def test_a_device_is_described_with_its_place_group_and_partners():
    exhibit = Devices("", MESH, "replica", "partition", ((0, 4), (1, 5)), ((5, 6), (1, 5)))
    assert figure_of(exhibit, THEME).hit_test(75, 90, 200) == (
        5,
        "Device 5\nreplica 1, partition 1\nGroup 1: 1, 5\nSends to 6\nReceives from 1",
    )


def test_an_arrow_past_the_last_device_is_a_fault():
    red = THEME.swatch(Tone.FAULT).stroke
    assert red not in exhibit_svg(Devices("", MESH, arrows=((7, 0), (3, 3))), THEME)
    assert red in exhibit_svg(Devices("", MESH, arrows=((7, 8),)), THEME)


@pytest.mark.parametrize("rows", [(), ((0,),), (tuple(range(4096)),), tuple(zip(range(4096)))])
def test_any_count_of_devices_fits_a_panel(rows):
    assert figure_of(Devices("", rows), THEME).height(260) <= 320


def test_runs_of_ids_are_joined():
    assert format_ids((0, 1, 2, 3, 8, 9, 12)) == "0–3, 8, 9, 12"
    assert format_ids(range(0, 64, 4), limit=2) == "0, 4, …"
