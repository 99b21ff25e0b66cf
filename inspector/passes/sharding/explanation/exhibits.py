"""The meshes, the plan and the edge labels that the views draw."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from inspector.ops.definition import Trait
from inspector.ops.registry import has_trait
from inspector.passes.exhibits import Devices, EdgeLabel, Table, Tone
from inspector.passes.sharding import codes
from inspector.passes.sharding.analysis import ShardingAnalysis
from inspector.passes.sharding.explanation.formatter import format_repeated
from inspector.passes.sharding.optimisation.collective import CompiledCollective
from inspector.passes.sharding.partitioning.program import is_shardy_collective
from inspector.passes.sharding.plans.recognition import Plan
from inspector.passes.sharding.plans.review import PlanReview
from inspector.sharding.costs import CollectiveKind
from inspector.sharding.mesh import Mesh
from inspector.sharding.short_text import format_axes


def mesh_exhibit(mesh: Mesh) -> Devices:
    """The mesh as a table of devices. The last axis runs across, and all others down."""
    down, across = mesh.axes[:-1], mesh.axes[-1:]
    title = f"Mesh {mesh}" if mesh.is_named else f"Devices, arranged as {mesh}"
    rows, columns = (format_axes(mesh, axes) if axes else "" for axes in (down, across))
    return Devices(title, mesh.replica_groups(across), rows, columns)


def predicted_collectives(
    analysis: ShardingAnalysis, node: int, source: int | None
) -> Iterator[Devices]:
    """Each one's groups on its mesh. A permute is left out, since its pairs are not predicted."""
    # An edge carries what its target does to an operand, and what its source does to a result.
    nodes = (node,) if source is None else (node, analysis.graph.producer[source])
    for collective in analysis.compiled:
        (site, transfer, _), kind, axes = collective.traffic, collective.kind, collective.axes
        is_here = site.node in nodes and source in (None, collective.value)
        if is_here and axes and kind is not CollectiveKind.COLLECTIVE_PERMUTE:
            mesh, name = transfer.source.mesh, analysis.job.names.short(collective.value)
            title = f"The {kind} of `{name}` over `{format_axes(mesh, axes)}`"
            groups = mesh.replica_groups(axes)
            yield replace(mesh_exhibit(mesh), title=title, groups=groups, collective=kind)


def plan_table(plan: Plan) -> Table:
    rows = [(f"`{name}`", strategy.splits) for name, strategy in plan.strategies.items()]
    captions = [f"splits {strategy.splits}" for strategy in plan.strategies.values()]
    return Table(f"Plan: {plan}", ("mesh axis", "splits"), rows, captions=captions)


def edge_labels(analysis: ShardingAnalysis, review: PlanReview | None) -> Iterator[EdgeLabel]:
    """A label for each transfer. A reshard is marked, unless the plan calls for it."""
    graph = analysis.graph
    by_transfer: dict[int, list[CompiledCollective]] = {}
    for collective in analysis.compiled:
        if not is_shardy_collective(graph.ops[collective.traffic.site.node]):
            by_transfer.setdefault(id(collective.traffic), []).append(collective)
    for steps in by_transfer.values():
        site, transfer, _ = steps[0].traffic
        kinds = " + ".join(dict.fromkeys(step.kind.value for step in steps))
        size = format_repeated(sum(step.bytes for step in steps), steps[0].executions)
        text = f"{kinds} · {size}"
        is_returned = site.slots[-1] in analysis.annotations.results
        is_inside = transfer.tensor in site.rule.operands and not is_returned
        value = analysis.dataflow.values[site.slots[transfer.tensor]]
        is_reshard = transfer.code is codes.RESHARD
        mark = "▲ " if is_reshard and not (review and review.is_expected(steps[0].traffic)) else ""
        yield EdgeLabel(value, site.node if is_inside else None, mark + text, predicted=True)
    for node, op in enumerate(graph.ops):
        is_exchange = is_shardy_collective(op) and op.short_opcode != "all_slice"
        if (has_trait(op, Trait.COLLECTIVE) or is_exchange) and graph.inputs[node]:
            name = op.short_opcode.replace("_", "-")
            yield EdgeLabel(graph.inputs[node][0], node, f"{name} · explicit", Tone.NEUTRAL)
