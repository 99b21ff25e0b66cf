"""Reads the tables of a flatbuffer, and checks every offset.

The `flatbuffers` package checks none, and takes several times as long for each field.
"""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import Any, TypeVar

from inspector.files.wire import Buffer

T = TypeVar("T")

_UNSIGNED = struct.Struct("<I").unpack_from
_SIGNED = struct.Struct("<i").unpack_from


class DamagedError(Exception):
    """An offset or an index in the file leads nowhere."""


class FlatTable:
    """One table. A field is named by its slot, and the type of a number by `struct`'s code."""

    __slots__ = ("_fields", "_vtables", "data", "position")

    def __init__(self, data: Buffer, reference: int, vtables: dict[int, dict[int, int]]) -> None:
        """`reference` is where the table's offset is stored. All tables share `vtables`."""
        self.data, self._vtables = data, vtables
        try:
            self.position: int = reference + _UNSIGNED(data, reference)[0]
            vtable = self.position - _SIGNED(data, self.position)[0]
        except struct.error:
            raise DamagedError from None
        if vtable not in vtables:
            (size,) = self._unpack("H", 1, vtable)
            offsets = self._unpack("H", size // 2, vtable)[2:]
            vtables[vtable] = {slot: offset for slot, offset in enumerate(offsets) if offset}
        self._fields = vtables[vtable]

    def slots(self) -> list[int]:
        """The slots of the fields that are present."""
        return list(self._fields)

    def number(self, slot: int, code: str = "I") -> int:
        """A number, which is 0 if it is absent."""
        if slot not in self._fields:
            return 0
        number: int = self._unpack(code, 1, self.position + self._fields[slot])[0]
        return number

    def numbers(self, slot: int, code: str = "i") -> tuple[Any, ...]:
        start, count = self._vector(slot)
        return self._unpack(code, count, start)

    def bytes(self, slot: int, most: int | None = None) -> bytes:
        """A vector of bytes, or only the start of it."""
        start, count = self._vector(slot)
        return self.data[start : start + (count if most is None else min(count, most))]

    def text(self, slot: int) -> str:
        return self.bytes(slot).decode(errors="replace")

    def table(self, slot: int) -> FlatTable | None:
        if slot not in self._fields:
            return None
        return FlatTable(self.data, self.position + self._fields[slot], self._vtables)

    def tables(self, slot: int) -> list[FlatTable]:
        start, count = self._vector(slot)
        return [
            FlatTable(self.data, at, self._vtables) for at in range(start, start + 4 * count, 4)
        ]

    def length(self, slot: int) -> int:
        return self._vector(slot)[1]

    def declared_vector(self, slot: int) -> tuple[int, int]:
        """Where a vector's elements start and how many there are, even if the data ends sooner."""
        if slot not in self._fields:
            return 0, 0
        start = self.position + self._fields[slot]
        try:
            start += _UNSIGNED(self.data, start)[0]
            return start + 4, _UNSIGNED(self.data, start)[0]
        except struct.error:
            raise DamagedError from None

    def _vector(self, slot: int) -> tuple[int, int]:
        start, count = self.declared_vector(slot)
        if start + count > len(self.data):
            raise DamagedError
        return start, count

    def _unpack(self, code: str, count: int, start: int) -> tuple[Any, ...]:
        if start < 0:
            raise DamagedError
        try:
            return struct.unpack_from(f"<{count}{code}", self.data, start)
        except struct.error:
            raise DamagedError from None


def item(items: Sequence[T], index: int) -> T:
    """The item at an index that the file gives."""
    if not 0 <= index < len(items):
        raise DamagedError
    return items[index]
