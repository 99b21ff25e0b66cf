"""Reads bytecode into a `File`, whose listing is the text that jaxlib prints."""

from __future__ import annotations

from inspector.errors import ReadError
from inspector.files.wire import Buffer
from inspector.graph.ir import File
from inspector.limits import Limits
from inspector.progress import Progress
from inspector.readers.bytecode import find_bytecode
from inspector.readers.bytecode.printing import print_bytecode
from inspector.readers.mlir.read import read_text


def read_binary(data: Buffer, name: str, limits: Limits, progress: Progress) -> File:
    span = find_bytecode(data)
    assert span is not None
    form = "a serialized `jax.export.Exported`" if span.start else "MLIR bytecode"
    if span.stop > len(data):
        raise ReadError(f"{name} is {form}, but it is truncated.")
    progress("Decoding with jaxlib", 0)
    text = print_bytecode(data[span.start : span.stop], f"{name} is {form}", limits)
    file = read_text(text, name, limits, progress)
    file.is_listing = True
    file.notes.append(f"Decoded from {form} by jaxlib.")
    return file
