"""Matches the integers that number the rows, as the first index of `x[arange(B), labels]` does.

The matcher walks back from a value, and describes each element as `stride * row + offset`. It
keeps the range of the offset, since a flattened index stays in its own row only if that does.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from inspector.graph import dims
from inspector.graph.dims import Dim, Size, divide_exactly, mentions_batch
from inspector.graph.ir import Op
from inspector.graph.types import element_bits, element_kind
from inspector.ops.definition import Trait
from inspector.ops.families.indexing import Column, IndexedAxis, Lookup
from inspector.ops.ranges import (
    FALSE,
    INDEX_BITS,
    Interval,
    RangeAnalysis,
    at_most,
    copies_elements,
    sorted_value_count,
)
from inspector.ops.registry import has_trait
from inspector.ops.values import AbstractValue, small_shape
from inspector.passes.batch.facts import BatchAxis, Dependence, Fact
from inspector.passes.batch.forward.dynamic_shapes import DynamicShapes
from inspector.passes.batch.forward.operand_axes import OperandAxes

Term: TypeAlias = tuple[int, BatchAxis | None]
"""A value, and the axis on which it lines up with the batch, if it does."""

_MAX_DEPTH = 64


class IndexForm(NamedTuple):
    """What the elements of an integer value are, in terms of the row that each belongs to."""

    rows: BatchAxis | None
    """The layout of an axis in which each element points at its own row. None if it does not.

    `rows.inner` is the stride. The axis itself is 0, for want of one.
    """
    offset: Interval
    leaves: frozenset[Term]
    """The values that make up the offset. Each must depend on the element's own row alone."""
    is_position: bool = False
    """It is a vector whose elements say exactly where each was in that axis."""
    is_wrapped: bool = False
    """Negative numbers were wrapped round, so this holds only if there are none."""

    @property
    def row_span(self) -> Interval:
        """The offsets that stay within the row."""
        return Interval.indices(self.rows.inner if self.rows else None)

    def resting_on(self, other: IndexForm) -> IndexForm:
        return self._replace(leaves=self.leaves | other.leaves)


class _Query(NamedTuple):
    value: int
    batch: BatchAxis | None
    column: Column | None
    """The only elements of interest, if not all are."""


