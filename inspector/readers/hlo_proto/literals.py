"""Decodes and prints the elements of a `LiteralProto`."""

from __future__ import annotations

import math
import struct
from collections.abc import Sequence
from itertools import product
from typing import Any

from inspector.graph.attributes import MAX_LITERAL_ELEMENTS, Number
from inspector.readers.hlo_proto.formatting import braced, dtype
from inspector.readers.literals import unpack

ELIDED = "{...}"
_MOST_LISTED = 64
_PACKED = {
    "s8": "int8",
    "u8": "uint8",
    "s16": "int16",
    "u16": "uint16",
    "f16": "float16",
    "bf16": "bfloat16",
}
"""The types that are stored as little-endian bytes."""


def format_literal(literal: Any) -> str:
    dims = literal.shape.dimensions
    is_short = 0 < math.prod(dims) <= _MOST_LISTED
    if not is_short or (numbers := elements(literal)) is None:
        return ELIDED
    is_double = dtype(literal.shape) in ("f64", "c128")
    words = [format_number(number, is_double) for number in numbers]
    for size in reversed(dims):
        words = [braced(words[i : i + size], ", ") for i in range(0, len(words), size)]
    return words[0]


def format_number(number: Number, is_double: bool = False) -> str:
    if isinstance(number, complex):
        return f"({format_number(number.real, is_double)}, {format_number(number.imag, is_double)})"
    if isinstance(number, int):
        return str(number).lower()
    short = f"{number:g}"
    if is_double:
        return short if float(short) == number else repr(number)
    return short if struct.pack("f", float(short)) == struct.pack("f", number) else f"{number:.9g}"


def elements(literal: Any) -> Sequence[Number] | None:
    """In row-major order. None for a type, such as an 8-bit float, that is not decoded."""
    dims, order = list(literal.shape.dimensions), list(literal.shape.layout.minor_to_major)
    count = math.prod(dims)
    if count > MAX_LITERAL_ELEMENTS or min(dims, default=1) < 1:
        return None
    stored = _stored(literal, count)
    if len(stored) != count:
        return None
    if order == sorted(order, reverse=True) or sorted(order) != list(range(len(dims))):
        return stored
    strides = {dim: math.prod(dims[d] for d in order[:place]) for place, dim in enumerate(order)}
    offsets = (range(0, size * strides[dim], strides[dim]) for dim, size in enumerate(dims))
    return [stored[sum(index)] for index in product(*offsets)]


def _stored(literal: Any, count: int) -> Sequence[Number]:
    element = dtype(literal.shape)
    stored: Any = getattr(literal, f"{element}s", ())
    if element in _PACKED:
        return unpack(stored, _PACKED[element], count) or ()
    if element in ("c64", "c128"):
        return list(map(complex, stored[::2], stored[1::2]))
    return list(stored)
