"""Names a block after the features of its ops. An empty name means that it is not recognised."""

from __future__ import annotations

from collections import Counter
from functools import lru_cache, reduce
from itertools import islice
from operator import or_

from inspector.graph.instances import Instances
from inspector.layout.tree.features import HEAVY, Feature, OpFeatures
from inspector.wording import counted

ATTENTION, MLP, EXPERTS = "attention", "MLP", "mixture of experts"
INDEX_ARITHMETIC = "index arithmetic"
SIDE_INPUTS = (
    "positions",
    "mask",
    "positions, mask",
    "random numbers",
    "weights, constants",
    "sizes, constants",
)

_MIN_EXPERT_PRODUCTS = 3
_SAMPLE_SIZE = 400


def is_attention(bits: int, products: int) -> bool:
    """A softmax among products is attention, unless it routes to experts or gives a loss."""
    is_other = bits & (Feature.SORTING | Feature.LOGARITHM | Feature.CONVOLUTION)
    has_softmax = bits & Feature.SOFTMAX != 0 and bits & Feature.PAIRWISE != 0 and products > 1
    return bits & Feature.ATTENTION != 0 or (has_softmax and not is_other)


def _is_cell(bits: int) -> bool:
    """An LSTM or a GRU, spelt out: it gates a tanh with sigmoids."""
    wanted = Feature.SIGMOID | Feature.TANH | Feature.PRODUCT
    return bits & wanted == wanted and not bits & (Feature.SOFTMAX | Feature.ATTENTION)


def _recurrent(bits: int) -> str:
    return "LSTM" if bits & Feature.LSTM else "recurrent"


def skip_block(bits: int, products: int, join: int) -> str:
    """`join` has the features of the op at which the skip ends."""
    if bits & Feature.SORTING and products >= _MIN_EXPERT_PRODUCTS:
        return EXPERTS
    if is_attention(bits, products):
        return ATTENTION
    if _is_cell(bits):
        return f"{_recurrent(bits)} cell"
    if join & Feature.CONCATENATION:
        return "concat block"
    if not join & Feature.SUM:
        is_pooled = bits & (Feature.POOLING | Feature.REDUCTION) and bits & Feature.CONVOLUTION
        return "squeeze-excite" if is_pooled else "gated block"
    is_mlp = products > 1 and bits & HEAVY == Feature.PRODUCT
    return MLP if is_mlp else "residual block"


def product_layer(bits: int) -> str:
    """A product with its weights and its bias."""
    if bits & Feature.PRODUCT:
        return "matmul" if bits & Feature.PAIRWISE else "linear"
    names = {
        Feature.ATTENTION: "fused attention",
        Feature.RECURRENCE: f"{_recurrent(bits)} layer",
        Feature.CONVOLUTION: "convolution",
    }
    return next((name for feature, name in names.items() if bits & feature), "pooling")


def layer(bits: int, is_in_attention: bool) -> str:
    """A stretch of ops between products."""
    is_rotation = is_in_attention and bits & Feature.CONCATENATION and bits & Feature.SUM
    is_labelled = bits & (Feature.LOOKUP | Feature.MASK) and not bits & Feature.EMBEDDING
    if bits & Feature.SOFTMAX and bits & Feature.LOGARITHM and is_labelled:
        return "loss"
    activation = f"{_recurrent(bits)} gates" if _is_cell(bits | Feature.PRODUCT) else "activation"
    names = {
        "embedding": bits & Feature.EMBEDDING,
        "routing": bits & Feature.SORTING,
        "norm": bits & Feature.NORM,
        "softmax": bits & Feature.SOFTMAX,
        "rotary embedding": is_rotation,
        activation: bits & Feature.ACTIVATION,
        "dropout": bits & Feature.RANDOM,
    }
    found = [name for name, applies in names.items() if applies]
    is_side_input = not bits & Feature.SUM or bits & Feature.SINUSOID
    return ", ".join(found[:2]) or (_hints(bits) if is_side_input and is_in_attention else "")


def first_part(bits: int) -> str:
    """What comes before a model's first block."""
    if bits & (Feature.EMBEDDING | Feature.UPDATE):
        return "embedding"
    return "stem" if bits & Feature.CONVOLUTION else "input layer" if bits & HEAVY else "input"


def side_input(bits: int, reads_activation: bool) -> str:
    """Ops that layers read, and that depend on no layer."""
    inactive = "sizes, constants" if reads_activation else "weights, constants"
    plain = "other inputs" if bits & Feature.ACTIVE else inactive
    return _hints(bits) or ("random numbers" if bits & Feature.RANDOM else plain)


def _hints(bits: int) -> str:
    names = {"positions": Feature.SINUSOID, "mask": Feature.MASK}
    return ", ".join(name for name, feature in names.items() if bits & feature)


def repeated_unit(titles: list[str]) -> str:
    """Blocks that come again and again in this order."""
    distinct = list(dict.fromkeys(titles))
    has_mlp = MLP in titles or EXPERTS in titles
    return "transformer layer" if ATTENTION in titles and has_mlp else ", ".join(distinct[:2])


def after_ops(graph: Instances, features: OpFeatures, items: list[int]) -> str:
    """What those ops are recognised as, or else their two most characteristic opcodes."""
    sample = items[:_SAMPLE_SIZE]
    bits = features.bits[sample].tolist()
    products = sum(one & HEAVY != 0 for one in bits)
    counts = Counter(
        (_salience(one), graph.ops[item].short_opcode)
        for item, one in zip(sample, bits, strict=True)
    )
    opcodes = [opcode for _, opcode in sorted(counts, key=lambda key: (-key[0], -counts[key]))]
    together = reduce(or_, bits)
    names = [ATTENTION] if is_attention(together, products) else dict.fromkeys(opcodes)
    return ", ".join(islice(names, 2))


def _salience(bits: int) -> int:
    """How well an op describes its block. Arithmetic on weights, sizes and indices ranks last."""
    if bits & HEAVY:
        return 4
    if not bits & Feature.ACTIVE:
        return 0
    if bits & Feature.MOVEMENT:
        return 1
    return 3 if bits & ~(Feature.ACTIVE | Feature.ARITHMETIC | Feature.SUM | Feature.MASK) else 2


@lru_cache(maxsize=1024)
def contents(bits: int, products: int, convolutions: int) -> tuple[str, ...]:
    """What a closed box holds, the most telling first."""
    has_attention = is_attention(bits, products) or bits & Feature.HOLDS_ATTENTION
    names = {
        ATTENTION: has_attention,
        "experts": bits & Feature.SORTING and products >= _MIN_EXPERT_PRODUCTS,
        MLP: bits & Feature.HOLDS_MLP and (has_attention or not convolutions),
        _recurrent(bits): bits & Feature.RECURRENCE or _is_cell(bits),
        counted(convolutions, "conv") if convolutions > 1 else "conv": convolutions,
        "depthwise": bits & Feature.DEPTHWISE,
    }
    if major := tuple(name for name, applies in names.items() if applies):
        return major
    linear = [counted(products, "matmul") if products > 1 else "matmul"] if products else []
    others = layer(bits, is_in_attention=False) or ("" if bits & Feature.ACTIVE else _hints(bits))
    return (*linear, *filter(None, others.split(", ")))
