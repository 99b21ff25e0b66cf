"""Builds computations and a module from instructions, and records their problems."""

from __future__ import annotations

import re
from collections import Counter
from typing import NamedTuple

from inspector.graph.attributes import NO_ATTRIBUTES, Attributes
from inspector.graph.ir import Function, Module, Op, Problem, Value
from inspector.graph.types import UNKNOWN, Tuple, Type, tuple_of, types_clash
from inspector.readers.hlo.attributes import make_attributes
from inspector.readers.hlo.literals import parse_literal
from inspector.readers.hlo.opcodes import kind_of
from inspector.readers.hlo.origins import OriginResolver
from inspector.readers.hlo.shapes import NEGATIVE_SIZE, implied_shape, minor_to_major, parse_shape
from inspector.readers.hlo.syntax import (
    NAME,
    OPERAND_NAME,
    UnreadableError,
    split_operands,
    without_comments,
)

CALLING_ATTRIBUTES = (
    *("to_apply", "calls", "condition", "body", "select", "scatter"),
    *("true_computation", "false_computation", "branch_computations", "called_computations"),
)
"""The attributes that name computations, in the order of an op's `bodies`."""

_CALLING = re.compile(rf"\b(?:{'|'.join(CALLING_ATTRIBUTES)})\s*+=")
_ONE_CALLEE = re.compile(
    rf"(?:, dimensions=\{{[\d,]*+\}}|, kind=\w++)?, (?:to_apply|calls)=%?({NAME})"
)
_NAME = re.compile(NAME)
_OPERAND = re.compile(rf"(.*[\])}}])? ?%?({OPERAND_NAME})")
_NUMBER = re.compile(r"\s*+[0-9]{1,9}\s*+")
_SPECIAL_KINDS = frozenset({"parameter", "constant", "bitcast", "async_start"})
_DEFAULTS = {
    "allow_spmd_sharding_propagation_to_parameters": "false",
    "allow_spmd_sharding_propagation_to_output": "false",
    "replica_groups": "{}",
}


class InstructionTemplate(NamedTuple):
    """What all instructions with the same opcode and attribute text share."""

    opcode: str
    kind: str
    attributes: Attributes
    text: str
    callees: tuple[str, ...]
    is_plain: bool
    """Its parentheses hold operands, and nothing else about it depends on them."""


class ModuleBuilder:
    """Collects one module's computations, and links their calls at the end."""

    def __init__(self, name: str | None = None, line: int | None = None) -> None:
        self.name = name
        self.line = line
        self.attributes: dict[str, str] = {}
        self.functions: list[Function] = []
        self.entry: Function | None = None
        self.origins = OriginResolver()
        self.problems: list[Problem] = []
        self.is_damaged = False
        self.templates: dict[tuple[str, str], InstructionTemplate] = {}
        self.calls: list[tuple[Op, tuple[str, ...]]] = []
        self._variants: dict[tuple[object, ...], Attributes] = {}

    def template(self, opcode: str, text: str) -> InstructionTemplate:
        if (template := self.templates.get((opcode, text))) is None:
            kind, attributes = kind_of(opcode), make_attributes(opcode, text)
            callees = () if kind in ("async_update", "async_done") else _callees(text, attributes)
            if only := _ONE_CALLEE.fullmatch(text):
                attributes.meaning = text[: only.start(1)]
            template = InstructionTemplate(
                opcode, kind, attributes, text, callees, kind not in _SPECIAL_KINDS
            )
            self.templates[opcode, text] = template
        return template

    def constant_attributes(
        self, template: InstructionTemplate, literal: str, type_: Type
    ) -> Attributes:
        if (key := (template.attributes, literal, type_)) not in self._variants:
            parsed = parse_literal(literal, type_)
            self._variants[key] = make_attributes(template.opcode, template.text, literal=parsed)
        return self._variants[key]

    def bitcast_attributes(
        self, template: InstructionTemplate, **orders: tuple[int, ...] | None
    ) -> Attributes:
        if (key := (template.attributes, *orders.items())) not in self._variants:
            known = {name: order for name, order in orders.items() if order is not None}
            self._variants[key] = make_attributes(template.opcode, template.text, **known)
        return self._variants[key]

    def report(self, code: str, message: str, line: int | None, op: Op | None = None) -> None:
        self.problems.append(Problem(code, message, line, op))
        self.is_damaged |= code in ("file-cut-short", "unreadable-line")

    def finish(self, last_line: int) -> Module:
        self._link_calls()
        if not (self.entry or self.is_damaged or self._fits_header(self.functions[-1])):
            message = "The module ends before its ENTRY computation."
            self.report("file-cut-short", message, last_line)
        lacks_entry = not self.entry and any(p.code == "file-cut-short" for p in self.problems)
        entry = self.entry or (self._largest_function() if lacks_entry else self.functions[-1])
        opcodes = Counter([op.opcode for function in self.functions for op in function.ops])
        self.problems.sort(key=lambda problem: problem.line or 0)
        return Module(
            self.name or entry.name,
            "hlo",
            self.functions,
            entry,
            opcodes,
            self.attributes,
            defaults=_DEFAULTS,
            problems=self.problems,
            line=self.line or self.functions[0].line,
            lacks_entry=lacks_entry,
        )

    def _link_calls(self) -> None:
        by_name: dict[str, Function] = {}
        for function in self.functions:
            if by_name.setdefault(function.name, function) is not function:
                message = f"There is already a computation named `{function.name}`."
                self.report("ill-formed", message, function.line)
        for op, callees in self.calls:
            if missing := [name for name in callees if name not in by_name]:
                message = f"`{op.results[0].name}` calls `{missing[0]}`, which is not in the file."
                self.report("undefined-function", message, op.line, op)
            else:
                op.bodies = [by_name[name] for name in callees]

    def _largest_function(self) -> Function:
        """Counting those that it calls, which are printed before it."""
        sizes: dict[Function, int] = {}
        for function in self.functions:
            called = {body for op in function.ops for body in op.bodies}
            sizes[function] = len(function.ops) + sum(sizes.get(body, 0) for body in called)
        return max(reversed(sizes), key=sizes.__getitem__)

    def _fits_header(self, function: Function) -> bool:
        """Whether a computation has the signature that the header gives to the entry."""
        layout = self.attributes.get("entry_computation_layout", "")
        try:
            takes, gives = map(parse_shape, layout[1:-1].split("->"))
        except (UnreadableError, ValueError):
            return True
        taken = tuple_of(tuple(op.results[0].type for op in function.parameters))
        return takes is taken and [gives] == [value.type for value in function.results]


