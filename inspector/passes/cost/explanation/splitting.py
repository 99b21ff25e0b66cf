"""Tries splitting the replicated weights of a program that does not fit, as FSDP does."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from inspector.graph.types import Shape
from inspector.passes.cost.estimate.device import DeviceEstimate
from inspector.passes.cost.explanation.contents import MemoryContents
from inspector.passes.findings import Choice
from inspector.passes.input_roles import InputRole
from inspector.passes.job import Job
from inspector.passes.price import format_price_change, format_traffic_change
from inspector.passes.sharding.annotations.devices import main_mesh
from inspector.passes.sharding.annotations.pins import added_pins, pin_flags, spelt_pins
from inspector.sharding.mesh import AxisRef, Mesh
from inspector.sharding.partition_spec import format_spec
from inspector.sharding.sharding import Sharding, closed_sharding
from inspector.wording import counted

_LEAST_BYTES = 1 << 20
_MOST_PINS_SPELT = 12
_MOST_SHORTER = 8


class WeightSplit(NamedTuple):
    """Pins with which the program fits."""

    advice: str
    choice: Choice


def replicated_weights(estimate: DeviceEstimate, contents: MemoryContents) -> list[int]:
    """The large parameters and optimizer state of which each of several devices holds all."""
    analysis = estimate.analysis
    if estimate.shares.devices == 1 or not analysis.is_propagated:
        return []
    return [
        value
        for value, role in contents.roles.items()
        if role is not InputRole.DATA and estimate.shares.bytes[value] >= _LEAST_BYTES
        if not ((sharding := analysis.sharding(value)) and sharding.axes)
    ]


def split_weights(estimate: DeviceEstimate, contents: MemoryContents) -> WeightSplit | None:
    """None unless the program then fits, which is checked by estimating it again."""
    analysis, graph = estimate.analysis, estimate.graph
    mesh, job = main_mesh(analysis.annotations), analysis.job
    if mesh is None:
        return None
    weights = replicated_weights(estimate, contents)
    axis = max(mesh.axes, key=lambda axis: axis.size)
    pins = _splits({value: graph.types[value].shape or () for value in weights}, mesh, axis)
    if not pins:
        return None
    count, owners = len(pins), job.inputs.owners
    # Optimizer state follows the pin on its parameter, and needs none of its own.
    followers = (v for v in pins if v in owners and owners[v] in pins)
    for state in [v for v in followers if graph.types[v].shape == graph.types[owners[v]].shape]:
        del pins[state]
    trial = replace(estimate, analysis=analysis.with_pins(pins))
    if not trial.fits or trial.analysis.annotations.errors:
        return None
    sentences = [
        f"Split the {counted(count, 'large replicated weight')} along `{axis.name}`.",
        *format_price_change(estimate.price, trial.price),
        *format_traffic_change(analysis.ledger.total, trial.analysis.ledger.total),
    ]
    advice = " ".join(sentences)
    texts = {value: _format_pin(pin) for value, pin in pins.items()}
    if len(spelt := _fewest_pins(job, texts)) <= _MOST_PINS_SPELT:
        advice += f" To try it: `{pin_flags(spelt)}`."
    return WeightSplit(advice, Choice("Try splitting them", added_pins(job, texts)))


def _splits(shapes: Mapping[int, Shape], mesh: Mesh, axis: AxisRef) -> dict[int, Sharding]:
    """Split as many as possible on the same dimension, so that few patterns can pin them all."""
    choices = {v: dims for v, shape in shapes.items() if (dims := _long_dims(shape, axis.size))}
    votes = Counter(dim for dims in choices.values() for dim in dims)
    chosen = {value: max(dims, key=votes.__getitem__) for value, dims in choices.items()}
    return {
        value: closed_sharding(
            mesh, [(axis,) if d == dim else () for d in range(len(shapes[value]))]
        )
        for value, dim in chosen.items()
    }


def _long_dims(shape: Shape, parts: int) -> list[int]:
    """Those that divide evenly. A short one may number the layers, which a loop reads in turn."""
    sizes = {d: n for d, n in enumerate(shape) if isinstance(n, int) and n % parts == 0}
    return [dim for dim, size in sizes.items() if _MOST_SHORTER * size >= max(sizes.values())]


def _format_pin(pin: Sharding) -> str:
    """Without its last unsplit dimensions, so that it suits weights of any rank."""
    return re.sub(r"(, None)+\)$", ")", format_spec(pin.mesh, pin.dim_axes))


def _fewest_pins(job: Job, texts: Mapping[int, str]) -> list[str]:
    """Patterns for the usual layout, and then the exceptions, since a later pin wins."""
    [(usual, _)] = Counter(texts.values()).most_common(1)
    exceptions = {value: text for value, text in texts.items() if text != usual}
    paths = job.inputs.paths
    patterns = (p for p in paths.patterns(texts) if not exceptions.keys() >= {*paths.find(p)})
    return [*(f"{pattern}={usual}" for pattern in patterns), *spelt_pins(job, exceptions)]
