"""Runs the analysis again with more pins, to see whether a fix helps."""

from __future__ import annotations

from collections.abc import Mapping

from inspector.graph.instances import Instances
from inspector.passes.price import format_price_change, format_traffic_change
from inspector.passes.sharding.analysis import ShardingAnalysis
from inspector.sharding.sharding import Sharding

_MOST_RUNS = 12
_LEAST_RUNS = 2
"""Enough to find and to check one fix, however large the graph."""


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


def is_improvement(trial: ShardingAnalysis, before: ShardingAnalysis) -> bool:
    """It lowers the traffic, the peak memory or the time, and is not worse overall."""
    if trial.annotations.errors:
        return False
    saves_traffic, old, new = trial.ledger.total < before.ledger.total, before.price, trial.price
    if old is None or new is None:
        return saves_traffic
    saves = saves_traffic or new.peak < old.peak or new.seconds < old.seconds
    return saves and not new.is_worse_than(old)


def format_effects(trial: ShardingAnalysis, before: ShardingAnalysis) -> list[str]:
    """A sentence each for the traffic, the memory and the time, where they change."""
    traffic = format_traffic_change(before.ledger.total, trial.ledger.total)
    if before.price is None or trial.price is None:
        return [*traffic, "Memory and time are not estimated, because a size is open."]
    return [*traffic, *format_price_change(before.price, trial.price)]
