"""Searches for a pin that removes a conflict, and that costs no time and no needed memory."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from inspector.passes.findings import Choice, Finding
from inspector.passes.sharding.analysis import ShardingAnalysis
from inspector.passes.sharding.annotations.devices import main_mesh
from inspector.passes.sharding.annotations.pins import pin_flags, pin_options
from inspector.passes.sharding.explanation.conflicts import ShardingConflict
from inspector.passes.sharding.explanation.formatter import ShardingFormatter
from inspector.passes.sharding.trials import TrialBudget, format_effects, is_improvement
from inspector.sharding.costs import buffer_of
from inspector.sharding.mesh import Mesh, num_shards
from inspector.sharding.sharding import DimSharding, Sharding, closed_sharding
from inspector.sharding.short_text import format_short
from inspector.wording import format_bytes

_MOST_OPS_RERUN = 25_000
"""For the trial runs of all conflicts together."""


class AnnotationFix(NamedTuple):
    """A new sharding for an annotated slot, and its effect. Better fixes sort first."""

    takes_memory: bool
    bytes_left: int
    slot: int
    sharding: Sharding
    effects: list[str]


class FixSearch:
    """Tries changes to annotations by running the analysis again, within a budget of runs."""

    def __init__(self, analysis: ShardingAnalysis) -> None:
        self._analysis = analysis
        self._trials = TrialBudget(analysis.graph, _MOST_OPS_RERUN)
        self._fixes: dict[int, list[AnnotationFix]] = {}

    def best(self, conflict: ShardingConflict, slots: list[int]) -> AnnotationFix | None:
        """The best change to one of the annotations in these slots, if any change helps."""
        pinned = self._analysis.annotations.pinned
        # The budget may last for one slot only, and a pin is likelier at fault than the file.
        for slot in sorted(slots, key=lambda slot: slot not in pinned):
            if slot not in self._fixes:
                self._fixes[slot] = list(self._improvements(conflict, slot))
        fixes = (fix for slot in slots for fix in self._fixes[slot])
        return min(fixes, key=lambda fix: fix[:3], default=None)

    def add_to(self, finding: Finding, fix: AnnotationFix) -> Finding:
        analysis = self._analysis
        value, text = analysis.annotations.values[fix.slot], format_short(fix.sharding)
        advice = f"Annotate {ShardingFormatter(analysis).name(fix.slot)} as `{text}`"
        if fix.takes_memory:
            tile = buffer_of(analysis.graph.types[value]).tile_bytes(fix.sharding.dim_axes)
            advice += f", though its tile grows to {format_bytes(tile)}"
        flag = pin_flags([f"{analysis.job.names.unique(value)}={text}"])
        remedy = Choice(f"Try {text}", pin_options(analysis.job, value, text))
        sentences = [f"{advice}.", *fix.effects, f"To try it: `{flag}`."]
        return replace(finding, help=" ".join(sentences), remedy=remedy)

    def _improvements(self, conflict: ShardingConflict, slot: int) -> Iterator[AnnotationFix]:
        analysis, mesh = self._analysis, main_mesh(self._analysis.annotations)
        current = analysis.propagation.sharding(slot)
        if mesh is None or slot >= analysis.annotations.results.stop or current.manual:
            return
        shardings = self._candidates(conflict, slot, mesh)
        candidates = (s.dim_axes for s in shardings if s.mesh == mesh or not s.axes)
        for dim_axes in dict.fromkeys(candidates):
            closed = closed_sharding(mesh, dim_axes)
            trial = self._try(slot, closed) if dim_axes != current.dim_axes else None
            if trial is None or trial.ledger.total >= analysis.ledger.total:
                continue
            if is_improvement(trial, analysis):
                takes_memory = num_shards(closed.axes) < num_shards(current.axes)
                effects = format_effects(trial, analysis)
                yield AnnotationFix(takes_memory, trial.ledger.total, slot, closed, effects)

    def _candidates(self, conflict: ShardingConflict, slot: int, mesh: Mesh) -> Iterator[Sharding]:
        """The sharding that the slot gets if it is left open, and the one that the op needs."""
        site, transfer, _ = conflict.traffic
        rank = self._analysis.annotations.rank(slot) or 0
        if trial := self._try(slot, Sharding(mesh, (DimSharding(is_open=True),) * rank)):
            yield trial.propagation.sharding(slot)
        is_read = slot == site.slots[transfer.tensor] and transfer.tensor in site.rule.operands
        if is_read and transfer.target.dims:
            yield transfer.target

    def _try(self, slot: int, sharding: Sharding) -> ShardingAnalysis | None:
        return self._trials.run(self._analysis, {self._analysis.annotations.values[slot]: sharding})
