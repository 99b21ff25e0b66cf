"""The graph as propagation sees it: slots that hold shardings, and sites that connect them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, compress, count, takewhile
from operator import not_
from typing import Any

from inspector.graph.ir import Op
from inspector.graph.types import Leaf
from inspector.ops.definition import Trait
from inspector.ops.liveness import live_values, with_dependencies
from inspector.ops.registry import kinds_with
from inspector.passes.job import Job
from inspector.passes.sharding.annotations.manual import (
    boundary_values,
    is_shard_boundary,
    manual_boundaries,
    manual_shard_counts,
)
from inspector.passes.sharding.annotations.reading import Annotations
from inspector.passes.sharding.propagation.op_rules import (
    OpShardingRule,
    data_flow_rule,
    is_constraint,
    manual_boundary_rule,
    op_sharding_rule,
    with_parallel_factors,
)
from inspector.passes.sharding.propagation.simplification import (
    RESHAPING,
    parallel_dimensions,
    undone_reshape,
)
from inspector.passes.sharding.propagation.written_rules import read_rule, written_rule_text
from inspector.progress import REPORT_EVERY
from inspector.sharding.costs import BufferShape, buffer_of
from inspector.sharding.errors import ShardingError
from inspector.sharding.sharding import Sharding, ShardingKind

_ALIASES = ("tuple", "get_tuple_element")
_WITHOUT_SITE = kinds_with(Trait.READS_SHAPE) | {"sharding_group"}
"""Every device knows a value's whole shape, and the members of a group share a slot."""
_INDEXING = ("gather", "scatter", "dynamic_update_slice")
_FOLDABLE = kinds_with(Trait.ELEMENTWISE) | {"constant", "iota", "broadcast", "reshape", "slice"}


@dataclass(slots=True, eq=False)
class Site:
    """An op or a data-flow edge, with the sharding rule that applies there."""

    node: int
    rule: OpShardingRule
    slots: tuple[int, ...]
    """One for each of the rule's tensors."""


@dataclass
class DataFlow:
    """The slots and the sites of the entry function, with its calls expanded."""

    values: list[int]
    """By slot, its value: those of `Annotations`, and then the copies of constants."""
    slot_of: list[int]
    """By value. Values that must be sharded alike, such as a loop's state, share a slot."""
    is_live: list[bool]
    """By value, whether the program needs it."""
    sites: list[Site] = field(default_factory=list)
    dead_sites: list[Site] = field(default_factory=list)
    """The compiler removes dead ops, so these only propagate to their own results."""
    result_edges: list[Site] = field(default_factory=list)
    """From each value that the entry function returns to that result's annotation."""
    uses: Counter[int] = field(default_factory=Counter)
    """By slot."""
    constants: set[int] = field(default_factory=set)
    """The constant values. Each use has its own copy, in whatever sharding it needs."""
    nodes_without_rule: list[int] = field(default_factory=list)
    consulted: set[int] = field(default_factory=set)
    """The slots whose annotations shaped it. It stays valid if only others are pinned."""

    @cached_property
    def neighbours(self) -> list[list[int]]:
        """By slot, the sites to revisit when it changes: its producer's, then its users'."""
        sites = self.sites
        neighbours: list[list[int]] = [[] for _ in self.values]
        for index in reversed(range(len(sites))):
            for slot in sites[index].slots:
                neighbours[slot].append(index)
        for index, site in enumerate(sites):
            for slot in site.slots[site.rule.operand_count :]:
                if (own := neighbours[slot])[-1] == index:
                    own.insert(0, own.pop())
        return neighbours


def build_dataflow(job: Job, annotations: Annotations) -> DataFlow:
    return _DataFlowBuilder(job, annotations).build()


