"""Each op's Python call stack, and the ops that each source line made."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from inspector.graph.ir import Origin, StackFrame
from inspector.model.worker.context import WorkerContext
from inspector.readers.call_stacks import DEEPEST_STACK

if TYPE_CHECKING:
    from inspector.graph.instances import Frame
    from inspector.model.document import Document

Stack = tuple[StackFrame, ...]


class CallStack(NamedTuple):
    """The calls that made an op, innermost first."""

    frames: Stack = ()
    reported: int = 0
    """The index of the frame that findings quote."""


def call_stack(context: WorkerContext, node: int) -> CallStack:
    frames = context.cached(_Stacks).of_node(node)
    origin = context.document.graph.origin(node)
    places = [frame[:2] for frame in frames]
    place = origin.file, origin.line
    return CallStack(frames, places.index(place) if place in places else 0)


def nodes_by_line(context: WorkerContext, file: str) -> Mapping[int, list[int]]:
    """By line of a source file, the nodes that have it anywhere in their call stacks."""
    return context.cached(_Stacks).in_file(file)


class _Stacks:
    def __init__(self, document: Document) -> None:
        self._graph = document.graph
        self._of_call: dict[Frame | None, Stack] = {None: ()}
        self._nodes: dict[Stack, list[int]] = {}
        self._files: dict[str, dict[int, list[int]]] = {}
        for frame in self._graph.frames:
            caller = frame.caller
            self._of_call[frame] = () if caller is None else self.of_node(caller)

    def of_node(self, node: int) -> Stack:
        """An op's stack. One that stops at the op's function goes on with that of its call."""
        own = _frames(self._graph.ops[node].origin)
        outer = self._of_call[self._graph.frame_of[node]]
        is_whole = own and (not outer or own[-1] in outer)
        return own if is_whole else (own + outer)[:DEEPEST_STACK]

    def in_file(self, file: str) -> dict[int, list[int]]:
        if file not in self._files:
            lines: dict[int, list[int]] = defaultdict(list)
            for stack, nodes in self._nodes_by_stack().items():
                for line in {frame.line for frame in stack if frame.file == file and frame.line}:
                    lines[line] += nodes
            self._files[file] = {line: sorted(nodes) for line, nodes in lines.items()}
        return self._files[file]

    def _nodes_by_stack(self) -> dict[Stack, list[int]]:
        if not self._nodes:
            nodes = defaultdict(list)
            for node, forwards in enumerate(self._graph.forwards):
                if not forwards or self._graph.ops[node].bodies:
                    nodes[self.of_node(node)].append(node)
            self._nodes = nodes
        return self._nodes


def _frames(origin: Origin) -> Stack:
    return origin.stack or ((StackFrame(origin.file, origin.line),) if origin.file else ())
