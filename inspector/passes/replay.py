"""A result as a sequence of steps, in the order in which the pass worked. It knows no pass.

The steps are those of `Result.trace`, then one for each value that is coloured although the pass
never reached it. A rejected propagation is shown once both of its ends have their final facts. The
findings that no step has shown come next, and last the whole result.
"""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum, auto
from functools import cached_property
from itertools import compress
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inspector.passes.exhibits import Category, Group, Tiles, Tone
from inspector.passes.findings import Finding, Rejection, Severity, Step
from inspector.passes.result import Appearance, Result
from inspector.wording import counted, listed

NOT_REACHED = -1
Flags = NDArray[np.bool_]
_Ints = NDArray[np.int64]


class ReplayStep(NamedTuple):
    """What one step shows."""

    message: str
    node: int | None = None
    value: int | None = None
    path: Sequence[int] = ()
    """The values at the ends of the edge that it highlights."""
    finding: int | None = None
    severity: Severity | None = None
    """Of a conflict. A rejected propagation counts as a warning."""
    through: int | None = None
    """The node whose rule decided it, if that is not `node`."""
    resultless_nodes: Sequence[int] = ()
    """The nodes without a result that it goes through."""


class _ReplayStepKind(Enum):
    FACT = auto()
    FINDING = auto()
    REJECTION = auto()


