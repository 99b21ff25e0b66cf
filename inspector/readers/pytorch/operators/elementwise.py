"""Operators that treat each element alone, and arithmetic on Python's scalars."""

from __future__ import annotations

import math

from inspector.graph.types import element_bits, element_kind
from inspector.ops.definition import OpDef
from inspector.ops.families.elementwise import (
    BitcastConvert,
    Clip,
    Compare,
    Convert,
    Copy,
    Dropout,
    PerChannel,
    Pointwise,
    Remainder,
    Select,
)
from inspector.ops.families.library import Layer
from inspector.ops.families.sources import Random
from inspector.ops.registry import definition_of
from inspector.readers.pytorch.operators.table import AtenOp, aten


def _by_name(kinds: dict[str, str]) -> dict[str, str]:
    return {name: kind for names, kind in kinds.items() for name in names.split()}


_SAME_NAME = """
    abs acos acosh asin asinh atan atanh ceil cosh digamma erf erfc floor lgamma log reciprocal
    rsqrt sign sinh sqrt square tan tanh
"""
_UNARY = {name: name for name in _SAME_NAME.split()} | _by_name(
    {
        "cos": "cosine",
        "erfinv": "erf_inv",
        "exp": "exponential",
        "expm1": "exponential_minus_one",
        "isfinite": "is_finite",
        "isinf": "is_inf",
        "isnan": "is_nan",
        "log1p": "log_plus_one",
        "neg negative": "negate",
        "sigmoid special_expit": "logistic",
        "sin": "sine",
        """celu elu gelu hardshrink hardsigmoid hardswish hardtanh leaky_relu log_sigmoid mish relu
        relu6 selu silu softplus softshrink threshold""": "activation",
    }
)
_ARITHMETIC = _by_name(
    {
        "add": "add",
        "sub subtract rsub": "subtract",
        "mul multiply": "multiply",
        "div divide true_divide truediv": "divide",
        "floor_divide floordiv": "floor_divide",
        "remainder mod": "remainder",
        "pow": "power",
        "maximum max sym_max": "maximum",
        "minimum min sym_min": "minimum",
        "atan2 arctan2": "atan2",
        "bitwise_and logical_and __and__ and_": "and",
        "bitwise_or logical_or __or__ or_": "or",
        "bitwise_xor logical_xor __xor__ xor": "xor",
        "bitwise_not logical_not sym_not": "not",
    }
)
_DIRECTIONS = _by_name(
    {
        "eq": "EQ",
        "ne not_equal": "NE",
        "lt less": "LT",
        "le less_equal": "LE",
        "gt greater": "GT",
        "ge greater_equal": "GE",
    }
)
_POINTWISE = """
    absolute addcdiv addcmul angle arccos arccosh arcsin arcsinh arctan arctanh bitwise_left_shift
    bitwise_right_shift __lshift__ __rshift__ complex conj _conj
    conj_physical _conj_physical copysign deg2rad exp2 fix float_power fmax fmin fmod frac frexp gcd
    heaviside hypot i0 igamma igammac imag isclose isneginf isposinf isreal lcm ldexp lerp log10
    log2 logaddexp logaddexp2 logit mvlgamma nan_to_num _neg_view nextafter polar polygamma
    _prelu_kernel rad2deg real round sgn signbit sinc trunc xlogy fill zero copy _add_relu
    dequantize fake_quantize_per_tensor_affine fake_quantize_per_tensor_affine_cachemask
    _fake_quantize_per_tensor_affine_cachemask_tensor_qparams quantize_per_tensor int_repr
    elu_backward gelu_backward hardsigmoid_backward hardswish_backward hardtanh_backward
    leaky_relu_backward native_dropout_backward sigmoid_backward silu_backward softplus_backward
    tanh_backward threshold_backward
"""
_SPECIAL = """
    airy_ai bessel_j0 bessel_j1 bessel_y0 bessel_y1 chebyshev_polynomial_t chebyshev_polynomial_u
    chebyshev_polynomial_v chebyshev_polynomial_w digamma entr erf erfc erfcx erfinv exp2 expm1
    gammainc gammaincc gammaln hermite_polynomial_h hermite_polynomial_he i0 i0e i1 i1e
    laguerre_polynomial_l legendre_polynomial_p log1p log_ndtr logit modified_bessel_i0
    modified_bessel_i1 modified_bessel_k0 modified_bessel_k1 multigammaln ndtr ndtri polygamma psi
    round scaled_modified_bessel_k0 scaled_modified_bessel_k1 shifted_chebyshev_polynomial_t
    shifted_chebyshev_polynomial_u shifted_chebyshev_polynomial_v shifted_chebyshev_polynomial_w
    sinc spherical_bessel_j0 xlog1py xlogy zeta
"""


