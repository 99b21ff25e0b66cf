"""Makes one round of edits to a model's proto."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import count
from typing import Any, NamedTuple

from inspector.readers.onnx.protos import (
    AttributeProto,
    FunctionProto,
    GraphProto,
    ModelProto,
    NodeProto,
    TensorProto,
)
from inspector.rewrite.errors import RewriteError
from inspector.rewrite.onnx.expressions import ConstantExpression, Expression, OpExpression
from inspector.rewrite.onnx.protos import Body, bodies, output_names, roots

_SINCE = {"Expand": 8, "Mod": 10, "Range": 11}
"""The first opset that has each, as it is used here."""
_AXES_ARE_INPUT_SINCE, _NUM_OUTPUTS_SINCE = 13, 18
_FREE_INITIALIZERS_SINCE = 4
"""Before this IR version, an initializer had to be an input too."""


class _NodeSite(NamedTuple):
    node: NodeProto
    """Held, so that protobuf keeps giving the same object for it."""
    root: Body
    body: Body
    position: int


class ProtoEditor:
    """Applies edits, which must come in the order in which the nodes run; then call `finish`."""

    def __init__(self, model: ModelProto) -> None:
        self._model = model
        self._sites = {
            id(node): _NodeSite(node, root, body, position)
            for root in roots(model)
            for body in bodies(root)
            for position, node in enumerate(body.node)
        }
        self._names = {name for root in roots(model) for name in _names_in(root)}
        self._added: dict[tuple[int, Expression], str] = {}
        self._new_nodes: list[tuple[_NodeSite, NodeProto]] = []
        self._maybe_dead: set[str] = set()

    def set_input(self, node: NodeProto, index: int, expression: Expression) -> None:
        old = node.input[index]
        node.input[index] = self._add(expression, self._sites[id(node)], f"{old}_rebatched")
        self._maybe_dead.add(old)

    def replace(self, node: NodeProto, expression: OpExpression) -> None:
        """The node keeps its name, its outputs and its source location."""
        new = self._node(expression, self._sites[id(node)], f"{node.output[0]}_rebatched")
        self._maybe_dead.update(node.input)
        node.op_type = new.op_type
        del node.input[:], node.attribute[:]
        node.input.extend(new.input)
        node.attribute.extend(new.attribute)

    def copy_callee(self, call: NodeProto) -> None:
        """Give a call of a local function a copy that nothing else calls."""
        key = (call.domain, call.op_type, call.overload)
        functions = self._model.functions
        index = [(f.domain, f.name, f.overload) for f in functions].index(key)
        functions.insert(index + 1, functions[index])  # Some runtimes want callees first.
        functions[index + 1].name = call.op_type = self._fresh(call.op_type)

    def drop_dead_nodes(self) -> None:
        self._maybe_dead.update(name for site in self._sites.values() for name in site.node.output)

    def finish(self) -> None:
        backwards = sorted(self._new_nodes, key=lambda pair: pair[0].position)[::-1]
        for site, node in backwards:
            site.body.node.insert(site.position, node)
        for root in roots(self._model):
            while _remove_dead(root, self._maybe_dead):
                pass

    def _add(self, expression: Expression, site: _NodeSite, stem: str) -> str:
        if isinstance(expression, str):
            return expression
        if (key := (id(site.body), expression)) in self._added:
            return self._added[key]
        name = self._added[key] = self._fresh(stem)
        if isinstance(expression, ConstantExpression):
            self._add_constant(TensorProto.FromString(expression.tensor), name, site)
            return name
        node = self._node(expression, site, stem)
        node.name = name
        node.output.append(name)
        self._new_nodes.append((site, node))
        return name

    def _node(self, expression: OpExpression, site: _NodeSite, stem: str) -> NodeProto:
        op_type, inputs, opset = expression.op_type, list(expression.inputs), self._opset(site)
        attributes = {
            name: AttributeProto(name=name, type=AttributeProto.INT, i=number)
            for name, number in sorted(expression.attributes)
        }
        if opset < _SINCE.get(op_type, 0):
            raise RewriteError(
                f"`{op_type}` is needed: convert the model to opset {_SINCE[op_type]}"
            )
        if opset < _NUM_OUTPUTS_SINCE:
            attributes.pop("num_outputs", None)
        is_old = op_type in ("Squeeze", "Unsqueeze") and opset < _AXES_ARE_INPUT_SINCE
        if is_old and isinstance(axes := inputs.pop(), ConstantExpression):
            attributes["axes"] = AttributeProto(
                name="axes", type=AttributeProto.INTS, ints=axes.integers
            )
        names = [self._add(part, site, stem) for part in inputs]
        return NodeProto(op_type=op_type, input=names, attribute=attributes.values())

    def _add_constant(self, tensor: TensorProto, name: str, site: _NodeSite) -> None:
        tensor.name = name
        if not (isinstance(site.body, GraphProto) and site.root is site.body):
            value = AttributeProto(name="value", type=AttributeProto.TENSOR, t=tensor)
            node = NodeProto(op_type="Constant", output=[name], attribute=[value])
            self._new_nodes.append((site, node))
            return
        site.body.initializer.append(tensor)
        if self._model.ir_version < _FREE_INITIALIZERS_SINCE:
            from onnx.helper import make_tensor_value_info

            site.body.input.append(make_tensor_value_info(name, tensor.data_type, tensor.dims))

    def _opset(self, site: _NodeSite) -> int:
        own = site.root.opset_import if isinstance(site.root, FunctionProto) else ()
        imports = (*own, *self._model.opset_import)
        return next((int(i.version) for i in imports if i.domain in ("", "ai.onnx")), 1)

    def _fresh(self, stem: str) -> str:
        names = (f"{stem}_{number}" if number else stem for number in count())
        fresh = next(name for name in names if name not in self._names)
        self._names.add(fresh)
        return fresh


def _names_in(root: Body) -> Iterable[str]:
    yield root.name
    for body in bodies(root):
        yield from (name if isinstance(name, str) else name.name for name in body.input)
        yield from (name for node in body.node for name in (node.name, *node.input, *node.output))
        if isinstance(body, GraphProto):
            yield from (tensor.name for tensor in body.initializer)


def _remove_dead(root: Body, candidates: set[str]) -> bool:
    """Remove the candidates that are dead, and what only they used. False if there were none."""
    every = list(bodies(root))
    reads = Counter(name for body in every for node in body.node for name in node.input)
    reads.update(name for body in every for name in output_names(body))
    del reads[""]
    dropped: set[str] = set()

    def is_dropped(node: NodeProto) -> bool:
        if candidates.isdisjoint(node.output) or any(reads[name] for name in node.output):
            return False
        dropped.update(node.output)
        candidates.update(filter(None, node.input))
        reads.subtract(filter(None, node.input))
        return True

    for body in reversed(every):
        _remove(body.node, is_dropped)
        if isinstance(body, GraphProto):
            unread = {
                t.name for t in body.initializer if t.name in candidates and not reads[t.name]
            }
            for listed in (body.initializer, body.input):
                _remove_named(listed, unread)
            dropped |= unread
        _remove_named(body.value_info, dropped)
    return bool(dropped)


def _remove_named(items: Any, names: set[str]) -> None:
    _remove(items, lambda item: item.name in names)


def _remove(items: Any, is_unwanted: Callable[[Any], bool]) -> None:
    """From a repeated field, last first."""
    for index in reversed(range(len(items))):
        if is_unwanted(items[index]):
            del items[index]
