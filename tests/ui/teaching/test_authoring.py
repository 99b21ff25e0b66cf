import pytest
from PySide6.QtWidgets import QFileDialog

from inspector.model.queries.opening import DocumentSource
from inspector.model.teaching.lesson_file import read_lesson, shipped_lessons
from inspector.model.worker.context import Run
from inspector.ui.teaching.page_dialog import PageDialog
from tests.support.sessions import BATCH, CENTRED, find, selected
from tests.support.windows import settled, shown_text

ADD = "Add this view to a lesson…"


def choose(window, text):
    actions = (action for menu in window.menus.menus for action in menu.actions())
    next(action for action in actions if action.text().replace("&", "") == text).trigger()
    settled(window)


def add_page(window, text, path=None):
    choose(settled(window), ADD)
    dialog = next(filter(PageDialog.isVisible, window.findChildren(PageDialog)))
    dialog.text.setPlainText(text)
    if path:
        dialog.path.setText(str(path))
    dialog.accept()
    return dialog


def view(session):
    session.client.wait()
    frame, state = session.replay.frame.value, session.viewer.current.value.drawing.state
    return session.analysis.shown, frame and frame.position, session.selection.node, state.opened


@pytest.fixture
def window(make_window, tmp_path):
    (graph := tmp_path / "model.mlir").write_text(
        shipped_lessons()["wrong-softmax"].graph.read_text()
    )
    window = make_window()
    window.session.open(DocumentSource(str(graph)), BATCH)
    return settled(window)


def test_each_added_page_shows_the_view_that_it_was_made_from(window, make_window, tmp_path):
    session, views = window.session, []
    moves = [
        lambda: session.selection.go(find(session, "%6")),
        lambda: session.replay.go(3),
        lambda: session.replay.go(0),
        lambda: session.analysis.run(Run("batch", {"batch": ("x:1",)})),
        lambda: session.analysis.run(Run("fusion", {})),
        lambda: (session.selection.pick(None), session.viewer.collapse_all()),
        session.viewer.expand_all,
    ]
    for number, move in enumerate(moves):
        move()
        views.append(view(session))
        add_page(window, f"Page *{number}*")
    played = make_window()
    played.files.open(tmp_path / "model.toml")
    for number, expected in enumerate(views):
        assert f"Page {number}\n" in shown_text(played.workbench.lesson) + "\n"
        assert view(played.session) == expected
        played.session.lesson.turn(1)


def test_a_page_goes_after_the_one_that_is_playing(window, tmp_path):
    add_page(window, "First")
    add_page(window, "Last")
    window.session.lesson.open(path := tmp_path / "model.toml")
    window.session.selection.go(find(settled(window).session, "%0"))
    add_page(window, "Middle")
    assert [page.text for page in read_lesson(path).captions] == ["First", "Middle", "Last"]
    assert "Page 2 of 3" in shown_text(window.workbench.lesson)
    assert selected(window.session) == "%0"


def test_the_caption_is_kept_if_the_page_cannot_be_written(window, tmp_path):
    dialog = add_page(window, "Hard work", tmp_path / "nowhere" / "mine.toml")
    assert "cannot be written" in shown_text(dialog)
    assert dialog.text.toPlainText() == "Hard work"


def test_pasted_text_must_be_saved_first(make_window):
    window = make_window(CENTRED, BATCH)
    choose(window, ADD)
    assert "Save the text" in shown_text(window.banner)


def test_slides_are_of_the_lessons_graph_even_after_its_what_if(make_window, tmp_path):
    window, lesson = make_window(), shipped_lessons()["wrong-softmax"]
    window.session.lesson.start(lesson)
    for _ in range(lesson.page_count):
        settled(window).session.lesson.advance()
    choose(settled(window), "Export the lesson as slides…")
    window.findChild(QFileDialog).fileSelected.emit(str(path := tmp_path / "slides.pdf"))
    assert settled(window).session.client.error.value is None
    assert path.read_bytes().count(b"/Type /Page\n") == lesson.page_count + 1
