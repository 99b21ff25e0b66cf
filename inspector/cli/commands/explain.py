"""`graph-inspector explain`."""

from __future__ import annotations

import click

from inspector.cli.output import printed_page
from inspector.passes.registry import code_named, codes
from inspector.report.exhibits import columns
from inspector.report.text import write_code


@click.command("explain")
@click.argument("name", metavar="[CODE]", required=False)
def command(name: str | None) -> None:
    """Explain a finding's code, or list the codes."""
    with printed_page() as page:
        if name is not None:
            write_code(page, code_named(name))
        else:
            for line in columns([(c.name, c.title) for c in codes().values()], limit=len(codes())):
                page.line(line)
