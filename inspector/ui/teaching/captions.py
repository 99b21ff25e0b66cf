"""Turns the text of a lesson's page into Qt's rich text."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from inspector.model.teaching.lesson import Lesson
from inspector.ui.kit import markup

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_SYNTAX = ("backticks", "emphasis", "escape", "list", "newline")
"""The only rules that the parser is given, so HTML, links and images remain text."""
_BLOCK_STYLES = {
    "paragraph_open": "margin-top: 14px; margin-bottom: 0",
    "bullet_list_open": "margin-top: 4px; margin-bottom: 0",
    "ordered_list_open": "margin-top: 4px; margin-bottom: 0",
    "list_item_open": "margin-top: 4px",
}


def caption_markup(lesson: Lesson, text: str) -> str:
    """A caption, a question or an answer, in the syntax of the lesson's version."""
    return markup.paragraph(_markdown(text) if lesson.uses_markdown else _plain(text))


def _plain(text: str) -> str:
    """An empty line starts a paragraph. Other line ends are only the file's."""
    paragraphs = (" ".join(paragraph.split()) for paragraph in text.strip().split("\n\n"))
    return "<br><br>".join(map(markup.sentence, paragraphs))


def _markdown(text: str) -> str:
    parser = _parser()
    tokens = parser.parse(text)
    for token in tokens:
        if style := _BLOCK_STYLES.get(token.type):
            token.attrSet("style", f"{style}; line-height: {markup.LINE_SPACING:.0%}")
    return str(parser.renderer.render(tokens, parser.options, {}))


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    parser = MarkdownIt("zero").enable(_SYNTAX)
    parser.add_render_rule("text", lambda _, tokens, at, *__: markup.escape(tokens[at].content))
    parser.add_render_rule(
        "code_inline", lambda _, tokens, at, *__: markup.inline_code(tokens[at].content)
    )
    return parser
