"""A reader's table from its format's names to definitions, and the op as an entry sees it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias, TypeVar, get_args, get_type_hints

from inspector.graph.dims import Dim
from inspector.graph.types import Shape
from inspector.ops.arithmetic import as_dim
from inspector.ops.definition import Axes, OpDef
from inspector.ops.errors import InvalidOpError, UnknownSettingError
from inspector.ops.factors.rule import Mark
from inspector.ops.families.library import AxisLink
from inspector.ops.registry import definition_of
from inspector.ops.typechecking import conforms
from inspector.ops.values import (
    MAX_FOLDED,
    UNKNOWN_VALUE,
    AbstractValue,
    Element,
    normalise_axes,
    normalise_axis,
)

T = TypeVar("T", bool, int, str, Axes)
Input = TypeVar("Input")
AxisOf: TypeAlias = Mapping[int, int]
"""An axis for each of some inputs, or of some outputs, by position."""


@dataclass(slots=True)
class SourceOp:
    """One op as the file has it. Every accessor raises `OpError` if the op is not as expected."""

    name: str
    inputs: Sequence[AbstractValue | None]
    """None where an optional one is left out."""
    outputs: Sequence[bool]
    """Whether each is wanted."""
    attributes: Mapping[str, Any]
    version: int = 0
    """That of the format's set of operators."""

    @classmethod
    def template(
        cls,
        name: str,
        inputs: Iterable[object],
        outputs: Sequence[bool],
        attributes: Mapping[str, Any],
        version: int = 0,
    ) -> SourceOp:
        """The op before its operands are known. `inputs` are false where they are left out."""
        given = [UNKNOWN_VALUE if each else None for each in inputs]
        return cls(name, given, outputs, attributes, version)

    def with_operands(self, operands: Iterable[AbstractValue]) -> SourceOp:
        """The op with these in place of the inputs that are not left out."""
        given = iter(operands)
        return replace(self, inputs=[value and next(given) for value in self.inputs])

    # Inputs.

    def has(self, index: int) -> bool:
        return index < len(self.inputs) and self.inputs[index] is not None

    @property
    def present(self) -> list[int]:
        return [index for index, value in enumerate(self.inputs) if value is not None]

    def input(self, index: int = 0) -> AbstractValue:
        if index >= len(self.inputs) or (value := self.inputs[index]) is None:
            raise InvalidOpError(f"operand {index} is missing")
        return value

    def shape(self, index: int = 0, rank: int | None = None, *, at_least: int = 0) -> Shape:
        x = self.input(index)
        return x.check_rank(at_least, at_least=True) if rank is None else x.check_rank(rank)

    def rank(self, index: int = 0) -> int:
        return self.input(index).rank

    def size(self, index: int, axis: int) -> Dim:
        return self.input(index).size(axis)

    def like(self, shape: Iterable[Dim] | None = None) -> AbstractValue:
        """A result with the first input's element type, and by default its shape."""
        return self.input().with_shape(self.input().shape if shape is None else shape)

    # Attributes.

    def get(self, name: str, default: T) -> T:
        """An attribute of the default's type."""
        if name not in self.attributes:
            return default
        value: T = self.require(name, Axes if isinstance(default, tuple) else type(default))
        return value

    def require(self, name: str, annotation: Any = int) -> Any:
        if not conforms(value := self.attributes.get(name, ...), annotation):
            raise InvalidOpError(f"the attribute `{name}` is missing or malformed")
        return value

    def axis(self, default: int = 0, rank: int | None = None) -> int:
        return normalise_axis(self.get("axis", default), self.rank() if rank is None else rank)

    def listed_axes(self, name: str = "axes") -> Axes:
        """The axes that an attribute lists; or all of them, if it lists none."""
        return normalise_axes(self.get(name, ()) or range(self.rank()), self.rank())

    # Settings, which are small inputs or, in older versions, attributes.

    def elements(self, index: int, attribute: str = "") -> tuple[Element, ...]:
        if not self.has(index) and attribute in self.attributes:
            return tuple(self.require(attribute, tuple[int | float, ...]))
        x = self.input(index)
        if x.elements is not None:
            return x.elements
        length = x.size(0) if x.rank else 1
        if x.rank > 1 or not isinstance(length, int) or length > MAX_FOLDED:
            message = f"the length of operand {index} is only known at run time"
            raise UnknownSettingError(message, self.present.index(index))
        return (None,) * length

    def sizes(self, index: int, attribute: str = "") -> Shape:
        return tuple(map(as_dim, self.elements(index, attribute)))

    def optional_sizes(self, index: int, attribute: str = "") -> Shape:
        """Empty if it is left out."""
        return (
            self.sizes(index, attribute) if self.has(index) or attribute in self.attributes else ()
        )

    def scalar(self, index: int) -> Element:
        if len(elements := self.elements(index)) != 1:
            raise InvalidOpError(f"operand {index} should have one element")
        return elements[0]

    def axes(self, index: int, rank: int | None = None) -> Axes:
        """Empty if they are left out."""
        rank = self.rank() if rank is None else rank
        given = self.elements(index, "axes") if self.optional_sizes(index, "axes") else ()
        return normalise_axes(given, rank)

    # Links, for the ops that are described as a `Layer`.

    def link(
        self,
        inputs: AxisOf,
        outputs: AxisOf,
        stretched: AxisOf | None = None,
        mark: Mark | None = None,
    ) -> AxisLink:
        """Axes that correspond. Inputs and outputs that are left out are passed over."""
        present = self.present

        def places(axes: AxisOf) -> list[tuple[int, int]]:
            return [(present.index(i), axis) for i, axis in axes.items() if i in present]

        wanted = (index for index, is_wanted in enumerate(self.outputs) if is_wanted)
        made = [(t, outputs[i]) for t, i in enumerate(wanted, len(present)) if i in outputs]
        return AxisLink((*places(inputs), *made), tuple(places(stretched or {})), mark)

    def aligned(
        self,
        axes: Iterable[int],
        inputs: Iterable[int] = (0,),
        outputs: Iterable[int] = (0,),
        mark: Mark | None = None,
    ) -> tuple[AxisLink, ...]:
        """These tensors share these axes."""
        return tuple(
            self.link(dict.fromkeys(inputs, axis), dict.fromkeys(outputs, axis), mark=mark)
            for axis in axes
        )


