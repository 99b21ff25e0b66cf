"""How the other matrices split the features that a parameter or a cache shares with them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import cache, cached_property

from inspector.passes.sharding.plans.dimensions import Family
from inspector.passes.sharding.plans.model import ShardedModel, names_of
from inspector.passes.sharding.plans.recognition import TENSOR_STRATEGIES, Plan, Strategy
from inspector.passes.sharding.plans.weights import Weight
from inspector.sharding.mesh import AxisList, num_shards
from inspector.sharding.sharding import DimAxes


class Peers:
    """The model's matrices, by the families of their dimensions."""

    def __init__(self, model: ShardedModel, plan: Plan) -> None:
        self._model, self._plan, self._family = model, plan, model.dimensions.family
        self._votes: Callable[[Family], Counter[AxisList]] = cache(
            lambda family: Counter(axes for _, axes in self._members.get(family, ()))
        )

    @cached_property
    def _members(self) -> dict[Family, list[tuple[int, AxisList]]]:
        members: dict[Family, list[tuple[int, AxisList]]] = {}
        for value in (weight.value for weight in self._model.parameters if weight.is_matrix):
            for dim, axes in enumerate(self._model.layout(value)):
                members.setdefault(self._family(value, dim), []).append((value, axes))
        return members

    def share(self, weight: Weight, dim: int, axis: str) -> float:
        """The part of the peers that split this dimension over the axis: a half, if it has none."""
        own = Counter([self._model.layout(weight.value)[dim]])
        votes = self._votes(self._family(weight.value, dim)) - own
        agreeing = sum(count for axes, count in votes.items() if axis in names_of(axes))
        return agreeing / votes.total() if votes else 0.5

    def example(self, value: int, dim: int, axis: str) -> int | None:
        members = self._members.get(self._family(value, dim), ())
        return next((peer for peer, axes in members if axis in names_of(axes)), None)

    def usual_layout(self, weight: Weight) -> DimAxes:
        """Each dimension as most peers split it, and FSDP's axes wherever they fit."""
        plan = self._plan
        layout = self._voted(weight, ((),) * len(weight.buffer.shape), set(plan.strategies))
        unused = plan.axes(Strategy.FSDP).difference(*map(names_of, layout))
        unused = unused or (set() if any(layout) else plan.axes(*TENSOR_STRATEGIES))
        return self._placed(weight, layout, tuple(a for a in plan.mesh.axes if a.name in unused))

    def activation_layout(self, cache: Weight) -> DimAxes:
        """The batch as the inputs split it, and the features as tensor parallelism does."""
        plan = self._plan
        batch = self._family(*next(iter(self._model.dimensions.batch_inputs.items())))
        families = [self._family(cache.value, dim) for dim in range(len(cache.buffer.shape))]
        batch_dim = families.index(batch) if batch in families else None
        layout = tuple(plan.batch_axes if d == batch_dim else () for d in range(len(families)))
        return self._voted(cache, layout, plan.axes(*TENSOR_STRATEGIES))

    def moved_off(self, weight: Weight, dim: int) -> DimAxes:
        """The weight's layout, with the axes of this dimension on a better one."""
        layout = self._model.layout(weight.value)
        return self._placed(weight, (*layout[:dim], (), *layout[dim + 1 :]), layout[dim])

    def _voted(self, weight: Weight, layout: DimAxes, allowed: set[str]) -> DimAxes:
        """The layout, with the commonest split of each dimension that is still whole."""
        dims = list(layout)
        for dim, size in enumerate(weight.buffer.shape):
            free = allowed.difference(*map(names_of, dims))
            votes = self._votes(self._family(weight.value, dim)).most_common()
            usual = next((axes for axes, _ in votes if names_of(axes)), ())
            usual = tuple(axis for axis in usual if axis.name in free)
            if not dims[dim] and dim not in weight.uses.stacks and size % num_shards(usual) == 0:
                dims[dim] = usual
        return tuple(dims)

    def _placed(self, weight: Weight, layout: DimAxes, axes: AxisList) -> DimAxes:
        """The layout with these axes added, if they fit.

        FSDP splits the model's width, which most matrices share, and tensor parallelism the others.
        """
        sign = -1 if names_of(axes) & self._plan.axes(*TENSOR_STRATEGIES) else 1
        shape, value = weight.buffer.shape, weight.value
        fitting = [
            dim
            for dim, size in enumerate(shape)
            if dim not in weight.uses.stacks and size % num_shards((*layout[dim], *axes)) == 0
        ]
        best = max(
            fitting if weight.is_matrix else (),
            key=lambda d: (
                not layout[d],
                sign * self._votes(self._family(value, d)).total(),
                shape[d],
            ),
            default=None,
        )
        return tuple((*own, *axes) if dim == best else own for dim, own in enumerate(layout))
