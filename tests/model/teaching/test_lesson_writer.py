import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inspector.model.teaching.lesson import LessonError
from inspector.model.teaching.lesson_file import read_lesson, shipped_lessons
from inspector.model.teaching.lesson_writer import NewPage, add_page
from inspector.model.worker.context import Run

HEAD = """\
# My notes.
title   = 'Mine'  # Spaced out.
example = "classifier"
pass = "batch"

[[caption]]
text = "First."
"""
SECOND = """
# About the second page.
[[caption]]
text = '''
Second.
'''
"""
WHAT_IF = """
# Ask the class first.
[what_if]
question = "And?"
answer = "So."
options.batch = "x:1"
"""
ADDED = '\n[[caption]]\nselect = "%0"\ntext = "New."\n'
CLASSIFIER = shipped_lessons()["following-the-batch"].graph
PAGE = NewPage(CLASSIFIER, Run("batch", {"rule": None}), "New.", {"select": "%0"})


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
@pytest.mark.parametrize(
    ("before", "rest", "after", "number"),
    [(HEAD, SECOND + WHAT_IF, 1, 1), (HEAD + SECOND, WHAT_IF, None, 2), (HEAD, "", 9, 1)],
    ids=["between", "before the what-if", "at the end"],
)
def test_only_the_new_page_changes(tmp_path, encoding, newline, before, rest, after, number):
    (path := tmp_path / "mine.toml").write_text(before + rest, encoding, newline=newline)
    assert add_page(path, PAGE, after) == number
    assert path.read_bytes() == (before + ADDED + rest).replace("\n", newline).encode(encoding)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_whose_last_line_has_no_end(tmp_path, newline):
    (path := tmp_path / "mine.toml").write_text(HEAD.strip(), newline=newline)
    add_page(path, PAGE._replace(text="Two\nlines."))
    assert [page.text.strip() for page in read_lesson(path).captions] == ["First.", "Two\nlines."]


def test_a_new_lesson_names_its_graph_from_its_own_folder(tmp_path):
    (graph := tmp_path / "model.mlir").write_text(CLASSIFIER.read_text())
    run = Run("batch", {"batch": ("x:1",), "verify": True})
    add_page(path := tmp_path / "week 1.toml", PAGE._replace(graph=graph, run=run))
    lesson = read_lesson(path)
    assert 'graph = "model.mlir"' in path.read_text()
    assert (lesson.title, lesson.uses_markdown) == ("week 1", True)
    assert lesson.run_of(lesson.captions[0]) == Run("batch", {"batch": ("x:1",)})


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.text("\"'\\\n\t\x01#[]=é a", min_size=1).filter(str.strip))
def test_any_caption_is_read_back_as_it_was_typed(tmp_path_factory, text):
    (path := tmp_path_factory.mktemp("lesson") / "mine.toml").write_text(HEAD + WHAT_IF)
    for _ in range(2):
        add_page(path, PAGE._replace(text=text))
    assert [page.text.strip() for page in read_lesson(path).captions[1:]] == [text.strip()] * 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD.replace("classifier", "recurrent"), "about another graph"),
        (HEAD.replace("First.", '"'), "a lesson is TOML, and this is not"),
        (HEAD.partition("[[")[0] + 'caption = [{ text = "A" }]\n', "only if each caption starts"),
    ],
)
def test_a_file_that_cannot_take_the_page_is_left_alone(tmp_path, text, message):
    (path := tmp_path / "mine.toml").write_text(text)
    with pytest.raises(LessonError, match=message):
        add_page(path, PAGE)
    assert path.read_text() == text
