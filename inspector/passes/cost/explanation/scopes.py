"""The table of where the operations and the time go, by the model's scopes."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from inspector.graph.instances import Frame, Instances
from inspector.graph.scope_paths import scope_path
from inspector.passes.cost.estimate.device import DeviceEstimate
from inspector.passes.exhibits import Table
from inspector.wording import format_count, format_seconds, format_share

_DEPTH = 4
_STRUCTURE = re.compile(r"while|body|cond|scan|branch_\d+_fun|eval_jaxpr|rematted_\w+|shard_map")
_NUMBER = re.compile(r"(?<![A-Za-z\d])\d+(?![A-Za-z\d])")
_LIMITS = ("compute", "memory", "communication")


class ScopeNames:
    """Names the scope of a node. Layers that differ only in a number have one name."""

    def __init__(self, graph: Instances) -> None:
        self._graph = graph
        self._of_folder: dict[str, tuple[str, ...]] = {}
        self._of_frame: dict[Frame, tuple[str, ...]] = {}
        for frame in graph.frames:  # Outer ones come first.
            self._of_frame[frame] = () if frame.caller is None else self._path(frame.caller)

    def of(self, node: int) -> str:
        """Empty if the file gives it none."""
        return "/".join(self._path(node)[:_DEPTH])

    def suffix(self, node: int) -> str:
        return f" in {scope}" if (scope := self.of(node)) else ""

    def _path(self, node: int) -> tuple[str, ...]:
        """Some exporters name a called function's ops from the model's root, and some from it."""
        folder = self._graph.ops[node].origin.name.rpartition("/")[0]
        if (own := self._of_folder.get(folder)) is None:
            parts = (part for part in scope_path(folder) if not _STRUCTURE.fullmatch(part))
            own = self._of_folder[folder] = tuple(
                _NUMBER.sub("*", p) for p in parts if "->" not in p
            )
        outer = self._of_frame[self._graph.frame_of[node]]
        is_from_root = folder.startswith(("jit(", "pjit(")) or own[:1] == outer[:1]
        return own if is_from_root and own else (*outer, *own)[:_DEPTH]


def scope_table(estimate: DeviceEstimate, scopes: ScopeNames) -> Table:
    """Ops outside any scope go by their opcode. Each row leads to its dearest op."""
    graph, timing = estimate.graph, estimate.timing
    flops = estimate.kernel_flops
    weights = timing.by_node if timing else flops
    members: dict[str, list[int]] = {}
    for node in np.flatnonzero(weights).tolist():
        members.setdefault(scopes.of(node) or f"`{graph.ops[node].short_opcode}`", []).append(node)
    ranked = sorted(members.items(), key=lambda item: -weights[item[1]].sum())
    total, rows = float(weights.sum()), list[Sequence[str]]()
    for scope, nodes in ranked:
        share = format_share(weights[nodes].sum() / total)
        operations = format_count(flops[nodes].sum(), "FLOP")
        if timing is None:
            rows.append((scope, operations, share))
            continue
        parts = [float(seconds[nodes].sum()) for seconds in timing]
        limit = _LIMITS[parts.index(max(parts))]
        times = (format_seconds(part) if part else "" for part in parts)
        rows.append((scope, format_seconds(sum(parts)), share, limit, *times, operations))
    dearest = [nodes[int(weights[nodes].argmax())] for _, nodes in ranked]
    if timing is None:
        return Table("Operations by scope", ("scope", "operations", "share"), rows, dearest)
    header = ("scope", "time", "share", "bound by", *_LIMITS, "operations")
    captions = [f"{row[1]}, bound by {row[3]}" for row in rows]
    return Table("Estimated time by scope", header, rows, dearest, captions)
