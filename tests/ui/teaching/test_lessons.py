import re

import pytest
from PySide6.QtCore import Qt

from inspector.model.teaching.lesson_file import shipped_lessons
from inspector.passes.registry import passes
from inspector.ui.canvas.figures import FigureWidget
from inspector.ui.dialogs import UnsavedEdit
from inspector.ui.kit.widgets import Clickable
from tests.support.sessions import CENTRED, selected
from tests.support.windows import LEFT, press, settled, shown_text

OUTCOMES = {
    "following-the-batch": "One cause: `%0` contracts the batch.",
    "wrong-softmax": "Dynamic batching is accepted.",
    "merged-axes": "One cause: `dot_general.5` pairs each row with the others.",
    "unknown-op": "Dynamic batching is accepted.",
    "neuron": "Neuron accepts dynamic batching.",
    "propagation": "No collectives are inserted.",
    "collision": "no shardings conflict. Each device receives 12 MiB",
    "groups": "the program has 2 replicas",
    "broken-ring": "The collectives are accepted.",
    "restore": "no `tf.DTensorSend` has that key",
    "fusing": "3 ops run as 2 kernels",
    "blocked-fusion": "6 ops run as 3 kernels",
    "making-it-fit": "It fits the H100",
}
"""What each lesson's answer claims of its what-if."""


def plain(text):
    return " ".join(re.sub("[`*]", "", text).split())


def verdict(window):
    outcome = settled(window).session.analysis.outcome.value
    return f"{outcome.headline} {outcome.summary}"


def start(make_window, name):
    window = make_window()
    window.session.lesson.start(shipped_lessons()[name])
    return settled(window)


def test_every_pass_has_a_lesson():
    assert {lesson.run.pass_name for lesson in shipped_lessons().values()} == set(passes())


@pytest.mark.parametrize("name", shipped_lessons())
def test_a_shipped_lesson_plays_to_its_end(make_window, qtbot, name):
    window, lesson = start(make_window, name), shipped_lessons()[name]
    session, panel, before = window.session, window.workbench.lesson, verdict(window)
    for caption in lesson.captions:
        assert plain(caption.text) in plain(shown_text(panel))
        assert session.replay.is_on == ({caption.after, caption.step, caption.conflict} != {None})
        if subject := caption.after or caption.select:
            assert selected(session) == re.sub(r"#\d+", "#0", subject)
        if caption.figure:
            assert session.selection.details.value.exhibits[0].title in shown_text(panel)
        figures = list(filter(FigureWidget.isVisible, panel.findChildren(FigureWidget)))
        assert ("Mesh data=2 × model=4" in shown_text(panel)) == caption.mesh
        assert any(f.player and f.player.time is not None for f in figures) == caption.collective
        press(qtbot, panel, "Next")
    assert plain(lesson.what_if.answer) not in plain(shown_text(panel))
    press(qtbot, panel, lesson.what_if.button)
    assert plain(lesson.what_if.answer) in plain(shown_text(panel))
    assert OUTCOMES[name] in verdict(window)
    assert OUTCOMES[name] not in before
    assert not session.has_unsaved_work
    press(qtbot, panel, "Back")
    assert verdict(window) == before
    assert session.client.error.value is None


def test_the_welcome_page_leads_to_a_lesson_and_that_to_the_next(make_window, qtbot):
    window, (first, second, *_) = make_window(), shipped_lessons().values()
    cards = window.welcome.findChildren(Clickable)
    qtbot.mouseClick(next(card for card in cards if card.accessibleName() == first.title), LEFT)
    bench = settled(window).workbench
    assert not bench.docks.right.isVisible()
    for _ in range(first.page_count):
        qtbot.keyClick(window.graph.canvas, Qt.Key.Key_PageDown)
        settled(window)
    assert window.session.lesson.position.value.is_tried
    press(qtbot, bench.lesson, "Next lesson")
    assert second.title in shown_text(bench.lesson)
    press(qtbot, bench.lesson, "End the lesson")
    assert (settled(window).docks.right.isVisible(), bench.lesson.isVisible()) == (True, False)


def test_a_page_puts_back_the_pass_but_asks_before_dropping_an_edit(make_window, qtbot):
    window = start(make_window, "fusing")
    session = window.session
    session.analysis.choose("batch")
    session.editor.open()
    settled(window).workbench.text_pane.field.insertPlainText("  ")
    session.lesson.turn(1)
    assert session.lesson.position.value.number == 0
    press(qtbot, window.findChild(UnsavedEdit), "Discard")
    assert selected(settled(window).session) == "shifted"
    assert (session.analysis.shown.pass_name, session.editor.draft.value) == ("fusion", None)


def test_a_teachers_own_lesson_opens_like_any_file(make_window, tmp_path):
    (tmp_path / "mine.hlo").write_text(CENTRED)
    path = tmp_path / "mine.toml"
    text = 'title = "<b>Mine"\ngraph = "mine.hlo"\npass = "batch"\n[[caption]]\ntext = "<i>"\n'
    path.write_text(text + 'after = "act"')
    window = make_window()
    window.files.open(path)
    assert "<b>Mine\n<i>" in shown_text(window.workbench.lesson)
    assert selected(window.session) == "act"
    assert path in window.preferences.recent_files
    path.write_text(text + 'after = "acct"')
    window.files.open(path)
    assert "mine.toml, line 4: the graph has no value named acct" in shown_text(window.banner)
    assert not window.workbench.lesson.isVisible()
