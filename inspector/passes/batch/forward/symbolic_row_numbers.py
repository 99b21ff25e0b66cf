"""Recognises `x[arange(batch), ...]` with a symbolic batch size, as ONNX's exporters write it.

The iota is one column of the indices, or is scaled and added to them to index a flattened `x`. An
iota that is used only so is treated as a batched value, each row of which points at itself. An
offset added to a scaled iota is assumed to stay within the row, as it did in the model.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from inspector.graph.dims import BATCH_SIZE, Dim, mentions_batch, multiply, subtract
from inspector.graph.instances import Instances
from inspector.graph.types import element_kind
from inspector.ops.definition import Trait
from inspector.ops.registry import has_trait
from inspector.passes.batch import codes
from inspector.passes.batch.facts import BatchAxis, Fact, Fault, UniformityConstraint
from inspector.passes.batch.forward.dynamic_shapes import is_folded_shape
from inspector.passes.batch.forward.factors import TransferResult, stopped_by
from inspector.passes.batch.forward.size_folding import SizeFolder

LOOKUPS = frozenset({"take", "gather_nd", "scatter_nd"})
_MAY_NUMBER_ROWS = frozenset({"cumulative", "iota", "range", "layer", "while"})
_MAX_STEPS = 24


class _ScaledIota(NamedTuple):
    """A value in which each element is its row's number times `stride`, perhaps plus an offset."""

    iota: int
    stride: Dim = 1
    is_offset: bool = False
    edges: tuple[tuple[int, int], ...] = ()
    """The uses that lead from the iota to the value, as (node, input index)."""


