"""How the cost grows on graphs that look nothing like a transformer."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from inspect import getdoc
from typing import NamedTuple

from benchmarks.generators import hlo_shapes, other_shapes
from benchmarks.graphs import Graphs
from benchmarks.measuring import cpu_cost_of
from benchmarks.tables import Cell, Section, cost_cell, growth_cell

SIZES = (4_000, 40_000)
"""Large enough that start-up does not hide the growth."""


class Case(NamedTuple):
    """A generator of graphs of any size, and a command that they strain."""

    make: Callable[[int], str | bytes]
    command: str
    status: int = 0


CASES = [
    Case(hlo_shapes.chain, "check batch"),
    Case(hlo_shapes.irregular, "check fusion"),
    Case(hlo_shapes.fan, "check batch"),
    Case(hlo_shapes.inputs, "check batch"),
    Case(hlo_shapes.skips, "render"),
    Case(hlo_shapes.densenet, "render"),
    Case(hlo_shapes.faults, "check batch", 1),
    Case(hlo_shapes.faults, "check batch --json", 1),
    Case(hlo_shapes.mismatches, "check batch", 1),
    Case(hlo_shapes.undefined, "check batch", 1),
    Case(hlo_shapes.unknown_ops, "check batch", 3),
    Case(hlo_shapes.big_tuple, "check fusion"),
    Case(hlo_shapes.shift_loop, "check batch"),
    Case(hlo_shapes.nested_loops, "check batch"),
    Case(hlo_shapes.scheduled_loops, "check cost", 3),
    Case(hlo_shapes.deep_calls, "render"),
    Case(hlo_shapes.deep_scopes, "render"),
    Case(hlo_shapes.flat_scopes, "render"),
    Case(hlo_shapes.constant, "check batch"),
    Case(hlo_shapes.devices, "check sharding"),
    Case(hlo_shapes.device_groups, "check collectives"),
    Case(hlo_shapes.collectives, "check collectives", 1),
    Case(other_shapes.conflicts, "check cost"),
    Case(other_shapes.far_conflicts, "check sharding"),
    Case(other_shapes.running_sums, "check sharding"),
    Case(other_shapes.mlir_constant, "check batch"),
    Case(other_shapes.restore_chain, "check restore", 1),
    Case(other_shapes.relax_chain, "check batch"),
    Case(other_shapes.relax_skips, "check fusion"),
    Case(other_shapes.relax_fan, "check fusion"),
    Case(other_shapes.onnx_chain, "check batch"),
    Case(other_shapes.onnx_fan, "check batch"),
    Case(other_shapes.onnx_reshapes, "check batch", 1),
    Case(other_shapes.onnx_rows, "check batch", 1),
]


def section(graphs: Graphs) -> Section:
    columns = ["the graph", *(f"n = {size:,}" for size in SIZES), "growth"]
    rows = {f"`{c.command}`, `{c.make.__name__}`": partial(_row, graphs, c) for c in CASES}
    return Section(columns, rows)


def _row(graphs: Graphs, case: Case) -> list[Cell]:
    output = ["-o", str(graphs.scratch / "picture.svg")] if case.command == "render" else []
    paths = [graphs.made(f"{case.make.__name__}_{n}", partial(case.make, n)) for n in SIZES]
    costs = [cpu_cost_of(*case.command.split(), p, *output, status=case.status) for p in paths]
    return [[getdoc(case.make) or ""], *map(cost_cell, costs), growth_cell(costs)]
