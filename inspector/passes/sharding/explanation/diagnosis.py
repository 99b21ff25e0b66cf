"""Decides what is worth a finding: departures from the plan first, and then what is left."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from inspector.passes.findings import Finding, Severity
from inspector.passes.sharding import codes
from inspector.passes.sharding.analysis import ShardingAnalysis
from inspector.passes.sharding.explanation.conflicts import (
    ConflictGroup,
    find_root_causes,
    received_bytes,
)
from inspector.passes.sharding.explanation.findings import FindingBuilder, is_last_resort
from inspector.passes.sharding.explanation.memory import memory_findings
from inspector.passes.sharding.explanation.plan_findings import departure_findings
from inspector.passes.sharding.partitioning.program import Traffic
from inspector.passes.sharding.plans.expected import LOOKUPS
from inspector.passes.sharding.plans.review import review_plan
from inspector.passes.sharding.plans.stored import LARGE_BYTES
from inspector.passes.sharding.propagation.op_rules import PRODUCTS

_MINOR_SHARE = 0.01
_MAJOR_SHARE = 0.25
"""Of the traffic. Most plans leave XLA a rematerialization or two, at their embedding table."""


class ShardingDiagnosis:
    """The plan's review, if there is a plan, and the conflicts that it does not account for."""

    def __init__(self, analysis: ShardingAnalysis) -> None:
        self._analysis = analysis
        self.review = review = review_plan(analysis)
        self.conflicts: list[ConflictGroup] = []
        """Each is a warning."""
        self._minor: list[ConflictGroup] = []
        self._planned: list[ConflictGroup] = []
        for root in find_root_causes(analysis, self._is_explained if review else None):
            if review and not root.suspects:
                self._planned.append(root)
            else:
                (self._minor if review and self._is_minor(root) else self.conflicts).append(root)

    def findings(self) -> Iterator[Finding]:
        analysis, builder = self._analysis, FindingBuilder(self._analysis)
        yield from analysis.annotations.errors.values()
        yield from builder.of_unknowns()
        if self.review:
            yield from departure_findings(self.review)
        yield from map(builder.of_root_cause, self.conflicts)
        if found := self._rematerializations():
            received = received_bytes(analysis)
            cost = sum(received[id(traffic)] for traffic in found)
            is_major = cost >= max(_MAJOR_SHARE * analysis.ledger.total, LARGE_BYTES)
            severity = Severity.WARNING if is_major and self.review else Severity.NOTE
            yield builder.of_rematerializations(found, severity)
        yield from memory_findings(analysis, self.review)
        for root in self._planned:
            yield replace(builder.of_root_cause(root), severity=Severity.NOTE)
        if self._minor:
            yield builder.of_minor(self._minor)

    def _is_explained(self, traffic: Traffic) -> bool:
        is_planned = self.review is not None and self.review.is_explained(traffic)
        return is_planned or _is_rematerialized(self._analysis, traffic)

    def _is_minor(self, root: ConflictGroup) -> bool:
        """A mistake in one layer of a hundred is a small share too, but has large collectives."""
        ledger = self._analysis.ledger
        mean = ledger.total / max(sum(entry.executions for entry in ledger.entries), 1)
        return root.total < _MINOR_SHARE * ledger.total and root.conflicts[0].traffic.bytes < mean

    def _rematerializations(self) -> list[Traffic]:
        """Those that would remain if every departure were fixed."""
        if self.review is None:
            return [traffic for traffic in self._analysis.traffic if is_last_resort(traffic)]
        fixed = self.review.fixed.analysis
        remaining = {t.site.node for t in fixed.traffic if _is_rematerialized(fixed, t)}
        found = (t for t in self._analysis.traffic if t.site.node in remaining)
        return [traffic for traffic in found if _is_rematerialized(self._analysis, traffic)]


def _is_rematerialized(analysis: ShardingAnalysis, traffic: Traffic) -> bool:
    """Whether XLA replicates a value for want of a route, or for an op that it cannot split."""
    site, transfer, _ = traffic
    if is_last_resort(traffic):
        return True
    result = analysis.propagation.sharding(site.slots[-1]).dim_axes
    is_gathered = transfer.code is codes.RESHARD and not transfer.target.axes
    if (
        not is_gathered
        or site.rule.kind in PRODUCTS | LOOKUPS
        or len(result) != len(transfer.source.dims)
    ):
        return False
    return all(
        axes in ((), kept) for axes, kept in zip(transfer.source.dim_axes, result, strict=True)
    )
