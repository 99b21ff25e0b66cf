"""The function that is being built from one FX graph, and the tensors that it has named."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from inspector.graph.attributes import Attributes, Literal
from inspector.graph.ir import Function, Op, Origin, Problem, Value
from inspector.graph.types import UNKNOWN, Type, tensor
from inspector.ops.definition import OpDef
from inspector.ops.families.sources import Constant
from inspector.ops.values import UNKNOWN_VALUE
from inspector.readers.call_stacks import origin_from_stack, parse_traceback
from inspector.readers.pytorch.aliasing import Alias, AliasTracker
from inspector.readers.pytorch.syntax import DTYPES_OF_NUMBERS, Argument, FxGraph, FxNode, ValueName


class FxScope:
    """The state of building one function."""

    def __init__(self, graph: FxGraph, problems: list[Problem], depth: int) -> None:
        self.graph = graph
        self.depth = depth
        self.function = Function(graph.name, line=graph.line, return_line=graph.return_line)
        self.names: dict[str, Value | Alias] = {}
        """A value becomes an alias when something first views it or writes to it."""
        self.tracker = AliasTracker(self.function)
        self._problems = problems

    def type_of(self, name: str) -> Type:
        return self.graph.types.get(name, UNKNOWN_VALUE).type

    def alias(self, value: ValueName, line: int | None) -> Alias:
        if (found := self.names.get(value.name)) is None:
            message = f"`{value.name}` is read, but no input or earlier call defines it."
            self._problems.append(Problem("undefined-value", message, line))
            found = Value(value.name, UNKNOWN)
        if isinstance(found, Value):
            found = self.names[value.name] = Alias(value.name, found)
        return found

    def read(self, value: ValueName, line: int | None) -> Value:
        found = self.names.get(value.name)
        return found if isinstance(found, Value) else self.tracker.read(self.alias(value, line))

    def operand(self, argument: Argument, owner: str, line: int | None) -> Value:
        """A value that is passed or returned. A number there becomes a constant."""
        if isinstance(argument, ValueName):
            return self.read(argument, line)
        number = argument if isinstance(argument, int | float | complex) else 0
        name = f"{owner}.number{len(self.function.ops)}"
        return self.number(name, number, DTYPES_OF_NUMBERS[type(number)], line)

    def inputs(self) -> list[Alias]:
        inputs = (each for each in self.graph.placeholders if each.role == "input")
        return [self.alias(ValueName(each.name), each.line) for each in inputs]

    def returned(self) -> list[Value]:
        outputs, line = self.graph.outputs, self.graph.return_line
        return [self.operand(each, "output", line) for each in outputs if each is not None]

    def overwrite_all(self, op: Op, names: Sequence[ValueName]) -> None:
        """Give an op one more result for each of these tensors, which it may have changed."""
        tensors = (self.alias(n, op.line) for n in names if n.name not in self.graph.scalars)
        for alias in dict.fromkeys(tensors):
            value = Value(f"{op.location.name}.{alias.name}", alias.value.type)
            op.results, op.name = [*op.results, value], op.location.name
            self.tracker.write(alias, value, op)

    def define(self, *values: Value) -> None:
        """Name values that share no memory with any other."""
        for value in values:
            self.names[value.name] = value

    def add(
        self,
        node: FxNode,
        kind: str,
        attributes: Attributes,
        operands: Sequence[Value],
        results: Sequence[Value],
    ) -> Op:
        op = Op(
            node.opcode, kind, operands, results, attributes,
            node.line, node.last_line, node, _origin_of,
        )  # fmt: skip
        if results and results[0].name != node.name:
            op.name = node.name
        self.function.ops.append(op)
        return op

    def imply(
        self, opcode: str, definition: OpDef, result: Value, line: int | None, *operands: Value
    ) -> Op:
        """Add an op that is no call of the file's, such as an input or a loop's counter."""
        attributes = Attributes.of(**definition.attributes())
        self.function.ops.append(op := Op(opcode, definition.kind, operands, [result], attributes))
        op.line = op.last_line = line
        return op

    def number(self, name: str, number: complex, dtype: str, line: int | None) -> Value:
        value = Value(name, tensor(dtype, ()))
        self.imply("number", Constant(literal=Literal(str(number), lambda: [number])), value, line)
        return value


def _origin_of(node: FxNode) -> Origin:
    """A module's scope is its path within the module around it."""
    paths = pairwise(("", *node.modules))
    scopes = (inner.removeprefix(f"{outer}.") or "main" for outer, inner in paths)
    return origin_from_stack("/".join([*scopes, node.name]), parse_traceback(node.stack_trace))
