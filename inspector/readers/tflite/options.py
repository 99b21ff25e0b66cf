"""An operator's options as attributes, under the names that TFLite's schema gives them."""

from __future__ import annotations

import re
import struct
from collections.abc import Callable, Sequence
from functools import cache, partial
from importlib import import_module
from types import SimpleNamespace
from typing import Any

import tflite
from flatbuffers import flexbuffers
from google.protobuf.message import DecodeError

from inspector.files.flatbuffer import DamagedError, FlatTable
from inspector.readers.tensorflow.attributes import AttributeDecoder
from inspector.readers.tensorflow.schema import messages
from inspector.readers.tensorflow.syntax import DataType, FunctionName
from inspector.readers.tflite.schema import OperatorSlot, dtype_of, names_of

FLEX = "Flex"
"""How the name of an operator starts that TensorFlow itself runs."""
_NOT_A_FIELD = re.compile(r"_|GetRoot|Init$|.*(?:HasIdentifier|AsNumpy|IsNone|Length)$")
_OUT_OF_BOUNDS = (struct.error, IndexError, TypeError, ValueError)
"""`flatbuffers` verifies nothing, and raises these where an offset leads outside the file."""
_OPTIONS = {
    OperatorSlot.OPTIONS_TYPE: names_of(tflite.BuiltinOptions),
    OperatorSlot.OPTIONS_2_TYPE: names_of(tflite.BuiltinOptions2),
}
_ENUMS = {
    "fused_activation_function": names_of(tflite.ActivationFunctionType),
    "mode": names_of(tflite.MirrorPadMode),
    "padding": names_of(tflite.Padding),
    "weights_format": names_of(tflite.FullyConnectedOptionsWeightsFormat),
}


def options_of(operator: FlatTable, op: str, subgraphs: Sequence[str]) -> dict[str, Any]:
    """An option that is newer than our schema gets a name that no entry of the table reads."""
    if op.startswith(FLEX) and (custom := operator.bytes(OperatorSlot.CUSTOM_OPTIONS)):
        return _tensorflow_attributes(custom)
    for slot, names in _OPTIONS.items():
        if not (number := operator.number(slot, "B")) or not (table := operator.table(slot + 1)):
            continue
        if number not in names:
            return {"options": number}
        make, readers, slot_count = _schema(names[number])
        try:
            (options := make()).Init(table.data, table.position)
            values = [(name, read(options)) for name, read in readers.items()]
        except _OUT_OF_BOUNDS:
            raise DamagedError from None
        newer = {f"option_{slot}": "?" for slot in table.slots() if slot >= slot_count}
        return {name: _decoded(name, value, subgraphs) for name, value in values} | newer
    return {}


@cache
def _schema(name: str) -> tuple[Any, dict[str, Callable[[Any], Any]], int]:
    """The generated class of some options, its reader of each field, and its count of slots."""
    module = import_module(f"tflite.{name}")
    make, counts = getattr(module, name), list[int]()
    module.Start(SimpleNamespace(StartObject=counts.append))
    readers = {}
    for field in (field for field in vars(make) if not _NOT_A_FIELD.match(field)):
        as_vector = vars(make).get(f"{field}AsNumpy")
        read = partial(_vector, as_vector) if as_vector else vars(make)[field]
        readers[re.sub(r"(?<!^)(?=[A-Z])", "_", field).lower()] = read
    return make, readers, counts[0]


def _vector(read: Callable[[Any], Any], options: Any) -> tuple[Any, ...]:
    """A generated class gives 0 for a vector that is absent."""
    array = read(options)
    return () if isinstance(array, int) else tuple(array.tolist())


def _decoded(name: str, value: Any, subgraphs: Sequence[str]) -> Any:
    if isinstance(value, bytes | None):
        return (value or b"").decode(errors="replace")
    if not isinstance(value, int):
        return value
    if name.endswith("subgraph_index") or name == "subgraph":
        return FunctionName(subgraphs[value] if 0 <= value < len(subgraphs) else f"#{value}")
    if name.endswith(("_data_type", "_dtype", "out_type", "output_type", "bias_type")):
        return DataType(dtype_of(value))
    return _ENUMS[name].get(value, str(value)) if name in _ENUMS else value


def _tensorflow_attributes(data: bytes) -> dict[str, Any]:
    """The options of a Flex operator are a flexbuffer of its name and its `NodeDef`."""
    node_def = messages()["Node"]
    try:
        node = node_def.FromString(flexbuffers.GetRoot(data).AsVector[1].AsStringBytes)
    except (*_OUT_OF_BOUNDS, KeyError, DecodeError):
        raise DamagedError from None
    attributes = AttributeDecoder()(node.attr)
    attributes.pop("_output_shapes", None)
    return attributes
