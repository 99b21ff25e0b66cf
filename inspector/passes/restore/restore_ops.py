"""Indexes the TensorFlow ops that take part in restoring a checkpoint."""

from __future__ import annotations

from collections import defaultdict

from inspector.graph.instances import Instances
from inspector.graph.ir import Op
from inspector.graph.types import Leaf, Opaque, Tensor, held_dtype, tensor
from inspector.ops.families.variables import AssignVariable, ReceiveFromMesh, Restore, SendToMesh
from inspector.readers.scanning import unquote

BLOCK_ARGUMENTS = "block"
"""The opcode that a reader gives to the arguments of a region's later blocks."""
RECEIVE, RESTORE = ReceiveFromMesh.kind, Restore.kind

_IDENTITIES = frozenset({"Identity", "Relayout", "DTensorLayout"})
"""The only copies through which TensorFlow's own pass carries a shape."""


def is_cast(op: Op) -> bool:
    return op.short_opcode == "Cast"


def held_type(variable: Leaf) -> Tensor | None:
    """What a variable holds, if even its rank is known."""
    held = variable.holds if isinstance(variable, Opaque) else variable
    return tensor(held_dtype(held.dtype), held.shape) if held and held.shape is not None else None


class RestoreOps:
    """A module's restores, assignments, sends and receives.

    A type belongs to a function, not to one call of it, so each op's first instance is used.
    """

    def __init__(self, graph: Instances) -> None:
        self.graph = graph
        self._instances = _instances(graph)
        self._nodes: defaultdict[str, list[int]] = defaultdict(list)
        for op, nodes in self._instances.items():
            if graph.ops[nodes[0]] is op:
                self._nodes[op.kind].append(nodes[0])
        self.assignments = self._in_file_order(AssignVariable.kind, operands=2)
        self.restores = self._in_file_order(RESTORE)
        self.receives = self._in_file_order(RECEIVE)
        self.clusters = [n for n in self._in_file_order("call") if self.annotation(n, "_mesh")]
        self.sends: dict[str, int] = {}
        """By key, the first send."""
        for node in self._in_file_order(SendToMesh.kind, operands=1):
            self.sends.setdefault(self.key(node), node)

    def _in_file_order(self, kind: str, operands: int = 0) -> list[int]:
        nodes = (n for n in self._nodes[kind] if len(self.graph.inputs[n]) >= operands)
        return sorted(nodes, key=lambda node: self.graph.ops[node].line or 0)

    def instances(self, node: int) -> list[int]:
        return self._instances[self.graph.ops[node]]

    def first_instance(self, value: int) -> int:
        graph = self.graph
        node = graph.producer[value]
        first = self.instances(node)[0]
        return graph.outputs[first].start + value - graph.outputs[node].start

    def key(self, node: int) -> str:
        """That of a send or a receive."""
        return str(self.graph.ops[node].attributes.get("key", ""))

    def annotation(self, node: int, name: str) -> str:
        """A string among the attributes that are no part of what the op computes."""
        return unquote(self.graph.ops[node].attributes.written.get(name, ""), hex_pairs=True)

    def send_to(self, receive: int) -> int | None:
        return self.sends.get(self.key(receive))

    def source(self, node: int) -> int | None:
        """The value that an identity, a cast or a receive passes on."""
        op, inputs = self.graph.ops[node], self.graph.inputs
        if op.kind == RECEIVE:
            send = self.send_to(node)
            return None if send is None else inputs[send][0]
        passes_on = op.short_opcode in _IDENTITIES or is_cast(op)
        return inputs[node][0] if inputs[node] and passes_on else None

    def variable(self, assignment: int) -> int:
        return self.skip_identities(self.graph.inputs[assignment][0])

    def skip_identities(self, value: int) -> int:
        """A resource as it first appears: before any layout or identity."""
        graph = self.graph
        while graph.op_of(value).short_opcode in _IDENTITIES and graph.dependencies(value):
            value = graph.dependencies(value)[0]
        return value

    def mesh(self, node: int) -> str:
        """The mesh of a cluster, or of the cluster around a node, as the file spells it."""
        around = (node, *reversed(self.graph.callers(node)))
        return next(filter(None, (self.annotation(n, "_mesh") for n in around)), "")

    def checkpoint_names(self, restore: int) -> list[str]:
        """The name that each result of a restore has in the checkpoint; empty if unknown."""
        inputs, count = self.graph.inputs[restore], len(self.graph.outputs[restore])
        node = self._defining_node(inputs[1]) if len(inputs) > 1 else restore
        is_packed = self.graph.ops[node].kind == "stack"
        parts = [self._defining_node(v) for v in self.graph.inputs[node]] if is_packed else [node]
        names = [name for part in parts for name in self._strings(part) or [""]]
        if len(names) == 1:
            return names * count  # A splat.
        return names if len(names) == count else [""] * count

    def _defining_node(self, value: int) -> int:
        """The node that computes a value, through identities and from one mesh to another."""
        seen = set()
        node = self.graph.producer[self.graph.original(value)]
        while node not in seen and (source := self.source(node)) is not None:
            seen.add(node)
            node = self.graph.producer[self.graph.original(source)]
        return node

    def _strings(self, node: int) -> list[str]:
        literal = self.graph.ops[node].attributes.get("literal")
        return list(literal.strings) if literal else []


def _instances(graph: Instances) -> dict[Op, list[int]]:
    """Each op's nodes. Inference copies a function for each call, and the copies count as one."""
    functions = {frame.function for frame in graph.frames}
    if len({(function.name, function.line) for function in functions}) == len(functions):
        return graph.nodes_of
    of_place: dict[object, list[int]] = {}
    instances = {}
    for op, nodes in graph.nodes_of.items():
        names = (value.name for value in (*op.operands, *op.results))
        function = graph.frame_of[nodes[0]].function
        place = (function.name, op.line, op.opcode, len(op.results), *names)
        instances[op] = of_place.setdefault(place, [])
        instances[op] += nodes
    return instances


def format_mesh(mesh: str) -> str:
    """`host x=1 on CPU:0`, from DTensor's `name|axes|global ids|local ids|devices`."""
    name, axes, _, _, devices = [*mesh.split("|"), "", "", "", ""][:5]
    short = [device.rpartition("device:")[2] for device in devices.split(",") if device]
    devices_text = f"{short[0]}…{short[-1]}" if len(short) > 2 else ", ".join(short)
    return " ".join(filter(None, [name, axes, devices_text and f"on {devices_text}"]))
