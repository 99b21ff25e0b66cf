"""The table of parameters: the model's tree of names, with each array's layout and bytes."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from inspector.graph.dims import ceil_div
from inspector.graph.model_paths import model_path
from inspector.graph.outputs import output_name
from inspector.graph.types import Leaf, Tensor
from inspector.passes.exhibits import ParameterRow, ParameterTree, Table, Tiles
from inspector.passes.input_roles import InputRole
from inspector.passes.result import Json
from inspector.passes.sharding.analysis import ShardingAnalysis
from inspector.sharding.costs import buffer_of
from inspector.sharding.partition_spec import format_partition_spec
from inspector.sharding.sharding import Sharding
from inspector.sharding.short_text import format_short
from inspector.wording import counted, format_bytes

_OUTPUT = "output"
_SCALES = ((10**12, "T"), (10**9, "B"), (10**6, "M"), (10**3, "K"))
_FIELDS = ("name", "role", "belongs_to", "type", "spec", "bytes_per_device", "bytes")


class _Array(NamedTuple):
    """An input or an output."""

    name: str
    path: tuple[str, ...]
    role: str
    belongs_to: str
    """The parameter of optimizer state, or the input that an output replaces."""
    type: str
    spec: str
    tile_bytes: int
    whole_bytes: int
    tiles: Tiles | None
    node: int
    states: Sequence[_Array] = ()


@dataclass(slots=True)
class _Branch:
    children: dict[str, _Branch] = field(default_factory=dict)
    arrays: list[_Array] = field(default_factory=list)
    """All that are below it."""


class ParameterTable:
    """The entry function's inputs and outputs, as a tree for people and as records for scripts."""

    def __init__(
        self, analysis: ShardingAnalysis, tiles: Callable[[Leaf, Sharding | None], Tiles | None]
    ) -> None:
        self._analysis, self._graph, self._make_tiles = analysis, analysis.graph, tiles
        self._names, self._inputs = analysis.job.names, analysis.job.inputs
        self._tiles: dict[tuple[Leaf, Sharding | None], Tiles | None] = {}

    def records(self) -> Table:
        rows = [tuple(map(str, record.values())) for record in self.as_json()]
        return Table("Parameters", _FIELDS, rows)

    def as_json(self) -> list[Json]:
        arrays = (*self._input_arrays.values(), *self._output_arrays)
        cells = (
            (a.name, a.role, a.belongs_to, a.type, a.spec, a.tile_bytes, a.whole_bytes)
            for a in arrays
        )
        return [dict(zip(_FIELDS, record, strict=True)) for record in cells]

    def tree(self, flagged: Collection[int]) -> ParameterTree:
        """`flagged` are the nodes that have a warning."""
        inputs, arrays = self._inputs, self._input_arrays
        states = inputs.with_role(InputRole.OPTIMIZER_STATE)
        sections = {
            "Parameters": [
                arrays[parameter]._replace(states=[arrays[state] for state in own])
                for parameter, own in inputs.states.items()
            ],
            "Other optimizer state": [arrays[v] for v in states if v not in inputs.owners],
            "Other inputs": [arrays[value] for value in inputs.with_role(InputRole.DATA)],
            "Outputs": self._output_arrays,
        }
        rows: list[ParameterRow] = []
        for title, members in sections.items():
            rows += _section(title, members, () if title == "Outputs" else flagged)
        return ParameterTree("Parameters", rows, self.records())

    @cached_property
    def _input_arrays(self) -> dict[int, _Array]:
        inputs, short, found = self._inputs, self._names.short, {}
        for value, role in inputs.roles.items():
            owner = short(inputs.owners[value]) if value in inputs.owners else ""
            kind = "parameter" if role is InputRole.PARAMETER else role.value
            sharding = self._analysis.sharding(value)
            array = self._array(value, sharding, short(value), kind, owner)
            found[value] = array._replace(path=inputs.paths.of[value])
        return found

    @cached_property
    def _output_arrays(self) -> list[_Array]:
        analysis, found = self._analysis, []
        replaced = {self._inputs.update_of(v): a.name for v, a in self._input_arrays.items()}
        for position, value in enumerate(self._graph.entry.results):
            slot = analysis.annotations.results[position]
            is_own = slot in analysis.result_ids
            sharding = analysis.propagation.sharding(slot) if is_own else analysis.sharding(value)
            name = output_name(self._graph, position)
            found.append(self._array(value, sharding, name, _OUTPUT, replaced.get(position, "")))
        return found

    def _array(
        self, value: int, sharding: Sharding | None, name: str, role: str, belongs_to: str
    ) -> _Array:
        type_ = self._graph.types[value]
        if (type_, sharding) not in self._tiles:
            self._tiles[type_, sharding] = self._make_tiles(type_, sharding)
        tiles, buffer, shown = self._tiles[type_, sharding], buffer_of(type_), str(type_)
        tile = buffer
        if tiles and isinstance(type_, Tensor):  # A partitioned module's types are those of tiles.
            buffer = buffer._replace(shape=tiles.shape)
            tile = buffer._replace(shape=tuple(map(ceil_div, tiles.shape, tiles.pieces)))
            shown = f"{type_.dtype}[{','.join(map(str, tiles.shape))}]"
        spec = (format_partition_spec(sharding) or format_short(sharding)) if sharding else ""
        sizes = tile.tile_bytes(), buffer.tile_bytes()
        node = self._graph.producer[value]
        return _Array(name, model_path(name), role, belongs_to, shown, spec, *sizes, tiles, node)


