"""The dialogs for saving and opening a workspace."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePosixPath

from PySide6.QtWidgets import QWidget

from inspector.model.state.editor import Proceed
from inspector.model.state.viewer import Viewer
from inspector.model.state.workspace_manager import PendingWorkspace, WorkspaceManager
from inspector.model.workspace.file_format import SUFFIX, SavedViewport
from inspector.ui.canvas.camera import MAX_SCALE, Viewport
from inspector.ui.canvas.scene_view import SceneView
from inspector.ui.dialogs import UnsavedPins
from inspector.ui.file_commands import FileCommands


class WorkspaceCommands:
    """Saves a workspace with the canvas's viewport, and restores that when one is opened."""

    def __init__(
        self,
        parent: QWidget,
        workspaces: WorkspaceManager,
        viewer: Viewer,
        canvas: SceneView,
        files: FileCommands,
        notify: Callable[[str], object],
    ) -> None:
        self._parent = parent
        self._workspaces = workspaces
        self._canvas = canvas
        self._files = files
        self._notify = notify
        workspaces.confirm_discard, workspaces.ask_to_save = self._confirm_discard, self.save
        workspaces.without_graph.watch(self._ask_for_graph)
        viewer.current.connect(self._restore_viewport)

    def save(self, then: Proceed | None = None) -> None:
        if path := self._workspaces.path.value:
            self._save_to(then, path)
        else:
            self.save_as(then)

    def save_as(self, then: Proceed | None = None) -> None:
        if not (graph := self._workspaces.require_graph_path()):
            return
        save = partial(self._save_to, then)
        dialog = self._files.save_dialog("Save the workspace", save)
        dialog.setNameFilter("Workspaces (*.json)")
        dialog.setDefaultSuffix(SUFFIX.lstrip("."))
        dialog.selectFile(str(self._workspaces.path.value or graph.with_suffix(SUFFIX).name))
        dialog.open()

    def _confirm_discard(self, proceed: Proceed) -> None:
        if not any(dialog.isVisible() for dialog in self._parent.findChildren(UnsavedPins)):
            save = partial(self.save, proceed) if self._workspaces.can_save else None
            UnsavedPins(self._parent, self._workspaces.unsaved, save, proceed).open()

    def _save_to(self, then: Proceed | None, path: Path) -> None:
        viewport, scene = None, self._canvas.scene
        if scene and scene.width and scene.height:
            x, y, scale = self._canvas.viewport()
            viewport = SavedViewport(
                *(round(n, 5) for n in (x / scene.width, y / scene.height, scale))
            )

        def finish() -> None:
            note = " It does not include the edited text." if self._workspaces.omits_edit else ""
            self._notify(f"Saved the workspace `{path.name}`.{note}")
            if then:
                then()

        self._workspaces.save(path, viewport, finish)

    def _restore_viewport(self, _: object) -> None:
        if (viewport := self._workspaces.viewport) and (scene := self._canvas.scene):
            self._workspaces.viewport, (x, y, zoom) = None, viewport
            scale = min(zoom, MAX_SCALE)
            self._canvas.set_viewport(Viewport(x * scene.width, y * scene.height, scale))

    def _ask_for_graph(self, pending: PendingWorkspace | None) -> None:
        if pending:
            title = f"Find your copy of {PurePosixPath(pending.workspace.graph).name}"
            then = partial(self._workspaces.open_on, pending=pending)
            dialog = self._files.file_dialog(title, then)
            dialog.setDirectory(str(pending.path.parent))
            dialog.open()
