"""The key to a picture's colours, lines and rings."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from inspector.drawing import marks
from inspector.drawing.edges import MULTIPLE_WIDTH, faint_stroke
from inspector.drawing.emphasis import Change, Emphasis, ItemKind
from inspector.drawing.painter import DETAIL, Measure, Painter, Rect, Stroke, TextSpan
from inspector.drawing.picture import Picture
from inspector.drawing.text import draw_text
from inspector.drawing.theme import Chrome, Colour, Swatch, mix
from inspector.layout.scene import NONE, Boxes, BoxKind
from inspector.passes.exhibits import Tone

LABEL_FONT = DETAIL._replace(size=12, char_width=6.8)
_ROW = 18
_PADDING = 10
_SAMPLE = 22
_MAX_LABEL_WIDTH = 260
_LABEL_OFFSET = _SAMPLE + 6
_MAX_ONE_COLUMN = 4
"""More entries than this are set in two columns, if there is room."""
MAX_WIDTH = 400
_MAX_COLOURS = 10
_SAMPLE_RADIUS = 3
_ORDER = (Tone.NEUTRAL, Tone.UNKNOWN, Tone.WARNING, Tone.FAULT, Tone.BROKEN)


class _Entry(NamedTuple):
    label: str
    sample: Callable[[Painter, Rect], None] | None
    key: Sequence[tuple[str, Colour]] = ()
    """The names of its sample's colours, if it has several."""


class Legend:
    """A box with an entry for each colour, line style and ring that a picture shows."""

    def __init__(
        self, picture: Picture, emphasis: Emphasis | None = None, *, is_far_off: bool = False
    ) -> None:
        """From far off, a picture has only its colours, and rings round what matters."""
        self._chrome = picture.theme.chrome
        emphasis = emphasis or picture.emphasis
        far_or_near = _far_entries if is_far_off else _mark_entries
        self._listed = [*_colour_entries(picture), *far_or_near(picture, emphasis)]
        self._footer = [] if is_far_off else list(_selection_entries(self._chrome, emphasis))
        self.entries = [*self._listed, *self._footer]

    def size(self, measure: Measure, room: float = MAX_WIDTH) -> tuple[int, int]:
        if not (places := list(self._places(measure, room))):
            return 0, 0
        width, height = max(place.right for place in places), max(place.bottom for place in places)
        return round(width) + 2 * _PADDING + 2, round(height) + _PADDING + 4

    def draw(self, painter: Painter, left: float, top: float, room: float = MAX_WIDTH) -> None:
        if not self.entries:
            return
        frame = Rect.from_size(left, top, *self.size(painter.measure, room))
        painter.rect(frame, self._chrome.window, Stroke(self._chrome.border), 8)
        for entry, place in zip(self.entries, self._places(painter.measure, room), strict=True):
            x, y = left + _PADDING + place.left, top + _PADDING + place.top
            sample = Rect.from_size(x, y, _SAMPLE, 13)
            if entry.sample:
                entry.sample(painter, sample)
            span = TextSpan(entry.label, LABEL_FONT, self._chrome.text)
            draw_text(painter, x + _LABEL_OFFSET, sample.centre[1], [span], _MAX_LABEL_WIDTH)

    def _places(self, measure: Measure, room: float) -> Iterator[Rect]:
        """By entry, where it goes: down one column or two, and the selection's on a line below."""
        widths = [_width(entry, measure) for entry in self._listed]
        rows = len(widths)
        if rows > _MAX_ONE_COLUMN:
            half = math.ceil(rows / 2)
            rows = half if max(widths[:half]) + max(widths[half:]) + 3 * _PADDING < room else rows
        indent = max(widths[:rows], default=0) + _PADDING
        for number, width in enumerate(widths):
            column, row = divmod(number, rows)
            yield Rect.from_size(column * indent, row * _ROW, width, _ROW)
        left = 0
        for width in (_width(entry, measure) for entry in self._footer):
            yield Rect.from_size(left, rows * _ROW, width, _ROW)
            left += width + _PADDING


def _width(entry: _Entry, measure: Measure) -> int:
    return _LABEL_OFFSET + min(math.ceil(measure(entry.label, LABEL_FONT)), _MAX_LABEL_WIDTH)


def _colour_entries(picture: Picture) -> list[_Entry]:
    swatches = {picture.categories[i]: picture.swatches[i] for i in picture.legend_categories}
    categories = sorted(swatches, key=lambda c: -1 if c.tone.is_series else _ORDER.index(c.tone))
    hidden = 0
    if len(categories) > _MAX_COLOURS:
        # Only series are dropped: red and hatching are always explained.
        series = [category for category in categories if category.tone.is_series]
        dropped = set(series[max(0, _MAX_COLOURS - 1 - len(categories) + len(series)) :])
        categories, hidden = [c for c in categories if c not in dropped], len(dropped)
    entries = [_Entry(c.label, partial(_box_sample, swatches[c], c.tone)) for c in categories]
    if entries and not picture.colouring and _has_plain_ops(picture.scene.boxes):
        sample = partial(_box_sample, picture.swatches[NONE], Tone.NEUTRAL)
        entries.append(_Entry("arithmetic, other", sample))
    return [*entries, _Entry(f"and {hidden:,} more", None)] if hidden else entries


def _has_plain_ops(boxes: Boxes) -> bool:
    is_port = (boxes.kinds == BoxKind.INPUT) | (boxes.kinds == BoxKind.OUTPUT)
    return bool(((boxes.families == NONE) & ~is_port & (boxes.kinds != BoxKind.STUB)).any())


