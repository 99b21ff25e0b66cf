"""Expressions that give a tensor any number of rows: alike, or numbered as `arange(batch)` is."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from inspector.rewrite.onnx.constants import Array
from inspector.rewrite.onnx.expressions import Expression, constant, integers, onnx_op, vector


class Progression(NamedTuple):
    """Rows that differ by the same amount, each from the one before."""

    first: Array
    step: Array

    @classmethod
    def of(cls, array: Array, axis: int) -> Progression | None:
        """None unless the rows along this axis are alike, or are integers that grow evenly."""
        first, *others = (array.take([row], axis) for row in range(array.shape[axis]))
        if all(other.tobytes() == first.tobytes() for other in others):
            return cls(first, np.zeros((), int))
        steps = np.diff(array, axis=axis) if array.dtype.kind == "i" else None
        if steps is None or (steps < 0).any() or (steps != steps.take([0], axis)).any():
            return None
        return cls(first, _without_repeats(steps))

    def rows(self, count: Expression, axis: int) -> Expression:
        """`count` is a vector of one element."""
        rank = self.first.ndim
        if not self.step.any():
            return repeated(constant(self.first), count, axis, rank)
        numbers = row_numbers(count, axis, rank, self.first.dtype)
        return onnx_op("Add", constant(self.first), onnx_op("Mul", numbers, constant(self.step)))


def repeated(row: Expression, count: Expression, axis: int, rank: int) -> Expression:
    return onnx_op("Expand", row, vector([count if each == axis else 1 for each in range(rank)]))


def row_numbers(count: Expression, axis: int, rank: int, dtype: np.dtype[np.generic]) -> Expression:
    """`arange(count)`, along one axis of a tensor of this rank."""
    start, step = (constant(np.array(number, np.int64)) for number in (0, 1))
    numbers = onnx_op("Range", start, onnx_op("Squeeze", count, integers([0])), step)
    shape = [-1 if each == axis else 1 for each in range(rank)]
    return as_type(onnx_op("Reshape", numbers, integers(shape)) if rank > 1 else numbers, dtype)


def as_type(sizes: Expression, dtype: np.dtype[np.generic]) -> Expression:
    """Sizes are 64-bit integers, and indices need not be."""
    from onnx.helper import np_dtype_to_tensor_dtype

    is_same = dtype == np.int64
    return sizes if is_same else onnx_op("Cast", sizes, to=np_dtype_to_tensor_dtype(dtype))


def merged(tensor: Expression, sizes: Sequence[int], first: int, count: int) -> Expression:
    """The tensor, with `count` of its axes made one."""
    return onnx_op("Reshape", tensor, integers([*sizes[:first], -1, *sizes[first + count :]]))


def _without_repeats(array: Array) -> Array:
    """The least array that broadcasts to this one."""
    for axis in range(array.ndim):
        if (array == array.take([0], axis)).all():
            array = array.take([0], axis)
    return array
