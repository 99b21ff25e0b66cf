"""Gives each part of a model its line: in a listing made for it, or in a text proto."""

from __future__ import annotations

from typing import TypeAlias

from inspector.graph.ir import Module
from inspector.graph.order import nested_ops
from inspector.readers.listing import format_attribute, listing_text
from inspector.readers.onnx.syntax import Initializer, Input, Model, OnnxGraph, OnnxNode
from inspector.readers.text_proto import blocks

_Part: TypeAlias = Input | Initializer | OnnxNode

_FIELDS = {"node": OnnxNode, "initializer": Initializer, "input": Input}


class ModelListing:
    """Writes a model out, a node to a line, and tells each part which line it got."""

    def __init__(self, model: Model) -> None:
        self._lines = [f"# {name}: {text}" for name, text in model.attributes.items()]
        self._parts: list[_Part] = []
        """Their lines hold only the indentation until the text is asked for."""
        self._graph("graph main", model.graph, "")
        for function in model.functions.values():
            self._lines.append("")
            self._graph(f"function {function.name}", function, "")

    def text(self, module: Module) -> str:
        """A function's types differ from call to call, so only the top graph's are shown."""
        results = {op.line: op.results for op in nested_ops(module.entry) if op.location}
        lines = list(self._lines)
        for part in self._parts:
            assert part.line
            names, definition = _format_part(part)
            types = ", ".join([str(value.type) for value in results.get(part.line, ())])
            lines[part.line - 1] += f"{names}{types and ': '}{types} = {definition}"
        return listing_text(lines)

    def _graph(self, title: str, graph: OnnxGraph, indent: str) -> None:
        lines, inner = self._lines, indent + "  "
        lines.append(f"{indent}{title} {{")
        graph.line = len(lines)
        parts: list[_Part] = [*graph.true_inputs(), *graph.initializers, *graph.nodes]
        for part in parts:
            lines.append(inner)
            self._parts.append(part)
            part.line = len(lines)
            if isinstance(part, OnnxNode) and part.attributes:
                for name, subgraph in part.graphs.items():
                    self._graph(name, subgraph, inner + "  ")
            part.last_line = len(lines)
        lines += [f"{inner}return {', '.join(graph.outputs)}", f"{indent}}}"]
        graph.last_line = len(lines) - 1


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
