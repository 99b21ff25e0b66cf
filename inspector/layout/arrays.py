"""Helpers for the numpy arrays of indices in which this package keeps graphs."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from inspector.layout.scene import Ints


def ints(numbers: Iterable[int]) -> Ints:
    return np.fromiter(numbers, np.int64)


def ranges(starts: Ints, counts: Ints) -> Ints:
    """The ranges with those starts and lengths, end to end."""
    joined: Ints = np.repeat(starts - (np.cumsum(counts) - counts), counts)
    return joined + np.arange(len(joined))


def distinct(numbers: Ints) -> Ints:
    """Those numbers, sorted and each once. `np.unique` would first import `numpy.ma`."""
    ordered = np.sort(numbers)
    once: Ints = ordered[np.diff(ordered, prepend=ordered[:1] - 1) != 0]
    return once


def grouped(numbers: Ints, groups: Ints, count: int) -> list[list[int]]:
    """By group, its numbers in the order given."""
    listed = numbers[np.argsort(groups, kind="stable")].tolist()
    stops = np.cumsum(np.bincount(groups, minlength=count)).tolist()
    return [listed[start:stop] for start, stop in pairwise([0, *stops])]


def find_roots(step: Ints) -> Ints:
    """Each index's root in a forest of parent pointers. A root points to itself."""
    while not np.array_equal(further := step[step], step):
        step = further
    return step
