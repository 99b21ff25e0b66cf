"""`graph-inspector why`."""

from __future__ import annotations

import click

from inspector.api import check
from inspector.cli import options as shared
from inspector.cli.output import print_json, printed_page
from inspector.passes.findings import Options
from inspector.report.data import why_json
from inspector.report.text import write_why


@click.command("why", epilog=shared.PASSES_HELP)
@shared.pass_argument
@click.argument("path", metavar="FILE")
@click.argument("name", metavar="VALUE")
@click.option("--every-step", is_flag=True, help="Also list the steps at which nothing changes.")
@shared.json_option
@shared.pass_options
@shared.read_options
def command(
    pass_name: str,
    path: str,
    name: str,
    every_step: bool,
    as_json: bool,
    options: Options,
    reader: shared.ReadOptions,
) -> None:
    """Explain, step by step, how a pass reached its result for one value.

    VALUE is FUNCTION/NAME as written in the file, such as main/12, or just NAME.
    """
    graph = reader.load(path)
    value = graph.document.names.find(name)
    result = check(graph, pass_name, **options).result
    if as_json:
        print_json(why_json(graph.file, result, value))
        return
    with printed_page() as page:
        write_why(page, graph.file, result, value, every_step)
