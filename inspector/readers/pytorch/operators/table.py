"""The table from ATen's names to definitions, and the call as an entry sees it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from typing import Any, NamedTuple, TypeAlias, TypeVar

from inspector.graph.dims import Dim, Size
from inspector.graph.types import Shape
from inspector.ops.definition import Axes, OpDef
from inspector.ops.errors import MismatchError, NotUnderstoodError
from inspector.ops.factors.builder import Place
from inspector.ops.families.library import AxisLink, Layer
from inspector.ops.flops import Flops, per_element
from inspector.ops.typechecking import conforms
from inspector.ops.values import UNKNOWN_VALUE, AbstractValue, normalise_axes, normalise_axis
from inspector.readers.op_table import SourceOp
from inspector.readers.pytorch.operators.signatures import Overload

Labels: TypeAlias = Sequence[Hashable]
"""A label for each axis of a tensor. Axes with one label correspond, and None is a mixed axis."""


@dataclass(slots=True)
class AtenOp(SourceOp):
    """One call. Its `attributes` are its arguments by name, but for those that are None.

    A scalar that is computed when the graph runs is its symbolic size, or None if it is no size.
    """

    results: Sequence[AbstractValue] = ()
    """As on record. A printed graph has no types for those that nothing uses."""
    strides: Shape | None = None
    size_count: int = 0
    """How many operands follow the `inputs`, and only give sizes."""

    def require(self, name: str, annotation: Any = int) -> Any:
        """PyTorch has accepted the call, so an argument of another type is only new to us."""
        if not conforms(value := self.attributes.get(name, ...), annotation):
            raise NotUnderstoodError(f"its argument `{name}` is missing or not a constant")
        return value

    @property
    def result(self) -> AbstractValue:
        if not self.results:
            raise NotUnderstoodError("the type of its result is not recorded in the file")
        return self.results[0]

    def flag(self, name: str) -> bool:
        return name in self.attributes and bool(self.require(name, bool | int))

    def dim(self, name: str = "dim", rank: int | None = None) -> int:
        return normalise_axis(self.require(name), self.rank() if rank is None else rank)

    def integers(self, name: str, count: int = 1) -> tuple[int, ...]:
        """A list, empty if it is left out. One number stands for `count`."""
        given = self.require(name, int | Axes) if name in self.attributes else ()
        numbers: tuple[int, ...] = given if isinstance(given, tuple) else (given,)
        return numbers * count if len(numbers) == 1 else numbers

    def dims(self, name: str = "dim", rank: int | None = None) -> Axes:
        """One axis or several; all of them if none is given. A scalar takes 0 but has none."""
        rank = self.rank() if rank is None else rank
        given = self.integers(name) if rank else ()
        return normalise_axes(given or range(rank), rank)

    def extent(self, name: str, default: Dim = None) -> Dim:
        size: Dim = self.require(name, Size | None) if name in self.attributes else default
        return size

    def extents(self, name: str) -> Shape:
        sizes: Shape = self.require(name, tuple[Size | None, ...])
        return sizes

    # Ops that are described as a `Layer`.

    def layer(
        self, inputs: Iterable[Labels], results: Iterable[Labels], work: Flops | None = None
    ) -> Layer:
        """Tensors that get no labels are mixed throughout, and an input's size of 1 broadcasts.

        Without `work`, the op takes one operation for each element of its largest tensor.
        """
        given = zip(self.inputs, chain(inputs, repeat(())), strict=False)
        operands = [(x, labels) for x, labels in given if x]
        operands += [(UNKNOWN_VALUE, ())] * self.size_count
        made = [
            pair for pair in zip(self.results, results, strict=False) if pair[0].shape is not None
        ]
        whole: dict[Hashable, list[Place]] = {}
        stretched: dict[Hashable, list[Place]] = {}
        for tensor, (x, labels) in enumerate([*operands, *made]):
            for axis, label in enumerate(labels):
                if label is not None:
                    side = stretched if tensor < len(operands) and x.size(axis) == 1 else whole
                    side.setdefault(label, []).append((tensor, axis))
        links = (
            AxisLink(tuple(whole.get(label, ())), tuple(stretched.get(label, ())))
            for label in whole | stretched
        )
        shapes = [x.shape or () for x in (*self.results, *self.inputs) if x]
        work = work or per_element(max(shapes, key=len, default=()))
        return Layer(links=tuple(links), work=work, takes_sizes=bool(self.size_count) or None)

    def described(self, equation: str, work: Flops | None = None) -> Layer:
        """From a letter for each axis, as in `...ij, ...j -> ...i`.

        `...` is leading axes that broadcast, `_` a mixed axis, and `*` any number of mixed axes.
        """
        inputs, results = (side.split(",") for side in equation.replace(" ", "").split("->"))
        labels = [
            _labels(term, x) if x else () for term, x in zip(inputs, self.inputs, strict=False)
        ]
        leading = max((sum(isinstance(label, int) for label in each) for each in labels), default=0)
        # An empty vector stands in for a result that was not asked for.
        made = (
            _labels(term, x, leading) if x.shape and x.shape != (0,) else ()
            for term, x in zip(results, self.results, strict=False)
        )
        return self.layer(labels, made, work)

    def mixing(self, axes: Iterable[int], work: Flops | None = None) -> Layer:
        """All the tensors broadcast together, but the op mixes these axes of the first result."""
        rank, mixed = self.result.rank, set(axes)
        labels = [None if axis in mixed else axis for axis in range(rank)]
        inputs = (labels[max(rank - x.rank, 0) :] if x else () for x in self.inputs)
        return self.layer(inputs, [labels] * len(self.results), work)

    def reducing(self, axes: Iterable[int], count: int | None = None) -> Layer:
        """The first `count` inputs broadcast together, and then the op reduces these axes."""
        ranks = [x.rank if x else 0 for x in self.inputs[:count]]
        every, reduced = range(max(ranks, default=0)), set(axes)
        kept = [None if axis in reduced else axis for axis in every]
        if self.result.rank < len(every):
            kept = [axis for axis in kept if axis is not None]
        return self.layer((every[len(every) - rank :] for rank in ranks), [kept])


def _labels(term: str, x: AbstractValue, leading: int | None = None) -> Labels:
    """Leading axes are labelled by their distance from the last of them."""
    letters = term.removeprefix("...") if term else "*"
    spare = x.rank - len(letters.replace("*", ""))
    leading = (spare if leading is None else leading) if term.startswith("...") else 0
    if spare < leading or leading < 0 or (spare > leading and "*" not in letters):
        raise MismatchError(f"`{x.type}` does not have the axes `{term}`")
    letters = letters.replace("*", "_" * (spare - leading))
    return [*range(leading, 0, -1), *(None if letter == "_" else letter for letter in letters)]


AtenDecode: TypeAlias = Callable[[AtenOp], OpDef]
D = TypeVar("D", bound=AtenDecode)


class AtenEntry(NamedTuple):
    """How an operator becomes a definition, and which of its arguments are which operands.

    Any tensor or computed scalar that is not named here is data, and follows the `operands`.
    """

    decode: AtenDecode
    operands: Sequence[str]
    """The first operands, in the definition's order. A number among them becomes a constant."""
    sizes: Sequence[str]
    """The arguments whose computed scalars only give sizes or bounds."""
    like: Sequence[str]
    """The tensors that only give a shape or an element type, and whose data is not read."""
    aliases: bool | None
    """Whether its results may share its first argument's memory, if not as its schema says."""


class AtenTable(dict[str, AtenEntry]):
    """The entries by operator, such as `aten.max`, or by overload, such as `aten.max.other`."""

    def find(self, overload: Overload) -> AtenEntry | None:
        return self.get(f"{overload.operator}.{overload.name}") or self.get(overload.operator)

    def op(
        self,
        names: str,
        operands: str = "",
        *,
        sizes: str = "",
        like: str = "",
        aliases: bool | None = None,
        namespace: str = "aten",
    ) -> Callable[[D], D]:
        """Enter the decorated function. All the lists of names are separated by spaces."""

        def enter(decode: D) -> D:
            entry = AtenEntry(decode, operands.split(), sizes.split(), like.split(), aliases)
            for name in (f"{namespace}.{name}" for name in names.split()):
                assert name not in self, f"{name} has two entries"
                self[name] = entry
            return decode

        return enter

    def describe(self, equations: dict[str, str], work: Flops | None = None) -> None:
        """Enter operators that one equation describes: see `AtenOp.described`."""
        for names, equation in equations.items():
            self.op(names)(_describer(equation, work))


def _describer(equation: str, work: Flops | None) -> AtenDecode:
    return lambda op: op.described(equation, work)


aten = AtenTable()
