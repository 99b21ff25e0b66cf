"""The cost pass's result."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from inspector.passes.cost import COLOUR, codes
from inspector.passes.cost.batch_limit import BatchLimit
from inspector.passes.cost.estimate.device import DeviceEstimate
from inspector.passes.cost.estimate.kernels import FusedKernel
from inspector.passes.cost.estimate.program import StepKind
from inspector.passes.cost.explanation.chart import holdings_table, memory_chart
from inspector.passes.cost.explanation.contents import MemoryContents
from inspector.passes.cost.explanation.heat import Heat, is_summed, with_bodies
from inspector.passes.cost.explanation.scopes import model_scopes, scope_table
from inspector.passes.cost.explanation.splitting import replicated_weights
from inspector.passes.exhibits import Category, Exhibit, Prose, Table, Tone
from inspector.passes.findings import (
    Choice,
    Finding,
    Options,
    Rejection,
    Severity,
    Step,
    Verdict,
    main_reason,
)
from inspector.passes.job import Job
from inspector.passes.pinning import PinForm
from inspector.passes.price import Price
from inspector.passes.result import Appearance, Json, Result
from inspector.passes.sharding import MESH
from inspector.passes.sharding.annotations.devices import main_mesh
from inspector.passes.sharding.annotations.pins import PINS_COME_TOO_LATE, pin_choices
from inspector.passes.sharding.explanation.pin_form import sharding_form
from inspector.sharding.sharding import REPLICATED
from inspector.sharding.short_text import format_short, format_short_mesh
from inspector.wording import (
    capitalised,
    counted,
    format_bytes,
    format_count,
    format_seconds,
    listed,
)

_MOST_AT_PEAK = 12
_MOST_LAYERS_NAMED = 4
_TIME_SENTENCES = (
    "It is compute-bound, and takes about {}.",
    "It is memory-bound, and takes about {}.",
    "It takes about {}, which is mostly launch overhead.",
    "Its communication takes about {}.",
)


class CostResult(Result):
    """One device's memory, operations and time."""

    def __init__(
        self,
        job: Job,
        estimate: DeviceEstimate,
        contents: MemoryContents,
        batch_limit: BatchLimit | None,
        findings: Iterable[Finding],
    ) -> None:
        super().__init__(job, findings, ())
        self._job, self._estimate, self._contents = job, estimate, contents
        self._memory, self._hardware = estimate.memory, estimate.hardware
        self._batch_limit, self._measure = batch_limit, job.text(COLOUR)
        self.badges_are_of_ops = self._measure != "memory"

    # The graph as a whole.

    def headline(self) -> str:
        hardware, is_open = self._hardware, self.verdict is Verdict.UNDECIDED
        peak = f"{'at least' if is_open else 'about'} {format_bytes(self._memory.peak)}"
        needs = f"{'each device' if self._estimate.shares.devices > 1 else 'it'} needs {peak}"
        if self._has_other_errors:
            return "The graph has errors, so the cost estimate is unreliable."
        if hardware is None:
            return f"{capitalised(needs)}."
        fit = "does not fit" if not self._estimate.fits else "may fit" if is_open else "fits"
        return f"It {fit} the {hardware.name}: {needs} and has {format_bytes(hardware.capacity)}."

    @property
    def _has_other_errors(self) -> bool:
        errors = (finding for finding in self.findings if finding.severity is Severity.ERROR)
        return any(finding.code is not codes.OUT_OF_MEMORY for finding in errors)

    def summary(self) -> str:
        if self._has_other_errors:
            return main_reason(self.findings)
        estimate, layers = self._estimate, self._contents.at_peak
        notable = [item for item in layers.items() if 100 * item[1] >= self._memory.peak]
        parts = [f"{format_bytes(size)} of {layer}" for layer, size in notable[:_MOST_LAYERS_NAMED]]
        sentences = [f"The peak consists of {listed(parts)}." if parts else ""]
        if self.verdict is Verdict.UNDECIDED:
            sentences.insert(0, self.findings[0].message)
        if estimate.fits:
            return " ".join(filter(None, [*sentences, self._time_sentence()]))
        whole = sum(estimate.shares.bytes[v] for v in replicated_weights(estimate, self._contents))
        if 10 * whole > self._memory.peak:
            devices = estimate.shares.devices
            sentences.append(f"All {devices:,} devices hold the same {format_bytes(whole)}.")
        return " ".join(sentences)

    def _time_sentence(self) -> str:
        flops, timing = format_count(self._estimate.flops.sum(), "FLOP"), self._estimate.timing
        if timing is None:
            return f"A run takes {flops}."
        least, most = format_seconds(timing.overlapped_seconds), format_seconds(timing.seconds)
        if least == most:
            return f"A run takes {flops} and about {most}."
        return (
            f"A run takes {flops} and about {least} to {most}, depending on how much of the "
            f"{format_seconds(timing.communication_seconds)} of communication overlaps with "
            "compute."
        )

    def assumption(self) -> str:
        if self._estimate.program.is_compiled:
            basis = "This is an estimate, based on the fusions and the schedule in the file."
        else:
            basis = "This is an estimate, based on a prediction of what a compiler will fuse."
        if self._estimate.is_reordered_to_fit:
            basis += " It assumes the schedule that saves memory."
        if self._job.pins and self._estimate.analysis.is_partitioned:
            basis += f" {PINS_COME_TOO_LATE}"
        elif self._job.pins:
            basis += f" You pinned the layout of {counted(len(self._job.pins), 'value')}."
        return (
            basis
            if self._hardware
            else f"{basis} Choose the hardware to see whether it fits and how long a run takes."
        )

    def options_found(self) -> Options:
        mesh = main_mesh(self._estimate.analysis.annotations)
        return {MESH.name: format_short_mesh(mesh)} if mesh else {}

    def overview(self) -> Sequence[Exhibit]:
        return self._overview

    @cached_property
    def _overview(self) -> Sequence[Exhibit]:
        estimate, scopes = self._estimate, model_scopes(self._estimate)
        largest = self._contents.largest_at(self._memory.peak_time, _MOST_AT_PEAK)
        tables = [
            scope_table(estimate, scopes),
            holdings_table("Largest values at the peak", largest, estimate, self.names),
            self._totals(),
        ]
        chart = memory_chart(estimate, self._contents, self.names, scopes)
        return [*([chart] if chart.layers else []), *(table for table in tables if table.rows)]

    def _totals(self) -> Table:
        memory = self._memory
        sizes = {
            "arguments": memory.argument_bytes,
            "outputs": memory.output_bytes,
            "minus donated": memory.donated_bytes,
            "temporaries": memory.temporary_bytes,
            "peak": memory.peak,
        }
        rows = [(name, format_bytes(size)) for name, size in sizes.items()]
        return Table("Totals for one device", ("part", "size"), rows)

    def communication(self) -> int | None:
        return self._estimate.analysis.ledger.total

    def price(self) -> Price:
        return self._estimate.price

    def extra_json(self) -> Json:
        estimate, memory, timing = self._estimate, self._memory, self._estimate.timing
        hardware, limit = self._hardware, self._batch_limit
        return {
            "devices": estimate.shares.devices,
            "hardware": hardware and {"name": hardware.name, "capacity": hardware.capacity},
            "memory": {
                "arguments": memory.argument_bytes,
                "outputs": memory.output_bytes,
                "donated": memory.donated_bytes,
                "temporary": memory.temporary_bytes,
                "peak": memory.peak,
                "at_peak": {str(layer): size for layer, size in self._contents.at_peak.items()},
            },
            "flops": int(estimate.flops.sum()),
            "seconds": timing.seconds if timing else None,
            "time": timing
            and {
                "compute_bound": float(timing.compute.sum()),
                "memory_bound": float(timing.memory.sum()),
                "launch_bound": float(timing.launch.sum()),
                "communication": timing.communication_seconds,
                "overlapped": timing.overlapped_seconds,
            },
            "traffic": estimate.analysis.ledger.as_json(),
            "largest_batch": limit.largest if limit else None,
        }

    # One value.

    @cached_property
    def _heat(self) -> Heat:
        return Heat(self._estimate, self._measure)

    @cached_property
    def categories(self) -> Sequence[Category]:
        return [*self._heat.categories, Category("not known", Tone.UNKNOWN)]

    @cached_property
    def colours(self) -> Sequence[int]:
        colours = self._heat.colours()
        for node, work in self._estimate.program.work_done.items():
            if not work.is_known and self._measure != "memory":
                for value in self.graph.outputs[node]:
                    colours[value] = len(self.categories) - 1
        return colours

    def badge(self, value: int) -> str:
        badge = self._heat.badge(self._heat.by_value[value])
        is_sum = self._measure == "memory" and is_summed(self.graph, self.graph.producer[value])
        return f"{badge} in all" if badge and is_sum else badge

    @cached_property
    def outputs(self) -> Mapping[int, Appearance]:
        """An output has its own size, not that of all its op's results."""
        graph, heat, size = self.graph, self._heat, self._estimate.shares.bytes
        return {
            value: Appearance(heat.category(size[value]), heat.badge(size[value]))
            for value in graph.entry.results
            if self._measure == "memory" and is_summed(graph, graph.producer[value])
        }

    def scope_appearance(self, nodes: Sequence[int]) -> Appearance:
        amount = self._heat.of_scope(nodes)
        return Appearance(self._heat.category(amount), self._heat.badge(amount))

    def describe(self, value: int) -> str:
        estimate, name = self._estimate, f"`{self.names.short(value)}`"
        holder, sharding = estimate.program.holder[value], estimate.analysis.sharding(value)
        size = format_bytes(estimate.shares.bytes[value])
        if sharding and sharding.axes:
            size += f" on each device, as `{format_short(sharding)}`"
        lifetime = self._memory.lifetime(holder)
        if self.graph.producer[value] not in self.graph.entry.nodes:
            return f"{name} is in a function that the entry function does not call."
        if lifetime is None:
            return f"{name} would be {size}, but is never stored: it is fused, or nothing reads it."
        own = estimate.program.graph_value[holder]
        shared = f", in the buffer of `{self.names.short(own)}`" if own != value else ""
        if holder in self._contents.roles:
            return f"{name} is {size}{shared}. An argument is in memory for the whole run."
        last = self.names.short_of_node(self._memory.kernels[max(lifetime, default=0)].node)
        at_peak = ", and at the peak" if self._memory.peak_time in lifetime else ""
        return f"{name} is {size}{shared}. It is live until `{last}`{at_peak}."

    def why(self, value: int) -> Sequence[Step]:
        own = self._estimate.program.graph_value[self._estimate.program.holder[value]]
        if own == value:
            return [Step(value, self.describe(value))]
        return [Step(own, self.describe(own)), Step(value, self.describe(value), own)]

    def fact_json(self, value: int) -> Json:
        """An op's operations go with its first result."""
        node = self.graph.producer[value]
        flops = self._node_flops[node] if value == self.graph.outputs[node].start else 0
        return {"bytes": self._estimate.shares.bytes[value], "flops": flops}

    def fact_key(self, value: int) -> object:
        """A difference in FLOPs that is too small to show is none."""
        fact = self.fact_json(value)
        return fact["bytes"], f"{fact['flops']:.3g}"

    def brief_fact(self, value: int) -> str:
        fact = self.fact_json(value)
        return f"{format_bytes(fact['bytes'])}, {format_count(fact['flops'], 'FLOP')}"

    def tuple_json(self, node: int, leaves: Sequence[int]) -> Json:
        size = sum(self._estimate.shares.bytes[value] for value in leaves)
        return {"bytes": size, "flops": self._node_flops[node]}

    @cached_property
    def _node_flops(self) -> list[int]:
        return list(map(int, with_bodies(self._estimate, self._estimate.flops).tolist()))

    def details(self, node: int) -> Sequence[Exhibit]:
        estimate, sentences = self._estimate, []
        in_all = " in all" if estimate.runs[node] > 1 else ""
        if flops := self._node_flops[node]:
            sentences.append(f"It takes {format_count(flops, 'FLOP')}{in_all} on each device.")
        if kernel := self._kernel_of.get(node):
            read, written = map(format_bytes, (sum(kernel.reads.values()), kernel.written))
            sentences.append(f"Its kernel reads {read} and writes {written} each time.")
        for sentence, seconds in zip(_TIME_SENTENCES, estimate.timing or (), strict=False):
            if seconds[node]:
                sentences.append(sentence.format(format_seconds(seconds[node]) + in_all))
        if sentences and in_all:
            sentences.insert(0, f"It runs {estimate.runs[node]:,} times.")
        return [Prose("Cost", " ".join(sentences))] if sentences else []

    @cached_property
    def _kernel_of(self) -> dict[int, FusedKernel]:
        return {k.node: k for k in self._estimate.kernels if k.kind < StepKind.COLLECTIVE}

    def pin_form(self, value: int) -> PinForm | None:
        analysis, shape = self._estimate.analysis, self.graph.types[value].shape
        mesh = main_mesh(analysis.annotations)
        return sharding_form(shape, analysis.sharding(value), mesh) if shape and mesh else None

    def choices(self, value: int) -> Sequence[Choice]:
        analysis = self._estimate.analysis
        mesh = main_mesh(analysis.annotations)
        if mesh is None or not self.graph.types[value].shape or not analysis.is_propagated:
            return ()
        return pin_choices(self._job, value, analysis.sharding(value) or REPLICATED, mesh)

    def explain(self, rejection: Rejection) -> str:
        raise AssertionError(
            "The cost pass does not propagate anything, so there are no rejected propagations."
        )

    def trace(self) -> Sequence[int]:
        return [value for node in self.graph.entry.nodes for value in self.graph.outputs[node]]
