"""Works out the types of a module from its inputs', through calls, branches and loops.

A reader of a format that records no types, or stale ones, builds an *untyped* module. Each of its
values has the type on record, if any, and its ops have `UnresolvedAttributes`. Inference copies it
with every op resolved and every value typed. Each call gets its own copy of the function.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import attrgetter
from typing import Any, NamedTuple, TypeAlias

from inspector.graph.attributes import Attributes
from inspector.graph.dims import symbol
from inspector.graph.ir import UNKNOWN_KIND, Function, Module, Op, Value
from inspector.graph.order import captures, dependency_order
from inspector.graph.types import UNKNOWN, Opaque, Tensor, shapes_clash, tensor, variable_dtype
from inspector.limits import Limits
from inspector.ops.definition import OpDef, Trait
from inspector.ops.errors import OpError
from inspector.ops.families.control import Conditional, While
from inspector.ops.families.sources import Constant
from inspector.ops.registry import has_trait
from inspector.ops.values import UNKNOWN_VALUE, AbstractValue, is_empty_list, join
from inspector.progress import REPORT_EVERY, Progress, silent

Values: TypeAlias = Sequence[AbstractValue]
Resolve: TypeAlias = Callable[[Values], OpDef]
"""Takes what is known of an op's operands, and then of the values that its regions capture."""


class UnresolvedAttributes(Attributes):
    """Attributes whose meaning depends on the operands, as a negative axis does on the rank.

    Ops that read alike should share one of these, since inference remembers its answers by it.
    """

    def __init__(
        self,
        written: Callable[[], Mapping[str, str]],
        resolve: Resolve,
        trusts_record: bool = False,
    ) -> None:
        super().__init__(written, lambda _: {})
        self.resolve = resolve
        self.trusts_record = trusts_record
        """Even for a known op, the type on record counts where no rank can be inferred."""


def with_named_sizes(type_: Tensor, name: str) -> Tensor:
    """An input's type, with a name for each size that is open, so that it can be followed."""
    sizes = enumerate(type_.shape or ())
    shape = tuple(symbol(f"{name}_dim{axis}") if size is None else size for axis, size in sizes)
    return tensor(type_.dtype, None if type_.shape is None else shape)


class Inferred(NamedTuple):
    """What is known of one op."""

    kind: str
    attributes: dict[str, Any]
    """The definition's. Inference adds `elements` if the result is folded, and any `error`."""
    results: Values


@dataclass(slots=True, eq=False)
class _Known:
    """An `AbstractValue` with its type. These are interned, so that they are quick to hash."""

    value: AbstractValue
    type: Tensor


_NOTHING_KNOWN = _Known(UNKNOWN_VALUE, UNKNOWN)
_TYPE_OF = attrgetter("type")


class _Scope(NamedTuple):
    values: dict[Value, tuple[Value, _Known]]
    """By untyped value, its typed copy and what is known of it. Regions share their function's."""
    is_dead: bool = False
    """It is in a branch that is never taken, whose shapes need not make sense."""

    def read(self, value: Value) -> tuple[Value, AbstractValue]:
        copy, known = self.values.get(value) or (value, _NOTHING_KNOWN)
        return copy, known.value


_Typed: TypeAlias = tuple[Function, Values]
"""A function's typed copy, and what is known of its results."""
_Work: TypeAlias = Generator["_Work", _Typed, _Typed]
"""Types one function. It yields the work of each body, since calls may nest to any depth."""
_OpWork: TypeAlias = Generator[_Work, _Typed, Inferred]


