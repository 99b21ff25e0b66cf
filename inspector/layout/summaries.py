"""What a closed box says of its contents, after its title."""

from __future__ import annotations

import re
from collections import Counter
from functools import cached_property, reduce
from operator import and_

import numpy as np

from inspector.graph.names import Names
from inspector.layout.blocks import naming
from inspector.layout.blocks.phases import BACKWARD, LOSS
from inspector.layout.blocks.projections import ProjectionNamer
from inspector.layout.families import family_of_block
from inspector.layout.scene import NONE, Family, Ints
from inspector.layout.tree.features import Feature
from inspector.layout.tree.file_scopes import FIRST_BRANCH, GENERATED, ScopeKind
from inspector.layout.tree.members import Wiring
from inspector.layout.tree.paths import weight_owner
from inspector.layout.tree.scopes import ItemsByScope, ScopeTree
from inspector.ops.rulebook import RuleBook

_MAX_PARTS = 2
_MAX_UNMIXED = 60
_SAMPLED_STACKS = 8
_MAX_BLOCK_PRODUCTS = 12
_ATTENTION_TITLE = re.compile(r"attn|attention", re.IGNORECASE)
_MLP_TITLE = re.compile(r"mlp|ffn|feed_?forward", re.IGNORECASE)
_ABBREVIATIONS = {
    "attention": re.compile("att"),
    "norm": re.compile("norm|bn|ln"),
    "embedding": re.compile("emb"),
    "experts": re.compile("expert|moe"),
    "residual": re.compile("res(idual|net)?_?block"),
}
_NUMBER = re.compile(r" \d+$")


