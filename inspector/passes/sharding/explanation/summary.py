"""The result in a few sentences, for the banner and the top of the report."""

from __future__ import annotations

from inspector.passes.findings import Severity, Verdict
from inspector.passes.result import Result
from inspector.passes.sharding import DEVICES, MESH, codes
from inspector.passes.sharding.analysis import ShardingAnalysis
from inspector.passes.sharding.annotations.devices import main_mesh
from inspector.passes.sharding.annotations.pins import PINS_COME_TOO_LATE
from inspector.passes.sharding.explanation.diagnosis import ShardingDiagnosis
from inspector.sharding.short_text import format_short
from inspector.wording import capitalised, counted, format_bytes, listed


class ShardingSummary:
    """Writes the result's headline, summary and assumption."""

    def __init__(
        self, result: Result, analysis: ShardingAnalysis, diagnosis: ShardingDiagnosis
    ) -> None:
        self._result, self._analysis = result, analysis
        self._roots, self._review = diagnosis.conflicts, diagnosis.review
        self._annotations = analysis.annotations

    def headline(self) -> str:
        if self._result.verdict is Verdict.REJECTED:
            return f"The {'sharding' if self._annotations.errors else 'graph'} is rejected."
        if self._result.verdict is Verdict.UNDECIDED:
            return "The sharding is undecided."
        if self._analysis.is_partitioned:
            return "This module is already partitioned."
        if not self._annotations.shardings:
            return "Nothing is sharded."
        if not self._analysis.is_propagated:
            return "The annotations are valid."
        if self._review is None:
            return f"{capitalised(self._conflicts() or 'no shardings conflict')}."
        plan = capitalised(str(self._review.plan))
        warnings = [f for f in self._result.findings if f.severity is Severity.WARNING]
        trouble = next((f.gist for f in warnings[:1]), "") or (warnings and self._conflicts())
        return f"{plan}, but {trouble}." if trouble else f"{plan}: no shardings conflict."

    def _conflicts(self) -> str:
        total = sum(len(root.every_conflict) for root in self._roots)
        forced = "a collective" if total == 1 else f"{total:,} collectives"
        causes = counted(len(self._roots), "conflict forces", "conflicts force")
        return f"{causes} {forced}" if total else ""

    def summary(self) -> str:
        if self._result.verdict is not Verdict.ACCEPTED:
            return next(
                f for f in self._result.findings if f.severity is Severity.ERROR or f.undecided
            ).message
        if self._analysis.is_partitioned:
            return "Its shapes are per device. Run the collectives pass to see its communication."
        if not self._annotations.shardings:
            return (
                "The file has no annotations. To try a layout, set --mesh, then choose an input "
                "and pin its sharding (--pin)."
            )
        pinned = len(self._analysis.job.pins)
        shardings = self._annotations.shardings.keys()
        annotated = counted(len(shardings - self._annotations.pinned), "value")
        annotated += f" annotated, {pinned:,} pinned" if pinned else " annotated"
        if not self._analysis.is_propagated:
            return f"{annotated}. Propagation was not run."
        inferred = len(self._analysis.causes.times.keys() - shardings)
        wasteful = sum(f.code in (codes.PADDED, codes.REPLICATED) for f in self._result.findings)
        memory = f" {counted(wasteful, 'value wastes', 'values waste')} memory." if wasteful else ""
        if self._review and (idle := self._review.plan.idle_axes):
            memory += f" The plan does not use {listed([f'`{axis}`' for axis in idle])}."
        return f"{self._costs()}{memory} {annotated}, {inferred:,} inferred."

    def _costs(self) -> str:
        total, review = self._analysis.ledger.total, self._review
        if not total:
            return "No collectives are inserted."
        fixed = review.fixed.analysis.ledger.total if review else total
        forced = sum(root.total for root in self._roots)
        if fixed < total:
            rest = f", which falls {format_fall(total, fixed)} once that is fixed"
        elif forced == total:
            rest = ", all of it at ops where shardings conflict"
        else:
            rest = f", of which {format_bytes(forced)} is due to conflicts" if forced else ""
        return f"Each device receives {format_bytes(total)}{rest}."

    def assumption(self) -> str:
        job, count = self._analysis.job, self._annotations.device_count
        pins = [
            f"`{self._result.names.short(v)}` as `{format_short(self._annotations.shardings[v])}`"
            for v in job.pins
            if v in self._annotations.pinned
        ]
        sentences = [f"Pinned by you: {listed(pins)}."] if pins else []
        followers = self._annotations.pinned - job.pins.keys()
        if pins and self._analysis.is_partitioned:
            sentences = [PINS_COME_TOO_LATE]
        elif states := followers.intersection(job.graph.entry.parameters):
            sentences.append(
                f"The pins also apply to {counted(len(states), 'array')} of optimizer state."
            )
        if job.text(MESH):
            sentences.append(f"Using your mesh, {main_mesh(self._annotations)}.")
        if job.integer(DEVICES) not in (None, count):
            sentences.append(
                f"--devices is ignored, because the module's device count is already {count:,}."
            )
        return " ".join(sentences)


def format_fall(before: int, after: int) -> str:
    """`to 2 GiB`; or `by 6 MiB`, if the two amounts would look the same."""
    is_slight = format_bytes(before) == format_bytes(after)
    return f"by {format_bytes(before - after)}" if is_slight else f"to {format_bytes(after)}"
