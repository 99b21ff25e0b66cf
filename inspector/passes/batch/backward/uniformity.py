"""Uniformity analysis: proves that an unbatched value is the same in every row of the batch."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TypeAlias

from inspector.graph.dims import Dim, Size, product
from inspector.graph.types import Shape
from inspector.ops.factors.rule import Mark, Rule
from inspector.passes.batch import codes
from inspector.passes.batch.backward.hardcoded_sizes import is_static_axis, origins_of_size
from inspector.passes.batch.facts import BatchAxis, Dependence, Fault, UniformityConstraint
from inspector.passes.batch.forward.factors import (
    project_from_factor,
    project_to_factor,
    through_reshape,
)
from inspector.passes.batch.forward.merged_axes import split_axes
from inspector.passes.batch.forward.propagation import ForwardPropagation
from inspector.passes.batch.forward.row_numbers import MOVERS, index_operand
from inspector.passes.findings import Code

Claim: TypeAlias = tuple[int, BatchAxis]
"""That a value is uniform along a batch axis."""
Chain: TypeAlias = tuple[Claim, ...]

_REARRANGE_ONE_AXIS = frozenset({"slice", "dynamic_slice", "reverse", "sort"})


class Uniformity:
    """Checks each constraint: a failure adds a fault, and a proof gives values a batch axis."""

    def __init__(self, propagation: ForwardPropagation) -> None:
        self._propagation = propagation
        self._graph = propagation.graph
        self._rules = propagation.job.rules
        self._row_numbers = propagation.transfers.row_numbers
        self._proved: set[Claim] = set()
        self._refuted: dict[Claim, tuple[Code, Chain]] = {}
        self.axes: dict[int, tuple[BatchAxis, int]] = {}
        """By uniform value: its batch axis, and the later value that requires it."""

    def run(self) -> Uniformity:
        propagation = self._propagation
        for node in sorted(propagation.constraints):
            for constraint in propagation.constraints[node]:
                value = self._graph.inputs[node][constraint.operand]
                if constraint.batch.size == 1 or propagation.facts[value] is Dependence.ROWS:
                    continue
                refuted = self._check(node, (value, constraint.batch))
                if refuted and not self._only_indexes_rows(node, constraint):
                    code, chain = refuted
                    if is_static_axis(self._graph, *chain[-1]):
                        chain += tuple(origins_of_size(propagation, *chain[-1]))
                    fault = Fault(code, constraint.batched_operand, constraint.operand, chain)
                    propagation.faults.setdefault(node, fault)
        return self

    def _check(
        self, node: int, claim: Claim, skip_row_numbers: bool = False
    ) -> tuple[Code, Chain] | None:
        """None if the claim holds; else why not, and the claims from it to the one that fails."""
        if claim in self._proved:
            return None
        if claim in self._refuted and not skip_row_numbers:
            return self._refuted[claim]
        needed_by: dict[Claim, Claim | None] = {claim: None}
        pending = [(claim, skip_row_numbers)]
        while pending:
            current, skipping = pending.pop()
            if skipping and self._row_numbers.match_rows(*current):
                continue
            premises = self._premises(*current)
            if isinstance(premises, Code):
                return self._refuted.setdefault(claim, (premises, _chain(needed_by, current)))
            producer = self._graph.producer[current[0]]
            skipping &= self._graph.ops[producer].kind in MOVERS or self._graph.forwards[producer]
            for premise in premises:
                if premise not in needed_by and premise not in self._proved:
                    needed_by[premise] = current
                    pending.append((premise, skipping))
        if not skip_row_numbers:
            self._proved.update(needed_by)
        user = next(iter(self._graph.outputs[node]), claim[0])
        for (value, batch), later in needed_by.items():
            self.axes.setdefault(value, (batch, later[0] if later else user))
        return None

    def _premises(self, value: int, batch: BatchAxis) -> Iterable[Claim] | Code:
        """The claims on which this one rests, or the code of its failure."""
        graph = self._graph
        node = graph.producer[value]
        op = graph.ops[node]
        if value in self._propagation.empty:
            return ()
        if batch.axis >= len(self._shape(value)):
            return codes.NO_RULE
        if value in self._propagation.given or is_static_axis(graph, value, batch):
            return codes.HARDCODED_BATCH
        if graph.forwards[node]:
            return [(source, batch) for source in graph.sources(value)]
        if op.kind == "constant":
            return self._constant(value, batch)
        if op.kind == "parameter":
            return codes.HARDCODED_BATCH if graph.frame_of[node].caller is None else codes.NO_RULE
        rule = self._rules.rule(node)
        if rule is None:
            return codes.NO_RULE
        if rule.keeps_order:
            operand = graph.inputs[node][0]
            before = through_reshape(batch, self._shape(value), self._shape(operand))
            return [(operand, before)] if before else self._all_axes(operand)
        return self._by_rule(node, rule, value, batch)

    def _by_rule(
        self, node: int, rule: Rule, value: int, batch: BatchAxis
    ) -> Iterable[Claim] | Code:
        op, inputs = self._graph.ops[node], self._graph.inputs[node]
        layout = rule.results[value - self._graph.outputs[node].start]
        factor, facts = project_to_factor(rule, layout, batch), self._propagation.facts
        mark = rule.marks.get(factor.id) if factor else Mark.MIXED
        if factor and not mark:
            data = [i for i in range(len(inputs)) if i not in rule.shape_operands]
            shared = [
                (inputs[i], project_from_factor(rule, rule.operands[i], factor)) for i in data
            ]
            if any(at is None and facts[v] is Dependence.SIZE for v, at in shared):
                return codes.HARDCODED_BATCH
            return [(operand, at) for operand, at in shared if at]
        if op.kind in _REARRANGE_ONE_AXIS:
            arrays = inputs if op.kind == "sort" else inputs[:1]
            return [claim for a in arrays for claim in self._all_axes(a, [batch.axis])]
        if op.kind == "concatenate":
            inputs = self._graph.data_inputs(node)
            pieces = split_axes(batch, [self._shape(v)[batch.axis] for v in inputs])
            if pieces is not None:
                return zip(inputs, pieces, strict=True)
        return codes.NO_RULE if mark is Mark.BLOCKED else codes.HARDCODED_BATCH

    def _constant(self, value: int, batch: BatchAxis) -> Iterable[Claim] | Code:
        literal, shape = self._graph.op_of(value).attributes.get("literal"), self._shape(value)
        elements = literal.elements if literal else None
        if elements is None:
            return codes.NO_RULE
        run, rows = product([batch.inner, *shape[batch.axis + 1 :]]), batch.size
        if not (isinstance(run, int) and isinstance(rows, int)):
            run, rows = 1, len(elements)
        return () if _rows_are_equal(elements, rows, run) else codes.HARDCODED_BATCH

    def _all_axes(self, value: int, axes: Iterable[int] | None = None) -> list[Claim]:
        shape = self._shape(value)
        sizes = [(axis, shape[axis]) for axis in (range(len(shape)) if axes is None else axes)]
        # Any size above 1 will do for one that is unknown: only a constant looks at it.
        return [
            (value, BatchAxis(axis, size if isinstance(size, Size) else 2))
            for axis, size in sizes
            if size != 1
        ]

    def _shape(self, value: int) -> Shape:
        return self._graph.types[value].shape or ()

    # Row numbers.

    def _only_indexes_rows(self, node: int, constraint: UniformityConstraint) -> bool:
        """Whether rows differ just by their numbers, which only serve to index the batch axis."""
        graph = self._graph
        value = graph.inputs[node][constraint.operand]
        if node in self._propagation.transfers.indexed_by_row:
            only_indexes = self._are_indices(node, value)
        elif iota := self._row_numbers.match_rows(value, constraint.batch):
            is_concatenation = graph.ops[node].kind == "concatenate"
            rows = iota.size(constraint.batch.extent)
            only_indexes = is_concatenation and self._ends_as_index(graph.outputs[node][0], rows)
        else:
            return False
        claim = value, constraint.batch
        return only_indexes and not self._check(node, claim, skip_row_numbers=True)

    def _ends_as_index(self, concatenated: int, rows: Dim) -> bool:
        graph, pending = self._graph, [concatenated]
        while pending:
            value = pending.pop()
            if value in graph.entry.results:
                return False
            for user in graph.users[value]:
                if graph.forwards[user] and len(graph.inputs[user]) == len(graph.outputs[user]):
                    pending += (v for v in graph.outputs[user] if value in graph.sources(v))
                elif graph.ops[user].kind in MOVERS:
                    pending += graph.outputs[user]
                elif user in self._propagation.transfers.indexed_by_row:
                    if not self._are_indices(user, value):
                        return False
                elif not self._row_numbers.is_bounds_check(user, rows):
                    return False
        return True

    def _are_indices(self, node: int, value: int) -> bool:
        inputs = self._graph.inputs[node]
        return inputs[index_operand(self._graph, node)] == value and inputs.count(value) == 1


def _chain(needed_by: dict[Claim, Claim | None], last: Claim) -> Chain:
    chain = [last]
    while earlier := needed_by[chain[-1]]:
        chain.append(earlier)
    return tuple(reversed(chain))


def _rows_are_equal(elements: Sequence[object], rows: int, run: int) -> bool:
    """The elements are blocks of `rows` runs, each `run` long."""
    if len(elements) == 1:
        return True
    for start in range(0, len(elements), max(rows * run, 1)):
        block = list(elements[start : start + rows * run])
        if block != block[:run] * rows and repr(block) != repr(block[:run] * rows):  # NaN != NaN.
            return False
    return True
