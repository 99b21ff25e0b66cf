"""Runs the cost pass."""

from __future__ import annotations

from inspector.passes.cost.batch_limit import batch_limit
from inspector.passes.cost.estimate.device import DeviceEstimate
from inspector.passes.cost.explanation import findings
from inspector.passes.cost.explanation.contents import MemoryContents
from inspector.passes.cost.explanation.gaps import gap_findings
from inspector.passes.cost.hardware import hardware_of
from inspector.passes.cost.result import CostResult
from inspector.passes.cost.sizes import given_sizes, with_sizes
from inspector.passes.job import Job
from inspector.passes.sharding.interface import analyse


def run(job: Job) -> CostResult:
    hardware, sizes = hardware_of(job), given_sizes(job)
    estimate = DeviceEstimate(analyse(with_sizes(job, sizes)), hardware, sizes)
    contents, gaps = MemoryContents(estimate, job.names), list(gap_findings(estimate))
    is_complete = not any(job.waivers.apply(gap).undecided for gap in gaps)
    limit = batch_limit(job, estimate, contents.roles) if is_complete else None
    found = [
        *estimate.analysis.annotations.errors.values(),
        *findings.capacity_findings(estimate, contents),
        *gaps,
        *findings.donation_findings(estimate, contents),
        *findings.repetition_findings(estimate),
        *([findings.batch_finding(estimate, limit)] if limit else []),
    ]
    return CostResult(job, estimate, contents, limit, found)
