"""What a file holds, as text."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import repeat

from inspector.graph.ir import File, Module
from inspector.report.exhibits import columns
from inspector.report.page import TextPage
from inspector.report.places import public_line
from inspector.wording import counted

FORMAT_NAMES = {
    "hlo": "HLO",
    "mlir": "MLIR",
    "onnx": "ONNX",
    "relax": "Relax",
    "tensorflow": "TensorFlow",
    "tflite": "TFLite",
    "torch": "torch.export",
}
_MAX_PROBLEMS = 10
_MAX_ROWS = 20


def write_info(page: TextPage, file: File, module: Module) -> None:
    opcodes = file.opcodes
    # Modules may share a function, and then its line shows that it is the same one.
    distinct = {(f.name, f.line or id(f)) for each in file.modules for f in each.functions}
    functions = counted(len(distinct), "function")
    contents = f"{counted(opcodes.total(), 'op')} in {functions}"
    page.line(
        f"{FORMAT_NAMES.get(file.format, file.format)}, {contents}", f"{file.name}: ", bold=True
    )
    for note in file.notes:
        page.paragraph(note)
    problems = [problem for each in file.modules for problem in each.problems]
    for problem in problems[:_MAX_PROBLEMS]:
        line = public_line(file, problem.line)
        page.paragraph(problem.message, f"line {line}: " if line else "problem: ", fg="yellow")
    if len(problems) > _MAX_PROBLEMS:
        page.line(f"... and {counted(len(problems) - _MAX_PROBLEMS, 'more problem')}.")

    if len(file.modules) > 1:
        modules = enumerate(file.modules, 1)
        rows = [(str(n), each.name, counted(each.opcodes.total(), "op")) for n, each in modules]
        _section(page, "Modules (pick one with --module)", rows)
    parameters = [(op, value) for op in module.entry.parameters for value in op.results]
    inputs = [
        (
            str(index),
            value.name,
            str(value.type),
            "" if op.origin.name == value.name else op.origin.name,
        )
        for index, (op, value) in enumerate(parameters[: _MAX_ROWS + 1])
    ]
    _section(page, f"Inputs of {module.entry.name}", inputs, unlisted=len(parameters) - len(inputs))
    results = enumerate(zip(module.entry.results, module.output_keys or repeat(""), strict=False))
    _section(page, "Outputs", [(str(n), v.name, str(v.type), key) for n, (v, key) in results])
    counts = [
        (f"{count:>{len(f'{opcodes.total():,}')},}", name) for name, count in opcodes.most_common()
    ]
    _section(page, "Ops", counts, limit=len(counts))


def _section(
    page: TextPage,
    title: str,
    rows: Sequence[Sequence[str]],
    limit: int = _MAX_ROWS,
    unlisted: int = 0,
) -> None:
    if rows:
        page.gap()
        page.line(title, bold=True)
        for line in columns(rows, limit, unlisted):
            page.line(line if len(line) <= 2 * page.width else line[: 2 * page.width] + "...", "  ")
