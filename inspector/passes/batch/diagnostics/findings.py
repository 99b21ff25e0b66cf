"""The rejected propagations, and the findings that are not faults."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import takewhile

from inspector.passes.batch import AGAINST, codes
from inspector.passes.batch.analysis import BatchAnalysis
from inspector.passes.batch.diagnostics.phrases import format_batch_axis
from inspector.passes.batch.facts import BatchAxis
from inspector.passes.batch.forward.propagation import ForwardPropagation
from inspector.passes.batch.start.inputs import Axes, extents
from inspector.passes.findings import Finding, Rejection, Severity
from inspector.passes.job import Job
from inspector.wording import counted, listed

_SIZE_MAY_BE_A_CONSTANT = (
    "If the model uses the batch size as a number, as `x / len(x)` does, the export has made it a "
    "constant like any other. To find out, export at a second size and give that to `--against`."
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
    fixed = [value for value, size in extents(job, axes).items() if isinstance(size, int)]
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
            codes.DECLARED,
            Severity.WARNING,
            node,
            message,
            path=fixed[:1],
            consequence="" if job.flag(AGAINST) else _SIZE_MAY_BE_A_CONSTANT,
            shares_fix=True,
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
    if 1 in extents(job, axes).values() and not job.graph.module.is_resizable:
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
