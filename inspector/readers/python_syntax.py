"""Parses Python, as TVMScript and FX graphs are written. None of it is ever run."""

from __future__ import annotations

import ast
import warnings


def parse_module(text: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(text)


def parse_statements(text: str) -> list[ast.stmt]:
    """The statements in a text; none if it is not Python, or is nested too deeply."""
    try:
        return parse_module(text).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
