"""Finds single layers: each product with its weights and bias, and what lies between products."""

from __future__ import annotations

from collections import defaultdict

from inspector.layout.blocks import naming
from inspector.layout.placement.components import connected_components
from inspector.layout.scene import NONE
from inspector.layout.tree.features import HEAVY, JOINS, Feature
from inspector.layout.tree.file_scopes import GENERATED, ScopeKind
from inspector.layout.tree.members import Block, MemberGraph, has_kind

_GLUE = Feature.ACTIVE | Feature.MOVEMENT | Feature.COLLECTIVE | Feature.ARITHMETIC | Feature.SUM
"""The features of a bias, a reshape or a conversion."""
_MOVEMENT = Feature.ACTIVE | Feature.MOVEMENT
_MIN_RECOGNISED, _MIN_UNRECOGNISED = 3, 6
"""Members. Fewer are as quickly read as a box that holds them."""
_MANY_INDEX_OPS = 24
_GROUPED = ScopeKind.NAMED, ScopeKind.CONTROL, *GENERATED


def layers(graph: MemberGraph, blocks: set[int]) -> list[Block]:
    """The layers. One that has a member of `blocks` in it is that block with its ending."""
    return _LayerFinder(graph, blocks).find()


def index_arithmetic(graph: MemberGraph) -> list[Block]:
    """The integer ops that only work out where a gather or a scatter reads or writes."""
    wiring = graph.wiring
    of_floats = graph.edge_tails[wiring.uses.holds_floats[graph.edge_values]]
    indexing = [
        m for m, bits in enumerate(graph.features) if bits & (Feature.LOOKUP | Feature.UPDATE)
    ]
    members = graph.upstream(indexing) - graph.downstream(
        [*indexing, *of_floats[of_floats != NONE]]
    )
    is_most = 2 * len(members) > len(graph) and len(members) > _MANY_INDEX_OPS
    return [Block(naming.INDEX_ARITHMETIC, sorted(members))] if is_most else []


