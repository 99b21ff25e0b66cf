"""How a step's inputs belong together: each parameter, its optimizer state, and their updates."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, cached_property

from inspector.graph.donation import donors
from inspector.graph.instances import Instances
from inspector.graph.model_paths import InputPaths
from inspector.graph.names import Names
from inspector.graph.types import Leaf, Tensor, element_kind
from inspector.ops.rulebook import RuleBook
from inspector.passes.input_roles import InputRole, input_roles
from inspector.passes.lineage import Lineage, LineageTracer

_MOST_ROUNDS = 3


class ModelInputs:
    """The entry function's inputs, as parts of a model. All of it is worked out on demand."""

    def __init__(self, graph: Instances, names: Names, rules: RuleBook) -> None:
        self._graph, self._names = graph, names
        self._tracer = LineageTracer(graph, rules)
        self._lineages: dict[int, Lineage] = {}
        self._with_role_in = cache(self._find_with_role)
        self._updates_in = cache(self._pair_with_results)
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
            lineage = self._tracer.trace(value)
            alike = (other for other, dims in lineage.dims.items() if dims == lineage.dims[value])
            self._lineages |= {other: lineage for other in alike if other in self.roles}
        return self._lineages[value]

    def relatives(self, value: int, role: InputRole) -> list[int]:
        """The inputs with this role in an input's lineage, in order."""
        return self._with_role_in(self.lineage(value), role)

    def _find_with_role(self, lineage: Lineage, role: InputRole) -> list[int]:
        return sorted(value for value in lineage.dims if self.roles.get(value) is role)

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
        type_, found = self._graph.types[value], None
        if type_ in self._returned_types and value in self.roles:
            found = self._updates_in(self.lineage(value), type_).get(value)
        return self.donated.get(value) if found is None else found

    def _pair_with_results(self, lineage: Lineage, type_: Leaf) -> dict[int, int]:
        """By input of this type, the position of the result that is the fewest ops after it.

        A parameter's update reads the optimizer state, and with weight decay the state's update
        reads the parameter, but each by a longer way than it reads its own input. Of two inputs
        that are nearest to one result, the further tries again in the next round.
        """
        members = [value for value in lineage.dims if self._graph.types[value] is type_]
        results = {value for value in members if value in self._positions}
        inputs, found = {value for value in members if value in self.roles}, dict[int, int]()
        # Data is only replaced if it goes with a parameter, as a batch norm's statistics do.
        if not any(map(self.is_stored, inputs)):
            return found
        for _ in range(_MOST_ROUNDS):
            for reached in self._walk_back(sorted(results), lineage):
                met = inputs.intersection(reached)
                for value in sorted(met, key=lambda v: (self.roles[v] is InputRole.PARAMETER, v)):
                    if (result := reached[value]) in results:
                        results.remove(result)
                        inputs.remove(value)
                        found[value] = self._positions[result]
        return found

    def _walk_back(self, results: list[int], lineage: Lineage) -> Iterator[dict[int, int]]:
        """Yield the values 0, 1, 2… ops before the results, each with its nearest result."""
        reached, seen = {result: result for result in results}, set(results)
        while reached:
            yield reached
            later, reached = reached, {}
            for value, result in later.items():
                for earlier in self._graph.dependencies(value):
                    if earlier in lineage.dims and earlier not in seen:
                        seen.add(earlier)
                        reached[earlier] = result

    @cached_property
    def _positions(self) -> dict[int, int]:
        """By value that is returned, its first position."""
        return {value: at for at, value in reversed([*enumerate(self._graph.entry.results)])}

    @cached_property
    def _returned_types(self) -> set[Leaf]:
        return {self._graph.types[value] for value in self._positions}
