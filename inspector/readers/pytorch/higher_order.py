"""The ops that take graphs: `cond`, `while_loop`, `scan`, `map_impl`, and wrappers that only call.

One that is not of the usual form keeps its bodies, and has no rule.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias

from inspector.graph.attributes import Attributes
from inspector.graph.dims import Dim
from inspector.graph.ir import Function, Op, Value
from inspector.graph.types import Shape, Type, leaves, tensor
from inspector.ops.definition import OpDef
from inspector.ops.families.control import Call, Conditional, MapSlices, Parameter, While
from inspector.ops.families.elementwise import Copy, Pointwise
from inspector.ops.families.indexing import Take
from inspector.ops.families.library import Unknown
from inspector.ops.families.slicing import Stack
from inspector.ops.families.sources import Fill
from inspector.ops.values import AbstractValue
from inspector.readers.pytorch.aliasing import Alias
from inspector.readers.pytorch.calls import written_arguments
from inspector.readers.pytorch.scope import FxScope
from inspector.readers.pytorch.syntax import Argument, FxGraph, FxNode, ValueName, names_in

FillGraph: TypeAlias = Callable[[FxGraph, int], FxScope]

_WRAPPERS = """
    wrap wrap_with_set_grad_enabled wrap_with_autocast invoke_subgraph hints_wrapper strict_mode
    tag_activation_checkpoint wrap_activation_checkpoint invoke_quant invoke_quant_packed
