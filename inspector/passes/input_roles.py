"""Tells a program's parameters, its optimizer's state and its data apart. No format says which.

An input's name in the model decides where it has a telling one, and otherwise how it is used.
"""

from __future__ import annotations

import re
from collections.abc import Container
from enum import StrEnum

from inspector.graph.instances import Instances
from inspector.graph.ir import Op
from inspector.graph.names import Names
from inspector.graph.types import holds_floats
from inspector.ops.definition import Trait
from inspector.ops.registry import has_trait, kinds_with


class InputRole(StrEnum):
    """What an input of the entry function is to the model."""

    PARAMETER = "parameters"
    OPTIMIZER_STATE = "optimizer state"
    DATA = "data"
    """A batch, a cache, a random key, or anything else."""


_NAMES = {
    InputRole.OPTIMIZER_STATE: r"opt(im(izer)?)?_?state|optimizer|exp_avg|adam|momentum|velocity",
    InputRole.DATA: r"(kv_?)?cache|past|batch(?!_?(norm|stats))|tokens|images?|labels?|input_ids",
    InputRole.PARAMETER: r"(?!^param$)params?(?![_.]?\d)|weights?|kernel|bias|scale|gamma|beta"
    r"|variables|embedding|running_(mean|var)|^(w[a-z]?|b)(?=\d*$|_)",
}
_ALTERNATIVES = "|".join(f"(?P<{role.name}>{words})" for role, words in _NAMES.items())
_NAME = re.compile(f"(?<![a-z])(?:{_ALTERNATIVES})(?![a-z])")
"""The first telling word counts: `opt_state.mu.dense.kernel` is the optimizer's.

XLA calls any input `param` or `param.7`, so those tell nothing.
"""
_APPLY_WEIGHTS = kinds_with(Trait.CONTRACTION | Trait.GATHER) | {"custom_call", "layer"}


def input_roles(graph: Instances, names: Names) -> dict[int, InputRole]:
    """The role of each of the entry function's parameters, by value."""
    inputs = graph.entry.parameters
    named = {
        v: InputRole[m.lastgroup or ""]
        for v in inputs
        if (m := _NAME.search(names.short(v).lower()))
    }
    # A weight's name alone is not enough: a moment may be called `m.dense.kernel`.
    moments = _moments(graph)
    stored = (op for op in graph.module.entry.ops if is_stored_weight(op))
    has_known_weights = InputRole.PARAMETER in named.values() or any(
        holds_floats(type_ := op.results[0].type) and len(type_.shape or ()) > 1 for op in stored
    )
    data = first_activation(graph, set(inputs))
    returned = {graph.types[value] for value in graph.entry.results}

    def role(value: int) -> InputRole:
        type_ = graph.types[value]
        if value in moments and named.get(value) is not InputRole.DATA:
            return InputRole.OPTIMIZER_STATE
        if value in named:
            return named[value]
        is_data = has_known_weights or value in data or not holds_floats(type_)
        is_updated = type_ in returned
        return InputRole.DATA if is_data or (moments and not is_updated) else InputRole.PARAMETER

    return {value: role(value) for value in inputs}


def is_stored_weight(op: Op) -> bool:
    """Whether it is a constant kept beside the program, as an initializer is, not written in it."""
    return op.kind == "constant" and op.short_opcode.lower() != "constant"


def _moments(graph: Instances) -> set[int]:
    """The inputs that no product depends on, though one does on another input of their shape.

    They must also come back as results, as an optimizer's state does.
    """
    types, inputs = graph.types, graph.entry.parameters
    returned = [types[value] for value in graph.entry.results]
    if len(returned) < 2:  # A lone result is rather a sum, such as a residual connection.
        return set()
    pending = [
        value
        for node in graph.entry.nodes
        if graph.ops[node].kind in _APPLY_WEIGHTS and _applies_weights(graph, node)
        for value in graph.inputs[node]
    ]
    reached = set(pending)
    while pending:
        for value in graph.dependencies(pending.pop()):
            if value not in reached:
                reached.add(value)
                pending.append(value)
    shapes = {types[value].shape for value in inputs if value in reached} - {()}
    updated = {type_ for type_ in returned if type_.shape in shapes and holds_floats(type_)}
    moments = {value for value in inputs if value not in reached and types[value] in updated}
    return moments if len(returned) > len(moments) else set()


def _applies_weights(graph: Instances, node: int) -> bool:
    """A custom call with one operand is an annotation."""
    return len(graph.inputs[node]) > 1


def first_activation(graph: Instances, candidates: Container[int]) -> list[int]:
    """The candidate that the left side of the first product comes from, if there is one."""
    products = (n for n in graph.entry.nodes if has_trait(graph.ops[n], Trait.CONTRACTION))
    return left_input(graph, next(products, None), candidates)


def left_input(graph: Instances, node: int | None, candidates: Container[int]) -> list[int]:
    """The candidate that the left side of a product comes from, if there is one."""
    while node is not None and graph.inputs[node]:
        is_lookup = has_trait(graph.ops[node], Trait.GATHER)
        value = graph.original(graph.inputs[node][-1 if is_lookup else 0])
        if value in candidates:
            return [value]
        node = graph.producer[value] if graph.producer[value] < node else None
    return []
