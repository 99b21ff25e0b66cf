"""The size of a tile, and the bytes that one device receives in each kind of collective."""

from __future__ import annotations

import math
from enum import StrEnum
from functools import cache
from typing import NamedTuple

from inspector.graph.dims import ceil_div
from inspector.graph.types import Leaf, Shape, Tensor, element_bits
from inspector.sharding.mesh import num_shards
from inspector.sharding.sharding import DimAxes


def static_shape(shape: Shape | None) -> tuple[int, ...]:
    """The shape as integers, with 0 for each size that is not static."""
    return tuple(size if isinstance(size, int) else 0 for size in shape or ())


class CollectiveKind(StrEnum):
    """The collectives. The SPMD partitioner inserts only the first four."""

    ALL_GATHER = "all-gather"
    ALL_REDUCE = "all-reduce"
    ALL_TO_ALL = "all-to-all"
    COLLECTIVE_PERMUTE = "collective-permute"
    REDUCE_SCATTER = "reduce-scatter"
    COLLECTIVE_BROADCAST = "collective-broadcast"

    def received(self, operand_bytes: int, group_size: int) -> int:
        """The bytes that one device receives when a ring runs it."""
        others = group_size - 1
        match self:
            case CollectiveKind.ALL_GATHER:
                return operand_bytes * others
            case CollectiveKind.ALL_REDUCE:
                return ceil_div(2 * operand_bytes * others, group_size)
            case CollectiveKind.ALL_TO_ALL | CollectiveKind.REDUCE_SCATTER:
                return ceil_div(operand_bytes * others, group_size)
        return operand_bytes if others else 0


class CollectiveCost(NamedTuple):
    """One collective, and the bytes that one device receives in it."""

    kind: CollectiveKind
    bytes: int


class BufferShape(NamedTuple):
    """A value's shape and element width. An unknown size is 0, and counts as 1 per tile."""

    shape: tuple[int, ...]
    bits: int

    def tile_bytes(self, dim_axes: DimAxes | None = None) -> int:
        shard_counts = map(num_shards, dim_axes or [()] * len(self.shape))
        elements = math.prod(
            ceil_div(size, k) or 1 for size, k in zip(self.shape, shard_counts, strict=True)
        )
        return ceil_div(elements * (self.bits or 8), 8)


@cache
def buffer_of(type_: Leaf) -> BufferShape:
    bits = element_bits(type_.dtype) if isinstance(type_, Tensor) else 0
    return BufferShape(static_shape(type_.shape), bits)
