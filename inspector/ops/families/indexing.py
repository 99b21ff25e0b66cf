"""Ops that read or write at indices that are data."""

from collections.abc import Sequence
from typing import NamedTuple

from inspector.graph.dims import Dim, provably_differ
from inspector.graph.types import Shape
from inspector.ops.definition import Axes, BodySignature, FusionPattern, OpDef, Results, Trait
from inspector.ops.errors import InvalidOpError, MismatchError, NotUnderstoodError
from inspector.ops.factors.builder import Place, RuleBuilder
from inspector.ops.factors.rule import FactorType, Mark
from inspector.ops.promotion import Promotion
from inspector.ops.shapes import check_lengths, exceeds, inserted, replaced, without
from inspector.ops.values import ANY_DTYPE, AbstractValue, Element, Index


class Column(NamedTuple):
    """The elements of a tensor that have one index along one axis."""

    axis: int
    position: int


class IndexedAxis(NamedTuple):
    """An axis of a lookup's operand 0, and where the indices into it are."""

    axis: int
    operand: int = 1
    column: Column | None = None
    """The part of that operand, if it holds vectors of indices into several axes."""
    window: Dim = 1
    """How many positions each index covers."""


class Lookup(OpDef):
    """The base of the gathers and the scatters."""

    overwrites: bool = False
    """A scatter is known to replace elements, rather than add to them or the like."""

    def indexed_axes(self, shapes: Sequence[Shape]) -> list[IndexedAxis]:
        """`shapes` are those of the operands and then the results."""
        raise NotImplementedError


class AlongOneAxis(Lookup):
    """The base of the lookups whose indices all point into `dimension`."""

    dimension: int

    def indexed_axes(self, shapes: Sequence[Shape]) -> list[IndexedAxis]:
        return [IndexedAxis(self.dimension)]


class ByCoordinates(Lookup):
    """The base of the lookups whose indices' last axis holds coordinates for leading axes."""

    batch_dim_count: int = 0

    def indexed_axes(self, shapes: Sequence[Shape]) -> list[IndexedAxis]:
        *counting, width = shapes[1] or (None,)
        return [
            IndexedAxis(self.batch_dim_count + position, 1, Column(len(counting), position))
            for position in range(width if isinstance(width, int) else 0)
        ]


class IndexedSlices(Lookup):
    """The dimension numbers of XLA's gather. A scatter's go by the same names."""

    offset_dims: Axes
    collapsed_slice_dims: Axes
    operand_batching_dims: Axes
    start_indices_batching_dims: Axes
    start_index_map: Axes
    index_vector_dim: int

    def _absent_axes(self, x: AbstractValue, indices: AbstractValue) -> Axes:
        """The operand's axes that a slice lacks, once the dimension numbers are checked."""
        absent = self.collapsed_slice_dims + self.operand_batching_dims
        x.check_axes(absent)
        x.check_axes(self.start_index_map)
        check_lengths(x.rank - len(absent), window_dimensions=self.offset_dims)
        batching = self.start_indices_batching_dims
        check_lengths(len(self.operand_batching_dims), batching_dimensions=batching)
        self.promotion.check_kind(indices, "integer", "the indices")
        length: Dim = 1
        if self.index_vector_dim != indices.rank:
            indices.check_axes([self.index_vector_dim])
            length = indices.size(self.index_vector_dim)
        if provably_differ(length, count := len(self.start_index_map)):
            raise MismatchError(f"an index vector should have length {count}, not {length}")
        return absent

    def _indexed_axes(self, rank: int, indices: int, slices: Shape) -> list[IndexedAxis]:
        absent = self.collapsed_slice_dims + self.operand_batching_dims
        windows = dict(zip(without(tuple(range(rank)), absent), self.offset_dims, strict=True))
        return [
            IndexedAxis(
                axis,
                indices,
                Column(self.index_vector_dim, position),
                slices[windows[axis]] if axis in windows else 1,
            )
            for position, axis in enumerate(self.start_index_map)
        ]

    def _index_axes(
        self, op: RuleBuilder, indices: int, slices: int
    ) -> list[tuple[int, int, int | None]]:
        """Each axis that counts slices, with its axis in the indices and any in the operand."""
        index_dims = [dim for dim in range(op.rank(indices)) if dim != self.index_vector_dim]
        slice_dims = [dim for dim in range(op.rank(slices)) if dim not in self.offset_dims]
        if len(index_dims) != len(slice_dims):
            raise MismatchError(
                f"the indices count slices along {len(index_dims)} axes, "
                f"but the slices lie along {len(slice_dims)}"
            )
        batching = dict(
            zip(self.start_indices_batching_dims, self.operand_batching_dims, strict=True)
        )
        return [(dim, i, batching.get(i)) for dim, i in zip(slice_dims, index_dims, strict=True)]

    def _window_axes(self, op: RuleBuilder) -> list[tuple[int, int]]:
        """Each axis inside a slice, with the operand's axis that it runs along."""
        absent = self.collapsed_slice_dims + self.operand_batching_dims
        operand_dims = (dim for dim in range(op.rank(0)) if dim not in absent)
        return list(zip(self.offset_dims, operand_dims, strict=True))


