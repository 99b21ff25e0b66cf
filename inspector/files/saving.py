"""Writes a file whole or not at all, and never over one that was read."""

from __future__ import annotations

import errno
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import BinaryIO

from inspector.errors import InspectorError, OptionError

STANDARD_STREAM = "-"


def refuse_to_overwrite(path: Path, inputs: Iterable[str | Path]) -> None:
    for source in inputs:
        if STANDARD_STREAM not in (str(path), str(source)) and _is_same_file(path, source):
            raise OptionError(f"{path} is the file being read. Name another to write to.")


def is_standard_output(path: Path) -> bool:
    """Whether the path is `-`, or another name of standard output, such as `/dev/stdout`."""
    return str(path) == STANDARD_STREAM or _is_same_file(path, 1)


def is_stream(path: Path) -> bool:
    """Whether the path is a pipe, a device or standard output, which can only be written to."""
    return is_standard_output(path) or (path.exists() and not path.is_file())


def save(path: Path, content: str | bytes) -> None:
    with writing(path) as stream:
        # A file's name that is not valid Unicode may be part of the text, as a title.
        stream.write(content.encode(errors="replace") if isinstance(content, str) else content)


@contextmanager
def writing(path: Path) -> Iterator[BinaryIO]:
    """Open a path for writing. A regular file changes only if the block ends without an error."""
    opened: AbstractContextManager[BinaryIO]
    try:
        if is_standard_output(path):
            opened = _standard_output()
        elif is_stream(path):
            opened = path.open("wb")
        else:
            opened = _replacing(Path(os.path.realpath(path)))
        with opened as stream:
            yield stream
    except BrokenPipeError:
        pass  # The reader has all that it wants, as `head` does.
    except OSError as error:
        raise InspectorError(f"{path} cannot be written: {error.strerror}.") from error


def _standard_output() -> BinaryIO:
    """A stream of its own, so that a failed write leaves nothing for Python to flush at exit."""
    if sys.stdout is None:
        raise InspectorError("standard output is closed.")
    return os.fdopen(sys.stdout.fileno(), "wb", closefd=False)


@contextmanager
def _replacing(file: Path) -> Iterator[BinaryIO]:
    from tempfile import TemporaryDirectory  # Most commands write nothing.

    # Renaming would pass over a read-only file's mode, and over a loop of links.
    if os.path.lexists(file) and not os.access(file, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    # In a private folder, a new file can have the usual mode without showing what a private one
    # is about to hold.
    with TemporaryDirectory(prefix=".saving-", dir=file.parent) as folder:
        scratch = Path(folder, file.name)
        with scratch.open("wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        if file.exists():
            shutil.copymode(file, scratch)
        scratch.replace(file)


def _is_same_file(path: Path, other: str | Path | int) -> bool:
    try:
        return os.path.samefile(path, other)  # noqa: PTH121 (it takes a descriptor too)
    except OSError:
        return False
