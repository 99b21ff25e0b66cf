"""Evaluates a function's expressions, making an op for each that computes something."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import Any

from inspector.graph.attributes import Literal
from inspector.graph.dims import Size
from inspector.graph.ir import UNKNOWN_KIND, Value
from inspector.graph.types import UNKNOWN, Opaque, Tensor, Tuple, Type, opaque, tensor
from inspector.readers.relax.functions.context import ModuleContext
from inspector.readers.relax.functions.emitter import Emitter
from inspector.readers.relax.functions.scope import RelaxScope
from inspector.readers.relax.functions.statics import StaticEvaluator
from inspector.readers.relax.syntax import argument, dotted, literal
from inspector.readers.relax.terms import (
    ModuleMember,
    OpaqueExpression,
    Scalar,
    Sizes,
    Term,
    format_call,
)
from inspector.readers.relax.types import OBJECT, shape_type

_DEFAULT_DTYPES = {bool: "bool", int: "int32", float: "float32"}
_LONGEST_LABEL = 24


class ExpressionEvaluator(StaticEvaluator):
    """Everything but calls, which `CallEvaluator` adds."""

    def __init__(self, context: ModuleContext, scope: RelaxScope, emitter: Emitter) -> None:
        super().__init__(scope, context.limits)
        self.context = context
        self.emitter = emitter
        self.fields: dict[Value, Sequence[Value]] = {}
        """Of each tuple binding."""
        self.packed: set[Value] = set()
        """The parameters from `num_input` on, which hold weights."""

    def value_of(self, term: Term, node: ast.expr) -> Value:
        """The term as a value, which may take an op."""
        if isinstance(term, Value):
            return term
        if isinstance(term, tuple | list) and not isinstance(term, Sizes):
            fields = [self.value_of(item, node) for item in term]
            type_ = self.emitter.tuple_type([field.type for field in fields], node.lineno)
            whole = self.emitter.emit(
                node, "tuple", "tuple", fields, type_, no_kernel="a tuple binding is never fused"
            )
            self.fields[whole] = fields
            return whole
        if isinstance(term, OpaqueExpression):
            unread = "this expression is not understood"
            return self.emitter.emit(node, "expression", UNKNOWN_KIND, (), UNKNOWN, unread=unread)
        text = format_call("", [term], {})[1:-1]
        return self._constant(node, "constant", _type_of_static(term), text, None)

    def _unbound(self, node: ast.Name) -> Term:
        name, scope = node.id, self.scope
        if name in scope.defined:
            return self.size(node)
        if name in self.context.members:
            return ModuleMember(name)
        if name not in scope.ended:
            scope.report(
                "undefined-value",
                f"`{name}` is read before anything binds it.",
                f"Bind `{name}` on an earlier line, or correct the name.",
            )
            scope.ended[name] = (Value(name, UNKNOWN), "")
        term, block = scope.ended[name]
        if block and isinstance(term, Value):
            is_dataflow = block == "dataflow block"
            scope.report(
                "ill-formed",
                f"`{name}` is read after the end of the {block} that binds it.",
                f"List `{name}` in that block's `R.output`." if is_dataflow else "Bind it outside.",
            )
            scope.ended[name] = (term, "")
        return term

    def _other(self, node: ast.expr) -> Term:
        match node:
            case ast.Subscript(value=ast.Subscript(value=ast.Name(id="metadata"), slice=key)):
                listed, index = self.context.constants.get(literal(key), []), literal(node.slice)
                is_listed = isinstance(index, int) and index < len(listed)
                type_ = listed[index] if is_listed else UNKNOWN
                constant = self._constant(node, "metadata", type_, ast.unparse(node), None)
                self.emitter.hidden.update([constant] if type_ is UNKNOWN else [])
                return constant
            case ast.Subscript():
                return self.item(node, self.evaluate(node.value), self.evaluate(node.slice))
            case ast.Attribute(value=ast.Name(id=name), attr="shape" | "dtype"):
                type_ = getattr(self.scope.names.get(name), "type", None)
                if isinstance(type_, Tensor) and type_.shape is not None:
                    return Sizes(type_.shape) if node.attr == "shape" else type_.dtype
        return OpaqueExpression(node)

    def item(self, node: ast.expr, whole: Term, index: Term) -> Term:
        if not isinstance(index, int) or not isinstance(whole, Value | tuple | list):
            return OpaqueExpression(node)
        if not isinstance(whole, Value):
            return whole[index] if -len(whole) <= index < len(whole) else OpaqueExpression(node)
        attributes: dict[str, Any] = {"index": index, "template": f"{{}}[{index}]"}
        if whole in self.packed:
            attributes["no_kernel"] = "it unpacks a weight, by the function's `num_input`"
        if isinstance(whole.type, Opaque) or _has_no_rank(whole.type):
            return self.emitter.emit(node, "item", UNKNOWN_KIND, [whole], UNKNOWN, **attributes)
        items = whole.type.elements if isinstance(whole.type, Tuple) else ()
        type_ = items[index] if 0 <= index < len(items) else UNKNOWN
        return self.emitter.emit(node, "item", "get_tuple_element", [whole], type_, **attributes)

    def constant(self, node: ast.Call) -> Value:
        """`R.const`, of a number or of nested lists."""
        given, named = argument(node, 0, "value"), argument(node, 1, "dtype")
        is_scalar = _is_arithmetic(given)
        numbers: list[Term] = [
            StaticEvaluator(self.scope, self.limits).evaluate(given) if given else None
        ]
        shape: list[int] = []
        while numbers and all(isinstance(item, tuple | list) for item in numbers):
            shape.append(len(numbers[0]))
            numbers = [inner for item in numbers for inner in item]
        are_numbers = all(isinstance(item, int | float) for item in numbers)
        dtype = named and self.evaluate(named)
        if not isinstance(dtype, str):
            dtype = _DEFAULT_DTYPES.get(type(next(iter(numbers), 0.0)), UNKNOWN.dtype)
        type_ = tensor(dtype, tuple(shape) if are_numbers or is_scalar else None)
        elements = numbers if are_numbers else None
        return self._constant(node, "R.const", type_, ast.unparse(node), elements)

    def _constant(
        self, node: ast.expr, opcode: str, type_: Type, text: str, elements: list[Any] | None
    ) -> Value:
        label = text if elements is None else ", ".join(map(str, elements[:4]))
        label = label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 1] + "…"
        contents = Literal(label, lambda: elements)
        text = text.replace("'", '"')
        return self.emitter.emit(node, opcode, "constant", (), type_, literal=contents, inline=text)


def _type_of_static(term: Term) -> Type:
    if isinstance(term, Sizes):
        return shape_type(tuple(term))
    return opaque("R.Prim") if isinstance(term, Scalar | Size | float) else OBJECT


def _has_no_rank(type_: Type) -> bool:
    return isinstance(type_, Tensor) and type_.shape is None


def _is_arithmetic(node: ast.expr | None) -> bool:
    """`float("inf")`, `1 / 8` and the like, which are scalars whatever they come to."""
    if isinstance(node, ast.Call):
        return dotted(node.func).partition(".")[0] in ("float", "int", "math", "T")
    return isinstance(node, ast.BinOp | ast.UnaryOp) or dotted(node or ast.Pass()) in ("inf", "nan")
