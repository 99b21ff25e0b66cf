"""Adds a page to a lesson file, and leaves every other character of the file as it is."""

from __future__ import annotations

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit

from inspector.files.bundled import examples, is_shipped
from inspector.files.saving import save
from inspector.files.text import encoding_of
from inspector.model.document import given_options
from inspector.model.teaching.lesson import Lesson, LessonError
from inspector.model.teaching.lesson_file import SUFFIX, VERSION, is_lesson, read_lesson
from inspector.model.worker.context import Run
from inspector.model.workspace.file_format import relative_path
from inspector.passes.registry import pass_named


class NewPage(NamedTuple):
    """A page that is to be written, with the graph and the run that it shows."""

    graph: Path
    run: Run
    text: str
    view: Mapping[str, object]
    """The caption's keys that set the view, such as `select`."""


def add_page(path: Path, page: NewPage, after: int | None = None) -> int:
    """Write a page after that many captions, or after the last, and return its number from 0.

    A file that does not exist becomes a new lesson.
    """
    if not is_lesson(path):
        raise LessonError(path, None, f"the name of a lesson must end in {SUFFIX}.")
    if is_shipped(path):
        raise LessonError(path, None, "this lesson comes with Graph Inspector. Add to a copy.")
    if not os.path.exists(path):  # noqa: PTH110 (never raises)
        save(path, _new_lesson(path, page))
        return 0
    lesson = read_lesson(path)
    if not page.graph.samefile(lesson.graph):
        raise LessonError(path, None, f"this lesson is about another graph, {lesson.graph}.")
    number = len(lesson.captions) if after is None else min(after, len(lesson.captions))
    run = _run_keys(page.run, path)
    caption = _caption(page, {} if run == _run_keys(lesson.run, path) else run)
    data = path.read_bytes()
    encoding = encoding_of(data)
    save(path, _inserted(str(data, encoding), caption, lesson, number).encode(encoding))
    return number


def _new_lesson(path: Path, page: NewPage) -> str:
    is_example = any(page.graph.samefile(example.path) for example in examples())
    graph = (
        {"example": page.graph.stem} if is_example else {"graph": relative_path(page.graph, path)}
    )
    head = {"version": VERSION, "title": path.stem, **graph, **_run_keys(page.run, path)}
    return f"{tomlkit.dumps(head)}\n{_caption(page, {})}"


def _run_keys(run: Run, path: Path) -> dict[str, Any]:
    """The `pass` and the `options`, less any that would run the graph."""
    declared = pass_named(run.pass_name).options
    files = {option.name for option in declared if option.kind == "file"}
    refused = {option.name for option in declared if option.runs_graph}
    options = tomlkit.inline_table()
    for name, value in given_options(run.options).items():
        if name not in refused:
            options[name] = relative_path(Path(str(value)), path) if name in files else value
    return {"pass": run.pass_name, "options": options} if options else {"pass": run.pass_name}


def _caption(page: NewPage, run: Mapping[str, Any]) -> str:
    text = page.text.strip()
    is_long = "\n" in text
    written = tomlkit.string(f"{text}\n" if is_long else text, multiline=is_long)
    return "[[caption]]\n" + tomlkit.dumps({**run, **page.view, "text": written})


def _inserted(text: str, caption: str, lesson: Lesson, number: int) -> str:
    """The file's text with one more caption, above the comments of the page that follows it."""
    newline = "\r\n" if "\r\n" in text else "\n"
    lines = (text if text.endswith("\n") else text + newline).split("\n")
    headers = [page.line for page in (*lesson.captions, lesson.what_if) if page and page.line]
    previous = lesson.captions[number - 1].line or 0
    at = min((line - 1 for line in headers if line > previous), default=len(lines))
    while at > previous and lines[at - 1].strip()[:1] in ("", "#"):
        at -= 1
    added = f"\n{caption}".replace("\n", newline)
    changed = "\n".join([*lines[:at], added + "\n".join(lines[at:])])
    expected = _parsed(text)
    expected["caption"].insert(number, _parsed(caption)["caption"][0])
    if _parsed(changed) != expected:
        message = "a page can be added only if each caption starts with a `[[caption]]` line."
        raise LessonError(lesson.path, None, message)
    return changed


def _parsed(text: str) -> dict[str, Any]:
    """Empty if the text is not TOML."""
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return {}
