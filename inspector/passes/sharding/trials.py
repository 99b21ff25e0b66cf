"""Runs the analysis again with more pins, to see whether a fix helps."""

from __future__ import annotations

from collections.abc import Mapping
from weakref import WeakKeyDictionary

from inspector.graph.instances import Instances
from inspector.passes.price import Price
from inspector.passes.sharding.analysis import ShardingAnalysis
from inspector.sharding.sharding import Sharding

_MOST_RUNS = 12
_LEAST_RUNS = 2
"""Enough to find and to check one fix, however large the graph."""
_PRICES = WeakKeyDictionary[ShardingAnalysis, Price | None]()


class TrialBudget:
    """A number of trial runs, which is smaller for a larger graph."""

    def __init__(self, graph: Instances, most_ops: int) -> None:
        """`most_ops` is for all the runs together."""
        self._runs_left = max(min(most_ops // max(len(graph.ops), 1), _MOST_RUNS), _LEAST_RUNS)

    def run(self, start: ShardingAnalysis, pins: Mapping[int, Sharding]) -> ShardingAnalysis | None:
        """None once the budget is spent."""
        if self._runs_left == 0:
            return None
        self._runs_left -= 1
        return start.with_pins(pins)


def price_of(analysis: ShardingAnalysis) -> Price | None:
    """The cost pass's price. It is imported late, since it needs numpy."""
    from inspector.passes.cost import interface

    if analysis not in _PRICES:
        _PRICES[analysis] = interface.price_of(analysis)
    return _PRICES[analysis]
