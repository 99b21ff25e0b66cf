"""Lays out a long, plain run of boxes, such as an opened stack of layers, as one tall member."""

from __future__ import annotations

from collections import Counter
from itertools import accumulate, groupby

from inspector.layout import metrics
from inspector.layout.placement.components import packed_ranks
from inspector.layout.placement.diagram import Point
from inspector.layout.placement.levels import Endpoint, Level, LevelLayout, lay_out_level

_MIN_RUN = 32


def lay_out_in_columns(level: Level) -> LevelLayout:
    arrows = [(t.member, h.member) for t, h in level.links if t.member >= 0 and h.member >= 0]
    rows = packed_ranks(level.sizes, arrows)
    columns = _columns(level, rows) if len(rows) >= _MIN_RUN else []
    if not columns:
        return lay_out_level(level, rows)

    # The first member of each column stands for it, and the others' rows close up.
    first_of = {member: column[0] for column in columns for member in column[1:]}
    kept = [member for member in range(len(rows)) if member not in first_of]
    numbers = {member: number for number, member in enumerate(kept)}
    new_rows = {row: new for new, row in enumerate(sorted({rows[member] for member in kept}))}
    sizes = list(level.sizes)
    for column in columns:
        widths, heights = zip(*(sizes[member] for member in column), strict=True)
        sizes[column[0]] = max(widths), sum(heights) + metrics.ROW_GAP * (len(column) - 1)

    def renumbered(end: Endpoint) -> Endpoint:
        return end._replace(member=numbers.get(first_of.get(end.member, end.member), end.member))

    links = [(renumbered(t), renumbered(h)) for t, h in level.links if h.member not in first_of]
    short = Level(tuple(sizes[member] for member in kept), tuple(links))
    layout = lay_out_level(short, [new_rows[rows[member]] for member in kept])

    corners = dict(zip(kept, layout.corners, strict=True))
    route_to: dict[int, list[Point]] = {}
    for column in columns:
        left, top = corners[column[0]]
        x = left + sizes[column[0]][0] / 2
        for member in column:
            width, height = level.sizes[member]
            corners[member] = x - width / 2, top
            route_to[member] = [(x, top - metrics.ROW_GAP), (x, top)]
            top += height + metrics.ROW_GAP
    outer = iter(layout.routes)
    routes = [route_to[h.member] if h.member in first_of else next(outer) for _, h in level.links]
    return LevelLayout(layout.size, [corners[member] for member in range(len(rows))], routes)


def _columns(level: Level, rows: list[int]) -> list[list[int]]:
    """The runs of boxes that have their rows to themselves, with one edge in and one out."""
    bottom = max(rows) + 1
    changes = [0] * (bottom + 2)
    arriving, leaving = set(), set()
    for tail, head in level.links:
        changes[rows[tail.member] + 1 if tail.member >= 0 else 0] += 1
        changes[rows[head.member] + 1 if head.member >= 0 else bottom + 1] -= 1
        if tail.offset is None and head.offset is None:
            leaving.add(tail.member)
            arriving.add(head.member)
    links_above, crowding = list(accumulate(changes)), Counter(rows)
    member_in = {
        row: member
        for member, row in enumerate(rows)
        if crowding[row] == links_above[row] == links_above[row + 1] == 1
        if member in arriving and member in leaving
    }
    runs = [
        list(run) for is_plain, run in groupby(range(bottom), member_in.__contains__) if is_plain
    ]
    # The ends stay outside, so that the edges into and out of the column are straight.
    return [[member_in[row] for row in run[1:-1]] for run in runs if len(run) >= _MIN_RUN]
