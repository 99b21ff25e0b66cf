"""Ops that make values from attributes, sizes or chance."""

from __future__ import annotations

from inspector.ops.arithmetic import as_dim
from inspector.ops.families.library import Layer, Unknown
from inspector.ops.families.sources import (
    Constant,
    ElementCount,
    Fill,
    Random,
    Rank,
    ShapeOf,
)
from inspector.ops.flops import NO_FLOPS
from inspector.ops.values import ANY_DTYPE, AbstractValue
from inspector.readers import shared_entries
from inspector.readers.op_table import SourceOp
from inspector.readers.tensorflow.operators import table
from inspector.readers.tensorflow.syntax import ShapeAttribute, TensorAttribute

table.add("Range", shared_entries.progression, data=0)
table.add("BroadcastArgs", "broadcast_sizes")


@table.op("Const HostConst")
def constant(op: SourceOp) -> Constant:
    stored = op.require("value", TensorAttribute)
    return Constant(literal=stored.literal, dtype=stored.type.dtype, shape=stored.type.shape)


@table.op("FakeParam Placeholder PlaceholderV2 Variable VariableV2")
def unknown_tensor(op: SourceOp) -> Constant:
    """A TensorFlow 1 variable, or a placeholder that the signature does not feed."""
    stated = op.require("shape", ShapeAttribute).shape if "shape" in op.attributes else None
    return Constant(shape=None if op.get("dtype", "") in ("resource", "variant") else stated)


@table.op("Shape VariableShape")
def shape(op: SourceOp) -> ShapeOf:
    return ShapeOf(dtype="int32")


@table.op("ShapeN")
def shapes(op: SourceOp) -> Unknown:
    results = (AbstractValue(op.get("out_type", "int32"), (op.rank(i),)) for i in op.present)
    return Unknown(results=tuple(results))


@table.op("Size")
def size(op: SourceOp) -> ElementCount:
    return ElementCount(dtype="int32")


@table.op("Rank")
def rank(op: SourceOp) -> Rank:
    return Rank(dtype="int32")


@table.op("Empty")
def empty(op: SourceOp) -> Fill:
    return Fill(shape=op.sizes(0))


@table.op("LinSpace")
def evenly_spaced(op: SourceOp) -> Layer:
    return Layer(results=(op.like([as_dim(op.scalar(2))]),), work=NO_FLOPS)


@table.op(
    """RandomStandardNormal RandomUniform RandomUniformInt TruncatedNormal StatelessRandomNormal
    StatelessRandomNormalV2 StatelessRandomUniform StatelessRandomUniformFullIntV2
    StatelessRandomUniformInt StatelessRandomUniformIntV2 StatelessRandomUniformV2
    StatelessTruncatedNormal StatelessTruncatedNormalV2"""
)
def random(op: SourceOp) -> Random:
    return Random(results=(AbstractValue(ANY_DTYPE, op.sizes(0)),), data_count=0)


@table.op("RandomShuffle")
def shuffle(op: SourceOp) -> Random:
    return Random(results=(op.like(),))


@table.op("Multinomial StatelessMultinomial")
def multinomial(op: SourceOp) -> Random:
    return Random(results=(AbstractValue("int64", (op.size(0, 0), as_dim(op.scalar(1)))),))


@table.op("StatelessRandomGetKeyCounter")
def key_and_counter(op: SourceOp) -> Layer:
    results = (AbstractValue("uint64", (1,)), AbstractValue("uint64", (2,)))
    return Layer(results=results, work=NO_FLOPS)
