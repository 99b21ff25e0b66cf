"""Parses a computation's instructions.

A compiler prints one instruction to a line, which a fast path reads with one pattern. Anything else
is parsed token by token, since white space means nothing in HLO.
"""

from __future__ import annotations

import re
from sys import intern

from inspector.graph.ir import Function, Op, Value
from inspector.graph.types import UNKNOWN
from inspector.progress import REPORT_EVERY, Progress
from inspector.readers.hlo.builder import (
    CALLING_ATTRIBUTES,
    ComputationBuilder,
    InstructionTemplate,
    ModuleBuilder,
)
from inspector.readers.hlo.shapes import parse_shape
from inspector.readers.hlo.syntax import (
    BRACKETS,
    INSTRUCTION_HEAD,
    LAYOUT,
    MODULE_HEAD,
    NAME,
    OPCODE,
    HloCursor,
    UnreadableError,
    split_operands,
)
from inspector.readers.scanning import excerpt

_ARRAY = rf"\w++\[[^\[\]\n]*+\](?:{LAYOUT})?"
_PRINTED_LINE = re.compile(
    rf"\n[ \t]*+(ROOT )?%?({NAME}) = ({_ARRAY}) ([a-z][a-z\-]*+)"
    r"\(([^()\n]*+(?:\([^()\n]*+\)[^()\n]*+)*+)\)(.*+)(?=\n[ \t]*+[\w%}])"
)
_SIMPLE_ATTRIBUTES = re.compile(r"(?:, \w++=(?:[\w.%\-]++|\{[\d,]*+\}))*+")
_SHAPE_BEFORE_OPERAND = re.compile(r"(?<!\w)(\w++\[[^\[\]]*+\](?:\{[^{}]*+\})?) ")
_CLOSING_BRACE = re.compile(r"\}")
_LIST_OF_COMPUTATIONS = re.compile(r"\{\s*+(?=\{)")
_AFTER_COMPUTATION = re.compile(r"[,}]")
_PRINTED_END = re.compile(r"\n\}\n(?=\n[\w%])")
_MOST_BAD_LINES = 100
"""In one module. Further ones are passed over in silence, as they would tell nothing new."""


