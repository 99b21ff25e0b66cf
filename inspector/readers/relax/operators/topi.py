"""The TOPI functions that `R.emit_te` makes kernels of. Most do what the like-named op does."""

from __future__ import annotations

from dataclasses import replace

from inspector.graph.dims import multiply
from inspector.ops.definition import OpDef
from inspector.ops.families.contractions import Matmul
from inspector.ops.families.layout import Squeeze
from inspector.ops.shapes import check_lengths
from inspector.ops.values import AbstractValue
from inspector.readers.relax.operators import layers, layout, windows
from inspector.readers.relax.operators.table import (
    OPERATORS,
    Decoded,
    Ints,
    Operator,
    ShapeArgument,
    SizeOrSizes,
    operator,
    several,
)
from inspector.readers.relax.terms import Term

_RENAMED = {
    "topi.cast": "R.astype",
    "topi.concatenate": "R.concat",
    "topi.transpose": "R.permute_dims",
    "topi.nn.leaky_relu": "R.nn.leakyrelu",
    "topi.nn.flatten": "R.nn.batch_flatten",
    "topi.nn.add": "R.add",
    "topi.nn.conv2d_nchw": "R.nn.conv2d",
    "topi.identity": "R.nn.relu",
}
_OTHER_ARGUMENTS = ("topi.full", "topi.one_hot", "topi.nn.batch_norm")
"""These have a namesake that takes different arguments."""


def find_topi(name: str) -> Operator | None:
    if name in OPERATORS or name in _OTHER_ARGUMENTS or not name.startswith("topi."):
        return OPERATORS.get(name)
    like = OPERATORS.get(_RENAMED.get(name) or f"R{name.removeprefix('topi')}")
    return like and replace(like, kernel=name.rpartition(".")[2])


@operator("squeeze", module="topi")
def squeeze(x: AbstractValue, axis: Ints | None = None) -> OpDef:
    """Unlike `R.squeeze`, it takes a symbolic size not to be 1."""
    ones = tuple(a for a, size in enumerate(x.dims) if size == 1)
    return Squeeze(dimensions=ones) if axis is None else layout.squeeze(x, axis)


@operator("expand_dims", module="topi")
def expand_dims(x: AbstractValue, axis: int, num_newaxis: int = 1) -> OpDef:
    first = axis % (x.rank + 1)
    return layout.expand_dims(x, tuple(range(first, first + min(num_newaxis, 64))))


@operator("matmul", module="topi")
def matmul(
    a: AbstractValue, b: AbstractValue, transp_a: Term = False, transp_b: Term = False
) -> Matmul:
    return layers.matmul(a, b).replace(transposed=(bool(transp_a), bool(transp_b)))


@operator("nn.matmul", module="topi")
def matmul_with_bias(
    a: AbstractValue,
    b: AbstractValue,
    bias: Term = None,
    out_dtype: Term = None,
    transpose_a: Term = False,
    transpose_b: Term = False,
) -> Matmul:
    return matmul(a, b, transpose_a, transpose_b)


@operator("nn.dense nn.batch_matmul", module="topi")
def dense(x: AbstractValue, weight: AbstractValue, *, transpose_b: Term = True) -> Matmul:
    return matmul(x, weight, transp_b=transpose_b)


@operator("nn.conv2d", module="topi")
def conv2d(
    x: AbstractValue,
    weight: AbstractValue,
    strides: Ints,
    padding: Ints,
    dilation: Ints,
    data_layout: str = "",
) -> Decoded:
    layouts = data_layout, "HWIO" if data_layout == "NHWC" else ""
    return windows.convolution("HW", x, weight, strides, padding, dilation, 1, *layouts)


@operator("nn.pool2d", module="topi")
def pool2d(
    x: AbstractValue,
    kernel: Ints,
    stride: Ints,
    dilation: Ints,
    padding: Ints,
    pool_type: Term,
    ceil_mode: Term = False,
    layout: str = "",
) -> Decoded:
    return windows.pool("HW", x, kernel, stride, padding, dilation, ceil_mode, layout=layout)


@operator("image.resize2d", "resize", module="topi", data=1)
def resize2d(x: AbstractValue, roi: Term, size: ShapeArgument, layout: str = "") -> OpDef:
    return windows.resize("HW", x, size, layout=layout)


@operator("nn.upsampling", "resize", module="topi")
def upsampling(x: AbstractValue, scale_h: int, scale_w: int, layout: str = "NCHW") -> OpDef:
    resized = windows.resize("HW", x, (), layout=layout)
    sizes = map(multiply, map(x.size, resized.dimensions), (scale_h, scale_w))
    return resized.replace(sizes=tuple(sizes))


@operator("nn.pad", module="topi", data=1)
def pad(x: AbstractValue, pad_before: Ints, pad_after: Ints | None = None) -> Decoded:
    lows, highs = several(pad_before), several(pad_after or pad_before)
    check_lengths(len(lows), pad_after=highs)
    return layout.pad(x, tuple(width for pair in zip(lows, highs, strict=True) for width in pair))


@operator("strided_slice", module="topi")
def strided_slice(
    x: AbstractValue,
    begin: SizeOrSizes,
    end: SizeOrSizes,
    strides: SizeOrSizes | None = None,
    axes: Ints | None = None,
) -> Decoded:
    axes = axes or tuple(range(len(several(begin))))
    return layout.strided_slice(x, axes, begin, end, strides, assume_inbound=True)
