"""Indexes propagation's history, to say where each dimension's axes came from."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from inspector.passes.sharding.propagation.base import UpdateEvent
from inspector.passes.sharding.propagation.step import DimUpdate

_Change = tuple[int, DimUpdate]
"""An event's place in the history, and one of its updates."""


class AxisCause(NamedTuple):
    """How one dimension of one slot got its axes."""

    slot: int
    dim: int
    origin: int
    """The slot whose annotation they come from."""
    event: UpdateEvent | None = None
    previous: AxisCause | None = None
    """Where they were taken from. None, as is `event`, at the annotation itself."""

    def chain(self) -> list[AxisCause]:
        """The causes from the annotation to this one."""
        chain = [self]
        while (previous := chain[-1].previous) is not None:
            chain.append(previous)
        return chain[::-1]


class AxisCauses:
    """The causes of the dimensions that propagation changed, each traced when it is asked for."""

    def __init__(self, history: Sequence[UpdateEvent]) -> None:
        self._history = history
        self._traced: dict[_Change, AxisCause] = {}
        self.times: dict[int, list[int]] = {}
        """By slot that has changed, the places of its events in the history."""
        for time, event in enumerate(history):
            self.times.setdefault(event.site.slots[event.tensor], []).append(time)

    def of(self, slot: int, dim: int) -> AxisCause:
        """The latest cause."""
        change = self._last_change(slot, dim, len(self._history))
        return self._trace(change) if change else AxisCause(slot, dim, slot)

    def first(self, slot: int) -> AxisCause:
        time = self.times[slot][0]
        return self._trace((time, self._history[time].updates[0]))

    def _last_change(self, slot: int, dim: int, before: int) -> _Change | None:
        for time in reversed(self.times.get(slot, ())):
            for update in reversed(self._history[time].updates if time < before else ()):
                if update.dim == dim:
                    return time, update
        return None

    def _trace(self, last: _Change) -> AxisCause:
        """Walk back to an annotation or to a cause that is known, and then forwards again."""
        untraced: list[_Change] = []
        change: _Change | None = last
        while change and change not in self._traced:
            untraced.append(change)
            time, (_, source, dim) = change
            slot = self._history[time].site.slots[source]
            change = self._last_change(slot, dim, time)
        cause = self._traced[change] if change else AxisCause(slot, dim, slot)
        for time, update in reversed(untraced):
            event = self._history[time]
            slot = event.site.slots[event.tensor]
            cause = AxisCause(slot, update.dim, cause.origin, event, cause)
            self._traced[time, update] = cause
        return cause
