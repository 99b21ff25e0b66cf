"""Ops on images, whose channels come last unless their `data_format` says otherwise."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from inspector.graph import dims
from inspector.graph.dims import Dim
from inspector.ops.arithmetic import as_dim
from inspector.ops.definition import Axes
from inspector.ops.errors import NotUnderstoodError
from inspector.ops.factors.rule import Mark
from inspector.ops.families.library import Layer, WeightedLayer
from inspector.ops.families.windows import (
    Convolution,
    Pool,
    Resample,
    TransposedConvolution,
    Windows,
    framework_layouts,
    same_padding,
    sliding_windows,
    window_output_size,
)
from inspector.ops.flops import NO_FLOPS, multiply_adds, per_element
from inspector.ops.shapes import check_lengths, replaced
from inspector.ops.values import AbstractValue
from inspector.readers.op_table import SourceOp
from inspector.readers.tensorflow.operators import choice, table


def channel_axis(op: SourceOp) -> int:
    layout = choice(op, "data_format", "NHWC", "NDHWC NCHW NCDHW")
    return 1 if layout.startswith("NC") else len(op.shape(at_least=1)) - 1


def spatial_axes(op: SourceOp) -> Axes:
    return tuple(axis for axis in range(1, op.rank()) if axis != channel_axis(op))


def windows(op: SourceOp, sizes: dict[int, Dim], dilations: str = "dilations") -> Windows:
    """One for every axis of the image. `sizes` are by axis, where they are not 1."""
    ones = (1,) * op.rank()
    padding = choice(op, "padding", "VALID", "SAME EXPLICIT")
    pads = op.get("explicit_paddings", ()) or (0, 0) * op.rank()
    each = sliding_windows(
        replaced(ones, sizes),
        op.get("strides", ones),
        (*pads[::2], *pads[1::2]),
        op.get(dilations, ()) or ones,
    )
    return tuple(map(same_padding, op.shape(), each)) if padding == "SAME" else each


def convolution_attributes(op: SourceOp, kernel_layout: str) -> dict[str, Any]:
    """`kernel_layout` has `*` for the spatial axes."""
    axes = spatial_axes(op)
    numbers = framework_layouts(op.rank(), kernel_layout, channel_axis(op) != 1)
    widths = [op.shape(1, op.rank())[axis] for axis in numbers["kernel_spatial_dims"]]
    each = windows(op, dict(zip(axes, widths, strict=True)))
    return numbers | {
        "window": tuple(each[axis] for axis in axes),
        "has_dynamic_padding": not all(isinstance(width, int) for width in widths),
    }


def grouped_convolution(op: SourceOp, kernel_layout: str) -> Convolution:
    """The kernel may take only a part of the channels, and then there are several groups."""
    attributes = convolution_attributes(op, kernel_layout)
    taken = op.size(1, attributes["kernel_input_dim"])
    groups = dims.divide_exactly(op.size(0, channel_axis(op)), taken)
    return Convolution(**attributes, feature_group_count=groups if isinstance(groups, int) else 1)


@table.op("Conv2D Conv3D")
def convolution(op: SourceOp) -> Convolution:
    return grouped_convolution(op, "*IO")


@table.op("DepthwiseConv2dNative")
def depthwise_convolution(op: SourceOp) -> Convolution | WeightedLayer:
    """The kernel's last two axes are the channels, and the results that each one has."""
    *widths, channels, each = op.shape(1, 4)
    if each == 1 and isinstance(channels, int):
        return Convolution(**convolution_attributes(op, "*OI"), feature_group_count=channels)
    plain = Convolution(**convolution_attributes(op, "*IO"))
    kernel = op.like((*widths, channels, dims.multiply(channels, each)))
    (result,) = plain.result_types([op.input(), kernel])
    work = multiply_adds(*result.dims, *widths)
    return WeightedLayer(results=(result,), links=op.aligned([0]), work=work)


def transposed(op: SourceOp, kernel_layout: str) -> TransposedConvolution:
    """The last input is the shape of the result."""
    shape = op.sizes(max(len(op.inputs) - 1, 2))
    attributes = convolution_attributes(op, kernel_layout)
    if len(shape) == op.rank() - 2:
        return TransposedConvolution(**attributes, output_sizes=shape)
    check_lengths(op.rank(), input_sizes=shape)
    taken = op.size(1, attributes["kernel_output_dim"])
    groups = dims.divide_exactly(shape[channel_axis(op)], taken)
    return TransposedConvolution(
        **attributes,
        output_sizes=tuple(shape[axis] for axis in spatial_axes(op)),
        stated_shape=shape,
        feature_group_count=groups if isinstance(groups, int) else 1,
    )


@table.op("Conv2DBackpropInput Conv3DBackpropInputV2", data=2, last=(1, 0))
def transposed_convolution(op: SourceOp) -> TransposedConvolution:
    return transposed(op, "*OI")


