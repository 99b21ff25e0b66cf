"""The names and the types that a file declares for its entry function's outputs."""

from __future__ import annotations

import re

from inspector.graph.instances import Instances
from inspector.graph.names import dotted_keys
from inspector.graph.types import Leaf, Tensor

_NUMBERING_FORMATS = frozenset({"hlo", "mlir", "relax"})
"""Their values have the compiler's names, where other formats have the model's."""
_QUOTED = re.compile(r'"(.+)"', re.DOTALL)


def output_name(graph: Instances, index: int) -> str:
    """The model's name for an output, or else its position."""
    if graph.module.output_keys:
        return graph.module.output_keys[index]
    function, count = graph.module.entry, len(graph.entry.results)
    name = ""
    if len(function.result_attributes) == count:
        quoted = function.result_attributes[index].written.get("jax.result_info", "")
        name = dotted_keys(found[1]) if (found := _QUOTED.fullmatch(quoted)) else ""
    if len(function.results) == count and graph.module.format not in _NUMBERING_FORMATS:
        name = name or function.results[index].name
    return name or ("output" if count == 1 else f"output {index}")


def output_type(graph: Instances, index: int) -> Leaf:
    """The inferred type, unless the declared one gives more of the shape."""
    inferred, untyped = graph.types[graph.entry.results[index]], graph.module.untyped
    if untyped is None or len(untyped.entry.results) != len(graph.entry.results):
        return inferred
    declared = untyped.entry.results[index].type
    if isinstance(declared, Tensor) and _known_sizes(declared) > _known_sizes(inferred):
        return declared
    return inferred


def _known_sizes(type_: Leaf) -> int:
    return -1 if type_.shape is None else sum(size is not None for size in type_.shape)
