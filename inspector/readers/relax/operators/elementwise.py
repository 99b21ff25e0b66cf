"""Ops that treat each element alone, and ops that make tensors."""

from __future__ import annotations

from functools import partial
from typing import TypeAlias

from inspector.graph.dims import Size
from inspector.graph.types import Opaque
from inspector.ops.definition import OpDef
from inspector.ops.families.elementwise import (
    Compare,
    Convert,
    Copy,
    Dropout,
    PerChannel,
    Pointwise,
    Select,
    Triangle,
)
from inspector.ops.families.library import Unknown
from inspector.ops.families.sources import Fill, Range, ShapeOf, arange
from inspector.ops.registry import definition_of
from inspector.ops.values import AbstractValue, normalise_axis
from inspector.readers.relax.operators.table import (
    NO_KERNEL,
    Decoded,
    ShapeArgument,
    dtype_or,
    given_shape,
    operator,
    same_dtype,
    without_rule,
)
from inspector.readers.relax.terms import Term
from inspector.readers.relax.types import shape_type

_MATHS = "abs acos acosh asin asinh atan atanh ceil cosh floor log rsqrt sign sinh sqrt square"
_UNARY = {name: name for name in (*_MATHS.split(), "tan", "tanh")} | {
    "cos": "cosine",
    "sin": "sine",
    "exp": "exponential",
    "sigmoid": "logistic",
    "negative": "negate",
    "round": "round_nearest_even",
    "logical_not bitwise_not": "not",
    "isnan": "is_nan",
    "isinf": "is_inf",
    "isfinite": "is_finite",
    "trunc": "pointwise",
}
_ARITHMETIC = "add subtract multiply divide floor_divide power maximum minimum atan2"
BINARY = {
    **{name: name for name in _ARITHMETIC.split()},
    **{f"{how}_{name}": name for how in ("logical", "bitwise") for name in ("and", "or", "xor")},
    **dict.fromkeys(("floor_mod", "mod"), "remainder"),
    "log_add_exp": "pointwise",
    "left_shift": "shift_left",
    "right_shift": "shift_right_arithmetic",
}
COMPARISONS = {
    "equal": "EQ",
    "not_equal": "NE",
    "less": "LT",
    "less_equal": "LE",
    "greater": "GT",
    "greater_equal": "GE",
}
Operand: TypeAlias = AbstractValue | Opaque | Size | float
_READS_ONLY_SHAPE = {"only_measured": 0}


def _unary(kind: str, x: AbstractValue) -> OpDef:
    return definition_of(kind)()


def _binary(kind: str, x1: AbstractValue, x2: Operand) -> OpDef:
    if not isinstance(x2, AbstractValue):  # A number, which is no operand.
        return Pointwise()
    return definition_of(kind)(dtype=same_dtype([x1, x2]))


def _compare(direction: str, x1: AbstractValue, x2: Operand) -> OpDef:
    return (
        Compare(direction=direction) if isinstance(x2, AbstractValue) else Pointwise(dtype="bool")
    )


for _name, _kind in _UNARY.items():
    operator(_name, "tir_{}")(partial(_unary, _kind))
for _name, _kind in BINARY.items():
    operator(_name)(partial(_binary, _kind))
for _name, _direction in COMPARISONS.items():
    operator(_name)(partial(_compare, _direction))

_activation = partial(_unary, "activation")
operator("erf")(partial(_unary, "erf"))
operator("nn.relu nn.gelu nn.gelu_tanh nn.silu nn.selu nn.softplus")(_activation)
operator("nn.leakyrelu", "leaky_relu")(_activation)
operator("nn.relu6", "tir_clip")(_activation)
operator("clip", "tir_clip")(partial(_unary, "pointwise"))
operator("tril triu", data=1)(partial(_unary, "triangle"))


@operator("astype", "cast")
def astype(x: AbstractValue, dtype: Term) -> Convert:
    return Convert(dtype=dtype_or(dtype, x))


@operator("where")
def where(condition: AbstractValue, x1: AbstractValue, x2: AbstractValue) -> Select:
    return Select(dtype=same_dtype([x1, x2]))


