"""Whole commands, from the start of the process to its end, at each size."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from benchmarks.graphs import SIZES, Graphs
from benchmarks.measuring import Cost, cost_of
from benchmarks.tables import Cell, Row, Section, cost_cell, growth_cell, with_target

Targets = Mapping[str, tuple[float, ...]]
"""By size: seconds, and perhaps megabytes."""

PICTURE: Targets = {"1k": (0.5, 150), "10k": (0.6, 170), "100k": (1.7, 300), "1m": (12, 1500)}
CHECK: Targets = {"1k": (0.2,), "10k": (0.4,), "100k": (2.5,), "1m": (20,)}
SHARDING: Targets = {"10k": (0.9,), "100k": (4,)}
COLUMNS = [f"{ops:,} ops" for ops in SIZES.values()]

_PICTURED = ["infer_{}.hlo", "infer_{}.mlir", "calls_{}.mlir"]
_CHECKS = [
    ("batch", "infer_{}.hlo", 0),
    ("batch", "infer_{}.mlir", 0),
    ("batch", "train_{}.hlo", 1),
    ("fusion", "infer_{}.hlo", 0),
]
"""The pass, the graph and the exit status."""


def first_picture(graphs: Graphs, path: Path) -> Cost:
    return cost_of(path, "--screenshot", graphs.scratch / "picture.png")


def section(graphs: Graphs) -> Section:
    rows: dict[str, Row] = {}

    def add(title: str, pattern: str, targets: Targets, run: Callable[[Path], Cost]) -> None:
        if any(graphs.has(pattern.format(size)) for size in SIZES):
            label = f"{title}, `{pattern.replace('_{}', '')}`"
            rows[label] = partial(_row, graphs, pattern, targets, run)

    rows["*target for a first picture*"] = partial(_target_row, PICTURE)
    for pattern in _PICTURED:
        add("first picture", pattern, PICTURE, partial(first_picture, graphs))
    rows["*target for batch and fusion*"] = partial(_target_row, CHECK)
    for name, pattern, status in _CHECKS:
        add(f"`check {name}`", pattern, CHECK, partial(cost_of, "check", name, status=status))
    rows["*target for sharding and cost*"] = partial(_target_row, SHARDING)
    for name in ("sharding", "cost"):
        add(f"`check {name}`", "sharded_{}.mlir", SHARDING, partial(cost_of, "check", name))
    return Section([*COLUMNS, "steepest growth"], rows)


def million_section(graphs: Graphs) -> Section:
    def row(run: Callable[[Path], Cost], targets: Targets) -> list[Cell]:
        return with_target(cost_cell(run(graphs["infer_1m.hlo"]), *targets["1m"]))

    rows: dict[str, Row] = {"first picture": partial(row, partial(first_picture, graphs), PICTURE)}
    for name in ("batch", "fusion"):
        rows[f"`check {name}`"] = partial(row, partial(cost_of, "check", name), CHECK)
    return Section(["1,000,000 ops", "target"], rows)


def _target_row(targets: Targets) -> list[Cell]:
    def cell(size: str) -> Cell:
        pairs = zip(targets.get(size, ()), ("s", "MB"), strict=False)
        return [f"*{number:g} {unit}*" for number, unit in pairs]

    return [*map(cell, SIZES), []]


def _row(graphs: Graphs, pattern: str, targets: Targets, run: Callable[[Path], Cost]) -> list[Cell]:
    sizes = [size for size in SIZES if size in targets and graphs.has(pattern.format(size))]
    costs = {size: run(graphs[pattern.format(size)]) for size in sizes}
    cells = [cost_cell(costs[size], *targets[size]) if size in costs else [] for size in SIZES]
    return [*cells, growth_cell(list(costs.values()))]
