"""Places a small, flat diagram with Graphviz's `dot`. It is sent numbers, never a file's text."""

from __future__ import annotations

import atexit
import contextlib
import json
import subprocess
import sys
import threading
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from inspector.layout import metrics
from inspector.layout.placement.diagram import (
    Arrow,
    Diagram,
    Placement,
    acyclic_order,
    assign_ranks,
)
from inspector.layout.scene import Floats

_MAX_VERTICES = 120
_MAX_ARROWS_PER_VERTEX = 1.4
"""With more, `dot` swings wide round the boxes, and the layered layout's bundles read better."""
_POINTS_PER_INCH = 72
_MAX_BEND_LENGTH = 2.5 * metrics.ROW_GAP
_MIN_SLOPE = 0.06
_INSET = 14
"""The least from a box's corner to where an edge meets it."""
_SPINE_WEIGHT, _STEP_WEIGHT = 100, 12
"""Keep the longest chain of ops straight, then other chains, and have long edges go round."""


class DotProcess:
    """The process that runs `dot`. It is kept, as starting it costs more than most layouts."""

    def __init__(self, timeout: float = 3.0) -> None:
        self._timeout = timeout
        self._process: subprocess.Popen[str] | None = None
        self._lock = threading.Lock()
        atexit.register(self.stop)

    def start(self) -> None:
        """Start the process without waiting for it."""
        if self._process is None:
            script = Path(__file__).with_name("dot_server.py")
            with contextlib.suppress(OSError):
                self._process = subprocess.Popen(
                    [sys.executable, "-P", str(script), str(self._timeout)],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    text=True,
                )

    def stop(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            with contextlib.suppress(OSError), process:
                process.kill()

    @staticmethod
    def can_place(diagram: Diagram) -> bool:
        vertices, arrows = len(diagram.sizes), len(diagram.arrows)
        return (
            not diagram.cluster_parents  # `dot` runs edges across clusters and their titles.
            and vertices <= _MAX_VERTICES
            and arrows <= _MAX_ARROWS_PER_VERTEX * vertices + 1
        )

    def place(self, diagram: Diagram) -> Placement | None:
        """None if the diagram does not suit `dot`, or if `dot` fails or takes too long."""
        if not self.can_place(diagram):
            return None
        order = acyclic_order(diagram.positions, diagram.arrows)
        is_reversed = [order[tail] > order[head] for tail, head in diagram.arrows]
        source = _dot_source(diagram, order)
        with self._lock:
            try:
                answer = json.loads(self._run(source))
            except (OSError, json.JSONDecodeError):
                self.stop()
                return None
        return _parse_layout(answer, diagram, is_reversed)

    def _run(self, source: str) -> str:
        self.start()
        if not (self._process and self._process.stdin and self._process.stdout):
            return ""
        print(source, file=self._process.stdin, flush=True)
        return self._process.stdout.readline()


DOT = DotProcess()


def _dot_source(diagram: Diagram, order: list[int]) -> str:
    vertices = [
        f"n{vertex}[width={width / _POINTS_PER_INCH:.4f},height={height / _POINTS_PER_INCH:.4f}];"
        for vertex, (width, height) in enumerate(diagram.sizes)
    ]
    downward = [(a, b) if order[a] < order[b] else (b, a) for a, b in diagram.arrows]
    arrows = [
        f"n{upper}->n{lower}[id={index},weight={weight}];"
        for index, ((upper, lower), weight) in enumerate(
            zip(downward, _weights(downward, assign_ranks(order, diagram.arrows)), strict=True)
        )
    ]
    return (
        f"digraph{{nodesep={metrics.COLUMN_GAP / _POINTS_PER_INCH:.3f};"
        f"ranksep={metrics.ROW_GAP / _POINTS_PER_INCH:.3f};"
        'node[shape=box,fixedsize=true,label=""];edge[dir=none];'
        f"{''.join(vertices)}{''.join(arrows)}}}"
    )


def _weights(downward: list[Arrow], rank: list[int]) -> list[int]:
    steps = {(upper, lower) for upper, lower in downward if rank[lower] == rank[upper] + 1}
    longest: dict[int, list[Arrow]] = defaultdict(list)
    for upper, lower in sorted(steps, key=lambda step: (rank[step[0]], step)):
        longest[lower] = max(longest[lower], [*longest[upper], (upper, lower)], key=len)
    spine: list[Arrow] = max(longest.values(), key=len, default=[])
    return [_SPINE_WEIGHT if a in spine else _STEP_WEIGHT if a in steps else 1 for a in downward]


def _parse_layout(answer: dict[str, Any], diagram: Diagram, is_reversed: list[bool]) -> Placement:
    objects = {entry["name"]: entry for entry in answer["objects"]}
    middles = np.vstack([_points(objects[f"n{n}"]["pos"]) for n in range(len(diagram.sizes))])
    halves = np.array(diagram.sizes) / 2
    drawn = {int(edge["id"]): _points(edge["pos"]) for edge in answer.get("edges", ())}
    placement = Placement(np.hstack([middles - halves, middles + halves]), np.empty((0, 4)), [])
    for index, (arrow, reverse) in enumerate(zip(diagram.arrows, is_reversed, strict=True)):
        spline = _straightened(drawn[index], arrow[::-1] if reverse else arrow, placement.vertices)
        placement.splines.append(spline[::-1] if reverse else spline)
    return placement


def _straightened(spline: Floats, arrow: Arrow, boxes: Floats) -> Floats:
    """Make an edge from one row to the next leave and arrive vertically, where `dot` slants it."""
    upper, lower = boxes[list(arrow)]
    x0, x1 = (
        np.clip(x, box[0] + _INSET, box[2] - _INSET)
        for box, x in ((upper, spline[0, 0]), (lower, spline[-1, 0]))
    )
    y0, y1 = upper[3], lower[1]
    is_beside = (boxes[:, 2] > min(x0, x1)) & (boxes[:, 0] < max(x0, x1))
    is_blocked = (is_beside & (boxes[:, 3] > y0 + 1) & (boxes[:, 1] < y1 - 1)).any()
    if is_blocked or not _MIN_SLOPE * abs(x1 - x0) < y1 - y0 < _MAX_BEND_LENGTH:
        return spline
    if abs(x1 - x0) < metrics.GAP and upper[0] < x1 < upper[2]:
        x0 = x1
    return np.array([(x0, y0), (x0, (y0 + y1) / 2), (x1, (y0 + y1) / 2), (x1, y1)])


def _points(text: str) -> Floats:
    """Graphviz's y runs upwards."""
    points = np.array(text.replace(",", " ").split(), dtype=float).reshape(-1, 2)
    points[:, 1] *= -1
    return points
