"""Works out what one call means: its definition, its operands, and the memory that it shares."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, NamedTuple

from inspector.graph.attributes import Attributes
from inspector.graph.dims import Dim, Size, format_dim, symbols_in
from inspector.graph.ir import Op, Value
from inspector.graph.types import element_kind
from inspector.ops.definition import OpDef
from inspector.ops.errors import MismatchError, NotUnderstoodError, OpError
from inspector.ops.families.elementwise import Convert, Pointwise
from inspector.ops.families.library import Unknown
from inspector.ops.rulebook import rule_of
from inspector.ops.values import UNKNOWN_VALUE, AbstractValue
from inspector.ops.verification import verify
from inspector.readers.pytorch.operators import filled_table
from inspector.readers.pytorch.operators.elementwise import scalar_function
from inspector.readers.pytorch.operators.signatures import overload_of
from inspector.readers.pytorch.operators.table import AtenEntry, AtenOp
from inspector.readers.pytorch.syntax import (
    DTYPES_OF_NUMBERS,
    Argument,
    FxGraph,
    FxNode,
    NamedArgument,
    ValueName,
    names_in,
)

_SCALAR_FUNCTION = AtenEntry(scalar_function, ("self", "other"), (), (), aliases=False)
_NARROWEST_FIRST = ("boolean", "integer", "float", "complex", "other")
_SCALAR_MODULES = ("_operator.", "math.", "torch.sym_", "torch._sym_")


class NumberOperand(NamedTuple):
    """A number that a call takes in place of a tensor."""

    parameter: str
    number: bool | int | float | complex
    dtype: str


@dataclass(slots=True)
class CallMeaning:
    """What one node does. A value that it reads is given by its position among all of those."""

    operands: Sequence[int | NumberOperand]
    definition: OpDef
    attributes: Attributes
    results: Sequence[tuple[int, AbstractValue]]
    """The position and the type of each result that it is known to have."""
    is_view: bool = False
    """Its results share the memory of its first operand."""
    written: Sequence[int] = ()
    """The tensors that its results overwrite, in order."""


class _Decoded(NamedTuple):
    definition: OpDef
    attributes: Attributes
    results: Mapping[int, AbstractValue]


class CallDecoder:
    """Decodes the calls of one program. Calls that differ only in names are decoded once."""

    def __init__(self, input_symbols: Collection[str], trusts_types: bool) -> None:
        """If it `trusts_types`, a call whose types do not fit its definition is not understood."""
        self._input_symbols = input_symbols
        self._trusts_types = trusts_types
        self._table = filled_table()
        self._meanings: dict[Hashable, CallMeaning] = {}

    def decode(self, node: FxNode, graph: FxGraph) -> tuple[CallMeaning, list[ValueName]]:
        """What the call does, and the values that it reads."""
        values: list[ValueName] = []
        parts: list[Hashable] = [node.target, node.strides]
        for name, argument in node.arguments:
            parts += (name, _form(argument, graph, values))
        for name in node.outputs:
            parts += (not name, graph.types.get(name), name in graph.scalars)
        if (meaning := self._meanings.get(key := tuple(parts))) is None:
            meaning = self._meanings[key] = self._meaning(*_with_numbered_values(node, graph))
        return meaning, values

    def _meaning(self, node: FxNode, graph: FxGraph) -> CallMeaning:
        if node.target.startswith(_SCALAR_MODULES) and graph.scalars.intersection(node.outputs):
            operands = dict(zip(("self", "other", "third"), node.values, strict=False))
            return self._known(node, graph, node.opcode, _SCALAR_FUNCTION, operands)
        overload, given = overload_of(node.target), dict(node.arguments)
        changed = given.get("out") or (node.values[:1] if overload.is_in_place else ())
        entry = self._table.find(overload)
        if entry and (bound := overload.bind([a for a in node.arguments if a.name != "out"])):
            meaning = self._known(node, graph, overload.operator, entry, bound.arguments)
            meaning.is_view = bound.is_view if entry.aliases is None else entry.aliases
            if isinstance(meaning.definition, Convert):
                source = graph.types.get(str(meaning.operands[0]), UNKNOWN_VALUE)
                is_same = source.dtype == meaning.definition.dtype
                meaning.is_view &= is_same and not bound.arguments.get("copy")
        else:
            attributes = Attributes.of(written_arguments(node, graph))
            results = list(_named(node, graph).items())
            meaning = CallMeaning(_positions(node.values), Unknown(), attributes, results)
            # A custom op may not return a view, but one of PyTorch's own that we lack might.
            meaning.is_view = node.target.startswith("aten.") and not changed
        meaning.is_view &= "out" not in given
        meaning.written = () if meaning.is_view else _positions(changed)
        return meaning

    def _known(
        self,
        node: FxNode,
        graph: FxGraph,
        operator: str,
        entry: AtenEntry,
        bound: Mapping[str, Argument],
    ) -> CallMeaning:
        name = operator.rpartition(".")[2]
        results = [_type_of(graph, ValueName(output)) for output in node.outputs]
        data = list(_data_operands(graph, name, entry, bound, results))
        settings = [
            value
            for parameter in (*entry.like, *entry.sizes)
            for value in names_in(bound.get(parameter))
            if self._gives_size(graph, value, results, is_like=parameter in entry.like)
        ]
        operands = [*filter(None, data), *settings]
        types = [_type_of(graph, operand) for operand in operands]
        inputs = [_type_of(graph, operand) if operand else None for operand in data]
        arguments = {k: _abstract(graph, v) for k, v in bound.items() if v is not None}
        op = AtenOp(name, inputs, [output in graph.types for output in node.outputs], arguments)
        op.results, op.strides, op.size_count = results, node.strides, len(settings)
        decoded = self._decode(entry, op, types, written_arguments(node, graph))
        return CallMeaning(
            [int(each.name) if isinstance(each, ValueName) else each for each in operands],
            decoded.definition,
            decoded.attributes,
            sorted({**_named(node, graph), **decoded.results}.items()),
        )

    def _gives_size(
        self, graph: FxGraph, value: ValueName, results: Sequence[AbstractValue], is_like: bool
    ) -> bool:
        """A tensor that only lends its shape stays an operand if that shape depends on data."""
        if not is_like:
            return True
        made = {size for result in results for size in result.shape or ()}
        shared = made.intersection(_type_of(graph, value).shape or ())
        return not all(map(self._follows_from_inputs, shared))

    def _follows_from_inputs(self, size: Dim) -> bool:
        """Whether the inputs' shapes decide a size, whatever their data."""
        return size is not None and all(name in self._input_symbols for name in symbols_in(size))

    def _decode(
        self,
        entry: AtenEntry,
        op: AtenOp,
        operands: Sequence[AbstractValue],
        written: Mapping[str, str],
    ) -> _Decoded:
        try:
            try:
                return self._checked(entry.decode(op), op, operands, written)
            except MismatchError:
                # A scalar takes 0 or -1 for an axis, and then nothing happens along it.
                if not operands or any(x.shape != () for x in (*operands, *op.results)):
                    raise
                return self._checked(Pointwise(), op, operands, written)
        except OpError as error:
            is_wrong = isinstance(error, MismatchError) and not self._trusts_types
            cause = error.with_traceback(None) if is_wrong else NotUnderstoodError(str(error))
            return _Decoded(Unknown(), Attributes.of(written, error=cause), {})

    def _checked(
        self,
        definition: OpDef,
        op: AtenOp,
        operands: Sequence[AbstractValue],
        written: Mapping[str, str],
    ) -> _Decoded:
        """Completes a definition from the types on record, and verifies it against them."""
        if op.size_count:
            definition.data_count = len(op.present)
        definition.result_count = max(len(op.results), definition.result_count or 0) or None
        recorded = dict(pair for pair in enumerate(op.results) if op.outputs[pair[0]])
        if 0 in recorded:
            definition.dtype = recorded[0].dtype
        inferred = dict(
            enumerate(definition.result_types(operands)[: definition.result_count or 0])
        )
        results = sorted((inferred | recorded).items())
        definition.unchecked_results = max(len(results) - 1, 0) or None
        canonical = definition.attributes()
        if len(results) == 1 and isinstance(size := results[0][1].item, Size):
            canonical |= {"elements": (size,)} if self._follows_from_inputs(size) else {}
        attributes = Attributes.of(written, **canonical)
        before, after = [x.type for x in operands], [x.type for _, x in results]
        probe = Op("", definition.kind, [Value("", type_) for type_ in before], (), attributes)
        rule_of(verify(probe, before, after), before, after)
        return _Decoded(definition, attributes, dict(results))


