"""Operators that move elements without changing them."""

from __future__ import annotations

from inspector.graph import dims
from inspector.graph.dims import Dim
from inspector.ops.errors import NotUnderstoodError
from inspector.ops.factors.rule import Mark
from inspector.ops.families.elementwise import Triangle
from inspector.ops.families.indexing import Take
from inspector.ops.families.layout import (
    Broadcast,
    ExpandDims,
    Repeat,
    Reshape,
    Reverse,
    Squeeze,
    Tile,
    Transpose,
)
from inspector.ops.families.library import AxisLink, Layer
from inspector.ops.families.slicing import (
    TO_THE_END,
    Concatenate,
    Pad,
    Slice,
    Split,
    Stack,
    Unstack,
    UpdateSlice,
)
from inspector.ops.flops import NO_FLOPS
from inspector.ops.shapes import check_lengths, replaced
from inspector.ops.values import normalise_axes, normalise_axis
from inspector.readers.pytorch.operators.table import AtenOp, aten

aten.describe(
    {"view_as_real": "... -> ..._", "view_as_complex": "..._ -> ...", "diag diagflat": " -> "},
    NO_FLOPS,
)


@aten.op("view _unsafe_view reshape _reshape_copy _reshape_alias", sizes="size shape stride")
@aten.op("flatten unflatten ravel view_as reshape_as", sizes="sizes", like="other")
@aten.op("atleast_1d.default atleast_2d.default atleast_3d.default", aliases=True)
def reshape(op: AtenOp) -> Reshape:
    given = [op.extents(name) for name in ("size", "shape") if name in op.attributes]
    return Reshape(target_shape=given[0] if given else op.result.dims)


@aten.op("squeeze")
@aten.op("squeeze", namespace="prims")
def squeeze(op: AtenOp) -> Squeeze:
    """An axis whose size is not 1 stays, and a symbolic size is taken not to be."""
    named = op.dims("dimensions" if "dimensions" in op.attributes else "dim")
    is_same = op.rank() == op.result.rank
    return Squeeze(dimensions=tuple(a for a in named if op.size(0, a) == 1 and not is_same))


@aten.op("unsqueeze")
def unsqueeze(op: AtenOp) -> ExpandDims:
    return ExpandDims(dimensions=(op.dim(rank=op.rank() + 1),))


@aten.op("permute")
def permute(op: AtenOp) -> Transpose:
    return Transpose(dimensions=op.dims("dims"))


@aten.op("t numpy_T matrix_H")
def reverse_axes(op: AtenOp) -> Transpose:
    return Transpose(dimensions=tuple(range(op.rank()))[::-1])


@aten.op("transpose swapaxes swapdims mT mH adjoint")
def swap_axes(op: AtenOp) -> Transpose:
    order, stem = list(range(op.rank())), "axis" if op.name == "swapaxes" else "dim"
    first, second = (normalise_axis(op.get(f"{stem}{i}", i - 2), op.rank()) for i in (0, 1))
    order[first], order[second] = second, first
    return Transpose(dimensions=tuple(order))


@aten.op("movedim moveaxis")
def move_axes(op: AtenOp) -> Transpose:
    sources, targets = op.dims("source"), op.dims("destination")
    check_lengths(len(sources), destination=targets)
    order = [axis for axis in range(op.rank()) if axis not in sources]
    for target, source in sorted(zip(targets, sources, strict=True)):
        order.insert(target, source)
    return Transpose(dimensions=tuple(order))


@aten.op("expand broadcast_to expand_as", sizes="size", like="other")
def expand(op: AtenOp) -> Broadcast:
    return Broadcast.to(op.input(), op.result.dims)


@aten.op("broadcast_in_dim", sizes="shape", namespace="prims")
def broadcast_along(op: AtenOp) -> Broadcast:
    return Broadcast(dimensions=op.integers("broadcast_dimensions"))


@aten.op("broadcast_tensors")
def broadcast_together(op: AtenOp) -> Layer:
    return op.mixing((), NO_FLOPS)


@aten.op("meshgrid")
def grid(op: AtenOp) -> Layer:
    order = list(range(len(op.inputs)))
    if op.get("indexing", "ij") == "xy":
        order[:2] = order[:2][::-1]
    inputs = ([index] * op.rank(index) for index in op.present)
    return op.layer(inputs, [order] * len(op.results), NO_FLOPS)


