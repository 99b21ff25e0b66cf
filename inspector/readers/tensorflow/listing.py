"""Gives each node its line: in a listing made for the program, or in a text proto."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property

from inspector.graph.ir import Module, Value
from inspector.graph.listing import LazyListing
from inspector.graph.order import nested_ops
from inspector.graph.types import Type
from inspector.readers.tensorflow.attributes import written
from inspector.readers.tensorflow.syntax import Dataflow, DataType, Node, Program
from inspector.readers.text_proto import blocks

_MOST_CONTROLS = 4
_UNLISTED = re.compile(
    r"_(?!XlaSharding)|(?:config_proto|debug_name|device|output_shapes|N|grad_\w|use_cudnn_on_gpu)$"
)


class ProgramListing(LazyListing[Node]):
    """Lists a program, a node to a line, and tells each node its line."""

    def __init__(self, program: Program) -> None:
        super().__init__()
        self.modules: Sequence[Module] = ()
        """Once they are built, they give the types."""
        self.lines += program.header
        for graph in program.graphs:
            if self.lines:
                self.add("")
            title = "graph" if graph.name == "main" else "function"
            graph.lines.first = self.add(f"{title} {graph.name} {{")
            for node in graph.nodes:
                node.lines.first = node.lines.last = self.add(node)
            if graph.outputs:
                self.add(f"  return {', '.join(graph.outputs)}")
            graph.lines.last = self.add("}") - 1

    def append(self, title: str, text: str) -> int:
        """Add text at the end, and return how many lines come before it."""
        self.add("")
        before = self.add(f"# {title}")
        self.lines += text.splitlines()
        return before

    def format(self, node: Node) -> str:
        """A function's types may differ from call to call. Those of its first call are shown."""
        types = {v.name: v.type for v in reversed(self._results.get(node.lines.first, ()))}
        return _format_node(node, [types.get(name) for name in node.outputs])

    @cached_property
    def _results(self) -> dict[int | None, Sequence[Value]]:
        results: dict[int | None, Sequence[Value]] = {}
        for function in (function for module in self.modules for function in module.functions):
            for op in nested_ops(function):
                earlier = results.get(op.line)
                results[op.line] = [*earlier, *op.results] if earlier else op.results
        return results


def _format_node(node: Node, types: Sequence[Type | None]) -> str:
    """`name: types = Op(inputs, attributes) after controls`."""
    shown = {n: value for n, value in node.attributes.items() if _is_listed(n, value)}
    arguments = [name or "_" for name in node.inputs]
    arguments += (f"{name}={text}" for name, text in written(shown).items())
    is_one_node = all(name.partition(":")[0] == node.name for name in node.outputs)
    head = node.name if is_one_node else ", ".join(node.outputs)
    typed = f": {', '.join(str(type_ or '?') for type_ in types)}" if any(types) else ""
    controls = [*node.controls[:_MOST_CONTROLS], "…"][: len(node.controls)]
    after = f" after {', '.join(controls)}" if controls else ""
    call = f"{node.op}({', '.join(arguments)})" if arguments else node.op
    return f"  {head}{typed} = {call}{after}" if head else f"  {call}"


def _is_listed(name: str, value: object) -> bool:
    """Element types show in the results, and empty settings say nothing."""
    first = value[0] if type(value) is tuple and value else value
    return not (_UNLISTED.match(name) or isinstance(first, DataType) or value in ((), ""))


def place_in_text(program: Program, library: Sequence[tuple[str, int, int]], text: str) -> bool:
    """Point each node at its lines in a text proto. False if they cannot be told for certain.

    `library` has the name of each function, and how many arguments and nodes it has.
    """
    top: list[tuple[int, int]] = []
    functions: list[list[tuple[int, int]]] = []
    function_end = 0
    for block in blocks(text, ("node", "node_def", "function", "input_arg")):
        if block.field == "function":
            functions.append([block.lines])
            function_end = block.stop
        elif block.start < function_end:
            functions[-1].append(block.lines)
        elif block.field == "node":
            top.append(block.lines)
    counts = [1 + arguments + nodes for _, arguments, nodes in library]
    if list(map(len, functions)) != counts or len(top) != len(program.graphs[0].nodes):
        return False
    _place(program.graphs[0], [(top[0][0], top[-1][1]) if top else (1, 1), *top])
    for (name, _, _), places in zip(library, functions, strict=True):
        if name in program.functions and len(places) == len(program.functions[name].nodes) + 1:
            _place(program.functions[name], places)
    return True


def _place(graph: Dataflow, places: Sequence[tuple[int, int]]) -> None:
    for lines, place in zip((graph.lines, *(n.lines for n in graph.nodes)), places, strict=True):
        lines.first, lines.last = place
