"""What is known of a tensor without running the program."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from inspector.graph.dims import Dim, Symbolic
from inspector.graph.types import UNKNOWN, Leaf, Shape, Tensor, tensor
from inspector.ops.errors import MismatchError, NotUnderstoodError
from inspector.wording import counted

Element: TypeAlias = bool | int | float | Symbolic | None
"""One element of a tensor: a number, a symbolic size, or None where it is not known."""
Index: TypeAlias = tuple[int, ...]

MAX_FOLDED = 64
"""Elements in the largest tensor whose contents are followed."""
ANY_DTYPE = UNKNOWN.dtype


class AbstractValue(NamedTuple):
    """A tensor's type and, if it is small, those of its elements that are known.

    A list of tensors counts as one tensor whose first axis runs over its members.
    """

    dtype: str
    shape: Shape | None
    elements: tuple[Element, ...] | None = None
    """In row-major order."""

    @classmethod
    def of(cls, type_: Leaf) -> AbstractValue:
        """A token or a handle counts as a scalar."""
        return cls(type_.dtype, type_.shape) if isinstance(type_, Tensor) else cls(ANY_DTYPE, ())

    @property
    def type(self) -> Tensor:
        return tensor(self.dtype, self.shape)

    @property
    def dims(self) -> Shape:
        """The shape, for code that cannot go on without the rank."""
        if self.shape is None:
            raise NotUnderstoodError("the rank of an operand is not known")
        return self.shape

    @property
    def rank(self) -> int:
        return len(self.dims)

    def size(self, axis: int) -> Dim:
        """The size of an axis. A negative one counts from the end."""
        return self.dims[normalise_axis(axis, self.rank)]

    def check_axes(self, axes: Sequence[int]) -> None:
        for axis in axes:
            if not 0 <= axis < self.rank:
                raise MismatchError(f"`{self.type}` has no axis {axis}")
        if len(set(axes)) < len(axes):
            raise MismatchError(f"{list(axes)} names an axis twice")

    def check_rank(self, rank: int, *, at_least: bool = False) -> Shape:
        """The shape, which must have this many axes."""
        if self.rank < rank or (self.rank > rank and not at_least):
            axes = counted(rank, "axis", "axes")
            raise MismatchError(
                f"`{self.type}` should have {'at least ' if at_least else ''}{axes}"
            )
        return self.dims

    def with_shape(self, shape: Iterable[Dim] | None) -> AbstractValue:
        return AbstractValue(self.dtype, None if shape is None else tuple(shape))

    def with_dtype(self, dtype: str) -> AbstractValue:
        return AbstractValue(dtype, self.shape)

    def at(self, index: Sequence[int]) -> Element:
        """The element at an index, with the operand broadcast to that index's rank as in numpy."""
        if not self.elements or (shape := small_shape(self.shape)) is None:
            return None
        offset = 0
        for size, position in zip(shape, [*[0] * len(shape), *index][len(index) :], strict=True):
            if size != 1 and position >= size:  # A dynamic size hid a mismatch from `infer`.
                return None
            offset = offset * size + (0 if size == 1 else position)
        return self.elements[offset]

    @property
    def item(self) -> Element:
        """The only element, if there is just one and it is known."""
        return self.elements[0] if self.elements and len(self.elements) == 1 else None


UNKNOWN_VALUE = AbstractValue(ANY_DTYPE, None)


def normalise_axis(axis: Element, rank: int) -> int:
    """An axis as a number from 0. A negative one counts from the end."""
    if not isinstance(axis, int):
        raise NotUnderstoodError("an axis is only known at run time")
    if not -rank <= axis < rank:
        raise MismatchError(f"axis {axis} is out of range for {counted(rank, 'axis', 'axes')}")
    return axis % rank


def normalise_axes(axes: Iterable[Element], rank: int) -> tuple[int, ...]:
    return tuple([normalise_axis(axis, rank) for axis in axes])


def small_shape(shape: Shape | None) -> tuple[int, ...] | None:
    """The shape, if it is fixed and small enough for its elements to be folded."""
    sizes = tuple([size for size in shape or () if isinstance(size, int)])
    is_fixed = shape is not None and len(sizes) == len(shape) < 8
    return sizes if is_fixed and math.prod([size or 1 for size in sizes]) <= MAX_FOLDED else None


def list_of(dtype: str) -> str:
    """The dtype that stands for a list of tensors."""
    return f"sequence<{dtype}>"


def member_of(dtype: str) -> str:
    return dtype[len("sequence<") : -1] if is_list(dtype) else dtype


def is_list(dtype: str) -> bool:
    return dtype.startswith("sequence<")


def is_empty_list(value: AbstractValue) -> bool:
    """An empty list says nothing of the shape that its members will have. It may have a length."""
    has_no_members = value.shape == (0,) or (
        value.dtype == list_of(ANY_DTYPE) and len(value.shape or ()) == 1
    )
    return has_no_members and is_list(value.dtype)


def join(a: AbstractValue, b: AbstractValue) -> AbstractValue:
    """What is known of a value that may be either of two, as after a branch or in a loop."""
    if a == b:
        return a
    if is_empty_list(a) != is_empty_list(b):
        empty, other = (a, b) if is_empty_list(a) else (b, a)
        if not (other.shape and is_list(other.dtype)):
            return other.with_shape(other.shape)
        return other.with_shape(
            (other.size(0) if empty.size(0) == other.size(0) else None, *other.shape[1:])
        )
    if a.shape is None or b.shape is None or len(a.shape) != len(b.shape):
        return a.with_shape(None)
    return a.with_shape(x if x == y else None for x, y in zip(a.shape, b.shape, strict=True))
