"""A departure from a plan."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from inspector.passes.findings import Code
from inspector.passes.sharding.plans.model import ShardedModel
from inspector.sharding.mesh import Mesh
from inspector.sharding.sharding import DimAxes, closed_sharding
from inspector.sharding.short_text import format_short
from inspector.wording import counted


class Departure(NamedTuple):
    """One mistake, with all its copies, and the layouts that put it right."""

    code: Code
    fixes: Mapping[int, DimAxes]
    """By value. It is reported at the first."""
    gist: str
    """It completes the plan's name and "but"."""
    message: str
    advice: str
    is_certain: bool = True
    """False if it is only a mistake provided that the fix lowers the traffic."""
    path: Sequence[int] = ()


def name_group(model: ShardedModel, values: Sequence[int]) -> str:
    """`a`, or `a` (and 31 similar arrays)."""
    name = f"`{model.analysis.job.names.short(values[0])}`"
    return f"{name} (and {counted(len(values) - 1, 'similar array')})" if values[1:] else name


def quote_layout(mesh: Mesh, layout: DimAxes) -> str:
    return f"`{format_short(closed_sharding(mesh, layout))}`"


def largest_first(model: ShardedModel, fixes: Mapping[int, DimAxes]) -> dict[int, DimAxes]:
    return {value: fixes[value] for value in sorted(fixes, key=lambda value: -model.size(value))}
