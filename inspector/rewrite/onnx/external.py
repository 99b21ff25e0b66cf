"""ONNX's external data: weights in other files, named by paths within the model's folder."""

from __future__ import annotations

import mmap
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from inspector.files import wire
from inspector.files.saving import is_stream, refuse_to_overwrite, writing
from inspector.files.wire import Buffer
from inspector.graph.dims import ceil_div
from inspector.limits import Limits
from inspector.readers.onnx.protos import TensorProto
from inspector.readers.unpacking import read_path
from inspector.rewrite.errors import RewriteError

_CHUNK = 16 << 20
_ALIGNMENT = 64 << 10
"""Runtimes map weights into memory, from offsets that are multiples of this."""


def chunks(data: Buffer, span: wire.Span) -> Iterator[bytes]:
    """A span's bytes, in pieces, so that memory does not grow with the size of the weights."""
    for start in range(span.start, span.stop, _CHUNK):
        yield data[start : min(start + _CHUNK, span.stop)]
        if isinstance(data, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
            data.madvise(mmap.MADV_DONTNEED)


class ExternalData:
    """Reads and copies the external data of a model in one folder."""

    def __init__(self, model: Path, limits: Limits) -> None:
        self._folder = model.parent
        # In Hugging Face's cache, a model and its weights are both links into one other folder.
        self._real_folders = (_resolved(model.parent), _resolved(model).parent)
        self._limits = limits

    def files(self, tensors: Sequence[TensorProto]) -> list[Path]:
        return list(dict.fromkeys(map(self._file, tensors)))

    def loaded(self, tensor: TensorProto) -> TensorProto:
        if tensor.data_location == TensorProto.EXTERNAL:
            with self._file(tensor).open("rb") as stream:
                stream.seek(_number(tensor, "offset", 0))
                tensor.raw_data = stream.read(_number(tensor, "length", -1))
            tensor.data_location = TensorProto.DEFAULT
        return tensor

    def relocate(self, tensors: Sequence[TensorProto], output: Path, stack: ExitStack) -> list[str]:
        """Let a model at `output` find its weights. A copy is put in place when `stack` closes."""
        files = self.files(tensors)
        if not files:
            return []
        first = f"`{files[0].relative_to(self._folder)}`{' and others' if len(files) > 1 else ''}"
        if not all(file.is_file() for file in files):
            return [f"Its weights, in {first}, are not all there. Put them beside it."]
        if is_stream(output):
            return [f"Its weights stay in {first}. Put them beside it."]
        if output.parent.samefile(self._folder):
            return [f"It shares the original's weights, in {first}."]
        copy = output.with_name(f"{output.name}.data")
        refuse_to_overwrite(copy, files)
        starts = {}
        stream = stack.enter_context(writing(copy))
        for file in files:
            starts[file] = stream.seek(ceil_div(stream.tell(), _ALIGNMENT) * _ALIGNMENT)
            data = read_path(file, self._limits)
            stream.writelines(chunks(data, wire.Span(0, len(data))))
        for tensor in tensors:
            file, offset = self._file(tensor), _number(tensor, "offset", 0)
            length = _number(tensor, "length", file.stat().st_size - offset)
            entries = {"location": copy.name, "offset": starts[file] + offset, "length": length}
            del tensor.external_data[:]
            for key, value in entries.items():
                tensor.external_data.add(key=key, value=str(value))
        return [f"Its weights are copied to {copy}."]

    def _file(self, tensor: TensorProto) -> Path:
        location = Path(_entry(tensor, "location"))
        if location.anchor or ".." in location.parts or "\0" in str(location):
            raise RewriteError(f"`{tensor.name}` is kept outside the model's folder")
        file = self._folder / location
        if not any(map(_resolved(file).is_relative_to, self._real_folders)):
            raise RewriteError(
                f"`{tensor.name}` is kept in `{location}`, which links to a file outside the "
                "model's folder"
            )
        return file


def _resolved(path: Path) -> Path:
    """`Path.resolve` raises on a loop of links."""
    return Path(os.path.realpath(path))


def _entry(tensor: TensorProto, key: str) -> str:
    return next((str(entry.value) for entry in tensor.external_data if entry.key == key), "")


def _number(tensor: TensorProto, key: str, default: int) -> int:
    text = _entry(tensor, key)
    if text and not (text.isascii() and text.isdigit() and len(text) < 19):
        raise RewriteError(f"the {key} of `{tensor.name}` in its file is `{text}`, not a number")
    return int(text) if text else default
