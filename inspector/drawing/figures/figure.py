"""What the figures have in common."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple, Protocol

from inspector.drawing.painter import Painter

LINE_HEIGHT = 16
"""The height of a line of small text."""


class FigureHit(NamedTuple):
    """What is under the pointer."""

    device: int | None
    text: str


class Figure(Protocol):
    """A drawing whose height follows from its width, and in which a device can be highlighted."""

    def height(self, width: float) -> int: ...

    def draw(self, painter: Painter, width: float, highlighted: int | None) -> None: ...

    def hit_test(self, x: float, y: float, width: float) -> FigureHit | None: ...


def group_key(count: int) -> str:
    """What the tags of that many groups mean."""
    tags = {0: "", 1: "g0: the group", 2: "g0, g1: the groups"}.get(
        count, f"g0 to g{count - 1}: the groups"
    )
    return tags and f"{tags} of devices that communicate"


def format_ids(ids: Sequence[int], limit: int = 8) -> str:
    """`0–3, 8, 12`, cut short after `limit` items."""
    items: list[str] = []
    for _, pairs in groupby(enumerate(ids), key=lambda pair: pair[1] - pair[0]):
        run = [number for _, number in pairs]
        items += [f"{run[0]}–{run[-1]}"] if len(run) > 2 else map(str, run)
    return ", ".join(items if len(items) <= limit else [*items[:limit], "…"])
