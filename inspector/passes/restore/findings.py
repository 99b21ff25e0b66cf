"""The restore pass's messages and findings."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from inspector.graph.mlir_types import format_type
from inspector.graph.names import Names
from inspector.graph.types import Leaf, Tensor
from inspector.passes.findings import Finding, Rejection, Severity
from inspector.passes.restore import codes
from inspector.passes.restore.inference import (
    RestoreInference,
    TypeWalk,
    WalkFailure,
    shapes_differ,
)
from inspector.readers.scanning import excerpt
from inspector.wording import counted, listed

_LONGEST_KEY = 200
_OBJECT_GRAPH = "_CHECKPOINTABLE_OBJECT_GRAPH"
"""The index of its objects that every checkpoint has, which is no variable."""
_CALL_FIX = "Inline the call, or assign the variable inside the function."
_REGION_FIXES = {
    "tf_device.cluster": "Assign the variable inside the cluster, or send the tensor from it.",
    "tf_executor.island": (
        "Dump the module at a later stage, or first run TensorFlow's passes "
        "`tf-executor-island-coarsening` and `tf-executor-to-functional-conversion` on it."
    ),
}
"""The fix for each op that only holds others, since a walk does not enter it."""


class RestoreDiagnostics:
    """Turns the walks into findings, rejected propagations and their messages."""

    def __init__(self, inference: RestoreInference, names: Names) -> None:
        self._inference = inference
        self._ops = inference.ops
        self._graph = inference.ops.graph
        self._names = names

    def variable(self, walk: TypeWalk) -> str:
        """The variable's name in the model if the file has it, or else its handle's."""
        value = self._ops.variable(walk.assignment)
        node = self._graph.producer[self._graph.original(value)]
        keys = ("shared_name", "tf._user_specified_name", "_user_specified_name")
        texts = (self._ops.annotation(node, key) for key in keys)
        return next(filter(None, texts), None) or self._names.short(value)

    def path(self, walk: TypeWalk, value: int) -> list[int]:
        """From the variable's handle back to a value that its walk reached."""
        return [self._graph.inputs[walk.assignment][0], *walk.path[: walk.path.index(value) + 1]]

    def explain(self, failure: WalkFailure) -> str:
        walk = failure.walk
        name, variable = f"`{self._names.short(failure.value)}`", f"`{self.variable(walk)}`"
        node = self._graph.producer[failure.value]
        if failure.code is codes.NO_SHAPE:
            handle = self._graph.types[self._graph.inputs[walk.assignment][0]]
            return (
                f"{name} has an unknown rank, and the variable that it is assigned to, {variable}, "
                f"cannot give it one: its type is `{format_type(handle)}`."
            )
        if failure.other:
            other = f"`{self.variable(failure.other)}`"
            return (
                f"{name} is assigned to {other}, which holds {_format_held(failure.other)}, and to "
                f"{variable}, which holds {_format_held(walk)}."
            )
        if failure.code is codes.UNEXPECTED_OP:
            return (
                f"{variable} holds {_format_held(walk)}, but what is assigned to it comes from "
                f"{name}, and a shape cannot be propagated back through "
                f"`{self._graph.ops[node].opcode}`."
            )
        key = self._ops.key(node)
        receives = f"{name} is received for {variable} under the key `{excerpt(key, _LONGEST_KEY)}`"
        if failure.code is codes.NO_SEND:
            return f"{receives}, and no `tf.DTensorSend` has that key."
        return f"{receives}, and what is sent under that key is made from {name} itself."

    def rejections(self) -> list[Rejection]:
        """For each failed walk, the last edge that it followed."""
        rejections = []
        for failure in self._inference.failures:
            *before, last = failure.walk.path
            user = self._graph.producer[before[-1]] if before else failure.walk.assignment
            rejections.append(Rejection(last, user, failure.code, failure))
        return rejections

    def findings(self) -> Iterator[Finding]:
        """One error for each fault, however many walks it stopped."""
        by_cause: dict[tuple[str, int], list[WalkFailure]] = {}
        for failure in self._inference.failures:
            location = failure.value if failure.other else self._node_at_fault(failure)
            by_cause.setdefault((failure.code.name, location), []).append(failure)
        yield from map(self._error, by_cause.values())
        yield from filter(None, map(self._overruled, self._inference.walks))
        if not self._inference.failures:
            yield from filter(None, map(self._left_unranked, self._ops.restores))

    def _node_at_fault(self, failure: WalkFailure) -> int:
        is_assignment = failure.code is codes.NO_SHAPE
        return failure.walk.assignment if is_assignment else self._graph.producer[failure.value]

    def _error(self, failures: list[WalkFailure]) -> Finding:
        failure, others = failures[0], len(failures) - 1
        return Finding(
            failure.code,
            Severity.ERROR,
            self._node_at_fault(failure),
            self.explain(failure),
            self._help(failure),
            path=self.path(failure.walk, failure.value),
            other_path=self.path(failure.other, failure.value) if failure.other else (),
            consequence=f"It also blocks {counted(others, 'other assignment')}." if others else "",
            value=None if failure.code is codes.NO_SHAPE else failure.value,
        )

    def _help(self, failure: WalkFailure) -> str:
        op = self._graph.op_of(failure.value)
        calls = any(not body.is_region for body in op.bodies) and op.kind == "call"
        if failure.code is codes.UNEXPECTED_OP and (calls or op.opcode in _REGION_FIXES):
            return _CALL_FIX if calls else _REGION_FIXES[op.opcode]
        if failure.code is not codes.NO_SEND or not self._unreceived:
            return failure.code.fix
        keys = listed([f"`{excerpt(key, _LONGEST_KEY)}`" for key in self._unreceived[:2]])
        return f"Nothing receives what is sent under {keys}. {failure.code.fix}"

    @cached_property
    def _unreceived(self) -> list[str]:
        received = {self._ops.key(node) for node in self._ops.receives}
        return [key for key in self._ops.sends if key not in received]

    def _overruled(self, walk: TypeWalk) -> Finding | None:
        for value in walk.path:
            before, inferred = self._graph.types[value], self._inference.inferred.get(value)
            if inferred and inferred.walks[0] is walk and _contradicts(before, inferred.type):
                message = (
                    f"The file says that `{self._names.short(value)}` is `{format_type(before)}`, "
                    f"but `{self.variable(walk)}` makes it `{format_type(inferred.type)}`."
                )
                code, node = codes.OVERRULED, self._graph.producer[value]
                path = self.path(walk, value)
                return Finding(code, Severity.WARNING, node, message, code.fix, path, value=value)
        return None

    def _left_unranked(self, restore: int) -> Finding | None:
        graph, code = self._graph, codes.UNRANKED
        named = zip(self._ops.checkpoint_names(restore), graph.outputs[restore], strict=True)
        left = [
            value
            for name, value in named
            if graph.types[value].shape is None
            and value not in self._inference.inferred
            and name != _OBJECT_GRAPH
        ]
        if not left:
            return None
        names = listed([f"`{self._names.short(value)}`" for value in left])
        message = f"No shape can be inferred from a variable for {names}."
        return Finding(code, Severity.NOTE, restore, message, code.fix, value=left[0])


def _format_held(walk: TypeWalk) -> str:
    return f"`{format_type(walk.type)}`" if walk.type else "no shape"


def _contradicts(declared: Leaf, inferred: Tensor) -> bool:
    is_reshaped = declared.shape is not None and shapes_differ(declared.shape, inferred.shape or ())
    return is_reshaped or not isinstance(declared, Tensor) or declared.dtype != inferred.dtype
