"""Ops that move elements without changing them."""

from __future__ import annotations

from collections.abc import Iterator

from inspector.graph import dims
from inspector.graph.dims import Dim
from inspector.graph.types import Shape
from inspector.ops.arithmetic import as_dim
from inspector.ops.errors import InvalidOpError, NotUnderstoodError
from inspector.ops.families.elementwise import Triangle
from inspector.ops.families.layout import (
    DepthToSpace,
    ExpandDims,
    Reshape,
    Reverse,
    SpaceToBatch,
    Squeeze,
    Transpose,
)
from inspector.ops.families.library import Layer
from inspector.ops.families.slicing import (
    TO_THE_END,
    Concatenate,
    Pad,
    Slice,
    Split,
    Stack,
    Subscript,
    Unstack,
)
from inspector.ops.flops import NO_FLOPS
from inspector.ops.shapes import check_lengths
from inspector.ops.values import MAX_FOLDED, normalise_axes, normalise_axis
from inspector.readers import shared_entries
from inspector.readers.op_table import SourceOp
from inspector.readers.tensorflow.operators import table
from inspector.readers.tensorflow.operators.images import channel_axis, spatial_axes

_MASKS = ("begin", "end", "ellipsis", "new_axis", "shrink_axis")

table.add("BroadcastTo", shared_entries.broadcast_to, data=1)
table.add("Fill", shared_entries.broadcast_to, data=1, last=(0,))
table.add("Tile", shared_entries.tile_by, data=1)


@table.op("Reshape", data=1)
def reshape(op: SourceOp) -> Reshape:
    return Reshape(target_shape=op.sizes(1))


@table.op("Squeeze")
def squeeze(op: SourceOp) -> Squeeze:
    axes = set(normalise_axes(op.get("squeeze_dims", ()), op.rank()))
    return Squeeze.of(op.input(), tuple(sorted(axes)) or None)


@table.op("ExpandDims", data=1)
def expand_dims(op: SourceOp) -> ExpandDims:
    return ExpandDims(dimensions=(normalise_axis(op.scalar(1), op.rank() + 1),))


@table.op("Transpose ConjugateTranspose", data=1)
def transpose(op: SourceOp) -> Transpose:
    return Transpose(dimensions=op.axes(1))


@table.op("ReverseV2", data=1)
def reverse(op: SourceOp) -> Reverse:
    return Reverse(dimensions=op.axes(1))


@table.op("Roll")
def roll(op: SourceOp) -> Layer:
    links = op.aligned(axis for axis in range(op.rank()) if axis not in op.axes(2))
    return Layer(results=(op.like(),), links=links, work=NO_FLOPS)


@table.op("ReverseSequence")
def reverse_sequence(op: SourceOp) -> Layer:
    rows, steps = (normalise_axis(op.get(f"{n}_dim", 0), op.rank()) for n in ("batch", "seq"))
    others = op.aligned(axis for axis in range(op.rank()) if axis not in (rows, steps))
    links = (op.link({0: rows, 1: 0}, {0: rows}), *others)
    return Layer(results=(op.like(),), links=links, work=NO_FLOPS)


@table.op("ConcatV2")
@table.op("Concat", last=(0,))
def concatenate(op: SourceOp) -> Concatenate:
    count = max(len(op.inputs) - 1, 1)
    return Concatenate(dimension=normalise_axis(op.scalar(count), op.rank()), data_count=count)


@table.op("Pack")
def stack(op: SourceOp) -> Stack:
    return Stack(dimension=op.axis(0, op.rank() + 1))


@table.op("Unpack")
def unstack(op: SourceOp) -> Unstack:
    return Unstack(dimension=op.axis(), count=len(op.outputs))


@table.op("Split", data=1, last=(0,))
def split(op: SourceOp) -> Split:
    return Split.evenly(op.input(), normalise_axis(op.scalar(1), op.rank()), len(op.outputs))


@table.op("SplitV", data=1)
def split_by_sizes(op: SourceOp) -> Split:
    axis, sizes = normalise_axis(op.scalar(2), op.rank()), op.sizes(1)
    rest = dims.subtract(op.size(0, axis), dims.total(size for size in sizes if size != -1))
    return Split(dimension=axis, sizes=tuple(rest if size == -1 else size for size in sizes))


@table.op("Slice", data=1)
def slice_by_sizes(op: SourceOp) -> Slice:
    starts, sizes = op.sizes(1), op.sizes(2)
    check_lengths(op.rank(), begin=starts, size=sizes)
    ranges = (
        (axis, start, TO_THE_END if size == -1 else dims.add(start, size), 1)
        for axis, (start, size) in enumerate(zip(starts, sizes, strict=True))
    )
    return Slice.of(op.input(), ranges)


