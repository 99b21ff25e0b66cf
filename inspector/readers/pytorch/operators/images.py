"""Operators on images and signals, whose axes are (row, channel, spatial...).

Most also take one image without its first axis, so they count the spatial axes from the end.
"""

from __future__ import annotations

import re
from itertools import product

from inspector.graph.types import Shape
from inspector.ops.definition import Axes
from inspector.ops.families.layout import DepthToSpace
from inspector.ops.families.library import Layer, WeightedLayer
from inspector.ops.families.sources import Random
from inspector.ops.families.windows import (
    AdaptivePool,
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
from inspector.ops.flops import multiply_adds
from inspector.readers.pytorch.operators.table import AtenOp, aten

aten.describe(
    {
        "grid_sampler grid_sampler_2d grid_sampler_3d": "nc*, n* -> nc*",
        "channel_shuffle native_channel_shuffle": "n* -> n*",
        "conv_tbc": "_n_ -> _n_",
        "max_unpool2d": "...__, ...__ -> ...__",
        "max_unpool3d": "...___, ...___ -> ...___",
    }
)


def _for_each_rank(patterns: str) -> str:
    """`pool{}d` stands for `pool1d`, `pool2d` and `pool3d`."""
    return " ".join(name.format(rank) for name, rank in product(patterns.split(), "123"))


def _spatial_axes(op: AtenOp) -> Axes:
    found = re.search(r"([123])d", op.name)
    count = int(found[1]) if found else 2
    return tuple(range(len(op.shape(at_least=count)) - count, op.rank()))


def _windows(op: AtenOp, kernel: Shape, strides: Axes) -> Windows:
    count, sides = len(kernel), op.shape(at_least=len(kernel))[op.rank() - len(kernel) :]
    mode = op.attributes.get("padding")
    padding = (0,) * count if isinstance(mode, str) else op.integers("padding", count)
    dilations = op.integers("dilation", count) or (1,) * count
    windows = sliding_windows(kernel, strides, padding * 2, dilations)
    if mode == "same":
        return tuple(map(same_padding, sides, windows))
    return tuple(map(ceil_padding, sides, windows)) if op.flag("ceil_mode") else windows


@aten.op(_for_each_rank("conv{}d conv_transpose{}d"))
@aten.op("convolution _convolution _convolution_mode convolution_overrideable")
def convolution(op: AtenOp) -> Convolution | WeightedLayer:
    kernel = op.shape(1, at_least=2)[2:]
    if op.rank() != op.rank(1):
        work = multiply_adds(*op.result.dims, *op.shape(1)[1:])
        return WeightedLayer(work=work)
    is_transposed = "transpose" in op.name or op.flag("transposed")
    attributes = framework_layouts(op.rank(), "IO*" if is_transposed else "OI*")
    attributes["window"] = _windows(op, kernel, op.integers("stride", len(kernel)))
    attributes["feature_group_count"] = op.require("groups")
    if not is_transposed:
        return Convolution(**attributes)
    extras = op.integers("output_padding", len(kernel))
    return TransposedConvolution(**attributes).with_output_padding(extras)


@aten.op(_for_each_rank("avg_pool{}d max_pool{}d max_pool{}d_with_indices"))
def pool(op: AtenOp) -> Pool:
    axes = _spatial_axes(op)
    kernel = op.integers("kernel_size", len(axes))
    windows = _windows(op, kernel, op.integers("stride", len(axes)) or kernel)
    return Pool.of(op.input(), dict(zip(axes, windows, strict=False)))


@aten.op(_for_each_rank("adaptive_avg_pool{}d adaptive_max_pool{}d"), sizes="output_size")
@aten.op("_adaptive_avg_pool2d _adaptive_avg_pool3d", sizes="output_size")
def adaptive_pool(op: AtenOp) -> AdaptivePool:
    axes = _spatial_axes(op)
    return AdaptivePool(dimensions=axes, sizes=tuple(map(op.result.size, axes)))


@aten.op("fractional_max_pool2d fractional_max_pool3d")
def random_pool(op: AtenOp) -> Random:
    return Random()


@aten.op(
    _for_each_rank("upsample_nearest{}d _upsample_nearest_exact{}d")
    + """ upsample_linear1d upsample_bilinear2d upsample_bicubic2d upsample_trilinear3d
    _upsample_bilinear2d_aa _upsample_bicubic2d_aa _upsample_lanczos2d_aa""",
    sizes="output_size",
)
def resize(op: AtenOp) -> Resample:
    axes = _spatial_axes(op)
    return Resample(dimensions=axes, sizes=tuple(map(op.result.size, axes)))


@aten.op("pixel_shuffle pixel_unshuffle")
def move_blocks(op: AtenOp) -> DepthToSpace:
    is_inverse = op.name == "pixel_unshuffle"
    return DepthToSpace(
        block=op.require("downscale_factor" if is_inverse else "upscale_factor"),
        channel_dim=op.rank() - 3,
        spatial_dims=_spatial_axes(op),
        is_inverse=is_inverse,
    )


@aten.op("im2col col2im", sizes="output_size")
def patches(op: AtenOp) -> Layer:
    image = op.input() if op.name == "im2col" else op.result
    return op.described("n* -> n*" if image.rank == 4 else " -> ")


@aten.op("affine_grid_generator", sizes="size")
def affine_grid(op: AtenOp) -> SamplingGrid:
    return SamplingGrid(target_shape=op.extents("size"))