class Gather(IndexedSlices, kind="gather"):
    traits = Trait.GATHER
    slice_sizes: Axes | None = None

    def infer(self, x: AbstractValue, indices: AbstractValue) -> Results:
        absent, sizes = self._absent_axes(x, indices), self.slice_sizes or (None,) * x.rank
        check_lengths(x.rank, slice_sizes=sizes)
        limits = replaced(x.dims, dict.fromkeys(absent, 1))
        if any(map(exceeds, sizes, limits)):
            raise MismatchError(f"slices of sizes {list(sizes)} cannot be taken from `{x.type}`")
        shape = without(indices.dims, [self.index_vector_dim])
        for axis, size in zip(self.offset_dims, without(sizes, absent), strict=True):
            shape = inserted(shape, axis, size)
        return x.with_shape(shape)

    def indexed_axes(self, shapes: Sequence[Shape]) -> list[IndexedAxis]:
        return self._indexed_axes(len(shapes[0]), 1, shapes[-1])

    def element(self, index: Index, x: AbstractValue, indices: AbstractValue) -> Element:
        """Folds a lookup in a vector, which is how JAX picks sizes out of a symbolic shape."""
        is_plain = self.collapsed_slice_dims == (0,) and self.index_vector_dim >= len(index)
        picked = indices.at((*index, 0)[: indices.rank]) if x.rank == 1 and is_plain else None
        is_within = isinstance(picked, int) and 0 <= picked < len(x.elements or ())
        return x.at([picked]) if isinstance(picked, int) and is_within else None

    def factors(self, op: RuleBuilder) -> None:
        for dim, index_dim, operand_dim in self._index_axes(op, 1, op.result):
            batching = [] if operand_dim is None else [(0, operand_dim)]
            op.factor(*batching, (1, index_dim), (op.result, dim))
        for dim, operand_dim in self._window_axes(op):
            size = op.size((0, operand_dim))
            if size == op.size((op.result, dim)):
                # Two unknown sizes may be the same, or may not.
                op.factor((0, operand_dim), (op.result, dim), mark=None if size else Mark.RESIZED)
            else:
                op.factor((0, operand_dim), mark=Mark.RESIZED)
        op.rest([op.result], Mark.RESIZED)
        op.rest([0], Mark.REDUCED)
        op.rest([1], Mark.MIXED)


