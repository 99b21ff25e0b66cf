"""Names the strategy that each mesh axis serves, from what it splits."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import Enum

from inspector.passes.input_roles import InputRole
from inspector.passes.sharding.plans.model import ShardedModel, names_of
from inspector.sharding.costs import CollectiveKind
from inspector.sharding.mesh import AxisList, Mesh


class Strategy(Enum):
    """A use of a mesh axis: its name, with a place for the axis's size, and what it splits."""

    DATA = "data parallel {}", "the batch"
    ZERO = "data parallel {} with ZeRO-1", "the batch and the optimizer state"
    TABLES = "data parallel {} with split embedding tables", "the batch and the embedding tables"
    FSDP = "FSDP {}", "the batch, and the parameters until they are used"
    PIPELINE = "pipeline parallel {}", "the layers, into stages"
    CONTEXT = "context parallel {}", "the sequence"
    EXPERT = "expert parallel {}", "the experts"
    TENSOR = "tensor parallel {}", "the weights and activations, by features"
    SEQUENCE = (
        "tensor and sequence parallel {}",
        "the features within a layer, and the sequence between layers",
    )

    def __init__(self, template: str, splits: str) -> None:
        self.template, self.splits = template, splits


TENSOR_STRATEGIES = (Strategy.TENSOR, Strategy.SEQUENCE)


@dataclass(frozen=True, slots=True)
class Plan:
    """How a model is parallelised."""

    mesh: Mesh
    strategies: dict[str, Strategy]
    """By mesh axis. One that splits nothing of note has none."""
    batch_axes: AxisList

    def axes(self, *strategies: Strategy) -> set[str]:
        return {name for name, own in self.strategies.items() if own in strategies}

    @property
    def idle_axes(self) -> list[str]:
        return [name for name, size in self.mesh.shape if size > 1 and name not in self.strategies]

    def as_json(self) -> dict[str, object]:
        axes = {name: strategy.name.lower() for name, strategy in self.strategies.items()}
        return {"name": str(self), "axes": axes}

    def __str__(self) -> str:
        """`FSDP 8 × tensor parallel 2`."""
        sizes = dict(self.mesh.shape)
        return " × ".join(
            strategy.template.format(f"{math.prod(sizes[name] for name in names):,}")
            for strategy in Strategy
            if (names := self.axes(strategy))
        )


def recognise(model: ShardedModel) -> Plan | None:
    return _Recogniser(model).plan()


class _Recogniser:
    def __init__(self, model: ShardedModel) -> None:
        self._model, self._dimensions = model, model.dimensions
        analysis = model.analysis
        values = analysis.dataflow.values
        multiplied = (slot for site in self._dimensions.products for slot in site.slots)
        self._constrained, self._multiplied = (
            [values[slot] for slot in slots if self._dimensions.is_activation(values[slot])]
            for slots in (analysis.annotations.shardings, multiplied)
        )
        self._batch_axes = self._find_batch_axes()

    def plan(self) -> Plan | None:
        mesh = self._model.mesh
        found = {axis.name: self._strategy(axis.name) for axis in mesh.axes if axis.size > 1}
        strategies = {name: strategy for name, strategy in found.items() if strategy}
        return Plan(mesh, strategies, self._batch_axes) if strategies else None

    def _find_batch_axes(self) -> AxisList:
        """Those of the inputs, or if the batch arrives whole, those of most constraints."""
        model, (value, dim) = self._model, next(iter(self._dimensions.batch_inputs.items()))
        later = Counter(
            model.axes(v, sorted(self._dimensions.batch(v))[:1]) for v in self._constrained
        )
        axes = model.axes(value, [dim]) or max(later, key=lambda a: (later[a], a), default=())
        return tuple(axis for axis in axes if axis.size > 1)

    def _strategy(self, axis: str) -> Strategy | None:
        model = self._model
        split = [
            (w, d) for w in model.parameters if (d := model.dim_with(w.value, axis)) is not None
        ]
        is_batch, is_sequence = axis in names_of(self._batch_axes), self._splits_sequence(axis)
        is_leading = bool(split) and all(dim == 0 for weight, dim in split if weight.is_matrix)
        if not (is_batch or is_sequence) and split:
            is_shifted = is_leading and self._has(CollectiveKind.COLLECTIVE_PERMUTE, axis)
            if is_shifted or all(dim in weight.uses.stacks for weight, dim in split):
                return Strategy.PIPELINE
        is_routed = self._has(CollectiveKind.ALL_TO_ALL, axis, written=True) and not is_sequence
        if any(
            d in w.uses.groups or (is_routed and d == 0 and len(w.buffer.shape) > 2)
            for w, d in split
        ):
            return Strategy.EXPERT
        if is_batch:
            return self._data_strategy(axis)
        if is_sequence:
            is_tensor = split and self._splits_features(axis)
            return Strategy.SEQUENCE if is_tensor else Strategy.CONTEXT
        return Strategy.TENSOR if split else None

    def _data_strategy(self, axis: str) -> Strategy:
        model = self._model
        matrices = [weight for weight in model.parameters if weight.is_matrix]
        if self._splits_most(axis, [weight.value for weight in matrices if not weight.is_table]):
            return Strategy.FSDP
        if self._splits_most(axis, [weight.value for weight in matrices if weight.is_table]):
            return Strategy.TABLES
        states = model.analysis.job.inputs.with_role(InputRole.OPTIMIZER_STATE)
        return Strategy.ZERO if self._splits_most(axis, states) else Strategy.DATA

    def _splits_most(self, axis: str, values: Collection[int]) -> bool:
        model = self._model
        split = (value for value in values if model.dim_with(value, axis) is not None)
        return 2 * sum(map(model.size, split)) > sum(map(model.size, values))

    def _splits_sequence(self, axis: str) -> bool:
        model, sequence = self._model, self._dimensions.sequence
        return axis not in names_of(self._batch_axes) and any(
            dim in sequence(value)
            for value in self._constrained
            if (dim := model.dim_with(value, axis)) is not None
        )

    def _splits_features(self, axis: str) -> bool:
        """By the constraints; or by propagation, unless the axis splits the inputs' sequence."""
        model, dimensions = self._model, self._dimensions

        def on_features(values: Iterable[int]) -> list[bool]:
            dims = ((value, model.dim_with(value, axis)) for value in values)
            return [dim not in dimensions.sequence(v) for v, dim in dims if dim is not None]

        is_inferred = any(on_features(self._multiplied)) and all(
            on_features(dimensions.batch_inputs)
        )
        return is_inferred or any(on_features(self._constrained))

    def _has(self, kind: CollectiveKind, axis: str, written: bool = False) -> bool:
        """Whether the file has such a collective, or if it need not be written, a loop does."""
        return any(
            not entry.is_predicted or (entry.executions > 1 and not written)
            for entry in self._model.analysis.ledger.by_kind.get(kind, ())
            if entry.axes == (axis,)
        )
