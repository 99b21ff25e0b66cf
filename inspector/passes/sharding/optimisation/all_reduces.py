"""Moves each all-reduce towards the op that needs its result.

It passes additions, which then take one all-reduce instead of two, and leaves a loop that only
accumulates it. If the op keeps just a slice, the all-reduce becomes a reduce-scatter.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from inspector.graph.dims import ceil_div
from inspector.ops.loops import ExecutionCounts
from inspector.passes.sharding.optimisation.collective import CompiledCollective
from inspector.passes.sharding.optimisation.uses import LiveUses
from inspector.passes.sharding.optimisation.value_numbers import MovesByPlace
from inspector.passes.sharding.partitioning.tensors import Move
from inspector.sharding.costs import CollectiveKind
from inspector.sharding.mesh import AxisList, num_shards
from inspector.sharding.prefixes import dividing_prefix, remove_prefix

_COMMUTING = ("reshape", "transpose", "convert")
"""An all-reduce may as well come after these."""


class AllReduceMotion:
    """XLA's `AllReduceReassociate`, `WhileLoopAllReduceCodeMotion` and `ReduceScatterCreator`."""

    def __init__(self, uses: LiveUses, executions: ExecutionCounts, moves: MovesByPlace) -> None:
        self._graph, self._uses, self._executions, self._moves = uses.graph, uses, executions, moves
        self._waiting: dict[int, CompiledCollective] = {}
        """By addition, the sum that has reached one of its operands."""
        sums = (move for move in chain(*moves.values()) if move.kind is CollectiveKind.ALL_REDUCE)
        self._groups = {frozenset(move.axes) for move in sums}
        self.split_off: list[CompiledCollective] = []
        """The all-reduces that are left when only part of one becomes a reduce-scatter."""

    def sink(self, total: CompiledCollective, moves: Sequence[Move]) -> None:
        """Follow an all-reduce's result, after its own op's `moves`, while one op reads it."""
        value = total.value
        while self._passes(total, moves):
            node = self._uses.only_reader(value)
            if node is None or not self._passes(total, self._moves.get((node, value), ())):
                return
            if (result := self._past(node, value, total)) is None:
                return
            value, moves = result, self._moves.get((node, result), ())

    def _passes(self, total: CompiledCollective, moves: Sequence[Move]) -> bool:
        """Whether nothing is in the way but a slice, which makes the sum a reduce-scatter."""
        for move in moves:
            if move.kind or total.kind is not CollectiveKind.ALL_REDUCE:
                return False
            added = [axes for axes in map(remove_prefix, move.target, move.source) if axes]
            if len(added) != 1 or not {*added[0]} <= {*total.axes}:
                return False
            sliced, rest = added[0], tuple(axis for axis in total.axes if axis not in added[0])
            if rest and not self._can_split(total, sliced):
                return False
            shards = num_shards(total.axes)
            tile = total.bytes * shards // (2 * (shards - 1))
            total.kind, total.axes = CollectiveKind.REDUCE_SCATTER, sliced
            total.bytes = total.kind.received(tile, num_shards(sliced))
            if rest:
                kind, part = CollectiveKind.ALL_REDUCE, ceil_div(tile, num_shards(sliced))
                size = kind.received(part, num_shards(rest))
                self.split_off.append(replace(total, kind=kind, axes=rest, bytes=size))
                return False
        return True

    def _can_split(self, total: CompiledCollective, sliced: AxisList) -> bool:
        """Whether `AllReduceSplitter` makes two of a sum over all devices, to scatter the first.

        It asks for another all-reduce over as many neighbouring devices, or across such groups.
        """
        mesh = total.traffic.transfer.source.mesh
        major = dividing_prefix(mesh.axes, mesh.size // num_shards(sliced))
        parts = map(frozenset, (major, remove_prefix(mesh.axes, major)))
        return num_shards(total.axes) == mesh.size and not self._groups.isdisjoint(parts)

    def _past(self, node: int, value: int, total: CompiledCollective) -> int | None:
        """The node's result, if the sum can be made after the node as well as before it."""
        graph, results = self._graph, self._uses.results(node, value)
        if len(results) != 1:
            return None
        kind = graph.ops[node].kind
        if kind in _COMMUTING or self._uses.copied(results[0]) == value:
            return results[0]
        if kind != "add":
            return None
        final = self._accumulated(node, value) if total.kind is CollectiveKind.ALL_REDUCE else None
        if final is not None:
            total.executions = self._executions.of(graph.producer[final])
            return final
        if total.traffic.site.rule.kind == "scatter":
            return None  # The simplifier has made the other addend the scatter's operand.
        other = self._waiting.setdefault(node, total)
        if other is total or (other.kind, {*other.axes}) != (total.kind, {*total.axes}):
            return None
        other.executions = 0
        total.needed_by += other.needed_by
        return results[0]

    def _accumulated(self, addition: int, value: int) -> int | None:
        """The loop's result, if the addition only adds to a part of its state."""
        graph, uses = self._graph, self._uses
        state = uses.original(next((v for v in graph.inputs[addition] if v != value), value))
        frame, sources = graph.frame_of[graph.producer[state]], graph.sources(state)
        if len(sources) != 2 or state not in frame.parameters or frame.caller is None:
            return None
        total = graph.outputs[addition][0]
        is_only_added = [node for node, _ in uses.final_readers(state)] == [addition]
        is_only_kept = all(graph.forwards[node] for node, _ in uses.final_readers(total))
        if is_only_added and is_only_kept and uses.original(sources[1]) == total:
            return graph.outputs[frame.caller][frame.parameters.index(state)]
        return None
