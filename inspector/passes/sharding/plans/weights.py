"""How the program uses each dimension of a parameter or a cache."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from inspector.ops.definition import Trait
from inspector.ops.factors.rule import Rule
from inspector.ops.registry import has_trait
from inspector.passes.job import Job
from inspector.passes.lineage import major_factor
from inspector.sharding.costs import BufferShape, buffer_of


@dataclass(slots=True)
class Weight:
    """A stored input, and what reads it."""

    value: int
    buffer: BufferShape
    is_multiplied: bool = False
    is_looked_up: bool = False
    stacks: dict[int, list[int]] = field(default_factory=dict)
    """By dimension, the nodes that take one index of it, as a scan over layers does."""
    groups: set[int] = field(default_factory=set)
    """The dimensions whose indices are multiplied side by side: experts, or a pipeline's stages."""

    @property
    def is_matrix(self) -> bool:
        """It is no bias or scale, which plans often leave whole."""
        return len(self.buffer.shape) - len(self.stacks) > 1

    @property
    def is_table(self) -> bool:
        return self.is_looked_up and not self.is_multiplied


def describe_weights(job: Job, values: Iterable[int]) -> Iterator[Weight]:
    """Inputs of one type that share a lineage are used alike, so it is walked once."""
    described: dict[object, Weight] = {}
    for value in values:
        key = id(job.inputs.lineage(value)), job.graph.types[value]
        if key not in described:
            described[key] = _describe(job, value)
        yield replace(described[key], value=value)


def _describe(job: Job, value: int) -> Weight:
    graph = job.graph
    weight = Weight(value, buffer_of(graph.types[value]))
    for member, dims in job.inputs.lineage(value).items():
        for node in graph.users[member]:
            op, inputs = graph.ops[node], graph.inputs[node]
            if has_trait(op, Trait.CONTRACTION):
                weight.is_multiplied = True
                if op.kind != "convolution" and (rule := job.rules.rule(node)):
                    grouped = (dims[dim] for dim in _group_dims(rule, inputs.index(member)))
                    weight.groups.update(dim for dim in grouped if dim is not None)
            elif has_trait(op, Trait.GATHER) and member == inputs[0]:
                weight.is_looked_up = True
            elif has_trait(op, Trait.READS_PART) and member == inputs[0]:
                part = graph.types[graph.outputs[node][0]].shape or ()
                for dim, size in zip(dims, part, strict=False):
                    if dim is not None and size == 1 < weight.buffer.shape[dim]:
                        weight.stacks.setdefault(dim, []).append(node)
    return weight


def _group_dims(rule: Rule, operand: int) -> list[int]:
    """A product's batching dimensions, and the groups of a ragged product, which it alone has."""
    if operand > 1 or len(rule.operands) < 2:
        return []
    other, result = (
        {f for dim in t for f in dim} for t in (rule.operands[1 - operand], *rule.results[:1])
    )
    factors = enumerate(major_factor(dim, rule.sizes) for dim in rule.operands[operand])
    return [dim for dim, f in factors if f is not None and (f in other) == (f in result)]
