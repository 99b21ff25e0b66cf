"""The graph as one device runs it: a list of steps, without calls, tuples or views.

A loop appears once, between a step that enters it and one that leaves it. The branches of a
conditional follow one another. The collectives that the partitioner will add are steps too.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto

from inspector.graph.instances import Frame, Instances
from inspector.graph.ir import Op
from inspector.ops.definition import FusionPattern, Trait
from inspector.ops.families.custom_calls import CustomCall
from inspector.ops.registry import KINDS, definition_of, kinds_with
from inspector.passes.cost.estimate.shares import DeviceShares, Work, tile_bytes
from inspector.passes.input_roles import is_stored_weight
from inspector.progress import REPORT_EVERY, Progress

_GATHERS_IN_FLIGHT = 3
_ONE_NUMBER = re.compile(r"[-+\w.]+")


class StepKind(IntEnum):
    """How a step uses memory. The order matters: each group fuses less than the one before."""

    # A product can do these as it reads its operands.
    VIEW = auto()
    REARRANGE = auto()
    SLICE = auto()
    # These too can be computed inside the kernels that read them.
    ELEMENTWISE = auto()
    GATHER = auto()
    SHUFFLE = auto()
    """It joins, pads or reverses."""
    # These store their results, but can compute their operands on the way.
    REDUCTION = auto()
    FUSION = auto()
    """The end of one of the file's own fusions."""
    UPDATE = auto()
    # These are kernels of their own.
    PRODUCT = auto()
    LIBRARY = auto()
    # These take none of the device's time.
    COLLECTIVE = auto()
    RESIDENT = auto()
    """An argument or a constant, which is in memory from the start."""
    HAND_OVER = auto()
    """Each result takes over its operand's buffer, or is a copy if that is still needed."""
    ENTER_LOOP = auto()
    """It hands over the state that the loop changes."""
    LEAVE_LOOP = auto()


# Looking a member up in its class is slow, and the loops over steps do so a million times.
(
    VIEW, REARRANGE, SLICE, ELEMENTWISE, GATHER, SHUFFLE, REDUCTION, FUSION, UPDATE, PRODUCT,
    LIBRARY, COLLECTIVE, RESIDENT, HAND_OVER, ENTER_LOOP, LEAVE_LOOP,
) = StepKind  # fmt: skip
COMPUTING = frozenset({ELEMENTWISE, GATHER, SHUFFLE, REDUCTION, UPDATE, PRODUCT, LIBRARY})


@dataclass(slots=True)
class DeviceStep:
    """One thing that the device does."""

    kind: StepKind
    node: int
    operands: Sequence[int]
    results: Sequence[int]


