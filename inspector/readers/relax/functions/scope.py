"""Which names and symbolic sizes can be seen at a point of a function."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from inspector.graph.ir import Problem
from inspector.readers.relax.terms import Term


class _Bindings(ChainMap[str, Term]):
    def get(self, name: str, default: Term = None) -> Term:
        """Three times as fast as the inherited method, which searches twice."""
        for block in self.maps:
            if name in block:
                return block[name]
        return default


class RelaxScope:
    """The names and symbolic sizes that a statement can see."""

    def __init__(self, outer: dict[str, Term]) -> None:
        self.names = _Bindings({}, outer)
        self.ended: dict[str, tuple[Term, str]] = {}
        """Names that have gone out of scope, each with the kind of block that bound it."""
        self.defined: set[str] = set()
        self.mentioned: list[str] = []
        """The symbols that the present statement has named."""
        self.problems: list[Problem] = []
        """Those of the present statement, which have no op or line yet."""
        self.undefined: dict[str, str] = {}
        """By symbol, the message that reports its use."""

    def report(self, code: str, message: str, help_: str = "") -> None:
        self.problems.append(Problem(code, message, help=help_))

    def check_symbols(self, symbols: Iterable[str], where: str = "") -> None:
        """Report the first use of each symbol that nothing has defined."""
        for name in symbols:
            if name not in self.defined and name not in self.undefined:
                self.undefined[name] = (
                    f"The symbolic size `{name}` is not defined{where}: it is not a whole "
                    "dimension of any parameter, nor of an earlier `R.match_cast`."
                )
                self.report(
                    "ill-formed",
                    self.undefined[name],
                    f'Add a parameter such as `sizes: R.Shape(["{name}"])`, or define `{name}` '
                    "with `R.match_cast`. `T.int64()` and `TypeVar` only declare it.",
                )

    def check_bound_here(self, outputs: Iterable[str]) -> None:
        for name in outputs:
            if name in self.names and name not in self.names.maps[0]:
                message = f"`R.output` lists `{name}`, which its block does not bind."
                self.report(
                    "ill-formed",
                    message,
                    f"Remove `{name}` from `R.output`. It is already visible outside the block.",
                )

    @contextmanager
    def block(self, kind: str, keeps_symbols: bool = False) -> Iterator[dict[str, Term]]:
        """The names that are still in the yielded table at the end, end with the block."""
        defined = self.defined
        self.defined = defined if keeps_symbols else set(defined)
        bound: dict[str, Term] = {}
        self.names = self.names.new_child(bound)
        yield bound
        self.names, self.defined = self.names.parents, defined
        self.ended |= {name: (term, kind) for name, term in bound.items()}
