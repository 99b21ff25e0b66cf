"""The messages and findings about Neuron's decision."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

from inspector.graph.ir import Op
from inspector.passes.findings import Code, Finding, Rejection, Severity
from inspector.passes.job import Job
from inspector.passes.neuron import codes
from inspector.passes.neuron.decision import NeuronDecision
from inspector.passes.neuron.unlinked_edges import (
    BlockedPath,
    BlockedPaths,
    UnlinkedEdge,
    stop_reason,
    unlinked_edges,
)
from inspector.wording import listed

_SEED_OPCODES = (
    *("dot", "convolution", "reduce-window"),
    *("batch-norm-inference", "batch-norm-training"),
)
_MOST_WEIGHT_ERRORS = 3


class NeuronDiagnostics:
    """Turns a decision into findings and rejected propagations."""

    def __init__(self, job: Job, decision: NeuronDecision) -> None:
        self._job = job
        self.decision = decision
        self.seed_groups: list[list[Op]] = []
        """The seeds that are linked to one another. Only the first group propagates."""
        self.group_of: dict[Op, int] = {}
        """By op, the group that reached it, or that would have if it had propagated."""
        seeds = set(decision.seeds)
        for seed in reversed(decision.seeds):
            if seed not in self.group_of:
                reached = [seed, *(op for op, _ in decision.reached_from(seed))]
                for op in reached:
                    self.group_of.setdefault(op, len(self.seed_groups))
                self.seed_groups.append([op for op in reached if op in seeds])

    def node(self, op: Op) -> int:
        return self._job.graph.nodes_of[op][0]

    def leaves(self, op: Op) -> range:
        return self._job.graph.outputs[self.node(op)]

    def values(self, ops: Iterable[Op]) -> list[int]:
        return [value for op in ops for value in self.leaves(op)[:1]]

    def name(self, op: Op) -> str:
        return f"`{self._job.names.short_of_node(self.node(op))}`"

    def errors(self, weights: Collection[Op]) -> Iterator[Finding]:
        decision = self.decision
        if crash := decision.crash:
            message = f"Neuron raises an exception at {self.name(crash.op)}: {crash.cause}."
            yield self._error(codes.CRASH, crash.op, message, crash.fix, self._path_to(crash.op))
        elif not decision.io_ops:
            message = "The entry computation has no input and no output to give a batch axis to."
            yield self._error(codes.UNCONNECTED, decision.ops[-1], message, "Return a value.", [])
        elif decision.reason and not decision.seeds:
            yield self._no_seed()
        elif decision.reason:
            yield from self._unreached(weights)

    def stop_before(self, op: Op) -> str:
        """A sentence on where propagation stopped on its way to an op, if a path leads there."""
        path = self._paths.to(op)
        if not (path and path.unlinked):
            return ""
        first = path.unlinked[0]
        reason = stop_reason(self.decision, first).reason
        return f"Propagation stops at {self.name(first.op)}: {reason}."

    def rejections(self) -> list[Rejection]:
        decision = self.decision
        return [
            Rejection(source, self.node(edge.op), stop_reason(decision, edge).code, edge)
            for edge in unlinked_edges(decision)
            for operand in [decision.operands[edge.op][edge.operand]]
            if (operand in decision.axes) != (edge.op in decision.axes)
            for source in self.values([operand])
        ]

    def seeds_apart(self) -> Iterator[Finding]:
        decision = self.decision
        io_of: dict[int, list[Op]] = {}
        for op in decision.io_ops:
            io_of.setdefault(self.group_of.get(op, 0), []).append(op)
        # Inside a dilated convolution, a seed of its own is just what Neuron expects.
        expected = {pattern.convolution for pattern in decision.patterns}
        for index, group in enumerate(self.seed_groups[1:], 1):
            if expected.issuperset(group):
                continue
            seeds = listed([self.name(seed) for seed in group])
            place = f"at {self._format_io(io_of[index])}" if index in io_of else "inside the graph"
            yield Finding(
                codes.SEEDS_APART,
                Severity.WARNING,
                self.node(group[0]),
                f"Nothing links {seeds} to the last seed, {self.name(decision.seeds[-1])}, and "
                "Neuron propagates the batch axis only from the last. The values that this "
                f"leaves out are {place}.",
                codes.SEEDS_APART.fix,
                self.values(group[:1]),
                self.values(decision.seeds[-1:]),
            )

    @cached_property
    def _paths(self) -> BlockedPaths:
        return BlockedPaths(self.decision)

    def _unreached(self, weights: Collection[Op]) -> Iterator[Finding]:
        """The errors for inputs and outputs without an axis. Many weights share one error."""
        io_ops = [op for op in self.decision.io_ops if op not in self.decision.axes]
        together = [op for op in io_ops if op in weights]
        are_many = len(together) > _MOST_WEIGHT_ERRORS
        stopped: dict[UnlinkedEdge | None, list[Op]] = {}
        for op in io_ops:
            if not (are_many and op in weights):
                path = self._paths.to(op)
                stopped.setdefault(path.unlinked[0] if path else None, []).append(op)
        for ops in stopped.values():
            path = self._paths.to(ops[0])
            yield self._stopped(ops, path) if path else self._unconnected(ops)
        if are_many:
            yield self._weights(together)

    def _weights(self, weights: list[Op]) -> Finding:
        names = listed([self.name(op) for op in weights])
        message = (
            f"{len(weights):,} inputs look like weights: {names}. Neuron needs a batch axis on "
            "every input, and they get none. `why` on each names the op where propagation stops."
        )
        return self._error(codes.NOT_LINKED, weights[0], message, codes.NOT_LINKED.fix, weights[:1])

    def _stopped(self, io_ops: list[Op], path: BlockedPath) -> Finding:
        first, *later = path.unlinked
        code, _, fix = stop_reason(self.decision, first)
        message = f"{self.stop_before(io_ops[0])} So {self._format_unreached(io_ops)}."
        later_ops = dict.fromkeys(edge.op for edge in later)
        if others := [self.name(op) for op in later_ops if op is not first.op]:
            message += f" It would stop again at {listed(others)}."
        return self._error(code, first.op, message, fix, path.ops)

    def _unconnected(self, io_ops: list[Op]) -> Finding:
        seed = self.name(self.decision.seeds[-1])
        message = (
            f"Neuron propagates the batch axis only from the last seed, {seed}, and nothing "
            f"connects it to {self.name(io_ops[0])}. So {self._format_unreached(io_ops)}."
        )
        return self._error(codes.UNCONNECTED, io_ops[0], message, codes.UNCONNECTED.fix, io_ops[:1])

    def _no_seed(self) -> Finding:
        at, reason, fix = self._nearest_to_a_seed()
        message = f"{reason}. So {self._format_unreached(self.decision.io_ops)}."
        return self._error(codes.NO_SEED, at, message, fix, [at])

    def _nearest_to_a_seed(self) -> tuple[Op, str, str]:
        """The op to blame where there is no seed, why it is none, and the fix."""
        graph, decision = self._job.graph, self.decision
        candidates = [node for node in graph.entry.nodes if graph.ops[node].opcode in _SEED_OPCODES]
        if seen := [graph.ops[node] for node in candidates if graph.ops[node] in decision.links_of]:
            found = decision.links_of[seen[-1]]
            failed = (
                found.failed or "is neither batched on dimension 0 nor a product of two matrices"
            )
            reason = (
                f"Neuron has no seed to propagate the batch axis from: {self.name(seen[-1])} "
                f"{failed}"
            )
            return seen[-1], reason, found.fix or codes.NO_SEED.fix
        if candidates:
            hidden, caller = graph.ops[candidates[-1]], graph.ops[graph.callers(candidates[-1])[0]]
            reason = (
                f"Neuron has no seed to propagate the batch axis from: {self.name(hidden)} is "
                f"inside the `{caller.opcode}` {self.name(caller)}, and Neuron looks at the entry "
                "computation only"
            )
            return caller, reason, stop_reason(decision, UnlinkedEdge(caller, 0)).fix
        reason = "The entry computation has no convolution, window, batch norm or dot"
        return decision.io_ops[0], reason, codes.NO_SEED.fix

    def _error(self, code: Code, op: Op, message: str, fix: str, path: list[Op]) -> Finding:
        return Finding(code, Severity.ERROR, self.node(op), message, fix, self.values(path))

    def _path_to(self, op: Op) -> list[Op]:
        path = [op]
        while (axis := self.decision.axes.get(path[-1])) and axis.source:
            path.append(axis.source)
        return path[::-1]

    def _format_unreached(self, io_ops: list[Op]) -> str:
        return f"{self._format_io(io_ops)} {'gets' if len(io_ops) == 1 else 'get'} no batch axis"

    def _format_io(self, io_ops: list[Op]) -> str:
        roles = ("input" if op.opcode == "parameter" else "output" for op in io_ops)
        return listed([f"{role} {self.name(op)}" for role, op in zip(roles, io_ops, strict=True)])