@aten.op(_POINTWISE)
@aten.op(" ".join(f"special_{name}" for name in _SPECIAL.split()))
@aten.op("quantize_per_tensor dequantize_per_tensor", namespace="quantized_decomposed")
def pointwise(op: AtenOp) -> Pointwise:
    return Pointwise()


@aten.op(" ".join(_UNARY))
def unary(op: AtenOp) -> OpDef:
    return definition_of(_UNARY[op.name])() if len(op.present) == 1 else Pointwise()


@aten.op(
    """add sub subtract mul multiply div divide true_divide floor_divide remainder maximum minimum
    max.other min.other atan2 arctan2 bitwise_and logical_and __and__ bitwise_or logical_or __or__
    bitwise_xor logical_xor __xor__ bitwise_not logical_not""",
    "self other",
)
@aten.op("rsub", "other self")
@aten.op("pow", "self exponent")
@aten.op("add sub mul div pow maximum minimum remainder", "self other", namespace="prims")
def arithmetic(op: AtenOp) -> OpDef:
    """It has a kind of its own only where that kind folds as PyTorch would compute."""
    kind, rounding = _ARITHMETIC[op.name], op.get("rounding_mode", "")
    elements = {element_kind(x.dtype) for x in (*map(op.input, op.present), op.result)}
    is_plain = len(op.present) == (1 if kind == "not" else 2) and op.attributes.get("alpha", 1) == 1
    if not is_plain or len(elements) > 1 or (rounding == "trunc" and elements != {"integer"}):
        return Pointwise()
    if kind == "remainder":
        return Remainder(is_floored=True)
    return definition_of("floor_divide" if rounding == "floor" else kind)()


@aten.op("clamp clamp_max clamp_min clip")
def clip(op: AtenOp) -> Clip:
    """A bound that is a tensor or a size is an operand, whose value is not known."""
    if len(op.present) > 1 or op.size_count:
        return Clip()
    return Clip(low=op.attributes.get("min", -math.inf), high=op.attributes.get("max", math.inf))


@aten.op(" ".join(_DIRECTIONS), "self other")
def compare(op: AtenOp) -> Compare | Pointwise:
    is_mixed = len({element_kind(op.input(index).dtype) for index in op.present}) > 1
    return Pointwise() if is_mixed else Compare(direction=_DIRECTIONS[op.name])


def scalar_function(op: AtenOp) -> OpDef:
    """A function of `operator`, `math` or `torch` on Python numbers, such as sizes."""
    if op.name in _DIRECTIONS and len(op.present) == 2:
        return compare(op)
    return arithmetic(op) if op.name in _ARITHMETIC else Pointwise()


@aten.op("where.self where.ScalarOther where.ScalarSelf where.Scalar", "condition self other")
@aten.op("masked_fill", "mask value self")
def select(op: AtenOp) -> Select:
    return Select()


@aten.op(
    "alias data detach lift lift_fresh lift_fresh_copy requires_grad_ resolve_conj resolve_neg"
)
@aten.op("clone _lazy_clone _pin_memory pin_memory positive")
@aten.op("contiguous", aliases=False)  # It is traced only where it has to copy.
@aten.op("device_put view_of", namespace="prims")
def copy(op: AtenOp) -> Copy:
    return Copy()


@aten.op("to type_as", like="other", aliases=True)
@aten.op("_to_copy chalf _autocast_to_full_precision _autocast_to_reduced_precision")
@aten.op("scalar_tensor", "s")
@aten.op("convert_element_type", namespace="prims")
def convert(op: AtenOp) -> Convert:
    return Convert()


@aten.op("view.dtype")
def reinterpret(op: AtenOp) -> BitcastConvert | Layer:
    if element_bits(op.input().dtype) == element_bits(op.result.dtype):
        return BitcastConvert()
    return op.described("..._ -> ..._")


@aten.op("dropout alpha_dropout feature_dropout feature_alpha_dropout", aliases=True)
@aten.op("native_dropout")
def dropout(op: AtenOp) -> Dropout | Random:
    trains = op.attributes.get("train", True) is not False and op.attributes.get("p") != 0
    return Random() if trains else Dropout()


@aten.op("rrelu rrelu_with_noise rrelu_with_noise_functional")
def randomly_leaky(op: AtenOp) -> Pointwise | Random:
    return Random() if op.flag("training") else Pointwise()


@aten.op("log_sigmoid_forward")
def log_sigmoid(op: AtenOp) -> Layer:
    return op.described("... -> ..., ...")


@aten.op("prelu")
@aten.op("fake_quantize_per_channel_affine quantize_per_channel")
@aten.op("quantize_per_channel dequantize_per_channel", namespace="quantized_decomposed")
def per_channel(op: AtenOp) -> PerChannel:
    return PerChannel(dimension=op.dim("axis") if "axis" in op.attributes else 1)
