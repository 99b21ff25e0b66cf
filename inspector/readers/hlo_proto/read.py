"""Reads an HLO proto by printing it as HLO text and reading that."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from google.protobuf.message import DecodeError

from inspector.errors import ReadError
from inspector.files import wire
from inspector.files.wire import Buffer
from inspector.graph.attributes import Attributes, Literal, Number
from inspector.graph.ir import File, Module, Op, Problem
from inspector.limits import Limits
from inspector.progress import Progress
from inspector.readers import text_proto
from inspector.readers.hlo import FORMAT as HLO_TEXT
from inspector.readers.hlo_proto import FORMAT, find_module
from inspector.readers.hlo_proto.literals import ELIDED, elements
from inspector.readers.hlo_proto.printer import PrintedModule, print_module
from inspector.readers.hlo_proto.schema import messages

_INSTRUCTION = re.compile(r"\binstructions[ \t:]*+([{<])(?:\s*+(?=name:))?")
_COMPUTATIONS = 3
_CUT = Problem("file-cut-short", "The proto is truncated.", help="Copy or dump it again.")
_WRAPPERS = (("hlo_module", "Wrapper", ("hlo_module",)), ("hlo", "Snapshot", ("hlo", "hlo_module")))


def read_binary(data: Buffer, name: str, limits: Limits, progress: Progress) -> File:
    span = find_module(data)
    if span is None:
        raise _damaged(name)
    limits.check("bytes", min(span.stop, len(data)) - span.start)
    cut = _CUT if span.stop > len(data) else None
    return _read_module(data[span.start : span.stop], cut, name, limits, progress)[0]


def read_text(text: str, name: str, limits: Limits, progress: Progress) -> File:
    module, cut = _parse_text(text, name, limits, progress)
    file, listing = _read_module(module.SerializeToString(), cut, name, limits, progress)
    places = list(_instruction_lines(text))
    if len(places) != len(listing.instruction_lines):
        return file
    _renumber(file.modules[0], dict(zip(listing.instruction_lines, places, strict=True)))
    file = replace(file, text_source=text, is_listing=False)
    if cut:
        text_proto.report_cut(file, cut)
    return file


def _damaged(name: str) -> ReadError:
    return ReadError(f"{name} is an HLO proto, but it is truncated or damaged. Dump it again.")


def _read_module(
    data: bytes, cut: Problem | None, name: str, limits: Limits, progress: Progress
) -> tuple[File, PrintedModule]:
    try:
        module, is_whole = _whole_instructions(data)
        if not module.computations:
            raise _damaged(name)
        # The entry comes last, so a module that is cut between two fields has lost it.
        entry, last = _entry(module), module.computations[-1]
        cut = cut or (None if is_whole and entry else _CUT)
        if cut and last.instructions and not last.root_id:
            last.root_id = last.instructions[-1].id
        listing = print_module(module, entry or last, limits, progress)
    except DecodeError as error:
        raise _damaged(name) from error
    file = _read_listing(listing, name, limits, progress)
    file.content = data
    if cut:
        text_proto.report_cut(file, cut)
    return file, listing


def _whole_instructions(data: bytes) -> tuple[Any, bool]:
    """The module as far as its last whole instruction, and whether that is all of it."""
    end = wire.end_of_whole_fields(data, 0)
    module = messages()["ShallowModule"].FromString(data[:end])
    if rest := wire.find(data, wire.Span(end, len(data)), _COMPUTATIONS):
        kept = data[rest.start : wire.end_of_whole_fields(data, rest.start)]
        module.computations.add().MergeFromString(kept)
        if not module.computations[-1].instructions:
            del module.computations[-1]
    return module, end == len(data)


def _read_listing(listing: PrintedModule, name: str, limits: Limits, progress: Progress) -> File:
    file = HLO_TEXT.read_text(listing.text, name, limits, progress)
    file.is_listing = True
    for op in _ops(file.modules[0]) if listing.elided else ():
        if literal := listing.elided.get(op.line or 0):
            whole = Literal(ELIDED, partial(_elements, literal))
            op.attributes = Attributes.of(op.attributes.written, literal=whole)
    return file


def _entry(module: Any) -> Any:
    name, id_ = module.entry_computation_name, module.entry_computation_id
    named = [c for c in module.computations if c.name == name or not name]
    return next((c for c in reversed(named) if c.id == id_), named[-1] if named else None)


def _elements(literal: bytes) -> Sequence[Number] | None:
    numbers = elements(messages()["Literal"].FromString(literal))
    return numbers[:1] if numbers and len(set(numbers)) == 1 else numbers


def _ops(module: Module) -> Iterator[Op]:
    return (op for function in module.functions for op in function.ops)


def _parse_text(
    text: str, name: str, limits: Limits, progress: Progress
) -> tuple[Any, Problem | None]:
    """The module in a text proto, whatever lines come before and after it, and where it is cut."""
    title = f"{name} is an HLO text proto"
    lines, cut = text_proto.message_lines(text, FORMAT, title, limits)
    first = next(filter(None, lines), "").lstrip()
    outer, path = next((w[1:] for w in _WRAPPERS if first.startswith(w[0])), ("Module", ()))
    message = messages()[outer]()
    text_proto.merge(lines, message, title, progress)
    for field in path:
        message = getattr(message, field)
    return message, cut


def _instruction_lines(text: str) -> Iterator[tuple[int, int]]:
    """Each instruction's lines in a text proto, from that of its name to its last."""
    line, position = 1, 0
    while found := _INSTRUCTION.search(text, position):
        end = text_proto.BRACES.end(text, found.start(1))
        if end is None:
            return
        first = line + text.count("\n", position, found.end())
        line, position = first + text.count("\n", found.end(), end), end
        yield first, line


def _renumber(module: Module, places: dict[int, tuple[int, int]]) -> None:
    """Point at the lines of the user's file rather than those of the listing."""

    def first_line(listed: int | None) -> int | None:
        return places[listed][0] if listed in places else None

    module.line = None
    module.problems = [replace(p, line=first_line(p.line)) for p in module.problems]
    for function in module.functions:
        function.line = first_line(function.ops[0].line) if function.ops else None
        function.return_line = first_line(function.return_line)
    for op in _ops(module):
        op.line, op.last_line = places.get(op.line or 0, (None, None))
