"""Turns a TFLite flatbuffer into graphs. The bytes of a large tensor are never touched."""

from __future__ import annotations

import math
import struct
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import tflite
from google.protobuf.message import DecodeError

from inspector.errors import ReadError
from inspector.files.wire import Buffer
from inspector.graph.types import Tensor, tensor
from inspector.limits import Limits
from inspector.progress import REPORT_EVERY, Progress
from inspector.readers.literals import stored_literal, unpack
from inspector.readers.tensorflow.decoding import recorded_type
from inspector.readers.tensorflow.syntax import (
    Dataflow,
    Entry,
    Node,
    Program,
    ShapeAttribute,
    TensorAttribute,
)
from inspector.readers.tflite.options import dtype_of, names_of, options_of, text_of, vector

_MOST_ELEMENTS_KEPT = 2048
"""Enough for any vector of sizes, and for a small mask."""
_OPERATORS = names_of(tflite.BuiltinOperator)
_OUT_OF_BOUNDS = (struct.error, IndexError, TypeError, ValueError, DecodeError)
"""`flatbuffers` verifies nothing, and raises these where an offset leads outside the file."""


def read_program(data: Buffer, name: str, limits: Limits, progress: Progress) -> Program:
    try:
        program = _ModelDecoder(data, limits, progress).program()
    except _OUT_OF_BOUNDS as error:
        raise ReadError(
            f"{name} is a TFLite model, but it is truncated or damaged. Copy or convert it again."
        ) from error
    if not program.entries:
        raise ReadError(f"{name} is a TFLite model, but it has no subgraph.")
    return program


