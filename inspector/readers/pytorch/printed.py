"""Reads FX graphs as `print(program)`, `print_readable()` and `TORCH_LOGS` write them.

Each statement is one line of Python, which is parsed alone so that a bad line spoils no other.
"""

from __future__ import annotations

import ast
import math
import re
from collections.abc import Iterator
from functools import lru_cache

from inspector.graph.dims import checked_size
from inspector.graph.ir import Problem
from inspector.limits import Limits
from inspector.ops.values import ANY_DTYPE, UNKNOWN_VALUE, AbstractValue
from inspector.progress import REPORT_EVERY, Progress
from inspector.readers.python_syntax import parse_statements
from inspector.readers.pytorch.sizes import parse_size, parse_sizes, scalar_of
from inspector.readers.pytorch.syntax import (
    Argument,
    Enumerator,
    FxGraph,
    FxNode,
    FxProgram,
    NamedArgument,
    Placeholder,
    ValueName,
    leaves_of,
)
from inspector.readers.scanning import excerpt

_LOG_TAG = re.compile(r".{0,200}?\[__\w++\] ?")
"""A log has several prefixes if a function was compiled again, and only one has been removed."""
_CLASS = re.compile(r"(?:\S++ )?class (\S+?)\(torch\.nn\.Module\):")
_TITLE = re.compile(r"===== (.{1,80}) =====")
_SOURCE = re.compile(r"# File: (.{1,999}?):(\d{1,9}) in (\S+?), code: ?(.*)")
_SPEC = re.compile(
    r"^(?P<name>\w*+): (?P<kind>[A-Z_]++)(?: target='(?P<path>[^']*+)')?"
    r"|Kind\.(?P<old_kind>[A-Z_]++): \d++>, arg=\w++\((?:name='(?P<old_name>\w*+)')?[^()]*+\)"
    r"(?:, target='(?P<old_path>[^']*+)')?"
)
"""One input or output in the signature that `print(program)` adds."""
_ROLES = {"PARAMETER": "parameter", "BUFFER": "buffer", "CONSTANT_TENSOR": "constant"}
_PREFIXES = {"p_": "parameter", "b_": "buffer", "c_": "constant"}
_NOT_RETURNED = re.compile(r"MUTATION|GRADIENT")

_TENSOR = re.compile(r"([a-z]++)(\d++)(\w*+)\[([^\[\]]*+)\]")
_DTYPE_FAMILIES = {"f": "float", "bf": "bfloat", "i": "int", "u": "uint", "c": "complex"}
_TRUTH = re.compile(r"[<>=&|~]|^(?:Eq|Ne|True|False)\b")
_REAL = re.compile(r"^(?!\w*ToInt)(?:.*Float|.*TrueDiv|.*\d\.|z?u?f\d)")
_OPERATORS = {
    "Add": "add", "Sub": "sub", "Mult": "mul", "Div": "truediv", "FloorDiv": "floordiv",
    "Mod": "mod", "Pow": "pow", "BitAnd": "and_", "BitOr": "or_", "BitXor": "xor", "USub": "neg",
    "UAdd": "pos", "Eq": "eq", "NotEq": "ne", "Lt": "lt", "LtE": "le", "Gt": "gt", "GtE": "ge",
}  # fmt: skip
_LONGEST_HEADER = 100_000
_MOST_RESULTS = 1 << 16


def read_programs(text: str, limits: Limits, progress: Progress) -> list[FxProgram]:
    return _TextReader(text, limits, progress).read()


class _TextReader:
    """Finds each `forward` method, and the program or the graph that it belongs to."""

    def __init__(self, text: str, limits: Limits, progress: Progress) -> None:
        self._limits = limits
        self._lines = _numbered_lines(text, progress)
        self._programs: list[FxProgram] = []
        self._open: list[_MethodReader] = []
        """The methods of the classes around the present line, outermost first."""
        self._specs: list[tuple[str, str, str]] = []
        self._class_name = self._title = ""
        self._count = 0

    def read(self) -> list[FxProgram]:
        for number, line in self._lines:
            if found := _CLASS.match(line):
                self._class_name = found[1]
            elif line.startswith("def forward("):
                self._start_method(number, line)
            elif self._open and self._open[-1].graph.return_line is None:
                self._count += 1
                self._limits.check("ops", self._count, number)
                self._open[-1].read_line(number, line)
            elif found := _TITLE.search(line):
                self._title = found[1]
            elif self._programs and line.startswith("Range constraints: {s"):
                self._programs[-1].attributes["ranges"] = excerpt(line[20:].rstrip("}"), 200)
            else:
                self._specs += (_spec(found) for found in _SPEC.finditer(line))
        self._close(0)
        return self._programs

    def _start_method(self, number: int, line: str) -> None:
        name, self._class_name = self._class_name, ""
        awaiting = [i for i, method in enumerate(self._open) if name in method.awaited]
        self._close(awaiting[-1] + 1 if awaiting else 0)
        if awaiting:
            self._limits.check("nesting", len(self._open), number)
            graph = self._open[-1].awaited.pop(name)
        else:
            self._programs.append(FxProgram(self._title or "main", graph := FxGraph("main")))
            self._title = ""
        header = [(number, line)]
        while line == "def forward(" and header[-1][1][0] != ")" and len(header) < _LONGEST_HEADER:
            header.append(next(self._lines, (number, ")")))
        graph.line = number
        self._open.append(method := _MethodReader(graph, self._programs[-1].problems))
        method.read_header(header)

    def _close(self, depth: int) -> None:
        """End the methods from this depth on. At depth 0, that ends the program."""
        for method in self._open[depth:]:
            method.close()
        if not depth:
            if self._open:
                _apply_signature(self._programs[-1].graph, self._specs)
            self._specs = []
        del self._open[depth:]


