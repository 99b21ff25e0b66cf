"""The graph: one to one with the file, wrong or dead ops included."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from inspector.files.text import line_at
from inspector.graph.attributes import NO_ATTRIBUTES, Attributes
from inspector.graph.listing import LazyListing
from inspector.graph.types import Type

UNKNOWN_KIND = "unknown"
"""The kind of an op that has no definition."""
UNDEFINED = "undefined"
"""The kind of the op that stands in for an operand which the file reads but never defines."""


class StackFrame(NamedTuple):
    """One call in the Python program that built the graph."""

    file: str
    line: int | None = None
    function: str = ""

    @property
    def source(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


class Origin(NamedTuple):
    """Where in the model an op came from."""

    name: str = ""
    """The framework's name: a path such as `jit(f)/layer_0/mlp/add`, or an input's `tokens`."""
    file: str | None = None
    """With `line`, the frame to report, which `readers.call_stacks.origin_from_stack` picks."""
    line: int | None = None
    stack: tuple[StackFrame, ...] = ()
    """The whole call stack, innermost first."""

    @property
    def source(self) -> str | None:
        return f"{self.file}:{self.line}" if self.file and self.line else self.file


NOWHERE = Origin()


class Locator:
    """An `Op.locate` that can find an origin's name sooner than the whole origin."""

    def __call__(self, location: Any) -> Origin:
        raise NotImplementedError

    def name(self, location: Any) -> str:
        raise NotImplementedError


def _nowhere(location: object) -> Origin:
    return NOWHERE


@dataclass(slots=True, eq=False)
class Value:
    """One result of an op."""

    name: str
    """As the file spells it, without `%`: `dot.5`, `12`, `3#1`."""
    type: Type


@dataclass(slots=True, eq=False)
class Op:
    """One operation, as the file has it."""

    opcode: str
    """As the file spells it: `stablehlo.dot_general`. An argument's is `argument`."""
    kind: str
    """That of one of the definitions in `ops/families`."""
    operands: Sequence[Value]
    results: Sequence[Value]
    attributes: Attributes = NO_ATTRIBUTES
    line: int | None = None
    """Its first line in `File.text`, from 1."""
    last_line: int | None = None
    location: Any = None
    """Whatever `locate` needs in order to find the op's `origin`."""
    locate: Callable[[Any], Origin] = _nowhere
    bodies: Sequence[Function] = ()
    """The functions that it calls and the regions that it holds."""
    name: str = ""
    """Its own name, if the file gives it one that is not its first result's."""

    @property
    def origin(self) -> Origin:
        return self.locate(self.location)

    @property
    def origin_name(self) -> str:
        """`origin.name`, for code that asks it of every op."""
        locate = self.locate
        return locate.name(self.location) if isinstance(locate, Locator) else self.origin.name

    @property
    def short_opcode(self) -> str:
        """The opcode without its dialect."""
        return self.opcode.rpartition(".")[2]


@dataclass(slots=True, eq=False)
class Function:
    """A function, a computation or a region. A region may read the values around it."""

    name: str
    """A region has the name of the function that it is in."""
    ops: list[Op] = field(default_factory=list)
    """In the file's order, `parameter` ops included and terminators left out."""
    parameters: list[Op] = field(default_factory=list)
    results: list[Value] = field(default_factory=list)
    """The values that it returns."""
    result_attributes: Sequence[Attributes] = ()
    """Empty, or what the signature says of each result."""
    attributes: Attributes = NO_ATTRIBUTES
    line: int | None = None
    return_line: int | None = None
    is_region: bool = False
    in_order: bool = True
    """False if some op may read a value that a later one defines."""
    declares_types: bool = False
    """Inference leaves it alone, even in an untyped module: StableHLO inside a SavedModel."""


@dataclass(frozen=True, slots=True)
class Problem:
    """Something wrong with a file that could be read all the same."""

    code: str
    """One of those in `passes/well_formed.py`."""
    message: str
    line: int | None = None
    op: Op | None = None
    help: str = ""
    """How to put it right, if more can be said than its code says."""


@dataclass(slots=True, eq=False)
class Module:
    """The functions of one program."""

    name: str
    format: str
    """As `info` names it: `hlo`, `mlir`, `onnx` and so on."""
    functions: list[Function]
    """In the file's order, without regions."""
    entry: Function
    opcodes: Counter[str]
    """How often the file has each opcode, counted as `info` promises."""
    attributes: Mapping[str, str] = field(default_factory=dict)
    """The module's own, as written: `num_partitions`, `mhlo.num_replicas`."""
    declarations: list[Op] = field(default_factory=list)
    """Ops outside any function, such as `sdy.mesh`."""
    problems: list[Problem] = field(default_factory=list)
    line: int | None = None
    defaults: Mapping[str, str] = field(default_factory=dict)
    """What its format implies where the file says nothing, by the attribute's name."""
    untyped: Module | None = None
    """The module before its types were inferred, if they follow from its inputs'."""
    lacks_entry: bool = False
    """The file stops before its entry function, and `entry` is only one that it has."""
    holds_weights: bool = False
    """Its weights are not among its inputs, which are therefore all data."""
    how_to_open_batch: str = ""
    """If a runtime holds it to its inputs' fixed sizes, how to export it with an open batch."""
    guards: Sequence[str] = ()
    """The conditions on its inputs' sizes that tracing relied on: `4*x.size(0) == 12`."""
    output_keys: Sequence[str] = ()
    """Empty, or for each of the entry function's results its key in the serving signature."""
    axis_keyword: str = "axis"
    """What the model's framework calls the argument that picks an axis."""

    @property
    def is_resizable(self) -> bool:
        """Whether the file itself is run at other batch sizes, so that a literal one is a fault."""
        return self.untyped is not None


@dataclass(eq=False)
class File:
    """All that was read from one file."""

    name: str
    format: str
    modules: list[Module]
    text_source: str | LazyListing[Any] = field(repr=False)
    is_listing: bool = False
    """The file is binary and `text` was made from it, so its lines mean nothing outside."""
    notes: list[str] = field(default_factory=list)
    """What had to be undone in order to read it: compression, a log's prefixes."""
    own_opcodes: Counter[str] | None = None
    """The file's counts, if they are not its modules' added up: signatures share functions."""
    content: bytes | None = field(default=None, repr=False)
    """What a listing was made from, for a runtime. None if it is large, and still at `name`."""
    original: bytes | None = field(default=None, repr=False)
    """A UTF-8 file's bytes, if decoding lost a byte order mark, line ends or invalid bytes."""

    @cached_property
    def text(self) -> str:
        """What to show of it: each `Op.line` is a line of this."""
        return self.text_source if isinstance(self.text_source, str) else self.text_source.text()

    def line(self, number: int) -> str:
        """One line of `text`, counted from 1. It is empty if there are fewer."""
        source = self.text_source
        return line_at(source, number) if isinstance(source, str) else source.line(number)

    @property
    def opcodes(self) -> Counter[str]:
        """How often the file has each opcode."""
        return self.own_opcodes or sum((module.opcodes for module in self.modules), Counter[str]())
