"""Sorts a graph's nodes, which some tools save in any order."""

from __future__ import annotations

from collections.abc import Iterator

from inspector.graph.order import topological_sort
from inspector.readers.onnx.syntax import Node, OnnxGraph


def sorted_nodes(graph: OnnxGraph) -> list[Node]:
    """Each node after those that it reads, and otherwise as written. A cycle is cut."""
    definer = {name: node for node in reversed(graph.nodes) for name in node.outputs if name}

    def needs(node: Node) -> list[Node]:
        names = _names_read(node) if node.attributes else node.inputs
        return [definer[name] for name in names if name in definer]

    return topological_sort(graph.nodes, needs)


def _names_read(node: Node) -> Iterator[str]:
    yield from node.inputs
    for graph in node.graphs.values():
        own = {part.name for part in graph.inputs} | {part.name for part in graph.initializers}
        own.update(name for inner in graph.nodes for name in inner.outputs)
        read = (name for inner in graph.nodes for name in _names_read(inner))
        yield from (name for name in (*read, *graph.outputs) if name not in own)
