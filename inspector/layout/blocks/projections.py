"""Tells a block's products apart by what they feed: the query from the key, the gate from the rest.

The order of a product's operands is the exporter's choice, so the key is found by its axis, which
is the one that the second product of attention sums over.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from inspector.layout.tree.features import HEAVY, Feature
from inspector.layout.tree.members import Wiring
from inspector.ops.factors.rule import Layout, Mark
from inspector.ops.rulebook import RuleBook

_QUERY, _KEY, _VALUE = "query", "key", "value"
PURPOSES = _QUERY, _KEY, _VALUE, "scores", "weighted values", "output", "gate", "up", "down"
"""All the names that a product can get."""


class ProjectionNamer:
    """Names the products of one block. It leaves out those of which it cannot be sure."""

    def __init__(self, wiring: Wiring, rules: RuleBook, products: Sequence[int]) -> None:
        self._graph = wiring.graph
        self._features = wiring.features
        self._rules = rules
        self._products = sorted(products)
        of_activations = Feature.ATTENTION | Feature.PAIRWISE
        self._core = [n for n in self._products if self._features.bits[n] & of_activations]

    def of_attention(self) -> dict[int, str]:
        core, inputs = self._core, self._graph.inputs
        if len(core) == 1 and not self._features.bits[core[0]] & Feature.PAIRWISE:
            operands = dict(zip(inputs[core[0]], (_QUERY, _KEY, _VALUE), strict=False))
            are_activations = self._features.is_activation[list(operands)].sum() == 3
            return self._projections(operands) if are_activations else {}
        if len(core) == 2 and (operands := self._operands_of_attention(*core)):
            return {core[0]: "scores", core[1]: "weighted values"} | self._projections(operands)
        return {}

    def of_mlp(self) -> dict[int, str]:
        """`up` and `down`; and `gate`, if one of two that go up has the activation."""
        *first, last = self._products
        reached = set(self._upstream(self._graph.inputs[last]))
        if self._core or len(first) > 2 or not reached.issuperset(first):
            return {}
        activated = [n for n in reached if self._features.bits[n] & Feature.ACTIVATION]
        gates = self._feeding(value for node in activated for value in self._graph.inputs[node])
        if len(gates) != 1:
            return {}
        is_gated = len(first) == 2
        return {n: "gate" if is_gated and n in gates else "up" for n in first} | {last: "down"}

    def _projections(self, operands: dict[int, str]) -> dict[int, str]:
        names = defaultdict(list)
        for value, name in operands.items():
            if len(found := self._feeding([value])) == 1:
                names[found.pop()].append(name)
        later = [
            n for n in self._products if self._core[-1] in self._feeding(self._graph.inputs[n])
        ]
        names.update({node: ["output"] for node in later[:1] if names})
        return {node: ", ".join(parts) for node, parts in names.items()}

    def _operands_of_attention(self, scores: int, mix: int) -> dict[int, str]:
        """The names of the values that spelt-out attention reads."""
        pair, mixed = self._graph.inputs[scores][:2], self._graph.inputs[mix][:2]
        sides = [side for side, value in enumerate(mixed) if scores in self._feeding([value])]
        if len(sides) != 1 or not (rule := self._rules.rule(mix)):
            return {}
        summed = [factor for factor, mark in rule.marks.items() if mark is Mark.REDUCED]
        starts = [(mixed[sides[0]], axis) for axis in _axes(rule.operands[sides[0]], summed)]
        keys = self._operands_with_axis(scores, starts)
        if len(keys) != 1:
            return {}
        key = keys.pop()
        return {pair[1 - key]: _QUERY, pair[key]: _KEY, mixed[1 - sides[0]]: _VALUE}

    def _operands_with_axis(self, product: int, starts: list[tuple[int, int]]) -> set[int]:
        """Which of a product's two operands the axes of those later values come from."""
        graph, found = self._graph, set[int]()
        pending, seen = starts, set(starts)
        while pending:
            value, axis = pending.pop()
            node = graph.producer[value := graph.original(value)]
            for side, at in self._sources_of_axis(value, axis) if node >= product else ():
                place = graph.inputs[node][side], at
                if node == product:
                    found.add(side)
                elif place not in seen:
                    seen.add(place)
                    pending.append(place)
        return found & {0, 1}

    def _sources_of_axis(self, value: int, axis: int) -> list[tuple[int, int]]:
        """Where an axis of a value comes from: pairs of an operand's place and its axis."""
        graph = self._graph
        node = graph.producer[value]
        if graph.forwards[node] or not (rule := self._rules.rule(node)):
            # A library's softmax has no rule, but keeps its shape.
            is_softmax = self._features.bits[node] & Feature.SOFTMAX
            return [(0, axis)] if is_softmax else []
        layout = rule.results[value - graph.outputs[node].start]
        factors = [factor for dimension in layout[axis : axis + 1] for factor in dimension]
        return [(side, at) for side, own in enumerate(rule.operands) for at in _axes(own, factors)]

    def _feeding(self, values: Iterable[int]) -> set[int]:
        """The block's products that those values come from, with no other product between."""
        return set(self._upstream(values)).intersection(self._products)

    def _upstream(self, values: Iterable[int]) -> Iterator[int]:
        """The nodes that those values come from, as far back as the nearest products."""
        graph, features = self._graph, self._features
        pending, seen = list(values), set[int]()
        while pending:
            node = graph.producer[value := graph.original(pending.pop())]
            if features.is_activation[value] and node >= self._products[0] and node not in seen:
                seen.add(node)
                yield node
                if not features.bits[node] & HEAVY:
                    pending += graph.inputs[node]


def _axes(layout: Layout, factors: Sequence[int]) -> list[int]:
    return [axis for axis, own in enumerate(layout) if any(factor in own for factor in factors)]
