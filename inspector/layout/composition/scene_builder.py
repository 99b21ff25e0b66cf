"""Turns what is in view into a `Scene`: captions, sizes, edges, and then a place for each."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from inspector.layout import metrics
from inspector.layout.arrays import grouped, ints
from inspector.layout.captions import Caption, CaptionBuilder
from inspector.layout.composition import box_sizes
from inspector.layout.composition.edges import BoxEdge, LongEdgeCutter, attach_labels, edges_between
from inspector.layout.composition.result_index import ResultIndex
from inspector.layout.composition.visible import VisibleBoxes
from inspector.layout.elision import elide, elide_apart
from inspector.layout.families import families_of_items
from inspector.layout.placement.diagram import Diagram, Placement, Point
from inspector.layout.placement.dot import DOT
from inspector.layout.placement.layered import place_in_layers
from inspector.layout.placement.squeezing import squeezed
from inspector.layout.scene import (
    NONE,
    Boxes,
    BoxKind,
    Chips,
    Edges,
    Floats,
    Ints,
    Labels,
    Outlines,
    Scene,
)
from inspector.layout.summaries import ScopeSummaries
from inspector.layout.tree.box_graph import BoxGraph, UseGraph
from inspector.layout.tree.features import OpFeatures
from inspector.passes.exhibits import EdgeLabel
from inspector.progress import REPORT_EVERY, Progress
from inspector.wording import counted

_MAX_CHIPS = 24
"""An op that reads more constants than this, such as a huge concatenation, counts the rest."""


class _Chip(NamedTuple):
    box: int
    value: int
    text: str
    rect: box_sizes.ChipRect


class _LabelPill(NamedTuple):
    vertex: int
    edge: int
    text: str
    label: EdgeLabel


class SceneBuilder:
    """Builds one scene."""

    def __init__(
        self,
        uses: UseGraph,
        box_graph: BoxGraph,
        features: OpFeatures,
        summaries: ScopeSummaries,
        captions: CaptionBuilder,
        visible: VisibleBoxes,
        result_index: ResultIndex | None,
    ) -> None:
        self._uses = uses
        self._box_graph = box_graph
        self._features = features
        self._summaries = summaries
        self._caption_builder = captions
        self._visible = visible
        self._result_index = result_index
        self._result = result_index.result if result_index else None
        self._headings = [outline.title for outline in visible.outlines]
        self._diagram = Diagram(
            cluster_parents=[outline.parent for outline in visible.outlines],
            cluster_widths=[box_sizes.heading_width(elide(title)) for title in self._headings],
        )
        self._captions: list[Caption] = []
        self._chips: list[_Chip] = []
        self._pills: list[_LabelPill] = []

    def build(self, first: int | None, is_left_to_right: bool, progress: Progress) -> Scene:
        """Lay the view out. `first` is a value whose chip must not be among those left out."""
        self._add_boxes(first, progress)
        boxes, box_graph = self._visible.box_of_item, self._box_graph
        edges = edges_between(box_graph, boxes, self._uses.node_count)
        if self._result_index:
            attach_labels(edges, self._result_index.labels, box_graph, self._uses.producer, boxes)
        edges = self._cut(edges)
        routes = self._add_arrows(edges)
        self._diagram.anchor_isolated_vertices()
        progress("Laying out", 0.2)
        diagram = self._diagram.transposed() if is_left_to_right else self._diagram
        # The many edges between closed boxes read better in bundles than as `dot` spreads them.
        placement = _place(diagram, progress, may_use_dot=not self._visible.collapsed)
        if is_left_to_right:
            placement = placement.transposed()
        elif 0 < len(self._captions) <= metrics.SMALL_SCENE:
            placement = squeezed(placement, metrics.SMALL_SCENE_HEIGHT - 2 * metrics.MARGIN)
        return replace(self._scene(placement, edges, routes), is_left_to_right=is_left_to_right)

    # The diagram.

    def _add_boxes(self, first: int | None, progress: Progress) -> None:
        visible = self._visible
        items = np.flatnonzero(visible.box_of_item != NONE)
        owners = visible.box_of_item[items]
        # An output's number says nothing of where it is in the file.
        weights = np.where(items < self._uses.node_count, 1, 1e-9)
        totals = (np.bincount(owners, w, len(visible)) for w in (items * weights, weights))
        positions = np.divide(*totals)
        values, chips = self._shown_values(), self._chip_values(first)
        badges = self._badges(values)
        places = zip(visible.box_outlines.tolist(), positions.tolist(), strict=True)
        captions = []
        for box, value in enumerate(values):
            if box % REPORT_EVERY == 0:
                progress("Laying out", 0.1 * box / len(visible))
            captions.append(self._caption(box, value))
        others = [box for box, caption in enumerate(captions) if caption.kind is not BoxKind.OP]
        titles = elide_apart([captions[box].title for box in others])
        for box, title in zip(others, titles, strict=True):
            captions[box] = captions[box]._replace(title=title)
        for box, (caption, (outline, position)) in enumerate(zip(captions, places, strict=True)):
            if box % REPORT_EVERY == 0:
                progress("Laying out", 0.1 + 0.1 * box / len(visible))
            if len(own := chips.get(box, [])) > _MAX_CHIPS:
                caption = caption._replace(note=f"{len(own) - _MAX_CHIPS:,} more")
            badge, has_thumbnail = badges[box], self._has_thumbnail(caption.value)
            if self._result and caption.kind == BoxKind.OUTPUT:
                shown = self._result.outputs.get(caption.value)
                badge = elide(shown.badge if shown else self._result.badge(caption.value))
                has_thumbnail |= bool(shown and shown.thumbnail)
            size = self._size_box(box, caption, badge, has_thumbnail, own[:_MAX_CHIPS])
            self._captions.append(caption)
            self._diagram.add(size, outline, position)

    def _shown_values(self) -> list[int]:
        """By box, the value whose type it shows: the array that is first read outside it."""
        boxes, box_graph, producer = self._visible.box_of_item, self._box_graph, self._uses.producer
        drawn = np.flatnonzero(box_graph.shown == np.arange(len(producer)))
        leaves = np.flatnonzero(boxes[box_graph.tails] != boxes[box_graph.heads])
        leaving = box_graph.values[leaves[np.argsort(-box_graph.heads[leaves], kind="stable")]]
        # The spare place at the end takes the values that are in no box.
        shown = np.full(len(self._visible) + 1, NONE)
        for values, min_salience in product((drawn, leaving), range(3)):
            chosen = values[self._uses.salience[values] >= min_salience]
            shown[boxes[producer[chosen]]] = chosen
        listed: list[int] = shown[:-1].tolist()
        return listed

    def _badges(self, values: list[int]) -> list[str]:
        if self._result_index is None:
            return [""] * len(values)
        representative = self._result_index.representative_values(
            ints(values), self._visible.box_of_item
        )
        result = self._result_index.result
        badges = ["" if value == NONE else result.badge(value) for value in representative.tolist()]
        if result.scope_badge(()) is not None:
            boxes = self._visible.box_of_item[: self._uses.node_count]
            closed = len(self._visible.collapsed)
            nodes = np.flatnonzero((boxes != NONE) & (boxes < closed))
            for box, members in enumerate(grouped(nodes, boxes[nodes], closed)):
                badges[box] = result.scope_badge(members) or badges[box]
        return list(map(elide, badges))

    def _chip_values(self, first: int | None) -> dict[int, list[int]]:
        boxes = self._visible.box_of_item[self._box_graph.chip_users]
        own = boxes >= len(self._visible.collapsed)
        values = self._box_graph.chip_values[own].tolist()
        chips: dict[int, list[int]] = defaultdict(list)
        for box, value in dict.fromkeys(zip(boxes[own].tolist(), values, strict=True)):
            must_show = value == first and len(chips[box]) >= _MAX_CHIPS
            chips[box].insert(0 if must_show else len(chips[box]), value)
        return chips

    def _caption(self, box: int, value: int) -> Caption:
        collapsed = self._visible.collapsed
        if box >= len(collapsed):
            item = int(self._visible.items[box - len(collapsed)])
            caption = self._caption_builder.of_item(item, value)
            purpose = self._summaries.purpose(item)
            return caption._replace(detail=purpose) if purpose and not caption.detail else caption
        hidden = collapsed[box]
        value = NONE if self._visible.is_unused(hidden) else value
        node = NONE if value == NONE else int(self._uses.producer[value])
        summary = "" if hidden.kind is BoxKind.GROUP else self._summaries.detail(hidden.scope)
        detail = elide(f"{hidden.detail} {summary}".strip())
        texts = (hidden.title, detail, self._caption_builder.type_of(value))
        note = counted(hidden.ops, "op") if hidden.ops else ""
        return Caption(hidden.kind, *texts, note, node, value, hidden.scope)

    def _size_box(
        self, box: int, caption: Caption, badge: str, has_thumbnail: bool, chips: list[int]
    ) -> Point:
        texts = [self._caption_builder.of_chip(value) for value in chips]
        widths = map(box_sizes.chip_width, texts, map(self._has_thumbnail, chips))
        geometry = box_sizes.box_geometry(caption, badge, has_thumbnail, list(widths))
        self._chips += [
            _Chip(box, *chip) for chip in zip(chips, texts, geometry.chips, strict=True)
        ]
        return geometry.size

    def _has_thumbnail(self, value: int) -> bool:
        return bool(self._result and value != NONE and self._result.thumbnail(value))

    def _cut(self, edges: list[BoxEdge]) -> list[BoxEdge]:
        cutter = LongEdgeCutter(self._captions)
        edges = cutter.cut(edges, self._diagram)
        for caption, beside in cutter.stubs:
            self._captions.append(caption)
            self._add_pill(caption.title, beside)
        return edges

    def _add_pill(self, text: str, beside: int) -> int:
        diagram = self._diagram
        return diagram.add(
            box_sizes.pill_size(text), diagram.clusters[beside], diagram.positions[beside]
        )

    def _add_arrows(self, edges: list[BoxEdge]) -> list[list[int]]:
        """By edge, its arrows: it runs through a pill for its labels, if it has any.

        A label with no target has one pill, which all the edges from its value share.
        """
        arrows: dict[tuple[int, int], int] = {}
        pills: dict[tuple[int, int, str], int] = {}
        routes = []
        for row, edge in enumerate(edges):
            stops = [edge.tail]
            for is_shared in (True, False) if edge.labels else ():
                if labels := [one for one in edge.labels if (one.target is None) == is_shared]:
                    more = f" (+{len(labels) - 1} more)" if labels[1:] else ""
                    text = elide(labels[0].text) + more
                    key = (edge.tail, NONE if is_shared else edge.head, text)
                    if key not in pills:
                        pills[key] = self._add_pill(text, edge.tail)
                    stops.append(pills[key])
                    self._pills.append(_LabelPill(pills[key], row, text, labels[0]))
            pairs = pairwise([*stops, edge.head])
            routes.append([arrows.setdefault(pair, len(arrows)) for pair in pairs])
        self._diagram.arrows = list(arrows)
        return routes

    # The scene.

    def _scene(self, placement: Placement, edges: list[BoxEdge], routes: list[list[int]]) -> Scene:
        splines = [_join([placement.splines[arrow] for arrow in route]) for route in routes]
        points = np.concatenate([np.empty((0, 2)), *splines])
        rects = np.vstack([placement.vertices, placement.clusters])
        everything = np.vstack([rects.reshape(-1, 2), points]) if len(rects) else np.zeros((1, 2))
        shift = metrics.MARGIN - everything.min(axis=0)
        width, height = (everything.max(axis=0) + shift + metrics.MARGIN).tolist()
        vertices, clusters = np.split(rects + np.tile(shift, 2), [len(placement.vertices)])
        pills = self._pills
        return Scene(
            width,
            height,
            self._boxes(vertices),
            self._chip_table(vertices),
            self._outlines(clusters),
            _edge_table(edges, points + shift, ints(map(len, splines))),
            Labels(
                vertices[ints(pill.vertex for pill in pills)],
                [pill.text for pill in pills],
                [pill.label.tone for pill in pills],
                ints(pill.edge for pill in pills),
            ),
            self._visible.box_of_item[self._box_graph.owner[: self._uses.node_count]],
            placement.dot_failed,
        )

    def _boxes(self, vertices: Floats) -> Boxes:
        captions = self._captions
        return Boxes(
            rects=vertices[: len(captions)],
            kinds=ints(caption.kind for caption in captions),
            titles=[caption.title for caption in captions],
            details=[caption.detail for caption in captions],
            types=[caption.type for caption in captions],
            notes=[caption.note for caption in captions],
            nodes=ints(caption.node for caption in captions),
            values=ints(caption.value for caption in captions),
            scopes=ints(caption.scope for caption in captions),
            parents=ints(self._diagram.clusters[: len(captions)]),
            opcodes=[caption.opcode for caption in captions],
            families=self._families(),
        )

    def _families(self) -> Ints:
        visible, features = self._visible, self._features
        families = np.full(len(self._captions), NONE)
        closed = len(visible.collapsed)
        for row, box in enumerate(visible.collapsed):
            if box.kind is not BoxKind.GROUP:
                families[row] = self._summaries.family(box.scope)
        families[closed : len(visible)] = families_of_items(features, visible.items)
        return families

    def _chip_table(self, vertices: Floats) -> Chips:
        boxes, values = ints(c.box for c in self._chips), ints(c.value for c in self._chips)
        rects = np.reshape([chip.rect for chip in self._chips], (-1, 4))
        texts = [chip.text for chip in self._chips]
        corners = np.tile(vertices[boxes, :2], 2)
        return Chips(rects + corners, texts, boxes, self._uses.producer[values], values)

    def _outlines(self, rects: Floats) -> Outlines:
        outlines = self._visible.outlines
        return Outlines(
            rects,
            elide_apart(self._headings),
            ints(outline.scope for outline in outlines),
            ints(outline.group for outline in outlines),
            ints(outline.parent for outline in outlines),
        )


def _place(diagram: Diagram, progress: Progress, may_use_dot: bool) -> Placement:
    if not diagram.sizes:
        return Placement(np.empty((0, 4)), np.empty((0, 4)), [])
    if not (may_use_dot and DOT.can_place(diagram)):
        return place_in_layers(diagram, progress)
    if placement := DOT.place(diagram):
        return placement
    return replace(place_in_layers(diagram, progress), dot_failed=True)


def _join(splines: list[Floats]) -> Floats:
    """One spline, which runs straight across the pills between those given."""
    pieces = [splines[0]]
    for before, after in pairwise(splines):
        pieces += [before[-1:], after[:1], after]
    return np.concatenate(pieces) if len(pieces) > 1 else pieces[0]


def _edge_table(edges: list[BoxEdge], points: Floats, lengths: Ints) -> Edges:
    starts = np.concatenate([[0], np.cumsum(lengths)])
    extremes = [extreme.reduceat(points, starts[:-1]) for extreme in (np.minimum, np.maximum)]
    return Edges(
        points,
        starts,
        np.hstack(extremes),
        tails=ints(edge.tail for edge in edges),
        heads=ints(edge.head for edge in edges),
        values=ints(edge.value for edge in edges),
        targets=ints(edge.target for edge in edges),
        counts=ints(edge.count for edge in edges),
        dashed=np.array([edge.is_dashed for edge in edges], dtype=bool),
        faint=np.array([edge.is_faint for edge in edges], dtype=bool),
    )
