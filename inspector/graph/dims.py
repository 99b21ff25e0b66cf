"""The size of one dimension, and arithmetic on sizes that may be symbolic or unknown."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TypeAlias


@dataclass(frozen=True, slots=True)
class Bounded:
    """A size known only at run time, at most `limit`: HLO's `<=128`."""

    limit: int

    def __str__(self) -> str:
        return f"<={self.limit}"


@dataclass(frozen=True, slots=True)
class Applied:
    """A size that no polynomial spells, such as `n // 2` or `max(n, m)`."""

    function: str
    arguments: tuple[Size, ...]

    def __str__(self) -> str:
        if self.function.isidentifier():
            return f"{self.function}({', '.join(map(str, self.arguments))})"
        terms = (f"({a})" if " " in str(a) else str(a) for a in self.arguments)
        return "(" + f" {self.function} ".join(terms) + ")"


Monomial: TypeAlias = tuple[str | Applied, ...]


@dataclass(frozen=True, slots=True)
class Symbolic:
    """A polynomial in named sizes, kept in normal form so that equal sizes compare equal."""

    terms: tuple[tuple[Monomial, int], ...]

    @property
    def name(self) -> str | None:
        """The variable's name, if this is one variable and nothing else."""
        match self.terms:
            case (((str(name),), 1),):
                return name
        return None

    def __str__(self) -> str:
        def text_of(monomial: Monomial, coefficient: int) -> str:
            leading = [] if coefficient == 1 and monomial else [str(coefficient)]
            return "*".join([*leading, *map(str, monomial)])

        return " + ".join(text_of(*term) for term in self.terms).replace("+ -", "- ")


Size: TypeAlias = int | Symbolic
Dim: TypeAlias = int | Symbolic | Bounded | None
"""None is a size that nothing is known about. Arithmetic on it, or on a bound, gives None."""

_LONGEST_SIZE = 240
_FUNCTIONS: dict[str, Callable[[int, int], int]] = {
    "//": int.__floordiv__,
    "%": int.__mod__,
    "min": min,
    "max": max,
}


def symbol(name: str) -> Symbolic:
    return Symbolic((((name,), 1),))


BATCH_SIZE = symbol("batch")
"""The size of a batch axis that is left open."""


def mentions_batch(dim: Dim) -> bool:
    return isinstance(dim, Symbolic) and "batch" in symbols_in(dim)


def checked_size(dim: Dim) -> Dim:
    """None for a size that is negative or absurd. Repeated products would grow without end."""
    if isinstance(dim, Symbolic):
        return dim if len(str(dim)) <= _LONGEST_SIZE else None
    return None if isinstance(dim, int) and not 0 <= dim < 1 << 63 else dim


def symbols_in(dim: Dim) -> Iterator[str]:
    """Yield each variable that `dim` mentions, perhaps more than once."""
    if isinstance(dim, Symbolic):
        for atom in (atom for monomial, _ in dim.terms for atom in monomial):
            if isinstance(atom, str):
                yield atom
            else:
                yield from (name for argument in atom.arguments for name in symbols_in(argument))


def format_dim(dim: Dim) -> str:
    return "?" if dim is None else str(dim)


def add(a: Dim, b: Dim) -> Dim:
    if isinstance(a, int) and isinstance(b, int):
        return a + b
    if not (isinstance(a, Size) and isinstance(b, Size)):
        return None
    return _normal([*_terms(a), *_terms(b)])


def subtract(a: Dim, b: Dim) -> Dim:
    return add(a, multiply(b, -1))


def multiply(a: Dim, b: Dim) -> Dim:
    if isinstance(a, int) and isinstance(b, int):
        return a * b
    if not (isinstance(a, Size) and isinstance(b, Size)):
        return None
    if a == 1 or b == 1:
        return b if a == 1 else a
    return _normal((m + n, c * d) for m, c in _terms(a) for n, d in _terms(b))


def total(dims: Iterable[Dim]) -> Dim:
    result: Dim = 0
    for dim in dims:
        result = add(result, dim)
    return result


def product(dims: Iterable[Dim]) -> Dim:
    result: Dim = 1
    for dim in dims:
        result = multiply(result, dim)
    return result


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def divide_down(a: Dim, b: Dim) -> Dim:
    return apply("//", a, b)