def _form(argument: Argument, graph: FxGraph, values: list[ValueName]) -> Hashable:
    """An argument with types in place of the names of its values, which are added to `values`."""
    if isinstance(argument, ValueName):
        values.append(argument)
        return graph.types.get(argument.name), argument.name in graph.scalars
    if isinstance(argument, tuple):
        return tuple([_form(item, graph, values) for item in argument])
    return repr(argument)  # As keys, 1, 1.0 and True would be equal.


def _with_numbered_values(node: FxNode, graph: FxGraph) -> tuple[FxNode, FxGraph]:
    """The call alone in a graph, in which each value that it reads is named by its position."""
    alone, numbers = FxGraph(graph.name), map(str, count())

    def renamed(name: str) -> str:
        number = next(numbers)
        if name in graph.types:
            alone.types[number] = graph.types[name]
        if name in graph.scalars:
            alone.scalars.add(number)
        return number

    def numbered(argument: Argument) -> Argument:
        if isinstance(argument, tuple):
            return tuple(map(numbered, argument))
        return ValueName(renamed(argument.name)) if isinstance(argument, ValueName) else argument

    arguments = [NamedArgument(name, numbered(argument)) for name, argument in node.arguments]
    outputs = [name and renamed(name) for name in node.outputs]
    return replace(node, arguments=arguments, outputs=outputs), alone