class ComputationReader:
    """Parses the computations of one file, sharing a cursor and a count of ops."""

    def __init__(self, cursor: HloCursor, progress: Progress) -> None:
        self._cursor = cursor
        self._progress = progress
        self._op_count = 0
        self._next_report = 0
        self._depth = 0

    def read(self, module: ModuleBuilder, name: str, start: int) -> Function:
        """Read the computation whose opening brace ends at `start`."""
        cursor = self._cursor
        computation = ComputationBuilder(module, name, cursor.line)
        cursor.move_to(start)
        self._read_printed_lines(computation)
        if cursor.take(_PRINTED_END):
            return computation.finish()
        while True:
            self.read_instructions(computation)
            if cursor.take(_CLOSING_BRACE):
                return computation.finish(None if self._depth else cursor.take_attributes())
            if cursor.at_end or cursor.peek(MODULE_HEAD) or cursor.computation_head():
                line = min(cursor.line, cursor.last_line)
                module.report("file-cut-short", f"`{name}` is truncated.", line)
                return computation.finish()
            self._skip_bad_line(module, cursor.position, cursor.line)

    def read_instructions(self, computation: ComputationBuilder) -> None:
        """Read up to the first thing that does not begin like an instruction."""
        cursor = self._cursor
        while True:
            self._read_printed_lines(computation)
            if self._op_count >= self._next_report:
                cursor.limits.check("ops", self._op_count)
                self._progress("Reading", cursor.position / len(cursor.text))
                self._next_report = self._op_count + REPORT_EVERY
                continue
            cursor.skip_blank()
            start, line = cursor.position, cursor.line
            if not (head := cursor.take(INSTRUCTION_HEAD)):
                return
            try:
                self._read_right_side(cursor, computation, head[2], line, bool(head[1]))
            except UnreadableError:
                self._skip_bad_line(computation.module, start, line)
            self._op_count += 1

    def _read_printed_lines(self, computation: ComputationBuilder) -> None:
        """Nearly all of a large file's time is spent in this loop."""
        cursor, module = self._cursor, computation.module
        text, position, line = cursor.text, cursor.position, cursor.line
        ops, values, shapes = computation.function.ops, computation.values, computation.shapes
        templates, locate = module.templates, module.origins.locate
        last_line = line + self._next_report - self._op_count
        while line < last_line and (found := _PRINTED_LINE.match(text, position)):
            is_root, name, shape, opcode, inside, rest = found.groups()
            try:
                rest, has_metadata, metadata = rest.partition(", metadata={")
                if has_metadata and not 0 <= metadata.find("}") == len(metadata) - 1:
                    rest, metadata = _rejoin_after_metadata(rest, metadata)
                template = templates.get((opcode, rest)) or self._checked_template(
                    module, opcode, rest
                )
                result = Value(name, parse_shape(shape := intern(shape)))
                op = Op(
                    template.opcode, template.kind, (), (result,), template.attributes,
                    own_line := line + 1, own_line, metadata, locate,
                )  # fmt: skip
                if template.is_plain and (operands := _look_up(inside, values, shapes)):
                    op.operands = operands
                elif opcode == "parameter" and inside.isdecimal() and len(inside) < 10:
                    computation.numbered.append((int(inside), op))
                else:
                    # A constant reaches its deepest nesting before its first element.
                    BRACKETS.unclosed(inside[: 4 * cursor.limits.nesting], cursor.limits, own_line)
                    computation.complete(op, template, shape, inside)
                values[name], shapes[result] = result, shape
                ops.append(op)
                if is_root or template.callees:
                    computation.link(op, template, bool(is_root))
            except UnreadableError:
                break
            position, line = found.end(), own_line
        self._op_count += line - cursor.line
        cursor.position, cursor.line = position, line

    def _checked_template(
        self, module: ModuleBuilder, opcode: str, text: str
    ) -> InstructionTemplate:
        """The template for a line's attributes, which must be complete and end the line."""
        if _SIMPLE_ATTRIBUTES.fullmatch(text):
            return module.template(opcode, text)
        alone = HloCursor(text, self._cursor.limits, self._cursor.line + 1)
        while name := alone.take_attribute_name():
            if "=" in alone.take_attribute_value() and name in (*CALLING_ATTRIBUTES, "metadata"):
                raise UnreadableError
        if text[alone.position :].strip():
            raise UnreadableError
        return module.template(opcode, text)

    def _read_right_side(
        self,
        cursor: HloCursor,
        computation: ComputationBuilder,
        name: str,
        line: int,
        is_root: bool,
    ) -> None:
        module = computation.module
        shape = cursor.take_shape()
        opcode = cursor.expect(OPCODE)[1]
        inside = cursor.take_brackets()[1:-1]
        if "(" in inside and opcode != "constant":
            inside = self._name_nested(computation, inside, name, line)
        attributes, metadata = [], None
        while attribute := cursor.take_attribute_name():
            if attribute == "metadata":
                metadata = cursor.take_attribute_value()
            else:
                is_calling = attribute in CALLING_ATTRIBUTES and cursor is self._cursor
                stem = f"{computation.function.name}.{name}.{attribute}"
                value = self._take_inline_computations(module, stem) if is_calling else None
                attributes.append(f", {attribute}={value or cursor.take_attribute_value()}")
        template = module.template(opcode, "".join(attributes))
        place = (line, cursor.line, metadata, module.origins.locate)
        op = Op(
            template.opcode, template.kind, (), (Value(name, UNKNOWN),), template.attributes, *place
        )
        computation.complete(op, template, shape, inside)
        computation.values[name], computation.shapes[op.results[0]] = op.results[0], shape
        computation.function.ops.append(op)
        computation.link(op, template, is_root)

    def _name_nested(self, computation: ComputationBuilder, inside: str, of: str, line: int) -> str:
        """Read each operand that is itself an instruction, and put a name in its place."""
        operands = split_operands(inside)
        for index, operand in enumerate(operands):
            if operand.endswith(")"):
                alone = HloCursor(operand, self._cursor.limits, line)
                operands[index] = f"{of}.operand_{index}"
                self._read_right_side(alone, computation, operands[index], line, is_root=False)
                if not alone.at_end:
                    raise UnreadableError
        return ", ".join(operands)

    def _take_inline_computations(self, module: ModuleBuilder, stem: str) -> str | None:
        """Read computations that are written where their names would be, and return the names."""
        cursor = self._cursor
        is_list = cursor.take(_LIST_OF_COMPUTATIONS) is not None
        names: list[str] = []
        while not names or (is_list and cursor.expect(_AFTER_COMPUTATION)[0] == ","):
            cursor.skip_blank()
            if cursor.looking_at("{") and cursor.has_instruction(cursor.position + 1):
                name, start = f"{stem}.{len(names)}" if is_list else stem, cursor.position + 1
            elif head := cursor.computation_head():
                name, start = head[2], head.end()
            elif is_list:
                raise UnreadableError
            else:
                return None
            self._depth += 1
            cursor.limits.check("nesting", self._depth, cursor.line)
            names.append(self.read(module, name, start).name)
            self._depth -= 1
        return f"{{{', '.join(names)}}}" if is_list else names[0]

    def _skip_bad_line(self, module: ModuleBuilder, start: int, line: int) -> None:
        cursor = self._cursor
        if cursor.line == line or not (cursor.peek(INSTRUCTION_HEAD) or cursor.looking_at("}")):
            cursor.take_line()
        # The last line of a file that is cut short is broken for that reason alone.
        is_last = cursor.after_blank(cursor.position) == len(cursor.text)
        if not is_last and len(module.problems) < _MOST_BAD_LINES:
            shown = excerpt(cursor.text[start : cursor.position])
            module.report("unreadable-line", f"This is not an HLO instruction: `{shown}`", line)


def _look_up(inside: str, values: dict[str, Value], shapes: dict[Value, str]) -> list[Value] | None:
    """The operands, if they are printed plainly, with any shapes as they were defined."""
    if only := values.get(inside):
        return [only]
    written: list[str] = []
    if "[" in inside:
        pieces = _SHAPE_BEFORE_OPERAND.split(inside)
        inside, written = "".join(pieces[::2]), pieces[1::2]
    try:
        operands = list(map(values.__getitem__, inside.replace("%", "").split(", ")))
    except KeyError:
        return None
    return operands if not written or written == list(map(shapes.get, operands)) else None


def _rejoin_after_metadata(before: str, after: str) -> tuple[str, str]:
    """The attributes on both sides of the metadata, and the metadata."""
    end = BRACKETS.end("{" + after, 0)
    if end is None:
        raise UnreadableError
    return before + after[end - 1 :], after[: end - 1]
