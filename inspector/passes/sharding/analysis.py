"""Runs propagation and partitioning from a set of annotations."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import count
from operator import itemgetter
from typing import TypeVar

from inspector.ops.loops import ExecutionCounts
from inspector.passes.collectives.traffic import written_traffic
from inspector.passes.job import Job
from inspector.passes.price import Price
from inspector.passes.sharding import DECLARED
from inspector.passes.sharding.annotations.devices import main_mesh
from inspector.passes.sharding.annotations.pins import with_pins
from inspector.passes.sharding.annotations.reading import Annotations
from inspector.passes.sharding.optimisation.collective import CompiledCollective
from inspector.passes.sharding.optimisation.pipeline import optimise
from inspector.passes.sharding.partitioning.partitioner import partition_op
from inspector.passes.sharding.partitioning.program import (
    Traffic,
    is_shardy_collective,
    place_transfers,
)
from inspector.passes.sharding.propagation.causes import AxisCause, AxisCauses
from inspector.passes.sharding.propagation.dataflow import DataFlow, Site, build_dataflow
from inspector.passes.sharding.propagation.gspmd import GspmdPropagation
from inspector.passes.sharding.propagation.op_rules import OpShardingRule, TensorDim
from inspector.passes.sharding.propagation.rejections import RejectedAxes, find_rejected_axes
from inspector.passes.sharding.propagation.shardy import ShardyPropagation
from inspector.passes.traffic.ledger import Ledger, LedgerEntry
from inspector.sharding.costs import CollectiveKind
from inspector.sharding.mesh import num_shards
from inspector.sharding.sharding import Sharding, ShardingKind

T = TypeVar("T")


class ShardingAnalysis:
    """Every value's sharding, and the traffic and the rejected axes that follow from them."""

    def __init__(
        self, job: Job, annotations: Annotations, dataflow: DataFlow | None = None
    ) -> None:
        self.job, self.graph, self.annotations = job, job.graph, annotations
        self.is_partitioned = bool(re.search(r"_spmd(\.\d+)?$", job.graph.module.entry.name))
        """XLA has partitioned the module: its shapes are tiles, and it has its collectives."""
        self.is_propagated = not (job.flag(DECLARED) or self.is_partitioned)
        self.dataflow = dataflow or build_dataflow(job, annotations)
        algorithm = GspmdPropagation if annotations.is_gspmd else ShardyPropagation
        self.propagation = algorithm(job, annotations, self.dataflow)
        if self.is_propagated and annotations.shardings:
            self.propagation.run()

    def with_pins(self, pins: Mapping[int, Sharding]) -> ShardingAnalysis:
        """The analysis with these values pinned as well."""
        old, new = self.annotations, with_pins(self.job, self.annotations, pins)
        changed = (slot for slot in new.pinned if new.shardings[slot] != old.shardings.get(slot))
        is_reusable = self.dataflow.consulted.isdisjoint(changed)
        return ShardingAnalysis(self.job, new, self.dataflow if is_reusable else None)

    @cached_property
    def sharding_ids(self) -> list[int | None]:
        """By value, the id of its sharding, or None if that is not known."""
        graph, annotations = self.graph, self.annotations
        id_of, slot_of = self.propagation.id_of, self.dataflow.slot_of
        ids: list[int | None] = [None] * len(slot_of)
        if self.is_propagated:
            uncalled = range(graph.entry.nodes.stop, len(graph.ops))
            unknown = {v for node in (*self.unknown_ops, *uncalled) for v in graph.outputs[node]}
            ids = [None if slot in unknown else id_of[slot] for slot in slot_of]
            for value in (slot for slot in annotations.invalid if slot < len(ids)):
                ids[value] = None
        for value, annotation in annotations.shardings.items():
            is_known = self.is_propagated or annotation.kind is not ShardingKind.UNKNOWN
            if value < len(ids) and is_known:
                ids[value] = id_of[slot_of[value]]
        return ids

    @cached_property
    def result_ids(self) -> dict[int, int]:
        """By slot, the ids for results that are annotated or differ from the value returned."""
        id_of, of = self.propagation.id_of, self.propagation.sharding
        return {
            result: id_of[result]
            for returned, result in (edge.slots for edge in self.dataflow.result_edges)
            if result in self.annotations.shardings
            or (self.is_propagated and of(returned).dim_axes != of(result).dim_axes)
        }

    def sharding(self, value: int) -> Sharding | None:
        sharding_id = self.sharding_ids[value]
        return None if sharding_id is None else self.propagation.shardings[sharding_id]

    @cached_property
    def causes(self) -> AxisCauses:
        return AxisCauses(self.propagation.history)

    def cause(self, site: Site, tensor_dim: TensorDim) -> AxisCause:
        return self.causes.of(site.slots[tensor_dim.tensor], tensor_dim.dim)

    @cached_property
    def unknown_ops(self) -> dict[int, int]:
        """The nodes without a rule that a sharding reaches, each with a sharded value."""
        graph, slot_of, found = self.graph, self.dataflow.slot_of, {}
        for node in self.dataflow.nodes_without_rule if self.is_propagated else ():
            values = (*graph.inputs[node], *graph.outputs[node])
            if sharded := [v for v in values if self.propagation.sharding(slot_of[v]).axes]:
                found[node] = sharded[0]
        return found

    @cached_property
    def traffic(self) -> list[Traffic]:
        """The transfers that the partitioner inserts, the most expensive first."""
        inserted = (t for t in self._transfers if t.transfer.collectives)
        found = [t for t in inserted if not is_shardy_collective(self.graph.ops[t.site.node])]
        return sorted(found, key=lambda traffic: -traffic.total)

    @cached_property
    def _transfers(self) -> list[Traffic]:
        found = self._for_each_site(partition_op)
        return place_transfers(self.graph, self.dataflow, self.propagation, self.executions, found)

    @cached_property
    def compiled(self) -> list[CompiledCollective]:
        """What is left of `traffic` once XLA's GPU pipeline has optimised it."""
        layouts = self.sharding_ids
        return optimise(self.graph, self.dataflow, layouts, self.executions, self._transfers)

    @cached_property
    def executions(self) -> ExecutionCounts:
        return ExecutionCounts(self.graph)

    @cached_property
    def ledger(self) -> Ledger:
        """The collectives that the file has, and those that the compiler will add."""
        return Ledger([*self._written.entries, *map(self._entry, self.compiled)], self.uncounted)

    @cached_property
    def price(self) -> Price | None:
        """The cost pass's estimate, or None if a size is open. That pass needs numpy."""
        from inspector.passes.cost.interface import price_of

        return price_of(self)

    @property
    def uncounted(self) -> list[int]:
        """The nodes whose traffic is not known."""
        return [*self._written.uncounted, *self.unknown_ops]

    @cached_property
    def _written(self) -> Ledger:
        return written_traffic(self.job, self.executions, main_mesh(self.annotations))

    def _entry(self, collective: CompiledCollective) -> LedgerEntry:
        (site, transfer, _), kind, axes = collective.traffic, collective.kind, collective.axes
        mesh_order = (axis.name for axis in transfer.source.mesh.axes)
        return LedgerEntry(
            site.node,
            kind,
            collective.bytes,
            collective.executions,
            tuple(name for name in mesh_order if any(axis.name == name for axis in axes)),
            2 if kind is CollectiveKind.COLLECTIVE_PERMUTE else num_shards(axes),
            collective.value,
            is_predicted=not is_shardy_collective(self.graph.ops[site.node]),
        )

    @cached_property
    def rejected_axes(self) -> list[tuple[Site, RejectedAxes]]:
        return list(self._for_each_site(find_rejected_axes))

    def _for_each_site(
        self, find: Callable[[OpShardingRule, Sequence[Sharding]], list[T]]
    ) -> Iterator[tuple[Site, T]]:
        """Apply `find` to every site, computing it once for each rule and shardings."""
        sites, firsts = self._like_sites
        answers = {
            first: find(sites[first].rule, list(map(self.propagation.sharding, sites[first].slots)))
            for first in dict.fromkeys(firsts)
        }
        for site, first in zip(sites, firsts, strict=True):
            for answer in answers[first]:
                yield site, answer

    @cached_property
    def _like_sites(self) -> tuple[list[Site], list[int]]:
        """The sites, and for each the index of the first that has its rule and its shardings."""
        if not (self.is_propagated and self.annotations.shardings):
            return [], []
        sites = [*self.dataflow.sites, *self.dataflow.result_edges]
        id_of, first = self.propagation.id_of, dict[object, int]().setdefault
        keys = ((site.rule, itemgetter(*site.slots)(id_of)) for site in sites)
        return sites, list(map(first, keys, count()))
