"""Warns of what a server trips on even if rows stay apart: outputs' layouts and declarations."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from inspector.graph.dims import Dim, provably_differ, symbols_in
from inspector.graph.types import Tensor
from inspector.passes.batch import BATCH, codes
from inspector.passes.batch.analysis import BatchAnalysis
from inspector.passes.batch.diagnostics.phrases import format_batch_axis, output_name
from inspector.passes.batch.facts import BatchAxis
from inspector.passes.batch.start.inputs import Axes, batch_symbols
from inspector.passes.findings import Code, Finding, Severity
from inspector.passes.job import Job
from inspector.wording import counted, listed


class OutputChecker:
    """Checks the outputs that no fault reaches, and the shapes that the file has on record."""

    def __init__(self, job: Job, analysis: BatchAnalysis, axes: Axes) -> None:
        self._job, self._graph, self._analysis = job, job.graph, analysis
        self._facts, self._symbols = analysis.propagation.facts, batch_symbols(job, axes)
        self._axes = axes
        self._recorded = self._recorded_types()
        self._settled = {
            index: value
            for index, value in enumerate(self._graph.entry.results)
            if value not in analysis.root_causes.cause_of
        }

    def findings(self) -> Iterator[Finding]:
        batched = {
            index: fact
            for index, value in self._settled.items()
            if isinstance(fact := self._facts[value], BatchAxis) and fact.axis >= 0
        }
        yield from self._interleaved(batched)
        yield from self._off_axis(batched)
        if any(self._facts[value] for value in self._graph.entry.results):
            yield from self._unbatched()
        declared = [i for i, at in batched.items() if self._is_declared_fixed(i, at.axis)]
        yield from self._declared(declared, batched)
        yield from self._contradicted({self._settled[index] for index in declared})

    def _interleaved(self, batched: dict[int, BatchAxis]) -> Iterator[Finding]:
        if found := [index for index, batch in batched.items() if batch.outer != 1]:
            message = (
                f"has the batch on {format_batch_axis(batched[found[0]])}, so one request's "
                "results are not next to each other."
            )
            yield self._warning(codes.INTERLEAVED, found, message)

    def _off_axis(self, batched: dict[int, BatchAxis]) -> Iterator[Finding]:
        found = [i for i, batch in batched.items() if batch.axis and batch.outer == 1]
        # A user who names only other axes than 0 has a server that can be told so.
        chosen = set(self._axes.values()) if self._job.texts(BATCH) else {0}
        expected = set() if 0 in chosen else chosen
        found = [i for i in found if not batched[i].guessed and batched[i].axis not in expected]
        if not found:
            return
        value, axis = self._settled[found[0]], batched[found[0]].axis
        for mover in self._analysis.propagation.trace_back(value):
            source = self._analysis.propagation.predecessors[mover]
            before = None if source is None else self._facts[source]
            if not isinstance(before, BatchAxis) or before.axis != axis:
                break
        op, name = self._graph.op_of(mover), self._job.names.short(mover)
        if op.kind == "parameter":
            origin = f"as the input `{name}` has"
        else:
            origin = f"where `{name}` ({op.short_opcode}) puts it"
        message = (
            f"has the batch on axis {axis}, {origin}. A server that splits outputs along axis 0 "
            "would give each request parts of the others."
        )
        yield self._warning(codes.OFF_AXIS, found, message, mover)

    def _unbatched(self) -> Iterator[Finding]:
        found = [
            index
            for index, value in self._settled.items()
            if isinstance(self._graph.types[value], Tensor)
            and self._facts[value] is None
            and value not in self._analysis.uniformity.axes
        ]
        if found:
            message = (
                "has no batch axis, so a server cannot split it into one part for each request."
            )
            yield self._warning(codes.OUTPUT_UNBATCHED, found, message)

    def _is_declared_fixed(self, index: int, axis: int) -> bool:
        value = self._settled[index]
        recorded = self._recorded[value].shape or () if value in self._recorded else ()
        actual = self._graph.types[value].shape or ()
        if len(recorded) != len(actual) or axis >= len(actual):
            return False
        return isinstance(recorded[axis], int) and not isinstance(actual[axis], int)

    def _declared(self, found: list[int], batched: dict[int, BatchAxis]) -> Iterator[Finding]:
        if found:
            recorded, axis = self._recorded[self._settled[found[0]]], batched[found[0]].axis
            message = (
                f"is declared as `{recorded}`, with a fixed size on axis {axis}, which has the "
                "batch. The ops give a row for each request, but a server relies on the declared "
                "shape."
            )
            yield self._warning(codes.OUTPUT_DECLARED, found, message)

    def _warning(
        self, code: Code, outputs: Sequence[int], predicate: str, culprit: int | None = None
    ) -> Finding:
        """One for all these outputs, in the words of the first."""
        first, *others = (output_name(self._job, index) for index in outputs)
        value = self._settled[outputs[0]]
        culprit = self._graph.original(value) if culprit is None else culprit
        subject = f"The output {first}" if first.startswith("`") else first.capitalize()
        return Finding(
            code,
            Severity.WARNING,
            self._graph.producer[culprit],
            f"{subject} {predicate}",
            code.fix,
            self._analysis.propagation.paths.path_to(value),
            consequence=f"The same goes for {listed(others)}." if others else "",
            value=culprit,
        )

    # Shapes on record.

    def _recorded_types(self) -> dict[int, Tensor]:
        """By value of the entry function, what the file says, where the graph has inferred it."""
        graph, untyped = self._graph, self._graph.module.untyped
        if untyped is None:
            return {}
        originals = dict(zip(graph.module.entry.ops, untyped.entry.ops, strict=True))
        nodes = (node for node in graph.entry.nodes if graph.frame_of[node] is graph.entry)
        return {
            value: written.type
            for node in nodes
            if (original := originals.get(graph.ops[node])) and original.operands
            for value, written in zip(graph.outputs[node], original.results, strict=False)
            if isinstance(written.type, Tensor) and written.type.shape is not None
        }

    def _contradicted(self, reported: set[int]) -> Iterator[Finding]:
        found = [v for v in self._recorded if v not in reported and self._contradicts(v)]
        if not found:
            return
        value, more = found[0], len(found) - 1
        yield Finding(
            codes.RECORDED,
            Severity.NOTE,
            self._graph.producer[value],
            f"The file records `{self._job.names.short(value)}` as `{self._recorded[value]}`, but "
            f"its op gives `{self._graph.types[value]}`. The verdict uses the inferred shape.",
            codes.RECORDED.fix,
            consequence=f"The same goes for {counted(more, 'other value')}." if more else "",
            value=value,
        )

    def _contradicts(self, value: int) -> bool:
        recorded, actual = self._recorded[value].shape, self._graph.types[value].shape
        if recorded is None or actual is None or recorded == actual:
            return False
        return len(recorded) != len(actual) or any(map(self._clash, recorded, actual))

    def _clash(self, recorded: Dim, actual: Dim) -> bool:
        """Whether two sizes differ, or one is a number and the other the batch."""
        if isinstance(recorded, int) == isinstance(actual, int):
            return provably_differ(recorded, actual)
        return not self._symbols.isdisjoint([*symbols_in(recorded), *symbols_in(actual)])
