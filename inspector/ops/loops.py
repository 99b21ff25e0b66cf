"""How many times each loop goes round, and so how many times each node runs."""

from __future__ import annotations

from typing import NamedTuple

from inspector.graph.dims import Dim, ceil_div
from inspector.graph.instances import Frame, Instances
from inspector.ops.arithmetic import as_dim
from inspector.ops.definition import Trait
from inspector.ops.folding import ConstantFolder
from inspector.ops.registry import has_trait

_MIRRORED = {"LT": "GT", "LE": "GE", "GT": "LT", "GE": "LE", "NE": "NE"}
_STEP_SIGNS = {"add": 1, "subtract": -1}
_NO_BOUND = 1 << 30
"""Exporters write the largest 32-bit or 64-bit integer for a loop that has no limit."""


class TripCount(NamedTuple):
    """How many times a loop's body runs."""

    steps: int
    is_exact: bool = True
    """False if the loop may stop sooner, as a decoder does at an end token."""


class ExecutionCounts:
    """How many times each node runs in one run of the entry function.

    A loop of unknown length counts as one step, and every branch of a conditional as taken.
    """

    def __init__(self, graph: Instances) -> None:
        self._graph = graph
        loops = [node for node in graph.controls if graph.ops[node].kind == "while"]
        reader = LoopReader(ConstantFolder(graph))
        self.trip_counts = {loop: reader.trip_count(loop) for loop in loops}
        """By loop's node. None if the length is not known."""
        self._of_frame: dict[Frame, int] = {}
        for frame in graph.frames:
            around = self._of_frame[frame.parent] if frame.parent else int(frame is graph.entry)
            self._of_frame[frame] = around * self._runs_per_call(frame)

    def of(self, node: int) -> int:
        """0 in a function that the entry function never calls."""
        return self._of_frame[self._graph.frame_of[node]]

    def uncertain_loops(self, node: int) -> list[int]:
        """The loops around a node whose length is unknown, or only bounded."""
        loops = filter(self.trip_counts.__contains__, self._graph.callers(node))
        return [n for n in loops if not ((trips := self.trip_counts[n]) and trips.is_exact)]

    def _runs_per_call(self, frame: Frame) -> int:
        if frame.caller is None or (trips := self.trip_counts.get(frame.caller)) is None:
            return 1
        is_condition = frame is self._graph.bodies[frame.caller][0]
        return trips.steps + 1 if is_condition else trips.steps