class DeviceProgram:
    """The steps, over the graph's values and further ones that only the device has."""

    def __init__(self, graph: Instances, shares: DeviceShares, progress: Progress) -> None:
        self.graph = graph
        self.is_compiled = graph.module.attributes.get("is_scheduled") == "true" or any(
            graph.ops[node].kind == "fusion" for node in graph.bodies
        )
        """The file says which ops are fused, and in which order they run."""
        self.steps: list[DeviceStep] = []
        self.bytes = list(shares.bytes)
        """By value."""
        self.graph_value = list(range(len(graph.types)))
        """By value, the graph's own that it is a copy of."""
        self.holder = list(self.graph_value)
        """By value of the graph, the one that a step makes and that this is another name for."""
        self.work_done: dict[int, Work] = {}
        """By node, the work of each step that has gone into a kernel."""
        self._shares = shares
        self._made: dict[object, Sequence[int]] = {}
        """A compiler computes or gathers the same thing only once."""
        self._add_nodes(progress)
        self.results = self._add_return()

    def count_work(self, steps: Iterable[DeviceStep]) -> Mapping[int, Work]:
        """Fill in `work_done` for these steps, and return it."""
        computing = [step.node for step in steps if step.kind in COMPUTING and step.operands]
        self.work_done = dict(zip(computing, self._shares.work(computing), strict=True))
        return self.work_done

    def _add_nodes(self, progress: Progress) -> None:
        graph, holder_of, reshards = self.graph, self.holder.__getitem__, self._shares.reshards
        starting: dict[int, list[Frame]] = {}
        for frame in graph.frames:
            if frame.caller is not None and graph.ops[frame.caller].kind in _WITH_OWN_BODIES:
                starting.setdefault(frame.nodes.start, []).append(frame)
        bound: set[int] = set()
        nodes = zip(graph.entry.nodes, graph.ops, graph.inputs, graph.outputs, strict=False)
        for node, op, inputs, outputs in nodes:
            if node % REPORT_EVERY == 0:
                progress("Estimating the cost", node / len(graph.ops))
            if node in starting:
                for frame in starting[node]:
                    bound.update(self._start(frame))
            if op.kind == "parameter" and outputs.start in bound:
                continue
            is_read = inputs and op.kind not in _READING_SHAPES
            operands = tuple(map(holder_of, inputs)) if is_read else ()
            if graph.forwards[node] or op.kind == "manual_computation":
                self._forward(node, op, operands)
                continue
            kind = _STEP_KINDS.get(op.kind) or _step_kind_of(op)
            if node in reshards:
                self._add_resharded(kind, node, operands)
            elif op.kind == "collective_done":
                self._finish_transfer(node, operands)
            elif kind is COLLECTIVE:
                self._start_transfer(kind, node, operands)
            else:
                self._add(kind, node, operands, outputs)

    def _add(self, kind: StepKind, node: int, operands: Sequence[int], results: range) -> None:
        size = self.bytes[results.start] if results else 0
        if kind is VIEW:
            if not operands or size == self.bytes[operands[0]]:
                self._alias(results, operands)
                return
            kind = SLICE  # A constraint may keep only the device's own tile.
        if kind <= PRODUCT and results and not self.is_compiled:
            op, type_ = self.graph.ops[node], self.graph.types[results.start]
            body = _body_of(op) if op.bodies else ()
            key = (op.opcode, op.attributes, body, type_, size, len(results), operands)
            if (earlier := self._made.setdefault(key, results)) is not results:
                self.holder[results.start : results.stop] = earlier
                return
        self.steps.append(DeviceStep(kind, node, operands, results))

    def _alias(self, values: Sequence[int], holders: Sequence[int]) -> None:
        for value, holder in zip(values, holders, strict=False):
            self.holder[value] = holder

    def _new_value(self, like: int, size: int) -> int:
        self.bytes.append(size)
        self.graph_value.append(self.graph_value[like])
        self.holder.append(len(self.holder))
        return len(self.holder) - 1

    # Calls, branches and loops.

    def _start(self, frame: Frame) -> Sequence[int]:
        """Begin a body. Returns the parameters that this has given their values."""
        assert frame.caller is not None
        graph, node = self.graph, frame.caller
        kind, bodies = graph.ops[node].kind, graph.bodies[node]
        given = [self.holder[value] for value in graph.inputs[node][: len(frame.parameters)]]
        if kind == "manual_computation":
            self._alias(frame.parameters, given)
            return frame.parameters
        self._made.clear()
        position = bodies.index(frame)
        if kind == "conditional" and position:
            returned = [self.holder[value] for value in bodies[position - 1].results]
            self.steps.append(DeviceStep(HAND_OVER, node, returned, ()))
        if kind == "conditional" or position or not graph.forwards[node]:
            return ()
        first = dict(zip(bodies[1].parameters, given, strict=True))
        changed = [value for value in first if graph.original(value) == value]
        operands = [*(first.pop(value) for value in changed), *first.values()]
        self.steps.append(DeviceStep(ENTER_LOOP, node, operands, changed))
        state = [first.get(value, value) for value in bodies[1].parameters]
        for body in bodies:
            self._alias(body.parameters, state)
        return [*bodies[0].parameters, *bodies[1].parameters]

    def _forward(self, node: int, op: Op, sources: Sequence[int]) -> None:
        outputs = self.graph.outputs[node]
        last = sources[len(sources) - len(outputs) :]
        if op.kind == "fusion":
            self.steps.append(DeviceStep(FUSION, node, sources, outputs))
        elif op.kind == "conditional":
            self._end(DeviceStep(HAND_OVER, node, last, outputs))
        elif op.kind == "parameter":  # In an invalid loop, its last source is still to be made.
            self._alias(outputs, sources)
        else:
            self._alias(outputs, last)
            if op.kind == "while":
                self._end(DeviceStep(LEAVE_LOOP, node, last, ()))
            elif op.kind == "opt_barrier":
                self._end(DeviceStep(HAND_OVER, node, last, ()))

    def _end(self, step: DeviceStep) -> None:
        """Add a step across which nothing is fused or shared."""
        control = self.graph.controls.get(step.node)
        if control is not None:
            step.operands = [*step.operands, self.holder[control]]
        self.steps.append(step)
        self._made.clear()

    def _add_return(self) -> list[int]:
        entry = self.graph.entry
        returned = [self.holder[value] for value in entry.results]
        results = list(map(self._new_value, entry.results, self._shares.returned_bytes()))
        gathered = [i for i, v in enumerate(returned) if self.bytes[v] < self.bytes[results[i]]]
        # Each is gathered in another layout, and then copied while the next ones arrive.
        for place in range(len(gathered) + _GATHERS_IN_FLIGHT - 1):
            copied = place + 1 - _GATHERS_IN_FLIGHT
            for kind, at in ((COLLECTIVE, place), (REARRANGE, copied)):
                if 0 <= at < len(gathered):
                    value = returned[gathered[at]]
                    node = self.graph.producer[self.graph_value[value]]
                    whole = self._new_value(value, self.bytes[results[gathered[at]]])
                    self.steps += [DeviceStep(kind, node, (value,), (whole,))]
                    self.steps += [DeviceStep(HAND_OVER, node, (), ())]
                    returned[gathered[at]] = whole
        if entry.nodes:
            self.steps.append(DeviceStep(HAND_OVER, entry.nodes[-1], returned, results))
        return results

    # Collectives.

    def _start_transfer(self, kind: StepKind, node: int, operands: Sequence[int]) -> None:
        """An asynchronous start also returns its operands, so that they last until it is done."""
        op, results, count = self.graph.ops[node], self.graph.outputs[node], len(operands)
        if op.attributes.get("asynchronous") and len(results) >= 2 * count:
            echoes, results = results[:count], results[count:]
            self._alias(echoes, results if op.kind == "all_reduce" else operands)
        self.steps.append(DeviceStep(kind, node, operands, results))

    def _finish_transfer(self, node: int, operands: Sequence[int]) -> None:
        graph, results = self.graph, self.graph.outputs[node]
        wanted = {graph.types[value] for value in results}
        pairs = zip(graph.inputs[node], operands, strict=True)
        arrived = [holder for value, holder in pairs if graph.types[value] in wanted]
        self._alias(results[::-1], arrived[::-1])
        self.steps.append(DeviceStep(HAND_OVER, node, operands, ()))

    def _add_resharded(self, kind: StepKind, node: int, operands: Sequence[int]) -> None:
        """Add an op between the collectives that bring its operands and send off its results."""
        graph, count = self.graph, len(operands)
        own, outputs = (*graph.inputs[node], *graph.outputs[node]), graph.outputs[node]
        inside, sent = list(operands), {}
        for position, dim_axes in self._shares.reshards[node].items():
            size = tile_bytes(graph.types[own[position]], dim_axes)
            if position >= count:
                sent[own[position]] = size
                continue
            key = (operands[position], dim_axes)
            if key not in self._made:
                self._made[key] = moved = (self._new_value(own[position], size),)
                self.steps.append(DeviceStep(COLLECTIVE, node, (operands[position],), moved))
            inside[position] = self._made[key][0]
        if not sent:
            self._add(kind, node, tuple(inside), outputs)
            return
        parts = [self._new_value(v, sent[v]) if v in sent else v for v in outputs]
        self.steps.append(DeviceStep(kind, node, inside, parts))
        for part, value in zip(parts, outputs, strict=True):
            if value in sent:
                self.steps.append(DeviceStep(COLLECTIVE, node, (part,), (value,)))


