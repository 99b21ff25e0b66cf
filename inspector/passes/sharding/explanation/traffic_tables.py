"""All predicted communication, intended or not: as tables, as notes on ops and as JSON."""

from __future__ import annotations

from collections.abc import Iterator

from inspector.passes.exhibits import Exhibit, Prose
from inspector.passes.result import Json
from inspector.passes.sharding.analysis import ShardingAnalysis
from inspector.passes.sharding.explanation.formatter import ShardingFormatter
from inspector.passes.sharding.partitioning.program import Traffic
from inspector.passes.traffic.ledger import LedgerEntry
from inspector.passes.traffic.view import LedgerView
from inspector.sharding.costs import CollectiveKind
from inspector.sharding.short_text import format_short
from inspector.wording import format_bytes, listed

_NO_REDUCE_SCATTERS = Prose(
    "The compiled module has no reduce-scatter",
    "The prediction is for GPUs. If it was compiled for CPUs, each is an all-reduce there.",
)


def tables(
    analysis: ShardingAnalysis, view: LedgerView, actual: LedgerView | None
) -> Iterator[Exhibit]:
    fmt = ShardingFormatter(analysis)
    causes = {(c.traffic.site.node, c.value, c.kind): c.traffic for c in analysis.compiled}

    def layout(entry: LedgerEntry) -> str:
        if (cause := causes.get((entry.node, entry.value, entry.kind))) is None:
            return ""
        ends = cause.transfer.source, cause.transfer.target
        return " to ".join(dict.fromkeys(map(format_short, ends)))

    def origin(entry: LedgerEntry) -> str:
        if (cause := causes.get((entry.node, entry.value, entry.kind))) is None:
            return ""
        return fmt.name(analysis.cause(cause.site, cause.transfer.sharded_dim).origin)

    if view.ledger.entries or (actual and actual.ledger.entries):
        yield view.totals_table(actual)
    if (
        actual
        and CollectiveKind.REDUCE_SCATTER in view.ledger.by_kind.keys() - actual.ledger.by_kind
    ):
        yield _NO_REDUCE_SCATTERS
    if view.ledger.entries:
        yield view.entries_table({"sharding": layout, "split from": origin})


def notes(analysis: ShardingAnalysis, node: int) -> Iterator[Prose]:
    fmt = ShardingFormatter(analysis)
    for traffic in analysis.traffic:
        if traffic.site.node == node:
            origin = fmt.origin(traffic.site, traffic.transfer.sharded_dim)
            text = f"{fmt.transfer(traffic)} The split comes from {origin}."
            yield Prose(traffic.transfer.code.title, text + _once_optimised(analysis, traffic))


def _once_optimised(analysis: ShardingAnalysis, traffic: Traffic) -> str:
    """A sentence on what XLA's later passes make of a transfer, if they change it."""
    left = [one for one in analysis.compiled if one.traffic == traffic]
    if not left:
        return " XLA reuses the same collective for another op, so it is counted there."
    total = sum(one.bytes * one.executions for one in left)
    kinds = listed(list(dict.fromkeys(one.kind.value for one in left)))
    changed = f" XLA's later passes reduce that to {format_bytes(total)} in all, by {kinds}."
    return "" if total == traffic.total else changed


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
