"""Selecting, opening and closing the boxes that stand for scopes."""

from itertools import pairwise

import pytest
from PySide6.QtCore import QPointF, Qt

from inspector.drawing.emphasis import ItemKind, SceneItem
from inspector.model.state import picking
from inspector.model.worker.context import Run
from tests.support.sessions import CENTRED, find, selected
from tests.support.windows import LEFT, press, settled, shown_text


def deep_model(layers=30):
    ops = [(layer, op) for layer in range(layers) for op in ("cosine", "negate", "negate", "sine")]
    names = pairwise(f"v{number}" for number in range(len(ops) + 1))
    lines = [
        f'{new} = f32[8,4] {op}({old}), metadata={{op_name="jit(f)/layer_{layer}/{op}"}}'
        for (layer, op), (old, new) in zip(ops, names, strict=True)
    ]
    return "HloModule deep\nENTRY main {\nv0 = f32[8,4] parameter(0)\n" + "\n".join(lines) + "\n}"


@pytest.fixture
def window(make_window):
    return make_window(deep_model())


def box(window, title):
    return SceneItem(ItemKind.BOX, window.graph.canvas.scene.boxes.titles.index(title))


def click(qtbot, window, title):
    canvas, item = window.graph.canvas, box(window, title)
    canvas.ensure_visible(item)
    centre = canvas.camera.projection.of_rect(canvas.picture.rect(item)).centre
    qtbot.mouseClick(canvas, LEFT, pos=QPointF(*centre).toPoint())
    settled(window)


def key(qtbot, window, name):
    qtbot.keyClick(window.graph.canvas, Qt.Key[f"Key_{name}"])
    return settled(window).graph.canvas


def toggle(window, title):
    """As a click on its triangle does, which selects nothing."""
    canvas = window.graph.canvas
    canvas.toggled.emit(picking.scope_of(canvas.scene, box(window, title)))
    return settled(window).graph.canvas


def test_the_details_of_a_box_lead_with_the_box(window, qtbot):
    click(qtbot, window, "layer ×30")
    qtbot.waitUntil(window.workbench.details.isVisible)
    assert shown_text(window.workbench.details).split("\n")[1:] == [
        "layer ×30 120 ops",
        "It holds layer_0 to layer_29.",
        "Its ops include negate ×60, cosine ×30 and sine ×30.",
        "Its result",
        "v120 f32[8,4]",
    ]


def test_the_details_of_a_box_keep_what_the_pass_says_of_it(make_window, qtbot):
    window = make_window(deep_model(), Run("cost", {}))
    window.session.viewer.collapse_all()
    canvas = settled(window).graph.canvas
    row = canvas.scene.boxes.scopes.argmax()
    click(qtbot, window, canvas.scene.boxes.titles[row])
    text = shown_text(window.workbench.details)
    assert f"As a whole: {canvas.colouring.boxes.badges[row]}." in text
    assert "\nWhy\n" in text


def test_an_opened_box_stays_selected_and_on_screen(window, qtbot):
    click(qtbot, window, "layer ×30")
    canvas = key(qtbot, window, "Return")
    assert not canvas.camera.shows_whole
    assert [item.kind for item in canvas.selection] == [ItemKind.OUTLINE]
    assert canvas.shows_selection
    assert selected(window.session) == "layer ×30"
    assert window.workbench.text.marked_lines == range(4, 5)
    assert key(qtbot, window, "Return").selection == (box(window, "layer ×30"),)


def test_an_arrow_goes_into_an_opened_box_and_back_leaves_its_layers_closed(window, qtbot):
    click(qtbot, window, "layer ×30")
    key(qtbot, window, "Return")
    assert key(qtbot, window, "Down").selection == (box(window, "layer_0"),)
    key(qtbot, window, "Down")
    window.session.viewer.collapse_all()
    assert selected(settled(window).session) == "layer ×30"
    window.session.selection.step(-1)
    canvas = settled(window).graph.canvas
    assert canvas.selection == (box(window, "layer_1"),)
    assert canvas.shows_selection


def test_a_part_of_a_stack_is_described_as_it_is_drawn(window, qtbot):
    window.session.selection.go(find(window.session, "v42"))
    click(qtbot, settled(window), "layer ×19")
    assert "layer ×19 76 ops\nIt holds layer_11 to layer_29." in shown_text(
        window.workbench.details
    )


def test_a_selected_op_stays_on_screen_when_the_box_around_it_opens(window):
    window.session.selection.pick(find(window.session, "v118"))
    canvas = toggle(settled(window), "layer ×30")
    assert selected(window.session) == "v118"
    assert canvas.shows_selection


def test_a_selection_that_an_opened_box_pushes_off_screen_gives_way_to_it(window, qtbot):
    click(qtbot, window, "output")
    canvas = toggle(window, "layer ×30")
    assert selected(window.session) == "layer ×30"
    assert canvas.shows_selection


def test_a_selection_that_stays_on_screen_is_kept(window, qtbot):
    toggle(window, "layer ×30")
    click(qtbot, window, "layer_1")
    toggle(window, "layer_2")
    assert selected(window.session) == "layer_1"


def test_a_selected_box_outlasts_a_reload_and_a_pass(window, qtbot):
    click(qtbot, window, "layer ×30")
    key(qtbot, window, "Return")
    window.session.reload()
    assert selected(settled(window).session) == "layer ×30"
    press(qtbot, window.toolbar, "Batch")
    assert selected(settled(window).session) == "layer ×30"
    assert window.graph.canvas.shows_selection


def test_a_selected_group_gives_way_to_its_op_under_another_pass(make_window, qtbot):
    window = make_window(CENTRED, Run("fusion", {}))
    window.session.viewer.toggle_groups()
    boxes = settled(window).graph.canvas.scene.boxes
    title = boxes.titles[boxes.scopes.argmax()]
    click(qtbot, window, title)
    assert selected(window.session).startswith(title[:8])
    window.session.analysis.choose("restore")
    assert settled(window).session.selection.place.value.scope is None


def test_going_back_to_a_long_open_box_shows_its_start_from_left_to_right(window, qtbot):
    window.session.viewer.set_left_to_right(True)
    click(qtbot, settled(window), "layer ×30")
    key(qtbot, window, "Return")
    click(qtbot, window, "layer_20")
    window.session.selection.step(-1)
    assert selected(settled(window).session) == "layer ×30"
    assert window.graph.canvas.shows_selection