class _DataFlowBuilder:
    def __init__(self, job: Job, annotations: Annotations) -> None:
        self._job, self._graph, self._annotations = job, job.graph, annotations
        self._dataflow = DataFlow(
            list(annotations.values), list(range(len(job.graph.types))), live_values(job.graph)
        )
        self._rule_of = job.rules.rule
        self._sharing: set[int] = set()
        """The values that have another's slot."""
        self._op_rules: dict[Hashable, OpShardingRule] = {}
        """By the factor rule, with whatever else the op's own depends on."""
        self._edge_rules: dict[tuple[Leaf, int], OpShardingRule] = {}
        self._used_constants: set[int] = set()
        self._connected: set[int] = set()
        """The slots of loop invariants that have their edge."""

    def build(self) -> DataFlow:
        graph, dataflow = self._graph, self._dataflow
        boundaries = manual_boundaries(self._annotations)
        # A body's nodes precede its manual computation's, whose inputs must be added first.
        regions = ((graph.bodies[node][0], node) for node in boundaries if node in graph.bodies)
        body_starts = {body.nodes.start: node for body, node in regions if body.parameters}
        self._share_slots()
        for node, op, inputs in zip(graph.entry.nodes, graph.ops, graph.inputs, strict=False):
            if node % REPORT_EVERY == 0:
                self._job.progress("Reading the ops' rules", node / len(graph.ops))
            if node in body_starts:
                self._add_manual(body_starts[node], inwards=True)
            if graph.forwards[node]:
                if inputs:
                    self._add_edges(node)
            elif node in boundaries:
                if node not in graph.bodies:
                    self._add_manual(node, inwards=True)
                self._add_manual(node, inwards=False)
            else:
                self._add_op(node, op, inputs)
        for slot, value in zip(self._annotations.results, graph.entry.results, strict=True):
            if self._annotation(slot) or not self._annotates_result(value):
                self._add_edge(dataflow.result_edges, graph.producer[value], [value], slot)
        if dead := self._dead_nodes():
            dataflow.dead_sites = [site for site in dataflow.sites if site.node in dead]
            dataflow.sites = [site for site in dataflow.sites if site.node not in dead]
        self._count_uses()
        return dataflow

    def _annotation(self, slot: int) -> Sharding | None:
        self._dataflow.consulted.add(slot)
        return self._annotations.shardings.get(slot)

    def _dead_nodes(self) -> set[int]:
        """The nodes that no result, effect or constraint depends on."""
        graph, is_live = self._graph, self._dataflow.is_live
        dead = list(compress(count(), map(not_, is_live)))
        dangling = [value for value in dead if is_constraint(graph.op_of(value))]
        is_needed = with_dependencies(graph, is_live, dangling).__getitem__
        nodes = {graph.producer[value] for value in dead}
        return {node for node in nodes if not any(map(is_needed, graph.outputs[node]))}

    def _annotates_result(self, value: int) -> bool:
        """For GSPMD, the annotation of a value that is returned is that of the result."""
        annotation = self._annotation(value)
        return annotation is not None and (
            not self._annotations.is_shardy or annotation.kind is ShardingKind.MAXIMAL
        )

    def _share_slots(self) -> None:
        graph, slot_of = self._graph, self._dataflow.slot_of
        for node, bodies in graph.bodies.items():
            if graph.ops[node].kind == "while" and graph.forwards[node]:
                parameters = (body.parameters for body in bodies)
                for carried in zip(graph.outputs[node], *parameters, strict=True):
                    self._unite(carried)
        for node in graph.nodes_of_kinds(*_ALIASES):
            if graph.forwards[node]:
                for value, source in zip(graph.outputs[node], graph.inputs[node], strict=True):
                    if graph.types[value] is graph.types[source] and not self._annotation(value):
                        slot_of[value] = slot_of[source]
        for members in self._sharding_groups():
            self._unite([slot_of[value] for value in members])
        slot_of[:] = [slot_of[slot] for slot in slot_of]
        self._sharing = {value for value, slot in enumerate(slot_of) if slot != value}

    def _sharding_groups(self) -> Iterable[list[int]]:
        """Shardy's sharding groups, and XLA's `shard_as` and `shard_like`."""
        graph, groups = self._graph, dict[str, list[int]]()
        for node in graph.nodes_of_kinds("sharding_group"):
            name = graph.ops[node].attributes.written.get("group_id", "")
            groups.setdefault(name, []).extend(graph.inputs[node])
        for value, sharding in self._annotations.shardings.items():
            if sharding.shard_group and value < len(graph.types):
                groups.setdefault(sharding.shard_group, []).append(value)
        return groups.values()

    def _unite(self, values: Sequence[int]) -> None:
        """Give the values one slot, except for any whose annotation differs."""
        types = self._graph.types
        annotated = {value: found for value in values if (found := self._annotation(value))}
        fixed = [v for v, found in annotated.items() if found.kind is not ShardingKind.UNKNOWN]
        for value in values:
            owner = (fixed or values)[0]
            agrees = value not in fixed or annotated[value] == annotated[owner]
            if agrees and types[value].shape == types[owner].shape:
                self._dataflow.slot_of[value] = owner

    def _add_edges(self, node: int) -> None:
        graph, dataflow = self._graph, self._dataflow
        is_alias = graph.ops[node].kind in _ALIASES
        for value in graph.outputs[node]:
            slot, sources = dataflow.slot_of[value], graph.sources(value)
            is_loop_parameter = len(sources) == 2 and graph.ops[node].kind == "parameter"
            if len(sources) == 2 and (is_loop_parameter or graph.ops[node].kind == "while"):
                self._add_loop_edge(node, value)
            elif slot == value or not is_alias:
                self._add_edge(dataflow.sites, node, sources, slot)
            elif is_alias and sources[0] in dataflow.constants:
                dataflow.constants.add(value)

    def _add_loop_edge(self, node: int, value: int) -> None:
        """Connect a part of a loop's state, which its result and its parameters share.

        The edge comes after the body. But XLA takes out of the state whatever the body returns
        unchanged, so that has its edge first.
        """
        graph, slot = self._graph, self._dataflow.slot_of[value]
        loop = node if node in graph.controls else graph.frame_of[node].caller
        if loop is not None and slot not in self._connected and graph.original(value) != value:
            self._connected.add(slot)
            self._add_edge(self._dataflow.sites, loop, graph.sources(value)[:1], slot)
        elif slot not in self._connected and (slot == value or node == loop):
            self._add_edge(self._dataflow.sites, node, graph.sources(value), slot)

    def _add_edge(self, sites: list[Site], node: int, sources: Sequence[int], slot: int) -> None:
        types = self._graph.types
        type_ = types[self._dataflow.values[slot]]
        if type_.shape and all(len(types[s].shape or ()) == len(type_.shape) for s in sources):
            key = type_, len(sources)
            if key not in self._edge_rules:
                self._edge_rules[key] = data_flow_rule(*buffer_of(type_), len(sources))
            sites.append(Site(node, self._edge_rules[key], (*map(self._use, sources), slot)))

    def _add_op(self, node: int, op: Op, inputs: Sequence[int]) -> None:
        graph, dataflow = self._graph, self._dataflow
        kind, outputs, constants = op.kind, graph.outputs[node], dataflow.constants
        is_fill = kind == "broadcast" and inputs and graph.types[inputs[0]].shape == ()
        if is_fill or (kind in _FOLDABLE and constants.issuperset(inputs)):
            for value in outputs:
                if not self._annotation(value):
                    constants.add(value)
        if not inputs or kind in _WITHOUT_SITE or (kind == "custom_call" and is_shard_boundary(op)):
            return
        if kind in RESHAPING and (undone := undone_reshape(graph, node)):
            self._add_edge(dataflow.sites, node, undone[-1:], dataflow.slot_of[outputs[0]])
            for value in takewhile(lambda value: len(graph.users[value]) == 1, undone[:-1]):
                dataflow.is_live[value] = False
        elif rule := self._op_rules.get(self._rule_of(node)) or self._make_rule(node):
            slots: tuple[int, ...] = (*inputs, *outputs)
            if not self._sharing.isdisjoint(slots):
                slots = tuple(map(dataflow.slot_of.__getitem__, slots))
            # A constant that only fills a tensor has no axes to pass on, and is never sent.
            if rule.factor_sizes and not (is_fill and constants.issuperset(slots)):
                if not constants.isdisjoint(slots):
                    slots = (*map(self._use, inputs), *slots[len(inputs) :])
                dataflow.sites.append(Site(node, rule, slots))
        elif not self._job.rules.is_wrong(node):
            dataflow.nodes_without_rule.append(node)

    def _make_rule(self, node: int) -> OpShardingRule | None:
        op, factor_rule = self._graph.ops[node], self._rule_of(node)
        if factor_rule is None:
            return self._written_rule(node)
        details = self._details(node) if op.kind in _INDEXING else {}
        key = (factor_rule, *details.values()) if details else factor_rule
        if key not in self._op_rules:
            shapes, bits = zip(*self._buffers(node), strict=True)
            rule = replace(op_sharding_rule(op, factor_rule, shapes, bits), **details)
            # Only GSPMD propagates along parallel dimensions, though the partitioner uses them.
            is_parallel = rule.parallel_dims and self._annotations.is_gspmd
            self._op_rules[key] = with_parallel_factors(rule) if is_parallel else rule
        return self._op_rules[key]

    def _details(self, node: int) -> dict[str, Any]:
        """The fields of a rule that depend on the op's body, or on what its operands are."""
        op, inputs = self._graph.ops[node], self._graph.inputs[node]
        if op.kind == "dynamic_update_slice":
            starts = map(self._graph.original, inputs[2:])
            return {"has_constant_starts": self._dataflow.constants.issuperset(starts)}
        combines = any(inner.operands for body in op.bodies for inner in body.ops)
        return {"combines": combines, "parallel_dims": parallel_dimensions(self._graph, node)}

    def _written_rule(self, node: int) -> OpShardingRule | None:
        op = self._graph.ops[node]
        if not written_rule_text(op):
            return None
        buffers = self._buffers(node)
        key: Hashable = op.attributes, tuple(buffers)
        if key not in self._op_rules:
            try:
                self._op_rules[key] = read_rule(op, buffers, len(self._graph.inputs[node]))
            except ShardingError as error:
                self._annotations.add_error(op, "The sharding rule", error, node)
        return self._op_rules.get(key)

    def _buffers(self, node: int) -> list[BufferShape]:
        graph = self._graph
        return [buffer_of(graph.types[v]) for v in (*graph.inputs[node], *graph.outputs[node])]

    def _add_manual(self, node: int, inwards: bool) -> None:
        dataflow, annotations = self._dataflow, self._annotations
        for outer, inner, is_input in boundary_values(annotations, node):
            if is_input != inwards:
                continue
            if inwards:
                self._add_edge(dataflow.sites, node, [annotations.values[outer]], outer)
            local = dataflow.slot_of[inner] if inwards else self._use(inner)
            self._add_boundary(node, outer, local, inwards)

    def _add_boundary(self, node: int, outer: int, inner: int, inwards: bool) -> None:
        dataflow, types = self._dataflow, self._graph.types
        shape, bits = buffer_of(types[dataflow.values[outer]])
        local_type = types[dataflow.values[inner]]
        dataflow.consulted.add(outer)
        if shape and (counts := manual_shard_counts(self._annotations, node, outer, local_type)):
            rule = manual_boundary_rule(shape, counts, bits, inwards)
            dataflow.sites.append(Site(node, rule, (outer, inner) if inwards else (inner, outer)))

    def _use(self, value: int) -> int:
        """The slot that a new use of the value reads. A constant's later uses each get a copy."""
        dataflow = self._dataflow
        slot = dataflow.slot_of[value]
        if slot not in dataflow.constants:
            return slot
        if slot not in self._used_constants:
            self._used_constants.add(slot)
            return slot
        dataflow.values.append(value)
        dataflow.constants.add(len(dataflow.values) - 1)
        return len(dataflow.values) - 1

    def _count_uses(self) -> None:
        dataflow, inputs = self._dataflow, self._graph.inputs
        every = (*dataflow.sites, *dataflow.result_edges)
        operands = [site.slots[: site.rule.operand_count] for site in every]
        dataflow.uses.update(chain.from_iterable(operands))
        for node in dataflow.nodes_without_rule:
            dataflow.uses.update(dataflow.slot_of[value] for value in inputs[node])
