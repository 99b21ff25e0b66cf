"""Turns `loc(…)` into an `Origin`. Nothing is read until some op's origin is asked for."""

from __future__ import annotations

import re
from bisect import bisect_right
from functools import cached_property

from inspector.graph.ir import NOWHERE, Locator, Origin, StackFrame
from inspector.readers.call_stacks import is_model_source, origin_from_stack
from inspector.readers.mlir.syntax import NAME, string
from inspector.readers.scanning import STRING

_DEFINITION = re.compile(rf"(\#{NAME})\s*+=\s*+loc\(([^\n]*+)")
_PART = re.compile(
    rf"fused<(?:{STRING}|[^<>\"])*+>|({STRING})(?:\s*+:\s*+(\d{{1,9}})|\s*+(\())?|(\#{NAME})|(,)"
    r'|"[^\n]*+'
)
_Part = tuple[str, str, str, str, str]
"""A match of `_PART`: a string and its line or its `(`; an alias; or a comma."""
_NAMED = re.compile(r'"([^"\\@]++)(?<!:)"\((\#\w++)\)')
_LEADING_NAME = re.compile(r'"([^"\\@]++)(?<!:)"(?:\(\#\w++\))?(?:\)|$)')
_FUNCTION_SUFFIX = re.compile(r"@\w*+$")


class Locations:
    """The location aliases of one chunk of a file, which may come before or after their uses."""

    def __init__(self) -> None:
        self._runs: list[tuple[str, int, int, int]] = []

    def add(self, text: str, start: int, end: int, line: int) -> None:
        """Note that `text[start:end]`, which starts on `line`, is definitions, one to a line."""
        self._runs.append((text, start, end, line))

    def locator(self, line: int) -> Locator:
        """`Op.locate` for the module that starts on `line`."""
        return _ModuleLocator(self, line)

    def table_at(self, line: int) -> _LocationTable:
        starts, tables = self._tables
        return tables[bisect_right(starts, line) - 1]

    @cached_property
    def _tables(self) -> tuple[list[int], list[_LocationTable]]:
        """Dumps that follow one another each count from `#loc1`, so a repeat starts a new table."""
        starts, tables = [0], [_LocationTable()]
        last_line = 0
        for text, start, end, first_line in self._runs:
            definitions = tables[-1].definitions
            for line, (name, value) in enumerate(_DEFINITION.findall(text, start, end), first_line):
                if name in definitions:
                    starts.append(last_line + 1)
                    tables.append(_LocationTable())
                    definitions = tables[-1].definitions
                definitions[name] = value
                last_line = line
        return starts, tables


class _ModuleLocator(Locator):
    def __init__(self, locations: Locations, line: int) -> None:
        self._locations = locations
        self._line = line

    @cached_property
    def _table(self) -> _LocationTable:
        return self._locations.table_at(self._line)

    def __call__(self, location: str | None) -> Origin:
        return self._table.origin(location) if location else NOWHERE

    def name(self, location: str | None) -> str:
        named = location and _LEADING_NAME.match(self._table.definitions.get(location, location))
        return named[1] if named else self(location).name


class _LocationTable:
    def __init__(self) -> None:
        self.definitions: dict[str, str] = {}
        self._origins: dict[str, Origin] = {}

    def origin(self, location: str) -> Origin:
        """The first name in a location, and its call stack."""
        origins = self._origins
        if location not in origins:
            # Most are a name around a call stack that an earlier op has had.
            named = _NAMED.match(self.definitions.get(location, ""))
            if named and (place := origins.get(named[2])) and place.name:
                origins[location] = Origin(named[1], place.file, place.line, place.stack)
            else:
                self._resolve(location)
        origin = origins[location]
        if origin.stack and origin.stack[0].function == origin.name != "":
            # The name around the innermost place is the op's own, and not a function's.
            innermost, *callers = origin.stack
            return origin._replace(stack=(innermost._replace(function=""), *callers))
        return origin

    def _resolve(self, location: str) -> None:
        """Resolve a location after the aliases that it uses. One that uses itself adds nothing."""
        origins = self._origins
        unfinished: list[tuple[str, list[_Part] | None]] = [(location, None)]
        while unfinished:
            current, parts = unfinished.pop()
            if parts is not None:
                origins[current] = self._combined(parts)
            elif current not in origins:
                origins[current] = NOWHERE
                parts = _PART.findall(self.definitions.get(current, current))
                unfinished.append((current, parts))
                unfinished += [(alias, None) for *_, alias, _ in parts if alias]

    def _combined(self, parts: list[_Part]) -> Origin:
        """A call site lists its frames innermost first. A fused location lists several stacks."""
        name = enclosing_name = ""
        stacks: list[list[StackFrame]] = [[]]
        for quoted, line, encloses, alias, comma in parts:
            function, enclosing_name = enclosing_name, ""
            if comma:
                stacks.append([])
            elif line:
                stacks[-1].append(StackFrame(string(quoted), int(line), function))
            elif alias:
                inner = self._origins[alias]
                name = name or inner.name
                if function and inner.stack and not inner.name:
                    stacks[-1] += [inner.stack[0]._replace(function=function), *inner.stack[1:]]
                else:
                    stacks[-1] += inner.stack
            elif quoted and not quoted.endswith(':"'):  # `"Add:"` is the op's type, not its name.
                text = _FUNCTION_SUFFIX.sub("", string(quoted))
                name, enclosing_name = name or text, text if encloses else ""
        origins = [origin_from_stack(name, stack) for stack in stacks]
        return max(origins, key=lambda origin: (is_model_source(origin.file), bool(origin.file)))
