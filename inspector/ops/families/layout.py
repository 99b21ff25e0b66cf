"""Ops that rearrange or repeat all the elements of one tensor."""

import math
from collections.abc import Sequence
from typing import Self

from inspector.graph import dims
from inspector.graph.dims import Dim, Size, divide_exactly, product, provably_differ
from inspector.graph.types import Shape
from inspector.ops.definition import Axes, FusionPattern, OpDef, Results, Trait
from inspector.ops.errors import InvalidOpError, MismatchError, NotUnderstoodError
from inspector.ops.factors.builder import Place, RuleBuilder
from inspector.ops.factors.rule import FactorType, Mark
from inspector.ops.shapes import (
    broadcast_shapes,
    check_divides,
    check_lengths,
    inserted,
    replaced,
    without,
)
from inspector.ops.values import UNKNOWN_VALUE, AbstractValue, Element, Index, small_shape

WILDCARD = -1
"""In a reshape's target, the size that makes the counts of elements agree."""


class Broadcast(OpDef, kind="broadcast"):
    traits = Trait.MOVES_DATA
    pattern = FusionPattern.BROADCAST

    dimensions: Axes
    """The result's axis for each of the operand's."""
    target_shape: Shape | None = None
    """The shape that the operand is broadcast against, as in numpy."""

    @classmethod
    def to(cls, x: AbstractValue, target: Shape) -> Self:
        rank = max(x.rank, len(target))
        return cls(dimensions=tuple(range(rank - x.rank, rank)), target_shape=target)

    def infer(self, x: AbstractValue) -> Results:
        check_lengths(x.rank, dimensions=self.dimensions)
        return x.with_shape(
            None if self.target_shape is None else broadcast_shapes(x.dims, self.target_shape)
        )

    def element(self, index: Index, x: AbstractValue) -> Element:
        return x.at([index[axis] for axis in self.dimensions])

    def factors(self, op: RuleBuilder) -> None:
        if len(set(self.dimensions)) < len(self.dimensions):
            raise MismatchError(f"{list(self.dimensions)} names an axis twice")
        for dim, target in enumerate(self.dimensions):
            op.broadcasting([(0, dim)], (op.result, target))
        op.rest(op.results, None)


class Transpose(OpDef, kind="transpose"):
    traits = Trait.MOVES_DATA
    pattern = FusionPattern.INJECTIVE

    dimensions: Axes
    """The operand's axis for each of the result's."""

    def infer(self, x: AbstractValue) -> Results:
        check_lengths(x.rank, dimensions=self.dimensions)
        x.check_axes(self.dimensions)
        return x.with_shape(map(x.size, self.dimensions))

    def element(self, index: Index, x: AbstractValue) -> Element:
        return x.at([index[self.dimensions.index(axis)] for axis in range(x.rank)])

    def factors(self, op: RuleBuilder) -> None:
        for target, dim in enumerate(self.dimensions):
            op.factor((0, dim), (op.result, target))


class Reverse(OpDef, kind="reverse"):
    pattern = FusionPattern.INJECTIVE
    dimensions: Axes

    def infer(self, x: AbstractValue) -> Results:
        x.check_axes(self.dimensions)
        return x

    def factors(self, op: RuleBuilder) -> None:
        op.marked_type = FactorType.PERMUTATION
        op.aligned([0, op.result], dict.fromkeys(self.dimensions, Mark.MIXED))


class Reshape(OpDef, kind="reshape"):
    traits = Trait.MOVES_DATA | Trait.KEEPS_ORDER | Trait.VIEW
    pattern = FusionPattern.INJECTIVE

    target_shape: Shape | None = None
    """As written, perhaps with one `WILDCARD`."""
    copies_zero: bool = False
    """A 0 in the target stands for the operand's size on the same axis."""

    def sizes(self, x: AbstractValue) -> Shape:
        """The target, with its zeros copied."""
        zeros = [
            a for a, size in enumerate(self.target_shape or ()) if size == 0 and self.copies_zero
        ]
        copied = {axis: None if x.shape is None else x.size(axis) for axis in zeros}
        return replaced(self.target_shape or (), copied)

    def infer(self, x: AbstractValue) -> Results:
        if self.target_shape is None:
            return x.with_shape(None)
        sizes = self.sizes(x)
        if sizes.count(WILDCARD) > 1 or any(isinstance(s, int) and s < WILDCARD for s in sizes):
            raise MismatchError(f"{list(sizes)} is not a shape")
        count = None if x.shape is None else product(x.shape)
        inferred = dims.divide_down(count, product(size for size in sizes if size != WILDCARD))
        return x.with_shape(inferred if size == WILDCARD else size for size in sizes)

    def fold(self, result: AbstractValue, operands: Sequence[AbstractValue]) -> AbstractValue:
        elements, shape = operands[0].elements, small_shape(result.shape)
        fits = elements is not None and shape is not None and math.prod(shape) == len(elements)
        return result._replace(elements=elements) if fits else result

    def factors(self, op: RuleBuilder) -> None:
        before, after = product(op.shapes[0]), product(op.shapes[op.result])
        if provably_differ(before, after):
            raise MismatchError(f"the operand has {before} elements, but the result has {after}")
        op.keeps_order = True
        _regroup(op, range(op.rank(0)), range(op.rank(op.result)))