class Inference:
    """One run of inference over an untyped module."""

    def __init__(self, untyped: Module, limits: Limits, progress: Progress = silent) -> None:
        self._untyped = untyped
        self._limits = limits
        self._progress = progress
        self._count = 0
        self._known = {UNKNOWN_VALUE: _NOTHING_KNOWN}
        self._answers: dict[object, tuple[str, Attributes, list[_Known]]] = {}
        """By attributes, operands and types on record: the kind, the attributes and the results."""
        self._copies: dict[Function, Function] = {}
        self._running: set[Function] = set()
        self._faulty: dict[Op | None, Op | None] = {p.op: p.op for p in untyped.problems}

    def run(self, inputs: Values = ()) -> Module:
        """The typed module. Inputs that are not given have their declared types."""
        untyped = self._untyped
        for function in (untyped.entry, *untyped.functions):
            if function not in self._copies:
                arguments = inputs if function is untyped.entry else ()
                _complete(self._function(function, arguments, _Scope({})))
        return replace(
            untyped,
            functions=[self._copies[function] for function in untyped.functions],
            entry=self._copies[untyped.entry],
            problems=[replace(p, op=self._faulty[p.op]) for p in untyped.problems],
            untyped=untyped,
        )

    # What a subclass may change.

    def evaluate(self, definition: OpDef, operands: Values) -> Inferred:
        return Inferred(definition.kind, definition.attributes(), definition.evaluate(operands))

    def recorded(self, value: AbstractValue, operands: Values) -> AbstractValue:
        """What to make of a type on record, where not even the rank can be inferred."""
        return value

    def settled(self, value: Value, index: int, inferred: AbstractValue) -> AbstractValue:
        """What to take an op's result for. `value` has its type on record."""
        return inferred

    # Functions and ops.

    def _function(self, untyped: Function, arguments: Values, scope: _Scope) -> _Work:
        if untyped.declares_types:
            self._copies[untyped] = untyped
            return untyped, list(map(_declared, untyped.results))
        typed = self._copies[untyped] = replace(untyped)
        self._running.add(untyped)
        argument_of = dict(zip(untyped.parameters, arguments, strict=False))
        copies: dict[Op, Op] = {}
        values, is_dead = scope
        for op in dependency_order(untyped):
            self._count += 1
            if self._count % REPORT_EVERY == 0:
                self._report()
            read, operands = [], []
            for value in op.operands:
                value_copy, known = values.get(value) or (value, _NOTHING_KNOWN)
                read.append(value_copy)
                operands.append(_NOTHING_KNOWN if is_dead else known)
            copy = copies[op] = Op(
                op.opcode, op.kind, read, (), op.attributes,
                op.line, op.last_line, op.location, op.locate,
            )  # fmt: skip
            if op.bodies:
                given = [known.value for known in operands]
                inferred = yield from self._with_bodies(op, copy, given, scope)
                results = self._settle(op, copy, given, inferred, is_dead)
            elif op in argument_of:
                results = self._settle(op, copy, (), [argument_of[op]], is_dead)
            else:
                key = (op.kind, op.attributes, *operands, *map(_TYPE_OF, op.results))
                if (answer := self._answers.get(key)) is None:
                    answer = self._answers[key] = self._answer(op, copy, operands)
                copy.kind, copy.attributes, results = answer
            copy.results = typed_results = []
            for value, known in zip(op.results, results, strict=True):
                type_ = known.type if isinstance(value.type, Tensor) else value.type
                typed_results.append(value_copy := Value(value.name, type_))
                values[value] = value_copy, known
            if op in self._faulty:
                self._faulty[op] = copy
        self._running.remove(untyped)
        returned = [scope.read(value) for value in untyped.results]
        typed.ops = [copies[op] for op in untyped.ops]
        typed.parameters = [copies[op] for op in untyped.parameters]
        typed.results = [value for value, _ in returned]
        return typed, [known for _, known in returned]

    def _report(self) -> None:
        self._limits.check("ops", self._count)
        share = self._count / max(self._untyped.opcodes.total(), self._count)
        self._progress("Working out shapes", share)

    def _answer(
        self, op: Op, copy: Op, known: Sequence[_Known]
    ) -> tuple[str, Attributes, list[_Known]]:
        operands = [each.value for each in known]
        if isinstance(op.attributes, UnresolvedAttributes):
            inferred = Inferred(op.kind, {}, ())
            try:
                definition = op.attributes.resolve(operands)
                inferred = Inferred(definition.kind, definition.attributes(), ())
                inferred = self.evaluate(definition, operands)
            except OpError as error:
                inferred.attributes["error"] = error.with_traceback(None)
            copy.kind, copy.attributes = inferred.kind, _attributes(op, inferred)
            results = inferred.results
        else:
            results = list(map(_declared, op.results))
            if op.kind == "constant":
                constant = Constant(literal=op.attributes.get("literal"))
                results = [constant.fold(result, ()) for result in results]
        return copy.kind, copy.attributes, self._settle(op, copy, operands, results)

    def _settle(
        self, op: Op, copy: Op, operands: Values, inferred: Values, is_dead: bool = False
    ) -> list[_Known]:
        """What to take each result for, given what was inferred and what is on record."""
        results = []
        for index, value in enumerate(op.results):
            result = inferred[index] if index < len(inferred) else UNKNOWN_VALUE
            if result.shape is None and _trusts_record(op, copy, index, is_dead):
                result = self.recorded(_declared(value), operands)
            result = self.settled(value, index, result)
            results.append(self._known.setdefault(result, _Known(result, result.type)))
        return results

    # Calls, branches and loops.

    def _with_bodies(
        self, op: Op, copy: Op, operands: Values, scope: _Scope
    ) -> Generator[_Work, _Typed, Values]:
        if self._running.intersection(op.bodies):  # Expansion reports the recursion.
            copy.bodies = [self._copies[body] for body in op.bodies if body in self._running]
            return ()
        is_loop = op.kind == While.kind and len(op.bodies) == 2
        run = (
            self._loop if is_loop else self._branches if op.kind == Conditional.kind else self._call
        )
        inferred = yield from run(op, copy, operands, scope)
        copy.attributes = _attributes(op, inferred)
        return inferred.results

    def _body(
        self, body: Function, arguments: Values, scope: _Scope, is_dead: bool = False
    ) -> _Work:
        values = scope.values if body.is_region else {}
        return self._function(body, arguments, _Scope(values, scope.is_dead or is_dead))

    def _call(self, op: Op, copy: Op, operands: Values, scope: _Scope) -> _OpWork:
        """The bodies of an op that is not understood are typed too, from their declarations."""
        is_call = has_trait(op, Trait.CALL)
        results: list[AbstractValue] = []
        for body in op.bodies:
            typed, returned = yield self._body(body, operands if is_call else (), scope)
            copy.bodies = [*copy.bodies, typed]
            results += returned
        return Inferred(op.kind, dict(op.attributes), results if is_call else ())

    def _branches(self, op: Op, copy: Op, operands: Values, scope: _Scope) -> _OpWork:
        taken, alternatives = _taken(operands, len(op.bodies)), []
        for index, body in enumerate(op.bodies):
            is_dead = taken not in (None, index)
            arguments = operands[Conditional.arguments(op.attributes, index)]
            typed, returned = yield self._body(body, arguments, scope, is_dead)
            copy.bodies = [*copy.bodies, typed]
            if not is_dead:
                alternatives.append(returned)
        results = [reduce(join, values) for values in zip(*alternatives, strict=False)]
        return Inferred(
            op.kind, Conditional.bind({**op.attributes, "taken": taken}).attributes(), results
        )

    def _loop(self, op: Op, copy: Op, operands: Values, scope: _Scope) -> _OpWork:
        """Types the body again and again, until the state's types hold for every step."""
        loop, (condition, body) = _resolve_loop(op, operands, scope), op.bodies
        state = [x if i == loop.flag else x.with_shape(x.shape) for i, x in enumerate(operands)]
        while True:
            step, returned = yield self._body(body, state, scope)
            widened = [*map(join, state, returned), *state[len(returned) :]]
            if widened == state:
                break
            state = widened
        copy.bodies = [(yield self._body(condition, state, scope))[0], step]
        for value, start, known in zip(copy.operands, operands, state, strict=True):
            if is_empty_list(start):  # It has no members yet, but now it has their shape.
                value.type = known.type
        return Inferred(op.kind, loop.attributes(), loop.final_state(state))


