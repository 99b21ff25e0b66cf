"""Finds the Python file that a graph names, which may have been written on another machine."""

from __future__ import annotations

import os
from collections.abc import Iterator
from itertools import takewhile
from operator import eq
from pathlib import Path, PureWindowsPath

from inspector.errors import InspectorError

MAX_SOURCE_BYTES = 2_000_000
_SKIPPED_FOLDERS = (".", "__pycache__", "node_modules")


def file_name(recorded: str) -> str:
    """The last part of a path from any system."""
    return PureWindowsPath(recorded).name


def candidates(recorded: str, beside: Path | None, picked: Path | None) -> Iterator[Path]:
    """The files that may be the recorded one, likeliest first.

    They are at the recorded path, beside the graph, and anywhere under the picked folder. Since a
    graph can name any path, only Python files count, and never one on a network share.
    """
    written = PureWindowsPath(recorded)
    if written.suffix != ".py":
        return
    parts = written.parts[1:] if written.anchor else written.parts
    tails = [Path(*parts[start:]) for start in range(len(parts))]
    own = [] if written.drive.startswith("\\") else [Path(recorded)]
    near = [folder / tail for folder in (beside, picked) if folder for tail in tails]
    yield from filter(os.path.isfile, own + near if written.anchor else near + own)
    if picked:
        found = filter(os.path.isfile, _files_named(written.name, picked))
        yield from sorted(found, key=lambda path: (-_shared_parts(path.parts, parts), path))


def read_source(path: Path) -> str:
    from importlib.util import decode_source

    try:
        if path.stat().st_size > MAX_SOURCE_BYTES:
            raise InspectorError(f"{path} is too long to show.")
        return decode_source(path.read_bytes())
    except OSError as error:
        raise InspectorError(f"{path} cannot be read: {error.strerror}.") from error
    except (SyntaxError, ValueError) as error:
        raise InspectorError(f"{path} is not Python text: {error}.") from error


def _files_named(name: str, root: Path) -> Iterator[Path]:
    for folder, inner, files in os.walk(root):
        inner[:] = [one for one in inner if not one.startswith(_SKIPPED_FOLDERS)]
        if name in files:
            yield Path(folder, name)


def _shared_parts(first: tuple[str, ...], second: tuple[str, ...]) -> int:
    """How many parts two paths end with in common."""
    return sum(takewhile(bool, map(eq, reversed(first), reversed(second))))
