"""An operator's options as attributes, under the names that TFLite's schema gives them."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from types import SimpleNamespace
from typing import Any

import tflite
from flatbuffers import flexbuffers, number_types

from inspector.ops.values import ANY_DTYPE
from inspector.readers.tensorflow.attributes import AttributeDecoder
from inspector.readers.tensorflow.schema import messages
from inspector.readers.tensorflow.syntax import DataType, FunctionName

FLEX = "Flex"
"""How the name of an operator starts that TensorFlow itself runs."""
_NOT_A_FIELD = re.compile(r"_|GetRoot|Init$|.*(?:HasIdentifier|AsNumpy|IsNone|Length)$")


def names_of(enum: type) -> dict[int, str]:
    return {number: name for name, number in vars(enum).items() if not name.startswith("_")}


_TYPES = names_of(tflite.TensorType)
_OPTIONS = {"": names_of(tflite.BuiltinOptions), "2": names_of(tflite.BuiltinOptions2)}
_ENUMS = {
    "fused_activation_function": names_of(tflite.ActivationFunctionType),
    "mode": names_of(tflite.MirrorPadMode),
    "padding": names_of(tflite.Padding),
    "weights_format": names_of(tflite.FullyConnectedOptionsWeightsFormat),
}


def dtype_of(number: int) -> str:
    return _TYPES.get(number, ANY_DTYPE).lower()


def text_of(string: bytes | None) -> str:
    return (string or b"").decode(errors="replace")


def vector(table: Any, field: str) -> tuple[Any, ...]:
    """A vector of numbers. One that is absent is read as 0."""
    array = getattr(table, f"{field}AsNumpy")()
    return () if isinstance(array, int) else tuple(array.tolist())


def options_of(operator: Any, op: str, subgraphs: Sequence[str]) -> dict[str, Any]:
    """An option that is newer than our schema gets a name that no entry of the table reads."""
    if op.startswith(FLEX) and operator.CustomOptionsLength():
        return _tensorflow_attributes(bytes(operator.CustomOptionsAsNumpy()))
    for suffix, names in _OPTIONS.items():
        number = getattr(operator, f"BuiltinOptions{suffix}Type")()
        if not number or (table := getattr(operator, f"BuiltinOptions{suffix}")()) is None:
            continue
        if number not in names:
            return {"options": number}
        make, fields, slot_count = _schema(names[number])
        (options := make()).Init(table.Bytes, table.Pos)
        attributes = {name: _decoded(name, read(options), subgraphs) for name, read in fields}
        vtable = table.Pos - table.Get(number_types.SOffsetTFlags, table.Pos)
        slots = range(slot_count, table.Get(number_types.VOffsetTFlags, vtable) // 2 - 2)
        return attributes | {f"option_{slot}": "?" for slot in slots if table.Offset(4 + 2 * slot)}
    return {}


@cache
def _schema(name: str) -> tuple[Any, list[tuple[str, Callable[[Any], Any]]], int]:
    """The class of some options, the name and the reader of each field, and the count of slots."""
    module = import_module(f"tflite.{name}")
    make, counts = getattr(module, name), list[int]()
    module.Start(SimpleNamespace(StartObject=counts.append))
    fields = []
    for field in (field for field in vars(make) if not _NOT_A_FIELD.match(field)):
        is_vector = hasattr(make, f"{field}AsNumpy")
        read = (lambda table, field=field: vector(table, field)) if is_vector else vars(make)[field]
        fields.append((re.sub(r"(?<!^)(?=[A-Z])", "_", field).lower(), read))
    return make, fields, counts[0]


def _decoded(name: str, value: Any, subgraphs: Sequence[str]) -> Any:
    if not isinstance(value, int):
        return text_of(value) if isinstance(value, bytes | None) else value
    if name.endswith("subgraph_index") or name == "subgraph":
        return FunctionName(subgraphs[value] if 0 <= value < len(subgraphs) else f"#{value}")
    if name.endswith(("_data_type", "_dtype", "out_type", "output_type", "bias_type")):
        return DataType(dtype_of(value))
    return _ENUMS[name].get(value, str(value)) if name in _ENUMS else value


def _tensorflow_attributes(data: bytes) -> dict[str, Any]:
    """The options of a Flex operator are a flexbuffer of its name and its `NodeDef`."""
    node = messages()["Node"].FromString(flexbuffers.GetRoot(data).AsVector[1].AsStringBytes)
    attributes = AttributeDecoder()(node.attr)
    attributes.pop("_output_shapes", None)
    return attributes
