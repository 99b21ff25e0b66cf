"""Copies the op of a binding that differs from an earlier one only in the names of its values.

Like layers repeat their bindings, and evaluating each of them again would take most of the time.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Hashable
from typing import NamedTuple

from inspector.graph.dims import Symbolic
from inspector.graph.ir import Op, Value
from inspector.readers.relax.functions.expressions import ExpressionEvaluator
from inspector.readers.relax.syntax import callee
from inspector.readers.relax.terms import ModuleMember

_NAME = re.compile(r"""("[^"]*+"|'[^']*+'|(?<![\w.])[a-zA-Z_]\w*+(?![ \t]*+=))""")
"""A variable; or a string, so that nothing in it is taken for one. A keyword is neither."""


class Binding(NamedTuple):
    """A statement that binds one name to a call, on one line."""

    name: str
    call: ast.Call
    key: Hashable
    """Its text, with each value's position and type in place of its name."""
    values: list[Value]


class RepeatedBindings:
    """The bindings of one function or region. A symbol that is defined there stays so."""

    def __init__(self, terms: ExpressionEvaluator) -> None:
        self._terms = terms
        self._first: dict[Hashable, tuple[Op, str, list[int]]] = {}
        """By key, the op, the name that it is counted by, and the positions of its operands."""

    def binding(self, statement: ast.stmt, target: ast.expr, call: ast.expr) -> Binding | None:
        """None if what it means may depend on more than its text and its values' types."""
        terms, line = self._terms, self._terms.context.lines[statement.lineno - 1]
        if not (isinstance(target, ast.Name) and isinstance(call, ast.Call)):
            return None
        if statement.end_lineno != statement.lineno or not line.isascii():  # Columns count bytes.
            return None
        parts = _NAME.split(line[target.end_col_offset : statement.end_col_offset])
        positions: dict[Value, int] = {}
        for index in range(1, len(parts), 2):
            if (term := terms.scope.names.get(parts[index])) is None:
                continue
            if isinstance(term, Value):
                if term in terms.fields or term in terms.packed or term in terms.emitter.hidden:
                    return None
                parts[index] = positions.setdefault(term, len(positions)), term.type
            elif isinstance(term, Symbolic | ModuleMember):
                parts[index] = parts[index], term
            else:
                return None
        return Binding(target.id, call, (terms.emitter.in_dataflow, *parts), list(positions))

    def remember(self, binding: Binding, op: Op) -> None:
        """`op` is all that the binding made, and nothing was wrong with it."""
        if "no_kernel" in op.attributes:  # The reason may name one of its own values.
            return
        name, values = callee(binding.call), binding.values
        if name.startswith("R.") and op.attributes.get("template", "").startswith(f"{name}("):
            position = {value: index for index, value in enumerate(values)}
            if all(value in position for value in op.operands):
                self._first[binding.key] = op, name, [position[value] for value in op.operands]

    def repeat(self, binding: Binding) -> bool:
        """Add the binding's op. False if there has been no binding like it."""
        if (found := self._first.get(binding.key)) is None:
            return False
        (first, name, positions), terms, line = found, self._terms, binding.call.lineno
        terms.scope.names[binding.name] = value = Value(binding.name, first.results[0].type)
        operands = [binding.values[position] for position in positions]
        terms.emitter.add(
            Op(first.opcode, first.kind, operands, (value,), first.attributes, line, line)
        )
        terms.context.opcodes[name] += 1
        return True
