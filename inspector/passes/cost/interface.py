"""What other passes may ask of the cost pass."""

from __future__ import annotations

from inspector.passes.cost.estimate.device import DeviceEstimate
from inspector.passes.cost.hardware import hardware_of
from inspector.passes.cost.sizes import open_sizes
from inspector.passes.price import Price
from inspector.passes.sharding.analysis import ShardingAnalysis


def price_of(analysis: ShardingAnalysis) -> Price | None:
    """The memory and the time of a layout on the job's hardware. None if a size is open."""
    if any(map(open_sizes, set(analysis.graph.types))):
        return None
    return DeviceEstimate(analysis, hardware_of(analysis.job)).price
