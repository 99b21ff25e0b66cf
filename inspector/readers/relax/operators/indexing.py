"""Ops that look elements up, scan them or sort them, and the collectives between workers."""

from __future__ import annotations

from inspector.graph import dims
from inspector.ops.families.indexing import (
    GatherElements,
    GatherNd,
    OneHot,
    ScatterElements,
    ScatterNd,
    Take,
)
from inspector.ops.families.library import Unknown
from inspector.ops.families.reductions import Cumulative, Sort, TopK
from inspector.ops.promotion import Promotion
from inspector.ops.shapes import broadcast_shapes, replaced, without
from inspector.ops.values import AbstractValue, normalise_axis
from inspector.readers.relax.operators.table import Tensors, dtype_or, operator, without_rule
from inspector.readers.relax.terms import Term


@operator("take")
def take(x: AbstractValue, indices: Term, axis: int | None = None) -> Take | Unknown:
    axis = normalise_axis(axis or 0, x.rank)
    if not isinstance(indices, AbstractValue):
        return without_rule(x, without(x.dims, [axis]))
    return Take(dimension=axis, promotion=Promotion.NONE)


@operator("gather_elements", "gather")
def gather_elements(x: AbstractValue, indices: AbstractValue, axis: int = 0) -> GatherElements:
    return GatherElements(dimension=normalise_axis(axis, x.rank), promotion=Promotion.NONE)


@operator("gather_nd")
def gather_nd(x: AbstractValue, indices: AbstractValue, batch_dims: int = 0) -> GatherNd:
    return GatherNd(batch_dim_count=batch_dims, promotion=Promotion.NONE)


@operator("index_tensor")
def index_tensor(x: AbstractValue, indices: Tensors) -> Unknown:
    return without_rule(x, (*broadcast_shapes(*(i.dims for i in indices)), *x.dims[len(indices) :]))


@operator("scatter_elements")
def scatter_elements(
    x: AbstractValue, indices: AbstractValue, updates: AbstractValue, axis: int = 0
) -> ScatterElements:
    return ScatterElements(dimension=normalise_axis(axis, x.rank))


@operator("scatter_nd")
def scatter_nd(x: AbstractValue, indices: AbstractValue, updates: AbstractValue) -> ScatterNd:
    return ScatterNd()


@operator("index_put slice_scatter reverse_sequence ccl.allreduce ccl.broadcast_from_worker0")
def same_type(x: AbstractValue) -> Unknown:
    return without_rule(x, x.shape)


@operator("ccl.allgather")
def all_gather(x: AbstractValue, num_workers: int) -> Unknown:
    return without_rule(x, replaced(x.dims, {0: dims.multiply(x.size(0), num_workers)}))


@operator("ccl.scatter_from_worker0")
def scatter(x: AbstractValue, num_workers: int, axis: int = 0) -> Unknown:
    share = dims.divide_down(x.size(axis), num_workers)
    return without_rule(x, replaced(x.dims, {axis % x.rank: share}))


@operator("bucketize")
def bucketize(x: AbstractValue, boundaries: AbstractValue, out_int32: Term = False) -> Unknown:
    return without_rule("int32" if out_int32 else "int64", x.shape)


@operator("one_hot", data=1)
def one_hot(
    indices: AbstractValue, on_value: Term, off_value: Term, depth: int, axis: int = -1
) -> OneHot:
    return OneHot(dimension=normalise_axis(axis, indices.rank + 1), depth=depth)


@operator("cumsum cumprod")
def cumulative(
    x: AbstractValue, axis: int | None = None, dtype: Term = None
) -> Cumulative | Unknown:
    if axis is None:
        return without_rule(dtype_or(dtype, x), [dims.product(x.dims)])
    return Cumulative(dtype=dtype_or(dtype, x), dimension=normalise_axis(axis, x.rank))


@operator("sort")
def sort(x: AbstractValue, axis: int = -1) -> Sort:
    return Sort(dimension=normalise_axis(axis, x.rank))


@operator("argsort")
def argsort(
    x: AbstractValue, axis: int = -1, descending: Term = None, dtype: str = "int32"
) -> Sort:
    return sort(x, axis).replace(dtype=dtype, is_argsort=True)


@operator("topk")
def topk(
    x: AbstractValue,
    k: int = 1,
    axis: int = -1,
    ret_type: str = "both",
    largest: Term = None,
    dtype: str = "int32",
) -> TopK:
    return TopK(
        dimension=normalise_axis(axis, x.rank),
        k=k if k > 0 else x.size(axis),
        index_dtype=dtype,
        dtype=dtype if ret_type == "indices" else None,
        result_count=1 if ret_type in ("values", "indices") else 2,
    )


@operator("unique")
def unique(
    x: AbstractValue,
    sorted: Term = True,
    return_index: Term = False,
    return_inverse: Term = False,
    return_counts: Term = False,
    axis: Term = None,
) -> Unknown:
    more = (
        AbstractValue("int64", None) for on in (return_index, return_inverse, return_counts) if on
    )
    return Unknown(results=(x.with_shape((None,) if axis is None else None), *more))


@operator("nonzero")
def nonzero(x: AbstractValue) -> Unknown:
    return without_rule("int64", (None, None))


@operator("dynamic_strided_slice")
def dynamic_strided_slice(x: AbstractValue) -> Unknown:
    return without_rule(x, (None,) * x.rank)


@operator("image.grid_sample")
def grid_sample(x: AbstractValue, grid: AbstractValue) -> Unknown:
    return without_rule(x, (*x.dims[:2], *grid.dims[2:]))
