import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog

from inspector.files.bundled import EXAMPLES
from inspector.model.queries import editing
from inspector.model.queries.opening import DocumentSource
from inspector.ui.dialogs import UnsavedEdit
from inspector.ui.editing import pane
from tests.support.sessions import BATCH, CENTRED, UNKNOWN_OP, line_of, selected
from tests.support.windows import press, settled, shown_text


@pytest.fixture
def path(tmp_path):
    (tmp_path / "graph.hlo").write_text(CENTRED)
    return tmp_path / "graph.hlo"


@pytest.fixture
def window(make_window, qtbot, monkeypatch, path):
    monkeypatch.setattr(pane, "DEBOUNCE_MS", 0)
    window = make_window()
    window.session.open(DocumentSource(str(path)), BATCH)
    qtbot.keyClick(settled(window).graph.canvas, Qt.Key.Key_F2)
    return settled(window)


@pytest.fixture
def retype(window, qtbot):
    def retype(old, new):
        field = window.workbench.text_pane.field
        field.setTextCursor(field.document().find(old))
        qtbot.keyClicks(window.focusWidget(), new)
        settled(settled(window))

    return retype


def drawn(window):
    return " ".join(settled(window).graph.canvas.scene.boxes.opcodes)


def held(window):
    return window.workbench.text_pane.field.toPlainText()


def test_typing_redraws_and_runs_the_pass_again_but_leaves_the_file(window, retype, qtbot, path):
    assert "rejected" in shown_text(window.banner)
    retype("ROOT out = f32[8,4] subtract(act, spread)", "ROOT out = f32[8,4] floor(act)")
    assert "floor" in drawn(window)
    assert "accepted" in shown_text(window.banner)
    assert window.windowTitle().startswith("graph.hlo (edited)")
    assert window.focusWidget() is window.workbench.text_pane.field
    assert path.read_text() == CENTRED
    press(qtbot, window.workbench.text_pane, "Revert")
    settled(window)
    assert "rejected" in shown_text(window.banner)
    assert held(window) == CENTRED


@pytest.mark.parametrize(
    ("old", "new"), [("tanh(x)", "tanh(x"), ("tanh(x)", "tanh(y)"), ("act = f32[8,4]", "act = f3")]
)
def test_a_half_typed_graph_keeps_the_picture_and_names_the_line(window, retype, old, new):
    before = window.graph.canvas.scene
    retype(old, new)
    assert window.graph.canvas.scene is before
    assert f"Line {line_of(CENTRED, old)}:" in shown_text(window.workbench.text_pane)
    assert window.session.client.error.value is None
    retype(new, old)
    assert "Line" not in shown_text(window.workbench.text_pane)
    assert not window.session.has_unsaved_work


def test_the_key_for_saving_means_the_text_while_one_types(window, qtbot):
    qtbot.keyClick(window.focusWidget(), Qt.Key.Key_S, Qt.KeyboardModifier.ControlModifier)
    assert window.findChild(QFileDialog).windowTitle() == "Save the edited text"


def test_escape_keeps_the_edit_and_gives_the_room_and_the_keys_back(window, retype, qtbot):
    retype("tanh(x)", "cosine(x)")
    tall = window.docks.bottom.height()
    qtbot.keyClick(window.focusWidget(), Qt.Key.Key_Escape)
    assert "cosine" in drawn(window)
    assert window.docks.bottom.height() < tall
    assert window.focusWidget() is window.graph.canvas


def test_an_empty_text_is_a_diagnostic(window):
    window.workbench.text_pane.field.clear()
    assert "The text is empty." in shown_text(settled(window).workbench.text_pane)
    assert "tanh" in drawn(window)


def test_the_cursor_selects_the_node_of_its_line(window):
    window.workbench.text_pane.field.go_to(line_of(CENTRED, "tanh"))
    assert selected(window.session) == "act"


@pytest.mark.parametrize("typed", ["cosine(x)", "cosine(x"])
def test_neither_a_reload_nor_a_changed_file_loses_an_edit(window, retype, path, typed):
    retype("tanh(x)", typed)
    path.write_text(UNKNOWN_OP)
    for act in (window.session.tick, window.session.tick, window.session.reload):
        act()
        assert typed in held(settled(window))
    window.session.editor.revert()
    for _ in range(3):
        settled(window).session.tick()
    assert held(settled(window)) == UNKNOWN_OP


@pytest.mark.parametrize("leave", ["open", "close the graph", "close the window"])
def test_leaving_asks_first_and_saves_even_a_half_typed_text(window, retype, qtbot, path, leave):
    session, copy = window.session, path.with_name("copy.hlo")
    act = {
        "open": lambda: session.open(DocumentSource("other", UNKNOWN_OP.encode())),
        "close the graph": session.close_document,
        "close the window": window.window().close,
    }[leave]

    def is_still_here():
        return settled(window).isVisible() and session.source == DocumentSource(str(path))

    def question():
        return next(filter(UnsavedEdit.isVisible, window.findChildren(UnsavedEdit)))

    retype("tanh(x)", "cosine(")
    act()
    question().reject()
    assert is_still_here()
    act()
    press(qtbot, question(), "Save as…")
    window.findChild(QFileDialog).fileSelected.emit(str(copy))
    assert copy.read_text() == CENTRED.replace("tanh(x)", "cosine(")
    assert not is_still_here()


def test_a_failed_save_leaves_the_edit_unsaved(window, retype, path):
    retype("tanh(x)", "cosine(x)")
    for target, cause in ((path, "is the file being read"), (path / "a", "cannot be written")):
        window.session.editor.save_as(target, then=pytest.fail)
        assert cause in shown_text(window.banner)
    assert window.session.has_unsaved_work
    assert path.read_text() == CENTRED


def test_typing_holds_off_a_graph_that_is_still_being_read(window):
    window.session.open(DocumentSource(str(EXAMPLES / "batch/classifier.mlir")))
    window.workbench.text_pane.field.insertPlainText(" ")
    assert settled(window).session.source.title == "graph.hlo"


def test_a_text_that_is_too_long_says_so(make_window, monkeypatch):
    monkeypatch.setattr(editing, "MAX_CHARACTERS", 10)
    window = make_window(CENTRED)
    window.session.editor.open()
    assert "too long to edit here" in shown_text(window.banner)