_READING_SHAPES = kinds_with(Trait.READS_SHAPE)
_WITH_OWN_BODIES = ("while", "conditional", "manual_computation")
_BY_TRAIT = {
    Trait.VIEW: VIEW,
    Trait.MOVES_DATA: REARRANGE,
    Trait.READS_PART: SLICE,
    Trait.GATHER: GATHER,
    Trait.WRITES_PART | Trait.SCATTER: UPDATE,
    Trait.CONTRACTION: PRODUCT,
    Trait.REDUCTION: REDUCTION,
    Trait.COLLECTIVE: COLLECTIVE,
    Trait.ELEMENTWISE | Trait.READS_SHAPE: ELEMENTWISE,
}


def _by_definition(kind: str) -> StepKind:
    definition = definition_of(kind)
    for traits, step_kind in _BY_TRAIT.items():
        if definition.traits & traits:
            return step_kind
    if definition.pattern <= FusionPattern.BROADCAST:
        return ELEMENTWISE
    return SHUFFLE if definition.pattern is FusionPattern.INJECTIVE else LIBRARY


_STEP_KINDS = {kind: _by_definition(kind) for kind in KINDS - {"constant", "custom_call"}}
_STEP_KINDS |= {"parameter": RESIDENT, "after_all": VIEW}  # Ordering ops launches nothing.


def _step_kind_of(op: Op) -> StepKind:
    """For the two kinds of op whose attributes decide."""
    if op.kind == "custom_call":
        is_view = CustomCall(target=op.attributes.get("target", "")).is_view
        return VIEW if is_view else LIBRARY
    return RESIDENT if is_stored_weight(op) or _has_elements(op) else ELEMENTWISE


def _body_of(op: Op) -> tuple[object, ...]:
    """What tells apart two reductions whose attributes are the same, such as a sum and a max."""
    return tuple((inner.kind, inner.attributes) for body in op.bodies for inner in body.ops)


def _has_elements(op: Op) -> bool:
    """Whether a constant is more than one number, repeated."""
    if not (op.results and getattr(op.results[0].type, "shape", None)):
        return False
    literal = op.attributes.get("literal")
    return not (literal and _ONE_NUMBER.fullmatch(literal.text))
