"""The text that is shown for a binary file."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Generic, TypeVar

from inspector.wording import printable

Part = TypeVar("Part")


class LazyListing(ABC, Generic[Part]):
    """Lines are numbered at once, but formatted only when shown: a command quotes very few."""

    def __init__(self) -> None:
        self.lines: list[str | Part] = []

    @abstractmethod
    def format(self, part: Part) -> str:
        """The line for a part of the file, such as a node."""

    def add(self, line: str | Part) -> int:
        """Add a line at the end, and return its number."""
        self.lines.append(line)
        return len(self.lines)

    def line(self, number: int) -> str:
        """A line, counted from 1. A name that holds a line break does not start a new one."""
        line = self.lines[number - 1] if number <= len(self.lines) else ""
        return printable(line if isinstance(line, str) else self.format(line))

    def text(self) -> str:
        return "".join([f"{self.line(number)}\n" for number in range(1, len(self.lines) + 1)])
