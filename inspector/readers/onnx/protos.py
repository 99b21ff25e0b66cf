"""ONNX's message classes, loaded without the rest of the `onnx` package.

Importing that takes several times as long as reading a large model, nearly all of it in
`ml_dtypes`. Protobuf keeps one class for each message, so these are the package's own.
"""

from __future__ import annotations

import importlib.util
from importlib.machinery import PathFinder
from types import ModuleType
from typing import TYPE_CHECKING

__all__ = [
    "AttributeProto", "FunctionProto", "GraphProto", "ModelProto", "NodeProto", "TensorProto",
    "TensorShapeProto", "TypeProto",
]  # fmt: skip


def _generated_module() -> ModuleType:
    package = importlib.util.find_spec("onnx")
    spec = package and PathFinder.find_spec("onnx.onnx_ml_pb2", package.submodule_search_locations)
    if not spec or not spec.loader:
        return importlib.import_module("onnx")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


if TYPE_CHECKING:
    from onnx import (
        AttributeProto,
        FunctionProto,
        GraphProto,
        ModelProto,
        NodeProto,
        TensorProto,
        TensorShapeProto,
        TypeProto,
    )
else:
    _messages = _generated_module()
    globals().update({name: getattr(_messages, name) for name in __all__})
