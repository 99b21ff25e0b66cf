"""Narrows the empty space in a scene, so that a presentation or a slide can show it larger."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from inspector.layout import metrics
from inspector.layout.scene import Floats, Scene

_RANK_GAP = 19
"""Room for an arrowhead between two rings."""
_MARGIN = 18


def compacted(scene: Scene) -> Scene:
    """The same rows, with narrower margins and gaps between ranks. No box changes its size."""
    if not len(scene.boxes):
        return scene
    along = int(not scene.is_left_to_right)
    maps = [_axis_map(scene, axis, _RANK_GAP if axis == along else np.inf) for axis in (0, 1)]

    def moved(table: Floats) -> Floats:
        points = table.reshape(-1, 2)
        columns = [np.interp(points[:, axis], *maps[axis]) for axis in (0, 1)]
        return np.stack(columns, axis=1).reshape(table.shape)

    edges = scene.edges
    return replace(
        scene,
        width=float(maps[0][1][-1]) + _MARGIN,
        height=float(maps[1][1][-1]) + _MARGIN,
        boxes=replace(scene.boxes, rects=moved(scene.boxes.rects)),
        chips=replace(scene.chips, rects=moved(scene.chips.rects)),
        outlines=replace(scene.outlines, rects=moved(scene.outlines.rects)),
        labels=replace(scene.labels, rects=moved(scene.labels.rects)),
        edges=replace(edges, points=moved(edges.points), bounds=moved(edges.bounds)),
    )


def _axis_map(scene: Scene, axis: int, max_gap: float) -> tuple[Floats, Floats]:
    """The old and the new positions of the ends of each stretch of an axis that is occupied."""
    boxes, labels, outlines = (
        table.rects.reshape(-1, 4)[:, axis::2]
        for table in (scene.boxes, scene.labels, scene.outlines)
    )
    # An outline's title is at its top, and may be as wide as it is.
    titles = outlines[:, :1] + np.array((0, metrics.OUTLINE_HEADER)) if axis else outlines
    points = scene.edges.points.reshape(-1, 2)[:, axis]
    ends = np.array([*outlines[:, 1], *((points.min(), points.max()) if len(points) else ())])
    spans = np.concatenate([boxes, labels, titles, np.stack([ends, ends], axis=1)])
    spans = spans[spans[:, 0].argsort()]
    starts, stops = spans[:, 0], np.maximum.accumulate(spans[:, 1])
    is_gap = starts[1:] > stops[:-1]
    gaps = np.stack([stops[:-1][is_gap], starts[1:][is_gap]], axis=1)
    old = np.concatenate([starts[:1], gaps.ravel(), stops[-1:]])
    lengths = np.diff(old)
    lengths[1::2] = np.minimum(lengths[1::2], max_gap)
    return old, _MARGIN + np.concatenate([[0], lengths.cumsum()])
