"""The tables that sum up a fusion result."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain

from inspector.passes.exhibits import Table
from inspector.passes.findings import Rejection
from inspector.passes.fusion.fused_function import FusedFunction
from inspector.passes.result import Result
from inspector.wording import counted


def functions_table(functions: Iterable[FusedFunction]) -> Table:
    """A row for each distinct function, the one that saves most over all its calls first."""
    by_name: dict[str, list[FusedFunction]] = {}
    for fused in functions:
        by_name.setdefault(fused.name, []).extend([fused] * len(fused.plan.frames))
    ranked = sorted(by_name.values(), key=lambda calls: -calls[0].saving.estimate * len(calls))
    has_symbols = any(calls[0].symbols for calls in ranked)
    rows, nodes, captions = [], [], []
    for fused, *others in ranked:
        name = f"{fused.name} ×{len(others) + 1:,}" if others else fused.name
        ops = len(fused.kernels)
        symbols = [", ".join(fused.symbols) or "none"] if has_symbols else []
        rows.append((name, str(ops), *symbols, str(fused.saving)))
        nodes.append(fused.plan.nodes[fused.members[-1]])
        captions.append(f"{counted(ops, 'op')}; {'each ' if others else ''}saves {fused.saving}")
    header = ("function", "ops", *(["symbols"] if has_symbols else []), "saves")
    return Table("Fused functions", header, rows, nodes, captions)


def rules_table(result: Result) -> Table:
    """A row for each rule that keeps ops apart, the commonest first."""
    graph, name = result.graph, result.names.short_of_node
    users = [0] * len(graph.types)  # `graph.users` would take ten times the memory.
    for value in chain(chain.from_iterable(map(set, graph.inputs)), graph.controls.values()):
        users[value] += 1
    by_rule: dict[str, list[Rejection]] = {}
    for rejection in result.rejected:
        by_rule.setdefault(rejection.code.title, []).append(rejection)
    rows, nodes, captions = [], [], []
    for title, edges in sorted(by_rule.items(), key=lambda item: -len(item[1])):
        # Where a value has one user, the blocker is at one end of the edge.
        clearest = next((e for e in edges if users[e.source] == 1), edges[0])
        nodes.append(graph.producer[clearest.source])
        example = f"{name(nodes[-1])} → {name(clearest.target)}"
        rows.append((title, f"{len(edges):,}", example))
        captions.append(f"{example} and {len(edges) - 1:,} more" if edges[1:] else example)
    return Table("Why other ops are not fused", ("rule", "edges", "example"), rows, nodes, captions)
