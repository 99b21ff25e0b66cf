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
        if kernel.kind is ENTER_LOOP:
            bodies.append(_Body())
        if kernel.kind < HAND_OVER:
            bodies[-1].pending.append([kernel])
        else:
            bodies[-1].settle()
            bodies[-1].ordered.append(kernel)
        if kernel.kind is LEAVE_LOOP:
            loop = bodies.pop().ordered
            bodies[-1].pending.append(loop)
    bodies[0].settle()
    return bodies[0].ordered


class _Body:
    """The kernels of the program or of one loop."""

    def __init__(self) -> None:
        self.ordered: list[FusedKernel] = []
        self.pending: list[list[FusedKernel]] = []
        """Kernels and whole loops that are still free to move."""

    def settle(self) -> None:
        """Order what is pending by the longest chain of kernels that depends on each."""
        needed_at: dict[int, int] = {}
        heights = []
        for unit in reversed(self.pending):
            height = 1
            for kernel in unit:
                for result in kernel.results:
                    if needed_at.get(result, 0) >= height:
                        height = needed_at[result] + 1
            heights.append(height)
            for kernel in unit:
                for value in kernel.reads:
                    if needed_at.get(value, 0) < height:
                        needed_at[value] = height
        ranked = sorted(zip(heights[::-1], self.pending, strict=True), key=lambda pair: -pair[0])
        self.ordered += [kernel for _, unit in ranked for kernel in unit]
        self.pending = []