Decode: TypeAlias = Callable[[SourceOp], OpDef]
D = TypeVar("D", bound=Decode)


@dataclass(frozen=True)
class TableEntry:
    """How one of a format's ops becomes a definition."""

    meaning: str | Decode
    """A kind that needs no attributes, or a function that decodes them."""
    data: int | None
    """The inputs from this position on give sizes, axes or settings."""
    last: tuple[int, ...] = ()
    """The file's inputs that move to the end, in this order, to be as the definition takes them."""

    def ordered(self, inputs: Sequence[Input], absent: Input) -> Sequence[Input]:
        if not self.last:
            return inputs
        moved = (inputs[index] if index < len(inputs) else absent for index in self.last)
        return [*(x for index, x in enumerate(inputs) if index not in self.last), *moved]

    @cached_property
    def kind(self) -> str:
        """The usual kind, for an op that cannot be decoded: the first that the function returns."""
        if isinstance(self.meaning, str):
            return self.meaning
        returned = get_type_hints(self.meaning)["return"]
        return str((*get_args(returned), returned)[0].kind)

    def resolve(self, op: SourceOp) -> OpDef:
        meaning = self.meaning
        definition = definition_of(meaning)() if isinstance(meaning, str) else meaning(op)
        if self.data is not None and any(index >= self.data for index in op.present):
            definition.data_count = sum(index < self.data for index in op.present)
        return definition


class OpTable(dict[str, TableEntry]):
    """The entries by name. `names` are always separated by spaces."""

    def add(
        self, names: str, meaning: str | Decode, data: int | None = None, last: tuple[int, ...] = ()
    ) -> None:
        for name in names.split():
            assert name not in self, f"{name} has two entries"
            self[name] = TableEntry(meaning, data, last)

    def op(
        self, names: str, data: int | None = None, last: tuple[int, ...] = ()
    ) -> Callable[[D], D]:
        """Enter the decorated function, whose return annotation names its definition."""

        def enter(decode: D) -> D:
            self.add(names, decode, data, last)
            return decode

        return enter
