"""The collectives pass's findings."""

from inspector.passes.findings import Code

MALFORMED = Code(
    "collective-malformed",
    "A collective is malformed",
    "An attribute that a collective needs is missing, or has the wrong form.",
    "`source_target_pairs` with three columns, or groups over an axis that the mesh lacks.",
    "Correct the attribute. A compiler would reject this op.",
)
GLOBAL_IDS = Code(
    "collective-global-ids",
    "Global device ids are misused",
    "With `use_global_device_ids`, the ids in the groups are device ids. It requires a channel "
    "id and explicit replica groups.",
    "An all-gather with `use_global_device_ids` and no `channel_handle`.",
    "Give the op a channel id above 0 and list its replica groups, or remove "
    "`use_global_device_ids`.",
)
REPEATED = Code(
    "collective-id-repeated",
    "An id is listed twice",
    "A device may be in at most one replica group. In a collective-permute it may send at most "
    "once and receive at most once.",
    "The groups `[[0, 1], [1, 2]]`, or the pairs `[[0, 1], [2, 1]]`.",
    "List each id once.",
)
OUT_OF_RANGE = Code(
    "collective-id-out-of-range",
    "An id is out of range",
    "A listed id is negative, or is past the last replica, partition or device.",
    "The ring `0 → 1 → 2 → 3 → 0` in a program of 3 replicas.",
    "Build the groups or pairs from the number of devices that the program really has.",
)
LEFT_OUT = Code(
    "collective-id-left-out",
    "An id is missing from the replica groups",
    "Every device runs the op, so each must be in a group. Only a broadcast or a permute may leave "
    "some out.",
    "The groups `[[0, 1], [2, 3]]` in a program of 8 replicas.",
    "List every id, or leave the groups empty to mean one group of all.",
)
UNEVEN = Code(
    "collective-groups-uneven",
    "Replica groups differ in size",
    "The size of a group determines the shape of the result, which must be the same on every "
    "device.",
    "An all-gather over `{{0,1,2},{3}}`.",
    "Make the groups equal in size.",
)
DIMENSION = Code(
    "collective-dimension-missing",
    "A dimension does not exist",
    "A collective gathers, scatters or splits along a dimension that its operand does not have.",
    "`all_gather_dim = 2` on a matrix.",
    "Name one of the operand's dimensions, counting from 0.",
)
INDIVISIBLE = Code(
    "collective-indivisible",
    "A dimension cannot be split evenly",
    "A reduce-scatter or an all-to-all gives each member of a group an equal part of a dimension.",
    "A dimension of 6 scattered over a group of 4.",
    "Pad the dimension to a multiple of the group's size, or split another one.",
)
SPLIT_COUNT = Code(
    "collective-split-count",
    "The split count does not match the group size",
    "An all-to-all sends one part to each member of its group, so the number of parts must equal "
    "the group's size.",
    "`split_count = 2` with groups of 4.",
    "Make the number of parts equal to the size of a group.",
)
REDUCER = Code(
    "collective-reducer",
    "The reducer has the wrong type",
    "A reducer must take two scalars of one type and return a scalar of that type. The type must "
    "be the operand's element type, or a wider one of the same kind.",
    "An all-reduce of `f32` whose reducer adds `i32`.",
    "Write the reducer for the operand's element type.",
)
RESULT = Code(
    "collective-result-mismatch",
    "The result's type is wrong",
    "The declared result type differs from the type inferred from the operand and the group size.",
    "An all-gather of `f32[4,6]` over groups of 4 that declares `f32[8,6]`.",
    "Declare the inferred type, or correct the groups.",
)
NO_COUNTS = Code(
    "collective-counts-unknown",
    "The device counts are unknown",
    "Neither the module nor an option says how many replicas and partitions there are, so groups "
    "cannot be expanded and the checks that need them were not made.",
    "A module without `mhlo.num_replicas` and `mhlo.num_partitions`.",
    "Give --replicas N or --partitions N, or both. If you give only one, the other defaults to 1.",
)
NOT_UNDERSTOOD = Code(
    "collective-not-understood",
    "A collective is not understood",
    "An op moves data between devices in a way that the pass has no rules for.",
    "Shardy's `sdy.all_gather`, or groups that the dump has elided.",
    "Check the module once it is lowered to StableHLO or HLO, and dumped in full.",
)
