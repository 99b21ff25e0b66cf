"""Says where a ledger's figures rest on an assumption."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from inspector.graph.names import Names
from inspector.ops.loops import ExecutionCounts
from inspector.passes.findings import Finding, Severity
from inspector.passes.traffic.codes import LOOP_UNKNOWN
from inspector.passes.traffic.ledger import Ledger
from inspector.wording import format_bytes


def loop_findings(ledger: Ledger, executions: ExecutionCounts, names: Names) -> Iterator[Finding]:
    """A note for each loop of unknown length that holds collectives."""
    inside = Counter[int]()
    for entry in ledger.entries:
        inside.update(dict.fromkeys(executions.uncertain_loops(entry.node), entry.total))
    for loop, size in inside.most_common():
        trips = executions.trip_counts[loop]
        counted = f"the maximum of {trips.steps:,} iterations" if trips else "one iteration"
        message = (
            f"The trip count of the loop `{names.short_of_node(loop)}` depends on data. The "
            f"traffic estimate assumes {counted}: {format_bytes(size)} per device."
        )
        yield Finding(LOOP_UNKNOWN, Severity.NOTE, loop, message, LOOP_UNKNOWN.fix)
