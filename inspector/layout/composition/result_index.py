"""What layout needs from a result."""

from __future__ import annotations

import numpy as np

from inspector.layout.arrays import ints
from inspector.layout.composition.stacks import LayerComparer
from inspector.layout.scene import NONE, Ints
from inspector.layout.tree.box_graph import BoxGraph, UseGraph
from inspector.layout.tree.scopes import ROOT, ScopeTree
from inspector.passes.exhibits import Tone
from inspector.passes.result import Result

_MAX_MARKED_INPUTS = 16


class ResultIndex:
    """A result's colours, groups and labels, cached because every scene needs them."""

    def __init__(
        self, result: Result, scopes: ScopeTree, uses: UseGraph, box_graph: BoxGraph
    ) -> None:
        self.result = result
        self.groups = result.groups()
        self.labels = result.edge_labels()
        self.colours = ints(result.colours)
        self.layer_comparer = LayerComparer(scopes, uses, box_graph, result, self.colours)

        self.nodes = {finding.node for finding in result.findings if finding.node is not None}
        """The nodes that must be visible, even if they only pass a value on."""
        self.nodes.update(label.target for label in self.labels if label.target is not None)

        graph = result.graph
        marked = [v for v in graph.entry.parameters if result.marked_axis(v) is not None]
        marked = marked[:_MAX_MARKED_INPUTS]
        self.values = [*marked, *(graph.original(label.source) for label in self.labels)]
        """The values that must be boxes, even if they look like weights."""
        self.scope_of_item = scopes.of_item.copy()
        """By item, its scope. A marked input that was taken for a weight moves to the root."""
        self.scope_of_item[[n for n in uses.producer[marked] if not box_graph.is_box[n]]] = ROOT

        faults = [n for n, category in enumerate(result.categories) if category.tone is Tone.FAULT]
        self._faulty = np.flatnonzero(np.isin(self.colours, faults))[::-1]
        self._faulty = self._faulty[box_graph.is_box[uses.producer[self._faulty]]]
        self._faulty_nodes = uses.producer[self._faulty]

    def representative_values(self, own: Ints, box_of_node: Ints) -> Ints:
        """By box, the value whose fact it shows: the first faulty one in it, or else its own."""
        boxes = box_of_node[self._faulty_nodes]
        values = own.copy()
        values[boxes[boxes != NONE]] = self._faulty[boxes != NONE]
        return values