class LoopReader:
    """Reads the counters of a graph's loops."""

    def __init__(self, folder: ConstantFolder) -> None:
        self._graph = folder.graph
        self._folder = folder

    def counts_steps(self, loop: int, value: int) -> bool:
        """Whether the value is a part of the loop's state that counts its steps from 0."""
        graph, value = self._graph, self.origin(value)
        stated = graph.ops[loop].attributes.get("counter")
        for body in graph.bodies[loop]:
            if value in body.parameters:
                return body.parameters.index(value) == stated or self._progression(value) == (0, 1)
        return False

    def length(self, loop: int) -> Dim:
        """How many steps a loop takes, perhaps as a symbol. None if it may stop sooner."""
        graph, attributes = self._graph, self._graph.ops[loop].attributes
        if "counter" in attributes:
            flag, body = attributes.get("flag"), graph.bodies[loop][1]
            flags = () if flag is None else graph.sources(body.parameters[flag])
            is_whole = all(
                self.origin(v) == body.parameters[flag] or self.constant(v) for v in flags
            )
            return attributes.get("trip_count") if is_whole else None
        limits = {self._limit(loop, test) for test in self._conjuncts(graph.controls[loop])}
        return limits.pop() if len(limits) == 1 else None

    def _limit(self, loop: int, test: int) -> Dim:
        """The `n` of a test `step < n`."""
        inputs = self._graph.inputs[test]
        direction = self._graph.ops[test].attributes.get("direction")
        if direction != "LT" or len(inputs) != 2 or not self.counts_steps(loop, inputs[0]):
            return None
        bound = self._invariant(inputs[1])
        return None if bound is None else as_dim(self._folder.value(bound).item)

    def trip_count(self, loop: int) -> TripCount | None:
        """The count that the file states, or else that of a counter with constant bounds."""
        graph = self._graph
        attributes = graph.ops[loop].attributes
        if isinstance(stated := attributes.get("trip_count"), int) and stated < _NO_BOUND:
            return TripCount(max(stated, 0), attributes.get("flag") is None)
        tests = self._conjuncts(graph.controls[loop])
        allowed = (count for count in map(self._steps_allowed, tests) if count is not None)
        counts = [count for count in allowed if count < _NO_BOUND]
        return TripCount(min(counts), len(counts) == len(tests)) if counts else None

    def _conjuncts(self, condition: int) -> list[int]:
        """The nodes of the tests that must all hold for the loop to go on."""
        graph, pending, seen = self._graph, [condition], set[int]()
        while pending:
            node = graph.producer[self.origin(pending.pop())]
            if node not in seen and graph.ops[node].kind == "and":
                pending += graph.inputs[node]
            seen.add(node)
        return [node for node in seen if graph.ops[node].kind != "and"]

    def _steps_allowed(self, test: int) -> int | None:
        """For how many steps a comparison of a counter with a constant holds."""
        graph = self._graph
        direction = graph.ops[test].attributes.get("direction")
        if direction not in _MIRRORED or len(graph.inputs[test]) != 2:
            return None
        left, right = graph.inputs[test]
        for counter, bound, way in ((left, right, direction), (right, left, _MIRRORED[direction])):
            progression, stop = self._progression(counter), self.constant(bound)
            if progression and stop is not None:
                return _steps(*progression, way, stop)
        return None

    def _progression(self, counter: int) -> tuple[int, int] | None:
        """The first value and the step of a part of the state that grows by a constant."""
        graph = self._graph
        sources = graph.sources(self.origin(counter))
        if len(sources) != 2:
            return None
        start, update = self.constant(sources[0]), graph.producer[self.origin(sources[1])]
        sign, operands = _STEP_SIGNS.get(graph.ops[update].kind), graph.inputs[update]
        if start is None or sign is None or len(operands) != 2:
            return None
        for own, other in (operands, operands[::-1]) if sign > 0 else (operands,):
            if graph.sources(self.origin(own)) == sources and (step := self.constant(other)):
                return start, sign * step
        return None

    def constant(self, value: int) -> int | None:
        """The integer that a scalar is at every step, if it is one."""
        invariant = self._invariant(value)
        return None if invariant is None else self._folder.integer(invariant)

    def _invariant(self, value: int) -> int | None:
        """The value that this one is a copy of. None if it is a state that a loop changes."""
        graph, value = self._graph, self.origin(value)
        while len(sources := graph.sources(value)) == 2 and sources[0] < value:
            # A bound may be part of the state, which the body returns as it got it.
            if graph.sources(self.origin(sources[1])) != sources:
                return None
            value = self.origin(sources[0])
        return value

    def origin(self, value: int) -> int:
        """The value that this one is a copy of, also through reshapes and conversions."""
        graph = self._graph
        while True:
            value = graph.original(value)
            op, inputs = graph.op_of(value), graph.inputs[graph.producer[value]]
            is_constraint = op.kind == "sharding_constraint" or (
                op.kind == "custom_call" and op.attributes.get("target") == "Sharding"
            )
            is_copy = is_constraint or op.kind == "bitcast" or has_trait(op, Trait.KEEPS_ORDER)
            if not (is_copy and inputs and inputs[0] < value):
                return value
            value = inputs[0]


def _steps(start: int, step: int, direction: str, stop: int) -> int | None:
    """For how many terms of a progression `term DIRECTION stop` holds. None if for all."""
    if direction == "NE":
        steps, remainder = divmod(stop - start, step)
        return steps if steps >= 0 and not remainder else None
    if direction in ("GT", "GE"):
        start, step, stop = -start, -step, -stop
    distance = stop - start + (1 if direction in ("LE", "GE") else 0)
    if distance <= 0:
        return 0
    return ceil_div(distance, step) if step > 0 else None
