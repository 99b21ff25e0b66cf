"""Diagnoses an op that has no rule, and drafts the rule that it needs."""

from __future__ import annotations

from inspector.graph.ir import UNKNOWN_KIND, Op
from inspector.graph.types import Tensor, Type
from inspector.ops.factors.notation import factor_name
from inspector.ops.rulebook import rule_name
from inspector.passes.batch import codes
from inspector.passes.batch.diagnostics.context import Diagnosis, FaultContext
from inspector.passes.batch.facts import BatchAxis
from inspector.wording import shell_word


def diagnose_unknown_op(site: FaultContext) -> Diagnosis:
    node = site.graph.producer[site.fault.chain[-1][0]] if site.fault.chain else site.node
    op, name = site.graph.ops[node], f"`{site.names.short_of_node(node)}`"
    if op.kind == "constant":
        message = (
            f"{site.name} lines the batch up with the constant {name}, whose values are not in "
            "the file, so the check cannot tell whether its rows are all equal."
        )
        fix = "Dump the graph with large constants printed in full, or save it with its weights."
        return Diagnosis(codes.NO_RULE, f"the values of {name} are not in the file", message, fix)
    values = (*site.graph.inputs[node], *site.graph.outputs[node])
    unshaped = [v for v in values if _lacks_shape(op, site.graph.types[v])]
    if unshaped and op.kind not in (UNKNOWN_KIND, "custom_call"):
        gist = f"the shape of `{site.names.short(unshaped[0])}` is not known"
        message = (
            f"The check cannot tell whether {name} keeps the rows independent: {gist} until the "
            "graph runs."
        )
        fix = "Give the inputs' other axes fixed sizes, or fold the constants that shape it."
        return Diagnosis(codes.NO_RULE, gist, message, fix)
    has_rule = site.propagation.job.rules.rule(node) is not None
    lacks = "has no rule for this axis" if has_rule else "has no rule"
    effect = (
        "its result is the same in every row"
        if site.fault.chain
        else "it keeps the rows independent"
    )
    draft = f"{rule_name(op)}: {_draft_rule(site, node)}"
    return Diagnosis(
        codes.NO_RULE,
        f"`{rule_name(op)}` {lacks}",
        f"{name} is a `{rule_name(op)}`, which {lacks}, so the check cannot tell whether {effect}.",
        f"If it treats each row independently, say so with `--rule {shell_word(draft)}`, where "
        "`b` is the batch and axes with the same letter correspond.",
        draft_rule=draft,
    )


def _lacks_shape(op: Op, type_: Type) -> bool:
    """Whether a rule needs more of the shape than is known. Only a reshape needs every size."""
    if not isinstance(type_, Tensor):
        return False
    return type_.shape is None or (op.kind == "reshape" and None in type_.shape)


def _draft_rule(site: FaultContext, node: int) -> str:
    """A rule of the right ranks, in which the batch passes and no other axes are related."""
    graph, letters = site.graph, map(factor_name, range(1 << 30))

    def text_of(value: int, is_result: bool) -> str:
        shape, fact = graph.types[value].shape, site.propagation.facts[value]
        if shape is None:
            return "b ..." if is_result or isinstance(fact, BatchAxis) else "()"
        axis = fact.axis if isinstance(fact, BatchAxis) else None
        if is_result:
            fitting = [
                a for a, size in enumerate(shape) if size == site.batch.extent or size is None
            ]
            axis = site.batch.axis if site.batch.axis in fitting else next(iter(fitting), None)
        return " ".join("b" if a == axis else next(letters) for a in range(len(shape))) or "()"

    operands = ", ".join([text_of(value, False) for value in graph.inputs[node]])
    return f"{operands} -> {', '.join(text_of(value, True) for value in graph.outputs[node])}"
