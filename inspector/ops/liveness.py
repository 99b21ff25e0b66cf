"""Which values a program needs. A compiler removes the others, also from tuples and loops."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import compress
from operator import not_

from inspector.graph.instances import Instances
from inspector.graph.ir import UNKNOWN_KIND
from inspector.ops.definition import Trait
from inspector.ops.registry import kinds_with

_EFFECTS = kinds_with(Trait.COLLECTIVE | Trait.SIDE_EFFECT) | {UNKNOWN_KIND}


def live_values(graph: Instances) -> list[bool]:
    """By value, whether a result or an effect of the entry function depends on it."""
    roots = list(graph.entry.results)
    resultless = compress(graph.entry.nodes, map(not_, graph.outputs))
    for node in (*graph.nodes_of_kinds(*_EFFECTS), *resultless):
        if node in graph.entry.nodes:
            roots += (*graph.inputs[node], *graph.outputs[node])
    return with_dependencies(graph, [False] * len(graph.types), roots)


def with_dependencies(graph: Instances, marked: list[bool], roots: Iterable[int]) -> list[bool]:
    """A copy of `marked`, in which these values and all that they depend on are marked too."""
    marked, pending = list(marked), list(roots)
    producer, forwards, inputs = graph.producer, graph.forwards, graph.inputs
    while pending:
        value = pending.pop()
        if not marked[value]:
            marked[value] = True
            node = producer[value]
            pending += graph.dependencies(value) if forwards[node] else inputs[node]
    return marked
