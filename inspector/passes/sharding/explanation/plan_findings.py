"""The findings of a plan's review: each departure, with what its fix would change."""

from __future__ import annotations

from inspector.passes.findings import Choice, Finding, Severity
from inspector.passes.sharding import codes
from inspector.passes.sharding.analysis import ShardingAnalysis
from inspector.passes.sharding.annotations.pins import added_pins, pin_flags, spelt_pins
from inspector.passes.sharding.plans.departure import Departure
from inspector.passes.sharding.plans.review import PlanReview
from inspector.passes.sharding.trials import format_effects, is_improvement
from inspector.sharding.partition_spec import format_spec
from inspector.wording import listed

_MOST_PINS_SPELT = 2


def departure_findings(review: PlanReview) -> list[Finding]:
    return [_finding(review, departure, trial) for departure, trial in review.departures]


def _finding(review: PlanReview, departure: Departure, trial: ShardingAnalysis | None) -> Finding:
    analysis, (value, *others) = review.model.analysis, departure.fixes
    job, producer = analysis.job, analysis.graph.producer
    advice, remedy = [departure.advice], None
    if others and departure.code is codes.BATCH_SPLIT_LOST:
        places = (f"`{job.names.distinct(other)}`" for other in others)
        advice.append(f"Do the same for {listed([*places], 3)}.")
    improves = trial is not None and is_improvement(trial, analysis)
    if trial and not trial.annotations.errors:
        advice += format_effects(trial, analysis)
        if not improves:
            advice.append("On its own, this change would not be an improvement.")
    if improves:
        texts = {v: format_spec(review.plan.mesh, axes) for v, axes in departure.fixes.items()}
        remedy, pins = Choice("Try the fix", added_pins(job, texts)), spelt_pins(job, texts)
        if len(pins) <= _MOST_PINS_SPELT:
            advice.append(f"To try it: `{pin_flags(pins)}`.")
    return Finding(
        departure.code,
        Severity.WARNING,
        producer[value],
        departure.message,
        " ".join(advice),
        departure.path or [value],
        value=value,
        remedy=remedy,
        gist=departure.gist,
        copies=list(dict.fromkeys(producer[v] for v in others if producer[v] != producer[value])),
    )
