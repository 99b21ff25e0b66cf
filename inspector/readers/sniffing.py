"""Detects a text's format from the first line that only one format could have."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from inspector.readers.format import Format, formats

_NEAR = 1 << 20
_SEARCHED = 32 << 20
_SEARCHED_FOR_PREFIXED = 4 << 20
"""How many characters may come before the graph. They bound the time spent on a file with none."""
MOST_LINES_SEARCHED = 400_000

_INDENT = r"[ \t]*+"
_PREFIX = r"[ \t]*+[^\n]{1,200}?(?<=[ \t\]):|>+])"


class SignatureMatch(NamedTuple):
    """A line that has a format's signature."""

    format: Format
    line_start: int
    start: int
    """Where its signature starts, after any indentation or prefix."""


def detect_format(text: str, start: int = 0) -> SignatureMatch | None:
    """The first line from `start` that begins with some format's signature."""
    # Looking near by first saves counting the lines of a large file.
    for reach in (_NEAR, _SEARCHED):
        if found := next(_matches(_INDENT, text, start, start + reach), None):
            return found
    return None


def detect_after_prefix(text: str, stop: int) -> Iterator[SignatureMatch]:
    """Yield the lines before `stop` that have a signature after something else."""
    if stop:  # The pattern takes milliseconds to compile, and most files start with their graph.
        yield from _matches(_PREFIX, text, 0, min(stop, _SEARCHED_FOR_PREFIXED))


def _matches(lead: str, text: str, start: int, stop: int) -> Iterator[SignatureMatch]:
    while text.count("\n", start, stop) > MOST_LINES_SEARCHED:
        stop = (start + min(stop, len(text))) // 2
    for found in _pattern(lead).finditer(text, start, stop):
        group = found.lastgroup or ""
        yield SignatureMatch(formats()[int(group[1:])], found.start(), found.start(group))


@cache
def _pattern(lead: str) -> re.Pattern[str]:
    groups = (f"(?P<f{i}>{f.signature})" for i, f in enumerate(formats()) if f.signature)
    return re.compile(rf"^{lead}(?=\S)(?:{'|'.join(groups)})", re.MULTILINE)
