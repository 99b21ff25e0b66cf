"""The function that a group becomes, as in TVM's `FunctionCreator`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable
from functools import cached_property
from itertools import count

from inspector.graph.ir import Op, Value
from inspector.ops.definition import Trait
from inspector.ops.registry import kinds_with
from inspector.passes.fusion.forward_graph import NO_KERNELS, values_read
from inspector.passes.fusion.plan import FusionPlan
from inspector.passes.fusion.savings import BytesSaved, bytes_of, total
from inspector.readers.relax.types import defined_by, symbols_of

_LONGEST_NAME = 64
_TRIVIAL = kinds_with(Trait.KEEPS_ORDER) | {"broadcast", "fill"}


class FusedFunction:
    """A group's ops, with the parameters, results and symbolic variables that they need."""

    def __init__(self, plan: FusionPlan, members: list[int]) -> None:
        self.plan = plan
        self.members = members
        self.name = ""
        """Set by `make_functions`, as `prototype` is."""
        self.prototype = self
        """The first function that differs from this one only in its values' names."""

    @cached_property
    def ops(self) -> list[Op]:
        return [self.plan.dag.ops[index] for index in self.members]

    @cached_property
    def kernels(self) -> list[Op]:
        return [op for op in self.ops if op.kind not in NO_KERNELS]

    @cached_property
    def results(self) -> list[Value]:
        dag = self.plan.dag
        if self.plan.is_fused:
            return dag.function.results
        return [v for i in self.members if i in self.plan.needed for v in dag.ops[i].results]

    @cached_property
    def fields(self) -> dict[Value, Op]:
        """The items passed in place of an outside tuple that the group only indexes."""
        items = [op for op in self.ops if op.kind == "get_tuple_element" and op.operands]
        if self.plan.is_fused or not items:
            return {}
        inside = {value for op in self.ops for value in op.results}
        inside.update(v for op in self.ops if op.kind != "get_tuple_element" for v in op.operands)
        return {op.results[0]: op for op in items if op.operands[0] not in inside}

    @cached_property
    def parameters(self) -> list[Value]:
        dag = self.plan.dag
        if self.plan.is_fused:
            return [value for op in dag.function.parameters for value in op.results]
        inside = {value for op in self.ops for value in op.results if value not in self.fields}
        read = (
            value
            for op in self.ops
            for value in (op.results if op in self.fields.values() else values_read(op))
        )
        return [v for v in dict.fromkeys(read) if v not in inside and not self.is_inlined(v)]

    def is_inlined(self, value: Value) -> bool:
        """Whether the value is a scalar constant that its user's kernel holds as a literal."""
        op = self.plan.dag.constants.get(value)
        return op is not None and "is_inlined" in op.attributes

    @cached_property
    def symbols(self) -> list[str]:
        values = (*self.parameters, *(value for op in self.ops for value in op.results))
        in_types = {name for value in values for name in symbols_of(value.type)}
        return sorted(in_types.union(*(op.attributes.get("symbols", ()) for op in self.ops)))

    @cached_property
    def derived_symbols(self) -> dict[str, Value]:
        """The symbols that are a whole dimension of a parameter, each with the first such."""
        return {name: v for v in reversed(self.parameters) for name in defined_by(v.type)}

    @property
    def passed_symbols(self) -> list[str]:
        """The other symbols, which the extra shape parameter brings."""
        return [name for name in self.symbols if name not in self.derived_symbols]

    @cached_property
    def saving(self) -> BytesSaved:
        """The bytes of the values that stay inside. A tuple counts by its items."""
        computed = {value for op in self.kernels for value in op.results}
        made = set(computed)
        for op in self.ops:
            if op.kind == "get_tuple_element" and not computed.isdisjoint(op.operands):
                made = made.union(op.results).difference(op.operands)
            elif op.kind == "tuple":  # It gathers the results of a fusion in the file.
                made.difference_update(op.operands)
        return total([bytes_of(value.type) for value in made.difference(self.results)])

    def base_name(self) -> str:
        """TVM's name for it. One that is too long keeps only each computing op, once."""
        kernels = self.kernels
        names = list(map(_kernel_name, kernels))
        if len(full := "_".join(["fused", *names])) <= _LONGEST_NAME:
            return full
        computing = [n for n, op in zip(names, kernels, strict=True) if op.kind not in _TRIVIAL]
        ending = f"_etc_{len(names)}_ops"
        name = "_".join(["fused", *dict.fromkeys(computing or names), ""])
        return name[: _LONGEST_NAME - len(ending)].rpartition("_")[0] + ending


def make_functions(plans: Iterable[FusionPlan], taken: Iterable[str]) -> list[FusedFunction]:
    """The groups' functions. Identical ones share a name, and other clashes get a number."""
    functions = [FusedFunction(plan, ops) for plan in plans for ops in plan.members.values()]
    hasher, used, numbers = _StructuralHasher(), set(taken), Counter[str]()
    prototypes: dict[Hashable, FusedFunction] = {}
    for fused in functions:
        if fused.plan.is_fused:
            fused.name = fused.plan.dag.function.name
            continue
        fused.prototype = prototypes.setdefault(hasher.key(fused), fused)
        if fused.prototype is fused:
            stem = fused.base_name()
            while (name := f"{stem}{numbers[stem] or ''}") in used:
                numbers[stem] += 1
            used.add(name)
            fused.name = name
        else:
            fused.name = fused.prototype.name
    return functions


class _StructuralHasher:
    """Gives equal keys to the functions that differ only in names."""

    def __init__(self) -> None:
        self._settings: dict[Hashable, str] = {}

    def key(self, fused: FusedFunction) -> Hashable:
        ops, needed = fused.plan.dag.ops, fused.plan.needed
        parts: list[Hashable] = []
        values: list[Value] = []
        for index in fused.members:
            op = ops[index]
            values += op.operands
            values += op.results
            settings = self._settings.get(op.attributes.meaning) or self._describe(op)
            parts += (op.opcode, settings, len(values), index in needed)
            if op.bodies:
                parts += [body.ops[-1].opcode for body in op.bodies if body.ops]
        first_places = map(dict[Value, int]().setdefault, values, count())
        return *parts, *first_places, *[value.type for value in values]

    def _describe(self, op: Op) -> str:
        attributes = op.attributes
        settings = f"{attributes.get('kernel')} {attributes.get('template') or dict(attributes)}"
        self._settings[attributes.meaning] = settings
        return settings


def _kernel_name(op: Op) -> str:
    """TVM's name for the op, or else its opcode without a suffix such as `_in_dim`."""
    short = op.short_opcode.lower().replace("-", "_")
    return op.attributes.get("kernel") or (op.kind if short.startswith(f"{op.kind}_") else short)
