"""Ops in which the elements along some axes are combined, ranked or accumulated."""

from collections.abc import Sequence
from functools import reduce

from inspector.graph.dims import Dim
from inspector.ops.arithmetic import FUNCTIONS
from inspector.ops.definition import Axes, BodySignature, FusionPattern, OpDef, Results, Trait
from inspector.ops.errors import InvalidOpError, MismatchError
from inspector.ops.factors.builder import RuleBuilder
from inspector.ops.factors.rule import FactorType, Mark
from inspector.ops.flops import Flops, OpShapes, per_element
from inspector.ops.promotion import Promotion
from inspector.ops.shapes import exceeds, replaced, unify_shapes, without
from inspector.ops.values import AbstractValue, Element, Index


def reduced_inputs(operands: Sequence[AbstractValue]) -> Sequence[AbstractValue]:
    """The first half of a variadic reduction's operands. The others are initial values."""
    if not operands or len(operands) % 2:
        raise InvalidOpError(
            f"each input should have an initial value, but there are {len(operands)} operands"
        )
    inputs = operands[: len(operands) // 2]
    for x, initial in zip(inputs, operands[len(inputs) :], strict=True):
        initial.check_rank(0)
        Promotion.WITHIN_KIND.unify(x, initial)
    return inputs


class Reduction(OpDef):
    """The base of the ops that reduce `dimensions`."""

    traits = Trait.REDUCTION
    pattern = FusionPattern.REDUCE
    dimensions: Axes
    keeps_axes: bool = False
    """The result keeps them, with size 1."""

    def _reduced(self, x: AbstractValue) -> AbstractValue:
        x.check_axes(self.dimensions)
        if self.keeps_axes:
            return x.with_shape(replaced(x.dims, dict.fromkeys(self.dimensions, 1)))
        return x.with_shape(without(x.dims, self.dimensions))

    def _reduce(self, op: RuleBuilder, inputs: Sequence[int]) -> None:
        kept = [dim for dim in range(op.rank(0)) if dim not in self.dimensions]
        for dim in range(op.rank(0)):
            places = [(tensor, dim) for tensor in inputs]
            if dim in kept:
                target = dim if self.keeps_axes else kept.index(dim)
                places += ((result, target) for result in op.results)
            op.factor(*places)
        op.rest(op.results, None)


class Reduce(Reduction, kind="reduce"):
    """XLA's reduction: inputs, an initial value for each, and a body that combines elements."""

    traits = Trait.REDUCTION | Trait.SCALAR_BODY

    def infer(self, *operands: AbstractValue) -> Results:
        return list(map(self._reduced, reduced_inputs(operands)))

    def body_signatures(self, *operands: AbstractValue) -> Sequence[BodySignature]:
        return [BodySignature.combining(reduced_inputs(operands))]

    def factors(self, op: RuleBuilder) -> None:
        self._reduce(op, op.operands[: len(op.operands) // 2])


class ReduceAxes(Reduction, kind="reduce_axes"):
    """A framework's reduction. A second result, if it has one, says where the first was found."""

    reducer: str
    """The kind of an elementwise op, such as `add`; or `mean`, `variance`, `argmax` and so on."""
    result_count: int | None = 1

    def infer(self, x: AbstractValue) -> Results:
        return self._reduced(x), self._reduced(x).with_dtype("int64")

    def element(self, index: Index, x: AbstractValue) -> Element:
        combine = FUNCTIONS.get(self.reducer)
        is_whole = len(self.dimensions) == x.rank
        return reduce(combine, x.elements) if combine and is_whole and x.elements else None

    def factors(self, op: RuleBuilder) -> None:
        self._reduce(op, [0])


class Softmax(OpDef, kind="softmax"):
    """Softmax and its logarithm."""

    pattern = FusionPattern.OUT_ELEMENTWISE_FUSABLE
    dimensions: Axes

    def infer(self, x: AbstractValue) -> Results:
        x.check_axes(self.dimensions)
        return x

    def factors(self, op: RuleBuilder) -> None:
        op.aligned([0, op.result], dict.fromkeys(self.dimensions, Mark.MIXED))

    def flops(self, op: OpShapes) -> Flops:
        """A maximum, a difference, an exponential, a sum and a quotient."""
        return per_element(op.operands[0], 5)


class Cumulative(OpDef, kind="cumulative"):
    """A running sum, product or maximum."""

    dimension: int

    def infer(self, x: AbstractValue) -> Results:
        x.check_axes([self.dimension])
        return x

    def factors(self, op: RuleBuilder) -> None:
        op.aligned([0, *op.results], {self.dimension: Mark.MIXED})

    def flops(self, op: OpShapes) -> Flops:
        return per_element(op.operands[0])


class Sort(OpDef, kind="sort"):
    traits = Trait.SCALAR_BODY
    dimension: int
    is_argsort: bool = False
    """Its result is the indices that would sort the operand, and not the sorted values."""
    is_ascending: bool = False
    """It is known to put the least first. An op with a comparator says so there instead."""

    def infer(self, keys: AbstractValue, *others: AbstractValue) -> Results:
        keys.check_axes([self.dimension])
        unify_shapes([x.dims for x in (keys, *others)])
        return keys, *others

    def body_signatures(self, *operands: AbstractValue) -> Sequence[BodySignature]:
        return [BodySignature.comparing(operands)]

    def factors(self, op: RuleBuilder) -> None:
        if all(size == 1 for size in without(op.shapes[0], [self.dimension])):
            op.marked_type = FactorType.BLOCKED  # A split has no other axis to move to.
        op.aligned([*op.operands, *op.results], {self.dimension: Mark.MIXED})

    def flops(self, op: OpShapes) -> Flops:
        length = op.operands[0][self.dimension]
        return per_element(op.operands[0], length.bit_length() if isinstance(length, int) else None)


class TopK(OpDef, kind="top_k"):
    """The `k` largest or smallest elements along an axis, and their indices."""

    traits = Trait.SCALAR_BODY
    dimension: int | None = None
    """By default, the last."""
    k: Dim = None
    index_dtype: str = "int64"
    is_ascending: bool = False
    """It is known to take the smallest, and to put the least of those first."""

    def infer(self, x: AbstractValue) -> Results:
        axis = x.rank - 1 if self.dimension is None else self.dimension
        x.check_axes([axis])
        if exceeds(self.k, x.size(axis)):
            raise MismatchError(f"k is {self.k}, but axis {axis} has size {x.size(axis)}")
        values = x.with_shape(replaced(x.dims, {axis: self.k}))
        return values, values.with_dtype(self.index_dtype)

    def factors(self, op: RuleBuilder) -> None:
        axis = op.rank(0) - 1 if self.dimension is None else self.dimension
        op.marked_type = FactorType.BLOCKED
        op.aligned([0, *op.results], {axis: Mark.MIXED})

    def flops(self, op: OpShapes) -> Flops:
        return per_element(op.operands[0], self.k.bit_length() if isinstance(self.k, int) else 1)


class Scan(OpDef, kind="scan"):
    dimension: int

    def infer(self, first: AbstractValue, *others: AbstractValue) -> Results:
        return ()

    def factors(self, op: RuleBuilder) -> None:
        """The body sees whole slices and may do anything with them, so other axes stay blocked."""
        sequences = [tensor for tensor in op.tensors if op.shapes[tensor] == op.shapes[0]]
        op.factor(*((tensor, self.dimension) for tensor in sequences), mark=Mark.MIXED)
