"""The patterns that TVM finds in the kernels it makes, where they are not those of the ops' kinds.

TVM analyses each kernel's loops. So a transpose that changes nothing is elementwise, and a kernel
whose indices mention a symbolic size is opaque.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from inspector.graph.dims import Dim, Symbolic, divide_exactly, product, symbol
from inspector.graph.ir import UNKNOWN_KIND, Op
from inspector.graph.types import Shape
from inspector.ops.definition import FusionPattern, OpDef
from inspector.ops.families.contractions import Attention, Einsum, Matmul
from inspector.ops.families.elementwise import Elementwise
from inspector.ops.families.layout import (
    Broadcast,
    Repeat,
    Reshape,
    Reverse,
    Squeeze,
    Tile,
    Transpose,
)
from inspector.ops.families.normalisation import BatchNorm, BatchNormInference, Normalise
from inspector.ops.families.reductions import ReduceAxes
from inspector.ops.families.slicing import Concatenate, Pad, Slice, Split
from inspector.ops.families.windows import AdaptivePool, Resample

_ANCHOR = FusionPattern.OUT_ELEMENTWISE_FUSABLE


class OpPattern(NamedTuple):
    """An op's fusion pattern, TVM's `OpPatternKind`, and the reason for it."""

    pattern: FusionPattern
    reason: str = ""
    """A clause, if the op's name is not reason enough."""


def refined_pattern(
    op: Op, definition: OpDef, operands: Sequence[Shape], result: Shape
) -> OpPattern | None:
    """The op must have been verified. The finer points hold only where it names a TVM kernel."""
    if "kernel" in op.attributes:
        x = operands[0] if operands else ()
        found = _by_name(op, operands, result) or _of_layout(op, definition, x, result)
        if found := found or _of_layer(definition, operands, result):
            return found
    return _of_any_kernel(definition, operands, result) if operands else None


def _if_symbolic(sizes: Iterable[Dim]) -> OpPattern | None:
    size = next((size for size in sizes if isinstance(size, Symbolic)), None)
    reason = f"its kernel's indices depend on the symbolic size `{size}`"
    return None if size is None else OpPattern(FusionPattern.OPAQUE, reason)


def _if_identity(holds: object) -> OpPattern | None:
    reason = "it leaves every element in its place"
    return OpPattern(FusionPattern.ELEMENTWISE, reason) if holds else None


def _if_all_ones(sizes: Iterable[Dim]) -> OpPattern | None:
    reason = "it only broadcasts along axes of size 1"
    return OpPattern(FusionPattern.BROADCAST, reason) if set(sizes) == {1} else None


def _of_any_kernel(definition: OpDef, operands: Sequence[Shape], result: Shape) -> OpPattern | None:
    match definition:
        case Elementwise() if len(operands) > 1 and result not in operands and None not in result:
            return OpPattern(FusionPattern.BROADCAST, "no operand has its result's shape")
        case Matmul() if 1 in map(len, operands[:2]):
            return OpPattern(FusionPattern.REDUCE, "one operand is a vector")
        case ReduceAxes(reducer="mean" | "variance" | "argmax" | "argmin"):
            return OpPattern(_ANCHOR)
        case Reshape(kind="reshape"):
            return _if_symbolic((*operands[0], *result))
        case Attention():
            return _if_symbolic((*operands[0], *operands[1], *result))
        case Concatenate(dimension=axis):
            return _if_symbolic(shape[axis] for shape in operands[:-1])
        case Reverse(dimensions=axes) | Resample(kind="resample", dimensions=axes):
            return _if_symbolic(shape[axis] for shape in (operands[0], result) for axis in axes)
    return None


