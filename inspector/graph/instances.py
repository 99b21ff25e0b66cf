"""A module with its calls expanded and its tuples flattened: what passes and views index by.

A *node* is one op under one call path, and a *value* one tuple leaf of one of its results. Both
are integers. Nodes are numbered so that each comes after all that it reads, but for the values
that a loop carries round; an op with bodies comes after the nodes of its bodies.

Tuples, calls, parameters, loops and branches compute nothing. Their nodes *forward*: each output
is one of its `sources`, unchanged. So an analysis needs no knowledge of tuples or calls at all.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import cycle

from inspector.graph.ir import Function, Module, Op, Origin, Problem, Value
from inspector.graph.types import Leaf, Tuple, leaf_paths, leaves


@dataclass(slots=True, eq=False)
class Frame:
    """One run of a function or a region."""

    function: Function
    parent: Frame | None
    caller: int | None = None
    """The node whose body this is. None for the entry, and for a function that nothing calls."""
    nodes: range = range(0)
    """Its nodes and those of the frames inside it."""
    parameters: list[int] = field(default_factory=list)
    results: list[int] = field(default_factory=list)


@dataclass(eq=False)
class Instances:
    """The nodes and values of a module, as parallel lists."""

    module: Module
    frames: list[Frame] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    """The module's, and those that only expansion finds."""

    # By node.
    ops: list[Op] = field(default_factory=list)
    frame_of: list[Frame] = field(default_factory=list)
    inputs: list[tuple[int, ...]] = field(default_factory=list)
    """Its operands' leaves. For a forwarding node: each alternative's values, end to end."""
    outputs: list[range] = field(default_factory=list)
    forwards: list[bool] = field(default_factory=list)
    controls: dict[int, int] = field(default_factory=dict)
    """For a loop or a conditional, the value that decides which alternative it forwards."""
    bodies: dict[int, list[Frame]] = field(default_factory=dict)

    # By value.
    types: list[Leaf] = field(default_factory=list)
    producer: list[int] = field(default_factory=list)

    _leaves: dict[Op, list[tuple[Value, tuple[int, ...]]]] = field(default_factory=dict)
    _copies: dict[int, dict[int, list[int]]] = field(default_factory=dict)
    _originals: dict[int, int] = field(default_factory=dict)

    @property
    def entry(self) -> Frame:
        """The entry function's frame. Its nodes come first; uncalled functions follow."""
        return self.frames[0]

    @cached_property
    def users(self) -> list[list[int]]:
        """By value, the nodes that read it or that it controls, each once."""
        users: list[list[int]] = [[] for _ in self.types]
        for node, inputs in enumerate(self.inputs):
            for value in inputs:
                readers = users[value]
                if not readers or readers[-1] != node:
                    readers.append(node)
        for node, value in self.controls.items():
            if node not in users[value]:
                users[value].append(node)
        return users

    def nodes_of_kinds(self, *kinds: str) -> list[int]:
        """In order. This is for the rare kinds, which are not worth a walk over every node."""
        return sorted(node for kind in kinds for node in self._nodes_by_kind.get(kind, ()))

    @cached_property
    def _nodes_by_kind(self) -> dict[str, list[int]]:
        nodes: dict[str, list[int]] = defaultdict(list)
        for node, op in enumerate(self.ops):
            nodes[op.kind].append(node)
        return nodes

    def op_of(self, value: int) -> Op:
        return self.ops[self.producer[value]]

    def data_inputs(self, node: int) -> tuple[int, ...]:
        """The inputs but for any that give sizes or axes, such as the last of a `ConcatV2`."""
        return self.inputs[node][: self.ops[node].attributes.get("data_count")]

    def sources(self, value: int) -> Sequence[int]:
        """The values that `value` may be a copy of: none if it is computed or is an input.

        A loop's state has two, the initial value and then the one that the body returns.
        """
        node = self.producer[value]
        if not self.forwards[node]:
            return ()
        outputs = self.outputs[node]
        return self.inputs[node][value - outputs.start :: len(outputs)]

    def copies(self, value: int, node: int) -> Sequence[int]:
        """The outputs of a forwarding node that have `value` among their sources."""
        # Indexed, since a training step's root tuple has thousands of operands.
        if node not in self._copies:
            copies: dict[int, list[int]] = {}
            for source, output in zip(self.inputs[node], cycle(self.outputs[node])):
                copies.setdefault(source, []).append(output)
            self._copies[node] = copies
        return self._copies[node].get(value, ())

    def dependencies(self, value: int) -> Sequence[int]:
        """The values that `value` is directly made from or chosen by."""
        node = self.producer[value]
        if not self.forwards[node]:
            return self.inputs[node]
        control = self.controls.get(node)
        return self.sources(value) if control is None else (*self.sources(value), control)

    def original(self, value: int) -> int:
        """The value that `value` is certain to be a copy of, through calls, tuples and loops."""
        if not self.forwards[self.producer[value]]:
            return value
        copies = []
        while value not in self._originals and (sources := self.sources(value)):
            if len(sources) > 1 and not self._is_carried_unchanged(sources):
                break
            copies.append(value)
            value = sources[0]
        original = self._originals.get(value, value)
        self._originals.update(dict.fromkeys(copies, original))
        return original

    def _is_carried_unchanged(self, sources: Sequence[int]) -> bool:
        """Whether a loop's body returns the very state that has these sources."""
        returned = sources[-1]
        while len(earlier := self.sources(returned)) == 1:
            returned = earlier[0]
        return earlier == sources

    def written(self, value: int) -> tuple[Value, tuple[int, ...]]:
        """The file's value that `value` is a leaf of, and the path to that leaf."""
        node = self.producer[value]
        op = self.ops[node]
        if len(op.results) == 1 and not isinstance(op.results[0].type, Tuple):
            return op.results[0], ()
        if op not in self._leaves:
            self._leaves[op] = [(r, path) for r in op.results for path in leaf_paths(r.type)]
        return self._leaves[op][value - self.outputs[node].start]

    def results_of(self, node: int) -> Iterator[tuple[Value, range]]:
        """Yield each of the op's results with its leaves."""
        start = self.outputs[node].start
        for result in self.ops[node].results:
            stop = start + len(leaves(result.type))
            yield result, range(start, stop)
            start = stop

    def callers(self, node: int) -> list[int]:
        """The nodes whose bodies hold `node`, outermost first."""
        callers = []
        while (caller := self.frame_of[node].caller) is not None:
            callers.append(node := caller)
        return callers[::-1]

    def origin(self, node: int) -> Origin:
        """The op's origin; or, as a library's function often has no source line, its call's."""
        origins = (self.ops[n].origin for n in (node, *reversed(self.callers(node))))
        return next((origin for origin in origins if origin.file), self.ops[node].origin)

    def source(self, node: int) -> str | None:
        return self.origin(node).source

    @cached_property
    def nodes_of(self) -> dict[Op, list[int]]:
        """Each op's instances. An op inside a scalar body, such as a reducer, has none."""
        nodes: dict[Op, list[int]] = {}
        for node, op in enumerate(self.ops):
            nodes.setdefault(op, []).append(node)
        return nodes
