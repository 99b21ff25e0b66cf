"""Rearranges scopes that feed each other, so that edges run one way between closed boxes."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from inspector.layout.tree.file_scopes import ScopeKind, ScopeNode
from inspector.layout.tree.members import (
    Member,
    MemberGraph,
    Wiring,
    add_members,
    has_kind,
    position_of,
    set_members,
    size_of,
    without_names,
)


def cycles(graph: MemberGraph) -> list[list[Member]]:
    """The strongly connected components of more than one member."""
    found: list[list[Member]] = []
    seen: set[int] = set()
    for member, earlier in enumerate(graph.before if graph.has_cycle else ()):
        if member not in seen and any(other > member for other in earlier):
            component = graph.upstream([member]) & graph.downstream([member])
            seen |= component
            if len(component) > 1:
                found.append([graph.members[index] for index in sorted(component)])
    return found


def without_cycles(graph: MemberGraph) -> list[Member]:
    """The members, with the named scopes that are in a cycle enlarged or cut in pieces."""
    tangled = cycles(graph)
    replaced = {member for cycle in tangled for member in cycle}
    untangled = [member for cycle in tangled for member in _untangle(graph.wiring, cycle)]
    return [*(member for member in graph.members if member not in replaced), *untangled]


def _untangle(wiring: Wiring, cycle: list[Member]) -> list[Member]:
    named = [member for member in cycle if has_kind(member, ScopeKind.NAMED)]
    if len(named) == 1 and 2 * named[0].size > sum(map(size_of, cycle)):
        # What a scope both feeds and reads is most likely a part of it that lost its name.
        (host,) = named
        return [add_members(host, (member for member in cycle if member is not host))]

    cycle = sorted(cycle, key=position_of)
    rank_of = {atom: rank for rank, one in enumerate(cycle) for atom in without_names([one])}
    atoms = MemberGraph(wiring, list(rank_of))
    ranks = [rank_of[atom] for atom in atoms.members]
    forwards = _laps(range(len(atoms)), atoms.before, ranks)
    backwards = _laps(range(len(atoms))[::-1], atoms.after, [-rank for rank in ranks])
    laps = min(forwards, backwards, key=lambda laps: _displaced(ranks, laps))
    lap_of = dict(zip(atoms.members, laps, strict=True))
    return [piece for member in cycle for piece in _pieces(member, lap_of).values()]


def _laps(order: range, sources: list[list[int]], ranks: Sequence[int]) -> list[int]:
    """For each atom, the most times that a path to it goes back to an earlier scope."""
    laps = [0] * len(ranks)
    for atom in order:
        reached = (laps[other] + (ranks[other] > ranks[atom]) for other in sources[atom])
        laps[atom] = max(reached, default=0)
    return laps


def _displaced(ranks: Sequence[int], laps: Sequence[int]) -> int:
    """How many atoms would be outside the largest piece of their scope."""
    largest: dict[int, int] = defaultdict(int)
    for (rank, _), count in Counter(zip(ranks, laps, strict=True)).items():
        largest[rank] = max(largest[rank], count)
    return len(ranks) - sum(largest.values())


def _pieces(member: Member, lap_of: Mapping[Member, int]) -> dict[int, Member]:
    """By lap, the part of a member that is in it. Named scopes nest only a few deep."""
    if member in lap_of:
        return {lap_of[member]: member}
    assert isinstance(member, ScopeNode)
    by_lap: dict[int, list[Member]] = defaultdict(list)
    inner: list[Member] = [*member.items, *member.children]
    for one in inner:
        for lap, piece in _pieces(one, lap_of).items():
            by_lap[lap].append(piece)
    return {
        lap: pieces[0] if sum(map(size_of, pieces)) == 1 else set_members(replace(member), pieces)
        for lap, pieces in by_lap.items()
    }