def _positions(argument: Argument) -> list[int]:
    return [int(value.name) for value in names_in(argument)]


def _named(node: FxNode, graph: FxGraph) -> dict[int, AbstractValue]:
    return {i: _type_of(graph, ValueName(name)) for i, name in enumerate(node.outputs) if name}


def _data_operands(
    graph: FxGraph,
    name: str,
    entry: AtenEntry,
    bound: Mapping[str, Argument],
    results: Sequence[AbstractValue],
) -> Iterator[ValueName | NumberOperand | None]:
    """Yield those that the entry names, with None for each that is left out, and then the rest."""
    named = [parameter for parameter in entry.operands if parameter in bound]
    for parameter in named:
        value = bound[parameter]
        if isinstance(value, int | float | complex):
            yield NumberOperand(parameter, value, _promoted(graph, value, bound))
        else:
            yield from names_in(value) or (None,)
    rest = [
        value
        for parameter, argument in bound.items()
        if parameter not in (*named, *entry.sizes, *entry.like)
        for value in names_in(argument)
    ]
    if name in ("cat", "concat", "concatenate") and results and results[0].shape != (0,):
        # These pass over an empty vector, whatever the rank of the other pieces.
        rest = [value for value in rest if _type_of(graph, value).shape != (0,)]
    yield from sorted(rest, key=lambda value: value.name in graph.scalars)


def _promoted(graph: FxGraph, number: complex, bound: Mapping[str, Argument]) -> str:
    """A number takes the element type of the call's other data, unless it is of a wider kind."""
    others = (_type_of(graph, value).dtype for value in names_in(tuple(bound.values())))
    dtypes = [*others, DTYPES_OF_NUMBERS[type(number)]]
    return max(dtypes, key=lambda dtype: _NARROWEST_FIRST.index(element_kind(dtype)))


def _type_of(graph: FxGraph, operand: ValueName | NumberOperand) -> AbstractValue:
    if isinstance(operand, NumberOperand):
        return AbstractValue(operand.dtype, ())
    return graph.types.get(operand.name, UNKNOWN_VALUE)


def _abstract(graph: FxGraph, argument: Argument) -> Any:
    if isinstance(argument, tuple):
        return tuple([_abstract(graph, item) for item in argument])
    if not isinstance(argument, ValueName):
        return argument
    known = _type_of(graph, argument)
    return known.item if argument.name in graph.scalars else known


def written_arguments(node: FxNode, graph: FxGraph) -> dict[str, str]:
    """The arguments that are not tensors, by name where that is known, with sizes spelt out."""

    def spelt(argument: Argument) -> str:
        if isinstance(argument, tuple):
            return f"[{', '.join(map(spelt, argument))}]"
        if isinstance(argument, ValueName):
            return format_dim(_abstract(graph, argument)) if argument.name in graph.scalars else "·"
        return repr(argument)

    signatures = overload_of(node.target).signatures
    parameters = [*signatures[0].parameters] if len(signatures) == 1 else []
    return {
        name or (parameters[index] if index < len(parameters) else f"argument {index}"): text
        for index, (name, value) in enumerate(node.arguments)
        if (text := spelt(value)).strip("·[], ") or value == ()
    }
