"""All predicted communication, intended or not: as tables, as notes on ops and as JSON."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import PureWindowsPath

from inspector.passes.exhibits import Prose, Table
from inspector.passes.result import Json
from inspector.passes.sharding.analysis import ShardingAnalysis
from inspector.passes.sharding.explanation.formatter import (
    ShardingFormatter,
    format_kinds,
    format_repeated,
)
from inspector.passes.sharding.partitioning.program import Traffic
from inspector.sharding.short_text import format_short
from inspector.wording import format_bytes

_TOTALS = ("collective", "count", "per device")
_DETAILS = ("collective", "per device", "layout", "at", "split from")


def tables(analysis: ShardingAnalysis) -> Iterator[Table]:
    if analysis.traffic:
        yield _totals(analysis)
        yield _details(analysis)


def notes(analysis: ShardingAnalysis, node: int) -> Iterator[Prose]:
    fmt = ShardingFormatter(analysis)
    for traffic in analysis.traffic:
        if traffic.site.node == node:
            origin = fmt.origin(traffic.site, traffic.transfer.sharded_dim)
            text = f"{fmt.transfer(traffic)} The split comes from {origin}."
            yield Prose(traffic.transfer.code.title, text)


def as_json(analysis: ShardingAnalysis) -> list[Json]:
    """One entry for each collective, the most expensive first."""
    values, name = analysis.dataflow.values, analysis.job.names.plain
    entries: list[Json] = [
        {
            "at": name(values[site.slots[-1]]),
            "operand": name(values[site.slots[transfer.sharded_dim.tensor]]),
            "collective": kind.value,
            "bytes": size,
            "runs": runs,
            "code": transfer.code.name,
        }
        for site, transfer, runs in analysis.traffic
        for kind, size in transfer.collectives
    ]
    return sorted(entries, key=lambda entry: -entry["bytes"])


def _totals(analysis: ShardingAnalysis) -> Table:
    found: dict[str, list[int]] = {}
    for traffic in analysis.traffic:
        for cost in traffic.transfer.collectives:
            found.setdefault(cost.kind.value, []).append(cost.bytes * traffic.runs)
    by_cost = sorted(found.items(), key=lambda item: -sum(item[1]))
    rows = [(name, f"{len(each):,}", format_bytes(sum(each))) for name, each in by_cost]
    captions = [f"× {count}, {size} per device" for _, count, size in rows]
    return Table("Predicted communication", _TOTALS, rows, captions=captions)


def _details(analysis: ShardingAnalysis) -> Table:
    """The table of transfers. Equal ones from one source line, as in many layers, share a row."""
    fmt, by_source = ShardingFormatter(analysis), dict[object, list[Traffic]]()
    for traffic in analysis.traffic:
        location = analysis.graph.source(traffic.site.node) or traffic.site.node
        by_source.setdefault((location, id(traffic.transfer)), []).append(traffic)
    rows, nodes = [], []
    for same in sorted(by_source.values(), key=lambda same: -sum(t.total for t in same)):
        (site, transfer, _), times = same[0], sum(traffic.runs for traffic in same)
        shardings = dict.fromkeys(map(format_short, (transfer.source, transfer.target)))
        origins = dict.fromkeys(analysis.cause(t.site, transfer.sharded_dim).origin for t in same)
        source, more = analysis.graph.source(site.node), len(origins) - 1
        rows.append(
            (
                format_kinds(same[0]),
                format_repeated(same[0].bytes, times),
                " to ".join(shardings),
                PureWindowsPath(source).name if source else fmt.op(site),
                fmt.name(next(iter(origins))) + (f" +{more:,}" if more else ""),
            )
        )
        nodes.append(site.node)
    captions = [f"{size} at {location}" for _, size, _, location, _ in rows]
    return Table("Collectives, dearest first", _DETAILS, rows, nodes, captions)
