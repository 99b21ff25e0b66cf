"""The transfer function of each node: by its rule, except where the rule's marks are too coarse."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from inspector.graph.dims import Size, multiply, product
from inspector.graph.instances import Instances
from inspector.ops.definition import Trait
from inspector.ops.factors.rule import Layout, Rule
from inspector.ops.registry import kinds_with
from inspector.ops.rulebook import RuleBook
from inspector.passes.batch import codes
from inspector.passes.batch.facts import BatchAxis, Fact, Fault
from inspector.passes.batch.forward import merged_axes
from inspector.passes.batch.forward.dynamic_shapes import DynamicShapes
from inspector.passes.batch.forward.factors import (
    TransferResult,
    stopped_by,
    through_reshape,
    transfer_by_rule,
)
from inspector.passes.batch.forward.row_numbers import IotaAxis, RowNumberMatcher, index_operand
from inspector.passes.batch.forward.size_folding import SizeFolder
from inspector.passes.batch.forward.symbolic_row_numbers import LOOKUPS, SymbolicRowNumberMatcher

Facts = tuple[Fact, ...]
Handler = Callable[[int, Rule, Facts], TransferResult | None]
"""Returns None to leave the node to its rule."""

_BOUNDS = {
    "slice": (("starts", "limits", "strides"), merged_axes.sliced),
    "pad": (("lows", "highs", "interiors"), merged_axes.padded),
}
_LOOKUPS = kinds_with(Trait.GATHER | Trait.SCATTER)
_READING_SHAPES = kinds_with(Trait.READS_SHAPE)


class TransferFunctions:
    """Computes the facts of a node's results from those of its inputs."""

    def __init__(self, graph: Instances, rules: RuleBook, facts: Sequence[Fact]) -> None:
        self._graph = graph
        self._rules = rules
        self.sizes = SizeFolder(graph, facts)
        self.row_numbers = RowNumberMatcher(graph, rules, self.sizes)
        self.dynamic_shapes = DynamicShapes(graph, self.sizes)
        self.symbolic_rows = SymbolicRowNumberMatcher(graph, self.sizes)
        self.indexed_by_row: set[int] = set()
        """The gathers and scatters at which row i reads or writes row i."""
        self._cache: dict[tuple[Rule, Facts], TransferResult] = {}
        self._handlers: dict[str, Handler] = {
            "concatenate": self._concatenate,
            "tile": self._tile,
            "split": self._split,
            **dict.fromkeys(
                ("slice", "real_dynamic_slice", "pad", "dynamic_pad"), self._slice_or_pad
            ),
        }

    def apply(self, node: int, facts: Facts) -> TransferResult:
        """`facts` are those of the node's inputs, of which at least one depends on the batch."""
        rule = self._rules.rule(node)
        if rule and (cached := self._cache.get((rule, facts))):
            return cached
        if rule is None or not all(map(_fits_rank, facts, rule.operands)):
            via = next(index for index, fact in enumerate(facts) if fact is not None)
            return stopped_by(Fault(codes.NO_RULE, via), len(self._graph.outputs[node]))
        kind = self._graph.ops[node].kind
        result = self._transfer(node, kind, rule, facts)
        if len(result.facts) != len(rule.results):  # It has the wrong number of results.
            result = stopped_by(Fault(codes.NO_RULE, result.via), len(rule.results))
        # With these, the answer depends on what the operands hold and not only on their facts.
        if kind not in _LOOKUPS and not rule.shape_operands:
            self._cache[rule, facts] = result
        return result

    def _transfer(self, node: int, kind: str, rule: Rule, facts: Facts) -> TransferResult:
        if kind in _READING_SHAPES:
            return self.dynamic_shapes.read_size(node, facts)
        if kind == "convert" and rule.shape_operands:  # The others give only the element type.
            return TransferResult(facts[:1], 0)
        result = self._transfer_batched(node, kind, rule, facts)
        if "hardcoded_batch" in self._graph.ops[node].attributes and not result.fault:
            return result._replace(fault=Fault(codes.HARDCODED_BATCH, result.via, is_literal=True))
        return result

    def _transfer_batched(self, node: int, kind: str, rule: Rule, facts: Facts) -> TransferResult:
        if not any(isinstance(fact, BatchAxis) for fact in facts):
            return self.dynamic_shapes.without_batch_axis(node, rule, facts)
        if kind in LOOKUPS and (result := self.symbolic_rows.transfer(node, facts)):
            return result
        if kind in ("gather", "scatter"):
            rule = self._with_row_index(node, rule, facts)
        handler = self._reshape if rule.keeps_order else self._handlers.get(kind)
        result = (handler and handler(node, rule, facts)) or self._by_rule(node, rule, facts)
        if not result.fault:
            return self.dynamic_shapes.check(node, rule, facts, result)
        if kind in _LOOKUPS and result.fault.operand == 0:
            # Indices that do not depend on the batch cannot be its row numbers.
            are_not_rows = kind.endswith("_nd") and not (facts[1] and self.symbolic_rows.may_exist)
            if are_not_rows or result.fault.code is codes.REDUCED:
                return stopped_by(Fault(codes.PICKED, 0), len(rule.results))
        return result

    def _by_rule(self, node: int, rule: Rule, facts: Facts) -> TransferResult:
        graph = self._graph
        values = (*graph.inputs[node], *graph.outputs[node])
        return transfer_by_rule(rule, facts, [graph.types[value].shape or () for value in values])

    # Merged axes.

    def _reshape(self, node: int, rule: Rule, facts: Facts) -> TransferResult | None:
        if not isinstance(facts[0], BatchAxis):
            return None
        before = self.sizes.shape(self._graph.inputs[node][0])
        after = self.dynamic_shapes.target(node)
        if batch := through_reshape(facts[0], before, after):
            return TransferResult((batch,), 0)
        is_certain = all(isinstance(size, Size) for size in (*before, *after))
        return stopped_by(Fault(codes.CUT if is_certain else codes.NO_RULE, 0), 1)

    def _concatenate(self, node: int, rule: Rule, facts: Facts) -> TransferResult | None:
        via, first = next((i, fact) for i, fact in enumerate(facts) if isinstance(fact, BatchAxis))
        if first.axis != self._graph.ops[node].attributes["dimension"]:
            return None
        extents = [self.sizes.shape(value)[first.axis] for value in self._graph.data_inputs(node)]
        return merged_axes.concatenated(facts[: len(extents)], extents, via)

    def _slice_or_pad(self, node: int, rule: Rule, facts: Facts) -> TransferResult | None:
        """The three bounds are attributes, or else the op's last three operands."""
        batch, op = facts[0], self._graph.ops[node]
        if not isinstance(batch, BatchAxis) or batch.axis < 0:
            return None
        is_marked = rule.operands[0][batch.axis][0] in rule.marks
        names, transfer = _BOUNDS[op.kind.rpartition("_")[2]]
        if names[0] in op.attributes:
            bounds = [op.attributes[name][batch.axis] for name in names]
            is_plain = None not in bounds and op.attributes.get("mode", "constant") == "constant"
            return transfer(batch, *bounds) if is_marked and is_plain else None
        vectors = [self.sizes.fold(value) or () for value in self._graph.inputs[node][-3:]]
        bounds = [vector[batch.axis] if batch.axis < len(vector) else None for vector in vectors]
        if None in bounds:
            return stopped_by(Fault(codes.NO_RULE, 0), 1) if is_marked else None
        return transfer(batch, *bounds)

    def _tile(self, node: int, rule: Rule, facts: Facts) -> TransferResult | None:
        batch, repeats = facts[0], self._graph.ops[node].attributes["repeats"]
        if not isinstance(batch, BatchAxis) or batch.axis < 0 or repeats[batch.axis] == 1:
            return None
        if not isinstance(copies := repeats[batch.axis], int):
            return None
        return TransferResult((batch._replace(outer=multiply(batch.outer, copies)),), 0)

    def _split(self, node: int, rule: Rule, facts: Facts) -> TransferResult | None:
        batch, graph, attributes = facts[0], self._graph, self._graph.ops[node].attributes
        if not isinstance(batch, BatchAxis) or batch.axis != attributes["dimension"]:
            return None
        shapes = (graph.types[value].shape or () for value in graph.outputs[node])
        pieces = merged_axes.split_axes(batch, [shape[batch.axis] for shape in shapes])
        return None if pieces is None else TransferResult(pieces, 0)

    # Indexing.

    def _with_row_index(self, node: int, rule: Rule, facts: Facts) -> Rule:
        """The rule, with an axis that is indexed by row numbers turned into a batching axis."""
        operand = index_operand(self._graph, node)
        for axis, iota in self.row_numbers.indexed_axes(node, facts[operand]):
            linked = _with_batching_axis(rule, axis, operand, iota)
            batch = _batch_axis_of(self._by_rule(node, linked, facts), facts, operand)
            if batch and iota.numbers_rows(batch):
                self.indexed_by_row.add(node)
                return linked
        return self._with_full_slices(node, rule, facts)

    def _with_full_slices(self, node: int, rule: Rule, facts: Facts) -> Rule:
        """The rule, with the batch axis unmarked if a dynamic gather's slice covers all of it."""
        batch = facts[0]
        if not (rule.shape_operands and isinstance(batch, BatchAxis)):
            return rule
        sizes = self.sizes.fold(self._graph.inputs[node][2])
        is_full = sizes and sizes[batch.axis] == batch.extent
        return _without_mark(rule, batch.axis) if is_full else rule


