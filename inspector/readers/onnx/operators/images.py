"""Operators on images and signals, whose axes are (row, channel, spatial...)."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from typing import Any

from inspector.graph import dims
from inspector.graph.dims import Dim
from inspector.graph.types import Shape
from inspector.ops.definition import Axes
from inspector.ops.errors import InvalidOpError
from inspector.ops.families.layout import DepthToSpace
from inspector.ops.families.library import Layer, Unknown, WeightedLayer
from inspector.ops.families.reductions import ReduceAxes
from inspector.ops.families.windows import (
    Convolution,
    Pool,
    Resample,
    SamplingGrid,
    TransposedConvolution,
    Windows,
    ceil_padding,
    framework_layouts,
    same_padding,
    sliding_windows,
)
from inspector.ops.promotion import Promotion
from inspector.ops.shapes import check_lengths, replaced
from inspector.ops.values import Element
from inspector.readers.onnx.operators import blocked, runtime, standard
from inspector.readers.op_table import SourceOp


def _spatial_axes(op: SourceOp) -> Axes:
    rank = len(op.shape(at_least=2))
    is_last = op.get("channels_last", 0) or op.name.startswith("Nhwc")
    return tuple(range(1, rank - 1) if is_last else range(2, rank))


def _windows(op: SourceOp, kernel: Sequence[Dim]) -> Windows:
    sides = [op.size(0, axis) for axis in _spatial_axes(op)]
    check_lengths(len(sides), kernel_shape=kernel)
    ones, zeros = (1,) * len(sides), (0,) * 2 * len(sides)
    strides, dilations = (op.get(name, ()) or ones for name in ("strides", "dilations"))
    windows = sliding_windows(kernel, strides, op.get("pads", ()) or zeros, dilations)
    if op.get("auto_pad", "").startswith("SAME"):
        return tuple(map(same_padding, sides, windows))
    return tuple(map(ceil_padding, sides, windows)) if op.get("ceil_mode", 0) else windows


def _convolution_attributes(op: SourceOp, kernel: int, kernel_layout: str) -> dict[str, Any]:
    """`kernel_layout` has `*` for the spatial axes."""
    numbers = framework_layouts(op.rank(), kernel_layout, _spatial_axes(op)[:1] == (1,))
    widths = [op.size(kernel, axis) for axis in numbers["kernel_spatial_dims"]]
    window = _windows(op, op.get("kernel_shape", ()) or widths)
    return numbers | {"window": window, "feature_group_count": op.get("group", 1)}


@standard.op("Conv")
def convolution(op: SourceOp) -> Convolution:
    Promotion.NONE.unify(op.input(), *map(op.input, op.present))
    return Convolution(**_convolution_attributes(op, 1, "OI*"))


_BY_ROW = {"Conv": (0, 3), "FusedConv": (0, 3), "NhwcFusedConv": (0, 3), "DeformConv": (0, 2, 4)}
"""The inputs that have a row for each of the image's."""


@standard.op("ConvInteger DeformConv QLinearConv")
@runtime.op("FusedConv NhwcConv NhwcFusedConv")
@blocked.op("Conv")
def other_convolution(op: SourceOp) -> WeightedLayer:
    kernel = 3 if op.name == "QLinearConv" else 1
    layout = "O*I" if op.name.startswith("Nhwc") else "OI*"
    plain = Convolution(**_convolution_attributes(op, kernel, layout))
    # Blocked layouts pad the channels, so their count is not checked.
    image = op.like(replaced(op.shape(), {plain.input_feature_dim: None}))
    (result,) = plain.result_types([image, op.input(kernel)])
    return WeightedLayer(
        results=(result,),
        work=plain.products(result.dims, op.shape(kernel)),
        dtype="int32" if op.name == "ConvInteger" else op.input(7 if kernel == 3 else 0).dtype,
        links=op.aligned([0], _BY_ROW.get(op.name, (0,))),
    )


@standard.op("ConvTranspose")
def transposed_convolution(op: SourceOp) -> TransposedConvolution:
    definition = TransposedConvolution(**_convolution_attributes(op, 1, "IO*"))
    if stated := op.get("output_shape", ()):
        definition.output_sizes = stated[-len(definition.window) :]
    elif op.get("auto_pad", "").startswith("SAME"):
        strides = (window.stride for window in definition.window)
        definition.output_sizes = tuple(map(dims.multiply, op.shape()[2:], strides))
    return definition.with_output_padding(op.get("output_padding", ()))


@standard.op("AveragePool LpPool MaxPool", data=1)
@runtime.op("NhwcMaxPool QLinearAveragePool", data=1)
@blocked.op("AveragePool MaxPool")
def pool(op: SourceOp) -> Pool | Layer:
    windows = _windows(op, op.require("kernel_shape", Axes))
    plain = Pool.of(op.input(), dict(zip(_spatial_axes(op), windows, strict=True)))
    if not any(op.outputs[1:]):
        return plain
    # The indices of maxima count through the whole tensor, so they are not a row's own.
    (maxima,) = plain.result_types([op.input()])
    return Layer(results=(maxima, maxima.with_dtype("int64")), links=op.aligned([0, 1]))


