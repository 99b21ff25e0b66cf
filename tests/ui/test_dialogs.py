from PySide6.QtCore import Qt
from PySide6.QtWidgets import QScrollArea

from inspector.model.worker.context import Run
from inspector.ui.dialogs import OptionsDialog
from tests.support.sessions import BATCH, CENTRED, UNKNOWN_OP
from tests.support.windows import press, settled, shown_text


def test_enter_runs_a_rule_and_shift_enter_starts_another(make_window, qtbot):
    window = make_window(UNKNOWN_OP, BATCH)
    press(qtbot, window.workbench.findings, "Write its rule…")
    editor = window.findChild(OptionsDialog).controls["rule"].widget
    qtbot.keyClick(editor, Qt.Key.Key_Return, Qt.KeyboardModifier.ShiftModifier)
    assert editor.isVisible() and editor.toPlainText().count("\n") == 1
    qtbot.keyClick(editor, Qt.Key.Key_Return)
    assert "✓" in shown_text(window.banner)


def test_the_banner_offers_a_change_only_where_an_input_can_take_one(make_window):
    assert "Change" in shown_text(make_window(CENTRED, BATCH).banner)
    said = shown_text(make_window(CENTRED, Run("fusion", {})).banner)
    assert "TVM's rules" in said and "Change" not in said


def test_a_long_list_of_options_scrolls_and_a_short_one_does_not(make_window):
    window = make_window(CENTRED, BATCH)
    for name, rule, scrolls in (("cost", "", True), ("batch", "my_kernel: i -> i", False)):
        dialog = OptionsDialog(window, window.session.analysis, Run(name, {}), rule)
        dialog.open()
        settled(window)
        assert dialog.height() < dialog.screen().availableGeometry().height()
        assert (dialog.findChild(QScrollArea).verticalScrollBar().maximum() > 0) == scrolls
        dialog.reject()
