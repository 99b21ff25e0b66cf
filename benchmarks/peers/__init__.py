"""Other tools on the same files, beside ours. Those that are not installed are left out."""

from __future__ import annotations

from collections.abc import Sequence
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from benchmarks.commands import COLUMNS, first_picture
from benchmarks.graphs import SIZES, Graphs
from benchmarks.measuring import Cost, MeasurementError, in_subprocess
from benchmarks.peers import compilers, viewers
from benchmarks.peers.viewers import Viewer, Visit
from benchmarks.tables import Cell, Figure, Table, cost_cell

TIMES_SOONER = (7, 35, 50)
TIMES_LEANER = 3


def measure(graphs: Graphs) -> Table:
    return Table(COLUMNS, _viewers(graphs) | _compilers(graphs))


def _viewers(graphs: Graphs) -> dict[str, Sequence[Cell]]:
    if not (installed := viewers.installed()):
        return {}
    paths = [graphs[f"infer_{size}.mlir"] for size in SIZES]
    ours = [first_picture(graphs, path) for path in paths]
    theirs = {viewer: _visits(viewer, paths) for viewer in installed}
    rows: dict[str, Sequence[Cell]] = {"first picture: ours": [cost_cell(cost) for cost in ours]}
    for viewer, visits in theirs.items():
        rows[f"{viewer.title} {version(viewer.package)}"] = [_visit_cell(one) for one in visits]
    by_size = zip(ours, zip(*theirs.values(), strict=True), TIMES_SOONER, strict=True)
    rows["ours against the better of them"] = [_lead(*column) for column in by_size]
    return rows


def _visits(viewer: Viewer, paths: Sequence[Path]) -> list[Visit]:
    """The first visit fills the disk cache, and shows that we can tell when this viewer draws."""
    if not viewers.visit(viewer, paths[0]).has_drawn:
        raise MeasurementError(f"{viewer.title} was not seen to draw even {paths[0].name}.")
    return [viewers.visit(viewer, path) for path in paths]


def _visit_cell(visit: Visit) -> Cell:
    seconds = Figure(visit.cost.seconds, " s", prefix="" if visit.has_drawn else "none after ")
    return [seconds, Figure(visit.cost.megabytes, " MB")]


def _lead(ours: Cost, visits: Sequence[Visit], target: float) -> Cell:
    """A viewer that never drew counts with what it had used by then, which flatters it."""
    seconds, megabytes = map(min, zip(*(visit.cost for visit in visits), strict=True))
    return [
        Figure(seconds / ours.seconds, "× sooner", target, more_is_better=True),
        Figure(megabytes / ours.megabytes, "× leaner", TIMES_LEANER, more_is_better=True),
    ]


def _compilers(graphs: Graphs) -> dict[str, Sequence[Cell]]:
    if not find_spec("jax"):
        return {}
    hlo, sharded = (
        [graphs[p.format(s)] for s in SIZES] for p in ("infer_{}.hlo", "sharded_{}.mlir")
    )
    jaxlib = f"jaxlib {version('jaxlib')}"
    seconds = {
        "reading HLO: ours": [in_subprocess(compilers.we_read, path) for path in hlo],
        f"XLA in {jaxlib}": [in_subprocess(compilers.xla_reads, path) for path in hlo],
        "reading and sharding: ours": [
            in_subprocess(compilers.we_propagate, path) for path in sharded
        ],
        f"Shardy in {jaxlib}": [
            in_subprocess(compilers.shardy_propagates, path) for path in sharded
        ],
    }
    return {title: [[Figure(each, " s")] for each in row] for title, row in seconds.items()}