def _of_layout(op: Op, definition: OpDef, x: Shape, result: Shape) -> OpPattern | None:
    match definition:
        case Transpose(dimensions=order):
            return _if_identity(list(order) == sorted(order))
        case Squeeze(dimensions=axes) if any(x[axis] != 1 for axis in axes):
            return OpPattern(FusionPattern.INJECTIVE, "it drops an axis that may not be 1")
        case Broadcast() | Tile() if op.short_opcode == "tile":
            return _if_symbolic(x) or _if_all_ones(x) or OpPattern(FusionPattern.INJECTIVE)
        case Squeeze() | Broadcast() | Repeat():
            return _if_identity(x == result)
        case Reshape(kind="reshape"):
            return _if_all_ones([product(x)])
        case Split(dimension=axis, sizes=sizes):
            whole = [x[axis]] if "splits_evenly" in op.attributes else []
            return _if_identity(len(sizes) == 1) or _if_symbolic(whole)
        case Slice(starts=starts, strides=strides):
            clamped = (x[axis] for axis in op.attributes.get("clamped_axes", ()))
            is_prefix = set(starts) <= {0} and set(strides) <= {1}
            return _if_symbolic((*starts, *strides, *clamped)) or _if_identity(is_prefix)
        case Pad(mode=mode, lows=lows):
            return _if_identity(not any(lows)) if mode == "constant" else _if_symbolic(x)
    return None


def _of_layer(definition: OpDef, operands: Sequence[Shape], result: Shape) -> OpPattern | None:
    match definition:
        case ReduceAxes(reducer="median"):
            return OpPattern(FusionPattern.OPAQUE, "it sorts")
        case ReduceAxes(dimensions=axes) | Normalise(dimensions=axes):
            return _if_identity(not axes)
        case Concatenate():
            return _if_identity(len(operands) == 1)
        case BatchNorm():
            is_inference = isinstance(definition, BatchNormInference)
            return _if_symbolic(operands[1]) or (
                _if_all_ones(operands[1]) if is_inference else None
            )
        case Einsum():
            pattern = _einsum_pattern(*definition.labels(list(map(len, operands))))
            return OpPattern(pattern, "of its einsum subscripts")
        case AdaptivePool(dimensions=axes):
            # With no even axis, every loop over a window needs its own block, which hides the sum.
            if all(divide_exactly(operands[0][axis], result[axis]) is None for axis in axes):
                return OpPattern(FusionPattern.OPAQUE, "its windows differ in size")
        case Resample(dimensions=axes):
            return _if_all_ones(operands[0][axis] for axis in axes)
    return None


def _einsum_pattern(terms: list[list[str]], kept: list[str]) -> FusionPattern:
    if any(label not in kept for term in terms for label in term):
        reuses = len(terms) == 2 and not any(set(kept) <= set(term) for term in terms)
        return _ANCHOR if reuses else FusionPattern.REDUCE
    if any(term != sorted(term, key=kept.index) for term in terms):
        return FusionPattern.INJECTIVE
    return FusionPattern.ELEMENTWISE if kept in terms else FusionPattern.BROADCAST


def _by_name(op: Op, operands: Sequence[Shape], result: Shape) -> OpPattern | None:
    """The ops whose kernels their kinds do not describe, most of which have no definition."""
    injective, has_kind = OpPattern(FusionPattern.INJECTIVE), op.kind != UNKNOWN_KIND
    x, name = operands[0] if operands else (), op.short_opcode
    match name:
        case "eye":
            return OpPattern(FusionPattern.ELEMENTWISE)
        case "full" | "full_like" if result and "inlines_scalar" not in op.attributes:
            return OpPattern(FusionPattern.BROADCAST, "it fills its result with one value")
        case "prelu":
            return _if_all_ones(operands[-1])
        case "group_norm":
            return _if_symbolic(x)
        case "take" if not has_kind:
            index = map(symbol, op.attributes.get("symbols", ()))
            return _if_symbolic(index) or OpPattern(
                FusionPattern.INJECTIVE, "its index is a constant"
            )
        case "collapse_sum_to" | "collapse_sum_like":
            return _if_identity(x == result) or OpPattern(FusionPattern.REDUCE)
        case "repeat" | "tile" | "layout_transform" if not has_kind:
            is_padded = name == "layout_transform" and product(result) != product(x)
            ones = _if_all_ones(x) if name == "tile" else None
            return _if_symbolic(() if is_padded else x) or ones or injective
        case "meshgrid":
            return _if_identity(len(result) == 1) or OpPattern(FusionPattern.BROADCAST)
    return None
