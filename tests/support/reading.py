"""Samples of each format, and ways to compare what is read from them.

A file that is put in `samples/` is tried in every everyday form, and fuzzed. `zoo.pb` is what XLA's
own parser makes of `zoo.hlo`: `hlo_module_from_text(text).as_serialized_hlo_module_proto()`.
"""

from pathlib import Path

from inspector.graph.order import nested_ops
from inspector.readers.load import load_text

SAMPLES = Path(__file__).parent / "samples"
ALL_SAMPLES = sorted(SAMPLES.iterdir())
TEXT_SAMPLES = [path for path in ALL_SAMPLES if path.suffix not in (".pb", ".onnx", ".tflite")]


def all_ops(file):
    return [op for module in file.modules for f in module.functions for op in nested_ops(f)]


def ops_by_name(file):
    return {op.results[0].name: op for op in all_ops(file) if op.results}


def meaning(op):
    """All that passes see of an op, but its place."""
    attributes = {k: v.elements if k == "literal" else v for k, v in op.attributes.items()}
    return (
        op.opcode,
        [operand.name for operand in op.operands],
        [(result.name, result.type) for result in op.results],
        attributes,
        [body.name for body in op.bodies],
        op.origin,
    )


def problems_in(text):
    return [(p.code, p.line) for module in load_text(text).modules for p in module.problems]


def own_attributes(op):
    """Its canonical attributes, less those that every op of its format has."""
    return {k: v for k, v in op.attributes.items() if k not in ("promotion", "broadcasts")}
