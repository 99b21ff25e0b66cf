"""Turns a TFLite flatbuffer into graphs. The bytes of a large tensor are never touched."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any

import tflite

from inspector.errors import ReadError
from inspector.files.flatbuffer import DamagedError, FlatTable, item
from inspector.files.wire import Buffer
from inspector.graph.types import Tensor, tensor
from inspector.limits import Limits
from inspector.progress import REPORT_EVERY, Progress
from inspector.readers.literals import stored_literal, unpack
from inspector.readers.tensorflow.syntax import (
    Dataflow,
    Entry,
    Node,
    Program,
    ShapeAttribute,
    TensorAttribute,
    recorded_type,
)
from inspector.readers.tflite.options import options_of
from inspector.readers.tflite.schema import (
    BufferSlot,
    ModelSlot,
    OperatorCodeSlot,
    OperatorSlot,
    QuantizationSlot,
    SignatureSlot,
    SubgraphSlot,
    TensorMapSlot,
    TensorSlot,
    dtype_of,
    names_of,
)

_MOST_ELEMENTS_KEPT = 2048
"""Enough for any vector of sizes, and for a small mask."""
_OPERATORS = names_of(tflite.BuiltinOperator)


def read_program(data: Buffer, name: str, limits: Limits, progress: Progress) -> Program:
    try:
        program = _ModelDecoder(data, limits, progress).program()
    except DamagedError:
        raise ReadError(
            f"{name} is a TFLite model, but it is truncated or damaged. Copy or convert it again."
        ) from None
    if not program.entries:
        raise ReadError(f"{name} is a TFLite model, but it has no subgraph.")
    return program


class _ModelDecoder:
    def __init__(self, data: Buffer, limits: Limits, progress: Progress) -> None:
        self._data = data
        self._limits = limits
        self._progress = progress
        self._table_count = 0
        self._model = model = FlatTable(data, 0, {})
        self._opcodes = list(map(_opcode, self._tables(model, ModelSlot.OPERATOR_CODES)))
        self._subgraphs = self._tables(model, ModelSlot.SUBGRAPHS)
        others = (subgraph.text(SubgraphSlot.NAME) for subgraph in self._subgraphs[1:])
        self._names = _distinct(["main", *others], "subgraph")
        self._labels: dict[tuple[int, int], str] = {}
        """By subgraph and tensor, its key in a signature."""
        self._counts = Counter[str]()

    def program(self) -> Program:
        # A model of over 2 GB has its weights after the flatbuffer.
        last = self._model.table_at(ModelSlot.BUFFERS, self._model.length(ModelSlot.BUFFERS) - 1)
        if last and _outside(last).stop > len(self._data):
            raise DamagedError
        keys = dict(map(self._signature, self._tables(self._model, ModelSlot.SIGNATURES)))
        graphs = list(map(self._graph, range(len(self._subgraphs))))
        entries = [
            Entry(keys.get(number) or "main", graph, (), self._output_keys(number))
            for number, graph in enumerate(graphs)
            if number == 0 or number in keys
        ]
        header = [f"# TFLite: {self._model.text(ModelSlot.DESCRIPTION)}"]
        header += (f"# signature {key}: {item(self._names, index)}" for index, key in keys.items())
        return Program("tflite", graphs, {g.name: g for g in graphs}, entries, self._counts, header)

    def _signature(self, signature: FlatTable) -> tuple[int, str]:
        """Label the signature's tensors, and return its subgraph's number and its key."""
        number = signature.number(SignatureSlot.SUBGRAPH_INDEX)
        for slot in (SignatureSlot.OUTPUTS, SignatureSlot.INPUTS):
            for each in self._tables(signature, slot):
                index = each.number(TensorMapSlot.TENSOR_INDEX)
                self._labels[number, index] = each.text(TensorMapSlot.NAME)
        return number, signature.text(SignatureSlot.KEY)

    def _output_keys(self, number: int) -> list[str]:
        outputs = self._subgraphs[number].numbers(SubgraphSlot.OUTPUTS)
        keys = [self._labels.get((number, index), "") for index in outputs]
        return keys if all(keys) else []

    def _tables(self, owner: FlatTable, slot: int) -> list[FlatTable]:
        self._table_count += owner.length(slot)
        self._limits.check("ops", self._table_count // 4)  # An operator comes with a few tensors.
        return owner.tables(slot)

    def _graph(self, number: int) -> Dataflow:
        subgraph = self._subgraphs[number]
        tensors = self._tables(subgraph, SubgraphSlot.TENSORS)
        names = _distinct([each.text(TensorSlot.NAME) for each in tensors], "tensor")
        inputs = {}
        for index in subgraph.numbers(SubgraphSlot.INPUTS):
            name, table = item(names, index), tensors[index]
            inputs[index] = Node(name, "input", (), [name], _quantisation(table), [_type(table)])
            inputs[index].label = self._labels.get((number, index), "")
        operators = self._tables(subgraph, SubgraphSlot.OPERATORS)
        made = [each.numbers(OperatorSlot.OUTPUTS) for each in operators]
        nodes, defined = list(inputs.values()), set(inputs).union(*made)

        def read(index: int) -> str:
            """A tensor that nothing computes is listed just before its first use."""
            name = item(names, index)
            if index not in defined:
                defined.add(index)
                nodes.append(self._stored(name, tensors[index]))
            return name

        for count, operator in enumerate(operators):
            if count % REPORT_EVERY == 0:
                self._progress("Reading", count / len(operators))
            op = item(self._opcodes, operator.number(OperatorSlot.OPCODE_INDEX))
            operands = [read(i) if i >= 0 else "" for i in operator.numbers(OperatorSlot.INPUTS)]
            attributes, outputs, recorded = options_of(operator, op, self._names), [], []
            for index in made[count]:
                outputs.append(item(names, index))
                recorded.append(_type(tensors[index], is_input=False))
            name = outputs[0] if outputs else ""
            if outputs:
                attributes |= _quantisation(tensors[made[count][0]])
            nodes.append(Node(name, op, operands, outputs, attributes, recorded, (), _label(name)))
            self._counts[op] += 1
        returned = list(map(read, subgraph.numbers(SubgraphSlot.OUTPUTS)))
        return Dataflow(self._names[number], nodes, list(inputs.values()), returned)

    def _stored(self, name: str, table: FlatTable) -> Node:
        shape = tuple(max(size, 0) for size in table.numbers(TensorSlot.SHAPE))
        type_, count = tensor(dtype_of(table.number(TensorSlot.TYPE, "b")), shape), math.prod(shape)
        node = Node(name, "constant", (), [name], _quantisation(table), [type_], label=_label(name))
        if table.number(TensorSlot.IS_VARIABLE, "B"):
            node.op, node.attributes = "variable", {"shape": ShapeAttribute(shape)}
            return node
        is_kept = count <= _MOST_ELEMENTS_KEPT and not table.table(TensorSlot.SPARSITY)
        data = self._contents(table.number(TensorSlot.BUFFER)) if is_kept else b""
        literal = stored_literal(shape, partial(unpack, data, type_.dtype, count))
        node.attributes = {"value": TensorAttribute(type_, literal), **node.attributes}
        return node

    def _contents(self, index: int) -> bytes:
        if (buffer := self._model.table_at(ModelSlot.BUFFERS, index)) is None:
            return b""
        most = 8 * _MOST_ELEMENTS_KEPT
        if (place := _outside(buffer)[:most]).start > 1:
            return self._data[place.start : place.stop]
        return buffer.bytes(BufferSlot.DATA, most)


def _outside(buffer: FlatTable) -> range:
    """Where a buffer's bytes are, if they are after the flatbuffer."""
    start = buffer.number(BufferSlot.OFFSET, "Q")
    return range(start, start + buffer.number(BufferSlot.SIZE, "Q"))


