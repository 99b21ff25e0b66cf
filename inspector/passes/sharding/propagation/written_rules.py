"""Reads the `sdy.sharding_rule` that an op carries, as `custom_partitioning` and JAX write it."""

from __future__ import annotations

import re
from collections.abc import Sequence

from inspector.graph.ir import Op
from inspector.ops.factors.rule import FactorType
from inspector.passes.sharding.annotations.reading import frontend_attribute
from inspector.passes.sharding.propagation.op_rules import LATE, OpShardingRule
from inspector.sharding.costs import BufferShape
from inspector.sharding.errors import ShardingError

_RULE = re.compile(
    r"op_sharding_rule<\s*\(([^()]*)\)\s*->\s*\(([^()]*)\)\s*(?:\{([^{}]*)\})?(.*)", re.S
)
_FACTOR = re.compile(r"z_\d+|[a-z]")
_TYPES = {
    "reduction": FactorType.REDUCTION,
    "need_replication": FactorType.NEED_REPLICATION,
    "permutation": FactorType.PERMUTATION,
    "blocked_propagation": FactorType.BLOCKED,
}


def written_rule_text(op: Op) -> str:
    written = op.attributes.written
    return written.get("sdy.sharding_rule") or frontend_attribute(written, "sharding_rule")


def read_rule(op: Op, buffers: Sequence[BufferShape], operand_count: int) -> OpShardingRule:
    """`#sdy.op_sharding_rule<([i, j], [j, k])->([i, k]) {i=8, j=16, k=4} reduction={j}>`."""
    found = _RULE.search(written_rule_text(op))
    if found is None:
        raise ShardingError("it is not of the form `([i, j])->([i]) {i=8, j=4}`")
    sizes = {
        name: int(size) for name, size in re.findall(r"(\w+)\s*=\s*(\d{1,18})", found[3] or "")
    }
    sides = [re.findall(r"\[([^\[\]]*)\]", side) for side in found.group(1, 2)]
    dims = [
        [_FACTOR.findall(dim) for dim in re.findall(r"\w+", text)] for text in sides[0] + sides[1]
    ]
    shapes, bits = zip(*buffers, strict=True)
    if len(sides[0]) != operand_count or list(map(len, dims)) != list(map(len, shapes)):
        raise ShardingError(
            "it does not have a factor for each dimension of each operand and result"
        )
    if missing := sorted(
        {name for tensor in dims for dim in tensor for name in dim} - sizes.keys()
    ):
        raise ShardingError(f"it gives no size for `{missing[0]}`")
    types = dict.fromkeys(sizes, FactorType.PASS_THROUGH)
    for word, type_ in _TYPES.items():
        listed = re.search(rf"\b{word}\s*=\s*\{{([^{{}}]*)", found[4])
        types |= {
            name: type_ for name in _FACTOR.findall(listed[1] if listed else "") if name in sizes
        }
    number = list(sizes).index
    mappings = tuple(tuple(tuple(map(number, dim)) for dim in tensor) for tensor in dims)
    factors = tuple(sizes.values()), tuple(types.values())
    return OpShardingRule(op.kind, mappings, shapes, bits, operand_count, *factors, LATE, op=op)
