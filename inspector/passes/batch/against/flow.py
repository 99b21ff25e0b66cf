"""Follows a number that differs between two exports, to see whether an output depends on it.

It does no harm if it only shapes a value, helps to index a row's own data, or counts the steps of
a loop that takes one row at a time.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from inspector.graph.types import Tensor, element_kind
from inspector.ops.definition import Trait
from inspector.ops.registry import has_trait
from inspector.passes.batch.against.constants import elements
from inspector.passes.batch.against.exports import ExportPair
from inspector.passes.batch.result import BatchResult

_FIRST_INDEX_OPERAND = {"dynamic_slice": 1, "dynamic_update_slice": 2}


class Reach(NamedTuple):
    """How a number gets to an output."""

    loop: int | None
    """A loop on the way, whose count it decides."""


class NumberFlow:
    """Works on the larger export, whose analysis is `result`."""

    def __init__(self, pair: ExportPair, result: BatchResult) -> None:
        self._pair, self._result, self._graph = pair, result, pair.graph
        self._rules = pair.larger.job.rules
        self._results = set(pair.graph.entry.results)
        self._harmless: set[int] = set()

    def follow(self, starts: Sequence[int]) -> Reach | None:
        """None if no output depends on these values."""
        graph, loop = self._graph, None
        reached = [value for value in starts if value not in self._harmless]
        seen = set(reached)
        for value in reached:
            if value in self._results:
                return Reach(loop)
            for user in (u for u in graph.users[value] if self.passes_on(value, u)):
                controls = graph.controls.get(user) == value
                if controls and loop is None and graph.ops[user].kind == "while":
                    loop = user
                copies = graph.forwards[user] and not controls
                later = set(graph.copies(value, user) if copies else graph.outputs[user])
                reached += later - seen - self._harmless
                seen |= later
        self._harmless |= seen
        return None

    def passes_on(self, value: int, user: int) -> bool:
        """Whether the contents of an op's results depend on this operand as a number."""
        graph = self._graph
        if graph.controls.get(user) == value:
            return not self._steps_over_rows(user)
        if graph.forwards[user]:
            return True
        data = self._data_operands(user)
        # The analysis has shown that row numbers, and so whatever joins them, only index rows.
        return value in data and self._row_numbers.isdisjoint(data - {value})

    def _data_operands(self, node: int) -> set[int]:
        """Those that neither give a shape nor say which row a dynamic slice reads or writes."""
        op, inputs = self._graph.ops[node], self._graph.inputs[node]
        if has_trait(op, Trait.READS_SHAPE):
            return set()
        rule = self._rules.rule(node)
        others = set(rule.shape_operands if rule else ())
        if first := _FIRST_INDEX_OPERAND.get(op.kind):
            axes = [self._result.marked_axis(inputs[0]), *self._pair.differing_axes(inputs[0])]
            others |= {first + axis for axis in axes if axis is not None}
        return {value for index, value in enumerate(inputs) if index not in others}

    def _steps_over_rows(self, loop: int) -> bool:
        graph = self._graph
        bodies = graph.bodies[loop] if graph.ops[loop].kind == "while" else ()
        return any(
            has_trait(graph.ops[node], Trait.READS_PART | Trait.GATHER)
            and self._result.batch_axis(graph.inputs[node][0])
            and not self._pair.differing_axes(graph.outputs[node][0])
            for body in bodies
            for node in body.nodes
        )

    @cached_property
    def _row_numbers(self) -> set[int]:
        """The values that count the rows, and the integers computed from them up to a lookup."""
        graph, found = self._graph, set[int]()
        for node, op in enumerate(graph.ops):
            outputs = graph.outputs[node]
            if op.kind in ("iota", "constant"):
                found.update(filter(self._counts_rows, outputs))
            elif graph.forwards[node]:
                found.update(v for v in outputs if not found.isdisjoint(graph.sources(v)))
            elif not found.isdisjoint(graph.inputs[node]):
                is_lookup = has_trait(op, Trait.GATHER | Trait.SCATTER)
                if not (is_lookup or found.isdisjoint(self._data_operands(node))):
                    found.update(filter(self._is_integer, outputs))
        return found

    def _is_integer(self, value: int) -> bool:
        type_ = self._graph.types[value]
        return isinstance(type_, Tensor) and element_kind(type_.dtype) == "integer"

    def _counts_rows(self, value: int) -> bool:
        """Whether an iota or a constant runs along an axis that has the size of the batch."""
        op, size = self._graph.op_of(value), self._pair.larger.size
        shape = self._graph.types[value].shape or ()
        if self._pair.partner(value) is None:
            axes = [a for a, n in enumerate(shape) if isinstance(n, int) and n % size == 0]
        else:
            axes = self._pair.differing_axes(value)
        if op.kind == "iota":
            return op.attributes.get("dimension", 0) in axes
        return bool(axes) and self._is_integer(value) and len(elements(self._graph, value)) > 1
