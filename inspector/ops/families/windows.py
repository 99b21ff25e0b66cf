"""Ops that slide a window over some axes: convolutions, pooling and resampling."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

from inspector.graph import dims
from inspector.graph.attributes import WindowDimension
from inspector.graph.dims import Dim, provably_differ
from inspector.graph.types import Shape
from inspector.ops.definition import Axes, BodySignature, FusionPattern, OpDef, Results, Trait
from inspector.ops.errors import InvalidOpError, MismatchError
from inspector.ops.factors.builder import Place, RuleBuilder
from inspector.ops.factors.rule import FactorType, Mark
from inspector.ops.families.contractions import Contraction
from inspector.ops.families.reductions import reduced_inputs
from inspector.ops.flops import Flops, OpShapes, multiply_adds, per_element
from inspector.ops.shapes import check_divides, check_lengths, replaced, unify_shapes, without
from inspector.ops.values import AbstractValue

Windows = tuple[WindowDimension, ...]


def window_output_size(size: Dim, window: WindowDimension, width: Dim = None) -> Dim:
    """How many windows fit along an axis. `width` is the window's size, if that is symbolic."""
    if min(window.stride, window.base_dilation, window.window_dilation) < 1:
        raise InvalidOpError("a stride or a dilation is below 1")
    if window.size < 0:
        raise InvalidOpError(f"a window has size {window.size}")
    padded = dims.add(_dilated(size, window.base_dilation), window.low + window.high)
    room = dims.subtract(padded, _dilated(width or window.size, window.window_dilation))
    count = dims.add(dims.divide_down(room, window.stride), 1)
    return max(count, 0) if isinstance(count, int) else count


def _dilated(size: Dim, dilation: int) -> Dim:
    return size and dims.add(dims.multiply(dims.subtract(size, 1), dilation), 1)


def sliding_windows(
    sizes: Sequence[Dim], strides: Sequence[int], padding: Sequence[int], dilations: Sequence[int]
) -> Windows:
    """From a framework's attributes. `padding` has all the lows, then all the highs."""
    count = len(sizes)
    check_lengths(count, strides=strides, dilations=dilations)
    check_lengths(2 * count, padding=padding)
    if min((*strides, *dilations), default=1) < 1:
        raise InvalidOpError("a stride or a dilation is below 1")
    rows = zip(sizes, strides, padding[:count], padding[count:], dilations, strict=True)
    return tuple(
        WindowDimension(size if isinstance(size, int) else 1, stride, low, high, 1, dilation)
        for size, stride, low, high, dilation in rows
    )


