"""Propagates dependence on the batch size, in a graph that computes its own shapes.

The batch size may give the batch axis its size, and do nothing else.
"""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence

from inspector.graph.dims import BATCH_SIZE, Dim, divide_exactly, mentions_batch
from inspector.graph.instances import Instances
from inspector.graph.ir import Op
from inspector.graph.types import Shape
from inspector.ops.arithmetic import as_dim
from inspector.ops.definition import Trait
from inspector.ops.factors.rule import Rule
from inspector.ops.ranges import copies_elements
from inspector.ops.registry import has_trait
from inspector.ops.rulebook import RuleBook
from inspector.passes.batch import codes
from inspector.passes.batch.facts import NO_AXIS, BatchAxis, Dependence, Fact, Fault
from inspector.passes.batch.forward.factors import TransferResult
from inspector.passes.batch.forward.size_folding import SizeFolder

_SHAPED_BY_OPERANDS = frozenset(
    {"broadcast", "convert", "fill", "gather", "iota", "range", "repeat", "reshape", "tile"}
    | {"resample", "affine_grid", "top_k", "normalise"}
)
"""Whatever their shape operands say of the sizes shows in the shape of the result."""
_BOUNDS = {
    **dict.fromkeys(("slice", "subscript"), ("starts", "limits", "strides")),
    "pad": ("lows", "highs"),
}
_BOUNDED_BY_OPERANDS = ("real_dynamic_slice", "dynamic_pad")
_CONTENTS = ("value", "start", "step")
"""The attributes that say what a fill or a range holds."""
_MAX_DEPTH = 64


def is_folded_shape(graph: Instances, node: int) -> bool:
    """Whether the node is a `shape_of` with a known result, which needs no data of its operand."""
    op = graph.ops[node]
    return has_trait(op, Trait.READS_SHAPE) and None not in op.attributes.get("elements", (None,))


