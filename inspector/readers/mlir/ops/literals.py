"""Reads constants: `dense<…>`, `dense_resource<…>` and plain numbers."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from itertools import islice

from inspector.graph.attributes import MAX_LITERAL_ELEMENTS, Literal, Number
from inspector.graph.mlir_types import from_mlir_dtype
from inspector.graph.types import Tensor, Type, element_bits, element_kind
from inspector.readers.literals import unpack
from inspector.readers.mlir.syntax import string, tokenize
from inspector.readers.scanning import STRING, count_listed, excerpt

_SHOWN = 3
_SHORT_BLOB = 256
"""A blob with up to this many digits is decoded for its label."""
_LABEL_WIDTH = 40

ELEMENT = re.compile(r"\([^()]*+\)|[^\s,\[\]()]++")


def parse_literal(
    value: str, type_: Type, resource: Callable[[str], str | None] = lambda _: None
) -> Literal:
    """`value` is the attribute as written, with or without its type."""
    first = next(tokenize(value), None)
    keyword, bracket, contents = (first.text if first else "").partition("<")
    contents = contents[:-1].strip() if bracket else keyword
    if not isinstance(type_, Tensor) or "__elided__" in contents[:16]:
        return Literal("…", lambda: None)
    if keyword == "dense_resource":
        return Literal(excerpt(contents), lambda: _from_blob(resource(string(contents)), type_))
    if bracket and keyword != "dense":
        return Literal("…", lambda: None)
    if element_kind(type_.dtype) == "other" and '"' in contents[:_LABEL_WIDTH]:
        strings = list(map(string, re.findall(STRING, contents)))
        return Literal(excerpt(contents, _LABEL_WIDTH), lambda: None, strings=strings)
    if contents.startswith('"0x'):
        few = _from_blob(contents[3:-1], type_) if len(contents) <= _SHORT_BLOB else None
        return Literal(_label(few), lambda: _from_blob(contents[3:-1], type_))
    few = _from_text(contents, type_.dtype, _SHOWN + 1)
    return Literal(_label(few), lambda: _all_from_text(contents, type_), count_listed(contents))


def _label(numbers: Sequence[Number] | None) -> str:
    if numbers is None:
        return "{…}"
    shown = [str(n).lower() if isinstance(n, int) else f"{n:.6g}" for n in numbers[:_SHOWN]]
    if len(numbers) == 1:
        return shown[0]
    return "{" + ", ".join([*shown, "…"] if len(numbers) > _SHOWN else shown) + "}"


def _count(type_: Tensor) -> int | None:
    sizes = [dim for dim in type_.shape or () if isinstance(dim, int)]
    return math.prod(sizes) if type_.shape == tuple(sizes) else None


def _all_from_text(contents: str, type_: Tensor) -> list[Number] | None:
    if not contents.startswith("["):
        return _from_text(contents, type_.dtype, 1)
    count = _count(type_)
    if count is None or count > MAX_LITERAL_ELEMENTS:
        return None
    numbers = _from_text(contents, type_.dtype, count + 1)
    return numbers if numbers is not None and len(numbers) == count else None


def _from_text(contents: str, dtype: str, most: int) -> list[Number] | None:
    try:
        return [_number(found[0], dtype) for found in islice(ELEMENT.finditer(contents), most)]
    except (ValueError, OverflowError):
        return None


def _number(text: str, dtype: str) -> Number:
    kind = element_kind(dtype)
    if kind == "complex":
        real, imaginary = (_number(part.strip(), dtype[8:-1]) for part in text[1:-1].split(","))
        return complex(real, imaginary)
    if text in ("true", "false"):
        return text == "true"
    if kind != "float":
        whole = int(text, 16 if "x" in text else 10)
        return bool(whole) if kind == "boolean" else whole
    if text.startswith("0x"):  # The bits of a float that has no decimal form.
        (number,) = _unpack(int(text, 16).to_bytes(_width(dtype), "little"), dtype)
        return number
    return float(text)


def _from_blob(digits: str | None, type_: Tensor) -> list[Number] | None:
    count = _count(type_)
    if digits is None or count is None:
        return None
    try:
        if count > MAX_LITERAL_ELEMENTS and len(digits) > 2 * _width(type_.dtype):
            return None
        data = bytes.fromhex(digits)
        if type_.dtype == "i1" and len(data) == (count + 7) // 8:
            return [bool(data[index // 8] >> index % 8 & 1) for index in range(count)]
        numbers = _unpack(data, type_.dtype)
    except ValueError:
        return None
    return numbers if len(numbers) in (1, count) else None


def _width(dtype: str) -> int:
    """The bytes of one element."""
    bits = element_bits(dtype)
    if not 0 < bits <= 128:
        raise ValueError(dtype)
    return (bits + 7) // 8


def _unpack(data: bytes, dtype: str) -> list[Number]:
    if element_kind(dtype) == "complex":
        parts = _unpack(data, dtype[8:-1])
        return [complex(*pair) for pair in zip(parts[::2], parts[1::2], strict=True)]
    name = from_mlir_dtype("i64" if dtype == "index" else dtype.removeprefix("s"))
    if (numbers := unpack(data, name, len(data) // _width(dtype))) is None:
        raise ValueError(dtype)
    return list(numbers)
