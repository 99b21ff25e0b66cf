"""Applies the optimisations to a program's transfers."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from inspector.graph.instances import Instances
from inspector.ops.loops import ExecutionCounts
from inspector.passes.sharding.optimisation.all_reduces import AllReduceMotion
from inspector.passes.sharding.optimisation.collective import CompiledCollective
from inspector.passes.sharding.optimisation.narrowing import narrowed_bytes
from inspector.passes.sharding.optimisation.uses import LiveUses
from inspector.passes.sharding.optimisation.value_numbers import ValueNumbers
from inspector.passes.sharding.partitioning.program import Traffic
from inspector.passes.sharding.partitioning.tensors import Move
from inspector.passes.sharding.propagation.dataflow import DataFlow
from inspector.sharding.costs import CollectiveKind


def optimise(
    graph: Instances,
    dataflow: DataFlow,
    layouts: Sequence[Hashable],
    executions: ExecutionCounts,
    transfers: Sequence[Traffic],
) -> list[CompiledCollective]:
    """`transfers` are in the program's order, and `layouts` identify each value's sharding."""
    owners: dict[tuple[int, int], list[Traffic]] = {}
    moves: dict[tuple[int, int], list[Move]] = {}
    for traffic in transfers:
        place = traffic.site.node, _moved_value(graph, dataflow, traffic)
        moves.setdefault(place, []).extend(traffic.transfer.moves)
        owners.setdefault(place, []).extend(traffic for _ in traffic.transfer.moves)
    uses = LiveUses(graph, dataflow.is_live)
    numbers, motion = ValueNumbers(uses, layouts, moves), AllReduceMotion(uses, executions, moves)
    found: dict[int, CompiledCollective] = {}
    for (node, value), steps in moves.items():
        if not any(move.kind for move in steps):
            continue
        number = numbers.at(node, value)
        for index, (traffic, move) in enumerate(zip(owners[node, value], steps, strict=True)):
            number = numbers.after(number, move)
            if move.kind and number in found:
                found[number].needed_by.append(node)
            elif move.kind:
                cost = move.kind, move.axes, move.bytes, traffic.runs
                found[number] = CompiledCollective(traffic, move, value, *cost, [node])
                if move.kind is CollectiveKind.ALL_REDUCE and graph.producer[value] == node:
                    motion.sink(found[number], steps[index + 1 :])
    for one in found.values():
        is_operand = one.traffic.transfer.tensor in one.traffic.site.rule.operands
        if is_operand and one.kind is not CollectiveKind.ALL_REDUCE:
            one.bytes = narrowed_bytes(one, uses)
    return [one for one in (*found.values(), *motion.split_off) if one.executions]


def _moved_value(graph: Instances, dataflow: DataFlow, traffic: Traffic) -> int:
    """The value that a transfer moves, as its node names it."""
    site, transfer, _ = traffic
    slot, is_operand = site.slots[transfer.tensor], transfer.tensor in site.rule.operands
    named, own = (
        graph.inputs[site.node] if is_operand else graph.outputs[site.node],
        dataflow.values[slot],
    )
    return own if own in named else next((v for v in named if dataflow.slot_of[v] == slot), own)
