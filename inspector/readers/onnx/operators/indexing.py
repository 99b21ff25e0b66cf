"""Operators that read or write at indices that are data."""

from __future__ import annotations

from inspector.graph import dims
from inspector.ops.arithmetic import as_dim
from inspector.ops.families.indexing import (
    GatherElements,
    GatherNd,
    NonZero,
    OneHot,
    ScatterElements,
    ScatterNd,
    Take,
)
from inspector.ops.families.library import Layer
from inspector.ops.shapes import replaced
from inspector.ops.values import AbstractValue, normalise_axis
from inspector.readers.onnx.operators import runtime, standard
from inspector.readers.op_table import SourceOp


@standard.op("Gather")
def gather(op: SourceOp) -> Take:
    return Take(dimension=op.axis())


@standard.op("GatherElements")
def gather_elements(op: SourceOp) -> GatherElements:
    return GatherElements(dimension=op.axis())


@standard.op("Scatter ScatterElements")
def scatter_elements(op: SourceOp) -> ScatterElements:
    return ScatterElements(dimension=op.axis(), overwrites=op.get("reduction", "none") == "none")


@standard.op("ScatterND")
def scatter_nd(op: SourceOp) -> ScatterNd:
    return ScatterNd(overwrites=op.get("reduction", "none") == "none")


@standard.op("GatherND")
def gather_nd(op: SourceOp) -> GatherNd:
    return GatherNd(batch_dim_count=op.get("batch_dims", 0))


@standard.op("OneHot", data=1)
def one_hot(op: SourceOp) -> OneHot:
    axis = op.axis(-1, op.rank() + 1)
    depth, values = as_dim(op.scalar(1)), op.input(2)
    return OneHot(dimension=axis, depth=depth, values=values.elements or (), dtype=values.dtype)


@runtime.op("GatherBlockQuantized")
def gather_quantised(op: SourceOp) -> Layer:
    axis = normalise_axis(op.get("gather_axis", 0), op.rank())
    packed = dims.divide_down(8, op.get("bits", 4)) if op.input().dtype == "uint8" else 1
    table = op.input(2).with_shape((*op.shape()[:-1], dims.multiply(op.size(0, -1), packed)))
    results = Take(dimension=axis).result_types([table, op.input(1)])
    links = tuple(op.link({1: a}, {0: axis + a}) for a in range(op.rank(1)))
    return Layer(results=tuple(results), links=links)


@standard.op("TensorScatter")
def update_cache(op: SourceOp) -> Layer:
    others = (axis for axis in range(1, op.rank()) if axis != op.axis(-2))
    links = (*op.aligned([0], (0, 1, 2)), *op.aligned(others, (0, 1)))
    return Layer(results=(op.like(),), links=links)


@standard.op("ReverseSequence")
def reverse_sequence(op: SourceOp) -> Layer:
    rows = op.get("batch_axis", 1)
    links = (op.link({0: rows, 1: 0}, {0: rows}), *op.aligned(range(2, op.rank())))
    return Layer(results=(op.like(),), links=links)


@standard.op("Compress")
def compress(op: SourceOp) -> Layer:
    if "axis" not in op.attributes:
        return Layer(results=(op.like([None]),))
    links = op.aligned(axis for axis in range(op.rank()) if axis != op.axis())
    return Layer(results=(op.like(replaced(op.shape(), {op.axis(): None})),), links=links)


@standard.op("NonZero")
def non_zero(op: SourceOp) -> NonZero:
    return NonZero(coordinate_dim=0)


@standard.op("NonMaxSuppression")
def suppress(op: SourceOp) -> Layer:
    """Its result is one list for all rows, in which each box carries its row's number."""
    return Layer(results=(AbstractValue("int64", (None, 3)),))


@standard.op("Unique")
def unique(op: SourceOp) -> Layer:
    shape = replaced(op.shape(), {op.axis(): None}) if "axis" in op.attributes else (None,)
    return Layer(results=(op.like(shape), *[AbstractValue("int64", (None,))] * 3))
