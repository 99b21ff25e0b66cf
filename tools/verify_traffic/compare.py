"""Compares the predicted collectives' bytes and number with those of XLA's compiled module."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import inspector
from tools.checking import Check, Json

_TOLERANCES = {"bytes": (1, 12, 50), "count": (0, 12, 50)}
"""In percent. Only a miss of the last, in bytes, fails the run."""
_KIND_TOLERANCE = 12


def compare(case: Path, answer: Json) -> Iterator[Check]:
    ours = inspector.check(f"{case}.mlir.xz", "sharding").to_json()["traffic"]["by_kind"]
    theirs, form = answer["by_kind"], answer["set"]
    for key, tolerances in _TOLERANCES.items():
        ratio = (_total(ours, key) or 1) / (_total(theirs, key) or 1)
        for percent in tolerances:
            miss = abs(ratio - 1) > percent / 100 and f"{ratio:.2f} times"
            is_tolerated = key == "count" or percent < tolerances[-1]
            yield Check(f"{key} within {percent:2}%", form, miss, is_tolerated)
    # Errors of opposite signs in two kinds add up here, where they cancel in the total.
    error = sum(
        abs(ours.get(kind, {}).get("bytes", 0) - theirs.get(kind, {}).get("bytes", 0))
        for kind in ours.keys() | theirs.keys()
    ) / (_total(theirs, "bytes") or 1)
    miss = error > _KIND_TOLERANCE / 100 and f"{error:.0%} off"
    yield Check(f"bytes by kind within {_KIND_TOLERANCE}%", form, miss, is_tolerated=True)


def _total(by_kind: Json, key: str) -> int:
    return sum(figures[key] for figures in by_kind.values())
