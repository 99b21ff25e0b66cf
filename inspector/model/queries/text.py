"""The file's text, a screenful at a time."""

from __future__ import annotations

import re
from bisect import bisect_left
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from inspector.graph.order import nested_ops
from inspector.model.queries.place import GraphPlace
from inspector.model.worker.context import WorkerContext

if TYPE_CHECKING:
    from inspector.graph.instances import Instances
    from inspector.model.document import Document

_BLOCK_LENGTH = 16_384


class Excerpt(NamedTuple):
    """A rectangle of the file's text."""

    lines: range
    """Numbered from 1."""
    columns: range
    texts: list[str]
    widest: int
    """The length of the longest of these lines, before it was cut."""


def excerpt(context: WorkerContext, lines: range, columns: range) -> Excerpt:
    text, spans = context.document.file.text, context.cached(_LineIndex).spans(lines)
    texts = [text[a + columns.start : min(b, a + columns.stop)] for a, b in spans]
    return Excerpt(lines, columns, texts, max((b - a for a, b in spans), default=0))


def whole_lines(context: WorkerContext, lines: range) -> str:
    return "\n".join(excerpt(context, lines, range(len(context.document.file.text))).texts)


def column_of(context: WorkerContext, line: int, name: str) -> int:
    """Where a line first has a value's name. One line may declare thousands of arguments."""
    whole = whole_lines(context, range(line, line + 1))
    found = re.search(rf"(?<![\w.]){re.escape(name)}(?![\w.])", whole)
    return found.start() if found else 0


def place_at(context: WorkerContext, line: int, near: int | None) -> GraphPlace | None:
    """The innermost op on a line. Of its instances, the one closest to the node `near`."""
    graph = context.document.graph
    covering = [
        (op.line, op.kind != "parameter", node)
        for node, op in enumerate(graph.ops)
        if op.line and op.line <= line <= (op.last_line or op.line)
    ]
    innermost = max(covering, default=(0, False, 0))[:2]
    nodes = [entry[2] for entry in covering if entry[:2] == innermost] or _stand_in_nodes(
        graph, line
    )
    return GraphPlace(min(nodes, key=lambda node: abs(node - (near or 0)))) if nodes else None


def _stand_in_nodes(graph: Instances, line: int) -> list[int]:
    """The nodes to show for a line that has none: a `return`, or an op of a reducer."""
    for frame in graph.frames:
        if frame.function.return_line == line and frame.results:
            return [graph.producer[frame.results[0]]]
    holders = {f for f in graph.module.functions if any(op.line == line for op in nested_ops(f))}
    return [node for node, op in enumerate(graph.ops) if not holders.isdisjoint(op.bodies)]


class _LineIndex:
    """Finds lines in a long text. It counts the line ends in each block, and lists none."""

    def __init__(self, document: Document) -> None:
        self._text = text = document.file.text
        starts = range(0, len(text), _BLOCK_LENGTH)
        counts = (text.count("\n", start, start + _BLOCK_LENGTH) for start in starts)
        self._ends_before = [0, *accumulate(counts)]

    def spans(self, lines: range) -> list[tuple[int, int]]:
        """Where each of those lines starts and ends, if the text has it."""
        text = self._text
        block = max(bisect_left(self._ends_before, lines.start - 1) - 1, 0)
        start, spans = block * _BLOCK_LENGTH, []
        for line in range(self._ends_before[block] + 1, lines.stop):
            if start >= len(text):
                break
            end = text.find("\n", start)
            end = len(text) if end < 0 else end
            if line >= lines.start:
                spans.append((start, end))
            start = end + 1
        return spans
