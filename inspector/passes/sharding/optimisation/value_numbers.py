"""Finds the values that common subexpression elimination would merge."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from functools import cache, cached_property

from inspector.graph.instances import Frame
from inspector.ops.definition import Trait
from inspector.ops.registry import kinds_with
from inspector.passes.sharding.optimisation.uses import LiveUses
from inspector.passes.sharding.partitioning.tensors import Move

MovesByPlace = Mapping[tuple[int, int], Sequence[Move]]
"""By a node and a value that it reads or makes."""

_DEEPEST = 24
"""Values that are computed alike for only this many ops back count as different."""
_OPAQUE = kinds_with(Trait.RANDOM | Trait.SIDE_EFFECT) | {"parameter", "custom_call"}


class ValueNumbers:
    """Gives equal numbers to values that are computed alike in one computation."""

    def __init__(self, uses: LiveUses, layouts: Sequence[Hashable], moves: MovesByPlace) -> None:
        """`layouts` identify each value's sharding."""
        self._uses, self._graph, self._layouts, self._moves = uses, uses.graph, layouts, moves
        self._numbers: dict[Hashable, int] = {}
        self._of_value: dict[int, int] = {}
        self._computation = cache(self._find_computation)

    @cached_property
    def _read_once(self) -> set[int]:
        """The entry function's inputs that only one op reads."""
        graph = self._graph
        return {value for value in graph.entry.parameters if len(graph.users[value]) == 1}

    def at(self, node: int, value: int) -> int:
        """The number of a value as a node reads or makes it, before any move."""
        is_made = self._graph.producer[value] == node
        return self._intern(
            (self._computation(self._graph.frame_of[node]), self._of(value), is_made)
        )

    def after(self, number: int, move: Move) -> int:
        """The number of a value after a move.

        XLA writes the replica groups in another form inside a group of devices than outside, and
        does not see that two such collectives are the same.
        """
        return self._intern(
            (number, move.kind, move.axes, move.source, move.target, not move.outer)
        )

    def _intern(self, key: Hashable) -> int:
        return self._numbers.setdefault(key, len(self._numbers))

    def _of(self, value: int, depth: int = 0) -> int:
        if value not in self._of_value:
            number = self._number(value, depth) if depth < _DEEPEST else None
            self._of_value[value] = self._intern(value) if number is None else number
        return self._of_value[value]

    def _number(self, value: int, depth: int) -> int | None:
        """None for a value that is like no other."""
        graph, node = self._graph, self._graph.producer[value]
        op = graph.ops[node]
        if (source := self._uses.copied(value)) is not None:
            number = self._of(source, depth + 1)
            for move in self._moves.get((node, source), ()):
                number = self.after(number, move)
            return number
        if graph.forwards[node] or op.kind in _OPAQUE or node in graph.bodies:
            return None
        if not self._read_once.isdisjoint(graph.inputs[node]):
            return None  # This saves numbering all that comes before each layer's weights.
        operands = tuple(self._of(operand, depth + 1) for operand in graph.inputs[node])
        body = tuple(inner.kind for function in op.bodies for inner in function.ops)
        place = self._computation(graph.frame_of[node]), value - graph.outputs[node].start
        made = op.kind, op.attributes.meaning, body, graph.types[value], self._layouts[value]
        return self._intern((*made, *place, operands))

    def _find_computation(self, frame: Frame) -> Frame:
        """The loop body, branch or entry function that a frame is inlined into."""
        while frame.parent and frame.caller not in self._graph.controls:
            frame = frame.parent
        return frame
