"""Decides which nodes are boxes, which are chips and which are bypassed, and joins the boxes.

An *item* is a node, or one of the entry function's outputs, which are numbered after the nodes.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain
from typing import TypeAlias

import numpy as np

from inspector.graph.instances import Instances
from inspector.graph.ir import UNKNOWN_KIND
from inspector.graph.names import Names
from inspector.graph.types import holds_floats
from inspector.layout.arrays import find_roots, ints, ranges
from inspector.layout.scene import NONE, Flags, Ints
from inspector.layout.tree.basic_blocks import jumps
from inspector.layout.tree.weights import weights
from inspector.ops.definition import Trait
from inspector.ops.registry import KINDS, kinds_with

_KIND_IDS = {kind: number for number, kind in enumerate(sorted(KINDS))}
_Edges: TypeAlias = tuple[Ints, Ints, Ints, Flags]
"""The columns of `BoxGraph` that describe its edges."""


@dataclass(frozen=True, slots=True)
class BoxGraph:
    """The boxes of a graph with every scope open, their chips, and the edges between them."""

    is_box: Flags
    """By item."""
    owner: Ints
    """By item, the box that shows it: itself, a user of its chip or the producer of its value."""
    shown: Ints
    """By value, the value of the box or chip that stands for it."""
    values: Ints
    tails: Ints
    heads: Ints
    """The edges between boxes."""
    is_carried: Flags
    """By edge, whether it takes a value round a loop."""
    chip_values: Ints
    chip_users: Ints
    """The chips, sorted by user."""


class UseGraph:
    """Every use of a value by an item, as arrays, from which any `BoxGraph` is quickly made."""

    def __init__(self, graph: Instances, names: Names) -> None:
        self._graph = graph
        self.node_count = len(graph.ops)
        self.item_count = self.node_count + len(graph.entry.results)
        self.kinds = np.full(self.item_count, NONE)
        """By item, a number for its kind of op."""
        self.kinds[: self.node_count] = [_KIND_IDS[op.kind] for op in graph.ops]
        self.producer = ints(graph.producer)
        self._output_count = np.bincount(self.producer, minlength=self.node_count)
        self._first_output = np.cumsum(self._output_count) - self._output_count
        self._forwards = np.zeros(self.item_count, dtype=bool)
        self._forwards[: self.node_count] = np.frombuffer(bytes(graph.forwards), dtype=bool)

        self.jumps = jumps(graph, np.flatnonzero(self.of_kind(UNKNOWN_KIND)).tolist())
        reads = self._reads()
        counts = ints(map(len, reads))
        self.values = ints(chain.from_iterable(reads))
        self.readers = np.repeat(np.arange(self.item_count), counts)
        starts = np.cumsum(counts) - counts
        self._copy_of, self._passed_as = self._copies(starts)
        self._region_holders = sorted(
            (node, bodies[-1].nodes[-1])
            for node, bodies in graph.bodies.items()
            if not (reads[node] or graph.outputs[node]) and bodies[-1].nodes
        )
        """Ops that only hold a region, each with the last node in it. Their scope shows them."""

        self._wrapped = self._copy_of.copy()
        """As `_copy_of`, but an op that moves a constant's data also joins its chip."""
        wrappers = np.flatnonzero(self.with_trait(Trait.MOVES_DATA) & (counts == 1))
        wrappers = wrappers[self._output_count[wrappers] == 1]
        self._wrapped[self._first_output[wrappers]] = self.values[starts[wrappers]]

        self._is_weight = (self.of_kind("constant") & (counts == 0))[self.producer]
        self.weights = frozenset(weights(graph, names))
        """The entry function's parameters that are not the model's real inputs."""
        self._is_weight[list(self.weights)] = True
        self._unread = self._unread_values()
        numbers = {type_: number for number, type_ in enumerate(set(graph.types))}
        types = ints(map(numbers.__getitem__, graph.types))
        self.ranks = ints(len(type_.shape or ()) for type_ in numbers)[types]
        self.holds_floats = np.array(list(map(holds_floats, numbers)), dtype=bool)[types]
        self.salience = np.minimum(self.ranks, 1 + self.holds_floats)
        """By value: 2 if it looks like an activation, 1 if like a mask or ids, 0 for a scalar."""

    def of_kind(self, *kinds: str) -> Flags:
        """By item, whether it is an op of one of those kinds."""
        is_wanted = np.zeros(len(_KIND_IDS) + 1, dtype=bool)
        is_wanted[[_KIND_IDS[kind] for kind in kinds]] = True
        by_item: Flags = is_wanted[self.kinds]
        return by_item

    def with_trait(self, traits: Trait) -> Flags:
        return self.of_kind(*kinds_with(traits))

    def box_graph(self, boxes: Collection[int] = (), values: Collection[int] = ()) -> BoxGraph:
        """Join the boxes. Those nodes, and the producers of those values, will be among them."""
        is_kept = self._unread | np.isin(self.producer, list(boxes))
        is_kept[list(values)] = True
        everything = np.arange(len(self.producer))
        root = find_roots(np.where(is_kept, everything, self._wrapped))
        is_chip = (self._is_weight & ~is_kept)[root]
        shown = np.where(is_chip, root, find_roots(np.where(is_kept, everything, self._copy_of)))

        is_drawn = (shown == everything) & ~is_chip
        is_box = np.ones(self.item_count, dtype=bool)
        is_box[self.producer] = False
        is_box[self.producer[is_drawn]] = True
        is_box[[node for node, _ in self._region_holders if node not in boxes]] = False
        # A loop's box reads only the state that changes; the rest bypasses it.
        is_live = is_box[self.readers] & np.append(is_drawn, True)[self._passed_as]
        if self.jumps:
            is_live[np.isin(self.readers, [jump.block for jump in self.jumps])] = False
        read, readers = self.values[is_live], self.readers[is_live]
        chips = is_chip[read]
        sent, heads = shown[read[~chips]], readers[~chips]
        owner = self._owners(is_box, shown, read[chips], readers[chips])
        tails = self.producer[sent]
        is_carried = (tails >= heads) & (self._passed_as[is_live][~chips] != NONE)
        edges = sent, tails, heads, is_carried
        if self.jumps:
            edges = self._with_jumps(edges, shown)
        return BoxGraph(is_box, owner, shown, *edges, shown[read[chips]], readers[chips])

    def _with_jumps(self, edges: _Edges, shown: Ints) -> _Edges:
        """A basic block gets its arguments from each branch to it, including those below it."""
        inputs = self._graph.inputs
        passed = [(shown[value], *jump) for jump in self.jumps for value in inputs[jump.branch]]
        values, tails, heads = np.array(passed, dtype=np.int64).reshape(-1, 3).T
        order = np.argsort(np.append(edges[2], heads), kind="stable")
        added = values, tails, heads, tails > heads
        values, tails, heads, is_carried = (
            np.append(old, new)[order] for old, new in zip(edges, added, strict=True)
        )
        return values, tails, heads, is_carried

    def dependencies(self, is_followed: Flags) -> tuple[Ints, Ints]:
        """Pairs of a value and a value that is made from it, by a node that `is_followed`."""
        reads = np.flatnonzero(self.readers < self.node_count)
        reads = reads[is_followed[self.readers[reads]]]
        nodes, passed_as = self.readers[reads], self._passed_as[reads]
        counts = np.where(self._forwards[nodes], passed_as != NONE, self._output_count[nodes])
        firsts = np.where(self._forwards[nodes], passed_as, self._first_output[nodes])
        return np.repeat(self.values[reads], counts), ranges(firsts, counts)

    def _reads(self) -> list[tuple[int, ...]]:
        graph = self._graph
        reads = [*graph.inputs, *((value,) for value in graph.entry.results)]
        for node, bodies in graph.bodies.items():
            parameters = bodies[0].parameters
            if graph.ops[node].kind == "manual_computation" and len(parameters) <= len(reads[node]):
                # Its parameters are tiles of its operands, which the graph does not record.
                for parameter, operand in zip(parameters, reads[node], strict=False):
                    reads[graph.producer[parameter]] += (operand,)
                reads[node] = reads[node][len(parameters) :]
        for node, control in graph.controls.items():
            if graph.forwards[node]:
                # What a loop starts from goes to its body, and not to its own box.
                skipped = len(graph.outputs[node]) if graph.ops[node].kind == "while" else 0
                reads[node] = (*reads[node][skipped:], control)
        return reads

    def _copies(self, starts: Ints) -> tuple[Ints, Ints]:
        """By value, the value that it is drawn as. By read, the output that it is passed on as."""
        graph = self._graph
        passed_as = np.full(len(self.values), NONE)
        passing = np.flatnonzero(self._forwards[self.readers])
        nodes = self.readers[passing]
        offsets = (passing - starts[nodes]) % self._output_count[nodes]
        passed_as[passing] = self._first_output[nodes] + offsets
        for node in graph.controls:
            passed_as[np.searchsorted(self.readers, node, "right") - 1] = NONE

        copy_of = np.arange(len(self.producer))
        passing = passing[passed_as[passing] != NONE]
        copy_of[passed_as[passing]] = self.values[passing]
        for node in graph.controls:
            self._keep_control_results(node, copy_of)
        return copy_of, passed_as

    def _keep_control_results(self, node: int, copy_of: Ints) -> None:
        """Draw a branch's results and the state that a loop changes, and bypass the rest."""
        graph = self._graph
        outputs = graph.outputs[node]
        copy_of[outputs.start : outputs.stop] = outputs
        if graph.ops[node].kind == "while":
            condition, body = graph.bodies[node]
            copy_of[body.parameters] = body.parameters
            carried = zip(body.parameters, graph.inputs[node], body.results, strict=False)
            for state, initial, returned in carried:
                while returned > state and copy_of[returned] != returned:
                    returned = copy_of[returned]
                if returned == state:
                    copy_of[state] = initial
            for value, state in zip(outputs, body.parameters, strict=False):
                copy_of[value] = value if copy_of[state] == state else state
            copy_of[condition.parameters] = body.parameters

    def _unread_values(self) -> Flags:
        """The values that no chip could show, since only forwarding nodes read them."""
        is_read = np.zeros(len(self.producer), dtype=bool)
        is_copy = np.append(self._copy_of != np.arange(len(is_read)), False)
        is_read[find_roots(self._copy_of)[self.values[~is_copy[self._passed_as]]]] = True
        unread: Flags = ~is_read & ~is_copy[:-1]
        return unread

    def _owners(self, is_box: Flags, shown: Ints, chips: Ints, users: Ints) -> Ints:
        owner = np.full(self.item_count, NONE)
        # The last assignment wins, so that a chip's owner is its first user.
        owner[self.producer[chips[::-1]]] = users[::-1]
        owner[self.producer[shown[chips[::-1]]]] = users[::-1]
        owner[is_box] = np.flatnonzero(is_box)
        hidden = np.flatnonzero(owner[: self.node_count] == NONE)
        hidden = hidden[self._output_count[hidden] > 0]
        owner[hidden] = owner[self.producer[shown[self._first_output[hidden]]]]
        for node, last in self._region_holders:
            owner[node] = node if is_box[node] else owner[last]
        return owner
