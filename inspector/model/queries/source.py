"""Reads the Python file that a frame of a call stack names."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from inspector.errors import InspectorError
from inspector.files.source_files import candidates, read_source
from inspector.graph.ir import StackFrame
from inspector.model.queries.call_stacks import nodes_by_line
from inspector.model.queries.place import GraphPlace
from inspector.model.queries.syntax import SyntaxToken, python_spans
from inspector.model.worker.context import WorkerContext


class SourceListing(NamedTuple):
    """A Python file, or the lack of one."""

    recorded: str
    """Its path, as the graph has it."""
    path: Path | None = None
    """Where it was found."""
    text: str = ""
    spans: Sequence[Sequence[SyntaxToken]] = ()
    op_counts: Mapping[int, int] = {}
    """By line."""
    problem: str = ""
    """Why the file that was found cannot be shown, or is not to be trusted."""


def source_listing(
    context: WorkerContext, frame: StackFrame, beside: Path | None, picked: Path | None
) -> SourceListing:
    """The first candidate for the frame's file that fits the graph, or else the first of all."""
    with context.interrupter.allowed():
        counts = {line: len(nodes) for line, nodes in nodes_by_line(context, frame.file).items()}
        listings = []
        for path in candidates(frame.file, beside, picked):
            try:
                text = read_source(path)
            except InspectorError as error:
                listings.append(SourceListing(frame.file, problem=str(error)))
                continue
            problem = _mismatch(text, frame, counts)
            listings.append(SourceListing(frame.file, path, text, (), counts, problem))
            if not problem:
                break
        best = min(listings, key=lambda one: bool(one.problem), default=SourceListing(frame.file))
        return best._replace(spans=python_spans(best.text)) if best.text else best


def place_of_line(
    context: WorkerContext, file: str, line: int, near: int | None
) -> GraphPlace | None:
    """All the ops of a source line, led by the one that is nearest to the node `near`."""
    if not (nodes := nodes_by_line(context, file).get(line)):
        return None
    is_box = context.tree.box_graph.is_box
    node = min(nodes, key=lambda node: (not is_box[node], abs(node - (near or 0))))
    return GraphPlace(node, source_line=StackFrame(file, line))


def _mismatch(text: str, frame: StackFrame, used_lines: Iterable[int]) -> str:
    """What shows that this is not the text from which the graph was made, if anything does."""
    lines, function = text.split("\n"), frame.function.rpartition(".")[2]
    idle = (
        n for n in sorted(used_lines) if n > len(lines) or lines[n - 1].strip()[:1] in ("", "#")
    )
    if function.isidentifier() and not re.search(rf"\b(def|class) {function}\b", text):
        cause = f"it has no function `{function}`"
    elif line := next(idle, None):
        cause = f"the graph has ops from line {line:,}, where it has no code"
    else:
        return ""
    return f"This may not be the file that created the graph, or it has changed since: {cause}."
