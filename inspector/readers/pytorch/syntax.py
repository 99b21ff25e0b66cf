"""What an exported program says, in whichever form it came, as plain objects."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from inspector.graph.attributes import Literal
from inspector.graph.ir import Problem
from inspector.graph.types import Shape
from inspector.ops.values import AbstractValue


@dataclass(slots=True, unsafe_hash=True)  # A frozen one takes three times as long to make.
class ValueName:
    """An argument that is a tensor, or a scalar that is computed when the graph runs."""

    name: str

    def __repr__(self) -> str:
        return self.name


class Enumerator(str):
    """An argument that names something, such as `torch.float32` or a device."""

    def __repr__(self) -> str:
        return str(self)


Argument: TypeAlias = "bool | int | float | complex | str | ValueName | FxGraph | Arguments | None"
Arguments: TypeAlias = tuple[Argument, ...]

DTYPES_OF_NUMBERS = {bool: "bool", int: "int64", float: "float64", complex: "complex128"}


@dataclass(slots=True, eq=False)
class Placeholder:
    """An input of a graph, or a tensor that the model holds."""

    name: str
    role: str = "input"
    """Or else `parameter`, `buffer` or `constant`."""
    path: str = ""
    """Its name in the model: `encoder.layers.0.weight`."""
    literal: Literal | None = None
    line: int | None = None


class NamedArgument(NamedTuple):
    """An argument of a call. The name is empty if only its position says which it is."""

    name: str
    value: Argument


@dataclass(slots=True, eq=False)
class FxNode:
    """One call. The `getitem` nodes that take its results apart are folded into it."""

    name: str
    target: str
    """Without `torch.ops.`: `aten.view.default`, `higher_order.cond`, `_operator.mul`."""
    arguments: list[NamedArgument]
    outputs: list[str]
    """A printed graph names only the results that are used. The others are empty or left off."""
    stack_trace: str = ""
    modules: tuple[str, ...] = ()
    """The paths of the modules around it, outermost first: `encoder`, `encoder.layers.0`.

    The model's own path is empty. There is none at all where the file does not say.
    """
    strides: Shape | None = None
    """Of its first argument, if it is an `as_strided` and the file has them."""
    line: int | None = None
    last_line: int | None = None

    @property
    def opcode(self) -> str:
        """The target without its overload."""
        return _without_overload(self.target)

    def output_name(self, index: int) -> str:
        """A result that the file does not name is called as PyTorch calls it in an archive."""
        is_named = index < len(self.outputs) and self.outputs[index]
        return self.outputs[index] if is_named else f"{self.name}_unused_{index}"

    @property
    def values(self) -> Arguments:
        return tuple([argument.value for argument in self.arguments])

    @property
    def graphs(self) -> list[FxGraph]:
        if not self.target.startswith("higher_order."):
            return []
        return [leaf for leaf in leaves_of(self.values) if isinstance(leaf, FxGraph)]


@dataclass(slots=True, eq=False, repr=False)
class FxGraph:
    """The top graph, or the body of a higher-order op."""

    name: str
    placeholders: list[Placeholder] = field(default_factory=list)
    nodes: list[FxNode] = field(default_factory=list)
    outputs: Arguments = ()
    """Of the top graph, only those that its caller gets: no updates of buffers."""
    types: dict[str, AbstractValue] = field(default_factory=dict)
    scalars: set[str] = field(default_factory=set)
    """The values that are Python numbers. An integer's type holds its size as an element."""
    line: int | None = None
    return_line: int | None = None

    def __repr__(self) -> str:
        return self.name

    def names_read(self) -> set[str]:
        """The values that some call reads, or that it returns."""
        arguments = (self.outputs, *(node.values for node in self.nodes))
        return {value.name for value in names_in(arguments)}

    def all_graphs(self) -> list[FxGraph]:
        """Itself and the graphs inside it, each once."""
        found = [self]
        for graph in found:
            found += dict.fromkeys(inner for node in graph.nodes for inner in node.graphs)
        return found


@dataclass(slots=True, eq=False)
class FxProgram:
    """One exported program, or one graph of a log."""

    name: str
    graph: FxGraph
    attributes: dict[str, str] = field(default_factory=dict)
    guards: list[str] = field(default_factory=list)
    """The conditions on the inputs' sizes that tracing relied on, as Python."""
    problems: list[Problem] = field(default_factory=list)


@lru_cache(maxsize=4096)
def _without_overload(target: str) -> str:
    return target.rpartition(".")[0] if target.count(".") == 2 else target


def leaves_of(argument: Argument) -> Iterator[Argument]:
    """Yield the argument, or all that is in it if it is a list."""
    if isinstance(argument, tuple):
        for item in argument:
            yield from leaves_of(item)
    else:
        yield argument


def names_in(argument: Argument) -> list[ValueName]:
    if isinstance(argument, tuple):
        return [name for item in argument for name in names_in(item)]
    return [argument] if isinstance(argument, ValueName) else []


def format_argument(argument: Argument) -> str:
    if isinstance(argument, tuple):
        return f"[{', '.join(map(format_argument, argument))}]"
    return repr(argument)
