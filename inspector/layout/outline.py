"""The table of scopes that the outline panel shows."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from inspector.layout.arrays import ints
from inspector.layout.scene import NONE, Ints
from inspector.passes.findings import Severity

if TYPE_CHECKING:
    from collections.abc import Sequence

    from inspector.layout.names import DisplayNames
    from inspector.layout.tree.scopes import ScopeTree
    from inspector.passes.findings import Finding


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
    scopes: ScopeTree, names: DisplayNames, nodes: Ints, findings: Sequence[Finding]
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
    titles = list(map(names.name, range(len(scopes))))
    firsts = scopes.first_inside(nodes)
    return Outline(titles, parents, ints(scopes.ops), firsts, counts, severities)