@operator("ewise_fma")
def multiply_and_add(x1: AbstractValue, x2: AbstractValue, x3: AbstractValue) -> Decoded:
    return Decoded(Pointwise(), NO_KERNEL)


@operator("grad.no_grad grad.start_checkpoint grad.end_checkpoint")
@operator("to_vdevice hint_on_device builtin.stop_lift_params")
def annotate(x: AbstractValue) -> Decoded:
    return Decoded(Copy(), NO_KERNEL)


@operator("wrap_param")
def wrap_param(x: AbstractValue, dtype: Term = "float32") -> Decoded:
    return Decoded(Convert(dtype=dtype_or(dtype, x)), NO_KERNEL)


@operator("nn.dropout")
def dropout(x: AbstractValue) -> Dropout:
    return Dropout(mask_dtype=x.dtype)


@operator("nn.prelu")
def prelu(x: AbstractValue, alpha: AbstractValue, axis: int = 1) -> PerChannel:
    return PerChannel(dimension=normalise_axis(axis, x.rank))


def _quantize(
    x: AbstractValue, scale: Term, zero_point: Term, axis: int = -1, *, out_dtype: str
) -> PerChannel:
    return PerChannel(dtype=out_dtype, dimension=axis % max(x.rank, 1))


operator("quantize")(partial(_quantize, out_dtype="int8"))
operator("dequantize")(partial(_quantize, out_dtype="float32"))


@operator("zeros ones")
def zeros(shape: ShapeArgument, dtype: str) -> Fill:
    return Fill(dtype=dtype, shape=given_shape(shape))


@operator("full")
def full(shape: ShapeArgument, fill_value: AbstractValue, dtype: Term = None) -> Fill:
    return zeros(shape, dtype_or(dtype, fill_value))


@operator("zeros_like", "zeros")
@operator("ones_like", "ones")
def zeros_like(x: AbstractValue, dtype: Term = None) -> Decoded:
    return Decoded(Pointwise(dtype=dtype_or(dtype, x)), _READS_ONLY_SHAPE)


@operator("full_like", "full")
def full_like(x: AbstractValue, fill_value: Term, dtype: Term = None) -> Decoded:
    return zeros_like(x, dtype)


@operator("eye")
def eye(n: Size, m: Size | None = None, k: Term = 0, dtype: str = "float32") -> Unknown:
    return without_rule(dtype, (n, n if m is None else m))


@operator("eye_like", data=1)
def eye_like(x: AbstractValue, k: Term = 0, dtype: Term = None) -> Decoded:
    return Decoded(Triangle(dtype=dtype_or(dtype, x)), _READS_ONLY_SHAPE)


@operator("hamming_window", data=0)
def window(window_size: Size, periodic: Term, alpha: Term, beta: Term, dtype: str) -> Range:
    return Range(dtype=dtype, shape=(window_size,))


@operator("arange")
def count(
    start: Size | float, end: Size | float | None = None, step: Size | float = 1, dtype: Term = None
) -> Decoded:
    bounds = (0, start, step) if end is None else (start, end, step)
    default = "float32" if any(isinstance(bound, float) for bound in bounds) else "int64"
    is_static = all(isinstance(bound, int | float) for bound in bounds)
    facts = {"no_kernel": "TVM makes it a constant"} if is_static else {}
    return Decoded(arange(*bounds, str(dtype or default)), facts)


@operator("shape_of")
def shape_of(x: AbstractValue) -> Decoded:
    return Decoded(ShapeOf(), type=shape_type(x.shape))


@operator("shape_to_tensor")
def shape_to_tensor(sizes: ShapeArgument) -> Unknown:
    held = given_shape(sizes)
    return without_rule("int64", (None if held is None else len(held),))


@operator("tensor_to_shape")
def tensor_to_shape(x: AbstractValue) -> Decoded:
    rank = (x.shape or (None,))[0]
    held = (None,) * rank if isinstance(rank, int) and rank < 256 else None
    return Decoded(Unknown(), type=shape_type(held))


@operator("size")
def size(x: AbstractValue) -> Unknown:
    return without_rule("int64", ())
