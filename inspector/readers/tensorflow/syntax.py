"""What a TensorFlow or TFLite file says, free of protobuf and flatbuffers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from inspector.graph.attributes import Literal
from inspector.graph.dims import format_dim
from inspector.graph.ir import Origin
from inspector.graph.order import topological_sort
from inspector.graph.types import Shape, Tensor, tensor


class DataType(str):
    """An attribute that names an element type."""


class FunctionName(str):
    """An attribute that names a function."""


def function_names(attribute: object) -> list[str]:
    items = attribute if type(attribute) is tuple else (attribute,)
    return [item for item in items if isinstance(item, FunctionName)]


@dataclass(frozen=True, slots=True)
class ShapeAttribute:
    """An attribute that gives a shape, of which any size and even the rank may be unknown."""

    shape: Shape | None

    def __str__(self) -> str:
        return "[*]" if self.shape is None else f"[{','.join(map(format_dim, self.shape))}]"


@dataclass(frozen=True, slots=True, eq=False)
class TensorAttribute:
    """An attribute that holds a tensor."""

    type: Tensor
    literal: Literal

    def __str__(self) -> str:
        return self.literal.text


def recorded_type(dtype: str, shape: Shape | None) -> Tensor:
    """The shape on record for a variable or a list is that of its handle, which says nothing."""
    return tensor(dtype, None if dtype in ("resource", "variant") else shape)


@dataclass(slots=True)
class Lines:
    """Where a node or a graph is in the text. Its copies share this, since it is filled in late."""

    first: int | None = None
    last: int | None = None


@dataclass(slots=True, eq=False)
class Node:
    """An op, an argument of a function, or a stored tensor."""

    name: str
    op: str
    inputs: Sequence[str] = ()
    """Names of values. One that is optional and left out is empty."""
    outputs: Sequence[str] = ()
    attributes: Mapping[str, Any] = field(default_factory=dict)
    recorded: Sequence[Tensor] = ()
    """What the file says of its outputs' types."""
    controls: Sequence[str] = ()
    """Names of the nodes that it waits for."""
    label: str = ""
    """What the model's author called it, if not `name`."""
    regions: Sequence[Dataflow] = ()
    """The branches, or the condition and the body, that `dataflow` found for it."""
    lines: Lines = field(default_factory=Lines)

    def reads(self) -> Iterator[str]:
        """Yield its inputs, and what its regions read. Some of that they define themselves."""
        yield from self.inputs
        for region in self.regions:
            yield from region.outputs
            for node in region.nodes:
                yield from node.reads()

    def callees(self) -> Iterator[str]:
        """Yield the functions that its attributes name."""
        for value in self.attributes.values():
            yield from function_names(value)


@dataclass(slots=True, eq=False)
class Dataflow:
    """The top graph or a part of it, a function, or a region."""

    name: str
    nodes: list[Node]
    inputs: Sequence[Node] = ()
    """Those of the nodes whose one output is given."""
    outputs: Sequence[str] = ()
    aliases: Mapping[str, str] = field(default_factory=dict)
    """Further names of a region's own values."""
    lines: Lines = field(default_factory=Lines)


class Entry(NamedTuple):
    """What one module runs."""

    name: str
    graph: Dataflow
    others: Sequence[Dataflow] = ()
    """Graphs that it does not call, but that belong with it: the restoring of its variables."""
    output_keys: Sequence[str] = ()


@dataclass(slots=True, eq=False)
class Program:
    """All that one file holds."""

    format: str
    graphs: list[Dataflow]
    """To be listed: the top graph, and the functions that some entry reaches."""
    functions: Mapping[str, Dataflow]
    entries: list[Entry]
    opcodes: Counter[str]
    header: list[str] = field(default_factory=list)
    """Lines to start a listing with."""
    notes: list[str] = field(default_factory=list)
    origin: Callable[[str, Node], Origin] = lambda function, node: Origin(node.label or node.name)


def needed(nodes: Sequence[Node], roots: Iterable[Node], *, waits: bool = True) -> list[Node]:
    """The roots and all of `nodes` that they read, or also wait for, each after those."""
    definer = {name: node for node in nodes for name in node.outputs}
    named = {node.name: node for node in nodes if waits}

    def needs(node: Node) -> Iterator[Node]:
        yield from (definer[name] for name in node.reads() if name in definer)
        yield from (named[name] for name in node.controls if name in named)

    return topological_sort(list(roots), needs)
