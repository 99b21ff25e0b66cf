"""Turns an analysis into findings and rejected propagations."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from inspector.graph.names import Names
from inspector.passes.batch import codes
from inspector.passes.batch.analysis import BatchAnalysis
from inspector.passes.batch.backward.hardcoded_sizes import hardcoded_size
from inspector.passes.batch.diagnostics.diagnose import diagnose
from inspector.passes.batch.diagnostics.mistakes import Mistake, mistakes
from inspector.passes.batch.diagnostics.phrases import format_batch_axis
from inspector.passes.batch.facts import BatchAxis
from inspector.passes.batch.forward.propagation import ForwardPropagation
from inspector.passes.batch.start.inputs import Axes
from inspector.passes.findings import Code, Finding, Rejection, Severity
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
        if literal := hardcoded_size(propagation, node, fault):
            other = list(dict.fromkeys([literal.constant, *other]))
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


def rejections(analysis: BatchAnalysis) -> list[Rejection]:
    inputs = analysis.propagation.graph.inputs
    return [
        Rejection(inputs[node][index], node, fault.code, fault)
        for node, fault in sorted(analysis.propagation.faults.items())
        for index in ([fault.other] if fault.chain else [fault.operand, fault.other])
        if index is not None and inputs[node]
    ]


def other_findings(analysis: BatchAnalysis) -> Iterator[Finding]:
    """The findings that are not faults: no batch, or a guessed axis."""
    propagation = analysis.propagation
    graph, facts, names = propagation.graph, propagation.facts, propagation.job.names
    if not (analysis.root_causes.waived or any(facts[value] for value in graph.entry.results)):
        has_batch = any(propagation.given.values())
        message = (
            "No output depends on the batched inputs."
            if has_batch
            else "No input has an axis that could be the batch."
        )
        yield Finding(
            codes.NO_BATCH, Severity.WARNING, None, message, codes.NO_BATCH.fix, undecided=True
        )
    is_unit = any(batch and batch.size == 1 for batch in propagation.given.values())
    guesses = [v for v in range(len(facts)) if _is_first_guess(propagation, v)] if is_unit else []
    if guesses and isinstance(first := facts[guesses[0]], BatchAxis):
        more = len(guesses) - 1
        others = f" It was guessed at {counted(more, 'other reshape')} too." if more else ""
        yield Finding(
            codes.GUESSED,
            Severity.NOTE,
            graph.producer[guesses[0]],
            f"The batch size is 1, so `{names.short(guesses[0])}` does not show where the batch "
            f"goes. It is assumed to be on {format_batch_axis(first)}.{others}",
            codes.GUESSED.fix,
            propagation.paths.path_to(guesses[0]),
        )


def ambiguous_output_findings(job: Job, analysis: BatchAnalysis, axes: Axes) -> Iterator[Finding]:
    """Leave the verdict undecided if a hard-coded size that leads an output may be the batch.

    Traced at batch 2, `x.repeat(2, 1).reshape(len(x), -1)` mixes the rows. Its file is also that of
    `x.repeat(2, 1).reshape(2, -1)`, which keeps them apart on axis 1.
    """
    propagation = analysis.propagation
    graph, facts = propagation.graph, propagation.facts
    traced = {(job.graph.types[value].shape or ())[:1] for value, axis in axes.items() if not axis}

    def is_ambiguous(value: int) -> bool:
        fact, leading = facts[value], (graph.types[value].shape or ())[:1]
        is_merged = isinstance(fact, BatchAxis) and fact.axis > 0 and fact.multiplier != 1
        return is_merged and leading in traced and isinstance(leading[0], int)

    for output in graph.entry.results if graph.module.is_resizable else ():
        alike = [*takewhile(is_ambiguous, propagation.trace_back(output))]
        if alike and graph.op_of(alike[-1]).kind == "reshape":
            name, size = f"`{job.names.short(alike[-1])}`", (graph.types[output].shape or ())[0]
            yield Finding(
                codes.GUESSED,
                Severity.WARNING,
                graph.producer[alike[-1]],
                f"{name} hard-codes a first axis of size {size}, which is also the batch size that "
                "the model was traced at, but the batch is merged into a later axis. If the "
                f"{size} stands for the batch size, the reshape mixes the rows.",
                "Move the batch to axis 0 before the reshape. If the size is not the batch size, "
                "export the model at batch 3 too, and give that file to `--against`.",
                propagation.paths.path_to(output),
                undecided=True,
                gist=f"the {size} in the shape of {name} may be the batch size",
            )


def declared_size_findings(job: Job, axes: Axes) -> Iterator[Finding]:
    """Warn if a model that runs at any batch size declares a static one."""
    graph = job.graph
    fixed = [v for v, axis in axes.items() if isinstance((graph.types[v].shape or ())[axis], int)]
    if not fixed:
        return
    inputs = listed([f"`{job.names.short(value)}` (`{graph.types[value]}`)" for value in fixed])
    node = graph.producer[fixed[0]]
    if graph.module.is_resizable:
        message = (
            f"The ops work at any batch size, but the size declared for {inputs} is fixed, so a "
            "runtime refuses any other."
        )
        yield Finding(
            codes.DECLARED, Severity.WARNING, node, message, path=fixed[:1], shares_fix=True
        )
    elif advice := graph.module.how_to_open_batch:
        sizes = tuple(f"{job.names.short(value)}.size({axes[value]})" for value in fixed)
        pattern = re.compile(rf"\b(?:{'|'.join(map(re.escape, sizes))})")
        guards = [f"`{guard}`" for guard in graph.module.guards if pattern.search(guard)]
        message = (
            f"The rows are independent, but the batch size of {inputs} was fixed when the model "
            "was traced, so this file refuses any other."
        )
        if guards:
            message += f" It was marked as dynamic, but the model's code requires {listed(guards)}."
        yield Finding(codes.DECLARED, Severity.WARNING, node, message, advice, fixed[:1])


def one_row_findings(job: Job, axes: Axes) -> Iterator[Finding]:
    """Say what a graph that is compiled for a batch of 1 cannot show."""
    graph = job.graph
    sizes = [(graph.types[value].shape or ())[axis] for value, axis in axes.items()]
    if 1 in sizes and not graph.module.is_resizable:
        message = (
            "The graph was traced at batch size 1, so its batch axis looks like any other axis "
            "of size 1. The check cannot detect a constant with one row, a hard-coded 1 in a "
            "shape or a division by `len(x)`, any of which would go wrong at another size."
        )
        yield Finding(codes.ONE_ROW, Severity.WARNING, None, message, codes.ONE_ROW.fix)


def _is_first_guess(propagation: ForwardPropagation, value: int) -> bool:
    source = propagation.predecessors[value]
    pair = (propagation.facts[value], None if source is None else propagation.facts[source])
    return [isinstance(fact, BatchAxis) and fact.guessed for fact in pair] == [True, False]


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
            noun = "outputs" if len(outputs) > 1 else "output"
            parts.append(f"{noun} {listed([str(index) for index in outputs])}")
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
