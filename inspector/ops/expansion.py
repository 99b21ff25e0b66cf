"""Expands a module into its `Instances`."""

from __future__ import annotations

from collections.abc import Generator, Iterator, Sequence
from itertools import chain
from typing import TypeAlias

from inspector.graph.dims import product, provably_differ
from inspector.graph.instances import Frame, Instances
from inspector.graph.ir import UNDEFINED, Function, Module, Op, Problem, Value
from inspector.graph.order import captures, dependency_order, nested_ops
from inspector.graph.types import (
    UNKNOWN,
    Leaf,
    Opaque,
    Tuple,
    element_kind,
    leaf_offsets,
    leaves,
    types_clash,
)
from inspector.limits import DEFAULT_LIMITS, Limits
from inspector.ops.definition import Trait
from inspector.ops.families.control import Conditional
from inspector.ops.promotion import Promotion
from inspector.ops.registry import kinds_with
from inspector.ops.values import AbstractValue, is_empty_list
from inspector.progress import REPORT_EVERY, Progress, silent
from inspector.wording import counted

Leaves: TypeAlias = Sequence[int]
Scope: TypeAlias = dict[Value, tuple[int, ...]]
PendingFrame: TypeAlias = tuple[Frame, Scope, Sequence[Leaves]]
"""A frame to fill, the values that it can see, and its arguments."""

_CALLS, _SCALAR_BODIES = kinds_with(Trait.CALL), kinds_with(Trait.SCALAR_BODY)
_STRUCTURAL = frozenset(
    {"parameter", "tuple", "get_tuple_element", "opt_barrier", "async_update", "async_done"}
)


def expand(
    module: Module, limits: Limits = DEFAULT_LIMITS, progress: Progress = silent
) -> Instances:
    sizes, recursive_calls = _expanded_sizes(module)
    called = {body for f in module.functions for op in nested_ops(f) for body in op.bodies}
    uncalled = [f for f in module.functions if f not in called and f is not module.entry]
    total = sum(sizes[root] for root in (module.entry, *uncalled))
    limits.check("ops", total)

    expander = _Expander(module, recursive_calls, total, progress)
    for root in (module.entry, *uncalled):
        # A stack of generators stands in for recursion, since calls may nest to any depth.
        pending = [expander.fill(Frame(root, None), {}, ())]
        while pending:
            if call := next(pending[-1], None):
                pending.append(expander.fill(*call))
            else:
                pending.pop()
    return expander.graph


def _expanded_sizes(module: Module) -> tuple[dict[Function, int], list[Op]]:
    """Count each function's nodes before making any, and find the calls that would never end."""
    sizes: dict[Function, int] = {}
    recursive_calls: dict[Op, None] = {}
    running: dict[Function, list[tuple[Op, Function]]] = {}
    pending = [(function, False) for function in (*reversed(module.functions), module.entry)]
    while pending:
        function, is_ready = pending.pop()
        if is_ready:
            inner = (sizes[body] for op, body in running.pop(function) if op not in recursive_calls)
            sizes[function] = len(function.ops) + sum(inner)
        elif function not in sizes and function not in running:
            callers = (op for op in function.ops if op.bodies)
            running[function] = calls = [
                (op, body) for op in callers if op.kind not in _SCALAR_BODIES
                for body in op.bodies
            ]  # fmt: skip
            recursive_calls.update((op, None) for op, body in calls if body in running)
            pending.append((function, True))
            pending.extend((body, False) for _, body in calls)
    return sizes, list(recursive_calls)


