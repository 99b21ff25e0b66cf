"""Makes an untyped module for each entry of a program, and has its types inferred."""

from __future__ import annotations

from collections import ChainMap, Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import chain, repeat
from typing import Any, NamedTuple

from inspector.graph.attributes import NO_ATTRIBUTES, Attributes
from inspector.graph.ir import UNKNOWN_KIND, Function, Module, Op, Origin, Problem, Value
from inspector.graph.order import captures, dependency_order, nested_ops
from inspector.graph.types import UNKNOWN, Tensor, tensor
from inspector.limits import Limits
from inspector.ops.inference import Inference, with_named_sizes
from inspector.progress import Progress
from inspector.readers.op_table import SourceOp, TableEntry
from inspector.readers.tensorflow.attributes import written
from inspector.readers.tensorflow.dataflow import LOOP, structured
from inspector.readers.tensorflow.operators import attributes_for
from inspector.readers.tensorflow.syntax import Dataflow, Entry, Node, Program, function_names

_UNKNOWNS = repeat(UNKNOWN)


class Vocabulary(NamedTuple):
    """What the names of a format's ops mean."""

    look_up: Callable[[str], tuple[str, TableEntry | None]]
    """An op's entry, and the name that the entry knows it by."""
    control_flow: Mapping[str, tuple[str, Sequence[str]]]
    """By op, its kind and the attributes that name its bodies."""
    records_dtypes: bool = False
    """The file gives the element type of every result, as quantisation needs it to."""


class ProgramBuilder:
    """Builds the modules of one program, which share their untyped functions."""

    def __init__(
        self,
        program: Program,
        vocabulary: Vocabulary,
        limits: Limits,
        embedded: Mapping[bytes, Module | Problem] | None = None,
    ) -> None:
        """`embedded` has the module that each `XlaCallModule` holds, or why it cannot be read."""
        self._program = program
        self._vocabulary = vocabulary
        self._look_up = cache(vocabulary.look_up)
        self._limits = limits
        self._embedded = embedded or {}
        self._functions: dict[Dataflow, Function] = {}
        self._unfilled: list[Dataflow] = []
        self._meanings: dict[object, tuple[str, Attributes]] = {}
        self._problems_of: dict[Function, list[Problem]] = {}
        self._counts: dict[Function, Counter[str]] = {}

    def modules(self, progress: Progress) -> list[Module]:
        untyped = map(self._untyped, self._program.entries)
        return [Inference(module, self._limits, progress).run() for module in untyped]

    def _untyped(self, entry: Entry) -> Module:
        roots = [self._function(graph) for graph in (entry.graph, *entry.others)]
        while self._unfilled:
            self._fill_function(self._unfilled.pop())
        for op in roots[0].parameters:
            (value,) = op.results
            assert isinstance(value.type, Tensor)
            value.type = with_named_sizes(value.type, op.origin.name)
        functions = list(_reached(roots))
        opcodes = sum((self._counts.get(f, Counter()) for f in functions), Counter[str]())
        problems = [p for function in functions for p in self._problems_of.get(function, ())]
        return Module(
            entry.name, self._program.format, functions, roots[0], opcodes,
            problems=problems, line=entry.graph.lines.first, output_keys=entry.output_keys,
        )  # fmt: skip

    def _function(self, graph: Dataflow) -> Function:
        """It is filled later, since calls may nest to any depth."""
        if graph not in self._functions:
            self._functions[graph] = Function(graph.name)
            self._unfilled.append(graph)
        return self._functions[graph]

    def _fill_function(self, graph: Dataflow) -> None:
        function, problems = self._functions[graph], list[Problem]()
        self._problems_of[function] = problems
        self._counts[function] = Counter(n.op for n in graph.nodes if n.op in self._program.opcodes)
        self._fill(function, structured(graph, self._limits), ChainMap(), problems)

    def _fill(
        self,
        function: Function,
        graph: Dataflow,
        values: ChainMap[str, Value],
        problems: list[Problem],
    ) -> None:
        """Every value is made before any op, since nodes may be in any order."""
        function.line, function.return_line = graph.lines.first, graph.lines.last
        locate, own, inputs = partial(self._origin, function.name), values.maps[0], {*graph.inputs}
        ops = {}
        for node in graph.nodes:
            results = list(map(Value, node.outputs, chain(node.recorded, _UNKNOWNS)))
            op = ops[node] = Op(
                node.op, UNKNOWN_KIND, (), results, NO_ATTRIBUTES,
                node.lines.first, node.lines.last, node, locate,
            )  # fmt: skip
            for value in results:
                if own.setdefault(value.name, value) is not value:
                    message = f"`{value.name}` is defined twice."
                    problems.append(Problem("ill-formed", message, op.line, op, "Rename one."))
        own.update({alias: own[name] for alias, name in graph.aliases.items()})

        def read(name: str, op: Op | None) -> Value:
            if name not in values:
                message = f"`{name}` is read, but no node defines it."
                problems.append(Problem("undefined-value", message, op.line if op else None, op))
                values[name] = Value(name, UNKNOWN)
            return values[name]

        for node, op in ops.items():
            _, entry = self._look_up(node.op)
            names = entry.ordered(node.inputs, "") if entry else node.inputs
            op.operands = [own.get(name) or read(name, op) for name in names if name]
            if node in inputs:
                op.kind, op.attributes = "parameter", _plain(node)
            elif node.regions:
                self._add_regions(node, op, function.name, values, problems)
            else:
                self._add_meaning(node, op, tuple(map(bool, names)), function, problems)
        function.ops += ops.values()
        function.parameters = [ops[node] for node in graph.inputs]
        function.results = [read(name, None) for name in graph.outputs]
        problems += _check_order(function)

    def _origin(self, function: str, node: Node) -> Origin:
        return self._program.origin(function, node)

    def _add_meaning(
        self, node: Node, op: Op, given: tuple[bool, ...], caller: Function, problems: list[Problem]
    ) -> None:
        """All nodes that read alike and call nothing share their attributes."""
        has_dtype = self._vocabulary.records_dtypes and node.recorded
        dtype, count = node.recorded[0].dtype if has_dtype else None, len(node.outputs)
        key = (node.op, given, count, dtype, *node.attributes.items())
        if (meaning := self._meanings.get(key)) is None:
            if self._add_callees(node, op, caller, problems):
                return
            name, entry = self._look_up(node.op)
            template = SourceOp.template(name, given, (True,) * count, node.attributes)
            attributes = attributes_for(entry, template, partial(written, node.attributes), dtype)
            meaning = self._meanings[key] = entry.kind if entry else UNKNOWN_KIND, attributes
        op.kind, op.attributes = meaning

    # Calls, branches and loops.

    def _add_regions(
        self, node: Node, op: Op, name: str, values: ChainMap[str, Value], problems: list[Problem]
    ) -> None:
        op.kind, op.attributes = "while" if node.op == LOOP else "conditional", _plain(node)
        op.bodies = [Function(name, is_region=True) for _ in node.regions]
        for body, region in zip(op.bodies, node.regions, strict=True):
            self._fill(body, region, values.new_child(), problems)

    def _add_callees(self, node: Node, op: Op, caller: Function, problems: list[Problem]) -> bool:
        """False if the node calls nothing. An op that is not known still shows its functions."""
        if node.op == "XlaCallModule" and (
            held := self._embedded.get(node.attributes.get("module", b""))
        ):
            op.attributes = _plain(node)
            problems += _call_embedded(node, op, caller, held)
            return True
        library = self._program.functions
        kind, names = self._callees(node)
        if missing := [name for name in names if name not in library]:
            message = f"`{missing[0]}` is called, but the file does not define it."
            problems.append(Problem("undefined-function", message, op.line, op))
            op.attributes = _plain(node)
        elif names:
            op.kind, op.bodies = kind, [self._function(library[name]) for name in names]
            op.attributes = _plain(
                node, **{"shares_arguments": True} if kind == "conditional" else {}
            )
        return bool(names)

    def _callees(self, node: Node) -> tuple[str, list[str]]:
        if node.op in self._program.functions:
            return "call", [node.op]
        kind, attributes = self._vocabulary.control_flow.get(node.op, (UNKNOWN_KIND, ()))
        named = [function_names(node.attributes.get(name)) for name in attributes]
        # An `If` takes any tensor for its condition, and a number would be taken for a case's.
        if not (named and all(named)) or node.attributes.get("Tcond", "bool") != "bool":
            return UNKNOWN_KIND, list(node.callees())
        return kind, [name for names in named for name in names]


