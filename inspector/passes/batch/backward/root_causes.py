"""Groups the faults by root cause, and marks the values downstream of each."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, pairwise, takewhile

from inspector.ops.definition import Trait
from inspector.ops.registry import has_trait, kinds_with
from inspector.passes.batch import codes
from inspector.passes.batch.backward.hardcoded_sizes import (
    HardcodedSize,
    hardcoded_size,
    is_static_axis,
    needs_static_batch,
)
from inspector.passes.batch.backward.statistics import statistic_key
from inspector.passes.batch.facts import BatchAxis, Dependence, Fault
from inspector.passes.batch.forward.dynamic_shapes import is_folded_shape
from inspector.passes.batch.forward.propagation import ForwardPropagation

_NEAR = 48
_PAIRING = frozenset({"dot", "gather", "matmul", "scatter", "take"})


@dataclass(slots=True, eq=False)
class RootCause:
    """A fault, with the other faults that the same mistake explains."""

    node: int
    fault: Fault
    reaches_output: bool
    upstream: RootCause | None
    """An earlier fault that this one is downstream of, and whose fix may cure it."""
    hardcoded: HardcodedSize | None
    """The literal size that causes the fault, if one does."""
    duplicates: list[int] = field(default_factory=list)
    affected_count: int = 0
    controlled: int | None = None
    """A loop or a conditional whose predicate is downstream of this fault."""

    @property
    def is_unknown(self) -> bool:
        return self.fault.code is codes.NO_RULE


class RootCauses:
    """The root causes of a propagation's faults, and the values that each one affects."""

    def __init__(self, propagation: ForwardPropagation) -> None:
        self._propagation = propagation
        self._graph = propagation.graph
        self.causes: list[RootCause] = []
        self.cause_of: dict[int, RootCause] = {}
        """By value, the first fault that it is downstream of."""
        self.reached_from: dict[int, int] = {}
        """For each of those but the faults' own results, the value through which it was reached."""
        self._mistake_keys: dict[int, Hashable] = {}
        self._add_late_faults()
        faults, waivers = propagation.faults, propagation.job.waivers
        allowed = [node for node, fault in faults.items() if waivers.covers(fault.code, node)]
        self.waived = {node: faults.pop(node) for node in sorted(allowed)}
        """By node, the faults that the user has allowed. They affect nothing."""
        if propagation.faults:
            self._group_faults()

    def _group_faults(self) -> None:
        graph = self._graph
        by_key: dict[Hashable, RootCause] = {}
        by_source: dict[Hashable, RootCause] = {}
        for node, fault in sorted(self._propagation.faults.items(), key=self._fault_order):
            hardcoded = hardcoded_size(self._propagation, node, fault)
            mistake = (
                graph.op_of(hardcoded.constant) if hardcoded else self._mistake_key(node, fault)
            )
            self._mistake_keys[node] = mistake
            if (loop := self._loop_of_state(node, fault)) is not None:
                is_live = self._is_live(loop, fault)
                if cause := by_key.get((is_live, mistake)):
                    self._mark_downstream(node, fault, cause)
                    continue
            is_live = self._is_live(node, fault)
            earlier = (self.cause_of.get(value) for value in graph.inputs[node])
            is_downstream = any(c and not c.is_unknown for c in earlier)
            # An exporter may give each layer its own copy of one constant.
            copy_key = hardcoded and (graph.ops[node].kind, hardcoded.attribute.sizes)
            related_key = copy_key or statistic_key(self._propagation, node)
            related = by_key.get((is_live, related_key)) if related_key else None
            if related and not (is_downstream or (not copy_key and self._rejoins(node, related))):
                related = None
            if cause := by_key.get((is_live, mistake)) or related:
                cause.duplicates.append(node)
            else:
                source_key = fault.code if hardcoded else graph.source(node) or fault.code
                upstream = by_source.get(source_key) or self._cause_of_partner(node, fault)
                upstream = upstream if is_downstream else None
                cause = RootCause(node, fault, is_live, upstream, hardcoded)
                self.causes.append(cause)
                if is_live:
                    by_source.setdefault(source_key, cause)
            for key in filter(None, (mistake, related_key)):
                by_key.setdefault((is_live, key), cause)
            self._mark_downstream(node, fault, cause)

    def _fault_order(self, item: tuple[int, Fault]) -> tuple[bool, float]:
        """A sort key: graph order, except that a loop's initial state comes before its body.

        Unknown ops come last: what is certainly broken stays so even downstream of one.
        """
        node, fault = item
        is_start = fault.chain and self._graph.ops[node].kind == "while"
        place = self._graph.bodies[node][0].nodes.start - 0.5 if is_start else node
        return fault.code is codes.NO_RULE, place

    def _loop_of_state(self, node: int, fault: Fault) -> int | None:
        """The loop, if the node is a parameter whose fault comes from the initial state."""
        graph, caller = self._graph, self._graph.frame_of[node].caller
        if caller is None or not fault.chain or graph.ops[node].kind != "parameter":
            return None
        return caller if graph.ops[caller].kind == "while" else None

    def _is_live(self, node: int, fault: Fault) -> bool:
        needed = self._executed if self._breaks_shape(node, fault) else self._live
        has_effect = has_trait(self._graph.ops[node], Trait.SIDE_EFFECT)
        return has_effect or not needed.isdisjoint(self._graph.outputs[node])

    def _rejoins(self, node: int, cause: RootCause) -> bool:
        """Whether the node's result is soon combined with a value that the cause affects."""
        graph, near = self._graph, list(self._graph.outputs[node])
        for value in islice(near, _NEAR):
            if self.cause_of.get(value) is cause:
                return True
            for user in graph.users[value]:
                near += graph.copies(value, user) if graph.forwards[user] else graph.outputs[user]
        return False

    def _cause_of_partner(self, node: int, fault: Fault) -> RootCause | None:
        """The cause that broke the other operand of a lookup or a contraction."""
        if self._graph.ops[node].kind not in _PAIRING or fault.chain:
            return None
        partners = (v for i, v in enumerate(self._graph.inputs[node]) if i != fault.operand)
        causes = filter(None, map(self.cause_of.get, partners))
        return next((c for c in causes if c.reaches_output and not c.is_unknown), None)

    def _breaks_shape(self, node: int, fault: Fault) -> bool:
        """Whether the op fails to run, or has a wrong shape, and not only wrong contents."""
        if fault.chain:
            return is_static_axis(self._graph, *fault.chain[-1])
        is_of_shape = fault.code in (codes.CUT, codes.HARDCODED_BATCH)
        if fault.code is codes.CONFLICT and self._graph.module.is_resizable:
            # Two batch axes make a value larger, which a loop's state may not become.
            is_of_shape = any(self._graph.ops[n].kind == "while" for n in self._graph.callers(node))
        return is_of_shape or needs_static_batch(self._propagation, node, fault)

    def _mistake_key(self, node: int, fault: Fault) -> Hashable:
        """A key that is equal for faults that come from one mistake."""
        graph, op = self._graph, self._graph.ops[node]
        if fault.chain:
            return graph.op_of(fault.chain[-1][0])
        if fault.code is codes.NO_RULE:
            unranked = (v for v in graph.inputs[node] if graph.types[v].shape is None)
            if earlier := next(filter(None, map(self.cause_of.get, unranked)), None):
                return self._mistake_keys[earlier.node]
            return op.opcode, op.attributes.get("target")
        if op.kind == "slice":
            return op.kind, graph.original(graph.inputs[node][0])
        if fault.code is codes.CONFLICT and graph.forwards[node]:
            return graph.inputs[node][max(fault.operand, fault.other or 0)]
        return op

    def _mark_downstream(self, node: int, fault: Fault, cause: RootCause) -> None:
        graph, cause_of = self._graph, self.cause_of
        outputs = list(graph.outputs[node])
        if graph.forwards[node] and fault.other is not None:
            outputs = [outputs[fault.other % len(outputs)]]
        pending = [value for value in outputs if value not in cause_of]
        for value in pending if cause.is_unknown else outputs:
            cause_of[value] = cause
            self.reached_from.pop(value, None)
        overridden, forwards = self._propagation.overridden, graph.forwards
        for value in pending:
            for user in graph.users[value]:
                dependents: Sequence[int] = graph.outputs[user]
                if user in graph.controls and graph.controls[user] == value:
                    cause.controlled = user if cause.controlled is None else cause.controlled
                elif forwards[user]:
                    dependents = graph.copies(value, user)
                elif user in self._folded_shapes:
                    continue
                for dependent in dependents:
                    if dependent not in cause_of and dependent not in overridden:
                        cause_of[dependent], self.reached_from[dependent] = cause, value
                        cause.affected_count += not forwards[user]
                        pending.append(dependent)

    @cached_property
    def _folded_shapes(self) -> set[int]:
        """The nodes that read only the shape of their operand, which is known."""
        graph, kinds = self._graph, kinds_with(Trait.READS_SHAPE)
        readers = (node for node, op in enumerate(graph.ops) if op.kind in kinds)
        return {node for node in readers if is_folded_shape(graph, node)}

    @cached_property
    def outputs_of(self) -> dict[RootCause, list[int]]:
        """By cause, the positions of the outputs that it is the first to affect."""
        outputs: dict[RootCause, list[int]] = {}
        for index, value in enumerate(self._graph.entry.results):
            if cause := self.cause_of.get(value):
                outputs.setdefault(cause, []).append(index)
        return outputs

    @cached_property
    def _live(self) -> set[int]:
        """The values whose contents some output depends on."""
        return self._needed(for_sizes=False)

    @cached_property
    def _executed(self) -> set[int]:
        """The values that are computed, even if only for their shapes."""
        return self._needed(for_sizes=True)

    def _needed(self, for_sizes: bool) -> set[int]:
        graph, overridden = self._graph, self._propagation.overridden
        unread = () if for_sizes else self._folded_shapes
        needed = set(graph.entry.results)
        pending = list(needed)
        for value in pending:
            if (node := graph.producer[value]) in unread or value in overridden:
                continue
            needs = graph.dependencies(value) if graph.forwards[node] else graph.inputs[node]
            if for_sizes and graph.ops[node].kind == "while":
                needs = [*needs, *graph.outputs[node]]  # It computes all of its state.
            for need in needs:
                if need not in needed:
                    needed.add(need)
                    pending.append(need)
        return needed

    # Faults that can be found only after the propagation has finished.

    def _add_late_faults(self) -> None:
        graph, facts, faults = self._graph, self._propagation.facts, self._propagation.faults
        contained = self._propagation.contained
        for node, control in graph.controls.items():
            is_decided = facts[control] not in (None, Dependence.ROWS) and node not in contained
            if is_decided and node in graph.entry.nodes:
                faults.setdefault(node, Fault(codes.CONTROL, 0))
        for value in graph.entry.results:
            if facts[value] is Dependence.SIZE:
                faults.setdefault(
                    graph.producer[self._origin(value)], Fault(codes.HARDCODED_BATCH, 0)
                )
            elif (concatenated := self._unsplit_concatenation(value)) is not None:
                faults.setdefault(graph.producer[concatenated], self._fault_of(concatenated))
        # A rule may give some results no batch axis without any fault: a library's workspace.
        predecessors, from_rows = self._propagation.predecessors, Dependence.ROWS
        for value in (value for value, fact in enumerate(facts) if fact is from_rows):
            node, source = graph.producer[value], predecessors[value]
            is_first = source is not None and isinstance(facts[source], BatchAxis)
            if is_first and node not in faults and node not in contained and value in self._live:
                faults[node] = Fault(codes.NO_RULE, self._index_of(node, source))

    def _index_of(self, node: int, source: int | None) -> int:
        inputs = self._graph.inputs[node]
        return inputs.index(source) if source in inputs else 0

    def _fault_of(self, concatenated: int) -> Fault:
        source = self._propagation.predecessors[concatenated]
        return Fault(codes.PICKED, self._index_of(self._graph.producer[concatenated], source))

    def _origin(self, value: int) -> int:
        facts, path = self._propagation.facts, self._propagation.trace_back(value)
        *_, first = takewhile(lambda v: facts[v] is facts[value], path)
        return first

    def _unsplit_concatenation(self, output: int) -> int | None:
        """The concatenation or pad, if any, whose batches an output still holds end to end."""
        facts = self._propagation.facts
        for value, source in pairwise(self._propagation.trace_back(output)):
            fact, op = facts[value], self._graph.op_of(value)
            if not isinstance(fact, BatchAxis) or fact.outer == 1:
                break
            joins = op.kind in ("concatenate", "pad", "dynamic_pad", "tile")
            if joins and facts[source] != fact:
                return value
        return None
