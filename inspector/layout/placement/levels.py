"""Lays out the members of one cluster in their rows: crossing reduction, then x coordinates."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from inspector.layout import metrics
from inspector.layout.placement.diagram import Point
from inspector.layout.placement.ordering import initial_order, reduce_crossings
from inspector.layout.placement.slots import DUMMY_GAP, Slot, is_over_box, pack, preferred_x

MIN_CONVERGING = 3
"""So many long edges into one box run together, as the saved activations of a model do."""
_PORT_DEPTH = 12
"""How far into the padding round a level a link may bend on its way to a port."""
_SPINE_WEIGHT = 1e6
_LONG_LEVEL = 4
_SCREEN_HEIGHT = (
    metrics.ROWS_PER_SCREEN * (metrics.BOX_HEIGHT + metrics.ROW_GAP) - 2 * metrics.MARGIN
)


class Endpoint(NamedTuple):
    """One end of a link."""

    member: int
    """Below zero, a port in the cluster's border: in the top for a tail, else in the bottom."""
    offset: float | None = None
    """From the member's middle to the port that the link uses, if the member is a cluster."""
    is_reversed: bool = False
    """The edge runs upwards, so it keeps apart from those that run down beside it."""


class Level(NamedTuple):
    """The members of one cluster and their links. Every link points to a later member."""

    sizes: tuple[Point, ...]
    links: tuple[tuple[Endpoint, Endpoint], ...]


class LevelLayout(NamedTuple):
    """A level's size, the top left corner of each member, and the route of each link."""

    size: Point
    corners: list[Point]
    routes: list[list[Point]]
    """By link, the points at which it runs straight down."""


def lay_out_level(level: Level, row_of: Sequence[int]) -> LevelLayout:
    members = [Slot(row + 1, size) for row, size in zip(row_of, level.sizes, strict=True)]
    last_row = max(row_of) + 2
    chains = _chains(level, members, last_row)
    rows = initial_order(members, chains, last_row)
    _measure_paths(rows)
    reduce_crossings(rows)
    _straighten(rows, _clusters(level, members) if last_row > _LONG_LEVEL else set())
    _align_dummies(rows, chains)
    left = min(slot.x - slot.width / 2 for row in rows for slot in row)
    for slot in (slot for row in rows for slot in row):
        slot.x -= left
    spans = _row_spans(rows)
    width = max(slot.x + slot.width / 2 for row in rows for slot in row)
    corners = [(slot.x - slot.width / 2, _top(slot, spans)) for slot in members]
    ends = list(map(_attachments, level.links, chains))
    _separate_arrowheads(level, chains, ends)
    routes = [_route(*pair, spans) for pair in zip(chains, ends, strict=True)]
    return LevelLayout((width, spans[-1][1]), corners, routes)


def _chains(level: Level, members: list[Slot], last_row: int) -> list[list[Slot]]:
    """By link, its slot in each row. Long links from one place share dummies, as do many to one."""
    dummies: dict[tuple[Endpoint, int, bool], Slot] = {}
    joined: set[tuple[Slot, Slot, float]] = set()

    def slot_at(end: Endpoint, row: int, is_head: bool) -> Slot:
        if (end, row, is_head) not in dummies:
            dummies[end, row, is_head] = Slot(row)
        return dummies[end, row, is_head]

    def ends(tail: Endpoint, head: Endpoint) -> tuple[Slot, Slot]:
        first = members[tail.member] if tail.member >= 0 else slot_at(tail, 0, False)
        return first, members[head.member] if head.member >= 0 else slot_at(head, last_row, True)

    slots = [ends(*link) for link in level.links]
    arriving = Counter(
        head
        for (_, head), (first, last) in zip(level.links, slots, strict=True)
        if last.row > first.row + 1
    )
    chains = []
    for (tail, head), (first, last) in zip(level.links, slots, strict=True):
        converges = arriving[head] >= (2 if head.member < 0 else MIN_CONVERGING)
        between = range(first.row + 1, last.row)
        chain = [
            first,
            *(slot_at(head if converges else tail, row, converges) for row in between),
            last,
        ]
        for upper, lower in pairwise(chain):
            shift = (tail.offset or 0) if upper is first else 0
            shift -= (head.offset or 0) if lower is last else 0
            if (upper, lower, shift) not in joined:
                joined.add((upper, lower, shift))
                upper.below.append((lower, -shift))
                lower.above.append((upper, shift))
        chains.append(chain)
    return chains


