"""Transfer functions for joining, repeating and cutting a batch axis without moving rows.

Whole batches end to end form a merged axis, `(2 batch)`, which a later slice may take apart. Each
function returns None for an op that does move rows.
"""

from __future__ import annotations

from collections.abc import Sequence

from inspector.graph.dims import Dim, add, divide_exactly, multiply, subtract
from inspector.passes.batch.facts import BatchAxis, Fact, UniformityConstraint
from inspector.passes.batch.forward.factors import TransferResult


def whole_batches(batch: BatchAxis, extent: Dim) -> int | None:
    """How many whole batches make up `extent`; None if that is not a whole number."""
    count = divide_exactly(extent, multiply(batch.size, batch.inner))
    return count if isinstance(count, int) else None


def concatenated(facts: Sequence[Fact], extents: Sequence[Dim], via: int) -> TransferResult | None:
    """`extents` are the operands' sizes along the batch axis of operand `via`."""
    first, total, constraints = facts[via], 0, []
    assert isinstance(first, BatchAxis)
    for index, (fact, extent) in enumerate(zip(facts, extents, strict=True)):
        count = whole_batches(first, extent)
        batch = first._replace(outer=count)
        if count is None or (isinstance(fact, BatchAxis) and fact != batch):
            return None
        if count and not isinstance(fact, BatchAxis):
            if first.size == 1:  # Any number of rows is a whole number of batches of one.
                return None
            constraints.append(UniformityConstraint(index, batch, via))
        total += count
    return TransferResult((first._replace(outer=total),), via, tuple(constraints))


def split_axes(batch: BatchAxis, extents: Sequence[Dim]) -> tuple[BatchAxis, ...] | None:
    """The batch axis of each piece, if all are whole batches."""
    counts = [whole_batches(batch, extent) for extent in extents]
    return tuple(batch._replace(outer=count) for count in counts) if all(counts) else None


def before_tile(batch: BatchAxis, length: Dim, count: Dim) -> dict[int, BatchAxis | None] | None:
    """Where the operand of a tile has the batch. It has none if each row holds whole copies."""
    if divide_exactly(batch.inner, length) is not None:
        return {0: None}
    outer = divide_exactly(batch.outer, count)
    return None if outer is None else {0: batch._replace(outer=outer)}


def before_repeat(batch: BatchAxis, length: Dim, count: Dim) -> dict[int, BatchAxis | None] | None:
    """Where the operand of a repeat has the batch. It has none if one element fills all rows."""
    if divide_exactly(batch.outer, length) is not None:
        return {0: None}
    inner = divide_exactly(batch.inner, count)
    return None if inner is None else {0: batch._replace(inner=inner)}


def padded(batch: BatchAxis, low: Dim, high: Dim, interior: Dim) -> TransferResult | None:
    counts = [whole_batches(batch, width) for width in (low, high)]
    if interior != 0 or None in counts or (batch.size == 1 and any(counts)):
        return None
    return TransferResult((batch._replace(outer=add(batch.outer, add(*counts))),), 0)


def sliced(batch: BatchAxis, start: Dim, limit: Dim, stride: Dim) -> TransferResult | None:
    """A slice may take whole batches, or the same part of every row."""
    length = subtract(limit, start)
    if stride == 1 and (start, limit) == (0, batch.extent):
        return TransferResult((batch,), 0)
    if stride == 1 and whole_batches(batch, start) is not None:
        count = whole_batches(batch, length)
        return TransferResult((batch._replace(outer=count),), 0) if count else None
    inner, missed = divide_exactly(batch.inner, stride), subtract(batch.extent, limit)
    if isinstance(start, int) and isinstance(stride, int) and isinstance(missed, int) and inner:
        takes_first_and_last = start + missed < stride
        return TransferResult((batch._replace(inner=inner),), 0) if takes_first_and_last else None
    return None
