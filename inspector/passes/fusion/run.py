"""Runs the fusion pass."""

from __future__ import annotations

from array import array
from collections.abc import Iterator

from inspector.graph.instances import Instances
from inspector.graph.ir import UNKNOWN_KIND, Function
from inspector.passes.findings import Finding, Rejection, Severity
from inspector.passes.fusion import DEFAULT_MAX_DEPTH, MAX_DEPTH, codes
from inspector.passes.fusion.compiled import CompiledFusionResult
from inspector.passes.fusion.forward_graph import IndexedForwardGraph
from inspector.passes.fusion.fused_function import FusedFunction
from inspector.passes.fusion.patterns import PatternAnnotator
from inspector.passes.fusion.plan import FusionPlan
from inspector.passes.fusion.result import FusionResult
from inspector.passes.job import Job


def run(job: Job) -> FusionResult:
    graph = job.graph
    plans = _plan_functions(job)
    findings = [
        finding
        for plan in plans
        if plan.partitioner
        for finding in (*_cast_findings(job, plan), *_unknown_op_findings(job, plan))
    ]
    rejected = [rejection for plan in plans for rejection in _rejections(graph, plan)]
    result = CompiledFusionResult if any(plan.is_compiled for plan in plans) else FusionResult
    return result(job, findings, rejected, plans)


def _plan_functions(job: Job) -> list[FusionPlan]:
    graph = job.graph
    max_depth = job.integer(MAX_DEPTH) or DEFAULT_MAX_DEPTH
    annotator = PatternAnnotator({graph.op_of(value): text for value, text in job.pins.items()})
    nodes_of = {frame: array("i") for frame in graph.frames}
    for node, frame in enumerate(graph.frame_of):
        nodes_of[frame].append(node)
    fusions = {body for op in graph.ops if op.kind == "fusion" for body in op.bodies}
    is_compiled = bool(fusions) or graph.module.attributes.get("is_scheduled") == "true"

    plans: dict[tuple[Function, int], FusionPlan] = {}
    for frame, nodes in nodes_of.items():
        function = frame.function
        # Runs differ in length only where an undefined value is first met in one of them.
        if (key := (function, len(nodes))) not in plans:
            job.progress("Fusing", frame.nodes.start / max(len(graph.ops), 1))
            dag = IndexedForwardGraph(function, [graph.ops[node] for node in nodes], annotator)
            is_fused = function in fusions or function.attributes.get("is_fused", False)
            never_fused = function.attributes.get("never_fused", "")
            plans[key] = FusionPlan(dag, max_depth, is_fused, never_fused, is_compiled)
        plans[key].frames[frame] = nodes
    return list(plans.values())


def _rejections(graph: Instances, plan: FusionPlan) -> Iterator[Rejection]:
    nodes = plan.nodes
    for source, user in plan.cut_edges:
        if values := graph.outputs[nodes[source]]:
            read = graph.inputs[nodes[user]] if len(values) > 1 else ()
            value = next((value for value in read if value in values), values[0])
            yield Rejection(value, nodes[user], plan.blocker(source, user).code)


def _cast_findings(job: Job, plan: FusionPlan) -> Iterator[Finding]:
    """Where TVM goes wrong because it does not count a `match_cast` as a user."""
    graph, nodes, dag = job.graph, plan.nodes, plan.dag
    for cast in plan.cyclic_casts():
        name, operand = job.names.short_of_node(nodes[cast]), dag.ops[cast].operands[0].name
        message = (
            f"`{operand}` is fused with ops that depend on `{name}`, its own `match_cast`. "
            "That group would need its own result, so TVM stops with a cycle error."
        )
        path = [*graph.inputs[nodes[cast]][:1], *graph.outputs[nodes[cast]][:1]]
        yield Finding(codes.CYCLE, Severity.ERROR, nodes[cast], message, codes.CYCLE.fix, path)
    for members in plan.members.values() if dag.casts else ():
        for name, cast in plan.late_casts(members, FusedFunction(plan, members).symbols).items():
            first, late = (job.names.short_of_node(nodes[i]) for i in (members[0], cast))
            message = (
                f"The group that starts at `{first}` needs `{name}`, which the `match_cast` "
                f"`{late}` defines. TVM puts the group's call ahead of `{late}`, and its "
                "well-formedness check then rejects the module."
            )
            fix = f"Move `{late}` above `{first}`."
            yield Finding(codes.LATE_SYMBOL, Severity.WARNING, nodes[cast], message, fix)


def _unknown_op_findings(job: Job, plan: FusionPlan) -> Iterator[Finding]:
    graph, nodes, dag = job.graph, plan.nodes, plan.dag
    distinct = {op.attributes.meaning: op.attributes for op in dag.ops}.values()
    if not any(each.get("unread") or each.get("needs_type") for each in distinct):
        return
    for index, op in enumerate(dag.ops):
        reason = op.attributes.get("unread")
        if "needs_type" in op.attributes and op.kind == UNKNOWN_KIND:
            reason = "the op is not known, and its result has no annotation"
        elif "needs_type" in op.attributes and dag.users[index]:
            reason = "its result has no annotation, and its shape cannot be inferred"
        if reason and job.pins.keys().isdisjoint(graph.outputs[nodes[index]]):
            name = job.names.short_of_node(nodes[index])
            message = f"`{name}` (`{op.opcode}`) is treated as opaque: {reason}."
            code = codes.UNKNOWN_OP
            yield Finding(code, Severity.WARNING, nodes[index], message, code.fix, undecided=True)
