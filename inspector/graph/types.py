"""The types of values. They are interned, so they compare and hash by identity."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Literal, TypeAlias, TypeGuard

from inspector.graph.dims import Dim, format_dim, provably_differ

Shape: TypeAlias = tuple[Dim, ...]
ElementKind: TypeAlias = Literal["boolean", "integer", "float", "complex", "other"]


@dataclass(frozen=True, slots=True, eq=False)
class Tensor:
    """Make one with `tensor`. `dtype` is as the file spells it; a None shape has unknown rank."""

    dtype: str
    shape: Shape | None

    def __str__(self) -> str:
        dims = "*" if self.shape is None else ",".join(map(format_dim, self.shape))
        return f"{self.dtype}[{dims}]"


@dataclass(frozen=True, slots=True, eq=False)
class Tuple:
    """Make one with `tuple_of`."""

    elements: tuple[Type, ...]

    def __str__(self) -> str:
        return f"({', '.join(map(str, self.elements))})"


@dataclass(frozen=True, slots=True, eq=False)
class Opaque:
    """Make one with `opaque`. A token, a handle or a foreign type; a variable `holds` a tensor."""

    text: str
    holds: Tensor | None

    @property
    def shape(self) -> None:
        return None

    def __str__(self) -> str:
        return self.text


Leaf: TypeAlias = Tensor | Opaque
Type: TypeAlias = Tensor | Opaque | Tuple


@cache
def tensor(dtype: str, shape: Shape | None, /) -> Tensor:
    return Tensor(dtype, shape)


@cache
def tuple_of(elements: tuple[Type, ...], /) -> Tuple:
    return Tuple(elements)


@cache
def opaque(text: str, holds: Tensor | None = None, /) -> Opaque:
    return Opaque(text, holds)


UNKNOWN = tensor("?", None)


@cache
def leaves(type_: Type, /) -> tuple[Leaf, ...]:
    """The type with its tuples flattened."""
    if isinstance(type_, Tuple):
        return tuple(leaf for element in type_.elements for leaf in leaves(element))
    return (type_,)


def leaf_paths(type_: Type) -> Iterator[tuple[int, ...]]:
    """Yield the indices that lead to each of `leaves(type_)`."""
    if not isinstance(type_, Tuple):
        yield ()
        return
    for index, element in enumerate(type_.elements):
        yield from ((index, *path) for path in leaf_paths(element))


@cache
def leaf_offsets(type_: Tuple, /) -> tuple[int, ...]:
    """Where each element's leaves start among the tuple's, and where the last ends."""
    offsets = [0]
    for element in type_.elements:
        offsets.append(offsets[-1] + len(leaves(element)))
    return tuple(offsets)


def variable_dtype(held: str) -> str:
    """The element type of a tensor that stands for a variable, and has the variable's shape."""
    return f"resource<{held}>"


def is_variable(dtype: str) -> bool:
    return dtype.startswith("resource")


def held_dtype(dtype: str) -> str:
    """The element type that a variable holds. Any other tensor holds its own."""
    return (dtype[len("resource<") : -1] or UNKNOWN.dtype) if is_variable(dtype) else dtype


def shapes_clash(a: Leaf, b: Leaf) -> bool:
    """Whether no value could have both shapes."""
    if a.shape is None or b.shape is None:
        return False
    return len(a.shape) != len(b.shape) or any(map(provably_differ, a.shape, b.shape))


def types_clash(a: Type, b: Type) -> bool:
    """Whether no value could have both types."""
    if a is b or UNKNOWN in (a, b) or isinstance(a, Opaque) or isinstance(b, Opaque):
        return False
    if isinstance(a, Tuple) and isinstance(b, Tuple):
        return len(a.elements) != len(b.elements) or any(map(types_clash, a.elements, b.elements))
    if isinstance(a, Tuple) or isinstance(b, Tuple):
        return True
    are_plain = "other" not in (element_kind(a.dtype), element_kind(b.dtype))
    return (are_plain and a.dtype != b.dtype) or shapes_clash(a, b)


def holds_floats(type_: Type) -> TypeGuard[Tensor]:
    return isinstance(type_, Tensor) and element_kind(type_.dtype) == "float"


@cache
def element_kind(dtype: str) -> ElementKind:
    if dtype in ("pred", "i1", "bool"):
        return "boolean"
    if re.fullmatch(r"(s|u|i|si|ui|int|uint)\d+|index", dtype):
        return "integer"
    if re.match(r"(t|b)?f(loat)?\d|float$|double$", dtype):
        return "float"
    return "complex" if re.match(r"c\d|complex", dtype) else "other"


@cache
def element_bits(dtype: str) -> int:
    """The bits that one element takes in memory, in any format's spelling; 0 if unknown."""
    if element_kind(dtype) == "boolean":
        return 8
    if digits := re.search(r"\d+", dtype):
        return int(digits[0]) * (2 if dtype.startswith("complex<") else 1)
    return {"float": 32, "double": 64, "index": 64}.get(dtype, 0)


def format_leaf(leaf: Leaf) -> str:
    """The type as the window shows it: a variable by what it holds."""
    return f"variable {leaf.holds}" if isinstance(leaf, Opaque) and leaf.holds else str(leaf)
