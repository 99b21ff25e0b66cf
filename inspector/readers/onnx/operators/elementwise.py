"""Operators that treat each element alone."""

from __future__ import annotations

import math

from inspector.ops.arithmetic import as_dim
from inspector.ops.definition import Axes
from inspector.ops.factors.rule import Mark
from inspector.ops.families.elementwise import (
    BitcastConvert,
    Clip,
    Compare,
    Convert,
    Copy,
    Dropout,
    Elementwise,
    PerChannel,
    Pointwise,
    Remainder,
)
from inspector.ops.families.library import Layer
from inspector.ops.families.sources import Fill, Random
from inspector.ops.families.windows import Resample
from inspector.ops.registry import definition_of
from inspector.ops.values import AbstractValue
from inspector.readers.onnx.operators import runtime, standard
from inspector.readers.onnx.protos import TensorProto
from inspector.readers.onnx.tensors import dtype_of
from inspector.readers.op_table import SourceOp

_SAME_NAME = """
    Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cosh Erf Floor Log Not Reciprocal Sign Sinh Sqrt Tan
    Tanh
"""
for _name in _SAME_NAME.split():
    standard.add(_name, _name.lower())

for _names, _kind in {
    "BitwiseNot": "not",
    "Cos": "cosine",
    "Exp": "exponential",
    "Expm1": "exponential_minus_one",
    "Identity OptionalGetElement MemcpyFromHost MemcpyToHost": "copy",
    "IsInf": "is_inf",
    "IsNaN": "is_nan",
    "Log1p": "log_plus_one",
    "Neg": "negate",
    "Round": "round_nearest_even",
    "Sigmoid": "logistic",
    "Sin": "sine",
    "Where": "select",
    """Celu Elu Gelu HardSigmoid HardSwish LeakyRelu Mish ParametricSoftplus Relu ScaledTanh Selu
    Shrink Softplus Softsign Swish ThresholdedRelu""": "activation",
    "Affine BitShift GeGLU ImageScaler Mean PRelu Scale StringConcat SwiGLU": "pointwise",
}.items():
    standard.add(_names, _kind)

runtime.add("QuickGelu", "activation")
runtime.add(
    "BiasAdd BiasGelu FastGelu QLinearAdd QLinearLeakyRelu QLinearMul QLinearSigmoid", "pointwise"
)

_BINARY = {
    **{name: name.lower() for name in ("Add", "And", "Or", "Xor")},
    **{f"Bitwise{name}": name.lower() for name in ("And", "Or", "Xor")},
    "Div": "divide",
    "Mul": "multiply",
    "Pow": "power",
    "Sub": "subtract",
}
_VARIADIC = {"Max": "maximum", "Min": "minimum", "Sum": "add"}
_DIRECTIONS = {
    "Equal": "EQ",
    "Less": "LT",
    "LessOrEqual": "LE",
    "Greater": "GT",
    "GreaterOrEqual": "GE",
}


@standard.op(" ".join([*_BINARY, *_VARIADIC]))
def arithmetic(op: SourceOp) -> Pointwise | Elementwise:
    if op.name in _VARIADIC and len(op.inputs) != 2:
        return Pointwise()
    definition = definition_of((_BINARY | _VARIADIC)[op.name])
    assert issubclass(definition, Elementwise)
    return definition(broadcast_dimensions=_old_broadcast(op))


@standard.op("Mod")
def remainder(op: SourceOp) -> Remainder:
    return Remainder(is_floored=not op.get("fmod", 0))


@standard.op("Clip")
def clip(op: SourceOp) -> Clip:
    """Before opset 11, the bounds are attributes."""
    low, high = (
        op.input(index).item if op.has(index) else op.attributes.get(name, default)
        for index, name, default in ((1, "min", -math.inf), (2, "max", math.inf))
    )
    return Clip(low=low, high=high)


@standard.op(" ".join(_DIRECTIONS))
def compare(op: SourceOp) -> Compare:
    return Compare(direction=_DIRECTIONS[op.name], broadcast_dimensions=_old_broadcast(op))


def _old_broadcast(op: SourceOp) -> Axes | None:
    """Before opset 7, a node could say where its second input lies."""
    if op.get("broadcast", 0) and "axis" in op.attributes:
        return tuple(range(op.axis(), op.axis() + op.rank(1)))
    return None


@standard.op("Optional")
def optional(op: SourceOp) -> Copy | Fill:
    return Copy() if op.present else Fill()


@standard.op("RegexFullMatch")
def matches(op: SourceOp) -> Pointwise:
    return Pointwise(dtype="bool")


@runtime.op("QLinearWhere")
def quantised_where(op: SourceOp) -> Pointwise:
    return Pointwise(dtype=op.input(1).dtype)


@standard.op("Cast")
def convert(op: SourceOp) -> Convert:
    to = op.require("to", int | str)
    if isinstance(to, str):  # Before opset 6 it is the name.
        to = dict(TensorProto.DataType.items()).get(to, 0)
    return Convert(dtype=dtype_of(to))


@standard.op("CastLike", data=1)
def convert_like(op: SourceOp) -> Convert:
    return Convert(dtype=op.input(1).dtype)


@standard.op("BitCast")
def reinterpret(op: SourceOp) -> BitcastConvert:
    return BitcastConvert(dtype=dtype_of(op.require("to")))


@standard.op("Dropout")
def dropout(op: SourceOp) -> Dropout | Random:
    trains = op.has(2) and op.scalar(2) is not False and not (op.has(1) and op.scalar(1) == 0)
    if trains:
        return Random(results=(op.like(), op.like().with_dtype("bool")))
    return Dropout(mask_dtype="bool" if op.version >= 10 else op.input().dtype)


@standard.op("QuantizeLinear DequantizeLinear")
def quantise(op: SourceOp) -> PerChannel | Layer:
    if op.name == "DequantizeLinear":
        dtype = dtype_of(chosen) if (chosen := op.get("output_dtype", 0)) else op.input(1).dtype
    else:
        dtype = op.input(2).dtype if op.has(2) else dtype_of(op.get("output_dtype", 0) or 2)
    if op.rank(1) > 1 or op.get("block_size", 0):  # One scale for each block along the axis.
        links = op.aligned((a for a in range(op.rank()) if a != op.axis(1)), op.present)
        return Layer(results=(op.like(),), dtype=dtype, links=links)
    return PerChannel(dtype=dtype, dimension=op.get("axis", 1) % max(op.rank(), 1))


@standard.op("DynamicQuantizeLinear")
def quantise_dynamically(op: SourceOp) -> Layer:
    """The scale comes from the range of the whole tensor."""
    results = (
        op.like().with_dtype("uint8"),
        AbstractValue("float32", ()),
        AbstractValue("uint8", ()),
    )
    return Layer(results=results, links=op.aligned(range(op.rank()), mark=Mark.MIXED))


@standard.op("DequantizePacked")
def unpack_weights(op: SourceOp) -> Layer:
    dtype = dtype_of(op.get("output_dtype", 1))
    return Layer(results=(AbstractValue(dtype, op.require("shape", Axes)),))


@standard.op("Pack Unpack", data=1)
def pack(op: SourceOp) -> Resample:
    length = as_dim(op.scalar(1)) if op.has(1) else None
    dtype = dtype_of(op.get("output_type", 2))
    return Resample(dtype=dtype, dimensions=(op.axis(-1),), sizes=(length,))
