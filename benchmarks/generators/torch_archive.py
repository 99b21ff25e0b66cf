"""Writes a `.pt2` archive whose graph is always the same, and whose weights are of any size."""

from __future__ import annotations

import io
import json
import zipfile
from math import isqrt
from typing import Any

LAYERS = 100


def _tensor(name: str) -> dict[str, Any]:
    return {"as_tensor": {"name": name}}


def _matrix(rows: int, columns: int) -> dict[str, Any]:
    sizes, strides = ([{"as_int": n} for n in pair] for pair in ((rows, columns), (columns, 1)))
    return {"dtype": 7, "sizes": sizes, "strides": strides, "storage_offset": {"as_int": 0}}


def _node(operator: str, result: str, layer: int, **operands: str) -> dict[str, Any]:
    return {
        "target": f"torch.ops.aten.{operator}.default",
        "inputs": [{"name": name, "arg": _tensor(value)} for name, value in operands.items()],
        "outputs": [_tensor(result)],
        "metadata": {"nn_module_stack": f"key,layers.{layer},Layer"},
    }


def perceptron(megabytes: int) -> bytes:
    width = isqrt(megabytes * 10**6 // LAYERS // 4)
    weights, nodes = [f"w{n}" for n in range(LAYERS)], []
    types = dict.fromkeys(weights, _matrix(width, width)) | {"x0": _matrix(8, width)}
    for n, weight in enumerate(weights):
        nodes.append(_node("linear", f"y{n}", n, input=f"x{n}", weight=weight))
        nodes.append(_node("relu", f"x{n + 1}", n, self=f"y{n}"))
        types[f"y{n}"] = types[f"x{n + 1}"] = types["x0"]
    graph = {
        "inputs": list(map(_tensor, [*weights, "x0"])),
        "outputs": [_tensor(f"x{LAYERS}")],
        "nodes": nodes,
        "tensor_values": types,
    }
    held = [{"parameter": {"parameter_name": weight}} for weight in weights]
    signature = {"input_specs": [*held, {"user_input": {}}], "output_specs": [{"user_output": {}}]}
    stored = {w: {"path_name": w, "use_pickle": False, "tensor_meta": types[w]} for w in weights}
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for weight in weights:
            archive.writestr(f"model/data/weights/{weight}", bytes(4 * width * width))
        for name, record in {
            "data/weights/model_weights_config": {"config": stored},
            "models/model": {"graph_module": {"graph": graph, "signature": signature}},
        }.items():
            archive.writestr(f"model/{name}.json", json.dumps(record))
    return data.getvalue()
