"""The traffic of the collectives that a file holds."""

from __future__ import annotations

from functools import cache

from inspector.graph.types import Leaf, Tensor, element_bits
from inspector.ops.loops import ExecutionCounts
from inspector.passes.collectives.process_grid import ProcessGrid, find_grid
from inspector.passes.collectives.verifier import Collective, CollectiveVerifier, smallest_grid
from inspector.passes.job import Job
from inspector.passes.traffic.ledger import Ledger, LedgerEntry
from inspector.sharding.costs import BufferShape, CollectiveKind
from inspector.sharding.mesh import Mesh

_KINDS = {kind.replace("-", "_"): kind for kind in CollectiveKind}


def written_traffic(job: Job, executions: ExecutionCounts, mesh: Mesh | None) -> Ledger:
    """The ledger of the file's own collectives. `mesh` names the axes that they run along."""
    grid = find_grid(job) or (ProcessGrid(1, mesh.size) if mesh else None)
    collectives = list(CollectiveVerifier(job, grid).verify_module())
    return ledger_of(job, grid, collectives, executions, mesh)


def ledger_of(
    job: Job,
    grid: ProcessGrid | None,
    collectives: list[Collective],
    executions: ExecutionCounts,
    mesh: Mesh | None,
) -> Ledger:
    """The ledger of collectives that were verified on `grid`. Without one, their ids bound it."""
    if grid is None and 1 < (least := smallest_grid(collectives)).devices <= job.limits.devices:
        collectives = list(CollectiveVerifier(job, least).verify_module())
    graph, entries, uncounted = job.graph, [], []
    axes_of = cache(mesh.axes_spanned) if mesh else lambda _: ()
    for collective in collectives:
        size = received_bytes(collective)
        for node in graph.nodes_of.get(collective.op, ()):
            if not (runs := executions.of(node)):
                continue
            if size is None or collective.process_groups is None:
                uncounted.append(node)
                continue
            kind, axes = _KINDS[collective.op.kind], axes_of(collective.process_groups)
            group_size, value = collective.size or 2, graph.inputs[node][0]
            entries.append(LedgerEntry(node, kind, size, runs, axes, group_size, value, False))
    return Ledger(entries, uncounted)


def kind_of(collective: Collective) -> CollectiveKind | None:
    return _KINDS.get(collective.op.kind)


def received_bytes(collective: Collective) -> int | None:
    """What one device receives each time that the op runs, if that is known."""
    kind, sizes = kind_of(collective), list(map(_bytes, collective.types.operands))
    if not kind or collective.error or collective.process_groups is None or None in sizes:
        return None
    group_size = max((len(set(row)) for row in collective.process_groups), default=1)
    return kind.received(sum(filter(None, sizes)), group_size)


def _bytes(type_: Leaf) -> int | None:
    if not isinstance(type_, Tensor) or not element_bits(type_.dtype):
        return None
    sizes = tuple(size for size in type_.shape or () if isinstance(size, int))
    if sizes != type_.shape:
        return None
    return BufferShape(sizes, element_bits(type_.dtype)).tile_bytes() if all(sizes) else 0
