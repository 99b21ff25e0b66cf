"""What one device receives in one run, collective by collective."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from inspector.sharding.costs import CollectiveKind

Key = TypeVar("Key", bound=Hashable)


class LedgerEntry(NamedTuple):
    """One collective at one node."""

    node: int
    """The collective itself if the file has it, and otherwise the op that needs it."""
    kind: CollectiveKind
    bytes: int
    """What one device receives each time, by a ring algorithm."""
    executions: int
    axes: tuple[str, ...]
    """The mesh axes along which it runs. Empty if no mesh describes its groups."""
    group_size: int
    """The devices in each group. A permute has 2."""
    value: int
    """The value that is sent."""
    is_predicted: bool
    """The compiler will add it: the file does not have it."""

    @property
    def total(self) -> int:
        return self.bytes * self.executions


class Totals(NamedTuple):
    """What some entries add up to. A collective in a loop counts at each step."""

    executions: int
    bytes: int

    def as_json(self) -> dict[str, int]:
        return {"count": self.executions, "bytes": self.bytes}


def totals(entries: Sequence[LedgerEntry]) -> Totals:
    return Totals(sum(e.executions for e in entries), sum(e.total for e in entries))


def grouped(
    entries: Iterable[LedgerEntry], key: Callable[[LedgerEntry], Key]
) -> dict[Key, list[LedgerEntry]]:
    """The group with the most bytes first."""
    groups: dict[Key, list[LedgerEntry]] = {}
    for entry in entries:
        groups.setdefault(key(entry), []).append(entry)
    return dict(sorted(groups.items(), key=lambda item: -totals(item[1]).bytes))


class Ledger:
    """A module's traffic."""

    def __init__(self, entries: Iterable[LedgerEntry] = (), uncounted: Sequence[int] = ()) -> None:
        self.entries = sorted((e for e in entries if e.total), key=lambda entry: -entry.total)
        """The most bytes first."""
        self.uncounted = uncounted
        """The nodes that may move data, in amounts that are not known."""

    @cached_property
    def total(self) -> int:
        return sum(entry.total for entry in self.entries)

    @cached_property
    def by_kind(self) -> dict[CollectiveKind, list[LedgerEntry]]:
        return grouped(self.entries, lambda entry: entry.kind)

    def as_json(self) -> dict[str, Any]:
        by_kind = {kind.value: totals(same).as_json() for kind, same in self.by_kind.items()}
        return {"bytes": self.total, "by_kind": by_kind, "uncounted": len(self.uncounted)}
