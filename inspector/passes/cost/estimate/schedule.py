"""The order in which XLA runs a program that has collectives.

To hide their latency it schedules backwards from the results, so each kernel runs as late as it
can. That holds more in memory than the program's own order does: a weight's gradient waits until
the end, and so does all that it is made from.
"""

from __future__ import annotations

from collections.abc import Sequence

from inspector.passes.cost.estimate.kernels import FusedKernel
from inspector.passes.cost.estimate.program import ENTER_LOOP, HAND_OVER, LEAVE_LOOP


def as_late_as_possible(kernels: Sequence[FusedKernel]) -> list[FusedKernel]:
    """A loop moves as a whole, and nothing moves across a barrier or the end of a branch."""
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
