"""The command `graph-inspector`. Each module of `commands` is one subcommand.

The imports are inside the functions, so that Ctrl+C is handled while they run too.
"""

from __future__ import annotations

import gc
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

WRONG_CALL = 2
INTERRUPTED = 130


def main() -> NoReturn:
    try:
        _prepare_process()
        status = run(sys.argv[1:])
    except KeyboardInterrupt:
        status = INTERRUPTED
    gc.freeze()  # Or leaving would search a large graph for cycles.
    sys.exit(status)


def run(arguments: Sequence[str]) -> int:
    """Run a command line and return its exit status. Whatever goes wrong is one message."""
    import click

    from inspector.cli.output import print_error
    from inspector.cli.root import root
    from inspector.errors import explain

    try:
        status: int | None = root.main(list(arguments), "graph-inspector", standalone_mode=False)
    except click.ClickException as error:
        message = " ".join(error.format_message().split())
        print_error(f"{message}{'' if message.endswith(('.', '?', ')')) else '.'} See --help.")
    except click.Abort:
        return INTERRUPTED
    except Exception as error:
        print_error(explain(error))
    else:
        return status or 0
    return WRONG_CALL


def _prepare_process() -> None:
    from inspector.model.document import tune_garbage_collector

    tune_garbage_collector()
    if sys.argv[1:2] == ["check"]:
        gc.disable()  # It needs nearly all that it makes until it ends.
    # We do no linear algebra, and numpy's threads for it spin on every core as they start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
