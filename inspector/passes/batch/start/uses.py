"""Classifies an input as data or a weight, by how the graph uses one of its axes."""

from __future__ import annotations

from collections.abc import Iterator
from enum import IntEnum
from functools import cached_property
from itertools import islice, starmap
from operator import attrgetter
from typing import NamedTuple

from inspector.graph.dims import BATCH_SIZE, Size, product
from inspector.graph.types import Shape
from inspector.ops.definition import Trait
from inspector.ops.registry import kinds_with
from inspector.passes.batch.facts import BatchAxis
from inspector.passes.batch.forward.factors import (
    project_from_factor,
    project_to_factor,
    through_reshape,
)
from inspector.passes.job import Job

_LOOKUPS = frozenset({"gather", "take"})
_INFORMATIVE = kinds_with(Trait.CONTRACTION) | _LOOKUPS | {"layer"}
_NODES_FOLLOWED = 96


class ApparentRole(IntEnum):
    """What an input appears to be. As a number, it is a score."""

    WEIGHT = -1
    UNCLEAR = 0
    DATA = 1


class InputUse(NamedTuple):
    """The role that an axis has at its nearest informative use, and that use's node."""

    role: ApparentRole
    node: int | None = None


class _Read(NamedTuple):
    """A node's input, and where it has the axis that is being followed."""

    node: int
    operand: int
    batch: BatchAxis


class _AxisUses:
    """What happens to an axis at the users of one value. It is filled in when a walk gets there."""

    __slots__ = ("batch", "reads", "successors", "use", "value")

    def __init__(self, value: int, batch: BatchAxis) -> None:
        self.value, self.batch = value, batch
        self.reads: list[_Read] | None = None
        self.use: InputUse | None = None
        """The first that is informative."""
        self.successors: list[_AxisUses] = []


