"""Turns the bytes of a text file into text."""

from __future__ import annotations

import io
import json

from inspector.files.wire import Buffer

_CHUNK = 1 << 16


def encoding_of(data: Buffer) -> str:
    """The codec's name: UTF-8, UTF-16 or UTF-32, with a byte order mark or without."""
    # Our formats start with ASCII, as JSON does, so its rule holds for all of them.
    return json.detect_encoding(data[:4])


def decode(data: Buffer, errors: str = "replace") -> str:
    """The text, with no byte order mark and with `\\n` at the end of each line."""
    if "\r" not in (text := str(data, encoding_of(data), errors)):
        return text
    # Writing text that already has `\r\n` in Windows' text mode doubles the `\r`.
    text = text.replace("\r\r\n", "\n")
    return io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)


def describe_undecodable(error: UnicodeDecodeError) -> str:
    """A clause that says where decoding failed, and what to do."""
    line = error.object[: error.start].decode(error.encoding).count("\n") + 1
    return f"line {line} is not valid {error.encoding.upper()}. Save the file as UTF-8"


def line_at(text: str, number: int) -> str:
    """One line of a text. Counting line ends in chunks avoids splitting a large text."""
    start = 0
    while start < len(text) and (ends := text.count("\n", start, start + _CHUNK)) < number - 1:
        start, number = start + _CHUNK, number - ends
    for _ in range(min(number - 1, _CHUNK)):
        start = text.find("\n", start) + 1 or len(text)
    end = text.find("\n", start)
    return text[start : end if end >= 0 else None]
