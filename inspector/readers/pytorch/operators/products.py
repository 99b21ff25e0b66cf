"""Matrix products, attention, recurrent layers and linear algebra."""

from __future__ import annotations

from inspector.graph import dims
from inspector.ops.errors import NotUnderstoodError
from inspector.ops.families.contractions import Attention, Dot, Einsum, Matmul
from inspector.ops.families.elementwise import Pointwise
from inspector.ops.families.library import Layer, WeightedLayer
from inspector.ops.families.sources import Random
from inspector.ops.flops import UNKNOWN_FLOPS, multiply_adds
from inspector.ops.values import normalise_axes
from inspector.readers.pytorch.operators.table import AtenOp, aten

_OF_ONE_MATRIX = """
    cholesky cholesky_inverse det geqrf inverse logdet matrix_exp matrix_power pinverse qr slogdet
    svd linalg_cholesky linalg_cholesky_ex linalg_cond linalg_det linalg_eig linalg_eigh
    linalg_eigvals linalg_eigvalsh linalg_inv linalg_inv_ex linalg_ldl_factor linalg_ldl_factor_ex
    linalg_lu linalg_lu_factor linalg_lu_factor_ex linalg_matrix_exp linalg_matrix_power
    linalg_matrix_rank linalg_pinv linalg_qr linalg_slogdet linalg_svd linalg_svdvals _linalg_det
    _linalg_eigh _linalg_eigvals _linalg_slogdet _linalg_svd _lu_with_info
"""
aten.describe(
    {
        _OF_ONE_MATRIX: "...__, ..., ... -> ...*, ...*, ...*, ...*",
        "cholesky_solve linalg_solve_triangular triangular_solve": "...__, ...__ -> ...__, ...__",
        "linalg_householder_product orgqr lu_unpack": "...__, ..._ -> ...__, ...__, ...__",
        "linalg_lu_solve linalg_ldl_solve ormqr": "...__, ..._, ...__ -> ...__",
        "lu_solve": "...__, ...__, ..._ -> ...__",
        "linalg_vander vander": "... -> ..._",
        "cdist _cdist_forward _euclidean_dist": "...pc, ...qc -> ...pq",
        "pdist _pdist_forward cov corrcoef": " -> ",
    },
    UNKNOWN_FLOPS,
)


@aten.op("linalg_solve linalg_solve_ex _linalg_solve_ex")
def solve(op: AtenOp) -> Layer:
    is_vector = op.rank(1) == 1 or op.shape(1) == op.shape()[:-1]
    return op.described(f"...__, ...{'_' if is_vector else '__'} -> ...*", UNKNOWN_FLOPS)


@aten.op("matmul linalg_matmul mm bmm mv dot vdot _int_mm")
@aten.op("addmm _addmm_activation", "mat1 mat2 self")
@aten.op("baddbmm", "batch1 batch2 self")
@aten.op("addmv", "mat vec self")
def matmul(op: AtenOp) -> Matmul:
    return Matmul()


@aten.op("linear")
def linear(op: AtenOp) -> Matmul:
    return Matmul(transposed=(False, True))


@aten.op("einsum outer ger")
def einsum(op: AtenOp) -> Einsum:
    return Einsum(equation=op.get("equation", "i,j->ij").replace(" ", ""))


@aten.op("tensordot inner")
def tensordot(op: AtenOp) -> Dot | Pointwise:
    if op.name == "inner" and not (op.rank(0) and op.rank(1)):
        return Pointwise()
    given = [op.integers("dims_self"), op.integers("dims_other")]
    left, right = (
        normalise_axes(axes, op.rank(side))
        for side, axes in enumerate([(-1,), (-1,)] if op.name == "inner" else given)
    )
    return Dot(
        lhs_batch_dims=(), rhs_batch_dims=(), lhs_contracting_dims=left, rhs_contracting_dims=right
    )


_PRODUCTS = {
    "bilinear": "...i, ...j, kij, k -> ...k",
    "_weight_int8pack_mm": "ik, jk, j -> ij",
    "_weight_int4pack_mm": "i_ -> i_",
    "_weight_int4pack_mm_for_cpu": "i_ -> i_",
}


@aten.op("bilinear _weight_int8pack_mm _weight_int4pack_mm _weight_int4pack_mm_for_cpu")
def other_product(op: AtenOp) -> WeightedLayer:
    summed = op.shape(2)[1:] if op.name == "bilinear" else op.shape(at_least=1)[-1:]
    layer = op.described(_PRODUCTS[op.name], multiply_adds(*op.result.dims, *summed))
    return WeightedLayer(**vars(layer))


