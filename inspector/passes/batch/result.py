"""The batch pass's result."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from inspector.graph.dims import Dim
from inspector.passes.batch import codes
from inspector.passes.batch.analysis import BatchAnalysis
from inspector.passes.batch.diagnostics.findings import rejections
from inspector.passes.batch.diagnostics.phrases import format_batch_axis, output_name
from inspector.passes.batch.facts import BatchAxis, Dependence, Fault
from inspector.passes.batch.start.inputs import Axes, batch_options
from inspector.passes.exhibits import Category, CodeBlock, Exhibit, Tone
from inspector.passes.findings import Choice, Finding, Rejection, Severity, Step, Verdict
from inspector.passes.job import Job
from inspector.passes.pinning import PinButton, PinForm, SwitchRow
from inspector.passes.result import Json, Result
from inspector.wording import counted, listed, quoted

if TYPE_CHECKING:
    from inspector.passes.batch.against.exports import Export

_STATES = (
    Category("not batched", Tone.NEUTRAL),
    Category("error", Tone.FAULT),
    Category("downstream of an error", Tone.BROKEN),
    Category("unknown", Tone.UNKNOWN),
)
_UNBATCHED, _FAULT, _BROKEN, _UNKNOWN = range(len(_STATES))
_BADGES = {
    codes.REDUCED: "batch reduced",
    codes.MIXED: "rows mixed",
    codes.PICKED: "rows indexed",
    codes.CONFLICT: "conflict",
    codes.CUT: "batch split",
    codes.HARDCODED_BATCH: "hard-coded size",
    codes.CONTROL: "control flow",
    codes.NO_RULE: "no rule",
}


class BatchResult(Result):
    """The batch axis of every value, with the faults and the reason for each fact."""

    def __init__(
        self,
        job: Job,
        analysis: BatchAnalysis,
        findings: Iterable[Finding],
        axes: Axes,
        inferred: bool,
    ) -> None:
        self.own_findings = list(findings)
        """Its findings, without those on the file itself."""
        super().__init__(job, self.own_findings, rejections(analysis))
        self.job, self.analysis, self.axes = job, analysis, axes
        self.other_export: Export | None = None
        """The file that it was compared with."""
        self._propagation = analysis.propagation
        self._uniform_axes = analysis.uniformity.axes
        self._root_causes = analysis.root_causes
        self._inferred = inferred
        self._lead = ""
        self._remarks: tuple[str, ...] = ()
        self._further_json: Json = {}

    def amended(self, findings: Iterable[Finding], remark: str = "", **keys: object) -> BatchResult:
        """A copy with more findings, a further sentence in its summary, and more keys of JSON."""
        copy = self.with_findings([*self.own_findings, *findings])
        copy._remarks, copy._further_json = (*self._remarks, remark), self._further_json | keys
        return copy

    def with_findings(self, findings: Iterable[Finding], lead: str = "") -> BatchResult:
        """A copy with other findings. `lead` takes the place of the summary's main reason."""
        copy = BatchResult(self.job, self.analysis, findings, self.axes, self._inferred)
        copy._remarks, copy._further_json = self._remarks, self._further_json
        copy.other_export, copy._lead = self.other_export, lead or self._lead
        return copy

    def output_name(self, index: int) -> str:
        return output_name(self.job, index)

    def batch_axis(self, value: int) -> BatchAxis | None:
        """Where the value has the batch, unless it has none or is downstream of a fault."""
        declared, analysed = self.graph.types[value], self._propagation.graph.types[value]
        keeps_rank = declared is analysed or len(declared.shape or ()) == len(analysed.shape or ())
        if value in self._root_causes.cause_of or not keeps_rank:
            return None
        fact = self._propagation.facts[value]
        if isinstance(fact, BatchAxis):
            return fact if fact.axis >= 0 else None
        return self._uniform_axes[value][0] if value in self._uniform_axes else None

    def is_settled(self, value: int) -> bool:
        """Whether the value is downstream of no fault and of no unknown op."""
        return value not in self._root_causes.cause_of

    def headline(self) -> str:
        return f"Dynamic batching is {self.verdict}."

    def summary(self) -> str:
        return " ".join(filter(None, [self._lead or self._main_reason(), *self._remarks]))

    def _main_reason(self) -> str:
        if self.verdict is Verdict.ACCEPTED and self._root_causes.waived:
            return (
                "Apart from what you have allowed, each output row depends only on its own input "
                "row."
            )
        if self.verdict is Verdict.ACCEPTED:
            return "Each row of every output depends only on the same row of the batched inputs."
        reasons = [f for f in self.findings if f.severity is Severity.ERROR]
        reasons = reasons or [f for f in self.findings if f.undecided]
        gist = reasons[0].gist
        if len(reasons) == 1:
            return f"One cause: {gist}." if gist else reasons[0].message
        return f"{len(reasons):,} causes. The first: {f'{gist}.' if gist else reasons[0].message}"

    def assumption(self) -> str:
        clauses = []
        if self._inferred and self.axes:
            by_axis: dict[int, list[str]] = {}
            for value, axis in sorted(self.axes.items()):
                by_axis.setdefault(axis, []).append(f"`{self.names.short(value)}`")
            clauses += [
                f"{listed(names)} {'are' if len(names) > 1 else 'is'} batched on axis {axis}"
                for axis, names in by_axis.items()
            ]
        if self.job.pins:
            clauses.append(f"you have pinned {counted(len(self.job.pins), 'value')}")
        return f"Assumed: {'; '.join(clauses)}." if clauses else ""

    def extra_json(self) -> Json:
        entry = self.graph.entry
        return {
            "inputs": [self.marked_axis(value) for value in entry.parameters],
            "outputs": [self.marked_axis(value) for value in entry.results],
            "inferred": self._inferred,
            **self._further_json,
        }

    @cached_property
    def categories(self) -> Sequence[Category]:
        rank = max((len(type_.shape or ()) for type_ in set(self.graph.types)), default=0)
        return [*_STATES, *(Category(f"batch on axis {a}", Tone.SERIES, a) for a in range(rank))]

    @cached_property
    def colours(self) -> Sequence[int]:
        return [self._colour(value) for value in range(len(self.graph.types))]

    def _colour(self, value: int) -> int:
        if cause := self._root_causes.cause_of.get(value):
            if cause.is_unknown:
                return _UNKNOWN
            return _BROKEN if value in self._root_causes.reached_from else _FAULT
        batch = self.batch_axis(value)
        return len(_STATES) + batch.axis if batch else _UNBATCHED

    def badge(self, value: int) -> str:
        badge = self._badge(value)
        return f"pin {badge or 'none'}" if value in self.job.pins else badge

    def _badge(self, value: int) -> str:
        if fault := self._fault_at(value):
            return _BADGES[fault.code]
        batch = self.batch_axis(value)
        if batch is None:
            return "batch size" if self._propagation.facts[value] is Dependence.SIZE else ""
        merged = "" if batch.multiplier == 1 else f" ×{batch.multiplier or '?'}"
        return f"axis {batch.axis}{merged}"

    def marked_axis(self, value: int) -> int | None:
        batch = self.batch_axis(value)
        return batch.axis if batch else None

    def describe(self, value: int) -> str:
        name = f"`{self.names.short(value)}`"
        if fault := self._fault_at(value):
            return self._diagnosis(self.graph.producer[value], fault)
        if cause := self._root_causes.cause_of.get(value):
            culprit = f"`{self.names.short_of_node(cause.node)}`"
            if cause.is_unknown:
                return f"{name} is downstream of {culprit}, which has no batching rule."
            return f"{name} is downstream of the error at {culprit}."
        pinned = ", because you pinned it" if value in self.job.pins else ""
        if batch := self.batch_axis(value):
            return f"{name} has the batch on {format_batch_axis(batch)}{pinned}."
        if pinned:
            return f"{name} is not batched{pinned}."
        if self._propagation.facts[value] is Dependence.SIZE:
            return f"{name} is computed from the batch size."
        if self.graph.producer[value] not in self.graph.entry.nodes:
            return f"{name} is in a function that the entry function does not call."
        return f"{name} does not depend on the batched inputs."

    def fact_json(self, value: int) -> Json:
        batch, colour = self.batch_axis(value), self._colour(value)
        multiplier = batch.multiplier if batch else None
        states = {_FAULT: "broken", _BROKEN: "broken", _UNKNOWN: "unknown", _UNBATCHED: "unbatched"}
        return {
            "axis": batch.axis if batch else None,
            "multiplier": multiplier if isinstance(multiplier, int) else None,
            "state": states.get(colour, "batched"),
        }

    def tuple_json(self, node: int, leaves: Sequence[int]) -> Json:
        return {"axis": None, "multiplier": None, "state": None}

    def details(self, node: int) -> Sequence[Exhibit]:
        return [CodeBlock("Rule", rule)] if (rule := self.job.rules.text(node)) else []

    def rule(self, node: int) -> str:
        return quoted(self.job.rules.text(node))

    def pin_form(self, value: int) -> PinForm | None:
        shape, present = self.graph.types[value].shape or (), self.marked_axis(value)
        switches = [
            PinButton(f"axis {axis}", str(axis), axis == present)
            for axis, extent in enumerate(shape)
            if axis == present or self._could_hold_batch(value, extent)
        ]
        switches.append(PinButton("none", "none", self._colour(value) == _UNBATCHED))
        return PinForm("batch axis", [SwitchRow("", switches)])

    def _could_hold_batch(self, value: int, extent: Dim) -> bool:
        """False if `extent` is known not to be a multiple of the other inputs' batch size."""
        others = (self.batch_axis(other) for other in self.axes if other != value)
        size = next((batch.size for batch in others if batch), None)
        return not (isinstance(size, int) and isinstance(extent, int) and size and extent % size)

    def choices(self, value: int) -> Sequence[Choice]:
        others = {v: axis for v, axis in self.axes.items() if v != value}
        rank = len(self.graph.types[value].shape or ())
        choices = [
            Choice(f"axis {axis}", batch_options(self.job, self._axes_with(value, axis, others)))
            for axis in range(rank)
        ]
        # With no input named the pass would infer them again, so the last one cannot be unset.
        return [*choices, Choice("none", batch_options(self.job, others))] if others else choices

    def _axes_with(self, value: int, axis: int, others: Axes) -> Axes:
        """The chosen axis, plus the other inputs whose batch axis has the same size."""
        shapes = {v: self.graph.types[v].shape or () for v in (value, *others)}
        size = shapes[value][axis]
        return {value: axis} | {v: a for v, a in others.items() if shapes[v][a] == size}

    def explain(self, rejection: Rejection) -> str:
        assert isinstance(rejection.detail, Fault)
        return self._diagnosis(rejection.target, rejection.detail)

    def _diagnosis(self, node: int, fault: Fault) -> str:
        from inspector.passes.batch.diagnostics.diagnose import diagnose

        return diagnose(self._propagation, node, fault).message

    def explain_edge(self, source: int, target: int) -> str:
        outputs = self.graph.outputs[target]
        if target in self._propagation.faults or not outputs or self.batch_axis(source) is None:
            return super().explain_edge(source, target)
        return f"{self.describe(source)} {self.step(outputs[0]).message}"

    def why(self, value: int) -> Sequence[Step]:
        steps = {value: (step := self.step(value))}
        while step.source is not None and step.source not in steps:
            # In a loop, the values before a fault are also after it. Show their earlier facts.
            is_upstream = step.value not in self._root_causes.reached_from
            step = self._step(step.source, shows_faults=not is_upstream)
            steps[step.value] = step
        return list(reversed(steps.values()))

    def step(self, value: int) -> Step:
        return self._step(value, shows_faults=True)

    def _step(self, value: int, shows_faults: bool) -> Step:
        name, fact = f"`{self.names.short(value)}`", self._propagation.facts[value]
        source = self._propagation.predecessors[value]
        if value in self._propagation.given:
            how = "pinned" if value in self.job.pins else "assumed" if self._inferred else "given"
            how = how if value in (*self.axes, *self.job.pins) else "as in the other export"
            if isinstance(fact, BatchAxis):
                return Step(value, f"{name} is batched on {format_batch_axis(fact)} ({how}).")
            return Step(value, f"{name} is not batched ({how}).")
        if shows_faults and value in self._root_causes.reached_from:
            earlier = self._root_causes.reached_from[value]
            return Step(value, self.describe(value), earlier, routine=True)
        if self._fault_at(value):
            return Step(value, self.describe(value), source)
        if value in self._uniform_axes:
            batch, user = self._uniform_axes[value]
            message = (
                f"{name} is the same in every row, so it counts as batched on "
                f"{format_batch_axis(batch)}."
            )
            return Step(value, message, user)
        before = None if source is None else self._propagation.facts[source]
        if not isinstance(fact, BatchAxis):
            return Step(value, self.describe(value), source if fact else None)
        where = format_batch_axis(fact)
        if isinstance(before, BatchAxis) and format_batch_axis(before) == where:
            return Step(value, f"{name} keeps the batch on {where}.", source, routine=True)
        if isinstance(before, BatchAxis) and before.axis != fact.axis:
            was = format_batch_axis(before)
            return Step(value, f"{name} moves the batch from {was} to {where}.", source)
        return Step(value, f"{name} has the batch on {where}.", source)

    def trace(self) -> Sequence[int]:
        facts, broken = self._propagation.facts, self._root_causes.cause_of
        reached = [value for value, fact in enumerate(facts) if fact or value in broken]
        return reached + [v for v in self._uniform_axes if not facts[v] and v not in broken]

    def _fault_at(self, value: int) -> Fault | None:
        causes = self._root_causes
        is_origin = value in causes.cause_of and value not in causes.reached_from
        return self._propagation.faults.get(self.graph.producer[value]) if is_origin else None
