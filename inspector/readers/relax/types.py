"""Relax's types: how they are spelt, which symbols they define, and when two clash."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cache

from inspector.graph.dims import Dim, Symbolic, substitute, symbols_in
from inspector.graph.types import (
    Leaf,
    Opaque,
    Shape,
    Tensor,
    Tuple,
    Type,
    leaves,
    opaque,
    tensor,
    tuple_of,
)
from inspector.ops.values import ANY_DTYPE

OBJECT = opaque("R.Object")


def is_dtype(term: object) -> bool:
    return isinstance(term, str) and term not in ("", "void")


def shape_type(sizes: Shape | None) -> Opaque:
    """The type of a shape as a value. It holds the sizes as a tensor of that shape would."""
    if sizes is None or None in sizes:
        texts = "" if sizes is None else f"ndim={len(sizes)}"
    else:
        texts = f"[{', '.join(map(_format_size, sizes))}]"
    return opaque(f"R.Shape({texts})", tensor("int64", sizes))


def sizes_of(type_: Leaf) -> Shape | None:
    held = type_.holds if isinstance(type_, Opaque) else type_
    return held.shape if held else None


@cache
def is_known(type_: Type) -> bool:
    """Whether each of its tensors has a shape, be it a symbolic one."""
    tensors = (leaf for leaf in leaves(type_) if isinstance(leaf, Tensor))
    return all(leaf.shape is not None and None not in leaf.shape for leaf in tensors)


def all_sizes(type_: Type) -> Iterator[Dim]:
    return (size for leaf in leaves(type_) for size in sizes_of(leaf) or ())


@cache
def symbols_of(type_: Type) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for size in all_sizes(type_) for name in symbols_in(size)))


@cache
def defined_by(type_: Type) -> tuple[str, ...]:
    """The symbols that are a whole dimension, and so can be read off a value of this type."""
    names = (size.name for size in all_sizes(type_) if isinstance(size, Symbolic))
    return tuple(dict.fromkeys(name for name in names if name))


def bound_symbols(pairs: Iterable[tuple[Shape | None, Shape | None]]) -> dict[str, Dim]:
    """From declared shapes and given ones: each symbol, with the first size that it stands for."""
    bound: dict[str, Dim] = {}
    for declared, given in pairs:
        for size, actual in zip(declared or (), given or (), strict=False):
            if isinstance(size, Symbolic) and size.name and actual is not None:
                bound.setdefault(size.name, actual)
    return bound


def with_sizes(type_: Type, sizes: Mapping[str, Dim]) -> Type:
    """Substitute for symbols. As in TVM, a shape with one unknown size keeps only its rank."""
    if isinstance(type_, Tuple):
        return tuple_of(tuple(with_sizes(element, sizes) for element in type_.elements))
    if (shape := sizes_of(type_)) is None:
        return type_
    shape = whole_or_rank(substitute(size, sizes) for size in shape)
    if isinstance(type_, Tensor):
        return tensor(type_.dtype, shape)
    return shape_type(shape) if type_.text.startswith("R.Shape") else type_


def whole_or_rank(sizes: Iterable[Dim]) -> Shape:
    shape = tuple(sizes)
    return (None,) * len(shape) if None in shape else shape


def common_type(a: Type, b: Type) -> Type:
    """What is known of a value that may have either type."""
    if a is b:
        return a
    if isinstance(a, Tuple) and isinstance(b, Tuple) and len(a.elements) == len(b.elements):
        return tuple_of(tuple(map(common_type, a.elements, b.elements)))
    if not (isinstance(a, Tensor) and isinstance(b, Tensor)):
        return OBJECT
    dtype = a.dtype if a.dtype == b.dtype else ANY_DTYPE
    if a.shape is None or b.shape is None or len(a.shape) != len(b.shape):
        return tensor(dtype, None)
    return tensor(dtype, a.shape if a.shape == b.shape else (None,) * len(a.shape))


@cache
def format_type(type_: Type) -> str:
    """As TVMScript of any age reads it, with symbolic sizes in quotes."""
    if isinstance(type_, Tuple):
        return f"R.Tuple({', '.join(map(format_type, type_.elements))})"
    if isinstance(type_, Opaque):
        return type_.text
    parts = [] if type_.dtype == ANY_DTYPE else [f'dtype="{type_.dtype}"']
    if type_.shape is not None and None in type_.shape:
        parts.append(f"ndim={len(type_.shape)}")
    elif type_.shape is not None:
        parts = [format_tuple(map(_format_size, type_.shape)), *(f'"{type_.dtype}"' for _ in parts)]
    return f"R.Tensor({', '.join(parts)})"


def format_tuple(items: Iterable[str]) -> str:
    texts = list(items)
    return f"({', '.join(texts)}{',' if len(texts) == 1 else ''})"


def format_expression(size: Dim) -> str:
    return str(size).replace("min(", "T.min(").replace("max(", "T.max(")


def _format_size(size: Dim) -> str:
    return str(size) if isinstance(size, int) else f'"{format_expression(size)}"'