def _clusters(level: Level, members: list[Slot]) -> set[Slot]:
    return {members[end.member] for link in level.links for end in link if end.offset is not None}


def _straighten(rows: list[list[Slot]], clusters: set[Slot]) -> None:
    """Make the longest path a straight spine, and put the rest beside it."""
    packed = [(row, pack(row), max(slot.path for slot in row)) for row in rows if row]
    for is_down in (True, False, True):
        for row, middles, longest in packed if is_down else packed[::-1]:
            if len(row) == 1 and row[0] not in clusters:
                row[0].x = preferred_x(row[0], is_down)
                continue
            targets = []
            for slot in row:
                is_spine = slot.path == longest and not slot.is_dummy
                # Layers whose ports are out of line would drift sideways, one after another.
                target = 0 if is_spine and slot in clusters else preferred_x(slot, is_down)
                targets.append((target, _SPINE_WEIGHT if is_spine else 1))
            _fit_row(row, middles, targets)


def _measure_paths(rows: list[list[Slot]]) -> None:
    for sweep in (rows, rows[::-1]):
        lengths: dict[Slot, float] = {}
        for slot in (slot for row in sweep for slot in row):
            passed = slot.above if sweep is rows else slot.below
            before = max([lengths[other] for other, _ in passed], default=0)
            lengths[slot] = before + _path_weight(slot)
            slot.path += lengths[slot] if sweep is rows else before


def _path_weight(slot: Slot) -> int:
    """A stub counts for less than a box, and a dummy for nothing."""
    return 0 if slot.is_dummy else 1 if min(slot.width, slot.height) < metrics.BOX_HEIGHT else 2


def _fit_row(row: list[Slot], middles: list[float], targets: Sequence[Point]) -> None:
    """Put slots as near to their targets as their order and widths allow: isotonic regression."""
    pools: list[tuple[float, float, int]] = []
    for middle, (target, weight) in zip(middles, targets, strict=True):
        shift, count = target - middle, 1
        while pools and pools[-1][0] > shift:
            other, other_weight, other_count = pools.pop()
            shift = (shift * weight + other * other_weight) / (weight + other_weight)
            weight, count = weight + other_weight, count + other_count
        pools.append((shift, weight, count))
    shifts = (shift for shift, _, count in pools for _ in range(count))
    for slot, middle, shift in zip(row, middles, shifts, strict=True):
        slot.x = middle + shift


def _align_dummies(rows: list[list[Slot]], chains: list[list[Slot]]) -> None:
    """Line up the dummies of each long edge, as near to its ends as all of them have room for."""
    left_of = {right: left for row in rows for left, right in pairwise(row)}
    right_of = {left: right for right, left in left_of.items()}
    for chain in sorted((chain for chain in chains if len(chain) > 2), key=len):
        dummies = [slot for slot in chain if slot.is_dummy and not is_over_box(slot)]
        ends = [slot.x for slot in (chain[0], chain[-1]) if not slot.is_dummy] or [chain[1].x]
        lefts = (left_of[dummy] for dummy in dummies if dummy in left_of)
        rights = (right_of[dummy] for dummy in dummies if dummy in right_of)
        low = max((slot.x + slot.width / 2 + DUMMY_GAP for slot in lefts), default=-math.inf)
        high = min((slot.x - slot.width / 2 - DUMMY_GAP for slot in rights), default=math.inf)
        if low <= high:
            x = max(low, min(high, sum(ends) / len(ends)))
            for dummy in dummies:
                dummy.x = x


