"""Diagnoses a batch size that is hardcoded in a model that must run at other sizes."""

from __future__ import annotations

from collections.abc import Iterable

from inspector.graph.dims import Dim, format_dim
from inspector.ops.definition import Trait
from inspector.ops.registry import has_trait
from inspector.passes.batch import codes
from inspector.passes.batch.backward.hardcoded_sizes import (
    HardcodedSize,
    hardcoded_size,
    is_static_axis,
)
from inspector.passes.batch.diagnostics.context import Diagnosis, FaultContext


def diagnose_hardcoded_size(site: FaultContext) -> Diagnosis | None:
    """None if the fault is not of this kind."""
    graph, chain = site.graph, site.fault.chain
    if literal := hardcoded_size(site.propagation, site.node, site.fault):
        return _literal(site, literal)
    if chain and is_static_axis(graph, *chain[-1]):
        return None if graph.op_of(chain[-1][0]).kind == "parameter" else _tensor(site)
    return _squeeze(site) if site.op.attributes.get("squeezes_any") else None


def _literal(site: FaultContext, literal: HardcodedSize) -> Diagnosis:
    hardcoded, constant = literal.attribute, f"`{site.names.short(literal.constant)}`"
    user = f"`{site.names.short_of_node(literal.node)}` ({site.graph.ops[literal.node].opcode})"
    size, sizes = format_dim(hardcoded.sizes[hardcoded.element]), f"`{_format(hardcoded.sizes)}`"
    batched = f"`{site.type(site.operand)}`"
    if literal.node == site.node:
        what = f"{user} gives {batched} the shape {sizes}"
    else:
        what = f"{site.name} lines {batched} up with {user}, which is given the shape {sizes}"
    effect = (
        "At another batch size it may run with no error, but mixes the rows."
        if hardcoded.runs
        else "It fails at any other batch size."
    )
    message = (
        f"{what}. Element {hardcoded.element} of that is the batch size, which {constant} "
        f"hard-codes as {size}. {effect}"
    )
    fixed = _format(hardcoded.fixed.get(i, old) for i, old in enumerate(hardcoded.sizes))
    if len(hardcoded.fixed) > 1:
        fix = f"Move the -1 in {constant} to the batch axis, so that"
    elif isinstance(hardcoded.fixed[hardcoded.element], int):
        fix = f"Change the {size} in {constant} to {hardcoded.fixed[hardcoded.element]}, so that"
    else:
        fix = f"Replace the {size} in {constant} by the input's size, read with `Shape`, so that"
    return Diagnosis(
        codes.HARDCODED_BATCH,
        f"{constant} hard-codes a batch size of {size}",
        message,
        f"{fix} the shape is `{fixed}`.",
        is_fixed_size=True,
    )


def _tensor(site: FaultContext) -> Diagnosis:
    value, batch = site.fault.chain[-1]
    name, type_ = f"`{site.names.short(value)}`", site.graph.types[value]
    size = (type_.shape or ())[batch.axis]
    reason = "The op does not broadcast it, so it" if size == 1 else "The op"
    message = (
        f"{site.name} lines the batch up with axis {batch.axis} of {name} "
        f"(`{type_}`), whose size is fixed at {size}. {reason} fails at any other batch size."
    )
    fix = f"Expand one row of {name} to the input's batch size, as `expand(x.shape[0], ...)` does."
    if size != 1:
        fix += f" If its rows are meant to differ, pass {name} in as a batched input."
    gist = f"{name} hard-codes a batch size of {size}"
    return Diagnosis(codes.HARDCODED_BATCH, gist, message, fix, is_fixed_size=True)


def _squeeze(site: FaultContext) -> Diagnosis:
    name, axes = site.name, site.op.attributes["dimensions"]
    operand = site.type(site.graph.inputs[site.node][0])
    return Diagnosis(
        codes.HARDCODED_BATCH,
        f"{name} drops the batch axis of a batch of 1",
        f"{name} squeezes every axis of size 1 out of `{operand}`. In a batch of 1, that removes "
        "the batch axis too, so the result's rank depends on the batch size.",
        f"Give it the axes `{_format(axes)}`." if axes else "Remove it: no other axis has size 1.",
        is_fixed_size=True,
    )


def _format(sizes: Iterable[Dim]) -> str:
    return f"[{', '.join(map(format_dim, sizes))}]"


def diagnose_fixed_rows(site: FaultContext) -> Diagnosis | None:
    """A lookup whose indices may be row numbers that an exporter folded to a constant."""
    if not (has_trait(site.op, Trait.GATHER | Trait.SCATTER) and site.graph.module.is_resizable):
        return None
    indices = site.graph.inputs[site.node][1]
    if len(site.graph.types[indices].shape or ()) < 2 or site.propagation.facts[indices]:
        return None
    name = f"`{site.names.short(indices)}`"
    return Diagnosis(
        site.fault.code,
        f"{site.name} indexes the batch with fixed row numbers",
        f"{site.name} indexes `{site.type(site.operand)}` along axis {site.batch.axis}, which is "
        f"the batch, with {name} (`{site.type(indices)}`). Those indices are constants, so they "
        "work for only one batch size.",
        "If each row is to read its own, compute the row numbers from the input's size.",
        is_fixed_size=True,
    )
