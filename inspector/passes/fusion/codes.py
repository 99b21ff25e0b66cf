"""The fusion pass's findings, and the rules that keep two ops apart."""

from inspector.passes.findings import Code

OPAQUE = Code(
    "fusion-opaque-op",
    "An opaque op blocks fusion",
    "An opaque op has no simple access pattern, or is not a kernel at all. Nothing is fused with "
    "it or across it.",
    "A gather, a sort, a function call, or a reshape of a symbolic shape.",
    "Move the op out of the chain, inline the call, or make the shape known or static.",
)
OUTPUT = Code(
    "fusion-value-is-output",
    "The value is an output",
    "An output of a function or of a dataflow block must be written to memory, so it ends its "
    "fusion group. So does every binding outside a dataflow block.",
    "Returning a hidden activation along with the logits.",
    "Return only what is needed, and keep the ops in one dataflow block.",
)
DIVERGES = Code(
    "fusion-paths-diverge",
    "The op's users do not reconverge",
    "An op is fused with all of its users or with none, up to the op where their paths "
    "reconverge (its post-dominator). Here one path ends first, at an output or in dead code.",
    "`exp(x)` feeds two outputs, or a live op and a dead one.",
    "Remove the dead code, or compute a cheap value once for each user.",
)
AFTER_REDUCTION = Code(
    "fusion-after-reduction",
    "A reduction ends its group",
    "Elementwise ops fuse into a reduction, but nothing fuses after one.",
    "`sqrt(sum(x * x))` is two kernels.",
    "Use a single op that includes what follows, such as `mean` or `rms_norm`.",
)
TWO_ANCHORS = Code(
    "fusion-two-anchors",
    "A group can have only one anchor op",
    "An anchor op, such as a matmul or a convolution, determines the loops of its kernel, so two "
    "anchors cannot share a kernel. The earlier one is fused with the ops that use both results.",
    "`matmul(x, a) + matmul(x, b)`: only the first matmul is fused with the add.",
    "Join the two into one larger op, if they have an operand in common.",
)
BEFORE_ANCHOR = Code(
    "fusion-before-anchor",
    "Nothing fuses into an anchor",
    "An anchor reads each element of its operands many times, so the ops that produce them are "
    "not fused into it.",
    "A transpose before a matmul.",
    "Fold the op into the weights ahead of time, if it acts on them.",
)
AFTER_ANCHOR = Code(
    "fusion-after-anchor",
    "Only elementwise ops fuse after an anchor",
    "An anchor's kernel can apply elementwise ops to its result as an epilogue, but it cannot "
    "reorder, broadcast or reduce the result.",
    "A reshape between a matmul and its bias.",
    "Apply the elementwise ops first, and reshape or broadcast afterwards.",
)
INJECTIVE = Code(
    "fusion-injective-blocked",
    "An injective op does not fuse with a reduction or an anchor",
    "An injective op, such as a transpose or a reshape, is fused with elementwise, broadcast and "
    "other injective ops, but not with a group that contains a reduction or an anchor.",
    "A transpose before a sum.",
    "Change the axes of the reduction instead of transposing its operand.",
)
PATH_BLOCKED = Code(
    "fusion-way-blocked",
    "A reduction or an anchor lies in between",
    "An op with several users is fused only together with every op up to where their paths "
    "reconverge. One of those ops is a reduction, or is already fused with an anchor.",
    "In `e / sum(e)`, `e` cannot be fused with the division, because the sum lies between them.",
    "Use a single op for the whole pattern, such as `softmax`.",
)
TOO_LARGE = Code(
    "fusion-group-too-large",
    "The group would be too large",
    "The number of ops in a fusion group is limited. Tuple items count towards the limit.",
    "A chain of 300 elementwise ops.",
    "Raise the limit with --max-depth, and in TVM with `relax.FuseOps.max_depth`.",
)
NOT_TRIED = Code(
    "fusion-not-tried",
    "Fusion is not attempted here",
    "TVM does not fuse inside an `if`, a nested function or a function for another code generator.",
    "A chain of elementwise ops in a branch.",
    "Move the ops to a function of their own.",
)
COMPILED = Code(
    "fusion-compiled-apart",
    "XLA did not fuse these ops",
    "The module is compiled, and these ops are in different kernels. XLA does not record why.",
    "A matmul that is a library call, or the two stages of a long reduction.",
    "To see XLA's reasons, dump with `--xla_dump_fusion_visualization`.",
)
LATE_SYMBOL = Code(
    "fusion-symbol-defined-late",
    "A group runs before its size is known",
    "FuseOps orders a group by the tensors that it reads, not by its symbolic sizes. It can put "
    "the call ahead of the `match_cast` that defines one, and the module is then ill-formed.",
    "`a = exp(x)`, then a `match_cast` that defines `k`, then `broadcast_to(a, (k, 8))`.",
    "Move the `match_cast` above the group's first op.",
)
CYCLE = Code(
    "fusion-cycle",
    "Fusion would create a cycle",
    "FuseOps does not count a `match_cast` as a user of its operand, so it can put ops from "
    "before and after one in the same group. TVM then stops with an error.",
    "`b = match_cast(a, …)` and then `add(a, b)`.",
    "After the `match_cast`, use only its result, not its operand.",
)
UNKNOWN_OP = Code(
    "fusion-op-unknown",
    "An op is not understood",
    "The op's fusion pattern or its result's shape could not be determined. It is treated as "
    "opaque, so TVM may fuse more than is shown.",
    "`R.emit_te` of a function of your own.",
    "Print the module with `mod.script()` and open that, or give the op a pattern with "
    "--pin VALUE=PATTERN.",
)