"""
_COUNTER = tensor("int64", ())


class HigherOrderCall:
    """Adds one higher-order op to a function."""

    def __init__(self, node: FxNode, scope: FxScope, fill: FillGraph) -> None:
        self._node, self._scope = node, scope
        self._bodies = [fill(graph, scope.depth + 1) for graph in node.graphs]
        self._functions = [body.function for body in self._bodies]

    def add(self) -> None:
        name, given = self._node.target.removeprefix("higher_order."), self._node.values
        is_pure = not any(each.storage.version for body in self._bodies for each in body.inputs())
        match name, given:
            case "cond", (selector, FxGraph(), FxGraph(), tuple(arguments)) if is_pure:
                is_added = self._conditional(selector, arguments)
            case "while_loop", (FxGraph(), FxGraph(), tuple(state), tuple(others)) if is_pure:
                is_added = self._while_loop(state, others)
            case "scan", (FxGraph(), tuple(state), tuple(sequences), tuple(others)) if is_pure:
                is_added = self._scan(state, sequences, others)
            case "map_impl", (FxGraph(), tuple(sequences), tuple(others)) if is_pure:
                is_added = self._map(sequences, others)
            case _:
                is_added = name in _WRAPPERS.split() and self._call(names_in(given))
        if not is_added:
            results = [
                Value(name, self._scope.type_of(name)) for name in self._node.outputs if name
            ]
            op = self._add(Unknown(), self._operands(names_in(given)), results)
            if not (is_pure and results):
                self._scope.overwrite_all(op, names_in(given))

    # What all share.

    def _add(self, definition: OpDef, operands: Sequence[Value], results: Sequence[Value]) -> Op:
        node, scope = self._node, self._scope
        attributes = Attributes.of(written_arguments(node, scope.graph), **definition.attributes())
        op = scope.add(node, definition.kind, attributes, operands, results)
        op.bodies = self._functions
        scope.define(*results)
        return op

    def _operands(self, arguments: Sequence[Argument]) -> list[Value]:
        return [self._scope.operand(each, self._node.name, self._node.line) for each in arguments]

    def _results(self, types: Sequence[Type]) -> list[Value]:
        """A result that the file does not name has its type among these."""
        node, outputs = self._node, self._bodies[-1].graph.outputs
        names = [node.output_name(i) for i, output in enumerate(outputs) if output is not None]
        known = self._scope.graph.types
        return [
            Value(name, known[name].type if name in known else type_)
            for name, type_ in zip(names, types, strict=False)
        ]

    def _takes(self, *arguments: Sequence[Argument]) -> bool:
        """Whether every body is whole, and has a parameter for each of these arguments."""
        count = sum(map(len, arguments))
        return all(f.return_line and len(f.parameters) == count for f in self._functions)

    def _unchanged(self, operands: Sequence[Value], first: int) -> list[Value]:
        """Results for the part of a loop's state that the file does not return."""
        pairs = enumerate(operands[first:], first)
        return [Value(f"{self._node.name}.state{index}", value.type) for index, value in pairs]

    # Each form.

    def _call(self, arguments: Sequence[ValueName]) -> bool:
        """The body also returns each argument that it overwrites."""
        scope, (body, *others) = self._scope, self._bodies
        outer = [scope.alias(argument, self._node.line) for argument in arguments]
        if others or not self._takes(arguments):
            return False
        pairs = list(zip(body.inputs(), outer, strict=True))
        changed = [(inner, alias) for inner, alias in pairs if inner.storage.version]
        storages = [alias.storage for alias in outer]
        if any(storages.count(alias.storage) > 1 for _, alias in changed):
            return False  # The body took two views of one tensor for unrelated ones.
        results = self._results([value.type for value in body.function.results])
        updates = [Value(f"{self._node.name}.{a.name}", a.value.type) for _, a in changed]
        body.function.results += [body.tracker.read(inner) for inner, _ in changed]
        op = self._add(Call(), self._operands(arguments), [*results, *updates])
        for (_, alias), update in zip(changed, updates, strict=True):
            scope.tracker.write(alias, update, op)
        returned = (output for output in body.graph.outputs if output is not None)
        for result, output in zip(results, returned, strict=True):
            if isinstance(output, ValueName):
                self._share_memory(result, body.alias(output, self._node.line), pairs)
        return True

    def _share_memory(self, result: Value, inner: Alias, pairs: list[tuple[Alias, Alias]]) -> None:
        """A call may return one of its arguments, or a view of one that no rule describes."""
        for parameter, argument in pairs:
            if parameter.storage is inner.storage:
                definition = Copy() if parameter is inner else Unknown()
                view = Op("view", definition.kind, [argument.value], [result], line=self._node.line)
                (alias,) = self._scope.tracker.views_of(argument, view, definition)
                self._scope.names[result.name] = alias

    def _conditional(self, selector: Argument, arguments: Sequence[Argument]) -> bool:
        if not self._takes(arguments):
            return False
        results = self._results([value.type for value in self._functions[1].results])
        self._add(
            Conditional(shares_arguments=True), self._operands([selector, *arguments]), results
        )
        return True

    def _while_loop(self, state: Sequence[Argument], others: Sequence[Argument]) -> bool:
        step = self._functions[1]
        if not self._takes(state, others) or len(step.results) != len(state):
            return False
        operands = self._operands([*state, *others])
        step.results += (op.results[0] for op in step.parameters[len(state) :])
        results = self._results([value.type for value in operands[: len(state)]])
        self._add(While(), operands, [*results, *self._unchanged(operands, len(state))])
        return True

    def _scan(
        self, state: Sequence[Argument], sequences: Sequence[Argument], others: Sequence[Argument]
    ) -> bool:
        """A loop over the state, a stack for each result, the other arguments, and a counter."""
        (body,), (step,), node, count = self._bodies, self._functions, self._node, len(state)
        if not (sequences and self._takes(state, sequences, others)) or len(step.results) < count:
            return False
        starts, passed = self._operands(state), self._operands([*sequences, *others])
        length = (_shape(passed[0]) or (None,))[0]
        stacks = [_stacked(value, length) for value in step.results[count:]]
        results = self._results([*(value.type for value in starts), *stacks])
        carried, own_ops, step.ops = step.parameters[:count], step.ops, []

        def parameter(name: str, type_: Type) -> Op:
            return body.imply("input", Parameter(), Value(name, type_), step.line)

        counter = parameter(f"{node.name}.step", _COUNTER)
        wholes = [
            parameter(f"{node.name}.sequence{i}", passed[i].type) for i in range(len(sequences))
        ]
        for each, whole in zip(step.parameters[count:], wholes, strict=False):
            each.kind, each.attributes = Take.kind, Attributes.of(dimension=0)
            each.operands = [*whole.results, *counter.results]
        step.ops += own_ops
        for index, result in enumerate(results[count:], count):
            carried.append(parameter(f"{result.name}.so_far", result.type))
            member, stack = step.results[index], Stack(dimension=0, per_iteration=True)
            step.results[index] = Value(f"{member.name}.stack", result.type)
            body.imply("stack", stack, step.results[index], step.return_line, member)
            starts.append(Value(f"{result.name}.start", result.type))
            self._scope.imply("empty", Fill(shape=_shape(result)), starts[-1], node.line)
        kept = [*wholes, *step.parameters[count + len(wholes) :]]
        step.parameters = [*carried, *kept, counter]
        step.results += [*(op.results[0] for op in kept), Value(f"{node.name}.next", _COUNTER)]
        body.imply("count", Pointwise(), step.results[-1], step.return_line, *counter.results)
        first = self._scope.number(f"{node.name}.first", 0, "int64", node.line)
        operands = [*starts, *passed, first]
        self._functions.insert(0, self._counting_condition(operands))
        self._add(
            While(trip_count=length), operands, results + self._unchanged(operands, len(starts))
        )
        return True

    def _counting_condition(self, state: Sequence[Value]) -> Function:
        name, line = self._node.name, self._node.line
        scope = FxScope(FxGraph(self._scope.function.name), [], self._scope.depth)
        function = scope.function
        tested = [Value(f"{name}.tested{index}", value.type) for index, value in enumerate(state)]
        function.parameters = [scope.imply("input", Parameter(), value, line) for value in tested]
        function.results, function.is_region = [Value(f"{name}.goes_on", tensor("bool", ()))], True
        scope.imply("continue", Pointwise(dtype="bool"), function.results[0], line, tested[-1])
        return function

    def _map(self, sequences: Sequence[Argument], others: Sequence[Argument]) -> bool:
        """The body becomes a region, which reads the other arguments from around it."""
        if not (sequences and self._takes(sequences, others)):
            return False
        (step,), mapped = self._functions, self._operands(sequences)
        for each, value in zip(step.parameters[len(mapped) :], self._operands(others), strict=True):
            each.kind, each.operands, each.attributes = Copy.kind, [value], Attributes.of()
        step.is_region, step.parameters = True, step.parameters[: len(mapped)]
        length = (_shape(mapped[0]) or (None,))[0]
        results = self._results([_stacked(value, length) for value in step.results])
        self._add(MapSlices(mapped_count=len(mapped)), mapped, results)
        return True


def _shape(value: Value) -> Shape | None:
    return leaves(value.type)[0].shape


def _stacked(member: Value, length: Dim) -> Type:
    known = AbstractValue.of(leaves(member.type)[0])
    return known.with_shape(None if known.shape is None else (length, *known.shape)).type
