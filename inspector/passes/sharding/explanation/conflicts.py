"""Separates conflicts from intended communication, and groups them by root cause."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from inspector.graph.model_paths import without_numbers
from inspector.passes.sharding import codes
from inspector.passes.sharding.analysis import ShardingAnalysis
from inspector.passes.sharding.partitioning.program import Traffic
from inspector.passes.sharding.propagation.causes import AxisCause
from inspector.passes.sharding.propagation.op_rules import PRODUCTS
from inspector.passes.sharding.propagation.rejections import RejectedAxes
from inspector.sharding.costs import CollectiveKind


class ShardingConflict(NamedTuple):
    """Traffic that is caused by two shardings that disagree."""

    traffic: Traffic
    cause: AxisCause
    """The cause of the sharding that has to change."""
    rejected: RejectedAxes | None
    blocker: AxisCause | None
    """The cause of the sharding that blocked it."""
    total: int
    """The bytes that are left of it once XLA has optimised the program."""

    @property
    def origins(self) -> list[int]:
        return list(dict.fromkeys(side.origin for side in (self.cause, self.blocker) if side))

    @property
    def suspects(self) -> list[int]:
        """The origins to blame. A blocker is among them only if it closes the dimension.

        One that merely uses the axis itself, as the batch does everywhere, is not at fault.
        """
        is_barrier = self.rejected is not None and self.rejected.code is codes.CLOSED
        return self.origins if is_barrier else [self.cause.origin]


class ConflictGroup(NamedTuple):
    """Conflicts that are reported as one finding."""

    conflicts: list[ShardingConflict]
    """The most expensive first."""
    suspects: list[int]
    """The slots whose annotations are behind all of them, the likeliest first."""
    repeats: Sequence[ConflictGroup] = ()
    """The same mistake in other layers."""

    @property
    def every_conflict(self) -> list[ShardingConflict]:
        return [conflict for group in (self, *self.repeats) for conflict in group.conflicts]

    @property
    def total(self) -> int:
        return _total_bytes(self.every_conflict)


def _total_bytes(conflicts: Sequence[ShardingConflict]) -> int:
    return sum(conflict.total for conflict in conflicts)


def find_root_causes(
    analysis: ShardingAnalysis, is_explained: Callable[[Traffic], bool] | None = None
) -> list[ConflictGroup]:
    """The root causes, the most expensive first. FSDP's gathers share one, with no suspect."""
    conflicts = sorted(_conflicts(analysis), key=lambda conflict: -conflict.total)
    gathers = [conflict for conflict in conflicts if _is_fsdp_gather(analysis, conflict)]
    if is_explained:
        weights = set(analysis.job.inputs.parameters)
        gathers = [c for c in gathers if c.cause.origin in weights and is_explained(c.traffic)]
        conflicts = [conflict for conflict in conflicts if not is_explained(conflict.traffic)]
    roots = [ConflictGroup(gathers, [])] if len({c.cause.origin for c in gathers}) > 1 else []
    reported = {id(conflict) for root in roots for conflict in root.conflicts}
    involved: dict[int, list[ShardingConflict]] = {}
    for conflict in conflicts:
        for origin in filter(analysis.annotations.shardings.__contains__, conflict.origins):
            involved.setdefault(origin, []).append(conflict)
    for origin in sorted(involved, key=lambda origin: -_total_bytes(involved[origin])):
        unreported = [conflict for conflict in involved[origin] if id(conflict) not in reported]
        if sum(origin in conflict.suspects for conflict in unreported) > 1:
            others = [o for o in unreported[0].origins if all(o in c.origins for c in unreported)]
            roots.append(ConflictGroup(unreported, list(dict.fromkeys([origin, *others]))))
            reported.update(map(id, unreported))
    roots += [ConflictGroup([c], c.origins) for c in conflicts if id(c) not in reported]
    return sorted(_merged(analysis, roots, is_explained is not None), key=lambda root: -root.total)


def _merged(
    analysis: ShardingAnalysis, roots: list[ConflictGroup], is_model: bool
) -> Iterator[ConflictGroup]:
    """Join the groups that repeat one another in like layers.

    They come from one source line; or in a model without locations, from ops of the same shapes.
    """
    alike: dict[object, list[ConflictGroup]] = {}
    for root in roots:
        site, transfer, _ = root.conflicts[0].traffic
        origin = analysis.graph.origin(site.node)
        place = origin.file and (origin.stack or origin.source, without_numbers(origin.name))
        key = (
            place or (site.rule if is_model else id(root)),
            bool(root.suspects),
            transfer.source,
            transfer.target,
        )
        alike.setdefault(key, []).append(root)
    for first, *others in alike.values():
        yield first._replace(repeats=others)


def received_bytes(analysis: ShardingAnalysis) -> Counter[int]:
    """By the `id` of each transfer, its bytes in the ledger: none, if it reuses another's."""
    received = Counter[int]()
    for collective in analysis.compiled:
        received[id(collective.traffic)] += collective.bytes * collective.executions
    return received


def _conflicts(analysis: ShardingAnalysis) -> Iterator[ShardingConflict]:
    """Reshards, and the one-sided sums that no reshard of the same op accounts for."""
    reshards = [t for t in analysis.traffic if t.transfer.code is codes.RESHARD]
    explained = {traffic.site for traffic in reshards}
    one_sided = [t for t in analysis.traffic if t.transfer.code is codes.ONE_SIDED]
    rejections = {(site, r.source): r for site, r in reversed(analysis.rejected_axes)}
    received = received_bytes(analysis)
    for traffic in reshards + [traffic for traffic in one_sided if traffic.site not in explained]:
        site, sharded_dim = traffic.site, traffic.transfer.sharded_dim
        rejected = rejections.get((site, sharded_dim))
        blocker = analysis.cause(site, rejected.blocker) if rejected and rejected.blocker else None
        cause = analysis.cause(site, sharded_dim)
        yield ShardingConflict(traffic, cause, rejected, blocker, received[id(traffic)])


def _is_fsdp_gather(analysis: ShardingAnalysis, conflict: ShardingConflict) -> bool:
    """Whether a weight is gathered for a contraction whose result uses that axis, as in FSDP."""
    site, transfer, _ = conflict.traffic
    if site.rule.kind not in PRODUCTS or transfer.tensor not in site.rule.operands:
        return False
    events = (cause.event for cause in conflict.cause.chain() if cause.event)
    lost = {*transfer.source.axes} - {*transfer.target.axes}
    return (
        all(cost.kind is CollectiveKind.ALL_GATHER for cost in transfer.collectives)
        and lost <= {*analysis.propagation.sharding(site.slots[-1]).axes}
        and conflict.cause.origin in analysis.graph.entry.parameters
        and not any(event.site.rule.kind in PRODUCTS for event in events)
    )
