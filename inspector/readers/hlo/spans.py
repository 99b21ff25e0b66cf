"""Locates the parts of HLO instructions, by parsing them again with the reader's cursor."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from inspector.graph.ir import Function, Op, Value
from inspector.limits import DEFAULT_LIMITS
from inspector.readers.hlo.builder import CALLING_ATTRIBUTES
from inspector.readers.hlo.syntax import (
    ARRAY_SHAPE,
    BRACKETS,
    COMMENT,
    INSTRUCTION_HEAD,
    MODULE_HEAD,
    OPCODE,
    OPERAND_NAME,
    HloCursor,
    UnreadableError,
    without_comments,
)
from inspector.readers.spans import Definition, SizeSpan, SourceSpans, Span

_TOKEN = re.compile(rf"{COMMENT}|{ARRAY_SHAPE.pattern}|(?P<name>{OPERAND_NAME})")
_ELEMENT = re.compile(r"\([^()]*+\)|[^\s,{}()]++(?:\(\w*+\))?")
_AXIS = re.compile(r"\[[^\[\]]*+\]|[\d_\-]++")
"""One axis of `{[0:4], [0:8]}`, of `0_1x0_0` or of `{4,8}`."""
_ELEMENTS = {
    "starts": ("slice", 0),
    "limits": ("slice", 1),
    "lows": ("padding", 0),
    "highs": ("padding", 1),
}
"""The attribute that holds each, and which of an axis's numbers it is."""


class InstructionSpans(NamedTuple):
    """The parts of `ROOT name = shape opcode(inside)`."""

    head: re.Match[str]
    """Its groups are `ROOT ` and the name."""
    shape: Span
    inside: Span


class HloSpans(SourceSpans):
    """Locates the parts of an HLO module."""

    def instruction(self, op: Op) -> InstructionSpans:
        lines = self._lines(op.line, op.last_line)
        heads = INSTRUCTION_HEAD.finditer(self.text, *lines)
        if not (head := next((found for found in heads if found[2] == op.results[0].name), None)):
            raise self._error(lines[0], "an instruction")
        cursor = self._cursor(head.end())
        shape = head.end(), head.end() + len(cursor.take_shape())
        try:
            opening = cursor.expect(OPCODE).end()
            cursor.take_brackets()
        except UnreadableError:
            raise self._error(shape[1], "an opcode") from None
        return InstructionSpans(head, shape, (opening + 1, cursor.position - 1))

    def end(self, op: Op) -> int:
        """The position after the instruction's last attribute."""
        return self._after_attributes(self.instruction(op).inside[1] + 1)

    def op_sizes(self, op: Op) -> Iterator[SizeSpan]:
        if "#" in op.results[0].name:  # Only its users spell it.
            return
        parts = self.instruction(op)
        yield from self._sizes_in(parts.shape, op.results)
        if op.operands and self.text.find("[", *parts.inside) >= 0:
            start = parts.inside[0]  # An operand may follow its shape.
            for value, name in zip(op.operands, self._names(parts.inside), strict=True):
                yield from self._sizes_in((start, name[0]), [value])
                start = name[1]
        if op.kind == "custom_call":
            layouts = self._attributes(op).get("operand_layout_constraints")
            yield from self._sizes_in(layouts, op.operands)
            yield from self._sharding_rule_sizes(op)

    def function_sizes(self, function: Function) -> Iterator[SizeSpan]:
        values = [*(op.results[0] for op in function.parameters), *function.results]
        if not function.is_region and (head := self._head(function)):
            yield from self._sizes_in(head.span(3), values)
        if function is self.module.entry:
            header = self._lines(self.module.line, self.module.functions[0].line)
            if (start := self.text.find("HloModule", *header)) >= 0:
                cursor = self._cursor(start)
                cursor.take(MODULE_HEAD)
                yield from self._sizes_in(
                    _take_attributes(cursor).get("entry_computation_layout"), values
                )

    def attribute(self, op: Op, name: str) -> Span:
        if span := self._attributes(op).get(name):
            return span
        raise self._error(self._lines(op.line)[0], f"`{name}`")

    def element(self, op: Op, name: str, axis: int) -> Span:
        sizes = "slice_sizes" if op.kind == "gather" else "dynamic_slice_sizes"
        attribute, index = _ELEMENTS.get(name, (sizes, 0))
        axes = list(_AXIS.finditer(self.text, *self.attribute(op, attribute)))
        return self.integers(axes[axis].span())[index]

    def literal(self, constant: Op) -> tuple[Span, list[str]]:
        """A constant's contents, and each of its elements as written."""
        start, end = self.instruction(constant).inside
        return (start, end), _ELEMENT.findall(without_comments(self.text[start:end]))

    def operand(self, user: Op | Function, index: int) -> Span:
        if not isinstance(user, Op):
            raise self._error(self._lines(user.return_line)[0], "its root")
        return self._names(self.instruction(user).inside)[index]

    def callee(self, call: Op, body: int) -> Span:
        attributes = self._attributes(call)
        spans = (attributes[name] for name in CALLING_ATTRIBUTES if name in attributes)
        return [name for span in spans for name in self._names(span)][body]

    def function(self, function: Function) -> Definition:
        head = self._head(function)
        if not head or not (end := BRACKETS.end(self.text, head.start(4))):
            raise self._error(self._lines(function.line)[0], "a computation")
        return Definition((head.start(), self._after_attributes(end)), head.span(2))

    def _attributes(self, op: Op) -> dict[str, Span]:
        return _take_attributes(self._cursor(self.instruction(op).inside[1] + 1))

    def _after_attributes(self, position: int) -> int:
        cursor = self._cursor(position)
        cursor.take_attributes()
        return cursor.position

    def _names(self, span: Span) -> list[Span]:
        return [token.span() for token in _TOKEN.finditer(self.text, *span) if token["name"]]

    def _sizes_in(self, span: Span | None, values: Sequence[Value]) -> list[SizeSpan]:
        """Empty if the text leaves the shapes out."""
        tokens = _TOKEN.finditer(self.text, *span) if span else ()
        shapes = [token.span("dims") for token in tokens if token["dims"]]
        if (sizes := self._sizes(shapes, values) if shapes else []) is None:
            raise self._error(shapes[0][0], "its shapes")
        return sizes

    def _head(self, function: Function) -> re.Match[str] | None:
        """None for instructions that are outside any computation."""
        named = re.compile(rf"(?:ENTRY\s++)?%?(?<![\w.\-]){re.escape(function.name)}(?![\w.\-])")
        starts = (found.start() for found in named.finditer(self.text, *self._lines(function.line)))
        return next(filter(None, (self._cursor(at).computation_head() for at in starts)), None)

    def _cursor(self, position: int) -> HloCursor:
        cursor = HloCursor(self.text, DEFAULT_LIMITS)
        cursor.position = position
        return cursor


def _take_attributes(cursor: HloCursor) -> dict[str, Span]:
    spans = {}
    with suppress(UnreadableError):
        while name := cursor.take_attribute_name():
            start = cursor.position
            cursor.take_attribute_value()
            spans[name] = start, cursor.position
    return spans
