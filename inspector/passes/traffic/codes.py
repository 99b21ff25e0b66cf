"""The findings about a ledger of traffic."""

from inspector.passes.findings import Code

LOOP_UNKNOWN = Code(
    "traffic-loop-unknown",
    "A loop's trip count is unknown",
    "There are collectives in a loop whose trip count depends on data. The traffic estimate "
    "assumes the maximum that the loop's counter allows, or one iteration if it has no constant "
    "bound.",
    "A decoder that stops at an end token, or a `fori_loop` whose bound is an argument.",
    "Multiply the loop's traffic by the number of iterations that you expect, or export the loop "
    "with a constant bound.",
)