@aten.op("repeat tile", sizes="repeats dims")
def tile(op: AtenOp) -> Tile | Broadcast | Layer:
    given, rank = op.extents("dims" if op.name == "tile" else "repeats"), op.result.rank
    repeats, sizes = (((1,) * rank + shape)[len(shape) :] for shape in (given, op.shape()))
    if all(1 in pair for pair in zip(sizes, repeats, strict=True)):
        return Broadcast.to(op.input(), op.result.dims)
    if op.rank() == rank:
        return Tile(repeats=repeats)
    return op.mixing((a for a in range(rank) if 1 not in (sizes[a], repeats[a])), NO_FLOPS)


@aten.op("repeat_interleave.self_int", sizes="repeats output_size")
def repeat_elements(op: AtenOp) -> Repeat | Broadcast | Layer:
    if "dim" not in op.attributes and op.rank() != 1:
        return op.described(" -> ", NO_FLOPS)
    (axis,) = op.dims()
    if op.size(0, axis) == 1 and not isinstance(op.extent("repeats"), int):
        return Broadcast.to(op.input(), op.result.dims)
    return Repeat(repeats=replaced((1,) * op.rank(), {axis: op.extent("repeats")}))


@aten.op("repeat_interleave.self_Tensor repeat_interleave.Tensor", sizes="output_size")
def repeat_unevenly(op: AtenOp) -> Layer:
    kept = range(op.rank()) if "dim" in op.attributes else ()
    labels = [None if axis == op.dim() else axis for axis in kept]
    return op.layer([labels], [labels], NO_FLOPS)


@aten.op("flip fliplr flipud")
@aten.op("rev", namespace="prims")
def flip(op: AtenOp) -> Reverse:
    named = {"fliplr": (1,), "flipud": (0,)}.get(op.name) or op.integers("dims")
    return Reverse(dimensions=normalise_axes(named, op.rank()))


@aten.op("roll rot90 fft_fftshift fft_ifftshift")
def roll(op: AtenOp) -> Layer:
    return op.mixing(op.dims("dim" if op.name.startswith("fft") else "dims"), NO_FLOPS)


@aten.op("tril triu fill_diagonal_", sizes="diagonal")
def triangle(op: AtenOp) -> Triangle | Layer:
    return op.described(" -> ") if op.name == "fill_diagonal_" else Triangle()


def _off_diagonal(op: AtenOp, rank: int) -> tuple[list[int | None], list[int]]:
    """The labels of a stack of matrices, and those of the axes that its diagonals keep."""
    pair = (op.dim("dim1", rank), op.dim("dim2", rank))
    labels = [None if axis in pair else axis for axis in range(rank)]
    return labels, [axis for axis in labels if axis is not None]


@aten.op("diagonal linalg_diagonal")
def diagonal(op: AtenOp) -> Layer:
    matrices, kept = _off_diagonal(op, op.rank())
    return op.layer([matrices], [kept], NO_FLOPS)


@aten.op("diag_embed")
def from_diagonal(op: AtenOp) -> Layer:
    matrices, kept = _off_diagonal(op, op.rank() + 1)
    return op.layer([kept], [matrices], NO_FLOPS)


@aten.op("diagonal_scatter")
def update_diagonal(op: AtenOp) -> Layer:
    matrices, kept = _off_diagonal(op, op.rank())
    return op.layer([matrices, kept], [matrices], NO_FLOPS)


@aten.op("unfold")
def windows(op: AtenOp) -> Layer:
    labels = [None if axis in op.dims("dimension") else axis for axis in range(op.rank())]
    return op.layer([labels], [labels], NO_FLOPS)


@aten.op("as_strided", sizes="size stride")
def restride(op: AtenOp) -> Reshape | Layer:
    """An axis is kept if it has its size and its stride, and no other axis steps within it."""
    if op.strides is None or op.extent("storage_offset", 0) != 0:
        raise NotUnderstoodError("where its operand lies in memory is not known")
    check_lengths(op.rank(), strides=op.strides)
    check_lengths(op.result.rank, stride=op.extents("stride"))
    before = list(zip(op.shape(), op.strides, strict=True))
    after = list(zip(op.result.dims, op.extents("stride"), strict=True))
    if op.shape() == op.result.dims and all(
        a == b or a[0] == 1 for a, b in zip(before, after, strict=True)
    ):
        return Reshape(target_shape=op.result.dims)
    kept = [axis for axis in before if _stands_alone(axis, before) and _stands_alone(axis, after)]
    layer = op.layer(
        [[axis if axis in kept else index for index, axis in enumerate(before)]],
        [[axis if axis in kept else ~index for index, axis in enumerate(after)]],
        NO_FLOPS,
    )
    # Nothing is known of an axis that only one side has.
    links = (
        link
        if len(link.places + link.stretched) > 1
        else AxisLink(link.places + link.stretched, (), Mark.BLOCKED)
        for link in layer.links
    )
    return layer.replace(links=tuple(links))


