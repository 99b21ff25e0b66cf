"""Collects the ops of a statement, which get their names and attributes when it ends."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

from inspector.graph.attributes import Attributes
from inspector.graph.ir import Function, Op, Value
from inspector.graph.types import Tuple, Type, leaves, tuple_of
from inspector.readers.relax.functions.context import ModuleContext
from inspector.readers.relax.functions.scope import RelaxScope
from inspector.readers.relax.types import is_known


class Emitter:
    """Adds ops to the function that is being read, and names their results."""

    def __init__(self, context: ModuleContext, scope: RelaxScope, function: Function) -> None:
        self.function = function
        """The function or region that ops are added to."""
        self.in_dataflow = False
        self.is_pure = True
        self.externals: set[Value] = set()
        """The values that are seen outside any dataflow block."""
        self.hidden: set[Value] = set()
        """Constants that have a shape, though the file has left out the table that gives it."""
        self.attributes_of: dict[Value, dict[str, Any]] = {}
        """Of the present statement's ops, by result."""
        self._context = context
        self._scope = scope
        self._ops: list[tuple[Op, ast.AST]] = []
        self._taken: Counter[str] = Counter()
        self._depths: dict[Type, int] = {}
        self._shared: dict[Hashable, Attributes] = {}

    def emit(
        self,
        node: ast.expr | ast.stmt | ast.arg,
        opcode: str,
        kind: str,
        operands: Sequence[Value],
        type_: Type,
        bodies: Sequence[Function] = (),
        **attributes: Any,
    ) -> Value:
        value = Value("", type_)
        op = Op(opcode, kind, operands, (value,), line=node.lineno, last_line=node.end_lineno)
        op.bodies = bodies
        self.add(op)
        self._ops.append((op, node))
        self.attributes_of[value] = attributes
        return value

    def add(self, op: Op) -> None:
        """Add an op that needs no finishing."""
        self.function.ops.append(op)
        if not self.in_dataflow:
            self.externals.update(op.results)

    def tuple_type(self, elements: Sequence[Type], line: int) -> Tuple:
        """Bindings can nest and double tuples without end, so both are limited."""
        type_ = tuple_of(tuple(elements))
        self._depths[type_] = 1 + max((self._depths.get(e, 0) for e in elements), default=0)
        self._context.limits.check("nesting", self._depths[type_], line)
        self._context.limits.check("ops", sum(len(leaves(e)) for e in elements), line)
        return type_

    def finish(self, statement: ast.stmt | ast.arg, target: str = "") -> None:
        """End a statement. Its problems belong to its last op; inner ops are named after it."""
        for op, node in self._ops:
            (value,), attributes = op.results, self.attributes_of[op.results[0]]
            value.name = value.name or self._fresh(op, target)
            if "kernel" in attributes and "links" not in attributes:
                self._legalize(op, attributes)
            op.attributes = self._attributes(op, node, attributes)
        last = self._ops[-1][0] if self._ops else None
        if last and not last.bodies:
            last.line, last.last_line = statement.lineno, statement.end_lineno
        scope = self._scope
        self._context.problems += (
            replace(problem, line=statement.lineno, op=last) for problem in scope.problems
        )
        self._ops, self.attributes_of, scope.problems, scope.mentioned = [], {}, [], []

    def _fresh(self, op: Op, target: str) -> str:
        stem = "const" if op.kind == "constant" else f"{target}_{op.short_opcode}".lstrip("_")
        while True:
            name = f"{stem}{self._taken[stem] or ''}"
            self._taken[stem] += 1
            if name not in self._scope.names:
                return name

    def _legalize(self, op: Op, attributes: dict[str, Any]) -> None:
        """Name the op's kernel, if its shapes are known well enough for TVM to make one."""
        values = [value for value in (*op.operands, *op.results) if value not in self.hidden]
        if unknown := next((value for value in values if not is_known(value.type)), None):
            reason = f"the shape of `{unknown.name}` is unknown, so TVM makes no kernel for it"
            attributes["no_kernel"] = reason
        else:
            variant = (attributes["template"], *(value.type for value in values))
            attributes["kernel"] = self._context.kernel_name(attributes["kernel"], variant)

    def _attributes(self, op: Op, node: ast.AST, canonical: dict[str, Any]) -> Attributes:
        """Like calls share one object, so that passes work out what follows from it only once."""
        keywords = node.keywords if isinstance(node, ast.Call) else ()
        written = {keyword.arg or "**": ast.unparse(keyword.value) for keyword in keywords}
        attributes = Attributes.of(written, **canonical)
        if "template" not in canonical:
            return attributes
        types = (value.type for value in (*op.operands, *op.results))
        notes = (canonical["template"], canonical.get("no_kernel"), *canonical)
        return self._shared.setdefault((*notes, *written.items(), *types), attributes)
