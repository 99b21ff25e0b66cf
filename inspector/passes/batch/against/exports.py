"""Reads the other export, and pairs its inputs and ops with those of the graph."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from inspector.errors import OptionError
from inspector.graph.instances import Instances
from inspector.graph.matching.matcher import match
from inspector.graph.names import Names
from inspector.graph.types import Shape
from inspector.ops.expansion import expand
from inspector.passes.findings import FileInMemory
from inspector.passes.job import RULE, Job
from inspector.readers.folder import pick_file
from inspector.readers.load import load, load_bytes, pick_module
from inspector.wording import counted


@dataclass(frozen=True, slots=True)
class Export:
    """One of the two exports."""

    job: Job
    size: int
    axes: dict[int, int]
    """By input, the axis on which the two exports' sizes differ."""
    partners: Sequence[int | None]
    """By node, the same op in the other export."""

    @property
    def name(self) -> str:
        return Path(self.job.file.name).name if self.job.file else ""

    def partner_of(self, value: int, other: Export) -> int | None:
        """The same value in the other export: by the op that makes it, or one that reads it."""
        graph, other_graph = self.job.graph, other.job.graph
        node = graph.producer[value]
        own: Sequence[int] = ()
        others: Sequence[int] = ()
        if (partner := self.partners[node]) is not None:
            own, others = graph.outputs[node], other_graph.outputs[partner]
        elif graph.users[value] and (partner := self.partners[graph.users[value][0]]) is not None:
            own, others = graph.inputs[graph.users[value][0]], other_graph.inputs[partner]
        return others[own.index(value)] if len(own) == len(others) and value in own else None


@dataclass(frozen=True, slots=True)
class ExportPair:
    """The two exports by their batch sizes. Nodes and values are those of the larger."""

    larger: Export
    smaller: Export

    @property
    def graph(self) -> Instances:
        return self.larger.job.graph

    @property
    def other(self) -> Instances:
        return self.smaller.job.graph

    def partner(self, value: int) -> int | None:
        return self.larger.partner_of(value, self.smaller)

    def differing_axes(self, value: int) -> list[int]:
        """The axes on which a value has another size in the smaller export."""
        partner = self.partner(value)
        own = self.graph.types[value].shape or ()
        other = () if partner is None else self.other.types[partner].shape or ()
        return _differing(own, other) if len(own) == len(other) else []


def paired_exports(job: Job, source: Path | FileInMemory) -> tuple[Export, Export]:
    """The job's own graph, and the other one."""
    other = _job_on(source, job)
    own_inputs, other_inputs = job.graph.entry.parameters, other.graph.entry.parameters
    axes = _differing_axes(job, other)
    sizes = [
        min(_size(each, inputs[position], axis) for position, axis in axes.items())
        for each, inputs in ((job, own_inputs), (other, other_inputs))
    ]
    for position, axis in axes.items():
        own = _size(job, own_inputs[position], axis)
        theirs = _size(other, other_inputs[position], axis)
        if own * sizes[1] != theirs * sizes[0]:
            raise _not_the_same(job, other, position, "which is not the change in the other inputs")
    matching = match(job.graph, other.graph, job.progress)
    return (
        Export(job, sizes[0], {own_inputs[p]: a for p, a in axes.items()}, matching.forwards),
        Export(other, sizes[1], {other_inputs[p]: a for p, a in axes.items()}, matching.backwards),
    )


def _job_on(source: Path | FileInMemory, job: Job) -> Job:
    if isinstance(source, FileInMemory):
        file, wanted = load_bytes(source.content, source.name, job.limits, job.progress), None
    else:
        path, wanted = pick_file(source, None)
        file = load(path, job.limits, job.progress)
    own = job.graph.module
    if file.format != own.format:
        raise OptionError(
            f"--against takes an export in the same format, {own.format}, and {file.name} is "
            f"{file.format}."
        )
    namesake = next((module for module in file.modules if module.name == own.name), None)
    graph = expand(namesake or pick_module(file, wanted), job.limits, job.progress)
    options = {RULE.name: job.options.get(RULE.name)}
    return replace(job, graph=graph, names=Names(graph), options=options, file=file)


def _differing_axes(job: Job, other: Job) -> dict[int, int]:
    """By the position of each input whose shape differs, the axis on which it does."""
    own, theirs = job.graph.entry.parameters, other.graph.entry.parameters
    if len(own) != len(theirs):
        raise OptionError(
            f"--against takes the same model, but that one has {counted(len(theirs), 'input')} "
            f"and this one {len(own):,}."
        )
    axes = {}
    for position, pair in enumerate(zip(own, theirs, strict=True)):
        first, second = job.graph.types[pair[0]].shape or (), other.graph.types[pair[1]].shape or ()
        differing = _differing(first, second)
        if len(first) != len(second) or len(differing) > 1:
            raise _not_the_same(job, other, position, "which differ in more than a batch size")
        if any(0 in (first[axis], second[axis]) for axis in differing):
            raise _not_the_same(job, other, position, "and a batch cannot be empty")
        if differing:
            axes[position] = differing[0]
    if not axes:
        raise OptionError(
            "--against takes two exports with fixed batch sizes that differ, and no input of these "
            "two has such sizes."
        )
    return axes


def _differing(first: Shape, second: Shape) -> list[int]:
    sizes = enumerate(zip(first, second, strict=False))
    return [axis for axis, (a, b) in sizes if isinstance(a, int) and isinstance(b, int) and a != b]


def _size(job: Job, value: int, axis: int) -> int:
    size = (job.graph.types[value].shape or ())[axis]
    assert isinstance(size, int)
    return size


def _not_the_same(job: Job, other: Job, position: int, reason: str) -> OptionError:
    own, theirs = job.graph.entry.parameters[position], other.graph.entry.parameters[position]
    return OptionError(
        f"--against takes the same model at another batch size, but `{job.names.short(own)}` is "
        f"`{job.graph.types[own]}` here and `{other.graph.types[theirs]}` there, {reason}."
    )
