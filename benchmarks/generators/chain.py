"""Writes one graph in every format: a line of ops, of which every other adds the two before it."""

from __future__ import annotations

from collections.abc import Iterator

from benchmarks.generators import torch_archive
from benchmarks.generators.other_shapes import onnx_model, relax_module
from benchmarks.generators.transformer import Function, Model, Op

SHAPE = (8, 16)


def _steps(count: int) -> Iterator[tuple[int, str, list[int]]]:
    """Yield each op's number, its name and the numbers of its operands. The input is 0."""
    for n in range(1, count + 1):
        yield (n, "tanh", [n - 1]) if n % 2 else (n, "add", [n - 1, n - 2])


def _names(numbers: list[int]) -> list[str]:
    return [f"v{number}" for number in numbers]


def for_xla(count: int) -> Model:
    ops = [Op(1, "parameter", SHAPE, (), "jit(chain)", axes=("", ""))]
    for n, name, reads in _steps(count):
        ops.append(Op(n + 1, name, SHAPE, tuple(ops[read] for read in reads), "jit(chain)"))
    model = Model()
    model.functions["main"] = Function("main", ops)
    return model


def onnx(count: int) -> bytes:
    steps = _steps(count)
    return onnx_model([(op.title(), _names(r), f"v{n}", {}) for n, op, r in steps], f"v{count}")


def relax(count: int) -> bytes:
    bindings = [f"v{n} = R.{name}({', '.join(_names(reads))})" for n, name, reads in _steps(count)]
    return relax_module(bindings, f"v{count}").encode()


def pytorch(count: int) -> bytes:
    nodes = [
        torch_archive.node(
            "add.Tensor" if name == "add" else "tanh.default",
            f"v{n}",
            0,
            **dict(zip(("self", "other"), _names(reads), strict=False)),
        )
        for n, name, reads in _steps(count)
    ]
    types = {f"v{n}": torch_archive.matrix(*SHAPE) for n in range(count + 1)}
    return torch_archive.archive(nodes, types, "v0", f"v{count}")


def graph_def(count: int) -> bytes:
    from inspector.readers.tensorflow.schema import messages

    real = {"type": ["DT_FLOAT"]}
    shape = {"shape": [{"dim": [{"size": size} for size in SHAPE]}]}
    graph = messages()["GraphDef"]()
    attributes = [{"key": "dtype", "value": real}, {"key": "shape", "value": shape}]
    graph.node.add(name="v0", op="Placeholder", attr=attributes)
    for n, name, reads in _steps(count):
        op = "AddV2" if name == "add" else "Tanh"
        graph.node.add(name=f"v{n}", op=op, input=_names(reads), attr=[{"key": "T", "value": real}])
    return bytes(graph.SerializeToString())


def tflite(count: int) -> bytes:
    from tflite import BuiltinOperator

    from benchmarks.generators.tflite_model import OperatorSpec, TensorSpec, model

    codes = {"add": BuiltinOperator.ADD, "tanh": BuiltinOperator.TANH}
    operators = [OperatorSpec(codes[name], reads, [n]) for n, name, reads in _steps(count)]
    return model([TensorSpec(f"v{n}", SHAPE) for n in range(count + 1)], operators)
