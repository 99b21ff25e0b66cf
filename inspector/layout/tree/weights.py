"""Tells a model's real inputs from its weights. No format says which is which."""

from __future__ import annotations

import re
from collections.abc import Container

from inspector.graph.instances import Instances
from inspector.graph.names import Names
from inspector.graph.types import Leaf, holds_floats
from inspector.ops.definition import Trait
from inspector.ops.registry import kinds_with

_FEW_INPUTS = 3
_MAX_REAL_INPUTS = 12
_PRODUCTS = kinds_with(Trait.CONTRACTION)
_WEIGHT_NAME = re.compile(
    r"(?<![a-z])(params?(?![_.]?\d)|weights?|kernel|bias|scale|gamma|beta|variables|opt_state"
    r"|running_(mean|var))(?![a-z])|^state\[|^(w[a-z]?|b)(\d*$|_)",
    re.IGNORECASE,
)


def weights(graph: Instances, names: Names) -> list[int]:
    """The entry function's parameters, as values, that are drawn as chips."""
    inputs = graph.entry.parameters
    if len(inputs) <= _FEW_INPUTS:
        return []
    real = [value for value in inputs if not _WEIGHT_NAME.search(names.short(value))]
    if len(real) > _MAX_REAL_INPUTS:
        likely = [value for value in real if _holds_indices(graph.types[value])]
        real = [*_first_activation(graph, set(real)), *likely][:_MAX_REAL_INPUTS]
    return sorted(set(inputs) - set(real))


def _holds_indices(type_: Leaf) -> bool:
    return bool(type_.shape) and not holds_floats(type_)


def _first_activation(graph: Instances, candidates: set[int]) -> list[int]:
    products = (node for node in graph.entry.nodes if graph.ops[node].kind in _PRODUCTS)
    return left_input(graph, next(products, None), candidates)


def left_input(graph: Instances, node: int | None, candidates: Container[int]) -> list[int]:
    """The input that the left side of a product comes from, if it is one of the candidates."""
    while node is not None and graph.inputs[node]:
        is_lookup = graph.ops[node].kind == "gather"
        value = graph.original(graph.inputs[node][-1 if is_lookup else 0])
        if value in candidates:
            return [value]
        node = graph.producer[value] if graph.producer[value] < node else None
    return []
