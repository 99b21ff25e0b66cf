"""`graph-inspector example`."""

from __future__ import annotations

from pathlib import Path

import click

from inspector.api import check, load
from inspector.cli.output import printed_page
from inspector.errors import OptionError
from inspector.files.bundled import Example, examples
from inspector.report.text import write_check

PICTURE = Path("graph-inspector-example.svg")


@click.command("example")
@click.argument("name", required=False)
@click.option("--list", "as_list", is_flag=True, help="List the examples and where they are.")
def command(name: str | None, as_list: bool) -> int:
    """Open a built-in example and run its pass.

    If there is no display, print its report and write its picture instead.
    """
    from inspector.ui.launch import has_display, launch

    if as_list:
        with printed_page() as page:
            width = max(len(example.path.stem) for example in examples()) + 2
            for example in examples():
                page.paragraph(example.teaches, example.path.stem.ljust(width), bold=True)
            page.gap()
            page.line(f"The files are in {examples()[0].path.parent}")
        return 0
    chosen = next((e for e in examples() if name in (None, e.path.stem, e.path.name)), None)
    if chosen is None:
        raise OptionError(
            f"there is no example `{name}`. Run `graph-inspector example --list` to see their "
            "names."
        )
    if has_display():
        return launch([str(chosen.path)], pass_name=chosen.pass_name, options=chosen.options)
    _show_without_display(chosen)
    return 0


def _show_without_display(example: Example) -> None:
    from inspector.ui.exporting.picture_files import save_picture

    graph = load(example.path)
    result = check(graph, example.pass_name, **example.options).result
    save_picture(graph.pictures.overview(result), PICTURE)
    with printed_page() as page:
        write_check(page, graph.file, result)
        page.gap()
        page.paragraph(
            "No window was opened, because there is no display: neither DISPLAY nor "
            f"WAYLAND_DISPLAY is set. The picture is in {PICTURE.resolve()}"
        )
