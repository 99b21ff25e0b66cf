"""The collectives pass's messages and findings."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from inspector.graph.instances import Instances
from inspector.passes.collectives import PARTITIONS, REPLICAS, codes
from inspector.passes.collectives.process_grid import IdGroups, ProcessGrid
from inspector.passes.collectives.verifier import Collective, CollectiveVerifier, smallest_grid
from inspector.passes.findings import Choice, Finding, Rejection, Severity
from inspector.passes.job import Job
from inspector.wording import counted

_MOST_ROWS = 4
_MOST_IDS = 8


def title(collective: Collective) -> str:
    """`all-gather`, whichever format it is in."""
    op = collective.op
    return op.opcode if collective.mode is None else op.kind.replace("_", "-")


def format_error(collective: Collective, name: str) -> str:
    """The error as a sentence, which cites the constraint in the StableHLO specification."""
    assert collective.error
    kind, label = collective.op.kind, collective.error.label(collective.op.kind)
    cited = f" (StableHLO's {kind}, {label})" if label else ""
    return f"The {title(collective)} `{name}` {collective.error}{cited}."


def format_extent(collective: Collective) -> str:
    """`2 groups of 4`, `8 pairs`. Until the counts are known, as they are listed."""
    rows = collective.process_groups or collective.replica_groups or ()
    if collective.is_permute:
        return counted(len(rows), "pair")
    if not rows:
        return "1 group of all ids"
    smallest, largest = min(map(len, rows)), max(map(len, rows))
    sizes = f"{smallest} to {largest:,}" if smallest < largest else f"{largest:,}"
    return f"{counted(len(rows), 'group')} of {sizes}"


def format_rows(rows: IdGroups, are_pairs: bool) -> str:
    """`[0,4] [1,5] …`, or `0→1 1→2 …`."""

    def text_of(row: Sequence[int]) -> str:
        ids = [*row[: _MOST_IDS - 2], "…", row[-1]] if len(row) > _MOST_IDS else row
        return "→".join(map(str, ids)) if are_pairs else f"[{','.join(map(str, ids))}]"

    text = " ".join(map(text_of, rows[:_MOST_ROWS])) or "none"
    return f"{text} …" if len(rows) > _MOST_ROWS else text


def is_unknown(collective: Collective) -> bool:
    return collective.error is not None and collective.error.code is codes.NOT_UNDERSTOOD


def make_findings(
    job: Job, collectives: list[Collective], grid: ProcessGrid | None
) -> Iterator[Finding]:
    """An error for each invalid op, and one warning for each sort that is not understood."""
    unknown = Counter((c.op.opcode, str(c.error)) for c in collectives if is_unknown(c))
    for collective in collectives:
        if collective.error and not is_unknown(collective):
            yield _finding(job, collective, 0)
        elif count := unknown.pop((collective.op.opcode, str(collective.error)), 0):
            yield _finding(job, collective, count - 1)
    understood = [collective for collective in collectives if not is_unknown(collective)]
    if understood and grid is None:
        yield _counts_are_unknown(job, understood)


def rejections(graph: Instances, collectives: Sequence[Collective]) -> list[Rejection]:
    return [
        Rejection(graph.inputs[node][0], node, collective.error.code)
        for collective in collectives
        if collective.error and not is_unknown(collective)
        for node in graph.nodes_of.get(collective.op, ())[:1]
        if graph.inputs[node]
    ]


def first_node(graph: Instances, collective: Collective) -> int | None:
    """The op's first instance. None inside a scalar body, whose ops have no instances."""
    return next(iter(graph.nodes_of.get(collective.op, ())), None)


def name_of(job: Job, collective: Collective) -> str:
    node, op = first_node(job.graph, collective), collective.op
    if node is None:
        return op.results[0].name if op.results else op.opcode
    return job.names.short_of_node(node)


def _finding(job: Job, collective: Collective, others: int) -> Finding:
    assert collective.error
    graph, node = job.graph, first_node(job.graph, collective)
    return Finding(
        collective.error.code,
        Severity.WARNING if is_unknown(collective) else Severity.ERROR,
        node,
        format_error(collective, name_of(job, collective)),
        collective.error.fix,
        path=() if node is None else [*graph.inputs[node][:1], *graph.outputs[node][:1]],
        consequence=f"The module has {others:,} more with the same error." if others else "",
        line=collective.op.line,
        undecided=is_unknown(collective),
    )


def _counts_are_unknown(job: Job, collectives: Sequence[Collective]) -> Finding:
    grid, code = smallest_grid(collectives), codes.NO_COUNTS
    fix, remedy = code.fix, None
    if 1 < grid.devices <= job.limits.devices:
        flags = f"--replicas {grid.replicas}", f"--partitions {grid.partitions}"
        options = {REPLICAS.name: grid.replicas, PARTITIONS.name: grid.partitions}
        fix += f" The listed ids suggest {' and '.join(flags)}."
        if all(is_unknown(c) or not c.error for c in CollectiveVerifier(job, grid).verify_module()):
            remedy = Choice(f"Try {' '.join(flags)}", options)
    count = len(collectives)
    which = "a collective's groups" if count == 1 else f"the groups of {count:,} collectives"
    message = (
        "The module does not say how many replicas and partitions it runs on, so "
        f"{which} cannot be checked. Set --replicas or --partitions to check them."
    )
    node = first_node(job.graph, collectives[0])
    return Finding(code, Severity.NOTE, node, message, fix, undecided=True, remedy=remedy)
