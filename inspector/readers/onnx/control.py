"""`If` as a conditional, and `Loop` and `Scan` as a `while`.

Each function leaves alone a node that is not of the usual form, which then has no rule.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeAlias

from inspector.graph.dims import Dim
from inspector.graph.ir import Op, Value
from inspector.graph.order import captures
from inspector.graph.types import UNKNOWN
from inspector.ops.arithmetic import as_dim
from inspector.ops.errors import InvalidOpError
from inspector.ops.families.control import While
from inspector.ops.families.elementwise import Pointwise
from inspector.ops.families.indexing import Take
from inspector.ops.families.slicing import Stack
from inspector.ops.families.sources import Constant, Fill
from inspector.ops.inference import UnresolvedAttributes, Values
from inspector.ops.promotion import Promotion
from inspector.ops.values import ANY_DTYPE, AbstractValue, list_of, normalise_axis
from inspector.readers.onnx.scope import GraphScope
from inspector.readers.onnx.syntax import OnnxGraph, OnnxNode
from inspector.readers.onnx.tensors import StoredTensor
from inspector.wording import counted

FillGraph: TypeAlias = Callable[[OnnxGraph, GraphScope], None]


def _if(node: OnnxNode, op: Op, scope: GraphScope, fill: FillGraph) -> None:
    graphs = [node.graphs.get(name) for name in ("then_branch", "else_branch")]
    if op.operands and all(graphs):
        op.kind = "conditional"
        op.attributes = op.attributes.with_canonical({"promotion": Promotion.NONE})
        for graph in filter(None, graphs):
            fill(graph, region := scope.region())
            op.bodies = [*op.bodies, region.function]


def _loop(node: OnnxNode, op: Op, scope: GraphScope, fill: FillGraph) -> None:
    """Its inputs are a limit, a flag and the state. Its body also takes the step's number."""
    graph, count = node.graphs.get("body"), len(node.inputs) - 2
    is_given = [bool(name) and name not in scope.omitted for name in node.inputs]
    if not (graph and 0 <= count <= len(node.outputs) and all(is_given[2:])):
        return
    if not _fits(node, op, graph, len(node.outputs) + 1):
        return
    operands = iter(op.operands)
    limit, flag = (next(operands) if given else None for given in is_given[:2])
    loop = _LoopBuilder(op, scope, graph, fill)
    counter, flag_parameter, *parameters = loop.body.function.parameters
    keeps_going, *results = loop.body.function.results
    for start, parameter, returned in zip(operands, parameters, results, strict=False):
        loop.carry(start, parameter, returned)
    for value in results[count:]:
        loop.stack(value, 0)
    loop.carry(flag or loop.constant("keep_going", True, "bool"), flag_parameter, keeps_going)
    loop.finish(counter, limit)
    position = len(op.operands) + captures(op).index(limit) if limit else None
    loop.resolve_as(
        lambda values: None if position is None else as_dim(values[position].item),
        len(node.outputs) if flag else None,
        is_forwards=True,
    )


def _scan(node: OnnxNode, op: Op, scope: GraphScope, fill: FillGraph) -> None:
    """Its inputs are the state and then the tensors that it steps through."""
    graph, scanned = node.graphs.get("body"), node.attributes.get("num_scan_inputs")
    if not (isinstance(scanned, int) and 0 < scanned <= len(op.operands) == len(node.inputs)):
        return
    count = len(node.inputs) - scanned
    if not (graph and scope.opsets.get("", 9) >= 9 and count <= len(node.outputs)):
        return
    if not _fits(node, op, graph, len(node.outputs)):
        return
    loop, operands = _LoopBuilder(op, scope, graph, fill), op.operands
    parameters, results = loop.body.function.parameters, loop.body.function.results
    counter = loop.body.imply("input", f"{node.outputs[0]}.step")
    axes = [_axis(node.attributes, "scan_input_axes", index) for index in range(scanned)]
    for step, whole, axis in zip(parameters[count:], operands[count:], axes, strict=True):
        step.kind, step.operands = Take.kind, [whole, *counter.results]
        step.attributes = UnresolvedAttributes(dict, partial(_take, axis))
    for start, parameter, returned in zip(operands[:count], parameters, results, strict=False):
        loop.carry(start, parameter, returned)
    for index, value in enumerate(results[count:]):
        loop.stack(value, _axis(node.attributes, "scan_output_axes", index))
    loop.finish(counter, None)
    position = len(op.operands) + captures(op).index(operands[count])
    directions = (node.attributes.get(f"scan_{side}_directions") for side in ("input", "output"))
    is_forwards = not any(any(each) for each in directions if isinstance(each, tuple))
    loop.resolve_as(lambda values: _length(values[position], axes[0]), None, is_forwards)


