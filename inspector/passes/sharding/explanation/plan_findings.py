"""The findings of a plan's review: each departure, with what its fix would change."""

from __future__ import annotations

from inspector.passes.findings import Choice, Finding, Severity
from inspector.passes.price import format_price_change
from inspector.passes.sharding import codes
from inspector.passes.sharding.analysis import ShardingAnalysis
from inspector.passes.sharding.annotations.pins import added_pins, pin_flags, spelt_pins
from inspector.passes.sharding.plans.departure import Departure
from inspector.passes.sharding.plans.review import PlanReview
from inspector.passes.sharding.trials import price_of
from inspector.sharding.partition_spec import format_spec
from inspector.wording import format_bytes, listed

_MOST_PINS_SPELT = 2
_MOST_OPS_PRICED = 25_000


def departure_findings(review: PlanReview) -> list[Finding]:
    return [_finding(review, departure, trial) for departure, trial in review.departures]


def _finding(review: PlanReview, departure: Departure, trial: ShardingAnalysis | None) -> Finding:
    analysis, (value, *others) = review.model.analysis, departure.fixes
    job, producer = analysis.job, analysis.graph.producer
    advice, remedy = [departure.advice], None
    if others and departure.code is codes.BATCH_SPLIT_LOST:
        places = (f"`{job.names.distinct(other)}`" for other in others)
        advice.append(f"Do the same for {listed([*places], 3)}.")
    if trial and not trial.annotations.errors and (effects := _effects(analysis, trial)):
        texts = {v: format_spec(review.plan.mesh, axes) for v, axes in departure.fixes.items()}
        remedy, pins = Choice("Try the fix", added_pins(job, texts)), spelt_pins(job, texts)
        advice += effects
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


def _effects(analysis: ShardingAnalysis, trial: ShardingAnalysis) -> list[str]:
    """A sentence for each figure that the fix changes. None if it lowers no figure."""
    before, after = analysis.ledger.total, trial.ledger.total
    is_priced = len(analysis.graph.ops) <= _MOST_OPS_PRICED
    old, new = (price_of(each) if is_priced else None for each in (analysis, trial))
    if after >= before and not (old and new and new.peak < old.peak):
        return []
    way = "falls" if after < before else "rises"
    traffic = f"The traffic {way} from {format_bytes(before)} to {format_bytes(after)} per device."
    if format_bytes(before) == format_bytes(after):
        traffic = f"The traffic {way} by {format_bytes(abs(before - after))} per device."
    return [traffic, *(format_price_change(old, new) if old and new else [])]
