"""What each op shows about the block that it is in.

Compilers spell a softmax or a norm out in many ops. One of them gives it away, such as the
exponential that is summed, and gets the feature that the composite op would have had.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from inspector.graph.instances import Instances
from inspector.layout.arrays import ints
from inspector.layout.scene import NONE, Flags, Ints
from inspector.layout.tree.activations import activations
from inspector.layout.tree.box_graph import BoxGraph, UseGraph
from inspector.ops.registry import KINDS
from inspector.ops.roles import (
    LIBRARY_KINDS,
    MASKS,
    ONE_HOT_ENCODINGS,
    ROOTS,
    SINUSOIDS,
    Role,
    callee_of,
    role_of,
)


class Feature:
    """The bits of a set of features: plain integers, for numpy and for speed."""

    PRODUCT = 1 << Role.PRODUCT
    CONVOLUTION = 1 << Role.CONVOLUTION
    ATTENTION = 1 << Role.ATTENTION
    RECURRENCE = 1 << Role.RECURRENCE
    NORM = 1 << Role.NORM
    SOFTMAX = 1 << Role.SOFTMAX
    REDUCTION = 1 << Role.REDUCTION
    POOLING = 1 << Role.POOLING
    SORTING = 1 << Role.SORTING
    ACTIVATION = 1 << Role.ACTIVATION
    ARITHMETIC = 1 << Role.ARITHMETIC
    LOOKUP = 1 << Role.LOOKUP
    UPDATE = 1 << Role.UPDATE
    MOVEMENT = 1 << Role.MOVEMENT
    COLLECTIVE = 1 << Role.COLLECTIVE
    RANDOM = 1 << Role.RANDOM
    EMBEDDING = 1 << 32
    DEPTHWISE = 1 << 33
    CONCATENATION = 1 << 34
    SUM = 1 << 35
    SINUSOID = 1 << 36
    MASK = 1 << 37
    LOGARITHM = 1 << 38
    ACTIVE = 1 << 39
    """It works on activations, rather than on weights or constants alone."""
    PAIRWISE = 1 << 40
    """A product of two activations."""
    SIGMOID = 1 << 41
    TANH = 1 << 42
    LSTM = 1 << 43
    HOLDS_ATTENTION = 1 << 44
    HOLDS_MLP = 1 << 45
    """No op has these two. A scope has them if it, or one inside it, is such a block."""


HEAVY = Feature.PRODUCT | Feature.CONVOLUTION | Feature.ATTENTION | Feature.RECURRENCE
"""The ops that do most of a model's arithmetic, which this package calls its products."""
JOINS = Feature.SUM | Feature.CONCATENATION
"""The ops at which a skip connection ends."""

_ELEMENTWISE = Feature.MOVEMENT | Feature.ARITHMETIC
_STEPS_IN_A_NORM = 8
_STEPS_OF_MOVEMENT = 4
_STEPS_IN_A_CELL = 6
_HEADED_RANK = 4
"""A product of two activations of this rank has a batch axis and an axis of heads."""


class OpFeatures(NamedTuple):
    """The role and the features of every item of a graph."""

    roles: Ints
    bits: Ints
    is_activation: Flags
    """By value."""


def op_features(graph: Instances, uses: UseGraph, box_graph: BoxGraph) -> OpFeatures:
    marker = _FeatureMarker(graph, uses, box_graph)
    return OpFeatures(marker.roles, marker.bits, marker.is_activation)


