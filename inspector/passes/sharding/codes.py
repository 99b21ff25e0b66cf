"""The sharding pass's findings, and its reasons for rejecting a propagation."""

from inspector.passes.findings import Code

INVALID = Code(
    "sharding-invalid",
    "An annotation is invalid",
    "A sharding or a mesh is malformed, or does not fit its value or the module's devices.",
    "`{devices=[2,4]<=[8]}` on a value of rank 3, or one mesh axis on two dimensions.",
    "Correct the annotation. A compiler would refuse it.",
)
RESHARD = Code(
    "sharding-reshard",
    "Two layouts collide",
    "An op needs a value in another layout than it has, so the compiler adds a collective.",
    "A matmul whose batch and whose weight's columns are both split over `data`.",
    "Change one of the two annotations, unless the collective is meant.",
)
COSTLY = Code(
    "sharding-costly-annotation",
    "One annotation is costly",
    "The layout of one annotation spreads and collides with others in two or more places.",
    "One layer's weight split over `data`, which the activations need for the batch.",
    "Check this annotation first: compare it with those of similar values.",
)
INPUTS_GATHERED = Code(
    "sharding-inputs-gathered",
    "Split inputs are gathered for use",
    "Several inputs are split over an axis that the products which read them need for another "
    "dimension, so each is gathered just before its use. It is a note where the plan is FSDP.",
    "FSDP: the weights and the batch are both split over `data`.",
    "Nothing, if the memory saved is worth it. Otherwise keep these inputs off that axis.",
)
TRANSPOSED = Code(
    "sharding-spec-transposed",
    "A spec is transposed",
    "A matrix has its tensor-parallel axis on other features than the matrices that share them, "
    "and swapping two dimensions of its spec lowers the traffic.",
    'An MLP whose up and down projections are both `P("fsdp", "tensor")`.',
    "Swap the two entries of the spec.",
)
ODD_SPEC = Code(
    "sharding-spec-odd",
    "One layer is split unlike the rest",
    "A parameter is split unlike its namesakes in most layers, whose spec lowers the traffic.",
    "A rule for `layers_1` that also matches `layers_10`.",
    "Give it the spec of the other layers.",
)
STRAY_STATE = Code(
    "sharding-optimizer-state",
    "Optimizer state does not follow its parameters",
    "Optimizer state lacks a split that its parameter has, so it takes more memory and each update "
    "is resharded. State that is split further than its parameter, as in ZeRO, is in order.",
    "Adam's moments left replicated under FSDP.",
    "Give the state the shardings of its parameters.",
)
LAYERS_SPLIT = Code(
    "sharding-layer-axis",
    "The stack of layers is split",
    "Stacked parameters are split along the dimension that a loop over layers steps through, so "
    "each layer must be fetched from the devices that hold it.",
    '`P("fsdp")`, written for one layer\'s kernel, on the kernels of a scan.',
    "Begin the spec with `None`, and split a dimension within the layer.",
)
CACHE_SPLIT = Code(
    "sharding-cache-split",
    "A cache is split on the wrong dimension",
    "An input that the program updates in place is not split like the entries that are written "
    "into it, and splitting it like them lowers the traffic.",
    "A key-value cache split by position, where the projections are split by head.",
    "Split the cache's batch like the inputs, and its heads like the projections.",
)
BATCH_SPLIT_LOST = Code(
    "batch-split-lost",
    "Activations lose the batch split",
    "The inputs are split by batch, but activations are not, so devices work on the whole batch "
    "and exchange activations instead of weights.",
    "FSDP without constraints: the embedding table passes its split of the features on.",
    "Constrain the first activation that lacks the split, with `with_sharding_constraint`.",
)
REMATERIALIZATION = Code(
    "sharding-full-rematerialization",
    "XLA replicates a value and splits it again",
    "XLA has no direct route between two layouts, or cannot split an op, so it gathers the whole "
    'value. Its log calls the first an "involuntary full rematerialization". It is a note unless '
    "it makes a quarter of a plan's traffic, and 64 MiB.",
    "An embedding looked up in a table that is split both ways, for a batch that is split too.",
    "Constrain the value to a layout between the two, or change one of them.",
)
MINOR = Code(
    "sharding-minor-reshards",
    "Small reshards outside the plan",
    "Reshards that the plan does not call for, but that are each under 1% of the traffic and small "
    "beside its other collectives. It is a note.",
    "The gradients of a few biases, made in pieces and stored whole.",
    "Nothing, unless the step is bound by the latency of its collectives.",
)
ONE_SIDED = Code(
    "sharding-one-sided-sum",
    "Only one operand splits a contraction",
    "One operand is split along the dimension that is summed over. The other is stored whole and "
    "sliced to match, and the partial results are all-reduced.",
    "`x @ w` with `x` as `[-, model]` and `w` annotated as replicated.",
    "Split the other operand alike, which saves its memory, or split neither.",
)
REDUCTION = Code(
    "sharding-all-reduce",
    "Partial results are combined",
    "An op reduces or looks up along a split dimension, so each device has only part of the "
    "answer until an all-reduce. Model and data parallelism both count on this, so it is "
    "listed but is no finding.",
    "The second matmul of a Megatron MLP, or the gradient of a replicated weight.",
    "Nothing, if the split is meant.",
)
HALO = Code(
    "sharding-halo",
    "Neighbours exchange edges",
    "An op reads or shifts across the borders of tiles, so devices send their neighbours a part. "
    "It is listed, but is no finding.",
    "A 3x3 convolution of an image that is split by height.",
    "Nothing, if the split is meant. Otherwise split a dimension that the op leaves alone.",
)
REPLICATED = Code(
    "sharding-large-replicated",
    "A large value is replicated",
    "No sharding reaches a value of 64 MiB or more, so every device holds all of it.",
    "An embedding table that was left out of the annotations.",
    "Split one of its dimensions, if memory is short.",
)
PADDED = Code(
    "sharding-padded",
    "An uneven split is padded",
    "A dimension does not divide into its pieces, so the last tiles are padded or empty.",
    "A vocabulary of 50,257 split over 8 devices.",
    "Round the size up to a multiple of the pieces, or split another dimension.",
)
UNKNOWN_OP = Code(
    "sharding-op-unknown",
    "An op has no rule",
    "A split value meets an op that is not understood, so nothing is propagated through it and "
    "its communication is not predicted.",
    "A custom call to your own kernel.",
    "Describe the op with --rule.",
)
UNKNOWN_DEVICES = Code(
    "sharding-devices-unknown",
    "The number of devices is unknown",
    "The module puts values on single devices, but nothing in it says how many there are.",
    "A module whose only annotations are `{replicated}` and `{maximal device=1}`.",
    "Give the number with --devices, or a mesh with --mesh.",
)

