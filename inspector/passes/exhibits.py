"""The tables, charts and labels of a result, as plain data, so that no view depends on a pass."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from inspector.sharding.costs import CollectiveKind

STATED_MARK = "● "
"""Starts the badge of a fact that the file itself states."""


class Tone(StrEnum):
    """What a colour means. The theme decides how it looks."""

    NEUTRAL = "neutral"
    SERIES = "series"
    """One of a set of like things, such as axes or groups, told apart by `Category.index`."""
    MESH_AXES = "mesh axes"
    """A series in hues that no device has, since it is seen beside pictures of tiles."""
    HEAT = "heat"
    """A series that runs from a little to a lot."""
    WARNING = "warning"
    FAULT = "fault"
    """The only red."""
    BROKEN = "broken"
    """Downstream of a fault."""
    UNKNOWN = "unknown"

    @property
    def is_series(self) -> bool:
        return self in (Tone.SERIES, Tone.MESH_AXES, Tone.HEAT)


@dataclass(frozen=True, slots=True)
class Category:
    """A colour of nodes. The legend lists those in use; categories with one label share a row."""

    label: str
    tone: Tone
    index: int = 0


@dataclass(frozen=True, slots=True)
class Group:
    """Nodes that are outlined together, and that can be collapsed into one."""

    name: str
    nodes: Sequence[int]
    category: int
    """An index into `Result.categories`."""


@dataclass(frozen=True, slots=True)
class EdgeLabel:
    """A label on the edge from a value to a node. If the graph lacks that edge, it is added."""

    source: int
    target: int | None
    """None puts the label on the value's way out, to whichever users it has."""
    text: str
    tone: Tone = Tone.WARNING
    predicted: bool = False
    """The compiler will add it; the file does not have it. Drawn dashed."""
    via: int | None = None
    """A node that takes the value and has no result, such as a send. The edge starts there."""


@dataclass(frozen=True, slots=True)
class Prose:
    """A paragraph with a title."""

    title: str
    text: str


@dataclass(frozen=True, slots=True)
class CodeBlock:
    """Code, shown in a fixed font."""

    title: str
    text: str


@dataclass(frozen=True, slots=True)
class Table:
    """Rows of text, each of which may lead to a node."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    nodes: Sequence[int | None] = ()
    """Empty, or the node that each row leads to."""
    captions: Sequence[str] = ()
    """Empty, or a phrase that stands for each row's later cells where there is no room for them."""
    amounts: Mapping[int, Sequence[float]] = field(default_factory=dict)
    """By column, the numbers that its cells stand for, by which it is sorted."""
    regroupings: Sequence[Table] = ()
    """The same figures, grouped by other first columns."""


@dataclass(frozen=True, slots=True)
class Tiles:
    """A value cut into tiles. A size `d` in `k` pieces is cut every `ceil(d / k)` elements."""

    title: str
    shape: tuple[int, ...]
    pieces: tuple[int, ...]
    holders: tuple[tuple[int, ...], ...]
    """The devices that hold each tile, with the tiles in row-major order."""
    element_bits: int

    def ranges(self, dimension: int) -> list[range]:
        """The indices in each piece of a dimension. The last pieces may be short, or empty."""
        size, pieces = self.shape[dimension], self.pieces[dimension]
        step = -(-size // pieces)
        return [range(min(i * step, size), min((i + 1) * step, size)) for i in range(pieces)]


@dataclass(frozen=True, slots=True)
class Devices:
    """A grid of device ids: a mesh, or replicas by partitions."""

    title: str
    rows: tuple[tuple[int, ...], ...]
    row_label: str = ""
    column_label: str = ""
    groups: tuple[tuple[int, ...], ...] = ()
    """If given, devices are coloured by group rather than by id."""
    arrows: tuple[tuple[int, int], ...] = ()
    collective: CollectiveKind | None = None
    """The valid collective that runs over the groups or the arrows, so that it can be played."""


class ChartLayer(NamedTuple):
    """One band of a `MemoryChart`."""

    label: str
    colour: int
    """An index into the series, which stays the same when other layers come or go."""
    amounts: Sequence[int]
    """Bytes, by moment."""


class Moment(NamedTuple):
    """One column of a `MemoryChart`."""

    node: int | None
    """What runs then."""
    place: str
    """That node, in words."""
    passing: Sequence[int]
    """The rows of `MemoryChart.contents` that are alive then, but not throughout."""
    largest_value: int | None
    """The value in the first of those rows."""


class Stretch(NamedTuple):
    """A labelled run of moments, such as a loop."""

    start: int
    stop: int
    label: str


@dataclass(frozen=True, slots=True)
class MemoryChart:
    """Memory over the run of a program, in layers from the bottom up."""

    title: str
    layers: Sequence[ChartLayer]
    moments: Sequence[Moment]
    contents: Table
    lasting: Sequence[int]
    """The rows of `contents` that are alive throughout."""
    stretches: Sequence[Stretch] = ()
    limit: int | None = None
    limit_label: str = ""

    @property
    def totals(self) -> list[int]:
        return list(map(sum, zip(*(layer.amounts for layer in self.layers), strict=True)))

    @property
    def peak_moment(self) -> int:
        return (totals := self.totals).index(max(totals))

    @property
    def visible_layers(self) -> list[ChartLayer]:
        """Those that are ever thick enough to be worth a row of the legend."""
        least = max(self.totals) / 500
        return [layer for layer in self.layers if max(layer.amounts) >= least]

    def largest_at(self, moment: int) -> int | None:
        """The node of the largest value that is alive then but not throughout, if there is one."""
        then = self.moments[moment]
        return self.contents.nodes[then.passing[0]] if then.passing else then.node


class ParameterRow(NamedTuple):
    """One array of a `ParameterTree`, or the totals of a subtree."""

    depth: int
    label: str
    shape: str
    spec: str
    held: str
    state: str
    state_held: str
    is_flagged: bool = False
    """There is a warning about it, or about something in it."""
    is_state_flagged: bool = False
    tiles: Tiles | None = None
    state_tiles: Tiles | None = None
    nodes: Sequence[int] = ()
    """An array's node, and then those of its optimizer state."""
    names: Sequence[str] = ()
    """Their whole names. A subtree has none."""

    @property
    def cells(self) -> tuple[str, ...]:
        return self.label, self.shape, self.spec, self.held, self.state, self.state_held


@dataclass(frozen=True, slots=True)
class ParameterTree:
    """A model's inputs and outputs in its own tree of names, with their layouts."""

    HEADER = ("name", "shape", "PartitionSpec", "per device", "optimizer state", "per device")

    title: str
    rows: Sequence[ParameterRow]
    """Each is followed by those below it."""
    records: Table
    """One row for each array, with exact figures, for export."""

    @property
    def sections(self) -> list[Sequence[ParameterRow]]:
        starts = [index for index, row in enumerate(self.rows) if row.depth == 0]
        return [self.rows[start:stop] for start, stop in pairwise([*starts, len(self.rows)])]


Exhibit: TypeAlias = Prose | CodeBlock | Table | Tiles | Devices | MemoryChart | ParameterTree


def parameters_in(exhibits: Sequence[Exhibit]) -> ParameterTree | None:
    return next((exhibit for exhibit in exhibits if isinstance(exhibit, ParameterTree)), None)


def chart_in(exhibits: Sequence[Exhibit]) -> MemoryChart | None:
    return next((exhibit for exhibit in exhibits if isinstance(exhibit, MemoryChart)), None)
