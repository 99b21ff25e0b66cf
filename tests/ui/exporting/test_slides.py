import pytest

from inspector.cli import run
from inspector.model.queries.slides import lesson_slides
from inspector.model.teaching.lesson_file import shipped_lessons
from inspector.model.worker.context import WorkerContext
from inspector.passes.exhibits import Tiles


@pytest.mark.parametrize("name", shipped_lessons())
def test_a_lesson_has_a_slide_for_each_page_and_one_for_the_answer(qapp, tmp_path, name):
    path = tmp_path / "slides.pdf"
    assert run(["lesson", name, "--slides", str(path)]) == 0
    assert path.read_bytes().count(b"/Type /Page\n") == shipped_lessons()[name].page_count + 1


def test_only_the_last_slide_shows_the_what_ifs_edit():
    lesson = shipped_lessons()["wrong-softmax"]
    *_, question, answer = lesson_slides(WorkerContext(), lesson)
    assert ("rejected" in question.status, question.answer) == (True, "")
    assert ("accepted" in answer.status, answer.answer) == (True, lesson.what_if.answer)


def test_slides_follow_the_replay_and_have_their_figures():
    slides = lesson_slides(WorkerContext(), shipped_lessons()["propagation"])
    assert len(slides[0].colouring.boxes.thumbnails) < len(slides[-2].colouring.boxes.thumbnails)
    assert any(isinstance(exhibit, Tiles) for slide in slides for exhibit in slide.exhibits)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--slides", "a.pdf"], "name the lesson"), (["fusing", "--slides", "a.png"], "end in .pdf")],
)
def test_a_wrong_call_is_explained(capsys, arguments, message):
    assert run(["lesson", *arguments]) == 2
    assert message in capsys.readouterr().err
