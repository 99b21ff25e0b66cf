"""Recognises the two loops that depend on the batch and yet keep its rows apart.

`lax.map` takes one row at each step and writes its result to the same row. A `while` under `vmap`
runs until every row is done, and holds the finished rows as they are.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from inspector.graph.dims import product
from inspector.graph.instances import Instances
from inspector.graph.ir import Op
from inspector.ops.definition import Trait
from inspector.ops.loops import LoopReader
from inspector.ops.registry import has_trait, kinds_with
from inspector.passes.batch.facts import BatchAxis, Dependence, Fact
from inspector.passes.batch.forward.factors import TransferResult
from inspector.passes.batch.forward.row_numbers import RowNumberMatcher
from inspector.passes.batch.forward.size_folding import SizeFolder

ROW_WRITE_KINDS = kinds_with(Trait.SCATTER) | {"dynamic_update_slice", "stack", "update_slice"}
_MAX_DEPTH = 64


class RowWrite(NamedTuple):
    """An op that stores what one step of a loop has made from that step's row."""

    loop: int
    operand: int
    """The one that is stored."""
    reads: frozenset[int]
    """The nodes that take the step's row from a batched value."""
    state: int
    """The position in the loop's state of the value that collects the rows."""


class MappedRows:
    """Finds the loops that apply one function to each row in turn."""

    def __init__(self, sizes: SizeFolder, matcher: RowNumberMatcher, facts: Sequence[Fact]) -> None:
        self._graph = sizes.graph
        self._sizes = sizes
        self._matcher = matcher
        self._facts = facts
        self._loops = LoopReader(sizes)
        self.writes: dict[int, RowWrite] = {}

    def transfer(self, node: int, facts: Sequence[Fact]) -> TransferResult | None:
        """None unless the node writes a result that depends on the step's row alone."""
        self.writes.pop(node, None)
        graph, op = self._graph, self._graph.ops[node]
        operand = len(facts) - 1 if has_trait(op, Trait.SCATTER) else int(op.kind != "stack")
        loop = self._innermost_loop(node) if facts[operand:][:1] == (Dependence.ROWS,) else None
        axis = None if loop is None else self._written_axis(node, loop)
        if loop is None or axis is None or (state := self._state_of(node, loop)) is None:
            return None
        reads = self._reads_behind(graph.inputs[node][operand], loop)
        batches = {self._batch_read_by(read, loop) for read in reads or ()}
        if len(batches) != 1 or (batch := batches.pop()) is None:
            return None
        batch, length = batch.with_axis(axis), self._sizes.shape(graph.outputs[loop][state])[axis]
        if self._loops.length(loop) != batch.extent or length not in (batch.extent, None):
            return None
        if operand and isinstance(facts[0], BatchAxis) and facts[0] != batch:
            return None
        self.writes[node] = RowWrite(loop, operand, frozenset(reads or ()), state)
        return TransferResult((batch,), operand)

    def _innermost_loop(self, node: int) -> int | None:
        graph = self._graph
        loop = next((n for n in reversed(graph.callers(node)) if n in graph.controls), None)
        return loop if loop is not None and graph.ops[loop].kind == "while" else None

    def _is_step(self, value: int, loop: int) -> bool:
        """Whether it is the loop's count of its steps, perhaps wrapped round if negative."""
        graph, value = self._graph, self._loops.origin(value)
        inputs = graph.inputs[graph.producer[value]]
        if graph.op_of(value).kind == "broadcast" and product(self._sizes.shape(value)) == 1:
            return bool(inputs) and self._is_step(inputs[0], loop)
        if graph.op_of(value).kind == "select" and len(inputs) == 3:
            is_wrap = self._matcher.is_negative_test(inputs[0], inputs[2])
            return is_wrap and self._is_step(inputs[2], loop)
        return self._loops.counts_steps(loop, value)

    def _written_axis(self, node: int, loop: int) -> int | None:
        """The axis on which the node writes, whole, the one slice that the step numbers."""
        op, inputs = self._graph.ops[node], self._graph.inputs[node]
        if op.kind == "stack":
            is_in_order = (
                op.attributes.get("per_iteration") and "counter" in self._graph.ops[loop].attributes
            )
            return op.attributes["dimension"] if is_in_order else None
        if has_trait(op, Trait.SCATTER):
            return self._axis_indexed_by_step(node, loop) if len(inputs) == 3 else None
        whole, part = map(self._sizes.shape, inputs[:2])
        if op.kind == "update_slice":
            is_one = len(part) < len(whole) and len(inputs) == 3 and self._is_step(inputs[2], loop)
            return op.attributes["dimension"] if is_one else None
        cut = [axis for axis, size in enumerate(whole) if part[axis] != size]
        is_one = len(cut) == 1 and part[cut[0]] == 1 and len(inputs) == 2 + len(whole)
        return cut[0] if is_one and self._is_step(inputs[2 + cut[0]], loop) else None

    def _axis_indexed_by_step(self, node: int, loop: int) -> int | None:
        """The axis of a gather or a scatter whose only index is the step's number."""
        indexed, inputs = self._matcher.indexed_axes(node), self._graph.inputs[node]
        is_one = len(indexed) == 1 and indexed[0].window == 1 and indexed[0].operand == 1
        return indexed[0].axis if is_one and self._is_step(inputs[1], loop) else None

    def _state_of(self, node: int, loop: int) -> int | None:
        """The position in the state that the node both updates and returns."""
        graph, body = self._graph, self._graph.bodies[loop][1]
        returned = [self._loops.origin(value) for value in body.results]
        if returned.count(graph.outputs[node][0]) != 1:
            return None
        state = returned.index(graph.outputs[node][0])
        is_updated = self._loops.origin(graph.inputs[node][0]) == body.parameters[state]
        return state if is_updated or graph.ops[node].kind == "stack" else None

    def _reads_behind(self, value: int, loop: int) -> set[int] | None:
        """The nodes by which batched values reach this one. None if more varies between steps."""
        graph, body = self._graph, self._graph.bodies[loop][1]
        reads, seen, pending = set[int](), set[int](), [value]
        while pending:
            if (value := graph.original(pending.pop())) in seen:
                continue
            seen.add(value)
            node = graph.producer[value]
            if node not in body.nodes or value in body.parameters:
                if self._facts[value] is not None or not self.is_invariant(value, loop):
                    return None
            elif has_trait(graph.ops[node], Trait.RANDOM):
                return None
            elif (start := self._start_of_read(node, loop)) is not None:
                reads.add(node)
                pending += (v for i, v in enumerate(graph.inputs[node]) if i not in (0, start))
            else:
                pending += graph.dependencies(value)
        return reads

    def _start_of_read(self, node: int, loop: int) -> int | None:
        """Which operand is the step's number, if the node takes that row of a batched value."""
        graph, op, inputs = self._graph, self._graph.ops[node], self._graph.inputs[node]
        is_read = op.kind == "dynamic_slice" or has_trait(op, Trait.GATHER)
        batch = self._facts[inputs[0]] if is_read and inputs else None
        if not isinstance(batch, BatchAxis) or not self._sizes.definition(node):
            return None
        if has_trait(op, Trait.GATHER):
            return 1 if self._axis_indexed_by_step(node, loop) == batch.axis else None
        sizes = self._sizes.shape(graph.outputs[node][0])
        start, is_one = 1 + batch.axis, len(inputs) > len(sizes) and sizes[batch.axis] == 1
        return start if is_one and self._is_step(inputs[start], loop) else None

    def _batch_read_by(self, read: int, loop: int) -> BatchAxis | None:
        """The batch axis of what is read, which must be the same at every step."""
        fact = self._facts[whole := self._graph.inputs[read][0]]
        is_batched = isinstance(fact, BatchAxis) and self.is_invariant(whole, loop)
        return fact.with_axis(0) if is_batched and isinstance(fact, BatchAxis) else None

    def is_invariant(self, value: int, loop: int) -> bool:
        """Whether a value, in the loop or among its results, is a copy of one from before it."""
        graph, start = self._graph, self._graph.bodies[loop][0].nodes.start
        value = self._loops.origin(value)
        if graph.producer[value] >= start and len(sources := graph.sources(value)) == 2:
            is_own = graph.producer[sources[0]] < start
            return is_own and graph.sources(self._loops.origin(sources[1])) == sources
        return graph.producer[value] < start


