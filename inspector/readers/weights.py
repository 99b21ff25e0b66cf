"""Copies a binary proto without its weights, whose bytes are stepped over and never loaded.

Each tensor that is emptied keeps a bookmark of where it lies, so that it can be put back.
"""

from __future__ import annotations

import mmap
import struct
from collections.abc import Container, Iterator, Mapping
from typing import NamedTuple

from inspector.files import wire
from inspector.files.wire import Buffer
from inspector.limits import Limits

_MOST_BYTES_KEPT = 8 << 10
"""Enough for any vector of sizes, and for a small mask."""
BOOKMARK, _SPAN = 1 << 28, struct.Struct("<QQ")
"""A field that no tensor has, which protobuf carries along unread, and what it holds."""


class TensorPaths(NamedTuple):
    """Where a format's messages hold tensors. The message of a tensor is called `tensor`."""

    inner: Mapping[str, Mapping[int, str]]
    """By message, the fields that may lead to a tensor."""
    dropped: Mapping[str, Container[int]]
    """By message, the fields of data, and any others that are large and not needed."""
    divisible: Container[str]
    """The messages whose whole fields are kept if the file breaks off inside them."""


class WeightStripper:
    """Copies a model's bytes, leaving out the data of each large tensor."""

    def __init__(self, data: Buffer, paths: TensorPaths, limits: Limits) -> None:
        self._data = data
        self._paths = paths
        self._limits = limits
        self._kept = 0
        self.is_cut_short = False

    def stripped(self, outermost: str) -> bytes:
        return b"".join(self._pieces(wire.Span(0, len(self._data)), outermost, 0))

    def _pieces(self, message: wire.Span, name: str, depth: int) -> Iterator[bytes]:
        self._limits.check("nesting", depth)
        inners, dropped = self._paths.inner[name], self._paths.dropped.get(name, ())
        stop = min(message.stop, len(self._data))
        unchanged = position = (
            message.start
        )  # The fields between these two are copied in one piece.
        for number, has_length, span in wire.fields(self._data, message):
            inner = inners.get(number) if has_length else None
            if span.stop > stop and inner not in self._paths.divisible:
                break
            if inner and (span.stop - span.start > _MOST_BYTES_KEPT or span.stop > stop):
                yield self._copy(unchanged, position)
                contents = b"".join(self._pieces(span, inner, depth + 1))
                if inner == "tensor":
                    contents = _header(BOOKMARK, _SPAN.size) + _SPAN.pack(*span) + contents
                yield _header(number, len(contents)) + contents
                unchanged = span.stop
            elif number in dropped:
                yield self._copy(unchanged, position)
                self._release_pages()
                unchanged = span.stop
            position = span.stop
        yield self._copy(unchanged, position)
        self.is_cut_short |= position != message.stop

    def _copy(self, start: int, stop: int) -> bytes:
        self._kept += stop - start
        self._limits.check("bytes", self._kept)
        return self._data[start:stop]

    def _release_pages(self) -> None:
        """Reading one byte of a mapped file can bring in megabytes of the weights around it."""
        if isinstance(self._data, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
            self._data.madvise(mmap.MADV_DONTNEED)


def bookmark(stripped: bytes, tensor: wire.Span | None = None) -> wire.Span | None:
    """Where an emptied tensor lies in the file. None for one that was kept whole."""
    for number, _, (start, stop) in wire.fields(stripped, tensor or wire.Span(0, len(stripped))):
        if number == BOOKMARK and stop - start == _SPAN.size:
            return wire.Span(*_SPAN.unpack(stripped[start:stop]))
    return None


def restored(
    stripped: bytes, data: Buffer, paths: TensorPaths, outermost: str
) -> list[bytes | wire.Span]:
    """A stripped model made whole, in pieces. A span stands for those bytes of the file."""
    pieces = list(_restored(stripped, wire.Span(0, len(stripped)), paths, outermost))
    for number, _, span in wire.fields(data, wire.Span(0, len(data))):
        if number in paths.dropped[outermost]:
            pieces += (_header(number, span.stop - span.start), span)
    return pieces


def _restored(
    stripped: bytes, message: wire.Span, paths: TensorPaths, name: str
) -> Iterator[bytes | wire.Span]:
    if name == "tensor" and (original := bookmark(stripped, message)):
        yield original
        return
    start, mark = message.start, _header(BOOKMARK, _SPAN.size)
    for number, has_length, span in wire.fields(stripped, message):
        inner = paths.inner[name].get(number) if has_length else None
        if inner and stripped.find(mark, *span) >= 0:
            pieces = list(_restored(stripped, span, paths, inner))
            sizes = (len(p) if isinstance(p, bytes) else p.stop - p.start for p in pieces)
            yield _header(number, sum(sizes))
            yield from pieces
        else:
            yield stripped[start : span.stop]
        start = span.stop


def _header(number: int, length: int) -> bytes:
    return _varint(number << 3 | 2) + _varint(length)


def _varint(number: int) -> bytes:
    groups = [number >> shift & 0x7F for shift in range(0, number.bit_length() or 1, 7)]
    return bytes([*(group | 0x80 for group in groups[:-1]), groups[-1]])
