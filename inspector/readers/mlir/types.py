"""Reads MLIR's types."""

from __future__ import annotations

import re

from inspector.graph.dims import Bounded, Dim
from inspector.graph.types import UNKNOWN, Leaf, Opaque, Tensor, Type, opaque, tensor, tuple_of
from inspector.readers.mlir.syntax import BRACKETS, tokenize

CONTROL = opaque("!tf_executor.control", None)

_SCALAR = r"(?:[su]?i\d++|[bt]?f\d\w*+|index|complex<\w++>)"
_IS_SCALAR = re.compile(_SCALAR)
_IS_TYPE = re.compile(rf"{_SCALAR}$|none$|!|(?:tensor|tuple|memref|vector|complex) *+<")
_TENSOR = re.compile(r"tensor *+<\s*+(\*\s*+x|(?:(?:\d{1,19}|\?)\s*+x\s*+)*+)\s*+([a-z!].*)>", re.S)
_NEGATIVE_SIZE = re.compile(r"tensor *+<(?:[\d? ]++x)*+ *+-\d")
_FUTURE = re.compile(r"!stablehlo\.future<(tensor<[^<>]*+>)>")
_RESOURCE = re.compile(r"!tf(?:_type)?\.resource\b(?:<(.*)>)?", re.S)
_BOUNDS = re.compile(r"bounds\s*+(?:<|=\s*+\[)([\d?,\s-]*+)")
_TUPLE_TOKEN = re.compile(r"[\s,]*+(tuple<|>)?")


def is_type(text: str) -> bool:
    return bool(_IS_TYPE.match(text))


def has_negative_size(type_: Type) -> bool:
    """Such a tensor is read as an opaque type."""
    return isinstance(type_, Opaque) and bool(_NEGATIVE_SIZE.match(type_.text))


def parse_type(text: str) -> Type:
    """A scalar such as `i32` is a tensor of rank 0. What is not understood is opaque."""
    return _tuple(text) if text.startswith("tuple<") else _leaf(text)


def _tuple(text: str) -> Type:
    unclosed: list[list[Type]] = [[]]
    position = 0
    while token := _TUPLE_TOKEN.match(text, position):
        position = token.end()
        if token[1] == "tuple<":
            unclosed.append([])
        elif token[1]:
            closed = tuple_of(tuple(unclosed.pop()))
            if len(unclosed) == 1:
                return closed
            unclosed[-1].append(closed)
        elif element := next(tokenize(text, position), None):
            unclosed[-1].append(_leaf(element.text))
            position = element.end
        else:
            break
    return UNKNOWN


def _leaf(text: str) -> Leaf:
    if _IS_SCALAR.fullmatch(text):
        return tensor(text, ())
    # To a pass, a future is the tensor that it will hold.
    found = _tensor(future[1] if (future := _FUTURE.fullmatch(text)) else text)
    if resource := _RESOURCE.match(found.dtype if found else text):
        return opaque(text, _tensor((resource[1] or "").strip()))
    return found or opaque(text, None)


def _tensor(text: str) -> Tensor | None:
    found = _TENSOR.fullmatch(text)
    if not found:
        return None
    dtype, *encoding = BRACKETS.split(found[2])
    if found[1].startswith("*"):
        return tensor(dtype, None)
    shape: list[Dim] = [None if "?" in dim else int(dim) for dim in found[1].split("x")[:-1]]
    if bounds := _BOUNDS.search("".join(encoding)):
        for axis, bound in enumerate(bounds[1].split(",")[: len(shape)]):
            if shape[axis] is None and re.fullmatch(r"\s*\d{1,19}\s*", bound):
                shape[axis] = Bounded(int(bound))
    return tensor(dtype, tuple(shape))
