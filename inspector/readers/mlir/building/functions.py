"""Builds functions from statements, resolving each name in the scope that it is read in."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import TypeAlias

from inspector.graph.attributes import Attributes
from inspector.graph.ir import UNKNOWN_KIND, Function, Op, Origin, Problem, Value
from inspector.graph.types import UNKNOWN, Tensor, Type, tensor, types_clash
from inspector.progress import REPORT_EVERY
from inspector.readers.mlir.ops import opcodes
from inspector.readers.mlir.parsing.statements import BlockArgument, ParsedBlock, Region, Statement
from inspector.readers.mlir.types import CONTROL, has_negative_size

_ANY_ORDER = frozenset({opcodes.MODULE, "tf_executor.graph"})
"""Ops whose regions are graphs, in which a value may be read above its definition."""

_Work: TypeAlias = Iterator["_Work"]
"""Builds a region. It yields the work of each region inside, which must be done at once."""


@dataclass(slots=True)
class _ForwardReference:
    """A use of a name that is not defined yet: `values[index]` is a placeholder."""

    values: list[Value]
    index: int
    line: int


@dataclass(slots=True)
class _ValueScope:
    function: Function
    outer: _ValueScope | None
    values: dict[str, Value] = field(default_factory=dict)
    forward_references: list[_ForwardReference] = field(default_factory=list)
    passed: dict[str, list[Value]] = field(default_factory=dict)
    """What the branches seen so far pass to each label."""
    returned: list[list[Value]] = field(default_factory=list)

    def own(self, name: str) -> Value | None:
        """`%3` and `%3#0` are the same value."""
        other = name.removesuffix("#0") if "#" in name else f"{name}#0"
        return self.values.get(name) or self.values.get(other)

    def find(self, name: str) -> Value | None:
        scope: _ValueScope | None = self
        while scope:
            if value := scope.own(name):
                return value
            scope = scope.outer
        return None


class FunctionBuilder:
    """Builds the functions of one module."""

    def __init__(
        self, locate: Callable[[str | None], Origin], report: Callable[[int], None]
    ) -> None:
        self.opcodes: Counter[str] = Counter()
        self.problems: list[Problem] = []
        self.callers: list[Op] = []
        """The ops that name functions. They have no bodies until every function is built."""
        self._locate = locate
        self._report = report

    def build(self, name: str, region: Region, *, in_any_order: bool = False) -> Function:
        scope = _ValueScope(Function(name, line=region[0].line), None)
        unfinished = [self._fill(scope, region, in_any_order)]
        while unfinished:
            if inner := next(unfinished[-1], None):
                unfinished.append(inner)
            else:
                unfinished.pop()
        self._report_undefined(scope.forward_references)
        return scope.function

    def _fill(self, scope: _ValueScope, region: Region, in_any_order: bool) -> _Work:
        for argument in region[0].arguments:
            self._add_parameter(scope, argument)
        for block in region:
            if block is not region[0]:
                self._add_join(scope, block)
            yield from self._add_statements(scope, block.statements)
            self.opcodes.update([statement.template.opcode for statement in block.statements])
        self._resolve_forward_references(scope, in_any_order or len(region) > 1)
        self._set_results(scope)

    def _add_statements(self, scope: _ValueScope, statements: list[Statement]) -> _Work:
        values, add, locate = scope.values, scope.function.ops.append, self._locate
        value_named, type_of = values.__getitem__, attrgetter("type")
        for s in statements:
            template = s.template
            if not s.line % REPORT_EVERY:
                self._report(s.line)
            if not template.is_plain or s.regions or s.successors or s.results[0] in values:
                yield from self._add_statement(scope, s)
                continue
            try:
                operands = list(map(value_named, s.operands))
            except KeyError:
                operands = self._read(scope, s.operands, s.line)
            name = s.results[0]
            values[name] = result = Value(name, template.result_types[0])
            op = Op(
                template.opcode, template.kind, operands, (result,), template.attributes,
                s.line, s.last_line, s.location, locate,
            )  # fmt: skip
            if template.operand_types != list(map(type_of, operands)):
                self._check_uses(operands, template.operand_types, s.line, op)
            if template.applies:
                op.bodies = [self._applied(scope, op, template.applies)]
            add(op)

    def _add_statement(self, scope: _ValueScope, statement: Statement) -> _Work:
        template, line = statement.template, statement.line
        names, implied = statement.operands, []
        if statement.may_define:
            implied = [BlockArgument(name, UNKNOWN, line) for name in names if not scope.find(name)]
            names = [name for name in names if scope.find(name)]
        operands = self._read(scope, names, line)
        if opcodes.is_terminator(template.opcode) and not (statement.results or statement.regions):
            self._check_uses(operands, template.operand_types, line)
            scope.returned.append(operands)
            scope.function.return_line = line
            return

        results = list(map(Value, statement.results, template.result_types))
        op = Op(template.opcode, template.kind, operands, results, template.attributes, line)
        op.last_line, op.location, op.locate = statement.last_line, statement.location, self._locate
        self._check_uses(operands, template.operand_types, line, op)
        bodies = []
        for region in statement.regions:
            body = Function(scope.function.name, line=region[0].line, is_region=True)
            inner = _ValueScope(body, scope)
            for argument in implied:
                self._add_parameter(inner, argument)
            yield self._fill(
                inner, region, template.opcode in _ANY_ORDER or template.kind == UNKNOWN_KIND
            )
            bodies.append(body)
        op.bodies = [self._applied(scope, op, template.applies)] if template.applies else bodies
        if template.opcode.startswith("tf_executor.") and template.kind == "call" and bodies:
            _type_as_yielded(op)
        # A composite means what its decomposition does, whatever regions it also holds.
        if template.opcode in opcodes.CALLEES and (not bodies or op.short_opcode == "composite"):
            self.callers.append(op)
        if statement.successors:
            canonical = {**op.attributes, "successors": tuple(statement.successors)}
            op.attributes = op.attributes.with_canonical(canonical)
        for label in statement.successors:
            scope.passed.setdefault(label, []).extend(operands)
        self._add(scope, op)

    def _check_uses(
        self, values: list[Value], written: list[Type] | None, line: int, op: Op | None = None
    ) -> None:
        if written is not None and len(written) == len(values):
            for value, type_ in zip(values, written, strict=True):
                if types_clash(value.type, type_):
                    message = f"`%{value.name}` is `{value.type}`, but is read as `{type_}`."
                    self.problems.append(Problem("shape-mismatch", message, line, op))
                    return

    def _add(self, scope: _ValueScope, op: Op) -> None:
        scope.function.ops.append(op)
        for result in op.results:
            if result.name in scope.values:
                message = f"`%{result.name}` is defined twice."
                self.problems.append(Problem("ill-formed", message, op.line, op, "Rename one."))
            if has_negative_size(result.type):
                message = f"`%{result.name}` is `{result.type}`, which has a negative size."
                help_ = "Write `?` for a size that is not known."
                self.problems.append(Problem("ill-formed", message, op.line, op, help_))
            scope.values[result.name] = result

    def _add_parameter(self, scope: _ValueScope, argument: BlockArgument) -> None:
        name, type_, line, location, attributes = argument
        results = (Value(name, type_),)
        op = Op(
            "argument", "parameter", (), results, attributes, line, line, location, self._locate
        )
        scope.function.parameters.append(op)
        self._add(scope, op)

    def _add_join(self, scope: _ValueScope, block: ParsedBlock) -> None:
        """A later block's arguments come from an op that no pass understands.

        It reads what the branches above it pass. Reading those below would make a cycle, and they
        are not understood either, so whatever reaches one already leaves a pass undecided.
        """
        if block.arguments:
            results = [Value(argument.name, argument.type) for argument in block.arguments]
            operands = list(dict.fromkeys(scope.passed.get(block.label or "", ())))
            op = Op("block", UNKNOWN_KIND, operands, results, Attributes.of(label=block.label))
            op.line = op.last_line = block.line
            self._add(scope, op)

    def _applied(self, scope: _ValueScope, reduce: Op, opcode: str) -> Function:
        """The body that `applies stablehlo.add` stands for."""
        self.opcodes[opcode] += 1
        name, line = reduce.results[0].name if reduce.results else "", reduce.line
        type_ = reduce.results[0].type if reduce.results else UNKNOWN
        scalar = tensor(type_.dtype, ()) if isinstance(type_, Tensor) else type_
        lhs, rhs, result = [Value(f"{name}.{role}", scalar) for role in ("lhs", "rhs", "result")]
        parameters = [Op("argument", "parameter", (), (v,), line=line) for v in (lhs, rhs)]
        op = Op(opcode, opcodes.kind_of(opcode), (lhs, rhs), (result,), line=line)
        op.location, op.locate = reduce.location, reduce.locate
        ops = [*parameters, op]
        return Function(scope.function.name, ops, parameters, [result], line=line, is_region=True)

    def _read(self, scope: _ValueScope, names: Sequence[str], line: int) -> list[Value]:
        values: list[Value] = []
        for index, name in enumerate(names):
            value = scope.find(name)
            if value is None:
                scope.forward_references.append(_ForwardReference(values, index, line))
            values.append(value or Value(name, UNKNOWN))
        return values

    def _resolve_forward_references(self, scope: _ValueScope, is_allowed: bool) -> None:
        """Connect the uses above their definitions, and leave the rest to the scope around."""
        undefined = []
        for use in scope.forward_references:
            name = use.values[use.index].name
            if value := scope.own(name):
                use.values[use.index] = value
                scope.function.in_order = False
                if not is_allowed:
                    message = f"`%{name}` is read before it is defined."
                    self.problems.append(Problem("undefined-value", message, use.line))
            else:
                undefined.append(use)
        scope.forward_references = undefined
        if scope.outer:
            scope.outer.forward_references += undefined

    def _report_undefined(self, uses: list[_ForwardReference]) -> None:
        placeholders: dict[str, Value] = {}
        for use in uses:
            value = use.values[use.index]
            if value.name not in placeholders:
                message = f"`%{value.name}` is read, but it is not defined."
                self.problems.append(Problem("undefined-value", message, use.line))
            use.values[use.index] = placeholders.setdefault(value.name, value)

    def _set_results(self, scope: _ValueScope) -> None:
        function = scope.function
        if len(scope.returned) == 1:
            function.results = scope.returned[0]
        elif scope.returned:
            # Which return is reached depends on the branches, so no result is any one value.
            types = (value.type for value in scope.returned[-1])
            function.results = [Value(f"return#{i}", type_) for i, type_ in enumerate(types)]
            operands = [value for values in scope.returned for value in values]
            line = function.return_line
            function.ops.append(Op("return", UNKNOWN_KIND, operands, function.results, line=line))


def _type_as_yielded(op: Op) -> None:
    """A pretty graph or island has no types. Its results are its body's, then a control token."""
    body = op.bodies[0]
    while body.results and body.results[-1].type is CONTROL:
        body.results.pop()
    for index, result in enumerate(op.results):
        if result.type is UNKNOWN:
            result.type = body.results[index].type if index < len(body.results) else CONTROL
