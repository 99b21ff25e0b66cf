"""All that is needed to draw a scene."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from inspector.drawing.emphasis import Emphasis, ItemKind, RowSets, SceneItem
from inspector.drawing.painter import Rect
from inspector.drawing.theme import Colour, Swatch, Theme, load_theme
from inspector.layout.first_line import FirstLine
from inspector.layout.scene import NONE, Colouring, Family, Highlight, Ints, Scene
from inspector.passes.exhibits import STATED_MARK, Category, MemoryChart, Tone

_NEUTRAL = Category("", Tone.NEUTRAL)
_FAMILIES = tuple(Category(family.label, Tone.SERIES, family) for family in Family)
_SEVERITY_TONES = (Tone.FAULT, Tone.WARNING, Tone.NEUTRAL)


@dataclass(frozen=True, eq=False)
class Picture:
    """A scene with its colouring and its theme, ready to draw."""

    scene: Scene
    colouring: Colouring | None = None
    theme: Theme = field(default_factory=load_theme)
    path: Highlight | None = None
    """A path to highlight in an export."""
    title: str = ""
    fault: bool = True
    """Whether that path leads to a fault."""
    chart: MemoryChart | None = None
    """What an export shows above the scene."""
    is_transparent: bool = False
    """An export has no background. Nothing in it is dimmed, since that takes a background."""

    @cached_property
    def emphasis(self) -> Emphasis:
        """What an export emphasises."""
        return Emphasis(path=RowSets.of([self.path] if self.path else []), fault=self.fault)

    @cached_property
    def categories(self) -> tuple[Category, ...]:
        """The colouring's or else the families of ops, and last the neutral one, for `NONE`."""
        return (*(self.colouring.categories if self.colouring else _FAMILIES), _NEUTRAL)

    @cached_property
    def swatches(self) -> tuple[Swatch, ...]:
        if self.colouring is None:
            return (*self.theme.families, self.theme.of(_NEUTRAL))
        return tuple(map(self.theme.of, self.categories))

    @cached_property
    def box_categories(self) -> Ints:
        return self.colouring.boxes.categories if self.colouring else self.scene.boxes.families

    @cached_property
    def families(self) -> list[Family]:
        """Those that some box has."""
        present = np.bincount(self.scene.boxes.families + 1)[1:]
        return [Family(family) for family in np.flatnonzero(present).tolist()]

    @cached_property
    def legend_categories(self) -> list[int]:
        """The categories that a legend explains."""
        return list(self.colouring.legend if self.colouring else self.families)

    @cached_property
    def has_annotations(self) -> bool:
        """Whether some box's fact is stated in the file."""
        badges = set(self.colouring.boxes.badges if self.colouring else ())
        return any(badge.startswith(STATED_MARK) for badge in badges)

    @cached_property
    def faults(self) -> Ints:
        """The boxes that are or hold a fault. Nothing may hide them."""
        is_fault = np.array([category.tone is Tone.FAULT for category in self.categories])
        is_faulty = is_fault[self.box_categories]
        is_faulty[self._with_findings(0)] = True
        return np.flatnonzero(is_faulty)

    @cached_property
    def warnings(self) -> Ints:
        return self._with_findings(1)

    @cached_property
    def edge_tones(self) -> dict[int, Tone]:
        labels = self.scene.labels
        return dict(zip(labels.edges.tolist(), labels.tones, strict=True))

    def box_swatch(self, box: int) -> Swatch:
        return self.swatches[int(self.box_categories[box])]

    def outline_swatch(self, outline: int) -> Swatch | None:
        """A group's colours. A scope has none."""
        category = int(self.colouring.outlines[outline]) if self.colouring else NONE
        return None if category == NONE else self.swatches[category]

    def severity_swatch(self, severity: int) -> Swatch:
        return self.theme.swatch(_SEVERITY_TONES[severity])

    def path_colour(self, fault: bool) -> Colour:
        return self.theme.swatch(Tone.FAULT).stroke if fault else self.theme.chrome.accent

    def rect(self, item: SceneItem) -> Rect:
        """On whole pixels, so that borders are sharp."""
        scene = self.scene
        table = {
            ItemKind.BOX: scene.boxes.rects,
            ItemKind.CHIP: scene.chips.rects,
            ItemKind.EDGE: scene.edges.bounds,
            ItemKind.OUTLINE: scene.outlines.rects,
        }[item.kind]
        return Rect(*map(round, table[item.row].tolist()))

    def first_line(self, box: int) -> FirstLine:
        boxes = self.scene.boxes
        return FirstLine.of(boxes.opcodes[box], boxes.titles[box], boxes.details[box])

    def chips_of(self, box: int) -> range:
        return range(*self.scene.chips.boxes.searchsorted((box, box + 1)).tolist())

    def spline(self, edge: int) -> list[list[float]]:
        edges = self.scene.edges
        points: list[list[float]] = edges.points[
            edges.starts[edge] : edges.starts[edge + 1]
        ].tolist()
        return points

    def _with_findings(self, severity: int) -> Ints:
        if self.colouring is None:
            return np.empty(0, np.int64)
        facts = self.colouring.boxes
        return np.flatnonzero((facts.findings > 0) & (facts.severities == severity))
