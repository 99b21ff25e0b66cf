"""What XLA sees in an op's operands once it has simplified them, as it does before propagation."""

from __future__ import annotations

import math
from collections.abc import Sequence

from inspector.graph.instances import Instances
from inspector.ops.folding import ConstantFolder
from inspector.sharding.costs import static_shape

RESHAPING = ("reshape", "broadcast")
"""The kinds of op that may be reshapes."""
_DEEPEST = 16


def is_reshape(kind: str, before: Sequence[int], after: Sequence[int]) -> bool:
    """Whether an op is a reshape, or a broadcast that only adds dimensions of size 1."""
    return kind in RESHAPING and math.prod(before) == math.prod(after) > 0


def undone_reshape(graph: Instances, node: int) -> list[int]:
    """If a reshape only undoes another, the values from its operand back to the other's."""
    chain = [graph.inputs[node][0]]
    while graph.forwards[first := graph.producer[chain[-1]]]:
        sources = graph.sources(chain[-1])
        if len(sources) != 1 or graph.ops[first].kind == "opt_barrier":
            return []
        chain.append(sources[0])
    inputs, outputs = graph.inputs[first], graph.outputs[node]
    if (
        graph.ops[first].kind not in RESHAPING
        or len(inputs) != 1
        or len(outputs) != 1
        or graph.types[inputs[0]] is not graph.types[outputs[0]]
    ):
        return []
    shapes = [static_shape(graph.types[value].shape) for value in (inputs[0], chain[0])]
    is_undone = all(
        is_reshape(graph.ops[each].kind, *shapes) and len(graph.inputs[each]) == 1
        for each in (first, node)
    )
    return [*chain, inputs[0]] if is_undone else []


def parallel_dimensions(graph: Instances, node: int) -> tuple[tuple[int, int], ...]:
    """The dimensions of a gather's or scatter's operand and indices that an iota pairs.

    In `logits[arange(n), labels]`, lookup `i` reads row `i`. See `GetGatherParallelBatchDims`.
    """
    attributes, inputs = graph.ops[node].attributes, graph.inputs[node]
    table, indices = inputs[0], graph.original(inputs[len(inputs) // 2])
    maker, vector_dim = graph.producer[indices], attributes["index_vector_dim"]
    is_joined = (
        graph.ops[maker].kind == "concatenate"
        and graph.ops[maker].attributes.get("dimension") == vector_dim
    )
    columns = graph.inputs[maker] if is_joined else (indices,)
    if len(columns) != len(attributes["start_index_map"]):
        return ()
    pairs: dict[int, int] = {}
    sizes, lookups = (static_shape(graph.types[value].shape) for value in (table, indices))
    for dim, column in zip(attributes["start_index_map"], columns, strict=True):
        along = _iota_dimension(graph, column)
        is_whole = along is not None and along != vector_dim and lookups[along] == sizes[dim]
        is_free = along not in attributes["start_indices_batching_dims"]
        if along is not None and is_whole and is_free and dim in attributes["collapsed_slice_dims"]:
            pairs.setdefault(along, dim)
    return tuple((dim, along) for along, dim in pairs.items())


def _iota_dimension(graph: Instances, value: int, depth: int = 0) -> int | None:
    """The dimension along which a value counts from 0, if it does."""
    value = graph.original(value)
    node = graph.producer[value]
    op, inputs = graph.ops[node], graph.inputs[node]
    if op.kind == "iota":
        along = op.attributes.get("dimension")
        return along if along in range(len(graph.types[value].shape or ())) else None
    if depth > _DEEPEST or not inputs:
        return None
    if op.kind == "select" and len(inputs) == 3 and _is_negative_test(graph, inputs[0], inputs[2]):
        return _iota_dimension(graph, inputs[2], depth + 1)  # How JAX wraps negative indices.
    if op.kind not in ("convert", "copy", "broadcast", "reshape"):
        return None
    along = _iota_dimension(graph, inputs[0], depth + 1)
    if along is None or op.kind in ("convert", "copy"):
        return along
    before, after = (static_shape(graph.types[v].shape) for v in (inputs[0], value))
    if op.kind == "broadcast":
        dims = op.attributes.get("dimensions", ())
        return (
            dims[along]
            if len(dims) == len(before) and after[dims[along] : dims[along] + 1] == (before[along],)
            else None
        )
    major = math.prod(before[:along])
    same = (
        d for d, size in enumerate(after) if size == before[along] and math.prod(after[:d]) == major
    )
    return next(same, None)


def _is_negative_test(graph: Instances, test: int, value: int) -> bool:
    node = graph.producer[graph.original(test)]
    inputs = [graph.original(operand) for operand in graph.inputs[node]]
    if graph.ops[node].attributes.get("direction") != "LT" or inputs[:-1] != [
        graph.original(value)
    ]:
        return False
    zero = inputs[1]
    if graph.op_of(zero).kind == "broadcast":
        zero = graph.inputs[graph.producer[zero]][0]
    return ConstantFolder(graph).integer(zero) == 0
