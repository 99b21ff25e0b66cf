"""The edges between the boxes in view: merged, labelled, and cut where they would be too long."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from inspector.layout.arrays import distinct
from inspector.layout.captions import Caption
from inspector.layout.elision import elide
from inspector.layout.placement.clusters import ClusterTree
from inspector.layout.placement.diagram import Diagram
from inspector.layout.scene import NONE, BoxKind, Ints
from inspector.layout.tree.box_graph import BoxGraph
from inspector.passes.exhibits import EdgeLabel
from inspector.wording import counted

_MAX_SPAN = 28
"""In rows. The residual connection round an attention block is a little shorter."""
_MAX_USERS = 12
_MAX_STUBS = 3
_LONG_RUN = 24
_VERY_DENSE = 3
"""Edges for each box. In a view with more, only edges of `_SHORT_SPAN` rows are drawn whole."""
_SHORT_SPAN = 3
_DENSE = 1.5
"""Edges for each box. In a view with more, those that skip a row are drawn faintly."""
_MAX_STUB_LENGTH = 24


@dataclass(slots=True)
class BoxEdge:
    """An edge between two boxes, which may stand for several values."""

    tail: int
    head: int
    value: int
    target: int
    count: int = 1
    is_dashed: bool = False
    is_faint: bool = False
    labels: list[EdgeLabel] = field(default_factory=list)


def edges_between(box_graph: BoxGraph, box_of_item: Ints, node_count: int) -> list[BoxEdge]:
    """One edge for each pair of boxes."""
    tails, heads = box_of_item[box_graph.tails], box_of_item[box_graph.heads]
    rows = np.flatnonzero((tails != heads) & (tails != NONE) & (heads != NONE))
    pairs = tails[rows] * len(box_of_item) + heads[rows]
    _, firsts, edge_of = np.unique(pairs, return_index=True, return_inverse=True)
    carried = distinct(edge_of * len(box_graph.shown) + box_graph.values[rows])
    counts = np.bincount(carried // max(len(box_graph.shown), 1))
    # In the order of their readers' operands, which is the order that placement starts from.
    order = np.argsort(firsts)
    rows = rows[firsts[order]]
    readers = box_graph.heads[rows]
    columns = (
        *(tails[rows], heads[rows], box_graph.values[rows]),
        np.where(readers < node_count, readers, NONE),
        counts[order],
        box_graph.is_carried[rows],
    )
    return [BoxEdge(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]


def attach_labels(
    edges: list[BoxEdge],
    labels: Sequence[EdgeLabel],
    box_graph: BoxGraph,
    producer: Ints,
    boxes: Ints,
) -> None:
    """Put each label on its edges, and add an edge if the graph has none."""
    by_ends = {(edge.tail, edge.head): edge for edge in edges}
    readers: dict[int, dict[int, None]] = defaultdict(dict)
    is_labelled = np.isin(box_graph.values, box_graph.shown[[label.source for label in labels]])
    for value, head in zip(
        box_graph.values[is_labelled].tolist(), boxes[box_graph.heads[is_labelled]], strict=True
    ):
        readers[value][int(head)] = None
    for label in labels:
        value = int(box_graph.shown[label.source])
        tail = int(boxes[producer[value] if label.via is None else label.via])
        for head in readers[value] if label.target is None else [int(boxes[label.target])]:
            if head == tail or NONE in (tail, head):
                continue
            if (tail, head) not in by_ends:
                by_ends[tail, head] = BoxEdge(tail, head, label.source, label.target or 0)
                edges.append(by_ends[tail, head])
            edge = by_ends[tail, head]
            edge.labels.append(label)
            edge.is_dashed |= label.predicted


class LongEdgeCutter:
    """Replaces long edges by two short ones, each ending in a stub that names the far end."""

    def __init__(self, captions: Sequence[Caption]) -> None:
        self._captions = captions
        self.stubs: list[tuple[Caption, int]] = []
        """Each with the box that it is next to. They are numbered after the boxes."""

    def cut(self, edges: list[BoxEdge], boxes: Diagram) -> list[BoxEdge]:
        rank = ClusterTree(replace(boxes, arrows=[(edge.tail, edge.head) for edge in edges])).rows()
        density = len(edges) / max(len(boxes.sizes), _MAX_USERS)
        longest = _SHORT_SPAN if density > _VERY_DENSE else _MAX_SPAN
        users = Counter(edge.tail for edge in edges)
        kept = []
        leaving: dict[int, list[BoxEdge]] = defaultdict(list)
        for edge in edges:
            span = abs(rank[edge.head] - rank[edge.tail])
            if span > longest or users[edge.tail] > _MAX_USERS:
                leaving[edge.tail].append(edge)
            else:
                edge.is_faint = density > _DENSE and span > 1
                kept.append(edge)
        arriving: dict[int, list[BoxEdge]] = defaultdict(list)
        for tail, cut in leaving.items():
            for edge in self._needing_a_stub(cut, boxes.clusters):
                arriving[edge.head].append(edge)
            stub = self._stub("to", [edge.head for edge in cut], cut[0], tail)
            kept.append(replace(cut[0], head=stub, labels=[]))
        for head, cut in arriving.items():
            for batch in [cut] if len(cut) > _MAX_STUBS else [[edge] for edge in cut]:
                stub = self._stub("from", [edge.tail for edge in batch], batch[0], head)
                labels = [label for edge in batch for label in edge.labels]
                kept.append(replace(batch[0], tail=stub, labels=labels))
        return kept

    def _needing_a_stub(self, cut: list[BoxEdge], clusters: list[int]) -> list[BoxEdge]:
        """The edges that get a stub. Of a long run of closed layers, only the first gets one."""
        runs: dict[int, list[int]] = defaultdict(list)
        for edge in cut:
            if self._captions[edge.head].kind is BoxKind.SCOPE and not edge.labels:
                runs[clusters[edge.head]].append(edge.head)
        implied = {head for run in runs.values() if len(run) > _LONG_RUN for head in run[1:]}
        return [edge for edge in cut if edge.head not in implied]

    def _stub(self, word: str, far_ends: list[int], edge: BoxEdge, beside: int) -> int:
        far = self._captions[far_ends[0]]
        title = f"{word} {elide(far.title, _MAX_STUB_LENGTH)}"
        if len(far_ends) > 1:
            title += f" and {counted(len(far_ends) - 1, 'other')}"
        self.stubs.append((Caption(BoxKind.STUB, title, node=far.node, value=edge.value), beside))
        return len(self._captions) + len(self.stubs) - 1
