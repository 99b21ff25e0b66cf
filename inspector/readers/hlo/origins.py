"""Finds an op's source location, from its `metadata` and the module's stack frame tables."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator

from inspector.graph.ir import NOWHERE, Locator, Origin, StackFrame
from inspector.readers.call_stacks import DEEPEST_STACK, origin_from_stack
from inspector.readers.hlo.syntax import HloCursor
from inspector.readers.scanning import STRING, unquote

_TITLE = re.compile(r"(FileNames|FunctionNames|FileLocations|StackFrames)\b(?=\s*+(?:\d|$))")
_ROW = re.compile(rf"\s*+([0-9]++)[ \t]++({STRING}|\{{[^{{}}\n]*+\}})")
_FIELD = re.compile(rf"(\w++)(?:\s*+=\s*+({STRING}?|[\w\-]++))?")
_NAME_AND_FRAME = re.compile(r'op_name="([^"\\]*+)" stack_frame_id=([0-9]++)\}')
_PLAIN_NAME = re.compile(r"""op_name="((?:[^"\\]++|\\')*+)"[ }]""")


class OriginResolver:
    """Collects one module's stack frame tables, with which `locate` resolves its ops' metadata."""

    def __init__(self) -> None:
        self._tables: dict[str, dict[str, str]] = defaultdict(dict)
        self.locate = _MetadataLocator(self._tables)

    def take_table(self, cursor: HloCursor) -> bool:
        """Read the table at the cursor, if there is one."""
        if title := cursor.take(_TITLE):
            while row := cursor.take(_ROW):
                self._tables[title[1]][row[1]] = row[2]
        return title is not None


class _MetadataLocator(Locator):
    """Parses nothing until an op's origin is asked for."""

    def __init__(self, tables: dict[str, dict[str, str]]) -> None:
        self._tables = tables
        self._frames: dict[str, tuple[StackFrame, str | None]] = {}
        self._stacks: dict[str, Origin] = {}
        self._known: dict[str | None, Origin] = {None: NOWHERE, "": NOWHERE}

    def name(self, metadata: str | None) -> str:
        plain = _PLAIN_NAME.match(metadata or "")
        return plain[1].replace("\\'", "'") if plain else self(metadata).name

    def __call__(self, metadata: str | None) -> Origin:
        if (origin := self._known.get(metadata)) is None:
            origin = self._known[metadata] = self._parse(metadata or "")
        return origin

    def _parse(self, metadata: str) -> Origin:
        if usual := _NAME_AND_FRAME.fullmatch(metadata):
            return self._from_stack(usual[1], usual[2])
        fields = _fields(metadata)
        name = unquote(fields.get("op_name", ""))
        origin = self._from_stack(name, fields.get("stack_frame_id", ""))
        if origin.stack or "source_file" not in fields:
            return origin
        line = _number(fields.get("source_line", "")) or None
        return origin_from_stack(name, [StackFrame(unquote(fields["source_file"]), line)])

    def _from_stack(self, name: str, number: str) -> Origin:
        if (place := self._stacks.get(number)) is None:
            place = self._stacks[number] = origin_from_stack("", self._stack(number))
        return Origin(name, place.file, place.line, place.stack)

    def _stack(self, number: str | None) -> Iterator[StackFrame]:
        """Yield a frame, and then its callers."""
        for _ in range(DEEPEST_STACK):
            if number is None:
                return
            if number not in self._frames:
                self._frames[number] = self._frame_and_caller(number)
            frame, number = self._frames[number]
            yield frame

    def _frame_and_caller(self, number: str) -> tuple[StackFrame, str | None]:
        row = _fields(self._row("StackFrames", number))
        location = _fields(self._row("FileLocations", row.get("file_location_id", "")))
        frame = StackFrame(
            unquote(self._row("FileNames", location.get("file_name_id", ""))),
            _number(location.get("line", "")) or None,
            unquote(self._row("FunctionNames", location.get("function_name_id", ""))),
        )
        # Some releases of XLA print every parent one too high. The first frame, which has none,
        # shows by how much.
        parent = _parent(row) - _parent(_fields(self._row("StackFrames", "1")))
        return frame, str(parent) if parent > 0 else None

    def _row(self, table: str, number: str) -> str:
        return self._tables[table].get(number, "")


def _parent(frame: dict[str, str]) -> int:
    return _number(frame.get("parent_frame_id", ""))


def _number(text: str) -> int:
    return int(text) if re.fullmatch(r"[0-9]{1,9}", text) else 0


def _fields(text: str) -> dict[str, str]:
    return dict(_FIELD.findall(text))
