"""Ops that exchange data with other devices or with the host.

Their results' sizes depend on the replica groups, so the collectives pass checks those.
"""

from collections.abc import Mapping

from inspector.ops.definition import OpDef, Results, Trait
from inspector.ops.errors import NotUnderstoodError
from inspector.ops.factors.builder import RuleBuilder
from inspector.ops.factors.rule import Mark
from inspector.ops.values import AbstractValue


class CollectiveOp(OpDef):
    """The base of the collectives. Groups and channels are in `Attributes.written`."""

    traits = Trait.COLLECTIVE
    asynchronous: bool = False
    """It is HLO's `all-gather-start` or its like, and may first return its operands again."""

    def infer(self, first: AbstractValue, *others: AbstractValue) -> Results:
        return ()

    def factors(self, op: RuleBuilder) -> None:
        self._pair_up(op, {})

    def _pair_up(self, op: RuleBuilder, marks: Mapping[int, Mark]) -> None:
        """Operand i gives result i."""
        count = min(len(op.operands), len(op.results))
        echoes = self.asynchronous and len(op.results) >= 2 * count
        if not echoes and len(op.results) > len(op.operands):
            raise NotUnderstoodError("it has more results than operands")
        for index in range(count):
            results = op.results[index : 2 * count : count] if echoes else [op.results[index]]
            op.aligned([index, *results], marks)


class AllReduce(CollectiveOp, kind="all_reduce"):
    traits = Trait.COLLECTIVE | Trait.SCALAR_BODY


class CollectivePermute(CollectiveOp, kind="collective_permute"):
    pass


class CollectiveBroadcast(CollectiveOp, kind="collective_broadcast"):
    pass


class CollectiveReduce(AllReduce, kind="collective_reduce"):
    """Only the root of each group gets the sum."""


class AllGather(CollectiveOp, kind="all_gather"):
    dimension: int

    def factors(self, op: RuleBuilder) -> None:
        self._pair_up(op, {self.dimension: Mark.RESIZED})


class ReduceScatter(AllGather, kind="reduce_scatter"):
    traits = Trait.COLLECTIVE | Trait.SCALAR_BODY


class AllToAll(CollectiveOp, kind="all_to_all"):
    dimension: int | None = None
    """The axis that is split. With none, any operand may arrive as any result."""
    concat_dimension: int | None = None

    def factors(self, op: RuleBuilder) -> None:
        axes = [axis for axis in (self.dimension, self.concat_dimension) if axis is not None]
        if axes:
            self._pair_up(op, dict.fromkeys(axes, Mark.RESIZED))
        else:
            op.aligned(op.tensors)


class RaggedAllToAll(CollectiveOp, kind="ragged_all_to_all"):
    def factors(self, op: RuleBuilder) -> None:
        op.aligned([0, 1, op.result], {0: Mark.RESIZED})
        op.rest(op.operands, Mark.MIXED)


class CollectiveDone(OpDef, kind="collective_done"):
    """Ends an asynchronous collective."""

    traits = Trait.NO_ARITHMETIC

    def factors(self, op: RuleBuilder) -> None:
        """The start may return its operands, then its results, then a permute's scalar contexts."""
        tensors = [tensor for tensor in op.operands if op.rank(tensor) or not op.rank(op.result)]
        count = len(op.results)
        for index, result in enumerate(op.results):
            sources = tensors[index::count]
            for dim, size in enumerate(op.shapes[result]):
                op.factor(*((t, dim) for t in sources if op.size((t, dim)) == size), (result, dim))
        op.rest(op.operands, Mark.RESIZED)


class HostTransfer(OpDef):
    """The base of the ops whose other end is not in the graph, so all their axes are blocked."""

    traits = Trait.NO_ARITHMETIC

    def factors(self, op: RuleBuilder) -> None:
        op.rest(op.tensors, Mark.BLOCKED)


for _kind in ("infeed", "recv", "recv_done", "send_done"):
    type(_kind, (HostTransfer,), {}, kind=_kind)
for _kind in ("outfeed", "send"):
    type(_kind, (HostTransfer,), {"traits": Trait.SIDE_EFFECT}, kind=_kind)
