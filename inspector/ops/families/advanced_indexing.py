"""Indexing by several arrays at once, as NumPy's `x[:, rows, columns]` does."""

from collections.abc import Sequence

from inspector.graph.types import Shape, element_kind
from inspector.ops.definition import Axes, Results, Trait
from inspector.ops.errors import MismatchError
from inspector.ops.factors.builder import Place, RuleBuilder
from inspector.ops.factors.rule import FactorType, Mark
from inspector.ops.families.indexing import IndexedAxis, Lookup
from inspector.ops.shapes import broadcast_shapes, check_lengths, without
from inspector.ops.values import AbstractValue


class AdvancedIndexing(Lookup):
    """The base of the ops whose operands after the first are arrays of indices, or boolean masks.

    The *selection* is `x[indices]`. The indices broadcast together, and their axes replace those
    that they index if these are adjacent, and otherwise come first. A mask indexes as many axes as
    it has, and counts as a vector of as many indices as it has true elements.
    """

    dimensions: Axes
    """For each array of indices, the first axis of operand 0 that it indexes."""
    masks: Axes = ()
    """The positions among those arrays of the ones that are masks."""

    @staticmethod
    def masks_among(indices: Sequence[AbstractValue]) -> Axes:
        return tuple(i for i, x in enumerate(indices) if element_kind(x.dtype) == "boolean")

    def indexed_axes(self, shapes: Sequence[Shape]) -> list[IndexedAxis]:
        arrays = () if self.masks else enumerate(self.dimensions, 1)
        return [IndexedAxis(axis, operand) for operand, axis in arrays]

    def _indexed_axes(self, ranks: Sequence[int]) -> list[int]:
        """`ranks` are those of the arrays of indices."""
        widths = (rank if i in self.masks else 1 for i, rank in enumerate(ranks))
        spans = zip(self.dimensions, widths, strict=True)
        return [axis for first, width in spans for axis in range(first, first + width)]

    @staticmethod
    def _first_index_axis(indexed: Sequence[int]) -> int:
        """Where the selection has the axes of the indices."""
        return indexed[0] if indexed and indexed[-1] - indexed[0] < len(indexed) else 0

    def _selection(self, x: AbstractValue, indices: Sequence[AbstractValue]) -> Shape:
        check_lengths(len(indices), dimensions=self.dimensions)
        x.check_axes(indexed := self._indexed_axes([each.rank for each in indices]))
        shapes = ((None,) if i in self.masks else each.dims for i, each in enumerate(indices))
        kept, first = without(x.dims, indexed), self._first_index_axis(indexed)
        return (*kept[:first], *broadcast_shapes(*shapes), *kept[first:])

    def _selection_places(self, op: RuleBuilder) -> list[list[Place]]:
        """For each axis of the selection, the axis of operand 0 or those of the indices."""
        indices = op.operands[1 : 1 + len(self.dimensions)]
        indexed = self._indexed_axes([op.rank(each) for each in indices])
        arrays = [each for i, each in enumerate(indices) if i not in self.masks]
        rank = max([int(bool(self.masks)), *map(op.rank, arrays)])
        kept = [[(0, axis)] for axis in range(op.rank(0)) if axis not in indexed]
        first = self._first_index_axis(indexed)
        counting = [op.from_the_end(arrays, axis - rank) for axis in range(rank)]
        return [*kept[:first], *counting, *kept[first:]]

    def _mask_axis(self, places: Sequence[Sequence[Place]]) -> int | None:
        """The axis of the selection that lists the masks' true elements."""
        counting = [dim for dim, sharing in enumerate(places) if all(t for t, _ in sharing)]
        return counting[-1] if self.masks else None


class AdvancedIndex(AdvancedIndexing, kind="advanced_index"):
    """`x[indices]`."""

    traits = Trait.GATHER

    def infer(self, x: AbstractValue, first: AbstractValue, *others: AbstractValue) -> Results:
        return x.with_shape(self._selection(x, (first, *others)))

    def factors(self, op: RuleBuilder) -> None:
        places = self._selection_places(op)
        for dim, sharing in enumerate(places):
            if dim != self._mask_axis(places):
                op.broadcasting(sharing, (op.result, dim))
        op.rest([0], Mark.REDUCED)
        op.rest(op.tensors, Mark.RESIZED)


class IndexPut(AdvancedIndexing, kind="index_put"):
    """`x[indices] = updates`, or `+=` and its like. The updates come last, and broadcast."""

    traits = Trait.SCATTER

    def infer(self, x: AbstractValue, first: AbstractValue, *others: AbstractValue) -> Results:
        if not others:
            raise MismatchError("there are no updates")
        broadcast_shapes(self._selection(x, (first, *others[:-1])), others[-1].dims)
        return x

    def factors(self, op: RuleBuilder) -> None:
        op.marked_type = FactorType.PASS_THROUGH  # Each device writes what falls in its own tile.
        places, updates = self._selection_places(op), op.operands[-1]
        for dim, sharing in enumerate(places):
            written = op.from_the_end([updates], dim - len(places))
            if sharing and sharing[0][0] == 0:
                op.broadcasting(written, *sharing, (op.result, sharing[0][1]))
            elif dim != self._mask_axis(places):
                whole = [place for place in (*sharing, *written) if op.size(place) != 1]
                op.factor(*whole or sharing, mark=Mark.REDUCED)
            elif len(self.dimensions) == 1 and all(op.size(place) == 1 for place in written):
                # Wherever the one mask is true gets the same, so this is an elementwise select.
                for axis in range(op.rank(1)):
                    masked = self.dimensions[0] + axis
                    op.factor((0, masked), (1, axis), (op.result, masked))
        for axis in self._indexed_axes([op.rank(each) for each in op.operands[1:-1]]):
            if not op.has_factor((0, axis)):
                op.factor((0, axis), (op.result, axis), mark=Mark.RESIZED)
        op.rest(op.operands, Mark.RESIZED)
