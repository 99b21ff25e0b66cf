"""Interval analysis: the least and the greatest that any element of a value can be."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce
from itertools import product
from typing import NamedTuple

from inspector.graph import dims
from inspector.graph.dims import Dim, Symbolic
from inspector.graph.ir import Op
from inspector.graph.types import element_bits, element_kind
from inspector.ops.arithmetic import cast
from inspector.ops.definition import Trait
from inspector.ops.folding import ConstantFolder
from inspector.ops.registry import has_trait
from inspector.ops.values import AbstractValue

INDEX_BITS = 32
"""An integer of this width is taken not to overflow, unless its bounds show that it can."""

_MAX_DEPTH = 64
_SIGN_TEST_DEPTH = 6
_ONLY_CHOOSE = frozenset({"parameter", "compare", "select", "and", "or", "not", "tuple"})


def at_most(a: Dim, b: Dim) -> bool:
    """Whether `a <= b` for certain."""
    return dims.sign(dims.add(dims.subtract(b, a), 1)) == 1


def _lesser(a: Dim, b: Dim) -> Dim:
    return a if at_most(a, b) else b if at_most(b, a) else None


def _greater(a: Dim, b: Dim) -> Dim:
    return b if at_most(a, b) else a if at_most(b, a) else None


class Interval(NamedTuple):
    """Whole numbers or symbolic sizes, both included. None is no bound."""

    low: Dim = None
    high: Dim = None

    @classmethod
    def of(cls, numbers: Iterable[object]) -> Interval:
        """The least interval that holds these elements."""
        return reduce(cls.hull, map(cls._around, set(numbers) or [None]))

    @classmethod
    def _around(cls, number: object) -> Interval:
        if isinstance(number, int | float) and math.isfinite(number):
            return cls(math.floor(number), math.ceil(number))
        return cls(number, number) if isinstance(number, Symbolic) else cls()

    @classmethod
    def indices(cls, size: Dim) -> Interval:
        """Those of an axis of this size."""
        return cls(0, dims.subtract(size, 1))

    @property
    def point(self) -> Dim:
        """Its only member, if it has just one."""
        return self.low if self.low == self.high else None

    def is_within(self, other: Interval) -> bool:
        return at_most(other.low, self.low) and at_most(self.high, other.high)

    def reaches_beyond(self, other: Interval) -> bool:
        """Whether one of its ends is certain to lie outside the other."""
        below, above = dims.subtract(other.low, 1), dims.add(other.high, 1)
        return any(at_most(end, below) or at_most(above, end) for end in self)

    def hull(self, other: Interval) -> Interval:
        return Interval(_lesser(self.low, other.low), _greater(self.high, other.high))

    def plus(self, other: Interval) -> Interval:
        return Interval(dims.add(self.low, other.low), dims.add(self.high, other.high))

    def negated(self) -> Interval:
        return Interval(dims.multiply(self.high, -1), dims.multiply(self.low, -1))

    def times(self, other: Interval) -> Interval:
        if at_most(0, self.low) and at_most(0, other.low):
            return Interval(*map(dims.multiply, self, other))
        for a, b in ((self, other), (other, self)):
            if (sign := dims.sign(b.point)) is not None:
                ends = [dims.multiply(end, b.point) for end in a]
                return Interval(*(ends if sign > 0 else reversed(ends)))
        return Interval.of(dims.multiply(a, b) for a, b in product(self, other))

    def divided(self, divisor: Interval) -> Interval:
        """Rounding down and rounding towards zero differ below zero, and this covers both."""
        if not at_most(1, by := divisor.point):
            return Interval()
        is_natural = at_most(0, self.low)
        low = 0 if is_natural and not isinstance(self.low, int) else dims.divide_down(self.low, by)
        high = dims.divide_down(_greater(self.high, 0) if not is_natural else self.high, by)
        return Interval(low, high)

    def at_least(self, floor: Interval) -> Interval:
        """The interval of the greater of two numbers."""
        low = _greater(self.low, floor.low)
        known = floor.low if self.low is None else self.low
        return Interval(known if low is None else low, _greater(self.high, floor.high))

    def capped(self, ceiling: Interval) -> Interval:
        """The interval of the lesser of two numbers."""
        return self.negated().at_least(ceiling.negated()).negated()


UNBOUNDED, BOOLEAN = Interval(), Interval(0, 1)
FALSE, TRUE = Interval(0, 0), Interval(1, 1)


def _compare(direction: str, a: Interval, b: Interval) -> Interval:
    low, high = a.plus(b.negated())
    can_be = {"L": not at_most(0, low), "G": not at_most(high, 0)}
    can_be["E"] = not (at_most(1, low) or at_most(high, -1))
    holds_if = {"NE": "LG", "": "LEG"}.get(direction, direction)
    outcomes = {order in holds_if for order, is_possible in can_be.items() if is_possible}
    return Interval.of(outcomes) if direction else BOOLEAN


def _remainder(a: Interval, b: Interval, is_floored: bool) -> Interval:
    if not at_most(1, b.low):
        return UNBOUNDED
    if a.is_within(Interval.indices(b.low)):
        return a
    last = dims.subtract(b.high, 1)
    if is_floored or at_most(0, a.low):
        return Interval(0, last)
    return (
        Interval(dims.multiply(last, -1), last).at_least(Interval(a.low, None))._replace(high=last)
    )


def _sign(a: Interval) -> Interval:
    """The interval of a function that keeps its operand's sign and lies between -1 and 1."""
    return Interval(0 if at_most(0, a.low) else -1, 0 if at_most(a.high, 0) else 1)


