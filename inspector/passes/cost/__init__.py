"""The cost pass: whether a program fits in one device's memory, and where its time goes.

`estimate` is the model, over the sharding pass's tiles and traffic. `explanation` makes findings,
tables and a chart of it, which `result` hands to the views.
"""

from inspector.passes.batch import BATCH
from inspector.passes.job import Option
from inspector.passes.registry import Pass
from inspector.passes.sharding import DEVICES, HARDWARE, MESH

COLOUR = Option(
    "colour",
    "choice",
    "What the colours of nodes and closed scopes show. Time needs --hardware.",
    "Colour by",
    choices=("memory", "operations", "time"),
    is_for_display=True,
)
SIZE = Option(
    "size",
    "texts",
    "Set a dynamic dimension, as in 'batch=8'. A bare number sets every dynamic dimension of the "
    "inputs. Repeatable.",
    "Sizes",
    metavar="[NAME=]N",
)

PASS = Pass(
    "cost",
    "Will it fit, and where does the time go?",
    6,
    (HARDWARE, COLOUR, SIZE, BATCH, DEVICES, MESH),
    builds_on="sharding",
    findings_title="Findings",
    rejections_title="",
)
