"""Compares the cost pass's memory with XLA's, before and after compilation."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import inspector
from tools.checking import Check, Json

_FORMS = {"lowered": "mlir", "compiled": "hlo"}
_TOLERANCES = (5, 15, 30)
"""In percent. Only a miss of the last fails the run."""


def compare(case: Path, answer: Json) -> Iterator[Check]:
    for stage, suffix in _FORMS.items():
        memory = inspector.check(f"{case}.{suffix}.xz", "cost").to_json()["memory"]
        form = f"{answer['set']} {stage}"
        arguments, peak = (memory[key] / answer[key] for key in ("arguments", "peak"))
        yield Check(
            "arguments exact", form, abs(arguments - 1) > 0.001 and f"{arguments:.3f} times"
        )
        for percent in _TOLERANCES:
            miss = abs(peak - 1) > percent / 100 and f"{peak:.2f} times"
            yield Check(f"peak within {percent:2}%", form, miss, percent < _TOLERANCES[-1])
