"""The programs: single ops in `ops`, and whole models in `models`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

SIZES = dict(zip("abcdehikntw", (3, 4, 5, 6, 2, 8, 32, 1, 3, 7, 12), strict=True))
"""By letter, the size of an axis."""
DTYPES = {"f": "float32", "i": "int32", "p": "bool"}


class Program(NamedTuple):
    """A function of tensors."""

    inputs: str
    """Each input's element type and axes: `f:bc i:b`. Integers are 0, 1 or 2."""
    make: Callable[[], Callable[..., Any]]
    """Makes the function, with any weights that it has."""
    batch: str = "b"
    """The letter of the batch axis."""
    is_model: bool = False
    """It has Keras layers, and is also quantised and converted for a batch of 1."""
    is_large: bool = False
    """It is kept only as a SavedModel and as float TFLite, since each form takes long to make."""

    def specs(self, rows: int | None) -> list[tuple[str, list[int | None]]]:
        """Each input's element type and shape, at a batch size."""
        sizes = SIZES | {self.batch: rows}
        words = self.inputs.split()
        return [(DTYPES[word[0]], [sizes[letter] for letter in word[2:]]) for word in words]

    @property
    def axes(self) -> list[int | None]:
        words = (word[2:] for word in self.inputs.split())
        return [word.index(self.batch) if self.batch in word else None for word in words]
