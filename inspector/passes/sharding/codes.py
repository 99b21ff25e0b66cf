"""The sharding pass's findings, and its reasons for rejecting a propagation."""

from inspector.passes.findings import Code

INVALID = Code(
    "sharding-invalid",
    "An annotation is invalid",
    "A sharding or a mesh is malformed, or does not fit its value or the module's devices.",
    "`{devices=[2,4]<=[8]}` on a value of rank 3, or one mesh axis on two dimensions.",
    "Correct the annotation. A compiler would reject it.",
)
RESHARD = Code(
    "sharding-reshard",
    "Two shardings conflict",
    "An op needs a value with a different sharding than it has, so the compiler inserts a "
    "collective to reshard it.",
    "A matmul whose batch and whose weight's columns are both split over `data`.",
    "Change one of the two annotations, unless the collective is intended.",
)
COSTLY = Code(
    "sharding-costly-annotation",
    "One annotation causes several reshards",
    "One annotation's sharding propagates and conflicts with others in two or more places.",
    "One layer's weight split over `data`, which the activations need for the batch.",
    "Check this annotation first: compare it with those of similar values.",
)
INPUTS_GATHERED = Code(
    "sharding-inputs-gathered",
    "Sharded inputs are all-gathered before use",
    "Several inputs are sharded over a mesh axis that their matmuls need for another dimension, "
    "so each is all-gathered just before it is used. Under FSDP this is expected, and is only a "
    "note.",
    "FSDP: the weights and the batch are both split over `data`.",
    "Nothing, if the memory saved is worth it. Otherwise do not shard these inputs over that axis.",
)
TRANSPOSED = Code(
    "sharding-spec-transposed",
    "A PartitionSpec is transposed",
    "A weight has its tensor-parallel axis on the wrong dimension, compared with the weights "
    "that share its features. Swapping two entries of its PartitionSpec reduces the traffic.",
    'An MLP whose up and down projections are both `P("fsdp", "tensor")`.',
    "Swap the two entries of the spec.",
)
ODD_SPEC = Code(
    "sharding-spec-odd",
    "One layer is sharded differently from the others",
    "A parameter is sharded differently from the same parameter in most other layers, and using "
    "their PartitionSpec reduces the traffic.",
    "A rule for `layers_1` that also matches `layers_10`.",
    "Give it the spec of the other layers.",
)
STRAY_STATE = Code(
    "sharding-optimizer-state",
    "Optimizer state is not sharded like its parameters",
    "Optimizer state is replicated over an axis that its parameter is sharded over, so it takes "
    "more memory and each update is resharded. State that is sharded further than its parameter, "
    "as in ZeRO, is not reported.",
    "Adam's moments left replicated under FSDP.",
    "Give the state the shardings of its parameters.",
)
LAYERS_SPLIT = Code(
    "sharding-layer-axis",
    "Stacked parameters are sharded along the layer dimension",
    "Stacked parameters are split along the dimension that a loop over layers steps through, so "
    "each layer must be fetched from the devices that hold it.",
    '`P("fsdp")`, written for one layer\'s kernel, on the kernels of a scan.',
    "Begin the spec with `None`, and split a dimension within the layer.",
)
CACHE_SPLIT = Code(
    "sharding-cache-split",
    "A cache is sharded on the wrong dimension",
    "An input that the program updates in place is sharded differently from the entries that are "
    "written into it, and sharding it like them reduces the traffic.",
    "A key-value cache split by position, where the projections are split by head.",
    "Split the cache's batch like the inputs, and its heads like the projections.",
)
BATCH_SPLIT_LOST = Code(
    "batch-split-lost",
    "Activations are no longer sharded by batch",
    "The inputs are sharded by batch but the activations are not, so each device works on the "
    "whole batch, and devices exchange activations instead of weights.",
    "FSDP without constraints: the embedding table's feature sharding propagates to the "
    "activations.",
    "Constrain the first activation that lacks the split, with `with_sharding_constraint`.",
)
REMATERIALIZATION = Code(
    "sharding-full-rematerialization",
    "XLA replicates a value and splits it again",
    "XLA cannot reshard directly between two shardings, or cannot partition an op, so it gathers "
    'the whole value on every device. Its log calls the first case an "involuntary full '
    'rematerialization". This is only a note unless it accounts for at least a quarter of the '
    "plan's traffic and at least 64 MiB.",
    "An embedding looked up in a table that is split both ways, for a batch that is split too.",
    "Constrain the value to an intermediate sharding, or change one of the two.",
)
MINOR = Code(
    "sharding-minor-reshards",
    "Small reshards outside the plan",
    "These reshards are not part of the parallelism plan, but each is under 1% of the traffic "
    "and small compared with the plan's own collectives. This is only a note.",
    "The gradients of a few biases, computed sharded but stored replicated.",
    "Nothing, unless the step is bound by the latency of its collectives.",
)
ONE_SIDED = Code(
    "sharding-one-sided-sum",
    "Only one operand is sharded on the contracting dimension",
    "One operand is sharded along the contracting dimension. The other is replicated and is "
    "sliced to match, and the partial results are all-reduced.",
    "`x @ w` with `x` as `[-, model]` and `w` annotated as replicated.",
    "Shard the other operand in the same way, which saves memory, or shard neither.",
)
REDUCTION = Code(
    "sharding-all-reduce",
    "Partial results are combined",
    "An op reduces or gathers along a sharded dimension, so each device has only a partial "
    "result until an all-reduce. Tensor and data parallelism both rely on this, so it is listed "
    "but is not a finding.",
    "The second matmul of a Megatron MLP, or the gradient of a replicated weight.",
    "Nothing, if the sharding is intended.",
)
HALO = Code(
    "sharding-halo",
    "Neighbouring devices exchange halos",
    "An op reads or shifts data across tile boundaries, so each device sends the edge of its "
    "tile to its neighbours (a halo exchange). It is listed but is not a finding.",
    "A 3x3 convolution of an image that is split by height.",
    "Nothing, if the sharding is intended. Otherwise shard a dimension that the op does not read "
    "across.",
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
    "A dimension is not divisible by its number of shards, so the last tiles are padded or empty.",
    "A vocabulary of 50,257 split over 8 devices.",
    "Round the size up to a multiple of the number of shards, or split another dimension.",
)
UNKNOWN_OP = Code(
    "sharding-op-unknown",
    "An op has no sharding rule",
    "A sharded value reaches an op that is not understood, so nothing is propagated through it "
    "and its communication is not predicted.",
    "A custom call to your own kernel.",
    "Describe the op with --rule.",
)
UNKNOWN_DEVICES = Code(
    "sharding-devices-unknown",
    "The number of devices is unknown",
    "The module places values on single devices, but does not specify how many devices there are.",
    "A module whose only annotations are `{replicated}` and `{maximal device=1}`.",
    "Give the number with --devices, or a mesh with --mesh.",
)

CLOSED = Code(
    "sharding-dimension-closed",
    "The dimension is closed",
    "A mesh axis could not propagate to a dimension, because its annotation allows no more axes.",
    'A result annotated `[{}, {"model"}]`, when `data` would propagate to its rows.',
    "Add the axis to the annotation, or leave the dimension open with `?`.",
)
AXIS_TAKEN = Code(
    "sharding-axis-taken",
    "The mesh axis is already in use",
    "A mesh axis could not propagate to a value, because the value uses it on another dimension "
    "or lists it as replicated.",
    "`data` propagates to both non-contracting dimensions of a matmul. The larger operand wins.",
    "Give one of the two dimensions another axis.",
)
DISAGREEMENT = Code(
    "sharding-axes-disagree",
    "The mesh axes conflict",
    "An op's operands or results shard the same dimension over different mesh axes, so neither "
    "axis propagates.",
    "`a + b` with the rows of `a` over `data` and those of `b` over `model`.",
    "Shard both in the same way, or give one annotation an earlier priority.",
)
INDIVISIBLE = Code(
    "sharding-does-not-divide",
    "The mesh axis does not divide the dimension",
    "A mesh axis could not propagate, because it does not divide the dimension or because the "
    "tiles would not be contiguous blocks of it.",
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
