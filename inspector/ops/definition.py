"""`OpDef`, the base class of the definitions in `families`."""

import inspect
import math
from collections.abc import Mapping, Sequence
from enum import Flag, IntEnum, auto
from functools import cache
from itertools import product
from typing import Any, ClassVar, NamedTuple, Self, TypeAlias, dataclass_transform, get_origin

from inspector.graph.dims import checked_size
from inspector.ops.arithmetic import cast
from inspector.ops.errors import InvalidOpError, MismatchError, NotUnderstoodError
from inspector.ops.factors.builder import RuleBuilder
from inspector.ops.flops import NO_FLOPS, Flops, OpShapes, per_element
from inspector.ops.promotion import Promotion
from inspector.ops.typechecking import conforms
from inspector.ops.values import AbstractValue, Element, small_shape
from inspector.wording import counted

Axes: TypeAlias = tuple[int, ...]
Results: TypeAlias = AbstractValue | Sequence[AbstractValue]


class Trait(Flag):
    """A property that passes ask about, instead of keeping lists of kinds."""

    NONE = 0
    ELEMENTWISE = auto()
    """Each element of the result comes from the operands' elements at the same index."""
    MOVES_DATA = auto()
    """It only rearranges, repeats or converts all the elements of operand 0."""
    KEEPS_ORDER = auto()
    """It moves data, and leaves the elements in the same row-major order."""
    VIEW = auto()
    """Its result is operand 0 under another shape or name, so it takes no memory and no time."""
    READS_PART = auto()
    """Its results are parts of operand 0, and it reads no more than those."""
    WRITES_PART = auto()
    """Its result is operand 0 with a part overwritten, which can be done in place."""
    NO_ARITHMETIC = auto()
    """It computes nothing, and no other trait says so: it pads, joins, fills or transfers."""
    CONTRACTION = auto()
    """It multiplies two operands and sums: a matrix product or a convolution."""
    REDUCTION = auto()
    """It combines all the elements along its `dimensions`."""
    GATHER = auto()
    """It reads operand 0 at indices that are data."""
    SCATTER = auto()
    """It writes into operand 0 at indices that are data."""
    READS_SHAPE = auto()
    """Its result depends on its operand's shape alone."""
    RANDOM = auto()
    COLLECTIVE = auto()
    SIDE_EFFECT = auto()
    """It sends data out of the program."""
    CALL = auto()
    """It runs its one body once, on its operands or on values that the body captures."""
    SCALAR_BODY = auto()
    """Its bodies combine or compare single elements, so they get no instances of their own."""

    __hash__ = object.__hash__  # `Enum`'s is written in Python, and `has_trait` is called often.


_WITHOUT_FLOPS = (
    Trait.MOVES_DATA
    | Trait.VIEW
    | Trait.READS_PART
    | Trait.WRITES_PART
    | Trait.NO_ARITHMETIC
    | Trait.GATHER
    | Trait.READS_SHAPE
    | Trait.COLLECTIVE
    | Trait.SIDE_EFFECT
)


class FusionPattern(IntEnum):
    """How an op fuses. The numbers are TVM's `op_pattern`."""

    ELEMENTWISE = 0
    BROADCAST = 1
    INJECTIVE = 2
    REDUCE = 3
    OUT_ELEMENTWISE_FUSABLE = 4
    TUPLE = 7
    OPAQUE = 8


class BodySignature(NamedTuple):
    """The element types that a scalar body takes and returns."""

    parameters: Sequence[str]
    results: Sequence[str]

    @classmethod
    def combining(cls, values: Sequence[AbstractValue]) -> Self:
        dtypes = [x.dtype for x in values]
        return cls(dtypes * 2, dtypes)

    @classmethod
    def comparing(cls, values: Sequence[AbstractValue]) -> Self:
        return cls([x.dtype for x in values for _ in range(2)], ["bool"])


DEFINITIONS: dict[str, type["OpDef"]] = {}
"""By kind. `registry` fills it by importing the families."""


@dataclass_transform(kw_only_default=True, eq_default=False)
class _Fields:
    """Makes a subclass's annotations its keyword arguments.

    Real dataclasses would do the same, but making 150 of them would slow every start-up.
    """

    def __init__(self, **attributes: Any) -> None:
        vars(self).update(attributes)


