"""The collectives pass: which devices take part in each collective, and do its shapes fit them?

`verifier` parses each op's `replica_groups`, checks their `constraints`, expands them on the
`process_grid`, and runs `shape_inference`.
"""

from inspector.passes.job import Option
from inspector.passes.registry import Pass

REPLICAS = Option(
    "replicas", "integer", "The number of replicas, instead of the module's.", "Replicas", "N"
)
PARTITIONS = Option(
    "partitions", "integer", "The number of partitions, instead of the module's.", "Partitions", "N"
)

PASS = Pass(
    "collectives",
    "Which devices take part in each collective, and are its shapes consistent?",
    3,
    (REPLICAS, PARTITIONS),
)
