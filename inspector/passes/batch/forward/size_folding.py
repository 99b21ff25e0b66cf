"""Folds the values from which a graph with dynamic sizes computes its shapes."""

from __future__ import annotations

from collections.abc import Sequence

from inspector.graph.dims import Size, symbol
from inspector.graph.instances import Instances
from inspector.graph.types import Shape
from inspector.ops.folding import ConstantFolder
from inspector.ops.shapes import replaced
from inspector.passes.batch.facts import BatchAxis, Dependence, Fact

_TAKE_A_SHAPE = {"broadcast": 1, "reshape": 1, "fill": 0, "iota": 0}
"""By kind, the first of the operands that give the result's shape."""


class SizeFolder(ConstantFolder):
    """Knows which unknown sizes are the batch's. Call `invalidate` if that changes."""

    def __init__(self, graph: Instances, facts: Sequence[Fact]) -> None:
        super().__init__(graph)
        self._facts = facts
        self._shapes: dict[int, Shape] = {}

    def invalidate(self) -> None:
        super().invalidate()
        self._shapes.clear()

    def shape(self, value: int) -> Shape:
        """The value's shape, with the batch axis in terms of the batch size."""
        shape, fact = self.graph.types[value].shape or (), self._facts[value]
        if isinstance(fact, BatchAxis) and not isinstance(fact.size, int):
            return replaced(shape, {fact.axis: fact.extent})
        return self._shapes.get(value, shape) if fact is Dependence.SIZE else shape

    def learn_shape(self, value: int, shape: Shape) -> None:
        """Remember more of the shape of a value that has no batch axis than its type says."""
        self._shapes[value] = shape

    def learn_size(self, value: int, size: Size) -> None:
        """Remember what a value of one element holds, where folding cannot work that out."""
        self._folded[value] = self.value(value)._replace(elements=(size,))

    def target(self, node: int) -> Shape:
        """The result's shape, with sizes that its type lacks taken from the shape operands."""
        graph = self.graph
        declared = graph.types[graph.outputs[node][0]].shape or ()
        first = _TAKE_A_SHAPE.get(graph.ops[node].kind)
        if first is None or all(isinstance(size, Size) for size in declared):
            return declared
        given = self.joined(graph.inputs[node][first:]) or ()
        if len(given) != len(declared):
            return declared
        is_stretched = graph.ops[node].kind == "broadcast"  # As in numpy, a 1 may stand for more.
        return tuple(
            d if isinstance(d, Size) or g in (None, -1, 0) or (g == 1 and is_stretched) else g
            for d, g in zip(declared, given, strict=True)
        )

    def measured_shape(self, value: int) -> Shape | None:
        """With a symbol for each unknown size, so that it can be divided out again."""
        sizes = enumerate(self.shape(value))
        named = tuple(symbol(f"d{value}_{axis}") if size is None else size for axis, size in sizes)
        return None if self.graph.types[value].shape is None else named

    def joined(self, values: Sequence[int]) -> Shape | None:
        pieces = list(map(self.fold, values))
        return None if None in pieces else tuple(size for piece in pieces for size in piece or ())
