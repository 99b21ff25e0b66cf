"""Follows rows that are sorted or listed, until they are put back where they were.

A packed LSTM sorts the rows by length, and `x[mask] = 0` lists the masked elements with `nonzero`.
Each entry of such a list belongs to one row, so the list is treated as a batch in another `order`.
The op that made it keeps its fault, unless `containment` finds that the order does not show.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from inspector.graph.dims import Dim, Size, multiply, symbol
from inspector.graph.ir import Op
from inspector.graph.types import element_kind
from inspector.ops.definition import Trait
from inspector.ops.registry import has_trait
from inspector.passes.batch import codes
from inspector.passes.batch.facts import BatchAxis, Dependence, Fact, Fault, UniformityConstraint
from inspector.passes.batch.forward.dynamic_shapes import DynamicShapes
from inspector.passes.batch.forward.factors import TransferResult
from inspector.passes.batch.forward.operand_axes import OperandAxes
from inspector.passes.batch.forward.row_numbers import RowNumberMatcher

REORDERING_KINDS = frozenset({"nonzero", "sort", "top_k"})


class Reorderings:
    """The transfer functions that change the order of the rows, or that meet several orders."""

    def __init__(self, axes: OperandAxes, shapes: DynamicShapes, matcher: RowNumberMatcher) -> None:
        self._graph = axes.graph
        self._sizes = axes.sizes
        self._shapes = shapes
        self._matcher = matcher
        self._lists: dict[int, int] = {}
        self.sources = matcher.reorderings
        self.undone: set[int | None] = set()
        """The orders from which some op takes the rows back."""
        self.misaligned: dict[int, set[int | None]] = {}
        """By node, the orders of its operands, if it pairs rows that are in different ones."""

    def transfer(self, node: int, facts: Sequence[Fact]) -> TransferResult | None:
        """None unless the node lists a batched mask, or sorts whole rows."""
        self.sources.pop(node, None)
        batched = [(index, fact) for index, fact in enumerate(facts) if isinstance(fact, BatchAxis)]
        if not batched or batched[0][1].size == 1 or len({fact for _, fact in batched}) > 1:
            return None
        via, batch = batched[0]
        is_list = self._graph.ops[node].kind == "nonzero"
        after = self._listed(node, batch) if is_list else self._sorted(node, batch, via)
        if after is None:
            return None
        self.sources[node] = batch
        count = len(facts) if self._graph.ops[node].kind == "sort" else 1
        uniform = (index for index in range(count) if not isinstance(facts[index], BatchAxis))
        constraints = tuple(UniformityConstraint(index, batch, via) for index in uniform)
        results = (after,) * len(self._graph.outputs[node])
        return TransferResult(results, via, constraints, Fault(codes.MIXED, via))

    def _listed(self, node: int, batch: BatchAxis) -> BatchAxis | None:
        """Lists of one mask have one order."""
        graph, axis = self._graph, 1 - self._graph.ops[node].attributes["coordinate_dim"]
        mask = graph.original(graph.inputs[node][0])
        while _keeps_zeros(graph.op_of(mask)) and (inputs := graph.inputs[graph.producer[mask]]):
            if self._sizes.shape(inputs[0]) != self._sizes.shape(mask):
                break
            mask = graph.original(inputs[0])
        first = self._lists.setdefault(mask, node)
        length = _list_length(batch, first)
        return BatchAxis(axis, length, order=first) if isinstance(length, Size) else None

    def count(self, node: int) -> TransferResult | None:
        """None unless the node sums a listed mask, to give a broadcast the length of the list.

        PyTorch's dynamo exporter sizes the updates of `x[mask] = 0` in this way.
        """
        graph, op = self._graph, self._graph.ops[node]
        total, mask = graph.outputs[node][0], graph.original(graph.inputs[node][0])
        is_whole = len(op.attributes.get("dimensions", ())) == len(self._sizes.shape(mask))
        if not (self.sources and is_whole and op.attributes.get("reducer") == "add"):
            return None
        while mask not in self._lists and has_trait(graph.op_of(mask), Trait.KEEPS_ORDER):
            mask = graph.original(graph.inputs[graph.producer[mask]][0])
        first = self._lists.get(mask, node)
        is_boolean = element_kind(self._sizes.value(mask).dtype) == "boolean"
        only_sizes = all(
            graph.ops[user].kind == "broadcast" and graph.inputs[user][0] != total
            for user in graph.users[total]
        )
        length = _list_length(self.sources[first], first) if first in self.sources else None
        if not (is_boolean and only_sizes and isinstance(length, Size)):
            return None
        self._sizes.learn_size(total, length)
        return TransferResult((Dependence.SIZE,), 0)

    def _sorted(self, node: int, batch: BatchAxis, via: int) -> BatchAxis | None:
        graph, op = self._graph, self._graph.ops[node]
        shape = self._sizes.shape(graph.inputs[node][via])
        is_vector = all(size == 1 for axis, size in enumerate(shape) if axis != batch.axis)
        if not is_vector or op.attributes.get("dimension", len(shape) - 1) != batch.axis:
            return None
        if op.kind == "top_k" and op.attributes.get("k") != batch.extent:
            return None
        keys = self._matcher.match(graph.inputs[node][0], batch)
        if keys.rows and keys.is_position and _is_ascending(op):
            self.undone.add(batch.order)
            return keys.rows.with_axis(batch.axis)
        # Any element of a merged axis may go anywhere, so each now counts as a row.
        size = batch.extent
        return BatchAxis(batch.axis, size, order=node) if isinstance(size, Size) else None

    def in_one_order(
        self,
        node: int,
        facts: Sequence[Fact],
        transfer: Callable[[tuple[Fact, ...]], TransferResult],
    ) -> TransferResult:
        """Apply a transfer function that knows nothing of orders."""
        self.misaligned.pop(node, None)
        orders = (fact.order for fact in facts if isinstance(fact, BatchAxis))
        if (order := next((order for order in orders if order is not None), None)) is None:
            return transfer(tuple(facts))
        aligned = list(facts)
        for index, (fact, value) in enumerate(zip(facts, self._graph.inputs[node], strict=True)):
            if isinstance(fact, BatchAxis):
                aligned[index] = fact._replace(order=None)
                if fact.order != order and not self._shapes.reads_rows(value):
                    aligned[index] = Dependence.SIZE  # A fill or a broadcast fits any order.
                elif fact.order != order:
                    self.misaligned.setdefault(node, {order}).add(fact.order)
        result = transfer(tuple(aligned))
        return result._replace(
            facts=tuple(
                fact._replace(order=order) if isinstance(fact, BatchAxis) else fact
                for fact in result.facts
            ),
            constraints=tuple(
                each._replace(batch=each.batch._replace(order=order)) for each in result.constraints
            ),
        )


def _list_length(batch: BatchAxis, first: int) -> Dim:
    """The length of the list that the node `first` makes of a mask with this batch axis."""
    return multiply(batch.size, symbol(f"found{first}"))


def _keeps_zeros(op: Op) -> bool:
    """Whether the op, if it keeps its operand's shape, changes nothing."""
    return op.kind == "broadcast" or (has_trait(op, Trait.KEEPS_ORDER) and op.kind != "convert")


def _is_ascending(op: Op) -> bool:
    """Whether a sort is known to put the least of its first operand first."""
    if not op.bodies:
        return bool(op.attributes.get("is_ascending"))
    body = op.bodies[0]
    keys = [value for parameter in body.parameters[:2] for value in parameter.results]
    tests = (inner for inner in body.ops if list(inner.results) == body.results)
    return any(t.attributes.get("direction") == "LT" and list(t.operands) == keys for t in tests)
