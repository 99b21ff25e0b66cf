"""The groups of one function, whether the pass made them or the file already had them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property

from inspector.graph.instances import Frame
from inspector.passes.fusion import codes
from inspector.passes.fusion.forward_graph import IndexedForwardGraph
from inspector.passes.fusion.partitioner import OPAQUE, FusionBlocker, GraphPartitioner
from inspector.readers.relax.types import defined_by


class FusionPlan:
    """The groups of one function, which is fused once however often it is called."""

    def __init__(
        self,
        dag: IndexedForwardGraph,
        max_depth: int,
        is_fused: bool,
        never_fused: str,
        is_compiled: bool = False,
    ) -> None:
        self.dag = dag
        self.is_fused = is_fused
        """The whole function is one fusion that the file already has."""
        self.never_fused = never_fused
        """What sort of function it is, if that keeps it from being fused."""
        self.is_compiled = is_compiled
        """XLA has chosen the kernels of its whole module."""
        self.frames: dict[Frame, Sequence[int]] = {}
        """For each call of it, the node of each op."""
        is_decided = is_fused or never_fused or is_compiled
        self.partitioner = None if is_decided else GraphPartitioner(dag, max_depth)
        count = len(dag.ops)
        if self.partitioner:
            self.roots = self.partitioner.run()
        else:
            inside = [index for index in range(count) if is_fused and index not in dag.sources]
            self.roots = list(range(count))
            for index in inside:
                self.roots[index] = inside[-1]

    @property
    def nodes(self) -> Sequence[int]:
        """The node of each op in the first call."""
        return next(iter(self.frames.values()))

    @cached_property
    def members(self) -> dict[int, list[int]]:
        """By root, the ops of each group that becomes a function."""
        groups: dict[int, list[int]] = {}
        keeps_single_ops = self.is_compiled and self.is_fused
        for index, root in enumerate(self.roots):
            if root in groups:
                groups[root].append(index)
            elif index != root or (keeps_single_ops and index not in self.dag.sources):
                groups[root] = [index]
        if self.is_fused:
            return groups
        return {root: ops for root, ops in groups.items() if not self.needed.isdisjoint(ops)}

    @cached_property
    def needed(self) -> set[int]:
        """The ops whose values are needed outside their groups."""
        return self.dag.externals.union(source for source, _ in self.cut_edges)

    @cached_property
    def cut_edges(self) -> list[tuple[int, int]]:
        """The edges between two groups."""
        dag, roots = self.dag, self.roots
        return [
            (index, user)
            for index, root in enumerate(roots)
            if index not in dag.sources
            for user in dag.all_users(index)
            if roots[user] != root
        ]

    def outside_user(self, index: int) -> int | None:
        """The first op outside the group that reads this one."""
        roots = self.roots
        return next((r for r in self.dag.all_users(index) if roots[r] != roots[index]), None)

    def path_between(self, first: int, second: int) -> list[tuple[int, int]]:
        """The fewest cut edges from one op's group to the other's, in either direction."""
        roots = self.roots
        outgoing: dict[int, list[tuple[int, int]]] = {}
        for edge in self.cut_edges:
            outgoing.setdefault(roots[edge[0]], []).append(edge)
        start, goal = sorted((roots[first], roots[second]))
        incoming: dict[int, tuple[int, int]] = {}
        queue = [start]
        for group in queue:
            for edge in outgoing.get(group, ()):
                if start < roots[edge[1]] <= goal and roots[edge[1]] not in incoming:
                    incoming[roots[edge[1]]] = edge
                    queue.append(roots[edge[1]])
        path = []
        while goal in incoming:
            path.append(incoming[goal])
            goal = roots[path[-1][0]]
        return path[::-1]

    def blocker(self, source: int, user: int) -> FusionBlocker:
        """What keeps the two ends of a cut edge apart."""
        dag = self.dag
        if self.partitioner is None:
            return FusionBlocker(codes.COMPILED if self.is_compiled else codes.NOT_TRIED, source)
        if dag.patterns[source] is OPAQUE:
            return FusionBlocker(codes.OPAQUE, source)
        kind = dag.ops[user].kind
        if source in dag.externals or (kind == "tuple" and user in dag.externals):
            return FusionBlocker(codes.OUTPUT, source)
        if dag.patterns[user] is OPAQUE or kind == "match_cast":
            return FusionBlocker(codes.OPAQUE, user)
        return self.partitioner.blocker(source)

    def late_casts(self, members: list[int], symbols: Iterable[str]) -> dict[str, int]:
        """Of a group's symbols, those whose `match_cast` would come after its call."""
        casts = {name: self._defining_casts.get(name, -1) for name in symbols}
        return {
            name: cast
            for name, cast in casts.items()
            if members[0] < cast < members[-1] and not self.path_between(cast, members[-1])
        }

    @cached_property
    def _defining_casts(self) -> dict[str, int]:
        """By symbol, the parameter or the `match_cast` that first defines it."""
        return {
            name: index
            for index, op in reversed(list(enumerate(self.dag.ops)))
            if op.kind in ("parameter", "match_cast")
            for value in op.results
            for name in defined_by(value.type)
        }

    def cyclic_casts(self) -> list[int]:
        """The `match_cast`s through which a group would read its own result."""
        roots = self.roots
        casts = [(s, c) for s, listed in self.dag.casts.items() for c in listed if roots[s] > c]
        if not casts:
            return []
        import networkx  # Slow to import, and seldom needed.

        groups = networkx.DiGraph((roots[source], roots[user]) for source, user in self.cut_edges)
        cycles = [c for c in networkx.strongly_connected_components(groups) if len(c) > 1]
        cycle_of = {root: number for number, cycle in enumerate(cycles) for root in cycle}
        return [
            cast for source, cast in casts if cycle_of.get(cast, -1) == cycle_of.get(roots[source])
        ]
