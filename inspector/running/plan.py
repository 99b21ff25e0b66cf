"""What the child process is told, and what it answers. All of it is plain data."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, StrEnum
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from inspector.graph.dims import Dim

if TYPE_CHECKING:
    from numpy.typing import NDArray

Array: TypeAlias = "NDArray[Any]"


class RunnableProgram(NamedTuple):
    """One module of a file, in the forms that a runtime may want."""

    format: str
    path: str
    text: str
    is_listing: bool
    """`text` was made from `content` or, if that is None, from the file at `path`."""
    content: bytes | None
    entry: str
    batch_size: int | None
    """The only one at which it runs. None if the runtime can be given any."""


class InputSpec(NamedTuple):
    """An input of the entry function."""

    name: str
    """As the file spells it."""
    title: str
    """What the model's author calls it."""
    dtype: str
    shape: Sequence[Dim]
    """Of one row, if the input is batched."""
    axis: int | None
    index_limit: int | None = None
    """The size of the smallest table that it indexes."""


class RowLayout(NamedTuple):
    """Where a value has its rows: on an axis of size `outer * rows * inner`."""

    axis: int
    outer: int | None = 1
    """None if it follows from the size of the axis, as `inner` otherwise does."""
    inner: int | None = None


class Probe(NamedTuple):
    """A value inside the entry function that can be watched."""

    name: str
    op_index: int
    """Among the function's ops, not counting its parameters."""
    result_index: int
    layout: RowLayout | None
    reads: Sequence[int]
    """The probes that it is computed from."""


class OutputSpec(NamedTuple):
    """An output of the entry function."""

    layout: RowLayout | None
    """None if the analysis found no batch axis, so that every axis is tried."""
    reads: Sequence[int]


@dataclass(frozen=True, slots=True)
class RunPlan:
    """Everything that an experiment needs."""

    programs: Sequence[RunnableProgram]
    """The graph, and perhaps the same model exported at another batch size."""
    inputs: Sequence[InputSpec]
    outputs: Sequence[OutputSpec]
    probes: Sequence[Probe]
    declared_size: int | None
    precision: float
    """The machine epsilon of the coarsest floating-point type in the graph."""
    given: Mapping[int, Array] = field(default_factory=dict)
    """Real data, by the input's position."""


class RunOutcome(StrEnum):
    """What running showed."""

    INDEPENDENT = "independent"
    MIXED = "mixed"
    FAILS = "fails"
    NOT_RUN = "not-run"


class RowChange(Enum):
    """How the second run of a trial differs from the first."""

    ONE_ROW = "one row is replaced"
    OTHER_ROWS = "every row but one is replaced"
    ORDER = "the rows are moved"
    SIZE = "the batch has another size"


class ValueDifference(NamedTuple):
    """How a value differs between two runs, where it should not."""

    row: int | None
    """Its place in the first run. None if the value cannot be cut into rows."""
    amount: float | None
    """The largest difference of an element. None if the shapes differ."""
    shapes: tuple[tuple[int, ...], tuple[int, ...]]
    share: float = 1.0
    """Of the elements that were compared, those that differ."""


class Witness(NamedTuple):
    """Two runs that should have agreed on a row, and did not."""

    change: RowChange
    sizes: tuple[int, int]
    changed_row: int | None
    changed_inputs: Sequence[int]
    output: int
    difference: ValueDifference
    first_probe: int | None = None
    """The first value to differ."""


@dataclass(frozen=True, slots=True)
class Observation:
    """The result of an experiment."""

    outcome: RunOutcome
    runtime: str = ""
    """Its name and version."""
    reason: str = ""
    """Why nothing was run, as a clause; or the runtime's own error."""
    needs_data: bool = False
    """Real inputs might let it run."""
    witness: Witness | None = None
    failed_at: str = ""
    """The value at which the runtime failed, if it says."""
    sizes: Sequence[int] = ()
    """The batch sizes that ran. If it fails: one that ran, and the one that did not."""
    run_count: int = 0
    remarks: Sequence[str] = ()
    """Sentences on what the runs leave open."""


class CannotRunError(Exception):
    """Nothing can be learnt by running. The message says why, as a clause."""

    def __init__(self, reason: str, needs_data: bool = False) -> None:
        super().__init__(reason)
        self.needs_data = needs_data


class RunError(Exception):
    """A runtime refused one run. The message is its own."""

    def __init__(self, message: str, at: str = "") -> None:
        super().__init__(message)
        self.at = at
