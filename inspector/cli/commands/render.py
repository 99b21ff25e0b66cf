"""`graph-inspector render`."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import click

from inspector.api import check
from inspector.cli import options as shared
from inspector.files.saving import refuse_to_overwrite
from inspector.passes.findings import Options
from inspector.ui.exporting.picture_files import FORMATS, format_of, save_picture


@click.command("render")
@click.argument("path", metavar="FILE")
@shared.output_option(f"The picture to write. It ends in {', '.join(FORMATS)}.")
@shared.run_option
@click.option("--theme", type=click.Choice(["light", "dark"]), default="light", help="The colours.")
@shared.pass_options
@shared.read_options
def command(
    path: str,
    output: Path,
    pass_name: str | None,
    theme: str,
    options: Options,
    reader: shared.ReadOptions,
) -> None:
    """Draw the graph, with its legend. Needs no display."""
    from inspector.drawing.theme import load_theme

    format_of(output)  # A wrong name is refused before the graph is read.
    graph = reader.load(path)
    refuse_to_overwrite(output, [path, graph.file.name])
    stored = graph.workspace.pass_name if graph.workspace else None
    pass_name = shared.implied_pass(pass_name, options, otherwise=stored)
    result = check(graph, pass_name, **options).result if pass_name else None
    save_picture(replace(graph.pictures, theme=load_theme(theme)).with_chart(result), output)
