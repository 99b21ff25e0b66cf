"""Compares two results of one pass. It knows no pass: only what every `Result` offers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from inspector.graph.matching.matcher import Matching, match
from inspector.passes.findings import Finding
from inspector.passes.price import format_price_change
from inspector.passes.result import Result
from inspector.progress import REPORT_EVERY, Progress, silent


@dataclass(frozen=True, eq=False)
class Difference:
    """What differs between two results. It is false if nothing does."""

    before: Result
    after: Result
    values: Mapping[int, int]
    """The values of `after` whose fact changed, in order, each with its partner in `before`."""
    added: Sequence[int]
    """Nodes of `after`."""
    removed: Sequence[int]
    """Nodes of `before`."""
    new_findings: Sequence[Finding]
    """Findings of `after`, worst first."""
    resolved_findings: Sequence[Finding]

    def __bool__(self) -> bool:
        listed = (self.values, self.added, self.removed, self.new_findings, self.resolved_findings)
        traffic_differs = self.before.communication() != self.after.communication()
        return any(listed) or traffic_differs or bool(self.price_changes)

    @cached_property
    def price_changes(self) -> list[str]:
        """What happened to the memory and the time, in sentences."""
        old, new = self.before.price(), self.after.price()
        return format_price_change(old, new) if old and new else []

    @cached_property
    def changed_nodes(self) -> Sequence[int]:
        """The nodes of `after` to mark: those that are new, or have a new fact or finding."""
        producers = (self.after.graph.producer[value] for value in self.values)
        return sorted({*producers, *self.added, *self._found_at})

    @cached_property
    def origins(self) -> Mapping[int, int]:
        """The values of `after` at which the changes start, each with how many follow from it.

        Those at a new finding come first, and then those with the most consequences.
        """
        origin_of = _roots(self._causes())
        counts = Counter(dict.fromkeys(origin_of.values(), 0))
        counts.update(origin_of[value] for value in self.values if origin_of[value] != value)
        producer = self.after.graph.producer
        return dict(
            sorted(counts.most_common(), key=lambda c: producer[c[0]] not in self._found_at)
        )

    def group_sizes(self, value: int) -> tuple[int, int]:
        """How many ops a changed value's group had, and has. 0 if it is in none."""
        old, new = self.before.graph.producer[self.values[value]], self.after.graph.producer[value]
        return self._group_sizes[0].get(old, 0), self._group_sizes[1].get(new, 0)

    @cached_property
    def _group_sizes(self) -> list[dict[int, int]]:
        return [
            {node: len(group.nodes) for group in result.groups() for node in group.nodes}
            for result in (self.before, self.after)
        ]

    def _causes(self) -> dict[int, list[int]]:
        """For each changed value, and each new one behind them, those that explain its change."""
        causes: dict[int, list[int]] = {}
        pending = list(reversed(self.values))
        while pending:
            if (value := pending.pop()) not in causes:
                causes[value] = self._causes_of(value)
                pending += causes[value]
        return causes

    def _causes_of(self, value: int) -> list[int]:
        graph = self.after.graph
        if value not in self.values and graph.producer[value] in self._found_at:
            return []
        source = self.after.step(value).source
        # A fact that was lost is explained by where it used to come from.
        former = self.before.step(self.values[value]).source if value in self.values else None
        if source is None and former is None:
            return []
        sources = (source, None if former is None else self._successors.get(former))
        changed = [other for other in sources if other is not None and self._differs(other)]
        # If its source is unchanged, another operand altered it.
        return changed or list(filter(self._differs, graph.dependencies(value)))

    def _differs(self, value: int) -> bool:
        return value in self.values or self.after.graph.producer[value] in self._new

    @cached_property
    def _found_at(self) -> set[int]:
        return {finding.node for finding in self.new_findings if finding.node is not None}

    @cached_property
    def _new(self) -> set[int]:
        return set(self.added)

    @cached_property
    def _successors(self) -> dict[int, int]:
        return {old: new for new, old in self.values.items()}


def compare(before: Result, after: Result, progress: Progress = silent) -> Difference:
    matching = match(before.graph, after.graph, progress)
    return Difference(
        before,
        after,
        dict(_changed_values(before, after, matching, progress)),
        matching.added,
        matching.removed,
        _unmatched_findings(after, before, matching.backwards),
        _unmatched_findings(before, after, matching.forwards),
    )


def _roots(causes: Mapping[int, Sequence[int]]) -> dict[int, int]:
    """For each value, the nearest that has no cause, or else the first of its cycle."""
    effects: dict[int, list[int]] = {}
    for value, sources in causes.items():
        for source in sources:
            effects.setdefault(source, []).append(value)
    roots: dict[int, int] = {}

    def propagate(starts: list[int]) -> None:
        roots.update(zip(starts, starts, strict=True))
        for value in starts:  # It grows as it is read, which makes this breadth first.
            reached = [e for e in dict.fromkeys(effects.get(value, ())) if e not in roots]
            roots.update(dict.fromkeys(reached, roots[value]))
            starts += reached

    propagate([value for value, sources in causes.items() if not sources])
    for value in causes:
        if value not in roots:
            propagate([value])
    return roots


def _changed_values(
    before: Result, after: Result, matching: Matching, progress: Progress
) -> Iterator[tuple[int, int]]:
    regrouped = _regrouped(before, after, matching)
    old_fact, new_fact = before.fact_key, after.fact_key
    old_outputs, new_outputs = before.graph.outputs, after.graph.outputs
    for node, partner in enumerate(matching.backwards):
        if node % REPORT_EVERY == 0:
            progress("Comparing", node / len(new_outputs))
        if partner is not None:
            for new, old in zip(new_outputs[node], old_outputs[partner], strict=False):
                if node in regrouped or new_fact(new) != old_fact(old):
                    yield new, old


def _regrouped(before: Result, after: Result, matching: Matching) -> set[int]:
    """The nodes of `after` whose group changed, counting only ops that both versions have."""
    old = {frozenset({matching.forwards[n] for n in g.nodes} - {None}) for g in before.groups()}
    new = {
        frozenset(n for n in group.nodes if matching.backwards[n] is not None)
        for group in after.groups()
    }
    return {node for group in old ^ new if len(group) > 1 for node in group if node is not None}


def _unmatched_findings(
    result: Result, other: Result, partners: Sequence[int | None]
) -> list[Finding]:
    """The findings that `other` lacks, by code and place, since messages are full of names."""
    others: Counter[Hashable] = Counter(
        (f.code, f.severity, f.undecided, f.node) for f in other.findings
    )
    unmatched = []
    for finding in result.findings:
        partner = None if finding.node is None else partners[finding.node]
        key = (finding.code, finding.severity, finding.undecided, partner)
        if others[key] and (partner is None) == (finding.node is None):
            others[key] -= 1
        else:
            unmatched.append(finding)
    return unmatched
