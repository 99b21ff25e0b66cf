"""Says whether `rebatch` can repair a model that was traced at one batch size.

The only way to know is to try, so the repair is made in memory and thrown away.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from inspector.errors import InspectorError, OptionError
from inspector.graph.dims import mentions_batch
from inspector.passes.batch.interface import BATCH, BatchResult, codes, declared_size
from inspector.passes.findings import Finding, Severity, Verdict
from inspector.passes.job import ALLOW, RULE
from inspector.rewrite.errors import NotBatchableError
from inspector.rewrite.request import RebatchRequest
from inspector.wording import capitalised, counted, shell_word

_EXPORT_AGAIN = "export the model with a dynamic batch axis"
_MOST_OPS_TRIED = 20_000
_BINARY_START = b"\x08"
"""The tag of `ir_version`, which is the first field of a binary model."""


def with_repair_advice(request: RebatchRequest) -> BatchResult:
    """The request's result, with the diagnosis of a fixed batch size first in its summary."""
    result, findings = request.result, request.result.own_findings
    is_fixed = declared_size(result.job, result.axes) is not None
    is_rejected = result.verdict is Verdict.REJECTED and is_fixed
    if not (is_rejected or any(finding.shares_fix for finding in findings)):
        return result
    if request.file.format != "onnx" or not _is_worth_trying(result):
        lead = f"{_diagnosis(result, findings)}." if _has_only_fixed_sizes(findings) else ""
        return result.with_findings(_with_fix(findings, _EXPORT_AGAIN), lead)
    try:
        if not _needs_no_repair(request):
            from inspector.rewrite.onnx.rebatch import repaired  # NumPy is slow to import.

            repaired(request, "batch")
    except InspectorError as refusal:
        return _not_repairable(result, refusal)
    return _repairable(result, _command(request))


def _is_worth_trying(result: BatchResult) -> bool:
    """`rebatch` takes no pins, and knows nothing of what a run or a second export has shown."""
    errors = (finding for finding in result.findings if finding.severity is Severity.ERROR)
    are_own = all(f.node in result.analysis.propagation.faults for f in errors)
    return are_own and not result.job.pins and len(result.graph.ops) <= _MOST_OPS_TRIED


def _needs_no_repair(request: RebatchRequest) -> bool:
    """Whether only the declared sizes of a binary model are to change, which cannot fail."""
    graph, content = request.result.graph, request.file.content
    is_binary = request.file.is_listing and (content is None or content.startswith(_BINARY_START))
    sizes = (size for value in graph.entry.parameters for size in graph.types[value].shape or ())
    has_faults = bool(request.result.analysis.propagation.faults)
    return is_binary and not has_faults and not any(map(mentions_batch, sizes))


def _has_only_fixed_sizes(findings: list[Finding]) -> bool:
    errors = [finding for finding in findings if finding.severity is Severity.ERROR]
    return bool(errors) and all(error.shares_fix for error in errors)


def _repairable(result: BatchResult, command: str) -> BatchResult:
    """Then every fault, whatever it looks like, comes from the fixed size."""
    faults = result.analysis.propagation.faults
    findings = [
        replace(f, shares_fix=True) if f.node in faults and f.gist else f
        for f in result.own_findings
    ]
    findings.sort(key=lambda finding: finding.code is not codes.HARDCODED_BATCH)
    lead = ""
    if result.verdict is Verdict.REJECTED:
        lead = f"{_diagnosis(result, findings)}. `rebatch` can repair it."
    return result.with_findings(_with_fix(findings, f"run `{command}`; or {_EXPORT_AGAIN}"), lead)


def _not_repairable(result: BatchResult, refusal: InspectorError) -> BatchResult:
    findings = list(result.own_findings)
    remaining = refusal.remaining if isinstance(refusal, NotBatchableError) else None
    uncured = [*_uncured(result, remaining)] if remaining else []
    nodes = {finding.node for finding in uncured}
    findings = [*uncured, *(f for f in findings if not (f.gist and f.node in nodes))]
    if result.verdict is not Verdict.REJECTED or not any(f.shares_fix for f in findings):
        return result.with_findings(_with_fix(findings, _EXPORT_AGAIN))
    others = [f for f in findings if f.severity is Severity.ERROR and not f.shares_fix]
    if others:
        first = others[0].gist or others[0].message.removesuffix(".")
        reason = f"Making it dynamic would not be enough, so `rebatch` cannot repair it: {first}."
    else:
        reason = f"`rebatch` cannot repair it. {_sentence(str(refusal))}"
    lead = f"{_diagnosis(result, findings)}. {reason}".strip()
    return result.with_findings(_with_fix(findings, _EXPORT_AGAIN), lead)


def _uncured(result: BatchResult, remaining: BatchResult) -> Iterator[Finding]:
    """The faults that outlast the repair, as errors at the nodes of the file as it is."""
    own = {finding.node: finding for finding in result.own_findings if finding.gist}
    for left in remaining.findings:
        if left.severity is not Severity.ERROR or left.shares_fix or left.value is None:
            continue
        try:
            value = result.names.find(remaining.names.plain(left.value))
        except OptionError:  # It is in an op that the repair wrote.
            continue
        node = result.graph.producer[value]
        path = [step.value for step in result.why(value)]
        if (known := own.get(node)) is None:
            yield replace(left, node=node, value=value, path=path, other_path=(), copies=())
        elif known.severity is Severity.ERROR:
            yield known
        else:
            yield replace(known, severity=Severity.ERROR, consequence=left.consequence)


def _diagnosis(result: BatchResult, findings: list[Finding]) -> str:
    ops = result.graph.ops
    nodes = (
        n for f in findings if f.shares_fix and f.node is not None for n in (f.node, *f.copies)
    )
    count = counted(len({ops[node] for node in nodes}), "op")
    if (size := declared_size(result.job, result.axes)) is None:
        return f"Its inputs take any batch size, but one size is hard-coded in {count}"
    return f"It was traced at batch {size}, and that size is hard-coded in {count}"


def _command(request: RebatchRequest) -> str:
    """With the options that the trial had, since without them it might end otherwise."""
    words = ["graph-inspector", "rebatch", "FILE", "--size", "batch", "-o", "OUT"]
    job = replace(request.result.job, options=request.options)
    for option in (BATCH, RULE, ALLOW):
        words += [word for text in job.texts(option) for word in (f"--{option.name}", text)]
    return " ".join(map(shell_word, words))


def _sentence(text: str) -> str:
    return capitalised(text.removeprefix("nothing was written: "))


def _with_fix(findings: list[Finding], fix: str) -> Iterator[Finding]:
    """The findings, with the fix for the whole model before that for each fixed size."""
    for finding in findings:
        if finding.shares_fix:
            by_hand = (
                finding.help and f" To fix it by hand, {finding.help[0].lower()}{finding.help[1:]}"
            )
            finding = replace(finding, help=f"{_sentence(fix)}.{by_hand}")
        yield finding
