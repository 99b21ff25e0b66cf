"""`graph-inspector info`."""

from __future__ import annotations

import click

from inspector.cli.options import ReadOptions, json_option, read_options
from inspector.cli.output import print_json, printed_page
from inspector.report.contents import write_info


@click.command("info")
@click.argument("path", metavar="FILE")
@json_option
@read_options
def command(path: str, as_json: bool, reader: ReadOptions) -> None:
    """List a file's modules, inputs, outputs and ops."""
    graph = reader.load(path)
    if as_json:
        print_json(graph.info())
        return
    with printed_page() as page:
        write_info(page, graph.file, graph.module)
