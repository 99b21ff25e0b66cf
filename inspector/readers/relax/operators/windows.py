"""Ops that slide a window over an image: convolutions, pools and resizing."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from inspector.graph.dims import Dim
from inspector.ops.definition import Axes, OpDef
from inspector.ops.errors import MismatchError
from inspector.ops.families.windows import (
    AdaptivePool,
    Convolution,
    Pool,
    Resample,
    TransposedConvolution,
    Windows,
    ceil_padding,
    convolution_layouts,
    sliding_windows,
)
from inspector.ops.shapes import check_lengths
from inspector.ops.values import AbstractValue
from inspector.readers.relax.operators.table import (
    NO_KERNEL,
    Decoded,
    Ints,
    ShapeArgument,
    SizeOrSizes,
    UnreadableArgumentsError,
    dtype_or,
    given_shape,
    operator,
    several,
    without_rule,
)
from inspector.readers.relax.terms import Term

_SPATIAL = "DHW"


def _windows(sizes: Sequence[Dim], strides: Ints, padding: Ints, dilation: Ints) -> Windows:
    count, widths = len(sizes), several(padding, len(sizes))
    both_ends = (*widths[:count], *widths[-count:])
    return sliding_windows(sizes, several(strides, count), both_ends, several(dilation, count))


def _axes(letters: str, layout: str, x: AbstractValue) -> Axes:
    """Where a layout such as `NCHW` has these letters."""
    if not layout.isupper() or not set(letters) <= set(layout):  # Such as the packed `NCHW16c`.
        raise UnreadableArgumentsError
    if len(layout) != x.rank:
        raise MismatchError(f"an operand has {x.rank} axes, but its layout is {layout}")
    return tuple(map(layout.index, letters))


def convolution(
    letters: str,
    x: AbstractValue,
    weight: AbstractValue,
    strides: Ints = 1,
    padding: Ints = 0,
    dilation: Ints = 1,
    groups: int = 1,
    data_layout: str = "",
    kernel_layout: str = "",
    out_layout: str | None = None,
    out_dtype: Term = None,
) -> Decoded:
    data_layout, kernel_layout = data_layout or f"NC{letters}", kernel_layout or f"OI{letters}"
    _axes(letters, data_layout, x)
    widths = list(map(weight.size, _axes(letters, kernel_layout, weight)))
    definition = Convolution(
        **convolution_layouts(data_layout, kernel_layout, out_layout or data_layout, letters),
        window=_windows(widths, strides, padding, dilation),
        feature_group_count=groups,
        dtype=dtype_or(out_dtype, x),
    )
    return Decoded(definition, {} if out_layout in (None, "", data_layout) else NO_KERNEL)


def _transposed_convolution(
    letters: str,
    x: AbstractValue,
    weight: AbstractValue,
    strides: Ints = 1,
    padding: Ints = 0,
    output_padding: Ints = 0,
    dilation: Ints = 1,
    groups: int = 1,
    data_layout: str = "",
    kernel_layout: str = "",
    out_layout: str | None = None,
    out_dtype: Term = None,
) -> Decoded:
    layouts = data_layout, kernel_layout or f"IO{letters}", out_layout
    forward = convolution(
        letters, x, weight, strides, padding, dilation, groups, *layouts, out_dtype
    )
    definition = TransposedConvolution.bind(forward.definition.attributes())
    is_usual = set(filter(None, layouts)) <= {f"NC{letters}", f"IO{letters}"}
    extras = several(output_padding, len(letters))
    return Decoded(definition.with_output_padding(extras), {} if is_usual else NO_KERNEL)


def _in_layout(definition: OpDef, x: AbstractValue, layout: str, out_layout: str | None) -> Decoded:
    """An op that also changes the layout has neither a kernel nor a rule."""
    if out_layout in (None, "", layout):
        return Decoded(definition)
    (result,) = definition.result_types([x])
    sizes = map(result.size, _axes(out_layout or layout, layout, x))
    return Decoded(without_rule(x, sizes), NO_KERNEL)


def pool(
    letters: str,
    x: AbstractValue,
    pool_size: Ints = 1,
    strides: Ints = 1,
    padding: Ints = 0,
    dilation: Ints = 1,
    ceil_mode: Term = False,
    count_include_pad: Term = None,
    layout: str = "",
    out_layout: str | None = None,
) -> Decoded:
    layout, sizes = layout or f"NC{letters}", several(pool_size, len(letters))
    check_lengths(len(letters), pool_size=sizes)
    axes, windows = _axes(letters, layout, x), _windows(sizes, strides, padding, dilation)
    if ceil_mode:
        windows = tuple(map(ceil_padding, map(x.size, axes), windows))
    return _in_layout(Pool.of(x, dict(zip(axes, windows, strict=True))), x, layout, out_layout)


def _adaptive_pool(
    letters: str,
    x: AbstractValue,
    output_size: SizeOrSizes | None = None,
    layout: str = "",
    out_layout: str | None = None,
) -> Decoded:
    layout = layout or f"NC{letters}"
    axes = _axes(letters, layout, x)
    sizes = tuple(map(x.size, axes)) if output_size is None else several(output_size, len(axes))
    return _in_layout(AdaptivePool(dimensions=axes, sizes=sizes), x, layout, out_layout)


def resize(
    letters: str, x: AbstractValue, size: ShapeArgument, roi: Term = None, layout: str = ""
) -> Resample:
    sizes = several(given_shape(size) or (None,), len(letters))
    return Resample(dimensions=_axes(letters, layout or f"NC{letters}", x), sizes=sizes)


for _rank in (1, 2, 3):
    _letters = _SPATIAL[-_rank:]
    operator(f"nn.conv{_rank}d")(partial(convolution, _letters))
    operator(f"nn.conv{_rank}d_transpose")(partial(_transposed_convolution, _letters))
    operator(f"nn.max_pool{_rank}d nn.avg_pool{_rank}d")(partial(pool, _letters))
    operator(f"nn.adaptive_avg_pool{_rank}d")(partial(_adaptive_pool, _letters))
    operator(f"image.resize{_rank}d", data=1)(partial(resize, _letters))
