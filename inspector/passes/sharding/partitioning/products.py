"""Partitions a matrix product, case by case as XLA's `PartitionDot` does."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple, Self

from inspector.passes.sharding.partitioning.reshard import avoiding, deal, shard_counts
from inspector.passes.sharding.partitioning.tensors import (
    AxesByLabel,
    Label,
    Move,
    PartitionedTensor,
    merged,
)
from inspector.sharding.mesh import AxisList, num_shards
from inspector.sharding.prefixes import has_prefix, prefix_avoiding
from inspector.sharding.sharding import DimAxes


class Product(NamedTuple):
    """A product's tensors. Until it is partitioned, `out` has the layout that is asked for."""

    lhs: PartitionedTensor
    rhs: PartitionedTensor
    out: PartitionedTensor

    def with_operand(self, side: int, tensor: PartitionedTensor) -> Self:
        return self._replace(rhs=tensor) if side else self._replace(lhs=tensor)

    def inside(self, axes: AxesByLabel) -> Product:
        return Product(*(tensor.inside(axes) for tensor in self))


class ProductPartitioner:
    """Groups the devices along dimensions on which the tensors agree, and recurses."""

    def __init__(self, product: Product, spatial: Sequence[Label] = ()) -> None:
        lhs, rhs, out = ([x for x in tensor.labels if x not in spatial] for tensor in product)
        self.batch = [label for label in out if label in lhs and label in rhs]
        self.contracting = [label for label in lhs if label in rhs and label not in out]
        self.free = [[x for x in out if x in own and x not in self.batch] for own in (lhs, rhs)]

    def partition(self, product: Product) -> Product:
        """The tensors, each with its moves."""
        for is_strict in (True, False):
            if found := next(self._attempts(product, is_strict), None):
                return found
        return self._last_resort(product)

    def _attempts(self, product: Product, is_strict: bool) -> Iterator[Product]:
        """Yield each way that works. A strict one groups only devices that already match."""
        yield from self._on_one_kind_of_dimension(product, may_reshard=False)
        yield from self._grouped_on_batch(product, is_strict)
        yield from self._grouped_on_free(product, is_strict)
        yield from self._grouped_on_contracting(product, is_strict)
        yield from self._on_one_kind_of_dimension(product, may_reshard=True)

    def _last_resort(self, product: Product) -> Product:
        lhs, rhs, out = product
        return self._computed(lhs.like(out), rhs.like(out), out)

    def _computed(
        self, lhs: PartitionedTensor, rhs: PartitionedTensor, out: PartitionedTensor
    ) -> Product:
        """Multiply operands that agree, add up any partial sums, and reshard the result."""
        whole: dict[Label, AxisList] = {}
        for operand in (lhs, rhs):
            whole |= {
                x: axes for x, axes in zip(operand.labels, operand.layout, strict=True) if axes
            }
        summed = tuple(chain(*(axes for x, axes in whole.items() if x not in out.labels)))
        inner = {label: axes for o in (lhs, rhs) for label, axes in o.by_label.items() if axes}
        result, made = out.assuming(out.laid_out(inner)), out.laid_out(whole)
        # The groups of a sum may each keep their own part of it. That part is summed first.
        mesh = out.group.mesh
        kept = mesh.unused_axes((*mesh.unused_axes(chain(*result.layout)), *chain(*made)))
        partial = replace(result, outer_dims=made, dims=out.laid_out({})).all_reduced(kept)
        moves = (*partial.moves, Move(None, kept, 0, made, result.layout)) if kept else ()
        rest = mesh.unused_axes((*mesh.unused_axes(summed), *kept))
        result = replace(result, moves=moves).all_reduced(rest)
        return Product(lhs, rhs, result.resharded(out.dims))

    def _recurse(self, outer: Product, inner: Product) -> Product:
        lhs, rhs, out = map(PartitionedTensor.outside, self.partition(inner), outer)
        return Product(lhs, rhs, out.resharded(outer.out.dims))

    def _on_one_kind_of_dimension(self, product: Product, may_reshard: bool) -> Iterator[Product]:
        """`PartitionBaseCase`: batch, contracting or free dimensions take all the devices."""
        (lhs, rhs, out), size = product, product.out.group.size
        if lhs.shards(self.batch) == size and lhs.only(self.batch) == rhs.only(self.batch):
            yield self._computed(lhs, rhs, out)
        kinds = [(lhs, self.batch), (rhs, self.batch), (lhs, self.free[0]), (rhs, self.free[1])]
        follows_output = any(
            out.shards(labels) == size and (may_reshard or out.only(labels) == own.only(labels))
            for own, labels in kinds
        )
        sums = [own for own in (rhs, lhs) if own.shards(self.contracting) == size]
        if len(sums) == 2 and (may_reshard or out.tiles in (1, size)):
            larger = rhs if lhs.group_bytes < rhs.group_bytes else lhs
            yield self._computed(lhs.like(larger), rhs.like(larger), out)
        if follows_output and (len(sums) < 2):
            yield self._computed(lhs.like(out), rhs.like(out), out)
        for own in sums if out.tiles == 1 and 1 in (lhs.tiles, rhs.tiles) else ():
            if own.group_bytes * out.buffer.bits > out.group_bytes * own.buffer.bits:
                yield self._computed(lhs.like(own), rhs.like(own), out)

    def _grouped_on_batch(self, product: Product, is_strict: bool) -> Iterator[Product]:
        (lhs, rhs, out), batch = product, self.batch
        if out.shards(batch) == 1 or out.shards(batch) not in (
            lhs.shards(batch),
            rhs.shards(batch),
        ):
            return
        left, right = lhs.only(batch), rhs.only(batch)
        are_alike = shard_counts(left.values()) == shard_counts(right.values())
        if left == right or (are_alike and not is_strict):
            model = lhs if lhs.tile_bytes > rhs.tile_bytes else rhs
            layouts = [tensor.aligned(model.only(batch), model) for tensor in product]
        else:
            model = out
            layouts = [self._with_batch_of_output(product, side) for side in (0, 1)] + [out.dims]
            if is_strict and any(
                own.tiles > 1 and dims != own.dims
                for own, dims in zip(product, layouts, strict=True)
            ):
                return
        if layouts[0] and layouts[1] and layouts[2]:
            moved = Product(
                lhs.resharded(layouts[0]), rhs.resharded(layouts[1]), out.assuming(layouts[2])
            )
            yield self._recurse(product, moved.inside(model.only(batch)))

    def _with_batch_of_output(self, product: Product, side: int) -> DimAxes | None:
        """An operand's layout with the output's batch axes, for which it may give up others."""
        own, other, out = product[side], product[1 - side], product.out
        wanted, free, contracting = out.only(self.batch), self.free[side], self.contracting
        ratio, remainder = divmod(out.shards(self.batch), own.shards(self.batch))
        if remainder:
            return None
        if num_shards(own.copies) % ratio == 0:
            return own.aligned(wanted, out)
        is_sum_shared = own.shards(contracting) == other.shards(contracting)
        for labels in (free, contracting) if is_sum_shared else (contracting, free):
            if own.shards(labels) == ratio:
                return own.assuming(own.without(labels)).aligned(wanted, out)
        return None

    def _grouped_on_free(self, product: Product, is_strict: bool) -> Iterator[Product]:
        side, labels = self._best_matching_side(product)
        own, out = product[side], product.out
        axes = out.only(labels)
        layout = own.aligned(axes, out) if labels else None
        if layout is None or (is_strict and layout != own.dims):
            return
        other = self._replicated_along(product, 1 - side, axes)
        moved = product.with_operand(side, own.resharded(layout)).with_operand(1 - side, other)
        yield self._recurse(product, moved.inside(axes))

    def _best_matching_side(self, product: Product) -> tuple[int, list[Label]]:
        """The operand whose free dimensions are split like the output's, and those dimensions."""
        counts = [
            [t.shards(self.free[side]) for t in (product[side], product.out)] for side in (0, 1)
        ]
        if matching := [side for side in (1, 0) if counts[side][0] == counts[side][1] > 1]:
            side = min(matching, key=lambda side: counts[side][0] * product[1 - side].tile_bytes)
            return side, self.free[side]
        for side in (0, 1):
            if min(counts[side]) > 1:
                own, out = product[side], product.out
                return side, [x for x in self.free[side] if own.shards([x]) == out.shards([x]) > 1]
        return 0, []

    def _replicated_along(
        self, product: Product, side: int, axes: AxesByLabel
    ) -> PartitionedTensor:
        """Give an operand copies along the axes of the other's free dimensions."""
        own, out = product[side], product.out
        if found := self._freed(product, side, own, axes):
            return found
        expected = merged(
            own.laid_out(out.by_label), own.laid_out(product[1 - side].only(self.contracting))
        )
        found = self._freed(product, side, own.resharded(expected), axes) if own.tiles > 1 else None
        return found or own.replicated()

    def _freed(
        self, product: Product, side: int, own: PartitionedTensor, axes: AxesByLabel
    ) -> PartitionedTensor | None:
        """`GetNonContractingPartitionGroupedShardingForOtherOperand`."""
        out, taken = product.out, tuple(chain(*axes.values()))
        group, count = own.group.within(taken), num_shards(taken)
        clashing = [x for x, has in own.by_label.items() if prefix_avoiding(has, taken) != has]
        if not clashing:
            return own
        if num_shards(own.copies) % count == 0:
            swapped = own.laid_out(own.by_label | {clashing[0]: own.copies})
            is_swap = len(clashing) == 1 and own.group.contains(own.axes(clashing), taken)
            layout = swapped if is_swap else avoiding(own.dims, group, out.without(axes))
            return None if layout is None else own.resharded(layout)
        inside = [x for x in clashing if own.group.contains(taken, own.axes([x]))]
        if own.shards(inside) * num_shards(a for a in own.copies if a in taken) == count:
            return own.resharded(own.without(inside))
        for labels in self._spare_dimensions(product, side, count):
            rest = avoiding(own.without(labels), group, out.without(axes))
            spare = deal(taken, shard_counts(own.only(labels).values()))
            if rest is not None and spare is not None:
                via = map(tuple.__add__, own.laid_out(dict(zip(labels, spare, strict=True))), rest)
                return own.resharded(tuple(via)).resharded(rest)
        return None

    def _spare_dimensions(self, product: Product, side: int, count: int) -> list[list[Label]]:
        """Dimensions with `count` shards that an operand can do without, the better first."""
        own, other, out = product[side], product[1 - side], product.out
        free, contracting, spare = self.free[side], self.contracting, []
        if own.shards(contracting) == count and own.shards(free) == out.shards(free):
            spare.append(contracting)
        if own.shards(free) == count and own.shards(contracting) == other.shards(contracting):
            spare.insert(0 if own.tile_bytes > out.tile_bytes else 1, free)
        return spare

    def _grouped_on_contracting(self, product: Product, is_strict: bool) -> Iterator[Product]:
        (lhs, rhs, out), labels = product, self.contracting
        alike = [label for label in labels if lhs.shards([label]) == rhs.shards([label]) > 1]
        is_whole = lhs.shards(labels) == rhs.shards(labels) > 1
        for chosen in filter(None, [labels, alike] if is_whole else [alike]):
            side = 1 if lhs.tile_bytes > rhs.tile_bytes else 0
            own, model = product[side], product[1 - side]
            axes = model.only(chosen)
            layout = own.aligned(axes, model)
            if layout is None or (is_strict and layout != own.dims):
                continue
            moved = product.with_operand(side, own.resharded(layout)).inside(axes)
            yield self._recurse(product, moved._replace(out=self._summed_into(moved, out, axes)))

    def _summed_into(
        self, inner: Product, out: PartitionedTensor, axes: AxesByLabel
    ) -> PartitionedTensor:
        """The output inside a group of the sum, which may split dimensions that are then sliced.

        See `GetDotGroupPartitionContractingOutputShardings`.
        """
        summed, group = tuple(chain(*axes.values())), inner.out.group
        count, split = num_shards(summed), [own for own in inner[:2] if own.tiles > 1]
        if num_shards(out.copies) % count and len(split) == 1:
            coarse = out.laid_out(split[0].by_label)
            out = out.assuming(coarse) if all(map(has_prefix, out.dims, coarse)) else out
        model = inner.lhs.dims
        options: list[list[Label]] = [[]] if num_shards(out.copies) % count == 0 else []
        inside = [x for x, has in out.by_label.items() if has and out.group.contains(summed, has)]
        if out.shards(inside) * num_shards(a for a in out.copies if a in summed) == count:
            options.append(inside)
        options += [x for x in (*self.free, self.batch) if out.shards(x) == count]
        for labels in options:
            own = out.only(labels)
            sliced = (
                tuple(own.values())
                if labels is inside
                else deal(summed, shard_counts(own.values()))
            )
            rest = avoiding(out.without(labels), group, model)
            if sliced is not None and rest is not None:
                kept = dict(zip(own, sliced, strict=True))
                laid = out.assuming(tuple(map(tuple.__add__, out.laid_out(kept), rest)))
                return replace(laid.inside(kept), group=group)
        return out.assuming(out.laid_out({})).inside(axes)
