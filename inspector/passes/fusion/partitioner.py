"""Fuses each op into its post-dominator's group, where the patterns on the path allow."""

from __future__ import annotations

from typing import NamedTuple

from inspector.ops.definition import FusionPattern
from inspector.passes.findings import Code
from inspector.passes.fusion import DEFAULT_MAX_DEPTH, codes
from inspector.passes.fusion.forward_graph import (
    NO_PARENT,
    TOO_FAR,
    IndexedForwardGraph,
    PostDominatorTree,
)

ANCHOR, OPAQUE = FusionPattern.OUT_ELEMENTWISE_FUSABLE, FusionPattern.OPAQUE


class FuseCondition(NamedTuple):
    """The highest pattern allowed of an op on the path, a group on it, and the sink's group."""

    max_op: FusionPattern
    max_group: FusionPattern
    max_sink: FusionPattern


_FROM_ANCHOR = FuseCondition(
    FusionPattern.ELEMENTWISE, FusionPattern.BROADCAST, FusionPattern.BROADCAST
)
_FROM_ELEMENTWISE = FuseCondition(FusionPattern.REDUCE, FusionPattern.INJECTIVE, ANCHOR)
_FROM_INJECTIVE = FuseCondition(OPAQUE, FusionPattern.INJECTIVE, FusionPattern.INJECTIVE)
_SIMPLE = dict.fromkeys((FusionPattern.ELEMENTWISE, FusionPattern.BROADCAST), _FROM_ELEMENTWISE)
_PHASES = (
    _SIMPLE | {ANCHOR: _FROM_ANCHOR},
    _SIMPLE | dict.fromkeys((FusionPattern.INJECTIVE, FusionPattern.TUPLE), _FROM_INJECTIVE),
    dict.fromkeys((*_SIMPLE, FusionPattern.INJECTIVE), _FROM_INJECTIVE),
)
"""For each phase, the patterns that may start a merge."""
_TUPLE_PHASE = 2


class FusionBlocker(NamedTuple):
    """Why an op was not fused with its users."""

    code: Code
    op: int
    """The op that prevented it."""
    pattern_op: int | None = None
    """The op whose pattern that op's group has, if it is another."""


class FuseStep(NamedTuple):
    """The fusion of all ops from a source to its post-dominator, the sink."""

    phase: int
    source: int
    sink: int


