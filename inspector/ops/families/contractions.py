"""Matrix products, in each of the forms that formats give them."""

from collections import Counter
from collections.abc import Sequence

from inspector.graph.dims import Dim, product, provably_differ
from inspector.ops.definition import Axes, FusionPattern, OpDef, Results, Trait
from inspector.ops.errors import InvalidOpError, MismatchError
from inspector.ops.factors.builder import Place, RuleBuilder
from inspector.ops.factors.notation import Equation
from inspector.ops.factors.rule import Mark
from inspector.ops.flops import Flops, OpShapes, attention_flops, multiply_adds
from inspector.ops.shapes import broadcast_shapes, broadcast_size, check_lengths, unify
from inspector.ops.values import UNKNOWN_VALUE, AbstractValue


class Contraction(OpDef):
    """The base of the ops that multiply two operands and sum."""

    traits = Trait.CONTRACTION
    pattern = FusionPattern.OUT_ELEMENTWISE_FUSABLE


class DimensionNumbers(Contraction):
    """The base of the products that name their batch and contracting axes, as XLA's do."""

    lhs_batch_dims: Axes
    rhs_batch_dims: Axes
    lhs_contracting_dims: Axes
    rhs_contracting_dims: Axes

    def result_places(self, lhs_rank: int, rhs_rank: int) -> list[list[Place]]:
        """For each of the result's axes, the operands' axes that it comes from."""
        check_lengths(len(self.lhs_batch_dims), right_batch_dimensions=self.rhs_batch_dims)
        contracting = self.rhs_contracting_dims
        check_lengths(len(self.lhs_contracting_dims), right_contracting_dimensions=contracting)
        batches = zip(self.lhs_batch_dims, self.rhs_batch_dims, strict=True)
        left, right = self._named_axes()
        return [
            *([(0, a), (1, b)] for a, b in batches),
            *([(0, dim)] for dim in range(lhs_rank) if dim not in left),
            *([(1, dim)] for dim in range(rhs_rank) if dim not in right),
        ]

    def _named_axes(self) -> tuple[Axes, Axes]:
        return (
            self.lhs_batch_dims + self.lhs_contracting_dims,
            self.rhs_batch_dims + self.rhs_contracting_dims,
        )

    def _product(self, *sides: AbstractValue) -> AbstractValue:
        for side, axes in zip(sides, self._named_axes(), strict=True):
            side.check_axes(axes)
        places = self.result_places(sides[0].rank, sides[1].rank)
        return sides[0].with_shape(unify(sides[s].size(dim) for s, dim in p) for p in places)

    def contract(self, op: RuleBuilder, places: Sequence[Sequence[Place]]) -> None:
        if len(places) != op.rank(op.result):
            raise MismatchError(f"the result should have {len(places)} axes")
        for dim, sharing in enumerate(places):
            op.factor(*sharing, (op.result, dim))
        self._sum_over(op)

    def flops(self, op: OpShapes) -> Flops:
        summed = (op.operands[0][dim] for dim in self.lhs_contracting_dims)
        return multiply_adds(*op.results[0], *summed)

    def _sum_over(self, op: RuleBuilder) -> None:
        for left, right in zip(self.lhs_contracting_dims, self.rhs_contracting_dims, strict=True):
            op.factor((0, left), (1, right), mark=Mark.REDUCED)


class Dot(DimensionNumbers, kind="dot"):
    def infer(self, lhs: AbstractValue, rhs: AbstractValue) -> Results:
        return self._product(lhs, rhs)

    def factors(self, op: RuleBuilder) -> None:
        self.contract(op, self.result_places(op.rank(0), op.rank(1)))


class ScaledDot(DimensionNumbers, kind="scaled_dot"):
    def infer(
        self,
        lhs: AbstractValue,
        rhs: AbstractValue,
        lhs_scale: AbstractValue,
        rhs_scale: AbstractValue,
    ) -> Results:
        return self._product(lhs, rhs)

    def factors(self, op: RuleBuilder) -> None:
        places = self.result_places(op.rank(0), op.rank(1))
        for sharing in places:
            sharing += [
                (side + 2, dim)
                for side, dim in sharing
                if op.rank(side + 2) and op.size((side + 2, dim)) == op.size((side, dim))
            ]
        self.contract(op, places)
        op.rest([2, 3], Mark.REDUCED)


