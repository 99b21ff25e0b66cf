"""Checks one op against its definition: its operands, its attributes and its declared types."""

from __future__ import annotations

from collections.abc import Sequence

from inspector.graph.ir import Function, Op
from inspector.graph.types import UNKNOWN, Leaf, Tensor, leaves, shapes_clash
from inspector.ops.definition import BodySignature, OpDef, Trait
from inspector.ops.errors import InvalidOpError, MismatchError, NotUnderstoodError
from inspector.ops.promotion import Promotion
from inspector.ops.registry import bind, definition_of
from inspector.ops.values import AbstractValue, is_empty_list
from inspector.wording import counted


def verify(op: Op, operands: Sequence[Leaf], results: Sequence[Leaf]) -> OpDef:
    """The op's definition, with its attributes. Raises `OpError` if it is wrong or unclear."""
    if "error" not in op.attributes:
        kind = definition_of(op.kind)
        data_count = op.attributes.get("data_count", kind.data_count)
        kind.check_operand_count(len(op.operands[:data_count]))
    definition = bind(op)
    is_plain = len(operands) == len(op.operands) and all(
        isinstance(value.type, Tensor) for value in op.operands[: definition.data_count]
    )
    values = list(map(AbstractValue.of, operands))
    try:
        inferred = definition.result_types(values)
    except InvalidOpError:
        if is_plain:
            raise
        raise NotUnderstoodError("it takes a tuple or a handle") from None
    if inferred and is_plain:
        checked = results[: len(results) - (definition.unchecked_results or 0)]
        _compare(definition, inferred, checked, {x.dtype for x in values})
        for body, wanted in zip(op.bodies, definition.body_signatures(*values), strict=False):
            _check_body(body, wanted)
    return definition


def signature_of(body: Function) -> tuple[tuple[Leaf, ...], ...]:
    """The types that it takes and those that it returns, with tuples flattened."""
    taken = [leaf for op in body.parameters for leaf in leaves(op.results[0].type)]
    return tuple(taken), tuple([leaf for value in body.results for leaf in leaves(value.type)])


def _check_body(body: Function, wanted: BodySignature) -> None:
    """A body may compute in wider types than its op's operands have."""
    name = "the body" if body.is_region else f"`{body.name}`"
    for verb, types, dtypes in zip(("take", "return"), signature_of(body), wanted, strict=True):
        actual = [AbstractValue.of(type_).dtype for type_ in types]
        fits = len(actual) == len(dtypes) and all(map(Promotion.WITHIN_KIND.allows, actual, dtypes))
        if not (fits or UNKNOWN in types):
            raise MismatchError(
                f"{name} should {verb} `({', '.join(dtypes)})`, not `({', '.join(actual)})`"
            )


def _compare(
    definition: OpDef,
    inferred: Sequence[AbstractValue],
    declared: Sequence[Leaf],
    operand_dtypes: set[str],
) -> None:
    if not 0 < len(declared) <= len(inferred):
        wanted = counted(len(inferred), "result")
        raise MismatchError(f"there should be {wanted}, not {len(declared)}")
    for index, (expected, actual) in enumerate(zip(inferred, declared, strict=False)):
        if not isinstance(actual, Tensor) or is_empty_list(expected):
            continue
        promotion = _result_promotion(definition, expected.dtype in operand_dtypes)
        if promotion.allows(expected.dtype, actual.dtype):
            expected = expected.with_dtype(actual.dtype)
        if expected.dtype != actual.dtype or shapes_clash(expected.type, actual):
            name = "the result" if len(declared) == 1 else f"result {index}"
            shape = actual.shape if expected.shape is None else expected.shape
            wanted = str(expected.with_shape(shape).type)
            raise MismatchError(f"{name} should be `{wanted}`, but is declared `{actual}`")


def _result_promotion(definition: OpDef, is_an_operands_dtype: bool) -> Promotion:
    """A sum may accumulate in another type, and formats differ on those of indices and counts."""
    if Trait.CONTRACTION in definition.traits:
        return Promotion.ANY
    is_exact = is_an_operands_dtype and Trait.SCALAR_BODY not in definition.traits
    if is_exact and definition.promotion is not Promotion.ANY:
        return definition.promotion
    return Promotion.WITHIN_KIND
