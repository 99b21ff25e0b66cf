"""The findings of Neuron's policy."""

from inspector.passes.findings import Code

NO_SEED = Code(
    "neuron-no-seed",
    "Nothing starts Neuron's search",
    "Neuron propagates the batch axis from a seed: a convolution, a window, a batch norm or "
    "certain dots. With none of them it finds no batch axis at all.",
    "A graph of elementwise ops, or a rank-3 by rank-2 dot.",
    "Add an op that is a seed, such as a 1x1 pooling, or use dots of rank 2.",
)
NO_RULE = Code(
    "neuron-no-rule",
    "Neuron has no rule for an op",
    "Neuron carries the batch axis through a short list of opcodes, and stops at any other.",
    "`gather`, `sort`, `sine`, `or`, or a `call`.",
    "Write the op with opcodes that Neuron knows, or move it out of the compiled graph.",
)
CONDITION = Code(
    "neuron-condition-failed",
    "An op fails Neuron's condition",
    "Neuron has a rule for the opcode, but only where the op leaves dimension 0 as it is.",
    "A reshape that merges the batch with another dimension.",
    "Keep the batch alone on dimension 0 throughout.",
)
NOT_LINKED = Code(
    "neuron-operand-not-linked",
    "Neuron does not link an operand",
    "Neuron's rule links the op's result with only some operands. Every input must get the axis, "
    "so one that is used only in another place rejects the graph.",
    "Weights passed as inputs, or an input used only as an exponent.",
    "Freeze weights and scalars into constants before compiling.",
)
UNCONNECTED = Code(
    "neuron-unconnected",
    "Neuron never reaches part of the graph",
    "Neuron propagates the batch axis only from the last seed, so inputs and outputs that are "
    "not connected to it get no axis.",
    "Two separate networks in one graph, or an unused input.",
    "Compile the parts separately, and remove unused inputs.",
)
CRASH = Code(
    "neuron-crash",
    "Neuron raises an exception",
    "Neuron's search for the batch axis fails with an exception rather than a decision.",
    "An 8-bit float output, or a `clamp` with scalar bounds at the start of the graph.",
    "Rewrite the op that is named.",
)
SEEDS_APART = Code(
    "neuron-seeds-apart",
    "Seeds never meet",
    "A seed is not linked to the last one, and Neuron propagates only from the last. It keeps "
    "dimension 0 itself, but passes it to nothing, and Neuron never checks that the two mean the "
    "same batch.",
    "A second network, or a dot between two weights.",
    "Nothing, if Neuron accepts the graph and the second opinion agrees.",
)
SEED_DISAGREES = Code(
    "neuron-seed-disagrees",
    "A seed's dimension 0 is not the batch",
    "Neuron assumes that dimension 0 of every seed is the batch, without checking.",
    "`w @ x.T`, or a product of two weights.",
    "Keep the batch on dimension 0, and fold products of weights into constants.",
)
WRONGLY_ACCEPTED = Code(
    "neuron-wrongly-accepts",
    "Neuron's results will be wrong",
    "Neuron accepts the graph, but its rows are not independent, or not on the axis it thinks.",
    "Subtracting the batch's mean: one linked route from input to output is enough for Neuron.",
    "Fix the error, or turn dynamic batching off for this model.",
)
WRONGLY_REJECTED = Code(
    "neuron-wrongly-rejects",
    "The graph is in fact batchable",
    "Neuron rejects the graph, though every row of its outputs depends on that row alone.",
    "An embedding lookup, since Neuron has no rule for `gather`.",
    "Rewrite the op at which Neuron stops; the model's meaning need not change.",
)
NOT_HLO = Code(
    "neuron-needs-hlo",
    "Neuron's policy needs HLO",
    "Neuron's decision depends on HLO's opcodes and their order, which other formats do not fix.",
    "`--policy neuron` on StableHLO.",
    "Export HLO. In JAX: `jax.jit(f).lower(*args).as_text('hlo', debug_info=True)`. "
    "In TensorFlow: "
    "`tf.function(f, jit_compile=True).experimental_get_compiler_ir(*args)('hlo')`. "
    "Or open the HLO proto that Neuron leaves in its compiler's working directory.",
)
