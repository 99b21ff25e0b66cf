"""Reads the tables of a flatbuffer, and checks every offset.

The `flatbuffers` package checks none, and takes several times as long for each field.
"""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import Any, TypeVar

from inspector.files.wire import Buffer

T = TypeVar("T")

_READ = {code: struct.Struct(f"<{code}").unpack_from for code in "bBHiIQ"}
_UNSIGNED, _SIGNED = _READ["I"], _READ["i"]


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
            self._fields = vtables.get(vtable) or vtables.setdefault(vtable, _offsets(data, vtable))
        except struct.error:
            raise DamagedError from None

    def slots(self) -> list[int]:
        """The slots of the fields that are present."""
        return list(self._fields)

    def number(self, slot: int, code: str = "I") -> int:
        """A number, which is 0 if it is absent."""
        if slot not in self._fields:
            return 0
        try:
            number: int = _READ[code](self.data, self.position + self._fields[slot])[0]
        except struct.error:
            raise DamagedError from None
        return number

    def numbers(self, slot: int, code: str = "i") -> tuple[Any, ...]:
        start, count = self.vector(slot)
        try:
            return struct.unpack_from(f"<{count}{code}", self.data, start)
        except struct.error:
            raise DamagedError from None

    def bytes(self, slot: int, most: int | None = None) -> bytes:
        """A vector of bytes, or only the start of it."""
        start, count = self.vector(slot)
        if start + count > len(self.data):
            raise DamagedError
        return self.data[start : start + (count if most is None else min(count, most))]

    def text(self, slot: int) -> str:
        return self.bytes(slot).decode(errors="replace")

    def table(self, slot: int) -> FlatTable | None:
        if slot not in self._fields:
            return None
        return FlatTable(self.data, self.position + self._fields[slot], self._vtables)

    def tables(self, slot: int) -> list[FlatTable]:
        start, count = self.vector(slot)
        return [
            FlatTable(self.data, at, self._vtables) for at in range(start, start + 4 * count, 4)
        ]

    def table_at(self, slot: int, index: int) -> FlatTable | None:
        """One of a vector's tables. None if it has no such index."""
        start, count = self.vector(slot)
        return (
            FlatTable(self.data, start + 4 * index, self._vtables) if 0 <= index < count else None
        )

    def length(self, slot: int) -> int:
        """That of a vector of tables or of numbers, which take at least four bytes each."""
        start, count = self.vector(slot)
        if start + 4 * count > len(self.data):
            raise DamagedError
        return count

    def vector(self, slot: int) -> tuple[int, int]:
        """Where a vector's elements start and how many there are, even if the data ends sooner."""
        if slot not in self._fields:
            return 0, 0
        start = self.position + self._fields[slot]
        try:
            start += _UNSIGNED(self.data, start)[0]
            return start + 4, _UNSIGNED(self.data, start)[0]
        except struct.error:
            raise DamagedError from None


def _offsets(data: Buffer, vtable: int) -> dict[int, int]:
    """By slot, where each field that is present lies in its table."""
    if vtable < 0:
        raise DamagedError
    offsets = struct.unpack_from(f"<{_READ['H'](data, vtable)[0] // 2}H", data, vtable)[2:]
    return {slot: offset for slot, offset in enumerate(offsets) if offset}


def item(items: Sequence[T], index: int) -> T:
    """The item at an index that the file gives."""
    if not 0 <= index < len(items):
        raise DamagedError
    return items[index]
