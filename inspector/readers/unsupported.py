"""Recognises unsupported formats, and says how to convert each to a supported one."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from inspector.errors import ReadError
from inspector.files.wire import Buffer
from inspector.readers import pytorch

_HEAD = 1 << 16
_FROM_KERAS = (
    "Export the SavedModel that would be served, with `keras.models.load_model(FILE, "
    "compile=False).export('model')`, and open the folder `model`."
)
_FROM_PYTORCH = (
    "Load the model in Python, and with example inputs of 2 rows or more save "
    "`torch.export.save(torch.export.export(model.eval(), inputs), 'model.pt2')`."
)
_FROM_TORCHSCRIPT = (
    "`torch.export` refuses one, so export ONNX with an open batch axis, from example inputs of 2 "
    "rows or more: `torch.onnx.export(torch.jit.load(FILE), (x,), 'model.onnx', dynamo=False, "
    "input_names=['x'], dynamic_axes={'x': {0: 'batch'}})`."
)
_WEIGHTS_ONLY = f"It contains weights but no graph. {_FROM_PYTORCH}"
_UNPACK = "Unpack it, and open the graph or the dump folder that is inside."


class _Unsupported(NamedTuple):
    title: str
    matches: Callable[[Buffer], object]
    advice: str

    def error(self, name: str) -> ReadError:
        return ReadError(
            f"{name} is {self.title}, which Graph Inspector does not read. {self.advice}"
        )


def raise_if_unsupported(data: Buffer, name: str) -> None:
    if pytorch.is_program(data):  # It is a zip archive, with checkpoints inside it.
        return
    for format_ in _FORMATS:
        if format_.matches(data):
            raise format_.error(name)


def _starts(pattern: bytes) -> Callable[[Buffer], object]:
    return lambda data: re.match(pattern, data[:_HEAD], re.DOTALL)


def _has_line(pattern: bytes) -> Callable[[Buffer], object]:
    return lambda data: re.search(rb"(?m)^[ \t]*+" + pattern, data[:_HEAD])


def _zip_with(member: bytes) -> Callable[[Buffer], object]:
    """A zip file ends with the names of its members."""
    return lambda data: data[:4] == b"PK\3\4" and re.search(member, data[:_HEAD] + data[-_HEAD:])


_FORMATS = (
    _Unsupported("an ExecuTorch program", _starts(rb"....ET\d\d"), _FROM_PYTORCH),
    _Unsupported(
        "an ONNX Runtime `.ort` model", _starts(rb"....ORTM"), "Open the `.onnx` original."
    ),
    _Unsupported("a safetensors file", _starts(rb'....\0\0\0\0\{\s*+["}]'), _WEIGHTS_ONLY),
    _Unsupported("a GGUF file", _starts(rb"GGUF.\0"), _WEIGHTS_ONLY),
    _Unsupported("a NumPy array", _starts(rb"\x93NUMPY"), "It contains numbers but no graph."),
    _Unsupported("an HDF5 file, such as a Keras model", _starts(rb"\x89HDF"), _FROM_KERAS),
    _Unsupported("a Keras model", _zip_with(rb"model\.weights\.h5"), _FROM_KERAS),
    _Unsupported("a TorchScript model", _zip_with(rb"constants\.pkl"), _FROM_TORCHSCRIPT),
    _Unsupported("a PyTorch checkpoint", _zip_with(rb"data\.pkl"), _FROM_PYTORCH),
    _Unsupported("a Python pickle", _starts(rb"\x80[\x02-\x05]"), _FROM_PYTORCH),
    _Unsupported("a zip archive", _starts(rb"PK\x03\x04"), _UNPACK),
    _Unsupported("a tar archive", _starts(rb".{257}ustar"), _UNPACK),
    _Unsupported("compressed with Zstandard", _starts(rb"\x28\xb5\x2f\xfd"), "Run `unzstd` on it."),
    _Unsupported(
        "a jaxpr",
        _has_line(rb"(?:let \w++ = )?\{ lambda "),
        "Save `jax.jit(f).lower(*inputs).as_text(debug_info=True)` instead.",
    ),
    _Unsupported("a TorchScript graph", _has_line(rb"graph\(%"), _FROM_TORCHSCRIPT),
    _Unsupported(
        "an FX graph without its types",
        _has_line(rb"(?:graph\(\):|def forward\(self[\w, ]*+\):\s++[\w, ]++= (?:self|torch|fx_))"),
        "Save `print(program)`, or `module.print_readable()`, which show them.",
    ),
    _Unsupported(
        "TVM Relay",
        _has_line(rb"(?:#\[version = |def @main\()"),
        "Import the model with `tvm.relax.frontend` and save `module.script()`.",
    ),
    _Unsupported(
        "LLVM IR",
        _has_line(rb"; ModuleID = "),
        "In a dump folder, the graphs are the files that end in `optimizations.txt`.",
    ),
    _Unsupported(
        "a Graphviz drawing",
        _has_line(rb"digraph\b"),
        "Dump the graph as text, with `--xla_dump_hlo_as_text`.",
    ),
    _Unsupported(
        "a Git LFS pointer",
        _starts(rb"version \S{1,40}git-lfs"),
        "Fetch the real file with `git lfs pull`.",
    ),
    _Unsupported(
        "a web page",
        _starts(rb"(?i)\s*+<(?:!doctype html|html)"),
        "If it shows a graph's text, download the raw file instead.",
    ),
)
