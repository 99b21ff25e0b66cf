"""Groups a device's steps into kernels, which decides what is ever written to memory.

A compiled module says which ops are fused. For any other this guesses as XLA decides: a value is
computed inside each kernel that reads it, unless storing it is cheaper.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from inspector.ops.definition import Trait
from inspector.ops.registry import kinds_with
from inspector.passes.cost.estimate.program import (
    COMPUTING,
    ELEMENTWISE,
    FUSION,
    GATHER,
    LIBRARY,
    PRODUCT,
    REDUCTION,
    RESIDENT,
    SHUFFLE,
    SLICE,
    UPDATE,
    DeviceProgram,
    DeviceStep,
    StepKind,
)
from inspector.passes.cost.estimate.shares import NO_WORK, Work

Reads: TypeAlias = Mapping[int, int]
"""By stored value, how many of its bytes are read."""
Pairs: TypeAlias = Sequence[tuple[int, int]]

_MOST_OPERANDS = 64
"""XLA too limits a fusion's operands. Without that, a long chain would take quadratic time."""
_OPERATIONS_PER_BYTE = 2
"""About how many fused operations take as long as moving one byte."""
_NO_KERNELS = frozenset[int]()
_EFFECTS = kinds_with(Trait.SIDE_EFFECT)
_COPYING_COLLECTIVES = kinds_with(Trait.COLLECTIVE) - {"all_reduce"}
_KEEP_PLACES = kinds_with(Trait.ELEMENTWISE | Trait.VIEW | Trait.REDUCTION)
_OUTPUT_ALIAS = re.compile(r"\{(\d{0,9})\}: \((\d{1,9}),")


@dataclass(slots=True)
class FusedKernel:
    """A step with all that is fused into it."""

    kind: StepKind
    node: int
    reads: Reads
    results: Sequence[int]
    written: int
    """In bytes. An update in place writes less than its result."""
    work: Work
    overwrites: Pairs
    """Pairs of a result and an operand whose buffer it can take, if nothing later needs that."""
    overwrites_if_lent: Pairs = ()
    """XLA's heap misses these, which pass through a tuple or a bitcast, but outputs do not."""


def plan_kernels(program: DeviceProgram) -> list[FusedKernel]:
    """The kernels, in the program's order."""
    return (_FileFusion if program.is_compiled else _GuessedFusion)(program).kernels()


