"""The constants of binary formats, whose elements are decoded only when they are asked for."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable, Sequence

from inspector.graph.attributes import MAX_LITERAL_ELEMENTS, Literal, Number
from inspector.ops.values import MAX_FOLDED

_SHOWN = 8
_CODES = dict(
    zip(
        "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float32 float64".split(),  # noqa: SIM905
        "?bBhHiIqQefd",
        strict=True,
    )
)


def stored_literal(shape: Sequence[int], load: Callable[[], Sequence[Number] | None]) -> Literal:
    """`load` gives all the elements, or None. It is never called for a large tensor."""
    count = math.prod(shape)

    def elements() -> Sequence[Number] | None:
        numbers = load() if count <= MAX_LITERAL_ELEMENTS else None
        return numbers[:1] if numbers and len(set(numbers)) == 1 else numbers

    if (numbers := load() if count <= MAX_FOLDED else None) is None:
        return Literal("{…}", elements)
    words = [f"{n:g}" if isinstance(n, float) else str(n) for n in numbers[:_SHOWN]]
    joined = ", ".join([*words, "…"] if len(numbers) > _SHOWN else words)
    return Literal(f"{{{joined}}}" if shape else joined, elements)


def is_unpacked(dtype: str) -> bool:
    """Whether `unpack` knows this element type."""
    return dtype in _CODES or dtype == "bfloat16"


def unpack(data: bytes, dtype: str, count: int) -> Sequence[Number] | None:
    """Little-endian elements. None for a type that Python lacks, or data of another length."""
    if dtype == "bfloat16":  # It is the upper half of a float32.
        data, dtype = b"".join(b"\0\0" + data[i : i + 2] for i in range(0, len(data), 2)), "float32"
    code = _CODES.get(dtype)
    if code is None or len(data) != count * struct.calcsize(code):
        return None
    return struct.unpack(f"<{count}{code}", data)