def masked_loop_test(graph: Instances, loop: int, facts: Sequence[Fact]) -> int | None:
    """The node that asks whether any row is still running, if the loop holds the others still."""
    reader = LoopReader(SizeFolder(graph, facts))
    test = graph.producer[reader.origin(graph.controls[loop])]
    if graph.ops[loop].kind != "while" or not _asks_any(graph, test, reader):
        return None
    running, (condition, body) = _unmoved(graph, graph.inputs[test][0]), graph.bodies[loop]
    if test not in condition.nodes or not isinstance(facts[running], BatchAxis):
        return None
    same = dict(zip(condition.parameters, body.parameters, strict=True))
    for state, returned in zip(body.parameters, body.results, strict=True):
        if reader.origin(returned) not in (state, graph.original(state)):
            node = graph.producer[reader.origin(returned)]
            if graph.ops[node].kind != "select" or len(graph.inputs[node]) != 3:
                return None
            mask, _, held = graph.inputs[node]
            is_held = reader.origin(held) == state
            if not (is_held and _are_equal(graph, running, _unmoved(graph, mask), same)):
                return None
    return test


def _asks_any(graph: Instances, node: int, reader: LoopReader) -> bool:
    op, inputs = graph.ops[node], graph.inputs[node]
    if op.kind == "reduce_axes":
        return bool(op.attributes.get("reducer") == "or")
    kinds = [inner.kind for body in op.bodies for inner in body.ops if inner.kind != "parameter"]
    is_or = op.kind == "reduce" and kinds == ["or"] and len(inputs) == 2
    return is_or and reader.constant(inputs[1]) == 0


