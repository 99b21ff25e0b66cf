"""Makes the graph from a program."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache

from inspector.graph.attributes import Attributes
from inspector.graph.dims import Symbolic, symbols_in
from inspector.graph.ir import UNKNOWN_KIND, Function, Module, Op, Origin, Value
from inspector.limits import Limits
from inspector.ops.families.control import Parameter
from inspector.ops.families.sources import Constant
from inspector.ops.values import UNKNOWN_VALUE
from inspector.progress import REPORT_EVERY, Progress
from inspector.readers.pytorch.calls import CallDecoder, CallMeaning
from inspector.readers.pytorch.higher_order import HigherOrderCall
from inspector.readers.pytorch.scope import FxScope
from inspector.readers.pytorch.syntax import (
    FxGraph,
    FxNode,
    FxProgram,
    Placeholder,
    ValueName,
)

_COMPILER_INPUT = re.compile(r"arg\d+_1|(primals|tangents)_\d+")
"""`torch.compile` passes the weights in too, and compiles again for another size."""
_HOW_TO_OPEN_BATCH = (
    "Export it from an example of 2 rows or more, with `{0: torch.export.Dim.DYNAMIC}` for each "
    "batched input in `dynamic_shapes`. That fails, and says why, if the code fixes the size."
)


def build(program: FxProgram, limits: Limits, progress: Progress, trusts_types: bool) -> Module:
    """`trusts_types` is for a file that nobody edits, in which only our table can be wrong."""
    opcodes = Counter(node.opcode for graph in program.graph.all_graphs() for node in graph.nodes)
    builder = _FxBuilder(program, opcodes.total(), limits, progress, trusts_types)
    entry = builder.fill(program.graph, 0).function
    is_exported = not any(_COMPILER_INPUT.fullmatch(op.results[0].name) for op in entry.parameters)
    return Module(
        program.name,
        "torch",
        [function for function in builder.functions if not function.is_region],
        entry,
        opcodes,
        program.attributes,
        problems=builder.problems,
        line=program.graph.line,
        holds_weights=is_exported,
        how_to_open_batch=_HOW_TO_OPEN_BATCH if is_exported else "",
        guards=program.guards,
        axis_keyword="dim",
    )


class _FxBuilder:
    def __init__(
        self, program: FxProgram, total: int, limits: Limits, progress: Progress, trusts_types: bool
    ) -> None:
        top = program.graph
        inputs = [top.types.get(each.name, UNKNOWN_VALUE) for each in top.placeholders]
        sizes = (size for x in inputs for size in (*(x.shape or ()), *(x.elements or ())))
        symbols = {
            name for size in sizes if isinstance(size, Symbolic) for name in symbols_in(size)
        }
        self._decoder = CallDecoder(symbols, trusts_types)
        self._total, self._count = total, 0
        self._limits, self._progress = limits, progress
        self.functions: list[Function] = []
        self.problems = list(program.problems)

    def fill(self, graph: FxGraph, depth: int) -> FxScope:
        self._limits.check("nesting", depth)
        scope = FxScope(graph, self.problems, depth)
        self.functions.append(scope.function)
        for placeholder in graph.placeholders:
            _add_placeholder(placeholder, scope)
        names_read = cache(graph.names_read)
        for node in graph.nodes:
            self._count += 1
            if self._count % REPORT_EVERY == 0:
                self._limits.check("ops", self._count + len(scope.function.ops) - len(graph.nodes))
                self._progress("Building the graph", min(self._count / self._total, 1))
            if node.graphs:
                HigherOrderCall(node, scope, self.fill).add()
            else:
                _add_call(node, *self._decoder.decode(node, graph), scope, names_read)
        scope.function.results = scope.returned()
        return scope


def _add_placeholder(placeholder: Placeholder, scope: FxScope) -> None:
    """What the model holds is a constant, so that only what a caller passes counts as an input."""
    name, is_input = placeholder.name, placeholder.role == "input"
    definition = Parameter() if is_input else Constant(literal=placeholder.literal)
    value = Value(name, scope.type_of(name))
    op = scope.imply(placeholder.role, definition, value, placeholder.line)
    op.location, op.locate = placeholder.path or name, Origin
    scope.define(value)
    if is_input:
        scope.function.parameters.append(op)
    if isinstance(size := scope.graph.types.get(name, UNKNOWN_VALUE).item, Symbolic):
        op.attributes = Attributes.of(symbols=tuple(symbols_in(size)))


def _add_call(
    node: FxNode,
    meaning: CallMeaning,
    values: Sequence[ValueName],
    scope: FxScope,
    names_read: Callable[[], set[str]],
) -> None:
    operands = [
        scope.read(values[each], node.line)
        if isinstance(each, int)
        else scope.number(f"{node.name}.{each.parameter}", each.number, each.dtype, node.line)
        for each in meaning.operands
    ]
    results = []
    for index, known in meaning.results:
        results.append(value := Value(node.output_name(index), known.type))
        scope.graph.types[value.name] = known  # A printed graph may have left it out.
    op = scope.add(node, meaning.definition.kind, meaning.attributes, operands, results)
    if op.kind == UNKNOWN_KIND and not meaning.written and names_read().isdisjoint(node.outputs):
        # It was called for its effect, and the file does not say which arguments it changes.
        scope.define(*results)
        scope.overwrite_all(op, values)
    elif meaning.is_view and operands and isinstance(first := meaning.operands[0], int):
        base = scope.alias(values[first], node.line)
        scope.names |= {v.name: v for v in scope.tracker.views_of(base, op, meaning.definition)}
    else:
        scope.define(*results)
        if meaning.written:
            _write_results(op, [values[position] for position in meaning.written], scope)


def _write_results(op: Op, written: Sequence[ValueName], scope: FxScope) -> None:
    if len(written) != len(op.results):
        scope.overwrite_all(op, written)
        return
    for target, result in zip(written, op.results, strict=True):
        alias = scope.alias(target, op.line)
        if alias.value.type is result.type:  # Otherwise it was resized, and is a new tensor.
            scope.tracker.write(alias, result, op)
            scope.names[result.name] = alias
