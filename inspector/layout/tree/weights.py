"""Tells a model's real inputs from its weights. No format says which is which."""

from __future__ import annotations

import re

from inspector.graph.instances import Instances
from inspector.graph.names import Names
from inspector.graph.types import Leaf, holds_floats
from inspector.passes.input_roles import first_activation

_FEW_INPUTS = 3
_MAX_REAL_INPUTS = 12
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
        real = [*first_activation(graph, set(real)), *likely][:_MAX_REAL_INPUTS]
    return sorted(set(inputs) - set(real))


def _holds_indices(type_: Leaf) -> bool:
    return bool(type_.shape) and not holds_floats(type_)
