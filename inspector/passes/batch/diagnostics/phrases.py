"""The verbs and advice that diagnoses use, by kind of op and of fault."""

import re
from collections.abc import Sequence

from inspector.graph import outputs
from inspector.graph.dims import format_dim
from inspector.passes.batch import codes
from inspector.passes.batch.facts import BatchAxis
from inspector.passes.job import Job
from inspector.wording import listed

REDUCTIONS = {
    "add": "sums",
    "maximum": "takes the maximum of",
    "minimum": "takes the minimum of",
    "multiply": "multiplies",
}
VERBS = {
    "dot": "contracts",
    "sort": "sorts",
    "reverse": "reverses",
    "reduce_window": "slides a window over",
    "select_and_scatter": "slides a window over",
    "convolution": "convolves",
    "fft": "transforms",
    "top_k": "ranks",
    "batch_norm_training": "takes statistics of",
    "slice": "slices",
    "dynamic_slice": "slices",
    "real_dynamic_slice": "slices",
    "dynamic_update_slice": "overwrites part of",
    "pad": "pads",
    "dynamic_pad": "pads",
    "concatenate": "concatenates rows onto",
    "gather": "indexes",
    "scatter": "scatters",
    "broadcast": "broadcasts",
    "matmul": "contracts",
    "einsum": "contracts",
    "softmax": "normalises",
    "normalise": "normalises",
    "cumulative": "accumulates",
    "adaptive_pool": "slides a window over",
    "pool": "slides a window over",
    "resample": "resamples",
    "split": "splits",
    "unstack": "splits",
    "update_slice": "overwrites part of",
    "attention": "attends over",
    "rng": "draws random numbers for",
    **dict.fromkeys(("take", "gather_elements", "gather_nd", "advanced_index"), "indexes"),
    **dict.fromkeys(("scatter_elements", "scatter_nd", "index_put"), "scatters"),
}
EFFECTS = {
    codes.REDUCED: (
        "reduces",
        "Each row's result then depends on the other requests in its batch.",
    ),
    codes.MIXED: ("mixes", "Each row's result then holds data from other rows."),
    codes.PICKED: ("resizes", "What happens to a row then depends on its position in the batch."),
}
BATCH_NORM = (
    "This looks like batch norm in training mode: export the model in inference mode, so that it "
    "uses its running averages."
)
IDIOMS = {
    r"batch_?norm|moments|compute_stats": BATCH_NORM,
    r"softmax|logsumexp": "This looks like a softmax over the batch: pass it `{axis}=-1`.",
    r"dynamicquantize": (
        "Dynamic quantisation takes one scale from the whole batch, so a row's rounding depends on "
        "the others. If that matters, quantise statically."
    ),
    r"^rng ": "Export in inference mode, without dropout; or pass the noise in as a batched input.",
    r"nonzero": (
        "`NonZero` lists the elements of all rows together. For `x[mask] = y`, write "
        "`where(mask, y, x)`, which keeps the shape."
    ),
    r"loss": "This looks like a loss: return it per example, and average it outside the graph.",
    r"transpose\(jvp": "This is a gradient, summed over the batch: serve the forward pass alone.",
}
"""By a pattern for the names around an op, in lower case."""
SEQUENCE_LAYOUT = (
    "The layer treats the batch axis as the sequence axis. Check the layout that it expects: "
    "PyTorch's attention and recurrent layers need `batch_first=True` for an input of (batch, "
    "time, feature)."
)
ADVICE = {
    **dict.fromkeys(("attention", "recurrent"), SEQUENCE_LAYOUT),
    **dict.fromkeys(
        ("dot", "matmul"),
        "Check the order of the operands and any transpose: a layer should contract the feature "
        "axis.",
    ),
    "convolution": "Check the input's layout and rank: the batch is treated as a spatial "
    "or a feature axis.",
    **dict.fromkeys(
        ("gather", "advanced_index"),
        "To let each row read only itself, index it as `x[arange(len(x)), i]`, or use "
        "`take_along_axis` on another axis.",
    ),
    "scatter": "To let each row write only to itself, index it as `x.at[arange(len(x)), i]`, or "
    "use `vmap`. Update anything that rows share outside the graph.",
}
"""For ops that have no `axis` argument to check."""
MADE_WITH_AN_AXIS = frozenset({"reduce_window", "fft", "top_k"})
CUMULATIVE = re.compile(r"cum(sum|prod|max|min|logsumexp)", re.IGNORECASE)
RANDOM = re.compile(r"threefry|random|rng|dropout|bernoulli|philox", re.IGNORECASE)


def format_batch_axis(batch: BatchAxis) -> str:
    if batch.axis < 0:
        return "no axis (it is one row's scalar)"
    if batch.multiplier == 1:
        return f"axis {batch.axis}"
    parts = [format_dim(batch.outer), "batch", format_dim(batch.inner)]
    return f"axis {batch.axis} ({' × '.join(part for part in parts if part != '1')})"


def output_name(job: Job, index: int) -> str:
    """As the window calls it: by the model's name for it, or else by position."""
    name = outputs.output_name(job.graph, index)
    is_asked_for_by_name = job.graph.module.is_resizable and name != "output"
    if len(job.graph.entry.results) == 1 and not is_asked_for_by_name:
        return "the output"
    return name if name == f"output {index}" else f"`{name}`"


def format_outputs(job: Job, indices: Sequence[int]) -> str:
    """`the output`, `output 1`, or `outputs 0 and 1`, with names where they have them."""
    names = [output_name(job, index).removeprefix("output ") for index in indices]
    if names == ["the output"]:
        return names[0]
    return f"{'outputs' if len(names) > 1 else 'output'} {listed(names)}"