def _section(title: str, arrays: list[_Array], flagged: Collection[int]) -> Iterator[ParameterRow]:
    root = _Branch(arrays=arrays)
    for array in sorted(arrays, key=lambda array: _natural(array.path)):
        branch = root
        for key in array.path[:-1]:
            branch = branch.children.setdefault(key, _Branch())
            branch.arrays.append(array)
        # Two arrays may have one name, and an array that of a subtree.
        branch.children[f"{array.path[-1]}\0{len(branch.children)}"] = _Branch(arrays=[array])
    prefix, root = _joined("", root) if len(arrays) > 1 else ("", root)
    pending = [(0, f"{title}: {prefix}" if prefix else title, root)] if arrays else []
    while pending:
        depth, label, branch = pending.pop()
        yield _row(depth, label, branch, flagged)
        pending += [(depth + 1, *_joined(*child)) for child in reversed(branch.children.items())]


def _joined(label: str, branch: _Branch) -> tuple[str, _Branch]:
    """A run of only children as one row: `mlp.down.kernel`."""
    while len(branch.children) == 1:
        ((key, branch),) = branch.children.items()
        label = f"{label}.{key}" if label else key
    return label.rpartition("\0")[0] or label, branch


def _row(depth: int, label: str, branch: _Branch, flagged: Collection[int]) -> ParameterRow:
    arrays, first = branch.arrays, branch.arrays[0]
    states = [state for array in arrays for state in array.states]
    held, state_held = (sum(array.tile_bytes for array in each) for each in (arrays, states))
    row = ParameterRow(
        depth,
        label,
        _count(arrays),
        "",
        format_bytes(held),
        "",
        format_bytes(state_held) if states else "",
        is_flagged=any(array.node in flagged for array in arrays),
        is_state_flagged=any(state.node in flagged for state in states),
    )
    if branch.children:
        return row
    specs = dict.fromkeys("same" if s.spec == first.spec else s.spec for s in states)
    return row._replace(
        shape=first.type,
        spec=first.spec,
        state=f"{len(states)} × {' or '.join(specs)}" if states else "",
        tiles=first.tiles,
        state_tiles=states[-1].tiles if states else None,
        nodes=[first.node, *(state.node for state in states)],
        names=[first.name, *(state.name for state in states), *filter(None, [first.belongs_to])],
    )


def _count(arrays: Sequence[_Array]) -> str:
    """`12 arrays, 8.0B`: their elements, as models' sizes are given."""
    elements = sum(math.prod(array.tiles.shape) for array in arrays if array.tiles)
    sizes = (f", {elements / scale:,.1f}{suffix}" for scale, suffix in _SCALES if elements >= scale)
    return counted(len(arrays), "array") + next(sizes, "")


def _natural(path: tuple[str, ...]) -> list[str]:
    """A key by which `layer_9` comes before `layer_10`."""
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), key) for key in path]
