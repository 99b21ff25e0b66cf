"""Finds the words to colour in a graph's text and in Python source."""

from __future__ import annotations

import re
from enum import StrEnum
from typing import NamedTuple


class TokenKind(StrEnum):
    """The kinds of word that have a colour."""

    KEYWORD = "keyword"
    NAME = "name"
    TYPE = "type"
    STRING = "string"
    NUMBER = "number"
    COMMENT = "comment"


class SyntaxToken(NamedTuple):
    """A coloured part of one line."""

    start: int
    stop: int
    kind: TokenKind


# Pygments has no lexer for HLO or MLIR, and one pattern serves for every format's text.
_GRAPH_TOKEN = re.compile(
    r"""
      (?P<comment> //.* | ^\s*\#\ .* | /\*.*?\*/ | \bloc\((?:"[^"]*+"|[^()"])*+\)?
        | \bmetadata=\{[^}]*\}? )
    | (?P<type> \b(?:pred|token|[a-z]{1,7}\d\w{0,12})\[[^\]]*\] | \btensor<[^>]*> )
    | (?P<keyword> \b(?:HloModule|ENTRY|ROOT|module|return|def)\b
        | "?(?<![\w.%@-])[A-Za-z][\w.-]*+"?(?=\() | (?<==\ )[a-z]\w*+\.[\w.]++ | \bfunc\.\w+ )
    | (?P<string> "(?:[^"\\]|\\.)*+"? )
    | (?P<name> [%@][\w.\#-]+ | (?<![\w.-])[\w.-]++(?=\ =\ ) )
    | (?P<number> (?<![\w.])\d+(?:\.\d+)?(?:e[-+]?\d+)?\b )
    """,
    re.VERBOSE,
)


def graph_spans(line: str) -> list[SyntaxToken]:
    return [
        SyntaxToken(*found.span(), TokenKind(found.lastgroup or ""))
        for found in _GRAPH_TOKEN.finditer(line)
    ]


def python_spans(text: str) -> list[list[SyntaxToken]]:
    """The spans of each line."""
    from pygments.lexers.python import PythonLexer
    from pygments.token import Comment, Keyword, Name, Number, Operator, String

    kinds = {
        Keyword: TokenKind.KEYWORD,
        Operator.Word: TokenKind.KEYWORD,
        Name.Function: TokenKind.NAME,
        Name.Class: TokenKind.NAME,
        Name.Decorator: TokenKind.NAME,
        Name.Builtin: TokenKind.TYPE,
        String: TokenKind.STRING,
        Number: TokenKind.NUMBER,
        Comment: TokenKind.COMMENT,
    }
    lines: list[list[SyntaxToken]] = []
    start = None
    for token, words in PythonLexer(stripnl=False).get_tokens(text):
        kind = next((kinds[family] for family in reversed(token.split()) if family in kinds), None)
        for number, piece in enumerate(words.split("\n")):
            if number or start is None:
                lines.append([])
                start = 0
            if kind and piece:
                lines[-1].append(SyntaxToken(start, start + len(piece), kind))
            start += len(piece)
    return lines
