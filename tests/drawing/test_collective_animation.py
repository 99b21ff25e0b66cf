from collections import Counter, defaultdict
from fractions import Fraction

import pytest

from inspector.drawing.figures.collective_animation import TileTraffic, can_animate, tile_moves
from inspector.passes.exhibits import Devices
from inspector.sharding.costs import CollectiveKind as Kind

GROUP = (5, 1, 3)


def results(kind, group=GROUP):
    """By device and part of its result, the (device, part) of each operand that it came from."""
    held = defaultdict(set)
    for move in sorted(tile_moves(kind, group), key=lambda move: move.round):
        device, is_result, part, _ = move.source
        data = {(device, part)}
        if is_result:
            data = {one for one in held[device, part] if one[0] == move.origin}
        held[move.target.device, move.target.part] |= data
    return held


def test_each_collective_ends_as_stablehlo_defines_it():
    members = list(enumerate(GROUP))
    pairs = [(i, one, j, other) for i, one in members for j, other in members]
    assert results(Kind.ALL_GATHER) == {(one, j): {(other, j)} for _, one, j, other in pairs}
    assert results(Kind.ALL_TO_ALL) == {(one, j): {(other, i)} for i, one, j, other in pairs}
    assert results(Kind.ALL_REDUCE) == {(one, j): {(d, j) for d in GROUP} for _, one, j, _ in pairs}
    assert results(Kind.REDUCE_SCATTER) == {(one, i): {(d, i) for d in GROUP} for i, one in members}
    assert results(Kind.COLLECTIVE_BROADCAST) == {(one, 0): {(5, 0)} for one in GROUP}
    assert results(Kind.COLLECTIVE_PERMUTE, (2, 0)) == {(0, 0): {(2, 0)}}


@pytest.mark.parametrize("size", [2, 3, 8])
@pytest.mark.parametrize(
    "kind", [Kind.ALL_GATHER, Kind.ALL_REDUCE, Kind.ALL_TO_ALL, Kind.REDUCE_SCATTER]
)
def test_a_device_receives_as_many_tiles_as_the_ledger_counts(kind, size):
    received = Counter()
    for move in tile_moves(kind, range(size)):
        if move.source.device != move.target.device:
            received[move.target.device] += Fraction(1, size) if move.source.is_result else 1
    operand_tiles = 1 if kind is Kind.ALL_GATHER else size
    assert received == dict.fromkeys(range(size), kind.received(operand_tiles, size))


def test_a_large_mesh_plays_its_first_group_and_a_large_group_is_not_played():
    rows = tuple(tuple(range(start, start + 8)) for start in range(0, 64, 8))
    by_rows = Devices("", rows, groups=rows, collective=Kind.ALL_GATHER)
    assert can_animate(by_rows)
    assert list(TileTraffic(by_rows).cells) == list(range(8))
    assert not can_animate(
        Devices("", rows, groups=(tuple(range(64)),), collective=Kind.ALL_GATHER)
    )
    assert not can_animate(Devices("", rows, groups=rows))
