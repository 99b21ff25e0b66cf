"""The fusion pass's findings, and the rules that keep two ops apart."""

from inspector.passes.findings import Code

OPAQUE = Code(
    "fusion-opaque-op",
    "An opaque op is in the way",
    "Nothing fuses with or across an op whose reads follow no simple pattern, or that is no "
    "kernel at all.",
    "A gather, a sort, a function call, or a reshape of a symbolic shape.",
    "Move the op out of the chain, inline the call, or make the shape known or static.",
)
OUTPUT = Code(
    "fusion-value-is-output",
    "The value is needed outside",
    "A result of a function or of a dataflow block must be written to memory, so it ends a group. "
    "So does each binding outside a dataflow block.",
    "Returning a hidden activation along with the logits.",
    "Return only what is needed, and keep the ops in one dataflow block.",
)
DIVERGES = Code(
    "fusion-paths-diverge",
    "Its users never meet again",
    "An op fuses with all of its users or with none, up to the op where their paths meet. Here "
    "one path leaves the function or dies first.",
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
    "A group has one anchor",
    "An anchor, such as a matmul or a convolution, sets the loops of its kernel. Two cannot share "
    "one; the earlier takes the ops that both feed.",
    "`matmul(x, a) + matmul(x, b)`: only the first matmul is fused with the add.",
    "Join the two into one larger op, if they have an operand in common.",
)
BEFORE_ANCHOR = Code(
    "fusion-before-anchor",
    "Nothing fuses into an anchor",
    "An anchor reads each element of its operands many times, so what makes them is not fused in.",
    "A transpose before a matmul.",
    "Fold the op into the weights ahead of time, if it acts on them.",
)
AFTER_ANCHOR = Code(
    "fusion-after-anchor",
    "Only elementwise ops follow an anchor",
    "An anchor's kernel can finish each element as it is made, but cannot move, repeat or reduce "
    "the elements.",
    "A reshape between a matmul and its bias.",
    "Apply the elementwise ops first, and reshape or broadcast afterwards.",
)
INJECTIVE = Code(
    "fusion-injective-blocked",
    "An injective op joins only simple ops",
    "An op that moves elements fuses with elementwise, broadcast and injective ops, but joins no "
    "group that has a reduction or an anchor.",
    "A transpose before a sum.",
    "Change the axes of the reduction instead of moving its operand.",
)
PATH_BLOCKED = Code(
    "fusion-way-blocked",
    "A heavier op is on the way",
    "To fuse, an op takes along every op up to where its users' paths meet. One of those is a "
    "reduction, or already has an anchor.",
    "`e / sum(e)`: `e` cannot join the divide, since the sum is on the way.",
    "Use a single op for the whole pattern, such as `softmax`.",
)
TOO_LARGE = Code(
    "fusion-group-too-large",
    "The group would be too large",
    "A group may hold only so many ops, tuple items included.",
    "A chain of 300 elementwise ops.",
    "Raise the limit with --max-depth, and in TVM with `relax.FuseOps.max_depth`.",
)
NOT_TRIED = Code(
    "fusion-not-tried",
    "Fusion is not tried here",
    "TVM does not fuse inside an `if`, a nested function or a function for another code generator.",
    "A chain of elementwise ops in a branch.",
    "Move the ops to a function of their own.",
)
COMPILED = Code(
    "fusion-compiled-apart",
    "XLA kept them apart",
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
    "A group would feed itself",
    "FuseOps does not count a `match_cast` as a user of its operand, so it can put ops from "
    "before and after one in the same group. TVM then stops with an error.",
    "`b = match_cast(a, …)` and then `add(a, b)`.",
    "After the `match_cast`, read only its result.",
)
UNKNOWN_OP = Code(
    "fusion-op-unknown",
    "An op is not understood",
    "Its pattern or its result's shape could not be worked out. It is taken to be opaque, so TVM "
    "may fuse more than is shown.",
    "`R.emit_te` of a function of your own.",
    "Print the module with `mod.script()` and open that, or give the op a pattern with "
    "--pin VALUE=PATTERN.",
)
