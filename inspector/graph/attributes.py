"""An op's attributes, parsed when first asked for."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

Number: TypeAlias = bool | int | float | complex

MAX_LITERAL_ELEMENTS = 1 << 22
"""A constant with more elements than this is never expanded, unless it is a splat."""


class Attributes(Mapping[str, Any]):
    """Maps the fields of the op's definition to typed values; `written` has the file's words.

    A reader gives the same object to all ops of one opcode whose attributes read the same, and it
    hashes by identity, so that whatever follows from attributes can be cached cheaply.

    An attribute that is absent or malformed is left out: decoding never raises.
    """

    __hash__ = object.__hash__

    def __init__(
        self,
        split: Callable[[], Mapping[str, str]],
        decode: Callable[[Mapping[str, str]], Mapping[str, Any]],
    ) -> None:
        self._split = split
        self._decode = decode
        self.meaning: Hashable = object()
        """A key that is also equal for those that differ only in which function they call."""

    @classmethod
    def of(cls, written: Mapping[str, str] | None = None, /, **canonical: Any) -> Attributes:
        """Attributes that are already parsed."""
        return cls(lambda: written or {}, lambda _: canonical)

    def with_canonical(self, canonical: Mapping[str, Any]) -> Attributes:
        """The same written attributes, with another meaning."""
        attributes = Attributes(self._split, lambda _: canonical)
        attributes._canonical = canonical  # So that the text is not formatted until it is shown.
        return attributes

    @cached_property
    def written(self) -> Mapping[str, str]:
        """Each attribute's name and text as in the file, without the op's source location."""
        return self._split()

    @cached_property
    def _canonical(self) -> Mapping[str, Any]:
        return self._decode(self.written)

    def __getitem__(self, name: str) -> Any:
        return self._canonical[name]

    def get(self, name: str, default: Any = None) -> Any:
        """Faster than `Mapping`'s, which raises and catches an exception for a missing name."""
        return self._canonical.get(name, default)

    def __contains__(self, name: object) -> bool:
        return name in self._canonical

    def __iter__(self) -> Iterator[str]:
        return iter(self._canonical)

    def __len__(self) -> int:
        return len(self._canonical)

    def __eq__(self, other: object) -> bool:
        return self is other


NO_ATTRIBUTES = Attributes.of()


class Literal:
    """A constant's contents. `text` is short enough for a label: `0.5`, `{1, 2, 3, …}`."""

    def __init__(
        self,
        text: str,
        load: Callable[[], Sequence[Number] | None],
        count: int | None = None,
        strings: Sequence[str] = (),
    ) -> None:
        self.text = text
        self.strings = strings
        """The elements of a tensor of strings."""
        self.count = count
        """How many elements the file lists, if it lists them one by one and they are few."""
        self._load = load

    @cached_property
    def elements(self) -> Sequence[Number] | None:
        """In row-major order; just one for a splat. None if elided, too large or malformed."""
        return self._load()


@dataclass(frozen=True, slots=True)
class WindowDimension:
    """One dimension of a convolution's or a pooling's window."""

    size: int = 1
    stride: int = 1
    low: int = 0
    high: int = 0
    base_dilation: int = 1
    window_dilation: int = 1
    reversed: bool = False
