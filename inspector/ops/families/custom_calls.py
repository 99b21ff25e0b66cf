"""The custom calls that JAX, TensorFlow and XLA's back ends commonly emit."""

import re
from collections.abc import Callable, Mapping
from typing import Any, Self, TypeAlias

from inspector.graph import dims
from inspector.graph.attributes import NO_ATTRIBUTES, Attributes
from inspector.ops.definition import OpDef, Trait
from inspector.ops.errors import MismatchError, NotUnderstoodError
from inspector.ops.factors.builder import RuleBuilder
from inspector.ops.factors.rule import FactorType, Mark
from inspector.ops.families.contractions import Dot
from inspector.ops.families.elementwise import broadcast_together
from inspector.ops.families.linear_algebra import TriangularSolve
from inspector.ops.families.windows import Convolution
from inspector.ops.flops import NO_FLOPS, Flops, OpShapes, attention_flops, per_element
from inspector.ops.values import ANY_DTYPE, AbstractValue


class CustomCall(OpDef, kind="custom_call"):
    """Calls a library by name. A call with a convolution's labels has its attributes too."""

    traits = Trait.SCALAR_BODY
    target: str
    config: str = ""
    """The back end's settings, with their escapes undone."""
    others: Attributes = NO_ATTRIBUTES
    """All the op's attributes, since each target has its own."""

    @classmethod
    def bind(cls, attributes: Mapping[str, Any]) -> Self:
        return super().bind({**attributes, "others": attributes})

    def setting(self, pattern: str) -> str | None:
        """The first group of a match in the settings, which formats keep under different names."""
        found = re.search(pattern, " ".join([self.config, *self.others.written.values()]))
        return found[1] if found else None

    def _describer(self) -> "_Describe | None":
        return next((d for p, d in _TARGETS.items() if re.fullmatch(p, self.target)), None)

    @property
    def is_view(self) -> bool:
        """Whether this target has `Trait.VIEW`."""
        return self._describer() in (_marker, _shard_boundary)

    def flops(self, op: OpShapes) -> Flops:
        count = _FLOPS.get(self._describer())
        return count(self, op) if count else op.from_factors()

    def factors(self, op: RuleBuilder) -> None:
        if (describe := self._describer()) is None:
            raise NotUnderstoodError("it has no rule")
        if "indices_of_shape_operands" in self.others.written:
            op.shape_operands(len(op.operands) - len(op.results))
        try:
            describe(self, op)
        except MismatchError as mismatch:
            # The rule is our reading of a convention, which a file is free to break.
            raise NotUnderstoodError(str(mismatch)) from None


_Describe: TypeAlias = Callable[[CustomCall, RuleBuilder], None]


def _marker(call: CustomCall, op: RuleBuilder) -> None:
    for pair in op.pairs():
        op.aligned(pair)


def _shard_boundary(call: CustomCall, op: RuleBuilder) -> None:
    """Between a whole value and one device's tile, only the axes that are not split correspond."""
    for operand, result in op.pairs():
        for dim, size in enumerate(op.shapes[operand]):
            if size == op.size((result, dim)):
                op.factor((operand, dim), (result, dim))


def _buffer(call: CustomCall, op: RuleBuilder) -> None:
    op.shape_operands(0)
    op.rest(op.results, None)


def _elementwise(call: CustomCall, op: RuleBuilder) -> None:
    broadcast_together(op, op.operands)


def _random(call: CustomCall, op: RuleBuilder) -> None:
    op.shape_operands(2)
    op.rest(op.tensors, Mark.MIXED)


def _resize(call: CustomCall, op: RuleBuilder) -> None:
    op.aligned([0, op.result], {1: Mark.MIXED, 2: Mark.MIXED})


def _top_k(call: CustomCall, op: RuleBuilder) -> None:
    op.marked_type = FactorType.BLOCKED
    op.aligned([0, *op.results], {op.rank(0) - 1: Mark.MIXED})
    op.shape_operands(1)


def _approximate_top_k(call: CustomCall, op: RuleBuilder) -> None:
    if (axis := call.setting(r"reduction_dim\W+(\d{1,9})")) is None:
        raise NotUnderstoodError("its axis cannot be read")
    op.marked_type = FactorType.BLOCKED
    op.aligned([*op.operands[: len(op.results)], *op.results], {int(axis): Mark.MIXED})


