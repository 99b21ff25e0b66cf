"""Reads the JSON that `torch.export.save` writes, from schema 5 (PyTorch 2.3) onwards."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

from inspector.graph.dims import Dim, checked_size
from inspector.graph.types import Shape
from inspector.limits import Limits
from inspector.ops.values import ANY_DTYPE, AbstractValue
from inspector.progress import REPORT_EVERY, Progress
from inspector.readers.call_stacks import NO_TORCH_MODULE
from inspector.readers.pytorch.sizes import parse_size, scalar_of
from inspector.readers.pytorch.syntax import (
    Argument,
    Enumerator,
    FxGraph,
    FxNode,
    FxProgram,
    NamedArgument,
    Placeholder,
    ValueName,
    leaves_of,
    names_in,
)

T = TypeVar("T")

_COMMON_DTYPES = """
    uint8 int8 int16 int32 int64 float16 float32 float64 complex32 complex64 complex128 bool
    bfloat16
"""
_NEWER_DTYPES = """
    uint16 float8_e4m3fn float8_e5m2 float8_e4m3fnuz float8_e5m2fnuz float8_e8m0fnu uint32 uint64
"""
_DTYPES = dict([*enumerate(_COMMON_DTYPES.split(), 1), *enumerate(_NEWER_DTYPES.split(), 28)])
_ENUMERATIONS = {
    "as_scalar_type": _DTYPES,
    "as_layout": {1: "sparse_coo", 2: "sparse_csr", 7: "strided"},
    "as_memory_format": dict(
        enumerate(["contiguous_format", "channels_last", "channels_last_3d", "preserve_format"], 1)
    ),
}
_SCALAR_TABLES = {
    "sym_int_values": "int64",
    "sym_bool_values": "bool",
    "sym_float_values": "float64",
}
_HELD = {
    "parameter": ("parameter", "parameter_name"),
    "buffer": ("buffer", "buffer_name"),
    "tensor_constant": ("constant", "tensor_constant_name"),
    "custom_obj": ("constant", "custom_obj_name"),
    "token": ("constant", ""),
}
"""By kind of input that the caller does not pass, its role and the key of its path."""
_MOST_RANGES = 8
_SIZE = re.compile(r"\bL((?:\[[^\[\]]{1,99}+\]|\.(?!size\()\w++){1,9}+)\.size\(\)\[(\d++)\]")


class SchemaError(Exception):
    """The JSON is not as PyTorch writes it. The message is a clause that says where."""


def member(record: object, key: str, kind: type[T], default: T | None = None) -> T:
    """A member of a JSON object, which must be of this type unless it is absent and may be."""
    if isinstance(record, dict):
        if isinstance(found := record.get(key), kind):
            return found
        if found is None and default is not None:
            return default
    raise SchemaError(f"`{key}` is missing or malformed")


def only_member(record: object) -> tuple[str, Any]:
    """The tag and the content of a union."""
    if not (isinstance(record, dict) and len(record) == 1):
        raise SchemaError("an argument or a size is malformed")
    ((tag, content),) = record.items()
    return tag, content


def tensor_type(meta: object) -> AbstractValue:
    return _tensor_type(member(meta, "dtype", int), *map(_size, member(meta, "sizes", list)))


@lru_cache(maxsize=1024, typed=True)
def _tensor_type(dtype: int, *sizes: Dim) -> AbstractValue:
    return AbstractValue(_DTYPES.get(dtype, ANY_DTYPE), tuple(map(checked_size, sizes)))


def _strides(meta: object) -> Shape | None:
    """None for a tensor that does not start where its storage does."""
    is_first = _size(member(meta, "storage_offset", dict)) == 0
    return tuple(map(_size, member(meta, "strides", list))) if is_first else None


def _size(record: object) -> Dim:
    if isinstance(record, dict) and isinstance(size := record.get("as_int"), int):
        return size
    tag, content = only_member(record)
    return parse_size(member(content, "expr_str", str)) if tag == "as_expr" else None


def read_program(record: object, name: str, limits: Limits, progress: Progress) -> FxProgram:
    module = member(record, "graph_module", dict)
    graph = _GraphReader(limits, progress).graph(member(module, "graph", dict), "main", 0)
    signature = member(module, "signature", dict)
    inputs = member(signature, "input_specs", list)
    outputs = [only_member(spec)[0] for spec in member(signature, "output_specs", list)]
    if (len(inputs), len(outputs)) != (len(graph.placeholders), len(graph.outputs)):
        raise SchemaError("its signature does not match its graph")
    for placeholder, (tag, spec) in zip(graph.placeholders, map(only_member, inputs), strict=True):
        if tag in _HELD:
            placeholder.role, key = _HELD[tag]
            placeholder.path = member(spec, key, str, "")
        elif tag == "constant_input":
            given, placeholder.name = placeholder.name, member(spec, "name", str)
            graph.types[placeholder.name] = graph.types.get(given, scalar_of(ANY_DTYPE))
    kept = zip(graph.outputs, outputs, strict=True)
    graph.outputs = tuple(value for value, tag in kept if tag in ("user_output", "loss_output"))
    guards = [
        _SIZE.sub(_plain_size, str(guard)) for guard in member(record, "guards_code", list, [])
    ]
    return FxProgram(name, graph, _attributes(record), guards)


def _plain_size(found: re.Match[str]) -> str:
    """`L['inputs'][1].size()[0]` as `inputs_1.size(0)`, by the name that the graph has for it."""
    return "_".join(re.findall(r"\w+", found[1])).lower() + f".size({found[2]})"


def _attributes(record: object) -> dict[str, str]:
    ranges = [
        f"{member(bounds, 'min_val', int, 0)} <= {name}"
        + ("" if bounds.get("max_val") is None else f" <= {member(bounds, 'max_val', int)}")
        for name, bounds in member(record, "range_constraints", dict, {}).items()
        if not name.startswith("u")  # Such a size depends on data, not on the inputs' shapes.
    ]
    attributes = {
        "torch_version": member(record, "torch_version", str, ""),
        "ranges": ", ".join(ranges[:_MOST_RANGES]),
    }
    return {name: text for name, text in attributes.items() if text}


class _GraphReader:
    def __init__(self, limits: Limits, progress: Progress) -> None:
        self._limits = limits
        self._progress = progress

    def graph(self, record: object, name: str, depth: int) -> FxGraph:
        self._limits.check("nesting", depth)
        graph = FxGraph(name)
        for value, meta in member(record, "tensor_values", dict).items():
            graph.types[value] = tensor_type(meta)
        for table, dtype in _SCALAR_TABLES.items():
            for value, size in member(record, table, dict, {}).items():
                graph.types[value] = scalar_of(dtype, _size(size) if dtype == "int64" else None)
                graph.scalars.add(value)
        for index, given in enumerate(self._arguments(record, "inputs", depth)):
            is_named = isinstance(given, ValueName)
            graph.placeholders.append(Placeholder(repr(given) if is_named else f"arg{index}"))
            if not is_named:
                graph.types[f"arg{index}"] = scalar_of(ANY_DTYPE)
        graph.outputs = tuple(self._arguments(record, "outputs", depth))
        nodes, calls = member(record, "nodes", list), Counter[str]()
        self._limits.check("ops", len(nodes))
        for index, node in enumerate(nodes):
            nodes[index] = None  # The JSON is several times the size of the graph.
            if index % REPORT_EVERY == 0 and not depth:
                self._progress("Reading", index / len(nodes))
            graph.nodes.append(call := self._node(node, calls, depth))
            if call.target.startswith("aten.as_strided") and (read := names_in(call.values)):
                call.strides = _strides(member(record, "tensor_values", dict).get(read[0].name))
        return graph

    def _node(self, record: object, calls: Counter[str], depth: int) -> FxNode:
        arguments = [
            NamedArgument(
                member(each, "name", str), self._argument(member(each, "arg", dict), depth)
            )
            for each in member(record, "inputs", list)
        ]
        results = self._arguments(record, "outputs", depth)
        if len(results) != 1 or isinstance(results[0], tuple):
            results = list(leaves_of(tuple(results)))
        metadata = member(record, "metadata", dict, {})
        node = FxNode(
            member(record, "name", str, ""),
            member(record, "target", str).removeprefix("torch.ops."),
            arguments,
            [result.name if isinstance(result, ValueName) else "" for result in results],
            member(metadata, "stack_trace", str, ""),
            _module_paths(member(metadata, "nn_module_stack", str, "")),
        )
        if not node.name:  # Older files leave it out, so number it as FX would have.
            stem = node.opcode.rpartition(".")[2]
            is_one = len(node.outputs) == 1 and node.outputs[0].startswith(stem)
            node.name = node.outputs[0] if is_one else f"{stem}_{calls[stem]}".removesuffix("_0")
            calls[stem] += 1
        return node

    def _arguments(self, record: object, key: str, depth: int) -> list[Argument]:
        return [self._argument(each, depth) for each in member(record, key, list)]

    def _argument(self, record: object, depth: int, tag: str = "") -> Argument:
        """Goes by the shape of the JSON, so that a new kind of list needs no code here."""
        if isinstance(record, dict) and "as_tensor" in record:  # By far the commonest.
            return ValueName(member(record["as_tensor"], "name", str))
        match record:
            case list():
                return tuple([self._argument(item, depth, tag) for item in record])
            case {"name": str(name), "graph": graph}:
                return self.graph(graph, name, depth + 1)
            case {"name": str(name)} | {"as_name": str(name)}:
                return ValueName(name)
            case {"type": str(device)}:
                return Enumerator(device)
            case dict() if tag == "as_string_to_argument" or len(record) != 1:
                return self._argument(list(record.values()), depth)
            case dict():
                tag, content = only_member(record)
                return self._argument(content, depth, tag)
            case None | bool() | int() | float() | str():
                return _converter(tag)(record)
        raise SchemaError("an argument is malformed")


@lru_cache(maxsize=64)
def _converter(tag: str) -> Callable[[Any], Argument]:
    if tag in _ENUMERATIONS:
        return lambda number: Enumerator(f"torch.{_ENUMERATIONS[tag].get(number, number)}")
    if tag == "as_none":
        return lambda _: None
    if tag == "as_operator":
        return Enumerator
    # JSON has no spelling for these.
    words = {word: float(word) for word in ("Infinity", "-Infinity", "NaN") if "float" in tag}
    return lambda content: words.get(content, content)


@lru_cache(maxsize=1024)
def _module_paths(stack: str) -> tuple[str, ...]:
    """From `key,path,class;key,path,class`."""
    paths = (parts[1] for entry in stack.split(";") if len(parts := entry.split(",")) > 2)
    return tuple(path for path in paths if path != NO_TORCH_MODULE)
