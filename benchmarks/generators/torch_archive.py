"""Writes `.pt2` archives, such as one with a fixed graph and weights of any size."""

from __future__ import annotations

import io
import json
import zipfile
from math import isqrt
from typing import Any

LAYERS = 100


def _tensor(name: str) -> dict[str, Any]:
    return {"as_tensor": {"name": name}}


def matrix(rows: int, columns: int) -> dict[str, Any]:
    sizes, strides = ([{"as_int": n} for n in pair] for pair in ((rows, columns), (columns, 1)))
    return {"dtype": 7, "sizes": sizes, "strides": strides, "storage_offset": {"as_int": 0}}


def node(operator: str, result: str, layer: int, **operands: str) -> dict[str, Any]:
    return {
        "target": f"torch.ops.aten.{operator}",
        "inputs": [{"name": name, "arg": _tensor(value)} for name, value in operands.items()],
        "outputs": [_tensor(result)],
        "metadata": {"nn_module_stack": f"key,layers.{layer},Layer"},
    }


def perceptron(megabytes: int) -> bytes:
    width = isqrt(megabytes * 10**6 // LAYERS // 4)
    weights, nodes = [f"w{n}" for n in range(LAYERS)], []
    types = dict.fromkeys(weights, matrix(width, width)) | {"x0": matrix(8, width)}
    for n, weight in enumerate(weights):
        nodes.append(node("linear.default", f"y{n}", n, input=f"x{n}", weight=weight))
        nodes.append(node("relu.default", f"x{n + 1}", n, self=f"y{n}"))
        types[f"y{n}"] = types[f"x{n + 1}"] = types["x0"]
    return archive(nodes, types, "x0", f"x{LAYERS}", dict.fromkeys(weights, 4 * width * width))


def archive(
    nodes: list[dict[str, Any]],
    types: dict[str, Any],
    first: str,
    last: str,
    weight_bytes: dict[str, int] | None = None,
) -> bytes:
    """`first` names the input, and `last` the output. The weights are zeros."""
    weights = weight_bytes or {}
    graph = {
        "inputs": list(map(_tensor, [*weights, first])),
        "outputs": [_tensor(last)],
        "nodes": nodes,
        "tensor_values": types,
    }
    held = [{"parameter": {"parameter_name": weight}} for weight in weights]
    signature = {"input_specs": [*held, {"user_input": {}}], "output_specs": [{"user_output": {}}]}
    stored = {w: {"path_name": w, "use_pickle": False, "tensor_meta": types[w]} for w in weights}
    with zipfile.ZipFile(data := io.BytesIO(), "w") as zipped:
        for weight, size in weights.items():
            zipped.writestr(f"model/data/weights/{weight}", bytes(size))
        for name, record in {
            "data/weights/model_weights_config": {"config": stored},
            "models/model": {"graph_module": {"graph": graph, "signature": signature}},
        }.items():
            zipped.writestr(f"model/{name}.json", json.dumps(record))
    return data.getvalue()
