"""Explains a fault: what happened, with the real shapes and axes, and how to fix it."""

from __future__ import annotations

from inspector.graph.dims import format_dim, product
from inspector.passes.batch import codes
from inspector.passes.batch.backward.root_causes import RootCause
from inspector.passes.batch.diagnostics.batch_dependence import diagnose_batch_dependence
from inspector.passes.batch.diagnostics.context import Diagnosis, FaultContext
from inspector.passes.batch.diagnostics.cross_row import diagnose_cross_row
from inspector.passes.batch.diagnostics.phrases import SEQUENCE_LAYOUT, format_batch_axis
from inspector.passes.batch.diagnostics.row_numbers import diagnose_row_index
from inspector.passes.batch.diagnostics.unknown_ops import diagnose_unknown_op
from inspector.passes.batch.facts import BatchAxis, Dependence, Fault
from inspector.passes.batch.forward.propagation import ForwardPropagation


def diagnose(
    propagation: ForwardPropagation, node: int, fault: Fault, cause: RootCause | None = None
) -> Diagnosis:
    """Given its `cause`, the diagnosis also considers what the fault affects."""
    site = FaultContext(propagation, node, fault)
    if diagnosis := diagnose_row_index(site):
        return diagnosis
    handler = _HANDLERS.get(fault.code)
    return handler(site) if handler else diagnose_cross_row(site, cause)


def _conflict(site: FaultContext) -> Diagnosis:
    other = site.other()
    fact = site.propagation.facts[other]
    sides = [
        f"`{site.names.short(value)}` (`{site.type(value)}`) has it on {format_batch_axis(at)}"
        for value, at in ((site.operand, site.batch), (other, fact))
        if isinstance(at, BatchAxis)
    ]
    if site.graph.forwards[site.node]:
        gist = f"{site.name} gets the batch on different axes"
        fix = "Make every branch, and a loop's start and step, keep the batch on the same axis."
        return Diagnosis(codes.CONFLICT, gist, f"{gist}: {', and '.join(sides)}.", fix)
    if site.op.kind == "attention" and isinstance(fact, BatchAxis) and fact == site.batch:
        message = (
            f"{site.name} attends over axis {fact.axis} of `{site.type(other)}`, which is the "
            "batch. Each row's result then holds data from other rows."
        )
        return Diagnosis(
            codes.CONFLICT, f"{site.name} attends over the batch", message, SEQUENCE_LAYOUT
        )
    fix = (
        "Transpose one operand so that the batch axes line up. If every row is meant to be "
        "compared with every other, do that outside the graph."
    )
    if isinstance(fact, BatchAxis) and fact.axis == site.batch.axis and fact.multiplier != 1:
        fix = (
            "Merge the batch in the same order on both sides: `repeat` gives batch × n, and `tile` "
            "n × batch."
        )
    elif all(_is_broadcast(site, value) for value in (site.operand, other)):
        fix = (
            "Broadcasting pairs every row of one operand with every row of the other. To pair "
            "only matching rows, give both the same rank first, with `keepdims=True` or `[:, "
            "None]`."
        )
    elif site.op.kind in ("dot", "matmul"):
        fix = (
            "This scores every row against every other. Return both embeddings and score them "
            "outside the graph; or, for matching rows only, use `(a * b).sum(-1)`."
        )
    message = (
        f"{site.name} pairs different rows of the batch: {', and '.join(sides)}, and the op "
        "does not match these axes up."
    )
    return Diagnosis(codes.CONFLICT, f"{site.name} pairs each row with the others", message, fix)


def _is_broadcast(site: FaultContext, value: int) -> bool:
    return site.graph.op_of(value).kind == "broadcast"


def _cut(site: FaultContext) -> Diagnosis:
    result, axis = site.graph.outputs[site.node][0], site.batch.axis
    before = site.graph.types[site.operand].shape or ()
    after = site.graph.types[result].shape or ()
    size = format_dim(site.batch.size)
    if diagnosis := _squeezed_if_one(site):
        return diagnosis
    if site.batch.multiplier != 1 and len(after) > len(before):
        at = site.batch
        parts = [part for part in (at.outer, at.size, at.inner) if part != 1]
        shape = ",".join(map(format_dim, [*before[:axis], *parts, *before[axis + 1 :]]))
        fix = f"Split the axis in the order in which it was merged, to `[{shape}]`; then transpose."
    elif axis:
        order = ", ".join(map(str, [axis, *(a for a in range(len(before)) if a != axis)]))
        fix = (
            f"A reshape cannot move an axis. Transpose to ({order}) first, then reshape to "
            f"`[{size}, ...]`."
        )
    else:
        rest = format_dim(product([site.batch.multiplier, *before[1:]]))
        fix = f"Keep the batch as one axis, with a shape such as `[{size},{rest}]`."
        if sorted(map(str, before)) == sorted(map(str, after)):
            fix += " To swap axes, transpose instead."
    of_size = f" of {size}" if size.isdigit() else ""
    message = (
        f"{site.name} reshapes `{site.type(site.operand)}`, whose axis {axis} has the "
        f"batch{of_size}, to `{site.type(result)}`. No single axis of the result holds the whole "
        "batch, so data from different rows ends up in one row."
    )
    return Diagnosis(codes.CUT, f"{site.name} splits the batch axis", message, fix)


def _squeezed_if_one(site: FaultContext) -> Diagnosis | None:
    """`x.squeeze(0)` on a dynamic batch, which exporters write as a branch on the batch size."""
    graph, caller = site.graph, site.graph.frame_of[site.node].caller
    control = None if caller is None else graph.controls.get(caller)
    if control is None or site.propagation.facts[control] is not Dependence.SIZE:
        return None
    before, axis = graph.types[site.operand].shape or (), site.batch.axis
    if graph.types[graph.outputs[site.node][0]].shape != (*before[:axis], *before[axis + 1 :]):
        return None
    return Diagnosis(
        codes.CUT,
        f"{site.name} drops the batch axis when the batch is 1",
        f"{site.name} drops axis {axis} of `{site.type(site.operand)}`, the batch, in a branch "
        "that is taken when the batch is 1. The result's rank then depends on the batch size.",
        f"Remove the `squeeze({axis})` from the model, and squeeze in the client if you need to.",
    )


def _control(site: FaultContext) -> Diagnosis:
    control = site.names.short(site.graph.controls[site.node])
    message = f"{site.name} is decided by `{control}`, which depends on the batch."
    return Diagnosis(
        codes.CONTROL, f"{site.name} is decided by the batch", message, codes.CONTROL.fix
    )


_HANDLERS = {
    codes.NO_RULE: diagnose_unknown_op,
    codes.HARDCODED_BATCH: diagnose_batch_dependence,
    codes.CONFLICT: _conflict,
    codes.CUT: _cut,
    codes.CONTROL: _control,
}
