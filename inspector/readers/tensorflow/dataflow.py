"""Recovers the branches and loops of TensorFlow 1, to which freezing lowers `If` and `While`.

A branch's ops stay where they are, between its `Switch` and `Merge` nodes, and each `Merge` becomes
a conditional that only picks one of its inputs. The nodes of a loop's frame move into the condition
and the body of one new node. What does not have the usual form is left alone, and has no rule.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

from inspector.limits import Limits
from inspector.readers.tensorflow.syntax import Dataflow, Node, needed

LOOP, BRANCH = "while", "branch"
"""The opcodes of the nodes that are added: a loop, and one alternative of a `Merge`."""

_Guards: TypeAlias = frozenset[tuple[str, int]]
"""The predicates that a value is computed under, each with the output of its `Switch`."""
_Frame: TypeAlias = tuple[object, ...]
"""The names of the loops around a value, outermost first."""


def structured(graph: Dataflow, limits: Limits) -> Dataflow:
    """The graph with its branches and loops as nodes that have regions."""
    if not any(_role(node) == "Merge" for node in graph.nodes):
        return graph
    # Without the `NextIteration` nodes, which lead back to a loop's start, there is no cycle.
    forward = [node for node in graph.nodes if _role(node) != "NextIteration"]
    ordered = needed(forward, forward) + [n for n in graph.nodes if _role(n) == "NextIteration"]
    frame_of, conditionals = _frames(ordered, limits), _conditionals(ordered, graph.outputs)
    members: defaultdict[_Frame, list[Node]] = defaultdict(list)
    for node in graph.nodes:
        members[frame_of[node]].append(conditionals.get(node, node))
    for depth in range(max(map(len, members)), 0, -1):
        for frame in [frame for frame in members if len(frame) == depth]:
            loop = _loop(str(frame[-1]), members[frame])
            members[frame[:-1]] += [loop] if loop else members[frame]
    return replace(graph, nodes=sorted(members[()], key=lambda node: node.lines.first or 0))


def _role(node: Node) -> str:
    return "Switch" if node.op == "_SwitchN" else node.op.removeprefix("Ref")


# Branches.


def _conditionals(ordered: Sequence[Node], returned: Sequence[str]) -> dict[Node, Node]:
    """By `Merge`, the conditional that replaces it."""
    definer = {name: node for node in ordered for name in node.outputs}
    read = {*returned, *(name for node in ordered for name in node.inputs)}
    of_value: dict[str, _Guards] = {}
    of_node: dict[str, _Guards] = {}
    is_boolean: dict[str, bool] = {}
    conditionals = {}
    for node in ordered:
        given = [of_value[name] for name in node.inputs if name in of_value]
        if _role(node) == "Merge" and given:
            guards = frozenset.intersection(*given)
            if read.isdisjoint(node.outputs[1:]) and (found := _alternatives(node, of_value)):
                predicate, inputs = found  # A conditional has the true branch first.
                inputs = inputs[::-1] if is_boolean[predicate] else inputs
                conditionals[node] = _conditional(node, predicate, inputs)
        else:
            guards = frozenset().union(*given, *(of_node.get(name, ()) for name in node.controls))
        of_node[node.name] = guards
        of_value.update(dict.fromkeys(node.outputs, guards))
        if _role(node) == "Switch" and (predicate := _predicate(node, definer)):
            is_boolean[predicate] = node.op != "_SwitchN"
            for index, name in enumerate(node.outputs):
                of_value[name] = guards | {(predicate, index)}
    return conditionals


def _predicate(switch: Node, definer: Mapping[str, Node]) -> str:
    """What a `Switch` tests, before any `Identity`. Empty if it is a loop's condition."""
    name, seen = "".join(switch.inputs[1:2]), set()
    while (
        (node := definer.get(name)) and node.op == "Identity" and node.inputs and node not in seen
    ):
        seen.add(node)
        name = node.inputs[0]
    return "" if node and node.op == "LoopCond" else name


