"""Follows each buffer from the kernel that writes it to the last that reads it.

As in XLA, the arguments and the outputs are allocated for the whole run. A temporary may borrow an
output's allocation before the output is written, and otherwise adds to the total while it lives.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from inspector.passes.cost.estimate.kernels import FusedKernel
from inspector.passes.cost.estimate.program import (
    COLLECTIVE,
    ENTER_LOOP,
    LEAVE_LOOP,
    RESIDENT,
    DeviceProgram,
)
from inspector.passes.input_roles import is_stored_weight

Integers: TypeAlias = NDArray[np.int64]
Amounts: TypeAlias = NDArray[np.float64]
"""Bytes, operations or seconds. Floats are exact up to petabytes, and never overflow."""

_MOST_LENDERS = 256
_MOST_BORROWERS = 64
"""Only the largest outputs and temporaries are paired, which bounds the time that it takes."""


class Buffers(NamedTuple):
    """Buffers as parallel arrays. Each lives from kernel `starts` up to, but not in, `stops`."""

    values: Integers
    sizes: Amounts
    starts: Integers
    stops: Integers

    def where(self, chosen: NDArray[np.bool_] | Integers) -> Buffers:
        values, sizes, starts, stops = self
        return Buffers(values[chosen], sizes[chosen], starts[chosen], stops[chosen])

    def largest_first(self) -> Buffers:
        return self.where(np.argsort(-self.sizes, kind="stable"))

    def totals(self, length: int) -> Amounts:
        """The bytes that are alive at each of the first `length` kernels."""
        made, freed = (np.bincount(t, self.sizes, length + 2) for t in (self.starts, self.stops))
        return np.cumsum(made[:length] - freed[:length], dtype=np.float64)


class _Vacancy(NamedTuple):
    """A stretch of the run in which an output's allocation holds nothing."""

    output: int
    start: int
    stop: int