def _fits_rank(fact: Fact, layout: Layout) -> bool:
    """Whether the batch axis exists. In an ill-typed graph the operand may have too few axes."""
    return not isinstance(fact, BatchAxis) or fact.axis < len(layout)


def _batch_axis_of(result: TransferResult, facts: Facts, operand: int) -> BatchAxis | None:
    """The batch axis that an input has, or along which it must be uniform."""
    if result.fault:
        return None
    required = (c.batch for c in result.constraints if c.operand == operand)
    batch = facts[operand] if isinstance(facts[operand], BatchAxis) else next(required, None)
    return batch if isinstance(batch, BatchAxis) else None


def _with_batching_axis(rule: Rule, axis: int, indices: int, iota: IotaAxis) -> Rule:
    """A gather's or a scatter's rule, in which an indexed axis shares the iota's factor."""
    indexed, iota_factors = rule.operands[0][axis], rule.operands[indices][iota.axis]
    outer, rows, inner = range(len(rule.sizes), len(rule.sizes) + 3)
    extent = product(rule.sizes[factor] for factor in iota_factors)
    factors = {indexed: (rows,), iota_factors: (rows,) if iota.is_whole else (outer, rows, inner)}

    def relink(layouts: tuple[Layout, ...]) -> tuple[Layout, ...]:
        return tuple(tuple(factors.get(dim, dim) for dim in layout) for layout in layouts)

    sizes = (*rule.sizes, iota.outer, iota.size(extent), iota.inner)
    return replace(rule, operands=relink(rule.operands), results=relink(rule.results), sizes=sizes)


def _without_mark(rule: Rule, axis: int) -> Rule:
    factors = rule.operands[0][axis]
    return replace(rule, marks={f: mark for f, mark in rule.marks.items() if f not in factors})
