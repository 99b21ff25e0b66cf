from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QRect, Qt

from inspector.drawing.emphasis import Change, ItemKind, SceneItem
from inspector.drawing.painter import Rect
from inspector.drawing.theme import load_theme
from inspector.layout.scene import Family
from inspector.passes.exhibits import Tone
from inspector.ui.canvas.camera import MIN_READABLE_SCALE, Viewport
from inspector.ui.canvas.scene_queries import first_box
from tests.support import made_scenes as scenes
from tests.support.pixels import count_of, pixels

THEME = load_theme()
FAULT, SERIES = THEME.swatch(Tone.FAULT), THEME.swatch(Tone.SERIES)


def on_screen(canvas, item):
    return canvas.camera.projection.of_rect(canvas.picture.rect(item))


def grab(canvas):
    """Without the overlays, which repeat the graph's colours."""
    canvas.set_legend_visible(False)
    canvas.set_minimap_visible(False)
    return canvas.grab()


def test_a_small_graph_opens_whole_at_its_own_size_without_a_minimap(canvas):
    assert canvas.viewport().scale == 1
    assert canvas.legend.isVisible()
    assert not canvas.minimap.isVisible()


def test_a_small_graph_opens_whole_even_if_only_its_titles_fit(canvas):
    canvas.set_scene(scene := scenes.grid_scene(14, 2))
    canvas.resize(900, round(0.42 * scene.height))
    assert canvas.viewport().scale < 0.5
    assert canvas.camera.shows_whole


def test_a_large_graph_opens_readable_at_its_top_whatever_the_size_becomes(canvas):
    canvas.set_scene(scenes.grid_scene(500, 2))
    canvas.resize(700, 900)
    assert canvas.viewport().scale >= MIN_READABLE_SCALE
    assert 0 < on_screen(canvas, SceneItem(ItemKind.BOX, 0)).top < 60
    assert canvas.minimap.isVisible()


def test_centring_goes_to_reading_size(canvas):
    canvas.set_scene(scenes.grid_scene(500, 20))
    canvas.fit()
    canvas.centre_on(SceneItem(ItemKind.BOX, 5010))
    assert canvas.viewport().scale == 1
    assert on_screen(canvas, SceneItem(ItemKind.BOX, 5010)).centre == pytest.approx(
        (500, 300), abs=1
    )


def test_an_anchor_stays_where_it_was(canvas):
    old, new = SceneItem(ItemKind.BOX, scenes.ENCODER), SceneItem(ItemKind.OUTLINE, 0)
    before = on_screen(canvas, old)
    canvas.set_scene(scenes.model_scene(), anchor=(old, new))
    assert on_screen(canvas, new)[:2] == before[:2]


def test_a_view_that_is_kept_cannot_lose_a_smaller_scene(canvas):
    canvas.set_scene(scenes.grid_scene(500, 2))
    canvas.set_viewport(Viewport(200, 30_000, 1))
    canvas.set_scene(scenes.grid_scene(5, 2), keep_view=True)
    assert canvas.camera.area.contains(*canvas.picture.rect(SceneItem(ItemKind.BOX, 9)).centre)


def test_a_highlighted_path_dims_the_rest_but_never_a_fault(canvas):
    canvas.highlight_path(replace(scenes.PATH_TO_FAULT, boxes=scenes.ints([scenes.OUTPUT])))
    assert count_of(SERIES.fill, grab(canvas)) == 0
    assert count_of(FAULT.fill, grab(canvas)) > 5000
    canvas.highlight_path()
    assert count_of(SERIES.fill, grab(canvas)) > 5000


def test_a_new_paint_or_theme_keeps_the_view_and_the_selection(canvas):
    canvas.set_selection([SceneItem(ItemKind.BOX, 0)])
    canvas.zoom_in()
    before = canvas.viewport(), canvas.selection
    canvas.set_colouring(None)
    assert count_of(FAULT.fill, grab(canvas)) == 0
    canvas.set_theme(load_theme("dark"))
    assert count_of(load_theme("dark").chrome.canvas, grab(canvas)) > 100_000
    assert (canvas.viewport(), canvas.selection) == before


def test_lighting_a_device_fades_the_tiles_of_others(canvas):
    assert count_of(THEME.device(0), grab(canvas)) > 300
    canvas.highlight_device(1)
    assert count_of(THEME.device(0), grab(canvas)) == 0
    assert count_of(THEME.device(1), grab(canvas)) > 300


