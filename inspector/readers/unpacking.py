"""Reads files and pipes, and decompresses them."""

from __future__ import annotations

import io
import mmap
import os
import stat
import sys
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

from inspector.errors import ReadError
from inspector.files.wire import Buffer
from inspector.limits import Limits
from inspector.progress import Progress

_CHUNK = 1 << 20
_MAPPED_FROM = 64 << 20
"""A smaller file is copied, since a mapped one must not shrink while it is open."""
_MOST_LAYERS = 3
_COMPRESSIONS = (
    (b"\x1f\x8b", "gzip", "gzip"),
    (b"\xfd7zXZ\x00", "xz", "lzma"),
    (tuple(b"BZh%d1AY&SY" % level for level in range(1, 10)), "bzip2", "bz2"),
)
"""How each starts, its name, and the standard module that opens it."""


def read_path(path: str | Path, limits: Limits) -> Buffer:
    """The bytes of a file or a pipe. `-` is standard input."""
    try:
        if str(path) == "-":
            if sys.stdin is None:
                raise ReadError("standard input is closed.")
            return _read_stream(sys.stdin.buffer, limits)
        with Path(path).open("rb") as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode):
                return _read_stream(file, limits)
            if status.st_size < _MAPPED_FROM:
                return file.read()
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    except FileNotFoundError as error:
        raise ReadError(f"{path} does not exist.") from error
    except OSError as error:
        raise ReadError(f"{path} cannot be read: {error.strerror or error}.") from error


def _read_stream(stream: Any, limits: Limits) -> bytes:
    whole = io.BytesIO()
    while chunk := stream.read(_CHUNK):
        limits.check("bytes", whole.tell() + len(chunk))
        whole.write(chunk)
    return whole.getvalue()


@dataclass(slots=True)
class Unpacked:
    """Decompressed bytes, with a note of each compression that was undone."""

    data: Buffer
    notes: list[str] = field(default_factory=list)
    is_cut_short: bool = False


def decompress(data: Buffer, name: str, limits: Limits, progress: Progress) -> Unpacked:
    unpacked = Unpacked(data)
    for _ in range(_MOST_LAYERS):
        head = unpacked.data[:16]
        found = [compression for compression in _COMPRESSIONS if head.startswith(compression[0])]
        if not found:
            break
        _, title, module = found[0]
        # Measuring first costs a second pass, but a small file that unpacks to gigabytes is then
        # refused without any of it being kept.
        size = 0
        for chunk in _chunks(unpacked, name, title, module, progress):
            limits.check("bytes", size := size + len(chunk))
        unpacked.data = b"".join(_chunks(unpacked, name, title, module, progress))
        unpacked.notes.append(f"Decompressed from {title}.")
        if unpacked.is_cut_short and not size:
            raise ReadError(f"{name} is compressed with {title}, but it is truncated.")
    return unpacked


def _chunks(
    packed: Unpacked, name: str, title: str, module: str, progress: Progress
) -> Iterator[bytes]:
    library: Any = import_module(module)
    source = io.BytesIO(packed.data) if isinstance(packed.data, bytes) else packed.data
    source.seek(0)
    try:
        with library.open(source) as stream:
            while chunk := stream.read1(_CHUNK):
                progress("Decompressing", source.tell() / len(packed.data))
                yield chunk
    except EOFError:
        packed.is_cut_short = True
    except (OSError, zlib.error, getattr(library, "LZMAError", OSError)) as error:
        raise ReadError(f"{name} is compressed with {title}, but it is damaged.") from error