_ARITHMETIC: Mapping[str, Callable[..., Interval]] = {
    "abs": lambda a: a.at_least(a.negated()).at_least(FALSE),
    "add": Interval.plus,
    "ceil": lambda a: a,
    "clamp": lambda low, a, high: a.at_least(low).capped(high),
    "floor": lambda a: a,
    "floor_divide": Interval.divided,
    "logistic": lambda a: BOOLEAN,
    "maximum": Interval.at_least,
    "minimum": Interval.capped,
    "multiply": Interval.times,
    "negate": Interval.negated,
    "round_nearest_afz": lambda a: a,
    "round_nearest_even": lambda a: a,
    "sign": _sign,
    "subtract": lambda a, b: a.plus(b.negated()),
    "tanh": _sign,
    **dict.fromkeys(("cosine", "sine"), lambda a: Interval(-1, 1)),
}
_LOGIC: Mapping[str, Callable[..., Interval]] = {
    "and": Interval.capped,
    "not": lambda a: TRUE.plus(a.negated()),
    "or": Interval.at_least,
}


def copies_elements(op: Op) -> bool:
    """Whether every element of the op's results is one of operand 0's."""
    traits = Trait.MOVES_DATA | Trait.READS_PART | Trait.GATHER
    return has_trait(op, traits) or op.kind in ("tile", "repeat", "reverse")


def sorted_value_count(op: Op) -> int:
    """How many results of a sort or a top-k are values. The results after those are indices."""
    if op.kind == "top_k":
        return 1
    return 0 if op.attributes.get("is_argsort") else len(op.operands)


