"""The text of the sharding pass's messages."""

from __future__ import annotations

from inspector.passes.findings import Step
from inspector.passes.sharding import codes
from inspector.passes.sharding.analysis import ShardingAnalysis
from inspector.passes.sharding.partitioning.program import Traffic
from inspector.passes.sharding.propagation.causes import AxisCause
from inspector.passes.sharding.propagation.dataflow import Site
from inspector.passes.sharding.propagation.op_rules import TensorDim
from inspector.passes.sharding.propagation.rejections import RejectedAxes
from inspector.sharding.short_text import format_axes, format_short
from inspector.wording import capitalised, format_bytes, listed

_VERBS = {"gather": "looks up along", "scatter": "scatters from"}


def format_repeated(size: int, runs: int) -> str:
    return f"{format_bytes(size)} × {runs:,}" if runs > 1 else format_bytes(size)


def format_cost(traffic: Traffic) -> str:
    """`an all-gather of 2 MiB per device`."""
    costs = [
        f"{'an' if kind[0] == 'a' else 'a'} {kind} of {format_bytes(size)}"
        for kind, size in traffic.transfer.collectives
    ]
    in_loop = f", {traffic.runs:,} times ({format_bytes(traffic.total)} in all)"
    return f"{listed(costs)} per device" + (in_loop if traffic.runs > 1 else "")


class ShardingFormatter:
    """Formats slots, transfers, causes and rejected axes for messages."""

    def __init__(self, analysis: ShardingAnalysis) -> None:
        self._analysis = analysis
        self._annotations = analysis.annotations
        self._names = analysis.job.names
        self._values = analysis.dataflow.values

    def name(self, slot: int) -> str:
        name = f"`{self._names.short(self._values[slot])}`"
        if slot in self._annotations.results:
            number = self._annotations.results.index(slot)
            return "the result" if len(self._annotations.results) == 1 else f"result {number}"
        is_manual_input = self._annotations.results.stop <= slot < len(self._annotations.values)
        return f"the manual computation's input {name}" if is_manual_input else name

    def op(self, site: Site) -> str:
        """The site's op with its opcode, or the entry function's result that the site leads to."""
        if site.slots[-1] in self._annotations.results:
            return self.name(site.slots[-1])
        opcode = self._analysis.graph.ops[site.node].short_opcode
        name = self._names.short_of_node(site.node)
        return f"`{name}`" if opcode in name else f"`{name}` ({opcode})"

    def sharding(self, slot: int) -> str:
        return f"`{format_short(self._analysis.propagation.sharding(slot))}`"

    def axes(self, slot: int, dim: int) -> str:
        sharding = self._analysis.propagation.sharding(slot)
        return f"`{format_axes(sharding.mesh, sharding.dims[dim].axes)}`"

    def annotation(self, slot: int) -> str:
        if slot in self._annotations.pinned:
            return f"your pin on {self.name(slot)}"
        if slot in self._annotations.shardings:
            return f"the annotation on {self.name(slot)}"
        if all(dim.is_open for dim in self._analysis.propagation.sharding(slot).dims):
            return self.name(slot)
        return f"the module's header, which keeps {self.name(slot)} replicated"

    def origin(self, site: Site, tensor_dim: TensorDim) -> str:
        return self.annotation(self._analysis.cause(site, tensor_dim).origin)

    def transfer(self, traffic: Traffic) -> str:
        """What moves, and at what cost."""
        site, transfer, _ = traffic
        if transfer.code is not codes.RESHARD:
            slot, dim = site.slots[transfer.sharded_dim.tensor], transfer.sharded_dim.dim
            verb = _VERBS.get(site.rule.kind, "reduces")
            verb = "reads across the tiles of" if transfer.code is codes.HALO else verb
            return (
                f"{self.op(site)} {verb} dimension {dim} of {self.name(slot)}, which is split "
                f"over {self.axes(slot, dim)}. That takes {format_cost(traffic)}."
            )
        change = f"from `{format_short(transfer.source)}` to `{format_short(transfer.target)}`"
        if transfer.tensor not in site.rule.operands:
            return (
                f"The result of {self.op(site)} is resharded {change}, which takes "
                f"{format_cost(traffic)}."
            )
        name = capitalised(self.name(site.slots[transfer.tensor]))
        return (
            f"{name} is resharded {change} for {self.op(site)}, which takes {format_cost(traffic)}."
        )

    def step(self, cause: AxisCause) -> Step:
        value, name = self._values[cause.slot], capitalised(self.name(cause.slot))
        if cause.event is None or cause.previous is None:
            how = "pinned" if cause.slot in self._annotations.pinned else "annotated"
            annotation = self._annotations.shardings.get(cause.slot)
            text = f"`{format_short(annotation)}`" if annotation else self.sharding(cause.slot)
            return Step(value, f"{name} is {how} as {text}.")
        site, previous = cause.event.site, cause.previous
        sharding = self._analysis.propagation.shardings[cause.event.sharding_id]
        axes = format_axes(sharding.mesh, sharding.dims[cause.dim].axes)
        source = self.name(previous.slot)
        source = source if previous.dim == cause.dim else f"dimension {previous.dim} of {source}"
        if is_backwards := cause.event.tensor in site.rule.operands:
            from_operand = previous.slot != site.slots[-1]
            source += f", through {self.op(site)}" if from_operand else ", by backward propagation"
        message = f"{name} is split over `{axes}` on dimension {cause.dim} because of {source}."
        is_routine = previous.dim == cause.dim and not is_backwards
        return Step(value, message, self._values[previous.slot], is_routine)

    def rejected(self, site: Site, rejected: RejectedAxes) -> str:
        source, target = site.slots[rejected.source.tensor], site.slots[rejected.target]
        axes = format_axes(self._analysis.propagation.sharding(source).mesh, rejected.axes)
        return (
            f"`{axes}` on dimension {rejected.source.dim} of {self.name(source)} did not "
            f"propagate to {self.name(target)}. It comes from "
            f"{self.origin(site, rejected.source)}. " + self.reason(site, rejected)
        )

    def reason(self, site: Site, rejected: RejectedAxes) -> str:
        """Why the axes were rejected."""
        if rejected.code is codes.OTHER_MESH:
            return "The op's values are on different meshes."
        if rejected.blocker is None:
            if site.slots[rejected.target] in self._annotations.results:
                return "A result can only be split into equal tiles, over whole mesh axes."
            target = self.name(site.slots[rejected.target])
            return f"The tiles do not line up with the shape of {target}."
        return capitalised(self._blocker(site, rejected, rejected.blocker))

    def _blocker(self, site: Site, rejected: RejectedAxes, blocker: TensorDim) -> str:
        slot, origin = site.slots[blocker.tensor], self.origin(site, blocker)
        name, axes = self.name(slot), self.axes(slot, blocker.dim)
        if rejected.code is codes.CLOSED:
            is_own = self._analysis.cause(site, blocker).origin == slot
            if is_own and slot in self._annotations.shardings:
                return f"{origin} allows no more axes on dimension {blocker.dim}."
            return f"{name} must stay {self.sharding(slot)}, because of {origin}."
        if rejected.code is codes.DISAGREEMENT:
            return f"{name} has {axes} there instead, from {origin}."
        used = self._analysis.propagation.sharding(slot).dims[blocker.dim].axes
        if any(map(rejected.axes[0].conflicts_with, used)):
            return f"{name} already uses {axes} on dimension {blocker.dim}, from {origin}."
        return f"{name} must stay replicated along it, because of {self.annotation(slot)}."