CONTROL_FLOW = {"If": _if, "Loop": _loop, "Scan": _scan}


class _LoopBuilder:
    """Spells out what ONNX's loops imply: a counter, a condition, and stacks of results."""

    def __init__(self, op: Op, scope: GraphScope, graph: OnnxGraph, fill: FillGraph) -> None:
        self._op = op
        self._scope = scope
        self._name = op.results[0].name
        self._state: list[tuple[Value, Op, Value]] = []
        self._stacks: list[tuple[int, int]] = []
        self.body = scope.region()
        fill(graph, self.body)

    def carry(self, start: Value, parameter: Op, returned: Value) -> None:
        self._state.append((start, parameter, returned))

    def constant(self, role: str, value: object, dtype: str) -> Value:
        constant = Constant(literal=StoredTensor.of(value, dtype).literal, dtype=dtype, shape=())
        return self._scope.imply(role, f"{self._name}.{role}", lambda _: constant).results[0]

    def stack(self, value: Value, axis: int) -> None:
        name, empty = f"{value.name}.stack", Fill(dtype=list_of(ANY_DTYPE), shape=(0,))
        parameter = self.body.imply("input", f"{name}.so_far")
        stacked = self.body.imply("stack", name, partial(_stack, axis), value)
        start = self._scope.imply("empty", f"{name}.start", lambda _: empty)
        self._stacks.append((len(self._state), axis))
        self.carry(start.results[0], parameter, stacked.results[0])

    def finish(self, counter: Op, limit: Value | None) -> None:
        op, body, name, outputs = self._op, self.body.function, self._name, len(self._op.results)
        following = self.body.imply(
            "count", f"{name}.next", lambda _: Pointwise(), *counter.results
        )
        self.carry(self.constant("first", 0, "int64"), counter, following.results[0])
        starts, parameters, returned = zip(*self._state, strict=True)
        op.kind, op.operands = While.kind, starts
        body.parameters, body.results, body.in_order = list(parameters), list(returned), False
        extra = (Value(f"{name}.state{index}", UNKNOWN) for index in range(outputs, len(starts)))
        op.results = [*op.results, *extra]

        condition = self._scope.region()
        tested = [condition.imply("input", f"{name}.tested{i}") for i in range(len(starts))]
        read = [*(parameter.results[0] for parameter in tested[outputs:]), *filter(None, [limit])]
        test = Pointwise(dtype="bool")
        decision = condition.imply("continue", f"{name}.goes_on", lambda _: test, *read)
        condition.function.parameters, condition.function.results = tested, list(decision.results)
        op.bodies = [condition.function, body]

    def resolve_as(
        self, trip_count: Callable[[Values], Dim], flag: int | None, is_forwards: bool
    ) -> None:
        counter = len(self._state) - 1 if is_forwards else None
        stacks, written = tuple(self._stacks), self._op.attributes
        self._op.attributes = UnresolvedAttributes(
            lambda: written.written,
            lambda values: While(
                trip_count=trip_count(values), flag=flag, counter=counter, stacks=stacks
            ),
        )


def _fits(node: OnnxNode, op: Op, graph: OnnxGraph, result_count: int) -> bool:
    """Whether a body takes and returns what its node does. If it cannot, the op is wrong."""
    counts = (len(graph.true_inputs()), len(graph.outputs))
    wanted = (len(node.inputs), result_count)
    if wanted not in (counts, (len(graph.inputs), len(graph.outputs))):
        error = InvalidOpError(
            f"the body should have {counted(wanted[0], 'input')} and "
            f"{counted(wanted[1], 'output')}, not {counts[0]} and {counts[1]}"
        )
        op.attributes = op.attributes.with_canonical({"error": error})
    return bool(node.outputs) and all(node.outputs) and counts == wanted


def _take(axis: int, operands: Values) -> Take:
    return Take(dimension=normalise_axis(axis, operands[0].rank))


def _stack(axis: int, operands: Values) -> Stack:
    return Stack(dimension=normalise_axis(axis, operands[0].rank + 1), per_iteration=True)


def _length(value: AbstractValue, axis: int) -> Dim:
    return value.shape[axis % len(value.shape)] if value.shape else None


def _axis(attributes: Mapping[str, Any], name: str, index: int) -> int:
    axes = attributes.get(name)
    axis = axes[index] if isinstance(axes, tuple) and index < len(axes) else 0
    return axis if isinstance(axis, int) else 0
