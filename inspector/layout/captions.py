"""The text of boxes and chips."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import NamedTuple

from inspector.graph.instances import Instances
from inspector.graph.ir import Op
from inspector.graph.names import Names
from inspector.graph.outputs import output_name, output_type
from inspector.graph.types import Leaf, format_leaf
from inspector.layout.elision import elide
from inspector.layout.scene import NONE, BoxKind
from inspector.layout.tree.features import is_depthwise, kernel_size
from inspector.layout.tree.paths import end_of_path, is_generated, weight_name
from inspector.layout.tree.scopes import ScopeTree
from inspector.ops.definition import Trait
from inspector.ops.registry import has_trait
from inspector.ops.roles import Role, callee_of, role_of
from inspector.wording import counted

_MAX_NAME_LENGTH = 24
_MAX_CHIP_LENGTH = 22
_MAX_LIST_LENGTH = 14
_MAX_TYPE_LENGTH = 44
_FLOAT = re.compile(r"-?\d+\.\d+([eE][-+]?\d+)?")
_SCALAR = re.compile(r'[^[{…"]+')
_QUANTISATION = re.compile(r"(!quant\.uniform<[^,]*),.*>")
"""The scales and zero points of a quantised type, which would crowd out its shape."""
_AXIS_ATTRIBUTES = {"reduce": "dimensions", "concatenate": "dimension", "sort": "dimension"}


class Caption(NamedTuple):
    """The text of one box, and the ids of what it stands for."""

    kind: BoxKind
    title: str
    """Whole, unless it is an op's: it is shortened together with the others in view."""
    detail: str = ""
    type: str = ""
    note: str = ""
    node: int = NONE
    value: int = NONE
    scope: int = NONE
    opcode: str = ""


class CaptionBuilder:
    """Makes the captions of one graph's boxes and chips."""

    def __init__(
        self, graph: Instances, names: Names, scopes: ScopeTree, retyped: Mapping[int, Leaf]
    ) -> None:
        self._graph = graph
        self._scopes = scopes
        self._retyped = retyped
        self._names = names

    def of_item(self, item: int, value: int) -> Caption:
        """The caption of a node or an output. `value` is the one to show, if it has several."""
        graph = self._graph
        if item >= len(graph.ops):
            return self._of_output(item - len(graph.ops))
        op, outputs = graph.ops[item], graph.outputs[item]
        is_input = op.kind == "parameter" and graph.frame_of[item].caller is None
        name = self._names.short_of_node(item)
        note = counted(len(outputs), "value") if len(outputs) > 1 else ""
        if is_input:
            return Caption(BoxKind.INPUT, name, "", self.type_of(value), note, item, value)
        name = end_of_path(name, self._scopes.titles[self._scopes.of_item[item]])
        opcode = "loop state" if self._is_loop_state(item) else op.short_opcode
        detail = elide(self.detail(item))
        room = _MAX_NAME_LENGTH if len(detail) <= _MAX_NAME_LENGTH else _MAX_NAME_LENGTH // 2
        title = elide(name if op.results else opcode, room)
        texts = title, detail, self.type_of(value), note
        return Caption(BoxKind.OP, *texts, item, value, opcode=elide(opcode))

    def type_of(self, value: int) -> str:
        if value == NONE:
            return ""
        if value in self._retyped:
            return _format(self._retyped[value])
        index = self._declared_outputs.get(value)
        return _format(
            self._graph.types[value] if index is None else output_type(self._graph, index)
        )

    @cached_property
    def _declared_outputs(self) -> dict[int, int]:
        """By value, which output it is, if the file's type for that may say more than ours."""
        graph = self._graph
        results = graph.entry.results if graph.module.untyped else ()
        return {graph.original(value): index for index, value in enumerate(results)}

    def of_chip(self, value: int) -> str:
        op = self._graph.op_of(value)
        if op.kind != "constant":
            return elide(weight_name(self._names.short(value)), _MAX_CHIP_LENGTH)
        text = literal.text if (literal := op.attributes.get("literal")) else ""
        if _SCALAR.fullmatch(text):
            return elide(_short_number(text), _MAX_CHIP_LENGTH)
        name = end_of_path(self._names.short(value)).rpartition("/")[2]
        if not is_generated(name):
            return elide(weight_name(name) if name.count(".") > 1 else name, _MAX_CHIP_LENGTH)
        if "…" not in text and 0 < len(text) <= _MAX_LIST_LENGTH:
            return elide(text)
        return elide(self.type_of(value), _MAX_CHIP_LENGTH)

    def _of_output(self, index: int) -> Caption:
        graph = self._graph
        value = graph.entry.results[index]
        type_ = _format(self._retyped.get(value) or output_type(graph, index))
        node = graph.producer[graph.original(value)]
        return Caption(BoxKind.OUTPUT, output_name(graph, index), "", type_, "", node, value)

    def _is_loop_state(self, node: int) -> bool:
        graph = self._graph
        caller = graph.frame_of[node].caller
        is_passed_in = graph.ops[node].kind == "parameter" and graph.forwards[node]
        return is_passed_in and caller is not None and graph.ops[caller].kind == "while"

    def detail(self, node: int) -> str:
        """What a box says after its opcode: `add, axis 0`."""
        op = self._graph.ops[node]
        parts = [callee_of(op), _combiner(op), _axes(op), _labels(op), _direction(op)]
        if role_of(op) is Role.CONVOLUTION:
            parts.append("×".join(map(str, kernel_size(self._graph, node))))
            parts.append("depthwise" if is_depthwise(self._graph, node) else "")
        return ", ".join(filter(None, parts))


@lru_cache(maxsize=4096)
def _format(type_: Leaf) -> str:
    return elide(_QUANTISATION.sub(r"\1…>", format_leaf(type_)), _MAX_TYPE_LENGTH)


def _combiner(op: Op) -> str:
    """The one op that a reduction's body applies."""
    if len(op.bodies) != 1 or not has_trait(op, Trait.SCALAR_BODY) or role_of(op) is Role.SORTING:
        return ""
    inner = [one for one in op.bodies[0].ops if one.kind != "parameter"]
    return inner[0].short_opcode if len(inner) == 1 else ""


def _labels(op: Op) -> str:
    """Where a branch goes, or the label of the basic block that an op starts."""
    if successors := op.attributes.get("successors"):
        return "to " + " or ".join(f"^{label}" for label in successors)
    return f"^{label}" if op.opcode == "block" and (label := op.attributes.get("label")) else ""


def _direction(op: Op) -> str:
    return str(op.attributes.get("direction", "")) if op.short_opcode == "compare" else ""


def _axes(op: Op) -> str:
    axes = op.attributes.get(_AXIS_ATTRIBUTES[op.kind]) if op.kind in _AXIS_ATTRIBUTES else None
    listed = axes if isinstance(axes, tuple) else () if axes is None else (axes,)
    if not listed:
        return ""
    return f"{'axis' if len(listed) == 1 else 'axes'} {','.join(map(str, listed))}"


def _short_number(text: str) -> str:
    return f"{float(text):.4g}" if _FLOAT.fullmatch(text) else text
