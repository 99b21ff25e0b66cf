"""The table of parameters: the model's tree of names, with each array's layout and bytes."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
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
from inspector.wording import counted, format_bytes, natural_order

_SCALES = ((10**12, "T"), (10**9, "B"), (10**6, "M"), (10**3, "K"))
_FIELDS = ("name", "role", "belongs_to", "type", "spec", "bytes_per_device", "bytes")


class _Layout(NamedTuple):
    """What the arrays of one type and one sharding have in common."""

    type: str
    spec: str
    tile_bytes: int
    whole_bytes: int
    tiles: Tiles | None


@dataclass(slots=True)
class _Array:
    """An input or an output."""

    name: str
    path: tuple[str, ...]
    role: str
    belongs_to: str
    """The parameter of optimizer state, or the input that an output replaces."""
    layout: _Layout
    node: int
    states: Sequence[_Array] = ()


@dataclass(slots=True)
class _Branch:
    children: dict[str, _Branch]
    arrays: list[_Array]
    """All that are below it."""


class ParameterTable:
    """The entry function's inputs and outputs, as a tree for people and as records for scripts."""

    def __init__(
        self, analysis: ShardingAnalysis, tiles: Callable[[Leaf, Sharding | None], Tiles | None]
    ) -> None:
        self._analysis, self._graph, self._make_tiles = analysis, analysis.graph, tiles
        self._names, self._inputs = analysis.job.names, analysis.job.inputs
        self._layout = cache(self._describe)

    def records(self) -> Table:
        return Table("Parameters", _FIELDS, [tuple(map(str, row)) for row in self._records()])

    def as_json(self) -> list[Json]:
        return [dict(zip(_FIELDS, record, strict=True)) for record in self._records()]

    def _records(self) -> Iterator[tuple[object, ...]]:
        for array in (*self._input_arrays.values(), *self._output_arrays):
            yield array.name, array.role, array.belongs_to, *array.layout[:-1]

    def tree(self, flagged: Collection[int]) -> ParameterTree:
        """`flagged` are the nodes that have a warning."""
        inputs, arrays = self._inputs, self._input_arrays
        states = inputs.with_role(InputRole.OPTIMIZER_STATE)
        sections = {
            "Parameters": [arrays[parameter] for parameter in inputs.parameters],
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
        graph, inputs, short, found = self._graph, self._inputs, self._names.short, {}
        for value, role in inputs.roles.items():
            owner = short(inputs.owners[value]) if value in inputs.owners else ""
            kind = "parameter" if role is InputRole.PARAMETER else role.value
            layout = self._layout(graph.types[value], self._analysis.sharding_ids[value])
            path, node = inputs.paths.of[value], graph.producer[value]
            found[value] = _Array(short(value), path, kind, owner, layout, node)
        for parameter, states in inputs.states.items():
            found[parameter].states = [found[state] for state in states]
        return found

    @cached_property
    def _output_arrays(self) -> list[_Array]:
        graph, analysis, found = self._graph, self._analysis, []
        replaced = {self._inputs.update_of(v): a.name for v, a in self._input_arrays.items()}
        for position, value in enumerate(graph.entry.results):
            slot, name = analysis.annotations.results[position], output_name(graph, position)
            sharding_id = analysis.result_ids.get(slot, analysis.sharding_ids[value])
            layout, node = self._layout(graph.types[value], sharding_id), graph.producer[value]
            old = replaced.get(position, "")
            found.append(_Array(name, model_path(name), "output", old, layout, node))
        return found

    def _describe(self, type_: Leaf, sharding_id: int | None) -> _Layout:
        sharding = (
            None if sharding_id is None else self._analysis.propagation.shardings[sharding_id]
        )
        tiles, shown = self._make_tiles(type_, sharding), str(type_)
        tile = whole = buffer_of(type_)
        if tiles and isinstance(type_, Tensor):  # A partitioned module's types are those of tiles.
            whole = whole._replace(shape=tiles.shape)
            tile = whole._replace(shape=tuple(map(ceil_div, tiles.shape, tiles.pieces)))
            shown = f"{type_.dtype}[{','.join(map(str, tiles.shape))}]"
        spec = (format_partition_spec(sharding) or format_short(sharding)) if sharding else ""
        return _Layout(shown, spec, tile.tile_bytes(), whole.tile_bytes(), tiles)


def _section(title: str, arrays: list[_Array], flagged: Collection[int]) -> Iterator[ParameterRow]:
    root = _Branch({}, arrays)
    for array in sorted(arrays, key=lambda array: list(map(natural_order, array.path))):
        branch = root
        for key in array.path[:-1]:
            branch = branch.children.get(key) or branch.children.setdefault(key, _Branch({}, []))
            branch.arrays.append(array)
        # Two arrays may have one name, and an array that of a subtree.
        branch.children[f"{array.path[-1]}\0{len(branch.children)}"] = _Branch({}, [array])
    prefix, root = _joined("", root) if len(arrays) > 1 else ("", root)
    pending = [(0, f"{title}: {prefix}" if prefix else title, root)] if arrays else []
    while pending:
        depth, label, branch = pending.pop()
        if not branch.children:
            yield _array_row(depth, label, branch.arrays[0], flagged)
            continue
        yield _totals_row(depth, label, branch.arrays, flagged)
        pending += [(depth + 1, *_joined(*child)) for child in reversed(branch.children.items())]


def _joined(label: str, branch: _Branch) -> tuple[str, _Branch]:
    """A run of only children as one row: `mlp.down.kernel`."""
    while len(branch.children) == 1:
        ((key, branch),) = branch.children.items()
        label = f"{label}.{key}" if label else key
    return label.rpartition("\0")[0] or label, branch


def _totals_row(
    depth: int, label: str, arrays: list[_Array], flagged: Collection[int]
) -> ParameterRow:
    states = [state for array in arrays for state in array.states]
    return ParameterRow(
        depth,
        label,
        _count(arrays),
        "",
        _held(arrays),
        "",
        _held(states),
        is_flagged=any(array.node in flagged for array in arrays),
        is_state_flagged=any(state.node in flagged for state in states),
    )


def _array_row(depth: int, label: str, array: _Array, flagged: Collection[int]) -> ParameterRow:
    layout, states = array.layout, array.states
    specs, nodes, names = dict[str, None](), [array.node], [array.name]
    for state in states:
        specs["same" if state.layout.spec == layout.spec else state.layout.spec] = None
        nodes.append(state.node)
        names.append(state.name)
    return ParameterRow(
        depth,
        label,
        layout.type,
        layout.spec,
        format_bytes(layout.tile_bytes),
        f"{len(states)} × {' or '.join(specs)}" if states else "",
        _held(states),
        is_flagged=array.node in flagged,
        is_state_flagged=any(node in flagged for node in nodes[1:]),
        tiles=layout.tiles,
        state_tiles=states[-1].layout.tiles if states else None,
        nodes=nodes,
        names=[*names, array.belongs_to] if array.belongs_to else names,
    )


def _held(arrays: Sequence[_Array]) -> str:
    return format_bytes(sum(array.layout.tile_bytes for array in arrays)) if arrays else ""


def _count(arrays: Sequence[_Array]) -> str:
    """`12 arrays, 8.0B`: their elements, as models' sizes are given."""
    elements = sum(math.prod(tiles.shape) for array in arrays if (tiles := array.layout.tiles))
    sizes = (f", {elements / scale:,.1f}{suffix}" for scale, suffix in _SCALES if elements >= scale)
    return counted(len(arrays), "array") + next(sizes, "")
