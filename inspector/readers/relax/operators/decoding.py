"""Applies an entry of the table to one call, and gives the result the type that TVM would."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import zip_longest
from typing import Any, NamedTuple, get_args

from inspector.graph.ir import UNKNOWN_KIND, Value
from inspector.graph.types import UNKNOWN, Shape, Tensor, Tuple, Type, leaves, tensor, tuple_of
from inspector.ops.definition import OpDef
from inspector.ops.errors import InvalidOpError, NotUnderstoodError
from inspector.ops.families.contractions import Matmul
from inspector.ops.families.elementwise import Elementwise
from inspector.ops.families.slicing import Concatenate, Stack
from inspector.ops.shapes import without
from inspector.ops.typechecking import conforms
from inspector.ops.values import ANY_DTYPE, AbstractValue
from inspector.readers.relax.operators.table import Decoded, Operator, UnreadableArgumentsError
from inspector.readers.relax.terms import Scalar, Term, symbols_named, values_in
from inspector.readers.relax.types import is_known, whole_or_rank

_GIVEN_A_SHAPE = frozenset({"reshape", "broadcast", "fill"})
_TAKE_SIZES = _GIVEN_A_SHAPE | {
    *("iota", "range", "slice", "pad", "tile", "repeat", "split"),
    *("resample", "pool", "adaptive_pool"),
}
_LIKELY_RANKS = (2, 1, 4, 3, 5, 0)


class TypedCall(NamedTuple):
    """All that the op of a call is made from."""

    kind: str
    type: Type
    attributes: Mapping[str, Any] = {}


def in_order(
    operator: Operator, arguments: Sequence[Term], keywords: dict[str, Term]
) -> tuple[list[Term], dict[str, Term]]:
    """Tensors that were passed by a keyword that the entry lacks become positional."""
    if not keywords:
        return list(arguments), {}
    names = list(operator.parameters)
    is_vacant = [name not in keywords for name in names[len(arguments) :]]
    stray = [key for key, term in keywords.items() if key not in names and any(values_in(term))]
    moved = stray[: is_vacant.index(False) if False in is_vacant else len(is_vacant)]
    rest = sorted(keywords.keys() - moved, key=[*names, *keywords].index)
    return [*arguments, *(keywords[key] for key in moved)], {key: keywords[key] for key in rest}


def decode(
    operator: Operator, arguments: Sequence[Term], keywords: dict[str, Term]
) -> TypedCall | None:
    """None if the arguments make no sense. Raises `InvalidOpError` if they contradict the op."""
    if keywords or not all(isinstance(argument, Value) for argument in arguments):
        return _decode(operator, arguments, keywords)
    return _decode_on_types(operator, tuple([value.type for value in values_in(arguments)]))


@lru_cache(maxsize=1024)
def _decode_on_types(operator: Operator, types: tuple[Type, ...]) -> TypedCall | None:
    """Most calls have only values for arguments, and every layer repeats them."""
    return _decode(operator, [Value("", type_) for type_ in types], {})


def _decode(
    operator: Operator, arguments: Sequence[Term], keywords: dict[str, Term]
) -> TypedCall | None:
    terms = [*arguments, *keywords.values()]
    types = [value.type for value in values_in(terms)]
    operands = [AbstractValue.of(leaf) for type_ in types for leaf in leaves(type_)]
    try:
        decoded = operator.decode(**_checked_arguments(operator, arguments, keywords))
        definition, facts, type_ = decoded if isinstance(decoded, Decoded) else Decoded(decoded)
        if operator.data is not None and len(operands) > operator.data:
            definition.data_count = operator.data
        type_ = type_ or _as_tvm_knows(definition, operands, all(map(is_known, types)))
    except NotUnderstoodError:
        return TypedCall(UNKNOWN_KIND, tensor(ANY_DTYPE, None))
    except UnreadableArgumentsError:
        return None
    attributes = definition.attributes() | dict(facts)
    if definition.kind not in _TAKE_SIZES and any(symbols_named(terms)):
        attributes["error"] = NotUnderstoodError("it computes with a symbolic size")
    return TypedCall(definition.kind, type_, attributes)


def decode_without_shapes(
    operator: Operator, arguments: Sequence[Term], keywords: dict[str, Term], hidden: set[Value]
) -> TypedCall | None:
    """The kind of an op on constants whose table, with their shapes, the file has left out."""
    for rank in _LIKELY_RANKS:
        stand_ins = {value: Value("", tensor(ANY_DTYPE, (None,) * rank)) for value in hidden}
        named = {key: _with(term, stand_ins) for key, term in keywords.items()}
        with suppress(InvalidOpError):
            if call := decode(operator, _with(list(arguments), stand_ins), named):
                return TypedCall(call.kind, UNKNOWN, {**call.attributes, "needs_type": True})
    return None


def _with(term: Term, stand_ins: dict[Value, Value]) -> Term:
    if isinstance(term, tuple | list):
        return [_with(item, stand_ins) for item in term]
    return stand_ins.get(term, term) if isinstance(term, Value) else term


def _checked_arguments(
    operator: Operator, arguments: Sequence[Term], keywords: dict[str, Term]
) -> dict[str, Term]:
    """Arguments that the entry does not name, such as an epsilon, are left out."""
    given, checked = dict(zip(operator.parameters, arguments, strict=False)) | keywords, {}
    for name, parameter in operator.parameters.items():
        if name in given:
            checked[name] = _plain(given[name])
            if not conforms(checked[name], parameter.annotation):
                raise UnreadableArgumentsError
        elif parameter.default is parameter.empty:
            is_operand = AbstractValue in (parameter.annotation, *get_args(parameter.annotation))
            if is_operand and not any(values_in(list(keywords.values()))):
                raise InvalidOpError(f"the operand `{name}` is missing")
            raise UnreadableArgumentsError
    return checked


def _plain(term: Term) -> Term:
    if isinstance(term, Value | Scalar):
        return _plain(term.type if isinstance(term, Value) else term.value)
    if isinstance(term, Tensor):
        return AbstractValue.of(term)
    items = term.elements if isinstance(term, Tuple) else term
    return tuple(map(_plain, items)) if isinstance(items, tuple | list) else term


def _as_tvm_knows(definition: OpDef, operands: Sequence[AbstractValue], are_known: bool) -> Type:
    """TVM knows a shape whole or only by its rank, and infers none from one that it lacks."""
    results = definition.result_types(operands)
    is_kept = definition.kind in _GIVEN_A_SHAPE or (
        are_known and not _may_differ(definition, operands)
    )
    types = [
        tensor(x.dtype, x.shape and whole_or_rank(size if is_kept else None for size in x.shape))
        for x in results
    ]
    return types[0] if len(types) == 1 else tuple_of(tuple(types))


def _may_differ(definition: OpDef, operands: Sequence[AbstractValue]) -> bool:
    """Whether sizes that have to agree, such as `n` and `m`, are not certain to."""
    shapes: list[Shape] = [x.shape or () for x in operands]
    if isinstance(definition, Matmul):
        shapes = [shape[:-2] for shape in shapes]
    elif isinstance(definition, Concatenate):
        shapes = [without(shape, [definition.dimension]) for shape in shapes]
    elif not isinstance(definition, Elementwise | Stack):
        return False
    columns = zip_longest(*map(reversed, shapes), fillvalue=1)
    return any(len(set(sizes) - {1}) > 1 for sizes in columns)
