"""Resolves a lesson against its graph: what each page shows, and the what-if's edit."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from inspector.errors import InspectorError, OptionError
from inspector.model.queries.editing import editable_text, read_edit
from inspector.model.queries.place import GraphPlace, place_of_value
from inspector.model.queries.replay import timeline_of
from inspector.model.teaching.lesson import CaptionPage, Lesson, LessonError, WhatIfPage
from inspector.model.worker.context import Run, WorkerContext
from inspector.model.workspace.settings import find_or_none
from inspector.wording import counted

if TYPE_CHECKING:
    from inspector.layout.state import ViewState


class PageTarget(NamedTuple):
    """The step of the replay, or the place, that a page of a lesson shows."""

    position: int | None = None
    """None shows the whole result."""
    place: GraphPlace | None = None
    scopes: tuple[str, ...] | None = None
    """The scopes to open, if the lesson sets them."""


class TextEdit(NamedTuple):
    """A graph's text before and after a what-if."""

    original: str
    edited: str


def validate_lesson(context: WorkerContext, lesson: Lesson) -> TextEdit | None:
    """Try every page, so that a mistake shows when the lesson opens and not during a class."""
    with _as_lesson_error(lesson, None):
        context.result(lesson.run)
    for caption in lesson.captions:
        with _as_lesson_error(lesson, caption.line):
            context.result(lesson.run_of(caption))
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
        scopes = _scopes(context, lesson, page)
        if page.select is not None:
            value = context.document.names.find(page.select)
            return PageTarget(None, place_of_value(context, value), scopes)
        position = _position(context, lesson, page) if isinstance(page, CaptionPage) else None
        return PageTarget(position, None, scopes)


def _scopes(
    context: WorkerContext, lesson: Lesson, page: CaptionPage | WhatIfPage
) -> tuple[str, ...] | None:
    if isinstance(page, CaptionPage) and page.open is not None:
        if unknown := [name for name in page.open if name not in context.tree.scopes.paths]:
            raise OptionError(f"the graph has no scope `{unknown[0]}` to open.")
        return page.open
    if all(caption.open is None for caption in lesson.captions):
        return None
    # What another page opened or closed does not carry over to this one.
    return context.tree.open_scopes(page_view(context, lesson.run, None))


def page_view(
    context: WorkerContext, run: Run, node: int | None, scopes: Collection[str] | None = None
) -> ViewState:
    """What is open on a page: its own scopes or else the usual ones, and those round its node."""
    tree = context.tree
    state = tree.whole_if_small(tree.initial()) if scopes is None else tree.with_open_scopes(scopes)
    return state if node is None else tree.reveal(state, node, context.result(run))


def view_keys(
    context: WorkerContext, run: Run, state: ViewState, target: PageTarget
) -> dict[str, object]:
    """The keys with which a caption shows this view."""
    keys: dict[str, object] = {}
    place, tree = target.place or GraphPlace(None), context.tree
    outputs = () if place.node is None else context.document.graph.outputs[place.node]
    value = place.value if place.value in outputs else next(iter(outputs), None)
    if target.position is None:
        if value is not None:
            keys["select"] = _name(context, value)
    elif value is not None and timeline_of(context, run).position_after(value) == target.position:
        keys["after"] = _name(context, value)  # A name outlasts an edit that a number would not.
    else:
        keys["step"] = target.position
    if (scopes := tree.open_scopes(state)) != tree.open_scopes(page_view(context, run, place.node)):
        keys["open"] = list(scopes)
    return keys


def _name(context: WorkerContext, value: int) -> str:
    """The name that the graph shows, unless that could mean another value."""
    names = context.document.names
    short = names.short(value)
    return short if find_or_none(names, short) == value else names.unique(value)


def _position(context: WorkerContext, lesson: Lesson, caption: CaptionPage) -> int | None:
    timeline = timeline_of(context, lesson.run_of(caption))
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
    limit = context.document.limits.bytes
    for old, new in what_if.replace:
        if old not in text:
            raise OptionError(f"the graph's text has no `{old}` to replace.")
        # Each pair can multiply the text, so its size is checked before it is made.
        if len(text) + text.count(old) * (len(new) - len(old)) > limit:
            raise OptionError(f"`replace` makes the graph's text longer than {limit:,} bytes.")
        text = text.replace(old, new)
    return TextEdit(original, text)


@contextmanager
def _as_lesson_error(lesson: Lesson, line: int | None) -> Iterator[None]:
    try:
        yield
    except InspectorError as error:
        raise LessonError(lesson.path, line, str(error)) from error
