"""Makes Qt's rich text. Whatever comes from a file goes through `escape`, so it stays text."""

from __future__ import annotations

import html
import re

from inspector.drawing.theme import Colour
from inspector.wording import printable

MAX_SENTENCE = 2000
MAX_UNBROKEN = 24
_INDENT_PIXELS, _HANG_PIXELS = 5, 30
LINE_SPACING = 1.15
_CODE_SPAN = re.compile(r"`([^`]*)`")
_LONG_WORD = re.compile(r"\S{44,}")
_PIECE = re.compile(r".{8,24}?[,/_=.]|.{1,24}")


def visible(text: str) -> str:
    """The text with its control characters, except tabs and line ends, written as escapes."""
    return "\n".join(map(printable, text.replace("\t", " ").split("\n")))


def escape(text: str) -> str:
    """Rich text that reads as `text` does, and can wrap even where that has no spaces."""
    breakable = _LONG_WORD.sub(lambda word: "\u200b".join(_PIECE.findall(word[0])), visible(text))
    return html.escape(breakable).replace("\n", "<br>")


def code(text: str) -> str:
    return f"<code>{escape(text)}</code>"


def paragraph(rich: str) -> str:
    """Rich text with wider line spacing than Qt's."""
    return f'<div style="line-height: {LINE_SPACING:.0%}">{rich}</div>'


def listing(text: str) -> str:
    """Code whose indentation is kept. A line that wraps goes on further in than it began."""

    def line(words: str) -> str:
        indent = (len(words) - len(words.lstrip(" "))) * _INDENT_PIXELS + _HANG_PIXELS
        style = f"margin-left: {indent}px; text-indent: -{_HANG_PIXELS}px; line-height: 120%"
        return f'<div style="white-space: pre-wrap; {style}">{code(words.lstrip(" ") or " ")}</div>'

    return "".join(map(line, text.split("\n")))


def sentence(text: str, link_name: str = "", target: int | str = "") -> str:
    """Rich text with the spans between backticks as code. The span `link_name` is a link."""
    if len(text) > MAX_SENTENCE:
        text = text[:MAX_SENTENCE] + "…"
    return "".join(
        escape(part) if index % 2 == 0 else _span(part, link_name, target)
        for index, part in enumerate(_CODE_SPAN.split(text))
    )


def _span(text: str, link_name: str, target: int | str) -> str:
    rich = inline_code(text)
    return link(rich, target) if link_name and text == link_name else rich


def inline_code(text: str) -> str:
    """Code within a sentence. If it is short, it is kept on one line."""
    return f"<nobr>{code(text)}</nobr>" if len(text) <= MAX_UNBROKEN else code(text)


def link(rich: str, target: int | str) -> str:
    return f'<a href="{target}" style="text-decoration: none">{rich}</a>'


def coloured(rich: str, colour: Colour) -> str:
    return f'<span style="color: {colour}">{rich}</span>'


def tooltip(text: str) -> str:
    """A sentence as a tooltip, marked as rich text so that Qt does not have to guess."""
    return f"<qt>{sentence(text)}</qt>" if text else ""


def menu_text(text: str) -> str:
    """Text for a menu or a button, where a lone ampersand would mark a shortcut."""
    return visible(text).replace("\n", " ").replace("&", "&&")


def error_sentence(message: str) -> str:
    """An error as a sentence. One that starts with a file's name keeps that as it is."""
    first, space, rest = message.partition(" ")
    return (first.capitalize() if first.isalpha() and first.islower() else first) + space + rest
