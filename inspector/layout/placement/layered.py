"""The layered (Sugiyama) layout, for views of any size.

Each cluster is laid out on its own, innermost first, and is then one big member of the cluster
around it; an arrow crosses its border at a port. So clusters never overlap, and a thousand
identical layers are laid out once.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from inspector.layout import metrics
from inspector.layout.placement.clusters import AncestorPaths, ClusterTree
from inspector.layout.placement.columns import lay_out_in_columns
from inspector.layout.placement.diagram import Diagram, Placement, Point
from inspector.layout.placement.levels import MIN_CONVERGING, Endpoint, Level, LevelLayout
from inspector.layout.scene import Floats
from inspector.progress import Progress

_PORT = -1


@dataclass(slots=True)
class _Cluster:
    members: list[int]
    links: dict[tuple[int, int, int], int] = field(default_factory=dict)
    """Numbers each (upper member, lower member, bundle). The arrows of a bundle share ports."""
    ports: dict[int, float] = field(default_factory=dict)
    """By bundle, how far right of the cluster's middle it crosses the border."""
    layout: LevelLayout = field(default_factory=lambda: LevelLayout((0, 0), [], []))
    origin: Point = (0, 0)
    """Of the layout, first within the cluster's own rectangle and finally in the whole diagram."""


def place_in_layers(diagram: Diagram, progress: Progress) -> Placement:
    return _LayeredLayout(diagram).place(progress)