class _FeatureMarker:
    def __init__(self, graph: Instances, uses: UseGraph, box_graph: BoxGraph) -> None:
        self._graph = graph
        self._of_kind = uses.of_kind
        self.roles = self._roles(uses.kinds)
        products = np.flatnonzero((1 << self.roles) & HEAVY)
        self.is_activation = activations(graph, uses, products)

        self._is_active = np.zeros(uses.item_count, dtype=bool)
        self._is_active[uses.producer[self.is_activation]] = True
        self._is_active &= box_graph.is_box
        self._has_floats = np.zeros(uses.item_count, dtype=bool)
        self._has_floats[uses.producer[uses.holds_floats]] = True
        self._ranks = np.zeros(uses.item_count, dtype=np.int64)
        self._ranks[uses.producer[::-1]] = uses.ranks[::-1]
        carrying = np.flatnonzero(self.is_activation[box_graph.values])[::-1]
        self._active_operands = np.bincount(box_graph.heads[carrying], minlength=uses.item_count)
        self._source = np.arange(uses.item_count)
        """By item, the box that makes its first operand that is an activation, or else itself."""
        self._source[box_graph.heads[carrying]] = box_graph.tails[carrying]
        self._reads_weight = np.zeros(uses.item_count, dtype=bool)
        chips = box_graph.chip_values
        is_weight = self._of_kind("parameter")[uses.producer[chips]] & (uses.ranks[chips] > 0)
        self._reads_weight[box_graph.chip_users[is_weight]] = True

        self.bits: Ints = np.where(self._is_active, (1 << self.roles) | Feature.ACTIVE, 0)
        # Sums over sizes and masks are bookkeeping, not layers.
        is_counting = np.isin(self.roles, (Role.REDUCTION, Role.POOLING)) & ~self._has_floats
        self.bits[is_counting & self._is_active] = Feature.ARITHMETIC | Feature.ACTIVE
        self._mark_composites()
        self._mark_products()
        self._mark_hints()
        self._mark_lstms(box_graph)
        self.bits[~box_graph.is_box] = 0

    def _roles(self, kinds: Ints) -> Ints:
        ops = self._graph.ops
        sample = np.full(len(KINDS) + 1, NONE)
        sample[kinds[: len(ops)]] = np.arange(len(ops))
        by_kind = ints(Role.OTHER if n == NONE else role_of(ops[n]) for n in sample.tolist())
        roles: Ints = by_kind[kinds]
        by_name = np.flatnonzero(self._of_kind(*LIBRARY_KINDS))
        roles[by_name] = [role_of(ops[node]) for node in by_name.tolist()]
        # For a TPU, XLA turns every matrix product into a convolution.
        convolutions = np.flatnonzero(roles == Role.CONVOLUTION).tolist()
        dots = [node for node in convolutions if ops[node].origin_name.endswith("dot_general")]
        roles[dots] = Role.PRODUCT
        return roles

    def _mark_composites(self) -> None:
        is_float = self._is_active & self._has_floats
        is_reduction = is_float & (self.roles == Role.REDUCTION)
        is_plain = ((self.bits & _ELEMENTWISE) != 0) & ~self._reads_weight
        is_exponential = is_float & self._of_kind("exponential")
        is_moved = (self.roles == Role.MOVEMENT) | self._of_kind("select")
        summed = self._trace_back(is_reduction, is_moved, _STEPS_OF_MOVEMENT)
        self.bits[is_exponential] = Feature.ACTIVATION | Feature.SIGMOID | Feature.ACTIVE
        self.bits[summed[is_exponential[summed]]] = Feature.SOFTMAX | Feature.ACTIVE

        # A clamp before a conversion is a part of quantising.
        is_quantising = np.zeros_like(is_float)
        is_quantising[self._source[self._of_kind("convert")]] = True
        is_root = self._of_kind(*ROOTS) & (self._ranks > 0)
        is_bound = self._of_kind("maximum") | (self._of_kind("clamp") & ~is_quantising)
        is_bound &= is_float & (self._active_operands == 1)
        of_statistic = np.zeros_like(is_root)
        of_statistic[is_root | is_bound] = is_reduction[
            self._trace_back(is_root | is_bound, is_plain, _STEPS_IN_A_NORM)
        ]
        # In a batch norm at inference, the variance is a weight.
        self.bits[is_root & (of_statistic | ~self._is_active)] |= Feature.NORM
        self.bits[is_bound & ~of_statistic] = Feature.ACTIVATION | Feature.ACTIVE

    def _mark_products(self) -> None:
        graph = self._graph
        is_product = self._is_active & (self.roles == Role.PRODUCT)
        is_pairwise = is_product & (self._active_operands > 1)
        self.bits[is_pairwise] |= Feature.PAIRWISE
        for node in np.flatnonzero(is_pairwise & (self._ranks >= _HEADED_RANK)).tolist():
            if min(len(graph.types[v].shape or ()) for v in graph.inputs[node]) >= _HEADED_RANK:
                self.bits[node] |= Feature.ATTENTION

        by_weight = is_product & (self._active_operands == 1)
        sources = self._trace_back(by_weight, self.roles == Role.MOVEMENT, _STEPS_OF_MOVEMENT)
        of_one_hot = np.flatnonzero(by_weight)[self._of_kind(*ONE_HOT_ENCODINGS)[sources]]
        self.bits[of_one_hot] = Feature.EMBEDDING | Feature.ACTIVE
        is_lookup = self._is_active & self._has_floats & (self.roles == Role.LOOKUP)
        self.bits[is_lookup & ~self._has_floats[self._source]] |= Feature.EMBEDDING

        for node in np.flatnonzero(self.bits & Feature.CONVOLUTION).tolist():
            if self._active_operands[node] > 1:
                self.bits[node] |= Feature.PAIRWISE
            if is_depthwise(graph, node):
                self.bits[node] |= Feature.DEPTHWISE

    def _mark_hints(self) -> None:
        is_float = self._is_active & self._has_floats
        self.bits[is_float & self._of_kind("add")] |= Feature.SUM
        self.bits[is_float & self._of_kind("concatenate")] |= Feature.CONCATENATION
        self.bits[is_float & self._of_kind("log")] |= Feature.LOGARITHM
        self.bits[is_float & self._of_kind("logistic")] |= Feature.SIGMOID
        self.bits[is_float & self._of_kind("tanh")] |= Feature.TANH
        # XLA has spelt a sigmoid as `0.5 * tanh(0.5 * x) + 0.5`.
        is_unary = is_float & (self._active_operands == 1)
        is_scaled = is_unary & self._of_kind("multiply")
        scaled = self._source[
            self._source[is_unary & self._of_kind("add") & is_scaled[self._source]]
        ]
        is_sigmoid = self._of_kind("tanh")[scaled] & is_scaled[self._source[scaled]]
        self.bits[scaled[is_sigmoid]] ^= Feature.TANH | Feature.SIGMOID
        self.bits[self._of_kind(*SINUSOIDS)] |= Feature.SINUSOID
        self.bits[self._of_kind(*MASKS) & (self._ranks > 1)] |= Feature.MASK
        # JAX's random numbers are spelt out as rounds of `xor`.
        self.bits[(self.roles == Role.RANDOM) | self._of_kind("xor")] |= Feature.RANDOM

    def _mark_lstms(self, box_graph: BoxGraph) -> None:
        """An LSTM takes the tanh of a gated tanh. A GRU has a product between any two."""
        for node in np.flatnonzero(self.bits & Feature.RECURRENCE).tolist():
            if "lstm" in (callee_of(op := self._graph.ops[node]) or op.opcode).lower():
                self.bits[node] |= Feature.LSTM
        is_tanh = (self.bits & Feature.TANH) != 0
        if is_tanh.any() and (self.bits & Feature.SIGMOID).any():
            is_reached, is_passed = np.zeros_like(is_tanh), (self.bits & HEAVY) == 0
            for _ in range(_STEPS_IN_A_CELL):
                is_source = is_tanh | (is_reached & is_passed)
                is_reached[box_graph.heads[is_source[box_graph.tails]]] = True
            self.bits[is_tanh & is_reached] |= Feature.LSTM

    def _trace_back(self, starts: Flags, passes: Flags, steps: int) -> Ints:
        """For each start, the first box before it that is not one to pass through."""
        reached: Ints = self._source[starts]
        for _ in range(steps):
            reached = np.where(passes[reached], self._source[reached], reached)
        return reached


def is_depthwise(graph: Instances, node: int) -> bool:
    """Whether a convolution has a group for each channel."""
    op = graph.ops[node]
    groups = op.attributes.get("feature_group_count", 1)
    return groups != 1 and _kernel_sizes(graph, node, "kernel_input_dim") == (1,)


def kernel_size(graph: Instances, node: int) -> tuple[object, ...]:
    """The spatial sizes of a convolution's kernel. Empty if they are not known."""
    return _kernel_sizes(graph, node, "kernel_spatial_dims")


def _kernel_sizes(graph: Instances, node: int, attribute: str) -> tuple[object, ...]:
    operands, axes = graph.inputs[node], graph.ops[node].attributes.get(attribute, ())
    shape = graph.types[operands[1]].shape or () if len(operands) > 1 else ()
    axes = axes if isinstance(axes, tuple) else (axes,)
    return tuple(shape[axis] for axis in axes if 0 <= axis < len(shape))
