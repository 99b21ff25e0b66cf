"""Sharding rules: what it costs to shard each of an op's factors, and when the op propagates."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import chain, pairwise
from typing import NamedTuple

from inspector.graph.attributes import WindowDimension
from inspector.graph.ir import Op
from inspector.ops.definition import Trait
from inspector.ops.factors.rule import FactorType, Layout, Rule
from inspector.ops.registry import has_trait, kinds_with
from inspector.passes.sharding.propagation.simplification import is_reshape
from inspector.sharding.costs import BufferShape, static_shape
from inspector.sharding.mesh import repeated


class TensorDim(NamedTuple):
    """One dimension of one of an op's tensors."""

    tensor: int
    dim: int


class Direction(Enum):
    """The direction of propagation. Forward is from operands to results."""

    FORWARD = auto()
    BACKWARD = auto()
    BOTH = auto()


class StepMode(NamedTuple):
    """The direction and the factors along which one step propagates."""

    direction: Direction
    only_pass_through: bool = False


Schedule = tuple[StepMode | None, StepMode | None, StepMode | None, StepMode | None]
"""An op's mode in rounds 1 to 4. Round 0 is round 1 without the ops with multi-use operands."""

_BOTH = StepMode(Direction.BOTH)
_BACKWARD = StepMode(Direction.BACKWARD)
_FORWARD = StepMode(Direction.FORWARD)
_EARLY: Schedule = (_BOTH,) * 4
LATE: Schedule = (None, StepMode(Direction.BOTH, only_pass_through=True), _BOTH, _BOTH)
_NEVER: Schedule = (None,) * 4
_SCHEDULES: dict[str, Schedule] = {
    **dict.fromkeys((*kinds_with(Trait.MOVES_DATA), "bitcast_convert"), _EARLY),
    **dict.fromkeys(("dynamic_slice", "dynamic_update_slice"), (_FORWARD, *LATE[1:])),
    "broadcast": (None, _BACKWARD, _BACKWARD, _BOTH),
}
_BARRIERS: dict[str, Schedule] = {"FORWARD": (_FORWARD,) * 4, "BACKWARD": (_BACKWARD,) * 4}

_TOP_K_TARGETS = ("TopK", "mhlo.topk")

PRODUCTS = kinds_with(Trait.CONTRACTION)


@dataclass(frozen=True, slots=True, eq=False)
class OpShardingRule:
    """Maps each dimension of an op's tensors, operands first and then results, to factors."""

    kind: str
    mappings: tuple[Layout, ...]
    shapes: tuple[tuple[int, ...], ...]
    """A size that is not known is 0, here and in `factor_sizes`."""
    bits: tuple[int, ...]
    operand_count: int
    factor_sizes: tuple[int, ...]
    factor_types: tuple[FactorType, ...]
    schedule: Schedule
    is_elementwise: bool = False
    op: Op | None = None
    """One of the ops that it describes, for the attributes that they share."""
    halos: Mapping[int, WindowDimension] = field(default_factory=dict)
    combines: bool = False
    """Its body computes something, as a scatter's does unless it only overwrites."""
    has_constant_starts: bool = False
    """It is a dynamic update whose position is known when it is compiled."""
    parallel_dims: tuple[tuple[int, int], ...] = ()
    """The dimensions of a gather's or a scatter's operand and indices that an iota pairs."""

    @property
    def operands(self) -> range:
        return range(self.operand_count)

    @property
    def results(self) -> range:
        return range(self.operand_count, len(self.mappings))

    def num_elements(self, tensor: int) -> int:
        return math.prod(size or 1 for size in self.shapes[tensor])

    def buffer(self, tensor: int) -> BufferShape:
        return BufferShape(self.shapes[tensor], self.bits[tensor])

    def dim_of(self, tensor: int, factor: int) -> int:
        return next(dim for dim, factors in enumerate(self.mappings[tensor]) if factor in factors)


def is_constraint(op: Op) -> bool:
    """Whether the op is a sharding constraint: an identity that annotates its result."""
    if op.kind == "custom_call":
        return op.attributes.get("target") in ("Sharding", "xla.sdy.FuncResultSharding")
    return op.opcode in ("sdy.sharding_constraint", "tf.XlaSharding")


