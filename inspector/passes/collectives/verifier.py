"""Verifies each collective: its mode, its groups and its result types."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain

from inspector.graph.dims import ceil_div
from inspector.graph.ir import Op, Value
from inspector.graph.order import nested_ops
from inspector.graph.types import Leaf, leaves
from inspector.ops.definition import Trait
from inspector.ops.registry import has_trait, kinds_with
from inspector.passes.collectives import codes, shape_inference
from inspector.passes.collectives.constraints import check_groups, check_pairs, without_padding
from inspector.passes.collectives.errors import ConstraintError
from inspector.passes.collectives.process_grid import (
    GroupMode,
    IdGroups,
    ProcessGrid,
    leading_integer,
)
from inspector.passes.collectives.replica_groups import GROUPS, PAIRS, ReplicaGroupParser
from inspector.passes.collectives.shape_inference import CollectiveTypes, compatible, has_flag
from inspector.passes.job import Job
from inspector.progress import REPORT_EVERY
from inspector.readers.mlir.types import parse_type

DONE = "collective_done"

_SPAN_PARTITIONS = frozenset({"all_gather", "all_reduce", "collective_reduce", "reduce_scatter"})
_FUTURE_ENDS = ("async_start", "async_done")
_COMMUNICATING = kinds_with(Trait.COLLECTIVE) | {DONE, *_FUTURE_ENDS}
_FUTURE = re.compile(r"!stablehlo\.future<(.*)>")
_HANDLE = re.compile(r"\bhandle\s*=\s*(-?\d{1,30})")
_LOOKS_LIKE_COLLECTIVE = re.compile(
    r"all_?(gather|reduce|to_?all|slice)|reduce_?scatter|collective|cross.?replica|^R\.ccl\.", re.I
)


@dataclass(slots=True, eq=False)
class Collective:
    """What was worked out about one collective, up to its first error."""

    types: CollectiveTypes
    mode: GroupMode | None = None
    replica_groups: IdGroups | None = None
    """The ids as written, with empty groups filled in and padding dropped."""
    process_groups: IdGroups | None = None
    """The device ids that the mode expands those to."""
    inferred: Sequence[Leaf] = ()
    error: ConstraintError | None = None

    @property
    def op(self) -> Op:
        return self.types.op

    @property
    def is_permute(self) -> bool:
        return self.op.kind == "collective_permute"

    @property
    def size(self) -> int | None:
        """The size of its largest group."""
        groups = None if self.is_permute else self.process_groups
        return max(map(len, groups)) if groups else None


class CollectiveVerifier:
    """Verifies a module's collectives on a process grid, if one is known."""

    def __init__(self, job: Job, grid: ProcessGrid | None) -> None:
        self._job = job
        self._grid = grid
        self._parser = ReplicaGroupParser(job.graph.module, job.limits)
        # A partitioned model repeats a few sets of groups thousands of times.
        self._expanded = cache(self._expand)

    def verify_module(self) -> Iterator[Collective]:
        """Yield every collective, and every `-done` that is invalid, in the file's order."""
        functions = self._job.graph.module.functions
        every = list(chain.from_iterable(map(nested_ops, functions)))
        alike = set(filter(_LOOKS_LIKE_COLLECTIVE.search, {op.opcode for op in every}))
        ops = [
            op
            for op in every
            if op.kind in _COMMUNICATING or (op.opcode in alike and op.kind != "async_update")
        ]
        starts: dict[Value, Collective] = {}
        for index, op in enumerate(ops):
            if index % REPORT_EVERY == 0:
                self._job.progress("Checking collectives", index / len(ops))
            if op.kind in _FUTURE_ENDS:
                if error := _check_future(op):
                    yield Collective(CollectiveTypes.of(op), error=error)
            elif op.kind != DONE:
                yield (collective := self._verify(op))
                starts.update(dict.fromkeys(op.results[:1], collective))
            elif op.operands and (error := _check_done(op, starts.get(op.operands[0]))):
                yield Collective(CollectiveTypes.of(op), error=error)

    def _verify(self, op: Op) -> Collective:
        collective = Collective(CollectiveTypes.of(op))
        try:
            _check_is_understood(op)
            collective.mode = mode = mode_of(op)
            collective.replica_groups = groups = self._replica_groups(collective, mode)
            collective.process_groups = self._expanded(op.kind, groups, mode)
            # No mode of an all-to-all changes a group's size, so its checks need no counts.
            size = len(groups[0]) if groups and op.kind == "all_to_all" else collective.size
            collective.inferred = shape_inference.infer(collective.types, size)
            shape_inference.check_results(collective.types, collective.inferred, size)
        except ConstraintError as error:
            collective.error = error.with_traceback(None)
        return collective

    def _replica_groups(self, collective: Collective, mode: GroupMode) -> IdGroups:
        op = collective.op
        if collective.is_permute:
            return self._parser.read(op, PAIRS)
        groups = self._parser.read(op, GROUPS)
        if groups:
            return without_padding(groups) if op.kind == "all_reduce" else groups
        if mode is GroupMode.FLATTENED_IDS:
            message = "has `use_global_device_ids`, so it cannot leave its groups empty"
            raise ConstraintError(codes.GLOBAL_IDS, message, "List the devices of each group.", "")
        return (tuple(range(self._grid.count(mode))),) if self._grid else ()

    def _expand(self, kind: str, groups: IdGroups, mode: GroupMode) -> IdGroups | None:
        if kind == "collective_permute":
            check_pairs(groups, mode, self._grid)
        else:
            check_groups(kind, groups, mode, self._grid)
        return self._grid.expand(groups, mode) if self._grid else None


