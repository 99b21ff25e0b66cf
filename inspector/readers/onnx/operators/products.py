"""Matrix products: plain, fused and quantised."""

from __future__ import annotations

from collections.abc import Iterable

from inspector.ops.errors import NotUnderstoodError
from inspector.ops.factors.rule import Mark
from inspector.ops.families.contractions import Matmul
from inspector.ops.families.library import AxisLink, Layer, WeightedLayer
from inspector.ops.flops import multiply_adds
from inspector.ops.values import AbstractValue
from inspector.readers import shared_entries
from inspector.readers.onnx.operators import runtime, standard
from inspector.readers.op_table import SourceOp

_RESULT_LIKE = {"MatMulIntegerToFloat": 2, "QLinearMatMul": 7, "QGemm": 8}
"""The scale or zero point that has the result's element type."""

standard.add("Einsum", shared_entries.einsum)


@standard.op("MatMul Gemm")
@runtime.op("FusedGemm FusedMatMul GemmFastGelu TransposeMatMul")
def matmul(op: SourceOp) -> Matmul:
    if op.get("transBatchA", 0) or op.get("transBatchB", 0):
        raise NotUnderstoodError("it transposes its leading axes")
    return Matmul(transposed=(bool(op.get("transA", 0)), bool(op.get("transB", 0))))


@standard.op("MatMulInteger QLinearMatMul")
@runtime.op("MatMulInteger16 MatMulIntegerToFloat QGemm")
def quantised_matmul(op: SourceOp) -> WeightedLayer:
    right, dtype = (3 if op.name.startswith("Q") else 1), "int32"
    if like := _RESULT_LIKE.get(op.name):
        dtype = op.input(like).dtype if op.has(like) else "float32"
    if min(op.rank(), op.rank(right)) < 2:
        raise NotUnderstoodError("an operand is a vector")
    (result,) = matmul(op).result_types([op.input(), op.input(right)])
    shape, rank = result.dims, result.rank
    # Scales, zero points and a bias broadcast against the result, but the left's vectors are rows.
    others = [index for index in op.present if index not in (0, right)]
    of_left = {"QGemm": (1, 2, 7, 8), "QLinearMatMul": (1, 2, 6, 7)}.get(op.name, (2, 4))
    per_row = {index: 0 for index in others if index in of_left and op.rank(index) == 1}

    def broadcast(indices: Iterable[int], axis: int) -> dict[int, int]:
        kept = (i for i in indices if op.rank(i) >= rank - axis and i not in per_row)
        return {index: axis - rank + op.rank(index) for index in kept}

    links = [op.link({}, {0: a}, broadcast(op.present, a)) for a in range(rank - 2)]
    rows = op.rank() - (1 if op.get("transA", 0) else 2)
    columns = op.rank(right) - (2 if op.get("transB", 0) else 1)
    links.append(op.link({0: rows}, {0: rank - 2}, broadcast(others, rank - 2) | per_row))
    links.append(op.link({right: columns}, {0: rank - 1}, broadcast(others, rank - 1)))
    work = multiply_adds(*shape, op.size(0, -2 if op.get("transA", 0) else -1))
    return WeightedLayer(results=(result,), dtype=dtype, links=tuple(links), work=work)


@runtime.op("DynamicQuantizeMatMul")
def dynamically_quantised_matmul(op: SourceOp) -> WeightedLayer:
    """The left-hand side's scale comes from the range of the whole tensor."""
    result = op.like([*op.shape()[:-1], op.size(1, -1)])
    return _linear(op, result, op.aligned(range(op.rank() - 1), mark=Mark.MIXED))


@runtime.op("MatMulBnb4 MatMulNBits")
def packed_matmul(op: SourceOp) -> WeightedLayer:
    result = op.like([*op.shape()[:-1], op.require("N")])
    return _linear(op, result, op.aligned(range(op.rank() - 1)))


@standard.op("GroupedMatMul")
def grouped_matmul(op: SourceOp) -> WeightedLayer:
    columns = 1 if op.get("transB", 0) else 2
    result = op.like([*op.shape(2), op.size(1, columns)])
    features = op.link({1: columns, 3: 1}, {0: result.rank - 1})
    return _linear(op, result, (*op.aligned([0], (0, 2)), *op.aligned([1], [2]), features))


@runtime.op("CDist")
def distances(op: SourceOp) -> Layer:
    links = tuple(op.link({side: 0}, {0: side}) for side in (0, 1))
    return Layer(
        results=(op.like([op.size(0, 0), op.size(1, 0)]),),
        links=links,
        work=multiply_adds(*op.shape(), op.size(1, 0)),
    )


def _linear(op: SourceOp, result: AbstractValue, links: tuple[AxisLink, ...]) -> WeightedLayer:
    """A layer that sums over the last axis of its first input."""
    work = multiply_adds(*result.dims, op.size(0, -1))
    return WeightedLayer(results=(result,), links=links, work=work)