def _opcode(code: FlatTable) -> str:
    number = max(
        code.number(OperatorCodeSlot.BUILTIN_CODE, "i"),
        code.number(OperatorCodeSlot.DEPRECATED_BUILTIN_CODE, "b"),
    )
    if number == tflite.BuiltinOperator.CUSTOM:
        return code.text(OperatorCodeSlot.CUSTOM_CODE) or "CUSTOM"
    return _OPERATORS.get(number, f"BUILTIN_{number}")


def _label(name: str) -> str:
    """The converter joins the names of the ops that it fuses."""
    return name.partition(";")[0]


def _distinct(names: Sequence[str], role: str) -> list[str]:
    """A name that is missing or already taken gets its index."""
    distinct: dict[str, None] = {}
    for index, name in enumerate(names):
        while not name or name in distinct:
            name = f"{name or role}#{index}"
        distinct[name] = None
    return list(distinct)


def _type(table: FlatTable, *, is_input: bool = True) -> Tensor:
    """`shape` has 1 for a size that is open, and `shape_signature` -1."""
    sizes = table.numbers(TensorSlot.SHAPE_SIGNATURE) or table.numbers(TensorSlot.SHAPE)
    is_ranked = sizes or is_input or table.number(TensorSlot.HAS_RANK, "B")
    return _type_of(table.number(TensorSlot.TYPE, "b"), sizes if is_ranked else None)


@lru_cache(maxsize=1024)
def _type_of(element_type: int, sizes: tuple[int, ...] | None) -> Tensor:
    shape = None if sizes is None else tuple(None if size < 0 else size for size in sizes)
    return recorded_type(dtype_of(element_type), shape)


def _quantisation(table: FlatTable) -> dict[str, Any]:
    """As attributes of the node that makes the tensor."""
    parameters = table.table(TensorSlot.QUANTIZATION)
    if parameters is None or not (count := parameters.length(QuantizationSlot.SCALE)):
        return {}
    if count > 1:
        return {"quantization.axis": parameters.number(QuantizationSlot.QUANTIZED_DIMENSION, "i")}
    zero_points = parameters.numbers(QuantizationSlot.ZERO_POINT, "q") or (0,)
    return {
        "quantization.scale": parameters.numbers(QuantizationSlot.SCALE, "f")[0],
        "quantization.zero_point": zero_points[0],
    }
