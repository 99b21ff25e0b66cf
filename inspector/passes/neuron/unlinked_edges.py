"""Finds the edges at which Neuron's propagation stopped, why, and what would get past them."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from inspector.graph.ir import Op
from inspector.ops.rulebook import rule_name
from inspector.passes.findings import Code
from inspector.passes.neuron import codes
from inspector.passes.neuron.decision import NeuronDecision
from inspector.passes.neuron.links import NO_RULE

_REWRITES = {
    ("or", "xor"): "Write it with `and` and `not`, or with `select`.",
    ("erf",): "Use the custom call `AwsNeuronErf`, or the tanh form of GELU.",
    ("copy", "opt-barrier"): "Remove it: it changes no value.",
    ("call",): "Inline the function that it calls: Neuron does not look inside.",
    ("fusion",): "Give Neuron the HLO from before optimisation.",
    ("tuple",): "Pass the values on directly, rather than packing and unpacking them.",
    ("gather",): "Do the lookup outside the compiled graph, and pass its result in.",
    ("while",): "Unroll the loop.",
    ("dynamic-slice",): "Use a `slice` with fixed bounds.",
}
_SPACE_TO_BATCH = re.compile("SpaceToBatch|BatchToSpace")
_WEIGHT_USERS = ("dot", "convolution", "batch-norm-inference", "batch-norm-training")


class UnlinkedEdge(NamedTuple):
    """An op, and an operand that its rule does not link it with."""

    op: Op
    operand: int


class BlockedPath(NamedTuple):
    """A path from the last seed to an op, with the unlinked edges that it crosses."""

    ops: list[Op]
    unlinked: list[UnlinkedEdge]


class StopReason(NamedTuple):
    """Why Neuron does not link an edge, and the fix."""

    code: Code
    reason: str
    fix: str


def stop_reason(decision: NeuronDecision, edge: UnlinkedEdge) -> StopReason:
    op, found = edge.op, decision.links_of[edge.op]
    if found is NO_RULE:
        fix = next((f for opcodes, f in _REWRITES.items() if op.opcode in opcodes), None)
        reason = f"Neuron has no rule for `{rule_name(op)}`"
        return StopReason(codes.NO_RULE, reason, fix or codes.NO_RULE.fix)
    if found.failed:
        return StopReason(
            codes.CONDITION,
            f"this `{op.opcode}` {found.failed}",
            _dilation_fix(decision, op) or found.fix,
        )
    reason = f"Neuron does not link this `{op.opcode}` with its operand {edge.operand}"
    if op.opcode == "power":
        return StopReason(codes.NOT_LINKED, reason, "Write `a ** b` as `exp(b * log(a))`.")
    if op.opcode in _WEIGHT_USERS:
        reason += ", which it treats as a weight"
    return StopReason(codes.NOT_LINKED, reason, codes.NOT_LINKED.fix)


def _dilation_fix(decision: NeuronDecision, op: Op) -> str | None:
    """The fix inside a dilated convolution, whose reshapes the user did not write."""
    patterns = [pattern for pattern in decision.patterns if op in pattern]
    if any(pattern.convolution is decision.seeds[-1] for pattern in patterns if decision.seeds):
        return (
            "The last seed is a dilated convolution, so propagation starts inside its pattern "
            "and cannot leave. Add a seed after it, such as a 1x1 convolution or pooling."
        )
    if not patterns and _SPACE_TO_BATCH.search(op.origin.name or op.results[0].name):
        return (
            "This is TensorFlow's space-to-batch, which Neuron bridges only if one convolution "
            "and nothing else lies between its halves. Use a dilated `Conv2D`, with a height of 1 "
            "for a sequence, or do without the dilation."
        )
    return None


def unlinked_edges(decision: NeuronDecision) -> Iterator[UnlinkedEdge]:
    """Every edge that is not linked, except those into the tuple of outputs."""
    for op, found in decision.links_of.items():
        if op is not decision.output_tuple:
            indices = range(len(decision.operands[op]))
            yield from (UnlinkedEdge(op, index) for index in indices if index not in found.operands)


class BlockedPaths:
    """For each op, the path from the last seed that crosses the fewest unlinked edges."""

    def __init__(self, decision: NeuronDecision) -> None:
        self._decision = decision
        blocked: dict[Op, list[tuple[Op, UnlinkedEdge]]] = {}
        for edge in unlinked_edges(decision):
            operand = decision.operands[edge.op][edge.operand]
            blocked.setdefault(edge.op, []).append((operand, edge))
            blocked.setdefault(operand, []).append((edge.op, edge))

        # A 0-1 breadth-first search: links are free, and unlinked edges cost one.
        self._previous: dict[Op, tuple[Op | None, UnlinkedEdge | None]] = {}
        pending = deque[tuple[Op, Op | None, UnlinkedEdge | None]]()
        pending.extend((seed, None, None) for seed in decision.seeds[-1:])
        while pending:
            op, previous, crossed = pending.popleft()
            if op in self._previous:
                continue
            self._previous[op] = previous, crossed
            if op.opcode == "tuple":
                # It has links, but passes nothing on along them.
                pending.extend((other, op, UnlinkedEdge(op, 0)) for other in decision.links[op])
            else:
                pending.extendleft((other, op, None) for other in decision.links[op])
            if op.opcode != "constant":  # Two ops that share a constant are not thereby connected.
                pending.extend((other, op, edge) for other, edge in blocked.get(op, ()))

    def to(self, op: Op) -> BlockedPath | None:
        if op not in self._previous:
            return None
        ops, unlinked = [op], list[UnlinkedEdge]()
        while (step := self._previous[ops[-1]])[0] is not None:
            ops.append(step[0])
            unlinked += filter(None, step[1:])
        return BlockedPath(ops[::-1], unlinked[::-1])
