import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog

from inspector.ui.canvas.camera import Viewport
from inspector.ui.dialogs import UnsavedPins
from tests.support.what_if import (
    FIX,
    MLP,
    SHARDING,
    UNCONSTRAINED,
    open_file,
    pin,
    pins,
    stored_copy,
)
from tests.support.windows import press, settled, shown_text


def dialog_of(window, kind):
    (dialog,) = filter(kind.isVisible, settled(window).findChildren(kind))
    return dialog


def test_the_view_comes_back_with_the_pins(window, make_window, qtbot, tmp_path):
    pin(window.session, "2", "[data, model]")
    assert "Not saved" in shown_text(window.workbench.overview.pins)
    window.graph.canvas.set_viewport(Viewport(150, 220, 1.5))
    qtbot.keyClick(window, Qt.Key.Key_S, Qt.KeyboardModifier.ControlModifier)
    dialog_of(window, QFileDialog).accept()
    assert "Saved in mlp.workspace.json" in shown_text(window.workbench.overview.pins)
    again = make_window()
    assert again.preferences.recent_files[0] == tmp_path / "mlp.workspace.json"
    assert pins(open_file(again.session, tmp_path / "mlp.workspace.json")) == (FIX,)
    assert again.graph.canvas.viewport() == pytest.approx((150, 220, 1.5), abs=0.1)


@pytest.mark.parametrize(
    ("answer", "is_open", "files"),
    [("Cancel", True, 0), ("Discard", False, 0), ("Save the workspace", False, 1)],
)
def test_closing_with_unsaved_pins_asks_first(window, qtbot, tmp_path, answer, is_open, files):
    pin(window.session, "2", "[data, model]")
    assert not window.window().close()
    press(qtbot, dialog_of(window, UnsavedPins), answer)
    if files:
        dialog_of(window, QFileDialog).accept()
    assert settled(window).isVisible() is is_open
    assert len(list(tmp_path.glob("*.workspace.json"))) == files


def test_a_save_that_fails_keeps_the_window_open(window, qtbot, tmp_path):
    pin(window.session, "2", "[data, model]")
    window.session.workspaces.path.set(tmp_path / "gone" / "w.json")
    window.window().close()
    press(qtbot, dialog_of(window, UnsavedPins), "Save the workspace")
    assert "cannot be written" in shown_text(window.banner) and pins(window.session) == (FIX,)


def test_pins_on_pasted_text_cannot_be_saved_and_the_question_says_so(make_window):
    window = make_window(MLP, SHARDING)
    pin(window.session, "2", "[data, model]")
    window.window().close()
    assert "this graph is not in one" in (
        dialog_of(window, UnsavedPins).body.itemAt(1).widget().text()
    )


def test_pins_that_no_longer_apply_are_listed(make_window, qtbot, tmp_path):
    window = make_window()
    open_file(window.session, stored_copy(tmp_path, UNCONSTRAINED))
    assert f"--pin {FIX}" in shown_text(window.banner.left_out)
    press(qtbot, window.banner.left_out, "Discard them")
    assert not window.banner.left_out.isVisible()


def test_a_missing_graph_is_asked_for(make_window, tmp_path):
    window, workspace = make_window(), stored_copy(tmp_path)
    (tmp_path / "mlp.mlir").rename(tmp_path / "mine.mlir")
    open_file(window.session, workspace)
    dialog = dialog_of(window, QFileDialog)
    assert dialog.windowTitle() == "Find your copy of mlp.mlir"
    dialog.fileSelected.emit(str(tmp_path / "mine.mlir"))
    assert pins(window.session) == (FIX,) and window.session.client.error.value is None


def test_a_newer_workspace_leaves_the_open_graph_alone(window, tmp_path):
    workspace = stored_copy(tmp_path)
    workspace.write_text(workspace.read_text().replace('workspace": 1', 'workspace": 7'))
    open_file(window.session, workspace)
    assert "Upgrade it" in shown_text(window.banner) and window.session.analysis.shown == SHARDING
