"""A model under one set of layouts."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from inspector.graph.types import Leaf
from inspector.passes.sharding.analysis import ShardingAnalysis
from inspector.passes.sharding.annotations.devices import main_mesh
from inspector.passes.sharding.plans.dimensions import ModelDimensions
from inspector.passes.sharding.plans.weights import Weight, describe_weights
from inspector.sharding.costs import buffer_of
from inspector.sharding.mesh import AxisList, Mesh
from inspector.sharding.sharding import DimAxes


@dataclass(frozen=True, eq=False)
class ShardedModel:
    """A program that applies parameters to a batch, with what its dimensions mean."""

    analysis: ShardingAnalysis
    mesh: Mesh
    dimensions: ModelDimensions
    parameters: list[Weight]
    caches: list[Weight]

    @classmethod
    def of(cls, analysis: ShardingAnalysis) -> ShardedModel | None:
        job, mesh = analysis.job, main_mesh(analysis.annotations)
        if not (mesh and analysis.is_propagated and analysis.annotations.shardings):
            return None
        if not job.inputs.parameters or not (dimensions := ModelDimensions(analysis)).batch_inputs:
            return None
        stored = job.inputs.parameters, job.inputs.caches
        parameters, caches = (describe_weights(job, each) for each in stored)
        return cls(analysis, mesh, dimensions, parameters, caches)

    def layout(self, value: int) -> DimAxes:
        """The axes of each dimension. One on another mesh counts as not split."""
        sharding = self.analysis.propagation.sharding(self.analysis.dataflow.slot_of[value])
        is_on_mesh = sharding.dims and (sharding.mesh is self.mesh or sharding.mesh == self.mesh)
        return sharding.dim_axes if is_on_mesh else ((),) * len(self.shape(value))

    def axes(self, value: int, dims: Iterable[int] | None = None) -> AxisList:
        """Those that split a value, or some of its dimensions."""
        layout = self.layout(value)
        return sum(layout if dims is None else map(layout.__getitem__, dims), ())

    def dim_with(self, value: int, axis_name: str) -> int | None:
        for dim, axes in enumerate(self.layout(value)):
            if axis_name in names_of(axes):
                return dim
        return None

    def shape(self, value: int) -> tuple[int, ...]:
        return buffer_of(self.analysis.graph.types[value]).shape

    def size(self, value: int) -> int:
        """The bytes of the whole value."""
        return _whole_bytes(self.analysis.graph.types[value])


@cache
def _whole_bytes(type_: Leaf) -> int:
    return buffer_of(type_).tile_bytes()


@cache
def names_of(axes: AxisList) -> frozenset[str]:
    """Those of the axes that split anything."""
    return frozenset(axis.name for axis in axes if axis.size > 1)
