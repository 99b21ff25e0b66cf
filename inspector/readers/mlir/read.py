"""Reads MLIR text into a `File`."""

from __future__ import annotations

from inspector.errors import ReadError
from inspector.graph.ir import File
from inspector.limits import Limits
from inspector.progress import Progress
from inspector.readers.mlir.building.modules import build_modules
from inspector.readers.mlir.parsing.parser import parse
from inspector.readers.mlir.parsing.pretty_locations import (
    has_pretty_locations,
    with_plain_locations,
)
from inspector.readers.scanning import check_op_lines

_PARSING_SHARE = 0.7


def read_text(text: str, name: str, limits: Limits, progress: Progress) -> File:
    check_op_lines(text, "%[^\n=(]++= ", limits)
    line_count = text.count("\n") + 1

    def report(line: int) -> None:
        progress("Reading", _PARSING_SHARE + (1 - _PARSING_SHARE) * line / line_count)

    def report_parsing(stage: str, share: float) -> None:
        progress(stage, share * _PARSING_SHARE)

    plain = with_plain_locations(text) if has_pretty_locations(text) else text
    chunks = parse(plain, limits, report_parsing)
    modules = [module for chunk in chunks for module in build_modules(chunk, report)]
    if not modules:
        problem = next((problem for chunk in chunks for problem in chunk.problems), None)
        cause = f" Line {problem.line}: {problem.message}" if problem else ""
        raise ReadError(f"{name} looks like MLIR, but it holds no module or function.{cause}")
    for index, module in enumerate(modules):
        if any(opcode.startswith("tf.") for opcode in module.opcodes):
            from inspector.readers.mlir.ops.tensorflow import with_tensorflow_ops  # It is large.

            modules[index] = with_tensorflow_ops(module, limits, progress)
    return File(name, "mlir", modules, text)
