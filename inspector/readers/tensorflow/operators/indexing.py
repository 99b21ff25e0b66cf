"""Ops that read or write at indices that are data.

Sparse and ragged tensors carry row numbers as data, and so may keep rows apart or not. The axes
that such indices run over or point into are blocked, which leaves a pass undecided.
"""

from __future__ import annotations

from inspector.graph.types import held_dtype
from inspector.ops.arithmetic import as_dim
from inspector.ops.factors.rule import Mark
from inspector.ops.families.indexing import GatherNd, OneHot, Take
from inspector.ops.families.library import AxisLink, Layer
from inspector.ops.flops import NO_FLOPS, per_element
from inspector.ops.values import AbstractValue, normalise_axis
from inspector.readers.op_table import SourceOp
from inspector.readers.tensorflow.operators import table

table.add(
    "TensorScatterAdd TensorScatterMax TensorScatterMin TensorScatterSub TensorScatterUpdate",
    "scatter_nd",
)


@table.op("Gather GatherV2 ResourceGather", data=2)
def gather(op: SourceOp) -> Take:
    shared = op.get("batch_dims", 0)
    shared += op.rank(1) if shared < 0 else 0
    axis = normalise_axis(op.scalar(2) if op.has(2) else op.get("axis", shared), op.rank())
    return Take(dimension=axis, batch_dim_count=shared, dtype=held_dtype(op.input().dtype))


@table.op("GatherNd ResourceGatherNd")
def gather_nd(op: SourceOp) -> GatherNd:
    return GatherNd(dtype=held_dtype(op.input().dtype))


@table.op("OneHot", data=1)
def one_hot(op: SourceOp) -> OneHot:
    axis = op.axis(-1, op.rank() + 1)
    return OneHot(dimension=axis, depth=as_dim(op.scalar(1)), dtype=op.input(2).dtype)


def _by_index(op: SourceOp, result: AbstractValue, data: int, trailing: int) -> Layer:
    """The last few axes of one input are the result's, and all other axes are blocked."""
    rank = op.rank(data)
    links = [
        op.link({data: rank - back}, {0: result.rank - back}) for back in range(1, trailing + 1)
    ]
    links += _blocked(op, {data: rank - trailing}, result.rank - trailing)
    return Layer(results=(result,), links=tuple(links), work=per_element(op.shape(data)))


def _blocked(op: SourceOp, leading: dict[int, int], result_axes: int) -> list[AxisLink]:
    """The first axes of the first result and of some inputs, and all those of the others."""
    ranks = {index: op.rank(index) for index in op.present} | leading
    inputs = ({index: axis} for index, rank in ranks.items() for axis in range(rank))
    links = [op.link(each, {}, mark=Mark.BLOCKED) for each in inputs]
    return links + [op.link({}, {0: axis}, mark=Mark.BLOCKED) for axis in range(result_axes)]


@table.op("ScatterNd", data=2)
def scatter(op: SourceOp) -> Layer:
    return _by_index(op, op.input(1).with_shape(op.sizes(2)), 1, op.rank(1) - op.rank() + 1)


@table.op("SparseToDense", data=3, last=(1,))
def densify(op: SourceOp) -> Layer:
    return _by_index(op, op.input(1).with_shape(op.sizes(3)), 1, 0)


@table.op("UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd UnsortedSegmentSum", data=2)
def reduce_segments(op: SourceOp) -> Layer:
    each = op.shape()[op.rank(1) :]
    return _by_index(op, op.like((as_dim(op.scalar(2)), *each)), 0, len(each))


@table.op(
    """SegmentMax SegmentMean SegmentMin SegmentProd SegmentSum SparseSegmentMean
    SparseSegmentSqrtN SparseSegmentSum"""
)
def reduce_runs(op: SourceOp) -> Layer:
    each = op.shape(at_least=1)[1:]
    return _by_index(op, op.like((None, *each)), 0, len(each))


@table.op("Where")
def where(op: SourceOp) -> Layer:
    result = AbstractValue("int64", (None, op.rank()))
    return Layer(results=(result,), links=tuple(_blocked(op, {}, 1)), work=NO_FLOPS)


@table.op("Unique")
def unique(op: SourceOp) -> Layer:
    results = (op.like([None]), op.like().with_dtype(op.get("out_idx", "int32")))
    return Layer(results=results, links=op.aligned([0], [0], [1], mark=Mark.BLOCKED))


@table.op("DenseBincount")
def count_values(op: SourceOp) -> Layer:
    """The weights are empty if there are none."""
    rows = op.shape(at_least=1)[:-1]
    result = op.input(2).with_shape((*rows, as_dim(op.scalar(1))))
    links = op.aligned(range(len(rows)), (0, 2) if op.rank(2) == 2 else (0,))
    return Layer(results=(result,), links=links, work=per_element(op.shape()))
