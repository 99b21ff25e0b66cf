"""The kinds of the ops of dialects other than StableHLO, MHLO and CHLO.

Of TensorFlow's, only constants and control flow are here: see `tensorflow.py` for the rest.
"""

from __future__ import annotations

_OPCODES = {
    "call": """
        func.call util.call sdy.named_computation tf.PartitionedCall tf.StatefulPartitionedCall
        tf.LegacyCall tf_device.cluster tf_device.cluster_func tf_device.launch
        tf_device.launch_func tf_executor.graph tf_executor.island
    """,
    "conditional": "tf.Case tf.CaseRegion tf.If tf.IfRegion",
    "constant": "arith.constant sdy.constant tf.Const util.unfoldable_constant",
    "convert": "arith.index_cast",
    "copy": "tensor.cast",
    "manual_computation": "sdy.manual_computation",
    "shape_of": "shape.shape_of",
    # Shardy's collectives are on whole tensors: they change where a value is, not what it is.
    "sharding_constraint": """
        sdy.sharding_constraint sdy.reshard sdy.propagation_barrier sdy.data_flow_edge
        sdy.all_gather sdy.all_reduce sdy.all_slice sdy.all_to_all sdy.collective_permute
        sdy.reduce_scatter sdy.replicated_to_unreduced sdy.sharded_to_unreduced
    """,
    "sharding_group": "sdy.sharding_group",
    "while": "tf.While tf.WhileRegion",
}
KINDS = {opcode: kind for kind, opcodes in _OPCODES.items() for opcode in opcodes.split()}
