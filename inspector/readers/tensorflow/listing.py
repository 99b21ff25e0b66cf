"""Gives each node its line: in a listing made for the program, or in a text proto."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from inspector.graph.ir import Module
from inspector.graph.types import Type
from inspector.readers.listing import listing_text
from inspector.readers.tensorflow.attributes import written
from inspector.readers.tensorflow.syntax import Dataflow, DataType, Node, Program
from inspector.readers.text_proto import blocks

_MOST_CONTROLS = 4
_UNLISTED = re.compile(
    r"_(?!XlaSharding)|(?:config_proto|debug_name|device|output_shapes|N|grad_\w|use_cudnn_on_gpu)$"
)


class ProgramListing:
    """Writes a program out, a node to a line, and tells each node which line it got."""

    def __init__(self, program: Program) -> None:
        self._lines: list[str | Node] = [*program.header]
        for graph in program.graphs:
            self._lines += [""] if self._lines else []
            self._lines.append(f"{'graph' if graph.name == 'main' else 'function'} {graph.name} {{")
            graph.lines.first = len(self._lines)
            for node in graph.nodes:
                self._lines.append(node)
                node.lines.first = node.lines.last = len(self._lines)
            self._lines += [f"  return {', '.join(graph.outputs)}"] if graph.outputs else []
            graph.lines.last = len(self._lines)
            self._lines.append("}")

    def append(self, title: str, text: str) -> int:
        """Add text at the end, and return how many lines come before it."""
        self._lines += ["", f"# {title}"]
        before = len(self._lines)
        self._lines += text.splitlines()
        return before

    def text(self, modules: Iterable[Module]) -> str:
        """A function's types may differ from call to call. Those of one call are shown."""
        types: dict[tuple[int | None, str], Type] = {}
        pending = [function for module in modules for function in module.functions][::-1]
        while pending:
            for op in pending.pop().ops:
                pending += (body for body in op.bodies if body.is_region)
                for value in op.results:
                    types.setdefault((op.line, value.name), value.type)
        lines = (
            _format_node(line, [types.get((line.lines.first, name)) for name in line.outputs])
            if isinstance(line, Node)
            else line
            for line in self._lines
        )
        return listing_text(lines)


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
