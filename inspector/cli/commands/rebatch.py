"""`graph-inspector rebatch`."""

from __future__ import annotations

import re
from pathlib import Path

import click

from inspector.cli import options as shared
from inspector.cli.output import STATUS_OF_VERDICT, printed_page
from inspector.errors import OptionError
from inspector.files.saving import is_standard_output, refuse_to_overwrite
from inspector.passes.batch import BATCH
from inspector.passes.batch.codes import HARDCODED_BATCH
from inspector.passes.batch.result import BatchResult
from inspector.passes.findings import Verdict
from inspector.passes.job import ALLOW, RULE
from inspector.passes.waivers import split_waiver
from inspector.report.text import write_check
from inspector.rewrite.errors import NotBatchableError
from inspector.rewrite.rebatch import rebatch
from inspector.rewrite.request import RebatchRequest


@click.command("rebatch")
@click.argument("path", metavar="FILE")
@click.option(
    "--size",
    required=True,
    metavar="N",
    help="The new batch size. For ONNX, a name such as `batch` makes the axis dynamic.",
)
@shared.output_option("The file to write, in the format of FILE. `-` is standard output.")
@click.option("--batch", multiple=True, metavar=BATCH.metavar, help=BATCH.help)
@click.option("--rule", multiple=True, metavar=RULE.metavar, help=RULE.help)
@click.option("--allow", multiple=True, metavar=ALLOW.metavar, help=ALLOW.help)
@shared.read_options
def command(
    path: str,
    size: str,
    output: Path,
    batch: tuple[str, ...],
    rule: tuple[str, ...],
    allow: tuple[str, ...],
    reader: shared.ReadOptions,
) -> int:
    """Write the graph for another batch size.

    It keeps its format, which may be HLO text, StableHLO or ONNX.

    In ONNX, a batch size that is hard-coded in the nodes is replaced.
    If the rows are not independent, it writes nothing and exits as `check batch` would.
    """
    new_size = _parse_size(size)
    document = reader.open(path)
    refuse_to_overwrite(output, [path, document.file.name])
    options = document.options_for("batch", {BATCH.name: batch, RULE.name: rule, ALLOW.name: allow})
    if any(split_waiver(text)[0] == HARDCODED_BATCH.name for text in allow):
        raise OptionError(
            f"--allow {HARDCODED_BATCH.name} cannot be used here, because rebatch repairs "
            "hard-coded batch sizes."
        )
    result = document.run("batch", options)
    assert isinstance(result, BatchResult)
    request = RebatchRequest(document.file, result, options, document.limits)
    is_printed = is_standard_output(output)
    with printed_page(to_errors=is_printed) as page:
        try:
            notes = rebatch(request, new_size, output)
        except NotBatchableError as refusal:
            write_check(page, document.file, result)
            page.gap()
            page.paragraph(f"Nothing was written. {refusal}".strip(), bold=True)
            return STATUS_OF_VERDICT[result.verdict] or STATUS_OF_VERDICT[Verdict.UNDECIDED]
        page.paragraph(result.assumption())
        written = "the graph" if is_printed else output
        page.line(f"Wrote {written}, with a batch size of {new_size}.")
        for note in notes:
            page.paragraph(note)
    return 0


def _parse_size(text: str) -> int | str:
    if re.fullmatch(r"[A-Za-z_]\w*", text, re.ASCII):
        return text
    if re.fullmatch(r"[0-9]{1,9}", text) and int(text) > 0:
        return int(text)
    raise OptionError(
        f"--size takes a whole number above 0, or a name such as `batch`, not `{text}`."
    )