class _Expander:
    def __init__(
        self, module: Module, recursive_calls: list[Op], total: int, progress: Progress
    ) -> None:
        self.graph = Instances(module, problems=list(module.problems))
        self._recursive_calls = set(recursive_calls)
        self._total = total
        self._progress = progress
        self._parameter_nodes: dict[Frame, list[int]] = {}
        for op in recursive_calls:
            message = f"`{op.bodies[0].name}` calls itself, directly or through other functions."
            self._report("recursive-call", message, op)

    def fill(
        self, frame: Frame, scope: Scope, arguments: Sequence[Leaves]
    ) -> Iterator[PendingFrame]:
        """Add a frame's nodes, pausing at each body that must be filled first."""
        graph, function = self.graph, frame.function
        graph.frames.append(frame)
        start = len(graph.ops)
        argument_of = dict(zip(function.parameters, arguments, strict=False))
        node_of_parameter = {}
        for op in dependency_order(function):
            if op.bodies:
                yield from self._add_with_bodies(op, frame, scope)
            elif op.kind not in _STRUCTURAL and (op.kind != "copy" or not _reads_tuple(op)):
                self._add(op, frame, scope, self._read(op.operands, frame, scope))
            elif op in argument_of:
                node_of_parameter[op] = self._forward(op, frame, scope, [argument_of[op]])
            elif op.kind == "parameter":
                node_of_parameter[op] = self._add(op, frame, scope, ())
            else:
                self._forward(op, frame, scope, [self._selected(op, frame, scope)])
        nodes = [node_of_parameter[op] for op in function.parameters if op in node_of_parameter]
        self._parameter_nodes[frame] = nodes
        frame.parameters = [value for node in nodes for value in graph.outputs[node]]
        frame.results = list(self._read(function.results, frame, scope))
        frame.nodes = range(start, len(graph.ops))

    def _add_with_bodies(
        self, op: Op, frame: Frame, scope: Scope
    ) -> Generator[PendingFrame, None, None]:
        if op.kind in _SCALAR_BODIES or op in self._recursive_calls:
            captured = self._read(captures(op), frame, scope)
            variables = [v for v in captured if self.graph.op_of(v).kind != "constant"]
            self._add(op, frame, scope, (*self._read(op.operands, frame, scope), *variables))
            return
        operands = [self._read([value], frame, scope) for value in op.operands]
        bodies = [Frame(body, frame) for body in op.bodies]
        for index, body in enumerate(bodies):
            seen = scope if body.function.is_region else {}
            arguments = _arguments(op, index, operands)
            self._check_argument_count(op, body.function, len(arguments))
            yield body, seen, arguments
            if op.kind in (*_CALLS, "conditional") or (op.kind, index) == ("while", 1):
                self._check_result_count(op, body)
        node = self._join(op, frame, scope, tuple(chain(*operands)), bodies)
        self.graph.bodies[node] = bodies
        for body in bodies:
            body.caller = node

    def _check_argument_count(self, op: Op, callee: Function, count: int) -> None:
        wanted = len(callee.parameters)
        is_passed = op.kind in (*_CALLS, "conditional") and not callee.is_region
        if (is_passed or op.kind == "while") and count != wanted:
            takes = f"takes {counted(wanted, 'argument')}, but is given {count}"
            self._report("ill-formed", f"{_name(op, callee)} {takes}.", op)

    def _check_result_count(self, op: Op, body: Frame) -> None:
        """An op may have further results that are tokens, and an unknown type may be a tuple."""
        declared = [leaf for result in op.results for leaf in leaves(result.type)]
        returned = [self.graph.types[value] for value in body.results]
        if len(declared) >= len(returned) and all(map(_is_opaque, declared[len(returned) :])):
            return
        is_vague = any(map(_may_be_a_tuple, (*declared, *returned)))
        if not (is_vague and len(op.results) == len(body.function.results)):
            returns = f"returns {counted(len(returned), 'value')}"
            has = f"the `{op.opcode}` has {counted(len(declared), 'result')}"
            self._report("ill-formed", f"{_name(op, body.function)} {returns}, but {has}.", op)

    def _control(self, node: int, condition: int) -> None:
        """Record the value that chooses a branch or ends a loop. Frameworks test any tensor."""
        op, type_ = self.graph.ops[node], self.graph.types[condition]
        self.graph.controls[node] = condition
        if op.attributes.get("promotion", Promotion.ANY) is not Promotion.ANY:
            is_float = element_kind(AbstractValue.of(type_).dtype) in ("float", "complex")
            if is_float or provably_differ(product(type_.shape or ()), 1):
                message = f"The condition of this `{op.opcode}` is `{type_}`"
                self._report("shape-mismatch", f"{message}, not one boolean or index.", op)

    def _report(self, code: str, message: str, op: Op) -> None:
        self.graph.problems.append(Problem(code, message, op.line, op))

    def _join(
        self, op: Op, frame: Frame, scope: Scope, operands: Leaves, bodies: list[Frame]
    ) -> int:
        """Add the node of an op whose bodies have been filled."""
        count = sum(len(leaves(result.type)) for result in op.results)
        returned = [body.results for body in bodies]
        if op.kind in (*_CALLS, "async_start") and len(bodies) == 1:
            # HLO's asynchronous start returns its operands too, ahead of its results.
            echoes = op.kind == "async_start" and count >= len(operands) + len(returned[0])
            passed = [*operands, *returned[0]] if echoes else returned[0]
            # Any further result is a control token or a context. It stands for the last.
            return self._forward(op, frame, scope, [passed + passed[-1:] * (count - len(passed))])
        if op.kind == "conditional" and operands and all(len(r) == count for r in returned):
            node = self._forward(op, frame, scope, returned)
            self._control(node, operands[0])
            return node
        if op.kind == "while" and _is_sound_loop(bodies, len(operands), count):
            node = self._forward(op, frame, scope, [operands, returned[1]])
            self._control(node, returned[0][0])
            for body in bodies:
                self._carry(body, returned[1])
            return node
        return self._add(op, frame, scope, (*operands, *chain(*returned)))

    def _carry(self, body: Frame, returned: Leaves) -> None:
        """Give a loop's parameters their second source: what the last iteration returned."""
        start = 0
        for node in self._parameter_nodes[body]:
            stop = start + len(self.graph.outputs[node])
            if self.graph.forwards[node] and self._fit(node, returned[start:stop]):
                self.graph.inputs[node] += tuple(returned[start:stop])
            start = stop

    def _selected(self, op: Op, frame: Frame, scope: Scope) -> Leaves:
        """The leaves that a tuple op passes on."""
        whole = op.operands[0] if len(op.operands) == 1 else None
        if whole and op.kind == "get_tuple_element":
            index = op.attributes.get("index", -1)
        elif whole and op.kind == "async_done" and isinstance(whole.type, Tuple):
            index = 1
        else:
            return self._read(op.operands, frame, scope)
        values = scope.get(whole) or self._read(op.operands, frame, scope)
        if not (isinstance(whole.type, Tuple) and 0 <= index < len(whole.type.elements)):
            message = f"`{whole.name}` is {whole.type}, which has no element {index}."
            self._report("shape-mismatch", message, op)
            return values
        offsets = leaf_offsets(whole.type)
        return values[offsets[index] : offsets[index + 1]]

    def _read(self, values: Sequence[Value], frame: Frame, scope: Scope) -> tuple[int, ...]:
        if len(values) == 1 and (only := scope.get(values[0])):
            return only
        read: list[int] = []
        for value in values:
            if value not in scope:
                self._add(Op(UNDEFINED, UNDEFINED, (), (value,)), frame, scope, ())
            read += scope[value]
        return tuple(read)

    def _forward(self, op: Op, frame: Frame, scope: Scope, alternatives: Sequence[Leaves]) -> int:
        """Add a forwarding node; an ordinary one if the file's types do not line up."""
        node = self._add(op, frame, scope, tuple(chain(*alternatives)))
        count = len(self.graph.outputs[node])
        lines_up = count > 0 and all(len(values) == count for values in alternatives)
        self.graph.forwards[node] = lines_up and all(self._fit(node, v) for v in alternatives)
        if not lines_up and op.kind in ("parameter", "tuple", "opt_barrier"):
            self._check_leaf_count(node)
        return node

    def _check_leaf_count(self, node: int) -> None:
        graph, op = self.graph, self.graph.ops[node]
        given, held = graph.inputs[node], graph.outputs[node]
        if given and not any(_may_be_a_tuple(graph.types[value]) for value in (*given, *held)):
            holds = f"holds {counted(len(held), 'tensor')}, but is given {len(given)}"
            self._report("shape-mismatch", f"The type of this `{op.opcode}` {holds}.", op)

    def _fit(self, node: int, sources: Leaves) -> bool:
        """Whether the sources could be the node's outputs. If not, that is a problem."""
        graph, op = self.graph, self.graph.ops[node]
        for source, value in zip(sources, graph.outputs[node], strict=True):
            given, declared = graph.types[source], graph.types[value]
            if given is not declared and types_clash(given, declared) and op.kind != "async_start":
                if any(is_empty_list(AbstractValue.of(type_)) for type_ in (given, declared)):
                    return False  # It may yet be given members of that shape.
                name = graph.written(value)[0].name
                self._report(
                    "shape-mismatch", f"`{name}` is `{declared}`, but is given `{given}`.", op
                )
                return False
        return True

    def _add(self, op: Op, frame: Frame, scope: Scope, inputs: tuple[int, ...]) -> int:
        graph = self.graph
        node, types = len(graph.ops), graph.types
        first = len(types)
        for result in op.results:
            if isinstance(type_ := result.type, Tuple):
                scope[result] = tuple(range(len(types), len(types) + len(leaves(type_))))
                types += leaves(type_)
                graph.producer += [node] * len(leaves(type_))
            else:
                scope[result] = (len(types),)
                types.append(type_)
                graph.producer.append(node)
        graph.ops.append(op)
        graph.frame_of.append(frame)
        graph.inputs.append(inputs)
        graph.outputs.append(range(first, len(types)))
        graph.forwards.append(False)
        if node % REPORT_EVERY == 0:
            self._progress("Expanding calls", node / max(self._total, 1))
        return node


def _reads_tuple(op: Op) -> bool:
    return len(op.operands) == 1 and isinstance(op.operands[0].type, Tuple)


def _arguments(op: Op, index: int, operands: list[tuple[int, ...]]) -> Sequence[Leaves]:
    """What an op passes to its body number `index`, where the values pass unchanged."""
    if op.kind in _CALLS or op.kind in ("while", "async_start"):
        return operands
    return operands[Conditional.arguments(op.attributes, index)] if op.kind == "conditional" else ()


def _name(op: Op, body: Function) -> str:
    return f"A body of this `{op.opcode}`" if body.is_region else f"`{body.name}`"


def _is_opaque(type_: Leaf) -> bool:
    return isinstance(type_, Opaque)


def _may_be_a_tuple(type_: Leaf) -> bool:
    return type_ is UNKNOWN or _is_opaque(type_)


def _is_sound_loop(bodies: list[Frame], operand_count: int, result_count: int) -> bool:
    if len(bodies) != 2 or len(bodies[0].results) != 1:
        return False
    counts = {len(bodies[1].results), *(len(body.parameters) for body in bodies)}
    return counts == {operand_count} == {result_count}
