"""Runs a graph with rows replaced, moved and alone, until two runs disagree on a row."""

from __future__ import annotations

import math
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from inspector.running.comparison import EXACT, Tolerance, compare, compare_whole, is_float
from inspector.running.inputs import Recipe, Row, RowPool, recipes
from inspector.running.plan import (
    Array,
    CannotRunError,
    Observation,
    Probe,
    RowChange,
    RunError,
    RunOutcome,
    RunPlan,
    Witness,
)
from inspector.running.runtimes import open_runtime
from inspector.wording import listed

_SEEDS = range(3)
_USUAL_SIZES = (1, 2, 3, 4, 8, 16, 32)
"""Tried in turn on a graph that declares none, since it may have one built in all the same."""
_MOST_ROWS_TRIED = 4
_RARE = 0.01
_IN_PLACE = (RowChange.ONE_ROW, RowChange.OTHER_ROWS)
"""The changes after which a row that is compared is where it was."""

Values = list["Array | None"]


class _Trial(NamedTuple):
    change: RowChange
    before: Sequence[Row]
    after: Sequence[Row]
    changed_row: int | None = None


def observations(plan: RunPlan) -> Iterator[Observation]:
    """Yield the result; and for a witness, then the same with the first value to differ."""
    try:
        with np.errstate(all="ignore"):
            yield from _Experiment(plan).run()
    except CannotRunError as error:
        yield Observation(RunOutcome.NOT_RUN, reason=str(error), needs_data=error.needs_data)
    except MemoryError:
        yield Observation(RunOutcome.NOT_RUN, reason="there is not enough memory")


