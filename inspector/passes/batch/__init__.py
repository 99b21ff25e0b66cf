"""The batch pass: does row i of every output depend on row i of the batched inputs alone?

It is a dataflow analysis over the `facts`. `start` chooses the batched inputs, `forward` propagates
the batch axis to the outputs, `backward` checks that each unbatched operand is uniform along it and
finds the root causes of faults, and `diagnostics` writes the findings. `analysis` runs the stages,
and `interface` offers them to `rewrite`. On request, `against` compares the graph with another
export, and `verification` runs it.

The invariant. If a value has a `BatchAxis` and no fault lies before it, then each of its rows is
one function of the same row of the batched inputs and of the unbatched inputs. That function is
the same for every row and, in a graph that can be resized, at every batch size. A value whose fact
is None depends on neither the rows nor their number. A transfer function that cannot show this
records a fault, and a graph is accepted only if no fault reaches an output.

The exceptions, of which there are no others:

- Row numbers, rows that are sorted or listed, and the row that a loop has reached all show a row's
  place. `backward.containment` drops their faults only where no output can see that place.
- The offset of a flattened lookup is assumed to stay within its row if the inputs decide its range.
  The finding `batch-index-assumed` says so. Integers of 32 bits or more are taken not to overflow.
- A literal is taken at its word, though an exporter may have computed it from the batch size. In a
  graph whose batch is fixed at 1, a reshape is followed by position, and a finding says so.
- The user's rules, pins and waivers are believed.
- Arithmetic is taken to be exact: a kernel may round differently at another batch size.
"""

from inspector.passes.job import Option
from inspector.passes.registry import Pass

BATCH = Option(
    "batch",
    "texts",
    "An input that has the batch, by position or name, and its axis. Repeatable. "
    "Without it, the batched inputs are inferred.",
    metavar="INPUT:AXIS",
)
POLICY = Option(
    "policy",
    "choice",
    "`sound` says whether batching gives correct results. `neuron` says what AWS Neuron's "
    "compiler decides.",
    label="Policy",
    choices=("sound", "neuron"),
)

VERIFY = Option(
    "verify",
    "flag",
    "Also run the graph on ONNX Runtime or XLA, to test whether a row's result changes with the "
    "rest of the batch.",
    label="Verify",
    runs_graph=True,
)
INPUTS = Option(
    "inputs",
    "file",
    "Real inputs for --verify, by name. The others are generated.",
    metavar="FILE.npz",
)
TIME_LIMIT = Option(
    "time-limit", "integer", "How long --verify may take.", metavar="SECONDS", default=120
)
AGAINST = Option(
    "against",
    "file",
    "The same model exported at another batch size, to find where the size is used as a number.",
    label="Against",
    metavar="FILE",
)

PASS = Pass(
    "batch",
    "Can this graph be batched dynamically, and if not, why?",
    1,
    (BATCH, POLICY, AGAINST, VERIFY, INPUTS, TIME_LIMIT),
)
