"""Matrix products and solvers."""

from __future__ import annotations

from inspector.ops.errors import NotUnderstoodError
from inspector.ops.families.contractions import Matmul
from inspector.ops.families.library import Layer
from inspector.ops.families.linear_algebra import TriangularSolve
from inspector.ops.flops import multiply_adds, per_element
from inspector.readers import shared_entries
from inspector.readers.op_table import SourceOp
from inspector.readers.tensorflow.operators import table

table.add("Cholesky", "cholesky")
table.add("Einsum XlaEinsum", shared_entries.einsum)


@table.op("MatMul")
def matmul(op: SourceOp) -> Matmul:
    return Matmul(transposed=(op.get("transpose_a", False), op.get("transpose_b", False)))


@table.op("BatchMatMul BatchMatMulV2 BatchMatMulV3")
def batch_matmul(op: SourceOp) -> Matmul:
    return Matmul(transposed=(op.get("adj_x", False), op.get("adj_y", False)))


@table.op("MatrixSolve MatrixTriangularSolve")
def solve(op: SourceOp) -> TriangularSolve | Layer:
    left, right = op.shape()[:-2], op.shape(1)[:-2]
    if [size == 1 for size in left] != [size == 1 for size in right]:
        raise NotUnderstoodError("its leading axes broadcast")
    if op.name == "MatrixTriangularSolve":
        return TriangularSolve(left_side=True)
    links = (*op.aligned(range(op.rank() - 2), (0, 1)), *op.aligned([op.rank() - 1], [1]))
    work = multiply_adds(*op.shape(), op.size(0, -1))
    return Layer(results=(op.like(op.shape(1, op.rank())),), links=links, work=work)


@table.op("MatrixDeterminant MatrixInverse")
def of_each_matrix(op: SourceOp) -> Layer:
    shape = op.shape(at_least=2)
    result = op.like(shape if op.name == "MatrixInverse" else shape[:-2])
    work = multiply_adds(*shape, shape[-1])
    return Layer(results=(result,), links=op.aligned(range(op.rank() - 2)), work=work)


@table.op("Cross")
def cross(op: SourceOp) -> Layer:
    links = op.aligned(range(op.rank() - 1), (0, 1))
    return Layer(results=(op.like(),), links=links, work=per_element(op.shape(), 3))
