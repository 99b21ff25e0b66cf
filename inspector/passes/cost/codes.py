"""The cost pass's findings."""

from inspector.passes.findings import Code

OUT_OF_MEMORY = Code(
    "cost-out-of-memory",
    "The program does not fit in memory",
    "At its peak, one device needs more memory than the hardware has. The arguments and the "
    "outputs are exact, and the temporaries are an estimate.",
    "Training 8 billion parameters with Adam, all replicated, on devices of 80 GiB.",
    "Split the parameters and the optimizer's state across devices, rematerialise activations, "
    "or use a smaller batch.",
)
NEARLY_FULL = Code(
    "cost-nearly-full",
    "The program may not fit in memory",
    "The estimated peak is so close to the device's capacity that the estimate's error, or the "
    "memory that the runtime reserves, could decide whether it fits.",
    "A peak of 76 GiB on a device of 80 GiB.",
    "Leave room for the runtime: JAX takes only 75% of a GPU's memory unless "
    "`XLA_PYTHON_CLIENT_MEM_FRACTION` gives it more.",
)
NOT_DONATED = Code(
    "cost-not-donated",
    "A large argument is not donated",
    "The program returns an updated copy of an argument, but is not allowed to overwrite the "
    "original, so both are in memory at once.",
    "A training step that is compiled without `donate_argnums`.",
    "Donate the argument if the caller does not need it afterwards: `donate_argnums` in `jax.jit`.",
)
REPEATED_WORK = Code(
    "cost-repeated-work",
    "Devices repeat the same work",
    "A large matmul is not split along every mesh axis, so several devices compute the same "
    "numbers.",
    "A replicated output layer in a model whose other layers are tensor parallel.",
    "Split one of the matmul's dimensions along the mesh axes that it does not use.",
)
UNKNOWN_OP = Code(
    "cost-unknown-op",
    "An op's cost is not known",
    "The op's operands and results are counted, but not its arithmetic or any workspace of its "
    "own, so the figures are lower bounds.",
    "A custom call to a private kernel.",
    "Describe the op with `--rule`, or accept the lower bounds with `--allow cost-unknown-op`.",
)
UNKNOWN_LOOP = Code(
    "cost-unknown-loop",
    "A loop's trip count is unknown",
    "The trip count depends on data. The FLOPs and the time assume the maximum that the loop's "
    "counter allows, or one iteration if it has no constant bound. The memory estimate is not "
    "affected.",
    "A decoder that stops at an end token.",
    "Multiply the loop's figures by the number of iterations that you expect, or export the loop "
    "with a constant bound.",
)
OPEN_SIZE = Code(
    "cost-open-size",
    "A dimension is dynamic",
    "A dimension has no fixed size. It is assumed to be 1, so the figures are lower bounds.",
    "An ONNX model whose inputs are `[batch, sequence]`.",
    "Give it a value with `--size NAME=N`.",
)
LARGEST_BATCH = Code(
    "cost-largest-batch",
    "The largest batch that fits",
    "Every buffer that has the batch dimension is scaled until the peak reaches the device's "
    "capacity.",
    "A batch of 64 takes 20 GiB, of which 4 GiB are weights, so a batch of 304 fits in 80 GiB.",
    "Leave some room, since this is an estimate. `--batch INPUT:AXIS` names another dimension.",
)