def _numbered_lines(text: str, progress: Progress) -> Iterator[tuple[int, str]]:
    lines = text.split("\n")
    for number, line in enumerate(lines, 1):
        if number % REPORT_EVERY == 0:
            progress("Reading", number / len(lines))
        tag = _LOG_TAG.match(line) if "[__" in line else None
        if line := line[tag.end() if tag else 0 :].strip():
            yield number, line


def _spec(found: re.Match[str]) -> tuple[str, str, str]:
    name, kind, path = (found[key] or found[f"old_{key}"] or "" for key in ("name", "kind", "path"))
    return name, kind, path


def _apply_signature(graph: FxGraph, specs: list[tuple[str, str, str]]) -> None:
    """Without a signature, the weights are the leading inputs whose names start as theirs do."""
    held = {name: (_ROLES[kind], path) for name, kind, path in specs if kind in _ROLES}
    for placeholder in graph.placeholders if specs else ():
        if placeholder.name in held:
            placeholder.role, placeholder.path = held[placeholder.name]
    if not specs and all(each.role == "input" or "_" in each.name for each in graph.placeholders):
        for placeholder in [each for each in graph.placeholders if each.role == "input"][:-1]:
            if placeholder.name[:2] not in _PREFIXES:
                break
            placeholder.role = _PREFIXES[placeholder.name[:2]]
    kinds = [kind for _, kind, _ in specs if "OUTPUT" in kind or _NOT_RETURNED.search(kind)]
    if len(kinds) == len(graph.outputs):
        kept = zip(graph.outputs, kinds, strict=True)
        graph.outputs = tuple(value for value, kind in kept if not _NOT_RETURNED.search(kind))