def test_a_change_is_marked_on_its_box_alone(canvas):
    before = pixels(grab(canvas))
    canvas.mark_changed({scenes.OUTPUT: Change.CHANGED})
    rows, _ = np.nonzero(pixels(grab(canvas)) != before)
    assert rows.mean() == pytest.approx(
        on_screen(canvas, SceneItem(ItemKind.BOX, scenes.OUTPUT)).top, abs=8
    )


@pytest.mark.parametrize(("rows", "columns"), [(30, 3), (500, 200), (100_000, 1)])
def test_one_fault_and_one_colour_can_be_seen_however_far_out(canvas, rows, columns):
    scene, categories = scenes.grid_scene(rows, columns), np.zeros(rows * columns, np.int64)
    categories[[len(categories) // 4, len(categories) // 2]] = scenes.BATCHED, scenes.FAULT
    canvas.set_scene(scene, scenes.plain_paint(scene, categories))
    assert count_of(FAULT.stroke, canvas.minimap.grab()) >= 20
    canvas.fit()
    assert count_of(FAULT.stroke, grab(canvas)) >= 40
    assert count_of(SERIES.stroke, grab(canvas)) >= 2


def test_a_deep_model_is_a_ribbon_and_not_a_hair_when_it_fits(canvas):
    scene = scenes.grid_scene(10_000, 1)
    canvas.set_scene(scene, scenes.plain_paint(scene, np.full(10_000, scenes.BATCHED)))
    canvas.fit()
    assert count_of(SERIES.stroke, grab(canvas)) > 12 * 0.9 * canvas.height()


def test_the_last_op_of_a_deep_model_is_clear_of_the_border_when_it_fits(canvas):
    canvas.set_scene(scenes.grid_scene(10_000, 1))
    canvas.fit()
    assert 8 <= canvas.height() - on_screen(canvas, SceneItem(ItemKind.BOX, 9_999)).bottom <= 12


def test_from_far_off_the_title_of_a_scope_hides_no_box(canvas):
    scene = canvas.scene
    canvas.zoom(0.3)
    inside = scene.boxes.rects[scene.boxes.parents == 0]
    first = canvas.camera.projection.of_rect(Rect(*inside[inside[:, 1].argmin()]))
    left, top, right, bottom = map(round, first.expanded(-1))
    titled = pixels(grab(canvas))
    outlines = replace(scene.outlines, titles=[""] * len(scene.outlines.titles))
    canvas.set_scene(replace(scene, outlines=outlines), canvas.colouring, keep_view=True)
    differs = titled != pixels(grab(canvas))
    assert differs.any()
    assert not differs[top:bottom, left:right].any()


def test_a_click_on_the_minimap_goes_there(qtbot, canvas):
    canvas.set_scene(scenes.grid_scene(500, 2))
    qtbot.mouseClick(canvas.minimap, Qt.MouseButton.LeftButton)
    assert canvas.viewport().y == pytest.approx(canvas.scene.height / 2, rel=0.05)


def test_the_breadcrumb_follows_the_selection_and_leads_back_to_the_top(qtbot, canvas):
    initial = canvas.viewport()
    canvas.set_root_name("main")
    assert canvas.breadcrumb.accessibleDescription() == "main"
    canvas.set_selection([SceneItem(ItemKind.BOX, scenes.TOKENS)])
    canvas.set_selection([SceneItem(ItemKind.BOX, scenes.REDUCE)])
    assert canvas.breadcrumb.accessibleDescription() == "main › norm"
    canvas.zoom_in()
    qtbot.mouseClick(canvas.breadcrumb, Qt.MouseButton.LeftButton, pos=QPoint(12, 12))
    assert canvas.viewport() == initial


def test_a_message_takes_the_place_of_the_graph(canvas):
    canvas.show_message("model.hlo is empty.")
    assert not canvas.legend.isVisible()
    assert 100 < 1000 * 600 - count_of(THEME.chrome.canvas, canvas.grab()) < 3000


def test_the_legend_leaves_a_corner_where_it_would_hide_a_box(canvas):
    scene = canvas.scene
    assert canvas.legend.y() > canvas.height() / 2
    rects = scene.boxes.rects.copy()
    rects[0] = canvas.camera.projection.rect_to_scene(Rect(*canvas.legend.geometry().getCoords()))
    canvas.set_scene(replace(scene, boxes=replace(scene.boxes, rects=rects)), canvas.colouring)
    assert canvas.legend.y() < canvas.height() / 2


def test_a_view_that_was_never_moved_opens_on_the_next_scene_too(canvas):
    canvas.set_scene(scenes.grid_scene(2, 2))
    canvas.set_scene(scenes.grid_scene(6, 2), keep_view=True)
    assert canvas.viewport() == canvas.camera.initial()


def covered_by(overlay, canvas, item):
    return overlay.isVisible() and overlay.geometry().intersects(
        QRect(*map(round, (*(rect := on_screen(canvas, item))[:2], rect.width, rect.height)))
    )


@pytest.mark.parametrize("size", [(1000, 600), (420, 300)])
def test_no_overlay_covers_the_selection_wherever_it_is_panned_to(canvas, size):
    scene, item = scenes.grid_scene(100, 20), SceneItem(ItemKind.BOX, 1010)
    canvas.resize(*size)
    canvas.set_scene(scene, scenes.plain_paint(scene, np.full(2000, scenes.BATCHED)))
    canvas.set_selection([item])
    for x, y in product(range(20, size[0], size[0] // 5), range(20, size[1], size[1] // 5)):
        now_x, now_y = on_screen(canvas, item).centre
        canvas.pan(x - now_x, y - now_y)
        assert not covered_by(canvas.legend, canvas, item)
        assert not covered_by(canvas.minimap, canvas, item)
        assert size != (1000, 600) or (canvas.legend.isVisible() and canvas.minimap.isVisible())


def test_the_selection_stays_on_screen_when_the_canvas_shrinks(canvas):
    item = SceneItem(ItemKind.BOX, 1010)
    canvas.set_scene(scenes.grid_scene(100, 20))
    canvas.set_selection([item])
    canvas.centre_on(item)
    canvas.pan(350, 220)
    canvas.resize(600, 400)
    assert canvas.camera.shows(canvas.picture.rect(item))


def test_a_scope_that_is_opened_off_screen_comes_into_view(canvas):
    old, new = SceneItem(ItemKind.BOX, scenes.ENCODER), SceneItem(ItemKind.OUTLINE, 0)
    canvas.pan(0, canvas.height() - 30 - on_screen(canvas, old).top)
    canvas.set_scene(scenes.model_scene(), anchor=(old, new))
    assert canvas.camera.shows(canvas.picture.rect(new))


def test_going_to_a_box_of_a_small_graph_keeps_it_whole(canvas):
    canvas.set_scene(scenes.grid_scene(10, 2))
    canvas.centre_on(SceneItem(ItemKind.BOX, 19))
    assert canvas.viewport().scale < 1
    assert canvas.camera.shows(canvas.picture.rect(SceneItem(ItemKind.BOX, 0)))


def test_a_part_of_the_canvas_is_painted_as_it_is_in_the_whole(canvas):
    canvas.set_scene(scenes.grid_scene(6, 3))
    part = QRect(canvas.rect().center(), canvas.size() / 4)
    whole = grab(canvas).toImage()
    assert canvas.grab(part).toImage() == whole.copy(part)


def test_the_legend_keeps_clear_of_the_neighbours_of_the_selection_and_their_edges(canvas):
    scene, item = scenes.grid_scene(100, 20), SceneItem(ItemKind.BOX, 1010)
    canvas.resize(730, 460)
    canvas.set_scene(scene, scenes.plain_paint(scene, np.full(2000, scenes.BATCHED)))
    canvas.set_minimap_visible(False)
    canvas.set_selection([item])
    near = canvas.emphasis.inputs, canvas.emphasis.users
    items = [SceneItem(ItemKind.BOX, row) for rows in near for row in rows.boxes]
    items += [SceneItem(ItemKind.EDGE, row) for rows in near for row in rows.edges]
    for x, y in product(range(20, 730, 140), range(20, 460, 40)):
        now_x, now_y = on_screen(canvas, item).centre
        canvas.pan(x - now_x, y - now_y)
        assert canvas.legend.isVisible()
        assert not any(covered_by(canvas.legend, canvas, one) for one in items)


def test_a_long_legend_shares_lines_and_keeps_every_entry(canvas):
    canvas.set_selection([SceneItem(ItemKind.BOX, scenes.REDUCE)])
    labels = canvas.legend.accessibleDescription().split(", ")
    assert {"selected", "operand", "user"} < set(labels)
    assert canvas.legend.height() < 14 * len(labels)


def test_the_breadcrumb_gives_way_to_the_tag_of_a_changed_box(canvas):
    item = SceneItem(ItemKind.BOX, scenes.TOKENS)
    canvas.set_root_name("main")
    canvas.set_selection([SceneItem(ItemKind.BOX, scenes.REDUCE)])
    crumb, box = canvas.breadcrumb.geometry(), on_screen(canvas, item)
    canvas.pan(crumb.left() - box.left, crumb.bottom() + 4 - box.top)
    assert canvas.breadcrumb.isVisible()
    canvas.mark_changed({item.row: Change.CHANGED})
    assert not canvas.breadcrumb.isVisible()


def fill_with_boxes(canvas, size):
    scene = scenes.grid_scene(100, 20)
    canvas.resize(*size)
    canvas.set_scene(scene, scenes.plain_paint(scene, np.full(2000, scenes.BATCHED)))
    canvas.centre_on(SceneItem(ItemKind.BOX, 1010))


def test_a_narrow_canvas_shows_its_overlays_only_where_they_hide_nothing(canvas):
    fill_with_boxes(canvas, (480, 600))
    assert canvas.legend.isHidden() and canvas.minimap.isHidden()
    canvas.pan(1, 1)
    canvas.resize(900, 600)
    assert canvas.legend.isVisible() and canvas.minimap.isVisible()
    canvas.resize(480, 600)
    assert canvas.legend.isHidden() and canvas.minimap.isHidden()
    canvas.set_scene(scene := scenes.grid_scene(2, 1), scenes.plain_paint(scene, [0, 1]))
    assert canvas.legend.isVisible()


def test_no_two_overlays_overlap_wherever_the_selection_drives_them(canvas):
    item, overlays = SceneItem(ItemKind.BOX, scenes.REDUCE), (canvas.legend, canvas.minimap)
    outlines = replace(canvas.scene.outlines, titles=["the long name of a scope " * 2])
    canvas.resize(620, 600)
    canvas.set_scene(replace(canvas.scene, outlines=outlines), canvas.colouring)
    canvas.set_root_name("the_long_name_of_a_function")
    canvas.set_selection([item])
    canvas.zoom(1.5)
    tops = set()
    for x, y in product(range(20, 620, 100), range(20, 600, 60)):
        now_x, now_y = on_screen(canvas, item).centre
        canvas.pan(x - now_x, y - now_y)
        shown = [one.geometry() for one in (*overlays, canvas.breadcrumb) if one.isVisible()]
        assert not any(one.intersects(other) for one, other in combinations(shown, 2))
        assert not covered_by(canvas.breadcrumb, canvas, item)
        tops.update(one.y() for one in overlays if one.isVisible() and one.x() > 100)
    assert min(tops) < 100


def test_the_legend_keeps_clear_of_the_first_box_of_an_opened_scope(canvas):
    scene, outline = scenes.grid_scene(100, 6), SceneItem(ItemKind.OUTLINE, 0)
    scene.boxes.rects[5] -= (
        0,
        1,
        0,
        1,
    )  # It begins at the top right, which is the emptiest corner.
    around = np.array([[0, 0, scene.width, scene.height]])
    scene = replace(scene, outlines=replace(canvas.scene.outlines, rects=around))
    colouring = replace(
        scenes.plain_paint(scene, np.full(600, scenes.BATCHED)), outlines=scenes.ints([-1])
    )
    canvas.set_scene(scene, colouring, anchor=(SceneItem(ItemKind.BOX, 0), outline))
    assert canvas.legend.isVisible()
    assert not covered_by(canvas.legend, canvas, first_box(canvas.picture, outline))


@pytest.mark.parametrize("kind", ItemKind)
def test_the_legend_explains_the_mark_on_any_selection(canvas, kind):
    canvas.set_selection([SceneItem(kind, 0)])
    assert "selected" in canvas.legend.accessibleDescription().split(", ")


def test_the_legend_names_the_kinds_of_op_that_a_pass_shrinks_to_bars(canvas):
    families = np.full(len(canvas.scene.boxes), Family.PRODUCT)
    families[0] = Family.REDUCTION
    scene = replace(canvas.scene, boxes=replace(canvas.scene.boxes, families=families))
    canvas.set_scene(scene, canvas.colouring)
    for family in (Family.PRODUCT, Family.REDUCTION):
        assert family.label in canvas.legend.toolTip()
        assert THEME.families[family].stroke in canvas.legend.toolTip()
    canvas.set_colouring(None)
    assert not canvas.legend.toolTip()


def test_a_legend_with_too_little_room_for_two_columns_has_one(canvas):
    wide = canvas.legend.size()
    canvas.legend.set_room(wide.width() - 10)
    assert canvas.legend.width() < wide.width() - 10
    assert canvas.legend.height() > wide.height()
