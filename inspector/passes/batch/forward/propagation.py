"""Forward dataflow analysis of the batch axis, through calls and to a fixed point in loops."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from heapq import heappop, heappush

from inspector.graph.dims import divide_exactly, mentions_batch
from inspector.graph.instances import Instances
from inspector.ops.definition import Trait
from inspector.ops.registry import has_trait
from inspector.passes.batch import codes
from inspector.passes.batch.facts import BatchAxis, Dependence, Fact, Fault, UniformityConstraint
from inspector.passes.batch.forward.transfer import TransferFunctions
from inspector.passes.batch.forward.waived_ops import as_if_in_order
from inspector.passes.job import Job
from inspector.passes.paths import PathTree
from inspector.progress import REPORT_EVERY

_SIZE = Dependence.SIZE
_REVISITS_PER_NODE, _SPARE_REVISITS = 4, 20_000
"""Loops are iterated in full for this many visits per node, or in a large graph for about one."""


class ForwardPropagation:
    """Gives each value its fact. It continues past a fault, so that one run finds them all."""

    def __init__(
        self, job: Job, given: Mapping[int, BatchAxis | None], symbols: Collection[str] = ()
    ) -> None:
        """`given` has the facts of the batched inputs, and of any value that the user pinned.

        `symbols` are the names that ops have for the batch size.
        """
        self.job = job
        self.graph = graph = job.graph
        self.given = given
        self.empty = _zero_sized_values(graph) | _untaken_branch_values(graph)
        """Values that depend on nothing, since they have no elements or are never computed."""
        self.overridden = self.empty.union(given)
        """The values whose facts are independent of their operands."""
        self.facts: list[Fact] = [None] * len(graph.types)
        self.predecessors: list[int | None] = [None] * len(graph.types)
        """By value, the one that its fact came from."""
        self.paths = PathTree(self.predecessors.__getitem__)
        """Through which values the batch came to each. It is to be read only after the run."""
        self.faults: dict[int, Fault] = {}
        self.contained: set[int] = set()
        """The nodes that look like faults, and that `containment` has found to be none."""
        self.constraints: dict[int, Sequence[UniformityConstraint]] = {}
        self.transfers = TransferFunctions(graph, job.rules, self.facts, given)
        self._filled: set[int] = set()
        """The values that have a batch axis only because they were filled or broadcast to it."""
        self._symbols = set(symbols)
        self._is_symbolic = any(at and mentions_batch(at.size) for at in given.values())
        self._overridden_nodes = {graph.producer[value] for value in self.overridden}
        self._whole_of = _manual_operands(graph)
        count = len(graph.ops)
        self._revisits_left = min(_REVISITS_PER_NODE * count, count + _SPARE_REVISITS)
        self._stale: list[int] = []
        """The first nodes of loops whose facts have changed since they were visited in full."""

    def run(self, *, until_fault: bool = False) -> ForwardPropagation:
        graph = self.graph
        node, count = 0, graph.entry.nodes.stop
        while node < count and not (until_fault and self.faults):
            self._visit(node)
            if node % REPORT_EVERY == 0:
                self.job.progress("Following the batch", node / count)
            node = self._next(node) if node in graph.controls else node + 1
            if node == count and self._stale:
                node, self._stale = min(self._stale), []
                self.transfers.invalidate()
        return self

    def trace_back(self, value: int) -> Iterator[int]:
        """Yield the value and those that its fact came from, each once even in a loop."""
        seen: set[int] = set()
        source: int | None = value
        while source is not None and source not in seen:
            yield source
            seen.add(source)
            source = self.predecessors[source]

    def _visit(self, node: int) -> None:
        graph = self.graph
        inputs = tuple(map(self.facts.__getitem__, graph.inputs[node]))
        if graph.forwards[node]:
            self._copy_facts(node, inputs)
        else:
            if any(inputs):
                self._transfer(node, inputs)
            elif self._whole_of and not inputs:
                self._enter_manual(node)
            if self._is_symbolic and not any(inputs):
                self._propagate_size(node)
        if node in self._overridden_nodes:
            self._override(node)

    def _transfer(self, node: int, inputs: tuple[Fact, ...]) -> None:
        graph = self.graph
        kind, operands = graph.ops[node].kind, graph.inputs[node]
        if kind == "manual_computation":
            self._leave_manual(node, inputs)
        elif kind != "assertion":
            facts, via, constraints, fault = self.transfers.apply(node, inputs)
            for index, value in enumerate(graph.outputs[node]):
                self._set(value, facts[index], operands[via], operands)
            self._record(node, fault, constraints)
            if fault and self.job.waivers.covers(fault.code, node):
                self._continue_past(node, fault.operand, inputs[fault.operand])

    def _set(self, value: int, fact: Fact, source: int, others: Sequence[int]) -> None:
        """Give a value its fact. Its path follows the rows rather than an empty buffer."""
        facts, filled = self.facts, self._filled
        if (source in filled or facts[source] is _SIZE) and isinstance(fact, BatchAxis):
            rows = [v for v in others if isinstance(facts[v], BatchAxis) and v not in filled]
            if rows:
                source = rows[0]
                filled.discard(value)
            else:
                filled.add(value)
        elif filled:
            filled.discard(value)
        facts[value], self.predecessors[value] = fact, source

    def _continue_past(self, node: int, operand: int, batch: Fact) -> None:
        """Give facts to the results of an op whose fault is allowed."""
        rule = self.job.rules.rule(node)
        for index, value in enumerate(self.graph.outputs[node]):
            if not isinstance(self.facts[value], BatchAxis):
                shape = self.graph.types[value].shape
                self.facts[value] = as_if_in_order(rule, operand, batch, index, shape)

    def _propagate_size(self, node: int) -> None:
        """Give facts to the values that depend on the batch only through its size."""
        graph, op, outputs = self.graph, self.graph.ops[node], self.graph.outputs[node]
        if op.kind != "parameter" or "symbols" in op.attributes:
            sizes = (size for value in outputs for size in graph.types[value].shape or ())
            names_batch = self._symbols.intersection(op.attributes.get("symbols", ()))
            if names_batch or any(map(mentions_batch, sizes)):
                rule = self.job.rules.rule(node)
                batch = rule and self.transfers.dynamic_shapes.broadcast_axis(node, rule)
                self.facts[outputs.start : outputs.stop] = [batch or _SIZE] * len(outputs)
                self._filled.update(outputs if batch else ())

    def _record(
        self, node: int, fault: Fault | None, constraints: Sequence[UniformityConstraint]
    ) -> None:
        """A loop visits its nodes again with better facts, and the last visit counts."""
        if fault:
            self.faults[node] = fault
        elif self.faults:
            self.faults.pop(node, None)
        if constraints or node in self.constraints:
            self.constraints[node] = constraints

    def _override(self, node: int) -> None:
        outputs = self.graph.outputs[node]
        for value in self.overridden.intersection(outputs):
            self.facts[value], self.predecessors[value] = self.given.get(value), None
        # One empty result, such as a piece of a split, does not excuse the others.
        is_excused = self.empty.issuperset(outputs) or any(v in self.given for v in outputs)
        if is_excused and not self.graph.forwards[node]:
            self._record(node, None, ())

    # Calls, branches and loops.

    def _copy_facts(self, node: int, inputs: tuple[Fact, ...]) -> None:
        sources, outputs = self.graph.inputs[node], self.graph.outputs[node]
        if _SIZE in inputs:
            for value in outputs:
                self.transfers.dynamic_shapes.pass_on(value)
        if len(sources) != len(outputs):
            self._join_facts(node, inputs)
        elif self._filled:
            for value, fact, source in zip(outputs, inputs, sources, strict=True):
                self._set(value, fact, source, ())
        else:
            self.facts[outputs.start : outputs.stop] = inputs
            self.predecessors[outputs.start : outputs.stop] = sources

    def _join_facts(self, node: int, inputs: tuple[Fact, ...]) -> None:
        """Give each result of a branch or a loop the join of its alternatives."""
        sources, outputs = self.graph.inputs[node], self.graph.outputs[node]
        faults: list[Fault] = []
        constraints: list[UniformityConstraint] = []
        for offset, value in enumerate(outputs):
            alternatives = range(offset, len(sources), len(outputs))
            via = self._join(value, alternatives, inputs)
            fact = inputs[via]
            if not isinstance(self.facts[value], BatchAxis):
                self._set(value, fact, sources[via], sources[offset :: len(outputs)])
            if not isinstance(fact, BatchAxis):
                continue
            for index in alternatives:
                other = inputs[index]
                if not isinstance(other, BatchAxis):
                    constraints.append(UniformityConstraint(index, fact, via))
                elif other != fact and not (other.guessed or fact.guessed):
                    # If the branches' ranks differ, their axes cannot be compared.
                    is_ranked = self.graph.types[value].shape is not None
                    faults.append(Fault(codes.CONFLICT if is_ranked else codes.NO_RULE, via, index))
        self._record(node, next(iter(faults), None), constraints)

    def _join(self, value: int, alternatives: range, inputs: tuple[Fact, ...]) -> int:
        """The input highest in the lattice. A batch axis, once chosen, stays, so that loops end."""
        present = self.facts[value]
        facts = inputs[alternatives.start :: alternatives.step]
        is_kept = isinstance(present, BatchAxis) and present in facts
        return alternatives[facts.index(present if is_kept else max(facts, key=_height))]

    def _next(self, node: int) -> int:
        """The next node to visit: a loop's first, if its state has not reached a fixed point."""
        graph, facts = self.graph, self.facts
        if graph.ops[node].kind != "while":
            return node + 1
        states = [value for body in graph.bodies[node] for value in body.parameters]
        for value in states:
            if isinstance(facts[value], BatchAxis) or value in self.overridden:
                continue
            if any(_height(facts[v]) > _height(facts[value]) for v in graph.sources(value)):
                loop = range(graph.bodies[node][0].nodes.start, node + 1)
                self._revisits_left -= len(loop)
                if self._revisits_left < 0:
                    self._follow_changes(loop, states)
                    self._stale.append(loop.start)
                    break
                self.transfers.invalidate()
                return loop.start
        # The last iteration's results have not been compared with the state that they become.
        for parameter in dict.fromkeys(graph.producer[value] for value in states):
            if graph.forwards[parameter]:
                self._visit(parameter)
        return node + 1

    def _follow_changes(self, loop: range, states: Sequence[int]) -> None:
        """Iterate a loop, but visit only what reads a value that has changed.

        A pipeline moves a fact along by one state in each iteration, and may have thousands.
        The faults are left to a last visit in full.
        """
        graph = self.graph
        later = {(graph.producer[value], value) for value in states}
        while later:
            self.transfers.invalidate()
            pending, queued, later = sorted(later), later, set()
            while pending:
                node, value = heappop(pending)
                for changed in self._revisit(node, value):
                    for user in filter(loop.__contains__, graph.users[changed]):
                        outputs: Sequence[int] = graph.outputs[user][:1]
                        if graph.forwards[user]:
                            outputs = graph.copies(changed, user)
                        for entry in ((user, output) for output in outputs):
                            if user <= node:
                                later.add(entry)
                            elif entry not in queued:
                                queued.add(entry)
                                heappush(pending, entry)

    def _revisit(self, node: int, value: int) -> list[int]:
        """Update a node's outputs, or just this one if it forwards. Return those that changed."""
        graph, facts = self.graph, self.facts
        if not graph.forwards[node]:
            before = {output: facts[output] for output in graph.outputs[node]}
            self._visit(node)
            return [output for output, fact in before.items() if facts[output] != fact]
        sources = graph.sources(value)
        source = max(sources, key=lambda source: _height(facts[source]), default=value)
        is_settled = len(sources) > 1 and _height(facts[source]) <= _height(facts[value])
        if is_settled or facts[source] == facts[value] or value in self.overridden:
            return []
        facts[value], self.predecessors[value] = facts[source], source
        if facts[value] is _SIZE:
            self.transfers.dynamic_shapes.pass_on(value)
        return [value]

    # Manual sharding: the body sees one device's tile of each operand.

    def _enter_manual(self, node: int) -> None:
        for tile in self.graph.outputs[node]:
            if (whole := self._whole_of.get(tile)) is not None:
                self.facts[tile], self.predecessors[tile] = self._retiled(whole, tile), whole

    def _leave_manual(self, node: int, inputs: tuple[Fact, ...]) -> None:
        graph = self.graph
        body = graph.bodies[node][0]
        pairs = list(zip(graph.outputs[node], body.results, strict=False))
        for whole, tile in pairs:
            self.facts[whole], self.predecessors[whole] = self._retiled(tile, whole), tile
        pairs += zip(graph.inputs[node], body.parameters, strict=False)
        is_split = any(self.facts[whole] != self.facts[tile] for whole, tile in pairs)
        sizes = {
            fact.size for whole, _ in pairs if isinstance(fact := self.facts[whole], BatchAxis)
        }
        # Devices that hold different rows and exchange data may be mixing them.
        communicates = any(has_trait(graph.ops[inner], Trait.COLLECTIVE) for inner in body.nodes)
        via = next(index for index, fact in enumerate(inputs) if fact)
        is_unclear = len(sizes) > 1 or (is_split and communicates)
        self._record(node, Fault(codes.NO_RULE, via) if is_unclear else None, ())

    def _retiled(self, source: int, target: int) -> Fact:
        fact, shape = self.facts[source], self.graph.types[target].shape or ()
        if not isinstance(fact, BatchAxis):
            return fact
        if not 0 <= fact.axis < len(shape):
            return Dependence.ROWS
        if shape[fact.axis] == fact.extent:
            return fact
        size = divide_exactly(shape[fact.axis], fact.inner) if fact.outer == 1 else None
        return Dependence.ROWS if size is None else fact._replace(size=size)


