"""Shortens texts to fit their boxes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from inspector.wording import printable

MAX_TITLE_LENGTH = 36
_CONTEXT_LENGTH = 8
"""Of what comes before the first difference between two names."""


def elide(text: str, length: int = MAX_TITLE_LENGTH) -> str:
    """Shorten a text to one printable line. The middle goes, since names differ at their ends."""
    text = printable(text)
    head = (length - 1) // 3
    return text if len(text) <= length else f"{text[:head]}…{text[head + 1 - length :]}"


def elide_apart(texts: Sequence[str], length: int = MAX_TITLE_LENGTH) -> list[str]:
    """Shorten some texts, but keep the part in which each differs from those that are like it."""
    shortened = [elide(text, length) for text in texts]
    alike: dict[str, set[str]] = defaultdict(set)
    for short, text in zip(shortened, texts, strict=True):
        alike[short].add(text)
    apart = {}
    for group in (sorted(group) for group in alike.values() if len(group) > 1):
        start = max(_shared_length(group[0], group[-1]) - _CONTEXT_LENGTH, 0)
        for text in group:
            kept = printable(text[start:])
            apart[text] = f"…{kept}" if len(kept) < length else f"…{kept[: length - 2]}…"
    return [apart.get(text, short) for short, text in zip(shortened, texts, strict=True)]


def _shared_length(text: str, other: str) -> int:
    return next(
        (at for at, (a, b) in enumerate(zip(text, other, strict=False)) if a != b), len(text)
    )
