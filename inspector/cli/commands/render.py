"""`graph-inspector render`."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import click

from inspector.api import check
from inspector.cli import options as shared
from inspector.files.saving import refuse_to_overwrite, save
from inspector.passes.findings import Options
from inspector.ui.exporting.picture_files import FORMATS, format_of


@click.command("render")
@click.argument("path", metavar="FILE")
@shared.output_option(
    f"The file to write. Its name ends in one of {', '.join(FORMATS)}. Use `-` for standard output."
)
@click.option(
    "--format",
    "format_name",
    type=click.Choice([suffix.removeprefix(".") for suffix in FORMATS]),
    help="The picture's format, if OUT has no extension. The default for standard output is SVG.",
)
@shared.run_option
@click.option(
    "--theme",
    type=click.Choice(["light", "dark"]),
    default="light",
    help="The colours. The light theme has a white background.",
)
@click.option("--transparent", is_flag=True, help="Leave out the background.")
@click.option("--title", help="The title. The default is the file's name and the pass's verdict.")
@click.option("--no-title", is_flag=True, help="Leave out the title.")
@click.option("--left-to-right", is_flag=True, help="Lay the graph out across the page.")
@shared.pass_options
@shared.read_options
def command(
    path: str,
    output: Path,
    format_name: str | None,
    pass_name: str | None,
    theme: str,
    transparent: bool,
    title: str | None,
    no_title: bool,
    left_to_right: bool,
    options: Options,
    reader: shared.ReadOptions,
) -> None:
    """Draw the graph, with its legend. Needs no display."""
    from inspector.drawing.style import PictureStyle

    # A wrong name is refused before the graph is read.
    format_ = FORMATS[f".{format_name}"] if format_name else format_of(output)
    graph = reader.load(path)
    refuse_to_overwrite(output, [path, graph.file.name])
    stored = graph.workspace.pass_name if graph.workspace else None
    pass_name = shared.implied_pass(pass_name, options, otherwise=stored)
    result = check(graph, pass_name, **options).result if pass_name else None
    picture = replace(graph.pictures, left_to_right=left_to_right).with_chart(result)
    style = PictureStyle(theme, transparent, "" if no_title else title)
    save(output, format_.encode(style.apply(picture)))
