"""Decides which values change size with the batch.

Those that depend on the batched inputs do. So must the uniform values that line up with them, such
as a broadcast bias, and whatever those are computed from.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from inspector.graph.instances import Instances
from inspector.graph.types import Tuple
from inspector.passes.batch.interface import BatchAxis, BatchFacts
from inspector.rewrite.errors import RewriteError


class SizeMismatch(NamedTuple):
    """A use that needs a value at another size than the value will have."""

    node: int
    operand: int
    """An index into the node's inputs."""
    needed: BatchAxis | None
    is_fixed: bool
    """The value cannot change size, so one of its rows must be repeated. Else it is cloned."""


@dataclass(frozen=True, slots=True)
class ResizePlan:
    """The values to resize, and the uses that must be changed first."""

    graph: Instances
    batch_axes: Mapping[int, BatchAxis]
    """The values that change size, and where."""
    mismatches: Sequence[SizeMismatch]


def make_plan(facts: BatchFacts) -> ResizePlan:
    fixed: set[int] = set()
    while True:
        planner = _ResizePlanner(facts, fixed)
        mismatches = planner.run()
        more = {value for mismatch in mismatches for value in planner.obstacles(mismatch)} - fixed
        if not more:
            return ResizePlan(facts.graph, planner.batch_axes, mismatches)
        fixed |= more


class _ResizePlanner:
    def __init__(self, facts: BatchFacts, fixed: set[int]) -> None:
        self._facts = facts
        self._graph = facts.graph
        self._fixed = fixed
        self._batched = facts.axes
        self.batch_axes = dict(self._batched)
        self._needs = facts.uniform_operands()
        """By computing node and index, the unbatched inputs that must change size."""
        self._states = _loop_states(facts.graph)

    def run(self) -> list[SizeMismatch]:
        self._propagate_backwards()
        self._follow_sources()
        return [
            SizeMismatch(node, index, needed, value in self._fixed and needed is not None)
            for node, index, value, needed in self._uses()
            if layout_of(needed) != layout_of(self.batch_axes.get(value))
        ]

    def obstacles(self, mismatch: SizeMismatch) -> Sequence[int]:
        """The values that must keep their size before a mismatch can be fixed in the text."""
        graph = self._graph
        value, outputs = graph.inputs[mismatch.node][mismatch.operand], graph.outputs[mismatch.node]
        if not mismatch.is_fixed:
            is_shared = any(v in self._batched for v in graph.outputs[graph.producer[value]])
            is_argument = graph.op_of(value).kind == "parameter"
            return self._states.get(value, [value]) if is_shared or is_argument else ()
        if not isinstance(graph.written(value)[0].type, Tuple):
            return ()
        # A row can only be repeated once it has been taken out of its tuple.
        taken = outputs[mismatch.operand % len(outputs)]
        if taken in self._batched or not graph.forwards[mismatch.node]:
            name = self._facts.names.short(value)
            raise RewriteError(f"`{name}` must change size inside a tuple, and cannot")
        return self._states.get(taken, [taken])

    def _uses(self) -> Iterator[tuple[int, int, int, BatchAxis | None]]:
        """Yield each read of an unbatched value: node, index, value, and the axis needed."""
        graph = self._graph
        for node, inputs in enumerate(graph.inputs):
            outputs, needs = graph.outputs[node], self._needs.get(node, {})
            for index, value in enumerate(inputs):
                if value in self._batched:
                    continue
                if graph.forwards[node]:
                    yield node, index, value, self.batch_axes.get(outputs[index % len(outputs)])
                else:
                    yield node, index, value, needs.get(index)

    def _propagate_backwards(self) -> None:
        """Propagate backwards from each use that lines up with the batch. The first use wins."""
        graph = self._graph
        pending = [(value, needed) for _, _, value, needed in self._uses() if needed]
        while pending:
            value, batch = pending.pop()
            if value in self.batch_axes or value in self._fixed:
                continue
            node = graph.producer[value]
            if sources := graph.sources(value):
                self.batch_axes[value] = batch
                pending += ((other, batch) for other in (*sources, *self._states.get(value, ())))
            elif graph.ops[node].kind == "constant":
                if self._can_repeat(value, batch):
                    self.batch_axes[value] = batch
                else:
                    self._fixed.add(value)
            elif resized := self._facts.resized_with(value, batch):
                operands, results = resized
                self._needs[node] = operands
                self.batch_axes |= {graph.outputs[node][i]: at for i, at in results.items()}
                self.batch_axes[value] = batch
                pending += ((graph.inputs[node][i], at) for i, at in operands.items())
            else:
                self._fixed.add(value)

    def _follow_sources(self) -> None:
        """A value that is only passed on, and never read at its old size, follows its source."""
        graph = self._graph
        pending = [v for node, _, v, at in self._uses() if not at and not graph.forwards[node]]
        pending += self._fixed
        pending += (value for node in graph.controls for value in graph.outputs[node])
        pending += self._states
        kept = set()
        while pending:
            if (value := pending.pop()) not in kept and value not in self.batch_axes:
                kept.add(value)
                pending += graph.sources(value)
        for value in range(len(graph.types)):
            is_free = value not in kept and value not in self.batch_axes
            if is_free and (sources := graph.sources(value)) and sources[0] in self.batch_axes:
                self.batch_axes[value] = self.batch_axes[sources[0]]

    def _can_repeat(self, constant: int, batch: BatchAxis) -> bool:
        """A single row is better broadcast than written out many times."""
        attributes = self._graph.op_of(constant).attributes
        elements = attributes["literal"].elements if "literal" in attributes else None
        is_inline = not attributes.written.get("value", "").startswith("dense_resource")
        return bool(elements and is_inline and (batch.size != 1 or len(elements) == 1))


def layout_of(batch: BatchAxis | None) -> tuple[object, ...] | None:
    return batch and (batch.axis, batch.outer, batch.inner)


def _loop_states(graph: Instances) -> dict[int, Sequence[int]]:
    """Maps a loop's result and its two bodies' parameters, which share a type, to all three."""
    states: dict[int, Sequence[int]] = {}
    for node in graph.controls:
        if graph.ops[node].kind == "while":
            parameters = (body.parameters for body in graph.bodies[node])
            for tied in zip(graph.outputs[node], *parameters, strict=True):
                states |= dict.fromkeys(tied, tied)
    return states
