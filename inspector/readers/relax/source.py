"""Finds the modules in a text, and parses as much of each as can be parsed.

Each is parsed alone, so that it may stand in a log, in a string or among any other Python.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from inspector.errors import LimitError, ReadError
from inspector.graph.ir import Problem
from inspector.readers.python_syntax import parse_module, parse_statements
from inspector.readers.relax import DECORATOR

_START = re.compile(rf"[ \t]*+(?:{DECORATOR})")
_ASSIGNMENT = re.compile(r"[ \t]*+\w++(?:[ \t]*+,[ \t]*+\w++)*+[ \t]*+=[^=]")
_TYPE_PARAMETERS = re.compile(r"^([ \t]*+(?:def|class)[ \t]++\w++)\[[^\]\n]*+\]", re.MULTILINE)
_PREFIXED = re.compile(r"[^\n#]{1,200}?(@I\.ir_module)[ \t]*+\n([ \t]*+)class ")
_HEADER = ("@", "class ", "def ")
_OPENERS = (":", "(", "[", "{", ",", "\\")
_LONGEST_ASSIGNMENT = 400
_MOST_REPAIRS = 20


@dataclass(slots=True)
class TvmScript:
    """One `@I.ir_module` class, or one bare function."""

    definition: ast.ClassDef | ast.FunctionDef
    lines: list[str]
    """The text that was parsed, to which the lines and columns of its nodes refer."""
    preamble: list[ast.Assign]
    """The one-line assignments since the previous script, which may name sizes and types."""
    is_last: bool
    """Nothing follows it in the text."""
    problems: list[Problem] = field(default_factory=list)


def find_scripts(text: str, name: str) -> Iterator[TvmScript]:
    lines = _TYPE_PARAMETERS.sub(r"\1", text).replace("\0", " ").replace("\r", " ").split("\n")
    last = _last_filled(lines)
    preamble: list[ast.Assign] = []
    index = 0
    while index <= last:
        # A logger puts its prefix before the first line alone.
        if prefixed := _PREFIXED.match("\n".join(lines[index : index + 2])):
            lines[index] = prefixed[2] + prefixed[1]
        if not _START.match(lines[index]):
            preamble += _assignment(lines[index])
            index += 1
            continue
        problems: list[Problem] = []
        stop = _end_of_definition(lines, index, problems)
        own = _dedented(lines[index:stop])
        definition = _parse_with_repairs(own, index, stop > last, problems, name)
        yield TvmScript(definition, [""] * index + own, preamble, stop > last, problems)
        preamble, index = [], stop


def parse_expression(text: str) -> ast.expr | None:
    match parse_statements(text.strip()):
        case [ast.Expr(expression)]:
            return expression
    return None


def _assignment(line: str) -> list[ast.Assign]:
    if len(line) > _LONGEST_ASSIGNMENT or not _ASSIGNMENT.match(line):
        return []
    return [each for each in parse_statements(line.strip()) if isinstance(each, ast.Assign)]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _dedented(lines: list[str]) -> list[str]:
    margin = _indent(lines[0])
    return [line[min(margin, _indent(line)) :] for line in lines] if margin else lines


def _last_filled(lines: list[str]) -> int:
    return next((index for index in reversed(range(len(lines))) if lines[index].strip()), 0)


def _is_code(line: str) -> bool:
    return line.lstrip()[:1] not in ("", "#")


def _end_of_definition(lines: list[str], start: int, problems: list[Problem]) -> int:
    """Where the indentation ends. A log's line in the middle is blanked and reported."""
    margin, previous = _indent(lines[start]), lines[start].strip()
    in_header, in_string = True, False
    for index in range(start + 1, len(lines)):
        line = lines[index]
        code = line.strip()
        if not (in_string or _is_code(code)):
            continue
        if not (in_string or _indent(line) > margin or code.startswith((")", "]"))):
            if in_header and code.startswith(_HEADER):
                in_header = code.startswith("@")
            elif _interrupts(previous, code, lines[index + 1 : index + 2], margin):
                lines[index] = ""
                problems.append(Problem("unreadable-line", "This is not TVMScript.", index + 1))
                continue
            else:
                return index
        in_string ^= line.count('"""') % 2 == 1
        previous = code
    return len(lines)


def _interrupts(previous: str, code: str, following: list[str], margin: int) -> bool:
    goes_on = any(_is_code(line) and _indent(line) > margin for line in following)
    is_python = code.endswith(_OPENERS) or code.startswith(_HEADER) or '"""' in code
    return goes_on and not is_python and not previous.startswith("return")


def _parse_with_repairs(
    lines: list[str], offset: int, is_last: bool, problems: list[Problem], name: str
) -> ast.ClassDef | ast.FunctionDef:
    """A statement that is not valid Python is reported, and is replaced in `lines`."""
    last = _last_filled(lines)
    first_error = ""
    for _ in range(_MOST_REPAIRS):
        try:
            definition = parse_module("\n" * offset + "\n".join(lines)).body[0]
        except SyntaxError as error:
            at = min(max((error.lineno or 0) - offset - 1, 0), last)
            if error.msg.startswith("too many"):
                raise _too_deep(name, offset + at + 1) from None
            first_error = first_error or f"line {offset + at + 1}: {error.msg}"
            is_new = lines[at].strip() not in ("", "pass")
            reaches = _drop_statement(lines, at)
            if is_new:
                problems.append(_problem(error, offset + at + 1, is_last and reaches >= last))
        except (RecursionError, MemoryError, ValueError):
            longest = max(range(len(lines)), key=lambda index: len(lines[index]))
            raise _too_deep(name, offset + longest + 1) from None
        else:
            if isinstance(definition, ast.ClassDef | ast.FunctionDef):
                return definition
            break
    raise ReadError(f"{name} is not valid TVMScript: {first_error or f'line {offset + 1}'}.")


def _problem(error: SyntaxError, line: int, is_at_end: bool) -> Problem:
    if is_at_end:
        return Problem("file-cut-short", "The text ends in the middle of a statement.", line)
    return Problem("unreadable-line", f"This line is not valid Python: {error.msg}.", line)


def _too_deep(name: str, line: int) -> LimitError:
    return LimitError(
        f"{name}, line {line}: the nesting is deeper than Python can parse. "
        "Bind the inner expressions to names."
    )


def _drop_statement(lines: list[str], at: int) -> int:
    """Put `pass` for the statement there, its decorators and its body. Return its last line."""
    while at and (lines[at].strip() == "pass" or not _is_code(lines[at])):
        lines[at] = ""
        at -= 1
    margin, stop = _indent(lines[at]), at + 1
    while stop < len(lines) and (
        not _is_code(lines[stop])
        or _indent(lines[stop]) > margin
        or lines[stop].lstrip().startswith((")", "]"))
    ):
        stop += 1
    while at and lines[at - 1].lstrip().startswith("@") and _indent(lines[at - 1]) == margin:
        at -= 1
    lines[at:stop] = [lines[at][:margin] + "pass"] + [""] * (stop - at - 1)
    return stop - 1
