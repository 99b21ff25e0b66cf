"""Partitions a gather or a scatter, by the methods of XLA's `gather_scatter_handler.cc`.

Each method groups the devices along one kind of dimension, and leaves the rest to the next. They
are tried in the order of the memory that they take.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import NamedTuple

from inspector.passes.sharding.partitioning.reshard import avoiding, deal, shard_counts
from inspector.passes.sharding.partitioning.tensors import (
    AxesByLabel,
    Label,
    PartitionedTensor,
    merged,
)
from inspector.sharding.costs import CollectiveKind
from inspector.sharding.mesh import AxisList, num_shards
from inspector.sharding.sharding import DimAxes


class LookupTensors(NamedTuple):
    """The tensors of a gather or a scatter. A result has the layout that is asked for."""

    table: PartitionedTensor
    indices: PartitionedTensor
    slices: PartitionedTensor
    """A gather's result, or a scatter's updates."""
    updated: PartitionedTensor | None = None
    """A scatter's result."""

    @property
    def result(self) -> PartitionedTensor:
        return self.updated or self.slices


class _Grouping(NamedTuple):
    """The layouts in which a method groups the devices along some axes."""

    axes: AxesByLabel
    table: DimAxes | None
    indices: DimAxes | None
    slices: DimAxes | None
    needs_sum: bool = False
    """Each group makes a part of every element of the result."""
    keeps_names: bool = False
    """The result's layout is still one of named axes."""


class LookupPartitioner:
    """`rows` are the table's dimensions of which an index picks one position."""

    def __init__(self, lookup: LookupTensors, rows: Sequence[Label], can_sum: bool) -> None:
        table, indices, slices = (tensor.labels for tensor in lookup[:3])
        self._parallel = [label for label in slices if label in table and label in indices]
        self._columns = [label for label in slices if label in table and label not in indices]
        self._lookups = [label for label in slices if label in indices and label not in table]
        self._counting = [label for label in indices if label in slices]
        self._rows, self._can_sum = rows, can_sum

    def partition(self, lookup: LookupTensors) -> LookupTensors:
        """The tensors, each with its moves."""
        methods = (self._by_parallel, self._by_columns, self._by_rows, self._by_lookups)
        preferred, *others = (method(lookup) for method in methods)
        usable = [found for found in others if _is_usable(found)]
        if _is_usable(preferred):
            usable = [preferred]
        best = min(filter(None, usable), key=lambda g: _cost(lookup, g), default=None)
        return _grouped(lookup, best, self.partition) if best else _replicated(lookup)

    def _by_parallel(self, lookup: LookupTensors) -> _Grouping | None:
        """Batching dimensions, which all three tensors have."""
        table, indices, slices, _ = lookup
        model = max(indices, table, key=lambda tensor: tensor.shards(self._parallel))
        axes = model.only(self._parallel)
        if model.shards(axes) == 1:
            return None
        for_table, for_indices = table.aligned(axes, model), indices.aligned(axes, model)
        if for_table is None or for_indices is None:
            return None
        layout = slices.laid_out(indices.assuming(for_indices).by_label)
        layout = merged(layout, slices.laid_out(table.assuming(for_table).by_label))
        if lookup.updated:
            layout = merged(slices.laid_out(axes), slices.dims)
        return _Grouping(axes, for_table, for_indices, layout)

    def _by_columns(self, lookup: LookupTensors) -> _Grouping | None:
        """`…OperandPassthroughDimensions`: those of the table that a slice takes whole."""
        table, indices, slices, _ = lookup
        axes = table.only(self._columns)
        if table.shards(axes) == 1:
            return None
        layout = merged(slices.laid_out(axes), slices.dims)
        for_indices = _with_copies(indices, axes, self._counting, slices.assuming(layout))
        return _Grouping(axes, table.dims, for_indices, layout, keeps_names=not lookup.updated)

    def _by_rows(self, lookup: LookupTensors) -> _Grouping | None:
        """`…TrivialSlicedOperandDimensions`: each device handles the indices in its own rows."""
        table, indices, slices, _ = lookup
        axes = table.only(self._rows)
        if table.shards(axes) == 1:
            return None
        order = [*(x for x in slices.labels if x not in self._columns), *self._columns]
        for_indices = _with_copies(indices, axes, self._counting, table)
        for_slices = _with_copies(slices, axes, order, table)
        if any(for_indices) and not any(for_slices):
            passed = slices.assuming(slices.laid_out(indices.only(self._lookups)))
            for_slices = _with_copies(passed, axes, order, table)
        if any(for_slices) and not any(for_indices):
            passed = indices.assuming(indices.laid_out(slices.only(self._lookups)))
            for_indices = _with_copies(passed, axes, self._counting, table)
        return _Grouping(axes, table.dims, for_indices, for_slices, lookup.updated is None)

    def _by_lookups(self, lookup: LookupTensors) -> _Grouping | None:
        """`…IndexPassthroughDimensions`: each device handles its own indices."""
        table, indices, slices, updated = lookup
        for_indices = merged(indices.dims, indices.laid_out(slices.only(self._lookups)))
        axes = indices.assuming(for_indices).only(self._lookups)
        is_split = any(axes.values()) and (updated or indices.tiles > 1)
        if not is_split or (updated and not self._can_sum):
            return None
        layout = merged(slices.laid_out(axes), slices.dims)
        spare = [*self._rows, *self._columns]
        for_table = _with_copies(table, axes, spare, slices.assuming(layout))
        return _Grouping(axes, for_table, for_indices, layout, bool(updated), not updated)


