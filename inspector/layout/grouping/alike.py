"""Stacks the members that are alike, by their names or by what they were recognised as."""

from __future__ import annotations

from itertools import pairwise

from inspector.layout.arrays import ints
from inspector.layout.blocks import naming, phases
from inspector.layout.blocks.stages import stages
from inspector.layout.grouping import stacking
from inspector.layout.grouping.repeats import find_repeats
from inspector.layout.tree.file_scopes import ScopeKind, ScopeNode
from inspector.layout.tree.members import Member, MemberGraph, add_members, has_kind, set_members

_MIN_SIDE_BY_SIDE = 4
"""Fewer that do not feed one another, such as the three projections of attention, stay apart."""


def stack_numbered(graph: MemberGraph) -> list[Member]:
    """Stacks scopes such as `layer_0` and `layer_1`. What lies between two joins the first."""
    members, stacks = graph.members, []
    for run in stacking.numbered_runs(members):
        layers = [one for n in run if has_kind(one := members[n], ScopeKind.NAMED, ScopeKind.BODY)]
        if len(layers) == len(run) and _is_worth_stacking(graph, [*run, run[-1] + 1]):
            for layer, (index, following) in zip(layers, pairwise(run), strict=False):
                if between := members[index + 1 : following]:
                    add_members(layer, between)
            stacks.append((slice(run[0], run[-1] + 1), stacking.stack_of(layers)))
    return stacking.replace_slices(members, stacks)


def stack_updates(graph: MemberGraph) -> list[Member]:
    """Stacks an optimizer's updates, which need not be next to one another."""
    parts = (member for member in graph.members if has_kind(member, ScopeKind.PART))
    updates = [part for part in parts if part.title == phases.UPDATE]
    stacked = set(updates)
    others = [member for member in graph.members if member not in stacked]
    return [*others, stacking.stack_of(updates)] if len(updates) > 1 else graph.members


def stack_blocks(graph: MemberGraph, among: range) -> list[Member]:
    """Those members, with each run in which the same blocks come again and again as a stack."""
    members = graph.members[among.start : among.stop]
    numbers: dict[object, int] = {}
    tokens = ints(numbers.setdefault(_likeness(graph, one), len(numbers)) for one in members)
    stacks = []
    for start, stop, period in find_repeats(tokens, least=2):
        scopes = [one for one in members[start : start + period] if isinstance(one, ScopeNode)]
        cuts = range(start, stop + 1, period)
        is_pair_of_layers = len(cuts) == 3 and graph.products_in(among[start : start + period]) < 2
        if (
            2 * len(scopes) >= period
            and not is_pair_of_layers
            and _is_worth_stacking(graph, [among.start + n for n in cuts])
        ):
            title = naming.repeated_unit([one.detail or one.title for one in scopes])
            units = [unit_of(members[a:b], title) for a, b in pairwise(cuts)]
            stacks.append((slice(cuts[0], cuts[-1]), stacking.stack_of(units)))
    return stacking.replace_slices(members, stacks)


def group_stages(graph: MemberGraph) -> list[Member]:
    """Makes one member of each stage. If each is of like blocks, it is simply their stack."""
    staged = []
    runs = stages(graph)
    has_stem = bool(runs) and graph.products_in(runs[0]) == 1
    contents = [stack_blocks(graph, run) for run in runs]
    are_numbered = any(len(inside) > 1 for inside in contents[has_stem:])
    for number, (run, inside) in enumerate(zip(runs, contents, strict=True), 0 if has_stem else 1):
        title = f"stage {number}" if number else "stem"
        is_wrapped = len(inside) > 1 or (are_numbered and _is_unnamed_stack(inside[0]))
        stage = set_members(ScopeNode(ScopeKind.STAGE, title), inside)
        staged.append((slice(run.start, run.stop), stage if is_wrapped else inside[0]))
    return stacking.replace_slices(graph.members, staged)


def _is_unnamed_stack(member: Member) -> bool:
    return has_kind(member, ScopeKind.STACK) and all(
        layer.kind is ScopeKind.PART and not layer.detail for layer in member.children
    )


def unit_of(members: list[Member], title: str) -> ScopeNode:
    """One layer of a stack."""
    if len(members) == 1 and isinstance(members[0], ScopeNode):
        return members[0]
    return set_members(ScopeNode(ScopeKind.PART, stacking.shared_name(members) or title), members)


def _is_worth_stacking(graph: MemberGraph, cuts: list[int]) -> bool:
    first, second = range(*cuts[:2]), range(*cuts[1:3])
    is_chain = any(earlier in first for member in second for earlier in graph.before[member])
    return is_chain or len(cuts) > _MIN_SIDE_BY_SIDE


def _likeness(graph: MemberGraph, member: Member) -> object:
    if isinstance(member, int):
        return graph.wiring.graph.ops[member].kind
    is_unique = member.kind in (ScopeKind.STACK, ScopeKind.STAGE)
    return member if is_unique else stacking.title_pattern(member.title)
