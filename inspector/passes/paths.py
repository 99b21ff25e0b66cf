"""The paths of findings, which share their beginnings and are listed only when they are read."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import overload


class _Link:
    """The end of a path, which points to the rest of it."""

    __slots__ = ("before", "length", "origin", "value")

    def __init__(self, before: _Link | None, value: int) -> None:
        self.before, self.value = before, value
        self.length: int = before.length + 1 if before else 1
        self.origin: int = before.origin if before else value


class LinkedPath(Sequence[int]):
    """The values from an origin to an end. Its length, its origin and its last few are cheap."""

    def __init__(self, end: _Link) -> None:
        self._end = end

    def extended(self, values: Sequence[int]) -> LinkedPath:
        end = self._end
        for value in values:
            end = _Link(end, value)
        return LinkedPath(end)

    def __len__(self) -> int:
        return self._end.length

    def __reversed__(self) -> Iterator[int]:
        link: _Link | None = self._end
        while link is not None:
            yield link.value
            link = link.before

    def __iter__(self) -> Iterator[int]:
        return iter(self._from(0))

    @overload
    def __getitem__(self, index: int) -> int: ...
    @overload
    def __getitem__(self, index: slice) -> list[int]: ...
    def __getitem__(self, index: int | slice) -> int | list[int]:
        places = range(len(self))[index]
        if isinstance(places, int):
            return self._from(places)[0] if places else self._end.origin
        first = min(places, default=len(self))
        values = self._from(first)
        return [values[place - first] for place in places]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __repr__(self) -> str:
        return repr(list(self))

    def _from(self, place: int) -> list[int]:
        last_first = zip(range(len(self) - place), reversed(self), strict=False)
        return [value for _, value in last_first][::-1]


class PathTree:
    """The path to each value, given the value that its fact came from.

    A thousand findings down one chain then cost as much as the chain, not a thousand times that.
    """

    def __init__(self, predecessor: Callable[[int], int | None]) -> None:
        self._predecessor = predecessor
        self._links: dict[int, _Link] = {}

    def path_to(self, value: int) -> LinkedPath:
        """Where the predecessors go round a loop, the path has each value once."""
        new: dict[int, None] = {}
        source: int | None = value
        while source is not None and source not in self._links and source not in new:
            new[source] = None
            source = self._predecessor(source)
        end = None if source is None else self._links.get(source)
        for step in reversed(new):
            end = _Link(end, step)
            # A path round a loop starts at another value for each end, so it cannot be shared.
            if source not in new:
                self._links[step] = end
        assert end is not None
        return LinkedPath(end)
