"""The sharding pass's findings about communication, and its rejected propagations."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from inspector.graph.instances import Instances
from inspector.ops.factors.notation import factor_name
from inspector.ops.rulebook import rule_name
from inspector.passes.findings import Finding, Rejection, Severity
from inspector.passes.sharding import codes
from inspector.passes.sharding.analysis import ShardingAnalysis
from inspector.passes.sharding.explanation.conflicts import ConflictGroup, ShardingConflict
from inspector.passes.sharding.explanation.fixes import FixSearch
from inspector.passes.sharding.explanation.formatter import ShardingFormatter
from inspector.passes.sharding.partitioning.program import Traffic
from inspector.passes.sharding.propagation.causes import AxisCause
from inspector.sharding.costs import static_shape
from inspector.sharding.sharding import ShardingKind
from inspector.wording import capitalised, counted, format_bytes, listed, shell_word

_FULL_PATHS = 50
"""Later findings list only the ends of their paths, each of which may be as long as the graph."""


def rejections(analysis: ShardingAnalysis) -> list[Rejection]:
    found = []
    for site, rejected in analysis.rejected_axes:
        is_forwards = rejected.source.tensor in site.rule.operands
        slot = site.slots[rejected.source.tensor if is_forwards else rejected.target]
        value = analysis.dataflow.values[slot]
        found.append(Rejection(value, site.node, rejected.code, (site, rejected)))
    return found


def is_last_resort(traffic: Traffic) -> bool:
    return any(move.is_last_resort for move in traffic.transfer.moves)


class FindingBuilder:
    """Makes the findings about root causes, and about what the pass does not know."""

    def __init__(self, analysis: ShardingAnalysis) -> None:
        self._analysis, self._graph = analysis, analysis.graph
        self._fmt = ShardingFormatter(analysis)
        self._fixes = FixSearch(analysis)
        self._paths_left = _FULL_PATHS

    def of_root_cause(self, root: ConflictGroup) -> Finding:
        if not root.suspects:
            return self._of_fsdp_gathers(root)
        fix = self._fixes.best(root.conflicts[0], root.suspects)
        if len(root.conflicts) == 1:
            finding = self._of_conflict(root.conflicts[0])
        else:
            finding = self._of_annotation(root, fix.slot if fix else root.suspects[0])
        if root.repeats:
            again = f"The same happens {counted(len(root.repeats), 'more time')}"
            finding = replace(
                finding,
                consequence=f"{finding.consequence} {again}: {format_bytes(root.total)} in all.",
                copies=[repeat.conflicts[0].traffic.site.node for repeat in root.repeats],
            )
        return self._fixes.add_to(finding, fix) if fix else finding

    def of_minor(self, roots: Sequence[ConflictGroup]) -> Finding:
        """One note for conflicts that are too small to be warnings."""
        traffic, cause, *_ = roots[0].conflicts[0]
        count = counted(sum(len(root.every_conflict) for root in roots), "small reshard")
        return Finding(
            codes.MINOR,
            Severity.NOTE,
            traffic.site.node,
            f"The parallelism plan does not account for {count}, with a total of "
            f"{format_bytes(sum(root.total for root in roots))} per device.",
            codes.MINOR.fix,
            self._path(cause, traffic.site.node),
            consequence=f"The most expensive case: {self._fmt.transfer(traffic)}",
        )

    def of_rematerializations(self, found: Sequence[Traffic], severity: Severity) -> Finding:
        """One finding for these transfers, of which the first is the most expensive."""
        (site, transfer, _), fmt = found[0], self._fmt
        whole = format_bytes(site.rule.buffer(transfer.tensor).tile_bytes())
        why = "The shardings agree, but XLA runs this op on the whole value and splits the result."
        if is_last_resort(found[0]):
            why = (
                "XLA cannot reshard this directly, and logs an involuntary full rematerialization."
            )
        others = f" It does so in {counted(len(found) - 1, 'more place')}." if found[1:] else ""
        return Finding(
            codes.REMATERIALIZATION,
            severity,
            site.node,
            f"{fmt.transfer(found[0])} {why}",
            codes.REMATERIALIZATION.fix,
            self._path(self._analysis.cause(site, transfer.sharded_dim), site.node),
            consequence=f"The whole value is {whole}.{others}",
            gist="XLA replicates a large value and splits it again",
            copies=list(dict.fromkeys(t.site.node for t in found if t.site.node != site.node)),
        )

    def _of_conflict(self, conflict: ShardingConflict) -> Finding:
        fmt, (traffic, cause, _, blocker, _) = self._fmt, conflict
        site, code = traffic.site, traffic.transfer.code
        sides = [fmt.annotation(origin) for origin in conflict.origins]
        fix = f"If this is not intended, change {' or '.join(sides)}."
        if code is codes.ONE_SIDED:
            fix = code.fix
            why = f"The split comes from {sides[0]}, and the other operand is not split that way."
        elif len(sides) > 1:
            why = f"Here {sides[0]} conflicts with {sides[1]}."
        else:
            why = f"The split comes from {sides[0]}.{self._reason(conflict)}"
        return Finding(
            code,
            Severity.WARNING,
            site.node,
            fmt.transfer(traffic),
            fix,
            self._path(cause, site.node),
            self._path(blocker, site.node) if blocker else (),
            why,
        )

    def _reason(self, conflict: ShardingConflict) -> str:
        """Why the axes were rejected, unless the reason is a second annotation."""
        if conflict.rejected is None or len(conflict.origins) > 1:
            return ""
        return f" {self._fmt.reason(conflict.traffic.site, conflict.rejected)}"

    def _of_annotation(self, root: ConflictGroup, slot: int) -> Finding:
        fmt, first = self._fmt, root.conflicts[0]
        value = self._analysis.dataflow.values[slot]
        side = first.blocker if first.blocker and first.cause.origin != slot else first.cause
        return Finding(
            codes.COSTLY,
            Severity.WARNING,
            self._graph.producer[value],
            f"{capitalised(fmt.annotation(slot))}, {fmt.sharding(slot)}, causes communication in "
            f"{len(root.conflicts):,} places, a total of "
            f"{format_bytes(sum(c.total for c in root.conflicts))} per device.",
            codes.COSTLY.fix,
            self._path(side, first.traffic.site.node),
            consequence=(
                f"The most expensive case: {fmt.transfer(first.traffic)}{self._reason(first)}"
            ),
            value=value,
        )

    def _of_fsdp_gathers(self, root: ConflictGroup) -> Finding:
        fmt, (traffic, cause, *_) = self._fmt, root.conflicts[0]
        names = [fmt.name(slot) for slot in dict.fromkeys(c.cause.origin for c in root.conflicts)]
        return Finding(
            codes.INPUTS_GATHERED,
            Severity.WARNING,
            traffic.site.node,
            f"{listed(names, 3)} are stored sharded and are all-gathered for each use, as in "
            f"FSDP. That takes {format_bytes(root.total)} per device.",
            codes.INPUTS_GATHERED.fix,
            self._path(cause, traffic.site.node),
            consequence=f"The most expensive case: {fmt.transfer(traffic)}",
        )

    def of_unknowns(self) -> Iterator[Finding]:
        analysis, graph, fmt = self._analysis, self._graph, self._fmt
        kinds = {sharding.kind for sharding in analysis.annotations.shardings.values()}
        if analysis.annotations.device_count is None and ShardingKind.MAXIMAL in kinds:
            code = codes.UNKNOWN_DEVICES
            yield Finding(code, Severity.WARNING, None, code.meaning, code.fix, undecided=True)
        first_nodes = {graph.ops[node]: node for node in reversed(analysis.unknown_ops)}
        for node in sorted(first_nodes.values()):
            value, name = analysis.unknown_ops[node], rule_name(graph.ops[node])
            slot = analysis.dataflow.slot_of[value]
            dim = analysis.propagation.sharding(slot).sharded_dims[0]
            draft = f"{name}: {_draft_rule(graph, node)}"
            yield Finding(
                codes.UNKNOWN_OP,
                Severity.WARNING,
                node,
                f"{fmt.name(value)} is {fmt.sharding(slot)} at a `{name}`, which has no rule, so "
                "the shardings around it and its communication cannot be predicted.",
                f"Describe it with `--rule {shell_word(draft)}`, using the same letter for "
                "corresponding dimensions.",
                self._path(analysis.causes.of(slot, dim), node),
                undecided=True,
                draft_rule=draft,
            )

    def _path(self, cause: AxisCause, node: int) -> Sequence[int]:
        """The values from the annotation behind a cause to a node."""
        self._paths_left -= 1
        slots = [cause.origin, cause.slot]
        if self._paths_left > 0:
            slots = [step.slot for step in cause.chain()]
        values = [self._analysis.dataflow.values[slot] for slot in slots]
        outputs = self._graph.outputs[node]
        return list(dict.fromkeys(values if values[-1] in outputs else [*values, *outputs[:1]]))


def _draft_rule(graph: Instances, node: int) -> str:
    """Guess a rule, in which dimensions of the same position and size share a factor."""
    letters: dict[tuple[int, int], str] = {}

    def text_of(value: int) -> str:
        dims = enumerate(static_shape(graph.types[value].shape))
        return " ".join(letters.setdefault(dim, factor_name(len(letters))) for dim in dims) or "()"

    sides = (graph.inputs[node], graph.outputs[node])
    return " -> ".join(", ".join(map(text_of, side)) for side in sides)
