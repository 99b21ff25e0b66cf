"""The restore pass's result."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property

from inspector.graph.mlir_types import format_type
from inspector.graph.types import Leaf, Opaque, Tensor, is_variable
from inspector.passes.exhibits import Category, EdgeLabel, Exhibit, Group, Table, Tone
from inspector.passes.findings import Rejection, Step, Verdict, main_reason
from inspector.passes.job import Job
from inspector.passes.restore import codes
from inspector.passes.restore.findings import RestoreDiagnostics
from inspector.passes.restore.inference import InferredType, RestoreInference, TypeWalk, WalkFailure
from inspector.passes.restore.restore_ops import RECEIVE, RESTORE, format_mesh, held_type, is_cast
from inspector.passes.result import Appearance, Json, Result
from inspector.wording import counted

_CATEGORIES = (
    Category("unchanged", Tone.NEUTRAL),
    Category("error", Tone.FAULT),
    Category("rank still unknown", Tone.UNKNOWN),
    Category("shape inferred", Tone.SERIES, 0),
    Category("variable that supplies a shape", Tone.SERIES, 1),
)
_UNCHANGED, _FAULT, _UNRANKED, _INFERRED, _VARIABLE = range(len(_CATEGORIES))
_FIRST_MESH_COLOUR = 2
_BADGES = {
    codes.UNEXPECTED_OP: "blocks inference",
    codes.NO_SEND: "no send",
    codes.CYCLE: "cycle",
    codes.NO_SHAPE: "no shape",
    codes.CONFLICT: "conflict",
}


class RestoreResult(Result):
    """Each value's type after the variables' shapes have been propagated back."""

    def __init__(self, job: Job, inference: RestoreInference) -> None:
        self._diagnostics = RestoreDiagnostics(inference, job.names)
        super().__init__(job, self._diagnostics.findings(), self._diagnostics.rejections())
        self._inference = inference
        self._ops = inference.ops
        self._failure_at = {failure.value: failure for failure in reversed(inference.failures)}

    def type_after(self, value: int) -> Leaf:
        inferred = self._inferred(value)
        return inferred.type if inferred else self.graph.types[value]

    def _inferred(self, value: int) -> InferredType | None:
        return self._inference.inferred.get(self._ops.first_instance(value))

    def _failure(self, value: int) -> WalkFailure | None:
        return self._failure_at.get(self._ops.first_instance(value))

    @property
    def is_vacuous(self) -> bool:
        return not (self._ops.restores or self._inference.walks or self.findings)

    def headline(self) -> str:
        if self.is_vacuous:
            return "There is nothing to restore."
        return f"Restore shapes are {self.verdict}."

    def summary(self) -> str:
        if self.verdict is not Verdict.ACCEPTED:
            return main_reason(self.findings)
        restored = [v for node in self._ops.restores for v in self.graph.outputs[node]]
        if not restored:
            return "The module has no `tf.RestoreV2`, which is what reads a TensorFlow checkpoint."
        inferred = sum(value in self._inference.inferred for value in restored)
        unranked = sum(self.type_after(value).shape is None for value in restored)
        counts = {
            "with a shape inferred from a variable": inferred,
            "with a known shape": len(restored) - inferred - unranked,
            "still unranked": unranked,
        }
        parts = ", ".join(f"{count:,} {state}" for state, count in counts.items() if count)
        return f"{counted(len(restored), 'checkpoint tensor')}: {parts}."

    def overview(self) -> Sequence[Exhibit]:
        return [self._table()] if self._ops.restores else []

    def focus_node(self) -> int | None:
        walk = next(iter(self._inference.walks), None)
        return self.graph.producer[walk.path[-1]] if walk else None

    def details(self, node: int) -> Sequence[Exhibit]:
        rows = [
            (self.names.short(v), format_type(self.graph.types[v]), format_type(self.type_after(v)))
            for v in self.graph.outputs[node] or self.graph.inputs[node]
            if self._inferred(v)
        ]
        captions = [f"{before} → {after}" for _, before, after in rows]
        return [Table("Type", ("value", "before", "after"), rows, (), captions)] if rows else []

    def _table(self) -> Table:
        rows, nodes = [], []
        for restore in self._ops.restores:
            names = self._ops.checkpoint_names(restore)
            for name, value in zip(names, self.graph.outputs[restore], strict=True):
                walks = inferred.walks if (inferred := self._inferred(value)) else []
                variables = ", ".join(map(self._diagnostics.variable, walks))
                short, after = self.names.short(value), format_type(self.type_after(value))
                rows.append((name or short, after, variables, short))
                nodes.append(walks[0].assignment if walks else restore)
        captions = [f"{type_}, from {by}" if by else type_ for _, type_, by, _ in rows]
        header = ("name", "type", "shape from", "value")
        return Table("Checkpoint tensors", header, rows, nodes, captions)

    @cached_property
    def _meshes(self) -> list[str]:
        return list(dict.fromkeys(filter(None, map(self._ops.mesh, self._ops.clusters))))

    def groups(self) -> Sequence[Group]:
        graph, groups = self.graph, []
        category_of = {mesh: len(_CATEGORIES) + index for index, mesh in enumerate(self._meshes)}
        for first in self._ops.clusters:
            # A cluster inside another is part of the outer one's region.
            mesh = self._ops.mesh(first)
            if not mesh or any(self._ops.mesh(n) for n in graph.callers(first)[-1:]):
                continue
            for node in self._ops.instances(first):
                nodes = [inner for body in graph.bodies.get(node, ()) for inner in body.nodes]
                groups.append(Group(f"mesh {format_mesh(mesh)}", [*nodes, node], category_of[mesh]))
        return groups

    def edge_labels(self) -> Sequence[EdgeLabel]:
        pairs = ((self._ops.send_to(node), node) for node in self._ops.receives)
        return [
            EdgeLabel(self.graph.inputs[send][0], node, "send → receive", Tone.NEUTRAL, via=send)
            for send, node in pairs
            if send is not None
        ]

    @cached_property
    def categories(self) -> Sequence[Category]:
        meshes = enumerate(self._meshes, _FIRST_MESH_COLOUR)
        extra = (Category(f"mesh {format_mesh(mesh)}", Tone.SERIES, i) for i, mesh in meshes)
        return [*_CATEGORIES, *extra]

    @cached_property
    def _variables(self) -> set[int]:
        assignments = [walk.assignment for walk in self._inference.walks if walk.type]
        handles = (self.graph.inputs[node][0] for node in assignments)
        return {*handles, *map(self._ops.variable, assignments)}

    @cached_property
    def colours(self) -> Sequence[int]:
        firsts = map(self._ops.first_instance, range(len(self.graph.types)))
        return [self._colour(value) for value in firsts]

    def _colour(self, value: int) -> int:
        if value in self._failure_at:
            return _FAULT
        if value in self._inference.inferred:
            return _INFERRED
        if value in self._variables:
            return _VARIABLE
        type_ = self.graph.types[value]
        return _UNRANKED if isinstance(type_, Tensor) and type_.shape is None else _UNCHANGED

    def badge(self, value: int) -> str:
        if failure := self._failure(value):
            return _BADGES[failure.code]
        inferred = self._inferred(value)
        return f"→ {inferred.type}" if inferred else ""

    def describe(self, value: int) -> str:
        if failure := self._failure(value):
            return self._diagnostics.explain(failure)
        name, type_ = f"`{self.names.short(value)}`", self.graph.types[value]
        before = f"`{format_type(type_)}`"
        if inferred := self._inferred(value):
            after = format_type(inferred.type)
            variable = self._diagnostics.variable(inferred.walks[-1])
            return f"{name} was {before} and becomes `{after}`, for `{variable}`."
        is_handle = isinstance(type_, Opaque) or is_variable(type_.dtype)
        if is_handle and (holds := held_type(type_)):
            origin, held = self._ops.skip_identities(value), format_type(holds)
            if origin != value:
                return f"{name} is the variable `{self.names.short(origin)}`, which holds `{held}`."
            return f"{name} is a variable that holds `{held}`."
        if self.colours[value] != _UNRANKED:
            return f"{name} keeps its type, {before}."
        if self.graph.op_of(value).kind == "parameter":
            return f"{name} stays {before}: the pass does not infer the shapes of arguments."
        return f"{name} stays {before}: no variable's shape is propagated back to it."

    def fact_json(self, value: int) -> Json:
        before, after = self.graph.types[value], self.type_after(value)
        return {"type": format_type(after), "declared": format_type(before)}

    def tuple_json(self, node: int, leaves: Sequence[int]) -> Json:
        return {"type": None, "declared": None}

    def explain(self, rejection: Rejection) -> str:
        assert isinstance(rejection.detail, WalkFailure)
        return self._diagnostics.explain(rejection.detail)

    def why(self, value: int) -> Sequence[Step]:
        if (walk := self._walk_to(value)) is None:
            return [self.step(value)]
        handle, *between, _ = self._diagnostics.path(walk, self._ops.first_instance(value))
        return [self.step(handle), *map(self._inference_step, between), self.step(value)]

    def resultless_nodes(self, value: int) -> Sequence[int]:
        if (walk := self._walk_to(value)) is None:
            return ()
        path = self._diagnostics.path(walk, self._ops.first_instance(value))
        receives = (v for v in path[1:-1] if self.graph.op_of(v).kind == RECEIVE)
        sends = (self._ops.send_to(self.graph.producer[v]) for v in receives)
        return [walk.assignment, *(send for send in sends if send is not None)]

    def _walk_to(self, value: int) -> TypeWalk | None:
        failure, inferred = self._failure(value), self._inferred(value)
        return failure.walk if failure else inferred.walks[0] if inferred else None

    def step(self, value: int) -> Step:
        first = self._ops.first_instance(value)
        if failure := self._failure_at.get(first):
            source = self._diagnostics.path(failure.walk, first)[-2]
            return Step(value, self.describe(value), source)
        if first in self._inference.inferred:
            return self._inference_step(first)._replace(value=value)
        return Step(value, self.describe(value))

    def _inference_step(self, value: int) -> Step:
        inferred = self._inference.inferred[value]
        name, becomes = f"`{self.names.short(value)}`", f"becomes `{format_type(inferred.type)}`"
        if len(inferred.walks) > 1:
            becomes += f", with sizes from `{self._diagnostics.variable(inferred.walks[-1])}` too"
        if inferred.user is None:
            walk = inferred.walks[0]
            variable = self._diagnostics.variable(walk)
            message = f"{name} is assigned to `{variable}`, so it {becomes}."
            return Step(value, message, self.graph.inputs[walk.assignment][0])
        user = f"`{self.names.short(inferred.user)}`"
        op = self.graph.op_of(inferred.user)
        if op.kind == RECEIVE:
            mesh = format_mesh(self._ops.mesh(self.graph.producer[inferred.user]))
            how = f"is sent to {user}" + (f" in mesh `{mesh}`" if mesh else "")
        elif is_cast(op):
            how = f"is cast to {user}, which changes only the element type"
        else:
            how = f"passes unchanged to {user}"
        is_routine = not (
            op.kind == RECEIVE or is_cast(op) or self.graph.op_of(value).kind == RESTORE
        )
        return Step(value, f"{name} {how}, so it {becomes}.", inferred.user, is_routine)

    @cached_property
    def _reached(self) -> list[int]:
        """The trace. A value is listed again if a later walk fails at it."""
        failures = {failure.walk: failure.value for failure in self._failure_at.values()}
        reached, seen = [], set()
        for walk in self._inference.walks:
            for value in (self.graph.inputs[walk.assignment][0], *walk.path):
                is_new = value not in seen or value == failures.get(walk)
                if is_new and self.colours[value] != _UNRANKED:
                    reached.append(value)
                    seen.add(value)
        return reached

    def trace(self) -> Sequence[int]:
        return self._reached

    def step_at(self, index: int) -> Step:
        value = self._reached[index]
        return self._inference_step(value) if index in self._intermediates else self.step(value)

    def intermediate_appearances(self) -> Mapping[int, Appearance]:
        return self._intermediates

    @cached_property
    def _intermediates(self) -> dict[int, Appearance]:
        last = {value: index for index, value in enumerate(self._reached)}
        return {
            index: Appearance(_CATEGORIES[_INFERRED], f"→ {inferred.type}")
            for index, value in enumerate(self._reached)
            if index != last[value] and (inferred := self._inference.inferred.get(value))
        }
