"""Propagates each variable's type backwards from its assignment, in linear time."""

from __future__ import annotations

from dataclasses import dataclass, field

from inspector.graph.dims import provably_differ
from inspector.graph.ir import UNDEFINED
from inspector.graph.types import Shape, Tensor, tensor
from inspector.passes.findings import Code
from inspector.passes.restore import codes
from inspector.passes.restore.restore_ops import (
    BLOCK_ARGUMENTS,
    RECEIVE,
    RESTORE,
    RestoreOps,
    held_type,
    is_cast,
)
from inspector.progress import REPORT_EVERY, Progress


@dataclass(slots=True, eq=False)
class TypeWalk:
    """The path from one `tf.AssignVariableOp` back towards a `tf.RestoreV2`."""

    assignment: int
    type: Tensor | None
    """The variable's type. None if that is unranked, and then the walk does not start."""
    path: list[int]
    """The assigned value, then each value that the walk reached."""


@dataclass(slots=True)
class InferredType:
    """The type that the walks gave to one value."""

    type: Tensor
    walks: list[TypeWalk]
    """The first walk to reach the value, then those that filled in a `?` of its shape."""
    user: int | None
    """The value that the first walk came from. None for the one that is assigned."""


@dataclass(frozen=True, slots=True)
class WalkFailure:
    """Why a walk ended before it reached a restore."""

    code: Code
    walk: TypeWalk
    value: int
    """The value to blame."""
    other: TypeWalk | None = None
    """In a conflict, the earlier walk."""


@dataclass(eq=False)
class RestoreInference:
    """All the walks, the types that they inferred, and their failures."""

    ops: RestoreOps
    walks: list[TypeWalk] = field(default_factory=list)
    inferred: dict[int, InferredType] = field(default_factory=dict)
    """By value, in the order in which they were reached."""
    failures: list[WalkFailure] = field(default_factory=list)

    def add_walk(self, assignment: int) -> None:
        """Walk from an assignment whose value is unranked in the file.

        It goes by the file's type, not an inferred one, so that a second variable is checked too.
        """
        graph = self.ops.graph
        resource, value = graph.inputs[assignment][:2]
        if any(graph.op_of(v).kind == UNDEFINED for v in (resource, value)):
            return
        assigned = graph.types[value]
        if not isinstance(assigned, Tensor) or assigned.shape is not None:
            return
        walk = TypeWalk(assignment, held_type(graph.types[resource]), [value])
        self.walks.append(walk)
        if walk.type is None:
            self.failures.append(WalkFailure(codes.NO_SHAPE, walk, value))
        elif failure := self._follow(walk, walk.type):
            self.failures.append(failure)

    def _follow(self, walk: TypeWalk, type_: Tensor) -> WalkFailure | None:
        graph = self.ops.graph
        while True:
            value = walk.path[-1]
            node, op = graph.producer[value], graph.op_of(value)
            if op.kind in ("parameter", UNDEFINED) or op.opcode == BLOCK_ARGUMENTS:
                return None
            source = self.ops.source(node)
            if source is None and op.kind not in (RESTORE, RECEIVE):
                return WalkFailure(codes.UNEXPECTED_OP, walk, value)
            if value not in self.inferred:
                user = walk.path[-2] if len(walk.path) > 1 else None
                self.inferred[value] = InferredType(type_, [walk], user)
            elif failure := self._check_revisit(walk, value):
                return failure
            elif not self._refine(walk, self.inferred[value]):
                return None  # Whatever lies further back already has this shape.
            if source is None:
                return WalkFailure(codes.NO_SEND, walk, value) if op.kind == RECEIVE else None
            type_, operand = self.inferred[value].type, graph.types[source]
            if is_cast(op) and isinstance(operand, Tensor):
                type_ = tensor(operand.dtype, type_.shape)
            walk.path.append(source)

    def _check_revisit(self, walk: TypeWalk, value: int) -> WalkFailure | None:
        """The cycle or the conflict, if any, in reaching a value for a second time."""
        earlier = self.inferred[value].walks
        if earlier[-1] is walk:
            cycle = walk.path[walk.path.index(value) :]
            receive = next(v for v in cycle if self.ops.graph.op_of(v).kind == RECEIVE)
            return WalkFailure(codes.CYCLE, walk, receive)
        other = next((w for w in earlier if shapes_differ(_shape(w), _shape(walk))), None)
        return WalkFailure(codes.CONFLICT, walk, value, other) if other else None

    def _refine(self, walk: TypeWalk, inferred: InferredType) -> bool:
        """Fill in the sizes that only this walk knows, and say whether there were any."""
        sizes = zip(inferred.type.shape or (), _shape(walk), strict=True)
        merged = tuple(new if old is None else old for old, new in sizes)
        if merged == inferred.type.shape:
            return False
        inferred.type = tensor(inferred.type.dtype, merged)
        inferred.walks.append(walk)
        return True


def infer_shapes(ops: RestoreOps, progress: Progress) -> RestoreInference:
    inference = RestoreInference(ops)
    for index, assignment in enumerate(ops.assignments):
        if index % REPORT_EVERY == 0:
            progress("Following assignments", index / len(ops.assignments))
        inference.add_walk(assignment)
    return inference


def shapes_differ(a: Shape, b: Shape) -> bool:
    return len(a) != len(b) or any(map(provably_differ, a, b))


def _shape(walk: TypeWalk) -> Shape:
    return (walk.type and walk.type.shape) or ()