class RangeAnalysis:
    """Works out the intervals of one graph's values on demand."""

    def __init__(self, folder: ConstantFolder, given: Mapping[int, Interval] | None = None) -> None:
        self._folder = folder
        self._graph = folder.graph
        self._known = dict(given or {})
        self._depth = 0

    def of(self, value: int) -> Interval:
        value = self._graph.original(value)
        if value not in self._known:
            if self._depth > _MAX_DEPTH:
                return UNBOUNDED
            self._depth += 1
            self._known[value] = self._fitted(value, self._evaluate(value))
            self._depth -= 1
        return self._known[value]

    def _fitted(self, value: int, found: Interval) -> Interval:
        """What does not fit the element type wraps round."""
        dtype = self._dtype(value)
        if element_kind(dtype) == "boolean":
            return found if found.is_within(BOOLEAN) else BOOLEAN
        is_narrow = element_kind(dtype) == "integer" and element_bits(dtype) < INDEX_BITS
        wraps = any(
            cast(dtype, end) is None if isinstance(end, int) else is_narrow for end in found
        )
        return UNBOUNDED if wraps else found

    def _evaluate(self, value: int) -> Interval:
        graph, node = self._graph, self._graph.producer[value]
        op, inputs = graph.ops[node], graph.inputs[node]
        elements = self._folder.value(value).elements
        if elements and None not in elements:
            return Interval.of(elements)
        if graph.forwards[node]:
            is_branch = op.kind == "conditional"
            return self._hull(graph.sources(value)) if is_branch else UNBOUNDED
        if not self._folder.definition(node):
            return UNBOUNDED
        if op.kind in ("concatenate", "stack"):
            return self._hull(inputs)
        if copies_elements(op):
            return self.of(inputs[0])
        if has_trait(op, Trait.ELEMENTWISE):
            return self._elementwise(value, op, inputs)
        if has_trait(op, Trait.REDUCTION) or op.kind in ("cumulative", "sort", "top_k"):
            return self._along_axes(op, inputs, value - graph.outputs[node].start)
        return self._source(value, op)

    def _source(self, value: int, op: Op) -> Interval:
        named, shape = op.attributes, self._folder.measured_shape(value) or ()
        match op.kind:
            case "constant" if literal := named.get("literal"):
                return Interval.of(literal.elements or ())
            case "fill":
                return Interval.of([named.get("value")])
            case "iota":
                return Interval.indices(shape[named["dimension"]])
            case "range":
                start, step = (Interval.of([named.get(name)]) for name in ("start", "step"))
                return start.plus(Interval.indices(dims.product(shape)).times(step))
        return UNBOUNDED

    def _elementwise(self, value: int, op: Op, inputs: Sequence[int]) -> Interval:
        named, element = op.attributes, element_kind(self._dtype(value))
        table = _LOGIC if element == "boolean" else _ARITHMETIC
        if op.kind in table:
            return table[op.kind](*map(self.of, inputs))
        match op.kind:
            case "select":
                return self._select(value, *inputs)
            case "compare" if element_kind(self._dtype(inputs[0])) != "float":
                return _compare(named.get("direction", ""), *map(self.of, inputs))
            case "clip" if "low" in named and "high" in named:
                low, high = (Interval.of([named[end]]) for end in ("low", "high"))
                x = self.of(inputs[0])
                x = x if named["low"] == -math.inf else x.at_least(low)
                return x if named["high"] == math.inf else x.capped(high)
            case "divide" if element == "integer":
                return Interval.divided(*map(self.of, inputs))
            case "remainder" if element == "integer":
                dividend, divisor = map(self.of, inputs)
                return _remainder(dividend, divisor, named.get("is_floored", False))
        return UNBOUNDED

    def _select(self, value: int, condition: int, on_true: int, on_false: int) -> Interval:
        """A select often corrects a negative number, so each sign of it is followed apart."""
        if (choice := self.of(condition).point) is not None:
            return self.of(on_true if choice else on_false)
        found = self._hull([on_true, on_false])
        for tested in map(self._graph.original, (on_false, on_true)):
            low, high = self.of(tested)
            if self._depth < _MAX_DEPTH - _SIGN_TEST_DEPTH and not at_most(0, low):
                signs = (Interval(low, -1), FALSE, Interval(1, high))
                cases = [self._given(tested, s, condition, on_true, on_false) for s in signs]
                if None not in cases:
                    return reduce(Interval.hull, filter(None, cases))
        return found

    def _given(self, tested: int, interval: Interval, *operands: int) -> Interval | None:
        """A select's interval where an operand lies in this one, if that decides its condition."""
        earlier = {value: known for value, known in self._known.items() if value < tested}
        case = RangeAnalysis(self._folder, earlier | {tested: interval})
        case._depth = _MAX_DEPTH - _SIGN_TEST_DEPTH
        choice = case.of(operands[0]).point
        return None if choice is None else case.of(operands[1] if choice else operands[2])

    def _along_axes(self, op: Op, inputs: Sequence[int], result: int) -> Interval:
        shape, named = self._folder.measured_shape(inputs[0]) or (), op.attributes
        axes = named.get("dimensions", [named.get("dimension", -1)])
        count = dims.product(shape[axis] for axis in axes)
        if op.kind == "reduce":
            return self._reduce(op, inputs[result :: len(inputs) // 2], count)
        if op.kind in ("sort", "top_k"):
            is_value = result < sorted_value_count(op)
            return self.of(inputs[result]) if is_value else Interval.indices(count)
        reducer = named.get("reducer", "")
        if result or reducer in ("argmax", "argmin"):
            return Interval.indices(count)
        x = self.of(inputs[0])
        if op.kind == "cumulative":  # Of these, no running product or maximum exceeds the sum.
            return Interval(0, count) if x.is_within(BOOLEAN) else UNBOUNDED
        if reducer == "add":
            return x.times(Interval(count, count))
        return x if reducer in ("maximum", "minimum", "mean") else UNBOUNDED

    def _reduce(self, op: Op, operands: Sequence[int], count: Dim) -> Interval:
        """`operands` are one input and its initial value."""
        x, initial = map(self.of, operands)
        kinds = [inner.kind for body in op.bodies for inner in body.ops]
        is_bitwise = "select" not in kinds and not x.is_within(BOOLEAN)
        if _ONLY_CHOOSE.issuperset(kinds) and not is_bitwise:
            return x.hull(initial)
        match [kind for kind in kinds if kind != "parameter"]:
            case ["add"]:
                return x.times(Interval(count, count)).plus(initial)
            case ["maximum" | "minimum" as kind]:
                return _ARITHMETIC[kind](x, initial)
        return UNBOUNDED

    def _hull(self, values: Iterable[int]) -> Interval:
        return reduce(Interval.hull, map(self.of, values))

    def _dtype(self, value: int) -> str:
        return AbstractValue.of(self._graph.types[value]).dtype
