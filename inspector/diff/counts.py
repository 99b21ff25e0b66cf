"""Counts added and removed ops as the banner and `info` count a graph's."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from inspector.graph.instances import Instances
from inspector.wording import counted, listed


def counted_ops(graph: Instances, nodes: Sequence[int]) -> str:
    """`3 ops`. Nodes that are no ops are counted only if there is nothing else: `2 arguments`."""
    if not nodes:
        return ""
    from inspector.layout.tree.op_counts import op_counts  # It imports numpy, which is slow.

    if total := int(op_counts(graph)[list(nodes)].sum()):
        return counted(total, "op")
    opcodes = Counter(graph.ops[node].short_opcode for node in nodes)
    return listed([counted(count, opcode) for opcode, count in opcodes.items()])
