"""Works out the elements of small values on demand, from the definitions of their ops."""

from __future__ import annotations

from inspector.graph.dims import Dim
from inspector.graph.instances import Instances
from inspector.graph.types import Shape, Tensor
from inspector.ops.arithmetic import as_dim
from inspector.ops.definition import OpDef, Trait
from inspector.ops.errors import OpError
from inspector.ops.registry import definition_of, has_trait
from inspector.ops.values import AbstractValue, small_shape
from inspector.ops.verification import verify

_MAX_DEPTH = 64


class ConstantFolder:
    """Folds the values of one graph that are constants, or sizes, or are computed from those."""

    def __init__(self, graph: Instances) -> None:
        self.graph = graph
        self._folded: dict[int, AbstractValue] = {}

    def invalidate(self) -> None:
        self._folded.clear()

    def measured_shape(self, value: int) -> Shape | None:
        """The shape that an op such as `shape_of` finds. A subclass may know more than the type."""
        return self.graph.types[value].shape

    def fold(self, value: int) -> tuple[Dim, ...] | None:
        """The value's elements as sizes, if it is small and some are known."""
        elements = self.value(value).elements
        return tuple(map(as_dim, elements)) if elements else None

    def integer(self, value: int) -> int | None:
        """The value's only element, if that is a known integer."""
        item = self.value(value).item
        return item if isinstance(item, int) else None

    def value(self, value: int, depth: int = 0) -> AbstractValue:
        value = self.graph.original(value)
        if value not in self._folded:
            unknown = AbstractValue.of(self.graph.types[value])
            if small_shape(unknown.shape) is None or depth > _MAX_DEPTH:
                return unknown
            self._folded[value] = self._evaluate(value, unknown, depth)
        return self._folded[value]

    def definition(self, node: int) -> OpDef | None:
        """The node's op with its attributes. None if it only forwards, or is wrong or unclear."""
        graph = self.graph
        sides = (
            [graph.types[v] for v in side] for side in (graph.inputs[node], graph.outputs[node])
        )
        try:
            return None if graph.forwards[node] else verify(graph.ops[node], *sides)
        except OpError:
            return None

    def _evaluate(self, value: int, result: AbstractValue, depth: int) -> AbstractValue:
        graph, node = self.graph, self.graph.producer[value]
        op, inputs = graph.ops[node], graph.inputs[node]
        if len(graph.outputs[node]) != 1 or not isinstance(graph.types[value], Tensor):
            return result
        if elements := op.attributes.get("elements"):  # Inference has folded it already.
            result = result._replace(elements=elements)
        if (elements and None not in elements) or not definition_of(op.kind).folds():
            return result
        if (definition := self.definition(node)) is None:
            return result
        try:
            if has_trait(op, Trait.READS_SHAPE):
                operands = [result.with_shape(self.measured_shape(v)) for v in inputs]
            else:
                operands = [self.value(v, depth + 1) for v in inputs[: definition.data_count]]
            return definition.fold(result, operands)
        except OpError:
            return result
