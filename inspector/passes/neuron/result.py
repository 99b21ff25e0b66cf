"""The result of Neuron's policy."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from inspector.graph.ir import Op
from inspector.passes.exhibits import Category, Exhibit, Group, Prose, Table, Tone
from inspector.passes.findings import Choice, Rejection, Severity, Step, Verdict
from inspector.passes.job import Job
from inspector.passes.neuron.cross_check import CrossCheck
from inspector.passes.neuron.decision import AssignedAxis
from inspector.passes.neuron.findings import NeuronDiagnostics
from inspector.passes.neuron.links import NO_RULE
from inspector.passes.neuron.unlinked_edges import UnlinkedEdge, stop_reason
from inspector.passes.result import Json, Result
from inspector.wording import listed

_NO_AXIS, _STOP, _PATTERN, _FIRST_GROUP = range(4)
_GROUPS_NAMED = 4
_HEADLINES = {
    Verdict.ACCEPTED: "Neuron accepts dynamic batching.",
    Verdict.REJECTED: "Neuron rejects dynamic batching.",
    Verdict.UNDECIDED: "Neuron's decision is unknown.",
}


class NeuronResult(Result):
    """The batch axes that Neuron assigns, where it stops, and whether it is right."""

    def __init__(self, job: Job, diagnostics: NeuronDiagnostics, cross_check: CrossCheck) -> None:
        errors = diagnostics.errors(cross_check.weights())
        findings = [*errors, *cross_check.findings(), *diagnostics.seeds_apart()]
        super().__init__(job, findings, diagnostics.rejections())
        self._diagnostics = diagnostics
        self._decision = diagnostics.decision
        self._cross_check, self._sound = cross_check, cross_check.sound
        self._seeds = set(diagnostics.decision.seeds)
        self._stops = dict.fromkeys(
            f.node for f in self.findings if f.severity is Severity.ERROR and f.node is not None
        )

    def headline(self) -> str:
        if self.verdict is Verdict.ACCEPTED and self._decision.reason:
            return "Neuron rejects dynamic batching, for a cause that you have allowed."
        return _HEADLINES[self.verdict]

    def summary(self) -> str:
        reason = "" if self.verdict is Verdict.ACCEPTED else self.findings[0].message
        sentences = [reason.partition(" So ")[0], self._cross_check.sentence()]
        # The cross-check comes first if it accepts, since a wrong rejection matters most.
        is_batchable = self._sound.verdict is Verdict.ACCEPTED
        return " ".join(reversed(sentences) if is_batchable else sentences).strip()

    def assumption(self) -> str:
        return self._sound.assumption().replace("Assumed", "The second opinion assumed")

    def choices(self, value: int) -> Sequence[Choice]:
        return self._sound.choices(value)

    def extra_json(self) -> Json:
        decision = self._decision
        return {
            "inputs": [self._op_json(op)["axis"] for op in decision.inputs],
            "outputs": [self._op_json(op)["axis"] for op in decision.outputs],
            "reason": decision.reason,
            "second_opinion": self._sound.verdict.value,
        }

    def overview(self) -> Sequence[Exhibit]:
        diagnostics = self._diagnostics
        seeds = [(i, seed) for i, group in enumerate(diagnostics.seed_groups) for seed in group]
        rows = [
            (diagnostics.name(seed).strip("`"), str(index + 1), "no" if index else "yes")
            for index, seed in seeds
        ]
        nodes = [diagnostics.node(seed) for _, seed in seeds]
        return [Table("Seeds", ("seed", "group", "propagated"), rows, nodes)] if rows else []

    def groups(self) -> Sequence[Group]:
        """One for each dilated convolution. Ops that two share are outlined with the first."""
        groups, outlined = [], set[Op]()
        for pattern in self._decision.patterns:
            nodes = [self._diagnostics.node(op) for op in pattern if op not in outlined]
            outlined.update(pattern)
            times = f" ×{pattern.multiplier}" if pattern.multiplier else ""
            groups.append(Group(f"dilated convolution{times}", nodes, _PATTERN))
        return groups

    @cached_property
    def categories(self) -> Sequence[Category]:
        groups = self._diagnostics.seed_groups
        seeds = [self._diagnostics.name(group[0]).strip("`") for group in groups]
        labels = [f"from seed {seed}" for seed in seeds[:1]]
        labels += [f"seed {seed}, not propagated" for seed in seeds[1:_GROUPS_NAMED]]
        labels += ("other seeds, not propagated" for _ in seeds[_GROUPS_NAMED:])
        return [
            Category("no batch axis", Tone.NEUTRAL),
            Category("Neuron stops here", Tone.FAULT),
            Category("dilated convolution", Tone.SERIES, 1),
            *(Category(label, Tone.SERIES, i + bool(i)) for i, label in enumerate(labels)),
        ]

    @cached_property
    def colours(self) -> Sequence[int]:
        colours = [_NO_AXIS] * len(self.graph.types)
        by_node = {
            self._diagnostics.node(op): _PATTERN
            if axis.pattern
            else _FIRST_GROUP + self._diagnostics.group_of[op]
            for op, axis in self._decision.axes.items()
        }
        for node, colour in (by_node | dict.fromkeys(self._stops, _STOP)).items():
            for value in self.graph.outputs[node]:
                colours[value] = colour
        return colours

    def badge(self, value: int) -> str:
        op, axis = self.graph.op_of(value), self._axis(value)
        if axis is None:
            return "stops here" if self.graph.producer[value] in self._stops else ""
        times = f" ×{axis.multiplier}" if axis.multiplier != 1 else ""
        return f"seed{times}" if op in self._seeds else f"axis {axis.axis}{times}"

    def marked_axis(self, value: int) -> int | None:
        axis = self._axis(value)
        return axis.axis if axis and self.graph.types[value].shape else None

    def describe(self, value: int) -> str:
        name, op = f"`{self.names.short(value)}`", self.graph.op_of(value)
        if axis := self._axis(value):
            times = (
                f", which is {axis.multiplier} times the batch size" if axis.multiplier != 1 else ""
            )
            return f"Neuron puts the batch on dimension {axis.axis} of {name}{times}."
        if op not in self._decision.operands:
            return f"Neuron never sees {name}: it looks at the entry computation only."
        if group := self._diagnostics.group_of.get(op):
            seed = self._diagnostics.name(self._diagnostics.seed_groups[group][0])
            return (
                f"{name} gets no axis: it is linked to the seed {seed}, from which Neuron does "
                "not propagate."
            )
        return f"Neuron gives {name} no batch axis."

    def details(self, node: int) -> Sequence[Exhibit]:
        outputs, rule = self.graph.outputs[node], self.rule(node)
        exhibits = [Prose("Second opinion", self._sound.describe(v)) for v in outputs[:1]]
        return [Prose("Neuron's rule", f"It {rule}."), *exhibits] if rule else exhibits

    def rule(self, node: int) -> str:
        op = self.graph.ops[node]
        found = self._decision.links_of.get(op)
        if found is None or not op.operands:
            return ""
        if found is NO_RULE or found.failed:
            return f"links nothing: {stop_reason(self._decision, UnlinkedEdge(op, 0)).reason}"
        linked = [self._diagnostics.name(self._decision.operands[op][i]) for i in found.operands]
        return f"links the result with {listed(linked)}{', and is a seed' if found.is_seed else ''}"

    def fact_json(self, value: int) -> Json:
        return self._op_json(self.graph.op_of(value))

    def tuple_json(self, node: int, leaves: Sequence[int]) -> Json:
        return self._op_json(self.graph.ops[node])

    def explain(self, rejection: Rejection) -> str:
        assert isinstance(rejection.detail, UnlinkedEdge)
        source, op = self.names.short(rejection.source), self._diagnostics.name(rejection.detail.op)
        reason = stop_reason(self._decision, rejection.detail).reason
        return f"The axis does not pass between `{source}` and {op}: {reason}."

    def why(self, value: int) -> Sequence[Step]:
        steps = [self.step(value)]
        while steps[-1].source is not None:
            steps.append(self.step(steps[-1].source))
        return steps[::-1]

    def step(self, value: int) -> Step:
        name, axis = f"`{self.names.short(value)}`", self._axis(value)
        if axis is None:
            stop = self._diagnostics.stop_before(self.graph.op_of(value))
            return Step(value, f"{self.describe(value)} {stop}".strip())
        if axis.source is None:
            is_last = self.graph.op_of(value) is self._decision.seeds[-1]
            role = (
                "the last seed, where propagation starts"
                if is_last
                else "a seed that propagation does not reach"
            )
            return Step(
                value, f"{name} is {role}. Neuron assumes that dimension 0 of a seed is the batch."
            )
        source = next(iter(self._diagnostics.values([axis.source])), None)
        if axis.pattern:
            message = f"{self.describe(value)} It is inside a dilated convolution."
            return Step(value, message, source)
        linked = self._diagnostics.name(axis.source)
        message = f"{name} is linked with {linked}, and takes dimension 0."
        is_backwards = self.graph.op_of(value) in self._decision.operands.get(axis.source, ())
        through = self._diagnostics.node(axis.source) if is_backwards else None
        return Step(value, message, source, routine=True, through=through)

    def trace(self) -> Sequence[int]:
        ops = dict.fromkeys([*self._decision.seeds[::-1], *self._decision.axes])
        nodes = dict.fromkeys([*map(self._diagnostics.node, ops), *self._stops])
        return [value for node in nodes for value in self.graph.outputs[node]]

    def _axis(self, value: int) -> AssignedAxis | None:
        return self._decision.axes.get(self.graph.op_of(value))

    def _op_json(self, op: Op) -> Json:
        axis = self._decision.axes.get(op)
        return {"axis": axis and axis.axis, "multiplier": axis and axis.multiplier}
