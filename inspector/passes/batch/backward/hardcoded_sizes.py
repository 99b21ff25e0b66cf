"""Finds the constant that hardcodes a batch size, and what it should hold instead."""

from __future__ import annotations

from typing import NamedTuple

from inspector.graph.dims import Size, mentions_batch
from inspector.graph.instances import Instances
from inspector.ops.definition import Trait
from inspector.ops.registry import has_trait
from inspector.passes.batch.facts import BatchAxis, Fault, HardcodedBatch
from inspector.passes.batch.forward.factors import through_reshape
from inspector.passes.batch.forward.propagation import ForwardPropagation

_MAX_STEPS = 256


class HardcodedSize(NamedTuple):
    """A literal batch size in a shape operand."""

    node: int
    """The node that reads the shape."""
    attribute: HardcodedBatch
    constant: int
    """The constant that has the literal; failing that, the value that it is computed in."""


def is_static_axis(graph: Instances, value: int, batch: BatchAxis) -> bool:
    """Whether an axis that must have the symbolic batch size has a static size."""
    shape = graph.types[value].shape or ()
    size = shape[batch.axis] if 0 <= batch.axis < len(shape) else None
    return mentions_batch(batch.size) and isinstance(size, Size) and not mentions_batch(size)


def needs_static_batch(propagation: ForwardPropagation, node: int, fault: Fault) -> bool:
    """Whether an op pairs a symbolic batch with a static axis, or with a list of row indices."""
    graph, inputs = propagation.graph, propagation.graph.inputs[node]
    batch = (
        propagation.facts[inputs[fault.operand]] if inputs and graph.module.is_resizable else None
    )
    rule = propagation.job.rules.rule(node) if batch and not graph.forwards[node] else None
    if rule is None or not isinstance(batch, BatchAxis):
        return False
    if has_trait(graph.ops[node], Trait.GATHER | Trait.SCATTER):
        return any(graph.types[indices].shape for indices in inputs[1:])
    factors = rule.operands[fault.operand][batch.axis :][:1]
    return any(
        (dim,) == factors and is_static_axis(graph, value, batch.with_axis(axis))
        for value, layout in zip(inputs, rule.operands, strict=True)
        for axis, dim in enumerate(layout)
    )


def origins_of_size(
    propagation: ForwardPropagation, value: int, batch: BatchAxis
) -> list[tuple[int, BatchAxis]]:
    """The use-def chain through which a static axis gets its size."""
    found: list[tuple[int, BatchAxis]] = []
    while len(found) < _MAX_STEPS and (earlier := _source_of_size(propagation, value, batch.axis)):
        value, batch = earlier[0], batch.with_axis(earlier[1])
        found.append((value, batch))
    return found


def _source_of_size(
    propagation: ForwardPropagation, value: int, axis: int
) -> tuple[int, int] | None:
    graph, node = propagation.graph, propagation.graph.producer[value]
    if graph.forwards[node]:
        return graph.sources(value)[0], axis
    inputs, shape = graph.inputs[node], graph.types[value].shape or ()
    rule = propagation.job.rules.rule(node) if inputs else None
    size = shape[axis] if axis < len(shape) else None
    is_unit_broadcast = (graph.ops[node].kind, size) == ("broadcast", 1)
    if rule is None or not isinstance(size, Size) or is_unit_broadcast:
        return None
    if rule.keeps_order:
        before = through_reshape(BatchAxis(axis, size), shape, graph.types[inputs[0]].shape or ())
        if before and before.extent == size and before.axis >= 0:
            return inputs[0], before.axis
        return None
    factors = rule.results[value - graph.outputs[node].start][axis]
    for operand, layout in zip(inputs, rule.operands, strict=True):
        if factors in layout and (graph.types[operand].shape or ())[layout.index(factors)] == size:
            return operand, layout.index(factors)
    return None


def hardcoded_size(
    propagation: ForwardPropagation, node: int, fault: Fault
) -> HardcodedSize | None:
    """The hardcoded size that causes a fault, if changing it would fix the fault."""
    graph = propagation.graph
    attribute = graph.ops[node].attributes.get("hardcoded_batch") if fault.is_literal else None
    if fault.chain and is_static_axis(graph, *fault.chain[-1]):
        user, node = node, graph.producer[fault.chain[-1][0]]
        attribute = _in_broadcast(propagation, user, fault)
    if attribute is None:
        return None
    shape = graph.inputs[node][attribute.operand]
    return HardcodedSize(node, attribute, _defining_constant(graph, shape, attribute.element))


def _in_broadcast(
    propagation: ForwardPropagation, user: int, fault: Fault
) -> HardcodedBatch | None:
    """The hardcoded size with which a broadcast or a fill makes the rows that `user` needs."""
    graph, (value, batch) = propagation.graph, fault.chain[-1]
    op, inputs = graph.op_of(value), graph.inputs[graph.producer[value]]
    operand = {"fill": 0, "broadcast": 1}.get(op.kind, len(inputs))
    sizes = (
        propagation.transfers.sizes.fold(inputs[operand]) if operand == len(inputs) - 1 else None
    )
    element = batch.axis - len(graph.types[value].shape or ()) + len(sizes or ())
    if not sizes or element < 0 or not isinstance(batch.extent, Size):
        return None
    operand_shape = graph.types[inputs[0]].shape or () if operand else ()
    if operand_shape[::-1][len(sizes) - 1 - element :][:1] not in ((), (1,)):
        return None
    path = [graph.ops[user], *(graph.op_of(later) for later, _ in fault.chain[:-1])]
    broadcasts = all(has_trait(step, Trait.ELEMENTWISE) for step in path)
    size = 1 if broadcasts and len(graph.users[value]) == 1 else batch.extent
    return HardcodedBatch(operand, sizes, element, {element: size})


def _defining_constant(graph: Instances, value: int, element: int) -> int:
    while True:
        value = graph.original(value)
        op, inputs = graph.op_of(value), graph.inputs[graph.producer[value]]
        if has_trait(op, Trait.KEEPS_ORDER) and inputs:
            value = inputs[0]
        elif op.kind == "select" and inputs:  # PyTorch replaces each -1 of an `expand` by 1.
            value = inputs[-1]
        elif op.kind == "concatenate" and (piece := _piece(graph, inputs, element)):
            value, element = piece
        else:
            return value


def _piece(graph: Instances, pieces: tuple[int, ...], element: int) -> tuple[int, int] | None:
    for piece in pieces:
        match graph.types[piece].shape:
            case (int(length),) if element < length:
                return piece, element
            case (int(length),):
                element -= length
            case _:
                break
    return None