def divide_up(a: Dim, b: Dim) -> Dim:
    exact = divide_exactly(a, b)
    return divide_down(add(a, subtract(b, 1)), b) if exact is None else exact


def divide_exactly(a: Dim, b: Dim) -> Size | None:
    """Return `a / b` if `b` divides `a` whatever their variables are, else None."""
    if isinstance(a, int) and isinstance(b, int):
        return a // b if b and a % b == 0 else None
    if not (isinstance(a, Size) and isinstance(b, Size)) or b == 0:
        return None
    if b in (1, a):
        return a if b == 1 else 1
    # Long division. Terms are sorted by degree, so each round removes the leading one for good.
    quotient: list[tuple[Monomial, int]] = []
    remainder: Dim = a
    while isinstance(remainder, Size) and remainder != 0:
        term = _divide_term(_terms(remainder)[0], _terms(b)[0])
        if term is None:
            return None
        quotient.append(term)
        remainder = subtract(remainder, multiply(_normal([term]), b))
    return _normal(quotient)


def apply(function: str, a: Dim, b: Dim) -> Dim:
    """Apply `//`, `%`, `min` or `max`, simplifying where the answer is certain."""
    if not (isinstance(a, Size) and isinstance(b, Size)):
        return None
    if function in ("//", "%"):
        if b == 0:
            return None
        if (quotient := divide_exactly(a, b)) is not None:
            return quotient if function == "//" else 0
        if isinstance(a, Symbolic) and isinstance(b, int) and b > 0:
            remainder = dict(a.terms).get((), 0) % b  # `(2*n + 1) // 2` is `n`.
            if (quotient := divide_exactly(subtract(a, remainder), b)) is not None:
                return quotient if function == "//" else remainder
    elif (order := sign(subtract(a, b))) is not None:
        return a if (order < 0) == (function == "min") else b
    if isinstance(a, int) and isinstance(b, int):
        return _FUNCTIONS[function](a, b)
    return Symbolic((((Applied(function, (a, b)),), 1),))


def sign(dim: Dim) -> int | None:
    """-1, 0 or 1, if that holds whatever the variables are. Each is taken to be at least 1."""
    if not isinstance(dim, Symbolic):
        return (dim > 0) - (dim < 0) if isinstance(dim, int) else None
    if any(isinstance(atom, Applied) for monomial, _ in dim.terms for atom in monomial):
        return None
    at_one = sum(coefficient for _, coefficient in dim.terms)
    slopes = {coefficient > 0 for monomial, coefficient in dim.terms if monomial}
    return sign(at_one) if at_one and slopes == {at_one > 0} else None


def substitute(dim: Dim, sizes: Mapping[str, Dim]) -> Dim:
    if not isinstance(dim, Symbolic):
        return dim

    def of_atom(atom: str | Applied) -> Dim:
        if isinstance(atom, str):
            return sizes.get(atom, symbol(atom))
        return apply(atom.function, *(substitute(a, sizes) for a in atom.arguments))

    return total(product([c, *map(of_atom, monomial)]) for monomial, c in dim.terms)


def provably_differ(a: Dim, b: Dim) -> bool:
    return a != b and isinstance(difference := subtract(a, b), int) and difference != 0


def _terms(size: Size) -> tuple[tuple[Monomial, int], ...]:
    return (((), size),) if isinstance(size, int) else size.terms


def _divide_term(a: tuple[Monomial, int], b: tuple[Monomial, int]) -> tuple[Monomial, int] | None:
    atoms = list(a[0])
    for atom in b[0]:
        if atom not in atoms:
            return None
        atoms.remove(atom)
    return (tuple(atoms), a[1] // b[1]) if a[1] % b[1] == 0 else None


def _normal(terms: Iterable[tuple[Monomial, int]]) -> Size:
    summed: dict[Monomial, int] = {}
    for monomial, coefficient in terms:
        key = tuple(sorted(monomial, key=str))
        summed[key] = summed.get(key, 0) + coefficient
    kept = [term for term in summed.items() if term[1]]
    if not any(monomial for monomial, _ in kept):
        return summed.get((), 0)
    kept.sort(key=lambda term: (-len(term[0]), [str(atom) for atom in term[0]]))
    return Symbolic(tuple(kept))