class GraphPartitioner:
    """TVM's `GraphPartitioner`: a union-find over the ops, which merges in three phases."""

    def __init__(self, dag: IndexedForwardGraph, max_depth: int) -> None:
        count = len(dag.ops)
        self.dag = dag
        self.max_depth = max_depth
        self.dominators = PostDominatorTree(dag, max(max_depth, DEFAULT_MAX_DEPTH) + 1)
        self.moved_by: dict[int, int] = {}
        """By op, the source of the step that moved it, in the order of the steps."""
        self._phases = bytearray(count)
        """By source, the phase of its step."""
        self.blockers: dict[int, FusionBlocker] = {}
        """What stopped each op's last attempt."""
        self.anchors: dict[int, int] = {}
        """For each root that an anchor has joined, that anchor."""
        # The union-find's records. One that is no longer a root stays as it was.
        self._parents = list(range(count))
        self._patterns = list(dag.patterns)
        self._counts = [1] * count
        self._heights = heights = [0] * count
        """By op, the length of its longest path to an output."""
        for index in reversed(range(count)):
            for user in dag.users[index]:
                if heights[user] >= heights[index]:
                    heights[index] = heights[user] + 1

    def run(self) -> list[int]:
        """Return the root of each op's group."""
        patterns, parents, sinks = self._patterns, self._parents, self.dominators.parent
        tuple_pattern = FusionPattern.TUPLE
        tuples = {index for index, pattern in enumerate(patterns) if pattern is tuple_pattern}
        for phase, conditions in enumerate(_PHASES if tuples else _PHASES[:_TUPLE_PHASE]):
            for index, sink in enumerate(sinks):
                # A root is its group's last op, so any other op is already with its sink.
                if sink < 0 or parents[index] != index:
                    continue
                condition = conditions.get(patterns[index])
                if condition and (sink in tuples) == (phase == _TUPLE_PHASE):
                    self._phases[index] = phase
                    self._try_fuse(index, sink, condition)
        for index in reversed(range(len(parents))):
            parents[index] = parents[parents[index]]
        return parents

    def step_of(self, index: int) -> FuseStep | None:
        """The step that moved the op into its group, if one did."""
        if (source := self.moved_by.get(index)) is None:
            return None
        return FuseStep(self._phases[source], source, self.dominators.parent[source])

    def blocker(self, index: int) -> FusionBlocker:
        """Why an op that is neither opaque nor external did not join its users."""
        sink, highest = self.dominators.parent[index], self.dominators.max_pattern_op[index]
        if self._patterns[index] is FusionPattern.REDUCE:
            return FusionBlocker(codes.AFTER_REDUCTION, index)
        if sink == NO_PARENT:
            return FusionBlocker(codes.DIVERGES, highest)
        if sink == TOO_FAR:
            return FusionBlocker(codes.TOO_LARGE, index)
        return self.blockers.get(index) or FusionBlocker(codes.PATH_BLOCKED, sink)

    def _try_fuse(self, source: int, sink: int, condition: FuseCondition) -> None:
        highest = self.dominators.max_pattern_op[source]
        if self.dag.patterns[highest] > condition.max_op:
            self._block(source, highest, highest)
            return
        target = self._find_root(sink)
        if self._patterns[target] > condition.max_sink:
            self._block(source, sink, self._pattern_op(sink))
            return
        path, seen, size = [source], {sink}, self._counts[target]
        # Every path leads through the sink, so the difference is a path that would have to fit.
        if self._heights[source] - self._heights[sink] > self.max_depth:
            self.blockers[source] = FusionBlocker(codes.TOO_LARGE, sink)
            return
        for index in path:
            size += self._counts[index]
            if size > self.max_depth:
                self.blockers[source] = FusionBlocker(codes.TOO_LARGE, sink)
                return
            if index != source and self._patterns[self._find_root(index)] > condition.max_group:
                self._block(source, index, self._pattern_op(index))
                return
            for user in self.dag.users[index]:
                if user not in seen:
                    seen.add(user)
                    path.append(user)
        for index in path:
            if self._parents[index] == index:
                self.moved_by[index] = source
                self._merge(index, target)

    def _merge(self, root: int, target: int) -> None:
        self._parents[root] = target
        self._counts[target] += self._counts[root]
        if self._patterns[root] is ANCHOR:
            self._patterns[target] = ANCHOR
            self.anchors[target] = self.anchors.get(root, root)

    def _block(self, source: int, op: int, pattern_op: int) -> None:
        own, other = self._patterns[source], self.dag.patterns[pattern_op]
        if other is OPAQUE:
            code = codes.OPAQUE
        elif own is ANCHOR:
            code = codes.TWO_ANCHORS if other is ANCHOR else codes.AFTER_ANCHOR
        elif other is ANCHOR and pattern_op == op and op in self.dag.users[source]:
            code = codes.BEFORE_ANCHOR
        else:
            code = codes.PATH_BLOCKED if own in _SIMPLE else codes.INJECTIVE
        self.blockers[source] = FusionBlocker(code, op, None if pattern_op == op else pattern_op)

    def _pattern_op(self, index: int) -> int:
        """The op whose pattern that op's group has."""
        root = self._find_root(index)
        return self.anchors.get(root, root)

    def _find_root(self, index: int) -> int:
        parents = self._parents
        while (parent := parents[index]) != index:
            parents[index] = parents[parent]
            index = parent
        return index
