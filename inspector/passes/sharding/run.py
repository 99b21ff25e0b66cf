"""Runs the sharding pass."""

from __future__ import annotations

from inspector.passes.cost.hardware import hardware_of
from inspector.passes.job import Job
from inspector.passes.sharding.explanation.diagnosis import ShardingDiagnosis
from inspector.passes.sharding.interface import analyse
from inspector.passes.sharding.result import ShardingResult


def run(job: Job) -> ShardingResult:
    hardware_of(job)  # A wrong name is refused now, though a price may never be asked for.
    analysis = analyse(job)
    return ShardingResult(analysis, ShardingDiagnosis(analysis))
