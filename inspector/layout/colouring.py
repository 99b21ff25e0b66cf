"""Colours a scene by a result."""

from __future__ import annotations

import numpy as np

from inspector.layout.arrays import ints
from inspector.layout.elision import elide
from inspector.layout.scene import NONE, BoxKind, Colouring, FactColumns, Flags, Ints, Scene
from inspector.layout.view import ViewTree
from inspector.passes.findings import Severity
from inspector.passes.replay import PartialResult
from inspector.passes.result import Result

_SEVERITY_RANKS = {severity: rank for rank, severity in enumerate(Severity)}


def colour_scene(
    tree: ViewTree, scene: Scene, result: Result, partial: PartialResult | None = None
) -> Colouring:
    """Colour a scene by a result, or by only the `partial` result of its replay."""
    return _ColouringBuilder(tree, scene, result, partial).build()


class _ColouringBuilder:
    def __init__(
        self, tree: ViewTree, scene: Scene, result: Result, partial: PartialResult | None
    ) -> None:
        self._tree = tree
        self._scene = scene
        self._result = partial or result
        self._is_partial = partial is not None
        self._result_index = tree.index_of(result)
        # The spare place at the end is the colour of no value.
        self._colours = np.append(partial.colours if partial else self._result_index.colours, NONE)
        self._scope_categories: set[int] = set()
        found = [f for f in self._result.findings if f.node is not None]
        self._finding_nodes = ints(finding.node or 0 for finding in found)
        self._finding_ranks = ints(_SEVERITY_RANKS[finding.severity] for finding in found)

    def build(self) -> Colouring:
        scene, result = self._scene, self._result
        boxes = self._facts(self._box_values(), scene.box_of_node[self._finding_nodes])
        if self._result_index.result.badges_are_of_ops:
            for box in np.flatnonzero(scene.boxes.kinds != BoxKind.OP).tolist():
                boxes.badges[box] = ""
        if not self._is_partial:
            self._paint_outputs(boxes)
            self._paint_scopes(boxes)
        return Colouring(
            tuple(result.categories),
            self._legend(),
            boxes,
            self._facts(scene.chips.values, self._finding_chips()),
            ints(map(self._group_category, scene.outlines.groups.tolist())),
            self._category_shares(),
            self._rejected(),
        )

    def _paint_outputs(self, boxes: FactColumns) -> None:
        result, scene = self._result_index.result, self._scene
        for box in np.flatnonzero(scene.boxes.kinds == BoxKind.OUTPUT).tolist():
            if appearance := result.outputs.get(int(scene.boxes.values[box])):
                boxes.categories[box] = result.categories.index(appearance.category)
                boxes.badges[box] = elide(appearance.badge)
                if appearance.thumbnail:
                    boxes.thumbnails[box] = appearance.thumbnail

    def _paint_scopes(self, boxes: FactColumns) -> None:
        result, scene = self._result_index.result, self._scene
        by_box = np.argsort(scene.box_of_node, kind="stable")
        bounds = np.searchsorted(scene.box_of_node[by_box], np.arange(len(scene.boxes) + 1))
        for box in np.flatnonzero(scene.boxes.scopes != NONE).tolist():
            nodes = by_box[bounds[box] : bounds[box + 1]].tolist()
            if appearance := result.scope_appearance(nodes):
                boxes.categories[box] = result.categories.index(appearance.category)
                boxes.badges[box] = elide(appearance.badge)
                self._scope_categories.add(int(boxes.categories[box]))
            elif (badge := result.scope_badge(nodes)) is None:
                return
            elif badge:
                boxes.badges[box] = elide(badge)

    def _group_category(self, index: int) -> int:
        if index == NONE:
            return NONE
        group, outputs = self._result_index.groups[index], self._tree.graph.outputs
        colours = (self._colours[value] for node in group.nodes for value in outputs[node])
        return NONE if self._is_partial and all(c == NONE for c in colours) else group.category

    def _legend(self) -> tuple[int, ...]:
        by_label: dict[str, int] = {}
        used = set(np.flatnonzero(np.bincount(self._colours + 1)[1:]).tolist())
        appearances = () if self._is_partial else self._result_index.result.outputs.values()
        used.update(
            self._result.categories.index(appearance.category) for appearance in appearances
        )
        for category in sorted(used | self._scope_categories):
            by_label.setdefault(self._result.categories[category].label, category)
        return tuple(by_label.values())

    def _box_values(self) -> Ints:
        own = self._scene.boxes.values
        representative = self._result_index.representative_values(own, self._scene.box_of_node)
        return np.where(self._colours[representative] == NONE, own, representative)

    def _finding_chips(self) -> Ints:
        chips = self._scene.chips
        in_owner = np.flatnonzero(self._scene.box_of_node[chips.nodes] == chips.boxes)
        chip_of_node = np.full(self._tree.uses.node_count, NONE)
        chip_of_node[chips.nodes[in_owner]] = in_owner
        return chip_of_node[self._finding_nodes]

    def _facts(self, values: Ints, finding_rows: Ints) -> FactColumns:
        result = self._result
        categories = self._colours[values]
        known = np.where(categories == NONE, NONE, values).tolist()
        axes = (None if value == NONE else result.marked_axis(value) for value in known)
        tiles = (None if value == NONE else result.thumbnail(value) for value in known)
        in_view = finding_rows != NONE
        worst = np.full(len(values), len(Severity))
        np.minimum.at(worst, finding_rows[in_view], self._finding_ranks[in_view])
        return FactColumns(
            categories,
            ["" if value == NONE else elide(result.badge(value)) for value in known],
            ints(NONE if axis is None else axis for axis in axes),
            {row: thumbnail for row, thumbnail in enumerate(tiles) if thumbnail},
            np.bincount(finding_rows[in_view], minlength=len(values)),
            np.where(worst == len(Severity), NONE, worst),
        )

    def _category_shares(self) -> dict[int, tuple[tuple[int, float], ...]]:
        scene, producer = self._scene, self._tree.uses.producer
        is_collapsed = np.append(scene.boxes.scopes != NONE, False)
        boxes = scene.box_of_node[producer]
        inside = is_collapsed[boxes] & self._tree.box_graph.is_box[producer]
        span = len(self._result.categories) + 1
        pairs, counts = np.unique(
            boxes[inside] * span + self._colours[:-1][inside] + 1, return_counts=True
        )
        shares = counts / np.bincount(boxes[inside])[pairs // span]
        by_box: dict[int, tuple[tuple[int, float], ...]] = {}
        for pair, share in zip(pairs.tolist(), shares.tolist(), strict=True):
            box, colour = divmod(pair, span)
            if colour:
                by_box[box] = (*by_box.get(box, ()), (colour - 1, share))
        return by_box

    def _rejected(self) -> Flags:
        scene, rejected = self._scene, self._result.rejected
        sources, targets = ints(r.source for r in rejected), ints(r.target for r in rejected)
        tails = scene.box_of_node[self._tree.uses.producer[sources]]
        heads = scene.box_of_node[targets]
        edges = scene.edges
        # An edge from a stub stands for one from the box that makes its value.
        producers = scene.box_of_node[self._tree.uses.producer[edges.values]]
        span = len(scene.boxes) + 1
        is_whole = scene.boxes.kinds[edges.heads] != BoxKind.STUB
        rejections: Flags = is_whole & np.isin(producers * span + edges.heads, tails * span + heads)
        return rejections
