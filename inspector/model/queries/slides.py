"""Works out what each page of a lesson shows, for slides."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from inspector.model.document import Document
from inspector.model.queries import drawing
from inspector.model.queries.details import Details, describe, describe_so_far
from inspector.model.queries.editing import read_edit
from inspector.model.queries.lessons import PageTarget, page_target, page_view, validate_lesson
from inspector.model.queries.outcome import analyse
from inspector.model.queries.place import GraphPlace, place_of_value
from inspector.model.queries.replay import frame, timeline_of
from inspector.model.teaching.lesson import CaptionPage, Lesson, WhatIfPage, page_exhibits
from inspector.model.worker.context import Run, WorkerContext
from inspector.model.workspace.settings import find_or_none
from inspector.passes.exhibits import Exhibit, MemoryChart, chart_in
from inspector.passes.findings import Severity

if TYPE_CHECKING:
    from inspector.layout.scene import Colouring, Highlight, Scene


class Slide(NamedTuple):
    """A page of a lesson, with the graph as the window would show it."""

    text: str
    status: str
    """The pass's verdict, or what the step of the replay did."""
    scene: Scene
    colouring: Colouring | None
    highlights: list[Highlight]
    is_fault: bool
    place: GraphPlace | None
    focus: GraphPlace | None
    """What to keep in view if the graph is too large for the slide."""
    exhibits: list[Exhibit]
    chart: MemoryChart | None = None
    answer: str = ""


def lesson_slides(context: WorkerContext, lesson: Lesson) -> list[Slide]:
    """A slide for each caption, and for the what-if one before and one after its change.

    The graph is read again, since the one that is open may have been edited.
    """
    own = WorkerContext()
    own.progress = context.progress
    own.set_document(Document.open(lesson.graph, progress=context.progress))
    edit = validate_lesson(own, lesson)
    slides = [
        _slide(own, lesson.run_of(page), page_target(own, lesson, page), page, page.text)
        for page in lesson.captions
    ]
    if what_if := lesson.what_if:
        value = find_or_none(own.document.names, what_if.select) if what_if.select else None
        before = PageTarget(place=None if value is None else place_of_value(own, value))
        question = _slide(own, lesson.run, before, what_if, what_if.question)
        if edit:
            own.set_document(read_edit(own, edit.edited))
        place = page_target(own, lesson, what_if).place or analyse(own, lesson.tried_run).first
        answer = _slide(own, lesson.tried_run, PageTarget(place=place), what_if, what_if.question)
        slides += [question._replace(exhibits=[]), answer._replace(answer=what_if.answer)]
    return slides


def _slide(
    context: WorkerContext, run: Run, target: PageTarget, page: CaptionPage | WhatIfPage, text: str
) -> Slide:
    outcome, drawn = analyse(context, run), _draw(context, run, target)
    step = None if target.position is None else frame(context, run, drawn.number, target.position)
    if step:
        details = step.place and describe_so_far(context, run, step.place, step.position)
        return Slide(
            text,
            f"{step.message}\n{step.rule}".strip(),
            step.visible_scene(drawn.scene),
            step.colouring,
            step.highlights,
            step.severity is Severity.ERROR,
            step.place,
            step.place,
            page_exhibits(page, outcome.overview, details.exhibits if details else ()),
        )
    details = describe(context, run, target.place) if target.place else Details(GraphPlace(None))
    places = target.place, outcome.first, outcome.focus_node
    return Slide(
        text,
        f"{outcome.headline} {outcome.summary}",
        drawn.scene,
        drawn.colouring,
        drawing.highlights(context, drawn.number, details.highlighted_paths),
        details.severity is Severity.ERROR,
        target.place,
        next((place for place in places if place and place.node is not None), None),
        page_exhibits(page, outcome.overview, details.exhibits),
        chart_in(outcome.overview),
    )


def _draw(context: WorkerContext, run: Run, target: PageTarget) -> drawing.Drawing:
    node = target.place.node if target.place else None
    if target.position is not None:
        node = timeline_of(context, run).step(target.position).node
    return drawing.draw(context, run, page_view(context, run, node, target.scopes), [])
