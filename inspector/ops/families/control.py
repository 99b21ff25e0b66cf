"""Calls, branches, loops, tuples, and the ops that only pass a value on.

Most have no factors: `expansion` turns them into nodes that forward their sources.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from inspector.graph.dims import Dim
from inspector.graph.ir import UNDEFINED
from inspector.ops.definition import OpDef, Results, Trait
from inspector.ops.factors.builder import RuleBuilder
from inspector.ops.factors.rule import Mark
from inspector.ops.families.sources import Source
from inspector.ops.shapes import replaced
from inspector.ops.values import AbstractValue

_WITHOUT_FACTORS = f"""
    {UNDEFINED} tuple async_start async_update async_done manual_computation closure
    sharding_group
"""
"""`async_start` runs its body on its operands, and `async_done` yields the results. The body of a
`manual_computation` takes tiles of the operands. A `closure` is a nested function as a value."""

for _kind in _WITHOUT_FACTORS.split():
    type(_kind, (OpDef,), {"traits": Trait.NO_ARITHMETIC}, kind=_kind)


class Parameter(Source, kind="parameter"):
    """An argument of a function or a region, in every format."""


class GetTupleElement(OpDef, kind="get_tuple_element"):
    index: int = -1

    def infer(self, whole: AbstractValue) -> Results:
        return ()


class Barrier(OpDef, kind="opt_barrier"):
    """Returns all its operands as they are."""

    traits = Trait.NO_ARITHMETIC

    def evaluate(self, operands: Sequence[AbstractValue]) -> list[AbstractValue]:
        return list(operands)


class Call(OpDef, kind="call"):
    """Results beyond those that the body returns, such as a control token, come from nowhere."""

    traits = Trait.CALL


class Fusion(Call, kind="fusion"):
    pass


class Conditional(OpDef, kind="conditional"):
    """Has a body for each branch. Any operand after the selector is one branch's argument."""

    taken: int | None = None
    """The branch that is certain to be taken."""
    shares_arguments: bool = False
    """Every branch takes all the operands after the selector instead."""

    @staticmethod
    def arguments(attributes: Mapping[str, Any], branch: int) -> slice:
        """Which of the operands a branch takes."""
        is_shared = attributes.get("shares_arguments")
        return slice(1, None) if is_shared else slice(branch + 1, branch + 2)

    def infer(self, selector: AbstractValue, *arguments: AbstractValue) -> Results:
        return ()


class While(OpDef, kind="while"):
    """Has two bodies, the condition and the step, which both take the state."""

    trip_count: Dim = None
    """How many steps it takes, unless its flag stops it early."""
    flag: int | None = None
    """The position in the state of a boolean that must hold for the loop to go on."""
    counter: int | None = None
    """The position in the state of the step's number, if it takes its slices in that order."""
    stacks: tuple[tuple[int, int], ...] = ()
    """The position in the state, and the axis, of each value that grows by one at each step."""

    def final_state(self, state: Sequence[AbstractValue]) -> list[AbstractValue]:
        """The results, from a state that holds at every step."""
        length = self.trip_count if self.flag is None or state[self.flag].item else None
        results = [value.with_shape(value.shape) for value in state]
        for position, axis in self.stacks:
            if shape := state[position].shape:
                results[position] = state[position].with_shape(
                    replaced(shape, {axis % len(shape): length})
                )
        return results


class Switch(OpDef, kind="switch"):
    """Hands its first operand to the one of its `count` results that the second operand picks."""

    traits = Trait.NO_ARITHMETIC
    count: int

    def infer(self, x: AbstractValue) -> Results:
        return [x] * self.count

    def evaluate(self, operands: Sequence[AbstractValue]) -> list[AbstractValue]:
        return [operands[0] for _ in self.result_types(operands)]

    def factors(self, op: RuleBuilder) -> None:
        op.aligned([0, *op.results])


class MapSlices(OpDef, kind="map_slices"):
    """Runs its body once for each index of its operands' first axis, and stacks the results.

    Its node also reads what the body returns, which shows what the body captures from outside.
    """

    mapped_count: int

    def factors(self, op: RuleBuilder) -> None:
        """The body may do anything with a slice, so all other axes stay blocked."""
        op.factor(*((tensor, 0) for tensor in (*op.operands[: self.mapped_count], *op.results)))


class Assertion(OpDef, kind="assertion"):
    """Checks its operands or their types when the graph runs, and has no result."""

    traits = Trait.NO_ARITHMETIC

    def factors(self, op: RuleBuilder) -> None:
        op.rest(op.operands, Mark.REDUCED)


class Marker(OpDef):
    """The base of the ops that return their first operand, with something attached."""

    traits = Trait.VIEW

    def infer(self, x: AbstractValue) -> Results:
        return x

    def factors(self, op: RuleBuilder) -> None:
        op.aligned([0, op.result])


class ShardingConstraint(Marker, kind="sharding_constraint"):
    """`sdy.sharding_constraint`, `sdy.reshard`, `tf.XlaSharding` and the like."""

    data_count: int | None = 1


class Domain(Marker, kind="domain"):
    pass


class AddDependency(Marker, kind="add_dependency"):
    data_count: int | None = 1


class SetDimensionSize(OpDef, kind="set_dimension_size"):
    traits = Trait.VIEW
    dimension: int

    def infer(self, x: AbstractValue, size: AbstractValue) -> Results:
        x.check_axes([self.dimension])
        return x.with_shape(replaced(x.dims, {self.dimension: None}))

    def factors(self, op: RuleBuilder) -> None:
        op.aligned([0, op.result], {self.dimension: Mark.RESIZED})
        op.shape_operands(1)


class MatchCast(OpDef, kind="match_cast"):
    """Returns its operand, with a type that may name new symbolic sizes."""

    traits = Trait.VIEW

    def factors(self, op: RuleBuilder) -> None:
        for pair in op.pairs():
            op.aligned(pair)


class AfterAll(OpDef, kind="after_all"):
    """Makes a token, which comes after any that it is given."""

    traits = Trait.NO_ARITHMETIC

    def factors(self, op: RuleBuilder) -> None:
        op.rest(op.results, Mark.MIXED)
