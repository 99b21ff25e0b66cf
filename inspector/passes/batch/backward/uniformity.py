"""Uniformity analysis: proves that an unbatched value is the same in every row of the batch."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

from inspector.graph.dims import Size, mentions_batch, product
from inspector.graph.types import Shape
from inspector.ops.definition import Trait
from inspector.ops.factors.rule import Mark, Rule
from inspector.ops.registry import has_trait
from inspector.passes.batch import codes
from inspector.passes.batch.backward.containment import Containment
from inspector.passes.batch.backward.hardcoded_sizes import is_static_axis, origins_of_size
from inspector.passes.batch.facts import BatchAxis, Dependence, Fault
from inspector.passes.batch.forward.factors import project_to_factor
from inspector.passes.batch.forward.merged_axes import split_axes
from inspector.passes.batch.forward.propagation import ForwardPropagation
from inspector.passes.batch.forward.row_numbers import Term
from inspector.passes.findings import Code

Claim: TypeAlias = tuple[int, BatchAxis]
"""That a value is uniform along a batch axis."""
Chain: TypeAlias = tuple[Claim, ...]
Refutation: TypeAlias = tuple[Code, Chain]
"""Why a claim fails, and the claims from it to the one that fails."""
Proof: TypeAlias = dict[Claim, Claim | None]
"""The claims that hold, each with the one that rests on it."""

_REARRANGE_ONE_AXIS = frozenset({"slice", "dynamic_slice", "reverse", "sort"})


class Uniformity:
    """Checks each constraint: a failure adds a fault, and a proof gives values a batch axis."""

    def __init__(self, propagation: ForwardPropagation) -> None:
        self._propagation = propagation
        self._graph = propagation.graph
        self._rules = propagation.job.rules
        self._transfers = propagation.transfers
        self._proved: set[Claim] = set()
        self._refuted: dict[Claim, Refutation] = {}
        self.axes: dict[int, tuple[BatchAxis, int]] = {}
        """By uniform value: its batch axis, and the later value that requires it."""

    def run(self) -> Uniformity:
        propagation, containment = self._propagation, Containment(self._propagation, self._holds)
        propagation.contained = containment.harmless_faults()
        for node in propagation.contained:
            propagation.faults.pop(node, None)
        for node in sorted(propagation.constraints):
            for operand, batch, batched_operand in propagation.constraints[node]:
                value = self._graph.inputs[node][operand]
                if batch.size == 1 or propagation.facts[value] is Dependence.ROWS:
                    continue
                user = next(iter(self._graph.outputs[node]), value)
                if not (refuted := self._check((value, batch), user)):
                    continue
                code, chain = refuted
                if is_static_axis(self._graph, *chain[-1]):
                    chain += tuple(origins_of_size(propagation, *chain[-1]))
                elif containment.only_indexes((node, operand)):
                    self._number_rows(chain, user)
                    continue
                propagation.faults.setdefault(node, Fault(code, batched_operand, operand, chain))
        return self

    def _number_rows(self, chain: Chain, user: int) -> None:
        """Row numbers have the batch axis too, though they are not uniform along it."""
        for value, batch in chain:
            self.axes.setdefault(value, (batch, user))
            user = value

    def _holds(self, term: Term) -> bool:
        """Whether each row of the value depends on that row of the inputs alone, if on any."""
        (value, batch), fact = term, self._propagation.facts[term[0]]
        if batch is None or fact is Dependence.ROWS:
            return fact is not Dependence.SIZE
        return isinstance(fact, BatchAxis) or batch.size == 1 or not self._check((value, batch))

    def _check(self, claim: Claim, user: int | None = None) -> Refutation | None:
        """None if the claim holds."""
        if claim in self._proved or claim in self._refuted:
            return self._refuted.get(claim)
        proof = self._search(claim, self._premises)
        if isinstance(proof, tuple):
            # If the table is not uniform either, the row numbers are still the better explanation.
            refutation, proof = proof, self._search(claim, self._premises_past_row_numbers)
            if isinstance(proof, tuple):
                return self._refuted.setdefault(claim, refutation)
        if user is not None:
            self._proved.update(proof)
            for (value, batch), later in proof.items():
                self.axes.setdefault(value, (batch, later[0] if later else user))
        return None

    def _search(
        self, claim: Claim, premises_of: Callable[[int, BatchAxis], Iterable[Claim] | Code]
    ) -> Proof | Refutation:
        needed_by: Proof = {claim: None}
        pending = [claim]
        while pending:
            premises = premises_of(*(current := pending.pop()))
            if isinstance(premises, Code):
                return premises, _chain(needed_by, current)
            for premise in premises:
                if premise not in needed_by and premise not in self._proved:
                    needed_by[premise] = current
                    pending.append(premise)
        return needed_by

    def _premises_past_row_numbers(self, value: int, batch: BatchAxis) -> Iterable[Claim] | Code:
        """`table[arange(B), i]` is uniform if the table and `i` are."""
        node, matcher = self._graph.producer[value], self._transfers.row_numbers
        inputs, is_gather = self._graph.inputs[node], has_trait(self._graph.ops[node], Trait.GATHER)
        axes = is_gather and self._transfers.operand_axes.of(value, batch)
        if not axes or axes.get(0):
            return self._premises(value, batch)
        for axis, operand, column, window in matcher.indexed_axes(node):
            form = matcher.match(inputs[operand], axes.get(operand))
            is_own_row = not column and window == 1 and form.offset.is_within(form.row_span)
            if form.rows and is_own_row and self._shape(inputs[0])[axis] == form.rows.extent:
                others = ((inputs[i], at) for i, at in axes.items() if i not in (0, operand))
                table = (inputs[0], form.rows.with_axis(axis))
                return self._claims([table, *others, *form.leaves])
        return self._premises(value, batch)

    def _premises(self, value: int, batch: BatchAxis) -> Iterable[Claim] | Code:
        """The claims on which this one rests, or the code of its failure."""
        graph = self._graph
        node = graph.producer[value]
        op = graph.ops[node]
        if value in self._propagation.given or is_static_axis(graph, value, batch):
            return codes.HARDCODED_BATCH
        if value in self._propagation.empty:
            return ()
        if batch.axis >= len(self._shape(value)):
            return codes.NO_RULE
        if graph.forwards[node]:
            return [(source, batch) for source in graph.sources(value)]
        if op.kind == "constant":
            return self._constant(value, batch)
        if op.kind == "parameter":
            return codes.HARDCODED_BATCH if graph.frame_of[node].caller is None else codes.NO_RULE
        rule = self._rules.rule(node)
        if rule is None:
            return codes.NO_RULE
        is_sized = self._propagation.facts[value] is Dependence.SIZE
        if is_sized and (fault := self._transfers.dynamic_shapes.misuse(node, batch.axis)):
            return fault.code
        return self._by_rule(node, rule, value, batch)

    def _by_rule(
        self, node: int, rule: Rule, value: int, batch: BatchAxis
    ) -> Iterable[Claim] | Code:
        op, inputs = self._graph.ops[node], self._graph.inputs[node]
        if (axes := self._transfers.operand_axes.of(value, batch)) is not None:
            checked = self._checked_indices(node, batch)
            terms = [(inputs[index], at) for index, at in axes.items()]
            return self._claims(terms if checked is None else checked)
        if rule.keeps_order:
            # A fixed number of elements cannot be shared out among any number of rows.
            is_fixed = mentions_batch(batch.size) and not self._propagation.facts[inputs[0]]
            return codes.HARDCODED_BATCH if is_fixed else self._all_axes(inputs[0])
        if op.kind in _REARRANGE_ONE_AXIS:
            arrays = inputs if op.kind == "sort" else inputs[:1]
            return [claim for a in arrays for claim in self._all_axes(a, [batch.axis])]
        if op.kind == "concatenate":
            inputs = self._graph.data_inputs(node)
            pieces = split_axes(batch, [self._shape(v)[batch.axis] for v in inputs])
            if pieces is not None:
                return zip(inputs, pieces, strict=True)
        layout = rule.results[value - self._graph.outputs[node].start]
        factor = project_to_factor(rule, layout, batch)
        is_blocked = factor and rule.marks.get(factor.id) is Mark.BLOCKED
        return codes.NO_RULE if is_blocked else codes.HARDCODED_BATCH

    def _checked_indices(self, node: int, batch: BatchAxis) -> list[Term] | None:
        """What a check of the bounds of row numbers depends on, since those all pass it."""
        has_lookups = self._transfers.lookups.by_node
        forms = has_lookups and self._transfers.row_numbers.bounds_check(node, batch)
        if not forms or any(f.rows and not f.offset.is_within(f.row_span) for f in forms):
            return None
        return [leaf for form in forms for leaf in form.leaves]

    def _claims(self, terms: Sequence[Term]) -> Iterable[Claim] | Code:
        """A value that every row reads alike must not depend on the batch size."""
        facts = self._propagation.facts
        if any(at is None and facts[value] is Dependence.SIZE for value, at in terms):
            return codes.HARDCODED_BATCH
        return [(value, at) for value, at in terms if at]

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
        return self._transfers.sizes.shape(value)


def _chain(needed_by: Proof, last: Claim) -> Chain:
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