def _complete(work: _Work) -> None:
    pending = [work]
    answer: Any = None
    while pending:
        try:
            pending.append(pending[-1].send(answer))
            answer = None
        except StopIteration as finished:
            pending.pop()
            answer = finished.value


def _declared(value: Value) -> AbstractValue:
    if isinstance(value.type, Opaque) and (held := value.type.holds):
        return AbstractValue(variable_dtype(held.dtype), held.shape)
    return AbstractValue.of(value.type if isinstance(value.type, Tensor) else UNKNOWN)


def _trusts_record(op: Op, copy: Op, index: int, is_dead: bool) -> bool:
    """Whether a result whose rank cannot be inferred may have the shape on record."""
    is_allowed = isinstance(op.attributes, UnresolvedAttributes) and op.attributes.trusts_record
    if not (is_allowed or copy.kind == UNKNOWN_KIND or (op.bodies and not is_dead)):
        return False
    # It must fit every branch, and those may differ even in rank.
    branches = copy.bodies if copy.kind == Conditional.kind else ()
    returned = (value for body in branches for value in body.results[index : index + 1])
    record = _declared(op.results[index]).type
    return record.shape is not None and not any(
        shapes_clash(record, _declared(value).type) for value in returned
    )


def _attributes(op: Op, inferred: Inferred) -> Attributes:
    results = inferred.results
    folded = {"elements": results[0].elements} if len(results) == 1 and results[0].elements else {}
    return op.attributes.with_canonical(inferred.attributes | folded)


def _resolve_loop(op: Op, operands: Values, scope: _Scope) -> While:
    if not isinstance(op.attributes, UnresolvedAttributes):
        return While.bind(op.attributes)
    loop = op.attributes.resolve([*operands, *(scope.read(value)[1] for value in captures(op))])
    assert isinstance(loop, While)
    return loop


def _taken(operands: Values, branch_count: int) -> int | None:
    """A true selector takes the first branch, and an index that is out of range takes the last."""
    selector = operands[0].item if operands else None
    if isinstance(selector, bool):
        return int(not selector)
    if not isinstance(selector, int):
        return None
    return selector if 0 <= selector < branch_count else branch_count - 1
