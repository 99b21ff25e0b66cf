"""Operators that make values from attributes, sizes or chance."""

from __future__ import annotations

from inspector.ops.definition import Axes
from inspector.ops.errors import InvalidOpError
from inspector.ops.families.elementwise import Triangle
from inspector.ops.families.library import Layer
from inspector.ops.families.sources import (
    Constant,
    ElementCount,
    Fill,
    Random,
    ShapeOf,
)
from inspector.ops.values import AbstractValue
from inspector.readers import shared_entries
from inspector.readers.onnx.operators import standard
from inspector.readers.onnx.tensors import StoredTensor, dtype_of
from inspector.readers.op_table import SourceOp

standard.add("OptionalHasElement", "has_value")
standard.add("Range", shared_entries.progression, data=0)

_PLAIN_VALUES = {
    "value_int": ("int64", int),
    "value_ints": ("int64", tuple[int, ...]),
    "value_float": ("float32", float),
    "value_floats": ("float32", tuple[float, ...]),
    "value_string": ("string", str),
    "value_strings": ("string", tuple[str, ...]),
}


@standard.op("Constant")
def constant(op: SourceOp) -> Constant:
    if len(op.attributes) != 1:
        raise InvalidOpError("there should be exactly one attribute")
    (name,) = op.attributes
    if name in _PLAIN_VALUES:
        dtype, annotation = _PLAIN_VALUES[name]
        stored = StoredTensor.of(op.require(name, annotation), dtype)
    else:
        stored = op.require(name, StoredTensor)
    return Constant(literal=stored.literal, dtype=stored.type.dtype, shape=stored.type.shape)


@standard.op("ConstantOfShape")
def fill(op: SourceOp) -> Fill:
    if "value" not in op.attributes:
        return Fill(shape=op.sizes(0), dtype="float32", value=0.0)
    stored = op.require("value", StoredTensor)
    value = next(iter(stored.literal.elements or ()), None)
    known = None if isinstance(value, complex) else value
    return Fill(shape=op.sizes(0), dtype=stored.type.dtype, value=known)


@standard.op("Shape")
def shape(op: SourceOp) -> ShapeOf:
    stop = op.require("end") if "end" in op.attributes else None
    return ShapeOf(start=op.get("start", 0), stop=stop, dtype="int64")


@standard.op("Size")
def size(op: SourceOp) -> ElementCount:
    return ElementCount(dtype="int64")


@standard.op("EyeLike Trilu", data=1)
def triangle(op: SourceOp) -> Triangle:
    return Triangle(dtype=_chosen_dtype(op))


@standard.op("Bernoulli RandomNormalLike RandomUniformLike")
def random_like(op: SourceOp) -> Random:
    return Random(results=(op.like(),), dtype=_chosen_dtype(op))


@standard.op("RandomNormal RandomUniform")
def random(op: SourceOp) -> Random:
    return Random(results=(AbstractValue(dtype_of(op.get("dtype", 1)), op.require("shape", Axes)),))


@standard.op("Multinomial")
def multinomial(op: SourceOp) -> Random:
    drawn = (op.size(0, 0), op.get("sample_size", 1))
    return Random(results=(AbstractValue(dtype_of(op.get("dtype", 6)), drawn),))


@standard.op("BlackmanWindow HammingWindow HannWindow")
def window(op: SourceOp) -> Layer:
    return Layer(results=(AbstractValue(dtype_of(op.get("output_datatype", 1)), op.sizes(0)),))


def _chosen_dtype(op: SourceOp) -> str | None:
    return dtype_of(number) if (number := op.get("dtype", 0)) else None
