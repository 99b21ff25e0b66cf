"""Ops in which the elements along some axes read one another."""

from __future__ import annotations

from inspector.graph import dims
from inspector.ops.arithmetic import as_dim
from inspector.ops.errors import NotUnderstoodError
from inspector.ops.families.library import Layer
from inspector.ops.families.linear_algebra import Fft
from inspector.ops.families.normalisation import BatchNormInference, BatchNormTraining, Normalise
from inspector.ops.families.reductions import ReduceAxes, Softmax, TopK
from inspector.ops.flops import per_element
from inspector.ops.values import AbstractValue, normalise_axis
from inspector.readers import shared_entries
from inspector.readers.op_table import SourceOp
from inspector.readers.tensorflow.operators import table
from inspector.readers.tensorflow.operators.images import channel_axis

_REDUCERS = {
    "All": "and",
    "Any": "or",
    "EuclideanNorm": "norm",
    "Max": "maximum",
    "Mean": "mean",
    "Min": "minimum",
    "Prod": "multiply",
    "Sum": "add",
}
_FOURIER = [f"{kind}FFT{rank}" for kind in ("", "I", "R", "IR") for rank in ("", "2D", "3D")]

table.add("Cumprod Cumsum CumulativeLogsumexp", shared_entries.cumulative, data=1)


@table.op(" ".join(_REDUCERS), data=1)
def reduce_axes(op: SourceOp) -> ReduceAxes:
    axes, keeps_axes = tuple(dict.fromkeys(op.axes(1))), bool(op.get("keep_dims", False))
    return ReduceAxes(reducer=_REDUCERS[op.name], dimensions=axes, keeps_axes=keeps_axes)


@table.op("L2Loss")
def l2_loss(op: SourceOp) -> ReduceAxes:
    return ReduceAxes(reducer="norm", dimensions=tuple(range(op.rank())))


@table.op("BiasAddGrad")
def bias_gradient(op: SourceOp) -> ReduceAxes:
    axes = tuple(axis for axis in range(op.rank()) if axis != channel_axis(op))
    return ReduceAxes(reducer="add", dimensions=axes)


@table.op("ArgMax ArgMin", data=1)
def position_of_extreme(op: SourceOp) -> ReduceAxes:
    return ReduceAxes(reducer=op.name.lower(), dimensions=op.axes(1), dtype="int64")


@table.op("LogSoftmax Softmax")
def softmax(op: SourceOp) -> Softmax:
    return Softmax(dimensions=(normalise_axis(-1, op.rank()),))


@table.op("TopK TopKV2", data=1)
def top_k(op: SourceOp) -> TopK:
    k = as_dim(op.scalar(1)) if op.has(1) else op.require("k")
    return TopK(k=k, index_dtype=op.get("index_type", "int32"))


@table.op("InTopKV2")
def in_top_k(op: SourceOp) -> Layer:
    result = AbstractValue("bool", op.shape(0, 2)[:1])
    return Layer(results=(result,), links=op.aligned([0], (0, 1)), work=per_element(op.shape()))


@table.op("LowerBound UpperBound")
def search_sorted(op: SourceOp) -> Layer:
    links = (*op.aligned([0], (0, 1)), *op.aligned([1], [1]))
    return Layer(results=(AbstractValue("int32", op.shape(1, 2)),), links=links)


@table.op("SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits")
def cross_entropy(op: SourceOp) -> Layer:
    results = (op.like(op.shape(0, 2)[:1]), op.like())
    link = op.link({0: 0}, {0: 0, 1: 0}, {1: 0})
    return Layer(results=results, links=(link,), work=per_element(op.shape(), 5))


@table.op("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3")
def batch_norm(op: SourceOp) -> BatchNormInference | BatchNormTraining:
    kind = BatchNormTraining if op.get("is_training", True) else BatchNormInference
    return kind(feature_index=channel_axis(op), unchecked_results=len(op.outputs[1:]))


@table.op("LRN")
def normalise_last_axis(op: SourceOp) -> Normalise:
    return Normalise(dimensions=(normalise_axis(-1, op.rank()),))


@table.op(" ".join(_FOURIER), data=1)
def fourier(op: SourceOp) -> Fft:
    """A real signal has only the first half of its frequencies."""
    count = int(op.name[-2]) if op.name.endswith("D") else 1
    sizes = op.sizes(1) if op.has(1) else op.shape(at_least=count)[-count:]
    if len(sizes) != count:
        raise NotUnderstoodError("it does not have a length for each axis")
    lengths = tuple(size if isinstance(size, int) else 0 for size in sizes)
    if op.name.startswith("R"):
        sizes = (*sizes[:-1], dims.add(dims.divide_down(sizes[-1], 2), 1))
    return Fft(lengths=lengths, sizes=sizes)
