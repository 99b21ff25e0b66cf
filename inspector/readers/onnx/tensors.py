"""Reads types and stored tensors from their protos."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from inspector.graph.attributes import Literal, Number
from inspector.graph.dims import Dim, symbol
from inspector.graph.types import UNKNOWN, Tensor, tensor
from inspector.ops.values import list_of
from inspector.readers.literals import is_unpacked, stored_literal, unpack
from inspector.readers.onnx.protos import TensorProto

_DTYPES = {number: name.lower() for name, number in TensorProto.DataType.items()} | {
    TensorProto.UNDEFINED: "?",
    TensorProto.FLOAT: "float32",
    TensorProto.DOUBLE: "float64",
}
_NUMBERS = {name: number for number, name in _DTYPES.items()}
_FIELDS = {
    "float32": "float_data",
    "float64": "double_data",
    "int64": "int64_data",
    **dict.fromkeys(("bool", "int8", "int16", "int32", "uint8", "uint16"), "int32_data"),
}
"""Where the common types keep the elements that are not raw bytes."""


def text_of(field: str | bytes) -> str:
    """Protobuf gives bytes for a string that is not UTF-8."""
    return field if isinstance(field, str) else field.decode(errors="replace")


def dtype_of(number: int) -> str:
    return _DTYPES.get(number, "?")


def declared(type_: Any) -> Tensor:
    """What a `TypeProto` says."""
    match type_.WhichOneof("value"):
        case "tensor_type" | "sparse_tensor_type" as field:
            value = getattr(type_, field)
            shape = tuple(map(_dim, value.shape.dim)) if value.HasField("shape") else None
            return tensor(dtype_of(value.elem_type), shape)
        case "optional_type":
            return declared(type_.optional_type.elem_type)
        case "sequence_type":
            member = declared(type_.sequence_type.elem_type)
            shape = None if member.shape is None else (None, *member.shape)
            return tensor(list_of(member.dtype), shape)
    return UNKNOWN


def _dim(dim: Any) -> Dim:
    if dim.HasField("dim_value"):
        return int(dim.dim_value) if dim.dim_value >= 0 else None
    return symbol(text_of(dim.dim_param)) if dim.dim_param not in ("", "?") else None


class StoredTensor:
    """A tensor in the file. Its elements are absent if it is large, sparse or kept elsewhere."""

    def __init__(self, proto: TensorProto, sparse_shape: Sequence[int] | None = None) -> None:
        self._proto = proto
        self._is_dense = sparse_shape is None
        sizes = proto.dims if sparse_shape is None else sparse_shape
        self._shape = tuple(max(size, 0) for size in sizes)
        self.type = tensor(dtype_of(proto.data_type), self._shape)

    @classmethod
    def of(cls, values: object, dtype: str) -> StoredTensor:
        """From a number or a string, or a tuple of those."""
        items = values if isinstance(values, tuple) else (values,)
        proto = TensorProto(dims=[len(items)] if items is values else [], data_type=_NUMBERS[dtype])
        if dtype in _FIELDS:
            getattr(proto, _FIELDS[dtype]).extend(map(int, items) if dtype == "bool" else items)
        return cls(proto)

    @cached_property
    def literal(self) -> Literal:
        return stored_literal(self._shape, self._numbers)

    def __str__(self) -> str:
        return self.literal.text

    def _numbers(self) -> Sequence[Number] | None:
        proto, dtype, count = self._proto, self.type.dtype, math.prod(self._shape)
        # Another file is never opened: it may be missing, and holds only weights.
        is_here = self._is_dense and proto.data_location != TensorProto.EXTERNAL
        if not is_here or dtype in ("string", "?"):
            return None
        if proto.HasField("raw_data") and is_unpacked(dtype):
            return unpack(proto.raw_data, dtype, count)
        numbers = getattr(proto, _FIELDS[dtype])[:] if dtype in _FIELDS else _rare_numbers(proto)
        if len(numbers) != count:
            return None
        return list(map(bool, numbers)) if dtype == "bool" else numbers


def _rare_numbers(proto: TensorProto) -> list[Number]:
    """The elements of a type such as `int4`. There are none if the data does not fit its shape."""
    from onnx import numpy_helper  # It is slow to import.

    try:
        numbers = numpy_helper.to_array(proto)
    except (ValueError, TypeError, LookupError, OverflowError):
        return []
    return list(numbers.ravel().tolist())