def _row_spans(rows: list[list[Slot]]) -> list[Point]:
    """Each row's top and bottom.

    A gap grows with how far sideways its edges must go, but does not push rows off the screen.
    """
    heights = [max((slot.height for slot in row), default=0) for row in rows]
    gaps = [metrics.ROW_GAP if 0 < index < len(rows) - 2 else 0 for index in range(len(rows))]
    targets = [max(_gap_for_slant(row) - gap, 0) for row, gap in zip(rows, gaps, strict=True)]
    spare = _SCREEN_HEIGHT - sum(heights) - sum(gaps)
    granted = spare / sum(targets) if 0 <= spare < sum(targets) else 1
    spans = []
    y = 0.0
    for height, gap, target in zip(heights, gaps, targets, strict=True):
        spans.append((y, y + height))
        y += height + gap + granted * target
    return spans


def _gap_for_slant(row: list[Slot]) -> float:
    slants = (abs(slot.x - low.x - shift) for slot in row for low, shift in slot.below)
    return min(max(slants, default=0) / 5, 2 * metrics.ROW_GAP)


def _top(slot: Slot, spans: list[Point]) -> float:
    """A member that reads nothing sinks, in a row much taller than it, to be near its users."""
    top, bottom = spans[slot.row]
    sinks = slot.below and not slot.above and bottom - top > 2 * slot.height
    return bottom - slot.height if sinks else top


def _attachments(link: tuple[Endpoint, Endpoint], chain: list[Slot]) -> Point:
    """The x at which a link leaves its first slot, and the x at which it meets its last."""
    first, *dummies, last = chain
    (start, start_reach), (stop, stop_reach) = _span(link[0], first), _span(link[1], last)
    if not dummies and abs(start - stop) <= max(start_reach, stop_reach) / 2:
        straight = start if start_reach <= stop_reach else stop
        return straight, straight
    after, before = (dummies[0].x, dummies[-1].x) if dummies else (stop, start)
    return _shift_towards(start, start_reach, after), _shift_towards(stop, stop_reach, before)


def _separate_arrowheads(level: Level, chains: list[list[Slot]], ends: list[Point]) -> None:
    """Move the links that meet one box outwards from its middle, until each has room."""
    sides: dict[tuple[Slot, int], list[tuple[float, int]]] = defaultdict(list)
    for index, ((_, head), chain) in enumerate(zip(level.links, chains, strict=True)):
        if head.member >= 0 and head.offset is None:
            offset = ends[index][1] - chain[-1].x
            sides[chain[-1], 1 if offset >= 0 else -1].append((abs(offset), index))
    for (slot, side), links in sides.items():
        least, spacing = 0.0, min(DUMMY_GAP, slot.width / 6)
        of_bundle: dict[object, float] = {}
        for offset, index in sorted(links):
            first, above = chains[index][0], chains[index][-2]
            if (bundle := above if above.is_dummy else index) not in of_bundle:
                of_bundle[bundle] = min(max(offset, least), slot.width / 2 - spacing)
                least = of_bundle[bundle] + spacing
            (start, stop), moved = ends[index], slot.x + side * of_bundle[bundle]
            middle, reach = _span(level.links[index][0], first)
            stays_straight = start == stop and abs(moved - middle) <= reach
            ends[index] = (moved if stays_straight else start, moved)


def _route(chain: list[Slot], ends: Point, spans: list[Point]) -> list[Point]:
    first, *dummies, last = chain
    start, stop = ends
    top, bottom = _top(first, spans), spans[first.row][1]
    points = [(start, top + first.height - (_PORT_DEPTH if first.is_dummy else 0))]
    if top + first.height < bottom:
        points.append((start, bottom))
    for dummy in dummies:
        points += [(dummy.x, y) for y in spans[dummy.row]]
    points.append((stop, spans[last.row][0] + (_PORT_DEPTH if last.is_dummy else 0)))
    thirds = zip(points, points[1:], points[2:], strict=False)
    bends = [b for a, b, c in thirds if abs(a[0] - b[0]) + abs(b[0] - c[0]) > 0.01]
    return [points[0], *bends, points[-1]]


def _span(end: Endpoint, slot: Slot) -> Point:
    """Where a link meets a slot, and how far to either side of that it may do so instead."""
    return (slot.x, slot.width / 3) if end.offset is None else (slot.x + end.offset, 0)


def _shift_towards(x: float, reach: float, towards: float) -> float:
    return x + max(-reach, min(reach, (towards - x) / 5))
