"""One device's share of each value and of each op's arithmetic."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import NamedTuple

from inspector.graph import dims
from inspector.graph.dims import Bounded, Dim, ceil_div
from inspector.graph.types import Leaf, Opaque, Tensor, element_bits
from inspector.passes.sharding.analysis import ShardingAnalysis
from inspector.sharding.mesh import num_shards
from inspector.sharding.sharding import DimAxes


class Work(NamedTuple):
    """The operations that one device does each time that an op runs."""

    matrix: int = 0
    vector: int = 0
    is_known: bool = True
    copies: int = 1
    """How many devices do these very operations."""
    bits: int = 16
    """The width at which the matrix units multiply."""
    is_convolution: bool = False

    def plus(self, other: Work) -> Work:
        """The work of a kernel that does both."""
        main = self if self.matrix > other.matrix else other
        return main._replace(matrix=self.matrix + other.matrix, vector=self.vector + other.vector)


NO_WORK = Work()


def least_size(size: Dim, sizes: Mapping[str, Dim] = {}) -> int:
    """A size as a number. A bound is allocated in full, and whatever is still open counts as 1."""
    if isinstance(size, Bounded):
        return size.limit
    number = dims.substitute(size, {name: sizes.get(name, 1) for name in dims.symbols_in(size)})
    return max(number, 0) if isinstance(number, int) else 1


@cache
def tile_bytes(type_: Leaf, dim_axes: DimAxes = ()) -> int:
    """The bytes of one device's tile. A variable counts as the tensor that it holds."""
    held = type_.holds if isinstance(type_, Opaque) else type_
    if not isinstance(held, Tensor) or held.shape is None:
        return 0
    counts = map(num_shards, dim_axes) if len(dim_axes) == len(held.shape) else None
    shape = list(map(least_size, held.shape))
    elements = math.prod(map(ceil_div, shape, counts) if counts else shape)
    return ceil_div(elements * element_bits(held.dtype), 8)


class DeviceShares:
    """Reads the tiles, the split of the work and the reshards out of a sharding analysis."""

    def __init__(self, analysis: ShardingAnalysis, sizes: Mapping[str, Dim]) -> None:
        self._analysis, self._graph, self._sizes = analysis, analysis.graph, sizes
        self.devices = analysis.annotations.device_count or 1
        self._ids = analysis.sharding_ids
        self._shardings = analysis.propagation.shardings
        keys = list(zip(self._graph.types, self._ids, strict=True))
        by_key = {key: tile_bytes(key[0], self._dim_axes(key[1])) for key in set(keys)}
        self.bytes = list(map(by_key.__getitem__, keys))
        """By value."""
        self.reshards: dict[int, dict[int, DimAxes]] = {}
        """By node, the layouts that collectives give its operands or take its results from.

        A tensor goes by its position among the operands and then the results.
        """
        self._read_traffic()

    def _dim_axes(self, sharding_id: int | None) -> DimAxes:
        """The shapes of a partitioned module are tiles already."""
        if sharding_id is None or self._analysis.is_partitioned:
            return ()
        return self._shardings[sharding_id].dim_axes

    def _read_traffic(self) -> None:
        graph = self._graph
        for traffic in self._analysis.traffic:
            site, transfer = traffic.site, traffic.transfer
            node, tensor = site.node, transfer.tensor
            if graph.forwards[node] or site.rule.kind == "edge":
                continue
            is_operand = tensor < len(graph.inputs[node])
            inside = transfer.target if is_operand else transfer.source
            self.reshards.setdefault(node, {}).setdefault(tensor, inside.dim_axes)

    def returned_bytes(self) -> list[int]:
        """The tile of each result, whose layout may not be that of the value that is returned."""
        graph, ids = self._graph, self._analysis.result_ids
        slots = zip(self._analysis.annotations.results, graph.entry.results, strict=True)
        return [
            tile_bytes(graph.types[value], self._dim_axes(ids[slot]))
            if slot in ids
            else self.bytes[value]
            for slot, value in slots
        ]

    def work(self, nodes: Iterable[int]) -> Iterator[Work]:
        """That of each node. Ops with the same rule and the same shardings do the same."""
        inputs, outputs, id_of = self._graph.inputs, self._graph.outputs, self._ids.__getitem__
        rule_of, known = self._analysis.job.rules.rule, dict[object, Work]()
        for node in nodes:
            key = (rule_of(node) or node, *map(id_of, (*inputs[node], *outputs[node])))
            if (work := known.get(key)) is None:
                work = known[key] = self._share(node)
            yield work

    def _share(self, node: int) -> Work:
        """The op is split along every mesh axis that one of its tensors has inside it."""
        ids = [self._ids[v] for v in (*self._graph.inputs[node], *self._graph.outputs[node])]
        layouts = dict(enumerate(map(self._dim_axes, ids))) | self.reshards.get(node, {})
        axes = {axis for layout in layouts.values() for axes in layout for axis in axes}
        devices = 1 if self._analysis.is_partitioned else self.devices
        manual = {axis for i in ids if i is not None for axis in self._shardings[i].manual}
        shards = min(num_shards(axes), devices)
        copies = max(devices // (shards * num_shards(manual)), 1)
        flops = self._analysis.job.rules.flops(node)
        matrix, vector = (
            0 if count is None else ceil_div(least_size(count, self._sizes), shards)
            for count in flops
        )
        work = Work(matrix, vector, None not in flops, copies)
        return self._with_product_type(node, work) if matrix else work

    def _with_product_type(self, node: int, work: Work) -> Work:
        """At the highest precision, 32-bit floats are multiplied as slowly as 64-bit ones."""
        graph = self._graph
        op, sides = graph.ops[node], (graph.types[value] for value in graph.inputs[node][:2])
        bits = max((element_bits(t.dtype) for t in sides if isinstance(t, Tensor)), default=16)
        if bits == 32 and "highest" in " ".join(op.attributes.written.values()).lower():
            bits = 64
        name = op.attributes.get("target", op.kind)
        return work._replace(bits=bits, is_convolution="conv" in name)
