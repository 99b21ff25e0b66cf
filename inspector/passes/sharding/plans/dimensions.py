"""What the dimensions of a model's values are: the batch, the sequence, or features."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from typing import TypeAlias

from inspector.passes.input_roles import InputRole
from inspector.passes.lineage import major_factor
from inspector.passes.sharding.analysis import ShardingAnalysis
from inspector.passes.sharding.propagation.dataflow import Site
from inspector.passes.sharding.propagation.op_rules import PRODUCTS, OpShardingRule, TensorDim
from inspector.sharding.costs import static_shape
from inspector.sharding.mesh import num_shards

_Dims: TypeAlias = frozenset[int]
_NONE: _Dims = frozenset()
Family: TypeAlias = tuple[int, int]
"""A slot and a dimension, which stand for all the dimensions that correspond to it."""


class ModelDimensions:
    """Follows dimensions along the ops' factors. The answers hold whatever the layouts are."""

    def __init__(self, analysis: ShardingAnalysis) -> None:
        self._analysis, self._graph = analysis, analysis.graph
        self._slot_of, self._sites = analysis.dataflow.slot_of, analysis.dataflow.sites
        self.batch_inputs: dict[int, int] = {}
        """By input, its batch dimension. The most finely split input comes first."""
        self._batch: dict[int, _Dims] = {}
        self._find_batch()

    def batch(self, value: int) -> _Dims:
        return self._batch.get(self._slot_of[value], _NONE)

    def sequence(self, value: int) -> _Dims:
        """The dimensions that count an example's tokens or pixels."""
        return self._sequence.get(self._slot_of[value], _NONE)

    def is_activation(self, value: int) -> bool:
        return bool(self.batch(value) or (not self._batch and self.sequence(value)))

    def family(self, value: int, dim: int) -> Family:
        """What corresponding dimensions share, as the model's width does in every layer."""
        return _root(self._parents, (self._slot_of[value], dim))

    @cached_property
    def products(self) -> list[Site]:
        return [site for site in self._sites if site.rule.kind in PRODUCTS]

    def _shape(self, value: int) -> tuple[int, ...]:
        return static_shape(self._graph.types[value].shape)

    def _find_batch(self) -> None:
        """The batch is the first dimension to reach a product: one of microbatches does not."""
        inputs, propagation = self._analysis.job.inputs, self._analysis.propagation
        data = [v for v in inputs.with_role(InputRole.DATA) if v not in inputs.caches]
        data.sort(key=lambda v: (-num_shards(propagation.sharding(v).axes), -len(self._shape(v))))
        shape = self._shape(data[0]) if data else ()
        for dim, size in enumerate(shape):
            found = {v: dim for v in data if self._shape(v)[: dim + 1] == shape[: dim + 1]}
            seeds = {value: frozenset([dim]) for value in found}
            reached = self._flow(seeds, size) if size != 1 else {}
            if size == 1 or any(s in reached for site in self.products for s in site.slots):
                self.batch_inputs, self._batch = found, reached
                return

    @cached_property
    def _sequence(self) -> dict[int, _Dims]:
        """Tokens have no dimension of features, where any other input ends with one."""
        seeds, size = {}, 0
        for value, batch in self.batch_inputs.items():
            shape, is_tokens = self._shape(value), self._analysis.job.inputs.holds_ids(value)
            if dims := range(batch + 1, len(shape) if is_tokens else len(shape) - 1):
                seeds[value], size = frozenset(dims), size or shape[batch + 1]
        return self._flow(seeds, size)

    def _flow(self, seeds: dict[int, _Dims], size: int) -> dict[int, _Dims]:
        """By slot, the dimensions that the seeds' become, forwards."""
        reached = {self._slot_of[value]: dims for value, dims in seeds.items()}
        pending, carried = list(reached), cache(_carried)
        while pending:
            dims = reached[slot := pending.pop()]
            for site, operand in self._readers.get(slot, ()):
                for result, new in carried(site.rule, operand, dims, size):
                    made = site.slots[result]
                    if not new <= (old := reached.get(made, _NONE)):
                        reached[made] = old | new if old else new
                        pending.append(made)
        return reached

    @cached_property
    def _readers(self) -> dict[int, list[tuple[Site, int]]]:
        readers: dict[int, list[tuple[Site, int]]] = defaultdict(list)
        for site in self._sites:
            for operand in range(site.rule.operand_count):
                readers[site.slots[operand]].append((site, operand))
        return readers

    @cached_property
    def _parents(self) -> dict[Family, Family]:
        """A union-find forest of dimensions."""
        parents: dict[Family, Family] = {}
        pairs = cache(lambda rule: list(_corresponding(rule)))
        for site in self._sites:
            for (first, first_dim), (second, second_dim) in pairs(site.rule):
                root = _root(parents, (site.slots[first], first_dim))
                if (other := _root(parents, (site.slots[second], second_dim))) != root:
                    parents[other] = root
        return parents


def _root(parents: dict[Family, Family], member: Family) -> Family:
    while (parent := parents.get(member)) is not None:
        parents[member] = grandparent = parents.get(parent, parent)
        member = grandparent
    return member


def _carried(rule: OpShardingRule, operand: int, dims: _Dims, size: int) -> list[tuple[int, _Dims]]:
    """The results' dimensions that these become. Of several factors, one of this size is meant."""
    factors: set[int] = set()
    for own in (rule.mappings[operand][dim] for dim in dims):
        factors.update([factor for factor in own if rule.factor_sizes[factor] == size] or own)
    return [
        (result, frozenset(d for d, own in enumerate(rule.mappings[result]) if factors & {*own}))
        for result in rule.results
    ]


def _corresponding(rule: OpShardingRule) -> Iterator[tuple[TensorDim, TensorDim]]:
    first: dict[int, TensorDim] = {}
    for tensor, mapping in enumerate(rule.mappings):
        for dim, factors in enumerate(mapping):
            if (factor := major_factor(factors, rule.factor_sizes)) in first:
                yield first[factor], TensorDim(tensor, dim)
            elif factor is not None:
                first[factor] = TensorDim(tensor, dim)
