"""The definition that each operator stands for: one module for each family, found by itself."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress

from inspector.files.packages import import_modules
from inspector.ops.definition import OpDef, check_operand_count
from inspector.ops.errors import InvalidOpError, NotUnderstoodError
from inspector.ops.families.library import Unknown
from inspector.ops.inference import Resolve
from inspector.ops.promotion import Promotion
from inspector.ops.values import AbstractValue
from inspector.readers.onnx.input_counts import INPUT_COUNTS
from inspector.readers.op_table import OpTable, SourceOp, TableEntry

standard, classical, preview = OpTable(), OpTable(), OpTable()
runtime = OpTable()
"""ONNX Runtime's own operators."""
blocked = OpTable()
"""Its operators on images whose channels lie in blocks, which keep the usual shapes."""

_TABLES = {
    "": [standard],
    "ai.onnx.ml": [classical],
    "ai.onnx.preview": [preview],
    "ai.onnx.preview.training": [preview],
    "com.microsoft": [runtime, standard],  # It also has its own copies of standard operators.
    "com.microsoft.nchwc": [blocked],
}


def entry_of(domain: str, name: str) -> TableEntry | None:
    import_modules(__name__)
    return next((table[name] for table in _TABLES.get(domain, ()) if name in table), None)


def resolver(entry: TableEntry, template: SourceOp, is_standard: bool) -> Resolve:
    """Resolves the nodes that are like `template`, whose inputs are only present or left out."""

    def resolve(operands: Sequence[AbstractValue]) -> OpDef:
        op = template.with_operands(operands)
        if is_standard and op.name in INPUT_COUNTS:
            check_operand_count(max(op.present, default=-1) + 1, *INPUT_COUNTS[op.name])
        try:
            definition = entry.resolve(op)
        except InvalidOpError as error:
            if is_standard:
                raise
            # A library may accept forms that are newer than our table.
            raise NotUnderstoodError(str(error)) from None
        if is_standard and op.name != "Pow":  # Its exponent may be of any type.
            definition.promotion = Promotion.NONE
        if isinstance(definition, Unknown):
            definition.results = tuple(compress(definition.results, op.outputs))
        definition.result_count = definition.result_count or sum(op.outputs)
        return definition

    return resolve