class RaggedDot(DimensionNumbers, kind="ragged_dot"):
    """`group_sizes` cuts the ragged axis into groups, so a row's result depends on where it is."""

    lhs_ragged_dims: Axes
    rhs_group_dims: Axes

    def infer(self, lhs: AbstractValue, rhs: AbstractValue, group_sizes: AbstractValue) -> Results:
        self._product(lhs, rhs)
        return UNKNOWN_VALUE

    def factors(self, op: RuleBuilder) -> None:
        ragged = {(0, dim) for dim in self.lhs_ragged_dims}
        groups = {(1, dim) for dim in self.rhs_group_dims}
        places = [p for p in self.result_places(op.rank(0), op.rank(1)) if groups.isdisjoint(p)]
        # Where the contracting axis is the ragged one, the result starts with an axis of groups.
        for dim, sharing in enumerate(places, op.rank(op.result) - len(places)):
            if dim < len(self.lhs_batch_dims) and dim < op.rank(2) - 1:
                sharing.append((2, dim))
            op.factor(*sharing, (op.result, dim), mark=Mark.MIXED if ragged & {*sharing} else None)
        self._sum_over(op)
        op.rest(op.tensors, Mark.MIXED)

    def flops(self, op: OpShapes) -> Flops:
        """Each element of the left side meets only the columns of its own group."""
        columns = (
            size
            for dim, size in enumerate(op.operands[1])
            if dim not in self._named_axes()[1] + self.rhs_group_dims
        )
        return multiply_adds(*op.operands[0], *columns)


class Matmul(Contraction, kind="matmul"):
    """As numpy's, with leading axes that broadcast, and perhaps an addend."""

    transposed: tuple[bool, bool] = (False, False)

    def _axes(self, side: int, rank: int) -> tuple[int, list[int]]:
        """One side's contracting axis, and its free axis if it has one."""
        if rank == 0:
            raise MismatchError("an operand is a scalar")
        if rank == 1:
            return 0, []
        sums_last = bool(side) == self.transposed[side]
        return (rank - 1, [rank - 2]) if sums_last else (rank - 2, [rank - 1])

    def infer(
        self, lhs: AbstractValue, rhs: AbstractValue, addend: AbstractValue | None = None
    ) -> Results:
        (left, rows), (right, columns) = self._axes(0, lhs.rank), self._axes(1, rhs.rank)
        if provably_differ(lhs.size(left), rhs.size(right)):
            raise MismatchError(
                f"the left operand has {lhs.size(left)} columns, "
                f"but the right has {rhs.size(right)} rows"
            )
        self.promotion.unify(lhs, rhs, addend or lhs)
        stack = broadcast_shapes(lhs.dims[:-2], rhs.dims[:-2])
        return lhs.with_shape((*stack, *map(lhs.size, rows), *map(rhs.size, columns)))

    def factors(self, op: RuleBuilder) -> None:
        (left, rows), (right, columns) = self._axes(0, op.rank(0)), self._axes(1, op.rank(1))
        free = [*((0, dim) for dim in rows), *((1, dim) for dim in columns)]
        rank = op.rank(op.result)
        stacked = rank - len(free)
        for dim in range(rank):
            addends = op.from_the_end(op.operands[2:3], dim - rank)
            if dim < stacked:
                sides = op.from_the_end((0, 1), dim - stacked - 2)
                op.broadcasting([*sides, *addends], (op.result, dim))
            else:
                op.broadcasting(addends, free[dim - stacked], (op.result, dim))
        op.factor((0, left), (1, right), mark=Mark.REDUCED)

    def flops(self, op: OpShapes) -> Flops:
        summed, _ = self._axes(0, len(op.operands[0]))
        return multiply_adds(*op.results[0], op.operands[0][summed])


class FlatMatmul(Contraction, kind="flat_matmul"):
    """Flattens its operand to a matrix, and multiplies that by weights of (columns, length)."""

    row_dim_count: int
    """How many leading axes are merged into the rows."""

    def infer(
        self, x: AbstractValue, weights: AbstractValue, bias: AbstractValue | None = None
    ) -> Results:
        columns, length = weights.check_rank(2)
        unify([product(x.dims[self.row_dim_count :]), length])
        return x.with_shape((product(x.dims[: self.row_dim_count]), columns))

    def factors(self, op: RuleBuilder) -> None:
        for dim, size in enumerate(op.shapes[0]):
            op.part(size, (0, dim), (op.result, 0) if dim < self.row_dim_count else (1, 1))
        op.broadcasting(op.from_the_end(op.operands[2:], -1), (1, 0), (op.result, 1))

    def flops(self, op: OpShapes) -> Flops:
        return multiply_adds(*op.results[0], op.operands[1][1])