class _MethodReader:
    """Reads the statements of one `forward` method into its graph."""

    def __init__(self, graph: FxGraph, problems: list[Problem]) -> None:
        self.graph = graph
        self.awaited: dict[str, FxGraph] = {}
        """The bodies that it has named, whose classes come after it."""
        self._problems = problems
        self._bodies: dict[str, FxGraph] = {}
        self._untyped: dict[str, FxNode] = {}
        """The calls that may have several results."""
        self._stack_trace = ""
        self._line = 0

    def read_header(self, lines: list[tuple[int, str]]) -> None:
        self._line, text = lines[0][0], "\n".join(line for _, line in lines)
        match parse_statements(f"{text}\n pass"):
            case [ast.FunctionDef(args=parameters)]:
                for each in parameters.args[1:]:
                    line = lines[min(each.lineno, len(lines)) - 1][0]
                    self.graph.placeholders.append(Placeholder(each.arg, line=line))
                    self._declare(each.arg, each.annotation)
            case _:
                self._report_unreadable(text)

    def read_line(self, number: int, line: str) -> None:
        self._line = number
        if found := _SOURCE.match(line):
            self._stack_trace = f'File "{found[1]}", line {found[2]}, in {found[3]}'
        elif line.startswith("# No stacktrace"):
            self._stack_trace = ""
        elif not line.startswith("#"):
            statements = parse_statements(line)
            if not (statements and all(map(self._statement, statements))):
                self._report_unreadable(line)

    def close(self) -> None:
        if self.graph.return_line is None:
            message = f"The graph `{self.graph.name}` ends before its `return`."
            self._problems.append(Problem("file-cut-short", message, self._line))
        used = (body for node in self.graph.nodes for body in node.graphs)
        for body in dict.fromkeys(body for body in used if body.line is None):
            message = f"The text does not have the graph `{body.name}`."
            self._problems.append(Problem("undefined-function", message, self.graph.line))

    def _report_unreadable(self, line: str) -> None:
        message = f"`{excerpt(line)}` is not a statement of an FX graph."
        self._problems.append(Problem("unreadable-line", message, self._line))

    def _declare(self, name: str, annotation: ast.expr | None) -> None:
        if isinstance(annotation, ast.Constant) and isinstance(text := annotation.value, str):
            self.graph.types[name] = _parse_type(text)
            if text.startswith("Sym("):
                self.graph.scalars.add(name)

    def _statement(self, statement: ast.stmt) -> bool:
        """False if it is not one that FX writes."""
        match statement:
            case ast.Assign(value=ast.Constant(None)):
                return True  # It frees values that have had their last use.
            case ast.AnnAssign(ast.Name(name), annotation, value):
                self._declare(name, annotation)
                return value is None or self._binding(name, value)
            case ast.Assign([ast.Name(name)], value):
                return self._binding(name, value)
            case ast.Assign([ast.Tuple(names)], ast.Call(ast.Attribute(attr="tree_flatten_spec"))):
                inputs = (Placeholder(ast.unparse(name), line=self._line) for name in names)
                self.graph.placeholders = list(inputs)
                return True
            case ast.Return(ast.Call(ast.Attribute(attr="tree_unflatten"), [value, _]) | value):
                self.graph.outputs = tuple(leaves_of(self._argument(value) if value else ()))
                self.graph.return_line = self._line
                return True
        return False

    def _binding(self, name: str, value: ast.expr) -> bool:
        match value:
            case ast.Call(ast.Attribute(attr="_guards_fn")):
                pass
            case ast.Call(function, positional, keywords):
                target = ast.unparse(function).removeprefix("torch.ops.")
                self._call(name, target, positional, keywords)
            case ast.BinOp(left, operator, right) | ast.Compare(left, [operator], [right]):
                self._call(name, _operator_name(operator), [left, right], [])
            case ast.UnaryOp(operator, operand):
                self._call(name, _operator_name(operator), [operand], [])
            case ast.Subscript(ast.Name(whole), ast.Constant(int(index))) if (
                whole in self._untyped and index < _MOST_RESULTS
            ):
                self._name_result(self._untyped[whole], index, name)
            case ast.Subscript(operand, index):
                self._call(name, "_operator.getitem", [operand, index], [])
            case ast.Attribute() if (path := ast.unparse(value)).startswith(("self.", "getattr(")):
                self._attribute(name, path.removeprefix("self."))
            case ast.Name() | ast.Attribute():
                self._call(name, "_operator.getattr", [value], [])
            case _:
                return False
        return True

    def _call(
        self, name: str, target: str, positional: list[ast.expr], keywords: list[ast.keyword]
    ) -> None:
        arguments = [NamedArgument("", self._argument(value)) for value in positional]
        arguments += (NamedArgument(k.arg or "**", self._argument(k.value)) for k in keywords)
        outputs = [name] if name in self.graph.types else []
        node = FxNode(name, target, arguments, outputs, self._stack_trace, line=self._line)
        self.graph.nodes.append(node)
        if not outputs:
            self._untyped[name] = node

    def _name_result(self, node: FxNode, index: int, name: str) -> None:
        node.outputs += [""] * (index + 1 - len(node.outputs))
        if earlier := node.outputs[index]:
            self._call(name, "aten.alias.default", [ast.Name(earlier)], [])
        else:
            node.outputs[index] = name

    def _attribute(self, name: str, path: str) -> None:
        if name in self.graph.types:
            role = "constant" if "tensor" in path else "parameter"
            self.graph.placeholders.append(Placeholder(name, role, path, line=self._line))
        else:
            self._bodies[name] = self.awaited.setdefault(path, FxGraph(path))

    def _argument(self, node: ast.expr) -> Argument:
        match node:
            case ast.Name("inf" | "nan" as word):
                return float(word)
            case ast.Name(name):
                if (call := self._untyped.get(name)) and not call.outputs:
                    call.outputs = [name]  # It is one value, though its type was not printed.
                return self._bodies.get(name) or ValueName(name)
            case ast.Constant(int(number)) if abs(number) >= 1 << 64:
                return math.inf
            case ast.Constant(None | int() | float() | complex() | str() as constant):
                return constant
            case ast.UnaryOp(ast.USub(), operand) if isinstance(
                magnitude := self._argument(operand), int | float
            ):
                return -magnitude
            case ast.List(items) | ast.Tuple(items):
                return tuple(map(self._argument, items))
        # Anything else is a setting, unless it holds values, as a slice or a dictionary can.
        names = (inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name))
        values = tuple(ValueName(name) for name in names if name in self.graph.types)
        return values or Enumerator(ast.unparse(node))


def _operator_name(operator: ast.AST) -> str:
    name = type(operator).__name__
    return f"_operator.{_OPERATORS.get(name, name.lower())}"


@lru_cache(maxsize=1024)
def _parse_type(text: str) -> AbstractValue:
    """From `f32[s77, 4]`, which a log follows with strides and a device, or `Sym(2*s77)`."""
    if text.startswith("Sym("):
        inside = text[4:-1]
        dtype = "bool" if _TRUTH.search(inside) else "float64" if _REAL.match(inside) else "int64"
        return scalar_of(dtype, parse_size(inside) if dtype == "int64" else None)
    if not (found := _TENSOR.match(text)):
        return UNKNOWN_VALUE
    family, bits, variant, sizes = found.groups()
    dtype = f"{_DTYPE_FAMILIES[family]}{bits}_{variant}" if family in _DTYPE_FAMILIES else ANY_DTYPE
    shape = parse_sizes(sizes)
    return AbstractValue(
        "bool" if family == "b" else dtype.rstrip("_"), shape and tuple(map(checked_size, shape))
    )
