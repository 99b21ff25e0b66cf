"""Reviews a model's layouts against its plan."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from inspector.passes.sharding import codes
from inspector.passes.sharding.analysis import ShardingAnalysis
from inspector.passes.sharding.partitioning.program import Traffic
from inspector.passes.sharding.plans import stored
from inspector.passes.sharding.plans.batch_split import lost_batch_split
from inspector.passes.sharding.plans.departure import Departure
from inspector.passes.sharding.plans.expected import is_expected
from inspector.passes.sharding.plans.model import ShardedModel
from inspector.passes.sharding.plans.recognition import Plan, recognise
from inspector.passes.sharding.trials import TrialBudget
from inspector.sharding.sharding import DimAxes, closed_sharding

_Detector = Callable[[ShardedModel, Plan], Iterator[Departure]]
_DETECTORS: tuple[_Detector, ...] = (
    stored.split_layers,
    stored.transposed_specs,
    stored.odd_specs,
    stored.unsplit_parameters,
    stored.stray_optimizer_state,
    stored.misplaced_caches,
    lost_batch_split,
)
"""Causes come before what may follow from them: a wrong parameter can cost the batch its split."""
_MOST_ROUNDS = 3
_MOST_RIVALS = 2
_MOST_OPS_RERUN = 100_000
_LEAST_SAVING = 0.001


class ConfirmedDeparture(NamedTuple):
    """A departure, and the program with its fix alone, if that was run."""

    departure: Departure
    trial: ShardingAnalysis | None


@dataclass(frozen=True, eq=False)
class PlanReview:
    """A model's plan, and the departures from it."""

    model: ShardedModel
    plan: Plan
    departures: list[ConfirmedDeparture]
    """Those whose fix saves the most come first."""
    fixed: ShardedModel
    """The model with every fix."""

    def is_expected(self, traffic: Traffic) -> bool:
        return is_expected(self.model, self.plan, traffic)

    def is_explained(self, traffic: Traffic) -> bool:
        """Whether the plan calls for it, or it only follows from a departure."""
        return _place(traffic) not in self._unexpected or self.is_expected(traffic)

    @cached_property
    def _unexpected(self) -> set[object]:
        fixed = self.fixed
        return {_place(t) for t in fixed.analysis.traffic if not is_expected(fixed, self.plan, t)}


def _place(traffic: Traffic) -> object:
    return traffic.site.node, traffic.transfer.tensor, traffic.transfer.code.name


def review_plan(analysis: ShardingAnalysis) -> PlanReview | None:
    """None unless the program is a model with a plan."""
    model = None if analysis.annotations.errors else ShardedModel.of(analysis)
    plan = model and recognise(model)
    return _Reviewer(model, plan).review() if model and plan else None


class _Reviewer:
    """Fixes each departure before it looks for the next, so that a consequence is not reported."""

    def __init__(self, model: ShardedModel, plan: Plan) -> None:
        self._model, self._plan, self._fixed = model, plan, model
        self._trials = TrialBudget(model.analysis.graph, _MOST_OPS_RERUN)

    def review(self) -> PlanReview:
        found: list[ConfirmedDeparture] = []
        for detect in _DETECTORS:
            if found and not any(detect(self._model, self._plan)):
                continue  # What only an earlier fix brings about is not in the user's program.
            for departure, fixed in list(self._departures(detect)):
                is_alone = not found
                trial = fixed if is_alone else self._try(self._model, departure.fixes)
                found.append(ConfirmedDeparture(departure, trial.analysis if trial else None))
        found.sort(key=lambda each: (each.trial or self._model.analysis).ledger.total)
        return PlanReview(self._model, self._plan, found, self._fixed)

    def _departures(self, detect: _Detector) -> Iterator[tuple[Departure, ShardedModel | None]]:
        for _ in range(_MOST_ROUNDS):
            start = self._fixed
            candidates = islice(detect(start, self._plan), _MOST_RIVALS)
            tried = [(each, self._try(start, each.fixes)) for each in candidates]
            confirmed = [(d, t) for d, t in tried if d.is_certain or (t and _saves(start, t))]
            if not confirmed:
                return
            departure, trial = min(confirmed, key=lambda pair: _traffic(pair[1] or start))
            if trial and departure.code is codes.BATCH_SPLIT_LOST:
                departure, trial = self._completed(departure, trial)
            self._fixed = trial or start
            yield departure, trial
            if departure.is_certain:
                return

    def _completed(
        self, departure: Departure, trial: ShardedModel
    ) -> tuple[Departure, ShardedModel]:
        """Add constraints for as long as the batch loses its split again further on."""
        for _ in range(_MOST_ROUNDS):
            later = next(lost_batch_split(trial, self._plan), None)
            if not (later and (further := self._try(trial, later.fixes))):
                break
            departure, trial = departure._replace(fixes={**departure.fixes, **later.fixes}), further
        return departure, trial

    def _try(self, model: ShardedModel, fixes: Mapping[int, DimAxes]) -> ShardedModel | None:
        pins = {value: closed_sharding(model.mesh, layout) for value, layout in fixes.items()}
        trial = self._trials.run(model.analysis, pins)
        return replace(model, analysis=trial) if trial else None


def _traffic(model: ShardedModel) -> int:
    return model.analysis.ledger.total


def _saves(before: ShardedModel, after: ShardedModel) -> bool:
    return _traffic(after) < (1 - _LEAST_SAVING) * _traffic(before)
