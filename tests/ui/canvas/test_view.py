import pytest
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import (
    QContextMenuEvent,
    QHelpEvent,
    QNativeGestureEvent,
    QPointingDevice,
    QTextDocument,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QToolTip

from inspector.drawing.emphasis import ItemKind, SceneItem
from inspector.drawing.painter import Rect
from tests.support import made_scenes as scenes
from tests.support.made_scenes import ENCODER, OUTPUT, REDUCE, SCALE, TOKENS

LEFT, NO_KEYS = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def box(row):
    return SceneItem(ItemKind.BOX, row)


def pixel(canvas, x, y):
    return QPointF(*canvas.camera.projection.of_rect(Rect(x, y, x, y)).centre).toPoint()


def middle(canvas, item):
    return pixel(canvas, *canvas.picture.rect(item).centre)


def record(signal):
    calls = []
    signal.connect(lambda first, *_: calls.append(first))
    return calls


@pytest.mark.parametrize(
    ("point", "items"),
    [
        ((100, 270), (box(REDUCE),)),
        ((450, 275), (SceneItem(ItemKind.CHIP, 0),)),
        ((293, 100), (SceneItem(ItemKind.EDGE, 0),)),
        ((180, 344), (SceneItem(ItemKind.EDGE, 3),)),
        ((310, 100), ()),
    ],
)
def test_a_click_selects_what_is_under_it(qtbot, canvas, point, items):
    selections = record(canvas.selected)
    qtbot.mouseClick(canvas, LEFT, pos=pixel(canvas, *point))
    assert selections == [items]
    assert canvas.selection == items


def test_control_click_keeps_the_first_box_and_changes_the_second(qtbot, canvas):
    for row in (TOKENS, REDUCE, OUTPUT):
        qtbot.mouseClick(
            canvas, LEFT, Qt.KeyboardModifier.ControlModifier, middle(canvas, box(row))
        )
    assert canvas.selection == (box(TOKENS), box(OUTPUT))


def test_a_selection_marks_its_inputs_and_users(canvas):
    canvas.set_selection([box(ENCODER)])
    assert canvas.emphasis.inputs.boxes == {TOKENS}
    assert canvas.emphasis.users.boxes == {REDUCE, SCALE}


def test_triangles_double_clicks_and_enter_toggle_scopes(qtbot, canvas):
    toggles = record(canvas.toggled)
    qtbot.mouseDClick(canvas, LEFT, pos=middle(canvas, box(ENCODER)))
    qtbot.mouseClick(canvas, LEFT, pos=pixel(canvas, 185, 135))
    qtbot.mouseClick(canvas, LEFT, pos=pixel(canvas, 40, 221))
    for row in (ENCODER, REDUCE, TOKENS):
        canvas.set_selection([box(row)])
        qtbot.keyClick(canvas, Qt.Key.Key_Return)
    encoder, norm = scenes.ENCODER_SCOPE, scenes.NORM_SCOPE
    assert toggles == [encoder, encoder, norm, encoder, norm]


def test_a_double_click_on_a_triangle_toggles_once(qtbot, canvas):
    toggles = record(canvas.toggled)
    qtbot.mouseClick(canvas, LEFT, pos=pixel(canvas, 185, 135))
    qtbot.mouseDClick(canvas, LEFT, pos=pixel(canvas, 185, 135))
    assert toggles == [scenes.ENCODER_SCOPE]


def test_the_keys_reach_boxes_chips_and_edges(qtbot, canvas):
    canvas.set_selection([box(OUTPUT)])
    selections = record(canvas.selected)
    for key in ("Up", "Right", "Right", "Space", "Space", "Up", "Up", "Up", "Down", "Escape"):
        qtbot.keyClick(canvas, Qt.Key[f"Key_{key}"])
    chip, edge = SceneItem(ItemKind.CHIP, 0), SceneItem(ItemKind.EDGE, 2)
    walked = [box(REDUCE), box(SCALE), chip, edge, box(ENCODER), box(TOKENS), box(ENCODER)]
    assert selections == [*zip(walked), ()]


def test_walking_keeps_the_selection_in_view(qtbot, canvas):
    canvas.set_scene(scenes.grid_scene(100, 1))
    for _ in range(30):
        qtbot.keyClick(canvas, Qt.Key.Key_Down)
    assert canvas.selection[0].row >= 29
    assert canvas.rect().contains(middle(canvas, canvas.selection[0]))


def test_a_drag_pans_and_selects_nothing(qtbot, canvas):
    selections, start = record(canvas.selected), middle(canvas, box(REDUCE))
    qtbot.mousePress(canvas, LEFT, pos=start)
    qtbot.mouseMove(canvas, start + QPoint(60, -40))
    qtbot.mouseRelease(canvas, LEFT, pos=start + QPoint(60, -40))
    assert middle(canvas, box(REDUCE)) == start + QPoint(60, -40)
    assert selections == []


def wheel(at):
    phase = Qt.ScrollPhase.NoScrollPhase
    return QWheelEvent(
        at, at, QPoint(), QPoint(0, 120), Qt.MouseButton.NoButton, NO_KEYS, phase, False
    )


def pinch(at):
    kind, device = Qt.NativeGestureType.ZoomNativeGesture, QPointingDevice.primaryPointingDevice()
    return QNativeGestureEvent(kind, device, 2, at, at, at, 0.25, QPointF())


@pytest.mark.parametrize("gesture", [wheel, pinch])
def test_zooming_keeps_the_point_under_the_pointer_and_f_fits_again(qtbot, canvas, gesture):
    before, at = canvas.viewport(), middle(canvas, box(REDUCE))
    QApplication.sendEvent(canvas, gesture(QPointF(at)))
    assert canvas.viewport().scale == 1.25
    assert (middle(canvas, box(REDUCE)) - at).manhattanLength() <= 2
    canvas.fit()
    assert canvas.viewport() == before


def test_the_menu_is_for_the_item_or_else_the_scope_around(canvas):
    items = record(canvas.menu_requested)
    for point in ((100, 270), (290, 295), (5, 5)):
        at = pixel(canvas, *point)
        QApplication.sendEvent(canvas, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, at, at))
    assert items == [box(REDUCE), SceneItem(ItemKind.OUTLINE, 0), None]


def test_a_tooltip_shows_markup_as_text(canvas):
    canvas.set_scene(scenes.model_scene(scenes.HOSTILE))
    at = middle(canvas, box(REDUCE))
    QApplication.sendEvent(canvas, QHelpEvent(QEvent.Type.ToolTip, at, canvas.mapToGlobal(at)))
    shown = QTextDocument()
    shown.setHtml(QToolTip.text())
    assert shown.toPlainText() == f"{scenes.HOSTILE_SHOWN}\nf32[8,64]"


@pytest.mark.parametrize("empty", ["message", "scene"])
def test_gestures_on_an_empty_canvas_choose_nothing(qtbot, canvas, empty):
    if empty == "message":
        canvas.show_message("Reading…")
    else:
        canvas.set_scene(scenes.plain_scene([], []))
    for key in ("Down", "Return", "Space", "F", "Plus", "PageDown"):
        qtbot.keyClick(canvas, Qt.Key[f"Key_{key}"])
    qtbot.mouseClick(canvas, LEFT, pos=QPoint(500, 300))
    assert canvas.selection == ()