def _is_usable(grouping: _Grouping | None) -> bool:
    return grouping is not None and None not in grouping


def _with_copies(
    tensor: PartitionedTensor, axes: AxesByLabel, spare: Iterable[Label], model: PartitionedTensor
) -> DimAxes:
    """A layout with copies along these axes, for which the `spare` dimensions may lose shards.

    See `GroupShardingOnReplicatedDim`.
    """
    taken = tuple(chain(*axes.values()))
    group, whole = tensor.group.within(taken), tensor.laid_out({})
    copies, wanted = num_shards(tensor.copies), num_shards(taken)
    if copies % wanted == 0:
        return avoiding(tensor.dims, group, model.without(axes)) or whole
    lacking, counts = (
        wanted // copies,
        dict(zip(tensor.labels, shard_counts(tensor.dims), strict=True)),
    )
    for label in spare:
        given = math.gcd(counts[label], lacking)
        counts[label], lacking = counts[label] // given, lacking // given
    if wanted % copies or lacking > 1:
        return whole
    rest = model.without(axes)
    return deal(chain(*rest, group.unused(rest)), counts.values()) or whole


def _replicated(lookup: LookupTensors) -> LookupTensors:
    result = lookup.result.assuming(lookup.result.laid_out({})).resharded(lookup.result.dims)
    table, indices = lookup.table.replicated(), lookup.indices.replicated()
    if lookup.updated:
        return LookupTensors(table, indices, lookup.slices.replicated(), result)
    return LookupTensors(table, indices, result)


def _grouped(
    lookup: LookupTensors, grouping: _Grouping, solve: Callable[[LookupTensors], LookupTensors]
) -> LookupTensors:
    axes, for_table, for_indices, for_slices, needs_sum, _ = grouping
    assert for_table is not None and for_indices is not None and for_slices is not None
    table, indices, slices, updated = lookup
    inner = solve(
        LookupTensors(
            table.retiled(for_table).inside(axes),
            indices.retiled(for_indices).inside(axes),
            (slices.retiled if updated else slices.assuming)(for_slices).inside(axes),
            updated and updated.assuming(for_table).inside(axes),
        )
    )
    summed: AxisList = tuple(chain(*axes.values())) if needs_sum else ()
    result = inner.result.all_reduced(summed).outside(lookup.result)
    wanted = lookup.result.dims
    result = result.resharded(wanted) if grouping.keeps_names else result.retiled(wanted)
    done = LookupTensors(inner.table.outside(table), inner.indices.outside(indices), result)
    return done._replace(slices=inner.slices.outside(slices), updated=result) if updated else done


def _cost(lookup: LookupTensors, grouping: _Grouping) -> tuple[int, int]:
    """The most memory that one instruction takes, and the bytes moved, if no method follows."""
    memory = 0

    def replicated(inner: LookupTensors) -> LookupTensors:
        nonlocal memory
        memory = sum(tensor.group_bytes for tensor in inner[:3])
        return _replicated(inner)

    moved = 0
    done = filter(None, _grouped(lookup, grouping, replicated))
    for before, after in zip(filter(None, lookup), done, strict=True):
        for move in (move for move in after.moves[len(before.moves) :] if move.kind):
            source, target = (after.buffer.tile_bytes(dims) for dims in (move.source, move.target))
            is_in_place = move.kind is CollectiveKind.ALL_REDUCE
            memory = max(memory, source if is_in_place else source + target)
            moved += move.bytes
    return memory, moved
