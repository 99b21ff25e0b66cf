"""Ops that treat each element alone."""

from collections.abc import Iterable, Sequence

from inspector.graph.dims import Symbolic, divide_exactly
from inspector.graph.types import Shape, element_kind, shapes_clash
from inspector.ops.arithmetic import FUNCTIONS, as_dim, compare
from inspector.ops.definition import Axes, BodySignature, FusionPattern, OpDef, Results, Trait
from inspector.ops.errors import MismatchError, NotUnderstoodError
from inspector.ops.factors.builder import Place, RuleBuilder
from inspector.ops.factors.rule import Mark
from inspector.ops.shapes import broadcast_shapes, check_lengths, replaced
from inspector.ops.values import ANY_DTYPE, UNKNOWN_VALUE, AbstractValue, Element, Index


class Elementwise(OpDef):
    """The base of the elementwise ops, whose operands broadcast as in numpy."""

    traits = Trait.ELEMENTWISE
    pattern = FusionPattern.ELEMENTWISE

    broadcast_dimensions: Axes | None = None
    """The result's axes along which an operand of a lower rank lies, if not the last ones."""
    broadcasts: bool = True
    """False in XLA's formats, where only a predicate or a bound may be a scalar."""

    def _broadcast(self, dtype: str, *operands: AbstractValue) -> AbstractValue:
        for x in () if self.broadcasts or self.broadcast_dimensions is not None else operands:
            if shapes_clash(operands[0].type, x.type):
                raise MismatchError(
                    f"`{operands[0].type}` and `{x.type}` should have the same shape, "
                    "since the op does not broadcast"
                )
        rank = max(x.rank for x in operands)
        return AbstractValue(dtype, broadcast_shapes(*(self._aligned(x, rank) for x in operands)))

    def _aligned(self, x: AbstractValue, rank: int) -> Shape:
        if not self.broadcast_dimensions or x.rank in (0, rank):
            return x.dims
        check_lengths(x.rank, broadcast_dimensions=self.broadcast_dimensions)
        ones = x.with_shape((1,) * rank)
        ones.check_axes(self.broadcast_dimensions)
        return replaced(ones.dims, dict(zip(self.broadcast_dimensions, x.dims, strict=True)))

    def element(self, index: Index, *operands: AbstractValue) -> Element:
        if self.broadcast_dimensions:
            return None
        return self.combine(*(x.at(index) for x in operands))

    def combine(self, *elements: Element) -> Element:
        function = FUNCTIONS.get(self.kind)
        return function(*elements) if function else None

    def factors(self, op: RuleBuilder) -> None:
        broadcast_together(op, op.operands, self.broadcast_dimensions)


def broadcast_together(op: RuleBuilder, operands: Iterable[int], along: Axes | None = None) -> None:
    rank = op.rank(op.result)
    places: list[list[Place]] = [[] for _ in range(rank)]
    for operand in operands:
        missing = rank - op.rank(operand)
        if missing < 0:
            raise MismatchError(f"operand {operand} has more axes than the result")
        for dim in range(op.rank(operand)):
            places[along[dim] if along and missing else missing + dim].append((operand, dim))
    for dim in range(rank):
        op.broadcasting(places[dim], *((result, dim) for result in op.results))


class Pointwise(Elementwise, kind="pointwise"):
    """Any elementwise op that has no kind of its own."""

    def infer(self, x: AbstractValue, *others: AbstractValue) -> Results:
        self.promotion.unify(x, *others)
        return self._broadcast(x.dtype, x, *others)


class Unary(Elementwise):
    """The base of the ops on one operand that keep its element type."""

    def infer(self, x: AbstractValue) -> Results:
        makes_real = element_kind(x.dtype) == "complex" and self.kind in ("abs", "imag", "real")
        return x.with_dtype(ANY_DTYPE) if makes_real else x


class Binary(Elementwise):
    """The base of the ops on two operands of one element type."""

    def infer(self, lhs: AbstractValue, rhs: AbstractValue) -> Results:
        return self._broadcast(self.promotion.unify(lhs, rhs), lhs, rhs)


class Combination(Elementwise):
    """The base of the ops that make another element type from two operands."""

    def infer(self, lhs: AbstractValue, rhs: AbstractValue) -> Results:
        return self._broadcast(ANY_DTYPE, lhs, rhs)


class Predicate(Unary):
    """The base of the ops that test each element of one operand."""

    dtype: str | None = "bool"


class Conversion(Unary):
    """The base of the ops whose result's element type is not their operand's."""

    def infer(self, x: AbstractValue) -> Results:
        return x.with_dtype(ANY_DTYPE)


_PLAIN_KINDS = {
    Unary: """
        abs acos acosh activation asin asinh atan atanh bessel_i1e cbrt ceil conj cosh cosine
        count_leading_zeros digamma erf erf_inv erfc exponential exponential_minus_one floor imag
        lgamma log log_plus_one logistic negate not popcnt real reciprocal reduce_precision
        round_nearest_afz round_nearest_even rsqrt sign sine sinh sqrt square tan tanh
    """,
    Binary: """
        add and atan2 floor_divide maximum minimum mulhi multiply next_after or polygamma
        shift_left shift_right_arithmetic shift_right_logical subtract xor zeta
    """,
    Pointwise: "fma",
    Predicate: "is_finite is_inf is_nan is_neg_inf is_pos_inf",
    Conversion: "uniform_dequantize uniform_quantize",
    Combination: "complex stochastic_convert",
}
"""`activation` is any of ReLU, GELU, SiLU and their like."""

