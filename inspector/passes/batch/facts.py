"""The facts that the batch pass propagates, and the faults and constraints that it records."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum
from typing import NamedTuple, TypeAlias

from inspector.graph.dims import Dim, Size, multiply
from inspector.graph.types import Shape
from inspector.passes.findings import Code

NO_AXIS = -1
"""The axis of a scalar that is one row's data, which a reshape can produce at batch size 1."""


class BatchAxis(NamedTuple):
    """Where a value has the batch: on an axis whose size is `outer * size * inner`."""

    axis: int
    size: Size
    outer: Dim = 1
    inner: Dim = 1
    guessed: bool = False
    """The batch size is 1, and after a reshape several axes of size 1 could be the batch."""
    order: int | None = None
    """The node that sorted or listed the rows, if they are not in the order of the inputs."""

    @property
    def multiplier(self) -> Dim:
        return multiply(self.outer, self.inner)

    @property
    def extent(self) -> Dim:
        """The size of the whole axis."""
        return multiply(self.size, self.multiplier)

    def with_axis(self, axis: int) -> BatchAxis:
        return self._replace(axis=axis)


class Dependence(Enum):
    """How a value that has no batch axis depends on the batch all the same."""

    SIZE = "size"
    """It was computed from the batch size, though not from any row."""
    ROWS = "rows"
    """It was computed from the rows: by an op that lost track of them, or from one in a loop."""

    __hash__ = object.__hash__  # `Enum`'s is written in Python, and facts are keys of a cache.


Fact: TypeAlias = BatchAxis | Dependence | None
"""None: the value does not depend on the batched inputs."""


class Fault(NamedTuple):
    """Why the batch axis could not be propagated through a node. `NO_RULE` means undecided."""

    code: Code
    operand: int
    """The index, among the node's inputs, of the one that brought the batch."""
    other: int | None = None
    """The index of the input that conflicts with it."""
    chain: tuple[tuple[int, BatchAxis], ...] = ()
    """If that input is not uniform: its use-def chain, back to where the rows first differ."""
    is_literal: bool = False
    """The op was given the batch size as a literal: see its attribute `hardcoded_batch`."""


class UniformityConstraint(NamedTuple):
    """An unbatched input must be uniform, that is the same in every row, along `batch`."""

    operand: int
    batch: BatchAxis
    batched_operand: int
    """The index of the input that brought the batch."""


class HardcodedBatch(NamedTuple):
    """The attribute `hardcoded_batch` of an op that was given the batch size as a literal.

    In the symbolic-batch graph, the op's results have the shapes that they would have once fixed.
    """

    operand: int
    """The vector of sizes."""
    sizes: tuple[Dim, ...]
    """What it holds."""
    element: int
    """The one that stands for the batch."""
    fixed: Mapping[int, Size]
    """What it should hold, by element."""
    runs: bool = False
    """The op runs at other batch sizes all the same, and nothing warns of its result."""


Regrouping: TypeAlias = tuple[Shape, Shape]
"""A reshape, by the shape of its operand and its target."""
Choices: TypeAlias = Mapping[Regrouping, int]
"""For a reshape whose target could have the batch in several places, which reading to take."""
