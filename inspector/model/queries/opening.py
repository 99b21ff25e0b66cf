"""Reading the document that a worker is to hold."""

from __future__ import annotations

import gc
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from inspector.limits import Limits
from inspector.model.document import Document
from inspector.model.worker.context import WorkerContext, view_tree
from inspector.progress import Progress


@dataclass(frozen=True, slots=True)
class DocumentSource:
    """A file on disk, or `data` that came from the clipboard or a pipe."""

    name: str
    data: bytes | None = None
    module: str | None = None
    edit: str | None = field(default=None, compare=False, repr=False)
    """The user's text, which is read in place of the source's own."""

    @property
    def path(self) -> Path | None:
        return Path(self.name).absolute() if self.data is None else None

    @property
    def title(self) -> str:
        if self.path and self.path.stem == "saved_model":  # It goes by its folder's name.
            return f"{self.path.parent.name}/{self.path.name}"
        return self.path.name if self.path else self.name


class FileSummary(NamedTuple):
    """What the window shows of a file before any pass has run."""

    format: str
    entry: str
    entry_line: int
    modules: list[tuple[str, int]]
    """The name and the count of ops of each."""
    module: int
    """The index of the one that is open."""
    line_count: int
    notes: list[str]
    problems: list[str]
    drawn_ops: int
    """The ops of the open module's picture, in which a function counts once for each call."""


def read_document(source: DocumentSource, limits: Limits, progress: Progress) -> Document:
    from inspector.readers.load import load_bytes

    if source.edit is not None:
        return Document.from_text(source.edit, source.name, source.module, limits, progress)
    if source.data is None:
        return Document.open(source.name, source.module, limits, progress)
    file = load_bytes(source.data, source.name, limits, progress)
    return Document(file, source.module, limits, progress)


def read(context: WorkerContext, source: DocumentSource, limits: Limits) -> FileSummary:
    gc.disable()  # Nearly all that is made here is kept for as long as the worker lives.
    try:
        document = read_document(source, limits, context.progress)
        context.set_document(document)
        # Made now, while the window is still starting and cancelling can simply end the worker.
        context.progress("Finding the scopes", 0)
        context.cached(view_tree)
        gc.freeze()
    finally:
        gc.enable()
    return summary_of(document)


def summary_of(document: Document) -> FileSummary:
    from inspector.layout.tree.op_counts import expanded_op_count

    file = document.file
    return FileSummary(
        file.format,
        document.module.entry.name,
        document.module.entry.line or 1,
        [(module.name, module.opcodes.total()) for module in file.modules],
        file.modules.index(document.module),
        file.text.count("\n") + (not file.text.endswith("\n")),
        file.notes,
        [
            f"Line {problem.line}: {problem.message}" if problem.line else problem.message
            for problem in document.graph.problems[:100]
        ],
        expanded_op_count(document.graph),
    )
