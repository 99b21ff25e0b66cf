"""The findings about memory and repeated work."""

from __future__ import annotations

from collections.abc import Iterator

from inspector.graph.types import Leaf
from inspector.passes.cost import codes
from inspector.passes.cost.batch_limit import BatchLimit
from inspector.passes.cost.estimate.device import DeviceEstimate
from inspector.passes.cost.estimate.program import StepKind
from inspector.passes.cost.explanation.contents import MemoryContents, MemoryLayer
from inspector.passes.cost.explanation.splitting import replicated_weights, split_weights
from inspector.passes.findings import Finding, Severity
from inspector.passes.input_roles import InputRole
from inspector.wording import counted, format_bytes, format_count, format_share, listed

_NEARLY_FULL = 0.85
_LARGE_BYTES = 64 << 20
_LARGE_FLOPS = 10**9
_NOTABLE_SHARE = 0.05
_MOST_NAMED = 3
_WEIGHTS = (MemoryLayer.PARAMETERS, MemoryLayer.OPTIMIZER_STATE, MemoryLayer.GRADIENTS)


def capacity_findings(estimate: DeviceEstimate, contents: MemoryContents) -> Iterator[Finding]:
    memory, hardware = estimate.memory, estimate.hardware
    # The frugal order is what the compiler falls back on, so only that can be a near thing.
    if hardware is None or estimate.frugal_memory.peak <= _NEARLY_FULL * hardware.capacity:
        return
    largest = contents.largest_at(memory.peak_time, _MOST_NAMED)
    peak, capacity = format_bytes(memory.peak), format_bytes(hardware.capacity)
    message = (
        f"The peak is about {peak}, and the {hardware.name} has {capacity}. The largest live "
        f"values at the peak are {listed(list(map(contents.describe, largest)))}."
    )
    others = [h for h in contents.temporaries_at(memory.peak_time, _MOST_NAMED) if h not in largest]
    if len(others) == _MOST_NAMED:
        message += f" The largest temporaries are {listed(list(map(contents.describe, others)))}."
    # No one op is to blame for the arguments, and a view of the whole graph says more.
    value = None if largest[0].value in contents.roles else largest[0].value
    node = None if value is None else estimate.graph.producer[value]
    is_compiled = estimate.program.is_compiled
    if estimate.fits:
        code = codes.NEARLY_FULL
        fix = code.fix if is_compiled else f"Compile it before you rely on it. {code.fix}"
        yield Finding(code, Severity.WARNING, node, message, fix, value=value)
        return
    if not is_compiled and _NEARLY_FULL * memory.peak < hardware.capacity:
        message += " The excess is within the estimate's error, so compile it to be sure."
    advice, remedy = split_weights(estimate, contents) or (_advice(estimate, contents), None)
    code = codes.OUT_OF_MEMORY
    yield Finding(code, Severity.ERROR, node, message, advice, value=value, remedy=remedy)


def _advice(estimate: DeviceEstimate, contents: MemoryContents) -> str:
    """By what takes the most. An argument that is not donated is there twice."""
    layers, memory = contents.at_peak, estimate.memory
    trains = MemoryLayer.OPTIMIZER_STATE in layers
    doubled = sum(estimate.program.bytes[value] for value in _not_donated(estimate, contents))
    if 4 * doubled > memory.peak:
        return (
            f"First donate the {format_bytes(doubled)} of arguments that the results replace, "
            "with `donate_argnums` in `jax.jit`."
        )
    if 2 * (doubled + sum(layers.get(layer, 0) for layer in _WEIGHTS)) > memory.peak:
        what = "the parameters and the optimizer state" if trains else "the parameters"
        where = (
            "across the devices"
            if replicated_weights(estimate, contents)
            else "across more devices"
        )
        where = where if estimate.shares.devices > 1 else "across several devices"
        return f"Split {what} {where}, or store them in lower precision."
    if trains:
        return "Use a smaller batch, or rematerialise the activations, as `jax.checkpoint` does."
    return "Use a smaller batch, or compute the largest values in chunks."


