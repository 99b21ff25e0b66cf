"""The findings about what the estimate leaves out, so that nothing counts as nothing unsaid."""

from __future__ import annotations

from collections.abc import Iterator

from inspector.ops.rulebook import rule_name
from inspector.passes.cost import codes
from inspector.passes.cost.estimate.device import DeviceEstimate
from inspector.passes.cost.sizes import UNNAMED, UNRANKED, open_sizes
from inspector.passes.findings import Code, Finding, Severity
from inspector.wording import listed, shell_word


def gap_findings(estimate: DeviceEstimate) -> Iterator[Finding]:
    yield from _unknown_ops(estimate)
    yield from _open_sizes(estimate)
    yield from _loops(estimate)


def _gap(estimate: DeviceEstimate, code: Code, node: int, message: str, fix: str = "") -> Finding:
    path = estimate.graph.outputs[node][:1]
    return Finding(code, Severity.WARNING, node, message, fix or code.fix, path, undecided=True)


def _unknown_ops(estimate: DeviceEstimate) -> Iterator[Finding]:
    """One for each opcode. An op that is wrong, or that has an open size, has another finding."""
    graph, rules = estimate.graph, estimate.analysis.job.rules
    nodes_of: dict[tuple[str, str], list[int]] = {}
    for node, work in estimate.program.work_done.items():
        if not (work.is_known or rules.is_wrong(node)):
            values = (*graph.inputs[node], *graph.outputs[node])
            is_open = any({UNNAMED, UNRANKED} & {*open_sizes(graph.types[v])} for v in values)
            if not is_open or graph.ops[node].kind in ("unknown", "custom_call"):
                nodes_of.setdefault((rule_name(graph.ops[node]), "arithmetic"), []).append(node)
    named = {node for nodes in nodes_of.values() for node in nodes}
    for node in estimate.analysis.uncounted:
        if node not in named:
            nodes_of.setdefault((rule_name(graph.ops[node]), "traffic"), []).append(node)
    for (name, what), nodes in nodes_of.items():
        ops = f"`{name}`" if len(nodes) == 1 else f"{len(nodes):,} `{name}` ops"
        message = f"The {what} of {ops} is not known, and is left out of the figures."
        yield _gap(estimate, codes.UNKNOWN_OP, nodes[0], message)


def _open_sizes(estimate: DeviceEstimate) -> Iterator[Finding]:
    """One for the sizes that an option can settle, and one for the ranks that none can."""
    graph, names = estimate.graph, estimate.analysis.job.names
    if not any(map(open_sizes, set(graph.types))):
        return
    first: dict[str, int] = {}
    for value in range(len(graph.types)):
        if graph.producer[value] in graph.entry.nodes:
            for name in open_sizes(graph.types[value]):
                first.setdefault(name, value)
    if UNRANKED in first:
        value = first.pop(UNRANKED)
        message = f"The rank of `{names.short(value)}` is unknown, so it is counted as 0 bytes."
        fix = "Export the graph with the shapes of its values."
        yield _gap(estimate, codes.OPEN_SIZE, graph.producer[value], message, fix)
    if first:
        value = min(first.values())
        sizes = listed([f"`{name}`" for name in first])
        lack = (
            "has no value and is counted" if len(first) == 1 else "have no values and are counted"
        )
        message = f"{sizes} {lack} as 1: `{names.short(value)}` is `{graph.types[value]}`."
        flags = " ".join("--size " + shell_word(f"{name}=N") for name in list(first)[:4])
        fix = f"Give {'it' if len(first) == 1 else 'each'} a value with `{flags}`."
        yield _gap(estimate, codes.OPEN_SIZE, graph.producer[value], message, fix)


def _loops(estimate: DeviceEstimate) -> Iterator[Finding]:
    names, code = estimate.analysis.job.names, codes.UNKNOWN_LOOP
    for node, trips in estimate.analysis.executions.trip_counts.items():
        name = names.short_of_node(node)
        if estimate.runs[node] and trips is None:
            message = (
                f"The trip count of the loop `{name}` is unknown, so one iteration is counted."
            )
            yield _gap(estimate, code, node, message)
        elif estimate.runs[node] and trips and not trips.is_exact:
            message = (
                f"The loop `{name}` may stop early, but all {trips.steps:,} iterations are counted."
            )
            yield Finding(code, Severity.NOTE, node, message, code.fix)
