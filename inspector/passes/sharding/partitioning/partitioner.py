"""Partitions one op: the layouts that it is computed in, and the communication that causes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from inspector.ops.factors.rule import FactorType
from inspector.ops.families.windows import Convolution
from inspector.passes.findings import Code
from inspector.passes.sharding import codes
from inspector.passes.sharding.partitioning.by_factors import FactorPartitioner
from inspector.passes.sharding.partitioning.convolutions import partition_convolution
from inspector.passes.sharding.partitioning.indexing import LookupPartitioner, LookupTensors
from inspector.passes.sharding.partitioning.products import Product, ProductPartitioner
from inspector.passes.sharding.partitioning.reshard import DeviceGroup, deal, shard_counts
from inspector.passes.sharding.partitioning.tensors import Move, PartitionedTensor
from inspector.passes.sharding.propagation.op_rules import (
    PRODUCTS,
    OpShardingRule,
    TensorDim,
    with_parallel_factors,
)
from inspector.sharding.costs import CollectiveCost, CollectiveKind
from inspector.sharding.mesh import AxisRef, Mesh, num_shards
from inspector.sharding.mesh_conversion import convert_to_mesh
from inspector.sharding.prefixes import has_prefix
from inspector.sharding.sharding import (
    EMPTY_MESH,
    REPLICATED,
    DimAxes,
    Sharding,
    ShardingKind,
    closed_sharding,
)

_SOME_DEVICES = (AxisRef("", 1, 2),)
"""Stands for the axes of a transfer between two single devices, which have no mesh."""


class DataTransfer(NamedTuple):
    """The communication that one op causes for one of its tensors, for one reason."""

    code: Code
    tensor: int
    moves: Sequence[Move]
    """In order. They may be local slices alone."""
    source: Sharding
    target: Sharding
    sharded_dim: TensorDim
    """The dimension whose sharding makes it necessary."""

    @property
    def collectives(self) -> list[CollectiveCost]:
        return [CollectiveCost(move.kind, move.bytes) for move in self.moves if move.kind]


def partition_op(rule: OpShardingRule, shardings: Sequence[Sharding]) -> list[DataTransfer]:
    """The op's transfers. It runs on its result's mesh, to which other operands move first."""
    rule = with_parallel_factors(rule) if rule.parallel_dims else rule
    mesh = next((s.mesh for s in reversed(shardings) if s.axes), EMPTY_MESH)
    group = DeviceGroup(
        mesh, next((s.manual for s in shardings if s.mesh == mesh and s.manual), ())
    )
    transfers, tensors = [], []
    for index, sharding in enumerate(shardings):
        buffer, whole = rule.buffer(index), ((),) * len(rule.shapes[index])
        dims: DimAxes = sharding.dim_axes or whole
        if sharding.kind is ShardingKind.MAXIMAL or (sharding.axes and sharding.mesh != mesh):
            converted = convert_to_mesh(sharding, mesh) if sharding.axes else None
            dims = converted.dim_axes if converted else whole
            if not converted and index in rule.operands and sharding != shardings[-1]:
                transfer, dims = _across_meshes(rule, index, sharding, shardings[-1], mesh)
                transfers.append(transfer)
        dims = tuple(tuple(axis for axis in axes if axis.size > 1) for axes in dims)
        labels = tuple(factors or (index, d) for d, factors in enumerate(rule.mappings[index]))
        tensors.append(PartitionedTensor(buffer, labels, group, whole, dims))
    if any(tensor.tiles > 1 for tensor in tensors):
        for index, done in enumerate(_partitioned(rule, tensors)):
            transfers += _transfers(rule, index, done.moves, tensors, shardings[index])
    return transfers


def _partitioned(
    rule: OpShardingRule, tensors: list[PartitionedTensor]
) -> Sequence[PartitionedTensor]:
    is_binary = len(tensors) == 3 and len(rule.results) == 1
    if rule.kind == "convolution" and is_binary and rule.op:
        return partition_convolution(Convolution.bind(rule.op.attributes), Product(*tensors))
    is_einsum = {*rule.factor_types} <= {FactorType.PASS_THROUGH, FactorType.REDUCTION}
    if rule.kind in PRODUCTS and is_binary and is_einsum and _are_labels_shared(tensors):
        return ProductPartitioner(product := Product(*tensors)).partition(product)
    if rule.kind in ("gather", "scatter") and len(rule.results) == 1 and rule.op:
        lookup, attributes = LookupTensors(*tensors), rule.op.attributes
        picked = {*attributes["collapsed_slice_dims"]} & {*attributes["start_index_map"]}
        rows = [lookup.table.labels[dim] for dim in sorted(picked)]
        rows = [label for label in rows if label not in lookup.slices.labels]
        return list(filter(None, LookupPartitioner(lookup, rows, rule.combines).partition(lookup)))
    return FactorPartitioner(rule, tensors).partition()


def _are_labels_shared(tensors: Sequence[PartitionedTensor]) -> bool:
    """Whether every dimension is in two tensors at least, as in a plain product."""
    labels = [label for tensor in tensors for label in tensor.labels]
    return all(labels.count(label) > 1 for label in labels)


def _across_meshes(
    rule: OpShardingRule, index: int, source: Sharding, result: Sharding, mesh: Mesh
) -> tuple[DataTransfer, DimAxes]:
    """Bring an operand to the op's mesh: by a permute if its tiles can stay as they are."""
    buffer, old = rule.buffer(index), source.dim_axes
    whole: DimAxes = ((),) * len(buffer.shape)
    new = deal(mesh.axes, shard_counts(old)) if source.mesh.size == mesh.size else None
    if source.kind is result.kind and source.shard_counts(0) == result.shard_counts(0):
        new = result.dim_axes if len(result.dims) == len(whole) else new
    is_between_devices = source.kind is result.kind is ShardingKind.MAXIMAL
    if new is not None or is_between_devices:
        kind, axes = CollectiveKind.COLLECTIVE_PERMUTE, source.axes or _SOME_DEVICES
    elif source.axes:
        kind, axes = CollectiveKind.ALL_GATHER, source.axes
    else:  # `PartitionedHlo::Broadcast` adds one device's value to the others' zeros.
        kind, axes = CollectiveKind.ALL_REDUCE, mesh.axes or _SOME_DEVICES
    move = Move(
        kind, axes, kind.received(buffer.tile_bytes(old), num_shards(axes)), old, new or whole
    )
    untiled = result if is_between_devices else REPLICATED
    target = closed_sharding(mesh, new) if new else untiled
    sharded_dim = TensorDim(index, _most_sharded_dim(old))
    return DataTransfer(codes.RESHARD, index, [move], source, target, sharded_dim), new or whole