class UseClassifier:
    """Follows an input's axis forward to the ops that show its role."""

    def __init__(self, job: Job, main: int | None = None) -> None:
        """With a `main` input, only the uses before a value is combined with that one count."""
        self._job = job
        self._graph = job.graph
        self._main = main
        self._uses: dict[tuple[int, int], InputUse] = {}
        self._steps: dict[tuple[int, BatchAxis], _AxisUses] = {}
        """Kept, since the walks from inputs that meet go on together."""

    def shape(self, value: int) -> Shape:
        return self._graph.types[value].shape or ()

    def of(self, value: int, axis: int = 0) -> InputUse:
        if (value, axis) not in self._uses:
            informative = filter(None, map(attrgetter("use"), self._walk(value, axis)))
            self._uses[value, axis] = next(informative, InputUse(ApparentRole.UNCLEAR))
        return self._uses[value, axis]

    def is_recurrent(self, value: int) -> bool:
        """Whether a loop steps over the first axis, with a state that leads with the second."""
        graph = self._graph
        step = next(filter(self._slices_one_step, self._reads(value, 0)), None)
        if step is None:
            return False
        rank = len(self.shape(graph.inputs[step.node][0]))
        loops = (node for node in graph.callers(step.node) if graph.ops[node].kind == "while")
        # What a loop just passes on, as it does weights, is no state.
        states = (v for loop in loops for v in graph.outputs[loop] if graph.original(v) == v)
        return any(
            1 < len(s) < rank and s[0] == self.shape(value)[1] for s in map(self.shape, states)
        )

    def lines_up_with_main(self, value: int) -> bool:
        """Whether the first axis leads an output, or lines up with the main input's first axis."""
        is_array = len(self.shape(value)) > 1 and 1 not in self.shape(value)
        for read in self._reads(value, 0):
            if self._joins_main(read):
                if is_array and self._leads_all_tensors(read):
                    return True
            elif not self._graph.forwards[read.node] and any(
                at.axis == 0 and self._is_own_output(v) for v, at in self._propagate(*read)
            ):
                return True
        return False

    def _is_own_output(self, value: int) -> bool:
        return value in self._results and value not in self._derived

    def _leads_all_tensors(self, read: _Read) -> bool:
        rule = self._job.rules.rule(read.node)
        layouts = (*rule.operands, *rule.results) if rule else ()
        return read.batch.axis == 0 and len({layout[:1] for layout in layouts}) == 1

    def _slices_one_step(self, read: _Read) -> bool:
        graph, (node, operand, batch) = self._graph, read
        if graph.ops[node].kind != "dynamic_slice" or operand or not graph.outputs[node]:
            return False
        return self.shape(graph.outputs[node][0])[batch.axis : batch.axis + 1] == (1,)

    @cached_property
    def _results(self) -> set[int]:
        return set(map(self._graph.original, self._graph.entry.results))

    @cached_property
    def _derived(self) -> set[int]:
        """The main input and the values that are computed from it."""
        graph, derived = self._graph, set[int]()
        pending = [] if self._main is None else [self._main]
        while pending:
            value = pending.pop()
            if value not in derived:
                derived.add(value)
                for node in graph.users[value]:
                    forwards = graph.forwards[node]
                    pending += graph.copies(value, node) if forwards else graph.outputs[node]
        return derived

    def _reads(self, start: int, axis: int) -> Iterator[_Read]:
        return (read for step in self._walk(start, axis) for read in step.reads or ())

    def _walk(self, start: int, axis: int) -> Iterator[_AxisUses]:
        """Yield the uses of the axis, nearest first, until it is combined with the main input."""
        size = self.shape(start)[axis]
        first = BatchAxis(axis, size if isinstance(size, Size) and size else BATCH_SIZE)
        pending = [self._step_at(start, first)]
        for step in islice(pending, _NODES_FOLLOWED):
            if step.reads is None:
                self._fill(step)
            yield step
            pending += step.successors

    def _step_at(self, value: int, batch: BatchAxis) -> _AxisUses:
        if (step := self._steps.get((value, batch))) is None:
            step = self._steps[value, batch] = _AxisUses(value, batch)
        return step

    def _fill(self, step: _AxisUses) -> None:
        graph, step.reads = self._graph, []
        for node in graph.users[step.value][:_NODES_FOLLOWED]:
            if step.value not in graph.inputs[node]:  # It only controls the node.
                continue
            read = _Read(node, graph.inputs[node].index(step.value), step.batch)
            step.reads.append(read)
            if self._joins_main(read):
                continue
            if step.use is None and (role := self._role_at(*read)):
                step.use = InputUse(role, node)
            if not self._slices_one_step(read):
                step.successors += starmap(self._step_at, self._propagate(*read))

    def _joins_main(self, read: _Read) -> bool:
        """Whether the value is combined with the main input here, by an op that shows no role."""
        graph, node = self._graph, read.node
        if self._main is None or graph.forwards[node] or graph.ops[node].kind == "layer":
            return False
        value = graph.inputs[node][read.operand]
        meets = any(v in self._derived for v in graph.inputs[node] if v != value)
        return meets and not self._is_scatter_list(node, value)

    def _is_scatter_list(self, node: int, value: int) -> bool:
        """Whether it is the indices or the updates of a scatter that pairs their leading axes."""
        inputs = self._graph.inputs[node]
        if self._graph.ops[node].kind != "scatter" or value not in inputs[1:]:
            return False
        rule = self._job.rules.rule(node)
        return rule is not None and rule.operands[-2][:1] == rule.operands[-1][:1]

    def _role_at(self, node: int, index: int, batch: BatchAxis) -> ApparentRole:
        graph, op = self._graph, self._graph.ops[node]
        if op.kind == "broadcast" and graph.outputs[node]:
            before, after = self.shape(graph.inputs[node][0]), self.shape(graph.outputs[node][0])
            stays_first = tuple(op.attributes.get("dimensions", ()))[:1] == (0,)
            leads = stays_first and before[:1] == after[:1]
            is_expanded = product(before) != product(after) and not (leads and batch.size != 1)
            return ApparentRole.WEIGHT if is_expanded else ApparentRole.UNCLEAR
        if op.kind.startswith("batch_norm") and index in (1, 2, 3):
            return ApparentRole.WEIGHT
        is_indices = op.kind in _LOOKUPS and index == 1
        if is_indices or self._is_scatter_list(node, graph.inputs[node][index]):
            return ApparentRole.DATA
        if not (op.kind in _INFORMATIVE and (rule := self._job.rules.rule(node))):
            return ApparentRole.UNCLEAR
        layout = rule.operands[index]
        factor = project_to_factor(rule, layout, batch) if 0 <= batch.axis < len(layout) else None
        if factor is None or factor.id in rule.marks:
            return ApparentRole.WEIGHT if index or op.kind in _LOOKUPS else ApparentRole.UNCLEAR
        if op.kind == "layer":
            return ApparentRole.DATA
        is_shared = project_from_factor(rule, rule.operands[0], factor) is not None
        is_data = index == 0 or (is_shared and op.kind in ("dot", "matmul", "einsum"))
        return ApparentRole.DATA if is_data else ApparentRole.WEIGHT

    def _propagate(self, node: int, index: int, batch: BatchAxis) -> list[tuple[int, BatchAxis]]:
        graph = self._graph
        outputs = graph.outputs[node]
        if not outputs or batch.axis >= len(self.shape(graph.inputs[node][index])):
            return []
        if graph.forwards[node]:
            return [(outputs[index % len(outputs)], batch)]
        rule = self._job.rules.rule(node)
        if rule is None or batch.axis < 0 or index in rule.shape_operands:
            return []
        if rule.keeps_order:
            before, after = self.shape(graph.inputs[node][0]), self.shape(outputs[0])
            moved = [through_reshape(batch, before, after)]
        elif (factor := project_to_factor(rule, rule.operands[index], batch)) is not None:
            moved = [project_from_factor(rule, layout, factor) for layout in rule.results]
        else:
            moved = []
        return [(value, at) for value, at in zip(outputs, moved, strict=False) if at]
