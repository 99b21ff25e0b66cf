"""The collectives pass's result."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from inspector.graph.types import Leaf
from inspector.ops.definition import Trait
from inspector.ops.loops import ExecutionCounts
from inspector.ops.registry import kinds_with
from inspector.passes.collectives import PARTITIONS, REPLICAS, codes
from inspector.passes.collectives.findings import (
    first_node,
    format_error,
    format_extent,
    format_rows,
    is_unknown,
    make_findings,
    name_of,
    rejections,
    title,
)
from inspector.passes.collectives.process_grid import GroupMode, ProcessGrid, declared_mesh
from inspector.passes.collectives.traffic import kind_of, ledger_of, received_bytes
from inspector.passes.collectives.verifier import Collective
from inspector.passes.exhibits import Category, Devices, EdgeLabel, Exhibit, Prose, Table, Tone
from inspector.passes.findings import Options, Rejection, Step, Verdict, main_reason
from inspector.passes.job import Job
from inspector.passes.result import Json, Result
from inspector.passes.traffic.findings import loop_findings
from inspector.passes.traffic.view import LedgerView
from inspector.wording import counted, format_bytes, listed

_KINDS = sorted(kinds_with(Trait.COLLECTIVE))
_BASE_CATEGORIES = (
    Category("not a collective", Tone.NEUTRAL),
    Category("error", Tone.FAULT),
    Category("not understood", Tone.UNKNOWN),
)
_LOCAL, _FAULT, _UNKNOWN = range(len(_BASE_CATEGORIES))
_CATEGORIES = (
    *_BASE_CATEGORIES,
    *(Category(kind.replace("_", "-"), Tone.SERIES, i) for i, kind in enumerate(_KINDS)),
)
_BADGES = {
    codes.MALFORMED: "malformed",
    codes.GLOBAL_IDS: "global ids",
    codes.REPEATED: "duplicate id",
    codes.OUT_OF_RANGE: "id out of range",
    codes.LEFT_OUT: "missing ids",
    codes.UNEVEN: "uneven groups",
    codes.DIMENSION: "no such dimension",
    codes.INDIVISIBLE: "indivisible",
    codes.SPLIT_COUNT: "split count",
    codes.REDUCER: "reducer",
    codes.RESULT: "wrong result",
    codes.NOT_UNDERSTOOD: "no rule",
}
_MODES = {
    GroupMode.CROSS_REPLICA: (
        "It has no channel id, so its ids are replicas, and each partition runs it separately"
    ),
    GroupMode.CROSS_PARTITION: (
        "It has a channel id, so its ids are partitions, and each replica runs it separately"
    ),
    GroupMode.CROSS_REPLICA_AND_PARTITION: (
        "It has a channel id but not `use_global_device_ids`, so its ids are replicas, and each "
        "group includes all partitions of its replicas"
    ),
    GroupMode.FLATTENED_IDS: (
        "It has a channel id and `use_global_device_ids`, so its ids are devices"
    ),
}


class CollectivesResult(Result):
    """Each collective's process groups and inferred result, or its error."""

    rule_noun = "Mode"

    def __init__(self, job: Job, grid: ProcessGrid | None, collectives: list[Collective]) -> None:
        executions = ExecutionCounts(job.graph)
        self._ledger = ledger_of(job, grid, collectives, executions, declared_mesh(job))
        self._traffic = LedgerView(job.graph, self._ledger)
        findings = [
            *make_findings(job, collectives, grid),
            *loop_findings(self._ledger, executions, job.names),
        ]
        refuted = {collective.op for collective in collectives if collective.error}
        super().__init__(job, findings, rejections(job.graph, collectives), refuted)
        self._job = job
        self._grid = grid
        self._collectives = collectives
        self._at = {node: c for c in collectives for node in job.graph.nodes_of.get(c.op, ())}

    def _collective_of(self, value: int) -> Collective | None:
        return self._at.get(self.graph.producer[value])

    @property
    def is_vacuous(self) -> bool:
        return not (self._collectives or self.findings)

    def headline(self) -> str:
        if self.is_vacuous:
            return "There are no collectives."
        return f"The collectives are {self.verdict}."

    def summary(self) -> str:
        if self.verdict is not Verdict.ACCEPTED:
            return main_reason(self.findings)
        if not self._collectives:
            return (
                "The module has no all-gather, all-reduce or other collective. If it is sharded, "
                "the compiler adds them later, and the sharding pass predicts which."
            )
        counts = Counter(map(title, self._collectives)).most_common()
        parts = listed([counted(count, name) for name, count in counts], most=len(_KINDS))
        return f"All checks pass for {parts}, on {self._grid}."

    def assumption(self) -> str:
        if self._grid is None or not self._collectives:
            return ""
        stated = " ".join(self.graph.module.attributes)
        assumed = [
            noun
            for noun, option in (("replica", REPLICAS), ("partition", PARTITIONS))
            if noun not in stated and not self._job.integer(option)
        ]
        if len(assumed) == 2:
            return "Assumed: 1 replica, and a partition for each device of the mesh."
        return (
            f"Assumed: 1 {assumed[0]}, since the module does not specify the number."
            if assumed
            else ""
        )

    def extra_json(self) -> Json:
        grid = self._grid
        return {
            "replicas": grid and grid.replicas,
            "partitions": grid and grid.partitions,
            "traffic": self._traffic.as_json(),
        }

    def communication(self) -> int | None:
        return None if self._ledger.uncounted else self._ledger.total

    def options_found(self) -> Options:
        grid = self._grid
        return {REPLICAS.name: grid.replicas, PARTITIONS.name: grid.partitions} if grid else {}

    def overview(self) -> Sequence[Exhibit]:
        if not self._collectives:
            return []
        rows = [self._row(collective) for collective in self._collectives]
        header = [heading for heading in rows[0] if any(row[heading] for row in rows)]
        nodes = [first_node(self.graph, collective) for collective in self._collectives]
        cells = [[row[heading] for heading in header] for row in rows]
        summaries = ((row["op"], row["error"] or row["receives"], row["source"]) for row in rows)
        captions = [", ".join(filter(None, parts)) for parts in summaries]
        sizes = [received_bytes(collective) or 0 for collective in self._collectives]
        amounts = {header.index("receives"): sizes} if "receives" in header else {}
        listing = Table("Collectives", header, cells, nodes, captions, amounts)
        is_counted = self._ledger.entries and self.verdict is not Verdict.REJECTED
        return [self._traffic.totals_table(), listing] if is_counted else [listing]

    def scope_badge(self, nodes: Sequence[int]) -> str:
        return self._traffic.scope_badge(nodes)

    def focus_node(self) -> int | None:
        largest = max(self._collectives, key=lambda c: received_bytes(c) or 0, default=None)
        return first_node(self.graph, largest) if largest else None

    def _row(self, collective: Collective) -> dict[str, str]:
        """One row of the table, by heading."""
        node = first_node(self.graph, collective)
        source = (
            collective.op.origin.source if node is None else self._traffic.attribution.source(node)
        )
        return {
            "value": name_of(self._job, collective),
            "op": title(collective),
            "over": "" if collective.error else format_extent(collective),
            "error": _badge(collective) if collective.error else "",
            "mode": collective.mode or "",
            "receives": _format_received(collective),
            "source": source or "",
        }

    def edge_labels(self) -> Sequence[EdgeLabel]:
        return [
            EdgeLabel(value, node, _label(c), Tone.FAULT if c.error else Tone.NEUTRAL)
            for node, c in self._at.items()
            if c.mode and not is_unknown(c)
            for value in self.graph.inputs[node][:1]
        ]

    def details(self, node: int) -> Sequence[Exhibit]:
        collective = self._at.get(node)
        if collective is None or collective.mode is None:
            return []
        received = _format_received(collective)
        traffic = Prose("Traffic", f"A device receives up to {received}.") if received else None
        return list(filter(None, [self._devices_exhibit(collective, collective.mode), traffic]))

    def _devices_exhibit(self, collective: Collective, mode: GroupMode) -> Devices | None:
        """The groups on the grid. Ids that could not be expanded are shown as they are written."""
        grid, rows = self._grid, collective.process_groups
        noun = "Pairs" if collective.is_permute else "Groups"
        if grid and rows is not None:
            heading, cells, labels = f"{noun} on {grid}", grid.rows, ("replica", "partition")
        elif rows := collective.replica_groups:
            named = sorted({id_ for row in rows for id_ in row if id_ >= 0})
            cells = (tuple(range(grid.count(mode)) if grid else named),)
            heading, labels = f"{noun} of {mode.unit}s, as listed", ("", mode.unit)
        else:
            return None
        is_valid = collective.process_groups is not None and grid and not collective.error
        kind = kind_of(collective) if is_valid else None
        if collective.is_permute:
            arrows = tuple((row[0], row[1]) for row in rows if len(row) == 2)
            return Devices(heading, cells, *labels, arrows=arrows, collective=kind)
        return Devices(heading, cells, *labels, groups=rows, collective=kind)

    @property
    def categories(self) -> Sequence[Category]:
        return _CATEGORIES

    @cached_property
    def colours(self) -> Sequence[int]:
        colours = [_LOCAL] * len(self.graph.types)
        for node, collective in self._at.items():
            for value in self.graph.outputs[node]:
                colours[value] = _colour(collective)
        return colours

    def badge(self, value: int) -> str:
        collective = self._collective_of(value)
        return _badge(collective) if collective else ""

    def describe(self, value: int) -> str:
        node = self.graph.producer[value]
        collective, name = self._at.get(node), self.names.short_of_node(node)
        if collective is None:
            return f"`{self.names.short(value)}` is not the result of a collective."
        if collective.error:
            return format_error(collective, name)
        note = "" if self._grid else ", as listed,"
        over = f"over {format_extent(collective)}{note}"
        return f"The {title(collective)} `{name}` runs {over} and gives `{self._inferred(value)}`."

    def _inferred(self, value: int) -> Leaf:
        """The inferred type, or the declared one for an asynchronous start's extra values."""
        node = self.graph.producer[value]
        collective = self._at[node]
        index = max(value - self.graph.outputs[node].start - len(collective.types.aliases), 0)
        is_inferred = index < len(collective.inferred)
        return collective.inferred[index] if is_inferred else self.graph.types[value]

    def fact_json(self, value: int) -> Json:
        fact: Json = dict.fromkeys(("groups", "pairs", "shape", "mode"))
        collective = self._collective_of(value)
        if collective is None:
            return fact
        is_first = value == self.graph.outputs[self.graph.producer[value]].start
        if is_first and collective.process_groups is not None:
            key = "pairs" if collective.is_permute else "groups"
            fact[key] = [list(row) for row in collective.process_groups]
        if collective.inferred and (shape := self._inferred(value).shape) is not None:
            fact["shape"] = [size if isinstance(size, int) else None for size in shape]
        return fact | {"mode": collective.mode and collective.mode.value}

    def explain(self, rejection: Rejection) -> str:
        return format_error(self._at[rejection.target], self.names.short_of_node(rejection.target))

    def explain_edge(self, source: int, target: int) -> str:
        outputs = self.graph.outputs[target]
        if target in self._at and outputs:
            return self.describe(outputs[0])
        return f"`{self.names.short(source)}` stays on its device along this edge."

    def why(self, value: int) -> Sequence[Step]:
        collective, last = self._collective_of(value), self.step(value)
        if collective is None or collective.mode is None or last.source is None:
            return [last]
        operand = f"`{self.names.short(last.source)}`"
        name = f"`{self.names.short_of_node(self.graph.producer[value])}`"
        sentences = [f"{name} is in mode {collective.mode}. {_MODES[collective.mode]}."]
        if collective.replica_groups:
            rows = format_rows(collective.replica_groups, collective.is_permute)
            noun = "pairs" if collective.is_permute else "groups"
            sentences.append(f"Its {noun} of {collective.mode.unit}s are {rows}.")
        if collective.process_groups and collective.mode is not GroupMode.FLATTENED_IDS:
            rows = format_rows(collective.process_groups, collective.is_permute)
            sentences.append(f"On {self._grid}, these are the devices {rows}.")
        return [
            Step(last.source, f"Each device holds {operand}, `{self.graph.types[last.source]}`."),
            *(Step(value, sentence, last.source) for sentence in sentences),
            last,
        ]

    def step(self, value: int) -> Step:
        inputs = self.graph.inputs[self.graph.producer[value]] if self._collective_of(value) else ()
        return Step(value, self.describe(value), inputs[0] if inputs else None)

    def rule(self, node: int) -> str:
        mode = self._at[node].mode if node in self._at else None
        return f"`{mode}`, whose ids are {mode.unit}s" if mode else ""

    def trace(self) -> Sequence[int]:
        return [value for node in self._at for value in self.graph.outputs[node]]


def _colour(collective: Collective) -> int:
    if collective.error:
        return _UNKNOWN if is_unknown(collective) else _FAULT
    return len(_BASE_CATEGORIES) + _KINDS.index(collective.op.kind)


def _badge(collective: Collective) -> str:
    return _BADGES[collective.error.code] if collective.error else format_extent(collective)


def _format_received(collective: Collective) -> str:
    count = received_bytes(collective)
    return "" if count is None else format_bytes(count)


def _label(collective: Collective) -> str:
    return f"{title(collective)} {_format_received(collective)}".strip()
