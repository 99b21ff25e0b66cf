"""Writes a program out, a call to a line, and tells each part which line it got."""

from __future__ import annotations

from collections.abc import Iterable

from inspector.graph.listing import LazyListing
from inspector.readers.call_stacks import origin_from_stack, parse_traceback
from inspector.readers.pytorch.syntax import (
    FxGraph,
    FxNode,
    FxProgram,
    format_argument,
    names_in,
)
from inspector.readers.scanning import excerpt

_WIDEST_COMMENT = 120


class FxListing(LazyListing[tuple[str, FxGraph, FxNode]]):
    """The listing of the programs in one file. A call comes with its indentation and its graph."""

    def __init__(self, programs: Iterable[FxProgram]) -> None:
        super().__init__()
        self._comments: dict[str, str] = {}
        for program in programs:
            self.lines += (f"# {name}: {text}" for name, text in program.attributes.items())
            self.lines += (f"# guard: {guard}" for guard in program.guards)
            self._graph(program.graph, "")

    def format(self, call: tuple[str, FxGraph, FxNode]) -> str:
        indent, graph, node = call
        return indent + _call(graph, node)

    def _graph(self, graph: FxGraph, indent: str) -> None:
        inner, last_comment = indent + "  ", ""
        graph.line = self.add(f"{indent}graph {graph.name} {{")
        for each in graph.placeholders:
            shown = each.literal.text if each.literal and "…" not in each.literal.text else ""
            what = " ".join(filter(None, [each.role, each.path, shown]))
            each.line = self.add(f"{inner}{_typed(graph, each.name)} = {what}")
        for node in graph.nodes:
            if (comment := self._comment(node.stack_trace)) != last_comment:
                self.lines += ["", f"{inner}# {comment}"] if comment else [""]
                last_comment = comment
            node.line = self.add((inner, graph, node))
            for body in node.graphs:
                self._graph(body, inner + "  ")
            node.last_line = len(self.lines)
        graph.return_line = self.add(f"{inner}return {format_argument(graph.outputs)[1:-1]}")
        self.add(f"{indent}}}")

    def _comment(self, trace: str) -> str:
        """The source line of a call, and the code on that line."""
        if trace not in self._comments:
            origin = origin_from_stack("", parse_traceback(trace))
            after = trace.rpartition(f'"{origin.file}", line {origin.line}')[2].split("\n")[1:2]
            code = (excerpt(line, _WIDEST_COMMENT) for line in after if 'File "' not in line)
            self._comments[trace] = "  ".join([origin.source, *code]) if origin.source else ""
        return self._comments[trace]


def _typed(graph: FxGraph, name: str) -> str:
    if (known := graph.types.get(name)) is None:
        return name or "_"
    size = "" if known.item is None else f" ({known.item})"
    return f"{name}: {known.dtype + size if name in graph.scalars else known.type}"


def _call(graph: FxGraph, node: FxNode) -> str:
    """Tensors that come first go without their parameters' names, which say little."""
    arguments, are_operands = list[str](), True
    for name, value in node.arguments:
        are_operands &= bool(names_in(value)) and not (isinstance(value, tuple) and arguments)
        arguments.append(("" if are_operands or not name else f"{name}=") + format_argument(value))
    results = ", ".join("_" if "_unused_" in n else _typed(graph, n) for n in node.outputs)
    call = f"{node.target.removesuffix('.default')}({', '.join(arguments)})"
    return f"{results} = {call}" if results else call
