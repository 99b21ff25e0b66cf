"""Walks a model's proto."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypeAlias

from inspector.readers.onnx.protos import FunctionProto, GraphProto, ModelProto, TensorProto

Body: TypeAlias = GraphProto | FunctionProto


def roots(model: ModelProto) -> list[Body]:
    """Each has names of its own, which its subgraphs share."""
    return [model.graph, *model.functions]


def bodies(root: Body) -> Iterator[Body]:
    """Yield it and all its subgraphs, outer before inner."""
    yield root
    for node in root.node:
        for attribute in node.attribute:
            for graph in (attribute.g,) if attribute.HasField("g") else attribute.graphs:
                yield from bodies(graph)


def output_names(body: Body) -> list[str]:
    return [output if isinstance(output, str) else output.name for output in body.output]


def tensors(model: ModelProto) -> Iterator[TensorProto]:
    for body in (body for root in roots(model) for body in bodies(root)):
        attributes = [attribute for node in body.node for attribute in node.attribute]
        sparse = [a.sparse_tensor for a in attributes if a.HasField("sparse_tensor")]
        if isinstance(body, GraphProto):
            yield from body.initializer
            sparse += body.sparse_initializer
        for attribute in attributes:
            yield from (attribute.t,) if attribute.HasField("t") else attribute.tensors
        yield from (part for tensor in sparse for part in (tensor.values, tensor.indices))
