"""Chooses the view that a file opens on."""

from __future__ import annotations

import heapq
from typing import NamedTuple

import numpy as np

from inspector.layout.blocks.naming import INDEX_ARITHMETIC
from inspector.layout.blocks.phases import BACKWARD, FORWARD
from inspector.layout.metrics import ROWS_PER_SCREEN
from inspector.layout.placement.diagram import longest_path
from inspector.layout.scene import Ints
from inspector.layout.state import ViewState
from inspector.layout.tree.box_graph import BoxGraph
from inspector.layout.tree.file_scopes import ScopeKind
from inspector.layout.tree.scopes import ROOT, ScopeTree

_MAX_ROWS = 1.15 * ROWS_PER_SCREEN
"""An overview is worth seeing whole, though a little small."""
_MAX_MEMBERS = 36
_MAX_SIDE_BY_SIDE = 5
_MAX_OUTLINES = 6
_OUTLINE_ROWS = 0.6
_MAJOR_SHARE = 0.3
"""A scope with less of the model than this is a detail, and stays closed."""
_PEER_SHARE, _MOST = 0.08, 0.7
_WRAPPER_SHARE = 0.9
"""A scope with more of the graph than this hides all of it, and is opened even if it cannot fit."""
_FEW_OPS = 6


class _ClosedScope(NamedTuple):
    """A closed scope that is in view. The least is the first to be opened."""

    minus_share: float
    scope: int
    edges: Ints
    """Those of the scope around it."""


def overview(scopes: ScopeTree, box_graph: BoxGraph) -> ViewState:
    """Open the scopes that hold most of the model, while all can be seen at once."""
    unused, total = scopes.unused, used_boxes(scopes)
    edges = np.flatnonzero(box_graph.tails < box_graph.heads)
    if not scopes.is_large:
        return whole(scopes)

    # The backward pass mirrors the forward one, and would only say it all again.
    mirrored = [scope for scope, title in enumerate(scopes.titles) if title == BACKWARD]
    products = scopes.products[ROOT] - sum(scopes.products[s] for s in (*unused, *mirrored[:1]))
    pending: list[_ClosedScope] = []
    opened, samples = set[int](), set[int]()

    def offer(children: list[int], edges: Ints) -> None:
        shares = {
            child: scopes.products[child] / products if products else scopes.boxes[child] / total
            for child in set(children).difference(unused, mirrored)
            if scopes.titles[child] != INDEX_ARITHMETIC
        }
        # One of several peers, such as the stages of a network, is no more telling than the rest.
        is_one_of_many = sum(share >= _PEER_SHARE for share in shares.values()) > 2
        for child, share in shares.items():
            least = _MOST if is_one_of_many or mirrored else _MAJOR_SHARE
            if share >= least or child in samples or scopes.titles[child] == FORWARD:
                heapq.heappush(pending, _ClosedScope(-share, child, edges))

    rows: float = _rows(scopes, box_graph, ROOT, edges)[0]
    offer(scopes.children[ROOT], edges)
    while pending and len(opened) < _MAX_OUTLINES:
        _, scope, edges = heapq.heappop(pending)
        if scopes.kinds[scope] is ScopeKind.STACK:
            # One layer shows what they all hold, but in training has edges to the backward pass.
            first = scopes.children[scope][0]
            if not (samples or mirrored) and len(scopes.children[first]) > 1:
                samples.add(first)
                offer([first], edges)
            continue
        members = scopes.own_boxes[scope] + len(scopes.children[scope])
        if members > _MAX_MEMBERS:
            continue
        depth, edges = _rows(scopes, box_graph, scope, edges)
        growth = depth + _OUTLINE_ROWS - (scope not in samples)
        is_tidy = scopes.own_boxes[scope] <= _FEW_OPS and members - depth <= _MAX_SIDE_BY_SIDE
        is_tidy &= scopes.kinds[scope] is not ScopeKind.CONTROL or not scopes.own_boxes[scope]
        is_needed = scopes.boxes[scope] > _WRAPPER_SHARE * total and rows < ROWS_PER_SCREEN / 2
        is_needed |= scopes.titles[scope] == FORWARD and depth < ROWS_PER_SCREEN
        if is_needed or (is_tidy and rows + growth <= _MAX_ROWS):
            opened.add(scope)
            rows += growth
            offer([] if scope in samples else scopes.children[scope], edges)
    return ViewState(frozenset(opened), frozenset(samples & opened))


def whole(scopes: ScopeTree) -> ViewState:
    """Every scope open, but for those of what is unused."""
    return ViewState(frozenset(range(1, min(scopes.unused, default=len(scopes)))))


def used_boxes(scopes: ScopeTree) -> int:
    return scopes.boxes[ROOT] - sum(scopes.boxes[scope] for scope in scopes.unused)


def _rows(scopes: ScopeTree, box_graph: BoxGraph, scope: int, edges: Ints) -> tuple[int, Ints]:
    """The length of the longest path among a scope's members, and those edges that are in it."""
    for ends in (box_graph.tails, box_graph.heads):
        around = scopes.of_item[ends[edges]]
        edges = edges[(around >= scope) & (around < scopes.ends[scope])]
    items = np.stack([box_graph.tails[edges], box_graph.heads[edges]])
    child = np.searchsorted(scopes.children[scope], scopes.of_item[items], "right")
    ends = np.where(child > 0, -child, items)
    return longest_path(*ends[:, ends[0] != ends[1]]), edges
