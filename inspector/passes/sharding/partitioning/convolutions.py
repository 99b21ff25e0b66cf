"""Partitions a convolution: as a product, once its windows and its groups are dealt with."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from inspector.graph.attributes import WindowDimension
from inspector.ops.families.windows import Convolution
from inspector.passes.sharding.partitioning.halos import exchange_halos
from inspector.passes.sharding.partitioning.products import Product, ProductPartitioner
from inspector.passes.sharding.partitioning.tensors import Label


def partition_convolution(op: Convolution, product: Product) -> Product:
    """Spatial dimensions are labelled by number, and the others by their roles."""
    is_depthwise = op.feature_group_count > 1 and product.rhs.buffer.shape[op.kernel_input_dim] == 1
    rows, features, filters = "batch", "features", "filters"
    image = {op.input_batch_dim: filters if op.batch_group_count > 1 else rows}
    image[op.input_feature_dim] = filters if is_depthwise else features
    roles = (
        (image, op.input_spatial_dims),
        ({op.kernel_input_dim: features, op.kernel_output_dim: filters}, op.kernel_spatial_dims),
        ({op.output_batch_dim: rows, op.output_feature_dim: filters}, op.output_spatial_dims),
    )
    labels: list[list[Label]] = [
        [named.get(dim) or spatial.index(dim) for dim in range(len(spatial) + 2)]
        for named, spatial in roles
    ]
    windows: dict[Label, WindowDimension] = {}
    for number, (dim, window) in enumerate(zip(op.kernel_spatial_dims, op.window, strict=True)):
        window = replace(window, size=product.rhs.buffer.shape[dim], reversed=False)
        if window == WindowDimension():
            labels[1][dim] = "unit", number
        else:
            windows[number] = window
    product = Product(*(replace(t, labels=tuple(x)) for t, x in zip(product, labels, strict=True)))
    partitioner = _ConvolutionPartitioner(product, windows)
    if op.feature_group_count > 1 and not is_depthwise:  # The partitioner has no way to split it.
        return partitioner.replicated(product)
    return partitioner.partition(product)


class _ConvolutionPartitioner(ProductPartitioner):
    def __init__(self, product: Product, windows: dict[Label, WindowDimension]) -> None:
        super().__init__(product, list(windows))
        self._windows = windows

    def replicated(self, product: Product) -> Product:
        return self._computed(product.lhs.replicated(), product.rhs.replicated(), product.out)

    def _last_resort(self, product: Product) -> Product:
        return self.replicated(product) if self._windows else super()._last_resort(product)

    def _attempts(self, product: Product, is_strict: bool) -> Iterator[Product]:
        lhs, rhs, _ = product
        is_spatial = any(tensor.shards(self._windows) > 1 for tensor in product)
        is_summed = min(lhs.shards(self.contracting), rhs.shards(self.contracting)) > 1
        if self.batch:
            if lhs.group.size in (lhs.shards(self.batch), rhs.shards(self.batch)):
                own = lhs if lhs.shards(self.batch) == lhs.group.size else rhs
                yield self._computed(lhs.like(own), rhs.like(own), product.out)
            yield from self._with_split_window(product)
            own = max(product, key=lambda tensor: tensor.shards(self.batch))
            if own.shards(self.batch) == 1:
                yield from self._with_split_output(product)
            yield from self._grouped_on_batch(product, is_strict)
            if not is_strict:
                groups = own.assuming(own.laid_out(own.only(self.batch)))
                yield self._computed(lhs.like(groups), rhs.like(groups), product.out)
            return
        if is_spatial and not is_summed:
            yield from self._with_split_window(product)
            yield from self._with_split_output(product)
        yield from super()._attempts(product, is_strict)

    def _with_split_window(self, product: Product) -> Iterator[Product]:
        """Both operands are split alike and the result is a sum, as for a kernel's gradient."""
        lhs, rhs, out = product
        larger = rhs if lhs.group_bytes < rhs.group_bytes else lhs
        if (
            1 in (lhs.tiles, rhs.tiles)
            or larger.shards([*self._windows, *self.contracting]) < larger.tiles
        ):
            return
        if any(window.size < larger.shards([x]) for x, window in self._windows.items()):
            return
        lhs, rhs = lhs.like(larger), rhs.like(larger)
        # Each position of the kernel reads as many of the image as the result has.
        windows = {
            label: replace(
                window,
                size=out.size(label),
                stride=window.window_dilation,
                window_dilation=window.stride,
            )
            for label, window in self._windows.items()
        }
        if with_halos := exchange_halos(lhs, windows, rhs):
            apart = tuple(("summed", x) if x in windows else x for x in out.labels)
            done = self._computed(with_halos, rhs, replace(out, labels=apart))
            yield done._replace(out=replace(done.out, labels=out.labels))

    def _with_split_output(self, product: Product) -> Iterator[Product]:
        """`PartitionConvolutionTiledOutput`: each device reads the image under its own output."""
        lhs, rhs, out = product
        if out.tiles > 1 and out.shards(["filters"]) == 1:
            with_halos = exchange_halos(lhs.like(out), self._windows, out)
            if with_halos:
                yield self._computed(with_halos, rhs.replicated(), out)
