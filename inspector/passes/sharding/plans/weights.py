"""How the program uses each dimension of a parameter or a cache."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial

from inspector.graph.types import Leaf
from inspector.ops.definition import Trait
from inspector.ops.factors.rule import Rule
from inspector.ops.registry import kinds_with
from inspector.passes.job import Job
from inspector.passes.lineage import Lineage, major_factor
from inspector.passes.sharding.propagation.op_rules import PRODUCTS
from inspector.sharding.costs import BufferShape, buffer_of

_GATHERS = kinds_with(Trait.GATHER)
_SLICES = kinds_with(Trait.READS_PART)


@dataclass(slots=True)
class WeightUses:
    """What reads a stored input."""

    is_multiplied: bool = False
    is_looked_up: bool = False
    stacks: dict[int, list[int]] = field(default_factory=dict)
    """By dimension, the nodes that take one index of it, as a scan over layers does."""
    groups: set[int] = field(default_factory=set)
    """The dimensions whose indices are multiplied side by side: experts, or a pipeline's stages."""


@dataclass(slots=True)
class Weight:
    """A stored input. Its uses are found on demand, since those of a bias rarely matter."""

    value: int
    buffer: BufferShape
    _uses_of: Callable[[int], WeightUses]

    @property
    def uses(self) -> WeightUses:
        return self._uses_of(self.value)

    @property
    def is_matrix(self) -> bool:
        """It is no bias or scale, which plans often leave whole."""
        rank = len(self.buffer.shape)
        return rank > 1 and rank - len(self.uses.stacks) > 1

    @property
    def is_table(self) -> bool:
        return self.uses.is_looked_up and not self.uses.is_multiplied


def describe_weights(job: Job, values: Iterable[int]) -> list[Weight]:
    """Inputs of one type that share a lineage are used alike, so it is walked once."""
    types, uses_in = job.graph.types, cache(partial(_find_uses, job))
    uses_of = cache(lambda value: uses_in(job.inputs.lineage(value), types[value]))
    return [Weight(value, buffer_of(types[value]), uses_of) for value in values]


def _find_uses(job: Job, lineage: Lineage, type_: Leaf) -> WeightUses:
    graph, shape, uses = job.graph, buffer_of(type_).shape, WeightUses()
    for member, dims in lineage.dims.items():
        for node in graph.users[member]:
            kind, inputs = graph.ops[node].kind, graph.inputs[node]
            if kind in PRODUCTS:
                uses.is_multiplied = True
                if kind != "convolution" and (rule := job.rules.rule(node)):
                    grouped = (dims[dim] for dim in _group_dims(rule, inputs.index(member)))
                    uses.groups.update(dim for dim in grouped if dim is not None)
            elif kind in _GATHERS and member == inputs[0]:
                uses.is_looked_up = True
            elif kind in _SLICES and member == inputs[0]:
                part = graph.types[graph.outputs[node][0]].shape or ()
                for dim, size in zip(dims, part, strict=False):
                    if dim is not None and size == 1 < shape[dim]:
                        uses.stacks.setdefault(dim, []).append(node)
    return uses


@lru_cache(maxsize=256)
def _group_dims(rule: Rule, operand: int) -> list[int]:
    """A product's batching dimensions, and the groups of a ragged product, which it alone has."""
    if operand > 1 or len(rule.operands) < 2:
        return []
    other, result = (
        {f for dim in t for f in dim} for t in (rule.operands[1 - operand], *rule.results[:1])
    )
    factors = enumerate(major_factor(dim, rule.sizes) for dim in rule.operands[operand])
    return [dim for dim, f in factors if f is not None and (f in other) == (f in result)]