class _LayerFinder:
    """A layer is known by its *leader*: its product, or else its first member."""

    def __init__(self, graph: MemberGraph, blocks: set[int]) -> None:
        self._graph = graph
        self._blocks = blocks
        self._is_anchor = [bits & (HEAVY | Feature.POOLING) != 0 for bits in graph.features]
        self._leader = [m if is_anchor else NONE for m, is_anchor in enumerate(self._is_anchor)]
        self._is_grouped = [has_kind(member, *_GROUPED) for member in graph.members]
        self._is_step = list(graph.is_active)
        """By member, whether it does more than prepare an input or a weight for a layer."""
        for member, earlier in enumerate(graph.before):
            if not graph.features[member] & ~_MOVEMENT and not self._is_grouped[member]:
                self._is_step[member] &= any(self._is_step[other] for other in earlier)
        self._sources = [[m for m in earlier if self._is_step[m]] for earlier in graph.before]
        self._depths: list[int] = []
        """By member, the most products on a path to it."""
        for earlier, is_anchor in zip(graph.before, self._is_anchor, strict=True):
            self._depths.append(max([self._depths[m] for m in earlier], default=0) + is_anchor)
        self._joins = self._find_joins()
        self._has_attention = naming.is_attention(
            graph.features_in(range(len(graph))), sum(graph.products)
        )

    def find(self) -> list[Block]:
        self._attach_glue()
        for component in self._components():
            host = self._host_of(component)
            host = self._product_fed_by(component) if host == NONE else host
            if host != NONE or not any(self._is_grouped[member] for member in component):
                for member in component:
                    self._leader[member] = component[0] if host == NONE else host
        self._attach_inactive()
        by_leader: dict[int, list[int]] = defaultdict(list)
        for member, leader in enumerate(self._leader):
            by_leader[leader].append(member)
        loose = by_leader.pop(NONE, [])
        found = [self._layer(leader, members) for leader, members in by_leader.items()]
        return [block for block in (*found, *self._side_inputs(loose)) if block]

    def _find_joins(self) -> set[int]:
        """The sums and concatenations at which a skip ends. They show a block's shape, so stay."""
        graph = self._graph
        reads_outside = set(graph.edge_heads[graph.is_outer_activation].tolist())
        return {
            member
            for member, sources in enumerate(self._sources)
            if graph.features[member] & JOINS and isinstance(graph.members[member], int)
            if any(depths := {self._depths[source] for source in sources})
            if len(depths) > 1 or member in reads_outside
        }

    def _can_grow(self, leader: int) -> bool:
        """Whether ops may join it. Others' names and functions of several products stay apart."""
        graph = self._graph
        if leader in self._blocks or not self._is_anchor[leader]:
            return True
        is_single = graph.products[leader] <= 1
        is_convolution = graph.features[leader] & Feature.CONVOLUTION != 0
        return is_single and (is_convolution or not self._is_grouped[leader])

    def _attach_glue(self) -> None:
        graph = self._graph
        for member, sources in enumerate(self._sources):
            if len(sources) != 1 or (leader := self._leader[sources[0]]) == NONE:
                continue
            takes_activation = (
                leader in self._blocks or graph.features[leader] & Feature.CONVOLUTION
            )
            allowed = _GLUE | Feature.ACTIVATION if takes_activation else _GLUE
            is_glue = self._is_free(member) and not graph.features[member] & ~allowed
            is_only_user = sum(graph.is_active[m] for m in graph.after[sources[0]]) == 1
            if is_glue and is_only_user and not self._is_grouped[member] and self._can_grow(leader):
                self._leader[member] = leader

    def _components(self) -> list[list[int]]:
        """The connected stretches with equally many products before them, so none is in one."""
        graph = self._graph
        depths = self._depths
        arrows = []
        for member, earlier in enumerate(graph.before):
            if self._is_free(member):
                sources = (m for m in earlier if self._is_free(m) and depths[m] == depths[member])
                arrows += [(source, member) for source in sources]
        components = connected_components(len(graph), arrows)
        return sorted(sorted(members) for members in components if self._is_free(members[0]))

    def _is_free(self, member: int) -> bool:
        return self._is_step[member] and self._leader[member] == NONE and member not in self._joins

    def _host_of(self, component: list[int]) -> int:
        """The convolution or the block that a norm or an activation completes, if there is one."""
        graph, inside = self._graph, set(component)
        hosts = {
            self._leader[m] for one in component for m in self._sources[one] if m not in inside
        }
        if len(hosts) != 1 or (host := hosts.pop()) == NONE or not self._is_anchor[host]:
            return NONE
        bits = graph.features_in(component)
        is_norm = bits & Feature.NORM != 0
        if bits & (Feature.SOFTMAX | Feature.LOOKUP) or (bits & Feature.REDUCTION and not is_norm):
            return NONE
        if host in self._blocks:
            # After a block that has a norm of its own, another belongs to what comes next.
            is_named = any(self._is_grouped[member] for member in component)
            return NONE if is_norm and (is_named or graph.features[host] & Feature.NORM) else host
        return host if graph.features[host] & Feature.CONVOLUTION and self._can_grow(host) else NONE

    def _product_fed_by(self, component: list[int]) -> int:
        """The one product for which a stretch only slices, reshapes or transposes an operand."""
        graph, inside = self._graph, set(component)
        users = {self._leader[m] for one in component for m in graph.after[one] if m not in inside}
        is_movement = not graph.features_in(component) & ~_MOVEMENT
        if len(users) != 1 or not is_movement or any(self._is_grouped[m] for m in component):
            return NONE
        user = users.pop()
        is_product = user != NONE and self._is_anchor[user] and user not in self._blocks
        return user if is_product and self._can_grow(user) else NONE

    def _attach_inactive(self) -> None:
        """What is computed from weights or shapes joins the layer that it is for."""
        graph = self._graph
        of_shapes = graph.downstream(m for m in range(len(graph)) if self._is_step[m])
        for member in reversed(range(len(graph))):
            if self._is_step[member] or self._is_grouped[member]:
                continue
            later = graph.after[member]
            leaders = {
                self._leader[m] for m in ([min(later)] if later and member in of_shapes else later)
            }
            if len(leaders) == 1 and (leader := leaders.pop()) != NONE and self._can_grow(leader):
                self._leader[member] = leader

    def _layer(self, leader: int, members: list[int]) -> Block | None:
        graph = self._graph
        if leader in self._blocks:
            return Block("", members)
        bits = graph.features_in(members)
        if self._is_anchor[leader]:
            title = naming.product_layer(graph.features[leader])
        else:
            title = naming.layer(bits, self._has_attention)
        if not (title or any(graph.products)):
            return None
        least = _MIN_RECOGNISED if title else _MIN_UNRECOGNISED
        least = 2 if bits & Feature.CONVOLUTION else least
        return Block(title, members) if least <= len(members) < len(graph) else None

    def _side_inputs(self, loose: list[int]) -> list[Block]:
        """Gathers what no layer took, and what depends on no activation."""
        graph = self._graph
        dependent = graph.downstream(
            m for m in range(len(graph)) if graph.is_active[m] or self._is_grouped[m]
        )
        members = [member for member in loose if member not in dependent]
        is_worth_a_box = _MIN_RECOGNISED <= len(members) < len(graph)
        title = naming.side_input(graph.features_in(members), graph.reads_activation(members))
        return [Block(title, members)] if is_worth_a_box else []