CLOSED = Code(
    "sharding-dimension-closed",
    "The dimension is closed",
    "A mesh axis was offered to a dimension whose annotation allows no more axes.",
    'A result annotated `[{}, {"model"}]`, offered `data` for its rows.',
    "Add the axis to the annotation, or leave the dimension open with `?`.",
)
AXIS_TAKEN = Code(
    "sharding-axis-taken",
    "The axis is used elsewhere",
    "A mesh axis was offered to a value that uses it on another dimension, or that lists it as "
    "replicated.",
    "Both free dimensions of a matmul want `data`. The larger operand wins.",
    "Give one of the two dimensions another axis.",
)
DISAGREEMENT = Code(
    "sharding-axes-disagree",
    "The axes disagree",
    "An op's values split one dimension over different mesh axes, so none of them spreads.",
    "`a + b` with the rows of `a` over `data` and those of `b` over `model`.",
    "Split both alike, or give one annotation an earlier priority.",
)
INDIVISIBLE = Code(
    "sharding-does-not-divide",
    "The axis does not fit",
    "A mesh axis does not divide the dimension that it was offered to, or the tiles would not be "
    "whole blocks of it.",
    "Reshaping `[8, 16]`, split by columns, to `[128]`.",
    "Split the major dimension, or reshape so that the split dimension survives.",
)
OTHER_MESH = Code(
    "sharding-meshes-differ",
    "The meshes differ",
    "An op's values are on different meshes, and nothing is propagated between meshes.",
    "Two meshes with the same axes but different `device_ids`.",
    "Use one mesh for both.",
)