class ScopeSummaries:
    """Describes scopes by the features of the ops in them."""

    def __init__(self, scopes: ScopeTree, wiring: Wiring, names: Names) -> None:
        self._scopes = scopes
        self._wiring = wiring
        self._names = names
        self._product_names: dict[int, dict[int, str]] = {}

    def detail(self, scope: int) -> str:
        """What is in it that its title does not say. A stack is described by a middling layer."""
        return self._contents(scope) or self._source_function(scope)

    def _contents(self, scope: int) -> str:
        scopes = self._scopes
        if self._is_nondescript(scope) or scopes.titles[scope] == LOSS:
            return ""
        bits, is_stack = self.features[scope], scopes.kinds[scope] is ScopeKind.STACK
        if is_stack:
            layers = sorted(scopes.children[scope], key=scopes.products.__getitem__)
            scope = layers[(len(layers) - 1) // 2]
            bits = reduce(and_, map(self.features.__getitem__, layers))
        kind, products = scopes.kinds[scope], scopes.products[scope]
        parts = list(naming.contents(bits, products, self._convolutions[scope]))
        if kind is ScopeKind.STAGE:
            parts[:1] = [self._commonest_block(scope)]
        elif scopes.details[scope]:
            parts[:1] = [scopes.details[scope]]
        elif products <= 1 and kind is ScopeKind.PART:
            parts = parts[1:] if bits & Feature.CONVOLUTION else []
            parts += [] if is_stack else [self._weight_name(scope) or self._purpose_of(scope)]
        elif bits & Feature.CONVOLUTION and products > 1 and self._has_skip(scope):
            parts.append("residual")
        title = scopes.titles[scope].lower()
        return ", ".join([part for part in parts if not _says(title, part)][:_MAX_PARTS])

    def _source_function(self, scope: int) -> str:
        """For a scope with only opcodes for a name, the innermost Python function that made it."""
        scopes, ops = self._scopes, self._wiring.graph.ops
        if scopes.kinds[scope] not in GENERATED or scopes.products[scope]:
            return ""
        if not self._opcodes.issuperset(scopes.titles[scope].rpartition(": ")[2].split(", ")):
            return ""
        nodes = self._nodes.within(scope)
        sample = (ops[node].origin for node in nodes[:: len(nodes) // _SAMPLED_STACKS + 1])
        stacks = [[frame.function for frame in o.stack if frame.file == o.file] for o in sample]
        first, *others = [stack for stack in stacks if stack] or [[]]
        shared = (name for name in first if all(name in stack for stack in others))
        return next((f"in {name}" for name in shared if name.isidentifier()), "")

    def purpose(self, node: int) -> str:
        """What a product is for in the attention or the MLP around it: `query`, `gate`."""
        scopes = self._scopes
        if not (scopes.is_large and self._wiring.is_heavy[node]):
            return ""
        for scope in scopes.ancestry(int(scopes.of_item[node])):
            if scopes.products[scope] > _MAX_BLOCK_PRODUCTS:
                break
            if scopes.products[scope] > 1 and (name := self._names_of_products(scope).get(node)):
                return name
        return ""

    def _purpose_of(self, scope: int) -> str:
        return "".join(map(self.purpose, self._products.within(scope)))

    def _names_of_products(self, scope: int) -> dict[int, str]:
        if scope not in self._product_names:
            products = self._products.within(scope)
            namer = ProjectionNamer(self._wiring, self._rules, products)
            if self.features[scope] & Feature.HOLDS_ATTENTION:
                self._product_names[scope] = namer.of_attention()
            else:
                is_mlp = _MLP_TITLE.search(self._scopes.titles[scope])
                self._product_names[scope] = namer.of_mlp() if is_mlp else {}
        return self._product_names[scope]

    @cached_property
    def _rules(self) -> RuleBook:
        return RuleBook(self._wiring.graph)

    @cached_property
    def _products(self) -> ItemsByScope:
        return ItemsByScope(self._scopes, np.flatnonzero(self._wiring.is_heavy))

    @cached_property
    def _opcodes(self) -> set[str]:
        return {opcode.rpartition(".")[2] for opcode in self._wiring.graph.module.opcodes}

    @cached_property
    def _nodes(self) -> ItemsByScope:
        is_box = self._wiring.box_graph.is_box[: self._scopes.node_count]
        return ItemsByScope(self._scopes, np.flatnonzero(is_box))

    @cached_property
    def _sums(self) -> ItemsByScope:
        return ItemsByScope(self._scopes, np.flatnonzero(self._wiring.features.bits & Feature.SUM))

    def family(self, scope: int) -> int:
        bits, products = self.features[scope], self._scopes.products[scope]
        if self._scopes.titles[scope] == LOSS and not products:
            return Family.REDUCTION  # Its softmax is no attention.
        if products == 1 and bits & Feature.PRODUCT:
            bits &= ~Feature.ATTENTION  # One of attention's products is still only a product.
        return NONE if self._is_nondescript(scope) else family_of_block(bits)

    def _is_nondescript(self, scope: int) -> bool:
        """Whether it is unused, or is a long stretch without products, which has a bit of all."""
        scopes = self._scopes
        layers = len(scopes.children[scope]) if scopes.is_stack(scope) else 1
        is_mixed = scopes.boxes[scope] > _MAX_UNMIXED * layers and not scopes.products[scope]
        return is_mixed or scopes.kinds[scope] is ScopeKind.UNUSED

    @cached_property
    def features(self) -> list[int]:
        """By scope, those of all the ops in it."""
        scopes = self._scopes
        own = np.zeros(len(scopes), dtype=np.int64)
        np.bitwise_or.at(own, scopes.of_item, self._wiring.features.bits)
        bits: list[int] = own.tolist()
        beside_attention = list(scopes.products)
        for scope in reversed(range(len(scopes))):
            if (products := scopes.products[scope]) > 1:
                bits[scope] |= self._blocks_held(scope, bits[scope], beside_attention[scope])
            if scope:
                bits[parent := scopes.parents[scope]] |= bits[scope]
                beside_attention[parent] -= products if bits[scope] & Feature.HOLDS_ATTENTION else 0
        return bits

    def _blocks_held(self, scope: int, bits: int, products_beside_attention: int) -> int:
        """Whether a scope with those features holds attention or an MLP, as more features."""
        scopes, title = self._scopes, self._scopes.titles[scope]
        # The MLP of a layer need not be a scope, or have a name that says so.
        has_more = products_beside_attention > 1 and bits & Feature.ACTIVATION
        is_mlp = (bits & Feature.HOLDS_ATTENTION and has_more) or _MLP_TITLE.search(title)
        # A compiler may turn the products of attention into sums, but not its softmax.
        is_layer = scope and scopes.kinds[scopes.parents[scope]] is ScopeKind.STACK
        is_attention = (
            _ATTENTION_TITLE.search(title)
            or (is_layer and bits & (Feature.SOFTMAX | Feature.SORTING) == Feature.SOFTMAX)
            or naming.is_attention(bits, scopes.products[scope])
        )
        return (Feature.HOLDS_MLP if is_mlp else 0) | (
            Feature.HOLDS_ATTENTION if is_attention else 0
        )

    @cached_property
    def _convolutions(self) -> list[int]:
        is_convolution = (self._wiring.features.bits & Feature.CONVOLUTION) != 0
        scopes = self._scopes
        counts: list[int] = np.bincount(
            scopes.of_item[is_convolution], minlength=len(scopes)
        ).tolist()
        for scope in reversed(range(len(scopes) if is_convolution.any() else 0)):
            # Only one branch of a conditional runs.
            inside = [counts[child] for child in scopes.children[scope]]
            is_choice = scopes.titles[scope + 1 : scope + 2] == [FIRST_BRANCH]
            counts[scope] += max(inside, default=0) if is_choice else sum(inside)
        return counts

    def _has_skip(self, scope: int) -> bool:
        """Whether one of the file's scopes adds two whole activations, as a skip's end does."""
        scopes, graph, features = self._scopes, self._wiring.graph, self._wiring.features
        if scopes.kinds[scope] in GENERATED or any(
            scopes.titles[outer] == BACKWARD for outer in scopes.ancestry(scope)
        ):
            return False
        for node in self._sums.within(scope):
            terms = [graph.original(value) for value in graph.inputs[node]]
            is_whole = len({graph.types[term] for term in terms}) == 1 and all(
                graph.op_of(term).kind != "broadcast" for term in terms
            )
            if is_whole and features.is_activation[terms].all():
                return True
        return False

    def _commonest_block(self, stage: int) -> str:
        scopes = self._scopes
        blocks = [
            block
            for child in scopes.children[stage]
            for block in (
                scopes.children[child] if scopes.kinds[child] is ScopeKind.STACK else [child]
            )
        ]
        titles = [
            scopes.details[block] or _NUMBER.sub("", scopes.titles[block]) for block in blocks
        ]
        # One residual block says more than the plain convolutions beside it.
        weights = Counter[str]()
        for title, block in zip(titles, blocks, strict=True):
            weights[title] += scopes.products[block] ** 2
        best = max(weights, key=weights.__getitem__, default="")
        return f"{best} ×{count}" if (count := titles.count(best)) > 1 else best

    def _weight_name(self, scope: int) -> str:
        weight = int(self._main_weights[scope])
        return "" if weight == NONE else weight_owner(self._names.short(weight))

    @cached_property
    def _main_weights(self) -> Ints:
        """By scope, the last of the weights of the highest rank that its own ops read."""
        box_graph, uses = self._wiring.box_graph, self._wiring.uses
        chips = np.flatnonzero(uses.holds_floats[box_graph.chip_values])
        chips = chips[np.argsort(uses.salience[box_graph.chip_values[chips]], kind="stable")]
        weights = np.full(len(self._scopes), NONE)
        weights[self._scopes.of_item[box_graph.chip_users[chips]]] = box_graph.chip_values[chips]
        return weights


def _says(title: str, part: str) -> bool:
    """Whether a title, in lower case, makes that part of a description needless."""
    short = _ABBREVIATIONS.get(part)
    return bool(short.search(title)) if short else part.lower() in title