def _stands_alone(axis: tuple[Dim, Dim], axes: list[tuple[Dim, Dim]]) -> bool:
    """Whether the other axes, each a size and a stride, step over all of it or within one index."""
    if axes.count(axis) != 1:
        return False
    span = dims.multiply(*axis)
    inner = (each for each in axes if each != axis and dims.divide_exactly(each[1], span) is None)
    reach = dims.total(dims.multiply(dims.subtract(size, 1), stride) for size, stride in inner)
    return dims.sign(dims.subtract(axis[1], reach)) == 1


# Cutting, padding and joining.


@aten.op("slice", sizes="start end step")
def strided_slice(op: AtenOp) -> Slice:
    bounds = (op.extent("start", 0), op.extent("end", TO_THE_END), op.extent("step", 1))
    return Slice.of(op.input(), [(op.dim(), *bounds)])


@aten.op("narrow.default", sizes="start length")
def narrow(op: AtenOp) -> Slice:
    start = op.extent("start")
    if isinstance(start, int) and start < 0:
        start = dims.add(op.size(0, op.dim()), start)
    return Slice.of(op.input(), [(op.dim(), start, dims.add(start, op.extent("length")), 1)])


@aten.op("select", "self index")
def select(op: AtenOp) -> Take:
    return Take(dimension=op.dim())


@aten.op("slice_scatter select_scatter")
def update_slice(op: AtenOp) -> UpdateSlice:
    return UpdateSlice(dimension=op.dim())


@aten.op(
    """split split_with_sizes unsafe_split unsafe_split_with_sizes chunk unsafe_chunk hsplit vsplit
    dsplit tensor_split.sections tensor_split.indices""",
    sizes="split_size split_sizes sections indices",
)
def split(op: AtenOp) -> Split:
    """The pieces have the sizes on record. A printed graph leaves out those that nothing uses."""
    fixed = {"vsplit": 0, "hsplit": min(op.rank() - 1, 1), "dsplit": 2}.get(op.name)
    axis = op.dim() if fixed is None else fixed
    sizes: list[Dim] = [None if x.shape is None else x.size(axis) for x in op.results]
    rest = dims.subtract(op.size(0, axis), dims.total(s for s in sizes if s is not None))
    if all(op.outputs) and rest != 0 and (len(sizes) < 2 or dims.sign(rest) == 1):
        sizes.append(rest)
    elif op.outputs.count(False) == 1:
        sizes[op.outputs.index(False)] = rest
    return Split(dimension=axis, sizes=tuple(sizes), result_count=len(sizes))


@aten.op("unbind")
def unbind(op: AtenOp) -> Unstack:
    size = op.size(0, op.dim())
    count = size if isinstance(size, int) else len(op.results)
    return Unstack(dimension=op.dim(), count=count, result_count=count)


@aten.op("cat concat concatenate")
def concatenate(op: AtenOp) -> Concatenate:
    return Concatenate(dimension=op.dim())


@aten.op("stack")
def stack(op: AtenOp) -> Stack:
    return Stack(dimension=op.dim(rank=op.rank() + 1))


@aten.op("hstack vstack row_stack dstack column_stack")
def join(op: AtenOp) -> Concatenate | Stack | Layer:
    """Each piece first gains the axes that it lacks."""
    axis = {"vstack": 0, "row_stack": 0, "dstack": 2}.get(op.name, min(op.result.rank - 1, 1))
    ranks = {op.rank(index) for index in op.present}
    if ranks == {op.result.rank}:
        return Concatenate(dimension=axis)
    if ranks == {op.result.rank - 1}:
        return Stack(dimension=axis)
    if op.name != "column_stack":
        raise NotUnderstoodError("its operands have different ranks")
    return op.described(f"{'n*,' * len(op.inputs)} -> n*", NO_FLOPS)


@aten.op("pad constant_pad_nd _pad_circular", sizes="pad")
@aten.op(
    """reflection_pad1d reflection_pad2d reflection_pad3d replication_pad1d replication_pad2d
    replication_pad3d""",
    sizes="padding",
)
def pad(op: AtenOp) -> Pad:
    """The widths come in pairs, from the last axis backwards."""
    widths = op.extents("pad" if "pad" in op.attributes else "padding")
    op.shape(at_least=len(widths) // 2)
    mode = op.get("mode", "constant" if op.name == "constant_pad_nd" else "reflect")
    axes = range(op.rank())[::-1]
    return Pad.of(op.input(), zip(axes, widths[::2], widths[1::2], strict=False), mode)
