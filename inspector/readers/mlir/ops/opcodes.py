"""Tables of what an MLIR opcode implies: its kind, its callees and its terminator."""

from __future__ import annotations

from functools import cache

from inspector.graph.ir import UNKNOWN_KIND
from inspector.ops.registry import KINDS
from inspector.readers.mlir.ops import dialects

MODULE = "builtin.module"
FUNCTION = "func.func"
ISLAND = "tf_executor.island"

HLO_DIALECTS = frozenset({"stablehlo", "mhlo", "chlo"})

FULL_NAMES = {
    "module": MODULE,
    "unrealized_conversion_cast": "builtin.unrealized_conversion_cast",
    **{name: f"func.{name}" for name in ("func", "return", "call", "call_indirect", "constant")},
}
"""The ops that may be written without their dialect."""

UNCOUNTED = frozenset(
    {MODULE, FUNCTION, "func.return", "stablehlo.return", "mhlo.return", "sdy.return"}
    | {"tf_executor.yield", "tf_executor.fetch", "tf_device.return", "tf.Yield"}
)

IMPLIED_TERMINATORS = {
    **dict.fromkeys(("affine.for", "affine.if", "affine.parallel"), "affine.yield"),
    **dict.fromkeys(("scf.for", "scf.if", "scf.index_switch"), "scf.yield"),
    "scf.forall": "scf.forall.in_parallel",
    "scf.parallel": "scf.reduce",
    "shape.assuming": "shape.assuming_yield",
}
"""The op that ends each region of a pretty form, and that the text may leave out."""

CALLEES = {
    "func.call": ("callee",),
    "util.call": ("callee",),
    "stablehlo.composite": ("decomposition",),
    "mhlo.composite": ("decomposition",),
    "mhlo.async_start": ("called_computation",),
    "tf.PartitionedCall": ("f",),
    "tf.StatefulPartitionedCall": ("f",),
    "tf.LegacyCall": ("f",),
    "tf.Case": ("branches",),
    "tf.If": ("then_branch", "else_branch"),
    "tf.While": ("cond", "body"),
    "tf_device.cluster_func": ("func",),
    "tf_device.launch_func": ("func",),
}
"""The attributes that name the functions which an op runs."""

_HLO_NAMES = {
    "broadcast_in_dim": "broadcast",
    "case": "conditional",
    "composite": "call",
    "create_token": "after_all",
    "cross_replica_sum": "all_reduce",
    "dot_general": "dot",
    "dynamic_broadcast_in_dim": "broadcast",
    "dynamic_conv": "convolution",
    "dynamic_gather": "gather",
    "dynamic_iota": "iota",
    "dynamic_reshape": "reshape",
    "if": "conditional",
    "optimization_barrier": "opt_barrier",
    "topk": "top_k",
    "torch_index_select": "take",
    "unary_einsum": "einsum",
}
DATA_COUNTS = {
    "dynamic_broadcast_in_dim": 1,
    "dynamic_conv": 2,
    "dynamic_gather": 2,
    "dynamic_iota": 0,
    "dynamic_reshape": 1,
}
"""For the ops whose last operand gives sizes, how many come before it."""


def hlo_name(opcode: str) -> str | None:
    """What StableHLO, MHLO and CHLO call an op of theirs, without the dialect."""
    dialect, _, name = opcode.partition(".")
    return name.replace("-", "_") if dialect in HLO_DIALECTS else None


@cache
def kind_of(opcode: str) -> str:
    name = hlo_name(opcode)
    if name is None:
        return dialects.KINDS.get(opcode, UNKNOWN_KIND)
    if opcode.startswith("chlo."):
        name = name.removeprefix("broadcast_")
    return _HLO_NAMES.get(name, name if name in KINDS - {"parameter"} else UNKNOWN_KIND)


def is_function(opcode: str) -> bool:
    return opcode.endswith(".func")


def is_terminator(opcode: str) -> bool:
    """Whether the op hands its operands to whatever holds its region."""
    return opcode.endswith((".return", ".yield", "_yield", ".Yield", ".fetch"))
