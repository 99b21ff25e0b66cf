"""`graph-inspector report`."""

from __future__ import annotations

from pathlib import Path

import click

from inspector.api import check
from inspector.cli import options as shared
from inspector.errors import OptionError
from inspector.files.saving import refuse_to_overwrite, save
from inspector.passes.findings import Options
from inspector.passes.job import ALLOW, PIN, RULE
from inspector.passes.registry import passes


@click.command("report")
@click.argument("path", metavar="FILE")
@shared.output_option("The HTML or CSV file to write. Use `-` for standard output.", "OUT.html")
@shared.pass_options
@shared.read_options
def command(path: str, output: Path, options: Options, reader: shared.ReadOptions) -> None:
    """Write an HTML report of every pass's result.

    The page is self-contained. If OUT ends in .csv, a table of the parameters is written instead.
    """
    from inspector.report.html import html_page

    if output.suffix.lower() == ".csv":
        _write_parameters(path, output, options, reader)
        return
    if PIN.name in options:
        raise OptionError(
            "--pin has a different meaning in each pass, so `report` does not take it. Use `check`."
        )
    graph, results = reader.load(path), {}
    refuse_to_overwrite(output, [path, graph.file.name])
    for name, each in passes().items():
        own = {RULE.name, ALLOW.name, *(option.name for option in each.options)}
        results[name] = check(graph, name, **{key: options[key] for key in own & {*options}}).result
    save(output, html_page(graph.file, results, graph.pictures))


def _write_parameters(
    path: str, output: Path, options: Options, reader: shared.ReadOptions
) -> None:
    from inspector.passes.sharding.result import ShardingResult
    from inspector.report.csv_text import table_csv

    graph = reader.load(path)
    refuse_to_overwrite(output, [path, graph.file.name])
    result = check(graph, "sharding", **options).result
    assert isinstance(result, ShardingResult)
    save(output, table_csv(result.parameters.records()))
