"""Steps over a binary protobuf's fields without parsing them, and without importing protobuf."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from mmap import mmap
from typing import NamedTuple, TypeAlias

Buffer: TypeAlias = bytes | mmap
"""A file's bytes. One on disk is mapped, so only the parts that a reader touches are loaded."""

_VARINT, _DELIMITED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}
_FIELDS_SEARCHED = 32


class Span(NamedTuple):
    """Where a field's contents are. In a file that is cut short, `stop` may be past the end."""

    start: int
    stop: int


def fields(data: Buffer, message: Span) -> Iterator[tuple[int, bool, Span]]:
    """Yield each field's number, whether it has a length, and its span, up to the first fault."""
    position, stop = message.start, min(message.stop, len(data))
    while position < stop:
        # Most fields have a tag and a length of one byte each, and a large graph has very many.
        first, second = data[position], data[position + 1] if position + 1 < stop else 0x80
        if first & 0x87 == _DELIMITED and first > 7 and second < 0x80:
            yield first >> 3, True, Span(position + 2, position := position + 2 + second)
            continue
        if not (tag := _varint(data, position)):
            return
        (number, wire_type), position = divmod(tag[0], 8), tag[1]
        if wire_type in _FIXED_SIZES:
            span = Span(position, position + _FIXED_SIZES[wire_type])
        elif wire_type in (_VARINT, _DELIMITED) and (varint := _varint(data, position)):
            value, end = varint
            span = Span(position, end) if wire_type == _VARINT else Span(end, end + value)
        else:
            return
        if number == 0:
            return
        yield number, wire_type == _DELIMITED, span
        position = span.stop


def find(data: Buffer, message: Span, *path: int) -> Span | None:
    """Follow field numbers down to a message or a string. Only the first few fields are tried."""
    for wanted in path:
        first = islice(fields(data, message), _FIELDS_SEARCHED)
        spans = (span for number, has_length, span in first if has_length and number == wanted)
        if (found := next(spans, None)) is None:
            return None
        message = found
    return message


def end_of_whole_fields(data: Buffer, start: int) -> int:
    """Where the fields from `start` on end, less one that the data cuts short."""
    stops = (span.stop for _, _, span in fields(data, Span(start, len(data))))
    return max((stop for stop in stops if stop <= len(data)), default=start)


def word(data: Buffer, message: Span, *path: int) -> bytes:
    """The short string that `find` leads to; empty if there is none."""
    span = find(data, message, *path)
    return data[span.start : span.stop] if span and span.stop - span.start < 100 else b""


def _varint(data: Buffer, start: int) -> tuple[int, int] | None:
    value = 0
    for index, byte in enumerate(data[start : start + 10]):
        value |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return value, start + index + 1
    return None