def _transfers(
    rule: OpShardingRule,
    index: int,
    moves: Sequence[Move],
    tensors: Sequence[PartitionedTensor],
    sharding: Sharding,
) -> Iterator[DataTransfer]:
    """A tensor's moves, grouped by their reason."""
    mesh = tensors[index].group.mesh
    for is_in_place, run in groupby(moves, key=lambda move: move.source == move.target):
        steps = list(run)
        old, new = steps[0].source, steps[-1].target
        if not is_in_place:
            lost = (dim for dim, axes in enumerate(old) if not has_prefix(new[dim], axes))
            code, cause = codes.RESHARD, TensorDim(index, next(lost, _most_sharded_dim(old)))
        elif index in rule.operands:
            code, cause = codes.HALO, _dimension_with(steps[0], tensors, [index])
        else:
            needed = (_unless_unreduced(step, sharding, tensors[index]) for step in steps)
            if not (steps := list(filter(None, needed))):
                continue
            has = [t for t in rule.operands if _has_axes(tensors[t].dims, steps[0])]
            is_one_sided = rule.kind in PRODUCTS and len(has) == 1
            code = codes.ONE_SIDED if is_one_sided else codes.REDUCTION
            cause = _dimension_with(steps[0], tensors, [*has, *rule.operands])
        source, target = closed_sharding(mesh, old), closed_sharding(mesh, new)
        yield DataTransfer(code, index, steps, source, target, cause)


def _unless_unreduced(move: Move, sharding: Sharding, tensor: PartitionedTensor) -> Move | None:
    """The all-reduce over the axes along which the result may not stay a partial sum."""
    axes = tuple(axis for axis in move.axes if axis not in sharding.unreduced)
    if axes == move.axes or move.kind is None:
        return move
    size = move.kind.received(tensor.buffer.tile_bytes(move.source), num_shards(axes))
    return move._replace(axes=axes, bytes=size) if axes else None


def _has_axes(dims: DimAxes, move: Move) -> bool:
    return any(a.conflicts_with(b) for axes in dims for a in axes for b in move.axes)


def _dimension_with(
    move: Move, tensors: Sequence[PartitionedTensor], among: Sequence[int]
) -> TensorDim:
    """The first dimension that has one of a collective's axes, or else one that is split."""
    dims = [
        (TensorDim(t, d), axes) for t in among for d, axes in enumerate(tensors[t].dims) if axes
    ]
    found = (place for place, axes in dims if _has_axes((axes,), move))
    return next(
        found,
        dims[0][0] if dims else TensorDim(len(tensors) - 1, _most_sharded_dim(tensors[-1].dims)),
    )


def _most_sharded_dim(dim_axes: DimAxes) -> int:
    return max(range(len(dim_axes)), key=lambda dim: num_shards(dim_axes[dim]), default=0)
