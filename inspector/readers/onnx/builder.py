"""Makes the untyped graph from a model, and has its types inferred."""

from __future__ import annotations

from collections import ChainMap, Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any

from inspector.errors import ReadError
from inspector.graph.attributes import NO_ATTRIBUTES, Attributes
from inspector.graph.ir import UNKNOWN_KIND, Function, Module, Op, Problem, Value
from inspector.graph.types import UNKNOWN, Tensor
from inspector.limits import Limits
from inspector.ops.families.library import Unknown
from inspector.ops.inference import Inference, UnresolvedAttributes, with_named_sizes
from inspector.ops.promotion import Promotion
from inspector.progress import REPORT_EVERY, Progress, silent
from inspector.readers.attribute_text import format_attribute
from inspector.readers.onnx.control import CONTROL_FLOW
from inspector.readers.onnx.operators import entry_of, resolver
from inspector.readers.onnx.order import sorted_nodes
from inspector.readers.onnx.origins import origin_of
from inspector.readers.onnx.scope import GraphScope
from inspector.readers.onnx.syntax import AttributeReference, Model, OnnxGraph, OnnxNode
from inspector.readers.op_table import SourceOp

_NEWEST_OPSET = 1000


def build(model: Model, limits: Limits, progress: Progress = silent) -> Module:
    builder = _ModelBuilder(model, limits, progress)
    try:
        limits.check("ops", model.expanded_size())
        functions = builder.functions()
    except RecursionError:
        raise ReadError("the model's functions and subgraphs are nested too deeply.") from None
    untyped = Module(
        model.graph.name or "main",
        "onnx",
        functions,
        functions[0],
        builder.opcodes,
        model.attributes,
        problems=list(builder.problems.values()),
        line=model.graph.line,
    )
    module = Inference(untyped, limits, progress).run()
    module.problems += _wrong_output_types(untyped.entry, module.entry)
    return module


def _wrong_output_types(untyped: Function, typed: Function) -> Iterator[Problem]:
    """Runtimes pass over a stale shape, but refuse an output of another element type."""
    recorded = (value.type for value in untyped.results)
    declared = {
        value: record.dtype
        for value, record in zip(typed.results, recorded, strict=True)
        if isinstance(record, Tensor)
    }
    for op in typed.ops:
        for value in filter(declared.__contains__, op.results):
            wanted = declared[value]
            actual = value.type.dtype if isinstance(value.type, Tensor) else wanted
            if not op.attributes.get("promotion", Promotion.ANY).allows(wanted, actual):
                message = f"The output `{value.name}` is declared `{wanted}`, but is `{actual}`."
                yield Problem("shape-mismatch", message, op.line, op)


