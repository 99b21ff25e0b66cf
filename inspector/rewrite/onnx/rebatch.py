"""Makes a model work at any batch size, and then declares the size that was asked for."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from inspector.errors import OptionError
from inspector.graph.dims import Size, symbol, symbols_in
from inspector.graph.instances import Instances
from inspector.passes.batch.interface import BatchFacts, BatchResult, run_sound_policy
from inspector.passes.findings import Severity, Verdict
from inspector.passes.job import Job
from inspector.readers.onnx.builder import build
from inspector.readers.onnx.syntax import read_model
from inspector.rewrite.errors import NotBatchableError, RewriteError
from inspector.rewrite.onnx.editor import ProtoEditor
from inspector.rewrite.onnx.fixes import Fixer, NewInput, NodeFix, UnfixableError
from inspector.rewrite.onnx.storage import StoredModel
from inspector.rewrite.onnx.value_info import update_value_info
from inspector.rewrite.request import RebatchRequest
from inspector.wording import counted

_MOST_ROUNDS = 64
"""A round fixes every fault found. It may uncover more, or first copy one level of functions."""


def rebatch_onnx(request: RebatchRequest, size: int | str, output: Path) -> list[str]:
    """Write the model. Returns notes on the changes, for the user."""
    stored, notes = repaired(request, size)
    return notes + stored.write(output)


def repaired(request: RebatchRequest, size: int | str) -> tuple[StoredModel, list[str]]:
    """The model at that batch size, in memory, with notes on the changes."""
    if request.result.graph.problems:
        request.require_accepted()
    new = request.scale(size).new
    stored = StoredModel(request.file, request.limits)
    loop = _FixLoop(request, stored)
    job, facts = loop.run()
    _check_name(job, new, facts.symbols)
    update_value_info(stored.proto, facts, new)
    return stored, loop.notes()


class _FixLoop:
    def __init__(self, request: RebatchRequest, stored: StoredModel) -> None:
        self._request = request
        self._stored = stored
        self._traced: dict[int, str] = {}
        """The batch sizes that the model was made for, and what says so. There must be one."""
        self._squeeze = ""
        """A `Squeeze` that now leaves the batch axis in, and whose result is read."""
        self._obstacles: list[str] = []
        self._count = 0

    def run(self) -> tuple[Job, BatchFacts]:
        """Fix the model until the pass accepts it. Returns that model's job and facts."""
        has_dropped = False
        for _ in range(_MOST_ROUNDS):
            job = self._job()
            facts = BatchFacts(job)
            if facts.declared_size:
                self._traced[facts.declared_size] = "the inputs"
            if fixes := self._fixes(facts):
                editor = ProtoEditor(self._stored.proto)
                self._apply(fixes, facts, editor)
            elif has_dropped or not facts.faults:
                self._verify(facts.result())
                return job, facts
            else:  # A runtime also runs the nodes that no output needs, and may fail in them.
                editor = ProtoEditor(self._stored.proto)
                editor.drop_dead_nodes()
                has_dropped = True
            editor.finish()
        # A size that is downstream of an error may look wrong however often it is replaced.
        self._verify(run_sound_policy(self._job()))
        raise RewriteError("each hard-coded size that is replaced reveals another")

    def notes(self) -> list[str]:
        size = "".join(f" of {size}" for size in self._traced)
        freed = f"Replaced the hard-coded batch size{size} in {counted(self._count, 'node')}."
        return [freed] if self._count else []

    def _job(self) -> Job:
        return self._request.job_for(build(read_model(self._stored.proto), self._request.limits))

    def _fixes(self, facts: BatchFacts) -> list[NodeFix]:
        fixer, found = Fixer(facts, self._stored), {}
        self._obstacles.clear()
        for node, fault in facts.faults.items():
            try:
                for fix in fixer.fixes(node, fault):
                    place = fix.change.place if isinstance(fix.change, NewInput) else -1
                    found[fix.node, place] = fix
            except UnfixableError as error:
                self._obstacles.append(str(error))
        # A node that is replaced whole needs nothing else.
        return [found[key] for key in sorted(found) if key[1] < 0 or (key[0], -1) not in found]

    def _apply(self, fixes: Sequence[NodeFix], facts: BatchFacts, editor: ProtoEditor) -> None:
        graph = facts.graph
        if calls := _calls_to_specialise(graph, fixes):
            for call in calls:
                editor.copy_callee(graph.ops[call].location)
            return
        distinct = {(id(graph.ops[fix.node].location), fix.change): fix for fix in fixes[::-1]}
        for node, change, traced in sorted(distinct.values(), key=lambda fix: fix.node):
            proto, name = graph.ops[node].location, f"`{facts.names.short_of_node(node)}`"
            if traced:
                self._traced.setdefault(traced, name)
            if proto.op_type == "Squeeze" and graph.users[graph.outputs[node][0]]:
                self._squeeze = name
            if isinstance(change, NewInput):
                editor.set_input(proto, *change)
            else:
                editor.replace(proto, change)
        self._count += len({proto for proto, _ in distinct})

    def _verify(self, result: BatchResult) -> None:
        """The model must be accepted, and must still do what it did at its own size."""
        if result.verdict is not Verdict.ACCEPTED:
            if self._obstacles:
                raise NotBatchableError(
                    f"The batch size cannot be changed: {self._obstacles[0]}.", result
                )
            left = next(f for f in result.findings if f.severity is Severity.ERROR or f.undecided)
            remains = f"An error remains after the hard-coded sizes are replaced. {left.message}"
            raise NotBatchableError(remains if self._count else "", result)
        if len(self._traced) > 1:
            (one, first), (other, second) = list(self._traced.items())[:2]
            raise NotBatchableError(
                f"The batch size cannot be changed: it is {one} according to {first} but {other} "
                f"according to {second}, so one of these sizes means something else."
            )
        if self._squeeze and 1 in self._traced:
            raise NotBatchableError(
                f"The batch size cannot be changed: the nodes after {self._squeeze} were written "
                "for a value that has lost its batch axis."
            )


def _calls_to_specialise(graph: Instances, fixes: Sequence[NodeFix]) -> list[int]:
    """Calls that need a copy of their function, since not all its calls need the same fixes."""
    instances = Counter(id(op.location) for op in graph.ops)
    agreeing = Counter((id(graph.ops[fix.node].location), fix.change) for fix in fixes)
    calls = Counter(op.location.op_type for op in graph.ops if op.kind == "call")
    shared = set()
    for node, change, _ in fixes:
        proto = id(graph.ops[node].location)
        if agreeing[proto, change] < instances[proto]:
            around = (c for c in graph.callers(node) if graph.ops[c].kind == "call")
            shared.add(next(c for c in around if calls[graph.ops[c].location.op_type] > 1))
    return sorted(shared)


def _check_name(job: Job, size: Size, old_names: set[str]) -> None:
    for value in job.graph.entry.parameters:
        names = {name for dim in job.graph.types[value].shape or () for name in symbols_in(dim)}
        if any(size == symbol(name) for name in names - old_names):
            raise OptionError(
                f"another axis of `{job.names.short(value)}` is called `{size}`. "
                "Give --size another name."
            )