class Scatter(IndexedSlices, kind="scatter"):
    """Its operands are the inputs, the indices, and an update for each input."""

    traits = Trait.SCATTER | Trait.SCALAR_BODY

    def infer(self, *operands: AbstractValue) -> Results:
        if len(operands) < 3 or len(operands) % 2 == 0:
            raise InvalidOpError(
                f"there should be inputs, indices and as many updates, not {len(operands)} operands"
            )
        count = len(operands) // 2
        self._absent_axes(operands[0], operands[count])
        for x, update in zip(operands[:count], operands[count + 1 :], strict=True):
            Promotion.WITHIN_KIND.unify(x, update)
        return operands[:count]

    def body_signatures(self, *operands: AbstractValue) -> Sequence[BodySignature]:
        return [BodySignature.combining(operands[: len(operands) // 2])]

    def indexed_axes(self, shapes: Sequence[Shape]) -> list[IndexedAxis]:
        count = len(shapes) // 3
        return self._indexed_axes(len(shapes[0]), count, shapes[count + 1])

    def factors(self, op: RuleBuilder) -> None:
        op.marked_type = FactorType.PASS_THROUGH  # Each device writes what falls in its own tile.
        indices = len(op.operands) // 2
        targets, updates = [*op.operands[:indices], *op.results], op.operands[indices + 1 :]
        sharing: dict[int, list[Place]] = {}
        for dim, index_dim, operand_dim in self._index_axes(op, indices, updates[0]):
            places = [(indices, index_dim), *((update, dim) for update in updates)]
            if operand_dim is None:
                op.factor(*places, mark=Mark.REDUCED)
            else:
                sharing[operand_dim] = places
        for dim, operand_dim in self._window_axes(op):
            size, window = op.size((0, operand_dim)), op.size((updates[0], dim))
            if exceeds(window, size):
                raise MismatchError(f"a window of {window} does not fit an axis of size {size}")
            # Unlike a gather's, a scatter's index is not clamped: it can shift a whole window.
            if size == window and operand_dim not in self.start_index_map:
                sharing[operand_dim] = [(update, dim) for update in updates]
        for dim in range(op.rank(0)):
            places = [(target, dim) for target in targets]
            op.factor(*places, *sharing.get(dim, ()), mark=None if dim in sharing else Mark.RESIZED)
        op.rest(updates, Mark.RESIZED)
        op.rest([indices], Mark.MIXED)


class Take(AlongOneAxis, kind="take"):
    """As `numpy.take`: the indices' axes replace `dimension`, after any that the two share."""

    traits = Trait.GATHER
    batch_dim_count: int = 0

    def infer(self, x: AbstractValue, indices: AbstractValue) -> Results:
        axis, shared = self.dimension, self.batch_dim_count
        x.check_axes([axis])
        self.promotion.check_kind(indices, "integer", "the indices")
        if not 0 <= shared <= min(axis, indices.rank):
            raise MismatchError(f"the operands cannot share {shared} leading axes")
        return x.with_shape((*x.dims[:axis], *indices.dims[shared:], *x.dims[axis + 1 :]))

    def element(self, index: Index, x: AbstractValue, indices: AbstractValue) -> Element:
        axis, end = self.dimension, self.dimension + indices.rank
        picked, size = None if self.batch_dim_count else indices.at(index[axis:end]), x.size(axis)
        if not (isinstance(picked, int) and isinstance(size, int) and -size <= picked < size):
            return None
        return x.at((*index[:axis], picked % size, *index[end:]))

    def factors(self, op: RuleBuilder) -> None:
        axis, shared = self.dimension, self.batch_dim_count
        places: list[list[Place]] = [[(0, dim), (1, dim)] for dim in range(shared)]
        places += [[(0, dim)] for dim in range(shared, axis)]
        places += [[(1, dim)] for dim in range(shared, op.rank(1))]
        places += [[(0, dim)] for dim in range(axis + 1, op.rank(0))]
        for dim, sharing in enumerate(places):
            op.factor(*sharing, (op.result, dim))
        op.rest([0], Mark.REDUCED)


class GatherElements(AlongOneAxis, kind="gather_elements"):
    """As `numpy.take_along_axis`."""

    traits = Trait.GATHER

    def infer(self, x: AbstractValue, indices: AbstractValue) -> Results:
        x.check_axes([self.dimension])
        self.promotion.check_kind(indices, "integer", "the indices")
        return x.with_shape(indices.check_rank(x.rank))

    def factors(self, op: RuleBuilder) -> None:
        for dim in range(op.rank(0)):
            picked = [(1, dim), (op.result, dim)]
            if dim == self.dimension:
                op.factor(*picked)
                op.factor((0, dim), mark=Mark.REDUCED)
            else:
                is_whole = op.size((0, dim)) == op.size((1, dim))
                op.factor((0, dim), *picked, mark=None if is_whole else Mark.RESIZED)


class ScatterElements(AlongOneAxis, kind="scatter_elements"):
    """As `numpy.put_along_axis`. The updates may be one scalar."""

    traits = Trait.SCATTER

    def infer(self, x: AbstractValue, indices: AbstractValue, updates: AbstractValue) -> Results:
        x.check_axes([self.dimension])
        self.promotion.check_kind(indices, "integer", "the indices")
        self.promotion.unify(x, updates)
        return x

    def factors(self, op: RuleBuilder) -> None:
        for dim in range(op.rank(0)):
            places = [(tensor, dim) for tensor in (0, 1, 2, op.result) if op.rank(tensor)]
            if dim == self.dimension:
                op.factor(places[0], places[-1], mark=Mark.RESIZED)
                op.factor(*places[1:-1], mark=Mark.RESIZED)
            else:
                is_kept = len({op.size(place) for place in places}) == 1
                op.factor(*places, mark=None if is_kept else Mark.RESIZED)


class GatherNd(ByCoordinates, kind="gather_nd"):
    traits = Trait.GATHER

    def infer(self, x: AbstractValue, indices: AbstractValue) -> Results:
        self.promotion.check_kind(indices, "integer", "the indices")
        if not isinstance(width := indices.size(-1), int):
            raise NotUnderstoodError("the length of an index is only known at run time")
        x.check_rank(self.batch_dim_count + width, at_least=True)
        return x.with_shape((*indices.dims[:-1], *x.dims[self.batch_dim_count + width :]))

    def factors(self, op: RuleBuilder) -> None:
        counting, rank = op.rank(1) - 1, op.rank(op.result)
        for dim in range(counting):
            shared = [(0, dim)] if dim < self.batch_dim_count else []
            op.factor(*shared, (1, dim), (op.result, dim))
        for dim in range(counting, rank):
            op.factor((0, dim - rank + op.rank(0)), (op.result, dim))
        op.rest([0], Mark.REDUCED)
        op.rest([1], Mark.MIXED)


class ScatterNd(ByCoordinates, kind="scatter_nd"):
    traits = Trait.SCATTER

    def infer(self, x: AbstractValue, indices: AbstractValue, updates: AbstractValue) -> Results:
        self.promotion.check_kind(indices, "integer", "the indices")
        self.promotion.unify(x, updates)
        return x

    def factors(self, op: RuleBuilder) -> None:
        op.marked_type = FactorType.PASS_THROUGH  # Each device writes what falls in its own tile.
        for dim in range(op.rank(1) - 1):
            op.factor((1, dim), (2, dim), mark=Mark.REDUCED)
        for back in range(1, op.rank(2) - op.rank(1) + 2):
            op.factor(*((tensor, op.rank(tensor) - back) for tensor in (0, 2, op.result)))
        for dim in range(op.rank(0) - op.rank(2) + op.rank(1) - 1):
            op.factor((0, dim), (op.result, dim), mark=Mark.RESIZED)
        op.rest([1], Mark.MIXED)


class NonZero(OpDef, kind="nonzero"):
    """Lists the coordinates of the elements that are not zero, in row-major order."""

    traits = Trait.NO_ARITHMETIC
    coordinate_dim: int
    """The axis of the result, 0 or 1, that runs over the operand's axes."""

    def infer(self, x: AbstractValue) -> Results:
        return AbstractValue("int64", inserted((None,), self.coordinate_dim, x.rank))

    def factors(self, op: RuleBuilder) -> None:
        op.rest(op.tensors, Mark.MIXED)


class OneHot(OpDef, kind="one_hot"):
    pattern = FusionPattern.BROADCAST
    dimension: int
    """The result's new axis."""
    depth: Dim = None
    values: tuple[Element, ...] = (None, None)
    """What it holds away from each index, and at it."""

    def infer(self, indices: AbstractValue) -> Results:
        return AbstractValue(ANY_DTYPE, inserted(indices.dims, self.dimension, self.depth))

    def element(self, index: Index, indices: AbstractValue) -> Element:
        hot = indices.at(index[: self.dimension] + index[self.dimension + 1 :])
        is_known = isinstance(hot, int) and hot >= 0 and len(self.values) == 2
        return self.values[hot == index[self.dimension]] if is_known else None

    def factors(self, op: RuleBuilder) -> None:
        op.new_axis([0], self.dimension)
