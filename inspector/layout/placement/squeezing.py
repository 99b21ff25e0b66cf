"""Brings the rows of a placed diagram closer together, so that it fits on one screen."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from inspector.layout import metrics
from inspector.layout.placement.diagram import Placement
from inspector.layout.scene import Floats

_MIN_GAP = 16
"""Room for an arrowhead."""


def squeezed(placement: Placement, height: float) -> Placement:
    """The placement at no more than that height, if narrower gaps are enough for that."""
    tops, bottoms = placement.clusters[:, 1], placement.clusters[:, 3]
    solid = np.vstack(
        [
            placement.vertices[:, 1::2],
            np.column_stack([tops, tops + metrics.OUTLINE_HEADER]),
            np.column_stack([bottoms - metrics.OUTLINE_PADDING / 2, bottoms]),
        ]
    )
    starts, stops = np.sort(solid, axis=0).T
    is_gap = starts[1:] > stops[:-1] + _MIN_GAP
    gaps = np.column_stack([stops[:-1], starts[1:]])[is_gap]
    slack = gaps[:, 1] - gaps[:, 0] - _MIN_GAP
    excess = stops[-1] - starts[0] - height
    if not 0 < excess <= slack.sum():
        return placement
    rises = np.cumsum(slack * excess / slack.sum())
    knots = np.column_stack([np.append(0, rises[:-1]), rises]).ravel()

    def raised(points: Floats) -> Floats:
        moved = points.copy()
        moved[:, 1::2] -= np.interp(points[:, 1::2], gaps.ravel(), knots)
        return moved

    return replace(
        placement,
        vertices=raised(placement.vertices),
        clusters=raised(placement.clusters),
        splines=list(map(raised, placement.splines)),
    )
