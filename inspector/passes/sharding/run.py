"""Runs the sharding pass."""

from __future__ import annotations

from inspector.passes.cost.hardware import hardware_of
from inspector.passes.job import Job
from inspector.passes.sharding.explanation.conflicts import find_root_causes
from inspector.passes.sharding.explanation.findings import FindingBuilder
from inspector.passes.sharding.explanation.memory import memory_findings
from inspector.passes.sharding.interface import analyse
from inspector.passes.sharding.result import ShardingResult


def run(job: Job) -> ShardingResult:
    hardware_of(job)  # A wrong name is refused now, though a price may never be asked for.
    analysis = analyse(job)
    builder, roots = FindingBuilder(analysis), find_root_causes(analysis)
    findings = [
        *analysis.annotations.errors.values(),
        *builder.of_unknowns(),
        *map(builder.of_root_cause, roots),
        *memory_findings(analysis),
    ]
    return ShardingResult(analysis, findings, roots)
