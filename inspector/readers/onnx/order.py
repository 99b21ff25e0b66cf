"""Sorts a graph's nodes, which some tools save in any order."""

from __future__ import annotations

from collections.abc import Iterator

from inspector.graph.order import topological_sort
from inspector.readers.onnx.syntax import OnnxGraph, OnnxNode


def sorted_nodes(graph: OnnxGraph) -> list[OnnxNode]:
    """Each node after those that it reads, and otherwise as written. A cycle is cut."""
    if _is_sorted(graph.nodes):
        return graph.nodes
    definer = {name: node for node in reversed(graph.nodes) for name in node.outputs if name}

    def needs(node: OnnxNode) -> list[OnnxNode]:
        names = _names_read(node) if node.attributes else node.inputs
        return [definer[name] for name in names if name in definer]

    return topological_sort(graph.nodes, needs)


def _is_sorted(nodes: list[OnnxNode]) -> bool:
    later = {name for node in nodes for name in node.outputs if name}
    for node in nodes:
        if not later.isdisjoint(_names_read(node) if node.attributes else node.inputs):
            return False
        later.difference_update(node.outputs)
    return True


def _names_read(node: OnnxNode) -> Iterator[str]:
    yield from node.inputs
    for graph in node.graphs.values():
        own = {part.name for part in graph.inputs} | {part.name for part in graph.initializers}
        own.update(name for inner in graph.nodes for name in inner.outputs)
        read = (name for inner in graph.nodes for name in _names_read(inner))
        yield from (name for name in (*read, *graph.outputs) if name not in own)
