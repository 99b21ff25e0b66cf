"""Diagnoses an unbatched value that is not uniform, or that holds the batch size."""

from __future__ import annotations

from inspector.graph.ir import Op
from inspector.ops.definition import Trait
from inspector.ops.registry import has_trait
from inspector.passes.batch import codes
from inspector.passes.batch.diagnostics import phrases
from inspector.passes.batch.diagnostics.context import Diagnosis, FaultContext
from inspector.passes.batch.diagnostics.hardcoded_sizes import diagnose_hardcoded_size
from inspector.passes.batch.facts import BatchAxis


def diagnose_batch_dependence(site: FaultContext) -> Diagnosis:
    if diagnosis := diagnose_hardcoded_size(site):
        return diagnosis
    if not site.fault.chain:
        return _uses_size(site)
    origin, batch = site.fault.chain[-1]
    op, name = site.graph.op_of(origin), f"`{site.names.short(origin)}`"
    what, fix = _non_uniform(site, op, origin, batch)
    size = site.batch.size
    only = f", and the graph works only at batch size {size}" if isinstance(size, int) else ""
    message = (
        f"{site.name} lines the batch up with axis {batch.axis} of {name} "
        f"(`{site.type(origin)}`), {what}. A row's result then depends on its position in the "
        f"batch{only}."
    )
    return Diagnosis(codes.HARDCODED_BATCH, f"{name} differs from row to row", message, fix)


def _non_uniform(site: FaultContext, op: Op, origin: int, batch: BatchAxis) -> tuple[str, str]:
    name, inputs = site.names.short(origin), site.graph.entry.parameters
    chain = (site.names_around(site.graph.producer[value]) for value, _ in site.fault.chain)
    if has_trait(op, Trait.RANDOM) or (
        op.kind == "iota" and any(map(phrases.RANDOM.search, chain))
    ):
        return (
            "from which each row draws different random numbers",
            "Export in inference mode, without dropout; or pass the noise, or one key per "
            "row, as a batched input.",
        )
    if origin in inputs and batch.size != site.batch.size:
        return (
            "a table from which each row gets another entry",
            f"If `{name}` is meant per position, slice it to the sequence length, not the batch "
            "size.",
        )
    if origin in inputs:
        return (
            "an input that is not batched",
            f"If `{name}` has one entry per row, say so with `--batch "
            f"{inputs.index(origin)}:{batch.axis}`. "
            "If it is a weight, it is broadcast along the wrong axis.",
        )
    if op.kind == "iota" and site.op.kind == "concatenate" and _feeds_a_lookup(site):
        return (
            "which numbers the rows for a lookup that may leave its own row",
            "Index the batch axis with a plain `arange(len(x))`, or use `take_along_axis`.",
        )
    if op.kind == "iota":
        return (
            "which counts the rows",
            "If it is meant to count positions in a sequence, put it on that axis. If rows "
            "need numbers, pass them in as a batched input.",
        )
    kind = "a constant" if op.kind == "constant" else "a value"
    return (
        f"{kind} whose rows differ",
        f"Pass `{name}` in as a batched input. If it is meant per feature or per position, it "
        "is broadcast along the wrong axis.",
    )


def _feeds_a_lookup(site: FaultContext) -> bool:
    users = site.graph.users[site.graph.outputs[site.node][0]]
    return any(site.graph.ops[user].kind in ("gather", "scatter") for user in users)


def _uses_size(site: FaultContext) -> Diagnosis:
    if site.fault.other is None:
        message = f"{site.name} reads the batch size, and an output depends on it."
    else:
        message = (
            f"{site.name} combines the rows with `{site.names.short(site.other())}`, which "
            "is computed from the batch size."
        )
    return Diagnosis(
        codes.HARDCODED_BATCH,
        f"{site.name} depends on the batch size",
        f"{message} A row's result then depends on how many others are in its batch.",
        "Use the batch size only to shape the batch axis, or apply it outside the graph.",
    )