@standard.op("GlobalAveragePool GlobalLpPool GlobalMaxPool")
@runtime.op("QLinearGlobalAveragePool", data=1)
@blocked.op("GlobalAveragePool GlobalMaxPool")
def global_pool(op: SourceOp) -> ReduceAxes:
    reducer = {"GlobalMaxPool": "maximum", "GlobalLpPool": "norm"}.get(op.name, "mean")
    return ReduceAxes(reducer=reducer, dimensions=_spatial_axes(op), keeps_axes=True)


@standard.op("MaxUnpool")
def unpool(op: SourceOp) -> Unknown:
    """Its indices count through the whole tensor, so they may point into any row."""
    windows = _windows(op, op.require("kernel_shape", Axes))
    sides = (
        dims.add(dims.multiply(size, w.stride), w.size - w.stride - w.low - w.high)
        for size, w in zip(op.shape()[2:], windows, strict=True)
    )
    return Unknown(results=(op.like(op.optional_sizes(2) or (*op.shape()[:2], *sides)),))


@standard.op("DepthToSpace SpaceToDepth")
def move_blocks(op: SourceOp) -> DepthToSpace:
    return DepthToSpace(
        block=op.require("blocksize"),
        channel_dim=1,
        spatial_dims=_spatial_axes(op),
        is_inverse=op.name == "SpaceToDepth",
    )


@standard.op("Resize Upsample", data=1)
@blocked.op("Upsample", data=1)
def resize(op: SourceOp) -> Resample:
    shape, axes = op.shape(), op.listed_axes()
    if sizes := op.optional_sizes(3):
        check_lengths(len(axes), sizes=sizes)
        changed = {a: s for a, s in zip(axes, sizes, strict=True) if s is None or s != shape[a]}
        if op.get("keep_aspect_ratio_policy", "stretch") != "stretch":
            changed = dict.fromkeys(axes)
    else:
        scales = op.elements(1 if op.name == "Upsample" or op.version < 11 else 2, "scales")
        check_lengths(len(axes), scales=scales)
        changed = {a: _scaled(shape[a], s) for a, s in zip(axes, scales, strict=True) if s != 1}
    if op.get("coordinate_transformation_mode", "") == "tf_crop_and_resize":
        region = op.elements(1)
        spans = zip(axes, region, region[len(axes) :], strict=False)
        changed = {axis: shape[axis] for axis, *span in spans if span != [0, 1]} | changed
    return Resample(
        dimensions=tuple(changed),
        sizes=tuple(changed.values()),
        given_sizes=tuple(zip(axes, sizes, strict=False)),
    )


def _scaled(size: Dim, scale: Element) -> Dim:
    if not isinstance(scale, int | float):
        return None
    if not 0 < scale < 1 << 32:
        raise InvalidOpError(f"a scale is {scale}")
    if isinstance(size, int):
        return int(array("f", [size * scale])[0])  # Runtimes multiply in single precision.
    numerator, denominator = scale.as_integer_ratio()
    return dims.divide_down(dims.multiply(size, numerator), denominator)


def _per_image(op: SourceOp, rest: Shape) -> Layer:
    return Layer(results=(op.like((op.size(0, 0), *rest)),), links=op.aligned([0]))


@blocked.op("ReorderInput")
def to_blocks(op: SourceOp) -> Layer:
    """The channels are padded to whole blocks, whose size depends on the processor."""
    return _per_image(op, (None, *(op.size(0, axis) for axis in _spatial_axes(op))))


@blocked.op("ReorderOutput")
def from_blocks(op: SourceOp) -> Layer:
    sides, channels = op.shape()[2:], op.require("channels")
    return _per_image(op, (*sides, channels) if op.get("channels_last", 0) else (channels, *sides))


@standard.op("Col2Im")
def columns_to_image(op: SourceOp) -> Layer:
    return _per_image(
        op, (dims.divide_down(op.size(0, 1), dims.product(op.sizes(2))), *op.sizes(1))
    )


@standard.op("GridSample")
def grid_sample(op: SourceOp) -> Layer:
    result = op.like([*op.shape()[:2], *op.shape(1)[1:-1]])
    points = (op.link({1: axis}, {0: axis + 1}) for axis in range(1, op.rank(1) - 1))
    return Layer(results=(result,), links=(*op.aligned([0], (0, 1)), *op.aligned([1]), *points))


@standard.op("AffineGrid", data=1)
def affine_grid(op: SourceOp) -> SamplingGrid:
    return SamplingGrid(target_shape=op.sizes(1))


@standard.op("MaxRoiPool RoiAlign")
def regions(op: SourceOp) -> Layer:
    sides = op.get("pooled_shape", ()) or (op.get("output_height", 1), op.get("output_width", 1))
    result = op.like([op.size(1, 0), op.size(0, 1), *sides])
    return Layer(results=(result,), links=(*op.aligned([0], (1, 2)), *op.aligned([1])))


@standard.op("ImageDecoder")
def decode(op: SourceOp) -> Layer:
    channels = 1 if op.get("pixel_format", "") == "Grayscale" else 3
    return Layer(results=(op.like([None, None, channels]),))
