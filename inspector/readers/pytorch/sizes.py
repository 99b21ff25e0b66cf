"""Reads a symbolic size: SymPy's long form in an archive, or its short form in a printed graph.

PyTorch evaluates these strings. Here they are only parsed.
"""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import lru_cache, partial, reduce

from inspector.graph import dims
from inspector.graph.dims import Dim, Size
from inspector.ops.values import AbstractValue
from inspector.readers.python_syntax import parse_statements

_LONGEST_EXPRESSION = 20_000
_HIGHEST_POWER = 8


def _power(base: Dim, exponent: Dim) -> Dim:
    if not (isinstance(exponent, int) and 0 < exponent <= _HIGHEST_POWER):
        return None
    return reduce(lambda a, b: _bounded(dims.multiply(a, b)), [base] * exponent)


def _bounded(size: Dim) -> Dim:
    """Unlike a dimension, a term may be negative."""
    return size if isinstance(size, int) and abs(size) < 1 << 64 else dims.checked_size(size)


_OPERATIONS: dict[str, Callable[[Dim, Dim], Dim]] = {
    "Add": dims.add,
    "Sub": dims.subtract,
    **dict.fromkeys(("Mul", "Mult"), dims.multiply),
    **dict.fromkeys(("FloorDiv", "CleanDiv"), dims.divide_down),
    **dict.fromkeys(("Div", "IntTrueDiv", "FloatTrueDiv"), dims.divide_exactly),
    **dict.fromkeys(("Mod", "PythonMod"), partial(dims.apply, "%")),
    **dict.fromkeys(("Pow", "PowByNatural"), _power),
    "CeilDiv": dims.divide_up,
    "Max": partial(dims.apply, "max"),
    "Min": partial(dims.apply, "min"),
}
"""By the name of SymPy's function, or of Python's operator in `ast`."""
_CONVERSIONS = {"Integer", "Identity", "ToFloat", "TruncToInt", "FloorToInt", "CeilToInt", "floor"}
"""These change nothing, since only whole numbers are followed."""


@lru_cache(maxsize=4096)
def parse_sizes(text: str) -> tuple[Dim, ...] | None:
    """From expressions with commas between them. A size is None unless it is a whole number."""
    match parse_statements(f"[{text}]") if len(text) <= _LONGEST_EXPRESSION else []:
        case [ast.Expr(ast.List(items))]:
            return tuple(map(_size, items))
    return None


def parse_size(text: str) -> Dim:
    sizes = parse_sizes(text) or ()
    return sizes[0] if len(sizes) == 1 else None


def scalar_of(dtype: str, size: Dim = None) -> AbstractValue:
    """The type of a Python number, with its value if that is known."""
    return AbstractValue(dtype, (), (size,) if isinstance(size, Size) else None)


def _size(node: ast.expr) -> Dim:
    match node:
        case ast.Constant(int(number)) if not isinstance(number, bool):
            return _bounded(number)
        case ast.Constant(float(number)) if number.is_integer():
            return _bounded(int(number))
        case ast.Name(name) | ast.Call(ast.Name("Symbol"), [ast.Constant(str(name))]):
            return dims.symbol(name)
        case ast.Call(ast.Name("Float"), [ast.Constant(str(digits))]):
            return parse_size(digits)
        case ast.Call(ast.Name(function), [operand]) if function in _CONVERSIONS:
            return _size(operand)
        case ast.Call(ast.Name(function), [_, _, *_] as operands) if function in _OPERATIONS:
            return _combined(function, operands)
        case ast.BinOp(left, operator, right) if type(operator).__name__ in _OPERATIONS:
            return _combined(type(operator).__name__, [left, right])
        case ast.UnaryOp(ast.USub(), operand):
            return dims.multiply(_size(operand), -1)
    return None


def _combined(function: str, operands: list[ast.expr]) -> Dim:
    return reduce(lambda a, b: _bounded(_OPERATIONS[function](a, b)), map(_size, operands))