class Squeeze(Reshape, kind="squeeze"):
    """Drops axes of size 1."""

    pattern = FusionPattern.BROADCAST
    dimensions: Axes
    squeezes_any: bool = False
    """The op names no axes, so which it drops depends on the operand's sizes."""

    @classmethod
    def of(cls, x: AbstractValue, axes: Axes | None) -> Self:
        if axes is not None:
            return cls(dimensions=axes)
        if None in x.dims:
            raise NotUnderstoodError("which axes have size 1 is only known at run time")
        ones = tuple(axis for axis, size in enumerate(x.dims) if size == 1)
        return cls(dimensions=ones, squeezes_any=True)

    def infer(self, x: AbstractValue) -> Results:
        x.check_axes(self.dimensions)
        return x.with_shape(without(x.dims, self.dimensions))


class ExpandDims(Reshape, kind="expand_dims"):
    """Adds axes of size 1, at these `dimensions` of the result."""

    pattern = FusionPattern.BROADCAST
    dimensions: Axes

    def infer(self, x: AbstractValue) -> Results:
        shape = x.dims
        for axis in sorted(self.dimensions):
            shape = inserted(shape, axis, 1)
        x.with_shape(shape).check_axes(self.dimensions)
        return x.with_shape(shape)


class Bitcast(OpDef, kind="bitcast"):
    """A reshape of the elements in the order in which they lie in memory."""

    traits = Trait.MOVES_DATA | Trait.VIEW
    pattern = FusionPattern.INJECTIVE

    operand_order: Axes
    result_order: Axes
    """The two layouts, minor to major."""

    def infer(self, x: AbstractValue) -> Results:
        return UNKNOWN_VALUE

    def factors(self, op: RuleBuilder) -> None:
        before, after = self.operand_order[::-1], self.result_order[::-1]
        if product(op.shapes[0]) == product(op.shapes[op.result]):
            op.keeps_order = list(before) == sorted(before) and list(after) == sorted(after)
            _regroup(op, before, after)


class Tile(OpDef, kind="tile"):
    """Lays whole copies of the operand end to end, `repeats` along each axis."""

    pattern = FusionPattern.INJECTIVE
    repeats: Shape

    def infer(self, x: AbstractValue) -> Results:
        check_lengths(x.rank, repeats=self.repeats)
        return x.with_shape(map(dims.multiply, x.dims, self.repeats))

    def factors(self, op: RuleBuilder) -> None:
        repeated = (axis for axis, count in enumerate(self.repeats) if count != 1)
        op.aligned([0, op.result], dict.fromkeys(repeated, Mark.RESIZED))


class Repeat(Tile, kind="repeat"):
    """Repeats each element where it is, as `repeat_interleave` does."""


def tile(x: AbstractValue, repeats: Shape) -> Tile | Broadcast:
    """Tiling only axes of size 1 is a broadcast."""
    check_lengths(x.rank, repeats=repeats)
    is_broadcast = all(1 in pair for pair in zip(x.dims, repeats, strict=True))
    return Broadcast.to(x, repeats) if is_broadcast else Tile(repeats=repeats)


