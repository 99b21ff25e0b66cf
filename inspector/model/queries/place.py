"""What can be selected in a graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from inspector.graph.ir import StackFrame
    from inspector.model.worker.context import WorkerContext


class GraphPlace(NamedTuple):
    """A node, an edge into it, a box around it, a pair, or a finding, which may have no node."""

    node: int | None
    value: int | None = None
    """Which of the node's outputs, if not the first."""
    source: int | None = None
    """The place is the edge from this value to the node."""
    partner: int | None = None
    """A second node, selected with the first."""
    finding: int | None = None
    """An index into `Result.findings`."""
    moment: int | None = None
    """A moment of the result's chart. All that is alive then is selected with the node."""
    source_line: StackFrame | None = None
    """A line of the user's Python. All the ops that it made are selected with the node."""
    scope: int | None = None
    """The place is the box of this id around the node. `value` is the box's result, if any."""

    @property
    def without_finding(self) -> GraphPlace:
        return self._replace(finding=None, moment=None)


def place_of_value(context: WorkerContext, value: int) -> GraphPlace:
    return GraphPlace(context.document.graph.producer[value], value)


def scope_of(context: WorkerContext, node: int) -> str:
    """The scopes around a node, below its outermost function if it has any: `layer_3/mlp`."""
    return path_of(context, int(context.tree.scopes.of_item[node]))


def path_of(context: WorkerContext, scope: int) -> str:
    titles = [title for _, title in context.tree.way_to(scope)]
    return "/".join(titles[1:] or titles)


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
