"""The input and the output of diagnosing one fault."""

from __future__ import annotations

from typing import NamedTuple

from inspector.passes.batch.facts import BatchAxis, Fault
from inspector.passes.batch.forward.propagation import ForwardPropagation
from inspector.passes.findings import Code


class Diagnosis(NamedTuple):
    """The texts that explain a fault."""

    code: Code
    gist: str
    """A clause for the banner."""
    message: str
    help: str
    is_fixed_size: bool = False
    """The op is right but for the batch size that it was traced at."""
    draft_rule: str = ""


class FaultContext:
    """A fault, with its op, its batched operand and the names that messages use."""

    def __init__(self, propagation: ForwardPropagation, node: int, fault: Fault) -> None:
        self.propagation = propagation
        self.graph = graph = propagation.graph
        self.names = propagation.job.names
        self.node = node
        self.fault = fault
        self.op = graph.ops[node]
        self.name = f"`{self.names.short_of_node(node)}`"
        self.operand = (graph.inputs[node] or graph.outputs[node])[fault.operand]
        fact = propagation.facts[self.operand]
        self.batch = fact if isinstance(fact, BatchAxis) else BatchAxis(0, 1)

    def other(self) -> int:
        return self.graph.inputs[self.node][self.fault.other or 0]

    def type(self, value: int) -> str:
        return str(self.graph.types[value])

    def loop(self) -> int | None:
        callers = reversed(self.graph.callers(self.node))
        return next((node for node in callers if self.graph.ops[node].kind == "while"), None)

    def names_around(self, node: int) -> str:
        """The op's and its callers' names, in which to look for words such as `softmax`."""
        graph = self.graph
        nodes = [*graph.callers(node), node]
        words = [graph.frame_of[n].function.name for n in nodes[1:]]
        origins = [graph.ops[n].origin for n in nodes]
        # The first part of a path is the name of the whole model, which says nothing of one op.
        words += [
            o.name.partition("/")[2] if o.name.startswith("jit(") else o.name for o in origins
        ]
        return " ".join([graph.ops[node].kind, graph.ops[node].opcode, *words])
