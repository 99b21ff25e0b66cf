import pytest
from PySide6.QtCore import Qt

from inspector.model.queries.opening import DocumentSource
from inspector.model.worker.context import Run
from inspector.ui.panels.findings import CHANGES_TAB
from tests.support.sessions import BATCH, CENTRED, selected
from tests.support.what_if import FIX, FIXED, RENUMBERED, pins, select
from tests.support.windows import LEFT, press, settled, shown_text

Key, CONTROL = Qt.Key, Qt.KeyboardModifier.ControlModifier
DATA, MODEL = 0, 1


def editor_for(window, name):
    select(window.session, name)
    return settled(window).workbench.overview.pin_editor


def switched_on(editor):
    settled(editor.window())
    return {position for position, switch in editor.switches.items() if switch.isChecked()}


def marked(window):
    canvas = settled(window).graph.canvas
    return {canvas.scene.boxes.titles[box].split()[0] for box in canvas.emphasis.changed}


def rows_of(rows):
    return [rows.topLevelItem(index).row for index in range(rows.topLevelItemCount())]


def type_into(qtbot, field, text):
    field.selectAll()
    qtbot.keyClicks(field, text)
    qtbot.keyClick(field, Key.Key_Return)


def test_a_click_pins_an_axis_and_all_that_changed_is_marked(window, qtbot):
    editor = editor_for(window, "2")
    assert switched_on(editor) == {(0, DATA)}
    where = editor.switches[1, MODEL].mapTo(window, editor.switches[1, MODEL].rect().center())
    qtbot.mouseClick(editor.switches[1, MODEL], LEFT)
    assert (pins(window.session), selected(window.session)) == ((FIX,), "%2")
    assert switched_on(editor) == {(0, DATA), (1, MODEL)}
    assert window.childAt(where) is editor.switches[1, MODEL]
    assert {"%1", "%2"} <= marked(window) and "%0" not in marked(window)
    expected = shown_text(window.banner.changes)
    assert "With %2 pinned as [data, model]" in expected and "Communication falls" in expected
    window.banner.changes.text.linkActivated.emit("list")
    listed = rows_of(settled(window).workbench.findings.changes.rows)
    assert "resolved" in {row.tag for row in listed}
    assert ("%1", "[data, -] → [data, model]") in {(row.text, row.note) for row in listed}
    listed[-1].action()
    assert selected(window.session) == listed[-1].text


def test_a_pin_is_shown_as_a_pin_until_it_is_removed(window, qtbot):
    editor, listed = editor_for(window, "2"), window.workbench.overview.pins
    assert "Pin the sharding" in shown_text(editor) and not listed.isVisible()
    press(qtbot, window.workbench.findings, "Try it")
    assert "Pinned sharding of %2" in shown_text(editor)
    assert "your pin" in shown_text(window.workbench.details)
    assert [(row.text, row.tag) for row in rows_of(listed.rows)] == [("%2", "[data, model]")]
    press(qtbot, editor, "Unpin")
    assert "Without the pin on %2" in shown_text(window.banner.changes)
    assert not listed.isVisible()


def test_clicks_that_come_before_the_result_all_count(window):
    editor = editor_for(window, "2")
    editor.switches[1, MODEL].click()
    editor.switches[1, DATA].click()
    assert pins(window.session) == ("main/2=[-, model*data]",)


@pytest.mark.parametrize(
    "text", ["[data, model]", "{devices=[2,4]<=[8]}", '#sdy.sharding<@mesh, [{"data"}, {"model"}]>']
)
def test_any_spelling_can_be_typed(window, qtbot, text):
    editor = editor_for(window, "2")
    qtbot.keyClick(window, Key.Key_P, CONTROL)
    assert editor.field.hasFocus()
    type_into(qtbot, editor.field, text)
    assert switched_on(editor) == {(0, DATA), (1, MODEL)}


def test_undo_takes_back_the_typing_and_then_the_pin(window, qtbot):
    field = editor_for(window, "2").field
    field.setFocus()
    type_into(qtbot, field, "[data, model]")
    qtbot.keyClicks(settled(window).focusWidget(), "x")
    qtbot.keyClick(field, Key.Key_Z, CONTROL)
    assert (field.text(), pins(window.session)) == ("[data, model]", (FIX,))
    qtbot.keyClick(field, Key.Key_Z, CONTROL)
    assert pins(window.session) == ()


