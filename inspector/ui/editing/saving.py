"""Saving an edit of the text."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from inspector.model.state.editor import EditorState, Proceed
from inspector.model.state.opener import OpenedDocument
from inspector.ui.dialogs import UnsavedEdit
from inspector.ui.file_commands import FileCommands

_SUFFIXES = {"hlo": ".hlo", "mlir": ".mlir", "relax": ".relax"}


class EditSaver:
    """Save As for an edit, and the confirmation before an unsaved one is dropped."""

    def __init__(
        self, parent: QWidget, opened: OpenedDocument, editor: EditorState, files: FileCommands
    ) -> None:
        self._parent = parent
        self._opened = opened
        self._editor = editor
        self._files = files
        editor.confirm_discard = self._confirm_discard

    def save(self, then: Proceed | None = None) -> None:
        if path := self._editor.saved_as.value:
            self._editor.save_as(path, then)
        else:
            self.save_as(then)

    def save_as(self, then: Proceed | None = None) -> None:
        if not (opened := self._opened.value):
            return
        save = partial(self._editor.save_as, then=then)
        dialog = self._files.save_dialog("Save the edited text", save)
        stem = Path(opened.source.title).stem if opened.source.path else "graph"
        suggested = f"{stem}-edited{_SUFFIXES.get(opened.contents.format, '.txt')}"
        dialog.selectFile(str(self._editor.saved_as.value or suggested))
        dialog.open()

    def _confirm_discard(self, proceed: Proceed) -> None:
        if not any(dialog.isVisible() for dialog in self._parent.findChildren(UnsavedEdit)):
            UnsavedEdit(self._parent, partial(self.save_as, proceed), proceed).open()
