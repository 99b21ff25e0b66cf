"""A collective that only moves data may change places with a conversion or a broadcast."""

from __future__ import annotations

import math
from collections.abc import Hashable

from inspector.graph.dims import ceil_div
from inspector.passes.sharding.optimisation.collective import CompiledCollective
from inspector.passes.sharding.optimisation.uses import LiveUses
from inspector.sharding.costs import CollectiveKind, buffer_of
from inspector.sharding.mesh import num_shards


def narrowed_bytes(collective: CompiledCollective, uses: LiveUses) -> int:
    """The bytes of a collective on an operand, once it is where the data is smallest."""
    graph, value = uses.graph, uses.original(collective.value)
    size, bits = collective.bytes, buffer_of(graph.types[value]).bits or 8
    if graph.op_of(value).kind == "broadcast" and collective.kind is CollectiveKind.ALL_GATHER:
        return size // _repetitions(collective, uses, value)
    narrowest = _bits_before(uses, value)
    if not 0 < narrowest < bits:
        narrowest = _bits_after(collective, uses)
    return size * narrowest // bits if 0 < narrowest < bits else size


def _repetitions(collective: CompiledCollective, uses: LiveUses, value: int) -> int:
    """How often a broadcast repeats its operand in one tile: `AllGatherBroadcastReorder`."""
    graph, node = uses.graph, uses.graph.producer[value]
    before, after = (buffer_of(graph.types[v]).shape for v in (graph.inputs[node][0], value))
    dims = zip(graph.ops[node].attributes.get("dimensions", ()), before, strict=False)
    kept = {dim for dim, size in dims if size != 1}
    tile = (
        ceil_div(n, num_shards(axes))
        for n, axes in zip(after, collective.move.source, strict=False)
    )
    return math.prod(size for dim, size in enumerate(tile) if dim not in kept) or 1


def _bits_before(uses: LiveUses, value: int) -> int:
    """The width that a value was converted from, or 0. See `CollectiveQuantizer`."""
    graph = uses.graph
    while (kind := graph.op_of(value).kind) in ("reshape", "slice", "convert"):
        operands = graph.inputs[graph.producer[value]]
        if not operands or operands[0] >= value:
            break
        if kind == "convert":
            return buffer_of(graph.types[operands[0]]).bits
        value = uses.original(operands[0])
    return 0


def _bits_after(collective: CompiledCollective, uses: LiveUses) -> int:
    """The width that the collective's result is converted to, for one op to read, or else 0."""
    graph, nodes = uses.graph, collective.needed_by
    if any(graph.ops[node].kind != "convert" for node in nodes):
        return 0
    converted = [graph.outputs[node][0] for node in nodes]
    readers = {_merged(uses, *use) for value in converted for use in uses.final_readers(value)}
    return buffer_of(graph.types[converted[0]]).bits if len(readers) == 1 else 0


def _merged(uses: LiveUses, node: int, value: int) -> Hashable:
    """A key that is equal for the products of one value that XLA's `DotMerger` makes one."""
    graph, op = uses.graph, uses.graph.ops[node]
    if op.kind != "dot":
        return node
    side = "lhs" if graph.inputs[node][0] == value else "rhs"
    return op.attributes.get(f"{side}_batch_dims"), op.attributes.get(f"{side}_contracting_dims")