def op_sharding_rule(
    op: Op, rule: Rule, shapes: tuple[tuple[int, ...], ...], bits: tuple[int, ...]
) -> OpShardingRule:
    is_elementwise = has_trait(op, Trait.ELEMENTWISE) or is_constraint(op)
    is_early = is_elementwise or is_reshape(op.kind, shapes[0], shapes[-1])
    is_top_k = op.kind == "custom_call" and op.attributes.get("target") in _TOP_K_TARGETS
    mappings = (*rule.operands, *rule.results)
    diagonal = {factor for mapping in mappings for factor in repeated(chain(*mapping))}
    factor_types = (
        FactorType.BLOCKED if factor in diagonal else rule.factor_type(factor)
        for factor in range(len(rule.sizes))
    )
    made = OpShardingRule(
        "top_k" if is_top_k else op.kind,
        mappings,
        shapes,
        bits,
        len(rule.operands),
        static_shape(rule.sizes),
        tuple(factor_types),
        _EARLY if is_early else _schedule(op),
        is_elementwise,
        op,
        rule.halos,
    )
    if op.kind == "scan":
        return _with_independent_lanes(made, op.attributes["dimension"])
    return _with_shifted_factors(made) if rule.keeps_order and all(made.factor_sizes) else made


def _with_shifted_factors(rule: OpShardingRule) -> OpShardingRule:
    """Where a reshape's sizes stop having a common factor, Shardy still pairs the next two."""
    types = list(rule.factor_types)

    def first_blocked(tensor: int) -> list[int]:
        pairs = pairwise((None, *chain(*rule.mappings[tensor])))
        return [
            factor
            for previous, factor in pairs
            if factor is not None and types[factor] is FactorType.BLOCKED
            if previous is None or types[previous] is not FactorType.BLOCKED
        ]

    paired = dict(zip(first_blocked(-1), first_blocked(0), strict=False))
    for factor in paired.values():
        types[factor] = FactorType.PERMUTATION
    result = tuple(tuple(paired.get(f, f) for f in factors) for factors in rule.mappings[-1])
    return replace(rule, mappings=(*rule.mappings[:-1], result), factor_types=tuple(types))


def _with_independent_lanes(rule: OpShardingRule, dimension: int) -> OpShardingRule:
    """Shardy takes it that a scan's body is elementwise, as that of a cumulative sum is."""
    shape = rule.shapes[0]
    whole = tuple((dim,) for dim in range(len(shape)))
    known = {
        shape: whole,
        shape[:dimension] + shape[dimension + 1 :]: whole[:dimension] + whole[dimension + 1 :],
    }
    if not known.keys() >= {*rule.shapes}:
        return rule
    types = [FactorType.PASS_THROUGH] * len(shape)
    types[dimension] = FactorType.NEED_REPLICATION
    mappings = tuple(known[own] for own in rule.shapes)
    return replace(rule, mappings=mappings, factor_sizes=shape, factor_types=tuple(types))


def with_parallel_factors(rule: OpShardingRule) -> OpShardingRule:
    """The rule of a gather or a scatter in which its `parallel_dims` are batching dimensions."""
    table, indices = rule.mappings[0], rule.mappings[rule.operand_count // 2]
    same = {table[dim]: indices[along] for dim, along in rule.parallel_dims}
    mappings = tuple(tuple(same.get(factors, factors) for factors in own) for own in rule.mappings)
    types = (
        FactorType.PASS_THROUGH if (factor,) in same.values() else type_
        for factor, type_ in enumerate(rule.factor_types)
    )
    return replace(rule, mappings=mappings, factor_types=tuple(types), parallel_dims=())


def data_flow_rule(shape: tuple[int, ...], bits: int, sources: int) -> OpShardingRule:
    """The rule of a data-flow edge: an identity into or out of a call, a loop or a branch."""
    count, mapping = sources + 1, tuple((dim,) for dim in range(len(shape)))
    mappings, types = (mapping,) * count, (FactorType.PASS_THROUGH,) * len(shape)
    shapes, widths = (shape,) * count, (bits,) * count
    return OpShardingRule("edge", mappings, shapes, widths, sources, shape, types, _EARLY)


def manual_boundary_rule(
    global_shape: tuple[int, ...], shard_counts: Sequence[int], bits: int, inwards: bool
) -> OpShardingRule:
    """The rule between a value and its local tile in a manual computation."""
    rank = len(global_shape)
    local_shape = tuple(size // n for size, n in zip(global_shape, shard_counts, strict=True))
    sides = [
        (tuple((rank + dim, dim) for dim in range(rank)), global_shape),
        (tuple((dim,) for dim in range(rank)), local_shape),
    ]
    mappings, shapes = zip(*(sides if inwards else sides[::-1]), strict=True)
    sizes = (*local_shape, *shard_counts)
    types = (FactorType.PASS_THROUGH,) * rank + (FactorType.BLOCKED,) * rank
    return OpShardingRule("boundary", mappings, shapes, (bits, bits), 1, sizes, types, _EARLY)


def _schedule(op: Op) -> Schedule:
    if op.opcode == "sdy.propagation_barrier":
        allowed = op.attributes.written.get("allowed_direction", "")
        return next((s for direction, s in _BARRIERS.items() if direction in allowed), _NEVER)
    if op.kind == "sharding_constraint":
        return _NEVER if "sharding" in " ".join(op.attributes.written) else _EARLY
    return _SCHEDULES.get(op.kind, LATE)
