"""A result as a compiler's diagnostics: verdict, cause, the file's line, path, fix."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from inspector.files.source_files import file_name
from inspector.graph.ir import File
from inspector.passes.exhibits import Devices, Exhibit, Tiles
from inspector.passes.findings import Code, Finding, Severity, Verdict
from inspector.passes.result import Result
from inspector.report.chain import fold, format_path
from inspector.report.exhibits import exhibit_lines
from inspector.report.page import TextPage
from inspector.report.places import line_of, place_of, public_line, quoted_line, source_of
from inspector.report.selection import first_of_each_code
from inspector.report.stacks import format_stack
from inspector.wording import counted

_MOST_LISTED_BRIEFLY = 4
_SEVERITY_COLOURS = {Severity.ERROR: "red", Severity.WARNING: "yellow", Severity.NOTE: "cyan"}
_VERDICT_COLOURS = {Verdict.ACCEPTED: "green", Verdict.REJECTED: "red", Verdict.UNDECIDED: "yellow"}


def write_check(page: TextPage, file: File, result: Result) -> None:
    page.paragraph(result.headline(), fg=_VERDICT_COLOURS[result.verdict], bold=True)
    page.paragraph(result.assumption())
    page.paragraph(result.summary())
    if len(file.modules) > 1:
        module = result.graph.module
        number = f"module {file.modules.index(module) + 1} of {len(file.modules)}"
        page.paragraph(f"This is {number}, `{module.name}`. Pick another with --module.")
    sharing = [finding for finding in result.findings if finding.shares_fix and finding.gist]
    listed_briefly = set(map(id, sharing[1:]))
    in_full = [finding for finding in result.findings if id(finding) not in listed_briefly]
    for findings, left_out in first_of_each_code(in_full):
        for finding in findings:
            write_finding(page, file, result, finding)
            if sharing and finding is sharing[0]:
                _write_briefly(page, result, sharing[1:])
        if left_out:
            page.gap()
            page.paragraph(f"... and {left_out}. Use --json to list them all.", dim=True)
    write_exhibits(page, result.overview())
    if _lacks_debug_info(result):
        page.gap()
        page.paragraph("For source lines, export with `as_text(..., debug_info=True)`.", dim=True)


def _write_briefly(page: TextPage, result: Result, findings: Sequence[Finding]) -> None:
    """One line for each finding that has the same fix."""
    for index, finding in enumerate(findings[:_MOST_LISTED_BRIEFLY]):
        source = source_of(result.graph, finding.node)
        count = counted(len(finding.copies) + 1, "op") if finding.copies else ""
        details = ", ".join(filter(None, [source and file_name(source), count]))
        text = f"{finding.gist} ({details})" if details else finding.gist
        page.paragraph(text, " " * 9 if index else "   also: ", bold=True)
    if (more := len(findings) - _MOST_LISTED_BRIEFLY) > 0:
        page.paragraph(f"... and {more:,} more. Use --json to list them all.", " " * 9)


def _lacks_debug_info(result: Result) -> bool:
    """Whether JAX, which names its modules `jit_f`, left out the places of the errors."""
    graph = result.graph
    has_errors = result.verdict is Verdict.REJECTED and graph.module.name.startswith("jit_")
    return has_errors and not any(op.origin.name or op.origin.file for op in graph.ops)


def write_finding(page: TextPage, file: File, result: Result, finding: Finding) -> None:
    graph, node = result.graph, finding.node
    page.gap()
    label = f"{finding.severity}[{finding.code.name}]: "
    page.paragraph(finding.code.title, label, fg=_SEVERITY_COLOURS[finding.severity], bold=True)
    page.line(place_of(file, graph, finding), "     --> ", fg="blue", bold=True)
    if text := quoted_line(file, graph, finding):
        number = public_line(file, line_of(graph, finding)) or ""
        page.line(text, f"{number:>6} | ", fg="blue", bold=True)
    page.paragraph(f"{finding.message} {finding.consequence}", "  cause: ", bold=True)
    if node is not None and (calls := result.names.inner_calls(node)):
        page.paragraph(" > ".join(calls), "  calls: ", bold=True)
    if node is not None:
        page.paragraph(format_stack(graph.origin(node)), "  stack: ", bold=True)
    if len(finding.path) > 1:
        page.paragraph(format_path(result, finding.path), "   path: ", bold=True)
    # A path of one step says nothing that the message has not, if that names where it starts.
    other = finding.other_path
    if len(other) > 2 or (len(other) == 2 and result.names.short(other[0]) not in finding.message):
        page.paragraph(format_path(result, other), "    and: ", bold=True)
    for exhibit in () if node is None else result.details(node):
        if isinstance(exhibit, Tiles | Devices):
            page.line(exhibit.title, " " * 9)
            for line in exhibit_lines(exhibit):
                page.line(line, " " * 11)
    page.paragraph(finding.help, "    fix: ", fg="green", bold=True)


def finding_text(file: File, result: Result, finding: Finding) -> str:
    page = TextPage()
    write_finding(page, file, result, finding)
    return str(page)


def write_why(page: TextPage, file: File, result: Result, value: int, every_step: bool) -> None:
    page.paragraph(result.describe(value), bold=True)
    page.paragraph(result.assumption())
    page.gap()
    steps = result.why(value)
    for number, step in enumerate(steps if every_step else fold(result, steps), 1):
        op = result.graph.op_of(step.value)
        line = public_line(file, op.line)
        where = ", ".join(filter(None, [f"line {line}" if line else "", op.origin.source]))
        page.paragraph(step.message + (f" ({where})" if where else ""), f"{number:3}. ", bold=True)
    write_exhibits(page, result.details(result.graph.producer[value]))


def write_exhibits(page: TextPage, exhibits: Iterable[Exhibit]) -> None:
    for exhibit in exhibits:
        page.gap()
        page.line(exhibit.title, bold=True)
        for line in exhibit_lines(exhibit):
            page.line(line, "  ")


def write_code(page: TextPage, code: Code) -> None:
    page.paragraph(code.title, f"{code.name}: ", bold=True)
    page.gap()
    page.paragraph(code.meaning)
    page.gap()
    page.paragraph(code.example, "Example: ", bold=True)
    page.paragraph(code.fix, "    Fix: ", bold=True)
