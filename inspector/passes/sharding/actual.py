"""Reads the traffic of the module that XLA compiled from the one under analysis."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from inspector.errors import OptionError, ReadError
from inspector.graph.ir import File
from inspector.graph.names import Names
from inspector.ops.expansion import expand
from inspector.ops.loops import ExecutionCounts
from inspector.passes.collectives.process_grid import find_grid
from inspector.passes.collectives.traffic import written_traffic
from inspector.passes.findings import FileInMemory
from inspector.passes.job import Job
from inspector.passes.sharding import COMPILED, MESH
from inspector.passes.sharding.analysis import ShardingAnalysis
from inspector.passes.sharding.annotations.devices import main_mesh
from inspector.passes.traffic.view import LedgerView
from inspector.readers.folder import compiled_stage
from inspector.readers.load import load, load_bytes, pick_module


def actual_traffic(analysis: ShardingAnalysis) -> LedgerView | None:
    """The ledger of the `--compiled` module, or else of the last stage in a dump folder."""
    job = analysis.job
    if (source := job.input_file(COMPILED)) is not None:
        return _traffic_of(analysis, _read(job, source))
    # With a pin or another mesh, the program is no longer the one that was compiled.
    is_as_dumped = analysis.is_propagated and not (job.pins or job.text(MESH))
    stage = job.file and is_as_dumped and analysis.ledger.entries and compiled_stage(job.file.name)
    with suppress(ReadError, OptionError):  # Nobody asked for it, and it may be half written.
        return _traffic_of(analysis, _read(job, stage)) if stage else None
    return None


def _read(job: Job, source: Path | FileInMemory) -> File:
    if isinstance(source, FileInMemory):
        return load_bytes(source.content, source.name, job.limits, job.progress)
    return load(source, job.limits, job.progress)


def _traffic_of(analysis: ShardingAnalysis, file: File) -> LedgerView:
    own = analysis.job
    graph = expand(pick_module(file), own.limits, own.progress)
    job = Job(graph, Names(graph), {}, own.limits, own.progress, file)
    if problem := _mismatch(analysis, job):
        raise OptionError(f"--compiled {file.name} cannot be compared: {problem}.")
    ledger = written_traffic(job, ExecutionCounts(graph), main_mesh(analysis.annotations))
    return LedgerView(graph, ledger)


def _mismatch(analysis: ShardingAnalysis, compiled: Job) -> str:
    module, grid = compiled.graph.module, find_grid(compiled)
    count = analysis.annotations.device_count
    if module.attributes.get("is_scheduled") != "true" and not module.entry.name.endswith("_spmd"):
        return "it is not a module that XLA has compiled, as `lowered.compile().as_text()` gives"
    if module.problems:
        return module.problems[0].message.rstrip(".")
    if grid and count and grid.partitions not in (1, count):
        return f"it has {grid.partitions:,} partitions, and this module {count:,}"
    return ""
