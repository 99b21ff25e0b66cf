"""Counts ops as `info` does, so that the counts on closed boxes add up to the file's."""

from __future__ import annotations

from functools import cache

import numpy as np

from inspector.graph.instances import Instances
from inspector.graph.ir import Function
from inspector.graph.order import nested_ops
from inspector.layout.scene import Ints


def expanded_op_count(graph: Instances) -> int:
    """The ops in a graph's picture, which are more than the file's if it calls a function twice."""
    # By name, since a reader may make a copy of a function for each call's attributes.
    called = [frame.function.name for frame in graph.frames if not frame.function.is_region]
    if len(set(called)) == len(called):
        return graph.module.opcodes.total()
    return int(op_counts(graph).sum()) + len(graph.module.declarations)


def op_counts(graph: Instances) -> Ints:
    """By node, the ops of the file that it stands for: itself, and those of a reducer's body.

    An argument is no op in most formats, and a function that is called twice counts twice.
    """
    counted = graph.module.opcodes
    is_counted = bytes([op.opcode in counted for op in graph.ops])
    counts = np.frombuffer(is_counted, dtype=bool).astype(np.int64)
    seen: set[Function] = {frame.function for frame in graph.frames}
    size_of = cache(lambda body: len([op for op in nested_ops(body) if op.opcode in counted]))
    for node in [node for node, op in enumerate(graph.ops) if op.bodies]:
        for body in graph.ops[node].bodies:
            if body not in seen or (body.is_region and node not in graph.bodies):
                seen.add(body)
                counts[node] += size_of(body)
    return counts
