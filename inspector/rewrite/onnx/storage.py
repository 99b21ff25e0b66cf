"""Loads a model without its weights, and saves it with them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from google.protobuf import text_format
from numpy.typing import NDArray

from inspector.files.saving import refuse_to_overwrite, writing
from inspector.files.text import decode
from inspector.files.wire import Buffer
from inspector.graph.ir import File, Op
from inspector.limits import Limits
from inspector.progress import silent
from inspector.readers import text_proto
from inspector.readers.onnx import FORMAT
from inspector.readers.onnx.protos import ModelProto, NodeProto, TensorProto
from inspector.readers.onnx.weights import MODEL, TENSOR_PATHS
from inspector.readers.unpacking import decompress, read_path
from inspector.readers.unwrapping import unwrap
from inspector.readers.weights import WeightStripper, bookmark, restored
from inspector.rewrite.onnx.external import ExternalData, chunks
from inspector.rewrite.onnx.protos import tensors


class StoredModel:
    """A model's proto, whose weights stay in the file until it is written."""

    def __init__(self, file: File, limits: Limits) -> None:
        path = Path(file.name)
        if file.content is not None or not file.is_listing:
            data: Buffer = file.text.encode() if file.content is None else file.content
        else:
            data = decompress(read_path(path, limits), str(path), limits, silent).data
        self._data = data
        self._is_binary = bool(FORMAT.is_binary and FORMAT.is_binary(data))
        self._external = ExternalData(path, limits)
        self.proto = ModelProto()
        if self._is_binary:
            self.proto.ParseFromString(WeightStripper(data, TENSOR_PATHS, limits).stripped(MODEL))
        else:
            text, _ = unwrap(decode(data))
            lines = text_proto.message_lines(text, FORMAT, str(path), limits).lines
            text_proto.merge(lines, self.proto, str(path), silent)

    def tensors_by_name(self) -> dict[str, list[TensorProto]]:
        """It holds until the proto is next edited."""
        named: dict[str, list[TensorProto]] = {}
        for tensor in tensors(self.proto):
            named.setdefault(tensor.name, []).append(tensor)
        return named

    def array(self, op: Op, named: Mapping[str, list[TensorProto]]) -> NDArray[np.generic] | None:
        """The elements of an initializer or a `Constant`, however large. None if unreadable."""
        from onnx.numpy_helper import to_array

        if isinstance(op.location, NodeProto):
            found = [a.t for a in op.location.attribute if a.HasField("t")]
        else:
            found = named.get(op.results[0].name, [])
        if len(found) != 1:
            return None
        tensor = TensorProto.FromString(self._whole(found[0]))
        try:
            return to_array(self._external.loaded(tensor))
        except (ValueError, TypeError, LookupError, OSError):
            return None

    def write(self, output: Path) -> list[str]:
        """Whole or not at all. Returns what the user should know of the weights."""
        external = [t for t in tensors(self.proto) if t.data_location == TensorProto.EXTERNAL]
        sources = self._external.files(external)
        refuse_to_overwrite(output, sources)
        with ExitStack() as stack:
            stream = stack.enter_context(writing(output))
            notes = self._external.relocate(external, output, stack)
            stream.writelines(self._pieces())
        return notes

    def _pieces(self) -> Iterator[bytes]:
        if not self._is_binary:
            yield text_format.MessageToString(self.proto, as_utf8=True).encode()
            return
        for piece in restored(self.proto.SerializeToString(), self._data, TENSOR_PATHS, MODEL):
            yield from [piece] if isinstance(piece, bytes) else chunks(self._data, piece)

    def _whole(self, tensor: TensorProto) -> bytes:
        stripped: bytes = tensor.SerializeToString()
        span = bookmark(stripped)
        return self._data[span.start : span.stop] if span else stripped
