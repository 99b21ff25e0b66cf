"""A ledger as tables, as badges of scopes and as JSON."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeAlias

from inspector.graph.instances import Instances
from inspector.graph.scope_names import scope_heading
from inspector.passes.exhibits import Table
from inspector.passes.traffic.attribution import Attribution
from inspector.passes.traffic.ledger import Ledger, LedgerEntry, grouped, totals
from inspector.wording import format_bytes, format_share

Column: TypeAlias = Callable[[LedgerEntry], str]

_HEADINGS = {"kind": "collective", "axis": "mesh axis", "scope": "scope", "source": "source line"}
"""The ways to group a ledger, by their names in JSON."""
_UNKNOWN = "unknown"


def _heading(column: str, cells: Iterable[str]) -> str:
    return scope_heading(cells) if column == "scope" else _HEADINGS.get(column, column)


class LedgerView:
    """Groups and formats the ledger of one graph."""

    def __init__(self, graph: Instances, ledger: Ledger) -> None:
        self.ledger = ledger
        self._graph = graph

    @cached_property
    def attribution(self) -> Attribution:
        return Attribution(self._graph)

    @cached_property
    def _keys(self) -> dict[str, Column]:
        attribution = self.attribution
        return {
            "kind": lambda entry: entry.kind.value,
            "axis": lambda entry: " × ".join(entry.axes) or f"groups of {entry.group_size}",
            "scope": lambda entry: attribution.scope(entry.node) or _UNKNOWN,
            "source": lambda entry: attribution.source(entry.node) or _UNKNOWN,
        }

    def grouped(self, by: str) -> dict[str, list[LedgerEntry]]:
        """By `kind`, `axis`, `scope` or `source`, the group with the most bytes first."""
        return grouped(self.ledger.entries, self._keys[by]) if self.ledger.entries else {}

    def as_json(self) -> dict[str, Any]:
        groupings = {
            f"by_{by}": {name: totals(same).as_json() for name, same in self.grouped(by).items()}
            for by in _HEADINGS
        }
        return self.ledger.as_json() | groupings

    def scope_badge(self, nodes: Iterable[int]) -> str:
        """What the nodes receive together, or nothing."""
        received = sum(self._bytes_at.get(node, 0) for node in nodes)
        return f"receives {format_bytes(received)}" if received else ""

    @cached_property
    def _bytes_at(self) -> dict[int, int]:
        by_node = grouped(self.ledger.entries, lambda entry: entry.node)
        return {node: totals(same).bytes for node, same in by_node.items()}

    def totals_table(self, actual: LedgerView | None = None) -> Table:
        """The traffic by kind, which can be regrouped. `actual` is of the compiled module."""
        first, *others = (
            self._beside(actual, by) if actual else self._totals(by) for by in _HEADINGS
        )
        is_predicted = any(entry.is_predicted for entry in self.ledger.entries)
        title = "Predicted traffic" if is_predicted else "Traffic"
        title = f"{title}: {format_bytes(self.ledger.total)} per device"
        if actual:
            title += f", against XLA's {format_bytes(actual.ledger.total)}"
        return replace(first, title=title, regroupings=others)

    def _totals(self, by: str) -> Table:
        groups = self.grouped(by)
        counts, sizes = ([totals(same)[i] for same in groups.values()] for i in range(2))
        rows = [
            (name, f"{count:,}", format_bytes(size), format_share(size / self.ledger.total))
            for name, count, size in zip(groups, counts, sizes, strict=True)
        ]
        return Table(
            f"Traffic by {_HEADINGS[by]}",
            (_heading(by, groups), "count", "per device", "share"),
            rows,
            [same[0].node for same in groups.values()],
            [f"× {count}, {size}, {share}" for _, count, size, share in rows],
            amounts={1: counts, 2: sizes, 3: sizes},
        )

    def _beside(self, actual: LedgerView, by: str) -> Table:
        ours, theirs = self.grouped(by), actual.grouped(by)
        pairs = {n: (totals(ours.get(n, ())), totals(theirs.get(n, ()))) for n in (*ours, *theirs)}
        names = sorted(pairs, key=lambda name: -max(figures.bytes for figures in pairs[name]))
        figures = [
            (a.bytes, b.bytes, a.executions, b.executions) for a, b in map(pairs.__getitem__, names)
        ]
        rows = [
            (name, *map(format_bytes, row[:2]), *(f"{count:,}" for count in row[2:]))
            for name, row in zip(names, figures, strict=True)
        ]
        return Table(
            f"Traffic by {_HEADINGS[by]}",
            (_heading(by, names), "predicted", "actual", "predicted count", "actual count"),
            rows,
            [ours[name][0].node if name in ours else None for name in names],
            [f"{row[1]} predicted, {row[2]} actual" for row in rows],
            amounts=dict(enumerate(zip(*figures, strict=True), start=1)),
        )

    def entries_table(self, more: Mapping[str, Column]) -> Table:
        """Every collective, with `more` columns. Like ones of several layers share a row."""
        keys = self._keys
        columns = {"over": keys["axis"], "at": keys["source"], **more, "scope": keys["scope"]}

        def sameness(entry: LedgerEntry) -> Hashable:
            place = keys["source"](entry)
            where = entry.node if place == _UNKNOWN else (place, keys["scope"](entry))
            return entry.kind, entry.bytes, entry.axes, entry.group_size, where

        groups = list(grouped(self.ledger.entries, sameness).values())
        counts, sizes = ([totals(same)[i] for same in groups] for i in range(2))
        cells = {name: [cell(same[0]) for same in groups] for name, cell in columns.items()}
        cells = {name: texts for name, texts in cells.items() if {*texts} - {"", _UNKNOWN}}
        rows = [
            (same[0].kind.value, format_bytes(size), f"{count:,}", *rest)
            for same, size, count, *rest in zip(groups, sizes, counts, *cells.values(), strict=True)
        ]
        places = [f" at {place}" for place in cells.get("at", ())] or [""] * len(rows)
        return Table(
            "Collectives, largest first",
            ("collective", "per device", "count", *map(_heading, cells, cells.values())),
            rows,
            [same[0].node for same in groups],
            [f"{row[1]} over {row[3]}{place}" for row, place in zip(rows, places, strict=True)],
            amounts={1: sizes, 2: counts},
        )
