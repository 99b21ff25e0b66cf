"""The reshards that a plan calls for."""

from __future__ import annotations

from inspector.ops.definition import Trait
from inspector.ops.registry import kinds_with
from inspector.passes.sharding.partitioning.program import Traffic
from inspector.passes.sharding.plans.model import ShardedModel, names_of
from inspector.passes.sharding.plans.recognition import TENSOR_STRATEGIES, Plan, Strategy
from inspector.passes.sharding.propagation.op_rules import PRODUCTS
from inspector.sharding.costs import CollectiveKind

LOOKUPS = kinds_with(Trait.GATHER | Trait.SCATTER)
_MOVE_WEIGHTS = (Strategy.FSDP, Strategy.ZERO, Strategy.TABLES, Strategy.CONTEXT, Strategy.EXPERT)
"""Weights are gathered along these axes, and their gradients scattered."""
_MOVE_ACTIVATIONS = (Strategy.SEQUENCE, Strategy.CONTEXT, Strategy.EXPERT, Strategy.PIPELINE)


def is_expected(model: ShardedModel, plan: Plan, traffic: Traffic) -> bool:
    site, transfer, _ = traffic
    values, is_activation = model.analysis.dataflow.values, model.dimensions.is_activation
    if site.rule.kind in LOOKUPS and not is_activation(values[site.slots[0]]):
        return True  # Indices and rows must meet, however an embedding table is split.
    moves = [move for move in transfer.moves if move.kind]
    # XLA's route may go along more axes than the two layouts differ in.
    pairs = zip(transfer.source.dim_axes, transfer.target.dim_axes, strict=False)
    changed = {name for old, new in pairs for name in names_of(old) ^ names_of(new)}
    axes = {name for move in moves for name in names_of(move.axes)}
    axes = changed if changed and not axes <= changed else axes
    if not is_activation(values[site.slots[transfer.tensor]]):
        return axes <= plan.axes(*_MOVE_WEIGHTS)
    # Where constraints keep the features in pieces between layers, a product gathers them.
    origin = values[model.analysis.cause(site, transfer.sharded_dim).origin]
    is_column_parallel = (
        site.rule.kind in PRODUCTS
        and is_activation(origin)
        and transfer.tensor in site.rule.operands
        and all(move.kind is CollectiveKind.ALL_GATHER for move in moves)
        and axes <= plan.axes(*TENSOR_STRATEGIES) & names_of(model.axes(values[site.slots[-1]]))
    )
    return is_column_parallel or axes <= plan.axes(*_MOVE_ACTIVATIONS)