def _manual_operands(graph: Instances) -> dict[int, int]:
    """By parameter of a manual computation's body, the operand that it is a tile of."""
    return {
        tile: whole
        for node, bodies in graph.bodies.items()
        if graph.ops[node].kind == "manual_computation"
        for body in bodies
        for tile, whole in zip(body.parameters, graph.inputs[node], strict=False)
    }


def _zero_sized_values(graph: Instances) -> set[int]:
    """The values that have no elements, such as the padding of a pad by 0.

    In a graph that is run at other sizes, an empty tensor's other axes must still fit the batch.
    """
    zero_sized = {type_ for type_ in set(graph.types) if 0 in (type_.shape or ())}
    if graph.module.is_resizable:
        zero_sized = {type_ for type_ in zero_sized if type_.shape == (0,)}
    types = graph.types if zero_sized else ()
    return {value for value, type_ in enumerate(types) if type_ in zero_sized}


def _untaken_branch_values(graph: Instances) -> set[int]:
    return {
        value
        for node in graph.controls
        for index, branch in enumerate(graph.bodies[node])
        if graph.ops[node].attributes.get("taken", index) != index
        for inner in branch.nodes
        for value in graph.outputs[inner]
    }


def _height(fact: Fact) -> int:
    """The fact's place in the lattice: None, `SIZE`, `ROWS`, and a batch axis at the top."""
    if isinstance(fact, BatchAxis):
        return 3
    return 0 if fact is None else 1 if fact is _SIZE else 2
