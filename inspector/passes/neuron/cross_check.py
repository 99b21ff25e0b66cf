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
from inspector.passes.findings import Finding, Severity, Verdict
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
        yield from self._disagreeing_seeds()

    def _wrong_io_axes(self) -> Iterator[Finding]:
        diagnostics, decision = self._diagnostics, self._diagnostics.decision
        for op in decision.io_ops:
            for value in diagnostics.values([op]):
                claimed = decision.axes[op].axis
                if self.sound.is_settled(value) and self.sound.marked_axis(value) != claimed:
                    message = f"Neuron splits {diagnostics.name(op)} along dimension {claimed}."
                    yield Finding(
                        codes.WRONGLY_ACCEPTED,
                        Severity.WARNING,
                        diagnostics.node(op),
                        f"{message} But {self.sound.describe(value)}",
                        "Give every input and output the batch on dimension 0.",
                        [step.value for step in self.sound.why(value)],
                    )

    def _disagreeing_seeds(self) -> Iterator[Finding]:
        diagnostics = self._diagnostics
        for seed in diagnostics.decision.seeds:
            for value in diagnostics.values([seed]):
                if self.sound.is_settled(value) and self.sound.marked_axis(value) != 0:
                    claim = (
                        f"Neuron assumes that dimension 0 of {diagnostics.name(seed)} is the batch."
                    )
                    yield Finding(
                        codes.SEED_DISAGREES,
                        Severity.WARNING,
                        diagnostics.node(seed),
                        f"{claim} But {self.sound.describe(value)}",
                        codes.SEED_DISAGREES.fix,
                        [value],
                    )
