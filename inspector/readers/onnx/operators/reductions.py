"""Operators in which the elements along some axes read one another."""

from __future__ import annotations

from inspector.graph import dims
from inspector.ops.arithmetic import as_dim
from inspector.ops.families.library import Layer
from inspector.ops.families.normalisation import BatchNormInference, BatchNormTraining, Normalise
from inspector.ops.families.reductions import Cumulative, ReduceAxes, Softmax, TopK
from inspector.ops.shapes import replaced
from inspector.ops.values import AbstractValue, normalise_axes, normalise_axis
from inspector.readers import shared_entries
from inspector.readers.onnx.operators import runtime, standard
from inspector.readers.onnx.tensors import dtype_of
from inspector.readers.op_table import SourceOp

_REDUCERS = {
    "ReduceSum": "add",
    "ReduceProd": "multiply",
    "ReduceMax": "maximum",
    "ReduceMin": "minimum",
    "ReduceMean": "mean",
    **dict.fromkeys(("ReduceL1", "ReduceL2", "ReduceSumSquare"), "norm"),
    **dict.fromkeys(("ReduceLogSum", "ReduceLogSumExp"), "log_sum"),
}

standard.add("CumSum CumProd", shared_entries.cumulative, data=1)
standard.add("GroupNormalization", shared_entries.group_norm)
runtime.add("GroupNorm", shared_entries.group_norm)


@standard.op(" ".join(_REDUCERS), data=1)
def reduce_axes(op: SourceOp) -> ReduceAxes:
    every = () if op.get("noop_with_empty_axes", 0) else tuple(range(op.rank()))
    axes, keeps_axes = tuple(dict.fromkeys(op.axes(1))) or every, bool(op.get("keepdims", 1))
    return ReduceAxes(reducer=_REDUCERS[op.name], dimensions=axes, keeps_axes=keeps_axes)


@runtime.op("QLinearReduceMean", data=1)
def quantised_mean(op: SourceOp) -> ReduceAxes:
    axes = op.listed_axes()
    return ReduceAxes(reducer="mean", dimensions=axes, keeps_axes=bool(op.get("keepdims", 1)))


@standard.op("ArgMax ArgMin")
def position_of_extreme(op: SourceOp) -> ReduceAxes:
    keeps_axes = bool(op.get("keepdims", 1))
    return ReduceAxes(
        reducer=op.name.lower(), dimensions=(op.axis(),), keeps_axes=keeps_axes, dtype="int64"
    )


@standard.op("Softmax LogSoftmax Hardmax")
@runtime.op("QLinearSoftmax", data=1)
def softmax(op: SourceOp) -> Softmax:
    """Before opset 13, all axes from `axis` on are taken as one."""
    if op.get("opset", op.version) < 13:
        return Softmax(dimensions=tuple(range(op.axis(1), op.rank())))
    return Softmax(dimensions=(op.axis(-1),))


@standard.op("LogCumSumExp")
def cumulative_logarithm(op: SourceOp) -> Cumulative:
    return Cumulative(dimension=op.axis())


@standard.op("TopK", data=1)
def top_k(op: SourceOp) -> TopK:
    k = as_dim(op.scalar(1)) if op.has(1) else op.require("k")
    is_ascending = not op.get("largest", 1) and bool(op.get("sorted", 1))
    return TopK(dimension=op.axis(-1), k=k, is_ascending=is_ascending)


@standard.op("BatchNormalization")
def batch_norm(op: SourceOp) -> BatchNormInference | BatchNormTraining:
    trains = op.get("training_mode", 0) or (op.version < 14 and any(op.outputs[1:]))
    kind = BatchNormTraining if trains else BatchNormInference
    return kind(feature_index=min(op.rank() - 1, 1))


@standard.op("LayerNormalization RMSNormalization SimplifiedLayerNormalization")
def layer_norm(op: SourceOp) -> Normalise:
    return Normalise(dimensions=tuple(range(op.axis(-1), op.rank())))


