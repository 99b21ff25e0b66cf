"""The table of ops, and what its entries share."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias, TypeVar

from inspector.graph.dims import Dim, Size
from inspector.graph.types import Opaque, Shape, Type
from inspector.ops.definition import Axes, OpDef
from inspector.ops.errors import MismatchError
from inspector.ops.families.library import Unknown
from inspector.ops.values import ANY_DTYPE, AbstractValue, normalise_axes
from inspector.readers.relax.terms import Term
from inspector.readers.relax.types import is_dtype, sizes_of

Ints: TypeAlias = int | tuple[int, ...]
SizeOrSizes: TypeAlias = Size | tuple[Size, ...]
Tensors: TypeAlias = tuple[AbstractValue, ...]
ShapeArgument: TypeAlias = Size | tuple[Any, ...] | Opaque

NO_KERNEL = {"no_kernel": "TVM makes no kernel for it"}


class UnreadableArgumentsError(Exception):
    """The arguments are of a form that the table does not know."""


class Decoded(NamedTuple):
    """A definition, with what else is to be said of the op."""

    definition: OpDef
    facts: Mapping[str, Any] = {}
    """Further attributes, on how TVM lowers it."""
    type: Type | None = None
    """The result's, if it is not what the definition infers."""


Decode: TypeAlias = Callable[..., OpDef | Decoded]
D = TypeVar("D", bound=Decode)


@dataclass(frozen=True)
class Operator:
    """One entry of the table."""

    decode: Decode
    kernel: str
    """What TVM calls the kernel that it makes for the op."""
    data: int | None = None
    """The operands from this position on give sizes or settings."""

    @cached_property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(self.decode, eval_str=True).parameters


OPERATORS: dict[str, Operator] = {}


def operator(
    names: str, kernel: str = "{}", module: str = "R", data: int | None = None
) -> Callable[[D], D]:
    """Enter a function as these ops. `{}` in `kernel` is the last part of an op's name."""

    def enter(decode: D) -> D:
        for name in names.split():
            called = kernel.format(name.rpartition(".")[2])
            OPERATORS[f"{module}.{name}"] = Operator(decode, called, data)
        return decode

    return enter


def without_rule(like: AbstractValue | str, shape: Iterable[Dim] | None) -> Unknown:
    """An op whose result has this shape, and the dtype of `like`."""
    dtype = like if isinstance(like, str) else like.dtype
    return Unknown(results=(AbstractValue(dtype, None if shape is None else tuple(shape)),))


def dtype_or(dtype: Term, like: AbstractValue) -> str:
    return str(dtype) if is_dtype(dtype) else like.dtype


def axes_of(axes: Ints | None, rank: int) -> Axes:
    """One axis, several, or None for all."""
    return normalise_axes(range(rank) if axes is None else several(axes), rank)


def several(term: Term, count: int = 1) -> tuple[Term, ...]:
    """A sequence, or one item that stands for `count`."""
    items = term if isinstance(term, tuple) else (term,)
    return items * count if len(items) == 1 else items


def given_shape(term: ShapeArgument) -> Shape | None:
    """A shape that is an argument. TVM does not look inside one that is a variable."""
    if not isinstance(term, Opaque | AbstractValue):
        return tuple(size if isinstance(size, Size) else None for size in several(term))
    held = sizes_of(term) if isinstance(term, Opaque) else None
    return None if held is None else (None,) * len(held)


def same_dtype(tensors: Sequence[AbstractValue]) -> str:
    dtypes = list(dict.fromkeys(x.dtype for x in tensors))
    if not dtypes:
        raise UnreadableArgumentsError
    if ANY_DTYPE in dtypes or (len(dtypes) > 1 and "bool" in dtypes):  # TVM lets booleans mix.
        return ANY_DTYPE
    if len(dtypes) > 1:
        raise MismatchError(f"one operand is `{dtypes[0]}` and another `{dtypes[1]}`")
    return dtypes[0]