def smallest_grid(collectives: Sequence[Collective]) -> ProcessGrid:
    """The smallest grid that has every listed id."""
    least = dict.fromkeys((mode.unit for mode in GroupMode), 1)
    for mode, rows in {(c.mode, c.replica_groups) for c in collectives}:
        if mode and rows:
            least[mode.unit] = max(least[mode.unit], *(max(row, default=0) + 1 for row in rows))
    replicas = least["replica"]
    return ProcessGrid(replicas, max(least["partition"], ceil_div(least["device"], replicas)))


def mode_of(op: Op) -> GroupMode:
    written = op.attributes.written
    handle = _HANDLE.search(written.get("channel_handle", ""))
    has_channel = leading_integer(written.get("channel_id", "")) is not None
    has_channel = has_channel or bool(handle and int(handle[1]) > 0)
    if op.kind not in _SPAN_PARTITIONS:
        return GroupMode.CROSS_PARTITION if has_channel else GroupMode.CROSS_REPLICA
    if not has_flag(op, "use_global_device_ids"):
        return GroupMode.CROSS_REPLICA_AND_PARTITION if has_channel else GroupMode.CROSS_REPLICA
    if not has_channel:
        raise ConstraintError(codes.GLOBAL_IDS, "has `use_global_device_ids` but no channel")
    return GroupMode.FLATTENED_IDS


def _check_is_understood(op: Op) -> None:
    if not has_trait(op, Trait.COLLECTIVE):
        message = "is not one of StableHLO's or HLO's collectives"
        raise ConstraintError(codes.NOT_UNDERSTOOD, message)
    if "slice_sizes" in op.attributes.written:
        fix = "Check its pairs by hand: a device may appear in several."
        raise ConstraintError(codes.NOT_UNDERSTOOD, "moves slices in place", fix)


def _check_future(op: Op) -> ConstraintError | None:
    """Check that a future holds what its start computes, or what its done declares."""
    is_start = op.kind == "async_start"
    futures = op.results if is_start else op.operands
    values = [value for body in op.bodies for value in body.results] if is_start else op.results
    found = _FUTURE.fullmatch(str(futures[0].type)) if len(futures) == 1 else None
    if found:
        held = leaves(parse_type(f"tuple<{found[1]}>"))
    elif op.opcode == "stablehlo.async_start":  # A future of one tensor is read as that tensor.
        held = tuple(leaf for future in futures for leaf in leaves(future.type))
    else:
        return None
    given = [leaf for value in values for leaf in leaves(value.type)]
    if len(held) == len(given) and all(map(compatible, held, given)):
        return None
    ours, theirs = (", ".join(map(str, types)) for types in (given, held))
    message = (
        f"{'computes' if is_start else 'declares'} `{ours}`, but its future type declares "
        f"`{theirs}`"
    )
    return ConstraintError(codes.RESULT, message, f"Declare `{ours if is_start else theirs}`.")


def _check_done(op: Op, start: Collective | None) -> ConstraintError | None:
    """Check that a `-done` has its start's result type, unless the start is itself invalid."""
    if start is None or start.error:
        return None
    results, declared = start.types.results, leaves(op.results[0].type)
    if len(results) == len(declared) and all(map(compatible, results, declared)):
        return None
    text = ", ".join(map(str, results))
    message = f"declares `{op.results[0].type}`, but its start gives `{text}`"
    return ConstraintError(codes.RESULT, message, f"Declare `{text}`.")