class _ModelBuilder:
    """A local function is built anew for each call, whose attributes are its own."""

    def __init__(self, model: Model, limits: Limits, progress: Progress) -> None:
        self._model = model
        self._limits = limits
        self._progress = progress
        self._first_built: dict[OnnxGraph, Function] = {}
        self._running: dict[OnnxGraph, Function] = {}
        self._orders: dict[OnnxGraph, list[OnnxNode]] = {}
        self._meanings: dict[object, tuple[str, Attributes]] = {}
        self._count = 0
        self.opcodes = Counter(part.op_type for part in model.parts() if isinstance(part, OnnxNode))
        self.problems: dict[tuple[OnnxNode | OnnxGraph, str], Problem] = {}

    def functions(self) -> list[Function]:
        top = self._model.graph
        entry = GraphScope(Function("main"), ChainMap(), top.opsets)
        inputs = [replace(x, type=with_named_sizes(x.type, x.name)) for x in top.inputs]
        self._fill(replace(top, inputs=inputs), entry)
        parts = self._model.parts() if self._model.functions else ()
        called = {part.callee for part in parts if isinstance(part, OnnxNode)}
        for key in sorted(self._model.functions, key=called.__contains__):
            if (graph := self._model.functions[key]) not in self._first_built:
                self._instantiate(graph, entry, frozenset(), {})
        return [entry.function, *map(self._first_built.__getitem__, self._model.functions.values())]

    def _fill(self, graph: OnnxGraph, scope: GraphScope) -> None:
        """Add a graph's ops to the scope's function."""
        self._limits.check("nesting", scope.depth)
        function = scope.function
        function.line, function.return_line = graph.line, graph.last_line
        function.parameters = [
            scope.add("input", "parameter", input_.name, input_.type, input_)
            for input_ in graph.true_inputs()
            if function.is_region or input_.name not in scope.omitted
        ]
        for initializer in graph.initializers:
            stored = initializer.stored
            op = scope.add("initializer", "constant", initializer.name, stored.type, initializer)
            op.attributes = Attributes.of(literal=stored.literal)
        if graph not in self._orders:
            self._orders[graph] = sorted_nodes(graph)
        ops = {node: self._node(node, graph, scope) for node in self._orders[graph]}
        function.ops += (op for node in graph.nodes for op in ops[node])
        function.in_order = self._orders[graph] == graph.nodes
        function.results = [self._read(name, scope, graph) for name in graph.outputs]

    def _node(self, node: OnnxNode, graph: OnnxGraph, scope: GraphScope) -> list[Op]:
        """The node's op, after any that it implies."""
        self._count += 1
        if self._count % REPORT_EVERY == 0:
            self._progress("Reading", min(self._count / self.opcodes.total(), 1))
        results = [Value(name, graph.recorded.get(name, UNKNOWN)) for name in node.outputs if name]
        op = Op(
            node.op_type, UNKNOWN_KIND, (), results, NO_ATTRIBUTES,
            node.line, node.last_line, node.proto, origin_of,
        )  # fmt: skip
        names, own = node.inputs, scope.values.maps[0]
        if scope.omitted:
            names = ["" if name in scope.omitted else name for name in names]
        op.operands = [own.get(name) or self._read(name, scope, node, op) for name in names if name]
        attributes = dict(_resolved(node.attributes, scope.attributes)) if node.attributes else {}

        implied = len(scope.function.ops)
        callee = self._model.functions.get(node.callee) if self._model.functions else None
        if callee or (node.attributes and node.graphs):
            op.attributes = Attributes(partial(_written, attributes), lambda _: {})
            self._add_bodies(node, op, scope, callee, names, attributes)
        else:
            op.kind, op.attributes = self._meaning(node, scope, names, attributes)
        for value in results:
            own[value.name] = value
        before, scope.function.ops[implied:] = scope.function.ops[implied:], []
        return [*before, op]

    def _meaning(
        self, node: OnnxNode, scope: GraphScope, inputs: list[str], attributes: dict[str, Any]
    ) -> tuple[str, Attributes]:
        """A node's usual kind and its attributes, which all nodes that read alike share."""
        version = scope.opsets.get(node.domain, _NEWEST_OPSET)
        given, wanted = tuple(map(bool, inputs)), tuple(map(bool, node.outputs))
        key = (node.domain, node.op_type, version, given, wanted, *attributes.items())
        if key not in self._meanings:
            written = partial(_written, attributes)
            if entry := entry_of(node.domain, node.op_type):
                template = SourceOp.template(node.op_type, given, wanted, attributes, version)
                resolve = resolver(entry, template, is_standard=not node.domain)
                self._meanings[key] = entry.kind, UnresolvedAttributes(written, resolve)
            else:
                self._meanings[key] = UNKNOWN_KIND, UnresolvedAttributes(written, _unknown)
        return self._meanings[key]

    def _add_bodies(
        self,
        node: OnnxNode,
        op: Op,
        scope: GraphScope,
        callee: OnnxGraph | None,
        inputs: list[str],
        attributes: Mapping[str, Any],
    ) -> None:
        if callee in self._running:
            op.kind, op.bodies = "call", [self._running[callee]]
        elif callee:
            given = dict(zip(callee.inputs, inputs, strict=False))
            omitted = frozenset(input_.name for input_ in callee.inputs if not given.get(input_))
            function = self._instantiate(callee, scope, omitted, attributes)
            function.results = list(compress(function.results, node.outputs))
            op.kind, op.bodies = "call", [function]
        elif not node.domain and node.op_type in CONTROL_FLOW:
            CONTROL_FLOW[node.op_type](node, op, scope, self._fill)
        for graph in () if op.bodies else node.graphs.values():
            self._fill(graph, region := scope.region())
            op.bodies = [*op.bodies, region.function]

    def _instantiate(
        self,
        graph: OnnxGraph,
        caller: GraphScope,
        omitted: frozenset[str],
        given: Mapping[str, Any],
    ) -> Function:
        function = self._running[graph] = Function(graph.name)
        self._first_built.setdefault(graph, function)
        opsets, attributes = {**caller.opsets, **graph.opsets}, {**graph.defaults, **given}
        self._fill(
            graph, GraphScope(function, ChainMap(), opsets, attributes, caller.depth + 1, omitted)
        )
        del self._running[graph]
        return function

    def _read(
        self, name: str, scope: GraphScope, reader: OnnxNode | OnnxGraph, op: Op | None = None
    ) -> Value:
        try:
            return scope.values[name]
        except KeyError:
            line = reader.line if op else reader.last_line
            message = f"`{name}` is read, but no input, initializer or earlier node defines it."
            self.problems.setdefault((reader, name), Problem("undefined-value", message, line, op))
            return scope.values.setdefault(name, Value(name, UNKNOWN))


def _unknown(operands: object) -> Unknown:
    return Unknown()


def _resolved(attributes: Mapping[str, Any], given: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in attributes.items():
        if not isinstance(value, AttributeReference):
            yield name, value
        elif value.name in given:
            yield name, given[value.name]


def _written(attributes: Mapping[str, Any]) -> dict[str, str]:
    return {name: format_attribute(value) for name, value in attributes.items()}
