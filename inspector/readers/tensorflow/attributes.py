"""Turns attribute protos into Python values, and those into text."""

from __future__ import annotations

import math
import struct
from collections.abc import Mapping, Sequence
from typing import Any

from inspector.errors import LimitError
from inspector.graph.attributes import Literal, Number
from inspector.graph.types import Shape, tensor
from inspector.readers.attribute_text import format_attribute
from inspector.readers.literals import stored_literal, unpack
from inspector.readers.scanning import excerpt
from inspector.readers.tensorflow.schema import dtype_of
from inspector.readers.tensorflow.syntax import (
    DataType,
    FunctionName,
    ShapeAttribute,
    TensorAttribute,
)
from inspector.sharding.errors import ShardingError
from inspector.sharding.hlo_text import format_hlo
from inspector.sharding.op_sharding import read_bytes
from inspector.sharding.spellings import format_serialized

_BINARY = frozenset({"_XlaSharding", "_XlaShardingV2", "sharding", "module", "config_proto"})
"""The attributes whose strings are serialized messages."""
_FIELDS = {
    "float32": "float_val",
    "float64": "double_val",
    "float16": "half_val",
    "bool": "bool_val",
    **{name: f"{name}_val" for name in ("int64", "uint32", "uint64")},
    **dict.fromkeys(("int8", "int16", "int32", "uint8", "uint16"), "int_val"),
}
"""Where each type keeps the elements that are not raw bytes."""


class AttributeDecoder:
    """Decodes each distinct attribute once."""

    def __init__(self) -> None:
        self._decoded: dict[bytes, Any] = {}

    def __call__(self, entries: Any) -> dict[str, Any]:
        attributes = {}
        for entry in entries[:]:  # Slicing is quicker than iterating.
            key = entry.SerializeToString()
            if key not in self._decoded:
                self._decoded[key] = entry.key, _value(entry.value, entry.key in _BINARY)
            name, attributes[name] = self._decoded[key]
        return dict(sorted(attributes.items()))


def _value(proto: Any, is_binary: bool) -> Any:
    """None for a kind of value that we do not know."""
    is_list = proto.HasField("list")
    for field, items in (proto.list if is_list else proto).ListFields():
        decode = None if is_binary and field.name == "s" else _DECODERS.get(field.name)
        values = tuple(map(decode, items) if decode else items)
        return values if is_list else values[-1]
    return () if is_list else None


def shape_of(proto: Any) -> Shape | None:
    sizes = (dim.size for dim in proto.dim)
    return None if proto.unknown_rank else tuple(None if size < 0 else size for size in sizes)


def _tensor(proto: Any) -> TensorAttribute:
    shape = tuple(max(dim.size, 0) for dim in proto.tensor_shape.dim)
    type_ = tensor(dtype_of(proto.dtype), shape)
    if type_.dtype != "string":
        return TensorAttribute(type_, stored_literal(shape, lambda: _numbers(proto, shape)))
    strings = tuple(string.decode(errors="replace") for string in proto.string_val)
    text = format_attribute(strings[0] if strings and not shape else strings)
    return TensorAttribute(type_, Literal(excerpt(text, 40), lambda: None, strings=strings))


def _numbers(proto: Any, shape: Sequence[int]) -> Sequence[Number] | None:
    """A list that is too short has its last element repeated, and an empty one means zeros."""
    dtype, count = dtype_of(proto.dtype), math.prod(shape)
    if proto.bookmark or dtype not in _FIELDS:
        return None
    if proto.tensor_content:
        return unpack(proto.tensor_content, dtype, count)
    numbers = list(getattr(proto, _FIELDS[dtype])[:count] or [False if dtype == "bool" else 0])
    if dtype == "float16":
        numbers = [struct.unpack("e", struct.pack("H", bits & 0xFFFF))[0] for bits in numbers]
    return (numbers + numbers[-1:] * (count - len(numbers)))[:count]


_DECODERS = {
    "s": lambda string: string.decode(errors="replace"),
    "type": lambda number: DataType(dtype_of(number)),
    "shape": lambda proto: ShapeAttribute(shape_of(proto)),
    "tensor": _tensor,
    "func": lambda proto: FunctionName(proto.name),
}


def written(attributes: Mapping[str, Any]) -> dict[str, str]:
    """Each attribute as text. A sharding is spelt as in HLO, which the sharding pass reads."""
    return {
        name: _format_sharding(value)
        if isinstance(value, bytes) and "sharding" in name.lower()
        else format_attribute(value)
        for name, value in attributes.items()
    }


def _format_sharding(data: bytes) -> str:
    try:
        read = read_bytes(data)
        if isinstance(read, tuple):
            return "{" + ", ".join(map(format_hlo, read)) + "}"
        return format_hlo(read)
    except (ShardingError, LimitError):  # The sharding pass will say what is wrong with it.
        return format_serialized(data)
