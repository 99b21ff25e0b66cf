import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QAccessible, QFocusEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QComboBox,
    QLineEdit,
    QWidget,
)

from inspector.files.bundled import examples
from inspector.model.teaching.lesson_file import shipped_lessons
from tests.support.sessions import BATCH, CENTRED, layered
from tests.support.windows import settled

CONTROLS = QAbstractButton, QAbstractItemView, QComboBox, QLineEdit


def example(name):
    return lambda session: session.open_example(next(e for e in examples() if e.path.stem == name))


def editing_in_a_lesson(session):
    session.lesson.start(shipped_lessons()["groups"])
    session.client.wait()
    session.editor.open()


STATES = {
    "welcome": lambda session: None,
    "batch": example("batch_norm_in_training"),
    "sharding": example("accidental_all_gather"),
    "fusion": example("blocked"),
    "lesson": editing_in_a_lesson,
}


def tab_round(qtbot, window, key=Qt.Key.Key_Tab):
    """Yields each control as it takes the focus, until the first comes again."""
    seen = []
    while True:
        before = QApplication.focusWidget()
        qtbot.keyClick(before or window, key)
        control = QApplication.focusWidget()
        if control is before:
            continue  # From one link of a label to its next.
        if control in seen:
            return
        seen.append(control)
        yield control


@pytest.mark.parametrize("state", STATES)
def test_tab_reaches_every_control_and_each_is_named_and_ringed(make_window, qtbot, state):
    window = make_window()
    STATES[state](window.session)
    reached = set()
    for control in tab_round(qtbot, settled(window)):
        reached.add(control)
        spoken = QAccessible.queryAccessibleInterface(control).text(QAccessible.Text.Name)
        assert any(map(str.isalnum, spoken)), control
        assert not control.visibleRegion().isEmpty(), control
        rings = filter(QWidget.isVisible, window.findChildren(QWidget, "ring"))
        assert [ring.parent() for ring in rings] == [control]
    usable = [w for w in window.findChildren(QWidget) if w.isVisible() and w.isEnabled()]
    assert {w.focusProxy() or w for w in usable if isinstance(w, CONTROLS)} <= reached


def test_tab_finishes_one_panel_before_the_next_and_f6_goes_by_panels(make_window, qtbot):
    window = make_window(CENTRED, BATCH)
    bench = window.workbench
    panels = [bench.replay, bench.docks.bottom, bench.findings, bench.details, window.toolbar]
    panels += [window.banner, bench.docks.left, bench.graph]

    def visited(key):
        window.graph.setFocus()
        controls = list(tab_round(qtbot, window, key))
        return [next(n for n, p in enumerate(panels) if p.isAncestorOf(c)) for c in controls]

    by_tab = visited(Qt.Key.Key_Tab)
    assert by_tab == sorted(by_tab)
    assert visited(Qt.Key.Key_F6) == list(range(len(panels)))


def test_a_filter_gets_ready_when_its_field_gets_the_focus(make_window, qtbot):
    window = make_window(layered(12, 1, own_sources=True), BATCH)
    panel, link = window.workbench.findings, window.session.client
    QApplication.sendEvent(panel.filter, QFocusEvent(QEvent.Type.FocusIn))
    assert not link.is_idle
    settled(window)
    qtbot.keyClicks(panel.filter, "layer_7")
    settled(window)
    assert [card.source for card in panel.card_list.page.value.cards] == ["m.py:8"]
