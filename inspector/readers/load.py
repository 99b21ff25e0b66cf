"""Reads a path, bytes or text into a `File`, whatever its format."""

from __future__ import annotations

import gc
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from inspector.errors import OptionError, ReadError
from inspector.files.text import decode, encoding_of
from inspector.files.wire import Buffer
from inspector.graph.ir import File, Module, Problem
from inspector.limits import DEFAULT_LIMITS, Limits
from inspector.progress import Progress, silent
from inspector.readers.folder import describe, graph_file, is_folder, list_folder
from inspector.readers.format import formats
from inspector.readers.sniffing import detect_format
from inspector.readers.unpacking import decompress, read_path
from inspector.readers.unsupported import raise_if_unsupported
from inspector.readers.unwrapping import unwrap

_START_OF_TEXT = 1 << 16


def load(path: str | Path, limits: Limits = DEFAULT_LIMITS, progress: Progress = silent) -> File:
    """Read a file, or standard input if `path` is `-`. For a folder, see `folder.py`."""
    path = graph_file(path)
    name = "<stdin>" if str(path) == "-" else str(path)
    with _reading(name):
        if is_folder(path):
            raise ReadError(
                f"{path} is a folder, with these modules:\n{describe(list_folder(path))}"
            )
        return load_bytes(read_path(path, limits), name, limits, progress)


def load_bytes(
    data: Buffer,
    name: str = "<bytes>",
    limits: Limits = DEFAULT_LIMITS,
    progress: Progress = silent,
) -> File:
    with _reading(name):
        unpacked = decompress(data, name, limits, progress)
        file = _read_bytes(unpacked.data, name, limits, progress)
    file.notes[:0] = unpacked.notes
    if file.is_listing and file.content is None and isinstance(unpacked.data, bytes):
        file.content = unpacked.data
    if unpacked.is_cut_short:
        for module in file.modules:
            if all(problem.code != "file-cut-short" for problem in module.problems):
                module.problems.append(
                    Problem("file-cut-short", "The compressed data is truncated.")
                )
    return file


def load_text(
    text: str, name: str = "<text>", limits: Limits = DEFAULT_LIMITS, progress: Progress = silent
) -> File:
    """Read text as `decode` gives it: with no byte order mark, and with `\\n` after each line."""
    limits.check("bytes", len(text))
    with _reading(name), _naming_unsupported(text[:_START_OF_TEXT].encode(errors="replace"), name):
        text, notes = unwrap(text)
        if (detected := detect_format(text)) is None:
            raise _no_graph(name) if text and not text.isspace() else ReadError(f"{name} is empty.")
        file = detected.format.read_text(text, name, limits, progress)
    file.notes[:0] = notes
    if file.is_listing and file.content is None:
        file.content = text.encode(errors="replace")
    return file


def pick_module(file: File, wanted: str | None = None) -> Module:
    """The module of that name, or that number from 1. By default, the first that has ops."""
    modules = file.modules
    if wanted is None:
        return next((module for module in modules if module.opcodes), modules[0])
    if named := [module for module in modules if module.name == wanted.lstrip("@%")]:
        return named[0]
    if re.fullmatch(r"[0-9]{1,9}", wanted) and 1 <= int(wanted) <= len(modules):
        return modules[int(wanted) - 1]
    listed = ", ".join(f"{number} ({m.name})" for number, m in enumerate(modules[:20], 1))
    more = f" and {len(modules) - 20} more" if len(modules) > 20 else ""
    raise OptionError(f"{file.name} has no module `{wanted}`. It has {listed}{more}.")


def _read_bytes(data: Buffer, name: str, limits: Limits, progress: Progress) -> File:
    with _naming_unsupported(data, name):
        for format_ in formats():
            if format_.is_binary and format_.is_binary(data):
                return format_.read_binary(data, name, limits, progress)
        if "\0" in (start := decode(data[:_START_OF_TEXT])):
            # It is binary, unless it is a graph with a stray NUL. An archive may hold a graph too.
            raise_if_unsupported(data, name)
            if detect_format(start) is None:
                raise _no_graph(name)
        limits.check("bytes", len(data))
        file = load_text(text := decode(data), name, limits, progress)
    if not (encoding := encoding_of(data)).startswith("utf-8"):
        file.notes.insert(0, f"Decoded from {encoding.upper()}.")
    elif encoding != "utf-8" or data.find(b"\r") >= 0 or "\ufffd" in text:
        file.original = bytes(data)
    return file


def _no_graph(name: str) -> ReadError:
    *others, last = (format_.title for format_ in formats())
    return ReadError(
        f"{name} holds no graph. Graph Inspector reads {', '.join(others)} and {last}."
    )


@contextmanager
def _naming_unsupported(data: Buffer, name: str) -> Iterator[None]:
    """If reading fails on a known but unsupported format, name that format instead."""
    try:
        yield
    except ReadError:
        raise_if_unsupported(data, name)
        raise


@contextmanager
def _reading(name: str) -> Iterator[None]:
    # Reading makes millions of objects and no garbage, so looking for cycles only wastes time.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
        # This moves them to the oldest generation at once. Left frozen, neither they nor the
        # caller's own objects would ever be collected.
        gc.freeze()
        gc.unfreeze()
    except MemoryError:
        raise ReadError(f"there is not enough memory to read {name}.") from None
    except RecursionError:
        raise ReadError(f"{name} is nested too deeply to be read.") from None
    finally:
        if was_collecting:
            gc.enable()