class OpDef(_Fields):
    """All that one kind of op means. An instance is that op with particular attributes.

    A subclass's fields are the op's attributes, and the parameters of its `infer` are its operands.
    """

    kind: ClassVar[str]
    traits: ClassVar[Trait] = Trait.NONE
    pattern: ClassVar[FusionPattern] = FusionPattern.OPAQUE

    dtype: str | None = None
    """The first result's element type, where the op chooses it."""
    promotion: Promotion = Promotion.ANY
    """Which element types the op's format lets it mix."""
    data_count: int | None = None
    """Operands from this position on give sizes, axes or settings, and `infer` never sees them."""
    result_count: int | None = None
    """How many results the op has, if it leaves out the later ones."""
    unchecked_results: int | None = None
    """How many results at the end, such as saved statistics, have types of the format's own."""

    def __init_subclass__(cls, kind: str = "") -> None:
        if kind:
            assert kind not in DEFINITIONS, f"{kind} has two definitions"
            cls.kind, DEFINITIONS[kind] = kind, cls

    # What a definition says.

    def infer(self, *operands: Any, **_: Any) -> Results:
        """The results' types, from the attributes and the operands' types. Empty if not known."""
        return ()

    def body_signatures(self, *operands: AbstractValue) -> Sequence[BodySignature]:
        """What each of the op's scalar bodies must take and return."""
        return ()

    def element(self, *index_and_operands: Any, **_: Any) -> Element:
        """Folds a small result: takes an index into it, then the operands, and gives an element."""
        return None

    def factors(self, op: RuleBuilder) -> None:
        """Says how the dimensions correspond. It is called only for an op that `infer` accepts."""
        raise NotUnderstoodError("it has no rule")

    def flops(self, op: OpShapes) -> Flops:
        """Counts the op's arithmetic. By default it follows from the traits or the factors.

        An override is called only for an op that `infer` and `factors` accept.
        """
        if self.traits & _WITHOUT_FLOPS:
            return NO_FLOPS
        if Trait.REDUCTION in self.traits:
            return per_element(max(op.operands, key=len, default=()))
        if Trait.SCATTER in self.traits and op.rule:
            return per_element(op.operands[: self.data_count][-1])
        if self.pattern <= FusionPattern.BROADCAST or Trait.RANDOM in self.traits:
            return per_element(max(op.results, key=len, default=()))
        if self.pattern is FusionPattern.INJECTIVE:
            return NO_FLOPS
        return op.from_factors()

    # What follows from that.

    @classmethod
    def bind(cls, attributes: Mapping[str, Any]) -> Self:
        """The op with these attributes, which are checked against the fields."""
        given = {}
        for name, annotation in _fields(cls.kind).items():
            if name in attributes or not hasattr(cls, name):
                given[name] = attributes.get(name, ...)
                if not conforms(given[name], annotation):
                    raise NotUnderstoodError(f"its attribute `{name}` is missing or malformed")
        return cls(**given)

    @classmethod
    def check_operand_count(cls, count: int) -> None:
        check_operand_count(count, *_operand_counts(cls.kind))

    @classmethod
    def folds(cls) -> bool:
        return cls.element is not OpDef.element or cls.fold is not OpDef.fold

    def attributes(self) -> dict[str, Any]:
        """The fields that have a value, as `Op.attributes` holds them."""
        fields = ((name, getattr(self, name)) for name in _fields(self.kind))
        return {name: value for name, value in fields if value is not None}

    def replace(self, **attributes: Any) -> Self:
        return type(self)(**vars(self) | attributes)

    def result_types(self, operands: Sequence[AbstractValue]) -> list[AbstractValue]:
        data = operands[: self.data_count]
        self.check_operand_count(len(data))
        inferred = self.infer(*data)
        results = [inferred] if isinstance(inferred, AbstractValue) else list(inferred)
        if self.dtype and results:
            results[0] = results[0].with_dtype(self.dtype)
        lacks_result = self.result_count == 0 and Trait.SIDE_EFFECT not in self.traits
        results = results[: 1 if lacks_result else self.result_count]
        for result in filter(_has_negative_size, results):
            if not any(map(_has_negative_size, data)):  # Importers write -1 for an open size.
                raise MismatchError(f"the result would be `{result.type}`, with a negative size")
        return [
            result.with_shape(result.shape and map(checked_size, result.shape))
            for result in results
        ]

    def fold(self, result: AbstractValue, operands: Sequence[AbstractValue]) -> AbstractValue:
        """The result with those of its elements that follow from the operands'."""
        if not self.folds() or (shape := small_shape(result.shape)) is None:
            return result
        data = operands[: self.data_count]
        if data and Trait.READS_SHAPE not in self.traits and not any(x.elements for x in data):
            return result
        indices = product(*map(range, shape))
        elements = tuple([cast(result.dtype, self.element(index, *data)) for index in indices])
        is_unknown = elements and all(element is None for element in elements)
        return result if is_unknown else result._replace(elements=elements)

    def evaluate(self, operands: Sequence[AbstractValue]) -> list[AbstractValue]:
        """All that is known of the results."""
        results = self.result_types(operands)
        return [self.fold(results[0], operands)] if len(results) == 1 else results


def _has_negative_size(value: AbstractValue) -> bool:
    return any(isinstance(size, int) and size < 0 for size in value.shape or ())


def check_operand_count(count: int, least: int, most: float) -> None:
    if not least <= count <= most:
        bound = "" if least == most else "at least " if count < least else "at most "
        wanted = counted(least if count < least else int(most), "operand")
        raise InvalidOpError(f"there should be {bound}{wanted}, not {count}")


@cache
def _fields(kind: str) -> dict[str, Any]:
    """Definitions do not postpone their annotations, since compiling them later is slow."""
    hints: dict[str, Any] = {}
    for base in reversed(DEFINITIONS[kind].__mro__):
        hints |= inspect.get_annotations(base)
    return {name: hint for name, hint in hints.items() if get_origin(hint) is not ClassVar}


@cache
def _operand_counts(kind: str) -> tuple[int, float]:
    _, *parameters = inspect.signature(DEFINITIONS[kind].infer).parameters.values()
    named = [p for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD]
    is_variadic = any(p.kind is p.VAR_POSITIONAL for p in parameters)
    return sum(p.default is p.empty for p in named), math.inf if is_variadic else len(named)
