"""Prints results to standard output, and errors to standard error."""

from __future__ import annotations

import json
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from inspector.errors import InspectorError
from inspector.passes.findings import Verdict
from inspector.passes.result import Json
from inspector.report.page import TextPage
from inspector.wording import printable

STATUS_OF_VERDICT = {Verdict.ACCEPTED: 0, Verdict.REJECTED: 1, Verdict.UNDECIDED: 3}

_MAX_WIDTH = 100


def print_error(message: str) -> None:
    escaped = "\n".join(map(printable, message.split("\n")))
    click.echo(f"graph-inspector: {escaped}", err=True)


def print_json(data: Json) -> None:
    _print(json.dumps(data))


@contextmanager
def printed_page(to_errors: bool = False) -> Iterator[TextPage]:
    """Yield a page, and then print it. Click drops the colours if the output is no terminal."""
    width = min(shutil.get_terminal_size((_MAX_WIDTH, 0)).columns, _MAX_WIDTH)
    page = TextPage(styled=not os.environ.get("NO_COLOR"), width=width)
    yield page
    if to_errors:
        click.echo(str(page), err=True)
    else:
        _print(str(page))


def _print(text: str) -> None:
    """Print. A reader that stops early, as `head` does, must not change the exit status."""
    try:
        click.echo(text)
    except OSError as error:
        # Python would try again to write what is left in the buffer as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise InspectorError(f"the output cannot be written: {error.strerror}.") from None
