"""The two structures that TVM's FuseOps works on: the forward graph and its post-dominators."""

from __future__ import annotations

from collections.abc import Sequence

from inspector.graph.ir import UNDEFINED, Function, Op, Value
from inspector.graph.order import captures
from inspector.graph.types import Tensor, element_kind
from inspector.ops.definition import FusionPattern, Trait
from inspector.ops.registry import kinds_with
from inspector.passes.fusion.patterns import PatternAnnotator
from inspector.passes.fusion.tvm_kernels import OpPattern

NO_PARENT, TOO_FAR = -1, -2
"""In place of a post-dominator: there is none, or none within a group's size limit."""
SOURCES = frozenset({"parameter", "constant", UNDEFINED})
NO_KERNELS = SOURCES | {"tuple", "get_tuple_element", "opt_barrier", "match_cast", "closure"}
_MOST_SIZES = 16


def values_read(op: Op) -> Sequence[Value]:
    """The values that an op needs. One whose shape alone matters is left out."""
    if op.bodies:
        return [*op.operands, *captures(op)]
    if (measured := op.attributes.get("only_measured")) is not None:
        return [*op.operands[:measured], *op.operands[measured + 1 :]]
    return op.operands


def _size_arithmetic(ops: Sequence[Op]) -> set[Op]:
    """The ops that read a shape, and those that only make other shapes of it."""
    reading_shapes = kinds_with(Trait.READS_SHAPE)
    found = {op for op in ops if op.kind in reading_shapes}
    if not found:
        return found
    sizes = {value for op in found for value in op.results}
    constants = {value for op in ops if op.kind == "constant" for value in op.results}
    for op in ops:
        varying = set(op.operands).difference(constants)
        if varying and varying <= sizes and not op.bodies and all(map(_could_be_shape, op.results)):
            found.add(op)
            sizes.update(op.results)
    return found


def _could_be_shape(value: Value) -> bool:
    type_ = value.type
    if not isinstance(type_, Tensor) or type_.shape is None or element_kind(type_.dtype) == "float":
        return False
    return len(type_.shape) < 2 and all(size in range(_MOST_SIZES) for size in type_.shape)


class IndexedForwardGraph:
    """One function's ops in topological order, each with its users. An op is its index."""

    def __init__(self, function: Function, ops: Sequence[Op], annotator: PatternAnnotator) -> None:
        self.function = function
        self.ops = ops
        is_relax = "externals" in function.attributes
        # TVM's importers turn arithmetic on shapes into symbolic sizes, so it never becomes ops.
        sizes = set() if is_relax else _size_arithmetic(ops)
        self.sources = {i for i, op in enumerate(ops) if op.kind in SOURCES or op in sizes}
        """The ops that compute no tensor, so that there is nothing to fuse on their edges."""
        opaque, annotate = OpPattern(FusionPattern.OPAQUE), annotator.annotate
        self.op_patterns = [opaque if op in sizes else annotate(op) for op in ops]
        self.patterns = [p.pattern for p in self.op_patterns]
        self.casts: dict[int, list[int]] = {}
        """The `match_cast`s of each op, which FuseOps does not count among its users."""
        producer = {value: index for index, op in enumerate(ops) for value in op.results}
        outputs = function.attributes.get("externals", function.results)
        self.externals = {producer[value] for value in outputs if value in producer}
        self.users = self._find_users(producer)
        constants = (ops[index] for index in self.sources if ops[index].kind == "constant")
        self.constants = {value: op for op in constants for value in op.results}

    def _find_users(self, producer: dict[Value, int]) -> list[tuple[int, ...]]:
        users_of: list[list[int]] = [[] for _ in self.ops]
        for index, op in enumerate(self.ops):
            for value in () if index in self.sources else values_read(op):
                source = producer.get(value, index)
                if source >= index:
                    continue
                is_cast = op.kind == "match_cast"
                users = self.casts.setdefault(source, []) if is_cast else users_of[source]
                if not users or users[-1] != index:
                    users.append(index)
        return list(map(tuple, users_of))

    def is_kernel(self, index: int) -> bool:
        """Whether the op would be a kernel if it were not fused."""
        return index not in self.sources and self.ops[index].kind not in NO_KERNELS

    @property
    def kernel_count(self) -> int:
        kinds = [op.kind for op in self.ops if op.kind not in NO_KERNELS]
        return len(kinds) - sum(self.ops[index].kind not in NO_KERNELS for index in self.sources)

    def all_users(self, index: int) -> Sequence[int]:
        users = self.users[index]
        return (*users, *self.casts[index]) if index in self.casts else users


class PostDominatorTree:
    """Each op's immediate post-dominator: the nearest op that all its paths pass through."""

    def __init__(self, dag: IndexedForwardGraph, limit: int) -> None:
        """The search gives up after `limit` ops, which keeps it linear."""
        count = len(dag.ops)
        self.parent = [NO_PARENT] * count
        self.max_pattern_op = [0] * count
        """The op with the highest pattern up to the parent; without one, where a path ends."""
        self._patterns = patterns = dag.patterns
        self._limit = limit
        for index in reversed(range(count)):
            users = dag.users[index]
            if not users or index in dag.externals:
                self.max_pattern_op[index] = index
                continue
            parent = highest = users[0]
            for user in users[1:]:
                highest = user if patterns[user] > patterns[highest] else highest
                parent, highest = self._common_ancestor(parent, user, highest)
                if parent < 0:
                    break
            self.parent[index], self.max_pattern_op[index] = parent, highest

    def _common_ancestor(self, first: int, second: int, highest: int) -> tuple[int, int]:
        """Two ops' least common ancestor, and the op with the highest pattern up to it."""
        parent, max_pattern_op, patterns = self.parent, self.max_pattern_op, self._patterns
        for _ in range(self._limit):
            if first == second:
                return first, highest
            if first > second:
                first, second = second, first
            first, candidate = parent[first], max_pattern_op[first]
            if first < 0:
                return first, candidate
            if patterns[candidate] > patterns[highest]:
                highest = candidate
        return TOO_FAR, highest