class ComputationBuilder:
    """Collects one computation's instructions, and resolves their operands' names."""

    def __init__(self, module: ModuleBuilder, name: str, line: int) -> None:
        self.module = module
        self.function = Function(name, line=line)
        self.values: dict[str, Value] = {}
        self.shapes: dict[Value, str] = {}
        """As written, for the layouts that a `bitcast` needs."""
        self.numbered: list[tuple[int, Op]] = []
        self._undefined: dict[str, tuple[Value, Op]] = {}

    def complete(self, op: Op, template: InstructionTemplate, shape: str, inside: str) -> None:
        """Complete an op that has only its name and place. `inside` is between its parentheses."""
        (result,) = op.results
        result.type = parse_shape(shape) if shape else UNKNOWN
        if template.kind == "parameter":
            if not _NUMBER.fullmatch(number := without_comments(inside)):
                raise UnreadableError
            self.numbered.append((int(number), op))
        elif template.kind == "constant":
            op.attributes = self.module.constant_attributes(template, inside, result.type)
        else:
            op.operands = self._operands(inside, op)
        if not shape:
            types = [operand.type for operand in op.operands]
            result.type = implied_shape(template.kind, types, op.attributes.get("index"))
        if template.kind == "copy" and isinstance(result.type, Tuple):
            op.kind = "opt_barrier"  # Each element passes through by itself.
        if template.kind == "bitcast" and op.operands:
            source = op.operands[0]
            op.attributes = self.module.bitcast_attributes(
                template,
                operand_order=minor_to_major(self.shapes.get(source, ""), source.type),
                result_order=minor_to_major(shape, result.type),
            )
        if template.kind == "async_start" and template.opcode != "async-start":
            op.bodies = [self._implied_body(op, template)]

    def link(self, op: Op, template: InstructionTemplate, is_root: bool) -> None:
        if template.callees:
            caller = op.bodies[0].ops[-1] if op.bodies else op
            self.module.calls.append((caller, template.callees))
        if is_root:
            self._set_root(op)

    def finish(self, attributes: dict[str, str] | None = None) -> Function:
        function = self.function
        function.attributes = Attributes.of(attributes) if attributes else NO_ATTRIBUTES
        if function.ops and not function.results:
            self._set_root(function.ops[-1])
        self.numbered.sort(key=lambda pair: pair[0])
        function.parameters = [op for _, op in self.numbered]
        if not self.module.is_damaged:
            self._check_numbers()
        self._check_names()
        self._check_sizes()
        self.module.functions.append(function)
        return function

    def _operands(self, inside: str, user: Op) -> list[Value]:
        # An operand may follow its shape: `f32[4]{0} %x`.
        pieces = [_OPERAND.fullmatch(piece) for piece in split_operands(inside)]
        if not all(pieces):
            raise UnreadableError
        return [self._value(piece[2], piece[1] or "", user) for piece in pieces if piece]

    def _value(self, name: str, shape: str, user: Op) -> Value:
        if "#" in name and name not in self.values:
            self._add_elements(name, user)
        if value := self.values.get(name):
            if shape and types_clash(written := parse_shape(shape), value.type):
                message = f"`{name}` is `{value.type}`, but is read as `{written}`."
                self.module.report("shape-mismatch", message, user.line, user)
            return value
        if name not in self._undefined:
            self._undefined[name] = Value(name, parse_shape(shape) if shape else UNKNOWN), user
        return self._undefined[name][0]

    def _add_elements(self, name: str, user: Op) -> None:
        """Add the `get-tuple-element`s that a name such as `tuple#1#0` stands for."""
        path, *indices = name.split("#")
        whole = self._value(path, "", user)
        for index in indices:
            if (path := f"{path}#{index}") not in self.values:
                shared = self.module.template("get-tuple-element", f", index={index}")
                type_ = implied_shape(shared.kind, [whole.type], int(index))
                element = self.values[path] = Value(path, type_)
                written = split_operands(self.shapes.get(whole, "")[1:-1])
                self.shapes[element] = "".join(written[int(index) : int(index) + 1])
                place = (user.line, user.line, user.location, user.locate)
                self.function.ops.append(
                    Op(shared.opcode, shared.kind, [whole], (element,), shared.attributes, *place)
                )
            whole = self.values[path]

    def _implied_body(self, start: Op, template: InstructionTemplate) -> Function:
        """`slice-start` is short for an `async-start` whose body is one `slice`."""

        def inner(shared: InstructionTemplate, name: str, type_: Type, operands: list[Value]) -> Op:
            result = Value(f"{start.results[0].name}.{name}", type_)
            place = (start.line, start.last_line, start.location, start.locate)
            return Op(shared.opcode, shared.kind, operands, (result,), shared.attributes, *place)

        parameters = [
            inner(self.module.template("parameter", ""), f"operand_{index}", operand.type, [])
            for index, operand in enumerate(start.operands)
        ]
        state = start.results[0].type  # The operands, the result, and perhaps a context.
        parts = state.elements if isinstance(state, Tuple) else ()
        wrapped = inner(
            self.module.template(template.opcode.removesuffix("-start"), template.text),
            "wrapped",
            parts[1] if len(parts) > 1 else UNKNOWN,
            [parameter.results[0] for parameter in parameters],
        )
        ops, results = [*parameters, wrapped], list(wrapped.results)
        return Function(
            self.function.name, ops, parameters, results, line=start.line, is_region=True
        )

    def _set_root(self, op: Op) -> None:
        if self.function.results:
            self.module.report("ill-formed", f"`{self.function.name}` has two ROOTs.", op.line, op)
        self.function.results = list(op.results)
        self.function.return_line = op.line

    def _check_numbers(self) -> None:
        for expected, (number, op) in enumerate(self.numbered):
            if number != expected:
                defect = (
                    f"no parameter {expected}" if number > expected else f"two of number {number}"
                )
                message = f"The parameters of `{self.function.name}` have {defect}."
                self.module.report("ill-formed", message, op.line, op)
                return

    def _check_sizes(self) -> None:
        wrong = set(filter(NEGATIVE_SIZE.search, set(self.shapes.values())))
        for op in self.function.ops if wrong else ():
            if self.shapes.get(result := op.results[0]) in wrong:
                message = f"`{result.name}` is `{result.type}`, which has a negative size."
                self.module.report("ill-formed", message, op.line, op)

    def _check_names(self) -> None:
        for name, (_, user) in self._undefined.items():
            defect = "is only defined further down" if name in self.values else "is not defined"
            message = f"`{user.results[0].name}` reads `{name}`, which {defect}."
            self.module.report("undefined-value", message, user.line, user)
        if len(self.values) < len(self.function.ops):
            first: dict[str, Op] = {}
            for op in self.function.ops:
                if (earlier := first.setdefault(op.results[0].name, op)) is not op:
                    message = f"`{op.results[0].name}` is already defined, on line {earlier.line}."
                    self.module.report("ill-formed", message, op.line, op)


def _callees(text: str, attributes: Attributes) -> tuple[str, ...]:
    if only := _ONE_CALLEE.fullmatch(text):
        return (only[1],)
    if not _CALLING.search(text):
        return ()
    named = (attributes.written.get(name, "") for name in CALLING_ATTRIBUTES)
    return tuple(_NAME.findall(" ".join(named)))
