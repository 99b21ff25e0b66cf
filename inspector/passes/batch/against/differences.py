"""Finds the ops at which the batch size is used as a number, by what differs between exports."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from inspector.ops.definition import Trait
from inspector.ops.registry import has_trait
from inspector.passes.batch.against.constants import ConstantComparison, elements, format_numbers
from inspector.passes.batch.against.exports import ExportPair
from inspector.passes.batch.against.flow import NumberFlow
from inspector.passes.batch.result import BatchResult

_BOUNDS = ("starts", "limits", "lows", "highs")
_SCALING = ("multiply", "divide", "power")


class SizeUse(NamedTuple):
    """An op of the larger export whose result depends on the batch size as a number."""

    node: int
    subject: str
    """What differs, to go before it: `reads the constant`."""
    own: str
    other: str
    """What the smaller export has instead. Empty if it has no such op."""
    loop: int | None = None
    """The loop whose count it decides."""


class SizeUseFinder:
    """Works on the larger export, whose analysis is `result`."""

    def __init__(self, pair: ExportPair, result: BatchResult) -> None:
        self._pair, self._result = pair, result
        self._graph, self._other, self._partners = pair.graph, pair.other, pair.larger.partners
        self._flow = NumberFlow(pair, result)
        self.constants = ConstantComparison(pair)

    def uses(self) -> Iterator[SizeUse]:
        """Yield those that an output depends on, but none that comes after a fault."""
        graph = self._graph
        for node in graph.entry.nodes:
            for use, affected in self._differences(node):
                if all(map(self._result.is_settled, affected)) and (
                    reach := self._flow.follow(affected)
                ):
                    yield use._replace(loop=reach.loop)
                    break
        for value in filter(self._result.is_settled, graph.entry.results):
            if not self._result.batch_axis(value) and self._pair.differing_axes(value):
                yield self._shape_use(graph.producer[graph.original(value)], "has the type", value)

    def _differences(self, node: int) -> Iterator[tuple[SizeUse, Sequence[int]]]:
        """Yield each difference at an op, with the values that it affects."""
        graph, outputs = self._graph, self._graph.outputs[node]
        if graph.forwards[node]:
            yield from self._forwarded_constants(node)
        elif outputs:
            uses = (*self._constant_operands(node), self._bounds(node), self._extent(node))
            yield from ((use, outputs) for use in uses if use)

    def _constant_operands(self, node: int) -> Iterator[SizeUse | None]:
        graph, partner = self._graph, self._partners[node]
        operands = () if has_trait(graph.ops[node], Trait.MOVES_DATA) else graph.inputs[node]
        others = () if partner is None else self._other.inputs[partner]
        for index, operand in enumerate(operands):
            if len(others) == len(operands):
                use = self._constant_use(node, operand, others[index])
            else:
                use = self._dropped_scaling(node, operand)
            if use and self._flow.passes_on(operand, node):
                yield use

    def _constant_use(self, node: int, own: int, other: int) -> SizeUse | None:
        numbers = self.constants.differing(own, other)
        if numbers is None:
            return None
        return SizeUse(node, "reads", format_numbers(numbers[0]), format_numbers(numbers[1]))

    def _dropped_scaling(self, node: int, operand: int) -> SizeUse | None:
        """A scaling by the batch size, which an exporter drops from a batch of 1."""
        kind, smaller = self._graph.ops[node].kind, self._pair.smaller
        own = elements(self._graph, operand) if kind in _SCALING and smaller.size == 1 else ()
        if len(own) != 1 or own[0] == 1 or not self.constants.scale(own, [1]):
            return None
        unmatched = (n for n, partner in enumerate(smaller.partners) if partner is None)
        if any(self._other.ops[n].kind == kind for n in unmatched):
            return None
        return SizeUse(node, "reads", format_numbers(own), "")

    def _forwarded_constants(self, node: int) -> Iterator[tuple[SizeUse, Sequence[int]]]:
        """A constant that picks a branch, that a branch gives, or that a loop's state starts as.

        One that is only passed on unchanged is found at the op that reads it.
        """
        graph, partner = self._graph, self._partners[node]
        if partner is None or len(self._other.inputs[partner]) != len(graph.inputs[node]):
            return
        controls = graph.controls.get(node), self._other.controls.get(partner)
        if controls[0] is not None and controls[1] is not None:
            use = self._constant_use(node, controls[0], controls[1])
            if use and self._flow.passes_on(controls[0], node):
                yield use, graph.outputs[node]
        for value in graph.outputs[node]:
            other = self._pair.partner(value)
            is_joined = len(graph.sources(value)) > 1 and graph.original(value) == value
            if other is not None and is_joined:
                for pair in zip(graph.sources(value), self._other.sources(other), strict=False):
                    if use := self._constant_use(node, *pair):
                        yield use, [value]

    def _bounds(self, node: int) -> SizeUse | None:
        """A slice or a pad at places that differ, along an axis whose size does not."""
        op, partner, inputs = self._graph.ops[node], self._partners[node], self._graph.inputs[node]
        if partner is None or not inputs or self._pair.partner(inputs[0]) is None:
            return None
        for name in _BOUNDS:
            own, other = op.attributes.get(name), self._other.ops[partner].attributes.get(name)
            if not (own and other and len(own) == len(other)):
                continue
            moved = {axis for axis, bound in enumerate(own) if bound != other[axis]}
            if moved - {*self._pair.differing_axes(inputs[0]), self._result.marked_axis(inputs[0])}:
                return SizeUse(node, f"has the {name}", format_numbers(own), format_numbers(other))
        return None

    def _extent(self, node: int) -> SizeUse | None:
        """An axis whose size differs though it is not the batch, and that the op sums or keeps."""
        graph, differing = self._graph, self._pair.differing_axes
        result = graph.outputs[node][0]
        if batch := self._result.batch_axis(result):
            sources = [v for v in graph.inputs[node] if self._result.batch_axis(v)]
            is_first = all(len(differing(source)) < 2 for source in sources)
            if is_first and batch.axis in differing(result) and len(differing(result)) > 1:
                return self._shape_use(node, "has the type", result)
        if has_trait(graph.ops[node], Trait.REDUCTION | Trait.CONTRACTION):
            for value in graph.inputs[node]:
                is_lost = self._pair.partner(result) is not None and not differing(result)
                if is_lost and differing(value) and not self._result.batch_axis(value):
                    return self._shape_use(node, "reduces", value)
        return None

    def _shape_use(self, node: int, subject: str, value: int) -> SizeUse:
        partner = self._pair.partner(value)
        assert partner is not None
        return SizeUse(
            node, subject, str(self._graph.types[value]), str(self._other.types[partner])
        )
