"""Ops that move elements without changing them."""

from __future__ import annotations

import ast
from itertools import pairwise

from inspector.graph import dims
from inspector.graph.dims import Dim, product
from inspector.graph.types import Opaque, tuple_of
from inspector.ops.definition import Axes, OpDef
from inspector.ops.errors import MismatchError
from inspector.ops.families.layout import (
    Broadcast,
    DepthToSpace,
    ExpandDims,
    Repeat,
    Reshape,
    Reverse,
    Squeeze,
    Transpose,
    tile,
)
from inspector.ops.families.library import Unknown
from inspector.ops.families.slicing import TO_THE_END, Concatenate, Pad, Slice, Split, Stack
from inspector.ops.shapes import check_lengths, replaced
from inspector.ops.values import AbstractValue, normalise_axis
from inspector.readers.relax.operators.table import (
    NO_KERNEL,
    Decoded,
    Ints,
    ShapeArgument,
    SizeOrSizes,
    Tensors,
    UnreadableArgumentsError,
    axes_of,
    given_shape,
    operator,
    same_dtype,
    several,
    without_rule,
)
from inspector.readers.relax.syntax import dotted, elements, literal
from inspector.readers.relax.terms import OpaqueExpression, Term
from inspector.readers.relax.types import sizes_of


@operator("permute_dims", "transpose")
def permute_dims(x: AbstractValue, axes: Ints | None = None) -> Transpose:
    return Transpose(dimensions=axes_of(axes, x.rank)[:: -1 if axes is None else 1])


@operator("reshape", data=1)
def reshape(x: AbstractValue, shape: ShapeArgument) -> Reshape:
    # It alone looks inside a shape that is a variable.
    sizes = sizes_of(shape) if isinstance(shape, Opaque) else given_shape(shape)
    return Reshape(target_shape=sizes, copies_zero=0 not in (x.shape or (0,)))


@operator("flatten", "reshape")
def flatten(x: AbstractValue) -> Reshape:
    return Reshape(target_shape=(-1,))


@operator("nn.batch_flatten", "reshape")
def batch_flatten(x: AbstractValue) -> Reshape:
    return Reshape(target_shape=(x.size(0), product(x.dims[1:])))


@operator("expand_dims")
def expand_dims(x: AbstractValue, axis: Ints) -> ExpandDims:
    return ExpandDims(dimensions=axes_of(axis, x.rank + len(several(axis))))


@operator("squeeze")
def squeeze(x: AbstractValue, axis: Ints | None = None) -> Reshape:
    """A symbolic size is taken to be 1 if it is named, and may or may not be if it is not."""
    if axis is None and not all(isinstance(size, int) for size in x.dims):
        return Reshape()
    named = axes_of(axis, x.rank)
    return Squeeze(dimensions=tuple(a for a in named if not dims.provably_differ(x.size(a), 1)))


@operator("broadcast_to", data=1)
def broadcast_to(x: AbstractValue, shape: ShapeArgument) -> Decoded:
    sizes = given_shape(shape)
    type_ = x.with_shape(sizes).type
    if sizes is None or x.shape is None:
        return Decoded(Unknown(), type=type_)
    if x.rank > len(sizes):
        raise MismatchError("the operand has more axes than the result")
    return Decoded(Broadcast.to(x, sizes), type=type_)


@operator("concat", "concatenate")
def concat(tensors: Tensors, axis: int | None = 0) -> Concatenate:
    dtype = same_dtype(tensors)
    return Concatenate(dtype=dtype, dimension=normalise_axis(axis or 0, tensors[0].rank))


@operator("stack")
def stack(tensors: Tensors, axis: int = 0) -> Stack:
    return Stack(dtype=same_dtype(tensors), dimension=normalise_axis(axis, tensors[0].rank + 1))


@operator("split")
def split(x: AbstractValue, indices_or_sections: SizeOrSizes, axis: int = 0) -> Decoded:
    axis = normalise_axis(axis, x.rank)
    if isinstance(indices_or_sections, int):
        return Decoded(Split.evenly(x, axis, indices_or_sections), {"splits_evenly": True})
    cuts = (dims.apply("min", cut, x.size(axis)) for cut in several(indices_or_sections))
    sizes = (dims.subtract(stop, start) for start, stop in pairwise([0, *cuts, x.size(axis)]))
    return Decoded(Split(dimension=axis, sizes=tuple(sizes)))


