"""Operators that move elements without changing them."""

from __future__ import annotations

from inspector.graph import dims
from inspector.ops.families.layout import (
    ExpandDims,
    Reshape,
    Squeeze,
    Transpose,
)
from inspector.ops.families.library import Layer
from inspector.ops.families.slicing import Concatenate, Pad, Slice, Split
from inspector.ops.shapes import check_lengths
from inspector.ops.values import normalise_axes
from inspector.readers import shared_entries
from inspector.readers.onnx.operators import runtime, standard
from inspector.readers.op_table import SourceOp

standard.add("Expand", shared_entries.broadcast_to, data=1)
standard.add("Tile", shared_entries.tile_by, data=1)


@standard.op("Reshape", data=1)
def reshape(op: SourceOp) -> Reshape:
    return Reshape(target_shape=op.sizes(1, "shape"), copies_zero=not op.get("allowzero", 0))


@standard.op("Flatten")
def flatten(op: SourceOp) -> Reshape:
    shape, axis = op.shape(), op.get("axis", 1)
    axis = axis if axis == len(shape) else op.axis(1)
    return Reshape(target_shape=(dims.product(shape[:axis]), dims.product(shape[axis:])))


@standard.op("Squeeze", data=1)
def squeeze(op: SourceOp) -> Squeeze:
    return Squeeze.of(op.input(), op.axes(1) or None)


@standard.op("Unsqueeze", data=1)
@runtime.op("ExpandDims", data=1)
def unsqueeze(op: SourceOp) -> ExpandDims:
    return ExpandDims(dimensions=op.axes(1, op.rank() + len(op.sizes(1, "axes"))))


@standard.op("Transpose")
def transpose(op: SourceOp) -> Transpose:
    order = op.get("perm", ()) or reversed(range(op.rank()))
    return Transpose(dimensions=normalise_axes(order, op.rank()))


@standard.op("Concat")
def concatenate(op: SourceOp) -> Concatenate:
    return Concatenate(dimension=op.axis(1))


@runtime.op("QLinearConcat")
def quantised_concatenate(op: SourceOp) -> Layer:
    """The result's scale and zero point come first, then each piece with its own two."""
    pieces, axis = range(2, len(op.inputs), 3), op.axis(rank=op.rank(2))
    results = Concatenate(dimension=axis).result_types(list(map(op.input, pieces)))
    links = op.aligned((a for a in range(op.rank(2)) if a != axis), pieces)
    return Layer(results=tuple(results), dtype=op.input(1).dtype, links=links)


@standard.op("Split", data=1)
def split(op: SourceOp) -> Split:
    if sizes := op.optional_sizes(1, "split"):
        return Split(dimension=op.axis(), sizes=sizes)
    return Split.evenly(op.input(), op.axis(), len(op.outputs))


@standard.op("Slice DynamicSlice", data=1)
def strided_slice(op: SourceOp) -> Slice:
    starts, ends = op.sizes(1, "starts"), op.sizes(2, "ends")
    axes = op.axes(3) or normalise_axes(range(len(starts)), op.rank())
    steps = op.optional_sizes(4) or (1,) * len(starts)
    check_lengths(len(starts), ends=ends, axes=axes, steps=steps)
    return Slice.of(op.input(), zip(axes, starts, ends, steps, strict=True))


@standard.op("Pad", data=1)
def pad(op: SourceOp) -> Pad:
    pads = op.sizes(1, "paddings" if "paddings" in op.attributes else "pads")
    axes = op.axes(3) or range(op.rank())
    check_lengths(2 * len(axes), pads=pads)
    widths = zip(axes, pads, pads[len(axes) :], strict=False)
    return Pad.of(op.input(), widths, op.get("mode", "constant"))


@standard.op("CenterCropPad", data=1)
def crop_or_pad(op: SourceOp) -> Pad:
    axes = op.listed_axes()
    check_lengths(len(axes), shape=op.sizes(1))
    widths = []
    for axis, size in zip(axes, op.sizes(1), strict=True):
        added = dims.subtract(size, op.size(0, axis))
        low = dims.divide_down(added, 2)
        widths.append((axis, low, dims.subtract(added, low)))
    return Pad.of(op.input(), widths, "constant")
