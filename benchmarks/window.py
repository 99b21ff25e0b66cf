"""How quickly an open window responds. Each graph gets a window in a process of its own."""

from __future__ import annotations

from functools import cache, partial
from pathlib import Path

from benchmarks.commands import COLUMNS
from benchmarks.graphs import SIZES, Graphs
from benchmarks.measuring import in_subprocess
from benchmarks.tables import Cell, Figure, Section, with_target

_TARGETS = {
    "reading": ("a frame at reading size", (16, 16, 16)),
    "zoomed": ("a frame at the worst zoom", (33, 33, 33)),
    "scope": ("opening a scope", (100, 100, 100)),
    "search": ("a search", (100, 100, 100)),
    "jump": ("going to a hit", (100, 100, 100)),
    "filter": ("a key in a filter", (100, 100, 100)),
    "freeze": ("longest freeze", (100, 100, 250)),
    "cancel_load": ("cancelling a load", (200, 200, 200)),
    "cancel_pass": ("cancelling a pass", (200, 200, 200)),
}
_MILLION_TARGETS = {"reading": 16, "zoomed": 33, "scope": 500, "search": 500, "freeze": 250}


def section(graphs: Graphs) -> Section:
    @cache
    def tours() -> list[dict[str, float]]:
        return [in_subprocess(_tour, graphs[f"sharded_{size}.mlir"]) for size in SIZES]

    def waits(key: str, targets: tuple[int, ...]) -> list[Cell]:
        cells: list[Cell] = [
            [Figure(tour[key] * 1000, " ms", target) if key in tour else "over too soon"]
            for tour, target in zip(tours(), targets, strict=True)
        ]
        last = [f"or {targets[-1]} ms at {COLUMNS[-1]}"] if targets[-1] != targets[0] else []
        return [*cells, [f"{targets[0]} ms", *last]]

    def processes_left() -> list[Cell]:
        return [*([Figure(tour["left"], "", 0)] for tour in tours()), ["0"]]

    rows = {title: partial(waits, key, targets) for key, (title, targets) in _TARGETS.items()}
    return Section([*COLUMNS, "target"], {**rows, "processes left after closing": processes_left})


def million_section(graphs: Graphs) -> Section:
    @cache
    def waits() -> dict[str, float]:
        return in_subprocess(_browse, graphs["infer_1m.hlo"])

    def row(key: str, target: int) -> list[Cell]:
        return with_target([Figure(waits()[key] * 1000, " ms", target)])

    rows = {_TARGETS[key][0]: partial(row, key, n) for key, n in _MILLION_TARGETS.items()}
    return Section(["1,000,000 ops", "target"], dict(rows))


def _browse(path: Path) -> dict[str, float]:
    from benchmarks.tour import browse

    return browse(path)


def _tour(path: Path) -> dict[str, float]:
    from benchmarks.tour import tour

    return tour(path)


def seconds_for_a_pin(path: Path) -> float:
    from benchmarks.tour import change_pins

    return change_pins(path)


def seconds_for_a_scroll(path: Path) -> float:
    from benchmarks.tour import scroll_text

    return scroll_text(path)