def test_a_pin_that_cannot_be_read_is_left_to_correct(window, qtbot):
    editor = editor_for(window, "2")
    type_into(qtbot, editor.field, "[data, modle]")
    assert "no axis modle" in shown_text(window.banner)
    assert (editor.field.text(), pins(window.session)) == ("[data, modle]", ())


def test_a_cancelled_pin_puts_its_switch_back(window):
    editor = editor_for(window, "2")
    editor.switches[1, MODEL].click()
    window.session.client.cancel_jobs()
    assert switched_on(editor) == {(0, DATA)}
    editor.switches[1, MODEL].click()
    assert pins(window.session) == (FIX,)


def test_undo_redo_and_taking_back(window, qtbot):
    editor_for(window, "2").switches[1, MODEL].click()
    settled(window).graph.setFocus()
    qtbot.keyClick(window, Key.Key_Z, CONTROL)
    assert pins(window.session) == ()
    qtbot.keyClick(settled(window), Key.Key_Y, CONTROL)
    assert pins(window.session) == (FIX,)
    settled(window).banner.changes.text.linkActivated.emit("undo")
    assert pins(window.session) == ()
    press(qtbot, settled(window).banner.changes, "Dismiss")
    assert marked(window) == set()
    assert not window.workbench.findings.tabs.isTabVisible(CHANGES_TAB)


def test_another_option_s_changes_are_shown_too(window):
    window.session.analysis.change({"mesh": "data=4,model=2"})
    assert "With --mesh data=4,model=2" in shown_text(window.banner.changes)
    window.session.analysis.choose("batch")
    assert not settled(window).banner.changes.isVisible() and marked(window) == set()


@pytest.mark.parametrize(
    ("run", "label", "pin", "badge"),
    [
        (BATCH, "axis 1", "main/x=1", "pin axis 1"),
        (Run("fusion", {}), "opaque", "main/act=opaque", "pin opaque"),
    ],
)
def test_the_other_passes_take_pins(make_window, qtbot, run, label, pin, badge):
    window = make_window(CENTRED, run)
    press(qtbot, editor_for(window, pin.split("=")[0]), label)
    assert pins(window.session) == (pin,)
    context, value = (
        window.session.client.worker.context,
        window.session.selection.details.value.pin_target.value,
    )
    assert context.result(window.session.analysis.shown).badge(value) == badge


def test_a_pass_without_pins_has_no_editor(window):
    window.session.analysis.choose("collectives")
    assert not editor_for(window, "2").isVisible()


@pytest.mark.parametrize("size", ["32", "batch"])
def test_shapes_are_previewed_at_another_batch_size(make_window, qtbot, size):
    window = make_window(CENTRED, BATCH)
    field = window.toolbar.batch_size.field
    assert field.placeholderText() == "8"
    select(window.session, "act")
    type_into(qtbot, field, size)
    assert f"Shown at a batch size of {size}" in shown_text(window.banner)
    assert f"f32[{size},4]" in window.graph.canvas.scene.boxes.types
    assert f"f32[{size},4] → f32[{size},4]" in shown_text(window.workbench.details)
    window.banner.verdict.linkActivated.emit("own size")
    assert f"f32[{size},4]" not in settled(window).graph.canvas.scene.boxes.types
    window.session.analysis.choose("fusion")
    assert not settled(window).toolbar.batch_size.isVisible()


@pytest.mark.parametrize(
    ("earlier", "expected", "is_marked"),
    [(FIXED, "Communication rises", True), (RENUMBERED, "Nothing differs.", False)],
    ids=["fixed", "renumbered"],
)
def test_an_earlier_version_is_compared(window, tmp_path, earlier, expected, is_marked):
    (tmp_path / "old.mlir").write_text(earlier)
    window.session.comparison.compare_with(DocumentSource(str(tmp_path / "old.mlir")))
    assert (
        "Compared with old.mlir" in (text := shown_text(window.banner.changes)) and expected in text
    )
    assert ("%2" in marked(window)) is is_marked
    assert window.workbench.findings.changes.isVisible() is is_marked
    window.session.analysis.choose(None)
    assert ("No op differs." in shown_text(window.banner.changes)) is not is_marked


def test_comparing_with_what_is_no_graph_says_so_and_stops(window, tmp_path):
    (tmp_path / "notes.txt").write_text("Buy milk.")
    window.session.comparison.compare_with(DocumentSource(str(tmp_path / "notes.txt")))
    assert "notes.txt" in shown_text(window.banner) and not window.banner.changes.isVisible()
