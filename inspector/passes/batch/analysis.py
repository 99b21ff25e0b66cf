"""Runs the stages of the batch analysis in order."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

from inspector.passes.batch import codes
from inspector.passes.batch.backward.root_causes import RootCauses
from inspector.passes.batch.backward.uniformity import Uniformity
from inspector.passes.batch.facts import BatchAxis, Choices
from inspector.passes.batch.forward.propagation import ForwardPropagation
from inspector.passes.batch.start.inputs import Axes, batch_axes, batch_symbols
from inspector.passes.batch.start.symbolic import with_symbolic_batch
from inspector.passes.job import Job

_CLASHES = frozenset({codes.CUT, codes.CONFLICT})
_MOST_TRIALS, _RESHAPES_TRIED = 16, 3


@dataclass(frozen=True, slots=True)
class BatchAnalysis:
    """The results of the three stages."""

    propagation: ForwardPropagation
    uniformity: Uniformity
    root_causes: RootCauses


def analyse(job: Job, axes: Axes, pins: Mapping[int, int | None]) -> BatchAnalysis:
    analysis = _analyse(_with_best_readings(job, axes, pins))
    if ambiguous := _ambiguous_reshapes(analysis.propagation):
        literal = _analyse(_new_propagation(job, axes, pins, trusts_wildcards=True).run())
        if _is_harmless(literal.propagation, analysis.propagation, ambiguous):
            return literal
    return analysis


def passes_cleanly(job: Job, axes: Axes) -> bool:
    """Whether the batch reaches an output with no fault anywhere. Stops at the first fault."""
    propagation = _new_propagation(job, axes, {}).run(until_fault=True)
    if propagation.faults:
        return False
    Uniformity(propagation).run()
    reaches_output = any(propagation.facts[v] for v in job.graph.entry.results)
    return not RootCauses(propagation).causes and reaches_output


def _analyse(propagation: ForwardPropagation) -> BatchAnalysis:
    return BatchAnalysis(propagation, Uniformity(propagation).run(), RootCauses(propagation))


def _new_propagation(
    job: Job,
    axes: Axes,
    pins: Mapping[int, int | None],
    trusts_wildcards: bool = False,
    choices: Choices | None = None,
) -> ForwardPropagation:
    given = {**axes, **pins}
    batched = {value: axis for value, axis in given.items() if axis is not None}
    facts = batch_axes(job, batched)
    if (symbolic := with_symbolic_batch(job, batched, trusts_wildcards, choices)) is not job:
        # A pinned value may have another rank once the batch size is symbolic.
        ranks = {value: len(symbolic.graph.types[value].shape or ()) for value in batched}
        facts = batch_axes(symbolic, {v: axis for v, axis in batched.items() if axis < ranks[v]})
    return ForwardPropagation(symbolic, dict.fromkeys(given) | facts, batch_symbols(job, batched))


def _with_best_readings(job: Job, axes: Axes, pins: Mapping[int, int | None]) -> ForwardPropagation:
    """The propagation, with each literal size taken for the batch where the ops after it agree.

    In `[8, 2, 6]`, traced at a batch of 2, either of the first two sizes could hold the batch. A
    wrong guess shows as a cut or a conflict, and the reshapes just before that are read otherwise.
    """
    choices: Choices = {}
    best = _new_propagation(job, axes, pins).run()
    pending = list(_other_readings(best, choices))
    for _ in range(_MOST_TRIALS):
        if not pending:
            break
        trial = pending.pop(0)
        propagation = _new_propagation(job, axes, pins, choices=trial).run()
        clash = _first_clash(best)
        new = (node for node in propagation.faults.keys() - best.faults.keys() if node < clash)
        causes_more = any(
            propagation.faults[node].code is not codes.HARDCODED_BATCH for node in new
        )
        fault = propagation.faults.get(clash)
        if not causes_more and (fault is None or fault.code is codes.HARDCODED_BATCH):
            best, choices = propagation, trial
            pending = list(_other_readings(best, choices))
    return best


def _first_clash(propagation: ForwardPropagation) -> int:
    """The first node with a cut or a conflict; if there is none, the number of nodes."""
    nodes = (node for node, fault in propagation.faults.items() if fault.code in _CLASHES)
    return min(nodes, default=len(propagation.graph.ops))


def _other_readings(propagation: ForwardPropagation, choices: Choices) -> Iterator[Choices]:
    """Yield the choices that differ from these in one reshape, shortly before the first clash."""
    graph, node = propagation.graph, _first_clash(propagation)
    if node == len(graph.ops) or not graph.module.is_resizable:
        return
    earlier = {node} | {
        graph.producer[v] for x in graph.inputs[node] for v in propagation.trace_back(x)
    }
    found = (graph.ops[each].attributes.get("readings") for each in sorted(earlier, reverse=True))
    for regrouping, total in islice(dict.fromkeys(filter(None, found)), _RESHAPES_TRIED):
        others = (index for index in range(total) if index != choices.get(regrouping, 0))
        yield from ({**choices, regrouping: index} for index in others)


def _ambiguous_reshapes(propagation: ForwardPropagation) -> set[int]:
    """The faulty reshapes such as `[1, -1, 64]`, whose 1 may not mean the batch size."""
    ops = propagation.graph.ops
    reshapes = (node for node in propagation.faults if ops[node].kind == "reshape")
    sizes = ((node, ops[node].attributes.get("hardcoded_batch")) for node in reshapes)
    return {node for node, hardcoded in sizes if hardcoded and hardcoded.runs}


def _is_harmless(
    literal: ForwardPropagation, fixed: ForwardPropagation, ambiguous: set[int]
) -> bool:
    """Whether the reshapes, taken literally, cause no fault and flatten no output's rows."""
    changed = (v for v in literal.graph.entry.results if literal.facts[v] != fixed.facts[v])
    is_sound = literal.faults.keys() <= fixed.faults.keys() - ambiguous
    return is_sound and not any(_is_flattened(literal, value) for value in changed)


def _is_flattened(propagation: ForwardPropagation, value: int) -> bool:
    """Whether the batch is merged into an axis behind another factor, or behind a leading 1."""
    fact, shape = propagation.facts[value], propagation.graph.types[value].shape or ()
    if not isinstance(fact, BatchAxis) or fact.multiplier == 1:
        return False
    return fact.outer != 1 or shape[:1] == (1,)
