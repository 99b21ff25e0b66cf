"""Puts the kernels of a program that is not yet compiled in the order in which they may run."""

from __future__ import annotations

from collections.abc import Sequence

from inspector.passes.cost.estimate.kernels import FusedKernel
from inspector.passes.cost.estimate.program import (
    ENTER_LOOP,
    HAND_OVER,
    LEAVE_LOOP,
    RESIDENT,
    DeviceProgram,
)


def as_traced(program: DeviceProgram, kernels: list[FusedKernel]) -> list[FusedKernel]:
    """Recover about the order in which a framework traced the ops, which HLO does not keep.

    HLO is written in post-order, so a weight's gradient comes only just before its update. All
    that the gradients are made from would then seem to last through the whole backward pass.
    """
    if program.is_compiled or program.graph.module.format != "hlo":
        return kernels
    resident = {value for kernel in kernels if kernel.kind is RESIDENT for value in kernel.results}
    ordered: list[FusedKernel] = []
    movable: list[FusedKernel] = []
    for kernel in kernels:
        is_barrier = program.graph.ops[kernel.node].kind == "opt_barrier" and not kernel.results
        if kernel.kind < HAND_OVER or is_barrier:
            movable.append(kernel)
        else:
            ordered += [*_by_dependence(movable, program.bytes, resident), kernel]
            movable = []
    return ordered + movable


def _by_dependence(
    kernels: Sequence[FusedKernel], size: Sequence[int], resident: set[int]
) -> list[FusedKernel]:
    """Each runs once its operands are ready, but one that adds to memory waits for its reader."""
    ready: dict[int, int] = {}
    times = []
    for kernel in kernels:
        times.append(1 + max((ready.get(value, 0) for value in kernel.reads), default=0))
        passed_on = kernel.reads if kernel.kind is HAND_OVER else kernel.results
        ready.update(dict.fromkeys(passed_on, times[-1]))
    needed: dict[int, int] = {}
    end = max(times, default=0)
    for index, kernel in reversed(list(enumerate(kernels))):
        read = sum(size[value] for value in kernel.reads if value not in resident)
        if kernel.kind is not RESIDENT and sum(size[value] for value in kernel.results) > read:
            times[index] = min(needed.get(value, end) for value in kernel.results)
        for value in kernel.reads:
            needed[value] = min(needed.get(value, end), times[index])
    return [kernels[index] for index in sorted(range(len(kernels)), key=times.__getitem__)]


def as_late_as_possible(kernels: Sequence[FusedKernel]) -> list[FusedKernel]:
    """The order in which XLA runs a program that has collectives, to hide their latency.

    That holds more in memory, since a weight's gradient waits, and so does all that it is made
    from. A loop moves as a whole, and nothing moves across a barrier or the end of a branch.
    """
    bodies = [_Body()]
    for kernel in kernels:
        if kernel.kind < HAND_OVER:
            bodies[-1].pending.append(kernel)
            continue
        if kernel.kind is ENTER_LOOP:
            bodies.append(_Body())
        bodies[-1].settle()
        bodies[-1].ordered.append(kernel)
        if kernel.kind is LEAVE_LOOP:
            loop = _Loop(bodies.pop().ordered)
            bodies[-1].pending.append(loop)
    bodies[0].settle()
    ordered, unvisited = [], bodies[0].ordered[::-1]
    while unvisited:
        if isinstance(unit := unvisited.pop(), _Loop):
            unvisited += unit.units[::-1]
        else:
            ordered.append(unit)
    return ordered


class _Loop:
    """A loop that is in order. To the body around it, it reads and writes as one kernel does."""

    def __init__(self, units: list[FusedKernel | _Loop]) -> None:
        self.units = units
        self.results: set[int] = {result for unit in units for result in unit.results}
        self.reads: set[int] = {value for unit in units for value in unit.reads} - self.results
        self.results.intersection_update(units[-1].reads)  # Only its final state gets out.


class _Body:
    """The kernels of the program or of one loop."""

    def __init__(self) -> None:
        self.ordered: list[FusedKernel | _Loop] = []
        self.pending: list[FusedKernel | _Loop] = []
        """Those that are still free to move."""

    def settle(self) -> None:
        """Order what is pending by the longest chain of kernels that depends on each."""
        needed_at: dict[int, int] = {}
        heights = []
        for unit in reversed(self.pending):
            height = 1
            for result in unit.results:
                if needed_at.get(result, 0) >= height:
                    height = needed_at[result] + 1
            heights.append(height)
            for value in unit.reads:
                if needed_at.get(value, 0) < height:
                    needed_at[value] = height
        heights.reverse()
        order = sorted(range(len(heights)), key=heights.__getitem__, reverse=True)
        self.ordered += map(self.pending.__getitem__, order)
        self.pending = []
