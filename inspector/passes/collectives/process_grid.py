"""StableHLO's process grid, and how each mode expands an op's ids to process groups."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from typing import TypeAlias

from inspector.graph.ir import Module
from inspector.passes.collectives import PARTITIONS, REPLICAS
from inspector.passes.job import Job
from inspector.sharding.errors import ShardingError
from inspector.sharding.mesh import Mesh
from inspector.sharding.shardy_text import read_shardy_mesh
from inspector.wording import counted

IdGroups: TypeAlias = tuple[tuple[int, ...], ...]
"""Groups, or a permute's pairs."""


class GroupMode(StrEnum):
    """What a collective's ids mean: XLA's `CollectiveOpGroupMode`."""

    CROSS_REPLICA = "cross_replica"
    CROSS_PARTITION = "cross_partition"
    CROSS_REPLICA_AND_PARTITION = "cross_replica_and_partition"
    FLATTENED_IDS = "flattened_ids"

    @property
    def unit(self) -> str:
        """What an id identifies in this mode."""
        units = {GroupMode.CROSS_PARTITION: "partition", GroupMode.FLATTENED_IDS: "device"}
        return units.get(self, "replica")


@dataclass(frozen=True, slots=True)
class ProcessGrid:
    """The processes of a program, as replicas by partitions."""

    replicas: int
    partitions: int

    def __str__(self) -> str:
        return f"{counted(self.replicas, 'replica')} × {counted(self.partitions, 'partition')}"

    @property
    def devices(self) -> int:
        return self.replicas * self.partitions

    @property
    def rows(self) -> IdGroups:
        """Each replica's devices."""
        width = self.partitions
        return tuple(tuple(range(start, start + width)) for start in range(0, self.devices, width))

    def count(self, mode: GroupMode) -> int:
        """The number of valid ids in a mode."""
        counts = {"replica": self.replicas, "partition": self.partitions, "device": self.devices}
        return counts[mode.unit]

    def expand(self, listed: IdGroups, mode: GroupMode) -> IdGroups:
        """The rows as device ids, sorted. Members keep their order."""
        width, partitions = self.partitions, range(self.partitions)
        match mode:
            case GroupMode.CROSS_REPLICA:
                rows = [[r * width + p for r in row] for row in listed for p in partitions]
            case GroupMode.CROSS_PARTITION:
                rows = [
                    [r * width + p for p in row] for row in listed for r in range(self.replicas)
                ]
            case GroupMode.CROSS_REPLICA_AND_PARTITION:
                rows = [[r * width + p for p in partitions for r in row] for row in listed]
            case GroupMode.FLATTENED_IDS:
                return tuple(sorted(listed))
        return tuple(sorted(map(tuple, rows)))


def find_grid(job: Job) -> ProcessGrid | None:
    """The grid from the options, or else the module. A count is 1 if only the other is known."""
    module = job.graph.module
    replicas = job.integer(REPLICAS) or _stated(module, "mhlo.num_replicas", "replica_count")
    partitions = job.integer(PARTITIONS) or _stated(module, "mhlo.num_partitions", "num_partitions")
    if not (replicas or partitions):
        if not (job.graph.nodes_of_kinds("manual_computation") and (mesh := declared_mesh(job))):
            return None
        partitions = mesh.size
    grid = ProcessGrid(replicas or 1, partitions or 1)
    job.limits.check("devices", grid.devices)
    return grid


def declared_mesh(job: Job) -> Mesh | None:
    """The largest valid `sdy.mesh` of the module."""
    meshes = []
    for op in job.graph.module.declarations:
        with suppress(ShardingError):  # The sharding pass reports it.
            if op.opcode == "sdy.mesh":
                text = op.attributes.written.get("mesh", "")
                meshes.append(read_shardy_mesh(text, limits=job.limits))
    return max((mesh for mesh in meshes if mesh.shape), key=lambda mesh: mesh.size, default=None)


def _stated(module: Module, *names: str) -> int | None:
    counts = (leading_integer(module.attributes.get(name, "")) or 0 for name in names)
    return next((count for count in counts if count > 0), None)


def leading_integer(text: str) -> int | None:
    """The number in `4`, `4 : i32` or `{4}`."""
    found = re.match(r"\{?\s*(-?\d{1,30})\s*(?:$|[:}])", text)
    return int(found[1]) if found else None
