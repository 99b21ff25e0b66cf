"""Turns the faults of an analysis into findings. A sound graph never imports this."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from inspector.graph.names import Names
from inspector.passes.batch import codes
from inspector.passes.batch.analysis import BatchAnalysis
from inspector.passes.batch.diagnostics.diagnose import diagnose
from inspector.passes.batch.diagnostics.mistakes import Mistake, mistakes
from inspector.passes.batch.diagnostics.phrases import format_outputs
from inspector.passes.findings import Code, Finding, Severity
from inspector.passes.job import Job
from inspector.passes.waivers import waived
from inspector.wording import counted, listed

_MOST_NAMED = 3
_LONGEST_LIST = 50


def fault_findings(job: Job, analysis: BatchAnalysis) -> Iterator[Finding]:
    propagation = analysis.propagation
    graph = propagation.graph
    for mistake in mistakes(job, analysis):
        cause, diagnosis = mistake.cause, mistake.diagnosis
        node, fault = cause.node, cause.fault
        inputs, own = graph.inputs[node], list(graph.outputs[node][:1])
        if graph.forwards[node] and fault.other is not None:
            own = [graph.outputs[node][fault.other % len(graph.outputs[node])]]
        start = (
            graph.controls[node] if fault.code is codes.CONTROL else (inputs or own)[fault.operand]
        )
        other = [value for value, _ in reversed(fault.chain)]
        if cause.hardcoded:
            other = list(dict.fromkeys([cause.hardcoded.constant, *other]))
        other_path: Sequence[int] = other and other + own
        if not other and fault.other is not None:
            other_path = propagation.paths.path_to(inputs[fault.other]).extended(own)
        is_root = cause.reaches_output and not cause.is_unknown and mistake.upstream is None
        yield Finding(
            diagnosis.code,
            Severity.ERROR if is_root else Severity.WARNING,
            node,
            diagnosis.message,
            diagnosis.help,
            path=propagation.paths.path_to(start).extended(own if inputs else []),
            other_path=other_path,
            consequence=_consequence(analysis, mistake),
            value=own[0] if own else None,
            undecided=cause.is_unknown and cause.reaches_output,
            gist=diagnosis.gist,
            copies=(*mistake.copies, *mistake.later),
            shares_fix=diagnosis.is_fixed_size,
            draft_rule=diagnosis.draft_rule,
        )


def waived_findings(analysis: BatchAnalysis) -> Iterator[Finding]:
    """One note for the allowed faults of each code and opcode."""
    propagation, faults = analysis.propagation, analysis.root_causes.waived
    graph = propagation.graph
    alike: dict[tuple[Code, str], list[int]] = {}
    for node, fault in faults.items():
        alike.setdefault((fault.code, graph.ops[node].opcode), []).append(node)
    for node, *others in alike.values():
        diagnosis = diagnose(propagation, node, faults[node])
        repeats = f"The same happens at {counted(len(others), 'other op')}." if others else ""
        yield waived(
            Finding(
                diagnosis.code,
                Severity.NOTE,
                node,
                diagnosis.message,
                diagnosis.help,
                path=next(map(propagation.paths.path_to, graph.outputs[node]), ()),
                consequence=repeats,
                copies=others,
            )
        )


def _consequence(analysis: BatchAnalysis, mistake: Mistake) -> str:
    graph, names = analysis.propagation.graph, analysis.propagation.job.names
    cause, copies, sentences = mistake.cause, mistake.copies, []
    if copies and all(graph.ops[node] is graph.ops[cause.node] for node in copies):
        sentences.append(f"The same happens in {counted(len(copies), 'other call')}.")
    elif copies:
        sentences.append(f"The same happens at {_places(names, copies, 'other op')}.")
    if mistake.later:
        sentences.append(
            f"The size is also hard-coded in {_places(names, mistake.later, 'later op')}."
        )
    if not cause.reaches_output:
        sentences.append("No output depends on it, so it does no harm.")
    elif mistake.upstream:
        earlier = names.short_of_node(mistake.upstream.cause.node)
        is_own = mistake.diagnosis.is_fixed_size
        outlook = "must be fixed too" if is_own else "one change may fix both"
        sentences.append(f"It is downstream of `{earlier}`, and {outlook}.")
    else:
        outputs_of = analysis.root_causes.outputs_of
        outputs = sorted(index for each in mistake.merged for index in outputs_of.get(each, ()))
        count = sum(each.affected_count for each in mistake.merged)
        parts = [counted(count, "downstream value")] if count else []
        if outputs:
            parts.append(format_outputs(analysis.propagation.job, outputs))
        if parts:
            sentences.append(
                f"It affects {', and '.join(parts) if len(outputs) > 1 else ' and '.join(parts)}."
            )
    return " ".join(sentences)


def _places(names: Names, nodes: Sequence[int], noun: str) -> str:
    """By name if that is short, and else by their number."""
    by_name = listed([f"`{names.short_of_node(node)}`" for node in nodes[: _MOST_NAMED + 1]])
    is_short = len(nodes) <= _MOST_NAMED and len(by_name) <= _LONGEST_LIST
    return by_name if is_short else counted(len(nodes), noun)
