"""Finds each node's factor rule, from the user's `--rule` or from the op's definition."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from inspector.errors import OptionError
from inspector.graph.instances import Instances
from inspector.graph.ir import Op, Problem
from inspector.graph.types import Leaf, Tensor, leaves
from inspector.ops.definition import OpDef, Trait
from inspector.ops.errors import InvalidOpError, MismatchError, NotUnderstoodError, OpError
from inspector.ops.factors.builder import RuleBuilder
from inspector.ops.factors.notation import Equation, format_rule, parse_named_rule
from inspector.ops.factors.rule import Rule
from inspector.ops.flops import UNKNOWN_FLOPS, Flops, OpShapes
from inspector.ops.registry import bind, has_trait
from inspector.ops.values import AbstractValue
from inspector.ops.verification import signature_of, verify


def rule_name(op: Op) -> str:
    """The name by which `--rule` describes this op."""
    return (op.kind == "custom_call" and op.attributes.get("target")) or op.opcode


class RuleBook:
    """The rules of one graph. Each has a layout for each of a node's `inputs` and `outputs`.

    Forwarding nodes, such as calls and tuples, need none: see `Instances.sources`.
    """

    def __init__(self, graph: Instances, user_rules: Sequence[str] = ()) -> None:
        self._graph = graph
        self._user_rules = dict(map(parse_named_rule, user_rules))
        self._by_signature: dict[object, Rule | OpError] = {}
        self._by_node: list[Rule | OpError | None] = [None] * len(graph.ops)
        if self._user_rules:
            self._check_names()

    def rule(self, node: int) -> Rule | None:
        """None if the op is not understood, or is wrong and so among the `problems`."""
        found = self._by_node[node] or self._find(node)
        return found if isinstance(found, Rule) else None

    def text(self, node: int) -> str:
        """The node's rule as `--rule` takes it, or nothing if it has none or computes nothing."""
        has_rule = self._graph.inputs[node] and not self._graph.forwards[node]
        rule = self.rule(node) if has_rule else None
        return format_rule(rule) if rule else ""

    def flops(self, node: int) -> Flops:
        """The arithmetic of a node that does not forward. It is not known for a wrong op."""
        graph = self._graph
        if self.is_wrong(node):
            return UNKNOWN_FLOPS
        try:
            operands, results = (
                [AbstractValue.of(graph.types[value]).dims for value in values]
                for values in (graph.inputs[node], graph.outputs[node])
            )
            op, shapes = graph.ops[node], OpShapes(operands, results, self.rule(node))
            is_verified = shapes.rule is not None and self._user_rule(op) is None
            return bind(op).flops(shapes) if is_verified else OpDef.flops(bind(op), shapes)
        except OpError:
            return UNKNOWN_FLOPS

    def is_given(self, node: int) -> bool:
        """Whether the node's rule is one of the user's."""
        op = self._graph.ops[node]
        return rule_name(op) in self._user_rules or op.short_opcode in self._user_rules

    def is_wrong(self, node: int) -> bool:
        return isinstance(self._by_node[node] or self._find(node), InvalidOpError)

    def problems(self) -> Iterator[Problem]:
        """Verify every op, and yield what is wrong with each."""
        graph = self._graph
        for node, op in enumerate(graph.ops):
            if not graph.forwards[node] and (op.operands or _can_be_wrong(op)):
                found = self._by_node[node] or self._find(node)
                if isinstance(found, InvalidOpError):
                    yield _problem(op, found)
        scalar_bodies = {
            body: None
            for op in graph.ops
            if op.bodies and has_trait(op, Trait.SCALAR_BODY)
            for body in op.bodies
        }
        for op in (op for body in scalar_bodies for op in body.ops if op.kind != "parameter"):
            operands, results = (
                [leaf for value in values for leaf in leaves(value.type)]
                for values in (op.operands, op.results)
            )
            if isinstance(found := self._cached(op, operands, results), InvalidOpError):
                yield _problem(op, found)

    def _find(self, node: int) -> Rule | OpError:
        graph = self._graph
        types, outputs = graph.types, graph.outputs[node]
        operands = list(map(types.__getitem__, graph.inputs[node]))
        found = self._cached(graph.ops[node], operands, types[outputs.start : outputs.stop])
        self._by_node[node] = found
        return found

    def _cached(self, op: Op, operands: list[Leaf], results: list[Leaf]) -> Rule | OpError:
        key = (op.opcode, op.kind, op.attributes.meaning, *operands, None, *results)
        if op.bodies:
            key += tuple(map(signature_of, op.bodies))
        if (found := self._by_signature.get(key)) is None:
            try:
                found = self._make(op, operands, results)
            except OpError as error:
                found = error.with_traceback(None)
            self._by_signature[key] = found
        return found

    def _user_rule(self, op: Op) -> Equation | None:
        return self._user_rules.get(rule_name(op)) or self._user_rules.get(op.short_opcode)

    def _make(self, op: Op, operands: list[Leaf], results: list[Leaf]) -> Rule:
        own_count = sum(len(leaves(value.type)) for value in op.operands)
        if has_trait(op, Trait.SCALAR_BODY) and len(operands) > own_count:
            raise NotUnderstoodError("its body reads values from outside")
        if (equation := self._user_rule(op)) is None:
            return rule_of(verify(op, operands, results), operands, results)
        builder = _builder(operands, results)
        try:
            equation.describe(builder)
        except MismatchError as mismatch:
            where = f" on line {op.line}" if op.line else ""
            raise OptionError(
                f"the --rule for `{rule_name(op)}` does not fit the op{where}: {mismatch}."
            ) from None
        return builder.build()

    def _check_names(self) -> None:
        ops = {
            op.attributes if op.kind == "custom_call" else op.opcode: op for op in self._graph.ops
        }
        present = {name for op in ops.values() for name in (rule_name(op), op.short_opcode)}
        for name in self._user_rules.keys() - present:
            targets = sorted({rule_name(op) for op in ops.values() if op.kind == "custom_call"})
            hint = f" Its custom calls are {', '.join(targets[:8])}." if targets else ""
            raise OptionError(f"--rule describes `{name}`, but the graph has no such op.{hint}")


def _can_be_wrong(source: Op) -> bool:
    """Parameters and most constants have nothing to verify, and there are very many."""
    if source.kind != "constant":
        return source.kind != "parameter"
    literal = source.attributes.get("literal")
    return literal is not None and literal.count is not None


def rule_of(definition: OpDef, operands: Sequence[Leaf], results: Sequence[Leaf]) -> Rule:
    builder = _builder(operands, results)
    if definition.data_count is not None:
        builder.shape_operands(definition.data_count)
    try:
        definition.factors(builder)
    except MismatchError:
        data = (*operands[: definition.data_count], *results)
        if all(isinstance(type_, Tensor) for type_ in data):
            raise
        raise NotUnderstoodError("a value is not known to be a tensor") from None
    return builder.build()


def _builder(operands: Sequence[Leaf], results: Sequence[Leaf]) -> RuleBuilder:
    return RuleBuilder(*([AbstractValue.of(t).dims for t in side] for side in (operands, results)))


def _problem(op: Op, error: InvalidOpError) -> Problem:
    return Problem(error.code, f"In this `{op.opcode}`, {error}.", op.line, op)
