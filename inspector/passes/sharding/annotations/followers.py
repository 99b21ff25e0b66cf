"""What a pin on an input takes along, as a change of its spec in the model's source would."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

from inspector.graph.instances import Instances
from inspector.ops.definition import Trait
from inspector.ops.registry import has_trait
from inspector.passes.input_roles import InputRole
from inspector.passes.job import Job
from inspector.passes.lineage import DimMap
from inspector.passes.sharding.annotations.reading import Annotations
from inspector.sharding.mesh import merge_sub_axes
from inspector.sharding.prefixes import has_prefix, prefix_avoiding, remove_prefix
from inspector.sharding.sharding import DimAxes, DimSharding, Sharding


def followers(
    job: Job, annotations: Annotations, pins: Mapping[int, Sharding]
) -> dict[int, Sharding]:
    """By slot: the optimizer state, the constraints and the results that go with pinned inputs."""
    inputs = {value: pins[value] for value in job.graph.entry.parameters if value in pins}
    found: dict[int, Sharding] = {}
    for value, pin in inputs.items():
        found |= _constraints(job, annotations, value, pin)
    states = dict(pair for v, pin in inputs.items() for pair in _states(job, annotations, v, pin))
    for value, pin in (states | inputs).items():
        found |= dict.fromkeys(_result_slots(job, annotations, value), pin)
    return {slot: sharding for slot, sharding in (found | states).items() if slot not in pins}


def _states(
    job: Job, annotations: Annotations, parameter: int, pin: Sharding
) -> Iterator[tuple[int, Sharding]]:
    """State that was split further than its parameter, as in ZeRO, stays so where it can."""
    types, old = job.graph.types, _axes(annotations, parameter)
    for state in job.inputs.states.get(parameter, ()):
        if types[state].shape != types[parameter].shape:
            continue
        own, dims = _axes(annotations, state), pin.dims
        is_finer = (
            all(map(has_prefix, own, old)) and own != old and parameter in annotations.shardings
        )
        if is_finer and dims and annotations.shardings[state].mesh == pin.mesh:
            further = (prefix_avoiding(axes, pin.axes) for axes in map(remove_prefix, own, old))
            pairs = zip(dims, further, strict=True)
            dims = tuple(dim._replace(axes=merge_sub_axes(dim.axes + more)) for dim, more in pairs)
        yield state, replace(pin, dims=dims)


def _result_slots(job: Job, annotations: Annotations, value: int) -> list[int]:
    """The input's update, if it takes the input's buffer or was annotated like it."""
    if (position := job.inputs.update_of(value)) is None:
        return []
    result, returned = annotations.results[position], _way_out(job.graph, position)
    annotated = (s for s in (result, *returned) if {s, value} <= annotations.shardings.keys())
    alike = [slot for slot in annotated if _axes(annotations, slot) == _axes(annotations, value)]
    return [result, *alike] if value in job.inputs.donated else alike


def _way_out(graph: Instances, position: int) -> list[int]:
    """A returned value and the copies before it, on which HLO repeats the result's annotation."""
    values = [graph.entry.results[position]]
    while True:
        node = graph.producer[values[-1]]
        is_view = has_trait(graph.ops[node], Trait.VIEW) or graph.ops[node].kind == "custom_call"
        earlier = graph.sources(values[-1]) or (graph.inputs[node] if is_view else ())
        is_copy = len(earlier) == 1 and graph.types[earlier[0]] == graph.types[values[0]]
        if not is_copy or earlier[0] >= values[-1] or earlier[0] in graph.entry.parameters:
            return values
        values.append(earlier[0])


def _constraints(
    job: Job, annotations: Annotations, value: int, pin: Sharding
) -> dict[int, Sharding]:
    """Those that repeat the input's old spec, as Flax's do on a parameter and on its gradient."""
    inputs = job.inputs
    is_parameter = inputs.is_stored(value) and inputs.relatives(value, InputRole.PARAMETER) == [
        value
    ]
    if not (
        pin.dims and value in annotations.shardings and (is_parameter or value in inputs.caches)
    ):
        return {}
    old = _axes(annotations, value)
    return {
        member: replace(pin, dims=tuple(map(DimSharding, _mapped(pin.dim_axes, dims))))
        for member, dims in inputs.lineage(value).dims.items()
        if member in annotations.shardings and member not in inputs.roles
        if _axes(annotations, member) == _mapped(old, dims)
    }


def _mapped(layout: DimAxes, dims: DimMap) -> DimAxes:
    return tuple(() if dim is None else layout[dim] for dim in dims)


def _axes(annotations: Annotations, slot: int) -> DimAxes:
    sharding = annotations.shardings.get(slot)
    return (sharding and sharding.dim_axes) or ((),) * (annotations.rank(slot) or 0)