class SymbolicRowNumberMatcher:
    """Finds the lookups in which each row indexes only itself."""

    def __init__(self, graph: Instances, sizes: SizeFolder) -> None:
        self._graph = graph
        self._sizes = sizes

    @cached_property
    def may_exist(self) -> bool:
        """Whether the graph has any op that might number the rows."""
        graph = self._graph
        nodes = (node for node in graph.entry.nodes if graph.ops[node].kind in _MAY_NUMBER_ROWS)
        shapes = (graph.types[v].shape or () for node in nodes for v in graph.outputs[node])
        sizes = (size for shape in shapes for size in shape)
        return not graph.module.is_resizable or any(s is None or mentions_batch(s) for s in sizes)

    @cached_property
    def row_iotas(self) -> set[int]:
        """The iotas that are used only as row numbers in such lookups."""
        graph, matches = self._graph, [match for _, match in self._lookups.values()]
        edges = {edge for match in matches for edge in match.edges}
        escaping = set()
        for match in matches:
            for value in (graph.inputs[node][index] for node, index in match.edges):
                users = (
                    (u, i)
                    for u in graph.users[value]
                    for i, v in enumerate(graph.inputs[u])
                    if v == value
                )
                others = (user for user, index in users if (user, index) not in edges)
                if value in graph.entry.results or not all(map(self._feeds_only_shapes, others)):
                    escaping.add(match.iota)
        return {match.iota for match in matches} - escaping

    def transfer(self, node: int, facts: Sequence[Fact]) -> TransferResult | None:
        """None if the node is not such a lookup."""
        if node not in self._lookups or self._lookups[node][1].iota not in self.row_iotas:
            return None
        (axis, match), (data, indices) = self._lookups[node], facts[:2]
        if not (isinstance(data, BatchAxis) and isinstance(indices, BatchAxis)):
            return stopped_by(
                Fault(codes.HARDCODED_BATCH, 1) if indices else Fault(codes.PICKED, 0), 1
            )
        if data != BatchAxis(axis, BATCH_SIZE, 1, match.stride):
            return stopped_by(Fault(codes.CONFLICT, 0, 1), 1)
        kind = self._graph.ops[node].kind
        if kind != "scatter_nd":
            result = indices if kind == "gather_nd" else indices.with_axis(indices.axis + axis)
            return TransferResult((result,), 0)
        if not isinstance(facts[2], BatchAxis):
            return TransferResult((data,), 0, (UniformityConstraint(2, indices, 0),))
        if facts[2] != indices:
            return stopped_by(Fault(codes.CONFLICT, 0, 2), 1)
        return TransferResult((data,), 0)

    @cached_property
    def _lookups(self) -> dict[int, tuple[int, _ScaledIota]]:
        """By node, the axis that is indexed by row numbers, and those numbers."""
        graph, found = self._graph, {}
        for node in graph.entry.nodes:
            op, inputs = graph.ops[node], graph.data_inputs(node)
            is_lookup = op.kind in LOOKUPS and len(inputs) == 2 + (op.kind == "scatter_nd")
            if not is_lookup or op.attributes.get("batch_dim_count"):
                continue
            shape = graph.types[inputs[0]].shape or ()
            axis = next((a for a, size in enumerate(shape) if mentions_batch(size)), None)
            if axis is None or op.attributes.get("dimension", axis) != axis:
                continue
            column = None if "dimension" in op.attributes else axis
            if match := self._match_input(node, 1, column, 0):
                found[node] = axis, match
        return found

    def _match_input(
        self, node: int, index: int, column: int | None, steps: int
    ) -> _ScaledIota | None:
        match = self._match(self._graph.inputs[node][index], column, steps + 1)
        return match and match._replace(edges=(*match.edges, (node, index)))

    def _match(self, value: int, column: int | None, steps: int) -> _ScaledIota | None:
        """`column` is an index along the last axis, if only that one is of interest."""
        graph, node = self._graph, self._graph.producer[value]
        op, shape = graph.ops[node], graph.types[value].shape or ()
        is_integer = element_kind(getattr(graph.types[value], "dtype", "")) == "integer"
        if steps > _MAX_STEPS or not is_integer or not any(map(mentions_batch, shape)):
            return None
        if column is not None and (column, shape[-1]) != (0, 1):
            joins = op.kind in ("concatenate", "stack")
            is_last = joins and op.attributes.get("dimension") == len(shape) - 1
            is_by_column = is_last and column < len(graph.data_inputs(node)) == shape[-1]
            return self._match_input(node, column, None, steps) if is_by_column else None
        if op.kind == "iota":
            return _ScaledIota(node) if shape == (BATCH_SIZE,) else None
        if has_trait(op, Trait.MOVES_DATA) or (
            op.kind == "concatenate" and len(graph.inputs[node]) == 1
        ):
            return self._match_input(node, 0, None, steps) if graph.inputs[node] else None
        if op.kind in ("add", "multiply") and len(graph.inputs[node]) == 2:
            steps += 2
            return self._match_arithmetic(node, 0, steps) or self._match_arithmetic(node, 1, steps)
        return None

    def _match_arithmetic(self, node: int, side: int, steps: int) -> _ScaledIota | None:
        match = self._match_input(node, side, None, steps)
        other = self._sizes.fold(self._graph.inputs[node][1 - side])
        if match is None:
            return None
        if self._graph.ops[node].kind == "multiply":
            if not other or len(other) != 1 or match.is_offset:
                return None
            return match._replace(stride=multiply(match.stride, other[0]))
        last = subtract(match.stride, 1)
        gaps = (gap for offset in other or () for gap in (offset, subtract(last, offset)))
        leaves_row = match.stride == 1 or any(isinstance(gap, int) and gap < 0 for gap in gaps)
        return None if leaves_row else match._replace(is_offset=True)

    def _feeds_only_shapes(self, node: int) -> bool:
        """Whether only the shape of the result is used, as exporters do to broadcast indices."""
        graph, pending = self._graph, [node]
        for _ in range(_MAX_STEPS):
            if not pending:
                return True
            if not is_folded_shape(graph, node := pending.pop()):
                if graph.forwards[node]:
                    return False
                if any(value in graph.entry.results for value in graph.outputs[node]):
                    return False
                pending += (user for value in graph.outputs[node] for user in graph.users[value])
        return False
