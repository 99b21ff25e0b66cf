import signal
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog

from inspector.files.bundled import examples
from inspector.model.queries.opening import DocumentSource
from inspector.ui.application import _closing_on_interrupt
from inspector.ui.autosave import RecoveryDialog
from inspector.ui.dialogs import UnsavedEdit
from tests.support.sessions import BATCH, CENTRED, UNKNOWN_OP
from tests.support.windows import press, settled, shown_text

CONTROL = Qt.KeyboardModifier.ControlModifier
EDITED = CENTRED.replace("tanh(x)", "cosine(x)")
PINS = {"pin": ("x=1",)}


@pytest.fixture
def window(make_window, tmp_path):
    """With a tab on each of two files, and the second in front."""
    window = make_window().window()
    for name, text in (("a.hlo", CENTRED), ("b.hlo", UNKNOWN_OP)):
        (tmp_path / name).write_text(text)
        window.tab.files.open(tmp_path / name)
        settled(window)
    return window


def titles(window):
    return [window.tab_bar.tabText(index) for index in range(window.tab_bar.count())]


def edit(tab, text):
    tab.session.editor.open()
    settled(tab).session.editor.type(text)
    tab.session.editor.apply()
    return settled(tab)


def crash(window):
    """Leave the folders as a killed process does, whose locks are stale."""
    for tab in window.tabs:
        tab.autosave.write()
        tab.autosave._folder.lock.unlock()
        tab.autosave._folder = None


def test_each_file_has_a_tab_and_keys_go_to_the_one_in_front(window, qtbot, tmp_path):
    assert titles(window) == ["a.hlo", "b.hlo"]
    qtbot.keyClick(window, Qt.Key.Key_1)
    assert [session.analysis.requested.value for session in window.sessions] == [None, BATCH]
    window.tab.files.open(tmp_path / "a.hlo")
    assert window.windowTitle().startswith("a.hlo") and len(window.tabs) == 2
    qtbot.keyClick(window, Qt.Key.Key_W, CONTROL)
    assert titles(window) == ["b.hlo"]


def test_closing_asks_about_each_tab_and_one_refusal_keeps_them_all(window, qtbot):
    for tab in window.tabs:
        edit(tab, EDITED)
    assert not window.close()
    press(qtbot, window.tabs[0].findChild(UnsavedEdit), "Discard")
    press(qtbot, window.tabs[1].findChild(UnsavedEdit), "Cancel")
    assert window.isVisible()
    assert [session.editor.text for session in window.sessions] == [EDITED, EDITED]


@pytest.mark.parametrize("is_deleted", [False, True])
def test_unsaved_work_is_offered_back_after_a_crash(
    window, make_window, qtbot, tmp_path, is_deleted
):
    for tab in window.tabs:
        edit(tab, EDITED).session.analysis.run(BATCH._replace(options=PINS))
        settled(tab)
    crash(window)
    if is_deleted:
        (tmp_path / "a.hlo").unlink()
    again = make_window().window()
    again.offer_recovery()
    press(qtbot, again.findChild(RecoveryDialog), "Restore")
    for tab in again.tabs:
        assert settled(tab).session.source.edit == EDITED
        assert tab.session.analysis.shown.options == PINS
        assert tab.session.has_unsaved_work
    assert sorted(titles(again)) == ["a.hlo (edited)", "b.hlo (edited)"]


def test_a_running_windows_work_is_not_offered_and_saved_work_is_forgotten(
    window, make_window, tmp_path
):
    edit(window.tab, EDITED).autosave.write()
    other = make_window().window()
    other.offer_recovery()
    assert other.findChild(RecoveryDialog) is None
    assert len(list(tmp_path.glob("recovery/*"))) == 1
    window.session.editor.save_as(tmp_path / "kept.hlo")
    window.tab.autosave.write()
    assert not list(tmp_path.glob("recovery/*"))


def test_an_interrupt_asks_as_closing_does_and_keeps_a_copy(window, qtbot, tmp_path):
    edit(window.tab, EDITED)
    with _closing_on_interrupt(window):
        signal.raise_signal(signal.SIGINT)
        qtbot.waitUntil(lambda: window.findChild(UnsavedEdit) is not None)
    assert window.isVisible()
    assert [path.read_text() for path in tmp_path.glob("recovery/*/*.txt")] == [EDITED]


def test_a_pass_chosen_while_a_file_loads_waits_for_that_file(make_window):
    tab = make_window(UNKNOWN_OP)
    tab.session.open(DocumentSource("new", CENTRED.encode()))
    tab.menus.passes["batch"].trigger()
    assert tab.session.analysis.requested.value is None
    assert "Dynamic batching is rejected" in shown_text(tab.banner)


def test_a_deleted_file_is_noticed_and_its_pins_can_still_be_saved(window, tmp_path):
    (tmp_path / "b.hlo").unlink()
    for _ in range(2):
        window.session.tick()
    assert "has been deleted or moved" in shown_text(window.tab.banner)
    window.session.analysis.run(BATCH._replace(options=PINS))
    settled(window).session.workspaces.save(tmp_path / "pins.json")
    assert "x=1" in (tmp_path / "pins.json").read_text()
    (tmp_path / "b.hlo").write_text(UNKNOWN_OP)
    window.session.tick()
    assert "deleted" not in shown_text(window.tab.banner)


def test_save_keeps_the_edit_and_a_workspace_that_refers_to_it(window, qtbot, tmp_path):
    tab = edit(window.tab, EDITED)
    tab.session.analysis.run(BATCH._replace(options=PINS))
    settled(tab).session.editor.close()
    qtbot.keyClick(window, Qt.Key.Key_S, CONTROL)
    for _ in range(2):
        next(filter(QFileDialog.isVisible, tab.findChildren(QFileDialog))).accept()
    assert not settled(tab).session.has_unsaved_work
    assert (tmp_path / "b-edited.hlo").read_text() == EDITED
    assert '"b-edited.hlo"' in (tmp_path / "b-edited.workspace.json").read_text()


def test_nothing_is_saved_among_the_shipped_examples(make_window, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    tab = make_window()
    tab.files.open(examples()[0].path)
    settled(tab).workspaces.save()
    assert Path(tab.findChild(QFileDialog).selectedFiles()[0]).parent == tmp_path
