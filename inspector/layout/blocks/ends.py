"""Gathers what comes before, beside and after the layers that make up most of a model."""

from __future__ import annotations

from inspector.layout.blocks import naming
from inspector.layout.blocks.skips import heaviest_path
from inspector.layout.tree.features import Feature
from inspector.layout.tree.file_scopes import GENERATED, ScopeKind
from inspector.layout.tree.members import Block, MemberGraph, has_kind

_MAX_END_PRODUCTS = 3
_LOSS = Feature.SOFTMAX | Feature.LOGARITHM


def ends(graph: MemberGraph, is_backward: bool, is_in_loop: bool) -> list[Block]:
    """The embedding or the stem, the masks and tables that the layers read, and the head."""
    trunk = heaviest_path(graph, set())
    body = [member for member in trunk if _is_body(graph, member)]
    if 2 * graph.products_in(body) <= sum(graph.products):
        return []
    everything = set(range(len(graph)))
    on_the_way = graph.downstream(body) & graph.upstream(body)
    after = graph.downstream(body[-1:]) - on_the_way
    fed = graph.downstream(trunk[:1])
    before = graph.upstream(body[:1]) & fed - on_the_way
    after |= _private_inputs(graph, after, everything - fed)
    before |= _private_inputs(graph, before, everything - fed)
    # What has products of its own is another part of the model, such as a second encoder.
    towers = graph.downstream(member for member in everything - fed if graph.products[member])
    beside = everything - fed - before - after - towers

    first, last = (before, after) if not is_backward else (after, before)
    if is_in_loop and not graph.features_in(first) & Feature.EMBEDDING:
        first = last = set()  # The loop runs one layer, and not the whole model as decoding does.
    has_loss = graph.features_in(last) & _LOSS == _LOSS
    last_name = "head, loss" if has_loss else "head" if graph.products_in(last) else "output ops"
    blocks = (
        Block(naming.first_part(graph.features_in(first)), sorted(first)),
        Block(
            naming.side_input(graph.features_in(beside), graph.reads_activation(beside)),
            sorted(beside),
        ),
        Block(last_name, sorted(last)),
    )
    return [block for block in blocks if _is_worth_a_box(graph, block.members)]


def _is_body(graph: MemberGraph, member: int) -> bool:
    """Whether it is a block or several layers, rather than a single layer."""
    holds_layers = has_kind(graph.members[member], *GENERATED, ScopeKind.CONTROL)
    least = 1 if has_kind(graph.members[member], ScopeKind.STAGE) else 2 if holds_layers else 3
    return graph.products[member] >= least


def _private_inputs(graph: MemberGraph, members: set[int], candidates: set[int]) -> set[int]:
    """The candidates that serve only those members."""
    served = set(members)
    for member in sorted(candidates, reverse=True):
        if graph.after[member] and served.issuperset(graph.after[member]):
            served.add(member)
    return served - members


def _is_worth_a_box(graph: MemberGraph, members: list[int]) -> bool:
    """Scopes that the model's author named need no other name."""
    named = [graph.members[m] for m in members if has_kind(graph.members[m], ScopeKind.NAMED)]
    layers = sum(graph.products[m] > 0 and graph.members[m] in named for m in members)
    is_small = graph.products_in(members) <= _MAX_END_PRODUCTS
    return is_small and len(named) < len(members) and layers < 2
