"""Finds the batch size among an op's sizes, where an exporter wrote it as a literal."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from inspector.graph import dims
from inspector.graph.dims import (
    BATCH_SIZE,
    Dim,
    Size,
    Symbolic,
    divide_exactly,
    mentions_batch,
    multiply,
    product,
)
from inspector.graph.types import Shape
from inspector.ops.definition import OpDef
from inspector.ops.families.indexing import GatherElements
from inspector.ops.families.layout import WILDCARD, Broadcast, Reshape
from inspector.ops.families.windows import Resample, SamplingGrid, TransposedConvolution
from inspector.ops.shapes import broadcast_shapes, replaced
from inspector.ops.values import AbstractValue
from inspector.passes.batch.facts import Choices, HardcodedBatch, Regrouping


class Readings(NamedTuple):
    """The attribute `readings` of a reshape whose target could have the batch in several places."""

    regrouping: Regrouping
    total: int


class TracedBatch(NamedTuple):
    """What is assumed of the batch size at which the model was exported."""

    size: int | None
    """Its size in the file's inputs, if that is fixed."""
    trusts_wildcards: bool
    """Take a reshape such as `[1, -1, 64]` literally, rather than its 1 for the batch size."""
    choices: Choices
    """Which reading to take of a reshape, if not the first and likeliest."""


def without_hardcoded_batch(
    op: OpDef, operands: Sequence[AbstractValue], traced: TracedBatch
) -> tuple[OpDef, dict[str, object]]:
    """The op as it was meant, and attributes that say which literal was replaced in it, if any."""
    if not operands:
        return op, {}
    if isinstance(op, TransposedConvolution) and op.stated_shape and operands[0].shape:
        axis, size = op.output_batch_dim, _batch_extent(operands[0], op.input_batch_dim)
        if size and isinstance(op.stated_shape[axis], int):
            literal = HardcodedBatch(len(operands) - 1, op.stated_shape, axis, {axis: size})
            return op, {"hardcoded_batch": literal}
    if op.data_count != 1 or operands[0].shape is None:
        return op, {}
    x, notes = operands[0], dict[str, object]()
    if isinstance(op, Reshape) and op.target_shape is not None:
        regrouping, readings = (x.dims, op.target_shape), _reshape(op, x, traced)
        op, hardcoded = readings[min(traced.choices.get(regrouping, 0), len(readings) - 1)]
        notes = {"readings": Readings(regrouping, len(readings))} if len(readings) > 1 else {}
    else:
        op, hardcoded = _resize(op, x, len(operands))
    return op, notes | ({"hardcoded_batch": hardcoded} if hardcoded else {})


def _resize(op: OpDef, x: AbstractValue, operand_count: int) -> tuple[OpDef, HardcodedBatch | None]:
    match op:
        case Broadcast(target_shape=tuple(target)):
            shape = broadcast_shapes(x.dims, target)[-len(target) :]
            literals = (i for i, size in enumerate(target) if isinstance(size, int) and size != 1)
            if found := [i for i in literals if mentions_batch(shape[i])]:
                return op, HardcodedBatch(1, target, found[-1], {found[-1]: 1})
        case Resample():
            sizes = tuple(size for _, size in op.given_sizes)
            for element, (axis, given) in enumerate(op.given_sizes):
                if isinstance(given, int) and (size := _batch_extent(x, axis)):
                    kept = {a: s for a, s in zip(op.dimensions, op.sizes, strict=True) if a != axis}
                    fixed = op.replace(dimensions=tuple(kept), sizes=tuple(kept.values()))
                    return fixed, HardcodedBatch(
                        operand_count - 1, sizes, element, {element: size}, True
                    )
        case SamplingGrid(target_shape=(rows, *_)) if not mentions_batch(rows):
            if size := _batch_extent(x, 0):
                return op, HardcodedBatch(1, op.target_shape, 0, {0: size})
    return op, None


def with_paired_rows(op: OpDef, operands: Sequence[AbstractValue]) -> Sequence[AbstractValue]:
    """The operands, with indices of a fixed number of rows given as many as what they index."""
    if not isinstance(op, GatherElements) or len(operands) != 2:
        return operands
    if any(x.shape is None for x in operands):
        return operands
    x, indices = operands
    rows = {a: size for a, size in enumerate(x.dims) if a != op.dimension and mentions_batch(size)}
    return x, indices.with_shape(replaced(indices.dims, rows)) if rows else indices


def _batch_extent(x: AbstractValue, axis: int) -> Symbolic | None:
    size = x.size(axis)
    return size if isinstance(size, Symbolic) and mentions_batch(size) else None


