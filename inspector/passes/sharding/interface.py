"""What other passes may ask of the sharding pass."""

from __future__ import annotations

from inspector.passes.job import Job
from inspector.passes.sharding.analysis import ShardingAnalysis
from inspector.passes.sharding.annotations.devices import resolve_devices
from inspector.passes.sharding.annotations.pins import read_pins
from inspector.passes.sharding.annotations.reading import read_annotations


def analyse(job: Job) -> ShardingAnalysis:
    """Every value's sharding and the traffic, from the file's annotations and the job's pins."""
    annotations = read_annotations(job)
    resolve_devices(job, annotations)
    return ShardingAnalysis(job, read_pins(job, annotations))
