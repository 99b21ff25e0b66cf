"""Gives the ops of the TensorFlow dialect their meaning, from the table of the TensorFlow reader.

Many take their axes and sizes as operands, so the module is run through inference, which folds
those. Every value keeps the type that the text declares.
"""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

from inspector.graph.attributes import Attributes
from inspector.graph.ir import Module, Op, Value
from inspector.graph.order import nested_ops
from inspector.graph.types import Tensor
from inspector.limits import Limits
from inspector.ops.inference import Inference
from inspector.ops.values import AbstractValue, is_list
from inspector.progress import Progress
from inspector.readers.mlir.ops import dialects
from inspector.readers.mlir.syntax import elements, string
from inspector.readers.mlir.types import is_type
from inspector.readers.op_table import SourceOp
from inspector.readers.tensorflow.operators import attributes_for, entry_of
from inspector.readers.tensorflow.syntax import DataType, ShapeAttribute

_INTEGER = re.compile(r"(-?\d{1,19})(?:\s*+:\s*+[su]?i\d++)?")
_FLOAT = re.compile(r"-?\d++\.\d|0x\w++\s*+:\s*+b?f\d")
_SHAPE = re.compile(r"#tf(?:_type)?\.shape<(\*|(?:(?:\d{1,19}|\?)x?)*+)>")


def with_tensorflow_ops(module: Module, limits: Limits, progress: Progress) -> Module:
    shared: dict[object, Attributes] = {}
    for op in (op for function in module.functions for op in nested_ops(function)):
        name = op.opcode.removeprefix("tf.")
        if name != op.opcode and op.opcode not in dialects.KINDS and not op.bodies:
            _look_up(op, name, shared)
    typed = _DeclaredTypes(module, limits, progress).run()
    # A module of fixed sizes is traced again for another batch size, as StableHLO is.
    inputs = (value.type for op in module.entry.parameters for value in op.results)
    is_open = any(isinstance(type_, Tensor) and None in (type_.shape or ()) for type_ in inputs)
    return typed if is_open else replace(typed, untyped=None)


def _look_up(op: Op, name: str, shared: dict[object, Attributes]) -> None:
    entry, operands = entry_of(name), list[Value | None](op.operands)
    if entry:
        operands = list(entry.ordered(operands, None))
        op.kind, op.operands = entry.kind, list(filter(None, operands))
    first = op.results[0].type if op.results else None
    dtype = first.dtype if isinstance(first, Tensor) else None
    key = (name, op.attributes, len(op.operands), len(op.results), dtype)
    if key not in shared:
        written = op.attributes.written
        decoded = {name: _attribute(text) for name, text in written.items()}
        template = SourceOp.template(name, operands, (True,) * len(op.results), decoded)
        shared[key] = attributes_for(entry, template, lambda: written, dtype)
    op.attributes = shared[key]


def _attribute(text: str) -> Any:
    """What a `GraphDef` would hold. None for a kind of attribute that no entry reads."""
    if text.startswith(("[", "array<")):
        listed = text if text[0] == "[" else f"[{text.partition(':')[2][:-1]}]"
        return tuple(map(_attribute, elements(listed)))
    if text.startswith('"'):
        return string(text)
    if text in ("true", "false"):
        return text == "true"
    if integer := _INTEGER.fullmatch(text):
        return int(integer[1])
    if shape := _SHAPE.fullmatch(text):
        sizes = (None if size == "?" else int(size) for size in re.findall(r"\d++|\?", shape[1]))
        return ShapeAttribute(None if shape[1] == "*" else tuple(sizes))
    return DataType(text) if is_type(text) else 0.0 if _FLOAT.match(text) else None


class _DeclaredTypes(Inference):
    """Resolves attributes and folds small values, but infers no type that the text gives."""

    def settled(self, value: Value, index: int, inferred: AbstractValue) -> AbstractValue:
        declared = value.type
        if not isinstance(declared, Tensor) or _says_too_little(declared, index, inferred):
            return inferred
        known = inferred.elements if inferred.shape == declared.shape else None
        return AbstractValue(declared.dtype, declared.shape, known)


def _says_too_little(declared: Tensor, index: int, inferred: AbstractValue) -> bool:
    """A list is declared as a scalar handle, and the spare results of a batch norm have no rank."""
    is_spare = index > 0 and declared.shape is None and inferred.shape is not None
    return is_spare or is_list(inferred.dtype)
