"""Colours values and scopes by their share of the memory, the operations or the time."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from inspector.graph.instances import Instances
from inspector.passes.cost.estimate.device import DeviceEstimate
from inspector.passes.cost.estimate.memory import Amounts, Integers
from inspector.passes.exhibits import Category, Tone
from inspector.wording import format_bytes, format_count, format_seconds, format_share

_SHARES = (0.001, 0.01, 0.05, 0.2)
"""Where each colour but the palest starts."""


def with_bodies(estimate: DeviceEstimate, by_node: Amounts) -> Amounts:
    """The same amounts, with those in a call, a loop or a fusion added to its own."""
    before = np.concatenate(([0.0], np.cumsum(by_node)))
    totals = by_node.copy()
    for node, bodies in estimate.graph.bodies.items():
        totals[node] += before[bodies[-1].nodes.stop] - before[bodies[0].nodes.start]
    return totals


def is_summed(graph: Instances, node: int) -> bool:
    """Whether an op's results are counted together. Those of a parameter are separate inputs."""
    return len(graph.outputs[node]) > 1 and graph.ops[node].kind != "parameter"


def _stored_by_op(estimate: DeviceEstimate, stored: Amounts) -> Amounts:
    """By value, its buffer's size. A box shows one result of several, so each has their sum."""
    graph, holder, own = estimate.graph, estimate.program.holder, estimate.program.graph_value
    sizes = stored[holder[: len(graph.types)]]
    for node, results in enumerate(graph.outputs):
        if is_summed(graph, node):
            first = graph.bodies[node][0].nodes.start if graph.bodies.get(node) else node
            held = {holder[value] for value in results}
            made = [value for value in held if graph.producer[own[value]] >= first]
            sizes[results.start : results.stop] = stored[made].sum()
    return sizes


class Heat:
    """One measure of cost: memory, operations or time."""

    def __init__(self, estimate: DeviceEstimate, measure: str) -> None:
        self._estimate, self._by_node = estimate, None
        graph, memory = estimate.graph, estimate.memory
        if measure == "memory":
            self._format: Callable[[float], str] = lambda size: format_bytes(int(size))
            whole, nothing = "the peak", "not stored"
            self._total = float(memory.peak)
            stored = np.zeros(len(estimate.program.bytes))
            stored[memory.buffers.values] = memory.buffers.sizes
            self.by_value: Amounts = _stored_by_op(estimate, stored)
        else:
            timing = estimate.timing if measure == "time" else None
            self._format = format_seconds if timing else partial(format_count, unit="FLOP")
            whole, nothing = ("the time", "fused or free") if timing else ("all FLOPs", "none")
            self._by_node = timing.by_node if timing else estimate.flops
            self._total = float(self._by_node.sum())
            self.by_value = with_bodies(estimate, self._by_node)[graph.producer]
        self._bounds = [share * self._total for share in _SHARES]
        labels = [f"under {format_share(_SHARES[0])}", *(f"{format_share(s)}+" for s in _SHARES)]
        labels[-1] += f" of {whole}"
        self.categories = [
            Category(nothing, Tone.NEUTRAL),
            *(Category(label, Tone.HEAT, index) for index, label in enumerate(labels)),
        ]

    def colours(self) -> list[int]:
        levels = np.searchsorted(self._bounds, self.by_value, "right") + 1
        return list(np.where(self.by_value > 0, levels, 0).tolist())

    def category(self, amount: float) -> Category:
        return self.categories[bisect_right(self._bounds, amount) + 1 if amount else 0]

    def badge(self, amount: float) -> str:
        return self._format(amount) if amount else ""

    def of_scope(self, nodes: Sequence[int] | Integers) -> float:
        """The nodes' sum; or, of memory, the most that their buffers take at once."""
        if self._by_node is not None:
            return float(self._by_node[nodes].sum())
        memory = self._estimate.memory
        is_inside = np.zeros(len(self._estimate.graph.ops), bool)
        is_inside[nodes] = True
        own = memory.buffers.where(is_inside[self._estimate.buffer_nodes])
        changes = np.concatenate((-own.sizes, own.sizes))
        order = np.argsort(np.concatenate((own.stops, own.starts)), kind="stable")
        return float(changes[order].cumsum().max(initial=0))
