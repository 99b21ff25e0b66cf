"""Tells a model's activations from what it computes out of weights, constants and shapes."""

from __future__ import annotations

import numpy as np

from inspector.graph.instances import Instances
from inspector.graph.types import holds_floats
from inspector.layout.scene import Flags, Ints
from inspector.layout.tree.box_graph import UseGraph
from inspector.ops.definition import Trait
from inspector.ops.registry import has_trait
from inspector.passes.input_roles import left_input

_MAX_STEPS_TO_PRODUCT = 8


def activations(graph: Instances, uses: UseGraph, products: Ints) -> Flags:
    """By value, whether it depends on the elements of a real input."""
    inputs = [value for value in graph.entry.parameters if value not in uses.weights]
    weights = _used_as_weights(graph, uses, inputs)
    real = [value for value in inputs if value not in weights] or inputs
    real += [v for frame in graph.frames[1:] if frame.parent is None for v in frame.parameters]
    dependencies = uses.dependencies(~uses.with_trait(Trait.READS_SHAPE))
    is_active = _dependents(real, *dependencies, len(graph.types))
    # Among many inputs without names, the real one may have been taken for a weight.
    idle = products[~np.isin(products, uses.producer[is_active])].tolist()
    if len(idle) > 1 and (missed := left_input(graph, idle[0], uses.weights)):
        return _dependents(real + missed, *dependencies, len(graph.types))
    return is_active


def _dependents(starts: list[int], sources: Ints, targets: Ints, count: int) -> Flags:
    is_reached = bytearray(count)
    for value in starts:
        is_reached[value] = True
    sweeps = 2 if (sources >= targets).any() else 1  # A loop's state depends on its own body.
    for _ in range(sweeps):
        for source, target in zip(sources.data, targets.data, strict=True):
            if is_reached[source]:
                is_reached[target] = True
    return np.frombuffer(is_reached, dtype=bool)


def _used_as_weights(graph: Instances, uses: UseGraph, inputs: list[int]) -> set[int]:
    """Those inputs that are vectors, or that a product multiplies by."""
    return {
        value
        for value in inputs
        if holds_floats(type_ := graph.types[value])
        and (len(type_.shape or ()) == 1 or _is_multiplied_by(graph, uses, value))
    }


def _is_multiplied_by(graph: Instances, uses: UseGraph, value: int) -> bool:
    for _ in range(_MAX_STEPS_TO_PRODUCT):
        readers = uses.readers[uses.values == value]
        if len(readers) != 1 or (node := int(readers[0])) >= uses.node_count:
            return False
        op, operands = graph.ops[node], graph.inputs[node]
        if has_trait(op, Trait.CONTRACTION):
            return operands[0] != value
        if has_trait(op, Trait.GATHER):
            return operands[0] == value
        if not (has_trait(op, Trait.MOVES_DATA | Trait.COLLECTIVE) and graph.outputs[node]):
            return False
        value = graph.outputs[node][0]
    return False
