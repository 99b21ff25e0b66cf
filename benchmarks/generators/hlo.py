"""Writes a model that has no calls as HLO text, or as an `HloModuleProto`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from benchmarks.generators.transformer import Dims, Model, Op

_DOT = ("lhs_batch", "rhs_batch", "lhs_contracting", "rhs_contracting")
_SUM = """sum {
  a = f32[] parameter(0)
  b = f32[] parameter(1)
  ROOT total = f32[] add(a, b)
}"""
_SUM_ID, _MAIN_ID = 1, 2
_FILE = "transformer.py"


def text(model: Model) -> bytes:
    main = model.functions["main"]
    positions = {op.number: str(at) for at, op in enumerate(main.parameters)}
    lines = ["HloModule jit_transformer", _SUM, "ENTRY main {"]
    for op in main.ops:
        inside = ", ".join(map(_name, op.operands)) or positions.get(op.number, "0")
        head = f"{_name(op)} = f32[{_list(op.shape)}] {op.opcode}({inside})"
        root = "ROOT " if op is main.ops[-1] else ""
        lines.append(f"  {root}{', '.join([head, *_attributes(op)])}")
    return "\n".join([*lines, "}\n"]).encode()


def renumbered(hlo: bytes) -> bytes:
    """The same graph, in which every numbered name differs."""
    return re.sub(rb"(?<=[a-z_]\.)(?=\d)", b"7", hlo)


def _name(op: Op) -> str:
    return f"{op.opcode}.{op.number}"


def _list(dims: Dims) -> str:
    return ",".join(map(str, dims))


def _attributes(op: Op) -> Iterator[str]:
    names = [f"{side}_dims" for side in _DOT] if op.opcode == "dot" else ["dimensions"]
    yield from (f"{name}={{{_list(dims)}}}" for name, dims in zip(names, op.dims, strict=False))
    if op.opcode == "reduce":
        yield "to_apply=sum"
    yield f'metadata={{op_name="{_model_name(op)}" source_file="{_FILE}" source_line={op.line}}}'


def _model_name(op: Op) -> str:
    if op.opcode != "parameter":
        return f"{op.scope}/{op.opcode}"
    return ".".join([*op.scope.split("/")[1:], f"w{op.number}"]) if "/" in op.scope else "tokens"


def proto(model: Model) -> bytes:
    from inspector.readers.hlo_proto.schema import messages

    module = messages()["Module"](
        name="jit_transformer", entry_computation_name="main", entry_computation_id=_MAIN_ID
    )
    main = model.functions["main"]
    a, b = (Op(main.ops[-1].number + step, "parameter", (), (), "") for step in (1, 2))
    adder = [a, b, Op(b.number + 1, "add", (), (a, b), "")]
    for name, identity, ops in (("sum", _SUM_ID, adder), ("main", _MAIN_ID, main.ops)):
        computation = module.computations.add(name=name, id=identity, root_id=ops[-1].number)
        parameters = 0
        for op in ops:
            instruction = computation.instructions.add(**_fields(op))
            if op.opcode == "parameter":
                instruction.parameter_number = parameters
                parameters += 1
    return bytes(module.SerializeToString())


def _fields(op: Op) -> dict[str, Any]:
    shape = {"element_type": "F32", "dimensions": op.shape}
    fields = {
        "name": _name(op),
        "id": op.number,
        "opcode": op.opcode,
        "shape": shape,
        "operand_ids": [operand.number for operand in op.operands],
        "called_computation_ids": [_SUM_ID] if op.opcode == "reduce" else [],
        "metadata": {
            "op_name": _model_name(op).encode(),
            "source_file": _FILE.encode(),
            "source_line": op.line,
        },
    }
    if op.opcode == "constant":
        fields["literal"] = {"shape": shape, "f32s": [0]}
    elif op.opcode == "dot":
        names = [f"{side}_dimensions" for side in _DOT]
        fields["dot_dimension_numbers"] = dict(zip(names, op.dims, strict=True))
    elif op.dims:
        fields["dimensions"] = op.dims[0]
    return fields
