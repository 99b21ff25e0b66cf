"""The tokens of HLO text, and a cursor that consumes them."""

from __future__ import annotations

import re
import sys
from functools import cached_property

from inspector.limits import Limits
from inspector.readers.scanning import STRING, Brackets, line_end

NAME = r"[\w.\-]++"
OPERAND_NAME = rf"{NAME}(?:#[0-9]{{1,9}})*+"
"""`tuple#0` is short for a `get-tuple-element`, which is then not printed."""
LAYOUT = r"\{[^{}\n]*+(?:\{[^{}\n]*+\}[^{}\n]*+)*+\}"
COMMENT = r"//[^\n]*+|/\*(?:[^*]++|\*(?!/))*+(?:\*/)?"
BRACKETS = Brackets("()[]{}", skip=COMMENT)

INSTRUCTION_HEAD = re.compile(rf"(ROOT\s++)?%?({NAME})\s*+=\s*+(?=[\w\-]*+[(\[])")
ARRAY_SHAPE = re.compile(rf"(\w++)\[(?P<dims>[^\[\]]*+)\](?:\s*+{LAYOUT})?")
OPCODE = re.compile(r"([a-zA-Z][\w\-]*+)\s*+(?=\()")
MODULE_HEAD = re.compile(rf"HloModule[ \t]++%?({NAME})")
_NEXT_HEAD = rf"[ \t]*+(?:HloModule|(?:ENTRY\s++)?%?{NAME}[ \t]*+[({{])"
# A signature ends at the first brace that is no layout's, and never runs into another head.
_SIGNATURE = rf"\((?:[^{{\n]++|\{{(?=[\d:}}])|\n(?!{_NEXT_HEAD}))*+"
_COMPUTATION_HEAD = re.compile(rf"(ENTRY\s++)?%?({NAME})\s*+({_SIGNATURE})?(\{{)?")
_LOOKAHEAD = 2048

_BLANK = re.compile(rf"(?:\s++|{COMMENT})*+")
_STRING_OR_COMMENT = re.compile(rf"({STRING}?)|{COMMENT}")
_NEXT_STATEMENT = re.compile(rf"\n[ \t]*+(?:(?:ROOT )?%?{NAME} = [\w\-]*+(?:\(|\b\[)|HloModule )")
# What follows it tells a string of several lines from a quote that is left open.
_LONG_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"(?=[ \t]*+(?:[,}\n]|//|\Z))', re.DOTALL)
# A table in the header, such as `origin_recovery_table`, may quote whole modules.
_TABLE = re.compile(rf'\{{[ \t]*+\n(?:[^{{}}"]++|{LAYOUT}|"(?:[^"\\]++|\\.)*+")*+\}}', re.DOTALL)
_ATTRIBUTE_HEAD = re.compile(rf"({NAME})\s*+=\s*+")
_WORDS = re.compile(rf'(?:[^\s,"/()\[\]{{}}]++|{STRING}|/(?![/*]))*+')
# A literal's value follows its shape, and a group's axes follow their mesh, after a space.
_GAP_IN_VALUE = re.compile(r"(?<=[\])}])[ \t]++(?=[{\-\d]|(?:true|false|inf|nan)\b)")


class UnreadableError(Exception):
    """The statement at the cursor is not HLO."""


def without_comments(text: str) -> str:
    if "/*" not in text and "//" not in text:
        return text
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or "", text)


def split_operands(inside: str) -> list[str]:
    return [" ".join(piece.split()) for piece in BRACKETS.split(without_comments(inside))]


class HloCursor:
    """A position in HLO text. It only moves forwards."""

    def __init__(self, text: str, limits: Limits, line: int = 1) -> None:
        self.text = text
        self.limits = limits
        self.position = 0
        self.line = line
        # These two keep a search that has failed from being made again for each line.
        self._next_statement = -1
        self._no_head_before = 0

    @property
    def at_end(self) -> bool:
        return self.position >= len(self.text)

    @cached_property
    def last_line(self) -> int:
        """The last that is not empty."""
        end = len(self.text)
        while end and self.text[end - 1].isspace():
            end -= 1
        return self.text.count("\n", 0, end) + 1

    def move_to(self, position: int) -> str:
        """Move, and return the text that was passed."""
        passed = self.text[self.position : position]
        self.line += passed.count("\n")
        self.position = position
        return passed

    def peek(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.match(self.text, self.position)

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := self.peek(pattern):
            self.move_to(found.end())
        return found

    def expect(self, pattern: re.Pattern[str]) -> re.Match[str]:
        self.skip_blank()
        if found := self.take(pattern):
            return found
        raise UnreadableError

    def looking_at(self, start: str | tuple[str, ...]) -> bool:
        return self.text.startswith(start, self.position)

    def after_blank(self, position: int, stop: int = sys.maxsize) -> int:
        blank = _BLANK.match(self.text, position, stop)
        return blank.end() if blank else position

    def skip_blank(self) -> str:
        """Consume white space and comments."""
        return self.move_to(self.after_blank(self.position))

    def computation_head(self) -> re.Match[str] | None:
        """Match `ENTRY name (signature) {` in four groups, but not a log's `options {`."""
        head = self.peek(_COMPUTATION_HEAD) if self.position >= self._no_head_before else None
        if head and not head[4]:
            self._no_head_before = head.end()
            return None
        is_certain = head and (head[1] or "->" in (head[3] or ""))
        return head if is_certain or (head and self.has_instruction(head.end())) else None

    def has_instruction(self, position: int) -> bool:
        start = self.after_blank(position, position + _LOOKAHEAD)
        return INSTRUCTION_HEAD.match(self.text, start) is not None

    def take_line(self) -> str:
        return self.move_to(line_end(self.text, self.position))

    def take_brackets(self) -> str:
        """Consume a bracket and its contents. An unclosed one does not swallow the next op."""
        if self._next_statement < self.position:
            found = _NEXT_STATEMENT.search(self.text, self.position)
            self._next_statement = found.start() if found else len(self.text)
        end = BRACKETS.end(self.text, self.position, self.limits, self.line, self._next_statement)
        if end is None:
            raise UnreadableError
        return self.move_to(end)

    def take_shape(self) -> str:
        """It is empty where an instruction leaves it out."""
        if self.looking_at(("(", "b(")):
            return self.move_to(self.position + self.looking_at("b")) + self.take_brackets()
        return array[0] if (array := self.take(ARRAY_SHAPE)) else ""

    def take_attribute_name(self) -> str | None:
        """Consume `, name=` if that comes next."""
        comma = self.after_blank(self.position)
        if not self.text.startswith(",", comma):
            return None
        self.move_to(comma + 1)
        return self.expect(_ATTRIBUTE_HEAD)[1]

    def take_attribute_value(self) -> str:
        start = self.position
        if string := self.take(_LONG_STRING):
            return string[0].replace("\\\n", "").replace("\n", "\\n")
        while True:
            self.take(_WORDS)
            if self.looking_at(("(", "[", "{")):
                self.take_brackets()
            elif not self.take(_GAP_IN_VALUE):
                break
        if self.position == start or self.looking_at(('"', ")", "]")):
            raise UnreadableError
        return self.text[start : self.position]

    def take_attributes(self) -> dict[str, str]:
        """Consume a module's or a computation's attributes, as far as they can be read."""
        attributes = {}
        try:
            while name := self.take_attribute_name():
                table = self.take(_TABLE)
                attributes[name] = table[0] if table else self.take_attribute_value()
        except UnreadableError:
            self.take_line()
        return attributes