class RowNumberMatcher:
    """Works out the `IndexForm` of values on demand."""

    def __init__(self, axes: OperandAxes, shapes: DynamicShapes, facts: Sequence[Fact]) -> None:
        self._graph = axes.graph
        self._axes = axes
        self._shapes = shapes
        self._sizes = axes.sizes
        self._facts = facts
        self._forms: dict[_Query, IndexForm] = {}
        self._depth = 0
        self.ranges = RangeAnalysis(axes.sizes)
        self.reorderings: dict[int, BatchAxis] = {}
        """By node that sorts or lists the rows, the batch axis of its operand."""
        self._matchers: dict[str, Callable[[int, _Query], IndexForm | None]] = {
            **dict.fromkeys(("iota", "range"), self._progression),
            **dict.fromkeys(("add", "subtract"), self._sum),
            **dict.fromkeys(("divide", "floor_divide"), self._quotient),
            **dict.fromkeys(("concatenate", "stack"), self._piece),
            **dict.fromkeys(("sort", "top_k"), self._sorted),
            "constant": self._constant,
            "multiply": self._product,
            "nonzero": self._coordinates,
            "select": self._select,
        }

    def invalidate(self) -> None:
        self._forms.clear()
        self.ranges = RangeAnalysis(self._sizes)

    def match(self, value: int, batch: BatchAxis | None, column: Column | None = None) -> IndexForm:
        """`batch` is where the value lines up with the batch, if it has no batch axis itself."""
        value = self._graph.original(value)
        if isinstance(fact := self._facts[value], BatchAxis):
            fits_any_order = (
                batch and batch.order != fact.order and not self._shapes.reads_rows(value)
            )
            batch = batch if fits_any_order else fact
        if column and self._sizes.shape(value)[column.axis : column.axis + 1] in ((), (1,)):
            column = None
        query = _Query(value, batch, column)
        if query not in self._forms:
            self._depth += 1
            form = self._match(query) if self._depth < _MAX_DEPTH else None
            self._depth -= 1
            if not (form and (form.rows or column)):
                form = IndexForm(None, self.ranges.of(value), frozenset({(value, batch)}))
            self._forms[query] = form
        return self._forms[query]

    def indexed_axes(self, node: int) -> Sequence[IndexedAxis]:
        """What a gather or a scatter indexes, and with what."""
        graph, definition = self._graph, self._sizes.definition(node)
        shapes = [self._sizes.shape(v) for v in (*graph.inputs[node], *graph.outputs[node])]
        return definition.indexed_axes(shapes) if isinstance(definition, Lookup) else ()

    def bounds_check(self, node: int, batch: BatchAxis) -> list[IndexForm] | None:
        """The form of each column, if a compare only asks whether row numbers lie in their axis."""
        graph, op = self._graph, self._graph.ops[node]
        sides = op.kind == "compare" and self._axes.of(graph.outputs[node][0], batch)
        if not sides or len(sides) != 2:
            return None
        *others, width = self._sizes.shape(graph.outputs[node][0]) or (None,)
        columns: list[Column | None] = [None]
        if isinstance(width, int) and batch.axis < len(others) and small_shape((width,)):
            columns = [Column(len(others), position) for position in range(width)]
        forms = []
        for column in columns:
            query = _Query(graph.outputs[node][0], batch, column)
            index, bound = (self._operand(node, query, side) for side in (0, 1))
            if not index.rows:
                index = index.resting_on(bound)
            elif not _is_end_of_axis(index.rows, op.attributes.get("direction"), bound):
                return None
            forms.append(index)
        return forms if any(form.rows for form in forms) else None

    # One op.

    def _match(self, query: _Query) -> IndexForm | None:
        graph, (value, batch, column) = self._graph, query
        node, dtype = graph.producer[value], AbstractValue.of(graph.types[value]).dtype
        is_wide = element_kind(dtype) == "integer" and element_bits(dtype) >= INDEX_BITS
        if not is_wide or self._facts[value] is Dependence.ROWS or value in self._shapes.given:
            return None
        if batch is None:
            is_folded = column and self._sizes.fold(value)
            if is_folded or not column:
                return self._constant(node, query) if is_folded else None
        elif self._shapes.misuse(node, batch.axis):
            return None
        op = graph.ops[node]
        if graph.forwards[node] or not self._sizes.definition(node):
            return None
        if has_trait(op, Trait.GATHER) and (form := self._gathered(node, query)):
            return form
        if has_trait(op, Trait.SCATTER):
            return self._scattered(node, query)
        matcher = self._copied if copies_elements(op) else self._matchers.get(op.kind)
        is_source = op.kind in ("constant", "iota", "range") or node in self.reorderings
        if matcher is None or not (is_source or batch is None or self._axes.of(value, batch)):
            return None
        return matcher(node, query)

    def _operand(self, node: int, query: _Query, index: int) -> IndexForm:
        """The form of the elements of an operand that those of the query come from."""
        value, batch, column = query
        at = (self._axes.of(value, batch) or {}).get(index) if batch else None
        source = self._axes.column(value, column, index)
        form = self.match(self._graph.inputs[node][index], at, source)
        is_same_vector = at and batch and at[1:] == batch[1:] and self._is_vector(value, batch)
        return form if is_same_vector else form._replace(is_position=False)

    def _is_vector(self, value: int, batch: BatchAxis) -> bool:
        sizes = enumerate(self._sizes.shape(value))
        return all(size == 1 for axis, size in sizes if axis != batch.axis)

    # Where row numbers start.

    def _progression(self, node: int, query: _Query) -> IndexForm | None:
        named, (value, batch, _) = self._graph.ops[node].attributes, query
        start, step = (0, 1) if "dimension" in named else (named.get("start"), named.get("step"))
        if not (batch and batch.axis == named.get("dimension", 0) and _is_fixed_size(start)):
            return None
        if self._sizes.shape(value)[batch.axis] != batch.extent:
            return None
        form = _scaled(_positions(batch), step)
        is_position = (start, step) == (0, 1) and self._is_vector(value, batch)
        return form and form._replace(
            offset=form.offset.plus(Interval.of([start])), is_position=is_position
        )

    def _constant(self, node: int, query: _Query) -> IndexForm | None:
        value, batch, column = query
        literal, shape = self._graph.ops[node].attributes.get("literal"), self._sizes.shape(value)
        elements = literal.elements if literal else self._sizes.fold(value)
        if not elements or None in elements or len(elements) not in (1, dims.product(shape)):
            return None
        if len(elements) == 1:
            return None
        import numpy as np  # Few graphs get here, and it takes as long to import as all the rest.

        array = np.array(elements).reshape([size for size in shape if isinstance(size, int)])
        array = array.take([column.position], column.axis) if column else array
        if batch is None:
            is_sized = any(map(mentions_batch, array.flat))
            leaves: frozenset[Term] = frozenset({(value, None)} if is_sized else ())
            return IndexForm(None, Interval.of(array.ravel().tolist()), leaves)
        count = divide_exactly(shape[batch.axis], batch.multiplier)
        if not (isinstance(count, int) and isinstance(batch.outer, int) and count > 1):
            return None
        rows = np.moveaxis(array, batch.axis, 0).reshape(batch.outer, count, -1).swapaxes(0, 1)
        stride = int(rows[1].flat[0]) - int(rows[0].flat[0])
        if stride < 0 or (np.diff(rows, axis=0) != stride).any():
            return None
        # A constant has the rows of one batch size, which is a fault if that is left open.
        leaves = frozenset({(value, batch)} if count != batch.size else ())
        numbered = BatchAxis(0, batch.size, 1, stride, order=batch.order) if stride else None
        form = IndexForm(numbered, Interval.of(rows[0].ravel().tolist()), leaves)
        is_position = np.array_equal(array.ravel(), np.arange(array.size))
        is_position &= array.size == shape[batch.axis]
        return _positions(batch, True)._replace(leaves=leaves) if is_position else form

    def _sorted(self, node: int, query: _Query) -> IndexForm | None:
        """A result that holds indices says where each element was."""
        graph, before = self._graph, self.reorderings.get(node)
        index = query.value - graph.outputs[node].start
        if before is None:
            return None
        if index >= sorted_value_count(graph.ops[node]):
            form = _positions(before, True)
        else:
            form = self.match(graph.inputs[node][index], before)
        is_restored = query.batch and query.batch.order != node
        return form.resting_on(self.match(graph.inputs[node][0], before)) if is_restored else form

    def _coordinates(self, node: int, query: _Query) -> IndexForm | None:
        mask, before = self._graph.inputs[node][0], self.reorderings.get(node)
        shape = self._sizes.shape(mask)
        if before is None or (query.column is None and len(shape) > 1):
            return None
        axis, leaves = query.column.position if query.column else 0, frozenset({(mask, before)})
        if axis == before.axis:
            return _positions(before)._replace(leaves=leaves)
        return IndexForm(None, Interval.indices(shape[axis]), leaves)

    # Arithmetic.

    def _sum(self, node: int, query: _Query) -> IndexForm | None:
        a, b = (self._operand(node, query, side) for side in (0, 1))
        if self._graph.ops[node].kind == "subtract":
            b = b._replace(offset=b.offset.negated())
        elif b.rows:
            a, b = b, a
        if b.rows or a.is_wrapped:
            return None
        is_position = a.is_position and b.offset == FALSE
        return a.resting_on(b)._replace(offset=a.offset.plus(b.offset), is_position=is_position)

    def _product(self, node: int, query: _Query) -> IndexForm | None:
        a, b = (self._operand(node, query, side) for side in (0, 1))
        a, b = (b, a) if b.rows else (a, b)
        if b.offset == FALSE and not b.rows:
            return b
        scaled = None if b.rows else _scaled(a, b.offset.point)
        return scaled and scaled.resting_on(b)

    def _quotient(self, node: int, query: _Query) -> IndexForm | None:
        a, b = (self._operand(node, query, side) for side in (0, 1))
        if not a.rows or b.rows or a.is_wrapped or not at_most(0, a.offset.low):
            return None
        if not at_most(1, stride := divide_exactly(a.rows.inner, b.offset.point)):
            return None
        rows, offset = a.rows._replace(inner=stride), a.offset.divided(b.offset)
        return a.resting_on(b)._replace(rows=rows, offset=offset, is_position=False)

    def _select(self, node: int, query: _Query) -> IndexForm | None:
        """Indexing wraps negative indices round, which leaves any other as it is."""
        condition, _, on_false = self._graph.inputs[node]
        if (choice := self.ranges.of(condition).point) is not None:
            return self._operand(node, query, 1 if choice else 2)
        form = self._operand(node, query, 2)
        if not (form.rows and self.is_negative_test(condition, on_false)):
            return None
        is_natural = at_most(0, form.offset.low)
        return form if is_natural else form._replace(is_wrapped=True, is_position=False)

    def is_negative_test(self, condition: int, value: int) -> bool:
        """Whether the condition is `value < 0`."""
        graph = self._graph
        node = graph.producer[graph.original(condition)]
        if graph.ops[node].attributes.get("direction") != "LT" or len(graph.inputs[node]) != 2:
            return False
        tested, bound = graph.inputs[node]
        return graph.original(tested) == graph.original(value) and self.ranges.of(bound) == FALSE

    # Ops that move elements.

    def _copied(self, node: int, query: _Query) -> IndexForm | None:
        form, op = self._operand(node, query, 0), self._graph.ops[node]
        if has_trait(op, Trait.MOVES_DATA):
            return form
        rule = self._axes.rules.rule(node)
        for index in range(1, len(self._graph.inputs[node])):
            if rule is None or index not in rule.shape_operands:
                picks = self._operand(node, query._replace(column=None), index)
                if picks.rows:
                    return None
                form = form.resting_on(picks)
        return form

    def _piece(self, node: int, query: _Query) -> IndexForm | None:
        """Of a concatenation or a stack, the piece that has the column."""
        graph, (value, batch, column) = self._graph, query
        inputs, axis = graph.data_inputs(node), graph.ops[node].attributes["dimension"]
        if len(inputs) == 1:
            return self._operand(node, query, 0)
        if column is None or column.axis != axis:
            return None
        is_stack, position = graph.ops[node].kind == "stack", column.position
        for index, piece in enumerate(inputs):
            if not isinstance(size := 1 if is_stack else self._sizes.shape(piece)[axis], int):
                break
            if position < size:
                at = (self._axes.of(value, batch) or {}).get(index) if batch else None
                return self.match(piece, at, None if is_stack else Column(axis, position))
            position -= size
        return None

    def _gathered(self, node: int, query: _Query) -> IndexForm | None:
        """Row numbers that are themselves looked up by row numbers."""
        indexed, data = self.indexed_axes(node), self._graph.inputs[node][0]
        if len(indexed) != 1 or query.batch is None or indexed[0].window != 1:
            return None
        picks = self._operand(node, query._replace(column=None), indexed[0].operand)
        if not (picks.rows and picks.offset.is_within(picks.row_span)):
            return None
        at, fact = picks.rows.with_axis(indexed[0].axis), self._facts[data]
        if self._sizes.shape(data)[at.axis] != at.extent:
            return None
        if isinstance(fact, BatchAxis) and fact != at:
            return None
        form = self.match(data, at, self._axes.column(query.value, query.column, 0))
        return form.resting_on(picks)._replace(is_position=form.is_position and picks.is_position)

    def _scattered(self, node: int, query: _Query) -> IndexForm | None:
        """Row numbers that are written to every position, as when a permutation is inverted."""
        graph, indexed, batch = self._graph, self.indexed_axes(node), query.batch
        if len(indexed) != 1 or len(graph.outputs[node]) != 1 or batch is None:
            return None
        indices, updates = graph.inputs[node][indexed[0].operand], graph.inputs[node][-1]
        listed = self._facts[indices]
        if not (isinstance(listed, BatchAxis) and _overwrites(graph.ops[node])):
            return None
        picks, each = self.match(indices, listed), listed.with_axis(0)
        covers = picks.is_position and picks.rows == batch.with_axis(0)
        if not (covers and self._is_vector(updates, each) and self._is_vector(query.value, batch)):
            return None
        return self.match(updates, each).resting_on(picks)


