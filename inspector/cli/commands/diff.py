"""`graph-inspector diff`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import click

from inspector.cli import options as shared
from inspector.cli.output import print_json, printed_page
from inspector.diff.difference import Difference, compare
from inspector.diff.rows import format_facts, summaries, tables
from inspector.errors import OptionError
from inspector.graph.ir import File
from inspector.model.document import Document
from inspector.passes.findings import Finding, Options
from inspector.passes.result import Json, Result
from inspector.report.data import SCHEMA, findings_json
from inspector.report.page import TextPage
from inspector.report.places import public_line
from inspector.report.text import write_exhibits, write_finding

_MAX_ROWS, _MAX_ALIKE = 10, 3


@click.command("diff", epilog=shared.PASSES_HELP)
@shared.pass_argument
@click.argument("before", metavar="BEFORE")
@click.argument("after", metavar="AFTER")
@shared.json_option
@shared.pass_options
@shared.read_options
def command(
    pass_name: str,
    before: str,
    after: str,
    as_json: bool,
    options: Options,
    reader: shared.ReadOptions,
) -> int:
    """Run one pass on two versions of a graph, and list what differs.

    Ops are matched by structure and scope, so their names and lines do not matter. Exits 0 if
    nothing differs and 1 otherwise.
    """
    old, new = reader.open(before), reader.open(after)
    difference = compare(_run(old, pass_name, options), _run(new, pass_name, options))
    if as_json:
        print_json(_json(pass_name, old.file, new.file, difference))
    else:
        with printed_page() as page:
            _write(page, old.file, new.file, difference)
    return int(bool(difference))


def _run(document: Document, pass_name: str, options: Options) -> Result:
    try:
        return document.run(pass_name, options)
    except OptionError as error:
        raise OptionError(f"in {document.file.name}, {error}") from error


def _write(page: TextPage, old: File, new: File, difference: Difference) -> None:
    headline, *others = summaries(difference)
    page.paragraph(headline, fg="yellow" if difference else "green", bold=True)
    for sentence in others:
        page.paragraph(sentence)
    if old.format != new.format:
        page.paragraph(
            f"The files are in different formats ({old.format} and {new.format}), which name "
            "their ops differently, so few ops can be matched. Export both in the same format."
        )
    exhibits = tables(difference, _MAX_ROWS, new)
    origins = 1 if difference.values else 0
    write_exhibits(page, exhibits[:origins])
    _write_findings(page, "New", new, difference.after, difference.new_findings)
    _write_findings(page, "Resolved", old, difference.before, difference.resolved_findings)
    write_exhibits(page, exhibits[origins:])


def _write_findings(
    page: TextPage, kind: str, file: File, result: Result, findings: Sequence[Finding]
) -> None:
    """Write the worst new finding in full, and a few others of each code in brief."""
    if not findings:
        return
    page.gap()
    page.line(f"{kind} findings", bold=True)
    in_full = kind == "New"
    if in_full:
        write_finding(page, file, result, findings[0])
    alike: dict[str, list[Finding]] = {}
    for finding in findings[1:] if in_full else findings:
        alike.setdefault(f"{finding.severity}[{finding.code.name}]", []).append(finding)
    for label, group in alike.items():
        page.gap()
        for finding in group[:_MAX_ALIKE]:
            line = public_line(
                file, None if finding.node is None else result.graph.ops[finding.node].line
            )
            page.paragraph(f"{label}{f' at line {line}' if line else ''}: {finding.message}")
        if rest := len(group[_MAX_ALIKE:]):
            page.paragraph(f"... and {rest:,} more. Use --json to list them all.", dim=True)


def _json(pass_name: str, old: File, new: File, difference: Difference) -> Json:
    before, after = difference.before, difference.after
    prices = before.price(), after.price()

    def change(value: int) -> Json:
        former, facts = difference.values.get(value), format_facts(difference, value)
        return {
            "before": None if former is None else _value(old, before, former) | {"fact": facts[0]},
            "after": _value(new, after, value) | {"fact": facts[1]},
        }

    return {
        "schema": SCHEMA,
        "pass": pass_name,
        "differs": bool(difference),
        "summary": " ".join(summaries(difference)),
        "verdict": {"before": before.verdict.value, "after": after.verdict.value},
        "communication": {"before": before.communication(), "after": after.communication()},
        "peak": _pair(price and price.peak for price in prices),
        "seconds": _pair(price and price.seconds for price in prices),
        "origins": [change(value) | {"follow": n} for value, n in difference.origins.items()],
        "values": [change(value) for value in difference.values],
        "ops": {
            "added": [_op(new, after, node) for node in difference.added],
            "removed": [_op(old, before, node) for node in difference.removed],
        },
        "findings": {
            "came": findings_json(new, after, difference.new_findings),
            "went": findings_json(old, before, difference.resolved_findings),
        },
    }


def _pair(figures: Iterable[object]) -> Json:
    return dict(zip(("before", "after"), figures, strict=True))


def _value(file: File, result: Result, value: int) -> Json:
    line = result.graph.op_of(value).line
    return {"at": result.names.full(value), "line": public_line(file, line)}


def _op(file: File, result: Result, node: int) -> Json:
    op, names = result.graph.ops[node], result.names
    return {
        "at": names.of_node(node),
        "calls": names.calls(node),
        "line": public_line(file, op.line),
        "opcode": op.opcode,
    }
