"""Finds the stretches of a sequence in which one pattern comes again and again."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from inspector.layout.scene import Ints

_WINDOWS = (1, 4, 16, 64)
_CANDIDATES_PER_WINDOW = 4
_ROUNDS = 8
_LONG_PERIOD = 24
"""A pattern this long is no accident even if it comes only twice."""
_MIN_REPEAT_LENGTH = 12


class RepeatedRun(NamedTuple):
    """A range of tokens that repeats with a period."""

    start: int
    stop: int
    period: int


def find_repeats(tokens: Ints, least: int | None = None) -> list[RepeatedRun]:
    """The repeats, in order and without overlap. The last period of each may be incomplete.

    `least` is how often a pattern must come. By default it is too often to be an accident.
    """
    tokens = tokens.copy()
    periods = _likely_periods(tokens)
    found: list[RepeatedRun] = []
    for _ in range(_ROUNDS):
        options = {period: _repeats_with_period(tokens, period, least) for period in periods}
        if not (periods := [period for period in periods if options[period]]):
            break
        best = max(options.values(), key=_saving)
        found += best
        for start, stop, _ in best:
            tokens[start:stop] = -1 - np.arange(start, stop)
    return sorted(found)


def _saving(repeats: list[RepeatedRun]) -> int:
    return sum(stop - start - period for start, stop, period in repeats)


def _likely_periods(tokens: Ints) -> list[int]:
    """The commonest distances from a window of tokens to the next one like it."""
    periods: set[int] = set()
    hashes, width = tokens, 1
    while width <= _WINDOWS[-1] and len(hashes) > width:
        if width in _WINDOWS:
            order = np.argsort(hashes, kind="stable")
            counts = np.bincount(np.diff(order)[np.diff(hashes[order]) == 0])
            commonest = np.argsort(-counts, kind="stable")[:_CANDIDATES_PER_WINDOW]
            periods.update(commonest[counts[commonest] > 0].tolist())
        hashes = hashes[:-width] * (1_000_003 + 2 * width) + hashes[width:]
        width *= 2
    return sorted(periods)


def _repeats_with_period(tokens: Ints, period: int, count: int | None) -> list[RepeatedRun]:
    matches = np.concatenate([[False], tokens[:-period] == tokens[period:], [False]])
    spans = np.flatnonzero(np.diff(matches)).reshape(-1, 2)
    spans[:, 1] += period
    unlikely = max(period * (2 if period >= _LONG_PERIOD else 3), _MIN_REPEAT_LENGTH)
    least = period * count if count else unlikely
    found: list[RepeatedRun] = []
    for start, stop in spans[spans[:, 1] - spans[:, 0] >= least].tolist():
        start = max(start, found[-1].stop) if found else start
        if stop - start >= least:
            found.append(RepeatedRun(start, stop, period))
    return found
