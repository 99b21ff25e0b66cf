"""What Shardy's and GSPMD's propagations share: the state, the history, the start and the end."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace

from inspector.passes.job import Job
from inspector.passes.sharding.annotations.reading import Annotations
from inspector.passes.sharding.propagation.dataflow import DataFlow, Site
from inspector.passes.sharding.propagation.initial import (
    annotated_root,
    constraints_to_apply,
    drop_non_divisible_axes,
    initial_shardings,
)
from inspector.passes.sharding.propagation.op_rules import Direction, OpShardingRule, StepMode
from inspector.passes.sharding.propagation.step import DimUpdate, propagate_step
from inspector.sharding.costs import static_shape
from inspector.sharding.sharding import Sharding


@dataclass(slots=True)
class UpdateEvent:
    """One step's change to the sharding of one of a site's tensors."""

    site: Site
    tensor: int
    sharding_id: int
    updates: tuple[DimUpdate, ...]


StepResult = tuple[tuple[int, int, tuple[DimUpdate, ...]], ...]
"""For each tensor that a step changes: its index, its new sharding's id and the updates."""


class ShardingPropagation(ABC):
    """The sharding of every slot, and the history of its changes."""

    def __init__(self, job: Job, annotations: Annotations, dataflow: DataFlow) -> None:
        self._job, self._annotations, self._dataflow = job, annotations, dataflow
        self.shardings: list[Sharding] = []
        """The distinct shardings. A sharding's id is its index here."""
        self._ids: dict[Sharding, int] = {}
        self._steps: dict[tuple[OpShardingRule, StepMode, tuple[int, ...]], StepResult] = {}
        self._initial = initial = initial_shardings(annotations, dataflow)
        objects = list(map(id, initial))  # Hashing each slot's sharding would take far longer.
        ids = {key: self._intern(s) for key, s in dict(zip(objects, initial, strict=True)).items()}
        self.id_of = list(map(ids.__getitem__, objects))
        """By slot, the id of its current sharding."""
        self.history: list[UpdateEvent] = []

    def sharding(self, slot: int) -> Sharding:
        return self.shardings[self.id_of[slot]]

    def run(self) -> None:
        self._open_root()
        self._apply_constraints()
        self._propagate()
        self._sweep(self._dataflow.dead_sites, Direction.FORWARD)
        self._drop_non_divisible_axes()

    @abstractmethod
    def _propagate(self) -> None:
        """Propagate through the live sites to a fixed point."""

    def _intern(self, sharding: Sharding) -> int:
        sharding_id = self._ids.setdefault(sharding, len(self.shardings))
        if sharding_id == len(self.shardings):
            self.shardings.append(sharding)
        return sharding_id

    def _step(self, rule: OpShardingRule, mode: StepMode, ids: tuple[int, ...]) -> StepResult:
        if (key := (rule, mode, ids)) not in self._steps:
            changes = propagate_step(rule, mode, [self.shardings[i] for i in ids])
            self._steps[key] = tuple((t, self._intern(new), updates) for t, new, updates in changes)
        return self._steps[key]

    def _open_root(self) -> None:
        if (root := annotated_root(self._annotations)) is not None:
            self.id_of[self._annotations.results[0]], closed = self.id_of[root], self.sharding(root)
            dims = tuple(dim._replace(is_open=True) for dim in closed.dims)
            self.id_of[root] = self._intern(replace(closed, dims=dims))

    def _apply_constraints(self) -> None:
        for site in constraints_to_apply(self._annotations, self._dataflow, self._initial):
            constraint = self.sharding(site.slots[-1])
            updates = tuple(DimUpdate(dim, 1, dim) for dim in range(len(constraint.dims)))
            self.id_of[site.slots[0]] = sharding_id = self.id_of[site.slots[-1]]
            self.history.append(UpdateEvent(site, 0, sharding_id, updates))

    def _sweep(self, sites: Sequence[Site], direction: Direction) -> None:
        for site in sites:
            ids = tuple(self.id_of[slot] for slot in site.slots)
            for tensor, sharding_id, updates in self._step(site.rule, StepMode(direction), ids):
                if direction is Direction.BOTH or tensor in site.rule.results:
                    self.id_of[site.slots[tensor]] = sharding_id
                    self.history.append(UpdateEvent(site, tensor, sharding_id, updates))

    def _drop_non_divisible_axes(self) -> None:
        graph, annotations = self._job.graph, self._annotations
        # In HLO, a root that is not a tuple is itself the result.
        roots = (
            graph.entry.results if annotations.is_gspmd and len(annotations.results) == 1 else ()
        )
        for slot in (*graph.entry.parameters, *annotations.results, *roots):
            sharding = self.sharding(slot)
            if sharding.axes and (slot not in annotations.shardings or slot in annotations.results):
                shape = static_shape(graph.types[annotations.values[slot]].shape)
                divisible = drop_non_divisible_axes(sharding, shape, annotations.is_shardy)
                self.id_of[slot] = self._intern(divisible)
