"""Resolves a lesson against its graph: what each page shows, and the what-if's edit."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from inspector.errors import InspectorError, OptionError
from inspector.model.queries.editing import editable_text, read_edit
from inspector.model.queries.place import GraphPlace, place_of_value
from inspector.model.queries.replay import timeline_of
from inspector.model.teaching.lesson import CaptionPage, Lesson, LessonError, WhatIfPage
from inspector.model.worker.context import WorkerContext
from inspector.wording import counted


class PageTarget(NamedTuple):
    """The step of the replay, or the place, that a page of a lesson shows."""

    position: int | None = None
    """None shows the whole result."""
    place: GraphPlace | None = None


class TextEdit(NamedTuple):
    """A graph's text before and after a what-if."""

    original: str
    edited: str


def validate_lesson(context: WorkerContext, lesson: Lesson) -> TextEdit | None:
    """Try every page, so that a mistake shows when the lesson opens and not during a class."""
    with _as_lesson_error(lesson, None):
        context.result(lesson.run)
    for caption in lesson.captions:
        page_target(context, lesson, caption)
    if (what_if := lesson.what_if) is None:
        return None
    with _as_lesson_error(lesson, what_if.line):
        edit = _text_edit(context, what_if) if what_if.replace else None
        document = read_edit(context, edit.edited) if edit else context.document
        document.run(lesson.run.pass_name, lesson.tried_run.options, context.progress)
        if what_if.select:
            document.names.find(what_if.select)
    return edit


def page_target(
    context: WorkerContext, lesson: Lesson, page: CaptionPage | WhatIfPage
) -> PageTarget:
    with _as_lesson_error(lesson, page.line):
        if page.select is not None:
            return PageTarget(
                place=place_of_value(context, context.document.names.find(page.select))
            )
        return PageTarget(
            _position(context, lesson, page) if isinstance(page, CaptionPage) else None
        )


def _position(context: WorkerContext, lesson: Lesson, caption: CaptionPage) -> int | None:
    timeline = timeline_of(context, lesson.run)
    if caption.after is not None:
        position = timeline.position_after(context.document.names.find(caption.after))
        if position is None:
            raise OptionError(f"no step of the pass reaches `{caption.after}`. Use `select`.")
        return position
    if caption.conflict is not None:
        if not 1 <= caption.conflict <= len(timeline.conflicts):
            count = counted(len(timeline.conflicts), "conflict")
            raise OptionError(f"there is no conflict {caption.conflict}: the replay has {count}.")
        return timeline.conflicts[caption.conflict - 1]
    if caption.step is not None and not 0 <= caption.step <= timeline.length:
        raise OptionError(f"there is no step {caption.step}: they go from 0 to {timeline.length}.")
    return caption.step


def _text_edit(context: WorkerContext, what_if: WhatIfPage) -> TextEdit:
    text = original = editable_text(context)
    for old, new in what_if.replace:
        if old not in text:
            raise OptionError(f"the graph's text has no `{old}` to replace.")
        # Each pair can multiply the text, so its size is checked before it is made.
        context.document.limits.check("bytes", len(text) + text.count(old) * (len(new) - len(old)))
        text = text.replace(old, new)
    return TextEdit(original, text)


@contextmanager
def _as_lesson_error(lesson: Lesson, line: int | None) -> Iterator[None]:
    try:
        yield
    except InspectorError as error:
        raise LessonError(lesson.path, line, str(error)) from error
