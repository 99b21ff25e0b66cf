"""All the state of one tab."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from inspector.files.bundled import Example
from inspector.limits import DEFAULT_LIMITS, Limits
from inspector.model.events import Observable
from inspector.model.queries.cards import Topic
from inspector.model.queries.details import find_again
from inspector.model.queries.opening import DocumentSource
from inspector.model.queries.outcome import Outcome, outline
from inspector.model.queries.place import GraphPlace
from inspector.model.state.analysis import AnalysisState
from inspector.model.state.comparison import Comparison
from inspector.model.state.core import CoreState
from inspector.model.state.editor import EditorState
from inspector.model.state.lesson_player import LessonPlayer
from inspector.model.state.lists import CardList, PortList, Search
from inspector.model.state.opener import Opened, OpenedDocument, Opener
from inspector.model.state.replay import Replay
from inspector.model.state.selection import Selection
from inspector.model.state.source_browser import SourceBrowser
from inspector.model.state.text_buffer import TextBuffer
from inspector.model.state.unsaved_work import UnsavedWork
from inspector.model.state.viewer import Viewer
from inspector.model.state.workspace_manager import WorkspaceManager
from inspector.model.teaching.lesson_file import is_lesson
from inspector.model.worker.client import RequestSlot, WorkerClient
from inspector.model.worker.context import Run
from inspector.model.worker.process import Worker
from inspector.model.workspace.detection import is_workspace

if TYPE_CHECKING:
    from inspector.layout.outline import Outline


class Session:
    """Creates the parts of a tab's state, and coordinates them when a document changes."""

    def __init__(self, limits: Limits = DEFAULT_LIMITS, spare: Worker | None = None) -> None:
        """`spare` is a worker that was started early, for the first document."""
        self.limits = limits
        self.client = WorkerClient(spare)
        self.opened = OpenedDocument(None)
        self.outline: Observable[Outline | None] = Observable(None)
        self.analysis = AnalysisState(self.client)
        self.viewer = Viewer(self.client)
        self.selection = Selection(self.client, self.viewer)
        self.search = Search(self.client, self.selection)
        self.cards = {topic: CardList(self.client, self.selection, topic) for topic in Topic}
        self.inputs = PortList(self.client, are_inputs=True)
        self.outputs = PortList(self.client, are_inputs=False)
        self.text = TextBuffer(self.client)
        self.source_browser = SourceBrowser(self.client, self.opened, self.selection)
        self.comparison = Comparison(self.client, self.analysis)
        self.editor = EditorState(self.client, self.opened, self._on_reloaded)
        core = CoreState(
            self.client, self.opened, self.analysis, self.editor, self.viewer, self.selection
        )
        self.workspaces = WorkspaceManager(core, self._read)
        self._opener = Opener(self.client, limits, self._drop_queued_pass)
        self.loading = self._opener.loading
        self.is_file_missing = self._opener.is_missing
        self.queued_pass: Observable[str | None] = Observable(None)
        """A pass that was chosen while a file was being read, and that waits for it."""
        self._outline_request = RequestSlot(self.client, "Listing scopes")
        self._finder_request = RequestSlot(self.client)
        self.analysis.outcome.connect(self._show_outcome)
        self.editor.draft.connect(self._abandon_load_if_edited)
        # Last, since their listeners must run after the others' on each result.
        self.replay = Replay(self.client, self.analysis, self.viewer, self.selection)
        self.lesson = LessonPlayer(core, self.replay, self.comparison, self.workspaces, self.open)
        self.analysis.outcome.connect(self._run_queued_pass)

    @property
    def source(self) -> DocumentSource | None:
        return self.opened.source

    @property
    def is_empty(self) -> bool:
        return not (self.source or self.loading.value)

    @property
    def has_unsaved_work(self) -> bool:
        return self.editor.is_unsaved or self.workspaces.unsaved > 0

    def unsaved_work(self) -> UnsavedWork | None:
        if not ((source := self.source) and self.has_unsaved_work):
            return None
        workspace = self.workspaces.with_options(str(source.path or source.name), source.module)
        return UnsavedWork(workspace, source.data, self.editor.draft.value)

    def open(self, source: DocumentSource, run: Run | None = None) -> None:
        """Open a graph, a workspace or a lesson, asking first if there is unsaved work."""

        def start() -> None:
            self.workspaces.begin({run.pass_name: run.options} if run else {})
            self.analysis.restart(run)

        if source.path and is_lesson(source.path):
            self.lesson.open(source.path)
        elif source.path and is_workspace(source.name):
            self.after_confirming(partial(self.workspaces.open, Path(source.name), run))
        else:
            self.after_confirming(partial(self._read, source, start))

    def _read(self, source: DocumentSource, then: Callable[[], object]) -> None:
        """Replace the graph with another. `then` must restart the analysis."""

        def begin(opened: Opened) -> None:
            self.analysis.forget()
            self._leave_graph()
            self._set_opened(opened)
            then()

        self._opener.open(source, begin)

    def choose_pass(self, name: str) -> None:
        """Run a pass, on the file that is being read if there is one."""
        if self.loading.value:
            self.queued_pass.set(name)
        else:
            self.analysis.choose(name)

    def _run_queued_pass(self, _: object) -> None:
        """The first outcome of a new graph comes when its stored options have been restored."""
        if (name := self.queued_pass.value) and not self.loading.value:
            self.queued_pass.set(None)
            self.analysis.choose(name)

    def _drop_queued_pass(self) -> None:
        self.queued_pass.set(None)

    def resume(self, work: UnsavedWork) -> None:
        """Open a graph with pins and an edit that are still to be saved."""
        workspace, source = work.workspace, work.source

        def restore() -> None:
            self.workspaces.begin({})
            self.analysis.restore(workspace.pass_name, workspace.options, workspace.pinned)
            if work.draft is not None:
                self.editor.resume(work.draft)

        is_gone = source.path is not None and not source.path.exists()
        self._read(replace(source, edit=work.draft) if is_gone else source, restore)

    def open_example(self, example: Example) -> None:
        self.open(DocumentSource(str(example.path)), Run(example.pass_name, example.options))

    def open_sibling(self, source: DocumentSource) -> None:
        """Open another module or stage under the same pass, but not the open graph's options."""
        run = self.analysis.requested.value
        self.open(source, Run(run.pass_name, {}) if run and self.source else run)

    def open_module(self, index: int) -> None:
        if self.source:
            self.open_sibling(replace(self.source, module=str(index + 1), edit=None))

    def reload(self) -> None:
        """Read the file, or its edit, again, keeping the view and the selection."""
        if self.source:
            self._opener.open(self.source, self._on_reloaded)

    def after_confirming(self, proceed: Callable[[], object]) -> None:
        """Call `proceed`, which drops the edit and the pins, asking first if they are unsaved."""
        self.editor.after_confirming(partial(self.workspaces.after_confirming, proceed))

    def tick(self) -> None:
        """Poll for a stuck worker and for a changed file. Call this a few times a second."""
        if self.client.is_stuck:
            self.client.set_worker(None)
            self.reload()
        elif self.source and not self.loading.value and self._opener.has_changed(self.source):
            self.reload()

    def close_document(self) -> None:
        self.after_confirming(self._close_document)

    def _close_document(self) -> None:
        self._opener.abandon()
        self.client.set_worker(None)
        self.workspaces.begin({})
        self.client.error.set(None)
        self._leave_graph()
        self._set_opened(None)
        self.analysis.forget()
        self.analysis.restart(None)

    def close(self) -> None:
        self.client.close()

    def _on_reloaded(self, opened: Opened) -> None:
        """Another version of the same graph is open: run the pass again, and keep the view."""

        def resume(kept: GraphPlace | None) -> None:
            if kept:
                self.selection.stay_at(kept)
            self.analysis.migrate_options()

        details = self.selection.details.value
        self.viewer.mark_stale()
        self._set_opened(opened)
        if details and details.name:
            self._finder_request.send(resume, find_again, details.place, details.name)
        else:
            resume(None)

    def _abandon_load_if_edited(self, draft: str | None) -> None:
        """Stop any load, whose graph would replace what is being typed."""
        if draft is not None:
            self._opener.abandon()

    def _leave_graph(self) -> None:
        self.lesson.end()
        self.editor.forget()
        self.comparison.stop()
        self.viewer.clear()

    def _set_opened(self, opened: Opened | None) -> None:
        self.is_file_missing.set(False)
        self.comparison.clear()
        self.replay.stop()
        self.selection.forget()
        self.text.forget()
        self.search.find(*self.search.terms)
        self.opened.set(opened)

    def _show_outcome(self, outcome: Outcome | None) -> None:
        run = outcome.run if outcome else None
        for cards in self.cards.values():
            cards.show_result(run)
        self.inputs.show_result(run)
        self.outputs.show_result(run)
        framing, node = self.selection.show_outcome(outcome)
        self.cards[Topic.CONFLICTS].load()
        self.viewer.recolour(run, framing, node)
        self.comparison.refresh()
        self._outline_request.send(self.outline.set, outline, run)
