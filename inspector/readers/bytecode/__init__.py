"""MLIR bytecode, StableHLO portable artifacts and a serialized `jax.export.Exported`.

jaxlib, which is optional, prints them as MLIR text in a child process, and that text is read.
"""

from __future__ import annotations

from inspector.files.flatbuffer import DamagedError, FlatTable
from inspector.files.wire import Buffer, Span
from inspector.readers.format import Format

_MAGIC = b"ML\xefR"
_ARTIFACT_SLOT = 13
"""The field of an `Exported`, which is a flatbuffer, that holds the artifact."""


def find_bytecode(data: Buffer) -> Span | None:
    """The file itself, or the artifact in an `Exported`. It may end past a file that is cut."""
    if data[: len(_MAGIC)] == _MAGIC:
        return Span(0, len(data))
    try:
        start, length = FlatTable(data, 0, {}).vector(_ARTIFACT_SLOT)
    except DamagedError:
        return None
    return Span(start, start + length) if data[start : start + len(_MAGIC)] == _MAGIC else None


FORMAT = Format(__name__, "MLIR bytecode", is_binary=lambda data: find_bytecode(data) is not None)
