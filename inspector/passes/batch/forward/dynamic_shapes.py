"""Propagates dependence on the batch size, in a graph that computes its own shapes."""

from __future__ import annotations

from collections.abc import Sequence

from inspector.graph.dims import BATCH_SIZE, Size, divide_exactly, mentions_batch
from inspector.graph.instances import Instances
from inspector.graph.ir import Op
from inspector.graph.types import Shape
from inspector.ops.definition import Trait
from inspector.ops.factors.rule import Rule
from inspector.ops.registry import has_trait
from inspector.passes.batch import codes
from inspector.passes.batch.facts import BatchAxis, Dependence, Fact, Fault
from inspector.passes.batch.forward.factors import TransferResult
from inspector.passes.batch.forward.size_folding import SizeFolder

_TAKE_A_SHAPE = ("broadcast", "reshape")
_BOUNDS = {
    **dict.fromkeys(("slice", "subscript"), ("starts", "limits", "strides")),
    "pad": ("lows", "highs"),
}
_TAKE_PARAMETERS = ("cumulative", "one_hot", "top_k", "triangle")
"""Their further operands decide what the result holds, and not only its shape."""


def is_folded_shape(graph: Instances, node: int) -> bool:
    """Whether the node is a `shape_of` with a known result, which needs no data of its operand."""
    op = graph.ops[node]
    return has_trait(op, Trait.READS_SHAPE) and None not in op.attributes.get("elements", (None,))


class DynamicShapes:
    """Transfer functions for the ops that read the batch size, or are given it."""

    def __init__(self, graph: Instances, sizes: SizeFolder) -> None:
        self._graph = graph
        self._sizes = sizes

    def read_size(self, node: int, facts: Sequence[Fact]) -> TransferResult:
        """The transfer function of `shape_of` and `get_dimension_size`."""
        graph, fact = self._graph, facts[0]
        sizes = self._sizes.fold(graph.outputs[node][0])
        is_batch = any(map(mentions_batch, sizes or ()))
        shape = graph.types[graph.inputs[node][0]].shape or ()
        if not (is_folded_shape(graph, node) and any(map(mentions_batch, shape))):
            if not isinstance(fact, BatchAxis):
                return TransferResult((fact,), 0)
            is_batch |= graph.ops[node].attributes.get("dimension", fact.axis) == fact.axis
        return TransferResult((Dependence.SIZE if is_batch else None,), 0)

    def without_batch_axis(self, node: int, rule: Rule, facts: Sequence[Fact]) -> TransferResult:
        """The transfer function of a node none of whose operands has a batch axis."""
        outputs = self._graph.outputs[node]
        if Dependence.ROWS in facts:
            return TransferResult((Dependence.ROWS,) * len(outputs), facts.index(Dependence.ROWS))
        via = facts.index(Dependence.SIZE)
        if not any(_data_facts(rule, facts)) and (batch := self.broadcast_axis(node, rule)):
            return TransferResult((batch,), via)
        return TransferResult(
            tuple(None if self._is_batch_independent(v) else Dependence.SIZE for v in outputs), via
        )

    def broadcast_axis(self, node: int, rule: Rule) -> BatchAxis | None:
        """The batch axis of a broadcast or a fill whose shape has the batch size."""
        kind = self._graph.ops[node].kind
        target = self.target(node) if kind in ("broadcast", "fill") else ()
        axes = [axis for axis, size in enumerate(target) if mentions_batch(size)]
        inner = divide_exactly(target[axes[0]], BATCH_SIZE) if len(axes) == 1 else None
        if inner is None or any(rule.results[0][axes[0]] in layout for layout in rule.operands):
            return None
        # A fill does not fix the order within a merged axis: its user does.
        return BatchAxis(axes[0], BATCH_SIZE, 1, inner) if inner == 1 or kind != "fill" else None

    def check(
        self, node: int, rule: Rule, facts: Sequence[Fact], result: TransferResult
    ) -> TransferResult:
        """Add a fault if the op uses the batch size for anything but the size of the batch axis."""
        graph, op = self._graph, self._graph.ops[node]
        constrained = {constraint.operand for constraint in result.constraints}
        data = facts if op.kind in _TAKE_PARAMETERS else _data_facts(rule, facts)
        sized = [i for i, f in enumerate(data) if f is Dependence.SIZE and i not in constrained]
        if sized:
            return result._replace(fault=Fault(codes.HARDCODED_BATCH, result.via, sized[0]))
        batch = facts[result.via]
        if not (isinstance(batch, BatchAxis) and mentions_batch(batch.size)):
            return result
        if graph.outputs[node] and sum(map(mentions_batch, self.target(node))) > 1:
            other = next((i for i, fact in enumerate(facts) if fact is Dependence.SIZE), None)
            shapes = map(self._sizes.shape, graph.inputs[node])
            if any(sum(map(mentions_batch, shape)) == 1 for shape in shapes):
                return result._replace(fault=Fault(codes.HARDCODED_BATCH, result.via, other))
        if op.attributes.get("squeezes_any") and batch.multiplier == 1:
            users = graph.users[graph.outputs[node][0]]
            if not (users and all(map(self._ignores_rank, users))):
                return result._replace(fault=Fault(codes.HARDCODED_BATCH, 0))
        if Dependence.SIZE in facts and _cuts_other_axes(op, batch.axis):
            other = facts.index(Dependence.SIZE)
            is_certain = any(map(mentions_batch, self._sizes.fold(graph.inputs[node][other]) or ()))
            code = codes.HARDCODED_BATCH if is_certain else codes.NO_RULE
            return result._replace(fault=Fault(code, result.via, other))
        return result

    def _ignores_rank(self, node: int) -> bool:
        """Whether it is a reshape whose target copies nothing of its operand's shape."""
        target = self._sizes.joined(self._graph.inputs[node][1:]) or (0,)
        return self._graph.ops[node].kind == "reshape" and 0 not in target

    def target(self, node: int) -> Shape:
        """The result's shape, with sizes that its type lacks taken from the shape operands."""
        declared = self._graph.types[self._graph.outputs[node][0]].shape or ()
        if self._graph.ops[node].kind not in _TAKE_A_SHAPE:
            return declared
        given = self._sizes.joined(self._graph.inputs[node][1:]) or ()
        if len(given) != len(declared):
            return declared
        return tuple(
            d if isinstance(d, Size) or g in (None, -1, 0) else g
            for d, g in zip(declared, given, strict=True)
        )

    def _is_batch_independent(self, value: int) -> bool:
        sizes = self._sizes.fold(value)
        return sizes is not None and not any(s is None or mentions_batch(s) for s in sizes)


def _cuts_other_axes(op: Op, batch_axis: int) -> bool:
    """Whether the batch size, which the op is given, says where to cut or pad within a row."""
    named = op.attributes
    if op.kind == "split":
        return bool(named["dimension"] != batch_axis)
    names = _BOUNDS.get(op.kind, ())
    cut = named.get("dimensions", range(len(named[names[0]]))) if names else ()
    bounds = (named[name][axis] for name in names for axis in cut if axis != batch_axis)
    return any(bound is None or mentions_batch(bound) for bound in bounds)


def _data_facts(rule: Rule, facts: Sequence[Fact]) -> list[Fact]:
    return [None if index in rule.shape_operands else fact for index, fact in enumerate(facts)]
