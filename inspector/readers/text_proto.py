"""Reads protobuf's text form, whatever lines come before and after it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from google.protobuf import text_format

from inspector.errors import ReadError
from inspector.graph.ir import File, Problem
from inspector.limits import Limits
from inspector.progress import REPORT_EVERY, Progress
from inspector.readers.format import Format
from inspector.readers.scanning import STRING, Brackets, excerpt

BRACES = Brackets("{}<>", skip=r"#[^\n]*+")
_FIELD_LINE = re.compile(r'[ \t]*+(?:[}>]|[a-z_0-9]++[ \t]*+(?:[{<]|:[ \t]*+(?:["{<\[]|\S++$)))')
_BRACE = re.compile(rf"{STRING}?|\#[^\n]*+|(\w++)(?:[ \t:]*+([{{<]))?|([}}>])")
_CLOSING = {"{": "}", "<": ">"}
_RECORDS = frozenset({"instructions", "node", "initializer", "input", "output", "value_info"})
"""The fields that would mislead if only a part of one were kept."""


class OwnLines(NamedTuple):
    """The lines of a text proto, with the log lines around it blanked or dropped."""

    lines: list[str]
    cut: Problem | None
    """If the text breaks off, `lines` end with its last whole record, and close what is open."""


def message_lines(text: str, format_: Format, title: str, limits: Limits) -> OwnLines:
    """Find the message's lines, keeping their numbers. `title` starts errors: "x is a proto"."""
    start = re.search(rf"(?m)^[ \t]*+(?:{format_.signature})", text)
    skipped = text.count("\n", 0, start.start()) if start else 0
    lines = text.split("\n")
    while len(lines) > skipped + 1 and not _FIELD_LINE.match(lines[-1]):
        lines.pop()
    lines[:skipped] = [""] * skipped
    if not BRACES.unclosed(own := "\n".join(lines), limits):
        return OwnLines(lines, None)
    if not (whole := _whole_records(own)):
        raise ReadError(f"{title}, but it is truncated at line {len(lines)}.")
    cut = Problem("file-cut-short", "The text ends before its braces are closed.", len(lines))
    return OwnLines(whole.split("\n"), cut)


def report_cut(file: File, cut: Problem) -> None:
    """Make it a truncated file's only problem, since any others follow from it."""
    for module in file.modules:
        module.problems[:] = [replace(cut, line=None) if file.is_listing else cut]


def _whole_records(text: str) -> str:
    opened: list[tuple[str, str]] = []
    end, closing = 0, ""
    for token in _BRACE.finditer(text):
        if token[2]:
            opened.append((token[1], _CLOSING[token[2]]))
        elif token[3] and opened:
            closed, _ = opened.pop()
            if closed in _RECORDS and _RECORDS.isdisjoint(name for name, _ in opened):
                end, closing = token.end(), "".join(brace for _, brace in reversed(opened))
    return text[:end] + closing


class ProtoBlock(NamedTuple):
    """One field of a text proto that holds a message."""

    field: str
    start: int
    stop: int
    lines: tuple[int, int]
    """Its first and its last."""


def blocks(text: str, fields: Iterable[str]) -> Iterator[ProtoBlock]:
    """Yield each of these fields that starts a line, at whatever depth."""
    line, start = 1, 0
    for opening in re.finditer(rf"(?m)^[ \t]*+({'|'.join(fields)})[ \t:]*+([{{<])", text):
        line, start = line + text.count("\n", start, opening.start()), opening.start()
        stop = BRACES.end(text, opening.start(2)) or start
        yield ProtoBlock(opening[1], start, stop, (line, line + text.count("\n", start, stop)))


def merge(lines: list[str], message: Any, title: str, progress: Progress) -> None:
    def reported() -> Iterator[str]:
        for number, line in enumerate(lines):
            if number % REPORT_EVERY == 0:
                progress("Reading", number / len(lines))
            yield line

    try:
        text_format.MergeLines(reported(), message, allow_unknown_field=True)
    except (text_format.ParseError, ValueError, RecursionError) as error:
        cause = re.sub(r"^(\d+):\d+ : (?:'.*?': )?", r"at line \1: ", str(error))
        raise ReadError(f"{title} that cannot be read, {excerpt(cause, 200)}") from error