@table.op("StridedSlice", data=1)
def subscript(op: SourceOp) -> Slice | Subscript:
    """Python's `x[...]`. Each mask has a bit for each item between the brackets."""
    ranges, dropped, inserted = [], list[int](), list[int]()
    axis = 0
    for flags, start, stop, step in _subscript_items(op):
        if "new_axis" in flags:
            inserted.append(axis - len(dropped) + len(inserted))
            continue
        if "shrink_axis" in flags:
            dropped.append(axis)
            stop, step = TO_THE_END if start == -1 else dims.add(start, 1), 1
        elif flags & {"begin", "end"}:
            if not isinstance(step, int):
                raise NotUnderstoodError("a stride is only known at run time")
            first, last = (0, TO_THE_END) if step > 0 else (TO_THE_END, -TO_THE_END)
            start, stop = first if "begin" in flags else start, last if "end" in flags else stop
        ranges.append((normalise_axis(axis, op.rank()), start, stop, step))
        axis += 1
    plain = Slice.of(op.input(), ranges)
    if not (dropped or inserted):
        return plain
    return Subscript(**vars(plain), dropped=tuple(dropped), inserted=tuple(inserted))


def _subscript_items(op: SourceOp) -> Iterator[tuple[set[str], Dim, Dim, Dim]]:
    """Yield the masks that are set, and the bounds, of each item. An ellipsis is spelt out."""
    masks = {name: op.get(f"{name}_mask", 0) for name in _MASKS}
    starts, stops, steps = op.sizes(1), op.sizes(2), op.sizes(3)
    check_lengths(len(starts), end=stops, strides=steps)
    if op.get("offset", False):  # TFLite's way to say that the ends count from the starts.
        stops = tuple(map(dims.add, starts, stops))
    flags = [{name for name in masks if masks[name] >> bit & 1} for bit in range(len(starts))]
    if sum("ellipsis" in each for each in flags) > 1:
        raise InvalidOpError("there is more than one ellipsis")
    skipped = op.rank() - sum(each.isdisjoint(("ellipsis", "new_axis")) for each in flags)
    for item in zip(flags, starts, stops, steps, strict=True):
        if "ellipsis" in item[0]:
            yield from ((set(), 0, TO_THE_END, 1) for _ in range(skipped))
        else:
            yield item


def _pairs(op: SourceOp, index: int, count: int) -> list[Shape]:
    """A matrix with a row for each of `count` axes: what comes before it, and what after."""
    if 2 * count > MAX_FOLDED:
        raise NotUnderstoodError("it has too many axes")
    numbers = tuple(map(as_dim, op.input(index).elements or (None,) * 2 * count))
    check_lengths(2 * count, paddings=numbers)
    return [numbers[2 * axis : 2 * axis + 2] for axis in range(count)]


@table.op("Pad MirrorPad", data=1)
@table.op("PadV2", data=2, last=(1,))
def pad(op: SourceOp) -> Pad:
    widths = enumerate(_pairs(op, max(len(op.inputs) - 1, 1), op.rank()))
    mode = op.get("mode", "constant").lower()
    return Pad.of(op.input(), ((axis, low, high) for axis, (low, high) in widths), mode)


@table.op("DepthToSpace SpaceToDepth")
def move_blocks(op: SourceOp) -> DepthToSpace:
    return DepthToSpace(
        block=op.require("block_size"),
        channel_dim=channel_axis(op),
        spatial_dims=spatial_axes(op),
        is_inverse=op.name == "SpaceToDepth",
    )


@table.op("BatchToSpaceND SpaceToBatchND", data=1)
def move_blocks_to_batch(op: SourceOp) -> SpaceToBatch:
    blocks = op.sizes(1)
    margins = tuple(map(dims.total, _pairs(op, 2, len(blocks))))
    return SpaceToBatch(blocks=blocks, margins=margins, is_inverse=op.name == "BatchToSpaceND")


@table.op("MatrixBandPart", data=1)
def band(op: SourceOp) -> Triangle:
    return Triangle()


@table.op("MatrixDiag MatrixDiagV2 MatrixDiagV3")
def from_diagonal(op: SourceOp) -> Layer:
    *leading, size = op.shape(at_least=1)
    if any(op.has(i) and op.elements(i) != (plain,) for i, plain in ((1, 0), (2, -1), (3, -1))):
        raise NotUnderstoodError("it does not make a square matrix from the main diagonal")
    result = op.like((*leading, size, size))
    return Layer(results=(result,), links=op.aligned(range(len(leading))), work=NO_FLOPS)


@table.op("MatrixDiagPart MatrixDiagPartV2 MatrixDiagPartV3")
def diagonal(op: SourceOp) -> Layer:
    *leading, rows, columns = op.shape(at_least=2)
    if op.has(1) and op.elements(1) != (0,):
        raise NotUnderstoodError("it does not take the main diagonal")
    result = op.like((*leading, dims.apply("min", rows, columns)))
    return Layer(results=(result,), links=op.aligned(range(len(leading))), work=NO_FLOPS)


@table.op("MatrixSetDiag MatrixSetDiagV2 MatrixSetDiagV3")
def set_diagonal(op: SourceOp) -> Layer:
    links = op.aligned(range(op.rank() - 2), (0, 1))
    return Layer(results=(op.like(),), links=links, work=NO_FLOPS)
