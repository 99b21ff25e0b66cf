"""Finds the programs in a `.pt2` archive. A weight is read only if a pass asks for it."""

from __future__ import annotations

import io
import json
import math
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from inspector.errors import ReadError
from inspector.files.wire import Buffer
from inspector.graph.attributes import MAX_LITERAL_ELEMENTS, Literal, Number
from inspector.graph.types import element_bits
from inspector.limits import Limits
from inspector.ops.values import AbstractValue
from inspector.progress import Progress
from inspector.readers.literals import stored_literal, unpack
from inspector.readers.pytorch.serialized import SchemaError, member, read_program, tensor_type
from inspector.readers.pytorch.syntax import FxProgram, Placeholder

_PROGRAM = re.compile(r"(?P<root>.*/)?(?:models/(?P<name>[^/]+)|serialized_exported_program)\.json")
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, OverflowError)
"""`zipfile` raises `RuntimeError` for a member that is encrypted or packed in a newer way."""


class _BufferFile(io.RawIOBase):
    """A file over bytes or a mapping, without copying them. `mmap` alone is not `seekable`."""

    def __init__(self, data: Buffer) -> None:
        self._data, self._position = data, 0

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max((0, self._position, len(self._data))[whence] + offset, 0)
        return self._position

    def read(self, size: int = -1) -> bytes:
        chunk = self._data[self._position : None if size < 0 else self._position + size]
        self._position += len(chunk)
        return chunk


class ProgramArchive:
    """A `.pt2` file, in the layout of PyTorch 2.8 and later or in the earlier one."""

    def __init__(self, data: Buffer, name: str, limits: Limits, progress: Progress) -> None:
        self._name, self._limits, self._progress = name, limits, progress
        self._unpacked = 0
        try:
            self._zip = zipfile.ZipFile(_BufferFile(data))
        except _ZIP_ERRORS as error:
            raise self._damaged() from error
        self._members = {info.filename: info for info in self._zip.infolist()}
        # If its own directory is cut off, `zipfile` finds that of a checkpoint inside it.
        if all(info.header_offset for info in self._members.values()):
            raise self._damaged()

    def programs(self) -> Iterator[FxProgram]:
        found = list(filter(None, map(_PROGRAM.fullmatch, self._members)))
        if not found:
            raise ReadError(
                f"{self._name} is a `.pt2` archive with no exported program, such as AOTInductor "
                "makes. Save the program itself with `torch.export.save(program, 'model.pt2')`."
            )
        for path in found:
            root, name = path["root"] or "", path["name"] or "model"
            program = read_program(self._json(path[0]), name, self._limits, self._progress)
            stored: dict[str, tuple[str, Any]] = {}
            for kind in ("weights", "constants"):
                folder = f"{root}data/{kind}/"
                if (config := f"{folder}{name}_{kind}_config.json") in self._members:
                    entries = member(self._json(config), "config", dict)
                    stored |= {key: (folder, entry) for key, entry in entries.items()}
            for each in program.graph.placeholders:
                if each.path in stored and (type_ := program.graph.types.get(each.name)):
                    each.literal = self._literal(each, type_, *stored[each.path])
            yield program

    def _damaged(self) -> ReadError:
        return ReadError(
            f"{self._name} is a `.pt2` archive, but it is truncated or damaged. Copy or export it "
            "again."
        )

    def _read(self, info: zipfile.ZipInfo, size: int) -> bytes:
        """Other methods of packing cannot be stopped at a size, and PyTorch uses none."""
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise zipfile.BadZipFile
        with self._zip.open(info) as stream:
            return stream.read(size)

    def _json(self, path: str) -> object:
        info = self._members[path]
        self._unpacked += info.file_size
        self._limits.check("bytes", self._unpacked)
        try:
            return json.loads(self._read(info, info.file_size))
        except _ZIP_ERRORS as error:
            raise self._damaged() from error

    def _literal(
        self, placeholder: Placeholder, type_: AbstractValue, folder: str, entry: object
    ) -> Literal | None:
        info = self._members.get(folder + member(entry, "path_name", str))
        if info is None or member(entry, "use_pickle", bool):
            return None
        meta = member(entry, "tensor_meta", dict)
        shape = [size for size in type_.shape or () if isinstance(size, int) and size]
        if tensor_type(meta) != type_.with_shape(shape):
            return None
        load = partial(self._elements, info, meta, type_.dtype, shape)
        if placeholder.role == "constant":
            return stored_literal(shape, load)
        return Literal("{…}", load)  # A weight is shown by its name, so it need not be read yet.

    def _elements(
        self, info: zipfile.ZipInfo, meta: object, dtype: str, shape: list[int]
    ) -> Sequence[Number] | None:
        """A member holds a whole storage, in which the tensor lies by its strides."""
        try:
            steps = [member(each, "as_int", int) for each in member(meta, "strides", list)]
            offsets = [member(member(meta, "storage_offset", dict), "as_int", int)]
        except SchemaError:
            return None
        axes = list(zip(shape, steps, strict=False))
        count = 1 + offsets[0] + sum((size - 1) * step for size, step in axes)
        is_small = max(count, math.prod(shape)) <= MAX_LITERAL_ELEMENTS
        if len(steps) != len(shape) or min(steps + offsets) < 0 or not is_small:
            return None
        try:
            data = self._read(info, count * element_bits(dtype) // 8)
        except _ZIP_ERRORS:
            return None
        for size, step in axes:
            offsets = [start + index * step for start in offsets for index in range(size)]
        storage = unpack(data, dtype, count)
        return storage and [storage[offset] for offset in offsets]