@standard.op("InstanceNormalization")
def instance_norm(op: SourceOp) -> Normalise:
    return Normalise(dimensions=tuple(range(2, op.rank())), scale_dims=(1,))


@standard.op("LRN")
def local_response_norm(op: SourceOp) -> Normalise:
    return Normalise(dimensions=(1,))


@standard.op("LpNormalization")
def unit_norm(op: SourceOp) -> Normalise:
    return Normalise(dimensions=(op.axis(-1),))


@standard.op("MeanVarianceNormalization")
def standardise(op: SourceOp) -> Normalise:
    axes = op.get("axes", ()) or (0, 2, 3)
    return Normalise(dimensions=normalise_axes(axes, op.rank()))


@runtime.op("SkipGroupNorm")
def skip_group_norm(op: SourceOp) -> Layer:
    return Layer(results=(op.like(), op.like()), links=op.aligned([0], (0, 3), (0, 1)))


@runtime.op("SkipLayerNormalization SkipSimplifiedLayerNormalization")
def skip_layer_norm(op: SourceOp) -> Layer:
    missing, outputs = op.rank() - op.rank(1), range(4)
    links = tuple(
        op.link({0: a}, dict.fromkeys(outputs, a), {1: a - missing} if a >= missing else {})
        for a in range(op.rank() - 1)
    )
    statistic = AbstractValue("float32", (*op.shape()[:-1], 1))
    return Layer(results=(op.like(), statistic, statistic, op.like()), links=links)


@standard.op("NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss")
def loss(op: SourceOp) -> Layer:
    if op.get("reduction", "mean") != "none":
        return Layer(results=(op.like(()), op.like()))
    return Layer(results=(op.like(op.shape(1)), op.like()), links=op.aligned([0], (0, 1), (0, 1)))


@standard.op("Det")
def determinant(op: SourceOp) -> Layer:
    return Layer(results=(op.like(op.shape()[:-2]),), links=op.aligned(range(op.rank() - 2)))


@runtime.op("Inverse")
def inverse(op: SourceOp) -> Layer:
    return Layer(results=(op.like(),), links=op.aligned(range(op.rank() - 2)))


@standard.op("DFT")
def fourier(op: SourceOp) -> Layer:
    given = op.scalar(2) if op.has(2) else op.get("axis", 1 if op.version < 20 else -2)
    axis, last = normalise_axis(given, op.rank()), op.rank() - 1
    length = as_dim(op.scalar(1)) if op.has(1) else op.size(0, axis)
    is_real = op.get("onesided", 0) and op.get("inverse", 0)
    if is_real and not op.has(1):
        length = None
    elif op.get("onesided", 0) and not is_real:
        length = _bins(length)
    result = op.like(replaced(op.shape(), {axis: length, last: 1 if is_real else 2}))
    return Layer(results=(result,), links=op.aligned(a for a in range(last) if a != axis))


@standard.op("STFT")
def short_time_fourier(op: SourceOp) -> Layer:
    length = as_dim(op.scalar(3)) if op.has(3) else op.size(2, 0)
    steps = dims.divide_down(dims.subtract(op.size(0, 1), length), as_dim(op.scalar(1)))
    bins = _bins(length) if op.get("onesided", 1) else length
    result = op.like([op.size(0, 0), dims.add(steps, 1), bins, 2])
    return Layer(results=(result,), links=op.aligned([0]))


@standard.op("MelWeightMatrix")
def mel_weights(op: SourceOp) -> Layer:
    shape = (_bins(as_dim(op.scalar(1))), as_dim(op.scalar(0)))
    return Layer(results=(AbstractValue(dtype_of(op.get("output_datatype", 1)), shape),))


def _bins(length: dims.Dim) -> dims.Dim:
    """The frequencies of a real signal."""
    return dims.add(dims.divide_down(length, 2), 1)