def _alternatives(merge: Node, of_value: Mapping[str, _Guards]) -> tuple[str, list[str]] | None:
    """The predicate that tells a `Merge`'s inputs apart, and those in the order of its cases."""
    guards = [of_value.get(name, frozenset()) for name in merge.inputs]
    for predicate in sorted({predicate for predicate, _ in guards[0]}):
        cases = [[case for tested, case in each if tested == predicate] for each in guards]
        if len(cases) > 1 and sorted(cases) == [[case] for case in range(len(cases))]:
            return predicate, [name for _, name in sorted(zip(cases, merge.inputs, strict=True))]
    return None


def _conditional(merge: Node, predicate: str, inputs: Sequence[str]) -> Node:
    regions = []
    for index, name in enumerate(inputs):
        own = f"{merge.name}.{BRANCH}{index}"
        picked = Node(own, BRANCH, [name], [own], lines=merge.lines)
        regions.append(Dataflow("", [picked], outputs=[own], lines=merge.lines))
    return replace(merge, inputs=[predicate], outputs=merge.outputs[:1], regions=regions)


# Loops.


def _frames(ordered: Sequence[Node], limits: Limits) -> dict[Node, _Frame]:
    """The frame that each node stands in. `Enter` and `Exit` stand outside theirs, as copies."""
    frame_of: dict[Node, _Frame] = {}
    of_name: dict[str, _Frame] = {}
    for node in ordered:
        around = (of_name.get(name, ()) for name in (*node.inputs, *node.controls))
        frame = max(around, key=len, default=())
        frame_of[node] = frame = frame[:-1] if _role(node) == "Exit" else frame
        if _role(node) == "Enter":
            frame = (*frame, node.attributes.get("frame_name"))
            limits.check("nesting", len(frame))
        of_name.update(dict.fromkeys((node.name, *node.outputs), frame))
    return frame_of


def _loop(name: str, members: Sequence[Node]) -> Node | None:
    """The state is what each `Merge` picks from an `Enter` and a `NextIteration`."""
    tests = [node for node in members if node.op == "LoopCond" and node.outputs]
    carried = {name for node in members if _role(node) == "NextIteration" for name in node.outputs}
    merges = [n for n in members if _role(n) == "Merge" and not carried.isdisjoint(n.inputs)]
    steps = [sorted(merge.inputs, key=carried.__contains__) for merge in merges]
    if len(tests) != 1 or not all(len(s) == 2 and s[0] not in carried for s in steps):
        return None
    (test,) = tests
    switch_of = {
        node.inputs[0]: node
        for node in members
        if _role(node) == "Switch" and list(node.inputs[1:]) == [test.name]
    }
    # The `Switch` of a value that only the condition reads may have been pruned.
    switches = [
        switch_of.get(merge.name)
        or replace(merge, outputs=[f"{merge.name}.final", f"{merge.name}.current"])
        for merge in merges
    ]
    inner = [node for node in members if node not in {*merges, *switches}]
    testing = set(needed(inner, [test], waits=False))
    stepping = set(needed(inner, (node for node in inner if node not in testing), waits=False))

    def region(parameters: list[Node], kept: set[Node], outputs: list[str]) -> Dataflow:
        nodes = parameters + [node for node in inner if node in kept]
        return Dataflow("", nodes, parameters, outputs, lines=test.lines)

    condition = region([_parameter(merge, merge.name) for merge in merges], testing, [test.name])
    current = [switch.outputs[-1] for switch in switches]
    body = region(list(map(_parameter, switches, current)), stepping, [step[1] for step in steps])
    body.aliases = {merge.name: name for merge, name in zip(merges, current, strict=True)}
    starts, results = [step[0] for step in steps], [switch.outputs[0] for switch in switches]
    return Node(name, LOOP, starts, results, regions=[condition, body], lines=test.lines)


def _parameter(node: Node, name: str) -> Node:
    return replace(node, inputs=(), outputs=[name], recorded=(), controls=())