@table.op("AvgPool AvgPool3D MaxPool MaxPool3D")
def pool(op: SourceOp) -> Pool:
    channel_axis(op)  # The lists are by axis whatever the layout, if it is one of the usual two.
    check_lengths(op.rank(), ksize=op.require("ksize", Axes))
    return Pool(window=windows(op, dict(enumerate(op.require("ksize", Axes)))))


def _over_windows(op: SourceOp, widths: Sequence[Dim], channels: Dim) -> AbstractValue:
    each = windows(op, dict(zip((1, 2), widths, strict=True)), "rates")
    return op.like((*map(window_output_size, op.shape(0, 4)[:3], each), channels))


@table.op("Dilation2D")
def dilate(op: SourceOp) -> Layer:
    result = _over_windows(op, op.shape(1, 3)[:2], op.size(0, -1))
    links = (*op.aligned([0]), op.link({0: 3, 1: 2}, {0: 3}))
    work = per_element((*result.dims, *op.shape(1)[:2]), 2)
    return Layer(results=(result,), links=links, work=work)


@table.op("ExtractImagePatches")
def patches(op: SourceOp) -> Layer:
    check_lengths(4, ksizes=(sizes := op.require("ksizes", Axes)))
    result = _over_windows(op, sizes[1:3], dims.multiply(op.size(0, -1), math.prod(sizes)))
    return Layer(results=(result,), links=op.aligned([0]), work=NO_FLOPS)


@table.op("ResizeArea ResizeBicubic ResizeBilinear ResizeNearestNeighbor ScaleAndTranslate", data=1)
def resize(op: SourceOp) -> Resample:
    dtype = None if op.name == "ResizeNearestNeighbor" else "float32"
    return Resample(dimensions=(1, 2), sizes=op.sizes(1), dtype=dtype)


def _resized(op: SourceOp, rows: Dim, sizes: int) -> AbstractValue:
    check_lengths(2, size=op.sizes(sizes))
    return op.like((rows, *op.sizes(sizes), op.shape(0, 4)[3]))


@table.op("CropAndResize")
def crop_and_resize(op: SourceOp) -> Layer:
    """Each box says which image it is cut from, so whether rows stay apart depends on data."""
    result = _resized(op, op.size(1, 0), 3).with_dtype("float32")
    images = op.link({0: 0}, {}, mark=Mark.BLOCKED)
    links = (images, *op.aligned([0], (1, 2)), *op.aligned([3]))
    return Layer(results=(result,), links=links, work=per_element(result.dims, 8))


@table.op("ImageProjectiveTransformV2 ImageProjectiveTransformV3")
def project(op: SourceOp) -> Layer:
    result = _resized(op, op.size(0, 0), 2)
    links = (op.link({0: 0}, {0: 0}, {1: 0}), *op.aligned([3]))
    return Layer(results=(result,), links=links, work=per_element(result.dims, 8))


@table.op("AdjustContrastv2 AdjustHue AdjustSaturation HSVToRGB RGBToHSV")
def recolour(op: SourceOp) -> Layer:
    """Contrast is relative to the mean of each channel, and the others mix a pixel's channels."""
    last = op.rank() - 1
    kept = [*range(last - 2), last] if op.name == "AdjustContrastv2" else range(last)
    return Layer(results=(op.like(),), links=op.aligned(kept), work=per_element(op.shape(), 8))


@table.op("NonMaxSuppressionV2 NonMaxSuppressionV3 NonMaxSuppressionV4 NonMaxSuppressionV5")
def suppress(op: SourceOp) -> Layer:
    is_padded = op.get("pad_to_max_output_size", False)
    indices = AbstractValue("int32", (as_dim(op.scalar(2)) if is_padded else None,))
    scores = [op.like(indices.shape)] if op.name.endswith("5") else []
    return Layer(results=(indices, *scores, indices.with_shape(())))


@table.op("CombinedNonMaxSuppression")
def suppress_in_each_image(op: SourceOp) -> Layer:
    rows, count = op.size(0, 0), None if op.get("pad_per_class", False) else as_dim(op.scalar(3))
    each = op.like((rows, count))
    results = (op.like((rows, count, 4)), each, each, AbstractValue("int32", (rows,)))
    return Layer(results=results, links=op.aligned([0], (0, 1), range(4)))


@table.op("DecodeBmp DecodeImage DecodeJpeg DecodePng")
def decode(op: SourceOp) -> Layer:
    if op.name == "DecodeImage" and op.get("expand_animations", True):
        raise NotUnderstoodError(
            "it may decode an animated GIF, which has one more axis than a still image"
        )
    return Layer(results=(AbstractValue("uint8", (None, None, op.get("channels", 0) or None)),))
