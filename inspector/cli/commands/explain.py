"""`graph-inspector explain`."""

from __future__ import annotations

import difflib

import click

from inspector.cli.output import printed_page
from inspector.errors import OptionError
from inspector.passes.registry import codes
from inspector.report.exhibits import columns
from inspector.report.text import write_code


@click.command("explain")
@click.argument("name", metavar="[CODE]", required=False)
def command(name: str | None) -> None:
    """Explain a finding's code, or list the codes."""
    if name is not None and name not in codes():
        containing = [code for code in codes() if name in code]
        close = containing[:3] or difflib.get_close_matches(name, codes(), n=2)
        hint = (
            f"Did you mean {' or '.join(close)}?"
            if close
            else "Run `graph-inspector explain` to list the codes."
        )
        raise OptionError(f"there is no code `{name}`. {hint}")
    with printed_page() as page:
        if name:
            write_code(page, codes()[name])
        else:
            for line in columns([(c.name, c.title) for c in codes().values()], limit=len(codes())):
                page.line(line)
