"""Infers a collective's results from its operands and the size of its groups."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from inspector.graph import dims
from inspector.graph.ir import Op
from inspector.graph.types import UNKNOWN, Leaf, Tensor, element_bits, element_kind, leaves, tensor
from inspector.ops.promotion import Promotion
from inspector.passes.collectives import codes
from inspector.passes.collectives.errors import ConstraintError
from inspector.passes.collectives.process_grid import leading_integer
from inspector.wording import counted

_ELEMENT_LABELS = {"all_reduce": "C7", "reduce_scatter": "C9"}
_SPLIT_ATTRIBUTES = ("dimensions", "split_dimension", "concat_dimension", "split_count")


@dataclass(frozen=True, slots=True)
class CollectiveTypes:
    """A collective's operand and result types, flattened, and without what is not exchanged."""

    op: Op
    operands: Sequence[Leaf]
    results: Sequence[Leaf]
    aliases: Sequence[Leaf] = ()
    """The operands again, as an asynchronous start returns them before its results."""

    @classmethod
    def of(cls, op: Op) -> CollectiveTypes:
        operands = [leaf for value in op.operands for leaf in leaves(value.type)]
        results = [leaf for value in op.results for leaf in leaves(value.type)]
        if op.kind == "ragged_all_to_all":
            operands = operands[1:2]  # The buffer that it writes into.
        elif has_flag(op, "has_dynamic_root"):
            operands = operands[:-1]
        count = len(operands)
        if op.attributes.get("asynchronous") and count:
            start = len(op.operands) if op.kind == "ragged_all_to_all" else count
            if len(results) >= start + count:
                return cls(op, operands, results[start : start + count], results[:start])
        return cls(op, operands, results)

    def dimension(self, name: str = "dimension", label: str | None = None) -> int:
        axis: int | None = self.op.attributes.get(name)
        if axis is None:
            message = f"needs one whole number as its {name.replace('_', ' ')}"
            raise ConstraintError(codes.MALFORMED, message)
        for operand in self.operands:
            if axis < 0 or (operand.shape is not None and axis >= len(operand.shape)):
                message = (
                    f"works along dimension {axis}, which its operand `{operand}` does not have"
                )
                raise ConstraintError(codes.DIMENSION, message, label=label)
        return axis


def has_flag(op: Op, name: str) -> bool:
    """MLIR's unit attribute, or HLO's `name=true`."""
    return op.attributes.written.get(name, "false") != "false"


def infer(types: CollectiveTypes, size: int | None) -> list[Leaf]:
    """Infer the result types for groups of `size`. None leaves unknown what depends on it."""
    if not types.operands:
        raise ConstraintError(codes.MALFORMED, "has no operand")
    if has_flag(types.op, "has_dynamic_root"):
        _check_roots(types)
    rule = _RULES.get(types.op.kind)
    return rule(types, size) if rule else list(types.operands)


def _check_roots(types: CollectiveTypes) -> None:
    """The last operand names a root at run time, for each of the others."""
    roots, count = types.op.operands[-1].type, len(types.operands)
    wanted = [tensor(dtype, (count,)) for dtype in ("s32", "i32")]
    if not all(any(compatible(leaf, type_) for type_ in wanted) for leaf in leaves(roots)):
        message = f"takes its roots as `{roots}`, not as 32-bit integers of shape [{count}]"
        raise ConstraintError(codes.MALFORMED, message, "Give one 32-bit root for each operand.")


def _all_gather(types: CollectiveTypes, size: int | None) -> list[Leaf]:
    axis = types.dimension()
    if size is None:
        _check_multiples(types, axis, types.operands, types.results)
    return [_multiplied(operand, axis, size) for operand in types.operands]


def _reduce_scatter(types: CollectiveTypes, size: int | None) -> list[Leaf]:
    axis = types.dimension()
    if size is None:
        _check_multiples(types, axis, types.results, types.operands)
    return [_divided(total, axis, size) for total in _reduced(types)]


def _all_to_all(types: CollectiveTypes, size: int | None) -> list[Leaf]:
    written = types.op.attributes.written
    if not any(written.get(name, "").strip("{} ") for name in _SPLIT_ATTRIBUTES):
        return _tuple_all_to_all(types, size)
    split, concat = types.dimension(), types.dimension("concat_dimension", "C3")
    has_count = "split_dimension" in written  # Otherwise there is a part for each member.
    parts = leading_integer(written.get("split_count", "")) if has_count else size
    if has_count and parts is None:
        raise ConstraintError(codes.MALFORMED, "needs one whole number as its `split_count`")
    if parts is not None and parts <= 0:
        raise ConstraintError(codes.SPLIT_COUNT, f"has a `split_count` of {parts}", label="C4")
    if size is not None and parts != size:
        message = f"splits into {parts} parts, but each of its groups has {counted(size, 'member')}"
        raise ConstraintError(codes.SPLIT_COUNT, message)
    if parts is None and split == concat:
        return list(types.operands)
    return [_multiplied(_divided(o, split, parts), concat, parts) for o in types.operands]


def _tuple_all_to_all(types: CollectiveTypes, size: int | None) -> list[Leaf]:
    """An all-to-all without a split dimension, which sends operand i to member i."""
    first, count = types.operands[0], len(types.operands)
    if size is not None and count != size:
        members = counted(size, "member")
        message = f"has {counted(count, 'operand')}, but each of its groups has {members}"
        raise ConstraintError(codes.SPLIT_COUNT, message)
    if invalid := [operand for operand in types.operands if not compatible(operand, first)]:
        message = f"exchanges operands of different types, `{first}` and `{invalid[0]}`"
        raise ConstraintError(codes.MALFORMED, message, "Give all of its operands one type.")
    return list(types.operands)


