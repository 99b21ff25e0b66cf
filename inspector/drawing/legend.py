"""The key to a picture's colours, lines and rings."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from inspector.drawing import marks
from inspector.drawing.edges import MULTIPLE_WIDTH, faint_stroke
from inspector.drawing.emphasis import Change, Emphasis, ItemKind
from inspector.drawing.painter import DETAIL, Measure, Painter, Rect, Stroke, TextSpan
from inspector.drawing.picture import Picture
from inspector.drawing.text import draw_text
from inspector.drawing.theme import Chrome, Colour, Swatch
from inspector.layout.scene import NONE, Boxes, BoxKind
from inspector.passes.exhibits import Tone

LABEL_FONT = DETAIL._replace(size=12, char_width=6.8)
_ROW = 19
_PADDING = 10
_SAMPLE = 22
_MAX_LABEL_WIDTH = 260
_MAX_COLOURS = 10
_SAMPLE_RADIUS = 3
_ORDER = (Tone.NEUTRAL, Tone.UNKNOWN, Tone.WARNING, Tone.FAULT, Tone.BROKEN)


class _LegendRow(NamedTuple):
    label: str
    sample: Callable[[Painter, Rect], None] | None


class Legend:
    """A box with one row for each colour, line style and ring that a picture shows."""

    def __init__(
        self, picture: Picture, emphasis: Emphasis | None = None, *, is_far_off: bool = False
    ) -> None:
        """From far off, a picture has only its colours, and rings round what matters."""
        self._chrome = picture.theme.chrome
        emphasis = emphasis or picture.emphasis
        details = _far_rows(picture, emphasis) if is_far_off else _near_rows(picture, emphasis)
        self.rows = [*_colour_rows(picture), *details]

    def size(self, measure: Measure) -> tuple[int, int]:
        if not self.rows:
            return 0, 0
        label = min(_MAX_LABEL_WIDTH, max(measure(row.label, LABEL_FONT) for row in self.rows))
        return round(label) + _SAMPLE + 3 * _PADDING + 2, len(self.rows) * _ROW + _PADDING + 2

    def draw(self, painter: Painter, left: float, top: float) -> None:
        if not self.rows:
            return
        frame = Rect.from_size(left, top, *self.size(painter.measure))
        painter.rect(frame, self._chrome.window, Stroke(self._chrome.border), 8)
        for number, row in enumerate(self.rows):
            sample = Rect.from_size(left + _PADDING, top + _PADDING + number * _ROW, _SAMPLE, 13)
            if row.sample:
                row.sample(painter, sample)
            span = TextSpan(row.label, LABEL_FONT, self._chrome.text)
            draw_text(
                painter, sample.right + _PADDING - 2, sample.centre[1], [span], _MAX_LABEL_WIDTH
            )


def _colour_rows(picture: Picture) -> list[_LegendRow]:
    swatches = {picture.categories[i]: picture.swatches[i] for i in picture.legend_categories}
    categories = sorted(swatches, key=lambda c: -1 if c.tone.is_series else _ORDER.index(c.tone))
    hidden = 0
    if len(categories) > _MAX_COLOURS:
        # Only series are dropped: red and hatching are always explained.
        series = [category for category in categories if category.tone.is_series]
        dropped = set(series[max(0, _MAX_COLOURS - 1 - len(categories) + len(series)) :])
        categories, hidden = [c for c in categories if c not in dropped], len(dropped)
    rows = [_LegendRow(c.label, partial(_box_sample, swatches[c], c.tone)) for c in categories]
    if rows and not picture.colouring and _has_plain_ops(picture.scene.boxes):
        sample = partial(_box_sample, picture.swatches[NONE], Tone.NEUTRAL)
        rows.append(_LegendRow("arithmetic, other", sample))
    return [*rows, _LegendRow(f"and {hidden:,} more", None)] if hidden else rows


def _has_plain_ops(boxes: Boxes) -> bool:
    is_port = (boxes.kinds == BoxKind.INPUT) | (boxes.kinds == BoxKind.OUTPUT)
    return bool(((boxes.families == NONE) & ~is_port & (boxes.kinds != BoxKind.STUB)).any())


def _near_rows(picture: Picture, emphasis: Emphasis) -> Iterator[_LegendRow]:
    chrome = picture.theme.chrome
    if picture.colouring and picture.families:
        colours = [picture.theme.families[family].stroke for family in picture.families]
        yield _LegendRow("kind of op", partial(_family_marks_sample, colours))
    if picture.has_annotations:
        yield _LegendRow("annotated in the file", partial(_stated_sample, chrome))
    yield from _edge_rows(picture)
    if emphasis.path.edges:
        label = "path to the error" if emphasis.fault else "ops in the explanation"
        stroke = Stroke(picture.path_colour(emphasis.fault), 2.2)
        yield _LegendRow(label, partial(_line_sample, stroke))
    if any(item.kind is ItemKind.BOX for item in emphasis.selection):
        yield _LegendRow("selected", partial(_selection_sample, chrome))
    if emphasis.inputs.boxes:
        yield _LegendRow("operand of the selection", partial(_neighbour_sample, chrome, False))
    if emphasis.users.boxes:
        yield _LegendRow("user of the selection", partial(_neighbour_sample, chrome, True))


def _far_rows(picture: Picture, emphasis: Emphasis) -> Iterator[_LegendRow]:
    theme = picture.theme
    rings = (
        (len(picture.faults), "contains an error", theme.swatch(Tone.FAULT).stroke),
        (len(picture.warnings), "contains a warning", theme.swatch(Tone.WARNING).stroke),
        *((len(emphasis.boxes_with(change)), change, change.colour(theme)) for change in Change),
        (len(emphasis.selection), "selected", theme.chrome.text),
    )
    for count, label, colour in rings:
        if count:
            yield _LegendRow(label, partial(_ring_sample, colour))


def _edge_rows(picture: Picture) -> Iterator[_LegendRow]:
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
            yield _LegendRow(label, partial(_line_sample, stroke))
    if (scene.boxes.kinds == BoxKind.STUB).any():
        yield _LegendRow("link to a distant node", partial(_stub_sample, picture.swatches[NONE]))
    predicted = edges.dashed[scene.labels.edges].tolist()
    for dashed, label in ((False, "communication"), (True, "predicted communication")):
        pairs = zip(scene.labels.tones, predicted, strict=True)
        # A faulty label is red because it is a fault, which has a row of its own.
        tones = (tone for tone, flag in pairs if flag == dashed and tone is not Tone.FAULT)
        if tone := next(tones, None):
            colour = picture.theme.swatch(tone).stroke
            yield _LegendRow(label, partial(_line_sample, Stroke(colour, 1.8, dashed)))
    if picture.colouring and picture.colouring.rejected.any():
        yield _LegendRow("rejected propagation", partial(_barrier_sample, chrome.muted))


def _family_marks_sample(colours: list[Colour], painter: Painter, rect: Rect) -> None:
    for number, colour in enumerate(colours[:4]):
        painter.rect(Rect.from_size(rect.left + 6 * number, rect.top, 3, rect.height), colour)


def _stated_sample(chrome: Chrome, painter: Painter, rect: Rect) -> None:
    painter.rect(Rect.from_centre(*rect.centre, 8, 8), chrome.muted, None, 4)


def _selection_sample(chrome: Chrome, painter: Painter, rect: Rect) -> None:
    box = rect.expanded(-2)
    marks.selection_halo(painter, box, chrome.muted, chrome.window, 2, width=3)
    painter.rect(box, chrome.window, None, 2)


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
