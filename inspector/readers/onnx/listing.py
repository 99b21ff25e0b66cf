"""Gives each part of a model its line: in a listing made for it, or in a text proto."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TypeAlias

from inspector.graph.ir import Function, Value
from inspector.graph.listing import LazyListing
from inspector.graph.order import nested_ops
from inspector.readers.attribute_text import format_attribute
from inspector.readers.onnx.syntax import Initializer, Input, Model, OnnxGraph, OnnxNode
from inspector.readers.text_proto import blocks

_Part: TypeAlias = Input | Initializer | OnnxNode

_FIELDS = {"node": OnnxNode, "initializer": Initializer, "input": Input}


class ModelListing(LazyListing[tuple[str, _Part]]):
    """Lists a model, a node to a line with its indentation, and tells each part its line."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.typed: Function | None = None
        """The top graph, once it is built. A function's types differ from call to call."""
        self.lines += (f"# {name}: {text}" for name, text in model.attributes.items())
        self._graph("graph main", model.graph, "")
        for function in model.functions.values():
            self.add("")
            self._graph(f"function {function.name}", function, "")

    def format(self, indented: tuple[str, _Part]) -> str:
        indent, part = indented
        names, definition = _format_part(part)
        types = ", ".join([str(value.type) for value in self._results.get(part.line, ())])
        typed = f"{names}: {types}" if types else names
        return f"{indent}{typed} = {definition}"

    @cached_property
    def _results(self) -> dict[int | None, Sequence[Value]]:
        ops = nested_ops(self.typed) if self.typed else ()
        return {op.line: op.results for op in ops if op.location}

    def _graph(self, title: str, graph: OnnxGraph, indent: str) -> None:
        graph.line, inner = self.add(f"{indent}{title} {{"), indent + "  "
        parts: list[_Part] = [*graph.true_inputs(), *graph.initializers, *graph.nodes]
        for part in parts:
            part.line = part.last_line = self.add((inner, part))
            if isinstance(part, OnnxNode) and part.attributes:
                for name, subgraph in part.graphs.items():
                    self._graph(name, subgraph, inner + "  ")
                part.last_line = len(self.lines)
        graph.last_line = self.add(f"{inner}return {', '.join(graph.outputs)}")
        self.add(f"{indent}}}")


def _format_part(part: _Part) -> tuple[str, str]:
    """What stands before the types on a part's line, and what stands after them."""
    if isinstance(part, Input):
        return part.name, "input"
    if isinstance(part, Initializer):
        return part.name, f"initializer {part.stored}"
    arguments = [name or "_" for name in part.inputs] + [
        f"{name}={format_attribute(value)}"
        for name, value in part.attributes.items()
        if not isinstance(value, OnnxGraph)
    ]
    opcode = f"{part.domain}.{part.op_type}" if part.domain else part.op_type
    return ", ".join([name or "_" for name in part.outputs]), f"{opcode}({', '.join(arguments)})"


def place_in_text(model: Model, text: str) -> bool:
    """Point each part at its lines in a text proto. False if they cannot be told for certain."""
    found: dict[type, list[tuple[int, int]]] = {kind: [] for kind in _FIELDS.values()}
    for block in blocks(text, _FIELDS):
        found[_FIELDS[block.field]].append(block.lines)
    # A function's inputs are bare names.
    bare = {input_ for function in model.functions.values() for input_ in function.inputs}
    parts = [part for part in model.parts() if part not in bare]
    by_kind = {kind: [part for part in parts if isinstance(part, kind)] for kind in found}
    if any(len(by_kind[kind]) != len(places) for kind, places in found.items()):
        return False
    for kind, places in found.items():
        for part, place in zip(by_kind[kind], places, strict=True):
            part.line, part.last_line = place
    return True
