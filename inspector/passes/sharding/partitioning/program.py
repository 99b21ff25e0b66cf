"""Partitions a whole program, op by op."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from inspector.graph.attributes import WindowDimension
from inspector.graph.dims import ceil_div
from inspector.graph.instances import Instances
from inspector.graph.ir import Op
from inspector.ops.loops import ExecutionCounts
from inspector.passes.sharding import codes
from inspector.passes.sharding.partitioning.halos import halo_sizes
from inspector.passes.sharding.partitioning.partitioner import DataTransfer
from inspector.passes.sharding.partitioning.tensors import Move
from inspector.passes.sharding.propagation.base import ShardingPropagation
from inspector.passes.sharding.propagation.dataflow import DataFlow, Site
from inspector.passes.sharding.propagation.op_rules import TensorDim
from inspector.sharding.costs import CollectiveKind
from inspector.sharding.mesh import num_shards
from inspector.sharding.sharding import Sharding

_REDUCTIONS = (codes.REDUCTION, codes.ONE_SIDED)
_Halos = dict[int, list[int]]
"""By dimension, how many indices each permute fetches."""


class Traffic(NamedTuple):
    """A data transfer at one site, and how many times it runs."""

    site: Site
    transfer: DataTransfer
    runs: int

    @property
    def bytes(self) -> int:
        """The bytes that one device receives each time."""
        return sum(move.bytes for move in self.transfer.moves)

    @property
    def total(self) -> int:
        return self.bytes * self.runs


def is_shardy_collective(op: Op) -> bool:
    return op.kind == "sharding_constraint" and "out_sharding" in op.attributes.written


def place_transfers(
    graph: Instances,
    dataflow: DataFlow,
    propagation: ShardingPropagation,
    executions: ExecutionCounts,
    transfers: Iterable[tuple[Site, DataTransfer]],
) -> list[Traffic]:
    """The transfers that remain in the partitioned program, in its order."""
    found: list[Traffic] = []
    for site, transfer in transfers:
        rule, slots = site.rule, site.slots
        is_constant = slots[transfer.sharded_dim.tensor] in dataflow.constants
        is_for_all = transfer.tensor in rule.operands or rule.kind == "reduce"
        made = slots[rule.operand_count :] if is_for_all else [slots[transfer.tensor]]
        is_needed = not made or any(dataflow.is_live[dataflow.values[slot]] for slot in made)
        if (
            is_needed
            and rule.kind != "boundary"
            and (transfer.code in _REDUCTIONS or not is_constant)
        ):
            found.append(Traffic(site, transfer, executions.of(site.node)))
    shifts, replaced = [], set()
    for site in dict.fromkeys(t.site for t in found if t.site.rule.kind in _SHIFTS):
        sharding = propagation.sharding(site.slots[-1])
        if (parts := _SHIFTS[site.rule.kind](graph, site, sharding)) is not None:
            shifts.append(Traffic(site, _shift(site, sharding, parts), executions.of(site.node)))
            pieces = (graph.original(value) for value in graph.inputs[site.node])
            replaced |= {
                site.node,
                *(graph.producer[v] for v in pieces if len(graph.users[v]) == 1),
            }
    kept = (traffic for traffic in found if traffic.site.node not in replaced)
    return sorted((*kept, *shifts), key=lambda traffic: traffic.site.node)


def _rotation(graph: Instances, site: Site, sharding: Sharding) -> _Halos | None:
    """`concatenate(x[k:], x[:k])`, which XLA's `FindRotateRightPattern` spots."""
    pieces = [graph.producer[graph.original(value)] for value in graph.inputs[site.node]]
    if len(pieces) != 2 or any(graph.ops[node].kind != "slice" for node in pieces):
        return None
    whole, other = (graph.original(graph.inputs[node][0]) for node in pieces)
    dim, shapes = graph.ops[site.node].attributes["dimension"], site.rule.shapes
    starts = [graph.ops[node].attributes["starts"][dim] for node in pieces]
    shards = num_shards(sharding.dim_axes[dim])
    is_whole = whole == other and graph.types[whole].shape == shapes[-1]
    if not is_whole or starts != [shapes[1][dim], 0] or shards == 1:
        return None
    length = ceil_div(shapes[-1][dim], shards)
    tiles, rest = divmod(shapes[0][dim], length)
    return {dim: [rest if tiles + 1 < shards else 0, length - rest if tiles else 0]}


def _slice_of_pad(graph: Instances, site: Site, sharding: Sharding) -> _Halos | None:
    """`slice(pad(x))` of the shape of `x`, which XLA's `PreprocessHlos` makes one shift."""
    pad = graph.producer[graph.original(graph.inputs[site.node][0])]
    if (
        graph.ops[pad].kind != "pad"
        or graph.types[graph.inputs[pad][0]].shape != site.rule.shapes[-1]
    ):
        return None
    padding, cut = graph.ops[pad].attributes, graph.ops[site.node].attributes
    # A pad with negative padding is a slice too.
    starts = cut.get("starts") or [-low for low in cut["lows"]]
    if any((*padding["interiors"], *cut.get("interiors", ()))) or {*cut.get("strides", ())} - {1}:
        return None
    dims = zip(site.rule.shapes[-1], padding["lows"], starts, sharding.dim_axes, strict=True)
    return {
        dim: halo_sizes(WindowDimension(low=low - start), size, size, num_shards(axes)) or []
        for dim, (size, low, start, axes) in enumerate(dims)
    }


_SHIFTS = {"concatenate": _rotation, "slice": _slice_of_pad, "pad": _slice_of_pad}
"""The pairs of ops that XLA partitions together, by the kind of the second."""


def _shift(site: Site, sharding: Sharding, halos: _Halos) -> DataTransfer:
    buffer, dims = site.rule.buffer(-1), sharding.dim_axes
    moves = []
    for dim, lengths in halos.items():
        index_bytes = buffer.tile_bytes(dims) // (
            ceil_div(buffer.shape[dim], num_shards(dims[dim])) or 1
        )
        kind = CollectiveKind.COLLECTIVE_PERMUTE
        moves += [Move(kind, dims[dim], index_bytes * n, dims, dims) for n in lengths if n]
    cause = TensorDim(site.rule.results[0], max(halos, key=lambda dim: sum(halos[dim])))
    return DataTransfer(codes.HALO, 0, moves, sharding, sharding, cause)
