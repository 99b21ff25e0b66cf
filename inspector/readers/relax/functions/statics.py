"""Evaluates the expressions that compute no tensor: constants, sizes and types."""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import partial

from inspector.graph import dims
from inspector.graph.dims import Applied, Dim, Size, Symbolic, symbol, symbols_in
from inspector.graph.ir import Value
from inspector.graph.types import (
    UNKNOWN,
    Opaque,
    Shape,
    Tensor,
    Tuple,
    Type,
    opaque,
    tensor,
    tuple_of,
)
from inspector.limits import Limits
from inspector.ops.values import ANY_DTYPE
from inspector.readers.relax.functions.scope import RelaxScope
from inspector.readers.relax.source import parse_expression
from inspector.readers.relax.syntax import argument, callee, dotted, elements, literal
from inspector.readers.relax.terms import (
    FunctionSignature,
    ModuleMember,
    OpaqueExpression,
    Scalar,
    Sizes,
    Term,
)
from inspector.readers.relax.types import (
    OBJECT,
    defined_by,
    is_dtype,
    shape_type,
    sizes_of,
    whole_or_rank,
)

_MODULO = partial(dims.apply, "%")
_ARITHMETIC: dict[object, Callable[[Dim, Dim], Dim]] = {
    ast.Add: dims.add,
    ast.Sub: dims.subtract,
    ast.Mult: dims.multiply,
    ast.FloorDiv: dims.divide_down,
    ast.Mod: _MODULO,
    "T.floordiv": dims.divide_down,
    "T.floormod": _MODULO,
    "T.min": partial(dims.apply, "min"),
    "T.max": partial(dims.apply, "max"),
    "T.ceildiv": dims.divide_up,
}
_DECLARATIONS = ("TypeVar", "typing.TypeVar", "T.var", "T.Var", "T.SizeVar", "te.var")
_NUMBERS = ("T.int", "T.uint", "T.float", "T.bfloat", "T.bool", "T.IntImm", "T.FloatImm")
_PYTHON_VALUES = ("I.meta_var", "T.meta_var")
_CASTS = {"T.Cast": 1, **dict.fromkeys(("T.cast", "R.dtype", "R.str", *_PYTHON_VALUES), 0)}
"""Calls that stand for one of their arguments."""
_CHOICES = ("T.if_then_else", "T.Select")
_LONGEST_SIZE = 300
"""Characters. A size that is longer counts as unknown, since products can grow without end."""
_HIGHEST_RANK = 256


def is_declaration(node: ast.expr) -> bool:
    """`T.int64()`, `TypeVar("n")` and their like."""
    name = callee(node)
    is_bare = isinstance(node, ast.Call) and not node.args and name.startswith(_NUMBERS)
    return is_bare or name in _DECLARATIONS


