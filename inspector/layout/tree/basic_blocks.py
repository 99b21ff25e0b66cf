"""The control flow of a function that is written as basic blocks with branches between them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from inspector.graph.instances import Instances


class Jump(NamedTuple):
    """One way out of a branch."""

    branch: int
    block: int
    """The node that gives the arguments of the block that it goes to."""


def jumps(graph: Instances, nodes: Sequence[int]) -> list[Jump]:
    """Those among some nodes. A block that has no arguments has no node, so none goes to it."""
    ops, frames = graph.ops, graph.frame_of
    blocks = {
        (frames[n], ops[n].attributes.get("label")): n for n in nodes if ops[n].opcode == "block"
    }
    return [
        Jump(node, blocks[frames[node], label])
        for node in (nodes if blocks else ())
        for label in ops[node].attributes.get("successors", ())
        if (frames[node], label) in blocks
    ]