def _unmoved(graph: Instances, value: int) -> int:
    """The value whose elements this one repeats or rearranges."""
    value = graph.original(value)
    while has_trait(op := graph.op_of(value), Trait.MOVES_DATA) and op.kind != "convert":
        if not (inputs := graph.inputs[graph.producer[value]]) or inputs[0] >= value:
            break
        value = graph.original(inputs[0])
    return value


def _are_equal(graph: Instances, a: int, b: int, same: dict[int, int], depth: int = 0) -> bool:
    """Whether two values are computed alike from values that are the `same`, which it adds to."""
    a, b = graph.original(a), graph.original(b)
    if a == b or same.get(a) == b:
        return True
    first, second = graph.producer[a], graph.producer[b]
    if depth > _MAX_DEPTH or graph.forwards[first] or graph.types[a] is not graph.types[b]:
        return False
    pairs = zip(graph.inputs[first], graph.inputs[second], strict=False)
    is_equal = (
        a - graph.outputs[first].start == b - graph.outputs[second].start
        and list(_spelling(graph.ops[first])) == list(_spelling(graph.ops[second]))
        and all(_are_equal(graph, *pair, same, depth + 1) for pair in pairs)
    )
    if is_equal:
        same[a] = b
    return is_equal


def _spelling(op: Op) -> Iterator[object]:
    """Yield all that says what an op computes. An op that may compute anything equals no other."""
    is_opaque = op.kind in ("parameter", "custom_call", "unknown") or has_trait(op, Trait.RANDOM)
    yield op if is_opaque else (op.opcode, len(op.operands))
    for name, setting in op.attributes.items():
        yield name, (setting.elements or setting) if name == "literal" else setting
    for body in op.bodies:
        place = {value: index for index, inner in enumerate(body.ops) for value in inner.results}
        for inner in body.ops:
            yield inner.kind if inner.kind == "parameter" else list(_spelling(inner))
            yield [place.get(operand, operand) for operand in inner.operands]
