"""Shardy's order of propagation."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from itertools import compress
from operator import itemgetter

from inspector.passes.sharding.propagation.base import ShardingPropagation, StepResult, UpdateEvent
from inspector.passes.sharding.propagation.op_rules import Direction
from inspector.sharding.sharding import DimSharding, Sharding

_ROUNDS = 5


class ShardyPropagation(ShardingPropagation):
    """Runs a worklist to a fixed point for each user priority, and within it each op priority.

    Shardy starts each round with every op on its worklist. This visits them in the same order, but
    skips those that cannot change anything: a site is *stale* if it may.
    """

    def _propagate(self) -> None:
        shardings, dataflow = self.shardings, self._dataflow
        priorities = sorted({0} | {dim.priority or 0 for s in shardings for dim in s.dims})
        late = {n for n, s in enumerate(shardings) if any(dim.priority for dim in s.dims)}
        deferred = {slot: shardings[n] for slot, n in enumerate(self.id_of) if n in late}
        self._is_stale = [False] * len(dataflow.sites)
        for index, priority in enumerate(priorities):
            for slot, annotated in deferred.items():
                current = _at_priority(self.sharding(slot), annotated, priority)
                self.id_of[slot] = self._intern(current)
            is_split = [bool(sharding.axes) for sharding in shardings]
            self._mark_around(slot for slot, n in enumerate(self.id_of) if is_split[n])
            for round_ in range(_ROUNDS):
                done = (index * _ROUNDS + round_) / (len(priorities) * _ROUNDS)
                self._job.progress("Propagating shardings", done)
                self._sweep(dataflow.result_edges, Direction.BOTH)
                self._mark_around(slot for edge in dataflow.result_edges for slot in edge.slots)
                self._run_round(round_)
                self._sweep(dataflow.result_edges, Direction.BOTH)

    def _mark_around(self, slots: Iterable[int]) -> None:
        for slot in slots:
            for index in self._dataflow.neighbours[slot]:
                self._is_stale[index] = True

    def _mark_changes_of_mode(self, column: int) -> None:
        """A site that had no mode in the last round was not visited, so it is still marked."""
        for index, site in enumerate(self._dataflow.sites):
            schedule = site.rule.schedule
            if schedule[column - 1] is not schedule[column] and schedule[column - 1]:
                self._is_stale[index] = True

    def _run_round(self, round_: int) -> None:
        sites, id_of, history = self._dataflow.sites, self.id_of, self.history
        is_stale, neighbours = self._is_stale, self._dataflow.neighbours
        if column := max(round_ - 1, 0):
            self._mark_changes_of_mode(column)
        postponed = self._multi_use_sites() if round_ == 0 else ()
        cache: dict[object, StepResult] = {}
        for reached in compress(range(len(sites)), is_stale):
            stack = [reached]
            while stack:
                site = sites[index := stack.pop()]
                rule, slots = site.rule, site.slots
                mode = rule.schedule[column]
                if mode is None or index in postponed:
                    continue
                is_stale[index] = False
                ids = itemgetter(*slots)(id_of)
                if (changes := cache.get((rule, ids))) is None:
                    changes = self._step(rule, mode, tuple(id_of[slot] for slot in slots))
                    cache[rule, ids] = changes
                for tensor, sharding_id, updates in changes:
                    slot = slots[tensor]
                    if id_of[slot] != ids[tensor]:
                        continue  # The op reads this slot twice, and it has changed already.
                    id_of[slot] = sharding_id
                    history.append(UpdateEvent(site, tensor, sharding_id, updates))
                    for other in neighbours[slot]:
                        if not is_stale[other]:
                            is_stale[other] = True
                            if other <= reached:  # The outer loop will come to any later one.
                                stack.append(other)

    def _multi_use_sites(self) -> set[int]:
        """The ops with an operand, other than a scalar, that has other uses too."""
        sites, uses = self._dataflow.sites, self._dataflow.uses
        return {
            index
            for slot, count in uses.items()
            if count > 1 and self.sharding(slot).dims
            for index in self._dataflow.neighbours[slot]
            if (rule := sites[index].rule).kind != "edge"
            and slot in sites[index].slots[: rule.operand_count]
        }


def _at_priority(current: Sharding, annotated: Sharding, priority: int) -> Sharding:
    """The sharding in which dimensions of later priority are closed, and their axes reserved."""
    dims, excluded = list(current.dims), annotated.replicated
    for i, dim in enumerate(annotated.dims):
        if (dim.priority or 0) > priority:
            dims[i], excluded = DimSharding(), excluded + dim.axes
        elif dim.priority == priority:
            dims[i] = dim._replace(priority=None)
    return replace(current, dims=tuple(dims), replicated=excluded)
