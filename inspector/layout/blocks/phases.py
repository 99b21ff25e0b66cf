"""Divides a training step into its forward pass, loss, backward pass and optimizer."""

from __future__ import annotations

from collections import Counter, defaultdict
from functools import lru_cache
from math import prod

from inspector.graph.types import Leaf
from inspector.layout.scene import NONE
from inspector.layout.tree.features import Feature
from inspector.layout.tree.file_scopes import ScopeKind
from inspector.layout.tree.members import Block, MemberGraph, has_kind

FORWARD, LOSS, BACKWARD, OPTIMIZER = PHASES = ("forward", "loss", "backward", "optimizer")
UPDATE = "update"

_SHARED = -2
_MIN_UPDATES = 3


def phases(graph: MemberGraph) -> list[Block]:
    return _of_training(graph) or _of_differentiation(graph)


def _of_differentiation(graph: MemberGraph) -> list[Block]:
    """The two passes of a function that returns a scalar and its gradients by some inputs."""
    types, parameters = graph.wiring.graph.types, graph.wiring.graph.entry.parameters
    scalars = [member for member, value in graph.outputs if _size(types[value]) == 1]
    others = {types[value] for _, value in graph.outputs if _size(types[value]) != 1}
    if not (scalars and others and others <= {types[value] for value in parameters}):
        return []
    forward = graph.upstream(scalars)
    backward = [member for member in range(len(graph)) if member not in forward]
    if not 0 < graph.products_in(forward) <= graph.products_in(backward):
        return []
    return [Block(FORWARD, sorted(forward)), Block(BACKWARD, backward)]


def _of_training(graph: MemberGraph) -> list[Block]:
    """The phases, or nothing if most weights have no gradient or new value among the outputs."""
    types = graph.wiring.graph.types
    returned = {types[value].shape for member, value in graph.outputs if graph.is_active[member]}
    if returned.isdisjoint(types[weight].shape for _, weight in graph.weights):
        return []
    first_uses = _first_uses(graph)
    if 2 * sum(types[weight].shape in returned for weight in first_uses) <= len(first_uses):
        return []
    forward = graph.upstream(first_uses.values())
    gradients = [m for m, count in enumerate(graph.products) if count and m not in forward]
    if not gradients:
        return []
    for member in range(max(forward)):
        # Beside each op, JAX computes what its derivative will need.
        earlier = graph.before[member]
        if forward.issuperset(earlier) and any(graph.is_active[other] for other in earlier):
            forward.update(() if graph.products[member] else [member])
    after_gradients = graph.downstream(gradients)
    optimizer = _optimizer(graph, set(first_uses))
    scalars = (member for member, value in graph.outputs if _size(types[value]) == 1)
    loss = graph.upstream(m for m in scalars if graph.is_active[m] and m not in after_gradients)
    backward = graph.upstream(after_gradients)

    phase_of = [0] * len(graph)
    # A member that is in several sets is in the last that is listed here.
    for name, phase in (
        (BACKWARD, backward),
        (OPTIMIZER, optimizer),
        (LOSS, loss),
        (FORWARD, forward),
    ):
        number = PHASES.index(name)
        for member in phase:
            phase_of[member] = number
    for member, earlier in enumerate(graph.before):
        for other in earlier:
            if phase_of[other] > phase_of[member]:
                phase_of[member] = phase_of[other]
    return [
        Block(name, members)
        for number, name in enumerate(PHASES)
        if (members := [member for member, phase in enumerate(phase_of) if phase == number])
    ]


def _first_uses(graph: MemberGraph) -> dict[int, int]:
    """By weight matrix, the first member that multiplies by it. The backward pass does so again."""
    never = len(graph)
    next_product = [never] * never
    for member in reversed(range(never)):
        if graph.products[member]:
            next_product[member] = member
        elif not graph.features[member] & Feature.EMBEDDING:
            for other in graph.after[member]:
                if next_product[other] < next_product[member]:
                    next_product[member] = next_product[other]
    uses = {
        (next_product[member], weight)
        for member, weight in graph.weights
        if graph.wiring.uses.ranks[weight] > 1 and next_product[member] < never
    }
    first_uses = {weight: member for member, weight in sorted(uses, reverse=True)}
    # A backward loop may have state of its own, such as the scales of its gradients.
    balance = Counter[int]()
    for member, weight in uses:
        balance[member] += 1 if first_uses[weight] == member else -1
    return {weight: member for weight, member in first_uses.items() if balance[member] >= 0}


def _optimizer(graph: MemberGraph, matrices: set[int]) -> set[int]:
    """What follows all products, and works only on values of the weights' own sizes."""
    types = graph.wiring.graph.types
    sizes = {1, *(_size(types[weight]) for _, weight in graph.weights)}
    reads = zip(graph.edge_heads.tolist(), graph.edge_values.tolist(), strict=True)
    larger = {member for member, value in reads if _size(types[value]) not in sizes}
    earlier = [member for member, count in enumerate(graph.products) if count]
    earlier += [m for m in larger if not has_kind(graph.members[m], ScopeKind.NAMED)]
    optimizer = set(range(len(graph))) - graph.upstream(earlier)
    # Without one, this is the running statistics of batch norms.
    updates_matrix = any(m in optimizer and weight in matrices for m, weight in graph.weights)
    return optimizer if updates_matrix else set()


def updates(graph: MemberGraph) -> list[Block]:
    """An optimizer as one update for each weight, and what those share. Nothing if it is not so."""
    types = graph.wiring.graph.types
    useful = graph.upstream(member for member, value in graph.outputs if _size(types[value]) != 1)
    end_of = [NONE] * len(graph)
    for member in sorted(useful, reverse=True):
        ends = {end_of[other] for other in graph.after[member]} - {NONE}
        end_of[member] = _SHARED if len(ends) > 1 else ends.pop() if ends else member
    by_end: dict[int, list[int]] = defaultdict(list)
    for member, end in enumerate(end_of):
        by_end[end].append(member)
    shared, metrics = by_end.pop(_SHARED, []), by_end.pop(NONE, [])
    if len(by_end) < _MIN_UPDATES or 2 * len(shared) > len(graph):
        return []
    is_clipped = graph.features_in(shared) & Feature.REDUCTION
    return [
        Block("gradient norm" if is_clipped else "step size", shared),
        *(Block(UPDATE, members) for members in by_end.values()),
        Block("metrics", metrics),
    ]


@lru_cache(maxsize=1024)
def _size(type_: Leaf) -> object:
    """The number of elements; or the shape, if it is not all known."""
    sizes = [size for size in type_.shape or () if isinstance(size, int)]
    return prod(sizes) if len(sizes) == len(type_.shape or ()) else type_.shape
