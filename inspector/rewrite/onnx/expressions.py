"""Expression trees for the values to add to a model. Equal ones are added once."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from inspector.graph.dims import Size, Symbolic, divide_exactly
from inspector.graph.types import Shape
from inspector.readers.onnx.protos import TensorProto

_INT64 = np.dtype("<i8")


class ConstantExpression(NamedTuple):
    """A constant tensor."""

    tensor: bytes
    """A serialized `TensorProto`."""

    @property
    def integers(self) -> list[int]:
        """The elements, if `integers` made it."""
        return list(map(int, np.frombuffer(TensorProto.FromString(self.tensor).raw_data, _INT64)))


class OpExpression(NamedTuple):
    """An operator applied to other expressions."""

    op_type: str
    inputs: tuple[Expression, ...]
    attributes: tuple[tuple[str, int], ...]


Expression: TypeAlias = str | ConstantExpression | OpExpression
"""A string is the name of a value that the model has already."""


def onnx_op(op_type: str, *inputs: Expression, **attributes: int) -> OpExpression:
    """An operator, with the inputs and attributes that it has in the newest opset."""
    return OpExpression(op_type, inputs, tuple(attributes.items()))


def constant(array: NDArray[np.generic]) -> ConstantExpression:
    from onnx.numpy_helper import from_array

    return ConstantExpression(from_array(array).SerializeToString())


def integers(numbers: Sequence[int]) -> ConstantExpression:
    data = np.array(numbers, _INT64).tobytes()
    tensor = TensorProto(dims=[len(numbers)], data_type=TensorProto.INT64, raw_data=data)
    return ConstantExpression(tensor.SerializeToString())


def element(vector: Expression, index: int) -> OpExpression:
    """As a vector of length 1."""
    return onnx_op("Gather", vector, integers([index]), axis=0)


def vector(items: Sequence[int | Expression]) -> Expression:
    """Numbers and vectors, end to end."""
    pieces: list[Expression] = []
    for is_number, group in groupby(items, lambda item: isinstance(item, int)):
        run = list(group)
        pieces += [integers([n for n in run if isinstance(n, int)])] if is_number else []
        pieces += (item for item in run if not isinstance(item, int))
    return pieces[0] if len(pieces) == 1 else onnx_op("Concat", *pieces, axis=0)


def size_from_shapes(size: Size, tensors: Sequence[tuple[str, Shape]]) -> Expression | None:
    """An expression for a size, from the shapes of these tensors; None if they do not give it."""
    if isinstance(size, int):
        return integers([size])
    axes = [
        (dim, element(onnx_op("Shape", name), axis))
        for name, shape in tensors
        for axis, dim in enumerate(shape)
        if isinstance(dim, Symbolic)
    ]
    if same := next((length for dim, length in axes if dim == size), None):
        return same
    for dim, length in axes:
        if (times := divide_exactly(size, dim)) and (other := size_from_shapes(times, tensors)):
            return onnx_op("Mul", length, other)
        if isinstance(parts := divide_exactly(dim, size), int):
            return onnx_op("Div", length, integers([parts]))
    return None
