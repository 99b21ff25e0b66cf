"""Turns a framework's object into a path or bytes to read. No framework is imported."""

from __future__ import annotations

import copy
import io
import os
import sys
from typing import Any, NamedTuple

from inspector.errors import OptionError

_EXPORTERS = (
    "as_text",  # JAX's `Compiled`.
    "mlir_module",  # JAX's `Exported`.
    "as_serialized_hlo_module_proto",  # XLA's `XlaComputation` and `HloModule`.
    "SerializeToString",  # An ONNX, HLO or TensorFlow proto.
    "script",  # TVM's `IRModule`.
)
_LARGEST_WEIGHT_KEPT = 1 << 14
"""In elements. A weight's contents matter only where one of its axes lines up with the batch."""


class ModelSource(NamedTuple):
    """A file's path, or a name and content."""

    name: str
    content: bytes | None
    """None if `name` is a path."""


def source_of(model: Any, as_hlo: bool = False) -> ModelSource:
    """`as_hlo` asks for HLO of a model that can give several formats."""
    if isinstance(model, os.PathLike) or (isinstance(model, str) and "\n" not in model):
        return ModelSource(os.fsdecode(model), None)
    name = "<text>" if isinstance(model, str) else f"<{type(model).__name__}>"
    content = _export(model, as_hlo)
    return ModelSource(name, content.encode() if isinstance(content, str) else bytes(content))


def _export(model: Any, as_hlo: bool) -> str | bytes:
    exported: str | bytes
    if isinstance(model, str | bytes | bytearray):
        exported = model if isinstance(model, str) else bytes(model)
    elif hasattr(model, "as_text") and hasattr(model, "compile"):  # JAX's `Lowered`.
        exported = model.as_text("hlo" if as_hlo else None, debug_info=True)
    elif hasattr(model, "graph_signature") and hasattr(model, "state_dict"):
        exported = _saved_program(model)
    elif hasattr(model, "print_readable"):  # An FX `GraphModule`.
        exported = model.print_readable(print_output=False)
    elif hasattr(model, "state_dict"):
        raise OptionError(
            "a PyTorch module is not yet a graph. Give `torch.export.export(model.eval(), inputs)`."
        )
    elif hasattr(getattr(model, "graph", None), "as_graph_def"):  # TensorFlow's `ConcreteFunction`.
        exported = model.graph.as_graph_def(add_shapes=True).SerializeToString()
    elif method := next(filter(None, (getattr(model, name, None) for name in _EXPORTERS)), None):
        exported = method()
    elif hasattr(model, "operation"):  # An MLIR module, which prints no locations unless asked.
        exported = model.operation.get_asm(enable_debug_info=True)
    elif hasattr(model, "lower"):
        raise OptionError("a jitted function is not yet a graph. Give `f.lower(*inputs)`.")
    else:
        raise OptionError(
            f"a `{type(model).__name__}` is not a graph. Give a path, a graph's text or bytes, "
            "a JAX `Lowered` or `Compiled`, a PyTorch `ExportedProgram`, a TensorFlow "
            "`ConcreteFunction`, an `onnx.ModelProto` or a TVM `IRModule`."
        )
    return exported


def _saved_program(program: Any) -> bytes:
    """An `ExportedProgram` as a `.pt2` archive, without what is large or may not be saveable."""
    torch, slim, archive = sys.modules["torch"], copy.copy(program), io.BytesIO()
    nothing = torch.nn.Parameter(torch.empty(0))
    # These have no setters. A PyTorch that renames them saves everything, which still works.
    slim._state_dict = {
        name: weight if weight.numel() <= _LARGEST_WEIGHT_KEPT else nothing
        for name, weight in program.state_dict.items()
    }
    slim._example_inputs, slim._module_call_graph = None, []
    torch.export.save(slim, archive)
    return archive.getvalue()
