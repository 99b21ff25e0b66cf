"""The sharding pass's result."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property

from inspector.graph.types import Leaf, Tensor
from inspector.passes.exhibits import (
    STATED_MARK,
    Category,
    CodeBlock,
    Devices,
    EdgeLabel,
    Exhibit,
    ParameterTree,
    Tiles,
    Tone,
)
from inspector.passes.findings import Choice, Options, Rejection, Severity, Step
from inspector.passes.pinning import PinForm
from inspector.passes.price import Price
from inspector.passes.result import Appearance, Json, Result
from inspector.passes.sharding import MESH
from inspector.passes.sharding.actual import actual_traffic
from inspector.passes.sharding.analysis import ShardingAnalysis
from inspector.passes.sharding.annotations.devices import main_mesh
from inspector.passes.sharding.annotations.pins import pin_choices
from inspector.passes.sharding.explanation import exhibits, traffic_tables
from inspector.passes.sharding.explanation.diagnosis import ShardingDiagnosis
from inspector.passes.sharding.explanation.findings import rejections
from inspector.passes.sharding.explanation.formatter import (
    ShardingFormatter,
    format_cost,
)
from inspector.passes.sharding.explanation.palette import ShardingPalette, category_label
from inspector.passes.sharding.explanation.parameters import ParameterTable
from inspector.passes.sharding.explanation.pin_form import sharding_form
from inspector.passes.sharding.explanation.summary import ShardingSummary
from inspector.passes.sharding.explanation.trace import TraceStep, trace_steps
from inspector.passes.sharding.propagation.causes import AxisCause
from inspector.passes.traffic.findings import loop_findings
from inspector.passes.traffic.view import LedgerView
from inspector.sharding.costs import buffer_of
from inspector.sharding.hlo_text import format_hlo
from inspector.sharding.partition_spec import format_partition_spec
from inspector.sharding.sharding import REPLICATED, DimSharding, Sharding, ShardingKind
from inspector.sharding.shardy_text import format_shardy
from inspector.sharding.short_text import format_short, format_short_mesh
from inspector.sharding.tiles import TilePlacement, devices_by_tile, placement, tile_shape
from inspector.wording import capitalised, format_bytes, quoted

_MOST_RESULTS_SHOWN = 4
_LEAST_PARAMETERS_LISTED = 4


def _as_annotations(sharding: Sharding) -> str:
    """The sharding with its dimensions closed, in each syntax, to be pasted as an annotation."""
    closed = replace(sharding, dims=tuple(map(DimSharding, sharding.dim_axes)))
    spec = format_partition_spec(closed) if closed.mesh.is_named else None
    lines = [*filter(None, [spec]), format_short(closed), format_hlo(closed)]
    is_for_shardy = closed.mesh.is_named and closed.mesh.shape and not closed.manual
    return "\n".join(dict.fromkeys([*lines, format_shardy(closed)] if is_for_shardy else lines))


class ShardingResult(Result):
    """Each value's sharding and tiles, and the predicted communication."""

    def __init__(self, analysis: ShardingAnalysis, diagnosis: ShardingDiagnosis) -> None:
        loops = loop_findings(analysis.ledger, analysis.executions, analysis.job.names)
        super().__init__(analysis.job, [*diagnosis.findings(), *loops], rejections(analysis))
        self._analysis, self._annotations = analysis, analysis.annotations
        self._shardings, self._review = analysis.propagation.shardings, diagnosis.review
        self._summary = ShardingSummary(self, analysis, diagnosis)
        self._ids, self._fmt = analysis.sharding_ids, ShardingFormatter(analysis)
        self._traffic = LedgerView(self.graph, analysis.ledger)
        self._actual = actual_traffic(analysis)
        self._tiles: dict[tuple[Leaf, int | None], Tiles | None] = {}

    def sharding(self, value: int) -> Sharding | None:
        """The value's sharding, or None if it is not known."""
        return self._analysis.sharding(value)

    # The graph as a whole.

    @property
    def is_vacuous(self) -> bool:
        return not (self._annotations.shardings or self._analysis.is_partitioned or self.findings)

    def headline(self) -> str:
        return self._summary.headline()

    def summary(self) -> str:
        return self._summary.summary()

    def assumption(self) -> str:
        return self._summary.assumption()

    def options_found(self) -> Options:
        mesh = main_mesh(self._annotations)
        return {MESH.name: format_short_mesh(mesh)} if mesh else {}

    def overview(self) -> Sequence[Exhibit]:
        meshes = dict.fromkeys(mesh for mesh in self._annotations.meshes.values() if mesh.shape)
        shown: list[Exhibit] = [exhibits.mesh_exhibit(mesh) for mesh in meshes]
        if not shown and self._annotations.device_count:
            shown.append(Devices("Devices", (tuple(range(self._annotations.device_count)),)))
        tables = list(traffic_tables.tables(self._analysis, self._traffic, self._actual))
        if self._review:  # A whole model's traffic matters more than the picture of its mesh.
            shown = [*tables[:1], exhibits.plan_table(self._review.plan), *shown, *tables[1:]]
        else:
            shown += tables
        return [*shown, *filter(None, [self._parameter_tree])]

    @cached_property
    def parameters(self) -> ParameterTable:
        return ParameterTable(self._analysis, self._make_tiles)

    @cached_property
    def _parameter_tree(self) -> ParameterTree | None:
        """None for a graph whose few inputs are all in view anyway."""
        is_split = any(sharding.axes for sharding in self._annotations.shardings.values())
        inputs = self._analysis.job.inputs
        if not (is_split and (len(inputs.parameters) >= _LEAST_PARAMETERS_LISTED or inputs.owners)):
            return None
        warnings = (f for f in self.findings if f.severity is not Severity.NOTE)
        return self.parameters.tree(
            {n for f in warnings for n in (f.node, *f.copies) if n is not None}
        )

    def leads_report(self) -> bool:
        inputs = self._analysis.job.inputs
        stored = (*inputs.parameters, *inputs.caches) if self._review else ()
        return any(inputs.update_of(value) is not None for value in stored)

    def focus_node(self) -> int | None:
        return next((entry.node for entry in self._analysis.ledger.entries), None)

    def scope_badge(self, nodes: Sequence[int]) -> str:
        return self._traffic.scope_badge(nodes)

    def edge_labels(self) -> Sequence[EdgeLabel]:
        return list(exhibits.edge_labels(self._analysis, self._review))

    def communication(self) -> int | None:
        return self._analysis.ledger.total if self._analysis.is_propagated else None

    def price(self) -> Price | None:
        is_declared_only = not (self._analysis.is_propagated or self._analysis.is_partitioned)
        return None if is_declared_only else self._analysis.price

    def extra_json(self) -> Json:
        return {
            "devices": self._annotations.device_count,
            "plan": self._review and self._review.plan.as_json(),
            "parameters": self.parameters.as_json() if self._review else [],
            "placements": list(self._placements[0]),
            "reshards": traffic_tables.as_json(self._analysis),
            "traffic": self._traffic.as_json(),
            "actual_traffic": self._actual and self._actual.as_json(),
        }

    @cached_property
    def _placements(self) -> tuple[dict[TilePlacement, int], list[int | None]]:
        """The distinct placements with their numbers, and each value's number."""
        numbers: dict[TilePlacement, int] = {}
        keys = list(zip(self.graph.types, self._ids, strict=True))
        found: dict[tuple[Leaf, int | None], int] = {}
        for key, value in {key: value for value, key in enumerate(keys)}.items():
            sharding, tiles = self.sharding(value), self.thumbnail(value)
            if sharding and tiles:
                by_device = placement(sharding, tiles.shape, self._annotations.device_count or 1)
                found[key] = numbers.setdefault(by_device, len(numbers))
        return numbers, list(map(found.get, keys))

    # One value.

    @cached_property
    def _palette(self) -> ShardingPalette:
        ids = {*self._ids, *self._analysis.result_ids.values()}
        return ShardingPalette(self._shardings[n] for n in ids if n is not None)

    @cached_property
    def categories(self) -> Sequence[Category]:
        unknown = "unknown" if self._analysis.is_propagated else "not annotated"
        others = Category(unknown, Tone.UNKNOWN), Category("invalid", Tone.FAULT)
        return [*self._palette.categories, *others]

    @cached_property
    def colours(self) -> Sequence[int]:
        known = self._palette.categories
        index_of = {
            n: len(known) if n is None else known.index(self._palette.category(self._shardings[n]))
            for n in set(self._ids)
        }
        colours = list(map(index_of.__getitem__, self._ids))
        for slot in self._annotations.invalid:
            colours[self._annotations.values[slot]] = len(self.categories) - 1
        return colours

    def badge(self, value: int) -> str:
        sharding = self.sharding(value)
        if sharding is None:
            return "invalid" if value in self._annotations.invalid else ""
        mark = self._mark(value)
        return mark + format_short(sharding) if mark or sharding.axes else ""

    def _mark(self, slot: int) -> str:
        if slot not in self._annotations.shardings:
            return ""
        return "pin " if slot in self._annotations.pinned else STATED_MARK

    @cached_property
    def outputs(self) -> Mapping[int, Appearance]:
        appearances, annotations = {}, self._annotations
        for slot, sharding_id in self._analysis.result_ids.items():
            value, sharding = annotations.values[slot], self._shardings[sharding_id]
            tiles = self._make_tiles(self.graph.types[value], sharding)
            badge = self._mark(slot) + format_short(sharding)
            appearances[value] = Appearance(self._palette.category(sharding), badge, tiles)
        return appearances

    def describe(self, value: int) -> str:
        name, sharding = self._fmt.name(value), self.sharding(value)
        if sharding is None:
            return f"{name} {self._why_unknown(value)}."
        slot = self._analysis.dataflow.slot_of[value]
        origins = {dim: self._analysis.causes.of(slot, dim).origin for dim in sharding.sharded_dims}
        text = f"`{format_short(sharding)}`" if origins else category_label(sharding)
        if slot in self._annotations.shardings and {*origins.values()} <= {slot}:
            by = "its annotation" if slot == value else self._fmt.annotation(slot)
            return (
                f"{name} is {text} because of "
                f"{'your pin' if slot in self._annotations.pinned else by}."
            )
        sentences = [
            f"Dimension {dim} is split over {self._fmt.axes(slot, dim)} "
            f"because of {self._fmt.annotation(origin)}."
            for dim, origin in origins.items()
        ]
        return " ".join(
            [f"{name} is {text}.", *(sentences or ["No annotation propagated a mesh axis to it."])]
        )

    def _why_unknown(self, value: int) -> str:
        if value in self._annotations.invalid:
            return "has an invalid annotation"
        if not self._analysis.is_propagated:
            return "is not annotated"
        if self.graph.producer[value] in self.graph.entry.nodes:
            return "comes from an op that has no rule, so its sharding is not known"
        return "is in a function that the entry function does not call"

    def why(self, value: int) -> Sequence[Step]:
        """One chain of causes for each sharded dimension, without repeats."""
        sharding, slot = self.sharding(value), self._analysis.dataflow.slot_of[value]
        sharded = sharding.sharded_dims if sharding else []
        chains = (self._analysis.causes.of(slot, dim).chain() for dim in reversed(sharded))
        distinct = {tuple(cause.slot for cause in chain): chain for chain in chains}
        steps: list[Step] = []
        for chain in reversed(distinct.values()):
            steps += map(self._fmt.step, chain)
            if slot != value:
                steps.append(self.step(value))
        return steps or [self.step(value)]

    def step(self, value: int) -> Step:
        sharding, slot = self.sharding(value), self._analysis.dataflow.slot_of[value]
        if sharding is None or not sharding.axes or value in self._annotations.shardings:
            return Step(value, self.describe(value))
        if slot != value:
            message = f"{self._fmt.name(value)} has the same sharding as {self._fmt.name(slot)}."
            return Step(value, message, slot, routine=True)
        step = self._fmt.step(self._analysis.causes.first(slot))
        return step._replace(source=None) if step.source == value else step

    @cached_property
    def _trace_steps(self) -> list[TraceStep]:
        return trace_steps(self._analysis)

    def trace(self) -> Sequence[int]:
        return [entry.value for entry in self._trace_steps]

    def step_at(self, index: int) -> Step:
        entry = self._trace_steps[index]
        value = entry.value
        if entry.cause or value in self._annotations.shardings:
            step = self._fmt.step(entry.cause or AxisCause(value, 0, value))
            step = step._replace(through=entry.event.site.node) if entry.event else step
            return step._replace(source=None) if step.source == value else step
        if self._analysis.dataflow.slot_of[value] == value:
            return Step(value, f"{self._fmt.name(value)} is inside a manual computation.")
        return self.step(value)

    def intermediate_appearances(self) -> Mapping[int, Appearance]:
        last = {entry.value: index for index, entry in enumerate(self._trace_steps)}

        @cache
        def interim(type_: Leaf, sharding: Sharding) -> Appearance:
            category = self._palette.category(sharding)
            return Appearance(category, format_short(sharding), self._make_tiles(type_, sharding))

        return {
            index: interim(self.graph.types[entry.value], entry.sharding)
            for index, entry in enumerate(self._trace_steps)
            if index != last[entry.value]
        }

    def rule(self, node: int) -> str:
        return quoted(self._analysis.job.rules.text(node))

    def fact_json(self, value: int) -> Json:
        sharding_id, annotations = self._ids[value], self._annotations
        return {
            "placement": self._placements[1][value],
            "annotated": value in annotations.shardings and value not in annotations.pinned,
            "sharding": None if sharding_id is None else self._short_texts[sharding_id],
        }

    @cached_property
    def _short_texts(self) -> list[str]:
        return list(map(format_short, self._shardings))

    def tuple_json(self, node: int, leaves: Sequence[int]) -> Json:
        annotated = any(leaf in self._annotations.shardings for leaf in leaves)
        return {"placement": None, "annotated": annotated, "sharding": None}

    def fact_key(self, value: int) -> object:
        sharding_id, tiles = self._ids[value], self.thumbnail(value)
        text = sharding_id is not None and self._short_texts[sharding_id]
        key = (tiles.pieces, tiles.holders) if tiles else text
        return key, value in self._annotations.shardings

    def thumbnail(self, value: int) -> Tiles | None:
        key = self.graph.types[value], self._ids[value]
        if key not in self._tiles:
            self._tiles[key] = self._make_tiles(key[0], self.sharding(value))
        return self._tiles[key]

    def _make_tiles(self, type_: Leaf, sharding: Sharding | None) -> Tiles | None:
        count, buffer = self._annotations.device_count, buffer_of(type_)
        if not (sharding and count and isinstance(type_, Tensor) and buffer.shape == type_.shape):
            return None
        shape, shard_counts = buffer.shape, sharding.shard_counts(len(buffer.shape))
        if self._analysis.is_partitioned:
            shape = tuple(map(int.__mul__, shape, shard_counts))
        size = format_bytes(buffer._replace(shape=shape).tile_bytes(sharding.dim_axes))
        is_maximal = sharding.kind is ShardingKind.MAXIMAL
        who = capitalised(format_short(sharding)) if is_maximal else "Each device"
        tile = ",".join(map(str, tile_shape(sharding, shape)))
        title = f"{who} holds {type_.dtype}[{tile}], {size}"
        return Tiles(title, shape, shard_counts, devices_by_tile(sharding, count), buffer.bits)

    def details(self, node: int) -> Sequence[Exhibit]:
        shown: list[Exhibit] = []
        for value in self.graph.outputs[node][:_MOST_RESULTS_SHOWN]:
            if sharding := self.sharding(value):
                shown += filter(None, [self.thumbnail(value)])
                title = f"Sharding of {self.names.short(value)}"
                shown.append(CodeBlock(title, _as_annotations(sharding)))
        return [*shown, *traffic_tables.notes(self._analysis, node)]

    def predicted_collectives(self, node: int, source: int | None = None) -> Sequence[Devices]:
        return list(dict.fromkeys(exhibits.predicted_collectives(self._analysis, node, source)))

    def pin_form(self, value: int) -> PinForm | None:
        shape, mesh = self.graph.types[value].shape, main_mesh(self._annotations)
        return sharding_form(shape, self.sharding(value), mesh) if shape else None

    def choices(self, value: int) -> Sequence[Choice]:
        mesh = main_mesh(self._annotations)
        if mesh is None or not self.graph.types[value].shape:
            return ()
        return pin_choices(self._analysis.job, value, self.sharding(value) or REPLICATED, mesh)

    # Edges.

    def explain(self, rejection: Rejection) -> str:
        assert isinstance(rejection.detail, tuple)
        return self._fmt.rejected(*rejection.detail)

    def explain_edge(self, source: int, target: int) -> str:
        values = self._analysis.dataflow.values
        costs = [
            f"That takes {format_cost(traffic)}."
            for traffic in self._analysis.traffic
            if traffic.site.node == target
            and values[traffic.site.slots[traffic.transfer.tensor]] == source
        ]
        return " ".join([super().explain_edge(source, target), *costs])