class ReplayTimeline:
    """The steps of a replay. A position is the number of steps taken, from 0 to `length`."""

    def __init__(self, result: Result) -> None:
        self.result = result
        self._colours = np.array(result.colours, dtype=np.int64)
        reached = np.array(result.trace(), dtype=np.int64)
        self._reached_count = len(reached)
        self._trace = np.append(reached, self._coloured_but_unreached(reached))
        self.intermediate_appearances = result.intermediate_appearances()
        self._last_steps = self._latest_steps(len(self._trace))
        self._last_step: list[int] = self._last_steps.tolist()
        self._finding_of_step = self._findings_of_steps()
        """By step of the trace, the finding whose message it already gives."""
        self._finding_of_rejection = self._findings_of_rejections()
        self._steps = self._order()
        self.length = len(self._steps) + 1
        self._positions = self._positions_of(_ReplayStepKind.FACT, len(self._trace))
        """By step of the trace."""
        self._finding_positions = self._positions_of(_ReplayStepKind.FINDING, len(result.findings))
        self._finding_positions[list(self._finding_of_step.values())] = self._positions[
            list(self._finding_of_step)
        ]
        self._rejection_positions = self._positions_of(
            _ReplayStepKind.REJECTION, len(result.rejected)
        )
        self._rejection_positions[list(self._finding_of_rejection)] = self._finding_positions[
            list(self._finding_of_rejection.values())
        ]
        self.conflicts = [
            position
            for position, (_, kind, index) in enumerate(self._steps, 1)
            if self._severity(kind, index) in (Severity.ERROR, Severity.WARNING)
        ]
        """The positions of the errors, the warnings and the rejected propagations."""
        extra = (intermediate.category for intermediate in self.intermediate_appearances.values())
        self.categories = [*result.categories, *{c: 0 for c in extra if c not in result.categories}]
        self.step_colours: _Ints = self._colours[self._trace]
        numbers = {category: number for number, category in enumerate(self.categories)}
        self.step_colours[list(self.intermediate_appearances)] = [
            numbers[intermediate.category]
            for intermediate in self.intermediate_appearances.values()
        ]

    def position_after(self, value: int) -> int | None:
        """The position at which a value gets its final fact, if any step gives it one."""
        step = self._last_step[value]
        return None if step == NOT_REACHED else int(self._positions[step])

    def step(self, position: int) -> ReplayStep:
        result = self.result
        if position <= 0:
            return ReplayStep("The pass has not started yet.")
        if position >= self.length:
            return ReplayStep(f"{self._closing_message()} {result.headline()}")
        _, kind, index = self._steps[position - 1]
        severity = self._severity(kind, index)
        if kind is _ReplayStepKind.FACT:
            step = self._step_at(index)
            value, source, through = step.value, step.source, step.through
            path = [value] if source is None else [source, *self._first_output(through), value]
            node, finding = result.graph.producer[value], self._finding_of_step.get(index)
            passed = () if source is None else result.resultless_nodes(source)
            resultless_nodes = [one for one in result.resultless_nodes(value) if one not in passed]
            return ReplayStep(
                step.message, node, value, path, finding, severity, through, resultless_nodes
            )
        if kind is _ReplayStepKind.FINDING:
            found = result.findings[index]
            ends = [*found.path[-2:], *found.other_path[-2:], *self._first_output(found.node)]
            return ReplayStep(found.message, found.node, found.value, ends, index, severity)
        rejection = result.rejected[index]
        ends = [rejection.source, *self._first_output(rejection.target)]
        return ReplayStep(result.explain(rejection), rejection.target, None, ends, None, severity)

    def partial_result(self, position: int) -> PartialResult | None:
        """What is known at a position. None at the end, where the whole result applies."""
        if position >= self.length:
            return None
        taken = int(np.searchsorted(self._positions, position, side="right"))
        findings = list(compress(self.result.findings, self.findings_shown(position)))
        rejected = list(compress(self.result.rejected, self.rejections_shown(position)))
        return PartialResult(self, self._latest_steps(taken), findings, rejected)

    def findings_shown(self, position: int) -> Flags:
        """By finding, whether the replay has reached it."""
        return self._finding_positions <= position

    def rejections_shown(self, position: int) -> Flags:
        """By rejected propagation, whether the replay has reached it."""
        return self._rejection_positions <= position

    def is_group_complete(self, group: int, position: int) -> bool:
        """Whether one of the result's groups has all of its ops."""
        return position >= self._group_positions[group]

    def is_known(self, node: int, position: int) -> bool:
        """Whether the replay has shown all that the result says of a node."""
        outputs = self.result.graph.outputs[node]
        is_reached = not outputs or any(self._last_step[value] != NOT_REACHED for value in outputs)
        group = self._group_of.get(node)
        is_whole = group is None or self.is_group_complete(group, position)
        return position >= self.length or (
            is_reached and is_whole and self.is_settled(node, position)
        )

    def is_settled(self, node: int, position: int) -> bool:
        """Whether a node and its inputs have their last facts."""
        step = self._settling_step(node, self.result.graph.inputs[node])
        return position > 0 if step == NOT_REACHED else position >= int(self._positions[step])

    def _coloured_but_unreached(self, reached: _Ints) -> _Ints:
        is_plain = np.array([c.tone is Tone.NEUTRAL for c in self.result.categories], dtype=bool)
        is_left = ~is_plain[self._colours]
        is_left[reached] = False
        return np.flatnonzero(is_left)

    def _step_at(self, index: int) -> Step:
        if index < self._reached_count:
            return self.result.step_at(index)
        value = int(self._trace[index])
        return Step(value, self.result.describe(value))

    @cached_property
    def _group_positions(self) -> list[int]:
        """By group, when its last value takes its colour. A region of the file is always there."""
        outputs, colours = self.result.graph.outputs, self.result.colours

        def position(group: Group) -> int:
            values = (value for node in group.nodes for value in outputs[node])
            own = (value for value in values if colours[value] == group.category)
            return max((self.position_after(value) or 0 for value in own), default=0)

        return list(map(position, self.result.groups()))

    @cached_property
    def _group_of(self) -> dict[int, int]:
        groups = enumerate(self.result.groups())
        return {node: index for index, group in groups for node in group.nodes}

    def _latest_steps(self, taken: int) -> _Ints:
        """By value, its latest step among the first `taken` steps of the trace."""
        latest = np.full(len(self.result.graph.types), NOT_REACHED)
        np.maximum.at(latest, self._trace[:taken], np.arange(taken))
        return latest

    def _settling_step(self, node: int, inputs: Sequence[int]) -> int:
        """The step of the trace after which nothing changes at a node or in those of its inputs."""
        values = (*inputs, *self.result.graph.outputs[node])
        return max((self._last_step[value] for value in values), default=NOT_REACHED)

    def _findings_of_steps(self) -> dict[int, int]:
        result, finding_of_step = self.result, dict[int, int]()
        for index, finding in enumerate(result.findings):
            outputs = () if finding.node is None else result.graph.outputs[finding.node]
            for value in (*outputs, *finding.path[-2:]):
                step, tone = self._last_step[value], result.categories[result.colours[value]].tone
                could_match = tone in (Tone.FAULT, Tone.UNKNOWN) and step != NOT_REACHED
                if could_match and self._step_at(step).message in finding.message:
                    finding_of_step.setdefault(step, index)
                    break
        return finding_of_step

    def _findings_of_rejections(self) -> dict[int, int]:
        """By rejection, the finding that says the same, so that it needs no step of its own."""
        serious = enumerate(f for f in self.result.findings if f.severity is not Severity.NOTE)
        at_node = {finding.node: index for index, finding in reversed(list(serious))}
        of_value = {int(self._trace[step]): index for step, index in self._finding_of_step.items()}
        found = (at_node.get(r.target, of_value.get(r.source)) for r in self.result.rejected)
        return {index: finding for index, finding in enumerate(found) if finding is not None}

    def _order(self) -> list[tuple[int, _ReplayStepKind, int]]:
        """For each step: the step of the trace that it goes with, its kind, and its index."""
        covered = set(self._finding_of_step.values())
        steps = [(index, _ReplayStepKind.FACT, index) for index in range(len(self._trace))]
        steps += [
            (
                self._settling_step(rejection.target, [rejection.source]),
                _ReplayStepKind.REJECTION,
                index,
            )
            for index, rejection in enumerate(self.result.rejected)
            if index not in self._finding_of_rejection
        ]
        remaining = (index for index in range(len(self.result.findings)) if index not in covered)
        steps += [(len(self._trace), _ReplayStepKind.FINDING, index) for index in remaining]
        return sorted(steps, key=itemgetter(0))

    def _positions_of(self, kind: _ReplayStepKind, count: int) -> _Ints:
        positions = [0] * count
        for position, (_, own, index) in enumerate(self._steps, 1):
            if own is kind:
                positions[index] = position
        return np.array(positions, dtype=np.int64)

    def _severity(self, kind: _ReplayStepKind, index: int) -> Severity | None:
        if kind is _ReplayStepKind.REJECTION:
            return Severity.WARNING
        finding = index if kind is _ReplayStepKind.FINDING else self._finding_of_step.get(index)
        return None if finding is None else self.result.findings[finding].severity

    def _first_output(self, node: int | None) -> Sequence[int]:
        return () if node is None else self.result.graph.outputs[node][:1]

    def _closing_message(self) -> str:
        colours = self._colours[self._last_steps == NOT_REACHED]
        labels = dict.fromkeys(self.result.categories[c].label for c in np.unique(colours))
        count = counted(len(colours), "other value")
        rest = f"The pass is done, and leaves {count} as {listed([f'“{w}”' for w in labels])}."
        return rest if labels else "The pass is done."


class PartialResult:
    """What is known part of the way through a replay. It stands in for a `Result` in colouring."""

    def __init__(
        self,
        timeline: ReplayTimeline,
        latest: _Ints,
        findings: list[Finding],
        rejected: list[Rejection],
    ) -> None:
        self._result = timeline.result
        self._intermediates = timeline.intermediate_appearances
        self._latest_steps = latest
        self.categories: Sequence[Category] = timeline.categories
        self.colours: _Ints = np.append(timeline.step_colours, NOT_REACHED)[latest]
        """By value; `NOT_REACHED` for one that no step has reached."""
        self.findings = findings
        self.rejected = rejected

    def badge(self, value: int) -> str:
        intermediate = self._intermediate(value)
        return intermediate.badge if intermediate else self._result.badge(value)

    def thumbnail(self, value: int) -> Tiles | None:
        intermediate = self._intermediate(value)
        return intermediate.thumbnail if intermediate else self._result.thumbnail(value)

    def marked_axis(self, value: int) -> int | None:
        return None if self._intermediate(value) else self._result.marked_axis(value)

    def _intermediate(self, value: int) -> Appearance | None:
        return self._intermediates.get(int(self._latest_steps[value]))