def _plain(node: Node, **canonical: Any) -> Attributes:
    return Attributes(partial(written, node.attributes), lambda _: canonical)


def _call_embedded(node: Node, op: Op, caller: Function, held: Module | Problem) -> list[Problem]:
    """Make an `XlaCallModule` a call of its module's entry function."""
    if isinstance(held, Problem):
        return [Problem(held.code, held.message, op.line, op, held.help)]
    leading = len(held.entry.parameters) - len(op.operands)
    if leading == 1 and len(node.attributes.get("platforms") or ()) > 1:
        index = Value(f"{node.name}.platform", tensor("int32", ()))
        caller.ops.append(Op("platform", "parameter", (), [index], line=op.line))
        op.operands = [index, *op.operands]
    if len(held.entry.parameters) == len(op.operands) and len(held.entry.results) == len(
        op.results
    ):
        op.kind = "call"
    op.bodies = [held.entry]
    return held.problems


def _check_order(function: Function) -> Iterator[Problem]:
    """Set `in_order`, and yield a problem if no order has each op after what it reads."""
    function.in_order = _read_too_early(function.ops) is None
    if not function.in_order and (cycle := _read_too_early(dependency_order(function))):
        op, value = cycle
        message = f"`{value.name}` is computed from itself, and not by a loop of the usual form."
        yield Problem("undefined-value", message, op.line, op, "Break the cycle.")


def _read_too_early(ops: Sequence[Op]) -> tuple[Op, Value] | None:
    """The first op that reads a value which it or a later op defines, and that value."""
    later = {value for op in ops for value in op.results}
    for op in ops:
        for value in (*op.operands, *captures(op)) if op.bodies else op.operands:
            if value in later:
                return op, value
        later.difference_update(op.results)
    return None


def _reached(roots: Sequence[Function]) -> Iterator[Function]:
    found, seen = list(roots), set(roots)
    for function in found:
        yield function
        for body in (body for op in nested_ops(function) for body in op.bodies):
            if not body.is_region and body not in seen:
                seen.add(body)
                found.append(body)
