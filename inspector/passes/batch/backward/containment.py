"""Escape analysis for the values that show a row's place in the batch, without harm if contained.

Row numbers, sorted rows and the row that a loop is at all begin as faults. Such a fault is dropped
if every path from it ends at an op that makes the place irrelevant again: a lookup of the row
itself, a check of bounds, the write of a mapped row, or a read of the shape.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

from inspector.ops.definition import Trait
from inspector.ops.ranges import sorted_value_count
from inspector.ops.registry import has_trait
from inspector.passes.batch import codes
from inspector.passes.batch.facts import BatchAxis, Dependence
from inspector.passes.batch.forward.propagation import ForwardPropagation
from inspector.passes.batch.forward.row_loops import RowWrite, masked_loop_test
from inspector.passes.batch.forward.row_numbers import IndexForm, Term

Use: TypeAlias = tuple[int, int]
"""A node, and the index of one of its inputs."""


class Containment:
    """Decides which of a propagation's faults cannot show in any output."""

    def __init__(self, propagation: ForwardPropagation, is_uniform: Callable[[Term], bool]) -> None:
        self._propagation = propagation
        self._graph = propagation.graph
        self._transfers = propagation.transfers
        self._is_uniform = is_uniform
        self._results = set(propagation.graph.entry.results)

    def harmless_faults(self) -> set[int]:
        """The nodes whose faults in the forward propagation are none after all."""
        faults = self._propagation.faults
        harmless = {node for node in self._transfers.reorderings.sources if self._is_undone(node)}
        for node, fault in faults.items():
            is_number = fault.code is codes.HARDCODED_BATCH and not fault.is_literal
            is_elementwise = is_number and has_trait(self._graph.ops[node], Trait.ELEMENTWISE)
            if is_elementwise and self.only_indexes((node, fault.other or 0)):
                harmless.add(node)
        return harmless.union(self._mapping_loops(), self._masked_loops())

    # Row numbers.

    def only_indexes(self, *uses: Use) -> bool:
        """Whether what enters at these uses serves only to let each row index itself."""
        if not self._transfers.lookups.by_node:
            return False
        forms: list[IndexForm] = []

        def ends_at(node: int, index: int) -> bool:
            lookup = self._transfers.lookups.by_node.get(node)
            found = [lookup.form] if lookup and index in lookup.operands else self._checked(node)
            forms.extend(found)
            return bool(found)

        reached = self._reach(uses, ends_at)
        leaves = [leaf for form in forms for leaf in form.leaves]
        is_apart = reached is not None and reached.isdisjoint(value for value, _ in leaves)
        return is_apart and all(map(self._is_uniform, leaves))

    def _checked(self, node: int) -> list[IndexForm]:
        """The indices of a check of bounds that every row number passes."""
        graph, lookups = self._graph, self._transfers.lookups.by_node.values()
        fact = self._propagation.facts[graph.outputs[node][0]] if graph.outputs[node] else None
        if not isinstance(fact, BatchAxis):
            return []
        forms = self._transfers.row_numbers.bounds_check(node, fact) or []
        assumed = [(each.form.rows, each.form.offset) for each in lookups]
        unproved = (f for f in forms if f.rows and not f.offset.is_within(f.row_span))
        return forms if all((f.rows, f.offset) in assumed for f in unproved) else []

    # Rows in another order.

    def _is_undone(self, source: int) -> bool:
        """Whether the order into which the node puts the rows shows nowhere."""
        graph, facts = self._graph, self._propagation.facts
        reorderings = self._transfers.reorderings
        kind, outputs = graph.ops[source].kind, graph.outputs[source]
        numbers = outputs if kind == "nonzero" else outputs[sorted_value_count(graph.ops[source]) :]
        uses = [use for value in numbers for use in self._uses(value)]
        order = _order_of(facts[outputs[0]])
        # A sort of the row numbers themselves makes no order, but brings an earlier one back.
        if order == source or kind == "nonzero":
            # The next step of a loop would put the rows into yet another order.
            loops = (node for node in graph.callers(source) if graph.ops[node].kind == "while")
            lasting = (*self._results, *(v for loop in loops for v in graph.outputs[loop]))
            if order not in reorderings.undone or order in (_order_of(facts[v]) for v in lasting):
                return False
            uses += ((n, 0) for n, orders in reorderings.misaligned.items() if order in orders)
        return self._results.isdisjoint(numbers) and self.only_indexes(*uses)

    # Loops.

    def _mapping_loops(self) -> Iterator[int]:
        """Yield each loop that maps over the rows, and the nodes that read one row in it."""
        graph, mapped = self._graph, self._transfers.mapped_rows
        by_loop: dict[int, dict[int, RowWrite]] = {}
        for node, write in mapped.writes.items():
            by_loop.setdefault(write.loop, {})[node] = write
        for loop, own in by_loop.items():
            collected = {graph.outputs[loop][write.state] for write in own.values()}
            # All else that the loop changes depends on how many rows it has been through.
            changing = (v for v in graph.outputs[loop] if not mapped.is_invariant(v, loop))
            others = [value for value in changing if value not in collected]
            reads = {read for write in own.values() for read in write.reads}
            uses = [*((read, 0) for read in reads), *(u for v in others for u in self._uses(v))]
            ends = {(node, write.operand) for node, write in own.items()}
            is_returned = not self._results.isdisjoint(others)
            if not is_returned and self._reach(uses, lambda *use: use in ends) is not None:  # noqa: B023
                yield from (loop, *reads)

    def _masked_loops(self) -> Iterator[int]:
        """Yield the test of each loop that runs on for some rows while it holds the others."""
        graph, facts = self._graph, self._propagation.facts
        for loop, control in graph.controls.items():
            is_by_rows = facts[control] is Dependence.ROWS
            if is_by_rows and (test := masked_loop_test(graph, loop, facts)) is not None:
                yield test

    # Paths.

    def _uses(self, value: int) -> Iterator[Use]:
        """A value that controls a node is that node's input -1."""
        graph = self._graph
        for node in graph.users[value]:
            yield from ((node, i) for i, each in enumerate(graph.inputs[node]) if each == value)
            if graph.controls.get(node) == value:
                yield node, -1

    def _reach(self, uses: Iterable[Use], ends_at: Callable[[int, int], bool]) -> set[int] | None:
        """The values that depend on these uses, short of the ends. None if one leaves the graph."""
        graph, facts, reached, pending = self._graph, self._propagation.facts, set[int](), [*uses]
        while pending:
            node, index = pending.pop()
            op, outputs = graph.ops[node], graph.outputs[node]
            if has_trait(op, Trait.SIDE_EFFECT):
                return None
            is_measured = (
                has_trait(op, Trait.READS_SHAPE) and facts[outputs[0]] is not Dependence.ROWS
            )
            if is_measured or ends_at(node, index):
                continue
            is_sorted = op.kind == "sort" and node in self._transfers.reorderings.sources
            is_carried = is_sorted and len(outputs) == len(graph.inputs[node])
            if index >= 0 and (graph.forwards[node] or is_carried):
                outputs = outputs[index % len(outputs) :][:1]
            for value in set(outputs) - reached:
                if value in self._results:
                    return None
                reached.add(value)
                pending += self._uses(value)
        return reached


def _order_of(fact: object) -> int | None:
    return fact.order if isinstance(fact, BatchAxis) else None
