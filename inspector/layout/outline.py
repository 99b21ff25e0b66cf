"""The table of scopes that the outline panel shows."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from inspector.layout.arrays import ints
from inspector.layout.scene import NONE, Ints
from inspector.passes.findings import Severity

if TYPE_CHECKING:
    from collections.abc import Sequence

    from inspector.layout.summaries import ScopeSummaries
    from inspector.layout.tree.scopes import ScopeTree
    from inspector.passes.findings import Finding

_MOST_DESCRIBED = 2000
"""Describing more scopes than this would delay the first picture."""


class Outline(NamedTuple):
    """Columns by scope. A graph may have 100,000 scopes, of which the panel shows a few."""

    titles: list[str]
    parents: Ints
    """-1 for the entry function, and for what is unused."""
    ops: Ints
    nodes: Ints
    """The first node inside, or -1."""
    findings: Ints
    """The errors and warnings. Notes are not counted, as in the Conflicts panel."""
    severities: dict[int, Severity]
    """For each scope that has such findings, the worst of them."""

    def children(self, scope: int) -> list[int]:
        children: list[int] = np.flatnonzero(self.parents == scope).tolist()
        return children


def make_outline(
    scopes: ScopeTree, summaries: ScopeSummaries, nodes: Ints, findings: Sequence[Finding]
) -> Outline:
    """`nodes` are those that are boxes."""
    counts = np.zeros(len(scopes), dtype=np.int64)
    severities: dict[int, Severity] = {}
    for severity in (Severity.WARNING, Severity.ERROR):
        found = ints(f.node for f in findings if f.severity is severity and f.node is not None)
        totals = scopes.totals(scopes.of_item[found])
        counts += totals
        severities |= dict.fromkeys(np.flatnonzero(totals).tolist(), severity)
    parents = ints(scopes.parents)
    parents[scopes.unused] = NONE
    titles = _titles(scopes, summaries)
    return Outline(titles, parents, ints(scopes.ops), _firsts(scopes, nodes), counts, severities)


def _titles(scopes: ScopeTree, summaries: ScopeSummaries) -> list[str]:
    """Siblings of one title are told apart as their boxes are: `linear · query`."""
    titles = list(map(scopes.heading, range(len(scopes))))
    if len(scopes) <= _MOST_DESCRIBED:
        places = list(zip(scopes.parents, titles, strict=True))
        counts = Counter(places)
        for scope, place in enumerate(places):
            if counts[place] > 1 and (detail := summaries.detail(scope)):
                titles[scope] += f" · {detail}"
    return titles


def _firsts(scopes: ScopeTree, nodes: Ints) -> Ints:
    own = np.full(len(scopes) + 1, scopes.node_count)
    np.minimum.at(own, scopes.of_item[nodes], nodes)
    subtrees = np.column_stack([np.arange(len(scopes)), scopes.ends]).ravel()
    firsts = np.minimum.reduceat(own, subtrees)[::2]
    return np.where(firsts < scopes.node_count, firsts, NONE)
