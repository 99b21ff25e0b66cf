"""Checks Neuron's decision against the sound batch analysis. Users see a "second opinion"."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from inspector.graph.ir import Op
from inspector.passes.batch import BATCH
from inspector.passes.batch import codes as sound_codes
from inspector.passes.batch.result import BatchResult
from inspector.passes.batch.sound import run_sound_policy
from inspector.passes.batch.start.inputs import batch_options
from inspector.passes.findings import Code, Finding, Severity, Verdict
from inspector.passes.job import Job
from inspector.passes.neuron import codes
from inspector.passes.neuron.findings import NeuronDiagnostics


class CrossCheck:
    """The sound analysis of a graph, compared with what Neuron decided."""

    def __init__(self, job: Job, diagnostics: NeuronDiagnostics) -> None:
        self._diagnostics = diagnostics
        self._accepted = diagnostics.decision.reason is None
        self.sound: BatchResult = run_sound_policy(self._sound_job(job))
        self._wrong_axes = list(self._wrong_io_axes()) if self._accepted else []

    def _sound_job(self, job: Job) -> Job:
        """The job to check. Where Neuron accepts, every input is batched on dimension 0.

        It is a copy, so that the problems which the rules find stay out of Neuron's verdict.
        """
        types = job.graph.types
        leading = {v: shape[0] for v in job.graph.entry.parameters if (shape := types[v].shape)}
        if not self._accepted or job.texts(BATCH) or not leading:
            return replace(job)
        # An input whose leading size is not the first's is then found to be on the wrong axis.
        batch_size = next(iter(leading.values()))
        axes = {value: 0 for value, size in leading.items() if size == batch_size}
        return replace(job, options={**job.options, **batch_options(job, axes)})

    def weights(self) -> set[Op]:
        """The inputs that have no batch axis, if some other input has one."""
        diagnostics = self._diagnostics
        unbatched = {
            op
            for op in diagnostics.decision.inputs
            if all(self.sound.marked_axis(value) is None for value in diagnostics.leaves(op))
        }
        return unbatched if len(unbatched) < len(diagnostics.decision.inputs) else set()

    def sentence(self) -> str:
        sound = self.sound
        if sound.verdict is Verdict.ACCEPTED:
            if self._wrong_axes:
                return f"Neuron accepts this, but on the wrong axis. {self._wrong_axes[0].message}"
            if self._accepted:
                return "The sound analysis agrees."
            return "Neuron rejects this, but it is batchable."
        first = sound.findings[0]
        reason = first.gist or first.message.removesuffix(".")
        if sound.verdict is Verdict.UNDECIDED:
            return f"It is not known whether Neuron is right: {reason[:1].lower()}{reason[1:]}."
        if not self._accepted:
            return f"The sound analysis rejects it too: {reason}."
        name = "" if first.node is None else sound.names.short_of_node(first.node)
        problem = (
            "the batch size is hard-coded"
            if first.code is sound_codes.HARDCODED_BATCH
            else "rows mix"
        )
        return f"Neuron accepts this, but {problem} at `{name}`." if name else first.message

    def findings(self) -> Iterator[Finding]:
        """Warnings and notes only, since the verdict is Neuron's alone."""
        sound = self.sound
        errors = [finding for finding in sound.findings if finding.severity is Severity.ERROR]
        if self._accepted:
            for error in errors:
                yield replace(
                    error, code=codes.WRONGLY_ACCEPTED, severity=Severity.WARNING, remedy=None
                )
        elif sound.verdict is Verdict.ACCEPTED:
            message = f"{self.sentence()} {sound.summary()}"
            code = codes.WRONGLY_REJECTED
            yield Finding(code, Severity.NOTE, None, message, code.fix)
        yield from self._wrong_axes
        for seed in self._diagnostics.decision.seeds:
            if (value := self._value_not_on(seed, 0)) is not None:
                name, code = self._diagnostics.name(seed), codes.SEED_DISAGREES
                claim = f"Neuron assumes that dimension 0 of {name} is the batch."
                yield self._disagreement(code, claim, code.fix, value, [value])

    def _wrong_io_axes(self) -> Iterator[Finding]:
        decision = self._diagnostics.decision
        for op in decision.io_ops:
            axis = decision.axes[op].axis
            if (value := self._value_not_on(op, axis)) is not None:
                claim = f"Neuron splits {self._diagnostics.name(op)} along dimension {axis}."
                fix = "Give every input and output the batch on dimension 0."
                path = [step.value for step in self.sound.why(value)]
                yield self._disagreement(codes.WRONGLY_ACCEPTED, claim, fix, value, path)

    def _value_not_on(self, op: Op, axis: int) -> int | None:
        """The op's first value, if the sound analysis shows that this axis is not its batch."""
        settled = filter(self.sound.is_settled, self._diagnostics.values([op]))
        return next((value for value in settled if self.sound.marked_axis(value) != axis), None)

    def _disagreement(
        self, code: Code, claim: str, fix: str, value: int, path: list[int]
    ) -> Finding:
        message = f"{claim} But {self.sound.describe(value)}"
        return Finding(code, Severity.WARNING, self.sound.graph.producer[value], message, fix, path)
