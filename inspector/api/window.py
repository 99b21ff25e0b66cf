"""`show`. The window runs in a process of its own, so no Qt is loaded into the caller's."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from inspector.api.graph import Graph, graph_for
from inspector.api.options import options_for
from inspector.errors import InspectorError
from inspector.model.document import given_options
from inspector.passes.findings import FileInMemory, Options


def show(model: Any, pass_name: str | None = None, **options: Any) -> None:
    """Open the window on a `Graph`, or on anything that `load` takes, until it is closed."""
    from tempfile import TemporaryDirectory

    given = options_for(pass_name or "batch", options)
    graph = graph_for(model, given)
    with TemporaryDirectory() as folder:
        _open_window(graph, pass_name, _with_files_saved(given, Path(folder)))


def _with_files_saved(options: Options, folder: Path) -> Options:
    saved = dict(options)
    for name, value in options.items():
        if isinstance(value, FileInMemory):
            (folder / name).write_bytes(value.content)
            saved[name] = str(folder / name)
    return saved


def _open_window(graph: Graph, pass_name: str | None, options: Options) -> None:
    import subprocess

    flags = list(_flags(options))
    flags += _flags({"run": pass_name, "module": graph.requested_module})
    flags += _flags({f"max-{name}": limit for name, limit in asdict(graph.limits).items()})
    name, content = graph.source
    command = [sys.executable, "-m", "inspector", "open", *flags, "--", "-" if content else name]
    ended = subprocess.run(command, input=content or b"", stderr=subprocess.PIPE, check=False)
    if ended.returncode:
        errors = ended.stderr.decode(errors="replace").strip()
        raise InspectorError(errors.removeprefix("graph-inspector: ") or "the window was killed.")


def _flags(options: Options) -> Iterator[str]:
    for name, value in given_options(options).items():
        values = value if isinstance(value, tuple) else (value,)
        yield from (f"--{name}" if item is True else f"--{name}={item}" for item in values)