class Einsum(Contraction, kind="einsum"):
    equation: str

    def labels(self, ranks: Sequence[int]) -> tuple[list[list[str]], list[str]]:
        """The label of each axis of the operands and of the result. An ellipsis gives numbers."""
        inputs, arrow, output = self.equation.replace(" ", "").partition("->")
        if len(written := inputs.split(",")) != len(ranks):
            raise InvalidOpError(f"`{self.equation}` does not have {len(ranks)} operands")
        terms = list(map(_expand_ellipsis, written, ranks))
        counts = Counter(label for term in terms for label in term)
        if not arrow:
            output = "..." + "".join(sorted(c for c in counts if c.isalpha() and counts[c] == 1))
        unnamed = sum(label.isdigit() for label in counts) if "..." in output else 0
        kept = _expand_ellipsis(output, len(output.replace("...", "")) + unnamed)
        if not counts.keys() >= set(kept):
            raise InvalidOpError(f"the result of `{self.equation}` has a label of its own")
        return terms, kept

    def infer(self, first: AbstractValue, *others: AbstractValue) -> Results:
        operands = (first, *others)
        terms, kept = self.labels([x.rank for x in operands])
        sizes: dict[str, list[Dim]] = {}
        for term, x in zip(terms, operands, strict=True):
            for label, size in zip(term, x.dims, strict=True):
                sizes.setdefault(label, []).append(size)
        unified = {label: broadcast_size(candidates) for label, candidates in sizes.items()}
        return first.with_shape(unified[label] for label in kept)

    def factors(self, op: RuleBuilder) -> None:
        terms, kept = self.labels([op.rank(operand) for operand in op.operands])
        places = [(t, dim) for t, term in enumerate(terms) for dim in range(len(term))]
        long = {terms[t][dim] for t, dim in places if op.size((t, dim)) != 1}
        for t, dim in places:
            if op.size((t, dim)) == 1 and terms[t][dim] in long:
                terms[t][dim] = f"stretched {t} {dim}"
        *operands, result = (tuple((label,) for label in term) for term in (*terms, kept))
        Equation(tuple(operands), (result,)).describe(op)


def _expand_ellipsis(term: str, rank: int) -> list[str]:
    before, ellipsis, after = term.partition("...")
    count = rank - len(before) - len(after)
    if not all(map(str.isalpha, before + after)) or count < 0 or (count and not ellipsis):
        raise MismatchError(f"`{term}` stands for a tensor of rank {rank}")
    return [*before, *(str(count - index) for index in range(count)), *after]


class Attention(OpDef, kind="attention"):
    """Scaled dot-product attention on tensors of (..., head, length, feature).

    The leading axes broadcast, and several heads of the queries may share one of the keys.
    A second result has a statistic for each query.
    """

    pattern = FusionPattern.OUT_ELEMENTWISE_FUSABLE
    head_dim: int = 1
    """2 if the tensors are (batch, length, head, feature) instead."""
    is_causal: bool | None = None
    """Whether a query sees only the keys up to its own position. None if that is not known."""

    def _length_axis(self) -> int:
        return -3 if self.head_dim == 2 else -2

    def infer(
        self,
        query: AbstractValue,
        key: AbstractValue,
        value: AbstractValue,
        bias: AbstractValue | None = None,
    ) -> Results:
        for x in (query, key, value):
            x.check_rank(-self._length_axis(), at_least=True)
        leading = broadcast_shapes(*(x.dims[:-3] for x in (query, key, value)))
        own = query.dims[-3:-1]
        if self.head_dim != 2 and (query.rank == 2 or own[0] == 1):
            own = (*broadcast_shapes(*(x.dims[-3:-2] for x in (query, key, value))), own[-1])
        return query.with_shape((*leading, *own, value.size(-1)))

    def factors(self, op: RuleBuilder) -> None:
        rank, length = op.rank(op.result), self._length_axis()
        bias, statistics = op.operands[3:4], [t for t in op.results[1:2] if op.rank(t) == rank - 1]
        for axis in (axis for axis in range(-rank, -1) if axis != length):
            results = [(t, rank + axis) for t in (op.result, *statistics)]
            # The bias always has its heads before its queries.
            masks = op.from_the_end(bias, min(axis, -3))
            keys, size = op.from_the_end((1, 2), axis), op.size(results[0])
            if all(op.size(place) in (1, size) for place in keys):
                op.broadcasting([*op.from_the_end([0], axis), *keys, *masks], *results)
        queries = [*op.from_the_end((0, op.result), length)]
        if self.is_causal is False:
            op.broadcasting(op.from_the_end(bias, -2), *queries)
        else:
            op.factor(*queries, mark=Mark.MIXED)
        op.factor(*op.from_the_end((1, 2), length), mark=Mark.REDUCED)
        op.factor(*op.from_the_end((0, 1), -1), mark=Mark.REDUCED)
        op.factor(*op.from_the_end((2, op.result), -1))
        op.rest([0, 1, 2, *bias, op.result], Mark.MIXED)

    def flops(self, op: OpShapes) -> Flops:
        query, key = op.operands[:2]
        return attention_flops(query, key[self._length_axis()], is_causal=bool(self.is_causal))
