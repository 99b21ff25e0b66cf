"""Updates the shapes that a model declares, which a runtime checks and plans its memory by."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from inspector.graph.dims import BATCH_SIZE, Dim, Size, mentions_batch, substitute, symbol
from inspector.graph.types import Shape
from inspector.passes.batch.interface import BatchFacts
from inspector.readers.onnx.protos import (
    FunctionProto,
    GraphProto,
    ModelProto,
    TensorShapeProto,
    TypeProto,
)
from inspector.rewrite.onnx.protos import Body, bodies, roots


def update_value_info(model: ModelProto, facts: BatchFacts, size: Size) -> None:
    """Declare each value's shape in the symbolic-batch graph, with `size` as the batch size."""
    graph, updater = facts.graph, _ShapeUpdater(facts, size)
    values: dict[tuple[str, str], list[int]] = {}
    for value, node in enumerate(graph.producer):
        key = graph.frame_of[node].function.name, graph.written(value)[0].name
        values.setdefault(key, []).append(value)
    # A subgraph may have a value of the same name as one of the model's own.
    ends = {graph.written(v)[0].name: [v] for v in (*graph.entry.parameters, *graph.entry.results)}
    top = model.graph
    for root in roots(model):
        function = graph.entry.function.name if root is top else _name_of(root)
        for body in bodies(root):
            signature = (*body.input, *body.output) if isinstance(body, GraphProto) else ()
            for info in (*signature, *body.value_info):
                own = ends.get(info.name) if body is top else None
                if found := own or values.get((function, info.name)):
                    updater.update(info.type, found, keeps_rank=bool(own))


def _name_of(function: Body) -> str:
    overload = function.overload if isinstance(function, FunctionProto) else ""
    return ":".join(filter(None, [function.name, overload]))


class _ShapeUpdater:
    def __init__(self, facts: BatchFacts, size: Size) -> None:
        self._facts = facts
        self._sizes = {str(BATCH_SIZE): size, f"{BATCH_SIZE}'": symbol(str(BATCH_SIZE))}

    def update(self, type_: TypeProto, values: Sequence[int], keeps_rank: bool) -> None:
        """`values` are those of this name: one for each call of its function."""
        facts = self._facts
        is_sequence = type_.HasField("sequence_type")
        type_ = type_.sequence_type.elem_type if is_sequence else type_
        type_ = type_.optional_type.elem_type if type_.HasField("optional_type") else type_
        if not type_.tensor_type.HasField("shape"):
            return
        dims = type_.tensor_type.shape.dim
        shapes = [facts.shape(value)[is_sequence:] for value in values]
        # Nothing is known of the values in a branch that is never taken, or in an unused function.
        may_change = any(
            facts.depends_on_batch(v) or facts.graph.types[v].shape is None for v in values
        )
        is_ranked = all(facts.graph.types[value].shape is not None for value in values)
        if not is_ranked or len(set(map(len, shapes))) > 1:
            if not keeps_rank:
                type_.tensor_type.ClearField("shape")
                return
            shapes = [(None,) * len(dims)]
        if len(dims) != len(shapes[0]):
            del dims[:]
            dims.extend(TensorShapeProto.Dimension() for _ in shapes[0])
        for dim, size in zip(dims, _common_sizes(shapes), strict=True):
            self._update_size(dim, size, may_change or len(values) > 1)

    def _update_size(self, dim: TensorShapeProto.Dimension, size: Dim, may_change: bool) -> None:
        if mentions_batch(size):
            new = substitute(size, self._sizes)
            if isinstance(new, int):
                dim.dim_value = new
            else:
                dim.dim_param = str(new)
        elif dim.HasField("dim_value") and dim.dim_value >= 0:
            if isinstance(size, int):
                dim.dim_value = size
            elif may_change:
                dim.ClearField("dim_value")
        elif dim.dim_param in self._facts.symbols:
            dim.ClearField("dim_param")


def _common_sizes(shapes: Sequence[Shape]) -> Iterator[Dim]:
    for first, *others in zip(*shapes, strict=True):
        yield first if all(other == first for other in others) else None