class _LayeredLayout:
    def __init__(self, diagram: Diagram) -> None:
        self._diagram = diagram
        self._cluster_tree = cluster_tree = ClusterTree(diagram)
        self._first_cluster = cluster_tree.first_cluster
        self._parents = cluster_tree.parents
        self._clusters = [_Cluster(members) for members in cluster_tree.members]
        self._sizes = [*diagram.sizes, *[(0.0, 0.0)] * cluster_tree.cluster_count]

    def place(self, progress: Progress) -> Placement:
        progress("Laying out", 0.3)
        ancestor_paths, order = self._cluster_tree.ancestor_paths, self._cluster_tree.order
        is_reversed = [order[up[-1]] > order[down[-1]] for up, down in ancestor_paths]
        downward = [
            (down, up) if reverse else (up, down)
            for (up, down), reverse in zip(ancestor_paths, is_reversed, strict=True)
        ]
        bundles = _bundles(downward, is_reversed)
        segments = [
            self._split_arrow(*paths, bundle)
            for paths, bundle in zip(downward, bundles, strict=True)
        ]
        cache: dict[Level, LevelLayout] = {}
        count = len(self._clusters) - 1
        for done, index in enumerate(range(count - 1, -2, -1)):
            progress("Laying out", 0.4 + 0.5 * done / (count + 1))
            self._lay_out(index, cache)
        rects = self._rects()
        routes = [self._route(*pair) for pair in zip(segments, is_reversed, strict=True)]
        return Placement(rects[: self._first_cluster], rects[self._first_cluster :], _curve(routes))

    def _split_arrow(
        self, up: list[int], down: list[int], bundle: int
    ) -> list[tuple[_Cluster, int]]:
        """Add an arrow's link to each cluster that it runs through, from top to bottom."""
        uppers, lowers = up + [_PORT] * (len(down) - 1), [_PORT] * (len(up) - 1) + down[::-1]
        segments = []
        for upper, lower in zip(uppers, lowers, strict=True):
            cluster = self._clusters[self._parents[max(upper, lower)]]
            link = cluster.links.setdefault((upper, lower, bundle), len(cluster.links))
            segments.append((cluster, link))
        return segments

    def _lay_out(self, index: int, cache: dict[Level, LevelLayout]) -> None:
        cluster = self._clusters[index]
        numbers = {member: number for number, member in enumerate(cluster.members)}
        ports: dict[int, int] = {}

        def end(member: int, bundle: int) -> Endpoint:
            if member == _PORT:
                return Endpoint(-1 - ports.setdefault(bundle, len(ports)))
            if member < self._first_cluster:
                return Endpoint(numbers[member], is_reversed=bundle % 2 == 1)
            return Endpoint(
                numbers[member], self._clusters[member - self._first_cluster].ports[bundle]
            )

        level = Level(
            tuple(self._sizes[member] for member in cluster.members),
            tuple((end(up, bundle), end(low, bundle)) for up, low, bundle in cluster.links),
        )
        if level not in cache:
            cache[level] = lay_out_in_columns(level)
        cluster.layout = cache[level]
        if index >= 0:
            self._add_border(index)

    def _add_border(self, index: int) -> None:
        """Put a border and a title around an arranged cluster."""
        cluster = self._clusters[index]
        inner_width, inner_height = cluster.layout.size
        routes, links = cluster.layout.routes, cluster.links.items()
        entries = {bundle: routes[link][0][0] for (up, _, bundle), link in links if up == _PORT}
        exits = {bundle: routes[link][-1][0] for (_, low, bundle), link in links if low == _PORT}
        entering = [link for (up, _, _), link in links if up == _PORT]
        heading = self._diagram.cluster_widths[index]
        padding, header = metrics.OUTLINE_PADDING, metrics.OUTLINE_HEADER
        if self._diagram.is_transposed:
            width, height = inner_width + header + padding, max(inner_height + 2 * padding, heading)
            left, top = float(header), (height - inner_height) / 2
        else:
            width, height = max(inner_width + 2 * padding, heading), inner_height + header + padding
            left, top = (width - inner_width) / 2, header
            # Grow to the left, until the edges come in past the title's end.
            first = min((x for link in entering for x, _ in routes[link][:2]), default=heading)
            indent = max(heading - padding - left - first, 0)
            left, width = left + indent, width + indent
        self._sizes[self._first_cluster + index] = (width, height)
        cluster.origin = (left, top)
        cluster.ports = {bundle: left + x - width / 2 for bundle, x in (entries | exits).items()}

    def _rects(self) -> Floats:
        corners = [(0.0, 0.0)] * len(self._parents)
        for index in range(-1, len(self._clusters) - 1):
            cluster = self._clusters[index]
            left, top = corners[self._first_cluster + index] if index >= 0 else (0, 0)
            left, top = cluster.origin = (left + cluster.origin[0], top + cluster.origin[1])
            for member, (x, y) in zip(cluster.members, cluster.layout.corners, strict=True):
                corners[member] = (left + x, top + y)
        return np.hstack([corners, np.add(corners, self._sizes)])

    def _route(self, segments: list[tuple[_Cluster, int]], reverse: bool) -> list[Point]:
        points = [
            (cluster.origin[0] + x, cluster.origin[1] + y)
            for cluster, link in segments
            for x, y in cluster.layout.routes[link]
        ]
        return points[::-1] if reverse else points


def _bundles(downward: list[AncestorPaths], is_reversed: list[bool]) -> list[int]:
    """A number for each arrow. Those from one vertex have the same, or else many to one.

    It is odd for an arrow that is reversed.
    """
    leaving = Counter(down[0] for up, down in downward if len(up) > 1 and len(down) == 1)
    return [
        2 * (-1 - down[0] if len(up) > 1 and leaving[down[0]] >= MIN_CONVERGING else up[0])
        + reverse
        for (up, down), reverse in zip(downward, is_reversed, strict=True)
    ]


def _curve(routes: list[list[Point]]) -> list[Floats]:
    """Join each route's points by curves that leave and arrive vertically."""
    if not routes:
        return []
    points = np.array(list(chain.from_iterable(routes)))
    following = np.roll(points, -1, axis=0)
    triples = np.stack([points, points, following], axis=1)
    triples[:, 1:, 1] = (points[:, 1:] + following[:, 1:]) / 2
    controls = triples.reshape(-1, 2)
    stops = np.cumsum([3 * len(route) for route in routes]).tolist()
    return [controls[start : stop - 2] for start, stop in zip([0, *stops], stops, strict=False)]
