"""The default policy, `sound`: infers the batched inputs, runs the analysis, and reports."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from inspector.passes.batch.analysis import BatchAnalysis, analyse, passes_cleanly
from inspector.passes.batch.codes import GUESSED
from inspector.passes.batch.diagnostics.findings import (
    ambiguous_output_findings,
    declared_size_findings,
    one_row_findings,
    other_findings,
)
from inspector.passes.batch.diagnostics.outputs import OutputChecker
from inspector.passes.batch.diagnostics.row_numbers import assumption_findings
from inspector.passes.batch.result import BatchResult
from inspector.passes.batch.start.infer import infer_axes, inputs_aligned_with_batch
from inspector.passes.batch.start.inputs import Axes, batch_options, named_axes, pinned_axes
from inspector.passes.findings import Choice, Finding, Severity
from inspector.passes.job import ALLOW, Job
from inspector.wording import shell_word

_ROUNDS_OF_INFERENCE = 3


def run_sound_policy(job: Job, known_axes: Axes | None = None) -> BatchResult:
    """`known_axes` are those of values whose batch axis another export has shown."""
    axes, pins = named_axes(job), {**(known_axes or {}), **pinned_axes(job)}
    inferred = not axes
    if inferred:
        axes = infer_axes(job)
    # Allowed faults are found like any others at first, to learn which are copies of one.
    strict = replace(job, options={**job.options, ALLOW.name: ()}) if job.waivers else job
    analysis = analyse(strict, axes, pins)
    for _ in range(_ROUNDS_OF_INFERENCE if inferred else 0):
        aligned = inputs_aligned_with_batch(job, analysis, axes)
        if not (more := {value: axis for value, axis in aligned.items() if value not in pins}):
            break
        axes |= more
        analysis = analyse(strict, axes, pins)
    while implied := _implied_waivers(job, analysis):
        job = replace(job, options={**job.options, ALLOW.name: (*job.texts(ALLOW), *implied)})
        analysis = analyse(job, axes, pins)
    return sound_result(job, analysis, axes, inferred, has_pins=bool(pins))


def sound_result(
    job: Job, analysis: BatchAnalysis, axes: Axes, inferred: bool = False, has_pins: bool = False
) -> BatchResult:
    """The findings of an analysis, with a remedy if other batch axes would be accepted."""
    findings: list[Finding] = []
    if analysis.root_causes.causes or analysis.root_causes.waived:
        from inspector.passes.batch.diagnostics.faults import fault_findings, waived_findings

        findings += (*fault_findings(job, analysis), *waived_findings(analysis))
    findings += [
        *other_findings(analysis),
        *assumption_findings(analysis),
        *ambiguous_output_findings(job, analysis, axes),
    ]
    if not any(f.severity is Severity.ERROR or f.undecided for f in findings):
        findings += declared_size_findings(job, axes)
        findings += one_row_findings(job, axes)
        findings += _warn_of_leading_axis(job, axes) if inferred and not has_pins else ()
    findings += OutputChecker(job, analysis, axes).findings()
    errors = [index for index, f in enumerate(findings) if f.severity is Severity.ERROR]
    is_literal = any(fault.is_literal for fault in analysis.propagation.faults.values())
    if errors and not has_pins and not is_literal:
        missing = inputs_aligned_with_batch(job, analysis, axes)
        guesses: list[Axes] = [{**axes, **missing}] if missing else []
        guesses += _other_axes(job, axes) if inferred else ()
        if passing := next((guess for guess in guesses if passes_cleanly(job, guess)), None):
            first = errors[0]
            findings[first] = _with_remedy(job, findings[first], passing, is_new=not missing)
    return BatchResult(job, analysis, findings, axes, inferred)


def _implied_waivers(job: Job, analysis: BatchAnalysis) -> list[str]:
    """`--allow` for each fault behind an allowed finding, which may stand for several."""
    if not job.waivers:
        return []
    from inspector.passes.batch.diagnostics.mistakes import mistakes

    propagation, outputs = analysis.propagation, job.graph.outputs
    allowed = (
        m for m in mistakes(job, analysis) if job.waivers.covers(m.diagnosis.code, m.cause.node)
    )
    nodes = (node for m in allowed for node in (m.cause.node, *m.copies, *m.later))
    places = {
        node: job.names.unique(outputs[node][0]) if outputs[node] else job.graph.ops[node].opcode
        for node in nodes
    }
    texts = (f"{propagation.faults[node].code.name}:{place}" for node, place in places.items())
    is_first_round = not propagation.job.waivers
    return [text for text in texts if is_first_round or text not in job.texts(ALLOW)]


def _warn_of_leading_axis(job: Job, axes: Axes) -> Iterator[Finding]:
    """Warn if inference passed over an axis 0 that leads every output and would be rejected.

    A scan over a batch-major input looks just like one over a time-major input.
    """
    graph = job.graph
    leading = {(graph.types[value].shape or ())[:1] for value in graph.entry.results}
    for value, axis in axes.items():
        shape = graph.types[value].shape or ()
        could_lead = axis and isinstance(shape[axis], int) and leading == {shape[:1]}
        if could_lead and not passes_cleanly(job, {value: 0}):
            message = (
                f"Axis 0 of `{job.names.short(value)}` (`{graph.types[value]}`) was not assumed "
                "to be the batch, although every output has that size on its first axis. If it "
                "is the batch, the graph is not accepted."
            )
            flags, options = _flags(job, {value: 0})
            fix = f"If axis 0 is the batch, say so with `{flags}` to see the cause."
            node, remedy = graph.producer[value], Choice(f"Try {flags}", options)
            yield Finding(GUESSED, Severity.WARNING, node, message, fix, [value], remedy=remedy)
            return


def _flags(job: Job, axes: Axes) -> tuple[str, dict[str, tuple[str, ...]]]:
    options = batch_options(job, axes)
    texts = (shell_word(text) for given in options.values() for text in given)
    return " ".join(f"--batch {text}" for text in texts), options


def _other_axes(job: Job, axes: Axes) -> Iterator[Axes]:
    """The same inputs, with the batch on each other axis that they all have at one size."""
    shapes = [job.graph.types[value].shape or () for value in axes]
    for axis in range(min(map(len, shapes), default=0)):
        sizes = {shape[axis] for shape in shapes}
        if axis not in axes.values() and len(sizes) == 1 and 0 not in sizes:
            yield dict.fromkeys(axes, axis)


def _with_remedy(job: Job, finding: Finding, axes: Axes, is_new: bool) -> Finding:
    flags, options = _flags(job, axes)
    remark = f" The batch axis was only assumed: with `{flags}` the graph is accepted."
    help_ = finding.help + remark if is_new else finding.help
    return replace(finding, help=help_, remedy=Choice(f"Try {flags}", options))
