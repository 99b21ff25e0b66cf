"""The fusion pass: which ops become one kernel under TVM's FuseOps, and what keeps others apart.

`patterns` classifies each op, `forward_graph` finds post-dominators, `partitioner` fuses along
them, and `fused_function` makes each group a function.
"""

from inspector.passes.job import Option
from inspector.passes.registry import Pass

DEFAULT_MAX_DEPTH = 256

MAX_DEPTH = Option(
    "max-depth",
    "integer",
    f"The maximum number of ops in one fusion group (default {DEFAULT_MAX_DEPTH}).",
    label="Largest group",
    metavar="N",
    default=DEFAULT_MAX_DEPTH,
)

PASS = Pass(
    "fusion",
    "Which ops fuse into one kernel, and why do the others not?",
    5,
    (MAX_DEPTH,),
    findings_title="Findings",
    rejections_title="Rejected fusions",
)
