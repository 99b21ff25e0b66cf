"""Gathers the root causes that are copies of one mistake, and puts the worst first."""

from __future__ import annotations

import re
from collections.abc import Hashable
from dataclasses import dataclass, field

from inspector.graph.ir import UNKNOWN_KIND
from inspector.passes.batch import codes
from inspector.passes.batch.analysis import BatchAnalysis
from inspector.passes.batch.backward.root_causes import RootCause
from inspector.passes.batch.diagnostics.context import Diagnosis
from inspector.passes.batch.diagnostics.diagnose import diagnose
from inspector.passes.batch.facts import Dependence
from inspector.passes.job import Job

_NUMBER = re.compile(r"\d+")


@dataclass(slots=True, eq=False)
class Mistake:
    """What one finding reports."""

    cause: RootCause
    diagnosis: Diagnosis
    upstream: Mistake | None
    """An earlier mistake whose fix may cure this one."""
    copies: list[int] = field(default_factory=list)
    """The other nodes with the same fault."""
    later: list[int] = field(default_factory=list)
    """If it is a fixed size: the nodes downstream that have that size built in too."""
    merged: list[RootCause] = field(default_factory=list)
    """Its own cause, and those of its copies."""


def mistakes(job: Job, analysis: BatchAnalysis) -> list[Mistake]:
    """Those that freeing the batch size would not cure come first."""
    propagation, found = analysis.propagation, list[Mistake]()
    of_cause: dict[RootCause | None, Mistake] = {}
    by_key: dict[Hashable, Mistake] = {}
    for cause in analysis.root_causes.causes:
        if not _is_worth_reporting(job, analysis, cause):
            continue
        diagnosis = diagnose(propagation, cause.node, cause.fault, cause)
        upstream, key = of_cause.get(cause.upstream), _copy_key(analysis, cause, diagnosis)
        if upstream and not diagnosis.is_fixed_size and upstream.cause.hardcoded:
            upstream = None  # The analysis went on as if that size were free.
        if mistake := by_key.get(key):
            mistake.copies += [cause.node, *cause.duplicates]
            mistake.upstream = upstream and mistake.upstream
        elif upstream and upstream.diagnosis.is_fixed_size and diagnosis.is_fixed_size:
            mistake = upstream
            mistake.later += [cause.node, *cause.duplicates]
        else:
            mistake = by_key[key] = Mistake(cause, diagnosis, upstream, list(cause.duplicates))
            found.append(mistake)
        mistake.merged.append(cause)
        of_cause[cause] = mistake
    return sorted(found, key=lambda mistake: mistake.diagnosis.is_fixed_size)


def _is_worth_reporting(job: Job, analysis: BatchAnalysis, cause: RootCause) -> bool:
    graph, cause_of = analysis.propagation.graph, analysis.root_causes.cause_of
    if job.rules.is_wrong(cause.node):  # It has a finding of its own.
        return False
    if not cause.is_unknown:
        return not _is_explained_inside(analysis, cause)
    if not (graph.outputs[cause.node] or cause.reaches_output):
        return False
    # An op that has a rule may be undecided only because a fault has broken its operand.
    earlier = filter(None, map(cause_of.get, graph.inputs[cause.node]))
    has_rule = graph.ops[cause.node].kind not in (UNKNOWN_KIND, "custom_call")
    return not (has_rule and any(c.reaches_output and not c.is_unknown for c in earlier))


def _is_explained_inside(analysis: BatchAnalysis, cause: RootCause) -> bool:
    """Whether a branch on the batch size holds an error that says what the branch is for."""
    propagation, node = analysis.propagation, cause.node
    control = propagation.graph.controls.get(node)
    if control is None or propagation.facts[control] is not Dependence.SIZE:
        return False
    return any(
        inner.fault.code is codes.CUT and inner.reaches_output and inner.node in body.nodes
        for inner in analysis.root_causes.causes
        for body in propagation.graph.bodies[node]
    )


def _copy_key(analysis: BatchAnalysis, cause: RootCause, diagnosis: Diagnosis) -> Hashable:
    """Equal for the same fault in several layers, heads or towers of a model."""
    graph, node = analysis.propagation.graph, cause.node
    op = graph.ops[node]
    alike = diagnosis.code, op.opcode, cause.reaches_output
    if literal := cause.hardcoded:
        return *alike, literal.attribute.sizes, literal.attribute.element
    # With no source line, layers are known by scopes that differ only in their numbers.
    scope = _NUMBER.sub("", op.origin.name.rpartition("/")[0])
    place = graph.source(node) or (scope if _NUMBER.search(op.origin.name) else "")
    types = tuple(graph.types[value] for value in graph.inputs[node])
    if diagnosis.is_fixed_size:
        return *alike, place, types
    return (*alike, place, types, diagnosis.help) if place and not cause.is_unknown else node
