"""Draws a box: its background, its two lines of text, its fact, and its chips."""

from __future__ import annotations

import re
from functools import lru_cache

from inspector.drawing import marks
from inspector.drawing.emphasis import Emphasis, ItemKind, SceneItem
from inspector.drawing.painter import (
    DETAIL,
    SMALL,
    SMALL_MONO,
    TITLE,
    TYPE,
    Align,
    Painter,
    Rect,
    Stroke,
    TextSpan,
)
from inspector.drawing.picture import Picture
from inspector.drawing.text import ELLIPSIS, draw_centred_text, draw_text
from inspector.drawing.theme import Colour, mix
from inspector.drawing.tiles import draw_thumbnail
from inspector.layout import metrics
from inspector.layout.scene import NONE, BoxKind
from inspector.passes.exhibits import Tone

RADIUS = 7
TAG_OVERHANG = 11
"""How far a tag, such as "changed" or a count of findings, stands above its box."""
COLLAPSED = frozenset({BoxKind.SCOPE, BoxKind.STACK, BoxKind.GROUP})

_CHIP_RADIUS = 4
_MARKED = TYPE._replace(bold=True, underline=True)
_DIMENSION = re.compile(r"(?:[^,()\[\]]|\([^()]*\))+")
_PORT_RADIUS = 15


def draw_box(painter: Painter, picture: Picture, box: int, emphasis: Emphasis) -> None:
    renderer = _BoxRenderer(painter, picture, box, emphasis)
    if renderer.kind == BoxKind.STUB:
        renderer.stub()
    else:
        renderer.node()


def draw_halo(painter: Painter, picture: Picture, box: int, emphasis: Emphasis) -> None:
    """Marks a box as selected, as an input (a solid ring) or a user (dashed), or as hovered."""
    _BoxRenderer(painter, picture, box, emphasis).halo()


@lru_cache(maxsize=1 << 10)
def split_at_axis(type_text: str, axis: int) -> tuple[str, str, str]:
    """A type as what comes before that dimension, the dimension, and what comes after it."""
    start, stop = type_text.find("["), type_text.find("]")
    if axis >= 0 and start >= 0:
        dimensions = list(
            _DIMENSION.finditer(type_text, start, stop if stop > 0 else len(type_text))
        )
        if axis < len(dimensions) and ELLIPSIS not in type_text[: dimensions[axis].end()]:
            found = dimensions[axis]
            return type_text[: found.start()], found.group(), type_text[found.end() :]
    return type_text, "", ""


