"""What each format costs, on the same graph."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from benchmarks.generators import chain, hlo, mlir
from benchmarks.graphs import Graphs
from benchmarks.measuring import Cost, cpu_cost_of
from benchmarks.tables import Cell, Figure, Section, cost_cell

SIZES = (10_000, 100_000)
MAX_TIMES_HLO = 3


def _hlo(count: int) -> bytes:
    return hlo.text(chain.for_xla(count))


def _hlo_proto(count: int) -> bytes:
    return hlo.proto(chain.for_xla(count))


def _stablehlo(count: int) -> bytes:
    return mlir.stablehlo(chain.for_xla(count))


WRITERS: dict[str, Callable[[int], bytes]] = {
    "HLO text": _hlo,
    "HLO proto": _hlo_proto,
    "StableHLO text": _stablehlo,
    "ONNX": chain.onnx,
    "PyTorch `.pt2`": chain.pytorch,
    "TensorFlow GraphDef": chain.graph_def,
    "TFLite": chain.tflite,
    "Relax": chain.relax,
}


def section(graphs: Graphs) -> Section:
    columns = [title for size in SIZES for title in (f"{size:,} ops", "against HLO text")]
    return Section(columns, {name: partial(_row, graphs, write) for name, write in WRITERS.items()})


def _row(graphs: Graphs, write: Callable[[int], bytes]) -> list[Cell]:
    cells: list[Cell] = []
    for size in SIZES:
        cost, of_hlo = _cost(graphs, write, size), _cost(graphs, _hlo, size)
        ratio = Figure(cost.seconds / of_hlo.seconds, "× the time", MAX_TIMES_HLO)
        cells += [cost_cell(cost), [] if write is _hlo else [ratio]]
    return cells


def _cost(graphs: Graphs, write: Callable[[int], bytes], size: int) -> Cost:
    path = graphs.made(f"chain_{write.__name__}_{size}", partial(write, size))
    return cpu_cost_of("check", "batch", path)
