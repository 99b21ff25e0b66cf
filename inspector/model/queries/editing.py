"""Reads an edited text in the current worker, which is quicker than starting another."""

from __future__ import annotations

import gc
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from inspector.errors import InspectorError, ReadError
from inspector.graph.ir import UNKNOWN_KIND, Op
from inspector.model.document import Document
from inspector.model.queries.opening import FileSummary, summary_of
from inspector.model.worker.context import WorkerContext
from inspector.passes.well_formed import is_gap

MAX_CHARACTERS = 4_000_000


class EditDiagnostic(NamedTuple):
    """Why an edited text cannot be read."""

    message: str
    line: int | None = None

    def __str__(self) -> str:
        return f"Line {self.line}: {self.message}" if self.line else self.message


class _IncompleteEditError(ReadError):
    def __init__(self, diagnostic: EditDiagnostic) -> None:
        super().__init__(f"the edited graph cannot be read. {diagnostic}")
        self.diagnostic = diagnostic


def editable_text(context: WorkerContext) -> str:
    file = context.document.file
    if file.is_listing:
        raise InspectorError("this text is a listing of a binary file, so it cannot be edited.")
    if len(file.text) > MAX_CHARACTERS:
        raise InspectorError(
            f"a text of more than {MAX_CHARACTERS:,} characters is too long to edit here. Change "
            "the file in an editor, and the window will reload it."
        )
    return file.text


def read_edit(context: WorkerContext, text: str) -> Document:
    """Read an edit, and refuse new syntax errors, which the readers would skip."""
    old = context.document
    module = str(old.file.modules.index(old.module) + 1) if len(old.file.modules) > 1 else None
    new = Document.from_text(text, old.file.name, module, old.limits, context.progress)
    known = Counter((p.code, p.message) for p in old.graph.problems)
    for problem in filter(is_gap, new.graph.problems):
        known[problem.code, problem.message] -= 1
        if known[problem.code, problem.message] < 0:
            raise _IncompleteEditError(EditDiagnostic(problem.message, problem.line))
    if op := next(_half_typed_ops(new, old), None):
        message = f"`{op.opcode}` is not a known op, and it has no operands."
        raise _IncompleteEditError(EditDiagnostic(message, op.line))
    return new


def _half_typed_ops(new: Document, old: Document) -> Iterator[Op]:
    """New unknown ops with no operands, which is how the first letters of an op's name are read."""
    graph, seen = new.graph, {op.opcode for op in old.graph.ops}
    for node, op in enumerate(graph.ops):
        is_bare = not (op.opcode in seen or op.operands or op.bodies or graph.forwards[node])
        if is_bare and op.kind == UNKNOWN_KIND:
            yield op


def prepare(context: WorkerContext, text: str) -> FileSummary | EditDiagnostic:
    """Read an edit, but change nothing until `commit`, so that the request can be cancelled."""
    try:
        document = read_edit(context, text)
    except _IncompleteEditError as error:
        return error.diagnostic
    except InspectorError as error:
        return EditDiagnostic(str(error).replace(context.document.file.name, "The text", 1))
    context.edited = document
    return summary_of(document)


def commit(context: WorkerContext) -> None:
    assert context.edited is not None
    context.set_document(context.edited)
    gc.collect()  # The earlier graph is in the oldest generation, which is seldom collected.
