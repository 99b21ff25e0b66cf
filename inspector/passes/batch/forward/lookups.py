"""The transfer function of a gather or a scatter in which each row indexes only itself."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from inspector.graph.dims import Dim, Size, divide_exactly, mentions_batch
from inspector.graph.types import Shape
from inspector.ops.definition import Trait
from inspector.ops.factors.rule import Rule
from inspector.ops.families.indexing import IndexedAxis
from inspector.ops.ranges import FALSE, Interval
from inspector.ops.registry import has_trait
from inspector.passes.batch import codes
from inspector.passes.batch.facts import BatchAxis, Dependence, Fact, Fault, UniformityConstraint
from inspector.passes.batch.forward.factors import TransferResult, transfer_by_rule
from inspector.passes.batch.forward.operand_axes import OperandAxes
from inspector.passes.batch.forward.reordering import Reorderings
from inspector.passes.batch.forward.row_numbers import IndexForm, RowNumberMatcher


class OwnRowLookup(NamedTuple):
    """The grounds on which a lookup keeps rows apart."""

    form: IndexForm
    """That of the index into the batch axis, with the leaves of the other indices too."""
    operands: frozenset[int]
    """Those that are indices."""
    unbounded_inputs: Sequence[int] = ()
    """The graph's inputs whose values decide whether the index stays within its row."""

    @property
    def is_proved(self) -> bool:
        return self.form.offset.is_within(self.form.row_span)


