"""Operators in which the elements along some axes read one another."""

from __future__ import annotations

from inspector.ops.errors import NotUnderstoodError
from inspector.ops.families.elementwise import Convert, Pointwise
from inspector.ops.families.library import Layer
from inspector.ops.families.linear_algebra import Fft
from inspector.ops.families.normalisation import BatchNormInference, BatchNormTraining, Normalise
from inspector.ops.families.reductions import Cumulative, ReduceAxes, Softmax, Sort, TopK
from inspector.readers import shared_entries
from inspector.readers.pytorch.operators.table import AtenOp, aten

_REDUCERS = {
    name: reducer
    for reducer, names in {
        "add": "sum nansum",
        "multiply": "prod",
        "maximum": "max amax",
        "minimum": "min amin",
        "mean": "mean nanmean",
        "variance": "var std var_mean std_mean",
        "norm": """norm frobenius_norm nuclear_norm linalg_norm linalg_vector_norm
            linalg_matrix_norm linalg__powsum""",
        "log_sum": "logsumexp special_logsumexp",
        "rank": "aminmax kthvalue median mode nanmedian quantile nanquantile",
        "count": "all any count_nonzero _is_all_true _is_any_true trace",
        "argmax": "argmax",
        "argmin": "argmin",
    }.items()
    for name in names.split()
}


@aten.op(" ".join(_REDUCERS))
@aten.op("sum prod amax amin var", namespace="prims")
def reduce_axes(op: AtenOp) -> ReduceAxes:
    """An empty list means all the axes to some operators, and none to others."""
    keeps_axes, name = op.flag("keepdim"), "dims" if "dims" in op.attributes else "dim"
    is_nothing = op.attributes.get(name) == () and op.result.shape == op.shape()
    axes = () if is_nothing and op.name in ("all", "any") else op.dims(name)
    return ReduceAxes(reducer=_REDUCERS[op.name], dimensions=axes, keeps_axes=keeps_axes)


@aten.op("quantile.default nanquantile.default")
def quantiles(op: AtenOp) -> Layer:
    every, reduced = range(op.rank()), op.dims()
    kept = [None if a in reduced else a for a in every if a not in reduced or op.flag("keepdim")]
    each = ["quantile"] * op.rank(1)
    return op.layer([every, each], [[*each, *kept]])


@aten.op("sum_to_size", sizes="size")
def sum_to_size(op: AtenOp) -> Layer:
    missing = op.rank() - op.result.rank
    kept = (a if size == op.size(0, a) else None for a, size in enumerate(op.result.dims, missing))
    return op.layer([range(op.rank())], [list(kept)])


@aten.op("item _local_scalar_dense is_nonzero allclose equal dist")
def to_scalar(op: AtenOp) -> Convert | Layer:
    is_scalar = len(op.inputs) == 1 and not op.rank()
    return Convert() if is_scalar else op.reducing(range(max(map(op.rank, op.present), default=0)))


@aten.op("cosine_similarity linalg_vecdot trapezoid trapz pairwise_distance")
def reduce_together(op: AtenOp) -> Layer:
    rank = max(map(op.rank, op.present), default=0)
    if op.name.startswith("trap") and op.has(1) and op.rank(1) != op.rank():
        raise NotUnderstoodError("its spacing has another rank")
    return op.reducing(op.dims(rank=rank) if "dim" in op.attributes else [rank - 1])


@aten.op("softmax _softmax _safe_softmax log_softmax _log_softmax special_softmax")
@aten.op("special_log_softmax")
def softmax(op: AtenOp) -> Softmax:
    return Softmax(dimensions=op.dims())


@aten.op("cumsum cumprod cummax cummin logcumsumexp _logcumsumexp")
def cumulative(op: AtenOp) -> Cumulative:
    return Cumulative(dimension=op.dim())


@aten.op("sort argsort msort")
def sort(op: AtenOp) -> Sort | TopK:
    """`TopK` also describes the indices, where a printed graph gives no type for the values."""
    axis = op.dim() if "dim" in op.attributes else 0
    is_ascending = op.attributes.get("descending", False) is False
    if all(op.outputs):
        return Sort(dimension=axis, is_argsort=op.name == "argsort", is_ascending=is_ascending)
    return TopK(dimension=axis, k=op.size(0, axis), is_ascending=is_ascending)


@aten.op("topk", sizes="k")
def top_k(op: AtenOp) -> TopK:
    return TopK(dimension=op.dim(), k=op.extent("k"))


@aten.op("diff glu cumulative_trapezoid.dx linalg_cross")
@aten.op("_softmax_backward_data _log_softmax_backward_data")
def along_one_axis(op: AtenOp) -> Layer:
    return op.mixing(op.dims(rank=op.result.rank))


@aten.op("cross")
def cross(op: AtenOp) -> Layer:
    """By default it takes the first axis of size 3, even if that is the batch."""
    threes = [axis for axis, size in enumerate(op.shape()) if size == 3]
    return op.mixing(op.dims() if "dim" in op.attributes else threes[:1] or op.dims())


