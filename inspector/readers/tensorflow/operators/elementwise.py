"""Ops that treat each element alone."""

from __future__ import annotations

from inspector.graph import dims
from inspector.graph.types import element_bits
from inspector.ops.errors import NotUnderstoodError
from inspector.ops.factors.rule import Mark
from inspector.ops.families.elementwise import (
    BitcastConvert,
    Compare,
    Copy,
    PerChannel,
    Pointwise,
    Select,
)
from inspector.ops.families.library import Layer
from inspector.ops.families.sources import Fill
from inspector.ops.flops import NO_FLOPS, per_element
from inspector.ops.shapes import check_lengths
from inspector.ops.values import is_empty_list, normalise_axis
from inspector.readers.op_table import SourceOp
from inspector.readers.tensorflow.operators import RESULT_DTYPE, table
from inspector.readers.tensorflow.operators.images import channel_axis
from inspector.readers.tensorflow.syntax import ShapeAttribute

_SAME_NAME = """
    Abs Acos Acosh Add Asin Asinh Atan Atan2 Atanh Ceil Complex Conj Cosh Digamma Erf Erfc Floor
    Imag Lgamma Log Maximum Minimum Polygamma Real Reciprocal Rsqrt Sign Sinh Sqrt Square Tan Tanh
    Zeta
"""
for _name in _SAME_NAME.split():
    table.add(_name, _name.lower())

for _names, _kind in {
    "AddV2": "add",
    "BitwiseAnd LogicalAnd": "and",
    "BitwiseOr LogicalOr": "or",
    "BitwiseXor": "xor",
    "Cast": "convert",
    "ComplexAbs": "abs",
    "Cos": "cosine",
    "Div RealDiv TruncateDiv": "divide",
    "Erfinv": "erf_inv",
    "Exp": "exponential",
    "Expm1": "exponential_minus_one",
    "FloorDiv": "floor_divide",
    "FloorMod Mod TruncateMod": "remainder",
    "IdentityN": "opt_barrier",
    "Inv": "reciprocal",
    "Invert LogicalNot": "not",
    "IsFinite": "is_finite",
    "IsInf": "is_inf",
    "IsNan": "is_nan",
    "LeftShift": "shift_left",
    "Log1p": "log_plus_one",
    "Mul": "multiply",
    "Neg": "negate",
    "NextAfter": "next_after",
    "OnesLike ZerosLike": "constant_like",
    "PopulationCount": "popcnt",
    "Pow": "power",
    "RightShift": "shift_right_arithmetic",
    "Rint Round": "round_nearest_even",
    "SelectV2": "select",
    "Sigmoid": "logistic",
    "Sin": "sine",
    "Sub": "subtract",
    "Elu LeakyRelu Relu Relu6 Selu Softplus Softsign": "activation",
    """AddN Angle BesselI0e BesselI1e Betainc ClipByValue DivNoNan EluGrad FakeQuantWithMinMaxArgs
    FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsPerChannel Igamma Igammac LeakyReluGrad MulNoNan
    Ndtri ReciprocalGrad Relu6Grad ReluGrad RsqrtGrad SeluGrad SigmoidGrad SoftplusGrad SqrtGrad
    SquaredDifference TanhGrad Xdivy Xlog1py Xlogy RegexReplace StaticRegexReplace StringJoin
    StringLower StringStrip StringUpper""": "pointwise",
}.items():
    table.add(_names, _kind)

_DIRECTIONS = {
    "Equal": "EQ",
    "NotEqual": "NE",
    "Less": "LT",
    "LessEqual": "LE",
    "Greater": "GT",
    "GreaterEqual": "GE",
}
_CONVERSIONS = {
    "AsString": "string",
    "Bucketize": "int32",
    "StringToNumber": "float32",
    **dict.fromkeys(("ApproximateEqual", "RegexFullMatch", "StaticRegexFullMatch"), "bool"),
    **{f"StringToHashBucket{variant}": "int64" for variant in ("", "Fast", "Strong")},
}


@table.op(" ".join(_DIRECTIONS))
def compare(op: SourceOp) -> Compare:
    return Compare(direction=_DIRECTIONS[op.name])


@table.op(" ".join(_CONVERSIONS))
def convert(op: SourceOp) -> Pointwise:
    return Pointwise(dtype=_CONVERSIONS[op.name])


@table.op(
    """CheckNumerics CheckNumericsV2 DebugIdentity DeepCopy Enter Exit GuaranteeConst Identity
    LoopCond NextIteration PreventGradient RefEnter RefExit RefIdentity RefNextIteration Snapshot
    StopGradient branch"""
)
def identity(op: SourceOp) -> Copy | Fill:
    """A loop gives its members' shape to the empty list that it is handed, not to earlier ones."""
    x = op.input()
    return Fill(dtype=x.dtype, shape=x.shape) if is_empty_list(x) else Copy()


@table.op("EnsureShape PlaceholderWithDefault")
def ensure_shape(op: SourceOp) -> Copy | Layer:
    """An open size that must be some number is cut to that number."""
    stated = op.require("shape", ShapeAttribute).shape
    if stated is None or (op.input().shape is not None and op.name != "EnsureShape"):
        return Copy()
    if op.input().shape is None:
        raise NotUnderstoodError("the rank of its operand is not known")
    check_lengths(op.rank(), shape=stated)
    pairs = list(enumerate(zip(op.shape(), stated, strict=True)))
    fixed = [axis for axis, (size, wanted) in pairs if wanted not in (None, size)]
    if not fixed:
        return Copy()
    links = op.aligned(axis for axis, _ in pairs if axis not in fixed)
    shape = (wanted if axis in fixed else size for axis, (size, wanted) in pairs)
    links += op.aligned(fixed, mark=Mark.RESIZED)
    return Layer(results=(op.like(shape),), links=links, work=NO_FLOPS)


@table.op("Select")
def select(op: SourceOp) -> Select:
    """A vector of conditions picks whole rows."""
    return Select(broadcast_dimensions=(0,) if op.rank() == 1 < op.rank(1) else None)


@table.op("BiasAdd BiasAddV1")
def bias(op: SourceOp) -> PerChannel:
    return PerChannel(dimension=channel_axis(op))


@table.op("Bitcast")
def reinterpret(op: SourceOp) -> BitcastConvert | Layer:
    before, after = element_bits(op.input().dtype), element_bits(op.get(RESULT_DTYPE, ""))
    if not (before and after):
        raise NotUnderstoodError("the widths of its types are not known")
    if before == after:
        return BitcastConvert()
    kept = op.shape()[: None if before > after else -1]
    shape = (*kept, dims.divide_down(before, after)) if before > after else kept
    return Layer(results=(op.like(shape),), links=op.aligned(range(len(kept))), work=NO_FLOPS)


@table.op("QuantizeAndDequantizeV2 QuantizeAndDequantizeV3 QuantizeAndDequantizeV4")
def quantise(op: SourceOp) -> PerChannel | Layer:
    """Unless it is given, the range is that of the whole tensor, or of each slice along an axis."""
    axis = op.get("axis", -1)
    axis = axis if axis == -1 else normalise_axis(axis, op.rank())
    if op.get("range_given", op.name.endswith("3")):
        return PerChannel(dimension=axis)
    links = tuple(
        op.link({0: a}, {0: a}, mark=None if a == axis else Mark.MIXED) for a in range(op.rank())
    )
    return Layer(results=(op.like(),), links=links, work=per_element(op.shape(), 3))
