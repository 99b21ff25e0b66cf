"""Ops that only one format or library has, which its reader describes as data."""

from typing import NamedTuple

from inspector.graph.ir import UNKNOWN_KIND
from inspector.ops.definition import FusionPattern, OpDef, Results, Trait
from inspector.ops.factors.builder import Place, RuleBuilder
from inspector.ops.factors.rule import Mark
from inspector.ops.flops import UNKNOWN_FLOPS, Flops, OpShapes
from inspector.ops.values import AbstractValue


class Unknown(OpDef, kind=UNKNOWN_KIND):
    """An op with no rule, though the types of its `results` may be known."""

    results: tuple[AbstractValue, ...] = ()
    reason: str | None = None
    """Why not, if other ops of its name do have one."""

    def infer(self, *operands: AbstractValue) -> Results:
        return self.results


class AxisLink(NamedTuple):
    """Axes that correspond, and so share a factor."""

    places: tuple[Place, ...]
    stretched: tuple[Place, ...] = ()
    """Those that may have size 1 instead."""
    mark: Mark | None = None


class Layer(Unknown, kind="layer"):
    """An op such as an LSTM or a fused attention. All axes outside its `links` are mixed."""

    links: tuple[AxisLink, ...] = ()
    work: Flops = UNKNOWN_FLOPS
    """Its arithmetic, from `multiply_adds`, `per_element` or `attention_flops`; or `NO_FLOPS`."""
    takes_sizes: bool | None = None
    """Whatever its shape operands say shows in the shapes of its results."""

    def factors(self, op: RuleBuilder) -> None:
        for link in self.links:
            if link.mark:
                op.factor(*link.places, mark=link.mark)
            else:
                op.broadcasting(link.stretched, *link.places)
        op.rest(op.tensors, Mark.MIXED)

    def flops(self, op: OpShapes) -> Flops:
        return self.work


class WeightedLayer(Layer, kind="weighted_layer"):
    """A layer that multiplies its first operand by weights, as a quantised convolution does."""

    traits = Trait.CONTRACTION
    pattern = FusionPattern.OUT_ELEMENTWISE_FUSABLE


class LoopNest(OpDef, kind="kernel"):
    """A kernel that the file spells out as loops. All axes outside its `links` are blocked."""

    links: tuple[AxisLink, ...]

    def factors(self, op: RuleBuilder) -> None:
        for places, _, mark in self.links:
            is_whole = len({op.size(place) for place in places}) == 1
            op.part(op.size(places[0]), *places, mark=mark or (None if is_whole else Mark.RESIZED))
