"""Runs ONNX models on ONNX Runtime's CPU provider."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from google.protobuf import text_format
from google.protobuf.message import DecodeError

from inspector.readers.onnx import FORMAT, PRINTED_HEAD
from inspector.running.plan import (
    Array,
    CannotRunError,
    InputSpec,
    Probe,
    RunError,
    RunnableProgram,
)
from inspector.running.runtimes import brief

_FATAL_ONLY = 4
_READ_ERRORS = (OSError, UnicodeError, DecodeError, onnx.parser.ParseError, text_format.ParseError)
_NODE_NAME = re.compile(r"node\. Name:'([^']*+)'")
_NOISE = re.compile(
    r"^.*Status Message: |^\[ONNXRuntimeError\] : \d++ : \w++ : "
    # A place in its own source, the function there, and the condition that failed.
    r"|\S+\.(?:h|cc):\d++ (?:.*? was false\. |\w++ (?![\w:<]*::))?"
)


class OnnxRuntime:
    """A model whose declared batch size is freed, as `rebatch` would leave it."""

    def __init__(self, program: RunnableProgram, inputs: Sequence[InputSpec]) -> None:
        self.title = f"ONNX Runtime {onnxruntime.__version__}"
        onnxruntime.disable_telemetry_events()
        self._folder = Path(program.path).absolute().parent
        self._model = _read_model(program)
        self._names = [spec.name for spec in inputs]
        self._check_weights()
        _free_batch_size(self._model, inputs)
        # Exporters leave names out or repeat them, and an error gives only the node's name.
        for node in (node for graph in _graphs(self._model.graph) for node in graph.node):
            node.name = next(filter(None, node.output), node.name)
        try:
            self._sessions: dict[tuple[str, ...], Any] = {(): self._new_session(())}
        except RunError as error:
            raise CannotRunError(f'{self.title} cannot load it: "{error}"') from error

    def run(self, inputs: Sequence[Array], probes: Sequence[Probe]) -> list[Array | None]:
        names = tuple(probe.name for probe in probes)
        if names not in self._sessions:
            self._sessions[names] = self._new_session(names)
        try:
            values = self._sessions[names].run(names, dict(zip(self._names, inputs, strict=True)))
        except Exception as error:  # Its errors have no base class of their own.
            raise _run_error(error) from error
        return [_as_array(value) for value in values]

    def _new_session(self, exposed: Sequence[str]) -> Any:
        outputs, count = self._model.graph.output, len(self._model.graph.output)
        present = {output.name for output in outputs}
        outputs.extend(onnx.ValueInfoProto(name=name) for name in exposed if name not in present)
        options = onnxruntime.SessionOptions()
        options.log_severity_level = _FATAL_ONLY
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.add_session_config_entry(
            "session.model_external_initializers_file_folder_path", str(self._folder)
        )
        try:
            return onnxruntime.InferenceSession(
                self._model.SerializeToString(), options, ["CPUExecutionProvider"]
            )
        except Exception as error:
            raise _run_error(error) from error
        finally:
            del outputs[count:]

    def _check_weights(self) -> None:
        tensors = (t for graph in _graphs(self._model.graph) for t in graph.initializer)
        for entry in (entry for tensor in tensors for entry in tensor.external_data):
            if entry.key == "location" and not (self._folder / entry.value).is_file():
                raise CannotRunError(f"its weights are missing: `{entry.value}` is not beside it")


load = OnnxRuntime


def _read_model(program: RunnableProgram) -> onnx.ModelProto:
    try:
        content = program.text.encode()
        if program.is_listing:
            content = program.content or Path(program.path).read_bytes()
        if FORMAT.is_binary and FORMAT.is_binary(content):
            return onnx.load_model_from_string(content)
        if re.search(PRINTED_HEAD, text := content.decode()):
            return onnx.parser.parse_model(text)
        return text_format.Parse(text, onnx.ModelProto())
    except _READ_ERRORS as error:
        raise CannotRunError(f'the `onnx` package cannot read it: "{brief(str(error))}"') from error


def _graphs(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    yield graph
    for attribute in (attribute for node in graph.node for attribute in node.attribute):
        for inner in (attribute.g,) if attribute.HasField("g") else attribute.graphs:
            yield from _graphs(inner)


def _free_batch_size(model: onnx.ModelProto, inputs: Sequence[InputSpec]) -> None:
    """Open the inputs' batch axes, and drop the shapes that were recorded at the traced size."""
    axes = {spec.name: spec.axis for spec in inputs if spec.axis is not None}
    for value in model.graph.input:
        if value.name in axes:
            value.type.tensor_type.shape.dim[axes[value.name]].Clear()
    for graph in _graphs(model.graph):
        inner_inputs = () if graph is model.graph else graph.input
        for value in (*graph.value_info, *graph.output):
            if value.type.HasField("tensor_type"):
                value.type.tensor_type.ClearField("shape")
        for value in inner_inputs:
            for dim in value.type.tensor_type.shape.dim:
                dim.Clear()


def _run_error(error: Exception) -> RunError:
    node = _NODE_NAME.search(str(error))
    return RunError(brief(_NOISE.sub("", str(error))), node[1] if node else "")


def _as_array(value: Any) -> Array | None:
    if isinstance(value, list) and value and isinstance(value[0], dict):  # A classifier's `ZipMap`.
        return np.array([list(row.values()) for row in value])
    return value if isinstance(value, np.ndarray) else None