def _positions(batch: BatchAxis, is_position: bool = False) -> IndexForm:
    """The form of the indices of a batch axis."""
    rows = batch._replace(axis=0, guessed=False)
    return IndexForm(rows, Interval.indices(batch.inner), frozenset(), is_position=is_position)


def _scaled(form: IndexForm, factor: object) -> IndexForm | None:
    if not (form.rows and _is_fixed_size(factor) and not form.is_wrapped):
        return None
    assert isinstance(factor, Size)
    if factor == 1 or not at_most(1, factor):
        return form if factor == 1 else None
    rows = form.rows._replace(inner=dims.multiply(form.rows.inner, factor))
    offset = form.offset.times(Interval(factor, factor))
    return form._replace(rows=rows, offset=offset, is_position=False)


def _is_fixed_size(number: object) -> bool:
    return isinstance(number, Size) and not mentions_batch(number)


def _is_end_of_axis(rows: BatchAxis, direction: str | None, bound: IndexForm) -> bool:
    """Whether a comparison with the bound tells the indices of this axis from all others."""
    last = dims.subtract(rows.extent, 1)
    ends: dict[str | None, Sequence[Dim]] = {"GE": [0], "LT": [0, rows.extent], "LE": [last]}
    return not bound.rows and bound.offset.point in ends.get(direction, ())


def _overwrites(op: Op) -> bool:
    """Whether a scatter writes its updates as they are, rather than combining them."""
    if op.bodies:
        body = op.bodies[0]
        return len(body.parameters) == 2 and list(body.parameters[1].results) == body.results
    return bool(op.attributes.get("overwrites"))
