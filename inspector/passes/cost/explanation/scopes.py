"""The table of where the operations and the time go, by the model's scopes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from inspector.graph.scope_names import ScopeNames, scope_heading
from inspector.passes.cost.estimate.device import DeviceEstimate
from inspector.passes.exhibits import Table
from inspector.wording import format_count, format_seconds, format_share

_LIMITS = ("compute", "memory", "launch", "communication")


def model_scopes(estimate: DeviceEstimate) -> ScopeNames:
    """The file's scopes, unless most of the arithmetic is outside them."""
    scopes, infer = ScopeNames(estimate.graph), estimate.analysis.job.infer_scopes
    flops = estimate.kernel_flops
    outside = [node for node in np.flatnonzero(flops).tolist() if not scopes.of(node)]
    if infer and 2 * flops[outside].sum() > flops.sum():
        return ScopeNames(estimate.graph, infer())
    return scopes


def scope_table(estimate: DeviceEstimate, scopes: ScopeNames) -> Table:
    """Ops outside any scope go by their opcode. Each row leads to its most expensive op."""
    graph, timing = estimate.graph, estimate.timing
    flops = estimate.kernel_flops
    weights = timing.by_node if timing else flops
    members: dict[str, list[int]] = {}
    for node in np.flatnonzero(weights).tolist():
        members.setdefault(scopes.of(node) or f"`{graph.ops[node].short_opcode}`", []).append(node)
    named = ((scopes.of_all(nodes) or key, nodes) for key, nodes in members.items())
    ranked = sorted(named, key=lambda item: -weights[item[1]].sum())
    # A limit that nothing meets gets no column.
    limits = {name: part for name, part in zip(_LIMITS, timing or (), strict=False) if part.any()}
    total, rows = float(weights.sum()), list[Sequence[str]]()
    for scope, nodes in ranked:
        share = format_share(weights[nodes].sum() / total)
        operations = format_count(flops[nodes].sum(), "FLOP")
        if timing is None:
            rows.append((scope, operations, share))
            continue
        parts = [float(seconds[nodes].sum()) for seconds in limits.values()]
        limit = list(limits)[parts.index(max(parts))]
        times = (format_seconds(part) if part else "" for part in parts)
        rows.append((scope, format_seconds(sum(parts)), share, limit, *times, operations))
    costliest = [nodes[int(weights[nodes].argmax())] for _, nodes in ranked]
    heading = scope_heading(scope for scope, _ in ranked)
    if timing is None:
        return Table("FLOPs by scope", (heading, "FLOPs", "share"), rows, costliest)
    header = (heading, "time", "share", "bound by", *limits, "FLOPs")
    captions = [f"{row[1]}, bound by {row[3]}" for row in rows]
    return Table("Estimated time by scope", header, rows, costliest, captions)
