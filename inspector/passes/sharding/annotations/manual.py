"""Manual computations: `shard_map`, and XLA's full-to-shard custom calls."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import repeat

from inspector.graph.ir import Op
from inspector.graph.types import Leaf
from inspector.passes.sharding.annotations.reading import Annotations, frontend_attribute
from inspector.sharding.costs import static_shape
from inspector.sharding.mesh import num_shards
from inspector.sharding.sharding import EMPTY_MESH, Sharding, ShardingKind

_BOUNDARIES = (
    *("SPMDFullToShardShape", "SPMDShardToFullShape"),
    *("xla.sdy.GlobalToLocalShape", "xla.sdy.LocalToGlobalShape"),
)


def is_shard_boundary(op: Op) -> bool:
    target = op.attributes.get("target", "") if op.kind == "custom_call" else ""
    return target in _BOUNDARIES


def manual_axis_names(op: Op) -> list[str]:
    written = op.attributes.written
    text = written.get("manual_axes") or frontend_attribute(written, "manual_axes")
    return re.findall(r'"([^"]*)"', text)


def manual_boundaries(annotations: Annotations) -> set[int]:
    """The nodes at which Shardy's manual computations begin or end."""
    graph = annotations.graph
    exits = (n for n in graph.nodes_of_kinds("custom_call") if manual_axis_names(graph.ops[n]))
    return {*annotations.manual_inputs, *exits}


def boundary_values(annotations: Annotations, node: int) -> Iterator[tuple[int, int, bool]]:
    """Yield each slot outside a manual computation, its local value, and whether it is an input.

    In MLIR one op is both boundaries. In HLO each is a custom call, around a call to the body.
    """
    graph = annotations.graph
    inputs, outputs, bodies = graph.inputs[node], graph.outputs[node], graph.bodies.get(node)
    entering = bodies[0].parameters if bodies else outputs
    yield from zip(annotations.manual_inputs.get(node, ()), entering, repeat(True))
    if bodies or node not in annotations.manual_inputs:
        yield from zip(outputs, bodies[0].results if bodies else inputs, repeat(False))


def manual_shard_counts(
    annotations: Annotations, node: int, slot: int, local: Leaf
) -> list[int] | None:
    """Each dimension's number of shards along the manual axes, or None if they do not fit."""
    if slot not in annotations.shardings:
        return None
    op, dims = annotations.graph.ops[node], annotations.shardings[slot].dims
    names = manual_axis_names(op)
    counts = [num_shards(axis for axis in dim.axes if axis.name in names) for dim in dims]
    shape = static_shape(annotations.graph.types[annotations.values[slot]].shape)
    local_shape = tuple(size // count for size, count in zip(shape, counts, strict=False))
    if local_shape != static_shape(local.shape) or any(map(int.__mod__, shape, counts)):
        expected = f"its manual axes split {list(shape)} into {counts} shards"
        annotations.add_error(op, "The manual computation", f"{expected}, not `{local}`", node)
        return None
    return counts


def manual_values(annotations: Annotations) -> dict[int, Sharding]:
    """For each value in a manual computation, a sharding that only lists the manual axes."""
    graph, annotated, found = annotations.graph, annotations.shardings, dict[int, Sharding]()
    pending = {
        slot: Sharding(s.mesh, manual=s.manual, kind=s.kind)
        for slot, s in annotated.items()
        if (s.manual or s.kind is ShardingKind.MANUAL) and slot < len(graph.types)
    }
    for node in reversed(annotations.manual_inputs):  # Outer computations come later.
        slots = (outer for outer, _, _ in boundary_values(annotations, node))
        mesh = next((annotated[slot].mesh for slot in slots if slot in annotated), EMPTY_MESH)
        names = manual_axis_names(graph.ops[node])
        nodes = graph.bodies[node][0].nodes if node in graph.bodies else [node]
        for value in (value for inner in nodes for value in graph.outputs[inner]):
            outer = found[value].manual if value in found else ()
            axes = tuple(axis for axis in mesh.axes if axis.name in names or axis in outer)
            # Without a body to say where the region ends, it is followed to its other boundary.
            (found if node in graph.bodies else pending)[value] = Sharding(mesh, manual=axes)
    while pending:
        value, found[value] = pending.popitem()
        users = (node for node in graph.users[value] if not is_shard_boundary(graph.ops[node]))
        for later in (later for node in users for later in graph.outputs[node]):
            if later not in found and later not in annotated:
                pending[later] = found[value]
    return found
