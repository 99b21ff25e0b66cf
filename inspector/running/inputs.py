"""Makes seeded inputs, row by row, so that any rows can be put into a batch."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from inspector.graph.dims import Bounded, Dim, Symbolic
from inspector.graph.types import element_bits, element_kind
from inspector.running.plan import Array, CannotRunError, InputSpec, RunPlan

Row: TypeAlias = tuple[int, ...]
"""One request: for each batched input, the number of its data in the `RowPool`."""

_OPEN_SIZES = (6, 32, 224)
"""For axes that the file leaves open: a short sequence, and then images that can be pooled."""
_MOST_ELEMENTS = 1 << 29
_MASK = re.compile(r"mask", re.IGNORECASE)
_LENGTH = re.compile(r"len(s|gths?)?\b|_len", re.IGNORECASE)


class Recipe(NamedTuple):
    """What kind of values to make. Nothing in a file says which of them a model can take."""

    open_size: int
    is_positive: bool
    """For graphs that take a logarithm or a root of an input."""
    integer_limit: int


def recipes(plan: RunPlan) -> Iterator[Recipe]:
    """Yield the recipes that differ for these inputs, the most telling first."""
    seeded = [spec for index, spec in enumerate(plan.inputs) if index not in plan.given]
    kinds = {element_kind(spec.dtype) for spec in seeded}
    is_open = any(not isinstance(size, int) for spec in seeded for size in spec.shape)
    choices = product(
        _OPEN_SIZES if is_open else _OPEN_SIZES[:1],
        (False, True) if "float" in kinds else (False,),
        (6, 2, 1) if "integer" in kinds else (6,),
    )
    return (Recipe(*choice) for choice in choices)


class RowPool:
    """The unbatched inputs, and data for `2 * size` rows, of which the second half stand out."""

    def __init__(self, plan: RunPlan, recipe: Recipe, seed: int, size: int) -> None:
        self.batched = [index for index, spec in enumerate(plan.inputs) if spec.axis is not None]
        self._plan, self._recipe, self._size = plan, recipe, size
        self._random = np.random.default_rng(seed)
        self._known_sizes = _given_sizes(plan)
        self._element_count = 0
        self._data = [
            [self._piece(index, row) for row in range(1 if spec.axis is None else 2 * size)]
            for index, spec in enumerate(plan.inputs)
        ]

    def row(self, number: int) -> Row:
        return (number,) * len(self.batched)

    def spare_row(self, number: int) -> Row:
        """A row to replace `row(number)` with."""
        return self.row(self._size + number)

    def batch(self, rows: Sequence[Row]) -> list[Array]:
        """All the inputs, for a batch of these rows."""
        inputs = [pieces[0] for pieces in self._data]
        for column, index in enumerate(self.batched):
            pieces = [self._data[index][row[column]] for row in rows]
            inputs[index] = np.concatenate(pieces, self._plan.inputs[index].axis or 0)
        return inputs

    def _piece(self, index: int, row: int) -> Array:
        spec, given = self._plan.inputs[index], self._plan.given.get(index)
        if given is None:
            return np.asarray(self._seeded(spec, row)).astype(_numpy_type(spec))
        if spec.axis is not None:
            each = spec.shape[spec.axis]
            assert isinstance(each, int)
            # Shifted by one, so that a spare row differs from the row that it replaces.
            number = row if row < self._size else row - self._size + 1
            number %= given.shape[spec.axis] // each
            given = given.take(range(number * each, (number + 1) * each), spec.axis)
        return given.astype(object if given.dtype.kind == "U" else _numpy_type(spec))

    def _seeded(self, spec: InputSpec, row: int) -> Array:
        shape, kind = [self._size_of(dim) for dim in spec.shape], element_kind(spec.dtype)
        self._element_count += math.prod(shape)
        if self._element_count > _MOST_ELEMENTS:
            raise CannotRunError("its inputs are too large to generate")
        if kind == "other":
            raise CannotRunError(f"`{spec.title}` is of type `{spec.dtype}`", needs_data=True)
        if shape and _MASK.search(spec.title):
            return self._padding_mask(shape, row)
        if kind == "boolean":
            return self._random.random(shape) < 0.5
        return self._integers(spec, shape) if kind == "integer" else self._floats(spec, shape, row)

    def _size_of(self, dim: Dim) -> int:
        if isinstance(dim, int):
            return dim
        if isinstance(dim, Bounded):
            return dim.limit
        name = str(dim)
        if isinstance(dim, Symbolic) and name in self._known_sizes:
            return self._known_sizes[name]
        # Exporters name the axis of a decoder's mask for what it is: `past_length + length`.
        terms = [term.strip() for term in name.split("+")]
        if len(terms) > 1:
            default = self._recipe.open_size
            return sum(
                int(t) if t.isdecimal() else self._known_sizes.get(t, default) for t in terms
            )
        return self._recipe.open_size * (2 if "total" in name else 1)

    def _padding_mask(self, shape: list[int], row: int) -> Array:
        """Ones, with up to two places of padding at the end."""
        length = max(shape[-1] - (row + (row >= self._size)) % 3, 1)
        return np.broadcast_to(np.arange(shape[-1]) < length, shape)

    def _integers(self, spec: InputSpec, shape: list[int]) -> Array:
        if _LENGTH.search(spec.title):
            axes = (s.shape[1] for s in self._plan.inputs if s.axis == 0 and len(s.shape) > 1)
            longest = min(map(self._size_of, axes), default=self._recipe.integer_limit)
            return self._random.integers(1, max(longest, 1) + 1, shape)
        if element_bits(spec.dtype) == 8 and spec.index_limit is None:  # Pixels, or quantised.
            return self._random.integers(0, 128, shape)
        limit = min(self._recipe.integer_limit, spec.index_limit or self._recipe.integer_limit)
        is_count = spec.axis is None and not shape and limit > 1
        return self._random.integers(int(is_count), limit, shape)

    def _floats(self, spec: InputSpec, shape: list[int], row: int) -> Array:
        values: Array = self._random.standard_normal(shape, np.float32)
        if spec.axis is None:  # Scaled as weights are, so that deep models stay finite.
            values = values / math.sqrt(max(math.prod(shape[:-1]), 1))
        elif row >= self._size:  # Large enough to move a maximum, or the sign of a mean.
            values = 2 * values + (3 if row % 2 else -3)
        return 0.05 + 0.9 * np.tanh(abs(values)) if self._recipe.is_positive else values


def _given_sizes(plan: RunPlan) -> dict[str, int]:
    """The named sizes that real inputs settle."""
    return {
        str(dim): size
        for index, array in plan.given.items()
        for dim, size in zip(plan.inputs[index].shape, array.shape, strict=True)
        if isinstance(dim, Symbolic)
    }


def _numpy_type(spec: InputSpec) -> np.dtype[Any]:
    kind, bits = element_kind(spec.dtype), element_bits(spec.dtype)
    prefix = "uint" if spec.dtype.startswith("u") else "int"
    names = {
        "boolean": "bool",
        "integer": f"{prefix}{bits}",
        "float": f"{'b' if spec.dtype.startswith('b') else ''}float{bits}",
        "complex": f"complex{bits}",
    }
    try:
        return np.dtype(names.get(kind, spec.dtype))
    except TypeError:
        raise CannotRunError(f"NumPy has no type for `{spec.title}`, a `{spec.dtype}`") from None
