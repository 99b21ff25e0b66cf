"""Unsaved pins and edits, as a folder of plain files from which they can be recovered."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from inspector.files.saving import save
from inspector.model.queries.opening import DocumentSource
from inspector.model.workspace.file_format import SUFFIX, Workspace, read_workspace, write_workspace

_WORKSPACE, _PASTED, _DRAFT = f"pins{SUFFIX}", "pasted-graph", "edited-text.txt"


class UnsavedWork(NamedTuple):
    """All that is needed to carry on in another run."""

    workspace: Workspace
    """Its `graph` is a whole path, or the name of what was pasted."""
    pasted: bytes | None
    draft: str | None

    @property
    def source(self) -> DocumentSource:
        return DocumentSource(self.workspace.graph, self.pasted, self.workspace.module)


def write_work(folder: Path, work: UnsavedWork, before: UnsavedWork | None) -> None:
    """Write the files that differ from those of `before`."""
    if not before or work.pasted != before.pasted:
        _write_or_remove(folder / _PASTED, work.pasted)
    if not before or work.draft != before.draft:
        draft = None if work.draft is None else work.draft.encode(errors="replace")
        _write_or_remove(folder / _DRAFT, draft)
    if not before or work.workspace != before.workspace:
        write_workspace(folder / _WORKSPACE, work.workspace)


def read_work(folder: Path) -> UnsavedWork:
    pasted, draft = (
        path.read_bytes() if path.exists() else None for path in (folder / _PASTED, folder / _DRAFT)
    )
    text = None if draft is None else draft.decode(errors="replace")
    return UnsavedWork(read_workspace(folder / _WORKSPACE), pasted, text)


def _write_or_remove(path: Path, content: bytes | None) -> None:
    if content is None:
        path.unlink(missing_ok=True)
    else:
        save(path, content)
