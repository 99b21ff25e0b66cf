"""What a model's proto says, as plain objects."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from inspector.graph.types import UNKNOWN, Tensor
from inspector.readers.onnx.protos import AttributeProto, ModelProto
from inspector.readers.onnx.tensors import StoredTensor, declared, text_of

FunctionKey: TypeAlias = tuple[str, str, str]
"""Domain, name and overload."""


class AttributeReference(NamedTuple):
    """In a function, an attribute that its caller gives."""

    name: str

    def __str__(self) -> str:
        return f"@{self.name}"


@dataclass(slots=True, eq=False, kw_only=True)
class Placed:
    """A part of a model, with its lines in the listing."""

    line: int | None = None
    last_line: int | None = None


@dataclass(slots=True, eq=False)
class Input(Placed):
    """A graph's input, with its declared type."""

    name: str
    type: Tensor


@dataclass(slots=True, eq=False)
class Initializer(Placed):
    """A tensor that is stored in the model."""

    name: str
    stored: StoredTensor


@dataclass(slots=True, eq=False)
class OnnxNode(Placed):
    """One call of an operator or a local function."""

    op_type: str
    domain: str
    inputs: list[str]
    """One that is left out is empty, as is such an output."""
    outputs: list[str]
    attributes: dict[str, Any]
    proto: Any

    @property
    def callee(self) -> FunctionKey:
        return self.domain, self.op_type, text_of(self.proto.overload)

    @property
    def graphs(self) -> dict[str, OnnxGraph]:
        return {
            name: value for name, value in self.attributes.items() if isinstance(value, OnnxGraph)
        }


@dataclass(slots=True, eq=False)
class OnnxGraph(Placed):
    """The top graph, a subgraph or a local function. `last_line` is where it returns."""

    name: str
    nodes: list[OnnxNode]
    inputs: list[Input]
    outputs: list[str]
    initializers: list[Initializer] = field(default_factory=list)
    recorded: dict[str, Tensor] = field(default_factory=dict)
    """The types that the file claims for values."""
    defaults: dict[str, Any] = field(default_factory=dict)
    opsets: dict[str, int] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"graph {self.name}"

    def true_inputs(self) -> list[Input]:
        """Old exporters list the weights as inputs too."""
        stored = {initializer.name for initializer in self.initializers}
        return [input_ for input_ in self.inputs if input_.name not in stored]

    def parts(self) -> Iterator[OnnxNode | Initializer | Input]:
        """Yield all that is in it and in its subgraphs, in the order of a proto's fields."""
        for node in self.nodes:
            yield node
            for graph in node.graphs.values() if node.attributes else ():
                yield from graph.parts()
        yield from self.initializers
        yield from self.inputs


@dataclass(slots=True, eq=False)
class Model:
    """The top graph and the local functions."""

    graph: OnnxGraph
    functions: dict[FunctionKey, OnnxGraph]
    attributes: dict[str, str]

    def parts(self) -> Iterator[OnnxNode | Initializer | Input]:
        for graph in (self.graph, *self.functions.values()):
            yield from graph.parts()

    def expanded_size(self) -> int:
        """The most nodes that the top graph or any function has, once its calls are expanded."""
        sizes: dict[OnnxGraph, int] = {}

        def size(graph: OnnxGraph) -> int:
            if graph not in sizes:
                sizes[graph] = 0  # A call back into it is not expanded.
                nodes = [part for part in graph.parts() if isinstance(part, OnnxNode)]
                keys = (node.callee for node in nodes) if self.functions else ()
                callees = filter(None, map(self.functions.get, keys))
                sizes[graph] = len(nodes) + sum(map(size, callees))
            return sizes[graph]

        return max(map(size, (self.graph, *self.functions.values())))


def read_model(proto: ModelProto) -> Model:
    graph = _graph(proto.graph)
    graph.opsets = _opsets(proto)
    functions = {
        (_domain(f.domain), text_of(f.name), text_of(f.overload)): _function(f)
        for f in proto.functions
    }
    attributes = {
        "ir_version": str(proto.ir_version),
        "producer": f"{text_of(proto.producer_name)} {text_of(proto.producer_version)}".strip(),
        "opsets": ", ".join(f"{domain or 'ai.onnx'} {n}" for domain, n in graph.opsets.items()),
    }
    return Model(graph, functions, {name: text for name, text in attributes.items() if text})


def _graph(proto: Any) -> OnnxGraph:
    initializers = [Initializer(text_of(t.name), StoredTensor(t)) for t in proto.initializer]
    initializers += (
        Initializer(text_of(t.values.name), StoredTensor(t.values, t.dims))
        for t in proto.sparse_initializer
    )
    return OnnxGraph(
        text_of(proto.name),
        list(map(_node, proto.node)),
        [Input(text_of(info.name), declared(info.type)) for info in proto.input],
        [text_of(info.name) for info in proto.output],
        initializers,
        {text_of(info.name): declared(info.type) for info in (*proto.value_info, *proto.output)},
    )


def _function(proto: Any) -> OnnxGraph:
    return OnnxGraph(
        ":".join(filter(None, [text_of(proto.name), text_of(proto.overload)])),
        list(map(_node, proto.node)),
        [Input(text_of(name), UNKNOWN) for name in proto.input],
        list(map(text_of, proto.output)),
        defaults=_attributes(proto.attribute_proto),
        opsets=_opsets(proto),
    )


def _node(proto: Any) -> OnnxNode:
    return OnnxNode(
        text_of(proto.op_type),
        _domain(proto.domain),
        list(map(text_of, proto.input[:])),  # Slicing is quicker than iterating.
        list(map(text_of, proto.output[:])),
        _attributes(proto.attribute) if proto.attribute else {},
        proto,
    )


def _attributes(protos: Any) -> dict[str, Any]:
    return {text_of(proto.name): _attribute(proto) for proto in protos}


def _attribute(proto: AttributeProto) -> Any:
    """Goes by the field that is set, since old files do not state an attribute's type."""
    if proto.ref_attr_name:
        return AttributeReference(text_of(proto.ref_attr_name))
    for described, value in proto.ListFields():
        if convert := _CONVERSIONS.get(described.name):
            return convert(value)
    return _UNSET.get(proto.type, ())


_UNSET: dict[int, Any] = {
    AttributeProto.INT: 0,
    AttributeProto.FLOAT: 0.0,
    AttributeProto.STRING: "",
}
_CONVERSIONS: dict[str, Any] = {
    "i": int,
    "f": float,
    "s": text_of,
    "t": StoredTensor,
    "g": _graph,
    "ints": tuple,
    "floats": tuple,
    "strings": lambda strings: tuple(map(text_of, strings)),
    "sparse_tensor": lambda sparse: StoredTensor(sparse.values, sparse.dims),
    "tp": declared,
}


def _opsets(proto: Any) -> dict[str, int]:
    return {_domain(opset.domain): opset.version for opset in proto.opset_import}


def _domain(name: str | bytes) -> str:
    return "" if name == "ai.onnx" else text_of(name)