for _base, _kinds in _PLAIN_KINDS.items():
    for _kind in _kinds.split():
        type(_kind, (_base,), {}, kind=_kind)


class Divide(Binary, kind="divide"):
    def element(self, index: Index, *operands: AbstractValue) -> Element:
        """A symbolic quotient is rounded down, which a float's is not."""
        quotient = super().element(index, *operands)
        if isinstance(quotient, Symbolic) and element_kind(operands[0].dtype) == "float":
            return divide_exactly(*(as_dim(x.at(index)) for x in operands))
        return quotient


class Remainder(Binary, kind="remainder"):
    is_floored: bool = False
    """The result is known to have the divisor's sign, as in Python, rather than the dividend's."""


class Clip(Pointwise, kind="clip"):
    """Clamps its first operand to bounds that any others give. None is one that is not known."""

    low: Element = None
    high: Element = None


class Power(Binary, kind="power"):
    def infer(self, lhs: AbstractValue, rhs: AbstractValue) -> Results:
        self.promotion.unify(lhs, rhs)
        return self._broadcast(lhs.dtype, lhs, rhs)


class Compare(Binary, kind="compare"):
    dtype: str | None = "bool"
    direction: str = ""
    """One of `EQ`, `NE`, `LT`, `LE`, `GT` and `GE`."""

    def combine(self, *elements: Element) -> Element:
        return compare(self.direction, *elements)


class Select(Elementwise, kind="select"):
    def infer(
        self, condition: AbstractValue, on_true: AbstractValue, on_false: AbstractValue
    ) -> Results:
        self.promotion.check_kind(condition, "boolean", "the condition")
        self.promotion.unify(on_true, on_false)
        return self._broadcast(on_true.dtype, *_without_scalars(condition), on_true, on_false)

    def combine(self, *elements: Element) -> Element:
        condition, on_true, on_false = elements
        return None if condition is None else on_true if condition else on_false


class Clamp(Elementwise, kind="clamp"):
    def infer(self, low: AbstractValue, x: AbstractValue, high: AbstractValue) -> Results:
        self.promotion.unify(x, low, high)
        return self._broadcast(x.dtype, x, *_without_scalars(low, high))

    def combine(self, *elements: Element) -> Element:
        low, x, high = elements
        return FUNCTIONS["minimum"](FUNCTIONS["maximum"](x, low), high)


def _without_scalars(*operands: AbstractValue) -> list[AbstractValue]:
    return [x for x in operands if x.rank]


class Map(Pointwise, kind="map"):
    traits = Trait.ELEMENTWISE | Trait.SCALAR_BODY

    def infer(self, x: AbstractValue, *others: AbstractValue) -> Results:
        return self._broadcast(ANY_DTYPE, x, *others)

    def body_signatures(self, *operands: AbstractValue) -> Sequence[BodySignature]:
        return [BodySignature([x.dtype for x in operands], [ANY_DTYPE])]


class Dropout(Pointwise, kind="dropout"):
    """Dropout at inference, which passes its operand on with a mask that keeps everything."""

    mask_dtype: str = "bool"

    def infer(self, x: AbstractValue, *settings: AbstractValue) -> Results:
        self._broadcast(x.dtype, x, *settings)
        return x, x.with_dtype(self.mask_dtype)


class Copy(Unary, kind="copy"):
    traits = Trait.ELEMENTWISE | Trait.MOVES_DATA | Trait.KEEPS_ORDER

    def combine(self, *elements: Element) -> Element:
        return elements[0]


class Convert(Conversion, Copy, kind="convert"):
    """Changes the element type. Any operand after the first gives only the type to change to."""


class BitcastConvert(OpDef, kind="bitcast_convert"):
    """Between types of different widths, the narrower side has one more axis, of the pieces."""

    traits = Trait.VIEW
    pattern = FusionPattern.ELEMENTWISE

    def infer(self, x: AbstractValue) -> Results:
        return x if self.dtype else UNKNOWN_VALUE

    def factors(self, op: RuleBuilder) -> None:
        for dim in range(min(op.rank(0), op.rank(op.result))):
            op.factor((0, dim), (op.result, dim))
        op.rest(op.tensors, Mark.MIXED)


class PerChannel(OpDef, kind="per_channel"):
    """PReLU, a bias or quantisation: the other operands are scalars or lie along `dimension`."""

    pattern = FusionPattern.ELEMENTWISE
    dimension: int

    def infer(self, x: AbstractValue, *parameters: AbstractValue) -> Results:
        return x

    def factors(self, op: RuleBuilder) -> None:
        if any(op.rank(operand) > 1 for operand in op.operands[1:]):
            raise NotUnderstoodError("its parameters are not vectors")
        vectors = [(operand, 0) for operand in op.operands[1:] if op.rank(operand)]
        for dim in range(op.rank(0)):
            op.broadcasting(vectors if dim == self.dimension else [], (0, dim), (op.result, dim))


class Triangle(OpDef, kind="triangle"):
    """`tril` and `triu`. Whether an element is kept depends on where it is."""

    pattern = FusionPattern.ELEMENTWISE

    def infer(self, x: AbstractValue) -> Results:
        if x.shape is not None:
            x.check_rank(2, at_least=True)
        return x

    def factors(self, op: RuleBuilder) -> None:
        op.aligned([0, op.result], dict.fromkeys(range(op.rank(0))[-2:], Mark.MIXED))
