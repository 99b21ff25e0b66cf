"""The role that an op has in a model, in the terms in which people describe an architecture."""

from __future__ import annotations

import re
from enum import IntEnum, auto
from functools import cache

from inspector.graph.ir import UNKNOWN_KIND, Op
from inspector.ops.definition import OpDef, Trait
from inspector.ops.families.normalisation import BatchNorm, Normalise
from inspector.ops.families.windows import Convolution, Windowed
from inspector.ops.registry import definition_of


class Role(IntEnum):
    """What an op is for. Only pictures depend on it, never a pass's answer."""

    OTHER = 0
    PRODUCT = auto()
    CONVOLUTION = auto()
    ATTENTION = auto()
    RECURRENCE = auto()
    NORM = auto()
    SOFTMAX = auto()
    REDUCTION = auto()
    POOLING = auto()
    SORTING = auto()
    ACTIVATION = auto()
    ARITHMETIC = auto()
    LOOKUP = auto()
    UPDATE = auto()
    MOVEMENT = auto()
    COLLECTIVE = auto()
    RANDOM = auto()


_BY_KIND = {
    kind: role
    for role, kinds in {
        Role.ATTENTION: "attention",
        Role.SOFTMAX: "softmax",
        Role.REDUCTION: "cumulative",
        Role.POOLING: "adaptive_pool",
        Role.SORTING: "sort top_k",
        Role.ACTIVATION: "activation tanh logistic erf erfc",
        Role.ARITHMETIC: "per_channel triangle",
        Role.LOOKUP: "one_hot",
        Role.COLLECTIVE: "collective_done send send_done recv recv_done",
        Role.RANDOM: "dropout",
        Role.MOVEMENT: """concatenate stack split slice pad real_dynamic_slice dynamic_pad
            dynamic_slice dynamic_update_slice reverse tile repeat depth_to_space resample
            bitcast_convert sharding_constraint""",
    }.items()
    for kind in kinds.split()
}
_BY_BASE: dict[type[OpDef], Role] = {
    Convolution: Role.CONVOLUTION,
    Windowed: Role.POOLING,
    Normalise: Role.NORM,
    BatchNorm: Role.NORM,
}
_BY_TRAIT = {
    Trait.CONTRACTION: Role.PRODUCT,
    Trait.COLLECTIVE: Role.COLLECTIVE,
    Trait.REDUCTION: Role.REDUCTION,
    Trait.GATHER: Role.LOOKUP,
    Trait.SCATTER: Role.UPDATE,
    Trait.RANDOM: Role.RANDOM,
    Trait.MOVES_DATA: Role.MOVEMENT,
    Trait.ELEMENTWISE: Role.ARITHMETIC,
}
_BY_NAME = {
    r"attention|attn|mha|sdpa": Role.ATTENTION,
    r"lstm|gru|rnn": Role.RECURRENCE,
    r"conv(?!ert)": Role.CONVOLUTION,
    r"gemm|matmul|(?<!q)linear$|fully_?connected": Role.PRODUCT,
    r"embed": Role.LOOKUP,
    r"(layer|rms|batch|group|instance)_?norm": Role.NORM,
    r"softmax": Role.SOFTMAX,
    r"pool": Role.POOLING,
    r"top_?k|sort": Role.SORTING,
    r"[rg]elu|glu|silu|sigmoid|swish|^clip$": Role.ACTIVATION,
    r"threefry|dropout|rng_": Role.RANDOM,
    r"^sdy\.(all_(gather|reduce|to_all)|collective_permute|reduce_scatter)$": Role.COLLECTIVE,
    r"^sharding$|to\w+shape$": Role.MOVEMENT,
}
LIBRARY_KINDS = frozenset(
    {
        "custom_call",
        "kernel",
        "layer",
        "weighted_layer",
        "pointwise",
        "sharding_constraint",
        "unknown",
    }
)
"""Kinds that stand for many ops, which only their names tell apart."""
_CALLEES = {"custom_call": "target", "kernel": "kernel"}
_LAUNCHERS = frozenset({"tpu_custom_call", "mosaic_gpu", "mosaic_gpu_v2", "triton_kernel_call"})
"""Targets that run any kernel. XLA names such an op after the kernel that it runs."""

# The primitive ops that give away a composite one, where a compiler has spelt that out.
ROOTS = frozenset({"rsqrt", "sqrt"})
SINUSOIDS = frozenset({"sine", "cosine"})
MASKS = frozenset({"compare", "triangle"})
ONE_HOT_ENCODINGS = frozenset({"compare", "one_hot"})


def role_of(op: Op) -> Role:
    name = (callee_of(op) or op.opcode) if op.kind in LIBRARY_KINDS else ""
    if name in _LAUNCHERS and op.results:
        name = op.results[0].name.partition(".")[0]
    return _role(op.kind, name)


def callee_of(op: Op) -> str:
    """The name of the kernel or the library function that an op runs, if it runs one."""
    if op.kind == UNKNOWN_KIND:  # Other dialects of MLIR have custom calls of their own.
        return op.attributes.written.get("call_target_name", "").strip('"')
    return str(op.attributes.get(_CALLEES[op.kind]) or "") if op.kind in _CALLEES else ""


@cache
def _role(kind: str, name: str) -> Role:
    definition = definition_of(kind)
    roles = (
        *(role for pattern, role in _BY_NAME.items() if name and re.search(pattern, name.lower())),
        _BY_KIND.get(kind),
        *(role for base, role in _BY_BASE.items() if issubclass(definition, base)),
        *(role for trait, role in _BY_TRAIT.items() if trait in definition.traits),
    )
    return next(filter(None, roles), Role.OTHER)
