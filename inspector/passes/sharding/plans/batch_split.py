"""Finds where activations lose the inputs' split of the batch."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from inspector.passes.sharding import codes
from inspector.passes.sharding.plans.departure import Departure, quote_layout
from inspector.passes.sharding.plans.model import ShardedModel, names_of
from inspector.passes.sharding.plans.recognition import Plan, Strategy
from inspector.sharding.mesh import AxisList, num_shards
from inspector.sharding.partition_spec import format_spec
from inspector.sharding.sharding import DimAxes
from inspector.sharding.short_text import format_axes

_LEAST_SHARE = 0.02
"""Of the bytes that products make. A loss that gathers a few small scores is left alone."""


def lost_batch_split(model: ShardedModel, plan: Plan) -> Iterator[Departure]:
    # Tokens leave the batch's split over an axis of experts by design.
    experts = plan.axes(Strategy.EXPERT)
    axes = tuple(axis for axis in plan.batch_axes if axis.name not in experts)
    if axes and (departure := _BatchSplit(model, axes).departure()):
        yield departure


class _BatchSplit:
    def __init__(self, model: ShardedModel, axes: AxisList) -> None:
        self._model, self._axes = model, axes
        self._analysis, self._graph = model.analysis, model.analysis.graph
        self._is_lost = cache(self._lacks_split)

    def departure(self) -> Departure | None:
        model, values = self._model, self._analysis.dataflow.values
        made = {
            value: model.size(value) * self._analysis.executions.of(site.node)
            for site in model.dimensions.products
            if model.dimensions.batch(value := values[site.slots[-1]])
        }
        lost = list(filter(self._is_lost, made))
        if sum(made[value] for value in lost) <= _LEAST_SHARE * sum(made.values()):
            return None
        causes = self._causes(lost)
        first, axes = causes[0], format_axes(model.mesh, self._axes)
        fixes = {value: self._restored(value) for value in causes}
        name = self._analysis.job.names.distinct(first)
        verb = "Change its constraint to" if self._is_annotated(first) else "Constrain it to"
        return Departure(
            codes.BATCH_SPLIT_LOST,
            fixes,
            "the activations lose the split of the batch",
            f"The batch is split over `{axes}`, but `{name}` is "
            f"{quote_layout(model.mesh, model.layout(first))}: {self._reason(first)}. "
            f"{len(lost):,} of the {len(made):,} matmuls on the batch run without that split.",
            f"{verb} `{format_spec(model.mesh, fixes[first])}`"
            + ("." if self._is_annotated(first) else ", with `with_sharding_constraint`."),
            path=self._path(first),
        )

    def _lacks_split(self, value: int) -> bool:
        dimensions, sharding = self._model.dimensions, self._analysis.sharding(value)
        if sharding is None or not (batch := dimensions.batch(value)):
            return False
        if sharding.axes and sharding.mesh != self._model.mesh:
            return False
        missing = names_of(self._axes) - names_of(
            (*self._model.axes(value, batch), *sharding.manual)
        )
        # On the sequence, an axis divides the work just as well.
        return bool(
            missing and missing - names_of(self._model.axes(value, dimensions.sequence(value)))
        )

    def _is_annotated(self, value: int) -> bool:
        return value in self._analysis.annotations.shardings

    def _causes(self, products: list[int]) -> list[int]:
        """The constraints that drop the split from these, or else where it is first missing."""
        graph, seen, pending, starts = self._graph, set(products), list(products), []
        while pending:
            value = pending.pop()
            earlier = list(filter(self._is_lost, graph.dependencies(value)))
            if not earlier:
                starts.append(value)
            pending += [other for other in earlier if other not in seen]
            seen.update(earlier)
        readers = (node for value in products for node in graph.users[value])
        seen.update(v for node in readers for v in graph.outputs[node] if self._is_lost(v))
        shapes = {graph.types[value].shape for value in seen if self._is_annotated(value)}
        annotated = (v for v in self._analysis.annotations.shardings if v < len(graph.types))
        alike = (v for v in annotated if graph.types[v].shape in shapes and self._is_lost(v))
        return sorted(alike) or sorted(starts or products)

    def _restored(self, value: int) -> DimAxes:
        """The value's layout, with the batch's axes back on the batch."""
        model, names = self._model, names_of(self._axes)
        shape, dims = model.shape(value), sorted(model.dimensions.batch(value))
        batch = next((dim for dim in dims if shape[dim] % num_shards(self._axes) == 0), dims[0])
        rest = (tuple(a for a in axes if a.name not in names) for axes in model.layout(value))
        return tuple((*self._axes, *own) if dim == batch else own for dim, own in enumerate(rest))

    def _rival(self, value: int) -> int | None:
        """The dimension that has one of the batch's axes instead."""
        dims = (self._model.dim_with(value, axis.name) for axis in self._axes)
        batch = self._model.dimensions.batch(value)
        return next((dim for dim in dims if dim is not None and dim not in batch), None)

    def _reason(self, value: int) -> str:
        analysis = self._analysis
        if self._is_annotated(value):
            whose = "your pin" if value in analysis.annotations.pinned else "its constraint"
            return f"{whose} omits that split"
        if (dim := self._rival(value)) is None:
            return "the split does not propagate to it, and no constraint restores it"
        start, inputs = self._path(value)[0], analysis.job.inputs
        source = next((p for p in inputs.parameters if start in inputs.lineage(p).dims), start)
        origin = analysis.job.names.short(source)
        return f"dimension {dim} takes the axis from `{origin}`, and no constraint prevents that"

    def _path(self, value: int) -> list[int]:
        analysis, dim = self._analysis, self._rival(value)
        chain = (
            [] if dim is None else analysis.causes.of(analysis.dataflow.slot_of[value], dim).chain()
        )
        return list(dict.fromkeys([*(analysis.dataflow.values[c.slot] for c in chain), value]))
