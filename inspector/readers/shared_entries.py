"""Table entries for the ops that several formats define alike."""

from __future__ import annotations

from inspector.ops.families.contractions import Einsum
from inspector.ops.families.layout import Broadcast, Tile, tile
from inspector.ops.families.normalisation import Normalise
from inspector.ops.families.reductions import Cumulative
from inspector.ops.families.sources import Iota, Range, arange
from inspector.ops.values import normalise_axis
from inspector.readers.op_table import SourceOp


def broadcast_to(op: SourceOp) -> Broadcast:
    """Input 1 is the shape."""
    return Broadcast.to(op.input(), op.sizes(1))


def tile_by(op: SourceOp) -> Tile | Broadcast:
    """Input 1 has the count of copies along each axis."""
    return tile(op.input(), op.sizes(1))


def cumulative(op: SourceOp) -> Cumulative:
    """Input 1 is the axis."""
    return Cumulative(dimension=normalise_axis(op.scalar(1), op.rank()))


def progression(op: SourceOp) -> Iota | Range:
    """The inputs are the start, the limit and the step."""
    step = op.scalar(2) if op.has(2) else 1
    return arange(op.scalar(0), op.scalar(1), step, op.input().dtype)


def einsum(op: SourceOp) -> Einsum:
    return Einsum(equation=op.require("equation", str).replace(" ", ""))


def group_norm(op: SourceOp) -> Normalise:
    return Normalise(dimensions=tuple(range(1, op.rank())), scale_dims=())
