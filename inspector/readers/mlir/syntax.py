"""The tokens of MLIR text: names, strings, brackets and dictionaries."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from inspector.readers.scanning import STRING, Brackets, unquote

NAME = r"[\w$.-]++"
"""A pattern for what follows `%`, `^` or `@`."""
USE = rf"%({NAME}(?:\#\d++)?)"
"""A pattern for an operand. Its group is the name: `3#1`."""
ARROWS = r"->| [<>]="
"""A pattern for the angle brackets that neither open nor close anything."""

BRACKETS = Brackets("()[]{}<>", skip=ARROWS)

_FLAT = r'[^"<>()\[\]{}]*+'
TYPE_ATTRIBUTES = (
    rf'(?<=>[ ])\{{[\w.]++[ ]=(?:[^{{}}"()\n]++|{STRING}|\{{(?:[^{{}}"\n]++|{STRING})*+\}})*+\}}'
)
"""A pattern for a simple dictionary after an argument's or a result's type, such as a sharding."""
SHALLOW = rf"""(?:[^"<>()\[\]{{}}/\n-]++|<[\w?]*+>|\((?:{STRING}|\#\w++)\)|{TYPE_ATTRIBUTES})*+"""
"""A pattern for a stretch of simple types and locations, to pass over long signatures at once."""

_TOKEN = re.compile(
    rf"""\s*+(?:
        (?P<whole> @?{STRING} | -> | \({SHALLOW}\) | \[{_FLAT}\] )
      | (?P<word> (?:tensor|memref)[ ]++(?=<) | [%^@\#!]?(?:[\w$.\#+]|-(?!>))++ )
        (?: <{_FLAT}(?<!-)> | (?P<angle>(?=<)) )?
      | (?P<bracket> [(\[{{<] )
      | \S
    )""",
    re.VERBOSE,
)
_ENTRY = re.compile(rf"({STRING}|{NAME})\s*+(?:=\s*+)?")


class TokenTree(NamedTuple):
    """A word, a string, a punctuation mark or a whole bracket. A word includes its `<…>`."""

    text: str
    start: int
    end: int


def tokenize(text: str, position: int = 0) -> Iterator[TokenTree]:
    while found := _TOKEN.match(text, position):
        position = found.end()
        start = position - len(found[0].lstrip())
        if found.lastgroup in ("angle", "bracket"):
            position = BRACKETS.end(text, found.start(found.lastgroup)) or len(text)
        yield TokenTree(text[start:position], start, position)


def elements(bracket: str) -> list[str]:
    """What lies between the commas of `[a, b]`, `(a, b)` or `{a, b}`."""
    return BRACKETS.split(bracket[1:-1])


def entries(bracket: str) -> dict[str, str]:
    """The names and values in `{a = 1, b}` or `<a = 1>`. A name alone has the value ``""``."""
    found = (_ENTRY.match(element) for element in elements(bracket))
    return {string(entry[1]): entry.string[entry.end() :] for entry in found if entry}


def fields(attribute: str) -> dict[str, str]:
    """The fields of `#stablehlo.dot<a = [0]>`, or of the dictionary that older files have."""
    return entries(attribute if attribute.startswith("{") else attribute[attribute.find("<") :])


def string(text: str) -> str:
    return unquote(text, hex_pairs=True)


def symbol(reference: str) -> str:
    """The name in `@f`, `@"f"` or `"f"`."""
    return string(reference.removeprefix("@"))