@aten.op("_trilinear")
def triple_product(op: AtenOp) -> WeightedLayer:
    """Each operand lacks some axes of the product, which is summed over `sumdim`."""
    every = range(op.rank() + len(op.integers("expand1")))
    lists = ("expand1", "expand2", "expand3", "sumdim")
    *inputs, result = ([a for a in every if a not in op.integers(name)] for name in lists)
    if list(map(len, inputs)) != list(map(op.rank, op.present)) or len(result) != op.result.rank:
        raise NotUnderstoodError("it counts its axes from the end")
    sizes = {a: size for i in op.present for a, size in zip(inputs[i], op.shape(i), strict=True)}
    return WeightedLayer(**vars(op.layer(inputs, [result], multiply_adds(*sizes.values()))))


@aten.op("addbmm", "batch1 batch2 self")
@aten.op("addr", "vec1 vec2 self")
def product_with_addend(op: AtenOp) -> WeightedLayer:
    sides = ["bik", "bkj"] if op.name == "addbmm" else ["i", "j"]
    work = multiply_adds(*op.shape(), op.size(1, -1))
    return WeightedLayer(**vars(op.layer([*sides, "ij"[2 - op.rank(2) :]], ["ij"], work)))


@aten.op("_scaled_mm", "self mat2 scale_a scale_b bias")
def scaled_product(op: AtenOp) -> WeightedLayer:
    """A scale is one number, or has one for each row or column, or for each block."""
    has_rows = op.shape(2) == (op.size(0, 0), 1)
    if not has_rows and dims.product(op.shape(2)) != 1:
        raise NotUnderstoodError("its scales are by block")
    work = multiply_adds(*op.shape(), op.size(1, -1))
    layer = op.described(f"ik, k_, {'i_' if has_rows else '*'} -> i_", work)
    return WeightedLayer(**vars(layer))


@aten.op("kron")
def kronecker(op: AtenOp) -> Layer:
    """An axis is left alone where the other operand has size 1."""
    rank = op.result.rank
    sides = (((1,) * rank + op.shape(side))[op.rank(side) :] for side in (0, 1))
    return op.mixing(a for a, pair in enumerate(zip(*sides, strict=True)) if 1 not in pair)


@aten.op("linalg_multi_dot chain_matmul")
def chained_product(op: AtenOp) -> Layer:
    return op.described("n_ -> n*" if op.rank() == 2 else " -> ", UNKNOWN_FLOPS)


@aten.op(
    """scaled_dot_product_attention _scaled_dot_product_flash_attention_for_cpu
    _scaled_dot_product_flash_attention.default _scaled_dot_product_efficient_attention
    _scaled_dot_product_cudnn_attention _scaled_dot_product_fused_attention_overrideable"""
)
def attention(op: AtenOp) -> Attention | Random:
    if op.attributes.get("dropout_p", 0) != 0:
        return Random()
    return Attention(is_causal=op.flag("is_causal"))


@aten.op("_native_multi_head_attention _transformer_encoder_layer_fwd")
def attention_layer(op: AtenOp) -> Layer:
    """A mask of type 0 is the same for all rows. The others start with the batch."""
    labels = ["n" if index < (3 if "native" in op.name else 1) else "" for index in op.present]
    if "mask" in op.attributes and op.get("mask_type", 0):
        labels[-1] = "n"
    op.shape(rank=3)
    return op.layer(labels, ("n" if x.shape != (0,) else "" for x in op.results), UNKNOWN_FLOPS)


@aten.op("lstm.input gru.input rnn_tanh.input rnn_relu.input")
def recurrent(op: AtenOp) -> Layer | Random:
    if op.flag("train") and op.attributes.get("dropout") != 0:
        return Random()
    steps, states = "n__" if op.flag("batch_first") else "_n_", 2 if op.name == "lstm" else 1
    return _recurrent(op, f"{steps}{', _n_' * states}", states)


@aten.op("lstm_cell gru_cell rnn_tanh_cell rnn_relu_cell")
def recurrent_cell(op: AtenOp) -> Layer:
    states = 2 if op.name == "lstm_cell" else 1
    return _recurrent(op, "..._" + ", ..._" * states, states)


def _recurrent(op: AtenOp, tensors: str, states: int) -> Layer:
    """The results are laid out as the input and the states are. Each step applies every matrix."""
    matrices = (op.shape(index) for index in op.present[1 + states :] if op.rank(index) == 2)
    work = multiply_adds(*op.shape()[:-1], dims.total(map(dims.product, matrices)))
    return op.described(f"{tensors} -> {tensors}", work)