def _dot_of(call: CustomCall) -> Dot:
    if "dot_dimension_numbers" not in call.config:
        raise NotUnderstoodError("its dimension numbers cannot be read")

    def axes(name: str) -> tuple[int, ...]:
        listed = call.setting(rf'"{name}_dimensions"\s*:\s*\[([^\]]*)') or ""
        return tuple(map(int, re.findall(r"\d{1,9}", listed)))

    names = ("lhs_batch", "rhs_batch", "lhs_contracting", "rhs_contracting")
    return Dot.bind({f"{name}_dims": axes(name) for name in names})


def _gemm(call: CustomCall, op: RuleBuilder) -> None:
    """A matrix product, plus any operands of the result's shape or of its last axis."""
    dot = _dot_of(call)
    shape, places = op.shapes[op.result], dot.result_places(op.rank(0), op.rank(1))
    for addend in op.operands[2:]:
        if op.shapes[addend] in (shape, shape[-1:]):
            for dim, sharing in enumerate(places[len(shape) - op.rank(addend) :]):
                sharing.append((addend, dim))
    dot.contract(op, places)


def _convolution_forward(call: CustomCall, op: RuleBuilder) -> None:
    convolution, shape = Convolution.bind(call.others), op.shapes[op.result]
    image, kernel = (AbstractValue(ANY_DTYPE, (None,) * op.rank(t)) for t in (0, 1))
    convolution.check_operands(image, kernel, 1)
    convolution.convolve(op, [op.result, *(t for t in op.operands[2:] if op.shapes[t] == shape)])


def _convolution_backward_input(call: CustomCall, op: RuleBuilder) -> None:
    """The forward convolution's labels apply, with the image as the result."""
    forward = Convolution.bind(call.others)
    op.factor((0, forward.output_batch_dim), (op.result, forward.input_batch_dim))
    op.rest([0, 1, op.result], Mark.MIXED)


def _convolution_backward_filter(call: CustomCall, op: RuleBuilder) -> None:
    forward = Convolution.bind(call.others)
    op.factor((0, forward.input_batch_dim), (1, forward.output_batch_dim), mark=Mark.REDUCED)
    op.rest([0, 1, op.result], Mark.MIXED)


def _attention(call: CustomCall, op: RuleBuilder) -> None:
    """In every layout that cuDNN takes, the batch comes first. A bias may have 1 there."""
    batch = op.size((0, 0))
    results = [t for t in op.results if op.rank(t) > 1 and op.size((t, 0)) == batch]
    operands = [t for t in op.operands if op.rank(t) > 1 or op.shapes[t] == (batch,)]
    op.broadcasting([(t, 0) for t in operands], *((t, 0) for t in results))
    op.rest([*operands, *results], Mark.MIXED)


def _along_last_axis(call: CustomCall, op: RuleBuilder) -> None:
    op.aligned([0, op.result], {op.rank(0) - 1: Mark.MIXED})


def _matrices(call: CustomCall, op: RuleBuilder) -> None:
    _stack_of(op, max(map(op.rank, op.operands), default=0) - 2)


def _decomposition(call: CustomCall, op: RuleBuilder) -> None:
    """Its first result has the shape of the matrix, and Shardy splits the two alike."""
    _stack_of(op, op.rank(0) - 2, alike=op.shapes[op.result] == op.shapes[0])


def _triangular_solve(call: CustomCall, op: RuleBuilder) -> None:
    """LAPACK's `side` is a character's code."""
    if side := call.setting(r"\bside = (\d{1,9})"):
        TriangularSolve(left_side=int(side) == ord("L")).factors(op)
    else:
        _matrices(call, op)


def _vectors(call: CustomCall, op: RuleBuilder) -> None:
    _stack_of(op, op.rank(0) - 1)


def _stack_of(op: RuleBuilder, leading: int, alike: bool = False) -> None:
    """Older calls also take scalar sizes and return workspaces, which are not part of the stack."""
    stack = op.shapes[max(op.operands, key=op.rank, default=op.result)][:leading]
    for dim in range(max(leading, 0), op.rank(0)) if alike else ():
        op.factor((0, dim), (op.result, dim), mark=Mark.MIXED)
    op.stacked([t for t in op.tensors if op.shapes[t][:leading] == stack], leading)