class _ModelDecoder:
    def __init__(self, data: Buffer, limits: Limits, progress: Progress) -> None:
        self._data = data
        self._limits = limits
        self._progress = progress
        self._model = tflite.Model.GetRootAs(data)
        self._count = 0
        self._opcodes = list(map(_opcode, self._tables(self._model, "OperatorCodes")))
        self._subgraphs = list(self._tables(self._model, "Subgraphs"))
        others = (text_of(subgraph.Name()) for subgraph in self._subgraphs[1:])
        self._names = _distinct(["main", *others], "subgraph")
        self._counts = Counter[str]()

    def program(self) -> Program:
        model = self._model
        signatures = list(self._tables(model, "SignatureDefs"))
        keys = {each.SubgraphIndex(): text_of(each.SignatureKey()) for each in signatures}
        labels = {
            (each.SubgraphIndex(), end.TensorIndex()): text_of(end.Name())
            for each in signatures
            for end in (*self._tables(each, "Outputs"), *self._tables(each, "Inputs"))
        }
        graphs = [self._graph(index, labels) for index in range(len(self._subgraphs))]
        entries = [
            Entry(keys.get(number) or "main", graph, (), self._output_keys(number, labels))
            for number, graph in enumerate(graphs)
            if number in (0, *keys)
        ]
        # A model of over 2 GB has its weights after the flatbuffer.
        last = model.Buffers(count - 1) if (count := model.BuffersLength()) else None
        if last and last.Offset() + last.Size() > len(self._data):
            raise IndexError("the weights are truncated")
        header = [f"# TFLite: {text_of(model.Description())}"]
        header += (f"# signature {key}: {self._names[index]}" for index, key in keys.items())
        return Program("tflite", graphs, {g.name: g for g in graphs}, entries, self._counts, header)

    def _output_keys(self, number: int, labels: Mapping[tuple[int, int], str]) -> list[str]:
        outputs = vector(self._subgraphs[number], "Outputs")
        keys = [labels.get((number, index), "") for index in outputs]
        return keys if all(keys) else []

    def _tables(self, owner: Any, field: str) -> Iterator[Any]:
        count = getattr(owner, f"{field}Length")()
        if 4 * count > len(self._data):
            raise IndexError(f"the file is too short for its {field}")
        self._count += count
        self._limits.check("ops", self._count // 4)  # An operator comes with a few tensors.
        return map(getattr(owner, field), range(count))

    def _graph(self, number: int, labels: Mapping[tuple[int, int], str]) -> Dataflow:
        subgraph = self._subgraphs[number]
        tensors = list(self._tables(subgraph, "Tensors"))
        names = _distinct([text_of(each.Name()) for each in tensors], "tensor")
        inputs = {
            index: Node(names[index], "input", (), [names[index]], _quantisation(tensors[index]))
            for index in vector(subgraph, "Inputs")
        }
        for index, node in inputs.items():
            node.recorded, node.label = [_type(tensors[index])], labels.get((number, index), "")
        nodes, defined = list(inputs.values()), set(inputs)
        operators = list(self._tables(subgraph, "Operators"))
        made = [vector(each, "Outputs") for each in operators]
        defined.update(*made)

        def stored(indices: Sequence[int]) -> Iterator[Node]:
            """The tensors that nothing computes, each just before its first use."""
            for index in indices:
                if index >= 0 and index not in defined:
                    defined.add(index)
                    yield self._stored(names[index], tensors[index])

        for count, operator in enumerate(operators):
            if count % REPORT_EVERY == 0:
                self._progress("Reading", count / len(operators))
            read = vector(operator, "Inputs")
            nodes += (*stored(read), self._node(operator, read, made[count], names, tensors))
        outputs = vector(subgraph, "Outputs")
        nodes += stored(outputs)
        return Dataflow(self._names[number], nodes, [*inputs.values()], [names[i] for i in outputs])

    def _node(
        self,
        operator: Any,
        inputs: Sequence[int],
        outputs: Sequence[int],
        names: Sequence[str],
        tensors: Sequence[Any],
    ) -> Node:
        op = self._opcodes[operator.OpcodeIndex()]
        self._counts[op] += 1
        node = Node(names[outputs[0]] if outputs else "", op, outputs=[names[i] for i in outputs])
        node.inputs = [names[index] if index >= 0 else "" for index in inputs]
        node.recorded = [_type(tensors[index], is_input=False) for index in outputs]
        node.attributes = options_of(operator, op, self._names)
        if outputs:
            node.attributes |= _quantisation(tensors[outputs[0]])
        # The converter joins the names of the ops that it fuses.
        node.label = node.name.partition(";")[0]
        return node

    def _stored(self, name: str, table: Any) -> Node:
        shape = tuple(max(size, 0) for size in vector(table, "Shape"))
        type_, count = tensor(dtype_of(table.Type()), shape), math.prod(shape)
        node = Node(name, "constant", (), [name], _quantisation(table), [type_])
        node.label = name.partition(";")[0]
        if table.IsVariable():
            node.op, node.attributes = "variable", {"shape": ShapeAttribute(shape)}
            return node
        is_kept = count <= _MOST_ELEMENTS_KEPT and not table.Sparsity()
        data = self._contents(table.Buffer()) if is_kept else b""
        literal = stored_literal(shape, partial(unpack, data, type_.dtype, count))
        node.attributes = {"value": TensorAttribute(type_, literal), **node.attributes}
        return node

    def _contents(self, index: int) -> bytes:
        if index >= self._model.BuffersLength():
            return b""
        buffer = self._model.Buffers(index)
        if (start := buffer.Offset()) > 1:
            return self._data[start : start + min(buffer.Size(), 8 * _MOST_ELEMENTS_KEPT)]
        return (
            bytes(buffer.DataAsNumpy()[: 8 * _MOST_ELEMENTS_KEPT]) if buffer.DataLength() else b""
        )


def _opcode(code: Any) -> str:
    number = max(code.BuiltinCode(), code.DeprecatedBuiltinCode())
    if number == tflite.BuiltinOperator.CUSTOM:
        return text_of(code.CustomCode()) or "CUSTOM"
    return _OPERATORS.get(number, f"BUILTIN_{number}")


def _distinct(names: Sequence[str], role: str) -> list[str]:
    """A name that is missing or already taken gets its index."""
    distinct: dict[str, None] = {}
    for index, name in enumerate(names):
        while not name or name in distinct:
            name = f"{name or role}#{index}"
        distinct[name] = None
    return list(distinct)


def _type(table: Any, *, is_input: bool = True) -> Tensor:
    """`shape` has 1 for a size that is open, and `shape_signature` -1."""
    sizes = vector(table, "ShapeSignature") or vector(table, "Shape")
    is_ranked = sizes or is_input or table.HasRank()
    shape = tuple(None if size < 0 else size for size in sizes) if is_ranked else None
    return recorded_type(dtype_of(table.Type()), shape)


def _quantisation(table: Any) -> dict[str, Any]:
    """As attributes of the node that makes the tensor."""
    parameters = table.Quantization()
    if not (count := parameters and parameters.ScaleLength()):
        return {}
    if count > 1:
        return {"quantization.axis": parameters.QuantizedDimension()}
    return {
        "quantization.scale": parameters.Scale(0),
        "quantization.zero_point": parameters.ZeroPoint(0),
    }
