"""Playing a lesson."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from inspector.model.events import EventEmitter, Observable
from inspector.model.queries.drawing import whole_if_small
from inspector.model.queries.lessons import PageTarget, TextEdit, page_target, validate_lesson
from inspector.model.queries.opening import DocumentSource
from inspector.model.state.comparison import Comparison
from inspector.model.state.core import CoreState
from inspector.model.state.opener import Opened
from inspector.model.state.replay import Replay
from inspector.model.state.workspace_manager import WorkspaceManager
from inspector.model.teaching.lesson import CaptionPage, Lesson, WhatIfPage
from inspector.model.teaching.lesson_file import read_lesson
from inspector.model.worker.client import RequestSlot


class LessonPosition(NamedTuple):
    """A page of a lesson."""

    lesson: Lesson
    number: int = 0
    is_tried: bool = False
    """The page is the what-if, and its change has been made."""

    @property
    def page(self) -> CaptionPage | WhatIfPage:
        captions, what_if = self.lesson.captions, self.lesson.what_if
        return what_if if what_if and self.number == len(captions) else captions[self.number]


class LessonPlayer:
    """Turns a lesson's pages, and sets the text, the run and the view that each describes."""

    def __init__(
        self,
        core: CoreState,
        replay: Replay,
        comparison: Comparison,
        workspaces: WorkspaceManager,
        open_graph: Callable[[DocumentSource], object],
    ) -> None:
        self.position: Observable[LessonPosition | None] = Observable(None)
        self.overview_requested: EventEmitter[None] = EventEmitter()
        """A caption or an answer is about the whole result, and no one place in it."""
        self._core = core
        self._replay = replay
        self._comparison = comparison
        self._workspaces = workspaces
        self._open_graph = open_graph
        self._request = RequestSlot(core.client, "Preparing the lesson", on_abort=self.end)
        self._pending: tuple[DocumentSource, Lesson] | None = None
        self._text_edit: TextEdit | None = None
        self._is_validated = False
        self._after_outcome: Callable[[], object] | None = None
        core.opened.connect(self._begin)
        core.analysis.outcome.connect(self._on_outcome)

    def open(self, path: Path) -> None:
        with self._core.client.showing_errors():
            self.start(read_lesson(path))

    def start(self, lesson: Lesson) -> None:
        """Open a lesson's graph. The lesson begins once that is open, unless the user declines."""
        self._pending = DocumentSource(str(lesson.graph)), lesson
        self._open_graph(self._pending[0])

    def resume_at(self, position: LessonPosition) -> None:
        """Show a page of a lesson whose graph is open already."""
        self._is_validated = False
        self.position.set(position)
        self._request.send(self._on_validated, validate_lesson, position.lesson)

    def end(self) -> None:
        self._request.cancel()
        self._after_outcome = None
        if self.position.value:
            self.position.set(None)

    def can_turn(self, step: int) -> bool:
        position = self.position.value
        return position is not None and 0 <= position.number + step < position.lesson.page_count

    def turn(self, step: int) -> None:
        if (position := self.position.value) and self.can_turn(step):
            self._go(LessonPosition(position.lesson, position.number + step))

    def try_what_if(self, is_tried: bool = True) -> None:
        if (position := self.position.value) and isinstance(position.page, WhatIfPage):
            self._go(position._replace(is_tried=is_tried))

    def advance(self) -> None:
        """Go to the next page, or on the last page try the what-if."""
        if self.can_turn(1):
            self.turn(1)
        else:
            self.try_what_if()

    def _begin(self, opened: Opened | None) -> None:
        if self._pending and opened and opened.source is self._pending[0]:
            lesson, self._pending = self._pending[1], None
            self._core.viewer.begin_with(whole_if_small)
            self.resume_at(LessonPosition(lesson))

    def _on_validated(self, edit: TextEdit | None) -> None:
        self._text_edit, self._is_validated = edit, True
        if position := self.position.value:
            self._go(position)

    def _go(self, position: LessonPosition) -> None:
        if self._is_validated:
            self._core.editor.after_confirming(partial(self._set_text, position))

    # Each of the next three puts back what the user may have changed since the last page.

    def _set_text(self, position: LessonPosition) -> None:
        self._request.cancel()
        self.position.set(position)
        editor, edit = self._core.editor, self._text_edit if position.is_tried else None
        if edit:
            editor.substitute(*edit)
        else:
            editor.revert()
        if editor.is_unapplied:
            self._after_outcome = partial(self._set_run, position)
        else:
            self._set_run(position)

    def _set_run(self, position: LessonPosition) -> None:
        lesson = position.lesson
        run = lesson.tried_run if position.is_tried else lesson.run_of(position.page)
        self._after_outcome = None
        if self._core.analysis.shown == run == self._core.analysis.requested.value:
            self._set_view(position)
            return
        self._after_outcome = partial(self._set_view, position)
        self._workspaces.mark_saved({run.pass_name: run.options})
        self._core.selection.stay_at(None)
        self._core.analysis.run(run)

    def _set_view(self, position: LessonPosition) -> None:
        if isinstance(position.page, WhatIfPage) and not position.is_tried:
            self._show(position, PageTarget())
        else:
            self._request.send(
                partial(self._show, position), page_target, position.lesson, position.page
            )

    def _show(self, position: LessonPosition, target: PageTarget) -> None:
        outcome = self._core.analysis.outcome.value
        if not position.is_tried:
            self._comparison.stop()
        if target.scopes is not None:
            self._core.viewer.show_scopes(target.scopes)
        if target.position is not None:
            self._replay.go(target.position)
            return
        self._replay.stop()
        place = target.place or (outcome.first if outcome and position.is_tried else None)
        (self._core.selection.go if place else self._core.selection.pick)(place)
        if place is None and (position.is_tried or isinstance(position.page, CaptionPage)):
            self.overview_requested.emit(None)

    def _on_outcome(self, _: object) -> None:
        then, self._after_outcome = self._after_outcome, None
        if then:
            then()