def _mark_entries(picture: Picture, emphasis: Emphasis) -> Iterator[_Entry]:
    chrome = picture.theme.chrome
    if picture.colouring and picture.families:
        key = [(family.label, picture.theme.families[family].stroke) for family in picture.families]
        yield _Entry("kind of op", partial(_family_marks_sample, [c for _, c in key]), key)
    if picture.has_annotations:
        yield _Entry("annotated in the file", partial(_stated_sample, chrome))
    yield from _edge_entries(picture)
    if emphasis.path.edges:
        label = "path to the error" if emphasis.fault else "ops in the explanation"
        stroke = Stroke(picture.path_colour(emphasis.fault), 2.2)
        yield _Entry(label, partial(_line_sample, stroke))


def _selection_entries(chrome: Chrome, emphasis: Emphasis) -> Iterator[_Entry]:
    if emphasis.selection:
        samples = {
            ItemKind.BOX: partial(_selection_sample, chrome),
            ItemKind.CHIP: partial(_selected_chip_sample, chrome),
            ItemKind.EDGE: partial(_line_sample, Stroke(chrome.accent, 2.2)),
            ItemKind.OUTLINE: partial(_ring_sample, chrome.accent),
        }
        yield _Entry("selected", samples[emphasis.selection[-1].kind])
    if emphasis.inputs.boxes:
        yield _Entry("operand", partial(_neighbour_sample, chrome, False))
    if emphasis.users.boxes:
        yield _Entry("user", partial(_neighbour_sample, chrome, True))


def _far_entries(picture: Picture, emphasis: Emphasis) -> Iterator[_Entry]:
    theme = picture.theme
    rings = (
        (len(picture.faults), "contains an error", theme.swatch(Tone.FAULT).stroke),
        (len(picture.warnings), "contains a warning", theme.swatch(Tone.WARNING).stroke),
        *((len(emphasis.boxes_with(change)), change, change.colour(theme)) for change in Change),
        (len(emphasis.selection), "selected", theme.chrome.text),
    )
    for count, label, colour in rings:
        if count:
            yield _Entry(label, partial(_ring_sample, colour))


def _edge_entries(picture: Picture) -> Iterator[_Entry]:
    scene, chrome = picture.scene, picture.theme.chrome
    edges, is_plain = scene.edges, np.ones(len(scene.edges), dtype=bool)
    is_plain[scene.labels.edges] = False
    styles = (
        ((edges.counts > 1) & ~edges.faint, "several values", Stroke(chrome.edge, MULTIPLE_WIDTH)),
        (edges.faint, "long edge", faint_stroke(chrome)),
        (edges.dashed, "to the next iteration", Stroke(chrome.edge, dashed=True)),
    )
    for has_style, label, stroke in styles:
        if (has_style & is_plain).any():
            yield _Entry(label, partial(_line_sample, stroke))
    if (scene.boxes.kinds == BoxKind.STUB).any():
        yield _Entry("distant node", partial(_stub_sample, picture.swatches[NONE]))
    predicted = edges.dashed[scene.labels.edges].tolist()
    for dashed, label in ((False, "communication"), (True, "predicted communication")):
        pairs = zip(scene.labels.tones, predicted, strict=True)
        # A faulty label is red because it is a fault, which has an entry of its own.
        tones = (tone for tone, flag in pairs if flag == dashed and tone is not Tone.FAULT)
        if tone := next(tones, None):
            colour = picture.theme.swatch(tone).stroke
            yield _Entry(label, partial(_line_sample, Stroke(colour, 1.8, dashed)))
    if picture.colouring and picture.colouring.rejected.any():
        yield _Entry("rejected propagation", partial(_barrier_sample, chrome.muted))


def _family_marks_sample(colours: list[Colour], painter: Painter, rect: Rect) -> None:
    for number, colour in enumerate(colours[:4]):
        painter.rect(Rect.from_size(rect.left + 6 * number, rect.top, 3, rect.height), colour)


def _stated_sample(chrome: Chrome, painter: Painter, rect: Rect) -> None:
    painter.rect(Rect.from_centre(*rect.centre, 8, 8), chrome.muted, None, 4)


def _selection_sample(chrome: Chrome, painter: Painter, rect: Rect) -> None:
    box = rect.expanded(-2)
    marks.selection_halo(painter, box, chrome.muted, chrome.window, 2, width=3)
    painter.rect(box, chrome.window, None, 2)


def _selected_chip_sample(chrome: Chrome, painter: Painter, rect: Rect) -> None:
    painter.rect(rect.expanded(1), mix(chrome.window, chrome.accent, 0.4), None, 5)
    painter.rect(rect.expanded(-2), chrome.raised, Stroke(chrome.accent, 1.4), 2)


def _neighbour_sample(chrome: Chrome, is_user: bool, painter: Painter, rect: Rect) -> None:
    marks.neighbour_ring(painter, rect.expanded(1), chrome, _SAMPLE_RADIUS + 1, is_user)
    painter.rect(rect.expanded(-2), None, Stroke(chrome.border), 2)


def _ring_sample(colour: Colour, painter: Painter, rect: Rect) -> None:
    painter.rect(rect, None, Stroke(colour, 2))


def _stub_sample(swatch: Swatch, painter: Painter, rect: Rect) -> None:
    painter.rect(rect, None, Stroke(swatch.stroke, dashed=True), rect.height / 2)


def _box_sample(swatch: Swatch, tone: Tone, painter: Painter, rect: Rect) -> None:
    marks.box_background(painter, rect, swatch, tone, _SAMPLE_RADIUS)


def _line_sample(stroke: Stroke, painter: Painter, rect: Rect) -> None:
    y = rect.centre[1]
    painter.lines([((rect.left, y), (rect.right, y))], stroke)


def _barrier_sample(colour: Colour, painter: Painter, rect: Rect) -> None:
    _line_sample(Stroke(colour), painter, rect)
    marks.barrier(painter, rect.centre, (1, 0), colour)