@operator("strided_slice")
def strided_slice(
    x: AbstractValue,
    axes: Ints,
    begin: SizeOrSizes,
    end: SizeOrSizes,
    strides: SizeOrSizes | None = None,
    assume_inbound: Term = False,
) -> Decoded:
    axes, starts, stops = axes_of(axes, x.rank), several(begin), several(end)
    steps = several(1 if strides is None else strides, len(axes))
    check_lengths(len(axes), begin=starts, end=stops, strides=steps)
    taken = Slice.of(x, zip(axes, starts, stops, steps, strict=True), clamps=not assume_inbound)
    if not assume_inbound:
        return Decoded(taken, {"clamped_axes": axes})
    # TVM takes the word for it, even of a limit that is plainly past the end.
    stated = {
        a: s for a, s in zip(axes, stops, strict=True) if isinstance(s, int) and 0 <= s < TO_THE_END
    }
    cut = {*(taken.dimensions or ()), *(a for a, stop in stated.items() if stop != x.size(a))}
    return Decoded(
        taken.replace(limits=replaced(taken.limits, stated), dimensions=tuple(sorted(cut)))
    )


@operator("nn.pad", data=1)
def pad(x: AbstractValue, pad_width: Axes, pad_mode: Term = "constant") -> Decoded:
    check_lengths(2 * x.rank, pad_width=pad_width)
    mode = pad_mode if pad_mode in ("reflect", "replicate", "circular") else "constant"
    padding = Pad.of(x, zip(range(x.rank), pad_width[::2], pad_width[1::2], strict=True), mode)
    return Decoded(padding, {} if mode == "constant" else {"kernel": f"{mode}_pad"})


@operator("repeat")
def repeat(x: AbstractValue, repeats: int, axis: int | None = None) -> Repeat | Unknown:
    if axis is None:
        return without_rule(x, [product([*x.dims, repeats])])
    return Repeat(repeats=replaced((1,) * x.rank, {normalise_axis(axis, x.rank): repeats}))


@operator("tile")
def tile_axes(x: AbstractValue, repeats: SizeOrSizes) -> OpDef:
    rank = max(x.rank, len(several(repeats)))
    sizes, counts = ((1,) * (rank - len(given)) + given for given in (x.dims, several(repeats)))
    return tile(x, counts) if rank == x.rank else without_rule(x, map(dims.multiply, sizes, counts))


@operator("flip")
def flip(x: AbstractValue, axis: Ints | None) -> Reverse:
    return Reverse(dimensions=axes_of(axis, x.rank))


@operator("layout_transform", "te_layout_transform", data=1)
def layout_transform(x: AbstractValue, index_map: OpaqueExpression) -> OpDef:
    mapping = index_map.node
    if isinstance(mapping, ast.Call) and mapping.args:  # `T.index_map(lambda …)`.
        mapping = mapping.args[0]
    if not isinstance(mapping, ast.Lambda) or len(mapping.args.args) != x.rank:
        raise UnreadableArgumentsError
    size_of = dict(zip((name.arg for name in mapping.args.args), x.dims, strict=True))
    indices = elements(mapping.body)
    if sorted(names := [dotted(index) for index in indices]) == sorted(size_of):
        return Transpose(dimensions=tuple(map(list(size_of).index, names)))
    return without_rule(x, (_extent(index, size_of) for index in indices))


def _extent(index: ast.expr, size_of: dict[str, Dim]) -> Dim:
    """How many values an index such as `i // 4` or `i * 8 + j` takes."""
    if literal(index) == 0 or dotted(index) in size_of:
        return size_of.get(dotted(index), 1)
    match index:
        case ast.BinOp(left, ast.Add(), right):
            return dims.total([_extent(left, size_of), _extent(right, size_of), -1])
        case ast.BinOp(left, ast.FloorDiv(), right) if isinstance(by := literal(right), int):
            return dims.divide_up(_extent(left, size_of), by)
        case ast.BinOp(_, ast.Mod(), right) if isinstance(by := literal(right), int):
            return by
        case ast.BinOp(left, ast.Mult(), right) if isinstance(by := literal(right), int):
            return dims.add(dims.multiply(dims.subtract(_extent(left, size_of), 1), by), 1)
    raise UnreadableArgumentsError


@operator("meshgrid")
def meshgrid(tensors: Tensors, indexing: str = "ij") -> Decoded:
    sizes = [product(x.dims) for x in tensors]
    if indexing == "xy":
        sizes[:2] = sizes[1::-1]
    grid = AbstractValue(same_dtype(tensors), tuple(sizes))
    return Decoded(Unknown(), type=tuple_of((grid.type,) * len(tensors)))


@operator("nn.pixel_shuffle")
def pixel_shuffle(x: AbstractValue, upscale_factor: int) -> Decoded:
    channels, *sides = axes_of((-3, -2, -1), x.rank)
    shuffle = DepthToSpace(block=upscale_factor, channel_dim=channels, spatial_dims=tuple(sides))
    return Decoded(shuffle, NO_KERNEL)
