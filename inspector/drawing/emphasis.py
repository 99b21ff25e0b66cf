"""What is emphasised in a scene: the selection, a highlighted path, changes, a device."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, StrEnum
from typing import TYPE_CHECKING, NamedTuple

from inspector.layout.scene import Highlight

if TYPE_CHECKING:
    from inspector.drawing.theme import Colour, Theme


class ItemKind(Enum):
    """Which of a scene's tables an item is in."""

    BOX = "box"
    CHIP = "chip"
    EDGE = "edge"
    OUTLINE = "outline"


class Change(StrEnum):
    """How a box differs from another run or version."""

    ADDED = "added"
    REMOVED = "removed"
    CHANGED = "changed"

    def colour(self, theme: Theme) -> Colour:
        """None is red, which means a fault."""
        if self is Change.ADDED:
            return theme.accepted.stroke
        return theme.chrome.accent if self is Change.CHANGED else theme.chrome.text


class SceneItem(NamedTuple):
    """One box, chip, edge or outline."""

    kind: ItemKind
    row: int


class RowSets(NamedTuple):
    """Some rows of each table."""

    boxes: frozenset[int] = frozenset()
    chips: frozenset[int] = frozenset()
    edges: frozenset[int] = frozenset()

    @classmethod
    def of(cls, highlights: Iterable[Highlight]) -> RowSets:
        paths = list(highlights)
        return cls(
            frozenset(row for path in paths for row in path.boxes.tolist()),
            frozenset(row for path in paths for row in path.chips.tolist()),
            frozenset(row for path in paths for row in path.edges.tolist()),
        )


NO_ROWS = RowSets()


@dataclass(frozen=True, slots=True)
class Emphasis:
    """The state of interaction that affects how a scene is drawn."""

    selection: tuple[SceneItem, ...] = ()
    inputs: RowSets = NO_ROWS
    users: RowSets = NO_ROWS
    """The selection's neighbours, and the edges to them."""
    path: RowSets = NO_ROWS
    """If there is one, all else is dimmed."""
    fault: bool = True
    """Whether the path leads to a fault."""
    changed: Mapping[int, Change] = field(default_factory=dict)
    """By box, how it differs from another run or version."""
    hovered: SceneItem | None = None
    traced: RowSets = NO_ROWS
    """The edges of what is under the pointer, and the boxes at their ends."""
    device: int | None = None

    def boxes_with(self, change: Change) -> list[int]:
        return [box for box, own in self.changed.items() if own is change]

    @property
    def active(self) -> RowSets:
        """What is selected or under the pointer."""
        items = [*self.selection, self.hovered] if self.hovered else self.selection
        parts = ItemKind.BOX, ItemKind.CHIP, ItemKind.EDGE
        return RowSets(
            *(frozenset(item.row for item in items if item.kind is part) for part in parts)
        )