def _reshape(
    op: Reshape, x: AbstractValue, traced: TracedBatch
) -> list[tuple[OpDef, HardcodedBatch | None]]:
    """What the reshape may have meant, the likeliest first."""
    before, target = x.dims, op.sizes(x)
    as_written = Reshape(target_shape=_resolved(before, target), data_count=1)
    axes = [axis for axis, size in enumerate(before) if mentions_batch(size)]
    if len(axes) != 1 or None in target or any(map(mentions_batch, target)):
        return [(as_written, None)]
    wildcard = target.index(WILDCARD) if WILDCARD in target else None
    if wildcard is not None and traced.trusts_wildcards:
        return [(as_written, None)]
    is_right = wildcard is not None and (
        _resolved(before, target)[wildcard] == BATCH_SIZE
        and product(target[:wildcard]) in _major_sizes(before, axes[0])
    )
    for rows in _traced_sizes(before, target, traced):
        after = _resolved(tuple(dims.substitute(size, {"batch": rows}) for size in before), target)
        readings: list[tuple[OpDef, HardcodedBatch | None]] = []
        is_meant = is_right
        for element in _likely_axes(before, axes[0], after, rows):
            size = multiply(BATCH_SIZE, divide_exactly(after[element], rows))
            if element != wildcard and isinstance(target[element], int) and isinstance(size, Size):
                copies = op.copies_zero and before[element : element + 1] == (size,)
                fixed = _fixed_elements(after, element, size, wildcard, copies)
                meant = as_written.replace(target_shape=replaced(after, {element: size}))
                runs = wildcard is not None
                readings.append(
                    (meant, HardcodedBatch(1, op.target_shape or (), element, fixed, runs))
                )
            elif not readings:
                is_meant = True
        if readings and (traced.size or not is_meant or (is_right and rows == 1)):
            return [(as_written, None), *readings] if is_meant else readings
    return [(as_written, None)]


def _resolved(before: Shape, target: Shape) -> Shape:
    """The target, with the size that its wildcard stands for."""
    count, rest = product(before), product(size for size in target if size != WILDCARD)
    size: Dim = divide_exactly(count, rest)
    if size is None and (row := divide_exactly(count, BATCH_SIZE)) is not None:
        # Keep the batch out of a quotient that cannot be simplified.
        if (rest_of_row := divide_exactly(rest, BATCH_SIZE)) is not None:
            size = dims.divide_down(row, rest_of_row)
        elif not (isinstance(row, int) and isinstance(rest, int)):
            size = multiply(BATCH_SIZE, dims.divide_down(row, rest))
    if size is None:
        size = dims.divide_down(count, rest)
    return tuple(size if given == WILDCARD else given for given in target)


def _fixed_elements(
    after: Shape, element: int, size: Size, wildcard: int | None, copies: bool
) -> Mapping[int, Size]:
    if wildcard is None:
        return {element: WILDCARD}
    if copies:
        return {element: 0}
    inferred = after[wildcard]
    return {element: WILDCARD, wildcard: inferred} if isinstance(inferred, int) else {element: size}


def _traced_sizes(before: Shape, target: Shape, traced: TracedBatch) -> list[int]:
    """The batch sizes at which the target may have been written."""
    literals = [size for size in target if isinstance(size, int) and size > 0]
    if WILDCARD not in target:
        rows = divide_exactly(product(target), divide_exactly(product(before), BATCH_SIZE))
        if isinstance(rows, int):
            return [rows]
    return [traced.size] if traced.size else list(dict.fromkeys(literals))


def _major_sizes(before: Shape, axis: int) -> list[Dim]:
    """The product of all that is more major than the batch, if it leads its axis or ends it."""
    major = product(before[:axis])
    return [major, multiply(major, divide_exactly(before[axis], BATCH_SIZE))]


def _likely_axes(before: Shape, axis: int, after: Shape, rows: int) -> list[int]:
    """The axes of `after` that the batch may have gone to, the likeliest first."""
    options = [list(_possible_axes(major, after, rows)) for major in _major_sizes(before, axis)]
    likeliest = _likeliest_axis(before, axis, after, rows, options)
    return [] if likeliest is None else list(dict.fromkeys([likeliest, *chain(*options)]))


def _likeliest_axis(
    before: Shape, axis: int, after: Shape, rows: int, options: Sequence[Sequence[int]]
) -> int | None:
    for axes in options:
        if exact := [each for each in axes if after[each] == rows]:
            return axis if axis in exact else exact[0]
    axes = options[0]
    # A batch of 1 fits the end of one axis and the start of the next. Features stay as they are.
    if len(axes) > 1 and after[axes[-1] :] == before[axis + 1 :]:
        return axes[-2]
    # Nor does the batch move into the last axis, as when attention joins its heads again.
    if len(axes) > 1 and axes[-1] == len(after) - 1 and axis < len(before) - 1:
        return axes[-2]
    return axes[-1] if axes else None


def _possible_axes(major: Dim, after: Shape, rows: int) -> Iterator[int]:
    for axis, size in enumerate(after):
        outer = divide_exactly(major, product(after[:axis]))
        if divide_exactly(size, multiply(outer, rows)) is not None:
            yield axis
