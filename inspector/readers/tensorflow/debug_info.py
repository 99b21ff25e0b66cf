"""The call stack of each node, from a `GraphDebugInfo`."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from inspector.graph.ir import Origin, StackFrame
from inspector.readers.call_stacks import origin_from_stack
from inspector.readers.tensorflow.syntax import Node


class DebugInfo:
    """Finds origins. Newer files number their frames and stacks, and older ones spell each out."""

    def __init__(self, proto: Any) -> None:
        self._proto = proto

    def origin(self, function: str, node: Node) -> Origin:
        key = f"{node.name}@{'' if function == 'main' else function}"
        trace = self._traces.get(key) or self._traces.get(key.removesuffix("@"))
        return origin_from_stack(node.label or node.name, self._frames(trace) if trace else ())

    @cached_property
    def _traces(self) -> dict[str, Any]:
        numbered = {entry.key: entry.value for entry in self._proto.traces_by_id}
        named = {entry.key: numbered.get(entry.value) for entry in self._proto.name_to_trace_id}
        return named | {entry.key: entry.value for entry in self._proto.traces}

    @cached_property
    def _numbered_frames(self) -> dict[int, StackFrame]:
        return {entry.key: self._frame(entry.value) for entry in self._proto.frames_by_id}

    def _frames(self, trace: Any) -> Iterator[StackFrame]:
        """Innermost first, which is the reverse of the file's order."""
        yield from filter(None, map(self._numbered_frames.get, reversed(trace.frame_id)))
        yield from map(self._frame, reversed(trace.file_line_cols))

    def _frame(self, proto: Any) -> StackFrame:
        files = self._proto.files
        file = files[proto.file_index] if 0 <= proto.file_index < len(files) else ""
        return StackFrame(file, proto.line or None, proto.func)
