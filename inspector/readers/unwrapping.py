"""Removes what terminals, loggers, chats and Python put around a graph's text.

Each step returns the text unchanged if it has nothing to do. Every line keeps its number, except
in a `repr`, which has just one.
"""

from __future__ import annotations

import ast
import json
import re
import warnings
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from itertools import islice

from inspector.files.text import decode
from inspector.readers.scanning import STRING, line_end
from inspector.readers.sniffing import (
    MOST_LINES_SEARCHED,
    SignatureMatch,
    detect_after_prefix,
    detect_format,
)

_STRING_OR_ESCAPE = re.compile(rf"{STRING}?|(\x1b\[)")
_FENCE = re.compile(r"^[ \t]*+(?:`{3,}+|~{3,}+)(?:[ \t]*+[\w+\-]++[ \t]*+$)?|```$", re.MULTILINE)
_QUOTED = (re.compile(f"b?{STRING}?"), re.compile("b?" + STRING.replace('"', "'") + "?"))
_PIECE_OF_STRING = re.compile(rf"[ (]*+({_QUOTED[0].pattern}|{_QUOTED[1].pattern})[ ),]*+")
_VARYING = (
    (r"\b[IWEF](?=\d{4})", "[IWEF]"),
    (r"[ \t]*+\d++", r"[ \t]*+\d++"),  # Numbers are often padded to one width.
    (r"[ \t]++", r"[ \t]*+"),
)
"""The parts of a prefix that change from line to line, and what each may become."""
_PREFIX_PART = re.compile("".join(f"({part})|" for part, _ in _VARYING) + ".")
_PREFIXES_SAMPLED = 200
_START_OF_TEXT = 1 << 16


def unwrap(text: str) -> tuple[str, list[str]]:
    """The text as a compiler would have printed it, and a note of each thing that was undone."""
    notes = []
    for step, note in _STEPS:
        if (undone := step(text)) != text:
            text = undone
            notes.append(note)
    return text, notes


def _without_colours(text: str) -> str:
    # An escape within quotes is part of a name, unless there are others outside them.
    if "\x1b" not in text or not any(found[1] for found in _STRING_OR_ESCAPE.finditer(text)):
        return text
    import click  # The Python API has no other use for it.

    return click.unstyle(text)


def _with_plain_spaces(text: str) -> str:
    is_from_web_page = "\xa0" in text and ("\n\xa0" in text or "\xa0=\xa0" in text)
    return text.replace("\xa0", " ") if is_from_web_page else text


def _unescaped(text: str) -> str:
    """The graph in a Python `repr` or a JSON string, whose line breaks are written `\\n`."""
    if (first := detect_format(text)) and detect_format(text, line_end(text, first.start)):
        return text
    if "\\n" not in text or text.count("\n") > MOST_LINES_SEARCHED:
        return text
    lines = [line for line in text.split("\n") if line.strip()]
    pieces = [piece[1] for piece in map(_PIECE_OF_STRING.fullmatch, lines) if piece]
    if len(pieces) < len(lines):  # Otherwise `pprint` made it, a string to a line.
        line = max(lines, key=lambda line: line.count("\\n"))
        longest = max((s for quoted in _QUOTED for s in quoted.findall(line)), key=len, default="")
        is_on_line = first is None or text.startswith(line, first.line_start)
        has_all_breaks = longest.count("\\n") == line.count("\\n")
        is_quoted = first is None and (has_all_breaks or line.lstrip().startswith("{"))
        if not is_on_line or line.count("\\n") < 2:
            return text
        pieces = [longest if is_quoted else f"'{line}'"]
    try:
        unescaped = decode(b"".join(map(_evaluated, pieces)))
    except (SyntaxError, ValueError):
        return text
    return unescaped if detect_format(unescaped) else text


def _evaluated(literal: str) -> bytes:
    """The value of a string in JSON's or Python's spelling, which may have been cut short."""
    with suppress(ValueError):
        return str(json.loads(literal)).encode(errors="replace")
    prefix, quote, rest = literal.partition(literal.removeprefix("b")[0])
    # Triple quotes and a continued line close it, whatever it holds and wherever it stops.
    closed = f"{prefix}{quote * 3}{rest.removesuffix(quote)}\\\n{quote * 3}"
    with warnings.catch_warnings(action="ignore"):  # Of escapes that Python does not know.
        value: str | bytes = ast.literal_eval(closed)
    return value if isinstance(value, bytes) else value.encode(errors="replace")


def _without_prefixes(text: str) -> str:
    """Remove a log prefix, which is inferred from the lines that have a signature after it."""
    first = detect_format(text)
    matches = detect_after_prefix(text, first.line_start if first else len(text))
    prefixed = list(islice(matches, _PREFIXES_SAMPLED))
    if first:
        prefixed = [s for s in prefixed if not _prefix(text, s).startswith(("//", "#"))]
    if not prefixed:
        return text
    votes = Counter(_prefix_pattern(_prefix(text, match)) for match in prefixed)
    commonest = max(votes, key=lambda pattern: (votes[pattern], -len(pattern)))
    prefix = re.compile(rf"^[ \t]*+{commonest} ?", re.MULTILINE)
    if first is None or votes[commonest] > 2:
        return _without_opening_words(prefix.sub("", text))
    return _without_opening_words(text)


def _without_opening_words(text: str) -> str:
    """A logger that is given many lines at once puts its prefix before the first alone."""
    if (first := detect_format(text)) is None:
        return text
    for last in reversed(
        list(islice(detect_after_prefix(text, first.line_start), _PREFIXES_SAMPLED))
    ):
        end = line_end(text, last.start)
        opens = text[last.start : end].rstrip().endswith("{") or end + 1 == first.line_start
        if opens and last.format is first.format and _prefix(text, last)[0] not in "/#":
            return text[: last.line_start] + text[last.start :]
    return text


def _prefix(text: str, match: SignatureMatch) -> str:
    return text[match.line_start : match.start].strip() or " "


def _prefix_pattern(prefix: str) -> str:
    """What matches the prefix at any other time, level, process or line number."""

    def general(part: re.Match[str]) -> str:
        return _VARYING[part.lastindex - 1][1] if part.lastindex else re.escape(part[0])

    return _PREFIX_PART.sub(general, prefix)


def _inside_fences(text: str) -> str:
    """The Markdown code blocks that hold the graph, with all other lines left empty."""
    first = detect_format(text)
    if not _FENCE.search(text, 0, first.line_start if first else _START_OF_TEXT):
        return text
    parts = _FENCE.split(text)  # Prose and code by turns.
    formats = [(found := detect_format(part)) and found.format for part in parts[1::2]]
    wanted = next(filter(None, formats), None)
    if wanted is None:
        return text
    kept = {2 * index + 1 for index, format_ in enumerate(formats) if format_ is wanted}
    return "".join(part if i in kept else "\n" * part.count("\n") for i, part in enumerate(parts))


_STEPS: tuple[tuple[Callable[[str], str], str], ...] = (
    (_without_colours, "Removed terminal colour codes."),
    (_with_plain_spaces, "Replaced no-break spaces."),
    (_unescaped, "Unescaped a quoted string. Line numbers refer to the unescaped text."),
    (_without_prefixes, "Removed a log's prefixes."),
    (_inside_fences, "Read only the Markdown code blocks."),
)
