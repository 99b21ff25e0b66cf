"""The batch pass's findings."""

from inspector.passes.findings import Code

REDUCED = Code(
    "batch-axis-reduced",
    "The batch is reduced",
    "An op sums, or otherwise combines, the rows of the batch. Whatever reads its result depends "
    "on the other requests that happened to be in the same batch.",
    "`x - x.mean(axis=0)`, or a batch norm left in training mode.",
    "Check the `axis` argument; export in inference mode; or reduce outside the graph.",
)
MIXED = Code(
    "batch-rows-mixed",
    "Rows of the batch are mixed",
    "An op that keeps the batch axis moves data along it, so one row's result holds another's.",
    "A sort, cumulative sum, reversal, window or FFT along the batch axis.",
    "Check the `axis` argument.",
)
PICKED = Code(
    "batch-rows-picked",
    "The batch axis is sliced, padded or indexed",
    "An op slices, pads, concatenates or indexes the batch axis, so a row's result depends on "
    "its position in the batch.",
    "`x[1:] - x[:-1]`, or learned rows concatenated on axis 0.",
    "Check the axis, or do this outside the graph.",
)
CONFLICT = Code(
    "batch-axis-conflict",
    "The operands' batch axes do not line up",
    "An op's operands have the batch on axes that do not line up, so it pairs different rows.",
    "`x @ x.T`, or `x + y` where `y` was transposed.",
    "Put the batch on matching axes, or compare the rows outside the graph.",
)
CUT = Code(
    "batch-axis-cut",
    "A reshape splits the batch axis",
    "No single axis of a reshape's result holds the whole batch, so data from different rows "
    "ends up in one row.",
    "`[6,4]` reshaped to `[4,6]` where a transpose was meant.",
    "Transpose first, or reshape to a shape that keeps the batch as one factor.",
)
HARDCODED_BATCH = Code(
    "batch-size-built-in",
    "The batch size is hard-coded",
    "A value that does not come from the batched inputs differs from row to row, or holds the "
    "batch size. The graph is then right for one batch size and one order of rows only.",
    "A constant with one weight per row, random noise, or ONNX's `Reshape` to `[8, 512]`.",
    "Make it a batched input, or the same for every row. In a shape, write `-1` for the batch.",
)
CONTROL = Code(
    "batch-controls-flow",
    "Control flow depends on the rows",
    "A branch or a loop is taken by the whole batch at once, but is decided by its rows; or a "
    "loop takes one step per row.",
    "`lax.cond(x.mean() > 0, ...)`, or `lax.scan` over a batch-major input.",
    "Choose per row with a select, loop a fixed number of times, or scan over another axis.",
)
NO_RULE = Code(
    "batch-op-unknown",
    "An op has no batching rule",
    "The batch reaches an op that has no rule, so the values downstream of it are unknown.",
    "A custom call to a private kernel.",
    "Describe the op with `--rule 'NAME: b i, i j -> b j'`.",
)
INTERLEAVED = Code(
    "batch-output-interleaved",
    "An output's rows are interleaved",
    "The rows are independent, but an output has the batch as a minor part of a merged axis. One "
    "request's results are then not contiguous, so a server cannot split the output into "
    "requests.",
    "Returning `[heads * batch, seq]`.",
    "Reshape the output so that the batch is an axis of its own.",
)
GUESSED = Code(
    "batch-axis-guessed",
    "The batch axis was guessed",
    "The file does not show which axis is the batch: a reshape hides a batch of size 1, or an "
    "input's first axis could be either time or the batch.",
    "`[1,8]` reshaped to `[1,1,8]`.",
    "Name the axis with `--batch`; or export at a larger size too, and give that to `--against`.",
)
DECLARED = Code(
    "batch-size-declared",
    "The inputs declare a fixed batch size",
    "Every op works at any batch size, but a runtime refuses inputs of any size other than the "
    "one that the file declares.",
    "An ONNX model exported without dynamic axes, whose input is `[1,3,224,224]`.",
    "Make the axis dynamic with `graph-inspector rebatch FILE --size batch -o OUT`.",
)
ASSUMED = Code(
    "batch-index-assumed",
    "An index is assumed to stay within its row",
    "A lookup flattens the batch and adds each row's start to an index. That keeps the rows "
    "independent only while the index is within the row, which depends on what the inputs hold.",
    "`h[arange(B), lengths - 1]` as TorchScript exports it: a length of 0 reads the row before.",
    "Clamp the index, or take it modulo the row's length; or use `gather` or `take_along_axis` "
    "on that axis, which cannot leave the row.",
)
NO_BATCH = Code(
    "batch-not-found",
    "No batch axis was found",
    "No input has an axis that could be the batch, or no output depends on one that does.",
    "A graph whose inputs are all scalars.",
    "Name the batched inputs with `--batch INPUT:AXIS`.",
)
OFF_AXIS = Code(
    "batch-output-axis",
    "An output's batch is not on axis 0",
    "The rows are independent, but servers split every output along its first axis.",
    "A recurrent layer that returns `[time, batch, features]`.",
    "Transpose the output so that the batch comes first, unless your server is told the axis.",
)
OUTPUT_UNBATCHED = Code(
    "batch-output-unbatched",
    "An output has no batch axis",
    "An output does not depend on the batched inputs, though others do. A server that splits it "
    "fails, or gives each request a piece of it.",
    "Returning a table of anchors beside the boxes.",
    "Leave it out of the outputs, or repeat it once for each row.",
)
OUTPUT_DECLARED = Code(
    "batch-output-declared",
    "An output declares a fixed batch size",
    "The inputs' batch is dynamic and the ops support that, but an output's declared shape is "
    "static.",
    "An ONNX export whose `dynamic_axes` names the inputs alone.",
    "Export the model with the output's batch axis dynamic too.",
)
RECORDED = Code(
    "batch-shape-on-record",
    "A recorded shape contradicts the ops",
    "A shape that the file records is not the one that the op gives. Viewers show the recorded "
    "one, and a runtime may allocate memory from it.",
    "A model whose inputs were made dynamic by editing, with `value_info` left as it was.",
    "Export the model again, or clear the recorded shapes and run shape inference.",
)
ONE_ROW = Code(
    "batch-of-one",
    "A batch size of 1 can hide errors",
    "Every shape in the file is a literal, and the batch size is 1. Code that works only for one "
    "row then looks the same as code that works for any number.",
    "`concat([x, zeros([1, 2])], axis=1)`, which fails on three rows.",
    "Export the same model at a batch of 3 too, and give that file to `--against`.",
)
SIZE_AS_NUMBER = Code(
    "batch-size-as-number",
    "The batch size is used as a number",
    "A constant, a bound or a loop's count differs between two exports that differ only in their "
    "batch size, and an output depends on it.",
    "`x / len(x)`, which is exported as `x / 4` at a batch of 4.",
    "Use the size of the axis that was meant, such as `x.shape[1]`; or apply the batch size "
    "outside the graph.",
)
EXPORTS_DIFFER = Code(
    "batch-exports-differ",
    "The two exports differ in more than the batch size",
    "The file given to `--against` has other weights or other ops, so comparing the two shows less "
    "than it could.",
    "A model that is initialised at random before each export.",
    "Export one instance of the model twice, changing only the batch size.",
)
WITNESS = Code(
    "batch-run-mixes-rows",
    "Running shows that rows depend on each other",
    "With `--verify`, a row's result changed with the other rows, with its position or with the "
    "batch size.",
    "A kernel that was given a `--rule`, and that sums over the batch after all.",
    "Look at the first value to differ: that op, or one inside it, is at fault.",
)
RUN_FAILS = Code(
    "batch-run-fails",
    "The graph fails at another batch size",
    "With `--verify`, the runtime ran the rows separately, but failed on them as one batch.",
    "A fused op that takes only the batch size that it was traced at.",
    "Export the model with a dynamic batch axis.",
)
NO_WITNESS = Code(
    "batch-run-disagrees",
    "Running the graph found no error",
    "The analysis rejects the graph, but with `--verify` no row's result depended on another's. "
    "Either the inputs did not trigger the error, or the analysis is too conservative.",
    "A branch on the largest value in the batch, which no generated input is large enough to take.",
    "Try real inputs with `--inputs`, or accept the finding with `--allow`.",
)
NOT_RUN = Code(
    "batch-not-run",
    "The graph was not run",
    "`--verify` could not run the graph, so the verdict is that of the analysis alone.",
    "The runtime is not installed, the weights are missing, or an input needs real data.",
    "Remove the cause that the finding names.",
)
