"""Diagnoses an op that reduces, mixes or selects rows along the batch axis."""

from __future__ import annotations

import re
from collections.abc import Sequence

from inspector.ops.definition import Trait
from inspector.ops.registry import has_trait
from inspector.passes.batch import codes
from inspector.passes.batch.backward.root_causes import RootCause
from inspector.passes.batch.backward.statistics import reducer
from inspector.passes.batch.diagnostics import phrases
from inspector.passes.batch.diagnostics.context import Diagnosis, FaultContext
from inspector.passes.batch.diagnostics.hardcoded_sizes import diagnose_fixed_rows


def diagnose_cross_row(site: FaultContext, cause: RootCause | None) -> Diagnosis:
    code, axis = site.fault.code, site.batch.axis
    if diagnosis := diagnose_fixed_rows(site) or _one_list_of_boxes(site):
        return diagnosis
    verb, effect = phrases.EFFECTS[code]
    verb = phrases.VERBS.get(site.op.kind, verb)
    verb = phrases.REDUCTIONS.get(reducer(site.op), verb)
    if site.op.kind == "reduce_window" and phrases.CUMULATIVE.search(site.names_around(site.node)):
        verb = phrases.VERBS["cumulative"]
    holds = "is" if site.batch.multiplier == 1 else "holds"
    what = (
        f"{site.name} {verb} `{site.type(site.operand)}` along axis {axis}, which {holds} "
        "the batch."
    )
    over = {"sums": "sums over", "takes the maximum of": "takes a maximum over"}
    gist = f"{site.name} {over.get(verb, verb)} the batch"
    if cause and (controlled := cause.controlled) is not None:
        chosen = (
            "ends the loop" if site.graph.ops[controlled].kind == "while" else "picks the branch of"
        )
        effect = (
            f"The result {chosen} `{site.names.short_of_node(controlled)}`, for all rows at once."
        )
        fix = "Decide per row, with `where` or `select`; or pass the decision in as an input."
        return Diagnosis(codes.CONTROL, gist, f"{what} {effect}", fix)
    is_dynamic = site.op.kind in ("dynamic_slice", "dynamic_update_slice")
    if is_dynamic and (loop := site.loop()) is not None:
        return _loop_over_rows(f"`{site.names.short_of_node(loop)}`", what)
    fix = (
        _idiom_advice(site)
        or _norm_advice(site, cause.duplicates if cause else ())
        or _axis_advice(site)
    )
    return Diagnosis(code, gist, f"{what} {effect}", fix)


def _one_list_of_boxes(site: FaultContext) -> Diagnosis | None:
    if site.op.short_opcode != "NonMaxSuppression":
        return None
    return Diagnosis(
        site.fault.code,
        f"{site.name} lists all images' boxes in one table",
        f"{site.name} lists the boxes of all images in one table, with each image's number in "
        "column 0. The table does not have one row per request, so a server cannot split it.",
        "Return each image's boxes and scores, and suppress them outside the graph; or have the "
        "client split the table by column 0.",
    )


def _loop_over_rows(loop: str, what: str) -> Diagnosis:
    return Diagnosis(
        codes.CONTROL,
        f"the loop {loop} steps over the batch",
        f"{what} The loop {loop} thus takes the rows one at a time, and can carry state from "
        "each to the next.",
        "`scan` steps over axis 0: if you meant time, make the input time-major with "
        "`swapaxes(x, 0, 1)` first. To treat each row alone, use `vmap` instead of a loop.",
    )


def _norm_advice(site: FaultContext, duplicates: Sequence[int]) -> str:
    """Advice if the op looks like a batch norm, which reduces every axis but the channels."""
    rank = len(site.graph.types[site.operand].shape or ())
    has_duplicate = any(site.graph.ops[node] is not site.op for node in duplicates)
    is_sum_of_two = has_duplicate and reducer(site.op) == "add"
    if len(_reduced_axes(site)) == rank - 1 and (rank == 4 or is_sum_of_two):
        return f"{phrases.BATCH_NORM} If it is not one, leave axis {site.batch.axis} out."
    return ""


def _reduced_axes(site: FaultContext) -> set[int]:
    is_reduction = has_trait(site.op, Trait.REDUCTION)
    return set(site.op.attributes.get("dimensions", ()) if is_reduction else ())


def _axis_advice(site: FaultContext) -> str:
    axis, shape = site.batch.axis, site.graph.types[site.operand].shape or ()
    rank, reduced = len(shape), _reduced_axes(site)
    others = " or ".join([str(a) for a in range(rank) if a != axis and shape[a] != 1][-3:])
    if advice := phrases.ADVICE.get(site.op.kind):
        return advice
    keyword = site.graph.module.axis_keyword
    if rank == 1 and site.batch.multiplier != 1:
        return (
            f"The rows were flattened into one, as an op does when given no `{keyword}`: name one."
        )
    if len(reduced) == rank > 1:
        return (
            f"With no `{keyword}` argument every axis is reduced. Name the axes other than "
            f"{axis}, to get one result per row."
        )
    outside = "do this outside the graph, after the rows' results have been collected"
    if len(reduced) > 1:
        return f"Leave axis {axis}, the batch, out of the axes. If it is intended, {outside}."
    if not others:
        return f"Return one value per row, and {outside}."
    if site.op.kind in ("slice", "dynamic_slice", "dynamic_update_slice"):
        return (
            f"Take all of axis {axis}, the batch, and slice axis {others} instead: `x[:, i]`, not "
            f"`x[i]`. If it is intended, {outside}."
        )
    if not (argument := _axis_argument(site)):
        return (
            f"`{site.op.short_opcode}` does not treat axis {axis} as a batch axis. Check its "
            f"operand's layout, or {outside}."
        )
    return (
        f"Check the `{argument}` argument: {axis} is the batch, so you may have meant {others}. "
        f"If it is intended, {outside}."
    )


def _axis_argument(site: FaultContext) -> str:
    """What the op calls the argument that picks its axis. Empty if it has none."""
    attributes = site.op.attributes
    if written := next((n for n in ("axis", "axes", "dim") if n in attributes.written), None):
        return written
    takes_axis = "dimension" in attributes or "dimensions" in attributes
    # A framework's `cumsum` or `fft` takes an axis, though the op that it becomes does not.
    has_argument = takes_axis or site.op.kind in phrases.MADE_WITH_AN_AXIS
    return site.graph.module.axis_keyword if has_argument else ""


def _idiom_advice(site: FaultContext) -> str:
    context = site.names_around(site.node).lower()
    fixes = (fix for words, fix in phrases.IDIOMS.items() if re.search(words, context))
    return next(fixes, "").format(axis=site.graph.module.axis_keyword)
