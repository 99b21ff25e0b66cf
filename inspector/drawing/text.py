"""Draws a line of text, escaped and elided to a width."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from math import inf

from inspector.drawing.painter import Align, Painter, TextSpan
from inspector.wording import printable

ELLIPSIS = "…"

_SLACK = 2.0
"""A text may overrun its room by this much, which is less than any padding."""
_MIN_CHARACTERS = 3


def draw_text(
    painter: Painter,
    x: float,
    y: float,
    spans: Sequence[TextSpan],
    max_width: float = inf,
    align: Align = Align.LEFT,
) -> float:
    """Draws as much as fits in `max_width`, and returns the width of it."""
    shown: list[TextSpan] = []
    used = 0.0
    for text, font, colour in spans:
        if not text:
            continue
        whole = TextSpan(printable(text), font, colour)
        span = _elided(painter, whole, max_width + _SLACK - used)
        if span.text:
            shown.append(span)
            used += painter.measure(span.text, font)
        if span is not whole:
            break
    if shown:
        painter.text(x, y, shown, align)
    return used


def draw_centred_text(
    painter: Painter, centre: tuple[float, float], span: TextSpan, max_width: float
) -> None:
    draw_text(painter, *centre, [span], max_width, Align.CENTRE)


def draw_centred_lines(
    painter: Painter, centre: tuple[float, float], lines: Sequence[TextSpan], spacing: float
) -> None:
    x, top = centre[0], centre[1] - (len(lines) - 1) / 2 * spacing
    for number, span in enumerate(lines):
        draw_centred_text(painter, (x, top + number * spacing), span, inf)


def _elided(painter: Painter, span: TextSpan, max_width: float) -> TextSpan:
    text, font, colour = span
    if painter.measure(text, font) <= max_width:
        return span
    lengths = range(1, len(text))
    kept = bisect_right(
        lengths, max_width, key=lambda n: painter.measure(text[:n] + ELLIPSIS, font)
    )
    return TextSpan(text[:kept] + ELLIPSIS if kept >= _MIN_CHARACTERS else "", font, colour)
