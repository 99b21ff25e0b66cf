"""Figures beside their targets, as Markdown."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from benchmarks.measuring import Cost, MeasurementError

MAX_GROWTH = 12
"""What ten times the ops may cost."""


class Figure(NamedTuple):
    """A measurement with its unit and its target."""

    value: float
    unit: str
    target: float | None = None
    more_is_better: bool = False
    prefix: str = ""

    @property
    def is_missed(self) -> bool:
        if self.target is None:
            return False
        return self.value < self.target if self.more_is_better else self.value > self.target

    @property
    def written_target(self) -> str:
        return f"{self.target:,g}{'×' if self.unit.startswith('×') else self.unit}"

    def __str__(self) -> str:
        decimals = 2 if self.unit == " s" else 1 if self.unit else 0
        number = f"{self.value:,.{decimals if self.value < 10 else 0}f}"
        text = f"{self.prefix}{number}{self.unit}"
        return f"**{text}, which misses {self.written_target}**" if self.is_missed else text


FAILED = "**failed**"
Cell = Sequence[Figure | str]
Row = Callable[[], Sequence[Cell]]
"""Measures one row."""


class Table(NamedTuple):
    """Rows of cells, by their labels."""

    columns: Sequence[str]
    rows: dict[str, Sequence[Cell]]

    def misses(self) -> Iterator[str]:
        for label, cells in self.rows.items():
            for column, cell in zip(self.columns, cells, strict=True):
                for part in cell:
                    if part == FAILED or (isinstance(part, Figure) and part.is_missed):
                        yield f"{label}, {column}: {part}"

    def markdown(self) -> str:
        lines = [["", *self.columns]]
        for label, cells in self.rows.items():
            lines.append([label, *(", ".join(map(str, cell)) for cell in cells)])
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        lines.insert(1, ["-" * width for width in widths])
        return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


class Section(NamedTuple):
    """A table that is yet to be measured."""

    columns: Sequence[str]
    rows: dict[str, Row]

    def measure(self, only: str = "") -> Table:
        """Measure the rows whose labels contain `only`."""
        wanted = {label: row for label, row in self.rows.items() if only in label}
        return Table(self.columns, {label: self._attempt(row) for label, row in wanted.items()})

    def _attempt(self, row: Row) -> Sequence[Cell]:
        """One failure spoils one row, and not the minutes of measuring around it."""
        try:
            return row()
        except MeasurementError as error:
            print(error, file=sys.stderr)
            return [[FAILED], *([] for _ in self.columns[1:])]


def cost_cell(cost: Cost, seconds: float | None = None, megabytes: float | None = None) -> Cell:
    return [Figure(cost.seconds, " s", seconds), Figure(cost.megabytes, " MB", megabytes)]


def growth_cell(costs: Sequence[Cost]) -> Cell:
    """The steepest step in time and the steepest in memory, from one size to the next."""
    steps = [(b.seconds / a.seconds, b.megabytes / a.megabytes) for a, b in pairwise(costs)]
    units = zip(zip(*steps, strict=True), ("× time", "× memory"), strict=False)
    return [Figure(max(ratios), unit, MAX_GROWTH) for ratios, unit in units]


def with_target(cell: Cell) -> list[Cell]:
    """The cell, and another with its targets."""
    figures = (part for part in cell if isinstance(part, Figure) and part.target is not None)
    return [cell, [figure.written_target for figure in figures]]
