"""The bytes that fusion keeps out of memory: a number, or a formula in symbolic sizes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from inspector.graph import dims
from inspector.graph.dims import Dim, Size, Symbolic
from inspector.graph.types import Tensor, Type, element_bits, leaves
from inspector.wording import format_bytes

_TYPICAL_SIZE = 256
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_MOST_TERMS = 3


class BytesSaved(NamedTuple):
    """A number of bytes, which may depend on symbolic sizes."""

    known: Size = 0
    is_exact: bool = True
    """False if a value of unknown size is left out."""

    def __str__(self) -> str:
        known = self.known
        amount = format_bytes(known) if isinstance(known, int) else f"{_formula(known)} bytes"
        if self.is_exact:
            return amount
        return f"at least {amount}" if known else "an unknown number of bytes"

    def times(self, count: int) -> BytesSaved:
        known = dims.multiply(self.known, count)
        assert isinstance(known, Size)
        return BytesSaved(known, self.is_exact)

    @property
    def estimate(self) -> int:
        """The bytes with a typical size for each symbol, for sorting."""
        sizes = dict.fromkeys(dims.symbols_in(self.known), _TYPICAL_SIZE)
        estimate = dims.substitute(self.known, sizes)
        return estimate if isinstance(estimate, int) else 0


def total(savings: Iterable[BytesSaved]) -> BytesSaved:
    known: Dim = 0
    is_exact = True
    for saving in savings:
        known, is_exact = dims.add(known, saving.known), is_exact and saving.is_exact
    assert isinstance(known, Size)
    return BytesSaved(known, is_exact)


@cache
def bytes_of(type_: Type) -> BytesSaved:
    def of_leaf(leaf: Tensor) -> BytesSaved:
        count = None if leaf.shape is None else dims.product(leaf.shape)
        size = dims.multiply(count, dims.ceil_div(element_bits(leaf.dtype), 8) or None)
        return BytesSaved(size) if isinstance(size, Size) else BytesSaved(0, is_exact=False)

    return total(of_leaf(leaf) for leaf in leaves(type_) if isinstance(leaf, Tensor))


def _formula(size: Symbolic) -> str:
    """`8·batch·length² + 1,024·batch`. The terms of lowest degree may be left out."""
    terms = []
    for monomial, coefficient in size.terms[:_MOST_TERMS]:
        powers = [
            f"{atom}{str(power).translate(_SUPERSCRIPTS)}" if power > 1 else f"{atom}"
            for atom, power in Counter(monomial).items()
        ]
        is_implied = coefficient == 1 and powers
        terms.append("·".join(powers if is_implied else [f"{coefficient:,}", *powers]))
    if len(size.terms) > _MOST_TERMS:
        terms.append("…")
    return " + ".join(terms).replace("+ -", "- ")