class StaticEvaluator:
    """What is not static evaluates to `OpaqueExpression`, unless a subclass knows better."""

    def __init__(self, scope: RelaxScope, limits: Limits) -> None:
        self.scope = scope
        self.limits = limits
        self.signatures: dict[Type, FunctionSignature] = {}
        """Of the `R.Callable` types met so far."""
        self._depth = 0
        self._in_size = False

    def evaluate(self, node: ast.expr) -> Term:
        self._depth += 1
        self.limits.check("nesting", self._depth, node.lineno)
        term = self._evaluate(node)
        self._depth -= 1
        return term

    def declare(self, target: ast.expr, value: ast.expr) -> bool:
        """Bind `n = T.int64()` or `n, m = T.int64(), T.int64()`, if that is what this is."""
        targets, values = elements(target), elements(value)
        are_static = all(is_declaration(v) or callee(v) in _PYTHON_VALUES for v in values)
        if len(targets) != len(values) or not (are_static and any(map(is_declaration, values))):
            return False
        for name, node in zip(map(dotted, targets), values, strict=True):
            self.scope.names[name] = symbol(name) if is_declaration(node) else self.evaluate(node)
        return True

    def _evaluate(self, node: ast.expr) -> Term:
        match node:
            case ast.Constant():
                return node.value
            case ast.Name():
                return self._name(node)
            case ast.Tuple():
                return tuple([self.evaluate(item) for item in node.elts])
            case ast.List():
                return [self.evaluate(item) for item in node.elts]
            case ast.BinOp():
                operands = [self.evaluate(node.left), self.evaluate(node.right)]
                return self._operate(node, type(node.op), operands)
            case ast.UnaryOp(op=ast.USub()):
                return self._operate(node, ast.USub, [self.evaluate(node.operand)])
            case ast.Attribute(value=ast.Name(id=owner)) if (
                self.scope.names.get(owner) == ModuleMember()
            ):
                return ModuleMember(node.attr)
        if (type_ := self._type(node)) is not None:
            return type_
        return self._call(node) if isinstance(node, ast.Call) else self._other(node)

    def _name(self, node: ast.Name) -> Term:
        term = self.scope.names.get(node.id)
        if self._in_size and (isinstance(term, OpaqueExpression | None) or _is_scalar(term)):
            term = symbol(node.id)
        elif term is None:
            return self._unbound(node)
        if isinstance(term, Symbolic):
            self.scope.mentioned += symbols_in(term)
        return term

    def _unbound(self, node: ast.Name) -> Term:
        return OpaqueExpression(node)

    def _other(self, node: ast.expr) -> Term:
        return OpaqueExpression(node)

    def _operate(self, node: ast.expr, operator: object, operands: list[Term]) -> Term:
        if operator is ast.USub and isinstance(operands[0], float):
            return -operands[0]
        if operator is ast.USub:
            operator, operands = ast.Mult, [*operands, -1]
        are_sizes = len(operands) == 2 and all(isinstance(term, Size) for term in operands)
        size = _ARITHMETIC[operator](*operands) if are_sizes and operator in _ARITHMETIC else None
        is_huge = size.bit_length() > 128 if isinstance(size, int) else False
        return (
            OpaqueExpression(node)
            if size is None or is_huge or len(str(size)) > _LONGEST_SIZE
            else size
        )

    def _call(self, node: ast.Call) -> Term:
        name = callee(node)
        if name in ("R.shape", "R.ShapeExpr") and (listed := argument(node, 0, "value", "values")):
            return Sizes(self._shape(listed) or ())
        if name == "R.prim_value" and (value := argument(node, 0, "value")):
            return Scalar(self.evaluate(value))
        if name == "R.tuple":
            return tuple([self.evaluate(item) for item in node.args])
        if name in _ARITHMETIC:
            return self._operate(node, name, [self.evaluate(item) for item in node.args])
        if name in _CHOICES and len(node.args) == 3:
            either = tuple([self.evaluate(item) for item in node.args[1:]])
            if all(isinstance(size, Size) for size in either):
                return Symbolic((((Applied("either", either),), 1),))
        if name in _CASTS and _CASTS[name] < len(node.args):
            return self.evaluate(node.args[_CASTS[name]])
        if name.startswith(_NUMBERS) and node.args:
            return self.evaluate(node.args[-1])
        return self._other(node)

    # Types.

    def annotation(self, node: ast.expr | None) -> Type:
        """The type that a node spells. It is unknown if the node spells anything else."""
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            node = parse_expression(node.value)
        if node is None:
            return UNKNOWN
        if isinstance(node, ast.Tuple | ast.List):
            listed = tuple(map(self.annotation, node.elts))
            return listed[0] if len(listed) == 1 else tuple_of(listed)
        if dotted(node).startswith(_NUMBERS):
            return opaque(f'R.Prim("{dotted(node)[2:]}")')
        term = self.scope.names.get(node.id) if isinstance(node, ast.Name) else self._type(node)
        return term if isinstance(term, Tensor | Tuple | Opaque) else UNKNOWN

    def _type(self, node: ast.expr) -> Type | None:
        call = node if isinstance(node, ast.Call) else ast.Call(node, [], [])
        match callee(call):
            case "R.Tensor" | "R.DTensor":
                dtype = argument(call, 1, "dtype")
                term = dtype and self.evaluate(dtype)
                return tensor(
                    str(term) if is_dtype(term) else ANY_DTYPE, self._sizes(call, "shape")
                )
            case "R.Shape":
                return shape_type(self._sizes(call, "values"))
            case "R.Tuple" | "T.Tuple" if call is not node:  # It does not say which fields it has.
                return UNKNOWN
            case "R.Tuple" | "T.Tuple":
                listed = call.args if len(call.args) != 1 else elements(call.args[0])
                return tuple_of(tuple(map(self.annotation, listed)))
            case "R.Prim":
                value = argument(call, 1, "value")
                return opaque(ast.unparse(node), value and tensor("int64", (self.size(value),)))
            case "R.Callable":
                return self._callable(call)
            case "R.Object" | "R.Any":
                return OBJECT
        return None

    def _callable(self, call: ast.Call) -> Type:
        """Its parameters define symbols for this type alone."""
        outer, self.scope.mentioned = self.scope.mentioned, []
        listed = argument(call, 0, "params")
        parameters = [self.annotation(node) for node in (elements(listed) if listed else ())]
        result = self.annotation(argument(call, 1, "ret"))
        own = {name for parameter in parameters for name in defined_by(parameter)}
        self.scope.mentioned = outer + [name for name in self.scope.mentioned if name not in own]
        type_ = opaque(ast.unparse(call))
        is_pure = literal(argument(call, 2, "purity")) is not False
        self.signatures[type_] = FunctionSignature(parameters, result, is_pure)
        return type_

    def _sizes(self, call: ast.Call, keyword: str) -> Shape | None:
        listed = argument(call, 0, keyword)
        if listed and (shape := self._shape(listed)) is not None:
            return whole_or_rank(shape)
        rank = literal(argument(call, 3, "ndim"))
        return (None,) * rank if isinstance(rank, int) and 0 <= rank <= _HIGHEST_RANK else None

    def _shape(self, node: ast.expr) -> Shape | None:
        if isinstance(node, ast.Tuple | ast.List):
            return tuple(map(self.size, node.elts))
        term = self.evaluate(node)
        if isinstance(term, Value) and isinstance(term.type, Opaque):
            held = sizes_of(term.type)
            return None if held is None else (None,) * len(held)
        if not isinstance(term, tuple | list):
            return None
        return tuple(self.size(ast.Constant(item, lineno=node.lineno)) for item in term)

    def size(self, node: ast.expr) -> Dim:
        was_in_size, self._in_size = self._in_size, True
        term = self.evaluate(node)
        if isinstance(term, str) and (quoted := parse_expression(term)):
            term = self.evaluate(ast.increment_lineno(quoted, node.lineno - 1))
        self._in_size = was_in_size
        return term if isinstance(term, Size) else None


def _is_scalar(term: Term) -> bool:
    """A value of a primitive type may stand as a size."""
    return isinstance(term, Value) and str(term.type).startswith("R.Prim")
