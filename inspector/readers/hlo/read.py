"""Finds the modules and computations in a text, and skips everything else."""

from __future__ import annotations

import re

from inspector.errors import ReadError
from inspector.graph.ir import File, Module
from inspector.limits import Limits
from inspector.progress import Progress
from inspector.readers.hlo.builder import ComputationBuilder, ModuleBuilder
from inspector.readers.hlo.computations import ComputationReader
from inspector.readers.hlo.syntax import INSTRUCTION_HEAD, MODULE_HEAD, HloCursor
from inspector.readers.scanning import check_op_lines

_SEPARATOR = re.compile(r"^[ \t]*+// -----", re.MULTILINE)
# A logger puts its prefix, and perhaps a few words, before the first line alone.
_WORDS_BEFORE_HEAD = re.compile(r"(?!#)[^\n]{1,400}?(?=\bHloModule %?[\w.\-]++(?:,|[ \t]*+\n))")


def read_text(text: str, name: str, limits: Limits, progress: Progress) -> File:
    check_op_lines(text, INSTRUCTION_HEAD.pattern, limits)
    reader = _FileReader(HloCursor(text, limits), progress)
    modules = reader.read()
    if not any(module.opcodes for module in modules):
        bad_lines = [p.line for module in modules for p in module.problems if p.line]
        if reader.is_all_loose and bad_lines:  # Prose may quote a piece of an instruction.
            raise ReadError(
                f"{name} holds no graph. Line {bad_lines[0]} only starts like an HLO instruction."
            )
        where = f" It is truncated or damaged at line {bad_lines[0]}." if bad_lines else ""
        raise ReadError(f"{name} looks like HLO, but has no instruction that can be read.{where}")
    limits.check("ops", sum(module.opcodes.total() for module in modules))
    return File(name, "hlo", modules, text)


class _FileReader:
    def __init__(self, cursor: HloCursor, progress: Progress) -> None:
        self._cursor = cursor
        self._computations = ComputationReader(cursor, progress)
        self._modules: list[Module] = []
        self._module = ModuleBuilder()
        self._loose: ComputationBuilder | None = None

    @property
    def is_all_loose(self) -> bool:
        """Whether no computation has been seen."""
        return not self._modules

    def read(self) -> list[Module]:
        cursor = self._cursor
        while True:
            if _SEPARATOR.search(cursor.skip_blank()):
                self._start_module(ModuleBuilder())
            if cursor.at_end:
                break
            self._read_statement()
        self._start_module(ModuleBuilder())
        if self._loose and not self._modules:
            self._loose.finish()
            return [self._loose.module.finish(cursor.last_line)]
        return self._modules

    def _read_statement(self) -> None:
        cursor = self._cursor
        if head := cursor.take(MODULE_HEAD):
            self._start_module(ModuleBuilder(head[1], cursor.line))
            self._module.attributes = cursor.take_attributes()
        elif head := cursor.computation_head():
            self._read_computation(head)
        elif cursor.peek(INSTRUCTION_HEAD):
            self._read_loose_instructions()
        elif not (self._module.origins.take_table(cursor) or cursor.take(_WORDS_BEFORE_HEAD)):
            cursor.take_line()

    def _read_computation(self, head: re.Match[str]) -> None:
        module = self._module
        function = self._computations.read(module, head[2], head.end())
        if head[1] and module.entry:
            message = f"`{module.entry.name}` and `{function.name}` are both marked ENTRY."
            module.report("ill-formed", message, function.line)
        elif head[1]:
            module.entry = function

    def _read_loose_instructions(self) -> None:
        """Instructions outside any computation: a pasted piece, or a log's quotation.

        They are the graph only if the file has no other, unless a brace shows that they are the
        end of a computation.
        """
        cursor, line = self._cursor, self._cursor.line
        if self._loose is None:
            self._loose = ComputationBuilder(ModuleBuilder(), "main", line)
            self._loose.module.origins = self._module.origins
        count = len(self._loose.function.ops)
        self._computations.read_instructions(self._loose)
        has_more = len(self._loose.function.ops) > count
        if has_more and count and not self._loose.module.is_damaged:
            message = "The lines just above this one are not HLO instructions."
            self._loose.module.report("unreadable-line", message, line)
        if has_more and cursor.looking_at("}") and not self._module.entry:
            message = "These instructions end a computation whose beginning is missing."
            self._module.report("file-cut-short", message, line)

    def _start_module(self, module: ModuleBuilder) -> None:
        if self._module.functions:
            self._modules.append(
                self._module.finish(min(self._cursor.line, self._cursor.last_line))
            )
        self._module = module
