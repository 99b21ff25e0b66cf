"""Tries splitting the replicated weights of a program that does not fit, as FSDP does."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from inspector.graph.types import Shape
from inspector.passes.cost.estimate.device import DeviceEstimate
from inspector.passes.cost.explanation.contents import MemoryContents
from inspector.passes.findings import Choice
from inspector.passes.input_roles import InputRole
from inspector.passes.job import PIN
from inspector.passes.sharding.analysis import ShardingAnalysis
from inspector.passes.sharding.annotations.devices import main_mesh
from inspector.passes.sharding.annotations.pins import with_pins
from inspector.sharding.mesh import Mesh
from inspector.sharding.sharding import Sharding, closed_sharding
from inspector.sharding.short_text import format_short
from inspector.wording import counted, format_bytes, format_seconds

_LEAST_BYTES = 1 << 20


class WeightSplit(NamedTuple):
    """Pins with which the program fits."""

    advice: str
    choice: Choice


def replicated_weights(estimate: DeviceEstimate, contents: MemoryContents) -> list[int]:
    """The large parameters and optimizer state of which each of several devices holds all."""
    analysis = estimate.analysis
    if estimate.shares.devices == 1 or not analysis.is_propagated:
        return []
    return [
        value
        for value, role in contents.roles.items()
        if role is not InputRole.DATA and estimate.shares.bytes[value] >= _LEAST_BYTES
        if not ((sharding := analysis.sharding(value)) and sharding.axes)
    ]


def split_weights(estimate: DeviceEstimate, contents: MemoryContents) -> WeightSplit | None:
    """None unless the program then fits, which is checked by estimating it again."""
    analysis, graph = estimate.analysis, estimate.graph
    mesh, job = main_mesh(analysis.annotations), analysis.job
    if mesh is None:
        return None
    weights = replicated_weights(estimate, contents)
    pins = {v: pin for v in weights if (pin := _split(graph.types[v].shape or (), mesh))}
    if not pins:
        return None
    annotations = with_pins(job, analysis.annotations, pins)
    trial = replace(estimate, analysis=ShardingAnalysis(job, annotations))
    if not (trial.fits and trial.timing and estimate.timing) or trial.analysis.annotations.errors:
        return None
    axis = max(mesh.axes, key=lambda axis: axis.size).name
    before, after = (format_seconds(timing.seconds) for timing in (estimate.timing, trial.timing))
    advice = (
        f"Split the {counted(len(pins), 'large replicated weight')} along `{axis}`, each on its "
        f"longest dimension. The peak falls to about {format_bytes(trial.memory.peak)}, and a run "
        f"takes {after} instead of {before}."
    )
    texts = (f"{job.names.unique(value)}={format_short(pin)}" for value, pin in pins.items())
    return WeightSplit(advice, Choice("Try splitting them", {PIN.name: (*job.texts(PIN), *texts)}))


def _split(shape: Shape, mesh: Mesh) -> Sharding | None:
    """Along the largest mesh axis, on the longest dimension that it divides."""
    axis = max(mesh.axes, key=lambda axis: axis.size)
    sizes = {d: n for d, n in enumerate(shape) if isinstance(n, int) and n % axis.size == 0}
    if not sizes:
        return None
    longest = max(sizes, key=sizes.__getitem__)
    return closed_sharding(mesh, [(axis,) if dim == longest else () for dim in range(len(shape))])
