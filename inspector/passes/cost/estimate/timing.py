"""Prices kernels and collectives on some hardware, by the roofline model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from inspector.passes.cost.estimate.kernels import FusedKernel
from inspector.passes.cost.estimate.memory import Amounts
from inspector.passes.cost.estimate.program import COLLECTIVE
from inspector.passes.cost.estimate.shares import Work
from inspector.passes.cost.hardware import Hardware
from inspector.passes.traffic.ledger import Ledger

# The shares of its peak rates that a device sustains. `docs/accuracy.md` gives their source.
_PRODUCT_EFFICIENCY = 0.7
_CONVOLUTION_EFFICIENCY = 0.5
_VECTOR_EFFICIENCY = 0.07
"""The peak counts a multiply-add as two, and an op also takes loads, conversions and indexing."""
_BANDWIDTH_EFFICIENCY = 0.8
_LAUNCH_SECONDS = 2e-6
_COLLECTIVE_SECONDS = 10e-6


class Timing(NamedTuple):
    """By node, its seconds over one run, under what limits them."""

    compute: Amounts
    memory: Amounts
    launch: Amounts
    """Of kernels so small that launching them takes longer than running them."""
    communication: Amounts

    @property
    def by_node(self) -> Amounts:
        return self.compute + self.memory + self.launch + self.communication

    @property
    def kernel_seconds(self) -> float:
        return float(self.compute.sum() + self.memory.sum() + self.launch.sum())

    @property
    def communication_seconds(self) -> float:
        return float(self.communication.sum())

    @property
    def seconds(self) -> float:
        """With no collective hidden behind a kernel."""
        return self.kernel_seconds + self.communication_seconds

    @property
    def overlapped_seconds(self) -> float:
        """With kernels and collectives wholly overlapped."""
        return max(self.kernel_seconds, self.communication_seconds)


def time_on(
    hardware: Hardware, kernels: Sequence[FusedKernel], ledger: Ledger, runs: Sequence[int]
) -> Timing:
    """`runs` says how often each node runs."""
    compute, memory, launch, communication = ([0.0] * len(runs) for _ in Timing._fields)
    bandwidth = hardware.bandwidth * _BANDWIDTH_EFFICIENCY
    for kernel in kernels:
        if kernel.kind < COLLECTIVE:
            computing = _computing_seconds(hardware, kernel.work)
            moving = (sum(kernel.reads.values()) + kernel.written) / bandwidth
            running = max(computing, moving)
            limit = compute if computing > moving else memory
            if running <= _LAUNCH_SECONDS:
                limit = launch
            limit[kernel.node] += (running + _LAUNCH_SECONDS) * runs[kernel.node]
    link = hardware.link_bandwidth * _BANDWIDTH_EFFICIENCY
    for entry in ledger.entries:
        if runs[entry.node]:
            communication[entry.node] += entry.total / link + entry.executions * _COLLECTIVE_SECONDS
    return Timing(*map(np.array, (compute, memory, launch, communication)))


def _computing_seconds(hardware: Hardware, work: Work) -> float:
    seconds = work.vector / (hardware.vector_rate * _VECTOR_EFFICIENCY)
    if work.matrix:
        efficiency = _CONVOLUTION_EFFICIENCY if work.is_convolution else _PRODUCT_EFFICIENCY
        seconds += work.matrix / (hardware.matrix_rate(work.bits) * efficiency)
    return seconds