@aten.op("gradient.scalarint gradient.scalararray gradient.array gradient.scalarrayint")
@aten.op("gradient.scalarrayarray")
def gradient(op: AtenOp) -> Layer:
    return op.mixing(op.dims())


@aten.op("renorm _weight_norm _weight_norm_interface")
def normalise_slices(op: AtenOp) -> Layer:
    """For a weight norm, an axis of -1 stands for none."""
    is_whole = op.name != "renorm" and op.require("dim") == -1
    return op.mixing(axis for axis in range(op.rank()) if is_whole or axis != op.dim())


_TRANSFORMS = [f"fft_{inverse}{kind}fft" for inverse in ("", "i") for kind in ("", "r", "h")]


@aten.op(" ".join(name + count for name in _TRANSFORMS for count in ("", "2", "n")), sizes="n s")
@aten.op("_fft_c2c _fft_c2r _fft_r2c", sizes="last_dim_size")
def fourier(op: AtenOp) -> Fft | Layer:
    axes = op.dims()
    if "s" in op.attributes and "dim" not in op.attributes:
        axes = axes[-len(op.extents("s")) :]
    lengths = tuple(size for axis in axes if isinstance(size := op.size(0, axis), int))
    is_last = sorted(axes) == list(range(op.rank() - len(lengths), op.rank()))
    return Fft(lengths=lengths) if is_last and op.inputs[1:] == [] else op.mixing(axes)


@aten.op("stft istft", sizes="length")
def short_time_fourier(op: AtenOp) -> Layer:
    signal = op.input() if op.name == "stft" else op.result
    return op.described("n* -> n*" if signal.rank == 2 else " -> ")


# Normalisation.


@aten.op("layer_norm native_layer_norm rms_norm _fused_rms_norm", sizes="normalized_shape")
def layer_norm(op: AtenOp) -> Normalise:
    count = len(op.extents("normalized_shape"))
    return Normalise(dimensions=tuple(range(op.rank() - count, op.rank())))


aten.op("group_norm native_group_norm", sizes="N C HxW")(shared_entries.group_norm)


@aten.op("instance_norm")
def instance_norm(op: AtenOp) -> Normalise:
    axes = range(2, op.rank()) if op.flag("use_input_stats") else ()
    return Normalise(dimensions=tuple(axes), scale_dims=(1,))


@aten.op(
    """batch_norm native_batch_norm cudnn_batch_norm _native_batch_norm_legit
    _native_batch_norm_legit_functional _native_batch_norm_legit_no_training _batch_norm_no_update
    _batch_norm_with_update _batch_norm_with_update_functional""",
    "input weight bias running_mean running_var",
)
def batch_norm(op: AtenOp) -> BatchNormInference | BatchNormTraining | Layer:
    trains = op.flag("training") or "with_update" in op.name
    if op.present == [0, 1, 2, 3, 4] or (trains and op.present == [0, 1, 2]):
        return (BatchNormTraining if trains else BatchNormInference)(feature_index=1)
    whole = "_c*" if trains else "ncdhw"[: op.rank()]
    return op.described(f"{whole}, c, c, c, c -> {whole}, c, c, c, c")


# Losses, which reduce all that is left unless their `reduction` is 0.


def _loss(op: AtenOp, inputs: str, each: str) -> Layer:
    return op.described(f"{inputs} -> {'' if op.require('reduction') else each}")


@aten.op(
    """binary_cross_entropy binary_cross_entropy_with_logits hinge_embedding_loss huber_loss kl_div
    l1_loss margin_ranking_loss mse_loss poisson_nll_loss smooth_l1_loss soft_margin_loss"""
)
def elementwise_loss(op: AtenOp) -> Pointwise | Layer:
    return _loss(op, "..., ..., ..., ...", "") if op.require("reduction") else Pointwise()


@aten.op(
    """cross_entropy_loss nll_loss nll_loss_nd nll_loss2d nll_loss_forward nll_loss2d_forward
    multi_margin_loss multilabel_margin_loss multilabel_margin_loss_forward"""
)
def class_loss(op: AtenOp) -> Layer:
    """The classes lie along axis 1 of the scores, or along a vector's only axis."""
    scores = "c" if op.rank() == 1 else "ncdhwxyz"[: op.rank()]
    each = scores.replace("c", "")
    target = scores if op.rank(1) == op.rank() else each
    return _loss(op, f"{scores}, {target}, c", each)


@aten.op("cosine_embedding_loss triplet_margin_loss")
def embedding_loss(op: AtenOp) -> Layer:
    return _loss(op, "...c, ...c, ..." + ("c" if op.name.startswith("triplet") else ""), "...")


@aten.op("ctc_loss.Tensor")
def transcription_loss(op: AtenOp) -> Layer:
    return _loss(op, "_n_, n_, n, n", "n")