class Lookups:
    """Finds the lookups whose indices into the batch axis are row numbers."""

    def __init__(
        self, axes: OperandAxes, matcher: RowNumberMatcher, reorderings: Reorderings
    ) -> None:
        self._graph = axes.graph
        self._sizes = axes.sizes
        self._matcher = matcher
        self._reorderings = reorderings
        self.by_node: dict[int, OwnRowLookup] = {}

    def transfer(self, node: int, rule: Rule, facts: Sequence[Fact]) -> TransferResult | None:
        """None if the batch is not on an axis that is indexed by its own row numbers."""
        self.by_node.pop(node, None)
        data = facts[0]
        if isinstance(data, BatchAxis):
            if not any(factor in rule.marks for factor in rule.operands[0][data.axis]):
                return None
        elif data is Dependence.ROWS:
            return None
        indexed = self._matcher.indexed_axes(node)
        for each in indexed:
            if not isinstance(data, BatchAxis) or data.axis == each.axis:
                for listed in self._candidates(node, each, facts):
                    if result := self._try(node, rule, facts, indexed, each, listed):
                        return result
        return None

    def _candidates(
        self, node: int, indexed: IndexedAxis, facts: Sequence[Fact]
    ) -> Iterator[BatchAxis]:
        """The axes along which an array of indices may run over the rows."""
        if isinstance(own := facts[indexed.operand], BatchAxis):
            yield own
            return
        shape = self._sizes.shape(self._graph.inputs[node][indexed.operand])
        batches = dict.fromkeys(f.with_axis(0) for f in facts if isinstance(f, BatchAxis))
        for batch in batches if own is not Dependence.ROWS else ():
            for axis, extent in enumerate(shape):
                if not (indexed.column and indexed.column.axis == axis):
                    for outer, inner in _splits(divide_exactly(extent, batch.size), batch):
                        yield BatchAxis(axis, batch.size, outer, inner, order=batch.order)

    def _try(
        self,
        node: int,
        rule: Rule,
        facts: Sequence[Fact],
        indexed: Sequence[IndexedAxis],
        own: IndexedAxis,
        listed: BatchAxis,
    ) -> TransferResult | None:
        """`own` may hold row numbers along `listed`."""
        inputs = self._graph.inputs[node]
        form = self._matcher.match(inputs[own.operand], listed, own.column)
        if listed.extent == 1 and listed is facts[own.operand] and form.offset == FALSE:
            # In a batch of one, the row numbers are folded to a 0.
            form = form._replace(rows=form.rows or BatchAxis(0, 1))
        if form.rows is None or listed.axis < 0 or not isinstance(own.window, Size):
            return None
        form = form._replace(offset=form.offset.plus(Interval.indices(own.window)))
        rows = self._indexed_rows(node, facts[0], form, own.axis)
        result = rows and self._by_rule(node, rule, facts, own.operand, listed, rows)
        if not result:
            return None
        needed = {constraint.operand: constraint.batch for constraint in result.constraints}
        for other in indexed:
            if other is not own:
                at = needed.get(other.operand)
                column = self._matcher.match(inputs[other.operand], at, other.column)
                if column.rows and listed.extent == 1 and column.rows.inner != 1:
                    # In a batch of one, the positions along any other axis look like one long row.
                    column = self._matcher.match(inputs[other.operand], None, other.column)
                if column.rows:
                    return None
                form = form.resting_on(column)
        lookup = OwnRowLookup(form, frozenset(each.operand for each in indexed))
        if not lookup.is_proved:
            index = self._matcher.match(inputs[own.operand], listed, own.column)
            lookup = lookup._replace(unbounded_inputs=self._unbounded_inputs(index))
        self.by_node[node] = lookup
        return result._replace(fault=_fault_of(lookup, own.operand))

    def _indexed_rows(self, node: int, fact: Fact, form: IndexForm, axis: int) -> BatchAxis | None:
        """The batch axis that the indexed operand has or needs, if the form points into it."""
        assert form.rows
        if form.rows.inner == 1 and not form.offset.is_within(form.row_span):
            return None
        rows = form.rows.with_axis(axis)
        if not isinstance(fact, BatchAxis):
            # A scatter into a fixed number of rows, under an open batch, is a fault of its own.
            size = self._sizes.shape(self._graph.inputs[node][0])[axis]
            is_scatter = has_trait(self._graph.ops[node], Trait.SCATTER)
            is_fixed = is_scatter and isinstance(size, int) and mentions_batch(rows.size)
            return rows if size == rows.extent or is_fixed else None
        fits = (rows.size, rows.inner, rows.order) == (fact.size, fact.inner, fact.order)
        return fact if fits and rows.outer in (1, fact.outer) else None

    def _by_rule(
        self,
        node: int,
        rule: Rule,
        facts: Sequence[Fact],
        operand: int,
        listed: BatchAxis,
        rows: BatchAxis,
    ) -> TransferResult | None:
        """The rule lines the indices up with the updates, or with what is gathered."""
        graph, is_scatter = self._graph, has_trait(self._graph.ops[node], Trait.SCATTER)
        targets = range(len(rule.results) if is_scatter else 1)
        given = [
            None if i in targets else listed if i == operand else f for i, f in enumerate(facts)
        ]
        counting = rule.operands[operand][listed.axis]
        linked = replace(rule, marks={f: m for f, m in rule.marks.items() if f not in counting})
        shapes: list[Shape] = [*map(self._sizes.shape, (*graph.inputs[node], *graph.outputs[node]))]
        result = self._reorderings.in_one_order(
            node, given, lambda aligned: transfer_by_rule(linked, aligned, shapes)
        )
        if result.fault or (not is_scatter and Dependence.ROWS in result.facts):
            return None
        via = next(index for index, fact in enumerate(facts) if isinstance(fact, BatchAxis))
        needed = {c.operand: c.batch for c in result.constraints if c.operand not in targets}
        for index, batch in {operand: listed, **dict.fromkeys(targets, rows)}.items():
            if not isinstance(facts[index], BatchAxis):
                needed[index] = batch
            elif facts[index] != batch:
                return None
        if listed.order != rows.order:
            self._reorderings.undone.add(listed.order if is_scatter else rows.order)
        constraints = tuple(UniformityConstraint(*pair, via) for pair in needed.items())
        results = (rows,) * len(targets) if is_scatter else result.facts
        return TransferResult(results, via, constraints)

    def _unbounded_inputs(self, form: IndexForm) -> list[int]:
        """The inputs from which an offset gets a range that has no bound."""
        graph, pending, seen = self._graph, [value for value, _ in form.leaves], set[int]()
        while pending and None in form.offset:
            value = pending.pop()
            if value not in seen and None in self._matcher.ranges.of(value):
                seen.add(value)
                if not has_trait(graph.op_of(value), Trait.READS_SHAPE):
                    pending += graph.dependencies(value)
        return [value for value in graph.entry.parameters if value in seen]


def _fault_of(lookup: OwnRowLookup, operand: int) -> Fault | None:
    """Bounds that hang on the inputs' values or sizes are assumed to hold. Others must."""
    offset, span = lookup.form.offset, lookup.form.row_span
    if offset.reaches_beyond(span):
        return Fault(codes.PICKED, 0, operand)
    is_unexplained = None in offset and not lookup.unbounded_inputs
    return Fault(codes.NO_RULE, 0, operand) if is_unexplained else None


def _splits(multiplier: Dim, batch: BatchAxis) -> Sequence[tuple[Dim, Dim]]:
    """The ways in which an axis's other factors may lie on the two sides of the batch."""
    if not isinstance(multiplier, int):
        return [(1, multiplier), (multiplier, 1)] if multiplier else []
    outers = (outer for outer in (1, batch.outer, multiplier) if divide_exactly(multiplier, outer))
    return [(outer, divide_exactly(multiplier, outer)) for outer in dict.fromkeys(outers)]