class DynamicShapes:
    """Transfer functions for the ops that read the batch size, or are given it."""

    def __init__(
        self, rules: RuleBook, sizes: SizeFolder, facts: Sequence[Fact], given: Container[int]
    ) -> None:
        self._graph = sizes.graph
        self._rules = rules
        self._sizes = sizes
        self._facts = facts
        self.given = given
        """The batched inputs, and the values that the user has pinned."""
        self._hiding: set[int] = set()
        """The values with an unknown element that may be computed from the batch size."""

    def read_size(self, node: int, facts: Sequence[Fact]) -> TransferResult:
        """The transfer function of the ops that read a shape."""
        graph, fact, result = self._graph, facts[0], self._graph.outputs[node][0]
        if graph.ops[node].kind == "has_value":
            return TransferResult((None,), 0)
        sizes = self._sizes.fold(result) or (None,)
        is_batch = any(map(mentions_batch, sizes))
        shape = graph.types[graph.inputs[node][0]].shape or ()
        if not (is_folded_shape(graph, node) and any(map(mentions_batch, shape))):
            if not isinstance(fact, BatchAxis):
                self._note(result, None in self._sizes.shape(graph.inputs[node][0]))
                return TransferResult((fact,), 0)
            is_batch |= graph.ops[node].attributes.get("dimension", fact.axis) == fact.axis
            self._note(result, None in sizes and fact.extent is None)
        return TransferResult((Dependence.SIZE if is_batch else None,), 0)

    def without_batch_axis(self, node: int, rule: Rule, facts: Sequence[Fact]) -> TransferResult:
        """The transfer function of a node none of whose operands has a batch axis."""
        outputs = self._graph.outputs[node]
        if Dependence.ROWS in facts:
            return TransferResult((Dependence.ROWS,) * len(outputs), facts.index(Dependence.ROWS))
        via = facts.index(Dependence.SIZE)
        if not any(_data_facts(rule, facts)) and (batch := self.broadcast_axis(node, rule)):
            return TransferResult((batch,), via)
        for value in outputs:
            self._note(value, self._hides_size(node, value))
            if None in (self._graph.types[value].shape or ()):
                self._sizes.learn_shape(value, self._shape_by_rule(node, rule, value))
        return TransferResult(
            tuple(None if self._is_batch_independent(v) else Dependence.SIZE for v in outputs), via
        )

    def broadcast_axis(self, node: int, rule: Rule) -> BatchAxis | None:
        """The batch axis of a broadcast or a fill whose shape has the batch size."""
        kind = self._graph.ops[node].kind
        target = self._sizes.target(node) if kind in ("broadcast", "fill") else ()
        axes = [axis for axis, size in enumerate(target) if mentions_batch(size)]
        inner = divide_exactly(target[axes[0]], BATCH_SIZE) if len(axes) == 1 else None
        if inner is None or any(rule.results[0][axes[0]] in layout for layout in rule.operands):
            return None
        if mentions_batch(inner) or self.misuse(node, axes[0]):
            return None
        # A fill does not fix the order within a merged axis: its user does.
        return BatchAxis(axes[0], BATCH_SIZE, 1, inner) if inner == 1 or kind != "fill" else None

    def reads_rows(self, value: int) -> bool:
        """False for a value that has a batch axis only because it was filled or broadcast to it."""
        graph, pending = self._graph, [value]
        for _ in range(_MAX_DEPTH):
            if not pending:
                return False
            if (value := pending.pop()) in self.given:
                return True
            sources = graph.dependencies(value)
            pending += (v for v in sources if self._facts[v] not in (None, Dependence.SIZE))
        return True

    # Misuse.

    def check(
        self, node: int, rule: Rule, facts: Sequence[Fact], result: TransferResult
    ) -> TransferResult:
        """Add a fault if the op uses the batch size for anything but the size of the batch axis."""
        graph, op, batch = self._graph, self._graph.ops[node], facts[result.via]
        constrained = {constraint.operand for constraint in result.constraints}
        data = enumerate(_data_facts(rule, facts))
        sized = [i for i, f in data if f is Dependence.SIZE and i not in constrained]
        if sized:
            return result._replace(fault=Fault(codes.HARDCODED_BATCH, result.via, sized[0]))
        if not (isinstance(batch, BatchAxis) and mentions_batch(batch.size) and result.facts):
            return result
        if op.attributes.get("squeezes_any") and batch.multiplier == 1:
            users = graph.users[graph.outputs[node][0]]
            if not (users and all(map(self._ignores_rank, users))):
                return result._replace(fault=Fault(codes.HARDCODED_BATCH, 0))
        after = result.facts[0]
        fault = self.misuse(node, after.axis) if isinstance(after, BatchAxis) else None
        shapes = map(self._sizes.shape, graph.inputs[node])
        # An operand that has the size twice already is downstream of a fault.
        if fault and any(sum(map(mentions_batch, shape)) == 1 for shape in shapes):
            return result._replace(fault=fault._replace(operand=result.via))
        return result

    def misuse(self, node: int, axis: int) -> Fault | None:
        """The fault, if the batch size does more to the node's result than size this axis."""
        graph, op, rule = self._graph, self._graph.ops[node], self._rules.rule(node)
        inputs = enumerate(graph.inputs[node])
        sized = [index for index, value in inputs if self._facts[value] is Dependence.SIZE]
        settings = [index for index in sized if rule and index in rule.shape_operands]
        target, other = self._sizes.target(node), next(iter(settings or sized), None)
        elsewhere = (
            *(size for each, size in enumerate(target) if each != axis),
            *(bound for each, bound in self._bounds(node) if each != axis),
            *(op.attributes.get(name) for name in _CONTENTS),
        )
        if any(map(mentions_batch, elsewhere)):
            return Fault(codes.HARDCODED_BATCH, 0, other)
        for index in settings:
            if graph.inputs[node][index] in self._hiding:
                return Fault(codes.NO_RULE, 0, index)
            if not self._sizes_axis(node, graph.inputs[node][index], axis):
                return Fault(codes.HARDCODED_BATCH, 0, index)
        return None

    def _bounds(self, node: int) -> Iterator[tuple[int, Dim]]:
        """Yield where an op cuts or pads, with the axis of the result."""
        op, inputs = self._graph.ops[node], self._graph.inputs[node]
        if op.kind == "split":
            yield from ((op.attributes["dimension"], size) for size in op.attributes["sizes"])
        for name in _BOUNDS.get(op.kind, ()):
            bounds = enumerate(op.attributes[name])
            yield from ((_result_axis(op, axis), bound) for axis, bound in bounds)
        for vector in inputs[-3:] if op.kind in _BOUNDED_BY_OPERANDS else ():
            yield from enumerate(self._sizes.fold(vector) or ())

    def _sizes_axis(self, node: int, operand: int, axis: int) -> bool:
        """Whether a shape operand that has the batch size uses it for this axis of the result."""
        op, sizes = self._graph.ops[node], self._sizes.fold(operand) or ()
        is_shaped = op.kind in _SHAPED_BY_OPERANDS or op.attributes.get("takes_sizes")
        if is_shaped or not any(map(mentions_batch, sizes)):
            return True
        if _is_cut(op):
            # A slice of all the rows there are, `x[:len(x)]`, has that size for its limit.
            is_whole = len(sizes) == 1 and sizes == self._sizes.shape(self._graph.inputs[node][0])
            return is_whole or any(mentions_batch(bound) for _, bound in self._bounds(node))
        # Any other op may be given the shapes of its results.
        ranks = {len(self._sizes.shape(value)) for value in self._graph.outputs[node]}
        places = [place for place, size in enumerate(sizes) if mentions_batch(size)]
        is_shape = len(sizes) in ranks and (len(sizes) > 1 or op.kind == "custom_call")
        return is_shape and places == [axis]

    def _ignores_rank(self, node: int) -> bool:
        """Whether it is a reshape whose target copies nothing of its operand's shape."""
        target = self._sizes.joined(self._graph.inputs[node][1:]) or (0,)
        return self._graph.ops[node].kind == "reshape" and 0 not in target

    # Values that are computed from sizes.

    def _note(self, value: int, is_hiding: bool) -> None:
        if is_hiding:
            self._hiding.add(value)
        else:
            self._hiding.discard(value)

    def pass_on(self, value: int) -> None:
        """Give a result of a call, a branch or a loop what is known of the value that it copies."""
        original = self._graph.original(value)
        self._note(value, original == value or original in self._hiding)
        if self._facts[original] is Dependence.SIZE:
            self._sizes.learn_shape(value, self._sizes.shape(original))

    def _hides_size(self, node: int, value: int) -> bool:
        """Whether the op may have put the batch size into an element that is not known."""
        op, inputs = self._graph.ops[node], self._graph.inputs[node]
        known = self._sizes.value(value)
        if known.elements is None or not self._hiding.isdisjoint(inputs):
            return known.elements is None or None in known.elements
        is_moved = copies_elements(op) and not any(self._facts[v] for v in inputs[1:])
        if is_moved or op.kind in ("concatenate", "stack"):
            return False
        unknown = [index for index, element in enumerate(known.elements) if element is None]
        if not (has_trait(op, Trait.ELEMENTWISE) and known.rank == 1):
            return bool(unknown)
        elements = (self._sizes.value(v).at([index]) for v in inputs for index in unknown)
        return any(mentions_batch(as_dim(element)) for element in elements)

    def _is_batch_independent(self, value: int) -> bool:
        sizes = self._sizes.fold(value)
        return not (sizes is None or value in self._hiding or any(map(mentions_batch, sizes)))

    def _shape_by_rule(self, node: int, rule: Rule, value: int) -> Shape:
        """A result's shape, with each unknown size taken from an operand that shares its factor."""
        graph = self._graph
        known = {
            factors: size
            for operand, layout in zip(graph.inputs[node], rule.operands, strict=True)
            for factors, size in zip(layout, self._sizes.shape(operand), strict=False)
            if size is not None and factors and rule.marks.keys().isdisjoint(factors)
        }
        index = value - graph.outputs[node].start
        shape = graph.types[value].shape or () if index else self._sizes.target(node)
        pairs = zip(shape, rule.results[index], strict=True)
        return tuple(known.get(factors) if size is None else size for size, factors in pairs)


def _result_axis(op: Op, axis: int) -> int:
    """Where a slice's result has this axis of its operand. A subscript drops some and adds some."""
    dropped = op.attributes.get("dropped", ())
    if axis in dropped:
        return NO_AXIS
    axis -= sum(each < axis for each in dropped)
    for added in sorted(op.attributes.get("inserted", ())):
        axis += added <= axis
    return axis


def _is_cut(op: Op) -> bool:
    return op.kind in (*_BOUNDS, *_BOUNDED_BY_OPERANDS, "split")


def _data_facts(rule: Rule, facts: Sequence[Fact]) -> list[Fact]:
    return [None if index in rule.shape_operands else fact for index, fact in enumerate(facts)]
