"""How a step's inputs belong together: each parameter, its optimizer state, and their updates."""

from __future__ import annotations

from functools import cached_property

from inspector.graph.donation import donors
from inspector.graph.instances import Instances
from inspector.graph.model_paths import InputPaths
from inspector.graph.names import Names
from inspector.graph.types import Leaf, Tensor, element_kind
from inspector.ops.definition import Trait
from inspector.ops.registry import kinds_with
from inspector.ops.rulebook import RuleBook
from inspector.passes.input_roles import InputRole, input_roles
from inspector.passes.lineage import Lineage, LineageTracer

_CONTRACTIONS = kinds_with(Trait.CONTRACTION)


class ModelInputs:
    """The entry function's inputs, as parts of a model. All of it is worked out on demand."""

    def __init__(self, graph: Instances, names: Names, rules: RuleBook) -> None:
        self._graph, self._names = graph, names
        self._tracer = LineageTracer(graph, rules)
        self._lineages: dict[int, Lineage] = {}
        self._updates: dict[int, int] = {}
        self._traced: list[Lineage] = []
        """Thousands of inputs may share one, so answers are cached by its `id`, which must last."""
        self._paired: set[tuple[int, Leaf]] = set()
        self._relatives: dict[tuple[int, InputRole], list[int]] = {}
        self.paths = InputPaths(graph, names)

    @cached_property
    def roles(self) -> dict[int, InputRole]:
        roles = input_roles(self._graph, self._names)
        return roles | dict.fromkeys(self.caches, InputRole.DATA)

    @cached_property
    def caches(self) -> list[int]:
        """The inputs that the program writes a part of, such as a decoder's keys and values."""
        types, inputs = self._graph.types, self._graph.entry.parameters
        large = (value for value in inputs if len(types[value].shape or ()) > 2)
        return list(filter(self._tracer.is_overwritten, large))

    @cached_property
    def parameters(self) -> list[int]:
        return self.with_role(InputRole.PARAMETER)

    def with_role(self, role: InputRole) -> list[int]:
        return [value for value, own in self.roles.items() if own is role]

    def holds_ids(self, value: int) -> bool:
        type_ = self._graph.types[value]
        return isinstance(type_, Tensor) and element_kind(type_.dtype) != "float"

    def is_stored(self, value: int) -> bool:
        """Whether it is an input that stays on the devices from one step to the next."""
        return value in self.roles and (
            self.roles[value] is not InputRole.DATA or value in self.caches
        )

    def lineage(self, value: int) -> Lineage:
        """That of an input. Inputs of one shape that are updated together share theirs."""
        if value not in self._lineages:
            lineage = self._lineages[value] = self._tracer.trace(value)
            alike = (other for other, dims in lineage.items() if dims == lineage[value])
            self._lineages |= {other: lineage for other in alike if other in self.roles}
            self._traced.append(lineage)
        return self._lineages[value]

    def relatives(self, value: int, role: InputRole) -> list[int]:
        """The inputs with this role in an input's lineage, in order."""
        lineage = self.lineage(value)
        if (key := (id(lineage), role)) not in self._relatives:
            self._relatives[key] = sorted(v for v in lineage if self.roles.get(v) is role)
        return self._relatives[key]

    @cached_property
    def owners(self) -> dict[int, int]:
        """For each piece of optimizer state, its parameter, if it has one.

        The update joins the two. Where it does not, as for Adafactor's factors, their names do.
        """
        found = {}
        for state in self.with_role(InputRole.OPTIMIZER_STATE):
            joined = self.relatives(state, InputRole.PARAMETER)
            owner = joined[0] if len(joined) == 1 else self._namesake(state)
            if owner is not None:
                found[state] = owner
        return found

    @cached_property
    def states(self) -> dict[int, list[int]]:
        """By parameter, its optimizer state."""
        found: dict[int, list[int]] = {parameter: [] for parameter in self.parameters}
        for state, owner in self.owners.items():
            found[owner].append(state)
        return found

    def _namesake(self, state: int) -> int | None:
        """The one parameter whose path ends most like the state's."""
        path = self.paths.of[state]
        ends = (self._by_ending.get(path[start:], []) for start in range(len(path)))
        longest = next(filter(None, ends), [])
        return longest[0] if len(longest) == 1 else None

    @cached_property
    def _by_ending(self) -> dict[tuple[str, ...], list[int]]:
        found: dict[tuple[str, ...], list[int]] = {}
        for parameter in self.parameters:
            path = self.paths.of[parameter]
            for start in range(len(path)):
                found.setdefault(path[start:], []).append(parameter)
        return found

    @cached_property
    def donated(self) -> dict[int, int]:
        """By input, the position of the result that takes its buffer."""
        return {value: position for position, value in donors(self._graph).items()}

    def update_of(self, value: int) -> int | None:
        """The position of the result that replaces an input in the next step.

        Donation is only a last resort, since JAX pairs any two buffers of one type.
        """
        if value not in self._updates and self.is_stored(value):
            lineage = self.lineage(value)
            if (key := (id(lineage), self._graph.types[value])) not in self._paired:
                self._paired.add(key)
                self._updates.update(self._pair_with_results(lineage, value))
        found = self._updates.get(value)
        return self.donated.get(value) if found is None else found

    def _pair_with_results(self, lineage: Lineage, value: int) -> dict[int, int]:
        """State is updated from few inputs, and then its parameter from that state too."""
        types = self._graph.types
        results = (v for v in lineage if v in self._positions and types[v] == types[value])
        sources = {result: self._inputs_behind(result, lineage) for result in results}
        found: dict[int, int] = {}
        for result in sorted(sources, key=lambda result: (len(sources[result]), result)):
            free = [v for v in sources[result] if v not in found and types[v] == types[value]]
            if free:
                chosen = min(free, key=lambda v: (self.roles[v] is InputRole.PARAMETER, v))
                found[chosen] = self._positions[result][0]
        return found

    def _inputs_behind(self, result: int, lineage: Lineage) -> list[int]:
        """A gradient may be a product with its own parameter, which it does not update."""
        graph, seen, pending = self._graph, {result}, [result]
        while pending:
            earlier = {v for v in graph.dependencies(pending.pop()) if v in lineage} - seen
            seen |= earlier
            pending += (v for v in earlier if graph.op_of(v).kind not in _CONTRACTIONS)
        return [value for value in seen if value in self.roles]

    @cached_property
    def _positions(self) -> dict[int, list[int]]:
        found: dict[int, list[int]] = {}
        for position, value in enumerate(self._graph.entry.results):
            found.setdefault(value, []).append(position)
        return found
