"""The edits that rebatching makes to a text, at the spans that its reader gives."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import count
from typing import ClassVar, NamedTuple, TypeAlias

from inspector.graph.dims import Dim
from inspector.graph.ir import Function, Module, Op, Value
from inspector.graph.order import nested_ops
from inspector.graph.types import Tensor, Tuple, Type, leaves
from inspector.readers.spans import Definition, SizeSpan, SourceSpans, Span
from inspector.rewrite.text.uses import Use

Shapes: TypeAlias = Mapping[Value, Sequence[Sequence[Dim]]]
"""For each value that changes size, the new shape of each of its leaves."""
Rewrite: TypeAlias = Callable[[Sequence[str]], Sequence[str]]
"""Maps a constant's elements, as written, to its new ones."""


class NewOp(NamedTuple):
    """An op to insert. It reads the one before it."""

    kind: str
    """`reshape`, `broadcast`, `constant`, or a `slice` from the origin."""
    type: Tensor
    numbers: Sequence[int] = ()
    """A broadcast's dimensions, or a constant's elements."""


def sizes_of(type_: Type) -> list[int]:
    shape = () if isinstance(type_, Tuple) else type_.shape or ()
    return [size for size in shape if isinstance(size, int)]


def nested(words: Sequence[str], sizes: Sequence[int], brackets: str) -> str:
    """Row-major elements, with a pair of brackets for each axis."""
    for size in reversed(sizes):
        rows = (words[start : start + size] for start in range(0, len(words), size))
        words = [brackets[0] + ", ".join(row) + brackets[1] for row in rows]
    return words[0]


class TextEditor(ABC):
    """Collects edits to a module's text. Positions are always those of the text as it was read."""

    NAME_SEPARATOR: ClassVar[str]
    SPANS: ClassVar[type[SourceSpans]]

    def __init__(self, text: str, module: Module) -> None:
        self._text = text
        self._spans = self.SPANS(text, module)
        self._edits: dict[Span, str] = {}
        self._numbers: defaultdict[str, Iterator[int]] = defaultdict(lambda: count(1))
        """By stem, the numbers that no new name has tried yet."""

    def edited(self) -> str:
        pieces: list[str] = []
        position = 0
        for (start, end), text in sorted(self._edits.items()):
            if start >= position:  # Else it is inside something that was replaced whole.
                pieces += (self._text[position:start], text)
                position = end
        return "".join([*pieces, self._text[position:]])

    def retype_op(self, op: Op, shapes: Shapes) -> None:
        if any(value in shapes for value in (*op.results, *op.operands)):
            self._resize(self._spans.op_sizes(op), shapes)

    def retype_function(self, function: Function, shapes: Shapes) -> None:
        parameters = () if function.is_region else (op.results[0] for op in function.parameters)
        if any(value in shapes for value in (*parameters, *function.results)):
            self._resize(self._spans.function_sizes(function), shapes)

    def set_element(self, op: Op, name: str, axis: int, number: int) -> None:
        self._edits[self._spans.element(op, name, axis)] = str(number)

    def set_number(self, op: Op, name: str, number: int) -> None:
        self._edits[self._spans.attribute(op, name)] = str(number)

    def set_operand(self, use: Use, name: str) -> None:
        self._edits[self._spans.operand(*use)] = name

    def set_callee(self, call: Op, body: int, name: str) -> None:
        self._edits[self._spans.callee(call, body)] = name

    @abstractmethod
    def set_literal(self, op: Op, sizes: Sequence[int], rewrite: Rewrite) -> None:
        """Change the elements of a constant that now has these sizes."""

    @abstractmethod
    def clone_function(self, function: Function) -> str:
        """Return the clone's name."""

    @abstractmethod
    def clone_op(self, op: Op) -> list[str]:
        """Return the names of the clone's results."""

    @abstractmethod
    def insert_before(self, use: Use, ops: Sequence[NewOp]) -> None:
        """Pass the value through these ops on its way to this use."""

    def _resize(self, sizes: Iterable[SizeSpan], shapes: Shapes) -> None:
        for value, leaf, axis, span in sizes:
            if value in shapes:
                old, new = (leaves(value.type)[leaf].shape or ())[axis], shapes[value][leaf][axis]
                if new != old:
                    self._edits[span] = str(new)

    def _insert(self, position: int, text: str) -> None:
        self._edits[position, position] = self._edits.get((position, position), "") + text

    def _insert_above(self, position: int, statement: str) -> None:
        """Insert before the statement that starts at `position`, and as far indented."""
        before = self._text[self._text.rfind("\n", 0, position) + 1 : position]
        self._insert(position, f"{statement}\n{before if before.isspace() else ''}")

    def _renamed(self, definition: Definition, name: str) -> str:
        whole, old = definition
        return self._text[whole[0] : old[0]] + name + self._text[old[1] : whole[1]]

    def _fresh(self, name: str) -> str:
        stem = f"v{name}" if name[0].isdigit() else name
        names = (f"{stem}{self.NAME_SEPARATOR}{number}" for number in self._numbers[stem])
        fresh = next(candidate for candidate in names if candidate not in self._names)
        self._names.add(fresh)
        return fresh

    @cached_property
    def _names(self) -> set[str]:
        functions = self._spans.module.functions
        values = (value for f in functions for op in nested_ops(f) for value in op.results)
        return {value.name.partition("#")[0] for value in values} | {f.name for f in functions}
