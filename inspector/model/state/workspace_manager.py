"""Saving and opening workspaces."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from inspector.errors import InspectorError
from inspector.model.events import Observable
from inspector.model.queries import drawing, workspaces
from inspector.model.queries.opening import DocumentSource
from inspector.model.state.core import CoreState
from inspector.model.state.editor import Proceed
from inspector.model.worker.client import RequestSlot
from inspector.model.worker.context import Run
from inspector.model.workspace.file_format import SavedViewport, Workspace, read_workspace
from inspector.model.workspace.graph_path import MissingGraphError, locate_graph
from inspector.model.workspace.settings import Setting, merge_options, settings_of
from inspector.passes.findings import Options
from inspector.passes.job import RULE
from inspector.passes.registry import pass_named
from inspector.wording import shell_word

NO_FILE = "a workspace refers to a file, and this graph is not in one. Save its text first."


class PendingWorkspace(NamedTuple):
    """A workspace that has been read, and whose graph is not open yet."""

    path: Path
    workspace: Workspace
    run: Run | None
    """What the command line asked for as well."""


class WorkspaceManager:
    """Saves and restores options and the view, and tracks which pins are unsaved."""

    def __init__(
        self,
        core: CoreState,
        read: Callable[[DocumentSource, Proceed], object],
    ) -> None:
        """`read` opens another graph, and then calls back."""
        self.path: Observable[Path | None] = Observable(None)
        """Of the workspace that was opened, or last saved."""
        self.without_graph: Observable[PendingWorkspace | None] = Observable(None)
        """A workspace whose graph the user must locate."""
        self.viewport: SavedViewport | None = None
        """The stored viewport, until the next drawing is shown at it."""
        self.confirm_discard: Callable[[Proceed], object] = lambda proceed: proceed()
        """Asks the user what to do with unsaved pins, and proceeds unless they cancel."""
        self.ask_to_save: Callable[[], object] = lambda: None
        self._core = core
        self._read = read
        self._saved: set[tuple[str, Setting]] = set()
        self._save_request = RequestSlot(core.client, "Saving the workspace")
        self._find_request = RequestSlot(core.client)
        core.analysis.moved.connect(self._follow_moved_pins)

    @property
    def unsaved(self) -> int:
        """How many pins and rules are neither in a workspace nor from the command line."""
        return len(_user_settings(self._core.analysis.options) - self._saved)

    @property
    def can_save(self) -> bool:
        return self._graph_path is not None

    @property
    def omits_edit(self) -> bool:
        """Whether the text has been edited, and is in no file that a workspace could refer to."""
        editor = self._core.editor
        return editor.draft.value is not None and (editor.is_unsaved or not editor.saved_as.value)

    @property
    def _graph_path(self) -> Path | None:
        """The file that the graph is in: for an edit, the one that it was saved as."""
        is_own = self._core.editor.draft.value is None or self.omits_edit
        return self._core.opened.path if is_own else self._core.editor.saved_as.value

    def require_graph_path(self) -> Path | None:
        if not self.can_save:
            self._core.client.error.set(NO_FILE)
        return self._graph_path

    def as_command(self) -> str:
        """The shell command that gives the present result."""
        source, run = self._core.opened.source, self._core.analysis.requested.value
        if not (source and run):
            return ""
        settings = settings_of({"module": source.module, **run.options})
        flags = [argument for setting in settings for argument in setting.arguments]
        words = ["graph-inspector", "check", run.pass_name, source.name, *flags]
        return " ".join(map(shell_word, words))

    def after_confirming(self, proceed: Proceed) -> None:
        """Call `proceed`, which drops the pins, asking first if any are unsaved."""
        if self.unsaved:
            self.confirm_discard(proceed)
        else:
            proceed()

    def begin(self, options: Mapping[str, Options], path: Path | None = None) -> None:
        """Start on another graph, with these options, by pass, counted as saved."""
        self._saved, self.viewport = _user_settings(options), None
        self.path.set(path)

    def mark_saved(self, options: Mapping[str, Options]) -> None:
        """These options, by pass, are not the user's work, so losing them needs no question."""
        self._saved |= _user_settings(options)

    def with_options(self, graph: str, module: str | None = None) -> Workspace:
        """A workspace that has the present pass and options, but no view."""
        analysis = self._core.analysis
        name = analysis.shown.pass_name if analysis.shown else None
        return Workspace(graph, "", module, name, analysis.all_options, analysis.pinned)

    def save(
        self, path: Path, viewport: SavedViewport | None = None, then: Proceed | None = None
    ) -> None:
        if not (graph := self.require_graph_path()):
            return
        details = self._core.selection.details.value
        workspace = replace(
            self.with_options(str(graph)),
            selected=(details.name or None) if details else None,
            viewport=viewport,
            left_to_right=self._core.viewer.left_to_right.value,
        )

        def finish(_: None) -> None:
            self.begin(workspace.options, path)
            if then:
                then()

        framed = self._core.viewer.current.value
        self._core.client.error.set(None)
        state = framed.drawing.state if framed else None
        fits = not self._core.analysis.left_out.value
        self._save_request.send(finish, workspaces.save_workspace, path, workspace, state, fits)

    def open(self, path: Path, run: Run | None) -> None:
        try:
            pending = PendingWorkspace(path.absolute(), read_workspace(path), run)
            self.open_on(locate_graph(pending.workspace, path), pending)
        except InspectorError as error:
            self._core.client.error.set(str(error))
            if isinstance(error, MissingGraphError):
                self.without_graph.set(pending)

    def open_on(self, graph: Path, pending: PendingWorkspace) -> None:
        def find() -> None:
            restore = partial(self._restore, pending)
            self._find_request.send(restore, workspaces.resolve_workspace, graph, pending.workspace)

        self.without_graph.set(None)
        self._read(DocumentSource(str(graph), module=pending.workspace.module), find)

    def _follow_moved_pins(self, moved: Mapping[Setting, Setting]) -> None:
        """A saved pin is still saved under its new name, since it would move there again."""
        self._saved = {(name, moved.get(setting, setting)) for name, setting in self._saved}

    def _restore(self, pending: PendingWorkspace, found: workspaces.ResolvedWorkspace) -> None:
        path, workspace, run = pending.path, found.workspace, pending.run
        options, pass_name = dict(workspace.options), run.pass_name if run else workspace.pass_name
        if run:
            options[run.pass_name] = merge_options(options.get(run.pass_name, {}), run.options)
        self.begin(options, path)
        if pass_name == workspace.pass_name:
            self.viewport = workspace.viewport if found.is_same_graph else None
            if found.selected or not workspace.selected:
                self._core.selection.stay_at(found.selected)
        if workspace.open_scopes is not None:
            self._core.viewer.left_to_right.set(workspace.left_to_right)
            self._core.viewer.begin_with(partial(drawing.open_scopes, names=workspace.open_scopes))
        pinned = {} if found.is_same_graph else workspace.pinned
        self._core.analysis.restore(pass_name, options, pinned)


def _user_settings(options: Mapping[str, Options]) -> set[tuple[str, Setting]]:
    """The items of repeatable options. One that follows from pass to pass counts once."""
    return {
        ("" if setting.option == RULE.name else pass_named(name).builds_on or name, setting)
        for name, given in options.items()
        for setting in settings_of(given)
        if isinstance(setting.value, tuple)
    }
