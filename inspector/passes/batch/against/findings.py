"""Runs the batch pass on two exports, and reports what only both together show."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from inspector.errors import OptionError
from inspector.graph.types import holds_floats
from inspector.ops.definition import Trait
from inspector.ops.registry import has_trait
from inspector.ops.shapes import replaced
from inspector.passes.batch import codes
from inspector.passes.batch.against.differences import SizeUse, SizeUseFinder
from inspector.passes.batch.against.exports import Export, ExportPair, paired_exports
from inspector.passes.batch.facts import BatchAxis
from inspector.passes.batch.result import BatchResult
from inspector.passes.batch.sound import run_sound_policy
from inspector.passes.batch.start.inputs import batch_options, named_axes
from inspector.passes.findings import FileInMemory, Finding, Severity
from inspector.passes.job import Job
from inspector.wording import counted

_ROUNDS_OF_SETTLING = 3
"""An axis that is settled may contradict one further on, which was only right by a guess."""


def run_against(job: Job, source: Path | FileInMemory) -> BatchResult:
    own, other = paired_exports(job, source)
    named = named_axes(job)
    if named and named != own.axes:
        value = min(value for value, _ in named.items() ^ own.axes.items())
        axis = f"on axis {own.axes[value]}" if value in own.axes else "on no axis"
        raise OptionError(
            f"`{job.names.short(value)}` differs from that of {other.name} {axis}, which is not "
            "what --batch says. Leave --batch out: the two files show which inputs are batched."
        )
    result, other_result = _result_of(own), _result_of(other)
    known: dict[int, int] = {}
    for _ in range(_ROUNDS_OF_SETTLING if own.size == 1 else 0):
        if not (settled := _settled_guesses(result, own, other, other_result)):
            break
        known |= settled
        result = _result_of(own, known)
    result = result.with_findings(f for f in result.own_findings if not _is_settled_by(other, f))
    if own.size > other.size:
        finder = SizeUseFinder(ExportPair(own, other), result)
    else:
        finder = SizeUseFinder(ExportPair(other, own), other_result)
    # At a batch of 1 the analysis guesses, so what it finds only there says little.
    findings = [*_hidden_faults(result, own, other, other_result)] if other.size > 1 else []
    findings += _size_findings(finder, result, own, other)
    if not any(finding.severity is Severity.ERROR for finding in [*findings, *result.findings]):
        findings += _other_ops(result, own, other, other_result)
    findings += _other_weights(finder, other)
    result.other_export = other
    remark = f"It was compared with {other.name}, whose batch is {other.size}."
    return result.amended(findings, remark, against={"file": other.name, "batch_size": other.size})


def _is_settled_by(other: Export, finding: Finding) -> bool:
    """Whether a second export answers the finding. One at batch 1 cannot decide a verdict."""
    is_doubt = finding.code in (codes.GUESSED, codes.ONE_ROW)
    return is_doubt and not (finding.undecided and other.size == 1)


def _result_of(export: Export, known: dict[int, int] | None = None) -> BatchResult:
    job = export.job
    options = {**job.options, **batch_options(job, export.axes)}
    return run_sound_policy(replace(job, options=options), known or {})


def _settled_guesses(
    result: BatchResult, own: Export, other: Export, other_result: BatchResult
) -> dict[int, int]:
    """By value, the batch axis that the larger export shows, where a batch of 1 leaves doubt."""
    graph, settled = own.job.graph, {}
    other_facts = other_result.analysis.propagation.facts
    for value, fact in enumerate(result.analysis.propagation.facts):
        partner = None if graph.module.is_resizable else own.partner_of(value, other)
        if fact is None or partner is None or not other_result.is_settled(partner):
            continue
        batch = other_facts[partner]
        if not isinstance(batch, BatchAxis) or batch.outer != 1:
            continue
        shape = other.job.graph.types[partner].shape or ()
        is_right = isinstance(fact, BatchAxis) and fact.axis == batch.axis and not fact.guessed
        fits = graph.types[value].shape == replaced(shape, {batch.axis: batch.inner})
        if fits and batch.inner == 1 and not is_right:
            settled[value] = batch.axis
    return settled


def _hidden_faults(
    result: BatchResult, own: Export, other: Export, other_result: BatchResult
) -> Iterator[Finding]:
    """What is wrong with the other export, and does not show at this batch size."""
    seen = [f for f in result.findings if f.severity is Severity.ERROR or f.undecided]
    for finding in other_result.findings:
        node = None if finding.node is None else other.partners[finding.node]
        is_seen = any(f.node == node or (node is None and f.code is finding.code) for f in seen)
        if (finding.severity is Severity.ERROR or finding.undecided) and not is_seen:
            source = None if finding.node is None else other.job.graph.source(finding.node)
            where = f", from {source}" if source and node is None else ""
            yield Finding(
                finding.code,
                finding.severity,
                node,
                f"In {other.name}, at a batch of {other.size}{where}: {finding.message}",
                finding.help,
                path=_path(result, node),
                undecided=finding.undecided,
                gist=finding.gist and f"at a batch of {other.size}, {finding.gist}",
            )


def _size_findings(
    finder: SizeUseFinder, result: BatchResult, own: Export, other: Export
) -> Iterator[Finding]:
    """One for each line of the model, or failing that for each pair of numbers."""
    larger = max(own, other, key=lambda export: export.size)
    graph = larger.job.graph
    alike: dict[object, list[SizeUse]] = {}
    for use in finder.uses():
        alike.setdefault(graph.source(use.node) or (use.own, use.other), []).append(use)
    for use, *copies in alike.values():
        node = use.node if larger is own else other.partners[use.node]
        more = len({copy.node for copy in copies} - {use.node})
        yield Finding(
            codes.SIZE_AS_NUMBER,
            Severity.ERROR,
            node,
            _describe(use, larger, other if larger is own else own, larger is own or node is None),
            codes.SIZE_AS_NUMBER.fix,
            path=_path(result, node),
            consequence=f"The same happens at {counted(more, 'other op')}." if more else "",
            gist=_gist(own, node),
        )


def _gist(own: Export, node: int | None) -> str:
    subject = "the model" if node is None else f"`{own.job.names.short_of_node(node)}`"
    return f"{subject} uses the batch size as a number"


def _describe(use: SizeUse, larger: Export, smaller: Export, names_larger: bool) -> str:
    def name(node: int) -> str:
        partner = None if names_larger else larger.partners[node]
        export, node = (larger, node) if partner is None else (smaller, partner)
        return f"`{export.job.names.short_of_node(node)}`"

    there = f"`{use.other}`" if use.other else "no such op"
    effect = (
        "A row's result then depends on how many others are in its batch."
        if use.loop is None
        else f"That decides how often the loop {name(use.loop)} runs, so a row's result depends "
        "on how many others are in its batch."
    )
    return (
        f"{name(use.node)} {use.subject} `{use.own}` at a batch of {larger.size}, where a batch of "
        f"{smaller.size} has {there}. {effect}"
    )


def _other_ops(
    result: BatchResult, own: Export, other: Export, other_result: BatchResult
) -> Iterator[Finding]:
    """Report arithmetic on the rows that only one export has. Python code chose it by the size."""
    here, there = _arithmetic(result), _arithmetic(other_result)
    kinds = [kind for kind in here | there if len(here.get(kind, ())) != len(there.get(kind, ()))]
    if not kinds:
        return
    surplus = [len(here.get(kind, ())) - len(there.get(kind, ())) for kind in kinds]
    step = own.size - other.size
    is_unrolled = min(own.size, other.size) > 1 and all(n * step > 0 == n % step for n in surplus)
    nodes = here.get(kinds[0], [])
    node = next((n for n in nodes if own.partners[n] is None), next(iter(nodes), None))
    opcode = (own if nodes else other).job.graph.ops[(nodes or there[kinds[0]])[0]].short_opcode
    counts = (
        f"The rows go through {counted(len(nodes), f'`{opcode}` op')} here, and through "
        f"{len(nodes) - surplus[0]:,} in {other.name}."
    )
    if is_unrolled:
        message = f"{counts} A loop in the model seems to run once for each row of the batch."
        code, severity = codes.SIZE_AS_NUMBER, Severity.ERROR
    else:
        message = f"{counts} The check cannot tell whether the two compute the same result."
        code, severity = codes.EXPORTS_DIFFER, Severity.WARNING
    fix = f"Look in the model for an `if` or a loop on the batch size. {codes.EXPORTS_DIFFER.fix}"
    yield Finding(
        code, severity, node, message, fix, _path(result, node), undecided=not is_unrolled
    )


def _arithmetic(result: BatchResult) -> dict[str, list[int]]:
    """By kind, the nodes that compute floats from the rows, which an exporter has to keep."""
    graph, found = result.graph, dict[str, list[int]]()
    facts = result.analysis.propagation.facts
    for node in graph.entry.nodes:
        op, outputs = graph.ops[node], graph.outputs[node]
        computes = has_trait(op, Trait.ELEMENTWISE | Trait.CONTRACTION) and op.kind != "select"
        gives_floats = outputs and facts[outputs[0]] and holds_floats(graph.types[outputs[0]])
        if computes and gives_floats and not has_trait(op, Trait.MOVES_DATA):
            kind = "contraction" if has_trait(op, Trait.CONTRACTION) else op.kind
            found.setdefault(kind, []).append(node)
    return found


def _other_weights(finder: SizeUseFinder, other: Export) -> Iterator[Finding]:
    if finder.constants.has_other_weights:
        code = codes.EXPORTS_DIFFER
        message = (
            f"The weights of {other.name} differ from this file's, so a constant is reported only "
            "if it changes in proportion to the batch size."
        )
        yield Finding(code, Severity.WARNING, None, message, code.fix)


def _path(result: BatchResult, node: int | None) -> list[int]:
    values = () if node is None else result.graph.outputs[node][:1]
    return [step for value in values for step in result.analysis.propagation.paths.path_to(value)]
