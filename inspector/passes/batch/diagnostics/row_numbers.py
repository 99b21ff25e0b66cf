"""Diagnoses a flattened lookup whose index may leave its own row, and says what is assumed."""

from __future__ import annotations

from collections.abc import Iterator

from inspector.graph.dims import format_dim
from inspector.ops.ranges import Interval, at_most
from inspector.passes.batch import codes
from inspector.passes.batch.analysis import BatchAnalysis
from inspector.passes.batch.diagnostics.context import Diagnosis, FaultContext
from inspector.passes.findings import Finding, Severity
from inspector.wording import counted, listed


def diagnose_row_index(site: FaultContext) -> Diagnosis | None:
    """None unless the fault is the range of a row number's offset."""
    lookup = site.propagation.transfers.lookups.by_node.get(site.node)
    if lookup is None or site.fault.chain or site.fault.code is codes.HARDCODED_BATCH:
        return None
    offset, span = lookup.form.offset, lookup.form.row_span
    what = (
        f"{site.name} indexes the flattened `{site.names.short(site.operand)}` with each row's "
        f"start plus an offset, which stays within the row only {_between(span)}."
    )
    if site.fault.code is codes.NO_RULE:
        message = f"{what} The range of this offset could not be determined."
        return Diagnosis(
            codes.NO_RULE, f"{site.name} may index another row", message, codes.ASSUMED.fix
        )
    is_below = at_most(offset.low, -1) or at_most(offset.high, -1)
    end = next(end for end in (offset if is_below else offset[::-1]) if end is not None)
    effect = (
        "In a batch of 1, a negative index counts from the end of the row; in a larger batch, it "
        "indexes the previous request."
        if is_below
        else "In a batch, that indexes a later request."
    )
    return Diagnosis(
        codes.PICKED,
        f"{site.name} can index another row",
        f"{what} The offset can be {format_dim(end)}. {effect}",
        codes.ASSUMED.fix,
    )


def assumption_findings(analysis: BatchAnalysis) -> Iterator[Finding]:
    """One finding for the lookups that stay within their rows on each assumption."""
    propagation = analysis.propagation
    graph, names = propagation.graph, propagation.job.names
    shapes = propagation.transfers.dynamic_shapes
    alike: dict[tuple[Interval, Interval, tuple[int, ...]], list[int]] = {}
    for node, lookup in propagation.transfers.lookups.by_node.items():
        is_broken = graph.outputs[node][0] in analysis.root_causes.cause_of
        if not (lookup.is_proved or is_broken or node in analysis.root_causes.waived):
            key = lookup.form.row_span, lookup.form.offset, tuple(lookup.unbounded_inputs)
            alike.setdefault(key, []).append(node)
    for (span, offset, inputs), (node, *others) in alike.items():
        origin = (
            f"comes from {listed([f'`{names.short(value)}`' for value in inputs])}"
            if inputs
            else f"runs {_between(offset)}"
        )
        message = (
            f"`{names.short_of_node(node)}` indexes the flattened "
            f"`{names.short(graph.inputs[node][0])}` with each row's start plus an offset that "
            f"{origin}. It is assumed to stay {_between(span)}; any other value indexes another "
            "request."
        )
        # A size is the same for all rows, so a wrong one fails in the last row and is noticed.
        lookups = (propagation.transfers.lookups.by_node[each] for each in (node, *others))
        leaves = (value for lookup in lookups for value, _ in lookup.form.leaves)
        is_about_sizes = not (inputs or any(map(shapes.reads_rows, leaves)))
        repeats = f"The same applies to {counted(len(others), 'other op')}." if others else ""
        yield Finding(
            codes.ASSUMED,
            Severity.NOTE if is_about_sizes else Severity.WARNING,
            node,
            message,
            codes.ASSUMED.fix,
            path=[*inputs[:1], graph.outputs[node][0]],
            consequence=repeats,
        )


def _between(interval: Interval) -> str:
    return f"from {format_dim(interval.low)} to {format_dim(interval.high)}"
