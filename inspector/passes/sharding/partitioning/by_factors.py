"""Partitions an op that needs no handler of its own, from its factors.

The names in CamelCase are the functions of XLA's `SpmdPartitioningVisitor` that each part follows.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain

from inspector.graph.dims import ceil_div
from inspector.ops.definition import Trait
from inspector.ops.factors.rule import FactorType
from inspector.ops.registry import kinds_with
from inspector.passes.sharding.partitioning.halos import halo_sizes
from inspector.passes.sharding.partitioning.tensors import PartitionedTensor
from inspector.passes.sharding.propagation.factors import project_to_dim, project_to_factors
from inspector.passes.sharding.propagation.op_rules import OpShardingRule
from inspector.sharding.costs import CollectiveKind
from inspector.sharding.mesh import AxisList, AxisRef, merge_sub_axes, num_shards
from inspector.sharding.prefixes import prefix_avoiding
from inspector.sharding.sharding import DimAxes, closed_sharding

_MOVE_THEIR_AXES = ("concatenate", "sort")
"""Ops that move the axes of a dimension that needs replication to another dimension."""
_REDUCTIONS = kinds_with(Trait.REDUCTION)
_RETILE = ("reshape", "pad", "reduce_window")
"""Ops whose handlers work on tile assignments rather than on named axes."""

_AxesByFactor = dict[int, AxisList]


class FactorPartitioner:
    """Chooses the axes of each factor, with which the op is computed."""

    def __init__(self, rule: OpShardingRule, tensors: Sequence[PartitionedTensor]) -> None:
        self._rule, self._tensors = rule, tensors
        self._own = [self._by_factor(index, tensor) for index, tensor in enumerate(tensors)]
        combined = FactorType.BLOCKED if rule.kind == "top_k" else FactorType.REDUCTION
        self._combined = [f for f, type_ in enumerate(rule.factor_types) if type_ is combined]
        """The factors along which each device makes a partial result."""

    def partition(self) -> list[PartitionedTensor]:
        """The tensors, each with its moves."""
        if self._is_uneven_reshape():
            operand, kind = self._tensors[0], CollectiveKind.COLLECTIVE_PERMUTE
            return [operand.exchanged(kind, operand.axes(operand.labels), operand.tile_bytes)]
        rule, chosen = self._rule, self._choose()
        reshard = PartitionedTensor.retiled if rule.kind in _RETILE else PartitionedTensor.resharded
        done = [reshard(self._tensors[t], self._layout(t, chosen)) for t in rule.operands]
        if done and self._tensors[0].tiles > 1:
            done[0] = self._with_halos(done[0], chosen)
        summed = tuple(chain(*(chosen.get(factor, ()) for factor in self._combined)))
        # Partial results of several values at once, as of an argmax, are gathered to be combined.
        kind = CollectiveKind.ALL_GATHER if len(rule.results) > 1 else CollectiveKind.ALL_REDUCE
        partial = {factor: axes for factor, axes in chosen.items() if factor not in self._combined}
        for index in rule.results:
            wanted = self._tensors[index]
            made = wanted.assuming(self._layout(index, partial))
            done.append(reshard(made.exchanged(kind, summed, made.tile_bytes), wanted.dims))
        return done

    def _is_uneven_reshape(self) -> bool:
        """Whether a reshape splits or merges the one split dimension, whose tiles are padded."""
        operand, result = self._tensors[0], self._tensors[-1]
        if self._rule.kind != "reshape" or not (
            operand.dims and operand.dims[:1] == result.dims[:1]
        ):
            return False
        small, large = sorted(tensor.buffer.shape[0] for tensor in (operand, result))
        shards = num_shards(operand.dims[0])
        is_only_split = operand.tiles == result.tiles == shards
        return is_only_split and small > 1 and small % shards > 0 and large % small == 0

    def _choose(self) -> _AxesByFactor:
        rule, operands = self._rule, self._tensors[: self._rule.operand_count]
        if not (operands and rule.results):
            return self._usable(self._own[0])
        operand, result = operands[0], self._tensors[rule.results[0]]
        of_result = self._own[rule.results[0]]
        from_operand, from_result = self._usable(self._own[0]), self._usable(of_result)
        if rule.kind == "top_k":  # Each device picks candidates, but only if it has no copies.
            shards = num_shards(chain(*(from_operand.get(f, ()) for f in self._combined)))
            has_spare = rule.num_elements(0) > shards * rule.num_elements(-1)
            return from_operand if has_spare and not operand.copies else {}
        if self._combined and rule.kind not in _REDUCTIONS:
            return self._usable(self._shared_sums() | {f: a for f, a in of_result.items() if a})
        if self._combined:  # `HandleReduce` leaves its operand where it is.
            return from_operand
        if rule.is_elementwise and len(operands) > 1 and len({t.dims for t in operands}) == 1:
            return from_operand
        if rule.kind == "reshape" and result.tiles > 1:
            # `HandleReshape` takes the finer of the layouts that the reshape leaves in place.
            keeps_result = self._layout(-1, from_result) == result.dims
            keeps_operand = self._layout(0, from_operand) == operand.dims
            is_finer = operand.tiles > result.tiles or not keeps_result
            return from_operand if keeps_operand and is_finer else from_result
        if rule.kind == "dynamic_slice" and self._layout(-1, from_result) != result.dims:
            return {}  # A result that is split along a sliced dimension has no handler.
        if rule.kind == "slice" and operand.tiles > result.tiles:
            return from_operand
        return self._moved(of_result, from_result) if rule.kind in _MOVE_THEIR_AXES else from_result

    def _shared_sums(self) -> _AxesByFactor:
        """The axes of the summed factors on which the operands agree."""
        operands = self._own[: self._rule.operand_count]
        found = {f: {own[f] for own in operands if f in own} for f in self._combined}
        return {factor: axes.pop() for factor, axes in found.items() if len(axes) == 1}

    def _usable(self, wanted: _AxesByFactor) -> _AxesByFactor:
        """As much of the wanted axes as the op can be computed with."""
        chosen: _AxesByFactor = {}
        for factor, axes in wanted.items():
            if axes and self._can_shard(factor, num_shards(axes)):
                chosen[factor] = prefix_avoiding(axes, chain(*chosen.values()))
        if self._rule.kind != "reshape":
            return chosen
        for tensor in (0, -1, 0):
            laid_out = self._tensors[tensor].assuming(self._layout(tensor, chosen))
            chosen = self._by_factor(tensor, laid_out)
        return chosen

    def _can_shard(self, factor: int, shards: int) -> bool:
        rule = self._rule
        if rule.factor_types[factor] is FactorType.PERMUTATION:
            return rule.kind != "reshape" and self._halos(factor, shards) is not None
        if rule.kind == "scan":
            return rule.factor_types[factor] is not FactorType.BLOCKED
        if rule.kind == "dynamic_update_slice" and factor in self._own[0].keys() - self._own[1]:
            # It can stay split if the update is sure to fall inside one tile.
            length = rule.shapes[1][rule.dim_of(0, factor)] or 1
            tile = ceil_div(rule.factor_sizes[factor], shards)
            return length == 1 or (rule.has_constant_starts and tile % length == 0)
        return rule.factor_types[factor] is FactorType.PASS_THROUGH or factor in self._combined

    def _moved(self, wanted: _AxesByFactor, chosen: _AxesByFactor) -> _AxesByFactor:
        """`HandleElementwiseWithDimsToReplicate`: axes that cannot stay go to another factor."""
        displaced: list[AxisRef] = [
            a for f, axes in wanted.items() if f not in chosen for a in axes
        ]
        for factor, size in enumerate(self._rule.factor_sizes if displaced else ()):
            axes = merge_sub_axes((*chosen.get(factor, ()), *displaced))
            is_pass_through = self._rule.factor_types[factor] is FactorType.PASS_THROUGH
            if is_pass_through and size % num_shards(axes) == 0:
                return chosen | {factor: axes}
        return chosen

    def _halos(self, factor: int, shards: int) -> list[int] | None:
        rule = self._rule
        if factor not in self._own[0]:
            return []
        dim, outputs = rule.dim_of(0, factor), 1 if rule.kind == "select_and_scatter" else -1
        size, window = rule.shapes[0][dim], rule.halos.get(dim)
        if window is None:  # As for a reversal, a whole tile may come from elsewhere.
            return [ceil_div(size, shards) or 1]
        return halo_sizes(window, size, rule.shapes[outputs][rule.dim_of(outputs, factor)], shards)

    def _with_halos(self, operand: PartitionedTensor, chosen: _AxesByFactor) -> PartitionedTensor:
        rule = self._rule
        for factor, axes in chosen.items():
            type_, shards = rule.factor_types[factor], num_shards(axes)
            if rule.kind == "scan" and type_ is FactorType.NEED_REPLICATION:
                # Each device scans its own part, and they exchange their last slices.
                last = operand.tile_bytes // ceil_div(rule.factor_sizes[factor] or 1, shards)
                operand = operand.exchanged(CollectiveKind.ALL_GATHER, axes, last)
            elif axes and type_ is FactorType.PERMUTATION and factor in self._own[0]:
                operand = self._with_halos_along(operand, factor, axes)
        return operand

    def _with_halos_along(
        self, operand: PartitionedTensor, factor: int, axes: AxisList
    ) -> PartitionedTensor:
        rule, shards, permute = self._rule, num_shards(axes), CollectiveKind.COLLECTIVE_PERMUTE
        if rule.kind == "reverse" and operand.moves and operand.moves[-1].kind is permute:
            return operand  # That permute can reverse the tiles too.
        length = ceil_div(rule.shapes[0][rule.dim_of(0, factor)], shards)
        index_bytes = ceil_div(operand.tile_bytes, length or 1)
        for halo in self._halos(factor, shards) or ():
            operand = operand.exchanged(permute, axes, index_bytes * halo)
        return operand

    def _by_factor(self, index: int, tensor: PartitionedTensor) -> _AxesByFactor:
        sharding = closed_sharding(tensor.group.mesh, tensor.dims)
        return {f: own.axes for f, own in project_to_factors(self._rule, index, sharding).items()}

    def _layout(self, index: int, axes: _AxesByFactor) -> DimAxes:
        return tuple(project_to_dim(self._rule, f, axes) for f in self._rule.mappings[index])
