"""Transforms and solvers, which work on each of a stack of vectors or matrices."""

import math

from inspector.graph import dims
from inspector.graph.types import Shape
from inspector.ops.definition import Axes, OpDef, Results
from inspector.ops.factors.builder import RuleBuilder
from inspector.ops.factors.rule import Mark
from inspector.ops.flops import Flops, OpShapes, per_element
from inspector.ops.shapes import unify
from inspector.ops.values import ANY_DTYPE, AbstractValue


class Fft(OpDef, kind="fft"):
    """Transforms the last axes, one for each of its `lengths`."""

    lengths: Axes
    sizes: Shape | None = None
    """Those that the result has along these axes, if the op does not declare its type."""

    def infer(self, x: AbstractValue) -> Results:
        leading = x.check_rank(len(self.lengths), at_least=True)[: x.rank - len(self.lengths)]
        return AbstractValue(ANY_DTYPE, (*leading, *(self.sizes or (None for _ in self.lengths))))

    def factors(self, op: RuleBuilder) -> None:
        transformed = range(op.rank(0) - len(self.lengths), op.rank(0))
        op.aligned(op.tensors, dict.fromkeys(transformed, Mark.MIXED))

    def flops(self, op: OpShapes) -> Flops:
        """The usual figure is 5 n log n."""
        return per_element(op.results[0], 5 * math.prod(self.lengths).bit_length())


class Cholesky(OpDef, kind="cholesky"):
    def infer(self, x: AbstractValue) -> Results:
        unify(x.check_rank(2, at_least=True)[-2:])
        return x

    def factors(self, op: RuleBuilder) -> None:
        op.aligned(op.tensors, dict.fromkeys(range(op.rank(0) - 2, op.rank(0)), Mark.MIXED))

    def flops(self, op: OpShapes) -> Flops:
        return per_element(op.operands[0], dims.divide_up(op.operands[0][-1], 3))


class TriangularSolve(OpDef, kind="triangular_solve"):
    left_side: bool = False

    def infer(self, a: AbstractValue, b: AbstractValue) -> Results:
        self.promotion.unify(a, b)
        rows, columns = b.check_rank(2, at_least=True)[-2:]
        unify([*a.check_rank(b.rank)[-2:], rows if self.left_side else columns])
        return b

    def factors(self, op: RuleBuilder) -> None:
        """Each right-hand side is solved alone: the columns of `b` on the left, else its rows."""
        free = op.rank(1) - (1 if self.left_side else 2)
        op.factor((1, free), (op.result, free))
        solved = op.rank(1) - (2 if self.left_side else 1)
        op.factor((0, solved), (1, solved), mark=Mark.MIXED)
        op.factor((0, free), (op.result, solved), mark=Mark.MIXED)
        op.stacked(op.tensors, op.rank(0) - 2)

    def flops(self, op: OpShapes) -> Flops:
        return per_element(op.results[0], op.operands[0][-1])
