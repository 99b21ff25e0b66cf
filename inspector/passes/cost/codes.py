"""The cost pass's findings."""

from inspector.passes.findings import Code

OUT_OF_MEMORY = Code(
    "cost-out-of-memory",
    "The program does not fit",
    "At its peak, one device needs more memory than the hardware has. The arguments and the "
    "outputs are exact, and the temporaries are an estimate.",
    "Training 8 billion parameters with Adam, all replicated, on devices of 80 GiB.",
    "Split the parameters and the optimizer's state across devices, rematerialise activations, or "
    "take a smaller batch.",
)
NEARLY_FULL = Code(
    "cost-nearly-full",
    "The program barely fits",
    "The peak is so near the device's capacity that the estimate's error, or what the runtime "
    "keeps for itself, may decide.",
    "A peak of 76 GiB on a device of 80 GiB.",
    "Compile it before you rely on it. JAX takes only 75% of a GPU's memory unless "
    "`XLA_PYTHON_CLIENT_MEM_FRACTION` gives it more.",
)
NOT_DONATED = Code(
    "cost-not-donated",
    "A large argument is not donated",
    "The program returns a new version of an argument, but may not overwrite the old one, so both "
    "are in memory.",
    "A training step that is compiled without `donate_argnums`.",
    "Donate the argument if the caller does not need it afterwards: `donate_argnums` in `jax.jit`.",
)
REPEATED_WORK = Code(
    "cost-repeated-work",
    "Devices repeat the same work",
    "A large matrix product is not split along every mesh axis, so several devices compute the "
    "same numbers.",
    "A replicated output layer in a model whose other layers are tensor parallel.",
    "Split one of the product's dimensions along the mesh axes that it leaves unused.",
)
UNKNOWN_OP = Code(
    "cost-unknown-op",
    "An op's cost is not known",
    "The op's operands and results are counted, but not its arithmetic or any workspace of its "
    "own, so the figures are lower bounds.",
    "A custom call to a private kernel.",
    "Describe its loops with `--rule`, or accept the gap with `--allow cost-unknown-op`.",
)
UNKNOWN_LOOP = Code(
    "cost-unknown-loop",
    "A loop's length is not known",
    "The number of steps depends on data. The operations and the time count the most steps that "
    "the loop's counter allows, or one step if it has no constant bound. Memory is not affected.",
    "A decoder that stops at an end token.",
    "Scale the loop's figures by the steps that you expect, or lower it with a constant bound.",
)
OPEN_SIZE = Code(
    "cost-open-size",
    "A size is open",
    "A dimension has no fixed size. It counts as 1, so the figures are lower bounds.",
    "An ONNX model whose inputs are `[batch, sequence]`.",
    "Give it a value with `--size NAME=N`.",
)
LARGEST_BATCH = Code(
    "cost-largest-batch",
    "The largest batch that fits",
    "Every buffer that has the batch dimension is scaled until the peak meets the capacity.",
    "A batch of 64 takes 20 GiB, of which 4 GiB are weights, so 304 fit in 80 GiB.",
    "Leave some room, since this is an estimate. `--batch INPUT:AXIS` names another dimension.",
)
