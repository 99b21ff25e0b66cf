"""Constant folding, for values as large as a mask or a table of indices."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from inspector.graph.dims import product
from inspector.graph.instances import Instances
from inspector.graph.types import Tensor
from inspector.readers.onnx.protos import NodeProto
from inspector.rewrite.onnx.storage import StoredModel

Array: TypeAlias = NDArray[Any]

_MOST_ELEMENTS = 1 << 26
_MOST_STEPS = 32


class ConstantEvaluator:
    """Evaluates the values that depend on no input."""

    def __init__(self, graph: Instances, stored: StoredModel) -> None:
        self._graph = graph
        self._stored = stored
        self._tensors = stored.tensors_by_name()
        self._arrays: dict[int, Array | None] = {}

    def of(self, value: int, steps: int = 0) -> Array | None:
        """None if it is not the same in every run, or cannot be worked out."""
        value = self._graph.original(value)
        if value not in self._arrays:
            self._arrays[value] = self._evaluate(value, steps) if steps < _MOST_STEPS else None
        return self._arrays[value]

    def _evaluate(self, value: int, steps: int) -> Array | None:
        graph, node = self._graph, self._graph.producer[value]
        op, type_ = graph.ops[node], graph.types[value]
        if not isinstance(type_, Tensor) or type_.shape is None:
            return None
        if not isinstance(count := product(type_.shape), int) or count > _MOST_ELEMENTS:
            return None
        elements = op.attributes.get("elements", (None,))
        if type_.dtype == "int64" and all(isinstance(number, int) for number in elements):
            return np.reshape(elements, [size for size in type_.shape if isinstance(size, int)])
        if op.kind == "constant" and (stored := self._stored.array(op, self._tensors)) is not None:
            return stored
        if op.kind == "rng" or op.bodies or not isinstance(op.location, NodeProto):
            return None
        inputs = {}
        for name, operand in zip(filter(None, op.location.input), graph.inputs[node], strict=True):
            if (array := self.of(operand, steps + 1)) is None:
                return None
            inputs[name] = array
        return self._run(op.location, inputs, graph.written(value)[0].name)

    def _run(self, node: NodeProto, inputs: dict[str, Array], output: str) -> Array | None:
        from onnx.reference import ReferenceEvaluator  # It is slow to import, and seldom needed.

        opsets = {opset.domain: opset.version for opset in self._stored.proto.opset_import}
        try:
            results: Any = ReferenceEvaluator(node, opsets).run([output], inputs)
        except Exception:  # Each operator fails in ways of its own.
            return None
        return np.asarray(results[0])