class MemoryProfile:
    """The memory of one device over one run. Time is counted in kernels."""

    def __init__(
        self, program: DeviceProgram, kernels: Sequence[FusedKernel], donors: Mapping[int, int]
    ) -> None:
        """`donors` gives, by a result's position, the argument whose buffer it may take."""
        graph, size = program.graph, program.bytes
        self.kernels, self.length = kernels, max(len(kernels), 1)
        self._program, self._bytes = program, size
        self.resident = resident = [r for k in kernels if k.kind is RESIDENT for r in k.results]
        """The arguments and the constants."""
        inputs = set(graph.entry.parameters)
        self.arguments = [v for v in resident if v in inputs or is_stored_weight(graph.op_of(v))]
        self.donors = {
            program.results[position]: argument
            for position, argument in donors.items()
            if size[program.results[position]] == size[argument]
        }
        """By output, the argument whose allocation it shares."""
        self.argument_bytes = sum(size[value] for value in self.arguments)
        self.output_bytes = sum(size[value] for value in program.results)
        self.donated_bytes = sum(size[value] for value in self.donors)

        self._start, self._stop = _lifetimes(kernels)
        self._start.update(dict.fromkeys(resident, 0))
        kept = {*resident, *program.results}.difference(self.donors.values())
        self._stop.update(dict.fromkeys(kept, self.length + 1))
        self._taken_from = self._overwrite()
        self.buffers = Buffers(
            np.array(list(self._start), np.int64),
            np.array([size[value] for value in self._start], np.float64),
            np.array(list(self._start.values()), np.int64),
            np.array([self._stop[value] for value in self._start], np.int64),
        ).largest_first()
        """All of them, wherever they are allocated."""
        self._unplaced, self._vacancies = self._place_in_outputs()
        self._in_place = {frozenset(pair) for k in kernels for pair in k.overwrites_if_lent}
        # A collective that the compiler has yet to schedule is likely to start too early to borrow.
        arriving = (k.results for k in kernels if k.kind is COLLECTIVE and not program.is_compiled)
        self._barred = np.array([result for results in arriving for result in results], np.int64)
        self.temporaries = self._temporaries(np.array(size, np.float64))
        """Those that need memory beyond the arguments' and the outputs', the largest first."""
        self.temporary_totals = self.temporaries.totals(self.length)
        self.peak_time = int(self.temporary_totals.argmax())
        self.temporary_bytes = int(self.temporary_totals[self.peak_time])

    @property
    def fixed_bytes(self) -> int:
        return self.argument_bytes + self.output_bytes - self.donated_bytes

    @property
    def peak(self) -> int:
        return self.fixed_bytes + self.temporary_bytes

    def peak_with(self, sizes: Amounts) -> int:
        """The peak if the same kernels ran on values of these sizes."""
        outputs = (value for value in self._program.results if value not in self.donors)
        fixed = sizes[[*self.arguments, *outputs]].sum()
        return int(fixed + self._temporaries(sizes).totals(self.length).max())

    def lifetime(self, value: int) -> range | None:
        """The kernels during which a value is in memory, if it ever is."""
        if value not in self._start:
            return None
        return range(self._start[value], min(self._stop[value], self.length))

    def _overwrite(self) -> dict[int, int]:
        """End the buffers that are overwritten. Returns, by result, the operand that it took."""
        size, stop, taken_from = self._bytes, self._stop, dict[int, int]()
        for time, kernel in enumerate(self.kernels):
            for result, operand in kernel.overwrites:
                is_free = stop.get(operand) == time + 1 and operand in self._start
                if is_free and result not in taken_from and size[operand] == size[result]:
                    stop[operand], taken_from[result] = time, operand
        return taken_from

    def _place_in_outputs(self) -> tuple[Buffers, list[_Vacancy]]:
        """The buffers that are no argument and become no output, and the room in the outputs."""
        placed, vacancies = list(self.arguments), []
        for output in self._program.results:
            free_from = self._stop[self.donors[output]] if output in self.donors else 0
            placed.append(value := output)
            while self._start.get(self._taken_from.get(value, -1), -1) >= free_from:
                placed.append(value := self._taken_from[value])
            if free_from < self._start[value]:
                vacancies.append(_Vacancy(output, free_from, self._start[value]))
        return self.buffers.where(~np.isin(self.buffers.values, placed)), vacancies

    def _temporaries(self, size_of: Amounts) -> Buffers:
        """Take out the buffers that go into the vacancies, each of which holds one at a time."""
        buffers = self._unplaced._replace(sizes=size_of[self._unplaced.values]).largest_first()
        values, sizes, starts, stops = buffers
        can_borrow, borrows = ~np.isin(values, self._barred), np.zeros(len(values), bool)
        rooms = sorted((size_of[output], start, stop) for output, start, stop in self._vacancies)
        for size, start, stop in rooms[-_MOST_LENDERS:]:
            fits = can_borrow & ~borrows & (sizes <= size) & (starts >= start) & (stops <= stop)
            held: list[tuple[int, int, int]] = []
            for index in np.flatnonzero(fits)[:_MOST_BORROWERS].tolist():
                value, first, last = int(values[index]), int(starts[index]), int(stops[index])
                if all(
                    min(last, until) - max(first, since) <= ({value, other} in self._in_place)
                    for other, since, until in held
                ):
                    held.append((value, first, last))
                    borrows[index] = True
        return buffers.where(~borrows)


def _lifetimes(kernels: Sequence[FusedKernel]) -> tuple[dict[int, int], dict[int, int]]:
    """By value, its first kernel and the one after its last.

    Whatever a loop reads from outside must last until the loop ends.
    """
    start: dict[int, int] = {}
    stop: dict[int, int] = {}
    loops: list[tuple[int, set[int]]] = []
    for time, kernel in enumerate(kernels):
        is_leaving = kernel.kind is LEAVE_LOOP
        read = [*kernel.reads, *loops.pop()[1]] if is_leaving else kernel.reads
        for value in read:
            stop[value] = time + 1
        if loops:
            entered, held = loops[-1]
            held.update([value for value in read if start.get(value, 0) < entered])
        if kernel.kind is ENTER_LOOP:
            loops.append((time, set()))
        for result in kernel.results:
            start[result], stop[result] = time, time + 1
    return start, stop
