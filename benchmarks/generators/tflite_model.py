"""Writes TFLite models, such as one with a fixed graph and weights of any size."""

from __future__ import annotations

from collections.abc import Sequence
from math import isqrt
from typing import NamedTuple

import flatbuffers
import numpy as np
import tflite

LAYERS = 100


class TensorSpec(NamedTuple):
    name: str
    shape: Sequence[int]
    """-1 is a size that is open."""
    data: bytes = b""
    dtype: int = tflite.TensorType.FLOAT32


class OperatorSpec(NamedTuple):
    code: int
    inputs: Sequence[int]
    outputs: Sequence[int]
    options_type: int = 0
    options: Sequence[int] = ()
    """By slot."""


def model(tensors: Sequence[TensorSpec], operators: Sequence[OperatorSpec]) -> bytes:
    """The first tensor is the input, and the last the output."""
    builder = flatbuffers.Builder(sum(len(each.data) + 1024 for each in tensors))

    def table(*fields: int | None, numbers: Sequence[int] = ()) -> int:
        """`fields` are offsets, but for those in the slots `numbers`."""
        builder.StartObject(len(fields))
        for slot, field in enumerate(fields):
            if field and slot in numbers:
                builder.PrependInt32Slot(slot, field, 0)
            elif field:
                builder.PrependUOffsetTRelativeSlot(slot, field, 0)
        return int(builder.EndObject())

    def integers(values: Sequence[int]) -> int:
        return int(builder.CreateNumpyVector(np.array(values, "<i4")))

    def tables(offsets: Sequence[int]) -> int:
        builder.StartVector(4, len(offsets), 4)
        for offset in reversed(offsets):
            builder.PrependUOffsetTRelative(offset)
        return int(builder.EndVector())

    def tensor(index: int, spec: TensorSpec) -> int:
        shape, name = integers([abs(size) for size in spec.shape]), builder.CreateString(spec.name)
        signature = integers(spec.shape)
        return table(shape, spec.dtype, index, name, None, None, None, signature, numbers=(1, 2))

    def operator(spec: OperatorSpec) -> int:
        options = table(*spec.options, numbers=range(len(spec.options)))
        inputs, outputs = integers(spec.inputs), integers(spec.outputs)
        return table(
            used.index(spec.code), inputs, outputs, spec.options_type, options, numbers=(0, 3)
        )

    used = list(dict.fromkeys(spec.code for spec in operators))
    codes = [table(min(code, 127), None, None, code, numbers=(0, 3)) for code in used]
    subgraph = table(
        tables([tensor(index, spec) for index, spec in enumerate(tensors)]),
        integers([0]),
        integers([len(tensors) - 1]),
        tables(list(map(operator, operators))),
    )
    buffers = tables([table(builder.CreateByteVector(spec.data)) for spec in tensors])
    root = table(3, tables(codes), tables([subgraph]), None, buffers, numbers=(0,))
    builder.Finish(root, b"TFL3")
    return bytes(builder.Output())


def perceptron(megabytes: int) -> bytes:
    width = isqrt(megabytes * 10**6 // LAYERS // 4)
    tensors, operators = [TensorSpec("x", [-1, width])], []
    for n in range(LAYERS):
        weights = TensorSpec(f"layer{n}/weights", [width, width], bytes(4 * width * width))
        tensors += [weights, TensorSpec(f"layer{n}/MatMul", [-1, width])]
        inputs = [2 * n, 2 * n + 1, -1]
        operators.append(OperatorSpec(tflite.BuiltinOperator.FULLY_CONNECTED, inputs, [2 * n + 2]))
    return model(tensors, operators)
