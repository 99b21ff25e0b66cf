"""The sharding pass: which device holds which tile of every value, and what must move.

A `ShardingAnalysis` takes the `annotations` through `propagation` and then `partitioning`.
`explanation` makes findings and exhibits of it, which `result` hands to the views.
"""

from inspector.files.bundled import hardware_names
from inspector.passes.job import Option
from inspector.passes.registry import Pass

DECLARED = Option(
    "declared", "flag", "Show only what the file annotates, without propagation.", "Declared only"
)
DEVICES = Option(
    "devices", "integer", "The number of devices, if the file does not specify it.", metavar="N"
)
MESH = Option(
    "mesh",
    "text",
    "Resize the file's mesh, name the axes of its device grids, or supply a mesh for pins.",
    "Mesh",
    metavar="'data=2,model=4'",
)
HARDWARE = Option(
    "hardware",
    "text",
    f"The hardware to estimate memory and time for: {', '.join(hardware_names())}, or a TOML file.",
    "Hardware",
    metavar="NAME_OR_FILE",
    suggestions=hardware_names(),
)
COMPILED = Option(
    "compiled",
    "file",
    "The module that XLA compiled from this one, to show its traffic beside the prediction.",
    "Compiled",
    metavar="FILE",
)

PASS = Pass(
    "sharding",
    "Which device holds which tile, and where must data move?",
    2,
    (DECLARED, DEVICES, MESH, HARDWARE, COMPILED),
)