class DepthToSpace(OpDef, kind="depth_to_space"):
    """Moves blocks of channels into the spatial axes, or back if it `is_inverse`."""

    traits = Trait.NO_ARITHMETIC
    block: int
    channel_dim: int
    spatial_dims: Axes
    is_inverse: bool = False

    def infer(self, x: AbstractValue) -> Results:
        x.check_axes([self.channel_dim, *self.spatial_dims])
        if self.block < 1:
            raise InvalidOpError(f"the block size is {self.block}")
        blocks = dict.fromkeys(self.spatial_dims, self.block)
        blocks[self.channel_dim] = self.block ** len(self.spatial_dims)
        sizes = {}
        for axis, block in blocks.items():
            shrinks = (axis == self.channel_dim) != self.is_inverse
            if shrinks:
                check_divides(block, x.size(axis), f"the size of axis {axis}")
            sizes[axis] = (dims.divide_down if shrinks else dims.multiply)(x.size(axis), block)
        return x.with_shape(replaced(x.dims, sizes))

    def factors(self, op: RuleBuilder) -> None:
        moved = (self.channel_dim, *self.spatial_dims)
        op.aligned([0, op.result], dict.fromkeys(moved, Mark.MIXED))


class SpaceToBatch(OpDef, kind="space_to_batch"):
    """Moves each place in a block of the spatial axes to a copy of the first axis, or back.

    It is how TensorFlow dilates a convolution. The copies lie end to end.
    """

    traits = Trait.NO_ARITHMETIC
    pattern = FusionPattern.INJECTIVE
    blocks: Shape
    """For the axes from 1 on."""
    margins: Shape
    """What is added to each of those axes before, or cropped from it after the inverse."""
    is_inverse: bool = False

    def infer(self, x: AbstractValue) -> Results:
        rows, *sides = x.check_rank(1 + len(self.blocks), at_least=True)
        triples = zip(sides, self.blocks, self.margins, strict=False)
        if self.is_inverse:
            rows = dims.divide_down(rows, product(self.blocks))
            moved = [dims.subtract(dims.multiply(s, block), crop) for s, block, crop in triples]
        else:
            rows = dims.multiply(rows, product(self.blocks))
            moved = [dims.divide_down(dims.add(s, pad), block) for s, block, pad in triples]
        return x.with_shape((rows, *moved, *sides[len(moved) :]))

    def factors(self, op: RuleBuilder) -> None:
        whole, copied = (op.result, 0) if self.is_inverse else (0, op.result)
        op.part(product(self.blocks), (copied, 0), mark=Mark.MIXED)
        op.part(op.size((whole, 0)), (whole, 0), (copied, 0))
        for dim in range(1, op.rank(0)):
            mark = Mark.MIXED if dim <= len(self.blocks) else None
            op.factor((0, dim), (op.result, dim), mark=mark)


class _Cursor:
    """Consumes the dimensions on one side of a reshape, major first."""

    def __init__(self, op: RuleBuilder, tensor: int, order: Sequence[int]) -> None:
        self._op = op
        self._places = [(tensor, dim) for dim in order if op.size((tensor, dim)) != 1]
        for place in {(tensor, dim) for dim in order}.difference(self._places):
            op.unit(place)
        self.left: Dim = op.size(self.place) if self._places else 1

    def __bool__(self) -> bool:
        return bool(self._places)

    @property
    def place(self) -> Place:
        return self._places[0]

    def consume(self, size: Dim) -> None:
        self.left = 1 if size == self.left else divide_exactly(self.left, size)
        if self.left == 1:
            del self._places[0]
            self.left = self._op.size(self.place) if self._places else 1


def _regroup(op: RuleBuilder, before: Sequence[int], after: Sequence[int]) -> None:
    """Share what the two sides' sizes have in common. Elsewhere each has factors of its own."""
    operand, result = _Cursor(op, 0, before), _Cursor(op, op.result, after)
    while operand and result and (common := _common_size(operand.left, result.left)):
        if common != 1:
            op.part(common, operand.place, result.place)
            operand.consume(common)
            result.consume(common)
            continue
        consumed = {operand: 1, result: 1}
        while side := min(consumed, key=consumed.__getitem__):
            if not isinstance(size := side.left, int):
                break
            op.part(size, side.place, mark=Mark.BLOCKED)
            side.consume(size)
            consumed[side] *= size
            if consumed[operand] == consumed[result]:
                break
        if consumed[operand] != consumed[result]:
            break
    for side in (operand, result):
        while side:
            op.part(side.left, side.place, mark=Mark.BLOCKED)
            side.consume(side.left)


def _common_size(a: Dim, b: Dim) -> Size | None:
    if isinstance(a, int) and isinstance(b, int):
        return math.gcd(a, b) if a and b else None
    if isinstance(a, Size) and divide_exactly(b, a) is not None:
        return a
    return b if isinstance(b, Size) and divide_exactly(a, b) is not None else None