def _attention_flops(call: CustomCall, op: OpShapes) -> Flops:
    """The backward kernel makes the scores again and then four gradients: five products for two."""
    keys = call.setting(r'intermediate_tensor_shape.*?"dimensions"[^\]]*?(\d{1,9})"?\s*\]')
    is_causal = "CAUSAL" in (call.setting(r'"mask_type"\W+(\w+)') or "")
    forward = attention_flops(op.operands[0], int(keys) if keys else None, is_causal=is_causal)
    if not call.target.endswith("Backward"):
        return forward
    return Flops(matrix=dims.divide_down(dims.multiply(forward.matrix, 5), 2))


def _convolution_flops(output: int, kernel: int) -> Callable[[CustomCall, OpShapes], Flops]:
    """From the positions of the forward convolution's tensors among two operands and a result."""

    def count(call: CustomCall, op: OpShapes) -> Flops:
        shapes = (*op.operands[:2], op.results[0])
        return Convolution.bind(call.others).products(shapes[output], shapes[kernel])

    return count


def _matrix_flops(call: CustomCall, op: OpShapes) -> Flops:
    """A factorisation or a solve takes about n³ operations, which is only its order."""
    largest = max(op.operands, key=len, default=())
    return per_element(largest, largest[-1] if largest else 0)


_FLOPS: dict[_Describe | None, Callable[[CustomCall, OpShapes], Flops]] = {
    **dict.fromkeys((_marker, _shard_boundary, _buffer), lambda _, op: NO_FLOPS),
    **dict.fromkeys(
        (_top_k, _approximate_top_k, _along_last_axis, _vectors),
        lambda _, op: per_element(op.operands[0]),
    ),
    **dict.fromkeys((_random, _resize), lambda _, op: per_element(op.results[-1])),
    **dict.fromkeys((_matrices, _decomposition, _triangular_solve), _matrix_flops),
    _gemm: lambda call, op: _dot_of(call).flops(op),
    _convolution_forward: _convolution_flops(output=2, kernel=1),
    _convolution_backward_input: _convolution_flops(output=0, kernel=1),
    _convolution_backward_filter: _convolution_flops(output=1, kernel=2),
    _attention: _attention_flops,
}
"""By the function that gives a target's factors. Any other's operations follow from those."""

_TARGETS: dict[str, _Describe] = {
    r"Sharding|LayoutConstraint|MoveTo(Host|Device)|annotate_device_placement|Pin|Unpin": _marker,
    r"AssumeGatherIndicesInBound|AwsNeuronTransferWithStaticRing": _marker,
    r"(local_)?xla\.sdy\.(FuncResultSharding|ShardingGroup|PropagationBarrier)": _marker,
    r"SPMD(FullToShard|ShardToFull)Shape|(local_)?xla\.sdy\.\w+To\w+Shape": _shard_boundary,
    r"AllocateBuffer|CreateBuffer": _buffer,
    r"mhlo\.(erf|tan|a(sin|cos|tan)h?|sinh|cosh)|X64(Combine|SplitLow|SplitHigh)": _elementwise,
    r"AwsNeuron(Erf|Softplus|Gelu\w*|Silu\w*)|(cu|hip)_threefry2x32(_ffi)?": _elementwise,
    r"TopK|mhlo\.topk|stablehlo\.dynamic_top_k|__gpu\$TopK|AwsNeuronTopK": _top_k,
    r"ApproxTopK|PartialReduce|stablehlo\.dynamic_approx_top_k": _approximate_top_k,
    r"stablehlo\.dynamic_rng_bit_generator": _random,
    r"Resize(Nearest|Bilinear)(Grad)?": _resize,
    r"__cublas\$(gemm|lt\$matmul(\$f8)?)": _gemm,
    r"__cudnn\$conv(Forward|BiasActivationForward|ForwardGraph)": _convolution_forward,
    r"__cudnn\$convBackwardInput": _convolution_backward_input,
    r"__cudnn\$convBackwardFilter": _convolution_backward_filter,
    r"__cudnn\$fmha(ScaleBias)?Softmax(Backward)?": _attention,
    r"__onednn\$layernorm": _along_last_axis,
    r"\w*lu_pivots_to_permutation|lapack_[sdcz]gtsv_ffi|(cu|hip)sparse_gtsv2\w*": _vectors,
    r"lapack_[sdcz]trsm_ffi": _triangular_solve,
    r"(lapack|blas|(cu|hip)(solver|blas))_\w+": _matrices,
    r"__cusolver\$cholesky|__cublas\$triangularSolve": _matrices,
    r"Cholesky|Eigh|Qr|LuDecomposition|ProductOfElementaryHouseholderReflectors": _decomposition,
}
