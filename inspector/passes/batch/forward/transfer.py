"""The transfer function of each node: by its rule, except where the rule's marks are too coarse."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from dataclasses import replace

from inspector.graph.dims import Size, mentions_batch, multiply, product
from inspector.graph.instances import Instances
from inspector.ops.definition import Trait
from inspector.ops.errors import UnknownSettingError
from inspector.ops.factors.rule import Layout, Rule
from inspector.ops.registry import kinds_with
from inspector.ops.rulebook import RuleBook
from inspector.passes.batch import codes
from inspector.passes.batch.facts import BatchAxis, Dependence, Fact, Fault
from inspector.passes.batch.forward import merged_axes
from inspector.passes.batch.forward.dynamic_shapes import DynamicShapes
from inspector.passes.batch.forward.factors import (
    TransferResult,
    stopped_by,
    through_reshape,
    transfer_by_rule,
)
from inspector.passes.batch.forward.lookups import Lookups
from inspector.passes.batch.forward.operand_axes import OperandAxes
from inspector.passes.batch.forward.reordering import REORDERING_KINDS, Reorderings
from inspector.passes.batch.forward.row_loops import ROW_WRITE_KINDS, MappedRows
from inspector.passes.batch.forward.row_numbers import RowNumberMatcher
from inspector.passes.batch.forward.size_folding import SizeFolder

Facts = tuple[Fact, ...]
Handler = Callable[[int, Rule, Facts], TransferResult | None]
"""Returns None to leave the node to its rule."""

_BOUNDS = {
    "slice": (("starts", "limits", "strides"), merged_axes.sliced),
    "pad": (("lows", "highs", "interiors"), merged_axes.padded),
}
_LOOKUPS = kinds_with(Trait.GATHER | Trait.SCATTER)
_READING_SHAPES = kinds_with(Trait.READS_SHAPE)
_IN_IDIOMS = _LOOKUPS | REORDERING_KINDS | ROW_WRITE_KINDS


class TransferFunctions:
    """Computes the facts of a node's results from those of its inputs."""

    def __init__(
        self, graph: Instances, rules: RuleBook, facts: Sequence[Fact], given: Container[int]
    ) -> None:
        self._graph = graph
        self._rules = rules
        self.sizes = SizeFolder(graph, facts)
        self.operand_axes = axes = OperandAxes(rules, self.sizes)
        self.dynamic_shapes = shapes = DynamicShapes(rules, self.sizes, facts, given)
        self.row_numbers = RowNumberMatcher(axes, shapes, facts)
        self.reorderings = Reorderings(axes, shapes, self.row_numbers)
        self.lookups = Lookups(axes, self.row_numbers, self.reorderings)
        self.mapped_rows = MappedRows(self.sizes, self.row_numbers, facts)
        self._cache: dict[tuple[Rule, Facts], TransferResult] = {}
        self._handlers: dict[str, Handler] = {
            "concatenate": self._concatenate,
            "tile": self._tile,
            "repeat": self._tile,
            "split": self._split,
            "reduce_axes": lambda node, *_: self.reorderings.count(node),
            **dict.fromkeys(
                ("slice", "real_dynamic_slice", "pad", "dynamic_pad"), self._slice_or_pad
            ),
        }

    def invalidate(self) -> None:
        """Forget what was worked out from the facts, since a loop is about to change them."""
        self.sizes.invalidate()
        self.row_numbers.invalidate()

    def apply(self, node: int, facts: Facts) -> TransferResult:
        """`facts` are those of the node's inputs, of which at least one depends on the batch."""
        rule = self._rules.rule(node)
        if rule and (cached := self._cache.get((rule, facts))):
            return cached
        if rule is None or not all(map(_fits_rank, facts, rule.operands)):
            via = next(index for index, fact in enumerate(facts) if fact is not None)
            return stopped_by(
                self._fault_without_rule(node, via, facts), len(self._graph.outputs[node])
            )
        kind = self._graph.ops[node].kind
        result = self._idiom(node, kind, rule, facts) if kind in _IN_IDIOMS else None
        result = result or self.reorderings.in_one_order(
            node, facts, lambda aligned: self._transfer(node, kind, rule, aligned)
        )
        if len(result.facts) != len(rule.results):  # It has the wrong number of results.
            result = stopped_by(Fault(codes.NO_RULE, result.via), len(rule.results))
        # Otherwise the answer depends on what the operands hold, and not only on their facts.
        is_plain = not (Dependence.SIZE in facts or self.reorderings.sources)
        is_special = kind in _IN_IDIOMS or rule.shape_operands or _is_special(facts, result)
        if is_plain and not is_special:
            self._cache[rule, facts] = result
        return result

    def _fault_without_rule(self, node: int, via: int, facts: Facts) -> Fault:
        """An op that takes its sizes or its axes from the batch reads all rows at once."""
        error = self._graph.ops[node].attributes.get("error")
        if isinstance(error, UnknownSettingError) and isinstance(facts[error.operand], BatchAxis):
            return Fault(codes.MIXED, error.operand)
        return Fault(codes.NO_RULE, via)

    def _idiom(self, node: int, kind: str, rule: Rule, facts: Facts) -> TransferResult | None:
        if self.sizes.definition(node) is None or self._rules.is_given(node):
            return None
        if kind in REORDERING_KINDS:
            return self.reorderings.transfer(node, facts)
        if kind in ROW_WRITE_KINDS and (written := self.mapped_rows.transfer(node, facts)):
            return written
        if kind not in _LOOKUPS:
            return None
        result = self.lookups.transfer(node, rule, facts)
        if result is None or result.fault:
            return result
        return self.dynamic_shapes.check(node, rule, facts, result)

    def _transfer(self, node: int, kind: str, rule: Rule, facts: Facts) -> TransferResult:
        if kind in _READING_SHAPES:
            return self.dynamic_shapes.read_size(node, facts)
        if kind == "convert" and rule.shape_operands:  # The others give only the element type.
            if facts[0] is not Dependence.SIZE:
                return TransferResult(facts[:1], 0)
            facts = (facts[0], *[None] * (len(facts) - 1))
        result = self._transfer_batched(node, kind, rule, facts)
        if "hardcoded_batch" in self._graph.ops[node].attributes and not result.fault:
            return result._replace(fault=Fault(codes.HARDCODED_BATCH, result.via, is_literal=True))
        return result

    def _transfer_batched(self, node: int, kind: str, rule: Rule, facts: Facts) -> TransferResult:
        if not any(isinstance(fact, BatchAxis) for fact in facts):
            return self.dynamic_shapes.without_batch_axis(node, rule, facts)
        if kind == "gather":
            rule = self._with_full_slices(node, rule, facts)
        elif kind in ("gather_elements", "scatter_elements"):
            rule = self._with_paired_axis(node, rule, facts)
        handler = self._reshape if rule.keeps_order else self._handlers.get(kind)
        result = (handler and handler(node, rule, facts)) or self._by_rule(node, rule, facts)
        if not result.fault:
            return self.dynamic_shapes.check(node, rule, facts, result)
        if result.fault.code is codes.CONFLICT and (data := self._without_fills(node, facts)):
            return self._transfer_batched(node, kind, rule, data)
        if kind in _LOOKUPS and result.fault == Fault(codes.REDUCED, 0):
            return stopped_by(Fault(codes.PICKED, 0), len(rule.results))
        return result

    def _without_fills(self, node: int, facts: Facts) -> Facts | None:
        """A value that is only broadcast to a merged axis has its factors in whatever order."""
        pairs = zip(facts, self._graph.inputs[node], strict=True)
        kept = tuple(
            Dependence.SIZE
            if isinstance(fact, BatchAxis)
            and fact.multiplier != 1
            and not self.dynamic_shapes.reads_rows(value)
            else fact
            for fact, value in pairs
        )
        return kept if kept != facts and any(isinstance(f, BatchAxis) for f in kept) else None

    def _by_rule(self, node: int, rule: Rule, facts: Facts) -> TransferResult:
        graph = self._graph
        values = (*graph.inputs[node], *graph.outputs[node])
        return transfer_by_rule(rule, facts, [graph.types[value].shape or () for value in values])

    # Merged axes.

    def _reshape(self, node: int, rule: Rule, facts: Facts) -> TransferResult | None:
        if not isinstance(facts[0], BatchAxis):
            return None
        before = self.sizes.shape(self._graph.inputs[node][0])
        after = self.sizes.target(node)
        if after == (None,):  # Whatever the target says, a vector has all the elements.
            after = (product(before),)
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
            if bounds == [0, None, 1] and op.kind == "slice" and self._ends_at_length(node, facts):
                return TransferResult((batch,), 0)
            is_plain = None not in bounds and op.attributes.get("mode", "constant") == "constant"
            return transfer(batch, *bounds) if is_marked and is_plain else None
        vectors = [self.sizes.fold(value) or () for value in self._graph.inputs[node][-3:]]
        bounds = [vector[batch.axis] if batch.axis < len(vector) else None for vector in vectors]
        if None in bounds:
            return stopped_by(Fault(codes.NO_RULE, 0), 1) if is_marked else None
        return transfer(batch, *bounds)

    def _ends_at_length(self, node: int, facts: Facts) -> bool:
        """Whether a slice's one computed bound is the length of the vector that it slices."""
        inputs = self._graph.inputs[node]
        computed = [self.sizes.fold(v) for v, f in zip(inputs[1:], facts[1:], strict=True) if f]
        shape = self.sizes.shape(inputs[0])
        return computed == [shape] and len(shape) == 1 and None not in shape

    def _tile(self, node: int, rule: Rule, facts: Facts) -> TransferResult | None:
        batch, repeats = facts[0], self._graph.ops[node].attributes["repeats"]
        if not isinstance(batch, BatchAxis) or batch.axis < 0 or repeats[batch.axis] == 1:
            return None
        if not isinstance(copies := repeats[batch.axis], Size) or mentions_batch(copies):
            return None
        if self._graph.ops[node].kind == "repeat":
            return TransferResult((batch._replace(inner=multiply(batch.inner, copies)),), 0)
        return TransferResult((batch._replace(outer=multiply(batch.outer, copies)),), 0)

    def _split(self, node: int, rule: Rule, facts: Facts) -> TransferResult | None:
        batch, graph, attributes = facts[0], self._graph, self._graph.ops[node].attributes
        if not isinstance(batch, BatchAxis) or batch.axis != attributes["dimension"]:
            return None
        shapes = (graph.types[value].shape or () for value in graph.outputs[node])
        pieces = merged_axes.split_axes(batch, [shape[batch.axis] for shape in shapes])
        return None if pieces is None else TransferResult(pieces, 0)

    # Indexing.

    def _with_paired_axis(self, node: int, rule: Rule, facts: Facts) -> Rule:
        """The rule, with the batch axis unmarked where another operand has a fixed size for it.

        That size is then the fault: the op pairs rows one to one, and was traced with so many.
        """
        graph, batch = self._graph, next(fact for fact in facts if isinstance(fact, BatchAxis))
        shapes = [shape for value in graph.inputs[node] if (shape := self.sizes.shape(value))]
        others = {shape[batch.axis] for shape in shapes} - {batch.extent}
        is_fixed = mentions_batch(batch.size) and all(isinstance(size, int) for size in others)
        is_paired = batch.axis != graph.ops[node].attributes.get("dimension")
        return _without_mark(rule, batch.axis) if is_fixed and is_paired else rule

    def _with_full_slices(self, node: int, rule: Rule, facts: Facts) -> Rule:
        """The rule, with the batch axis unmarked if a dynamic gather's slice covers all of it."""
        batch = facts[0]
        if not (rule.shape_operands and isinstance(batch, BatchAxis)):
            return rule
        sizes = self.sizes.fold(self._graph.inputs[node][2])
        is_full = sizes and sizes[batch.axis] == batch.extent
        return _without_mark(rule, batch.axis) if is_full else rule


def _is_special(facts: Facts, result: TransferResult) -> bool:
    """Whether batched operands conflict, or would have but for where they come from."""
    is_demoted = any(isinstance(facts[each.operand], BatchAxis) for each in result.constraints)
    return is_demoted or (result.fault is not None and result.fault.code is codes.CONFLICT)


def _fits_rank(fact: Fact, layout: Layout) -> bool:
    """Whether the batch axis exists. In an ill-typed graph the operand may have too few axes."""
    return not isinstance(fact, BatchAxis) or fact.axis < len(layout)


def _without_mark(rule: Rule, axis: int) -> Rule:
    factors = rule.operands[0][axis]
    return replace(rule, marks={f: mark for f, mark in rule.marks.items() if f not in factors})
