"""What a device's memory holds, sorted into the layers of the chart."""

from __future__ import annotations

from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from inspector.graph.instances import Instances
from inspector.graph.names import Names
from inspector.graph.types import Shape
from inspector.ops.definition import Trait
from inspector.ops.registry import has_trait
from inspector.passes.cost.estimate.device import DeviceEstimate
from inspector.passes.cost.estimate.memory import Amounts
from inspector.passes.cost.estimate.program import StepKind
from inspector.passes.input_roles import InputRole, input_roles
from inspector.wording import format_bytes


class MemoryLayer(StrEnum):
    """From the bottom of the chart to its top."""

    PARAMETERS = "parameters"
    OPTIMIZER_STATE = "optimizer state"
    INPUTS = "other inputs"
    OUTPUTS = "outputs"
    GRADIENTS = "gradients and weight copies"
    """The temporaries that have the sizes of a parameter."""
    ACTIVATIONS = "activations"


_LAYER_OF_ROLE = {
    InputRole.PARAMETER: MemoryLayer.PARAMETERS,
    InputRole.OPTIMIZER_STATE: MemoryLayer.OPTIMIZER_STATE,
    InputRole.DATA: MemoryLayer.INPUTS,
}


class Holding(NamedTuple):
    """One buffer."""

    value: int
    """The graph's value that it is best known by."""
    bytes: int
    layer: MemoryLayer
    source: str | None = None


class MemoryContents:
    """The buffers of a memory profile, by what they are to the model."""

    def __init__(self, estimate: DeviceEstimate, names: Names) -> None:
        self._graph, self._names = estimate.graph, names
        self._program, self.memory = estimate.program, estimate.memory
        self._holdings: dict[tuple[int, MemoryLayer], Holding] = {}
        self.roles = input_roles(estimate.graph, names)

    @cached_property
    def fixed(self) -> list[Holding]:
        """The arguments, and the outputs that no argument is donated for. The largest first."""
        size, memory = self._program.bytes, self.memory
        held = [
            Holding(value, size[value], _LAYER_OF_ROLE[self.roles.get(value, InputRole.PARAMETER)])
            for value in memory.arguments
        ]
        held += [
            self._holding(value, MemoryLayer.OUTPUTS)
            for value in self._program.results
            if value not in memory.donors
        ]
        return sorted(held, key=lambda holding: -holding.bytes)

    def temporaries_at(self, time: int, limit: int) -> list[Holding]:
        """The largest first."""
        temporaries = self.memory.temporaries
        alive = np.flatnonzero((temporaries.starts <= time) & (time < temporaries.stops))
        return [
            self._holding(int(temporaries.values[index]), layer)
            for index in alive[:limit].tolist()
            for layer, is_member in self._temporaries_by_layer.items()
            if is_member[index]
        ]

    def largest_at(self, time: int, limit: int) -> list[Holding]:
        held = [*self.fixed[:limit], *self.temporaries_at(time, limit)]
        return sorted(held, key=lambda holding: -holding.bytes)[:limit]

    @cached_property
    def totals(self) -> dict[MemoryLayer, Amounts]:
        """By layer that is not empty, its bytes at each kernel."""
        memory, fixed = self.memory, dict.fromkeys(MemoryLayer, 0)
        for holding in self.fixed:
            fixed[holding.layer] += holding.bytes
        totals = {layer: np.full(memory.length, float(size)) for layer, size in fixed.items()}
        for layer, is_member in self._temporaries_by_layer.items():
            totals[layer] += memory.temporaries.where(is_member).totals(memory.length)
        return {layer: amounts for layer, amounts in totals.items() if amounts.any()}

    @cached_property
    def at_peak(self) -> dict[MemoryLayer, int]:
        """The largest layer first."""
        sizes = {layer: int(each[self.memory.peak_time]) for layer, each in self.totals.items()}
        return dict(sorted(((k, v) for k, v in sizes.items() if v), key=lambda item: -item[1]))

    def describe(self, holding: Holding) -> str:
        """`%12` (1 GiB, model.py:17)."""
        facts = ", ".join(filter(None, [format_bytes(holding.bytes), holding.source]))
        return f"`{self._names.distinct(holding.value)}` ({facts})"

    def _holding(self, value: int, layer: MemoryLayer) -> Holding:
        """A buffer that a loop fills goes by the loop's result, and by the source of its parts."""
        if (value, layer) not in self._holdings:
            graph, own = self._graph, self._program.graph_value
            last = value
            while last in self._updated_by:
                last = self._updated_by[last]
            shown = self._outermost.get(last, own[last])
            source = graph.source(graph.producer[_filled_with(graph, own[last])])
            self._holdings[value, layer] = Holding(shown, self._program.bytes[value], layer, source)
        return self._holdings[value, layer]

    @cached_property
    def _updated_by(self) -> dict[int, int]:
        kinds = (StepKind.UPDATE, StepKind.ENTER_LOOP)
        kernels = (kernel for kernel in self.memory.kernels if kernel.kind in kinds)
        return {operand: result for kernel in kernels for result, operand in kernel.overwrites}

    @cached_property
    def _outermost(self) -> dict[int, int]:
        """By value that a call or a loop returns, its name outside all of them."""
        graph, holder = self._graph, self._program.holder
        returned = (value for node in graph.bodies for value in graph.outputs[node])
        return {
            holder[value]: value
            for value in returned
            if graph.producer[self._program.graph_value[holder[value]]]
            >= graph.bodies[graph.producer[value]][0].nodes.start
        }

    @cached_property
    def _temporaries_by_layer(self) -> dict[MemoryLayer, np.typing.NDArray[np.bool_]]:
        """Which temporaries each layer has. A model's weights may be written in its program."""
        is_constant = np.isin(self.memory.temporaries.values, self.memory.resident)
        is_like_weight = self._is_like_weight()
        return {
            MemoryLayer.PARAMETERS: is_constant,
            MemoryLayer.GRADIENTS: is_like_weight & ~is_constant,
            MemoryLayer.ACTIVATIONS: ~(is_like_weight | is_constant),
        }

    def _is_like_weight(self) -> np.typing.NDArray[np.bool_]:
        """By temporary. A stack of layers' weights also has one layer's sizes."""
        types, own = self._graph.types, self._program.graph_value
        weights = {types[h.value].shape or () for h in self.fixed if h.layer == "parameters"}
        sizes = {_sizes(part) for shape in weights for part in (shape, shape[1:])}
        alike = {t for t in set(types) if len(key := _sizes(t.shape or ())) > 1 and key in sizes}
        values = self.memory.temporaries.values.tolist()
        return np.array([types[own[value]] in alike for value in values], bool)


def _filled_with(graph: Instances, value: int) -> int:
    """The value that an update writes into its target; any other value is its own."""
    if not has_trait(graph.op_of(value), Trait.WRITES_PART):
        return value
    operands = graph.inputs[graph.producer[value]][1:]
    while operands and (earlier := graph.original(operands[0])) < value:
        value = earlier
        is_copy = has_trait(graph.op_of(value), Trait.MOVES_DATA)
        operands = graph.inputs[graph.producer[value]] if is_copy else ()
    return value


def _sizes(shape: Shape) -> tuple[str, ...]:
    """What a transpose or a squeeze leaves unchanged."""
    return tuple(sorted(str(size) for size in shape if size != 1))
