"""Puts the model's parts together."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from inspector.graph.donation import donors
from inspector.passes.cost.estimate.kernels import plan_kernels
from inspector.passes.cost.estimate.memory import Amounts, Integers, MemoryProfile
from inspector.passes.cost.estimate.program import COLLECTIVE, DeviceProgram
from inspector.passes.cost.estimate.schedule import as_late_as_possible, as_traced
from inspector.passes.cost.estimate.shares import DeviceShares, Work
from inspector.passes.cost.estimate.timing import Timing, time_on
from inspector.passes.cost.hardware import Hardware, load_hardware
from inspector.passes.price import Price
from inspector.passes.sharding.analysis import ShardingAnalysis

_REFERENCE_HARDWARE = "h100"
"""What a price is for, if the user chose none."""


@dataclass(eq=False)
class DeviceEstimate:
    """The memory, the operations and the time of one device over one run."""

    analysis: ShardingAnalysis
    hardware: Hardware | None
    sizes: Mapping[str, int] = field(default_factory=dict)
    """The values of the open sizes."""

    def __post_init__(self) -> None:
        self.graph = self.analysis.graph
        self.shares = DeviceShares(self.analysis, self.sizes)
        self.program = DeviceProgram(self.graph, self.shares, self.analysis.job.progress)
        self.kernels = as_traced(self.program, plan_kernels(self.program))
        self.donors = donors(self.graph)

    @cached_property
    def memory(self) -> MemoryProfile:
        """XLA spends memory on hiding collectives only while the program still fits."""
        if self.hardware is None or self._usual_memory.peak <= self.hardware.capacity:
            return self._usual_memory
        return min(self._usual_memory, self.frugal_memory, key=lambda profile: profile.peak)

    @property
    def is_reordered_to_fit(self) -> bool:
        return self.memory is not self._usual_memory

    @cached_property
    def _usual_memory(self) -> MemoryProfile:
        if self.program.is_compiled or all(k.kind is not COLLECTIVE for k in self.kernels):
            return self.frugal_memory
        return MemoryProfile(self.program, as_late_as_possible(self.kernels), self.donors)

    @cached_property
    def frugal_memory(self) -> MemoryProfile:
        """With the kernels in the program's own order."""
        return MemoryProfile(self.program, self.kernels, self.donors)

    @property
    def fits(self) -> bool:
        return self.hardware is None or self.memory.peak <= self.hardware.capacity

    @cached_property
    def runs(self) -> list[int]:
        """By node, how often it runs. Of a conditional, only the costliest branch does."""
        graph, executions = self.graph, self.analysis.executions
        runs = list(map(executions.of, range(len(graph.ops))))
        branching = [node for node in graph.controls if graph.ops[node].kind == "conditional"]
        weights = np.zeros(len(runs))
        for kernel in self.kernels if branching else ():
            weights[kernel.node] += kernel.work.matrix + kernel.work.vector + kernel.written
        for node in branching:
            spans = [slice(body.nodes.start, body.nodes.stop) for body in graph.bodies[node]]
            costs = [(weights[span] * _floats(runs[span])).sum() for span in spans]
            del spans[costs.index(max(costs))]
            for span in spans:
                runs[span] = [0] * len(runs[span])
        return runs

    @cached_property
    def flops(self) -> Amounts:
        """By node, over the whole run."""
        done = self.program.work_done
        return self._over_run(list(done), done.values())

    @cached_property
    def kernel_flops(self) -> Amounts:
        """The same, with each fused op's at the node that ends its kernel."""
        return self._over_run([k.node for k in self.kernels], [k.work for k in self.kernels])

    def _over_run(self, nodes: list[int], works: Iterable[Work]) -> Amounts:
        each = _floats([work.matrix + work.vector for work in works])
        return np.bincount(np.array(nodes, np.int64), each, len(self.runs)) * self._runs

    @cached_property
    def _runs(self) -> Amounts:
        return _floats(self.runs)

    @cached_property
    def buffer_nodes(self) -> Integers:
        """The node that makes each of `memory.buffers`."""
        own = np.array(self.program.graph_value, np.int64)[self.memory.buffers.values]
        return np.array(self.graph.producer, np.int64)[own]

    @cached_property
    def timing(self) -> Timing | None:
        return self._timing_on(self.hardware) if self.hardware else None

    @cached_property
    def price(self) -> Price:
        hardware = self.hardware or load_hardware(_REFERENCE_HARDWARE)
        seconds = (self.timing or self._timing_on(hardware)).seconds
        is_chosen = self.hardware is not None
        return Price(self.memory.peak, seconds, hardware.name, hardware.capacity, is_chosen)

    def _timing_on(self, hardware: Hardware) -> Timing:
        return time_on(hardware, self.kernels, self.analysis.ledger, self.runs)


def _floats(counts: list[int]) -> Amounts:
    return np.array(counts, np.float64)
