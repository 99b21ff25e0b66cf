"""A collective of the compiled program."""

from __future__ import annotations

from dataclasses import dataclass, field

from inspector.passes.sharding.partitioning.program import Traffic
from inspector.passes.sharding.partitioning.tensors import Move
from inspector.sharding.costs import CollectiveKind
from inspector.sharding.mesh import AxisList


@dataclass(slots=True, eq=False)
class CompiledCollective:
    """It starts as one move of the partitioner's, which the optimisations then change."""

    traffic: Traffic
    move: Move
    value: int
    """The value that the partitioner moves."""
    kind: CollectiveKind
    axes: AxisList
    bytes: int
    executions: int
    needed_by: list[int] = field(default_factory=list)
    """The nodes that share it."""