def same_padding(size: Dim, window: WindowDimension) -> WindowDimension:
    """The window, padded so that it gives `ceil(size / stride)` results."""
    overlap = (size - 1) % window.stride if isinstance(size, int) else 0
    total = max((window.size - 1) * window.window_dilation - overlap, 0)
    return replace(window, low=total // 2, high=total - total // 2)


def ceil_padding(size: Dim, window: WindowDimension) -> WindowDimension:
    """The window, padded so that a last, partial one counts unless it starts in the padding."""
    padded = replace(window, high=window.high + window.stride - 1)
    count = window_output_size(size, padded)
    if isinstance(size, int) and isinstance(count, int):
        last = min(count - 1, (size + window.low - 1) // window.stride) * window.stride
        reach = (window.size - 1) * window.window_dilation + 1
        return replace(window, high=last + reach - size - window.low)
    return padded


def convolution_layouts(image: str, kernel: str, output: str, order: str = "") -> dict[str, Any]:
    """The dimension numbers that layouts such as `NCHW`, `OIHW` and `NCHW` stand for.

    `order` has the spatial letters in the order of the windows. By default that is the image's.
    """
    spatial = order or [letter for letter in image if letter not in "NC"]
    wanted = (sorted([*pair, *spatial]) for pair in ("NC", "OI", "NC"))
    if list(map(sorted, (image, kernel, output))) != list(wanted):
        raise MismatchError("the layouts of the image, the kernel and the result do not match")
    return {
        "input_batch_dim": image.index("N"),
        "input_feature_dim": image.index("C"),
        "input_spatial_dims": tuple(map(image.index, spatial)),
        "kernel_input_dim": kernel.index("I"),
        "kernel_output_dim": kernel.index("O"),
        "kernel_spatial_dims": tuple(map(kernel.index, spatial)),
        "output_batch_dim": output.index("N"),
        "output_feature_dim": output.index("C"),
        "output_spatial_dims": tuple(map(output.index, spatial)),
    }


def framework_layouts(rank: int, kernel: str, channels_last: bool = False) -> dict[str, Any]:
    """The dimension numbers for a kernel such as `OI*`, in which `*` is the spatial axes."""
    spatial = "".join(chr(ord("a") + axis) for axis in range(rank - 2))
    image = f"N{spatial}C" if channels_last else f"NC{spatial}"
    return convolution_layouts(image, kernel.replace("*", spatial), image)


def dimension_labels(image: str, kernel: str, output: str) -> dict[str, Any]:
    """The dimension numbers that XLA's labels, such as `b01f`, `01io` and `b01f`, stand for."""
    letters = str.maketrans("bfio", "NCIO")
    image, kernel, output = (labels.translate(letters) for labels in (image, kernel, output))
    return convolution_layouts(image, kernel, output, "0123456789"[: len(image) - 2])


class Convolution(Contraction, kind="convolution"):
    input_batch_dim: int
    input_feature_dim: int
    input_spatial_dims: Axes
    kernel_input_dim: int
    kernel_output_dim: int
    kernel_spatial_dims: Axes
    output_batch_dim: int
    output_feature_dim: int
    output_spatial_dims: Axes
    window: Windows
    """One for each spatial axis."""
    feature_group_count: int = 1
    batch_group_count: int = 1
    has_dynamic_padding: bool = False

    def infer(
        self, image: AbstractValue, kernel: AbstractValue, bias: AbstractValue | None = None
    ) -> Results:
        self.check_operands(image, kernel, self.feature_group_count)
        filters = kernel.size(self.kernel_output_dim)
        groups = self.feature_group_count * self.batch_group_count
        check_divides(groups, filters, "the count of output channels")
        sides = (
            None
            if self.has_dynamic_padding or kernel.size(width) is None
            else window_output_size(image.size(side), window, kernel.size(width))
            for side, width, window in self._spatial()
        )
        rows = dims.divide_down(image.size(self.input_batch_dim), self.batch_group_count)
        return self._output(image, bias, rows, filters, list(sides))

    def check_operands(self, image: AbstractValue, kernel: AbstractValue, groups: int) -> None:
        """The image has `groups` times as many channels as the kernel's input axis."""
        for x, axes in (
            (image, (self.input_batch_dim, self.input_feature_dim, *self.input_spatial_dims)),
            (kernel, (self.kernel_input_dim, self.kernel_output_dim, *self.kernel_spatial_dims)),
            (image, (self.output_batch_dim, self.output_feature_dim, *self.output_spatial_dims)),
        ):
            x.check_rank(len(axes))
            x.check_axes(axes)
            check_lengths(len(axes) - 2, window=self.window)
        if min(self.feature_group_count, self.batch_group_count) < 1:
            raise InvalidOpError("a group count is below 1")
        channels = image.size(self.input_feature_dim)
        wanted = dims.multiply(kernel.size(self.kernel_input_dim), groups)
        if provably_differ(channels, wanted):
            raise MismatchError(f"the image has {channels} channels, but the kernel takes {wanted}")
        for _, axis, window in self._spatial():
            if provably_differ(width := kernel.size(axis), window.size):
                raise MismatchError(f"the window has size {window.size}, but the kernel {width}")

    def _spatial(self) -> list[tuple[int, int, WindowDimension]]:
        return list(
            zip(self.input_spatial_dims, self.kernel_spatial_dims, self.window, strict=True)
        )

    def _output(
        self,
        image: AbstractValue,
        bias: AbstractValue | None,
        rows: Dim,
        channels: Dim,
        sides: Sequence[Dim],
    ) -> AbstractValue:
        if bias and bias.shape and bias.rank == 1 and provably_differ(bias.size(0), channels):
            raise MismatchError(f"the result has {channels} channels, but the bias {bias.size(0)}")
        sizes = {self.output_batch_dim: rows, self.output_feature_dim: channels}
        sizes.update(zip(self.output_spatial_dims, sides, strict=True))
        return image.with_shape(replaced(image.dims, sizes))

    def factors(self, op: RuleBuilder) -> None:
        self.convolve(op, [op.result], [t for t in op.operands[2:] if op.rank(t) == 1])

    def flops(self, op: OpShapes) -> Flops:
        return self.products(op.results[0], op.operands[1])

    def products(self, output: Shape, kernel: Shape) -> Flops:
        """Each output element reads one filter, but for the holes that dilate the image."""
        filter_ = without(kernel, [self.kernel_output_dim])
        holes = math.prod(window.base_dilation for window in self.window)
        return multiply_adds(dims.divide_up(dims.product((*output, *filter_)), holes))

    def convolve(self, op: RuleBuilder, outputs: Sequence[int], biases: Sequence[int] = ()) -> None:
        """`outputs` are the result and any addends of its shape."""

        def of_outputs(dim: int) -> list[Place]:
            return [(tensor, dim) for tensor in outputs]

        image_batch, image_feature = (0, self.input_batch_dim), (0, self.input_feature_dim)
        kernel_input, kernel_output = (1, self.kernel_input_dim), (1, self.kernel_output_dim)
        batches = of_outputs(self.output_batch_dim)
        features = [*of_outputs(self.output_feature_dim), *((bias, 0) for bias in biases)]
        op.marked_type = FactorType.PERMUTATION

        if self.batch_group_count > 1:
            op.part(self.batch_group_count, image_batch, kernel_output, *features)
            op.part(op.size(batches[0]), image_batch, *batches)
        else:
            op.factor(image_batch, *batches)
        for (side, width, window), target in zip(
            self._spatial(), self.output_spatial_dims, strict=True
        ):
            _slide(op, window, (0, side), (1, width), of_outputs(target))
        if self.feature_group_count > 1:
            op.part(self.feature_group_count, image_feature, kernel_output, *features)
        op.part(op.size(kernel_input), image_feature, kernel_input, mark=Mark.REDUCED)
        groups = self.batch_group_count * self.feature_group_count
        op.part(dims.divide_exactly(op.size(kernel_output), groups), kernel_output, *features)


def _slide(
    op: RuleBuilder, window: WindowDimension, image: Place, kernel: Place, outputs: list[Place]
) -> None:
    """The image's axis has two factors, the windows and the places in one, the larger first."""
    width, count, remaining = op.size(kernel), op.size(outputs[0]), op.size(image)
    if width == 1 and count == remaining and replace(window, reversed=False) == WindowDimension():
        op.factor(image, *outputs)
        op.factor(kernel, mark=Mark.REDUCED)
        return
    op.halos[image[1]] = replace(window, size=width if isinstance(width, int) else 0)
    parts = [(count, outputs, Mark.MIXED), (width, [kernel], Mark.REDUCED)]
    if isinstance(width, int) and isinstance(count, int) and width > count:
        parts.reverse()
    for index, (size, places, mark) in enumerate(parts):
        if isinstance(size, int) and isinstance(remaining, int):
            size = max(min(size, remaining), 1)
            remaining //= size
        op.part(size, *([image] if index == 0 or size != 1 else []), *places, mark=mark)


class TransposedConvolution(Convolution, kind="transposed_convolution"):
    """The gradient of a convolution. The windows' padding is cropped from the result."""

    output_sizes: Shape | None = None
    """The result's spatial sizes, where the op states them."""
    stated_shape: Shape | None = None
    """What its last operand holds, if that is the result's whole shape."""

    def with_output_padding(self, extras: Sequence[int]) -> Self:
        """With this many more positions at the end of each spatial axis."""
        extras = extras or [0] * len(self.window)
        check_lengths(len(self.window), output_padding=extras)
        pairs = zip(self.window, extras, strict=True)
        return self.replace(window=tuple(replace(w, high=w.high - extra) for w, extra in pairs))

    def infer(
        self, image: AbstractValue, kernel: AbstractValue, bias: AbstractValue | None = None
    ) -> Results:
        self.check_operands(image, kernel, 1)
        sides = self.output_sizes or [
            dims.total(
                [
                    _dilated(image.size(side), window.stride),
                    _dilated(kernel.size(width), window.window_dilation),
                    -1 - window.low - window.high,
                ]
            )
            for side, width, window in self._spatial()
        ]
        check_lengths(len(self.window), output_sizes=sides)
        channels = dims.multiply(kernel.size(self.kernel_output_dim), self.feature_group_count)
        return self._output(image, bias, image.size(self.input_batch_dim), channels, sides)

    def factors(self, op: RuleBuilder) -> None:
        op.factor((0, self.input_batch_dim), (op.result, self.output_batch_dim))
        op.rest(op.tensors, Mark.MIXED)

    def flops(self, op: OpShapes) -> Flops:
        return multiply_adds(*op.operands[0], *without(op.operands[1], [self.kernel_input_dim]))


class Windowed(OpDef):
    """The base of the ops that combine the elements in each window. Every axis has one."""

    pattern = FusionPattern.OUT_ELEMENTWISE_FUSABLE
    window: Windows

    def _output_shape(self, x: AbstractValue) -> Shape:
        check_lengths(x.rank, window=self.window)
        return tuple(map(window_output_size, x.dims, self.window))

    def flops(self, op: OpShapes) -> Flops:
        return per_element(op.results[0], math.prod(window.size for window in self.window))

    def _slide_over(self, op: RuleBuilder, tensors: Sequence[int]) -> None:
        op.marked_type = FactorType.PERMUTATION
        op.halos = {
            dim: window
            for dim, window in enumerate(self.window)
            if window != WindowDimension(window_dilation=window.window_dilation)
        }
        marks = {dim: Mark.MIXED if w.size > 1 else Mark.RESIZED for dim, w in op.halos.items()}
        op.aligned(tensors, marks)


class ReduceWindow(Windowed, kind="reduce_window"):
    """Its operands are the inputs, then an initial value for each."""

    traits = Trait.SCALAR_BODY

    def infer(self, *operands: AbstractValue) -> Results:
        return [x.with_shape(self._output_shape(x)) for x in reduced_inputs(operands)]

    def body_signatures(self, *operands: AbstractValue) -> Sequence[BodySignature]:
        return [BodySignature.combining(reduced_inputs(operands))]

    def factors(self, op: RuleBuilder) -> None:
        self._slide_over(op, [*op.operands[: len(op.results)], *op.results])


class Pool(Windowed, kind="pool"):
    """A framework's pooling. A second result says where in its own image each maximum was."""

    @classmethod
    def of(cls, x: AbstractValue, windows: Mapping[int, WindowDimension]) -> Self:
        """From the windows of the pooled axes."""
        return cls(window=tuple(windows.get(axis, WindowDimension()) for axis in range(x.rank)))

    def infer(self, x: AbstractValue) -> Results:
        return x.with_shape(self._output_shape(x))

    def factors(self, op: RuleBuilder) -> None:
        self._slide_over(op, [0, *op.results])


class SelectAndScatter(Windowed, kind="select_and_scatter"):
    traits = Trait.SCALAR_BODY
    pattern = FusionPattern.OPAQUE

    def infer(self, x: AbstractValue, source: AbstractValue, initial: AbstractValue) -> Results:
        reduced_inputs([source, initial])
        unify_shapes([self._output_shape(x), source.dims])
        return x.with_dtype(source.dtype)

    def body_signatures(self, *operands: AbstractValue) -> Sequence[BodySignature]:
        return BodySignature.comparing(operands[:1]), BodySignature.combining(operands[1:2])

    def factors(self, op: RuleBuilder) -> None:
        self._slide_over(op, [0, 1, op.result])

    def flops(self, op: OpShapes) -> Flops:
        return per_element(op.operands[1], math.prod(window.size for window in self.window))


class Resample(OpDef, kind="resample"):
    """Resizes an image, so that its `dimensions` have these `sizes`."""

    pattern = FusionPattern.INJECTIVE
    dimensions: Axes
    sizes: Shape
    given_sizes: tuple[tuple[int, Dim], ...] = ()
    """Each axis and size that its last operand gives, if that does not give scales."""

    def infer(self, x: AbstractValue) -> Results:
        x.check_axes(self.dimensions)
        check_lengths(len(self.dimensions), sizes=self.sizes)
        return x.with_shape(replaced(x.dims, dict(zip(self.dimensions, self.sizes, strict=True))))

    def factors(self, op: RuleBuilder) -> None:
        op.aligned([0, *op.results], dict.fromkeys(self.dimensions, Mark.MIXED))

    def flops(self, op: OpShapes) -> Flops:
        return per_element(op.results[0])


class AdaptivePool(Resample, kind="adaptive_pool"):
    """Pools with whatever windows give its `dimensions` these `sizes`."""

    pattern = FusionPattern.OUT_ELEMENTWISE_FUSABLE

    def flops(self, op: OpShapes) -> Flops:
        return per_element(op.operands[0])


class SamplingGrid(OpDef, kind="affine_grid"):
    """Makes a grid of coordinates from each of a batch of affine matrices."""

    target_shape: Shape
    """The shape of the images that the grids will sample."""

    def infer(self, matrices: AbstractValue) -> Results:
        sides = self.target_shape[2:]
        return matrices.with_shape((matrices.size(0), *sides, len(sides)))

    def factors(self, op: RuleBuilder) -> None:
        op.stacked([0, op.result], 1)

    def flops(self, op: OpShapes) -> Flops:
        return per_element(op.results[0], dims.multiply(op.operands[0][-1], 2))