class _KernelPlanner:
    """What the file's fusions and guessed ones have in common."""

    def __init__(self, program: DeviceProgram) -> None:
        self._program, self._graph, self._bytes = program, program.graph, program.bytes
        self._fused: dict[int, Reads] = {}
        """By value that is not stored, what must be read in order to compute it."""

    def _reads(self, step: DeviceStep) -> Reads:
        """What a step reads from memory, with its fused operands computed on the way."""
        kind, operands, size, fused = step.kind, step.operands, self._bytes, self._fused
        if not operands:
            return {}
        first = operands[0]
        reads = fused[first] if first in fused else {first: size[first]}
        if kind is UPDATE:
            reads = dict.fromkeys(reads, 0)
        elif kind is SLICE or kind is GATHER:
            taken, whole = sum(map(size.__getitem__, step.results)), size[first]
            if taken < whole:
                reads = {value: count * taken // whole for value, count in reads.items()}
        if len(operands) == 1:
            return reads
        merged = {**reads}
        for operand in operands[1:]:
            if operand not in fused:
                merged[operand] = size[operand]
                continue
            for value, count in fused[operand].items():
                if value not in merged or count > merged[value]:
                    merged[value] = count
        return merged

    def _written(self, step: DeviceStep) -> int:
        size = self._bytes
        whole = sum(map(size.__getitem__, step.results))
        if step.kind is UPDATE:
            return min(whole, max((size[value] for value in step.operands[1:]), default=whole))
        return whole

    def _kernel(
        self, step: DeviceStep, reads: Reads, work: Work, overwrites: Pairs = ()
    ) -> FusedKernel:
        if step.kind >= UPDATE and step.kind is not PRODUCT and step.operands:
            overwrites = self._overwrites(step)
        written = self._written(step)
        return FusedKernel(step.kind, step.node, reads, step.results, written, work, overwrites)

    def _overwrites(self, step: DeviceStep) -> Pairs:
        op, operands, results = self._graph.ops[step.node], step.operands, step.results
        if step.kind is LIBRARY:
            aliases = _OUTPUT_ALIAS.findall(
                op.attributes.written.get("output_to_operand_aliasing", "")
            )
            pairs = ((int(result or 0), int(operand)) for result, operand in aliases)
            return [
                (results[result], operands[operand])
                for result, operand in pairs
                if result < len(results) and operand < len(operands)
            ]
        if op.kind in _COPYING_COLLECTIVES:
            return []
        return list(zip(results, operands, strict=False))


class _FileFusion(_KernelPlanner):
    """The kernels of a compiled module."""

    def kernels(self) -> list[FusedKernel]:
        graph, kernels = self._graph, []
        fusions = (graph.bodies[n][0] for n in graph.bodies if graph.ops[n].kind == "fusion")
        fused_nodes = {node for body in fusions for node in body.nodes}
        work, reordered, updates = NO_WORK, set[int](), dict[int, tuple[int, int]]()
        work_of = self._program.count_work(self._program.steps)
        for step in self._program.steps:
            kind, node, operands, results = step.kind, step.node, step.operands, step.results
            reads = self._reads(step)
            if kind in COMPUTING and node in work_of:
                work = work.plus(work_of[node])
            op = graph.ops[node]
            if node in fused_nodes or (op.kind == "constant" and kind is not RESIDENT):
                self._fused.update(dict.fromkeys(results, reads))
                if op.kind not in _KEEP_PLACES:
                    reordered.update([value for value, count in reads.items() if count])
                if kind is UPDATE:
                    for result, target in zip(results, operands, strict=False):
                        updates[result] = updates.get(target, (target,))[0], self._written(step)
                continue
            kernel = self._kernel(step, reads, work)
            if kind is FUSION:
                kernel = self._in_place(kernel, operands, reordered, updates)
            kernels.append(kernel)
            work, reordered, updates = NO_WORK, set(), {}
        return kernels

    def _in_place(
        self,
        fusion: FusedKernel,
        returned: Sequence[int],
        reordered: set[int],
        updates: Mapping[int, tuple[int, int]],
    ) -> FusedKernel:
        """A fusion can write over an operand that it reads only at the place that it writes."""
        graph, size = self._graph, self._bytes
        parameters = graph.bodies[fusion.node][0].parameters
        direct = {source for value in parameters for source in graph.sources(value)}
        written, overwrites, if_lent = 0, [], list[tuple[int, int]]()
        for value, result in zip(returned, fusion.results, strict=True):
            if value in updates:
                target, update_bytes = updates[value]
                overwrites.append((result, target))
                written += update_bytes
                continue
            written += size[result]
            for operand in self._fused.get(value, ()):
                if size[operand] == size[result] and operand not in reordered:
                    (overwrites if operand in direct else if_lent).append((result, operand))
        return replace(fusion, written=written, overwrites=overwrites, overwrites_if_lent=if_lent)


class _GuessedFusion(_KernelPlanner):
    """The kernels that a fusing compiler is likely to make of a lowered module."""

    def kernels(self) -> list[FusedKernel]:
        steps, stored, readers = _survey(self._program)
        size, fused, kernels = self._bytes, self._fused, []
        work_of = self._program.count_work(steps)
        # By fused value: the operations that computing it again would take, along its longest
        # chain; and those that no kernel has counted yet.
        chain: dict[int, int] = {}
        uncounted: dict[int, int] = {}
        statistics: set[int] = set()
        for step in steps:
            kind, operands, results = step.kind, step.operands, step.results
            reads = self._reads(step)
            work = work_of.get(step.node, NO_WORK) if kind in COMPUTING else NO_WORK
            operations = vector = work.vector
            longest = 0
            for value in operands:
                if value in chain:
                    operations += uncounted.pop(value, 0)
                    if chain[value] > longest:
                        longest = chain[value]
            longest += vector
            fuses = kind <= SHUFFLE and len(reads) <= _MOST_OPERANDS and bool(results)
            for result in results:
                if result in stored:
                    fuses = False
                elif fuses and kind > SLICE and (count := readers.get(result, 1)) > 1:
                    again = sum(reads.values()) + longest // _OPERATIONS_PER_BYTE
                    fuses = (count - 1) * again <= (count + 1) * size[result]
            if fuses:
                for result in results:
                    fused[result], chain[result] = reads, longest
                uncounted[results[0]] = operations
                continue
            if operations != vector:
                work = Work(work.matrix, operations, *work[2:])
            if kind is REDUCTION:
                statistics.update(results)
            # One that reads a statistic ends a softmax or a norm, which is not done in place.
            is_in_place = kind is ELEMENTWISE and statistics.isdisjoint(reads)
            overwrites = self._of_like_type(results, reads) if is_in_place else ()
            kernels.append(self._kernel(step, reads, work, overwrites))
        return kernels

    def _of_like_type(self, results: Sequence[int], reads: Reads) -> Pairs:
        types, own = self._graph.types, self._program.graph_value
        return [(r, v) for r in results for v in reads if types[own[v]] is types[own[r]]]


def _survey(program: DeviceProgram) -> tuple[list[DeviceStep], set[int], dict[int, int]]:
    """The steps that are not dead; the values that must be stored; and how many kernels read each.

    Only values with several users have a count, which assumes that all that can fuse does.
    """
    size, ops = program.bytes, program.graph.ops
    kernels_of: dict[int, frozenset[int]] = {}
    shared: set[int] = set()
    stored: set[int] = set()
    multiplied: set[int] = set()
    live: list[DeviceStep] = []
    is_unread = kernels_of.keys().isdisjoint
    for step in reversed(program.steps):
        kind, node, operands, results = step.kind, step.node, step.operands, step.results
        if kind < RESIDENT and results and is_unread(results) and ops[node].kind not in _EFFECTS:
            continue
        live.append(step)
        for result in results:
            if result in multiplied and result not in stored:
                is_cheap = kind <= SLICE and bool(operands)
                if is_cheap and (kind is SLICE or size[result] >= size[operands[0]]):
                    multiplied.add(operands[0])
                else:
                    stored.add(result)
        if kind is PRODUCT:
            multiplied.update(operands)
        elif kind is UPDATE:
            stored.update(operands[:1])
        elif kind > PRODUCT:
            stored.update(operands)
        if kind <= SHUFFLE and len(results) == 1 and results[0] not in stored:
            own = kernels_of.get(results[0], _NO_KERNELS)
        else:
            own = frozenset((node,))
        for value in operands:
            known = kernels_of.setdefault(value, own)
            if known is not own and len(known) < _MOST_OPERANDS:
                kernels_of[value] = known | own
                shared.add(value)
    return live[::-1], stored, {value: len(kernels_of[value]) for value in shared}
