"""A placed view of a graph, and a pass's colours for it: plain data, cheap to send and to cull.

Each table is a set of columns of one length. A rectangle is `left, top, right, bottom` in pixels
at 100% zoom, with y downwards. An id of -1 is none. All text is plain, short and on one line.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from inspector.passes.exhibits import Category, Tiles, Tone

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]

NONE = -1


class BoxKind(IntEnum):
    """What a box stands for."""

    OP = 0
    INPUT = 1
    OUTPUT = 2
    SCOPE = 3
    """A collapsed scope, call, loop or branch."""
    STACK = 4
    """A run of similar scopes, drawn as overlapping boxes."""
    GROUP = 5
    """One of a result's groups, collapsed."""
    STUB = 6
    """A pill at one end of an edge too long to draw. Its `node` is at the other end."""


class Family(IntEnum):
    """The kinds of op that share a colour. Plain arithmetic and control flow have none."""

    PRODUCT = 0
    CONVOLUTION = 1
    ATTENTION = 2
    REDUCTION = 3
    ACTIVATION = 4
    INDEXING = 5
    COLLECTIVE = 6
    MOVEMENT = 7

    @property
    def label(self) -> str:
        return _FAMILY_LABELS[self]


_FAMILY_LABELS = {
    Family.PRODUCT: "matrix product",
    Family.CONVOLUTION: "convolution",
    Family.ATTENTION: "attention, softmax",
    Family.REDUCTION: "norm, reduction",
    Family.ACTIVATION: "activation",
    Family.INDEXING: "gather, scatter",
    Family.COLLECTIVE: "collective",
    Family.MOVEMENT: "data movement",
}


@dataclass(frozen=True, slots=True)
class Boxes:
    """A scene's table of boxes."""

    rects: Floats
    kinds: Ints
    titles: list[str]
    """What tells it from other boxes: `reduce.31`, `%2`, `encoder ×12`."""
    details: list[str]
    """What more the first line says: `add, axis 0`."""
    types: list[str]
    """On the second line: `f32[8,64]`."""
    notes: list[str]
    """At the right of the second line: `612 ops`."""
    nodes: Ints
    """The node that a click selects. For a collapsed box, the one that makes its `value`."""
    values: Ints
    """The value whose type and fact it shows."""
    scopes: Ints
    """For a collapsed box, the id to give to `ViewTree.toggle`."""
    parents: Ints
    """The row in `Outlines` of the innermost outline around it."""
    opcodes: list[str]
    """An op's first line starts with its opcode, and that of any other box with its title."""
    families: Ints

    def __len__(self) -> int:
        return len(self.titles)

    @property
    def centres(self) -> Floats:
        return (self.rects[:, :2] + self.rects[:, 2:]) / 2


@dataclass(frozen=True, slots=True)
class Chips:
    """Constants and weights, inside the boxes that read them. Sorted by box."""

    rects: Floats
    texts: list[str]
    boxes: Ints
    nodes: Ints
    values: Ints

    def __len__(self) -> int:
        return len(self.texts)


@dataclass(frozen=True, slots=True)
class Outlines:
    """Open scopes and groups, each before those inside it. The title is in the top left."""

    rects: Floats
    titles: list[str]
    scopes: Ints
    """The id to give to `ViewTree.toggle`."""
    groups: Ints
    """Which of `Result.groups()` it is, if it is not a scope."""
    parents: Ints

    def __len__(self) -> int:
        return len(self.titles)


@dataclass(frozen=True, slots=True)
class Edges:
    """A scene's table of edges.

    Edge `i` is the cubic Bézier spline `points[starts[i]:starts[i + 1]]`, of 3k + 1 points. It ends
    on its head's border, which is where the tip of the arrow goes.
    """

    points: Floats
    starts: Ints
    bounds: Floats
    tails: Ints
    heads: Ints
    """Rows in `Boxes`."""
    values: Ints
    targets: Ints
    """The value that it carries and the node that reads it; the first, if it stands for many."""
    counts: Ints
    """How many values it stands for."""
    dashed: Flags
    faint: Flags
    """Long edges in a dense view, which would hide its main path."""

    def __len__(self) -> int:
        return len(self.tails)


@dataclass(frozen=True, slots=True)
class Labels:
    """Pills on edges, from `Result.edge_labels()`. The edge takes its label's tone."""

    rects: Floats
    texts: list[str]
    tones: list[Tone]
    edges: Ints

    def __len__(self) -> int:
        return len(self.texts)


@dataclass(frozen=True, slots=True)
class Scene:
    """One laid-out view of a graph."""

    width: float
    height: float
    boxes: Boxes
    chips: Chips
    outlines: Outlines
    edges: Edges
    labels: Labels
    box_of_node: Ints
    """By node, the box that is it, holds it, has it as a chip or shows what it passes on."""
    dot_failed: bool = False
    """`dot` failed or timed out, so the layered layout was used."""
    is_left_to_right: bool = False


@dataclass(frozen=True, slots=True)
class Highlight:
    """The rows of a scene that a path of values runs through."""

    boxes: Ints
    chips: Ints
    edges: Ints


@dataclass(frozen=True, slots=True)
class FactColumns:
    """What a pass says of each box, or of each chip."""

    categories: Ints
    """Indices into `Colouring.categories`. -1 is neutral."""
    badges: list[str]
    axes: Ints
    """The dimension to pick out in the type."""
    thumbnails: dict[int, Tiles]
    findings: Ints
    """How many findings are at it or inside it."""
    severities: Ints
    """The worst of them, as an index into `list(Severity)`: 0 is an error."""


@dataclass(frozen=True, slots=True)
class Colouring:
    """A result's colours for one scene. A replay changes these and leaves the scene alone."""

    categories: tuple[Category, ...]
    legend: tuple[int, ...]
    """The categories that the graph uses, one for each label."""
    boxes: FactColumns
    chips: FactColumns
    outlines: Ints
    """The category of each group's outline."""
    category_shares: dict[int, tuple[tuple[int, float], ...]]
    """By collapsed box, the categories of the values inside it, each with its share."""
    rejected: Flags
    """By edge, whether a propagation along it was rejected."""