class _BoxRenderer:
    def __init__(self, painter: Painter, picture: Picture, box: int, emphasis: Emphasis) -> None:
        self.painter = painter
        self.picture = picture
        self.box = box
        self.emphasis = emphasis
        self.boxes = picture.scene.boxes
        self.chrome = picture.theme.chrome
        self.item = SceneItem(ItemKind.BOX, box)
        self.rect = picture.rect(self.item)
        self.kind = int(self.boxes.kinds[box])
        self.tone = picture.categories[picture.box_categories[box]].tone
        self.swatch = picture.box_swatch(box)
        self.facts = picture.colouring.boxes if picture.colouring else None
        # Inputs and outputs are rounder, so that they stand out from ops.
        self.radius = _PORT_RADIUS if self.kind in (BoxKind.INPUT, BoxKind.OUTPUT) else RADIUS

    def stub(self) -> None:
        rect, radius = self.rect, self.rect.height / 2
        self.painter.rect(rect, self.chrome.scope, Stroke(self.swatch.stroke, dashed=True), radius)
        span = TextSpan(self.boxes.titles[self.box], SMALL, self.chrome.muted)
        draw_centred_text(self.painter, rect.centre, span, rect.width - metrics.PILL_PADDING)

    def node(self) -> None:
        behind = (2, 1) if self.kind == BoxKind.STACK else ()
        for depth in behind:
            shifted = self.rect.translated(
                depth * metrics.STACK_OFFSET, depth * metrics.STACK_OFFSET
            )
            self.painter.rect(shifted, self.swatch.fill, Stroke(self.swatch.stroke), self.radius)
        marks.box_background(self.painter, self.rect, self.swatch, self.tone, self.radius)
        self._family_mark()
        text_right = self._thumbnail()
        self._first_line(text_right)
        self._second_line(text_right)
        for chip in self.picture.chips_of(self.box):
            self._chip(chip)
        self._share_bar()
        self._findings()
        if change := self.emphasis.changed.get(self.box):
            colour = change.colour(self.picture.theme)
            self._tag(change, self.rect.left + metrics.PADDING, colour, self.chrome.window)

    def halo(self) -> None:
        spread = 2 * metrics.STACK_OFFSET if self.kind == BoxKind.STACK else 0
        rect = Rect.from_size(*self.rect[:2], self.rect.width + spread, self.rect.height + spread)
        radius = rect.height / 2 if self.kind == BoxKind.STUB else self.radius
        emphasis, canvas = self.emphasis, self.chrome.canvas
        coloured = self.tone.is_series or self.tone in (Tone.FAULT, Tone.WARNING)
        colour = self.swatch.stroke if coloured else self.chrome.muted
        if self.item in emphasis.selection:
            marks.selection_halo(self.painter, rect, colour, canvas, radius)
        elif self.box in emphasis.inputs.boxes or self.box in emphasis.users.boxes:
            is_user = self.box in emphasis.users.boxes
            marks.neighbour_ring(self.painter, rect.expanded(4), self.chrome, radius + 4, is_user)
        elif self.item == emphasis.hovered or self.box in emphasis.traced.boxes:
            self.painter.rect(
                rect.expanded(3), mix(canvas, self.chrome.accent, 0.4), None, radius + 3
            )

    def _family_mark(self) -> None:
        """Once the fill shows a pass's result, a bar at the left shows the kind of op."""
        family = int(self.boxes.families[self.box])
        if self.facts and family != NONE:
            place = Rect.from_size(self.rect.left + 4, self.rect.top + 9, 3, 12)
            self.painter.rect(place, self.picture.theme.families[family].stroke)

    def _thumbnail(self) -> float:
        """Draws the tile picture, if there is one, and returns where the text has to end."""
        tiles = self.facts.thumbnails.get(self.box) if self.facts else None
        if tiles is None:
            return self.rect.right - metrics.PADDING
        width, height = metrics.THUMBNAIL_WIDTH, metrics.THUMBNAIL_HEIGHT
        inset = (metrics.BOX_HEIGHT - height) // 2
        place = Rect.from_size(
            self.rect.right - inset - width, self.rect.top + inset, width, height
        )
        draw_thumbnail(self.painter, place, tiles, self.picture.theme, self.emphasis.device)
        return place.left - metrics.GAP

    def _first_line(self, right: float) -> None:
        x, y = self.rect.left + metrics.PADDING, self.rect.top + metrics.TITLE_MIDDLE
        if self.kind in COLLAPSED:
            marks.triangle(self.painter, x, y, self.chrome.text, is_open=False)
            x += metrics.MARKER_WIDTH
        line, chrome = self.picture.first_line(self.box), self.chrome
        spans = [
            TextSpan(line.lead, TITLE, chrome.text),
            TextSpan(line.suffix, DETAIL, chrome.muted),
            TextSpan(line.detail, DETAIL, chrome.text),
            TextSpan(line.name, DETAIL, chrome.muted),
        ]
        if self.facts and (badge := self.facts.badges[self.box]):
            # Beside a thumbnail, which shows the same fact, a badge takes only spare room.
            spare = self.box in self.facts.thumbnails
            kept = sum(self.painter.measure(s.text, s.font) for s in spans[: None if spare else 2])
            max_width = right - x - kept - metrics.GAP
            width = self.painter.measure(badge, SMALL) + 2 * metrics.BADGE_PADDING
            if width <= max_width or not spare:
                width = min(width, max(max_width, metrics.MIN_BADGE_WIDTH))
                self._badge(badge, right + 3, y, width)
                right -= width + metrics.GAP - 3
        draw_text(self.painter, x, y, spans, right - x)

    def _badge(self, text: str, right: float, y: float, width: float) -> None:
        height = metrics.BADGE_HEIGHT
        pill = Rect.from_size(round(right - width), y - height // 2, round(width), height)
        span, fill = TextSpan(text, SMALL, self.swatch.on_strong), self.swatch.strong

        def draw(painter: Painter, pill: Rect) -> None:
            painter.rect(pill, fill, None, height / 2)
            draw_centred_text(painter, pill.centre, span, pill.width - metrics.BADGE_PADDING)

        self.painter.draw_cached(pill, (span, fill), draw)

    def _second_line(self, right: float) -> None:
        x, y = self.rect.left + metrics.PADDING, self.rect.top + metrics.TYPE_MIDDLE
        axis = int(self.facts.axes[self.box]) if self.facts else NONE
        before, marked, after = split_at_axis(self.boxes.types[self.box], axis)
        text_colour = mix(self.chrome.muted, self.chrome.text, 0.3)
        spans = [TextSpan(before, TYPE, text_colour)]
        if marked:
            spans += [
                TextSpan(marked, _MARKED, self.swatch.strong),
                TextSpan(after, TYPE, text_colour),
            ]
        x += draw_text(self.painter, x, y, spans, right - x) + metrics.GAP
        if note := self.boxes.notes[self.box]:
            span = TextSpan(note, SMALL, self.chrome.muted)
            draw_text(self.painter, right, y, [span], right - x, Align.RIGHT)

    def _chip(self, chip: int) -> None:
        picture, emphasis, item = self.picture, self.emphasis, SceneItem(ItemKind.CHIP, chip)
        rect = picture.rect(item)
        facts = picture.colouring.chips if picture.colouring else None
        category = int(facts.categories[chip]) if facts else NONE
        swatch = picture.swatches[category]
        plain = picture.categories[category].tone in (Tone.NEUTRAL, Tone.BROKEN)
        stroke = Stroke(self.chrome.scope_border if plain else swatch.stroke)
        if item in emphasis.selection:
            halo = mix(self.swatch.fill, self.chrome.accent, 0.4)
            self.painter.rect(rect.expanded(3), halo, None, _CHIP_RADIUS + 3)
            stroke = Stroke(self.chrome.accent, 1.4)
        elif chip in emphasis.path.chips:
            stroke = Stroke(picture.path_colour(emphasis.fault), 1.6)
        elif item == emphasis.hovered:
            stroke = Stroke(self.chrome.accent)
        self.painter.rect(rect, self.chrome.raised if plain else swatch.fill, stroke, _CHIP_RADIUS)
        right = rect.right - metrics.CHIP_PADDING
        if facts and (tiles := facts.thumbnails.get(chip)):
            inner = rect.expanded(-2)
            place = inner._replace(left=inner.right - metrics.CHIP_THUMBNAIL_WIDTH)
            draw_thumbnail(self.painter, place, tiles, picture.theme, emphasis.device)
            right = place.left - 1
        text_colour = self.chrome.muted if plain else swatch.strong
        left = rect.left + metrics.CHIP_PADDING
        span = TextSpan(picture.scene.chips.texts[chip], SMALL_MONO, text_colour)
        draw_text(self.painter, left, rect.centre[1], [span], right - left)

    def _share_bar(self) -> None:
        """A bar along the bottom, shared among the colours of what the box hides."""
        shares = (
            self.picture.colouring.category_shares.get(self.box, ())
            if self.picture.colouring
            else ()
        )
        if len(shares) < 2:
            return
        left, bottom = self.rect.left + metrics.PADDING, self.rect.bottom - 3
        # The rarest colour is often the one that matters, so each is given a minimum width.
        weights = [max(share, 0.04) for _, share in shares]
        unit = (self.rect.width - 2 * metrics.PADDING) / sum(weights)
        for (category, _), weight in zip(shares, weights, strict=True):
            part = Rect(left, bottom - 2, left + weight * unit - 1, bottom)
            self.painter.rect(part, self.picture.swatches[category].stroke)
            left += weight * unit

    def _findings(self) -> None:
        count = int(self.facts.findings[self.box]) if self.facts else 0
        is_shown_by_colour = count == 1 and self.tone is Tone.FAULT and self.kind not in COLLAPSED
        if self.facts and count and not is_shown_by_colour:
            swatch = self.picture.severity_swatch(int(self.facts.severities[self.box]))
            self._tag(f"{count:,}", self.rect.right - 9, swatch.strong, swatch.on_strong)

    def _tag(self, text: str, left: float, fill: Colour, text_colour: Colour) -> None:
        """A pill astride the top border."""
        width = max(17, round(self.painter.measure(text, SMALL)) + 10)
        pill = Rect.from_size(left, self.rect.top - TAG_OVERHANG, width, 17)
        self.painter.rect(pill, fill, None, pill.height / 2)
        draw_centred_text(self.painter, pill.centre, TextSpan(text, SMALL, text_colour), width)
