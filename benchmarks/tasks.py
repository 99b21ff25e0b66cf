"""Particular jobs, each with a target of its own."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from benchmarks import window
from benchmarks.commands import first_picture
from benchmarks.graphs import Graphs
from benchmarks.measuring import cost_of, in_subprocess
from benchmarks.tables import MAX_GROWTH, Cell, Figure, Section, cost_cell, with_target


def _faulty(graphs: Graphs) -> Cell:
    return cost_cell(cost_of("check", "batch", graphs["faulty_10k.hlo"], status=1), 1, 200)


def _missharded(graphs: Graphs) -> Cell:
    return cost_cell(cost_of("check", "sharding", graphs["missharded_10k.mlir"]), 1.5, 250)


def _pin(size: str, target: float, graphs: Graphs) -> Cell:
    seconds = in_subprocess(window.seconds_for_a_pin, graphs[f"sharded_{size}.mlir"])
    return [Figure(seconds, " s", target)]


def _scroll(graphs: Graphs) -> Cell:
    return [
        Figure(1000 * in_subprocess(window.seconds_for_a_scroll, graphs["50_mb.hlo"]), " ms", 100)
    ]


def _json(graphs: Graphs) -> Cell:
    return cost_cell(cost_of("check", "batch", graphs["infer_100k.hlo"], "--json"), 4)


def _diff(graphs: Graphs) -> Cell:
    name = "infer_100k.hlo"
    return cost_cell(cost_of("diff", "batch", graphs[name], graphs.renumbered(name)), 15)


def _proto(graphs: Graphs) -> Cell:
    return cost_cell(cost_of("info", graphs["infer_100k.pb"]), 2)


def _restore(graphs: Graphs) -> Cell:
    few, many = (cost_of("check", "restore", graphs[f"restore_{n}.mlir"]) for n in ("1k", "10k"))
    growth = Figure(many.seconds / few.seconds, "× the time of 1,000", MAX_GROWTH)
    return [*cost_cell(many), growth]


def _weights(suffix: str, graphs: Graphs) -> Cell:
    light, heavy = (first_picture(graphs, graphs[name + suffix]) for name in ("light", "heavy"))
    growth = Figure(heavy.megabytes / light.megabytes, "× the memory with 4 MB", 1.1)
    return [*cost_cell(heavy, 2), growth]


_TASKS: dict[str, Callable[[Graphs], Cell]] = {
    "`check batch`, one fault in 10,000 ops": _faulty,
    "`check sharding`, one odd annotation in 10,000 ops": _missharded,
    "a changed pin shown in the window, 10,000 ops": partial(_pin, "10k", 0.3),
    "a changed pin shown in the window, 100,000 ops": partial(_pin, "100k", 2),
    "a jump in the text of a 50 MB file": _scroll,
    "`check batch --json`, 100,000 ops": _json,
    "`diff batch`, 100,000 ops with every name changed": _diff,
    "`info`, an HLO proto of 100,000 ops": _proto,
    "`check restore`, 10,000 tensors": _restore,
    "first picture, ONNX with 400 MB of weights": partial(_weights, ".onnx"),
    "first picture, `.pt2` with 400 MB of weights": partial(_weights, ".pt2"),
}


def section(graphs: Graphs) -> Section:
    def row(task: Callable[[Graphs], Cell]) -> list[Cell]:
        return with_target(task(graphs))

    return Section(["cost", "target"], {what: partial(row, task) for what, task in _TASKS.items()})
