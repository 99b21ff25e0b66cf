"""The optimisers of ONNX's training domain."""

from __future__ import annotations

from inspector.ops.errors import InvalidOpError
from inspector.ops.families.library import AxisLink, Layer
from inspector.ops.shapes import broadcast_shapes
from inspector.readers.onnx.operators import preview
from inspector.readers.op_table import SourceOp

_FIRST_WEIGHT = 2
"""The learning rate and the step come before it."""


@preview.op("Adagrad Adam Momentum")
def optimiser(op: SourceOp) -> Layer:
    """Takes weights, their gradients and their states, and updates each element by itself."""
    state_count = 2 if op.name == "Adam" else 1
    count, left_over = divmod(len(op.inputs) - _FIRST_WEIGHT, 2 + state_count)
    if count < 1 or left_over:
        raise InvalidOpError("its inputs are not weights, each with a gradient and a state")
    links: list[AxisLink] = []
    weights = []
    for weight in range(count):
        inputs = range(_FIRST_WEIGHT + weight, len(op.inputs), count)
        outputs = range(weight, (1 + state_count) * count, count)
        shape = broadcast_shapes(*map(op.shape, inputs))
        weights.append(op.input(inputs[0]).with_shape(shape))
        for back in range(1, len(shape) + 1):
            stretched = {i: op.rank(i) - back for i in inputs if op.rank(i) >= back}
            links.append(op.link({}, dict.fromkeys(outputs, len(shape) - back), stretched))
    return Layer(results=tuple(weights) * (1 + state_count), links=tuple(links))
