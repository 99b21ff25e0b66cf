"""Syntax colours for Qt's text layouts."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

from PySide6.QtGui import QColor, QTextCharFormat, QTextLayout

from inspector.drawing.theme import Theme
from inspector.layout.scene import Family
from inspector.model.queries.syntax import SyntaxToken, TokenKind

_FAMILIES = {
    TokenKind.KEYWORD: Family.ATTENTION,
    TokenKind.NAME: Family.PRODUCT,
    TokenKind.TYPE: Family.CONVOLUTION,
    TokenKind.STRING: Family.REDUCTION,
    TokenKind.NUMBER: Family.INDEXING,
}
"""Whose colour each kind borrows. None of these can be taken for a fault's or a warning's."""


def format_ranges(
    line: str, spans: Iterable[SyntaxToken], theme: Theme
) -> list[QTextLayout.FormatRange]:
    ranges = []
    for start, stop, kind in spans:
        ranges.append(one := QTextLayout.FormatRange())
        one.start, one.length = _utf16_length(line[:start]), _utf16_length(line[start:stop])
        one.format = _format(kind, theme)
    return ranges


def _utf16_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "replace")) // 2


@cache
def _format(kind: TokenKind, theme: Theme) -> QTextCharFormat:
    colour = theme.families[_FAMILIES[kind]].stroke if kind in _FAMILIES else theme.chrome.muted
    style = QTextCharFormat()
    style.setForeground(QColor(colour))
    return style
