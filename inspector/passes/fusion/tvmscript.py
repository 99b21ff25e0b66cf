"""A fused function as TVMScript, and the table of its symbolic variables."""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterator

from inspector.graph.dims import Symbolic, symbol
from inspector.graph.instances import Frame, Instances
from inspector.graph.ir import Op, Value
from inspector.graph.types import Tensor, tuple_of
from inspector.passes.exhibits import Table
from inspector.passes.fusion.fused_function import FusedFunction
from inspector.readers.relax.types import all_sizes, format_tuple, format_type, shape_type

_SHAPE_PARAMETER = "tir_vars"
_INDENT = "    "


class TvmScriptPrinter:
    """Prints a fused function. Ops of other formats keep their opcodes, so theirs cannot run."""

    def __init__(self, fused: FusedFunction) -> None:
        self._fused = fused
        self._names: dict[Value, str] = {}
        self._taken = {_SHAPE_PARAMETER, "cls", *fused.symbols}
        constants = [value for value in fused.parameters if self._inline(value)]
        for value in fused.parameters:
            if item := fused.fields.get(value):
                self._name(value, f"{item.operands[0].name}_{item.attributes.get('index')}")
            else:
                self._name(value, f"param_{constants.index(value)}" if value in constants else "")
        for value in (value for op in fused.ops for value in op.results):
            if value not in fused.results or fused.plan.is_fused:
                self._name(value)
        for value in fused.results:
            self._name(value, "gv")

    def text(self) -> str:
        fused = self._fused
        parameters = [f"{self._names[v]}: {format_type(v.type)}" for v in fused.parameters]
        if fused.passed_symbols:
            sizes = shape_type(tuple(map(symbol, fused.passed_symbols)))
            parameters.append(f"{_SHAPE_PARAMETER}: {sizes}")
        types = tuple(value.type for value in fused.results)
        returned = format_type(types[0] if len(types) == 1 else tuple_of(types))
        lines = [
            "@R.function(private=True)",
            f"def {_identifier(fused.name)}(",
            *(f"{_INDENT}{parameter}," for parameter in parameters),
            f") -> {returned}:",
            *(_INDENT + line for line in self._body()),
        ]
        return "\n".join(lines)

    def call(self) -> str:
        """The line that takes the group's place in its caller."""
        fused = self._fused
        arguments = [self._argument(value) for value in fused.parameters]
        if fused.passed_symbols:
            arguments.append(f"R.shape([{', '.join(fused.passed_symbols)}])")
        results = ", ".join(_identifier(value.name) for value in fused.results)
        return f"{results} = cls.{_identifier(fused.name)}({', '.join(arguments)})"

    def symbols(self, graph: Instances, frame: Frame) -> Table:
        """What each of its variables stands for, when it runs in that frame."""
        callers = self._in_caller(graph, frame)
        rows = [
            (name, callers.get(name, "unknown"), self._source(name)) for name in self._fused.symbols
        ]
        captions = [f"stands for {caller}; read from {source}" for _, caller, source in rows]
        header = ("variable", "in the caller", "read from")
        return Table("Its symbolic variables", header, rows, captions=captions)

    def _in_caller(self, graph: Instances, frame: Frame) -> dict[str, str]:
        fused = self._fused
        if not fused.plan.is_fused:
            return {name: f"{frame.function.name}'s {name}" for name in fused.symbols}
        if frame.caller is None or frame.parent is None:
            return {}
        caller = frame.parent.function.name
        pairs = zip(fused.parameters, graph.ops[frame.caller].operands, strict=False)
        return {
            own.name: f"{caller}'s {actual}" if isinstance(actual, Symbolic) else str(actual)
            for parameter, operand in pairs
            for own, actual in zip(all_sizes(parameter.type), all_sizes(operand.type), strict=False)
            if isinstance(own, Symbolic) and own.name and actual is not None
        }

    def _source(self, name: str) -> str:
        value = self._fused.derived_symbols.get(name)
        if value is None:
            return _SHAPE_PARAMETER
        if isinstance(value.type, Tensor) and value.type.shape:
            return f"axis {value.type.shape.index(symbol(name))} of {self._names[value]}"
        return self._names[value]

    def _body(self) -> Iterator[str]:
        fused = self._fused
        bindings = [self._binding(op) for op in fused.ops if op not in fused.fields.values()]
        results = ", ".join(map(self._operand, fused.results))
        yield from (f"{_identifier(name)} = T.int64()" for name in fused.symbols)
        yield 'R.func_attr({"Primitive": True})'
        if any("cls." in binding for binding in bindings):
            yield "cls = Module"
        yield "with R.dataflow():"
        yield from (_INDENT + line for line in (*bindings, f"R.output({results})"))
        yield f"return {results}"

    def _binding(self, op: Op) -> str:
        operands = [self._operand(value) for value in op.operands]
        if (measured := op.attributes.get("only_measured")) is not None:
            # The tensor that gave its shape is not a parameter; any of that type will do.
            like = op.operands[measured].type
            if isinstance(like, Tensor) and op.operands[measured] not in self._names:
                shape = format_tuple(map(str, like.shape or ()))
                operands[measured] = f'R.zeros({shape}, "{like.dtype}")'
        if template := op.attributes.get("template"):
            value = template.format(*operands)
        elif op.kind == "get_tuple_element" and operands:
            value = f"{operands[0]}[{op.attributes.get('index')}]"
        else:
            value = f"{op.opcode.replace('-', '_')}({', '.join(operands)})"
        return f"{', '.join(self._names[result] for result in op.results) or '_'} = {value}"

    def _operand(self, value: Value) -> str:
        return self._names.get(value) or self._inline(value) or _identifier(value.name)

    def _argument(self, value: Value) -> str:
        if item := self._fused.fields.get(value):
            return f"{_identifier(item.operands[0].name)}[{item.attributes.get('index')}]"
        return self._inline(value) or _identifier(value.name)

    def _inline(self, value: Value) -> str:
        """The text of a constant that has no name of its own."""
        op = self._fused.plan.dag.constants.get(value)
        return op.attributes.get("inline", "") if op else ""

    def _name(self, value: Value, wanted: str = "") -> None:
        name = stem = _identifier(wanted or value.name)
        number = 0
        while name in self._taken:
            name = f"{stem}{(number := number + 1)}"
        self._taken.add(self._names.setdefault(value, name))


def _identifier(name: str) -> str:
    name = re.sub(r"\W", "_", name)
    return name if name.isidentifier() and not keyword.iskeyword(name) else f"v{name}"