class _Experiment:
    def __init__(self, plan: RunPlan) -> None:
        self._plan = plan
        self._runtimes = {p.batch_size: open_runtime(p, plan.inputs) for p in plan.programs}
        self._own = self._runtimes[plan.programs[0].batch_size]
        self._run_count = 0
        self._sizes_run: set[int] = set()
        self._remarks: list[str] = []
        self._inputs_matter = False
        self._base_size, self._recipe = self._first_working()
        self._pool = self._new_pool(self._recipe, 0, self._base_size)
        self._outputs: dict[tuple[Row, ...], Values] = {}

    def run(self) -> Iterator[Observation]:
        failure = None
        for seed in _SEEDS:
            if not self._start_round(seed):
                continue
            for trial in self._trials():
                try:
                    witness = self._witness(trial)
                except _RefusedBatchError as error:
                    # At the size that is known to run, a refusal can only be about the data.
                    failure = failure or (error if error.size != self._base_size else None)
                    continue
                if witness and (yield from self._report(trial, witness)):
                    return
            if failure:
                yield self._failure(failure)
                return
        if not self._inputs_matter:
            raise CannotRunError("no output changed with the rows that were tried", needs_data=True)
        yield self._observation(RunOutcome.INDEPENDENT)

    # Finding inputs and batch sizes that run.

    def _first_working(self) -> tuple[int, Recipe]:
        """A batch size and a recipe with which the graph runs and gives numbers."""
        plan, reasons = self._plan, []
        for recipe in recipes(plan):
            for size in [plan.declared_size] if plan.declared_size else _USUAL_SIZES:
                pool = RowPool(plan, recipe, 0, size)
                try:
                    outputs = self._run(pool, [pool.row(number) for number in range(size)])
                except _RefusedBatchError as error:
                    reasons.append(f'{self._own.title} rejects the inputs: "{error}"')
                    continue
                if not any(map(_has_nan, outputs)):
                    return size, recipe
                reasons.insert(0, "its outputs are not numbers (NaN) on the inputs that were tried")
                break
        raise CannotRunError(reasons[0], needs_data=len(plan.given) < len(plan.inputs))

    def _batch_sizes(self, base_size: int) -> list[int]:
        """The sizes at which rows can meet. A new one is the size of no axis of an input."""
        if None in self._runtimes:
            taken = {base_size, *(size for spec in self._plan.inputs for size in spec.shape)}
            sizes = [base_size, next((size for size in (3, 5, 7) if size not in taken), 11)]
        else:
            sizes = [size for size in self._runtimes if size]
        return [size for size in sizes if size > 1]

    def _new_pool(self, recipe: Recipe, seed: int, base_size: int) -> RowPool:
        size = math.ceil(max(self._batch_sizes(base_size)) / base_size) * base_size
        return RowPool(self._plan, recipe, seed, size)

    def _start_round(self, seed: int) -> bool:
        """Make new rows. False unless all of them run, so that no failure is the data's fault."""
        size, largest = self._base_size, max(self._batch_sizes(self._base_size))
        pool = self._pool = self._new_pool(self._recipe, seed, size) if seed else self._pool
        self._outputs.clear()
        chunks = [range(start, start + size) for start in range(0, largest, size)]
        try:
            for chunk in chunks:
                self._outputs_of([pool.row(number) for number in chunk])
            rows = [pool.row(number) for number in chunks[0]]
            first, again = self._outputs_of(rows), self._run(pool, rows)
        except _RefusedBatchError:
            return False
        if _any_differ(first, again, self._tolerance(RowChange.ORDER)):
            raise CannotRunError("two runs on the same inputs differ, as they do with dropout")
        if skipped := [str(index) for index, value in enumerate(first) if value is None]:
            self._remarks.append(
                f"Only tensors are compared, so output {listed(skipped)} was skipped."
            )
        return True

    def _run(self, pool: RowPool, rows: Sequence[Row], probes: Sequence[Probe] = ()) -> Values:
        runtime = self._runtimes.get(len(rows), self._own)
        try:
            values = runtime.run(pool.batch(rows), probes)
        except RunError as error:
            raise _RefusedBatchError(error, rows) from error
        self._run_count += 1
        self._sizes_run.add(len(rows))
        return values

    def _outputs_of(self, rows: Sequence[Row]) -> Values:
        if (key := tuple(rows)) not in self._outputs:
            self._outputs[key] = self._run(self._pool, rows)
        return self._outputs[key]

    # Trials.

    def _trials(self) -> Iterator[_Trial]:
        """Yield the trials whose witnesses are easiest to believe first."""
        pool, sizes = self._pool, self._batch_sizes(self._base_size)
        for size in sizes:
            rows = [pool.row(number) for number in range(size)]
            spares = [pool.spare_row(number) for number in range(size)]
            places = sorted({*range(size)[: _MOST_ROWS_TRIED - 1], size - 1})
            if not self._rows_run(spares):
                continue
            for at in places:
                yield _Trial(RowChange.ONE_ROW, rows, [*rows[:at], spares[at], *rows[at + 1 :]], at)
            yield _Trial(RowChange.OTHER_ROWS, rows, [*spares[:-1], rows[-1]])
        for size in sizes:
            rows = [pool.row(number) for number in range(size)]
            yield _Trial(RowChange.ORDER, rows, [rows[-1], *rows[:-1]])
        rows = [pool.row(number) for number in range(max(sizes))]
        smaller = {1, *sizes} if None in self._runtimes else set(filter(None, self._runtimes))
        for size in sorted(smaller - {len(rows)}):
            for start in range(len(rows) - size + 1)[:_MOST_ROWS_TRIED]:
                yield _Trial(RowChange.SIZE, rows, rows[start : start + size])

    def _rows_run(self, rows: Sequence[Row]) -> bool:
        """Whether each of these rows runs in a batch of the size that is known to."""
        size = self._base_size
        try:
            for start in range(0, len(rows), size):
                self._outputs_of([rows[at % len(rows)] for at in range(start, start + size)])
        except _RefusedBatchError:
            return False
        return True

    def _tolerance(self, change: RowChange) -> Tolerance:
        """A row that stays in its place goes through the same code, so it hardly rounds apart."""
        error = math.sqrt(self._plan.precision)
        return Tolerance(error / 8) if change in _IN_PLACE else Tolerance(error, error / 32)

    def _witness(self, trial: _Trial) -> Witness | None:
        before, after = self._outputs_of(trial.before), self._outputs_of(trial.after)
        if trial.change is RowChange.ONE_ROW:
            self._inputs_matter = self._inputs_matter or _any_differ(before, after, EXACT)
        batches, tolerance = (trial.before, trial.after), self._tolerance(trial.change)
        for index, (spec, a, b) in enumerate(zip(self._plan.outputs, before, after, strict=False)):
            if a is None or b is None:
                continue
            if difference := compare((a, b), batches, spec.layout, tolerance):
                sizes, inputs = (len(trial.before), len(trial.after)), self._pool.batched
                return Witness(trial.change, sizes, trial.changed_row, inputs, index, difference)
        return None

    # Reporting.

    def _report(self, trial: _Trial, witness: Witness) -> Generator[Observation, None, bool]:
        """Yield the witness, and then its details. False if it turns out to be rounding."""
        trial, witness = self._with_one_input(trial, witness)
        stays = trial.change in _IN_PLACE
        if stays:  # Watching every value may take more time or memory than there is.
            yield replace(self._observation(RunOutcome.MIXED), witness=witness)
        first, is_rounding = self._first_to_differ(trial, witness.output)
        if is_rounding and not stays:
            name = self._plan.probes[first or 0].name
            self._remarks.append(f"Rounding differences alone changed some elements of `{name}`.")
            return False
        yield replace(
            self._observation(RunOutcome.MIXED), witness=witness._replace(first_probe=first)
        )
        return True

    def _with_one_input(self, trial: _Trial, witness: Witness) -> tuple[_Trial, Witness]:
        """The same trial with only one input's row replaced, if that is enough."""
        at, batched = trial.changed_row, self._pool.batched
        if at is None or len(batched) == 1:
            return trial, witness
        old, new = trial.before[at], trial.after[at]
        for column, index in enumerate(batched):
            row = (*old[:column], new[column], *old[column + 1 :])
            narrower = trial._replace(after=[*trial.before[:at], row, *trial.before[at + 1 :]])
            with suppress(_RefusedBatchError):
                if found := self._witness(narrower):
                    return narrower, found._replace(changed_inputs=[index])
        return trial, witness

    def _first_to_differ(self, trial: _Trial, output: int) -> tuple[int | None, bool]:
        """The first probe behind an output to differ, and whether only rounding makes it so."""
        probes, batches = self._plan.probes, (trial.before, trial.after)
        watched = _ancestors(probes, self._plan.outputs[output].reads)
        runtimes = [self._runtimes.get(len(rows), self._own) for rows in batches]
        if not watched or any(runtime is not self._own for runtime in runtimes):
            return None, False
        try:
            runs = [self._run(self._pool, rows, [probes[i] for i in watched]) for rows in batches]
        except _RefusedBatchError:
            return None, False
        rounded: set[int] = set()
        for index, a, b in zip(watched, *runs, strict=True):
            if a is None or b is None:
                continue
            probe = probes[index]
            if difference := compare((a, b), batches, probe.layout, self._tolerance(trial.change)):
                # A tie that an argmax breaks the other way, or a quantiser's step.
                is_step = not is_float(a) or difference.share < _RARE
                is_near = difference.amount is not None and not rounded.isdisjoint(probe.reads)
                return index, is_step and is_near
            if compare((a, b), batches, probe.layout, EXACT):
                rounded.add(index)
        return None, False

    def _failure(self, error: _RefusedBatchError) -> Observation:
        return replace(
            self._observation(RunOutcome.FAILS),
            reason=str(error),
            failed_at=error.at,
            sizes=(self._base_size, error.size),
        )

    def _observation(self, outcome: RunOutcome) -> Observation:
        return Observation(
            outcome,
            self._own.title,
            sizes=sorted(self._sizes_run),
            run_count=self._run_count,
            remarks=list(dict.fromkeys(self._remarks)),
        )


class _RefusedBatchError(RunError):
    def __init__(self, error: RunError, rows: Sequence[Row]) -> None:
        super().__init__(str(error), error.at)
        self.size = len(rows)


def _ancestors(probes: Sequence[Probe], reads: Sequence[int]) -> list[int]:
    """These probes and all that they are computed from, in the graph's order."""
    found, pending = set(reads), list(reads)
    while pending:
        fresh = set(probes[pending.pop()].reads) - found
        found |= fresh
        pending += fresh
    return sorted(found)


def _has_nan(value: Array | None) -> bool:
    return value is not None and is_float(value) and bool(np.isnan(value).any())


def _any_differ(first: Values, second: Values, tolerance: Tolerance) -> bool:
    pairs = ((a, b) for a, b in zip(first, second, strict=True) if a is not None and b is not None)
    return any(compare_whole(a, b, tolerance) for a, b in pairs)
