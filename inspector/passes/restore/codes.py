"""The restore pass's findings."""

from inspector.passes.findings import Code

UNEXPECTED_OP = Code(
    "restore-unexpected-op",
    "An op blocks shape inference",
    "A variable's shape is propagated back from its assignment to the `tf.RestoreV2` only "
    "through identity, layout, cast and send/receive ops. Any other op may change the shape, so "
    "propagation stops there.",
    "A restored tensor that is negated or reshaped before it is assigned.",
    "Assign the restored tensor as it is and transform the variable afterwards, or give the "
    "value a shape with `tf.ensure_shape` before it is assigned.",
)
NO_SEND = Code(
    "restore-send-missing",
    "A receive has no matching send",
    "No `tf.DTensorSend` in the module has the key of a `tf.DTensorRecv`, so the source of the "
    "received tensor is unknown.",
    "A dump of one mesh's cluster, without the host's.",
    "Include the cluster that sends it, or correct the key.",
)
CYCLE = Code(
    "restore-send-circle",
    "Sends and receives form a cycle",
    "A received tensor is made from a send of that same tensor, so it never comes from a restore.",
    "A cluster that receives under one key and sends the result under the same key.",
    "Give each transfer a unique key.",
)
NO_SHAPE = Code(
    "restore-variable-unshaped",
    "A variable has no shape",
    "A value of unknown rank is assigned to a variable whose type does not give a rank either.",
    "An assignment of `tensor<*xf32>` to a `tensor<!tf_type.resource>`.",
    "Create the variable with a shape, so that its type reads "
    "`!tf_type.resource<tensor<4x8xf32>>`.",
)
CONFLICT = Code(
    "restore-shape-conflict",
    "A value is assigned to variables of different shapes",
    "One restored value is assigned to two variables whose shapes differ in rank or in a known "
    "size. It cannot match both.",
    "One checkpoint tensor assigned to a `4x8` variable and to an `8` one.",
    "Restore each variable from a checkpoint tensor of its own, or correct one variable's shape.",
)
OVERRULED = Code(
    "restore-type-overruled",
    "A value's declared type differs from its variable's",
    "A value is given the type of the variable that it is assigned to, although the file "
    "declares a different element type or shape for it.",
    "A `tensor<*xf32>` assigned to a `bf16` variable with no cast between them.",
    "Cast the value to the variable's element type, or correct the variable.",
)
UNRANKED = Code(
    "restore-left-unranked",
    "A restored tensor keeps an unknown rank",
    "A result of a `tf.RestoreV2` is never assigned to a variable, so its shape cannot be "
    "inferred.",
    "A checkpoint tensor that is read but never assigned to a variable.",
    "Assign it to a variable, or leave it out of the restore.",
)