_RULES: dict[str, Callable[[CollectiveTypes, int | None], list[Leaf]]] = {
    "all_gather": _all_gather,
    "all_reduce": lambda types, _: _reduced(types),
    "all_to_all": _all_to_all,
    "collective_reduce": lambda types, _: _reduced(types),
    "reduce_scatter": _reduce_scatter,
}


def _reduced(types: CollectiveTypes) -> list[Leaf]:
    """The operands, with the reducer's element type."""
    dtype = _reducer_type(types.op)
    if dtype is None:
        return list(types.operands)
    for operand in types.operands:
        if isinstance(operand, Tensor) and not _is_promotable(operand.dtype, dtype):
            message = f"reduces `{operand}` in `{dtype}`, which is not `{operand.dtype}` or wider"
            raise ConstraintError(codes.REDUCER, message)
    # An op that may mix float types can accumulate in a wider one and still return the operand's.
    declared = {result.dtype for result in types.results if isinstance(result, Tensor)}
    if types.op.attributes.get("promotion") is Promotion.FLOATS and declared != {dtype}:
        return list(types.operands)
    return [tensor(dtype, operand.shape) for operand in types.operands]


def _reducer_type(op: Op) -> str | None:
    """The reducer's element type. None for a plain sum, or a reducer that is undefined."""
    if not op.bodies:
        if "to_apply" in op.attributes.written or op.short_opcode.startswith("cross"):
            return None
        raise ConstraintError(codes.REDUCER, "has no reducer")
    parameters = [value.type for p in op.bodies[0].parameters for value in p.results]
    returned = [value.type for value in op.bodies[0].results]
    match parameters, returned:
        case [Tensor(shape=()) as a, b], [c] if a is b is c:
            return a.dtype
    text = f"({', '.join(map(str, parameters))}) -> ({', '.join(map(str, returned))})"
    message = (
        f"has the reducer `{text}`, but a reducer must take two scalars of one type and return "
        "that type"
    )
    raise ConstraintError(codes.REDUCER, message)


def _is_promotable(dtype: str, wider: str) -> bool:
    if dtype == UNKNOWN.dtype:
        return True
    return element_kind(dtype) == element_kind(wider) and element_bits(dtype) <= element_bits(wider)


def _multiplied(type_: Leaf, axis: int, factor: int | None) -> Leaf:
    return _resized(type_, axis, dims.multiply(_size(type_, axis), factor))


def _divided(type_: Leaf, axis: int, parts: int | None) -> Leaf:
    size = _size(type_, axis)
    if size is not None and parts and size % parts:
        message = f"cannot split dimension {axis} of `{type_}` into {parts} equal parts"
        fix = f"Pad that dimension from {size} to {size + -size % parts}, or split another one."
        raise ConstraintError(codes.INDIVISIBLE, message, fix)
    return _resized(type_, axis, dims.divide_exactly(size, parts))


def _size(type_: Leaf, axis: int) -> int | None:
    shape = type_.shape or ()
    return size if axis < len(shape) and isinstance(size := shape[axis], int) else None


def _resized(type_: Leaf, axis: int, size: dims.Dim) -> Leaf:
    if not isinstance(type_, Tensor) or type_.shape is None:
        return type_
    return tensor(type_.dtype, (*type_.shape[:axis], size, *type_.shape[axis + 1 :]))


def _check_multiples(
    types: CollectiveTypes, axis: int, parts: Sequence[Leaf], wholes: Sequence[Leaf]
) -> None:
    """Check what holds of a gather or a scatter whatever the size of its groups."""
    for part, whole in zip(parts, wholes, strict=False):
        small, large = _size(part, axis), _size(whole, axis)
        if small and large is not None and (large % small or not large):
            message = (
                f"does not match any group size: in dimension {axis}, `{whole}` is not a multiple "
                f"of `{part}`"
            )
            raise ConstraintError(codes.RESULT, message)


def check_results(types: CollectiveTypes, inferred: Sequence[Leaf], size: int | None) -> None:
    operands, results = types.operands, types.results
    if len(results) != len(inferred):
        message = f"has {counted(len(operands), 'operand')} but {counted(len(results), 'result')}"
        raise ConstraintError(codes.RESULT, message, "Declare one result for each operand.")
    for operand, wanted, declared in zip(operands, inferred, results, strict=True):
        if compatible(wanted, declared):
            continue
        over = f" over groups of {size}" if size and wanted.shape != operand.shape else ""
        message = f"declares `{declared}`, but `{operand}`{over} gives `{wanted}`"
        fix = f"Declare `{wanted}`" + (", or correct the groups." if over else ".")
        is_element = _compatible_shapes(wanted, declared)
        label = _ELEMENT_LABELS.get(types.op.kind) if is_element else None
        raise ConstraintError(codes.RESULT, message, fix, label)
    if len(types.aliases) == len(operands):
        for operand, alias in zip(operands, types.aliases, strict=True):
            if not compatible(operand, alias):
                message = f"returns its operand `{operand}` as `{alias}`"
                raise ConstraintError(codes.RESULT, message, f"Declare `{operand}` there.", "")


def compatible(a: Leaf, b: Leaf) -> bool:
    """Whether two types are compatible. An unknown size, rank or type is so with any other."""
    if UNKNOWN in (a, b) or a is b:
        return True
    are_alike = isinstance(a, Tensor) and isinstance(b, Tensor) and a.dtype == b.dtype
    return are_alike and _compatible_shapes(a, b)


def _compatible_shapes(a: Leaf, b: Leaf) -> bool:
    if a.shape is None or b.shape is None:
        return True
    return len(a.shape) == len(b.shape) and not any(map(dims.provably_differ, a.shape, b.shape))
