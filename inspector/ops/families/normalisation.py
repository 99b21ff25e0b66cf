"""Layer, group and batch normalisation."""

from inspector.ops.definition import Axes, FusionPattern, OpDef, Results
from inspector.ops.factors.builder import Place, RuleBuilder
from inspector.ops.factors.rule import Mark
from inspector.ops.flops import Flops, OpShapes, per_element
from inspector.ops.shapes import broadcast_shapes, replaced, unify
from inspector.ops.values import AbstractValue

_NORMALISING = 7
"""Operations for each element: three for the statistics, and four to centre, scale and shift."""


class Normalise(OpDef, kind="normalise"):
    """Layer, RMS, group and instance norms. Results after the first are the statistics."""

    pattern = FusionPattern.OUT_ELEMENTWISE_FUSABLE
    dimensions: Axes
    """The axes over which the statistics are taken."""
    scale_dims: Axes | None = None
    """The axes along which the scale and the bias lie, if they do not broadcast as in numpy."""

    def infer(self, x: AbstractValue, *scale_and_bias: AbstractValue) -> Results:
        x.check_axes(self.dimensions)
        for scale in scale_and_bias:
            if self.scale_dims is None:
                broadcast_shapes(x.dims, scale.shape or ())
            for axis, size in zip(self.scale_dims or (), scale.shape or (), strict=False):
                if size != 1:
                    unify([x.size(axis), size])
        statistic = AbstractValue("float32", replaced(x.dims, dict.fromkeys(self.dimensions, 1)))
        return x, statistic, statistic

    def factors(self, op: RuleBuilder) -> None:
        for dim in range(op.rank(0)):
            whole, scales = [(0, dim), (op.result, dim)], self._scales(op, dim)
            statistics = [(result, dim) for result in op.results[1:]]
            if dim in self.dimensions:
                op.factor(*whole, *(p for p in scales if op.size(p) != 1), mark=Mark.MIXED)
            elif self.scale_dims is None:
                op.broadcasting(scales, *whole, *statistics)
            else:
                op.factor(*scales, *whole, *statistics)
        op.rest(op.tensors, Mark.MIXED)

    def flops(self, op: OpShapes) -> Flops:
        return per_element(op.operands[0], _NORMALISING)

    def _scales(self, op: RuleBuilder, dim: int) -> list[Place]:
        if (along := self.scale_dims) is None:
            return op.from_the_end(op.operands[1:], dim - op.rank(0))
        return [(scale, along.index(dim)) for scale in op.operands[1:] if dim in along]


class BatchNorm(OpDef):
    """The base of the batch norms. Results after the first have one element for each feature."""

    feature_index: int

    def flops(self, op: OpShapes) -> Flops:
        return per_element(op.operands[0], _NORMALISING)

    def _results(self, x: AbstractValue, scale: AbstractValue) -> Results:
        x.check_axes([self.feature_index])
        return x, *[scale.with_shape(scale.shape)] * 5

    def _normalise(self, op: RuleBuilder, activations: list[int], mark: Mark | None) -> None:
        vectors = (tensor for tensor in op.tensors if tensor not in activations)
        # Frameworks return an empty vector or a scalar for a statistic that they do not save.
        statistics = [(tensor, 0) for tensor in vectors if op.shapes[tensor] not in ((), (0,))]
        for dim in range(op.rank(0)):
            places = [(tensor, dim) for tensor in activations]
            if dim == self.feature_index:
                op.factor(*places, *statistics)
            else:
                op.factor(*places, mark=mark)


class BatchNormInference(BatchNorm, kind="batch_norm_inference"):
    pattern = FusionPattern.INJECTIVE

    def infer(
        self,
        x: AbstractValue,
        scale: AbstractValue,
        offset: AbstractValue,
        mean: AbstractValue,
        variance: AbstractValue,
    ) -> Results:
        return self._results(x, scale)

    def factors(self, op: RuleBuilder) -> None:
        self._normalise(op, [0, op.result], None)

    def flops(self, op: OpShapes) -> Flops:
        return per_element(op.operands[0], 4)


class BatchNormTraining(BatchNorm, kind="batch_norm_training"):
    pattern = FusionPattern.OUT_ELEMENTWISE_FUSABLE

    def infer(
        self,
        x: AbstractValue,
        scale: AbstractValue,
        offset: AbstractValue,
        running_mean: AbstractValue | None = None,
        running_variance: AbstractValue | None = None,
    ) -> Results:
        return self._results(x, scale)

    def factors(self, op: RuleBuilder) -> None:
        self._normalise(op, [0, op.result], Mark.MIXED)


class BatchNormGrad(BatchNorm, kind="batch_norm_grad"):
    def infer(
        self,
        x: AbstractValue,
        scale: AbstractValue,
        mean: AbstractValue,
        variance: AbstractValue,
        gradient: AbstractValue,
    ) -> Results:
        return self._results(x, scale)

    def factors(self, op: RuleBuilder) -> None:
        self._normalise(op, [0, 4, op.result], Mark.MIXED)
