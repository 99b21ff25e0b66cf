"""Follows a stored tensor through the program: its casts, its slices, its gradient, its update."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import TypeAlias

from inspector.graph.instances import Instances
from inspector.graph.types import Leaf
from inspector.ops.definition import Trait
from inspector.ops.factors.rule import Factors, Rule
from inspector.ops.registry import kinds_with
from inspector.ops.rulebook import RuleBook
from inspector.sharding.costs import static_shape

DimMap: TypeAlias = tuple[int | None, ...]
"""For each of a value's dimensions, the one of another value that it is, if any."""

_SAME_SHAPE = kinds_with(Trait.ELEMENTWISE) | {"sharding_constraint"}
_REARRANGING = kinds_with(Trait.MOVES_DATA | Trait.VIEW | Trait.READS_PART)
_WRITING = kinds_with(Trait.WRITES_PART)
_SCATTERS = kinds_with(Trait.SCATTER)


@dataclass(frozen=True, eq=False)
class Lineage:
    """The values that are sharded like an input. Thousands of inputs may share one."""

    dims: dict[int, DimMap]
    """By value, its dimensions among the input's."""


def major_factor(factors: Factors, sizes: tuple[object, ...]) -> int | None:
    """The factor that a split of this dimension splits first."""
    return next((factor for factor in factors if sizes[factor] != 1), None)


class LineageTracer:
    """Walks both ways through the ops that neither contract, reduce nor repeat a tensor."""

    def __init__(self, graph: Instances, rules: RuleBook) -> None:
        self._graph, self._rules = graph, rules
        self._dim_map = cache(_dim_map)

    def trace(self, start: int) -> Lineage:
        lineage: dict[int, DimMap] = {
            start: tuple(range(len(self._graph.types[start].shape or ())))
        }
        pending = [start] if lineage[start] else []
        while pending:
            own = lineage[value := pending.pop()]
            for other, dims in self._neighbours(value):
                if other not in lineage and not self._is_filler(other):
                    mapped = (
                        own if dims is None else tuple(d if d is None else own[d] for d in dims)
                    )
                    if any(dim is not None for dim in mapped):
                        lineage[other] = mapped
                        pending.append(other)
        return Lineage(lineage)

    def is_overwritten(self, start: int) -> bool:
        """Whether the program writes into a part of the input, as a decoder does into its cache."""
        graph, seen, pending = self._graph, {start}, [start]
        while pending:
            for node in graph.users[value := pending.pop()]:
                kind, is_first = graph.ops[node].kind, graph.inputs[node][:1] == (value,)
                if is_first and (kind in _WRITING or kind in _SCATTERS):
                    return True
                is_view = is_first and (kind in _REARRANGING or self._is_annotation(node))
                later = graph.copies(value, node) if graph.forwards[node] else ()
                pending += [v for v in (graph.outputs[node] if is_view else later) if v not in seen]
                seen.update(graph.outputs[node] if is_view else later)
        return False

    def _neighbours(self, value: int) -> Iterator[tuple[int, DimMap | None]]:
        """Each with its dimensions among the value's, or None if they are the same."""
        graph = self._graph
        shape = graph.types[value].shape
        for node in (graph.producer[value], *graph.users[value]):
            kind, inputs, outputs = graph.ops[node].kind, graph.inputs[node], graph.outputs[node]
            if not inputs:
                continue
            if graph.forwards[node]:
                sources = graph.sources(value) if value in outputs else ()
                alike = (*sources, *graph.copies(value, node))
            elif kind in _SAME_SHAPE or self._is_annotation(node):
                alike = (*inputs, *outputs)
            elif kind in _SCATTERS:
                alike = (inputs[0], *outputs) if value == inputs[0] or value in outputs else ()
            else:
                if kind in _WRITING or (kind in _REARRANGING and not self._repeats(node)):
                    yield from self._by_factors(node, value, 2 if kind in _WRITING else 1)
                continue
            yield from ((other, None) for other in alike if graph.types[other].shape == shape)

    def _by_factors(self, node: int, value: int, operands: int) -> Iterator[tuple[int, DimMap]]:
        """Among the op's first few operands and its results."""
        inputs, outputs = self._graph.inputs[node], self._graph.outputs[node]
        tensors = {**dict(enumerate(inputs[:operands])), **dict(enumerate(outputs, len(inputs)))}
        own = next((index for index, other in tensors.items() if other == value), None)
        if own is not None and (rule := self._rules.rule(node)):
            for index, other in tensors.items():
                yield other, self._dim_map(rule, own, index)

    def _is_annotation(self, node: int) -> bool:
        op = self._graph.ops[node]
        return op.kind == "custom_call" and "Sharding" in op.attributes.get("target", "")

    def _repeats(self, node: int) -> bool:
        graph = self._graph
        if graph.ops[node].kind != "broadcast" or not (graph.inputs[node] and graph.outputs[node]):
            return False
        before, after = graph.types[graph.inputs[node][0]], graph.types[graph.outputs[node][0]]
        return _num_elements(before) != _num_elements(after)

    def _is_filler(self, value: int) -> bool:
        """A constant or a broadcast, which the updates of unrelated tensors may share."""
        node = self._graph.producer[value]
        return self._graph.ops[node].kind in ("constant", "iota") or self._repeats(node)


@cache
def _num_elements(type_: Leaf) -> int:
    return math.prod(static_shape(type_.shape))


def _dim_map(rule: Rule, source: int, target: int) -> DimMap:
    layouts = (*rule.operands, *rule.results)
    majors = ([major_factor(dim, rule.sizes) for dim in layouts[t]] for t in (source, target))
    dim_of = {factor: dim for dim, factor in enumerate(next(majors)) if factor is not None}
    return tuple(None if factor is None else dim_of.get(factor) for factor in next(majors))
