"""The chart of memory over the program."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise

from inspector.graph.names import Names
from inspector.graph.scope_names import ScopeNames
from inspector.passes.cost.estimate.device import DeviceEstimate
from inspector.passes.cost.estimate.program import ENTER_LOOP, LEAVE_LOOP, RESIDENT
from inspector.passes.cost.explanation.contents import Holding, MemoryContents, MemoryLayer
from inspector.passes.exhibits import ChartLayer, MemoryChart, Moment, Stretch, Table
from inspector.wording import format_bytes

_MOST_MOMENTS = 160
_MOST_ALIVE = 24


def memory_chart(
    estimate: DeviceEstimate, contents: MemoryContents, names: Names, scopes: ScopeNames
) -> MemoryChart:
    """Each moment stands for a run of kernels, and shows the fullest of them."""
    memory, hardware = estimate.memory, estimate.hardware
    running = [t for t, kernel in enumerate(memory.kernels) if kernel.kind is not RESIDENT]
    first, count = min([*running[:1], memory.peak_time]), min(len(running) or 1, _MOST_MOMENTS)
    edges = sorted({first, *(running[i * len(running) // count] for i in range(1, count))})
    spans = pairwise([*edges, memory.length])
    times = [start + int(memory.temporary_totals[start:stop].argmax()) for start, stop in spans]

    rows = {holding: row for row, holding in enumerate(dict.fromkeys(contents.fixed[:_MOST_ALIVE]))}
    lasting = range(len(rows))
    moments = []
    for time in times:
        alive = contents.temporaries_at(time, _MOST_ALIVE)
        node = memory.kernels[time].node if memory.kernels else None
        place = "" if node is None else f"`{names.short_of_node(node)}`{scopes.suffix(node)}"
        listed = tuple(rows.setdefault(holding, len(rows)) for holding in alive)
        moments.append(Moment(node, place, listed, alive[0].value if alive else None))
    return MemoryChart(
        "Memory use during a run",
        [
            ChartLayer(str(layer), list(MemoryLayer).index(layer), [int(n) for n in totals[times]])
            for layer, totals in contents.totals.items()
        ],
        moments,
        holdings_table("Live values", list(rows), estimate, names),
        lasting,
        list(_loops(estimate, edges)),
        hardware.capacity if hardware else None,
        hardware.name if hardware else "",
    )


def holdings_table(
    title: str, holdings: Sequence[Holding], estimate: DeviceEstimate, names: Names
) -> Table:
    graph = estimate.graph
    nodes = [graph.producer[holding.value] for holding in holdings]
    rows = [
        (
            f"`{names.distinct(value)}`",
            format_bytes(size),
            str(layer),
            f"`{graph.types[value]}`",
            source or "",
        )
        for value, size, layer, source in holdings
    ]
    captions = [", ".join(filter(None, (row[1], row[2], row[4]))) for row in rows]
    return Table(title, ("value", "per device", "part of", "type", "source"), rows, nodes, captions)


def _loops(estimate: DeviceEstimate, edges: Sequence[int]) -> Iterator[Stretch]:
    """The outermost loops, of which the chart shows one step."""
    entered: list[int] = []
    for time, kernel in enumerate(estimate.memory.kernels):
        if kernel.kind is ENTER_LOOP:
            entered.append(time)
        elif kernel.kind is LEAVE_LOOP:
            start, stop = bisect_right(edges, entered.pop()), bisect_right(edges, time)
            trips = estimate.analysis.executions.trip_counts.get(kernel.node)
            if not entered:
                yield Stretch(
                    max(start - 1, 0), stop, f"loop ×{trips.steps:,}" if trips else "loop"
                )
