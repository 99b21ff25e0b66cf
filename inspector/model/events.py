"""How the model notifies its views of changes, without Qt."""

from __future__ import annotations

from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class EventEmitter(Generic[T]):
    """Calls its listeners in the order in which they were connected."""

    def __init__(self) -> None:
        self._listeners: list[Callable[[T], object]] = []

    def connect(self, listener: Callable[[T], object]) -> None:
        self._listeners.append(listener)

    def emit(self, payload: T) -> None:
        for listener in self._listeners.copy():  # One that is connected meanwhile is not called.
            listener(payload)


class Observable(EventEmitter[T]):
    """A value that notifies its listeners of each assignment."""

    def __init__(self, value: T) -> None:
        super().__init__()
        self.value = value

    def set(self, value: T) -> None:
        self.value = value
        self.emit(value)

    def watch(self, listener: Callable[[T], object]) -> None:
        """Call `listener` with the value now, and with each later one."""
        self.connect(listener)
        listener(self.value)