def batch_finding(estimate: DeviceEstimate, limit: BatchLimit) -> Finding:
    name = estimate.analysis.job.names.short(limit.value)
    axis = f"axis {limit.axis} of `{name}`"
    if limit.largest:
        message = (
            f"The largest batch that fits is about {limit.largest:,}, along {axis}. "
            f"It is {limit.size:,} now."
        )
    else:
        message = f"Even the smallest batch, {limit.step:,} along {axis}, does not fit."
    code = codes.LARGEST_BATCH
    return Finding(code, Severity.NOTE, None, message, code.fix if limit.largest else "")


def _not_donated(estimate: DeviceEstimate, contents: MemoryContents) -> list[int]:
    """The arguments that come back as results: weights by their type, others if updated."""
    graph, program, memory = estimate.graph, estimate.program, estimate.memory
    overwritten = {
        result: operand
        for kernel in estimate.kernels
        if kernel.kind >= StepKind.FUSION
        for result, operand in kernel.overwrites
        if kernel.kind is not StepKind.FUSION or not kernel.reads.get(operand)
    }
    spare: dict[tuple[Leaf, int], int] = {}
    updated = set()
    for value in set(program.results).difference(memory.donors):
        key = graph.types[program.graph_value[value]], program.bytes[value]
        spare[key] = spare.get(key, 0) + 1
        while overwritten.get(value, value) != value:
            value = overwritten.pop(value)
        updated.add(value)
    wasted, donated = [], set(estimate.donors.values())
    trains = InputRole.OPTIMIZER_STATE in contents.roles.values()
    for value, role in contents.roles.items():
        key = graph.types[value], program.bytes[value]
        is_replaced = value in updated or (
            role is not InputRole.DATA and (trains or len(spare) > 1)
        )
        if value not in donated and is_replaced and spare.get(key):
            spare[key] -= 1
            wasted.append(value)
    return wasted


def donation_findings(estimate: DeviceEstimate, contents: MemoryContents) -> Iterator[Finding]:
    graph, program, wasted = estimate.graph, estimate.program, _not_donated(estimate, contents)
    total = sum(program.bytes[value] for value in wasted)
    if total >= _LARGE_BYTES:
        wasted.sort(key=lambda value: -program.bytes[value])
        names = [f"`{estimate.analysis.job.names.short(value)}`" for value in wasted[:_MOST_NAMED]]
        named = listed([*names, *[""] * (len(wasted) - len(names))], _MOST_NAMED)
        message = (
            f"The program returns an updated copy of {named}, but is not allowed to overwrite the "
            f"original. Donating would free up to {format_bytes(total)} on each device."
        )
        code, first = codes.NOT_DONATED, wasted[0]
        node = graph.producer[first]
        yield Finding(code, Severity.WARNING, node, message, code.fix, [first], value=first)


def repetition_findings(estimate: DeviceEstimate) -> Iterator[Finding]:
    """One finding, at the product that wastes the most."""
    flops, done = estimate.flops, estimate.program.work_done
    wasted = {
        node: flops[node] * (1 - 1 / work.copies)
        for node, work in done.items()
        if work.matrix and work.copies > 1
    }
    total = sum(wasted.values())
    if total < max(_LARGE_FLOPS, _NOTABLE_SHARE * flops.sum()):
        return
    node = max(wasted, key=wasted.__getitem__)
    copies, devices = done[node].copies, estimate.shares.devices
    who = f"All {devices:,} devices" if copies == devices else f"Groups of {copies:,} devices"
    message = (
        f"{who} compute the same {format_count(flops[node], 'FLOP')} in "
        f"`{estimate.analysis.job.names.short_of_node(node)}`."
    )
    consequence = (
        f"Splitting {'it' if len(wasted) == 1 else 'the ' + counted(len(wasted), 'such matmul')} "
        f"would save {format_share(total / flops.sum())} of each device's FLOPs."
    )
    code, path = codes.REPEATED_WORK, estimate.graph.outputs[node][:1]
    yield Finding(code, Severity.WARNING, node, message, code.fix, path, consequence=consequence)
